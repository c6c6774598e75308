//===- RepeatedTests.h - Branches that go the same way ----------*- C++ -*-===//
//
//     @p bra A;  x = ...;  A:   ...   @p bra B;  use x;  B:
//
// The write of x does not dominate its use, and yet it has run. Two paths are
// taken together if they leave paths that are, on the same value of a
// predicate.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_VERIFY_REPEATEDTESTS_H
#define TILEFIT_LIB_PTX_VERIFY_REPEATEDTESTS_H

#include "Paths.h"

namespace tilefit::ptx::verify {

class RepeatedTests {
public:
  /// \p Part is the part of \p Whole in which \p Predicate has \p Value.
  void addPart(PathId Part, PathId Whole, TermId Predicate, bool Value);
  void addNode(unsigned Node, PathId P) { PathOf[Node] = P; }

  bool areTakenTogether(PathId A, PathId B) const {
    return getFirst(A) == getFirst(B);
  }
  /// Whether a thread in \p Node takes \p P, in this trip of their loop.
  bool implies(unsigned Node, PathId P) const;

private:
  /// The first of the paths that are taken together with \p P.
  PathId getFirst(PathId P) const { return Firsts.lookup_or(P, P); }

  llvm::DenseMap<std::tuple<PathId, TermId, unsigned>, PathId> Parts;
  llvm::DenseMap<PathId, PathId> Firsts, Wholes;
  llvm::DenseMap<unsigned, PathId> PathOf;
};

} // namespace tilefit::ptx::verify

#endif // TILEFIT_LIB_PTX_VERIFY_REPEATEDTESTS_H
