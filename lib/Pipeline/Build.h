//===- Build.h - What ptxas made of each function ---------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_BUILD_H
#define TILEFIT_LIB_PIPELINE_BUILD_H

#include "CallGraph.h"
#include "Toolchain/FloatingPoint.h"
#include "tilefit/Core/Resources.h"
#include "tilefit/Driver/Assembler.h"

namespace tilefit {

struct FunctionFigures {
  FunctionUsage Usage;
  /// The codes of ptxas's notes of a loss.
  llvm::SmallVector<unsigned, 1> Notes;
  RoundingCounts Rounding;
  /// Its machine code. Empty if that is a part of its callers'.
  llvm::StringRef Code;
  /// The dynamic shared memory that the text asks for, if it does.
  uint64_t LaunchSize = 0;
};

/// One text after ptxas, indexed so that a scope can be looked at alone.
class Build {
public:
  Build(llvm::StringRef Text, Assembly Assembled, llvm::StringRef Target);
  /// The figures point into the assembly.
  Build(const Build &) = delete;

  bool isAccepted() const { return Result.Accepted; }
  const Assembly &getAssembly() const { return Result; }
  Architecture getArchitecture() const { return Arch; }
  /// The loads from tensor memory and the scheduling fences in its text.
  size_t getNumChunks() const { return Chunks; }
  /// ptxas's first error.
  std::string getComplaint() const;
  /// The function at which ptxas ran out of registers, if it did. The name is
  /// empty if it gave none.
  std::optional<llvm::StringRef> getStarved() const;

  /// Zeros for a function that was inlined. The empty name has the notes that
  /// name no function.
  const FunctionFigures &get(llvm::StringRef Name) const;

  using PairFn = llvm::function_ref<void(const ptx::Function &F,
                                         const FunctionFigures &Old,
                                         const FunctionFigures &New)>;
  /// Pairs each of \p Functions in \p Old with what it is here: itself, and
  /// each new clone.
  void forEachPair(const Build &Old, const Scope &Functions,
                   PairFn Visit) const;
  /// Whether \p Functions have the floating-point instructions of \p Old.
  bool roundsLike(const Build &Old, const Scope &Functions) const;
  /// The functions that are compiled apart from their callers, and that take
  /// more registers than in \p Old, themselves or in a clone.
  llvm::SmallVector<llvm::StringRef> findGrownCallees(const Build &Old) const;

private:
  Assembly Result;
  size_t Chunks;
  llvm::StringMap<unsigned> CalleeRegisters;
  Architecture Arch;
  llvm::StringMap<FunctionFigures> Figures;
  /// By the name of their original.
  llvm::StringMap<llvm::SmallVector<std::string, 1>> Clones;
};

/// The GPU to assemble \p M for.
std::string getAssemblyTarget(const ptx::Module &M);

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_BUILD_H
