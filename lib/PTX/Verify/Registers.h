//===- Registers.h - What each register holds -------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_VERIFY_REGISTERS_H
#define TILEFIT_LIB_PTX_VERIFY_REGISTERS_H

#include "Layout.h"
#include "RepeatedTests.h"

namespace tilefit::ptx::verify {

/// A write takes effect under the condition of its path, so a register holds
/// `condition ? new : old`. Where the write is sure to have run, it holds
/// `new`.
class Registers {
public:
  Registers(const Function &F, const Layout &Blocks, Terms &All,
            const Paths &Ways);

  /// What \p Reg holds, in each of the nodes \p Readers.
  TermId read(const Symbol &Reg, llvm::ArrayRef<unsigned> Readers);
  void write(const Symbol &Reg, TermId Value, unsigned Node, PathId Path,
             const Statement *Source);

  RepeatedTests Repeats;

private:
  static constexpr unsigned NoWrite = ~0U;
  struct Write {
    TermId Value;
    unsigned Node;
    PathId Path;
    const Statement *Source;
    unsigned Previous;
    /// The value for one who does not know whether this ran, once it is asked.
    TermId Merged = NoTerm;
  };

  TermId getInitial(const Symbol &Reg);

  const Function &F;
  const Layout &Blocks;
  Terms &All;
  const Paths &Ways;
  TermId Unwritten;
  std::vector<Write> Writes;
  std::vector<unsigned> Latest;
};

} // namespace tilefit::ptx::verify

#endif // TILEFIT_LIB_PTX_VERIFY_REGISTERS_H
