//===- Effects.h - What an operation does besides its result ----*- C++ -*-===//
//
// The vocabulary in which every adapter describes an operation to Core.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_TARGET_EFFECTS_H
#define TILEFIT_LIB_CORE_TARGET_EFFECTS_H

#include "llvm/ADT/BitmaskEnum.h"
#include <cstdint>

namespace tilefit {

LLVM_ENABLE_BITMASK_ENUMS_IN_NAMESPACE();

/// Shared covers the whole cluster's window. Generic may overlap any other.
enum class MemorySpace : uint8_t {
  Generic,
  Global,
  Shared,
  Local,
  Const,
  Param
};

constexpr bool mayOverlap(MemorySpace A, MemorySpace B) {
  return A == B || A == MemorySpace::Generic || B == MemorySpace::Generic;
}

enum class Effect : uint16_t {
  None = 0,
  /// Reads ordinary memory, without ordering anything.
  Read = 1 << 0,
  /// Writes ordinary memory, without ordering anything.
  Write = 1 << 1,
  /// Reads tensor memory: tcgen05.ld.
  TensorRead = 1 << 2,
  /// Waits for this thread's tensor-memory reads: tcgen05.wait::ld.
  TensorWait = 1 << 3,
  /// No ordinary access may cross it: a fence, a wait, a volatile access, an
  /// asynchronous copy, a loop.
  Order = 1 << 4,
  /// May let tensor memory be written or freed, by this thread or by one that
  /// it signals.
  Release = 1 << 5,
  /// An aligned barrier with no thread count. Each role of a kernel may still
  /// have its own.
  CTABarrier = 1 << 6,
  /// Keeps its order among its like and among barriers, but touches no memory:
  /// a shuffle, a vote, a clock read, a use of the carry flag.
  Sequenced = 1 << 7,
  /// May end the kernel with an error: trap, a failed assert.
  Abort = 1 << 8,
  /// May arrive at a barrier of the CTA other than as a CTABarrier does.
  Arrive = 1 << 9,
  /// Starts, orders or waits for work that uses registers after its instruction
  /// has retired: wgmma. Arithmetic on other registers may cross it.
  AsyncRegisters = 1 << 10,
  /// Changes how many registers the thread has: setmaxnreg.
  SetsRegisters = 1 << 11,
  /// A declaration, a brace or a directive. Code that crosses it may come to
  /// name other things.
  Scope = 1 << 12,
  /// It is not understood. Nothing may cross it, arithmetic included.
  Opaque = 1 << 13,
  /// A drain ends at any of the last four. An adapter that does not tell them
  /// apart gives them all.
  Boundary = AsyncRegisters | SetsRegisters | Scope | Opaque,
  LLVM_MARK_AS_BITMASK_ENUM(Opaque)
};

/// What a call to unseen code may do.
inline constexpr Effect CallEffects = Effect::Read | Effect::Write |
                                      Effect::Order | Effect::Release |
                                      Effect::Arrive;

/// What a barrier does that only some threads may take part in.
inline constexpr Effect PartialBarrierEffects =
    Effect::Order | Effect::Release | Effect::Arrive;

/// What an instruction that is not understood may do.
inline constexpr Effect UnknownEffects = CallEffects | Effect::Boundary;

constexpr bool hasAny(Effect Set, Effect Wanted) {
  return (Set & Wanted) != Effect::None;
}

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_TARGET_EFFECTS_H
