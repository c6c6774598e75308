//===- Printer.h - Print an edited function ---------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_IR_PRINTER_H
#define TILEFIT_LIB_PTX_IR_PRINTER_H

#include "Module.h"
#include "TextEdits.h"
#include <memory>

namespace tilefit::ptx {

/// A statement of an edited body.
struct EditedStatement {
  llvm::StringRef Text;
  /// Edits of Text, or null.
  std::unique_ptr<TextEdits> Changes;
  /// The statement of the input that this is, or was made from, or null.
  const Statement *Source = nullptr;
  /// What the line after it starts with, if it has a new line.
  llvm::StringRef Indent;
  /// It is Source itself, and neither a clone nor a replacement.
  bool IsSource = false;
  /// It is still where Source was.
  bool InPlace = false;
  /// It has moved together with the statement before Source.
  bool KeepsGap = false;
  /// It goes on the line of the statement before it.
  bool SharesLine = false;

  std::string getText() const {
    return Changes ? Changes->apply(Text) : Text.str();
  }
};

/// Adds the edits that give \p F the body \p Body.
void printBody(const Function &F, llvm::ArrayRef<const EditedStatement *> Body,
               llvm::StringRef Newline, TextEdits &Edits);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_IR_PRINTER_H
