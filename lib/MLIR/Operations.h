//===- Operations.h - Reading ops without their dialects --------*- C++ -*-===//
//
// A dialect's header is slow to compile, so most of this library knows an op by
// its name, its attributes and its interfaces. Dialects.h has the rest.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_MLIR_OPERATIONS_H
#define TILEFIT_LIB_MLIR_OPERATIONS_H

#include "Core/Schedule/DrainPlanner.h"
#include "Core/Schedule/Footprint.h"
#include "Core/Target/Registers.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"
#include "tilefit/Core/Finding.h"

namespace tilefit::dialects {

using llvm::ArrayRef;
using llvm::SmallVector;
using llvm::StringRef;
using mlir::DenseMap;
using mlir::Operation;
using mlir::Type;
using mlir::Value;

/// Empty for an op that is not registered. `llvm` and `nvvm` accept such ops,
/// and nothing holds them to what their names suggest.
inline StringRef getName(Operation *Op) {
  return Op->isRegistered() ? Op->getName().getStringRef() : "";
}
inline StringRef getDialect(Operation *Op) {
  return getName(Op).split('.').first;
}
/// Whether \p Op, which may be null, has one of these names.
inline bool isOneOf(Operation *Op, std::initializer_list<StringRef> Names) {
  return Op && llvm::is_contained(Names, getName(Op));
}

/// An attribute that the definition of \p Op has, or null. Any op may also
/// carry a discardable one of that name, which means nothing.
template <typename T> T getOwnAttr(Operation *Op, StringRef Name) {
  return llvm::dyn_cast_if_present<T>(
      Op->getInherentAttr(Name).value_or(nullptr));
}
/// The case of an enum attribute: "x" for `#gpu<dim x>`. Empty for null.
std::string getKeyword(mlir::Attribute Enum);
/// An integer attribute of \p Op; 0 if it has none of that name.
int64_t getInteger(Operation *Op, StringRef Name);
/// The value of an integer constant, zero-extended.
std::optional<uint64_t> getConstant(Value V);
/// One group of the operands of an op that has `operandSegmentSizes`.
mlir::OperandRange getSegment(Operation *Op, unsigned Index);

/// The LLVM intrinsic that \p Op stands for, less "llvm.", however it is
/// written: an `nvvm` or `llvm.intr` op, or a call. Empty for any other op.
StringRef getIntrinsicName(Operation *Op);

/// Whether \p Op calls an intrinsic whose operands are read by position, with
/// others than those that are known.
bool hasUnknownSignature(Operation *Op);

/// NVPTX's number for the space of a pointer or a memref, if it is known.
std::optional<unsigned> getAddressSpace(Type T);
MemorySpace getSpace(Type T);

/// A load or a store of consecutive bytes.
struct Access {
  /// What is loaded or stored.
  Value Data;
  bool Writes = false;
  /// The operand that is a pointer or a memref. Its indices follow it.
  unsigned Base = 0, NumIndices = 0;
  /// Volatile or atomic.
  bool Ordered = false;
};
std::optional<Access> getAccess(Operation *Op);
/// The same, or an access to a vector of two dimensions whose rows are such.
std::optional<Access> getRowAccess(Operation *Op);
/// How many bytes after its first lane \p A has \p Lane, if that is constant.
std::optional<int64_t> getLaneOffset(Operation *Op, const Access &A,
                                     unsigned Lane);

/// `llvm.inline_asm` or `nvvm.inline_ptx`, in the notation of the former.
struct InlineAsm {
  std::string Text, Constraints;
  /// False if the op does more than Text and Constraints say.
  bool Exact = true;
};
std::optional<InlineAsm> getInlineAsm(Operation *Op);
/// Replaces the text with an edited copy of what getInlineAsm gave.
void setInlineAsm(Operation *Op, StringRef Text);
/// Whether \p Use is one of `nvvm.inline_ptx` that overwrites its value for all
/// later users.
bool isOverwritten(mlir::OpOperand &Use);

/// Whether \p Op has FunctionOpInterface and a body, or is a `gpu.launch`.
bool isFunction(Operation *Op);

/// Whether \p Op is or lies in a `gpu.module` that has only other targets than
/// NVIDIA's.
bool isForOtherTarget(Operation *Op);
/// \p Root and the ops within it that have a symbol table, less those for other
/// targets.
SmallVector<Operation *> getModules(Operation *Root);
/// The functions of \p Module, less those of the modules within it.
SmallVector<Operation *> getFunctions(Operation *Module);
/// Visits the ops of \p Function in text order, less those of the functions
/// within it.
void forEachOp(Operation *Function,
               llvm::function_ref<void(Operation *)> Visit);
/// The name of \p Function, or of the function around a launch.
StringRef getFunctionName(Operation *Function);

bool isKernel(Operation *Function);
bool isClusterOfOne(Operation *Function);
/// The only size of block that is allowed, by dimension; empty if there is
/// none.
SmallVector<unsigned, 3> getBlockSize(Operation *Function);
LaunchBounds getLaunchBounds(Operation *Function);
ThreadShape getThreadShape(Operation *Function);

/// Reports \p Report under the category "tilefit": a rewrite as a passed
/// remark, a refusal or a warning as a missed one, a note as an analysis.
/// \p Figures become its metrics.
void emitFinding(Operation *Site, const Finding &Report,
                 ArrayRef<Figure> Figures = {});

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_OPERATIONS_H
