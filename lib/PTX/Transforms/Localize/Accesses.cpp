//===- Accesses.cpp - Generic accesses and their shared forms -------------===//

#include "Accesses.h"
#include "PTX/IR/Editor.h"
#include "PTX/IR/Instructions.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

namespace {

struct Form {
  StringLiteral Mnemonic;
  AccessSite::Kind What;
  /// The spelling that is as old as the instruction.
  StringLiteral Space = ".shared";
};

} // namespace

static bool isAddress(const Operand &O) { return O.is(Operand::Kind::Address); }

static bool isMulticast(StringRef Qualifier) {
  return Qualifier.starts_with("multicast");
}

static const Form *findForm(const Statement &S) {
  using enum AccessSite::Kind;
  static constexpr Form Forms[] = {
      {"mbarrier.check_layout", MBarrier, ".shared::cta"},
      {"mbarrier", MBarrier},
      {"cp.async.mbarrier.arrive", AsyncArrive},
      {"ldmatrix", LoadMatrix},
      {"stmatrix", StoreMatrix},
      {"wmma.load", LoadFragment},
      {"wmma.store", StoreFragment},
      {"st.bulk", BulkStore, ".shared::cta"},
      {"tcgen05.alloc", TensorAlloc, ".shared::cta"},
      // The cluster's window includes this CTA's.
      {"tcgen05.commit", TensorCommit, ".shared::cluster"},
  };
  const Form *F = find_if(
      Forms, [&](const Form &Candidate) { return S.is(Candidate.Mnemonic); });
  if (F == std::end(Forms) || S.Qualifiers.empty() ||
      any_of(S.Qualifiers, getSpace) || count_if(S.Operands, isAddress) != 1)
    return nullptr;
  InstructionInfo Info = describe(S);
  // ptxas lets only the generic form of a multicast return a state.
  if (any_of(S.Qualifiers, isMulticast) && Info.HasResult &&
      !S.Operands[0].is(Operand::Kind::Sink))
    return nullptr;
  return Info.Known ? F : nullptr;
}

std::optional<AccessSite::Kind> ptx::matchGenericAccess(const Statement &S) {
  const Form *F = findForm(S);
  return F ? std::optional(F->What) : std::nullopt;
}

AddressBase ptx::getAddressBase(const Statement &Access) {
  const Operand *Address = find_if(Access.Operands, isAddress);
  if (Address == Access.Operands.end() || Address->Elements.size() != 1)
    return {};
  const Operand &Sum = Address->Elements[0];
  // Inline asm writes `[$0+$1]` for an immediate offset.
  bool HasTerms = Sum.is(Operand::Kind::Other) && !Sum.Elements.empty();
  const Operand &First = HasTerms ? Sum.Elements[0] : Sum;
  StringRef Text = Sum.Text.take_until(
      [](char C) { return isSpace(C) || C == '+' || C == '-'; });
  if (!First.is(Operand::Kind::Name) || First.Sym->Name != Text ||
      (!First.Sym->isRegister() && First.Sym->What != Symbol::Kind::Variable))
    return {};
  return {First.Sym, Text, Address};
}

void ptx::addSharedQualifier(const Statement &Access, TextEdits &Edits) {
  // The state space comes before the multicast and the types.
  const StringRef *Next = find_if(Access.Qualifiers, [](StringRef Q) {
    return isMulticast(Q) || getTypeBits(Q) ||
           is_contained<StringRef>({"b1", "s4", "u4", "b8x16"}, Q);
  });
  if (Next == Access.Qualifiers.begin())
    Next = Access.Qualifiers.end();
  // A multicast exists only for the cluster's window.
  Edits.insertAfter(Next[-1], any_of(Access.Qualifiers, isMulticast)
                                  ? ".shared::cluster"
                                  : findForm(Access)->Space.str());
}

StringRef ptx::getBaseConversion(const Statement &Access) {
  if (getAddressBase(Access).Sym->isRegister())
    return "cvta.to.shared.u64";
  return needsRegisterAddress(findForm(Access)->What) ? "mov.u64" : "";
}

const Symbol *ptx::getConverted(const Statement &S) {
  bool Matches = S.is("cvta.to.shared.u64") || S.is("cvta.to.shared::cta.u64");
  return Matches && S.Operands.size() == 2 ? S.Operands[1].getRegister()
                                           : nullptr;
}

void ptx::rewriteToMove(const Statement &Conversion, TextEdits &Edits) {
  const char *Begin = Conversion.Opcode.begin();
  Edits.replace(StringRef(Begin, Conversion.Qualifiers.back().end() - Begin),
                "mov.u64");
}

std::string ptx::makeRegisterPrefix(StringRef Text) {
  return makeUniquePrefix("%shared", Text);
}
