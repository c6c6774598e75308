//===- SassListing.h - Short listings for tests -----------------*- C++ -*-===//

#ifndef TILEFIT_TEST_UNIT_SASSLISTING_H
#define TILEFIT_TEST_UNIT_SASSLISTING_H

#include "Toolchain/Sass.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

namespace tilefit {

/// Reads instructions that each end in a semicolon. One may begin with ">N" to
/// signal scoreboard N, or with "<N" to await it. Each stalls for one cycle.
inline sass::Function readSass(llvm::StringRef Text, uint64_t Base = 0) {
  std::string Listing = "\t.headerflags @\"EF_CUDA_SM90\"\n", Code;
  for (llvm::StringRef Line : llvm::split(Text.rtrim("; \n"), ';')) {
    uint64_t Signals = 7, Awaited = 0, Awaits = 0;
    Line = Line.trim();
    if (Line.consume_front(">"))
      Line.consumeInteger(10, Signals);
    if (Line.consume_front("<") && !Line.consumeInteger(10, Awaited))
      Awaits = 1 << Awaited;
    Listing += "    /*" + llvm::utohexstr(Base + Code.size(), true, 4) +
               "*/    " + Line.str() + " ;\n";
    char Bytes[16] = {};
    llvm::support::endian::write64le(Bytes + 8,
                                     (1 | Signals << 5 | Awaits << 11) << 41);
    Code.append(Bytes, sizeof(Bytes));
  }
  return llvm::cantFail(sass::readFunction(Listing, Code));
}

} // namespace tilefit

#endif // TILEFIT_TEST_UNIT_SASSLISTING_H
