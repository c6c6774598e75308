//===- StackObject.h - What a stack object may hold -------------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_LOCALITY_STACKOBJECT_H
#define TILEFIT_LIB_CORE_LOCALITY_STACKOBJECT_H

#include "Provenance.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SetVector.h"

namespace tilefit::locality {

/// A node or a step in one calling context; see Solver.h.
using Task = uint32_t;

/// Bytes at an offset between Lo and Hi that equals Residue modulo Modulus, a
/// power of two.
struct Place {
  int64_t Lo = 0, Hi = 0;
  uint32_t Modulus = 1, Residue = 0;
  uint32_t Bytes = 0;

  static Place at(int64_t Offset, uint32_t Bytes);
  static Place at(const Provenance &Address, uint32_t Bytes);

  bool isExact() const { return Lo == Hi; }
  bool operator==(const Place &) const = default;

  enum class Overlap : uint8_t {
    None,
    Whole, ///< The two are the same bytes, or else disjoint.
    Partial,
  };
  Overlap getOverlap(const Place &Other) const;
};

/// Everything that is ever written to one place.
struct Cell {
  Place Where;
  /// Unreached stands for bytes that come from outside the graph.
  Provenance Value;
};

/// A local variable, a parameter or a result. Writes add up and never replace
/// each other, so one object can stand for many activations of its function.
class StackObject {
public:
  /// Code that the solver does not follow may read and write it.
  bool Escaped = false;
  /// It starts with what unseen code gave it.
  Obstacle Foreign = Obstacle::None;

  /// The cell at \p Where, which is new if \p Created. A foreign cell is apart
  /// from one that holds a value. Invalidates other cells.
  Cell &getCell(const Place &Where, bool IsForeign, bool &Created);
  /// The cells that may overlap \p Where, and perhaps some more. \p Reader is
  /// noted for forEachReader().
  llvm::SmallVector<Cell, 4> read(const Place &Where, Task Reader);
  void forEachReader(const Place &Where,
                     llvm::function_ref<void(Task)> Visit) const;

  llvm::ArrayRef<Cell> getCells() const { return Cells; }
  llvm::ArrayRef<Task> getReaders() const { return Readers.getArrayRef(); }
  /// Whether variable indices have made it too costly to follow.
  bool isCrowded() const;

private:
  struct Bucket {
    llvm::SmallVector<unsigned, 2> Cells;
    llvm::SmallSetVector<Task, 2> Readers;
  };

  std::vector<Cell> Cells;
  llvm::SmallSetVector<Task, 2> Readers;
  /// The scalars at exact places, by the word that they start in. Unoptimised
  /// PTX keeps all of a function's variables in one object.
  llvm::SmallDenseMap<int64_t, Bucket, 4> Words;
  Bucket Rest;
};

} // namespace tilefit::locality

#endif // TILEFIT_LIB_CORE_LOCALITY_STACKOBJECT_H
