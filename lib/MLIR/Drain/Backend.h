//===- Backend.h - Keep a plan's meaning through LLVM -----------*- C++ -*-===//
//
// LLVM's backend fuses a product into a sum only within one block, and sinks a
// pure op towards the block that uses it. Many ops become several blocks when
// they are lowered, so moving code across one can change a rounding, or be
// undone. The backend may be set to fuse without flags, so every pair counts.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_MLIR_DRAIN_BACKEND_H
#define TILEFIT_LIB_MLIR_DRAIN_BACKEND_H

#include "Drain/FunctionModel.h"
#include "llvm/ADT/DenseSet.h"

namespace tilefit::dialects {

class BackendModel {
public:
  explicit BackendModel(const FunctionModel &Model);

  /// Amends \p Plan so that the same products are fused into their sums as
  /// before. Returns false if it cannot.
  bool keepContractions(DrainPlan &Plan) const;

  /// Whether \p Op is a sum that a product reaches.
  bool takesProduct(unsigned Op) const;

  /// The ops whose results \p Plan computes from its loads and then holds for a
  /// later block. Something has to read them at once.
  llvm::DenseSet<unsigned> findHeldValues(const DrainPlan &Plan) const;

private:
  /// Where an op stands: its block, and how many ops before it may branch.
  struct Place {
    const mlir::Block *Parent = nullptr;
    unsigned Branches = 0;
  };
  using Places = DenseMap<unsigned, Place>;

  bool hasRole(unsigned Op, FusionRole Role) const {
    return hasAny(Model.Drain.Ops[Op].Fusion, Role);
  }
  void findLinks();
  void advance(Place &At, unsigned Op) const;
  Places place(ArrayRef<DrainStep> Steps, const DrainPlan &Plan) const;
  bool areTogether(unsigned A, unsigned B, const Places &Moved) const;
  bool keepsLinks(const DrainPlan &Plan) const;
  bool isUniform(unsigned From, unsigned To) const;
  void sinkProducts(DrainPlan &Plan) const;

  const FunctionModel &Model;
  /// These are by op.
  std::vector<Place> Original;
  /// The next steps on the ways from products to sums.
  std::vector<SmallVector<unsigned, 1>> Links;
  std::vector<SmallVector<unsigned, 2>> Inputs, Users;
};

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_DRAIN_BACKEND_H
