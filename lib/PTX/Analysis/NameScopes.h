//===- NameScopes.h - Where a name keeps its meaning ------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_ANALYSIS_NAMESCOPES_H
#define TILEFIT_LIB_PTX_ANALYSIS_NAMESCOPES_H

#include "PTX/IR/Module.h"

namespace tilefit::ptx {

/// Inline asm declares registers between braces, often under the same names, so
/// text that moves may come to mean something else.
class NameScopes {
public:
  explicit NameScopes(const Function &F);

  /// Whether the text of Body[\p From] is sure to name the same things just
  /// before Body[\p To]. Never for one that names a label.
  bool meansSame(unsigned From, unsigned To) const;
  /// The same for one name that is in force before Body[\p From].
  bool meansSame(const Symbol &Name, unsigned From, unsigned To) const;
  /// Whether another declaration may take the name of \p Name somewhere.
  bool mayBeHidden(const Symbol &Name) const;
  /// The statement that declares \p Name, which is in force before Body[\p At].
  unsigned getDeclaration(const Symbol &Name, unsigned At) const;

private:
  static constexpr unsigned None = ~0U;

  struct Declaration {
    /// Its statement, and the brace that ends its scope.
    unsigned Index, ScopeEnd;
    /// The one that it hides, in the same list.
    unsigned Hidden;
  };
  struct Namesakes {
    /// In text order.
    llvm::SmallVector<Declaration, 1> List;
    bool Nest = false;
  };
  llvm::SmallVector<const Namesakes *, 2> find(const Symbol &Name) const;
  static unsigned findInForce(llvm::ArrayRef<Declaration> List, unsigned At);

  const Function &F;
  /// For each word of a declaration, and for the stem of each range.
  llvm::DenseMap<llvm::StringRef, Namesakes> ByWord, ByStem;
};

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_ANALYSIS_NAMESCOPES_H
