//===- Vocabulary.h - The qualifiers that each instruction has --*- C++ -*-===//
//
// The ISA grows by giving old mnemonics new words: tcgen05.ld.red has a second
// result, and tensormap.query a first. So a row of the table covers only the
// words that it was written for.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_IR_VOCABULARY_H
#define TILEFIT_LIB_PTX_IR_VOCABULARY_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace tilefit::ptx {

class Vocabulary {
public:
  /// The qualifiers that may follow \p Mnemonic, a row of the table.
  static Vocabulary get(llvm::StringRef Mnemonic, bool IsArithmetic);

  bool contains(llvm::StringRef Qualifier) const;

private:
  explicit Vocabulary(llvm::StringRef List);

  /// The shorter first.
  llvm::SmallVector<llvm::StringRef, 0> Words;
  llvm::SmallVector<llvm::StringRef, 0> Prefixes;
  bool HasTypes = false, HasShapes = false;
};

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_IR_VOCABULARY_H
