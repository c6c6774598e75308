//===- Evictor.h - Apply a recipe to one function ---------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_EVICTOR_H
#define TILEFIT_LIB_PIPELINE_EVICTOR_H

#include "Optimize.h"

namespace tilefit {

class Evictor {
public:
  /// \p Start is what ptxas has made of \p F for \p Arch. \p IsNamed is as
  /// findNamedFunctions says, and matters only to parking.
  Evictor(const ptx::Module &M, const ptx::Function &F,
          const OptimizeOptions &Options, FunctionUsage Start,
          Architecture Arch, bool IsNamed = true);

  const FunctionUsage &getStart() const { return Start; }
  bool mayPark() const { return IsAskedToPark && getObstacle().empty(); }
  /// Why the function cannot park, although its caller would let it.
  llvm::StringRef getObstacle() const;

  /// A `.minnctapersm`, and the registers that it leaves a thread.
  struct Cap {
    unsigned Blocks, Registers;
  };
  /// Empty if there is no step that way that leaves \p LeastRegisters, or if it
  /// may not be taken.
  std::optional<Cap> findCap(int BlockSteps, unsigned LeastRegisters = 0) const;

  /// No edits if the recipe does not apply.
  ptx::PassResult apply(const Recipe &R) const;

private:
  BlockUsage getBlock(unsigned Registers) const;
  uint64_t getMaxLaunchSize(unsigned Registers) const;

  const ptx::Module &M;
  const ptx::Function &F;
  const OptimizeOptions &Options;
  FunctionUsage Start;
  const DeviceLimits *Device;
  bool IsAskedToPark, IsNamed;
  mutable std::optional<llvm::StringRef> Obstacle;
};

/// Whether other pressure in \p Functions, whose build is \p B, may change the
/// registers that a setmaxnreg shares out, or let one take effect that ptxas
/// ignores. Either can hang a launch.
bool mayDisturbSplit(const ptx::Module &M, const Scope &Functions,
                     const Build &B);

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_EVICTOR_H
