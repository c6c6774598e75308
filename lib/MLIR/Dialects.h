//===- Dialects.h - What needs the dialects' own classes --------*- C++ -*-===//

#ifndef TILEFIT_LIB_MLIR_DIALECTS_H
#define TILEFIT_LIB_MLIR_DIALECTS_H

#include "Core/Locality/AddressProgram.h"
#include "Operations.h"
#include "mlir/IR/Builders.h"

namespace tilefit::dialects {

/// The dialects of the ops that the passes create.
void addCreatedDialects(mlir::DialectRegistry &Registry);

/// As in AddressFunction: 0 if not known.
struct Target {
  unsigned SM = 0, PTXVersion = 0;
  /// The name of every chip.
  SmallVector<StringRef, 1> Chips;
};
/// The least of \p Chip, if one is given, and the targets that \p Function and
/// the modules around it name.
Target getTarget(Operation *Function, StringRef Chip, StringRef Features);

struct NVVMTarget {
  StringRef Chip, Features;
  unsigned OptLevel = 0;
  /// Those that MLIR would run ptxas with.
  std::vector<std::string> PtxasFlags;
};
/// Nothing unless \p Attr is a `#nvvm.target`.
std::optional<NVVMTarget> getNVVMTarget(mlir::Attribute Attr);

/// The memref inside an `nvgpu.mbarrier.group`; any other type as it is.
Type getUnderlyingType(Type T);

/// Hides \p Function from other modules.
void makePrivate(Operation *Function);

/// A bulk copy from global memory to `.shared::cluster`, inline asm apart.
struct ClusterCopy {
  /// Pointers or memrefs.
  Value Destination, Barrier;
  /// Null unless Barrier is a group.
  Value BarrierIndex;
  bool Multicast = false, CTAPair = false;
  /// If so, nothing else is set.
  bool UnknownSignature = false;
};
std::optional<ClusterCopy> matchClusterCopy(Operation *Op);

/// Gives such copies their CTA form. May erase them.
mlir::LogicalResult rewriteToCTAForm(ArrayRef<Operation *> Copies);

/// For an op whose first operand is a generic pointer, and which has a shared
/// form that differs in nothing but the type of that operand.
std::optional<AccessSite::Kind> matchGenericAccess(Operation *Op);
void rewriteToSharedForm(Operation *Access);

/// Makes `llvm` ops where the types allow, so that the result is valid at every
/// stage of a lowering, and `vector` or `arith` ops elsewhere.
class DrainBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  static bool hasPlaceholder(Type T);
  /// A value whose lanes do not matter.
  Value createPlaceholder(Type T);
  /// A lane of -1 does not matter.
  Value createShuffle(Value A, Value B, ArrayRef<int32_t> Mask);
  Value createExtract(Value Vector, unsigned Lane);
  /// A row is what the last dimension spans. Rows count in row-major order.
  Value createExtractRow(Value Vector, unsigned Row);
  Value createInsertRow(Value Vector, Value Lanes, unsigned Row);
  Value createFreeze(Value V);
  Value createInsert(Value Vector, Value Element, unsigned Lane);
  /// Adds bytes to a pointer, or a number to an index.
  Value createOffset(Value Base, uint64_t Offset);
  void createWait();
  void createFence();
  /// Empty inline asm that reads \p V, if it fills whole registers.
  void createPin(Value V);
};

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_DIALECTS_H
