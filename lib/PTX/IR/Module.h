//===- Module.h - PTX as the reader sees it ---------------------*- C++ -*-===//
//
// A read-only view of PTX text. Every StringRef points into that text, so it
// is both a spelling and a location, and a pass edits by naming the span to
// replace (see TextEdits.h). The text must outlive the view.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_IR_MODULE_H
#define TILEFIT_LIB_PTX_IR_MODULE_H

#include "Core/Target/Effects.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Allocator.h"
#include <optional>
#include <vector>

namespace tilefit::ptx {

enum class Linkage : uint8_t { Internal, Visible, Extern, Weak, Common };

/// What a name stands for. Two declarations of one name are two symbols.
struct Symbol {
  enum class Kind : uint8_t {
    Register,   ///< Declared by .reg, or an operand `$N` of inline asm.
    Variable,   ///< Lives in a state space; parameters included.
    Function,   ///< A .func or an .entry.
    Label,      ///< A label, a .branchtargets list or a call prototype.
    Undeclared, ///< A special register, or a name from outside this text.
  };
  static constexpr unsigned None = ~0U;

  llvm::StringRef Name;
  Kind What = Kind::Undeclared;
  MemorySpace Space = MemorySpace::Generic;
  Linkage Link = Linkage::Internal;
  /// A function or variable that an initializer names.
  bool InInitializer = false;
  /// A register declared with .v2 or .v4, whose parts are named like `v.x`.
  bool IsVector = false;
  /// The width of a register or of a variable's element; 1 for a predicate,
  /// 0 if not known.
  unsigned Bits = 0;
  /// A variable's declared alignment, or that of its element.
  unsigned Align = 0;
  /// A variable's size in bytes; 0 for an array of unstated size.
  uint64_t Size = 0;
  /// A register's index in Function::Registers, a label's in Function::Body, a
  /// function's in Module::Functions (its definition, if there is one).
  unsigned Index = None;
  /// N, for the operand `$N` of inline asm.
  unsigned AsmOperand = None;

  bool isRegister() const { return What == Kind::Register; }
};

struct Operand {
  enum class Kind : uint8_t {
    Name,    ///< `%r1`, `!%p`, `smem+16`, `%tid.x`: Sym and Value, the offset.
    Integer, ///< `-1`, `0x80`, `0f3F800000`: Value holds the bits.
    Sink,    ///< `_`
    Address, ///< `[%r1+4]`, `[%rd1, {%r2, 0}]`: Elements.
    Vector,  ///< `{%r1, %r2}`: Elements.
    Pair,    ///< `%r1|%p1`: Elements.
    List,    ///< `(param0, param1)`: Elements.
    Other,   ///< Any other expression; forEachName finds the names in it.
  };

  Kind What = Kind::Other;
  bool Negated = false;
  /// Names a part of a register, as `%v.x` or `%r.b0` do.
  bool Partial = false;
  llvm::StringRef Text;
  const Symbol *Sym = nullptr;
  int64_t Value = 0;
  llvm::ArrayRef<Operand> Elements;

  bool is(Kind K) const { return What == K; }
  /// The register, if this is exactly one whole register and nothing more.
  const Symbol *getRegister() const {
    bool Plain = is(Kind::Name) && !Negated && !Partial && Value == 0;
    return Plain && Sym->isRegister() ? Sym : nullptr;
  }
  /// Calls \p Visit on every Name in this operand, at any depth.
  template <typename Fn> void forEachName(Fn &&Visit) const {
    if (is(Kind::Name))
      Visit(*this);
    for (const Operand &Element : Elements)
      Element.forEachName(Visit);
  }
};

/// A `.loc` directive.
struct SourceLine {
  llvm::StringRef Text;
  unsigned File = 0, Line = 0, Column = 0;
};

struct Statement {
  enum class Kind : uint8_t {
    Instruction,
    Label,       ///< Operands holds the label.
    Targets,     ///< `name: .branchtargets ...`; Operands holds the targets.
    Declaration, ///< Operands holds the variables, but not the registers.
    Directive,   ///< .pragma, a call prototype and the like; never .loc.
    ScopeBegin,
    ScopeEnd,
  };

  Kind What = Kind::Instruction;
  /// From the guard to the semicolon.
  llvm::StringRef Text;
  /// `ld` in `ld.shared.u32`.
  llvm::StringRef Opcode;
  /// `shared` and `u32` in `ld.shared.u32`: in order, without their dots.
  llvm::ArrayRef<llvm::StringRef> Qualifiers;
  /// The predicate of `@%p` or `@!%p`, or null.
  const Operand *Guard = nullptr;
  llvm::ArrayRef<Operand> Operands;
  /// The `.loc` in force, or null.
  const SourceLine *Loc = nullptr;

  bool isInstruction() const { return What == Kind::Instruction; }
  bool has(llvm::StringRef Qualifier) const {
    return llvm::is_contained(Qualifiers, Qualifier);
  }
  /// Whether the mnemonic begins with the whole words in \p Prefix, so that
  /// `cp.async.bulk.tensor.2d` is a "cp.async.bulk" but no "cp.as".
  bool is(llvm::StringRef Prefix) const {
    // Inline, a literal's opcode is compared as a constant.
    size_t Dot = Prefix.find('.');
    return Opcode == Prefix.substr(0, Dot) && isInstruction() &&
           (Dot == llvm::StringRef::npos || beginsWith(Prefix.substr(Dot)));
  }

private:
  bool beginsWith(llvm::StringRef DottedQualifiers) const;
};

/// A directive between a function's parameters and its body, such as
/// `.maxntid 128, 1, 1`.
struct Attribute {
  llvm::StringRef Name; ///< Without its dot.
  llvm::SmallVector<uint64_t, 3> Values;
};

struct Function {
  const Symbol *Sym = nullptr; ///< Null for inline asm.
  /// From the linkage to the closing brace or the semicolon.
  llvm::StringRef Text;
  /// The name as spelled inside Text.
  llvm::StringRef Name;
  bool IsKernel = false;
  bool HasBody = false;
  llvm::SmallVector<const Symbol *, 1> Results;
  llvm::SmallVector<const Symbol *, 4> Params;
  llvm::SmallVector<Attribute, 2> Attributes;
  /// Flat, in text order, without the outermost braces.
  std::vector<Statement> Body;
  /// Every `.loc` of the body, in text order.
  std::vector<const SourceLine *> Locs;
  /// The registers that the function mentions.
  std::vector<const Symbol *> Registers;

  const Attribute *getAttribute(llvm::StringRef AttrName) const;
  /// The product of an attribute's values: 256 for `.reqntid 128, 2`.
  std::optional<uint64_t> getProduct(llvm::StringRef AttrName) const;
};

struct Module {
  llvm::StringRef Text;
  /// 86 for `.version 8.6`.
  unsigned Version = 0;
  /// "8.6"
  llvm::StringRef VersionText;
  /// "sm_120a"
  llvm::StringRef Target;
  /// Whether the target says `debug`.
  bool IsDebug = false;
  unsigned AddressSize = 32;
  /// Definitions and declarations, in text order.
  std::vector<Function> Functions;
  /// The variables at module scope, in text order.
  std::vector<const Symbol *> Variables;
  /// The names that `.file` gives, as spelled between the quotes.
  llvm::SmallDenseMap<uint64_t, llvm::StringRef> Files;
  /// Owns the symbols, operands and qualifiers.
  llvm::BumpPtrAllocator Storage;
};

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_IR_MODULE_H
