//===- Scopes.h - Which declaration a name refers to ------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_IR_SCOPES_H
#define TILEFIT_LIB_PTX_IR_SCOPES_H

#include "Module.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/DJB.h"

namespace tilefit::ptx {

/// The open scopes, outermost (the module) first. A variable is visible from
/// its declaration on; a label is visible in all of its scope.
class Scopes {
public:
  explicit Scopes(llvm::BumpPtrAllocator &Storage) : Storage(Storage) {
    push();
  }

  void push() { Open.emplace_back(); }
  void pop();
  size_t depth() const { return Open.size(); }

  /// Opens the scope of \p F, which collects the registers that are mentioned.
  void enterFunction(Function &F);
  void leaveFunction();

  Symbol *declare(const Symbol &Declared);
  /// A prototype and its definition share one symbol, at module scope.
  Symbol *declareFunction(llvm::StringRef Name);
  /// Declares `Name<Count>`. Its symbols are made when they are first named.
  void declareRange(const Symbol &Declared, uint64_t Count);
  /// Returns null if the scope already has such a label.
  Symbol *defineLabel(llvm::StringRef Name, unsigned Index);

  /// Sets InInitializer on what \p Name stands for, or on the function that is
  /// later declared by that name.
  void markEscaping(llvm::StringRef Name);
  /// What \p Name stands for. A label or an undeclared name is filled in by the
  /// time the function is left.
  Symbol *resolve(llvm::StringRef Name);
  Symbol *getAsmOperand(llvm::StringRef Spelling, unsigned Number);
  /// Gives \p Sym, if it is a register, its index in the function.
  Symbol *mention(Symbol *Sym);

private:
  /// Names are short, and one is looked up for nearly every operand.
  struct NameInfo : llvm::DenseMapInfo<llvm::StringRef> {
    static unsigned getHashValue(llvm::StringRef Name) {
      return llvm::djbHash(Name);
    }
  };
  template <typename T>
  using NameMap = llvm::DenseMap<llvm::StringRef, T, NameInfo>;

  struct Range {
    Symbol Pattern;
    uint32_t Count = 0;
    llvm::DenseMap<uint32_t, Symbol *> Members;
  };
  struct Scope {
    NameMap<Symbol *> Names;
    NameMap<Range> Ranges;
    /// Labels, and names that may yet turn out to be labels.
    llvm::MapVector<llvm::StringRef, Symbol *> Labels;
  };

  Symbol *create(const Symbol &Sym) { return new (Storage) Symbol(Sym); }
  Symbol *findDeclared(llvm::StringRef Name);
  Symbol *findInRanges(Scope &In, llvm::StringRef Name);
  Symbol *getLabelSlot(llvm::StringRef Name);

  llvm::BumpPtrAllocator &Storage;
  std::vector<Scope> Open;
  Function *Current = nullptr;
  /// Names that an inner scope left open, each with its twin one scope out.
  std::vector<std::pair<Symbol *, Symbol *>> Forwards;
  llvm::DenseMap<uint64_t, Symbol *> AsmOperands;
  llvm::DenseSet<llvm::StringRef> EscapedEarly;
};

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_IR_SCOPES_H
