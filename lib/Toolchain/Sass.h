//===- Sass.h - What the instructions of a cubin do -------------*- C++ -*-===//

#ifndef TILEFIT_LIB_TOOLCHAIN_SASS_H
#define TILEFIT_LIB_TOOLCHAIN_SASS_H

#include "llvm/Support/Error.h"
#include <optional>
#include <vector>

namespace tilefit::sass {

inline constexpr unsigned NumScoreboards = 6;

/// Operations that cost alike.
enum class Kind : uint8_t {
  Other,
  /// Integer and logic operations and conversions, which run at half rate.
  Integer,
  /// Of floats or doubles.
  MultiplyAdd,
  /// Transcendentals, and the conversions that share their unit.
  Special,
  Matrix,
  /// wgmma, and the wait for it.
  AsyncMatrix,
  MatrixWait,
  /// Also tensor memory and shuffles.
  Shared,
  GlobalLoad,
  GlobalStore,
  AsyncCopy,
  LocalLoad,
  LocalStore,
  Branch,
  Call,
  /// An exit or a return.
  End,
};

struct Instruction {
  Kind What = Kind::Other;
  /// A branch or an end that may fall through.
  bool IsConditional = false;
  /// The cycles until its warp may issue again.
  uint8_t Stall = 0;
  /// Masks of the scoreboards that it waits for, and that await its result.
  uint8_t Awaits = 0, Signals = 0;
  /// For an access, the bytes of each thread. For a matrix operation, its
  /// result's columns. For a wait, the groups that may stay in flight.
  unsigned Size = 0;
  /// The index of the instruction that a branch or a call leads to.
  std::optional<unsigned> Target;
  /// The offset of a local access in the stack frame.
  std::optional<unsigned> Slot;
  /// The count of a setmaxnreg, or 0.
  unsigned NewBudget = 0;
};

using Function = std::vector<Instruction>;

/// \p Listing is what `nvdisasm --binary` prints for \p Code, which may have
/// begun at any address.
llvm::Expected<Function> readFunction(llvm::StringRef Listing,
                                      llvm::StringRef Code);

/// The address of the instruction on \p Line of a listing, which then begins
/// with that instruction.
std::optional<uint64_t> consumeAddress(llvm::StringRef &Line);

} // namespace tilefit::sass

#endif // TILEFIT_LIB_TOOLCHAIN_SASS_H
