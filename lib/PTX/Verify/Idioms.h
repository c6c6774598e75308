//===- Idioms.h - Instructions that come to a plain move --------*- C++ -*-===//
//
// A value is still itself after an xor with zero, and after a stay in shared
// memory that nothing else can touch. Both are recognised from the text alone.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_VERIFY_IDIOMS_H
#define TILEFIT_LIB_PTX_VERIFY_IDIOMS_H

#include "PTX/Analysis/ControlFlow.h"
#include "PTX/IR/Instructions.h"
#include "llvm/ADT/BitVector.h"
#include <deque>

namespace tilefit::ptx::verify {

/// The bytes of dynamic shared memory that only the new kernel's launch has.
struct SpareMemory {
  uint64_t Begin = 0, End = 0;
};

class Idioms {
public:
  Idioms(const Function &F, const ControlFlow &CFG,
         llvm::ArrayRef<InstructionInfo> Infos, SpareMemory Spare);

  /// Whether \p O is a register that is zero wherever it is read.
  bool isZero(const Operand &O) const {
    return O.getRegister() && Zeros[O.Sym->Index];
  }
  /// If \p S loads or stores this thread's own cell of a slot, a register that
  /// stands for each element. Their indices follow the function's own.
  llvm::ArrayRef<const Symbol *> getCells(const Statement &S) const {
    auto It = Accesses.find(&S);
    return It == Accesses.end() ? llvm::ArrayRef<const Symbol *>() : It->second;
  }

private:
  const Statement *getEntryWrite(const Operand &O,
                                 const Statement &Reader) const;
  bool readsSpecial(const Operand &O, const Statement &Reader,
                    llvm::StringRef Name) const;
  bool givesZero(const Statement &S) const;
  void findZeros(const ControlFlow &CFG);
  bool isThreadIndex(const Operand &O, const Statement &Reader) const;
  unsigned getStride(const Operand &Base, const Statement &Access) const;
  void findSlots(SpareMemory Spare);

  const Function &F;
  llvm::ArrayRef<InstructionInfo> Infos;
  /// By register: its only write, if every thread runs that once, on entry.
  std::vector<const Statement *> EntryWrites;
  llvm::BitVector Zeros;
  std::deque<Symbol> Cells;
  llvm::DenseMap<const Statement *, llvm::SmallVector<const Symbol *, 4>>
      Accesses;
};

} // namespace tilefit::ptx::verify

#endif // TILEFIT_LIB_PTX_VERIFY_IDIOMS_H
