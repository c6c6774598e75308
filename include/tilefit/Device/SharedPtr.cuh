//===- SharedPtr.cuh - Typed pointers to shared memory ----------*- C++ -*-===//
//
// SharedPtr<T> points into the executing CTA's shared memory, and
// ClusterSharedPtr<T> into that of any CTA of its cluster. Under clang the
// first is an addrspace(3) pointer, which Localize takes as a proof even where
// it cannot see the callers. For CUDA C++17, with clang or nvcc.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_DEVICE_SHAREDPTR_CUH
#define TILEFIT_DEVICE_SHAREDPTR_CUH

#include <stddef.h>
#include <stdint.h>

// nvcc defines __clang__ too if that is its host compiler.
#if defined(__clang__) && defined(__CUDA__) && !defined(__NVCC__)
#define TILEFIT_HAS_ADDRESS_SPACES 1
#define TILEFIT_DEVICE __attribute__((device, always_inline)) inline
#define TILEFIT_BY_VALUE [[clang::trivial_abi]]
#else
#define TILEFIT_HAS_ADDRESS_SPACES 0
#define TILEFIT_DEVICE __device__ __forceinline__
#define TILEFIT_BY_VALUE
#endif

namespace tilefit {
namespace detail {

#if TILEFIT_HAS_ADDRESS_SPACES
using Address = __attribute__((address_space(3))) char *;

TILEFIT_DEVICE Address narrow(const volatile void *P) { return (Address)P; }
TILEFIT_DEVICE void *widen(Address A) { return (void *)A; }
TILEFIT_DEVICE uint64_t toGlobal(const void *P) {
  return (uintptr_t)(const __attribute__((address_space(1))) void *)P;
}
TILEFIT_DEVICE void trapUnlessShared(const void *P) {
  if (!__nvvm_isspacep_shared(P))
    __builtin_trap();
}
TILEFIT_DEVICE void *dynamicBase() {
  extern __attribute__((shared, aligned(16))) char TileFitDynamicShared[];
  return TileFitDynamicShared;
}
#else
using Address = uint32_t;

TILEFIT_DEVICE Address narrow(const volatile void *P) {
  return Address(__cvta_generic_to_shared(const_cast<const void *>(P)));
}
TILEFIT_DEVICE void *widen(Address A) { return __cvta_shared_to_generic(A); }
TILEFIT_DEVICE uint64_t toGlobal(const void *P) {
  return __cvta_generic_to_global(P);
}
TILEFIT_DEVICE void trapUnlessShared(const void *P) {
  if (!__isShared(P))
    __trap();
}
TILEFIT_DEVICE void *dynamicBase() {
  extern __shared__ __align__(16) char TileFitDynamicShared[];
  return TileFitDynamicShared;
}
#endif

template <typename From, typename To> struct AddsConst {};
template <typename T> struct AddsConst<T, const T> {
  using Type = void;
};
template <typename From, typename To>
using IfAddsConst = typename AddsConst<From, To>::Type;

} // namespace detail

/// A pointer into this CTA's shared memory. As with a plain pointer, arithmetic
/// must stay in bounds, and a default-initialised one has no value.
template <typename T> class TILEFIT_BY_VALUE SharedPtr {
public:
  SharedPtr() = default;
#if TILEFIT_HAS_ADDRESS_SPACES
  // A trivial copy moves bytes, and the type is lost.
  TILEFIT_DEVICE SharedPtr(const SharedPtr &P) : Address(P.Address) {}
  TILEFIT_DEVICE SharedPtr &operator=(const SharedPtr &P) {
    Address = P.Address;
    return *this;
  }
#endif

  /// Unchecked: the caller promises that the address is in this CTA.
  static TILEFIT_DEVICE SharedPtr fromRaw(uint32_t Address) {
    return SharedPtr((detail::Address)(uintptr_t)Address);
  }
  static TILEFIT_DEVICE SharedPtr fromRaw(T *Generic) {
    return SharedPtr(detail::narrow(Generic));
  }

  /// The address in the shared window, for an "r" operand of inline asm.
  TILEFIT_DEVICE uint32_t raw() const { return (uint32_t)(uintptr_t)Address; }
  TILEFIT_DEVICE T *generic() const {
    return static_cast<T *>(detail::widen(Address));
  }

  template <typename U> TILEFIT_DEVICE SharedPtr<U> cast() const {
    return SharedPtr<U>(Address);
  }
  template <typename U, typename = detail::IfAddsConst<T, U>>
  TILEFIT_DEVICE operator SharedPtr<U>() const {
    return cast<U>();
  }

  TILEFIT_DEVICE SharedPtr addBytes(int32_t Bytes) const {
    return SharedPtr(Address + Bytes);
  }
  /// The first address from here on that is a multiple of \p Bytes.
  template <uint32_t Bytes> TILEFIT_DEVICE SharedPtr alignUp() const {
    static_assert(Bytes && !(Bytes & (Bytes - 1)), "not a power of two");
    return addBytes((0 - raw()) & (Bytes - 1));
  }
  TILEFIT_DEVICE SharedPtr operator+(int32_t N) const {
    return addBytes(N * int32_t(sizeof(T)));
  }
  TILEFIT_DEVICE SharedPtr operator-(int32_t N) const { return *this + -N; }
  TILEFIT_DEVICE SharedPtr &operator+=(int32_t N) { return *this = *this + N; }
  TILEFIT_DEVICE SharedPtr &operator-=(int32_t N) { return *this = *this - N; }

  TILEFIT_DEVICE bool operator==(SharedPtr P) const { return raw() == P.raw(); }
  TILEFIT_DEVICE bool operator!=(SharedPtr P) const { return raw() != P.raw(); }

  TILEFIT_DEVICE T &operator*() const { return *generic(); }
  TILEFIT_DEVICE T *operator->() const { return generic(); }
  TILEFIT_DEVICE T &operator[](int32_t N) const { return *(*this + N); }

private:
  template <typename U> friend class SharedPtr;
  TILEFIT_DEVICE explicit SharedPtr(detail::Address A) : Address(A) {}

  detail::Address Address;
};

/// Points to a __shared__ variable, or to a part of one. Traps on anything
/// else; an optimising compiler removes the check where it sees the variable.
template <typename T> TILEFIT_DEVICE SharedPtr<T> fromStatic(T &Variable) {
  detail::trapUnlessShared((const void *)&Variable);
  return SharedPtr<T>::fromRaw(&Variable);
}

/// Points to the first element of a __shared__ array, with the same check.
template <typename T, size_t N>
TILEFIT_DEVICE SharedPtr<T> fromStatic(T (&Array)[N]) {
  detail::trapUnlessShared((const void *)Array);
  return SharedPtr<T>::fromRaw(Array);
}

/// Points to the start of dynamic shared memory, which is aligned to 16 bytes.
template <typename T> TILEFIT_DEVICE SharedPtr<T> fromDynamic() {
  return SharedPtr<T>::fromRaw(static_cast<T *>(detail::dynamicBase()));
}

/// A pointer into the shared memory of some CTA of the cluster. Nothing
/// converts it to a SharedPtr.
template <typename T> class ClusterSharedPtr {
public:
  ClusterSharedPtr() = default;

  /// Unchecked: the caller promises an address in the cluster's shared window.
  static TILEFIT_DEVICE ClusterSharedPtr fromRaw(uint32_t Address) {
    ClusterSharedPtr P;
    P.Address = Address;
    return P;
  }

  /// The address, for an "r" operand of a .shared::cluster instruction.
  TILEFIT_DEVICE uint32_t raw() const { return Address; }
  TILEFIT_DEVICE T *generic() const {
    T *P;
    asm("cvta.shared::cluster.u64 %0, %1;" : "=l"(P) : "l"(uint64_t(Address)));
    return P;
  }

  template <typename U> TILEFIT_DEVICE ClusterSharedPtr<U> cast() const {
    return ClusterSharedPtr<U>::fromRaw(Address);
  }
  template <typename U, typename = detail::IfAddsConst<T, U>>
  TILEFIT_DEVICE operator ClusterSharedPtr<U>() const {
    return cast<U>();
  }

  TILEFIT_DEVICE ClusterSharedPtr addBytes(int32_t Bytes) const {
    return fromRaw(Address + Bytes);
  }
  TILEFIT_DEVICE ClusterSharedPtr operator+(int32_t N) const {
    return addBytes(N * int32_t(sizeof(T)));
  }
  TILEFIT_DEVICE ClusterSharedPtr operator-(int32_t N) const {
    return *this + -N;
  }
  TILEFIT_DEVICE ClusterSharedPtr &operator+=(int32_t N) {
    return *this = *this + N;
  }
  TILEFIT_DEVICE ClusterSharedPtr &operator-=(int32_t N) {
    return *this = *this - N;
  }

  TILEFIT_DEVICE bool operator==(ClusterSharedPtr P) const {
    return Address == P.Address;
  }
  TILEFIT_DEVICE bool operator!=(ClusterSharedPtr P) const {
    return Address != P.Address;
  }

private:
  uint32_t Address;
};

/// The place that \p P names, in the CTA whose cluster rank is \p Rank.
template <typename T>
TILEFIT_DEVICE ClusterSharedPtr<T> mapSharedRank(SharedPtr<T> P,
                                                 uint32_t Rank) {
  uint32_t Mapped;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(Mapped)
      : "r"(P.raw()), "r"(Rank));
  return ClusterSharedPtr<T>::fromRaw(Mapped);
}

} // namespace tilefit

#undef TILEFIT_BY_VALUE

#endif // TILEFIT_DEVICE_SHAREDPTR_CUH
