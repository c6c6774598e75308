//===- RoundTrips.h - Generic addresses that need not be --------*- C++ -*-===//
//
// Converting a shared address to a generic one adds the window's base, whose
// low 24 bits are zero. Offsets, choices and changes to those bits commute with
// that, so
//
//   to_shared(to_generic(tile) + 1023 & -1024)  ==  tile + 1023 & -1024
//
// whichever CTA `tile` is in. This finds the values for which such a shared
// twin can be computed from the function's own shared addresses. The adapter
// builds the twins, and the generic values stay for any other use.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_LOCALITY_ROUNDTRIPS_H
#define TILEFIT_LIB_CORE_LOCALITY_ROUNDTRIPS_H

#include "Core/Analysis/ValueGraph.h"
#include "tilefit/Core/Finding.h"
#include "llvm/ADT/BitVector.h"

namespace tilefit {

/// Values are numbers that the adapter chooses. One may have several
/// definitions, as a PTX register does.
class RoundTrips {
public:
  /// \p Value is converted from a shared address.
  void addConversion(unsigned Value) { add(Value, Kind::Conversion, {}); }
  /// \p Value is one of \p Sources, perhaps after an offset or a mask.
  void addChoice(unsigned Value, llvm::ArrayRef<unsigned> Sources) {
    add(Value, Kind::Choice, Sources);
  }
  /// \p Value is the sum of \p Terms, of which one may be an address.
  void addSum(unsigned Value, llvm::ArrayRef<unsigned> Terms) {
    add(Value, Kind::Sum, Terms);
  }
  /// \p Value is defined in some other way. So is one that has no definition.
  void addOther(unsigned Value) { add(Value, Kind::Other, {}); }

  /// Which of the values below \p Count have a twin. A definition's twin is the
  /// same operation on the twins of those of its sources that have one.
  llvm::BitVector solve(unsigned Count) const;

  /// Whether \p Op, an And, Or or Xor, with the 64-bit constant \p Mask
  /// commutes with the conversion.
  static bool commutes(ValueOp Op, uint64_t Mask);

  /// The finding for a conversion to shared that gave way to a twin.
  static Finding describeFold();

private:
  enum class Kind : uint8_t { Conversion, Choice, Sum, Other };
  struct Definition {
    unsigned Value;
    Kind What;
    llvm::SmallVector<unsigned, 2> Sources;
  };

  void add(unsigned Value, Kind What, llvm::ArrayRef<unsigned> Sources) {
    Definitions.push_back({Value, What, llvm::to_vector<2>(Sources)});
  }

  std::vector<Definition> Definitions;
};

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_LOCALITY_ROUNDTRIPS_H
