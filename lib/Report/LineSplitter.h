//===- LineSplitter.h - A text with one instruction to a line ---*- C++ -*-===//
//
// ptxas places an error by its line alone. That names no one instruction where
// several share the line, and none at all after a `#line` marker.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_REPORT_LINESPLITTER_H
#define TILEFIT_LIB_REPORT_LINESPLITTER_H

#include "PTX/IR/Module.h"

namespace tilefit::report {

/// Lines count from 1, and offsets are those of the module's own text.
class LineSplitter {
public:
  explicit LineSplitter(const ptx::Module &M);

  /// Begins a line at each function and instruction, and makes comments of the
  /// markers. \p Text is the module's, or that with parts blanked out.
  std::string apply(llvm::StringRef Text) const;
  unsigned getLine(size_t Offset) const;
  size_t getOffset(unsigned Line) const;

private:
  std::vector<size_t> LineStarts = {0};
};

} // namespace tilefit::report

#endif // TILEFIT_LIB_REPORT_LINESPLITTER_H
