//===- Dispatch.h - Launch the first kernel that fits -----------*- C++ -*-===//
//
// A dispatcher holds variants of one operation, in order of preference, and
// launches the first that the current device can run. Include RuntimeDispatch.h
// or DriverDispatch.h, which bind it to an API; see docs/dispatch.md.
//
// Header-only C++17. It needs neither LLVM nor exceptions.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_HOST_DISPATCH_H
#define TILEFIT_HOST_DISPATCH_H

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace tilefit {

/// What a variant's condition may ask. Architectures are numbered as in sm_90.
struct KernelTarget {
  int ComputeCapability = 0;
  /// The `__CUDA_ARCH__ / 10` of the code that this device would run. It is
  /// lower than the capability if the program holds only older code, in which
  /// a guarded kernel body may be empty.
  int CompiledFor = 0;
};

inline bool isAligned(const void *Pointer, size_t Bytes) {
  return reinterpret_cast<uintptr_t>(Pointer) % Bytes == 0;
}

/// The outcome of a selection or a launch. \p Code is the API's error type.
template <typename Code> struct [[nodiscard]] DispatchResult {
  Code Error{};
  /// The position of the chosen variant, or -1.
  int Index = -1;
  /// The chosen variant's name, or "". It lives as long as the dispatcher.
  const char *Name = "";
  /// Empty on success.
  std::string Message;

  explicit operator bool() const { return Error == Code{}; }
};

namespace detail {

struct DeviceFacts {
  int ComputeCapability = 0;
  size_t OptInLimit = 0;
  /// What a block may have in the oversized mode; 0 where there is none.
  size_t OversizedLimit = 0;

  size_t getLimit() const { return std::max(OptInLimit, OversizedLimit); }
};

/// sm_107 has the oversized mode from CUDA 13.4. These are its numbers in both
/// APIs, which older headers lack.
constexpr int OversizedCapability = 107, OversizedLimitAttribute = 150,
              AllowOversizedMode = 3;

struct KernelFacts {
  bool HasCode = false;
  int CompiledFor = 0;
  size_t StaticSmem = 0;
  /// The dynamic size that a launch may use now.
  size_t AllowedDynamicSmem = 0;
};

/// Lets \p Kernel be launched with \p DynamicSmem.
template <typename API>
typename API::Code optIn(typename API::Handle Kernel, size_t DynamicSmem,
                         const KernelFacts &K, const DeviceFacts &D) {
  // The oversized mode takes from L1, so it is only for what needs it.
  if (D.OversizedLimit && K.StaticSmem + DynamicSmem > D.OptInLimit)
    return API::allowOversized(Kernel);
  // Ask for all there is: the setting belongs to the kernel, which another
  // variant may use with another size.
  return API::optIn(Kernel, D.OptInLimit - K.StaticSmem);
}

} // namespace detail

/// Chooses among kernels that solve a \p Problem, which is any type that
/// describes one call. Every member function is thread-safe.
template <typename API, typename Problem> class Dispatcher {
public:
  using Code = typename API::Code;
  using Result = DispatchResult<Code>;
  using Condition = std::function<bool(const KernelTarget &, const Problem &)>;

  class Variant {
  public:
    /// \p Start is called as `Start(Launch, Problem)` and returns a Code. It
    /// works out the grid and the arguments, and passes them to `Launch`, which
    /// knows the kernel and the dynamic size.
    template <typename KernelT, typename StartT>
    Variant(std::string Name, KernelT Kernel, size_t DynamicSmem, StartT Start,
            Condition When = {})
        : Name(std::move(Name)), Kernel(API::getHandle(Kernel)),
          DynamicSmem(DynamicSmem), When(std::move(When)),
          Start([=](const Problem &P) -> Code {
            return Start(API::getLauncher(Kernel, DynamicSmem), P);
          }) {}

  private:
    friend Dispatcher;
    std::string Name;
    typename API::Handle Kernel;
    size_t DynamicSmem;
    Condition When;
    std::function<Code(const Problem &)> Start;
  };

  /// Makes no CUDA call, so a dispatcher can be a global.
  Dispatcher(std::initializer_list<Variant> Variants) : Variants(Variants) {}
  explicit Dispatcher(std::vector<Variant> Variants)
      : Variants(std::move(Variants)) {}

  static constexpr size_t NoLimit = SIZE_MAX;

  /// Treats every device as if a block could have at most \p Bytes of shared
  /// memory. It never raises a device's own limit.
  void setSmemLimit(size_t Bytes) {
    Limit.store(Bytes, std::memory_order_relaxed);
  }

  /// Picks the variant for the current device, ready to be launched.
  Result select(const Problem &P) const {
    int Ordinal = 0;
    if (Code E = API::getCurrentDevice(Ordinal); E != Code{})
      return failure(E, "cannot get the current device");
    const Device *D = find(Ordinal);
    if (!D)
      if (Result R = probe(Ordinal, D); !R)
        return R;

    size_t Available =
        std::min(D->Facts.getLimit(), Limit.load(std::memory_order_relaxed));
    for (size_t I = 0; I < Variants.size(); ++I) {
      const Variant &V = Variants[I];
      const detail::KernelFacts &K = D->Kernels[I];
      if (K.HasCode && fits(V, K, Available) &&
          (!V.When || V.When({D->Facts.ComputeCapability, K.CompiledFor}, P)))
        return {Code{}, static_cast<int>(I), V.Name.c_str(), {}};
    }
    return {API::NothingFits, -1, "", explain(*D, Available)};
  }

  /// Picks a variant and launches it. If that fails, no other one is tried.
  Result launch(const Problem &P) const {
    Result R = select(P);
    if (R)
      R.Error = Variants[R.Index].Start(P);
    if (!R && R.Index >= 0)
      R.Message = "cannot launch '" + Variants[R.Index].Name +
                  "': " + API::describe(R.Error);
    return R;
  }

private:
  /// Immutable once published, so that a warm selection takes no lock.
  struct Device {
    int Ordinal = 0;
    detail::DeviceFacts Facts;
    std::vector<detail::KernelFacts> Kernels;
    std::unique_ptr<const Device> Next;
  };

  static bool fits(const Variant &V, const detail::KernelFacts &K,
                   size_t Available) {
    return K.StaticSmem <= Available &&
           V.DynamicSmem <= Available - K.StaticSmem;
  }

  static Result failure(Code E, const std::string &What) {
    return {E, -1, "", What + ": " + API::describe(E)};
  }

  const Device *find(int Ordinal) const {
    const Device *D = Published.load(std::memory_order_acquire);
    while (D && D->Ordinal != Ordinal)
      D = D->Next.get();
    return D;
  }

  /// Asks the current device about every variant, and opts in those that need
  /// it. A failure is not remembered.
  Result probe(int Ordinal, const Device *&Found) const {
    std::lock_guard<std::mutex> Guard(Probing);
    Found = find(Ordinal);
    if (Found)
      return {};

    auto D = std::make_unique<Device>();
    D->Ordinal = Ordinal;
    if (Code E = API::query(Ordinal, D->Facts); E != Code{})
      return failure(E, "cannot query device " + std::to_string(Ordinal));
    for (const Variant &V : Variants) {
      detail::KernelFacts &K = D->Kernels.emplace_back();
      if (Code E = API::query(V.Kernel, K); E != Code{})
        return failure(E, "cannot query '" + V.Name + "'");
      if (!K.HasCode || !fits(V, K, D->Facts.getLimit()) ||
          V.DynamicSmem <= K.AllowedDynamicSmem)
        continue;
      if (Code E = detail::optIn<API>(V.Kernel, V.DynamicSmem, K, D->Facts);
          E != Code{})
        return failure(E, "cannot opt '" + V.Name + "' in");
    }
    D->Next = std::move(Devices);
    Devices = std::move(D);
    Found = Devices.get();
    Published.store(Found, std::memory_order_release);
    return {};
  }

  std::string explain(const Device &D, size_t Available) const {
    using std::to_string;
    std::string Text = "no variant can run on device " + to_string(D.Ordinal) +
                       " (sm_" + to_string(D.Facts.ComputeCapability) + ", " +
                       to_string(Available) + " shared bytes per block";
    if (Available < D.Facts.getLimit())
      Text += ", lowered from " + to_string(D.Facts.getLimit());
    Text += ")";
    for (size_t I = 0; I < Variants.size(); ++I) {
      const Variant &V = Variants[I];
      const detail::KernelFacts &K = D.Kernels[I];
      Text += "\n  " + V.Name + ": ";
      if (!K.HasCode)
        Text += "has no code for this device";
      else if (fits(V, K, Available))
        Text += "its condition does not hold";
      else
        Text += "needs " + to_string(K.StaticSmem) + " static + " +
                to_string(V.DynamicSmem) + " dynamic bytes, " +
                to_string(K.StaticSmem + V.DynamicSmem - Available) +
                " too many";
    }
    return Text;
  }

  const std::vector<Variant> Variants;
  std::atomic<size_t> Limit{NoLimit};
  mutable std::mutex Probing;
  mutable std::unique_ptr<const Device> Devices;
  mutable std::atomic<const Device *> Published{nullptr};
};

namespace detail {

/// Repeats an opt-in that a refused launch may have lacked: a device reset or a
/// new context drops it, and tells nobody. Returns whether it was missing.
template <typename API>
bool restoreOptIn(typename API::Handle Kernel, size_t DynamicSmem) {
  constexpr typename API::Code Success{};
  int Ordinal = 0;
  DeviceFacts D;
  KernelFacts K;
  return API::query(Kernel, K) == Success && K.HasCode &&
         DynamicSmem > K.AllowedDynamicSmem &&
         API::getCurrentDevice(Ordinal) == Success &&
         API::query(Ordinal, D) == Success &&
         optIn<API>(Kernel, DynamicSmem, K, D) == Success;
}

} // namespace detail
} // namespace tilefit

#endif // TILEFIT_HOST_DISPATCH_H
