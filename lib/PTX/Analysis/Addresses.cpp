//===- Addresses.cpp - Describing PTX to the solver -----------------------===//

#include "Addresses.h"
#include "ControlFlow.h"
#include "InstructionLowering.h"
#include "PTX/IR/Instructions.h"
#include "PTX/IR/Lexer.h"
#include "PTX/IR/OperandParser.h"
#include "PTX/Transforms/Localize/Accesses.h"
#include "PeerSigns.h"
#include "Support/Parallel.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

/// The qualifier that names the destination of a copy in its cluster form.
static const StringRef *findClusterQualifier(const Statement &S) {
  if (!S.isInstruction() || S.Opcode != "cp" || !S.has("async") ||
      !S.has("bulk") || S.has("reduce"))
    return nullptr;
  const StringRef *To = find_if(S.Qualifiers, getSpace);
  if (To == S.Qualifiers.end() || *To != "shared::cluster")
    return nullptr;
  const StringRef *From = std::find_if(To + 1, S.Qualifiers.end(), getSpace);
  return From != S.Qualifiers.end() && *From == "global" ? To : nullptr;
}

/// Whether the ISA has \p Qualifier for such a copy. A newer one may, as a
/// multicast does, reach beyond the addresses that the copy names.
static bool isCopyQualifier(StringRef Qualifier) {
  return getSpace(Qualifier) ||
         StringSwitch<bool>(Qualifier)
             .Cases({"async", "bulk", "tensor", "1d", "2d", "3d", "4d", "5d"},
                    true)
             .Cases({"tile", "tile::gather4", "im2col", "im2col::w",
                     "im2col::w::128"},
                    true)
             .Cases({"weak", "relaxed", "cta", "cluster", "gpu", "sys", "b128"},
                    true)
             .Cases({"mbarrier::complete_tx::bytes", "L2::cache_hint"}, true)
             .StartsWith("cta_group::", true)
             .StartsWith("mbarrier::report::", true)
             .StartsWith("multicast::", true)
             .StartsWith("override::global_", true)
             .Default(false);
}

bool ptx::isClusterCopy(const Statement &S) { return findClusterQualifier(S); }

void ptx::rewriteToCTAForm(const Statement &Copy, TextEdits &Edits) {
  Edits.replace(*findClusterQualifier(Copy), "shared::cta");
}

bool ptx::ownsStaticVariable(const Function &F) {
  return any_of(F.Body, [&](const Statement &S) {
    if (S.What != Statement::Kind::Declaration)
      return false;
    // By its text, since a range such as `full<4>` is not among the operands.
    for (Lexer Lex(S.Text, /*IsInlineAsm=*/!F.Sym); !Lex.atEnd(); Lex.take())
      if (Lex.at(".reg") || Lex.at(".local") || Lex.at(".param"))
        return false;
    return true;
  });
}

namespace {

class BodyDescriber {
public:
  BodyDescriber(const Function &F, ValueBuilder &Builder, AddressFunction &Into)
      : F(F), Builder(Builder), Into(Into), Graph(Into.Graph) {}

  void run();

private:
  void describeInstruction(const Statement &S);
  bool describeStore(const Statement &S, const InstructionInfo &Info);
  void describeCall(const Statement &S);
  void describeCopy(const Statement &S);
  void describeAccess(const Statement &S, AccessSite::Kind What);
  void describeOperands(const Statement &S, const InstructionInfo &Info,
                        bool Leaks);
  ValueId addOffset(ValueId Address, unsigned Offset);

  const Function &F;
  ValueBuilder &Builder;
  AddressFunction &Into;
  ValueGraph &Graph;
};

} // namespace

ValueId BodyDescriber::addOffset(ValueId Address, unsigned Offset) {
  unsigned Bits = Graph[Address].Bits;
  return Offset ? Graph.add(ValueOp::Add, Bits,
                            {Address, Graph.addConstant(Bits, Offset)})
                : Address;
}

bool BodyDescriber::describeStore(const Statement &S,
                                  const InstructionInfo &Info) {
  if (S.Opcode != "st" || Info.Address != S.Operands.data() ||
      S.Operands.size() < 2)
    return false;
  const Operand &Data = S.Operands[1];
  ArrayRef<Operand> Values =
      Data.is(Operand::Kind::Vector) ? Data.Elements : ArrayRef(Data);
  unsigned Bytes = Values.empty() ? 0 : Info.Bytes / Values.size();
  if (!Bytes || Bytes > 8)
    return false;
  ValueId Base = Builder.getOperand(S, *Info.Address);
  for (auto [I, Value] : enumerate(Values))
    if (!Value.is(Operand::Kind::Sink))
      Into.Steps.push_back(Step::store(addOffset(Base, I * Bytes),
                                       Builder.getOperand(S, Value, 8 * Bytes),
                                       S.Guard));
  return true;
}

/// The size of \p O, if it is a .param variable.
static uint32_t getVariableSize(const Operand &O) {
  if (!O.is(Operand::Kind::Name) || O.Sym->What != Symbol::Kind::Variable ||
      O.Sym->Space != MemorySpace::Param)
    return 0;
  constexpr uint64_t AnySize = 1 << 24;
  return O.Sym->Size ? std::min(O.Sym->Size, AnySize) : AnySize;
}

void BodyDescriber::describeCall(const Statement &S) {
  // Inline asm calls by name, which its surroundings do not follow.
  if (!F.Sym) {
    Into.noteSign(PeerSign::UnseenCode);
    for (const Operand &O : S.Operands)
      O.forEachName([&](const Operand &Name) {
        Into.Steps.push_back(Step::leak(Builder.getOperand(S, Name)));
      });
    return;
  }
  CallSite Call;
  Call.Origin = Builder.getOrigin(S);
  Call.MaySynchronize = maySynchronize(S);
  bool AfterCallee = false;
  for (const Operand &O : S.Operands) {
    if (!O.is(Operand::Kind::List)) {
      AfterCallee = true;
      continue;
    }
    for (auto [I, Element] : enumerate(O.Elements)) {
      uint32_t Bytes = getVariableSize(Element);
      if (AfterCallee) {
        Call.Arguments.push_back(
            {unsigned(I), 0, Builder.getOperand(S, Element), Bytes});
      } else if (Bytes && O.Elements.size() == 1) {
        Call.ResultAddress = Builder.getOperand(S, Element);
        Call.ResultBytes = Bytes;
      } else if (Bytes) {
        Into.Steps.push_back(Step::expose(Builder.getOperand(S, Element)));
      }
    }
  }
  Into.addCall(std::move(Call));
}

void BodyDescriber::describeCopy(const Statement &S) {
  auto Addresses = to_vector(
      make_pointer_range(make_filter_range(S.Operands, [](const Operand &O) {
        return O.is(Operand::Kind::Address);
      })));
  CopySite Copy;
  Copy.Origin = Builder.getOrigin(S);
  for (StringRef Qualifier : S.Qualifiers) {
    Copy.Multicast |= Qualifier.starts_with("multicast");
    Copy.CTAPair |=
        Qualifier.starts_with("cta_group") && Qualifier != "cta_group::1";
    Copy.UnknownForm |= !isCopyQualifier(Qualifier);
  }
  // The destination, the source and the mbarrier.
  Copy.Readable = Addresses.size() == 3;
  if (Copy.Readable) {
    Copy.Destination = Builder.getOperand(S, *Addresses[0]);
    Copy.Barrier = Builder.getOperand(S, *Addresses[2]);
  }
  Copy.When = Builder.getCondition(S);
  Into.Copies.push_back(Copy);
}

void BodyDescriber::describeAccess(const Statement &S, AccessSite::Kind What) {
  ValueId Address = NoValue;
  if (AddressBase Base = getAddressBase(S); Base.Sym) {
    Address = Builder.getOperand(S, *Base.Address);
    // In a generic access, a variable's name stands for its generic address.
    if (Base.Sym->What == Symbol::Kind::Variable)
      Address = Graph.add(ValueOp::ToGeneric, 64, Address, Builder.getOrigin(S),
                          0, Base.Sym->Space);
    else if (Graph[Address].Bits != 64)
      Address = NoValue;
  }
  Into.Accesses.push_back(
      {What, Address, Builder.getOrigin(S), Builder.getCondition(S)});
}

/// Exposes the instruction's addresses and, if \p Leaks, leaks the rest.
void BodyDescriber::describeOperands(const Statement &S,
                                     const InstructionInfo &Info, bool Leaks) {
  const Operand *Array = getAccessedArray(S);
  ValueId To = Array ? Builder.getOperand(S, *Array) : NoValue;
  for (const Operand &O : S.Operands.drop_front(Info.HasResult)) {
    bool IsAddress = O.is(Operand::Kind::Address);
    if (IsAddress || Leaks)
      O.forEachName([&](const Operand &Name) {
        ValueId V = Builder.getOperand(S, Name);
        if (IsAddress && To == NoValue)
          To = V;
        Into.Steps.push_back(IsAddress ? Step::expose(V) : Step::leak(V, To));
      });
  }
}

void BodyDescriber::describeInstruction(const Statement &S) {
  const InstructionInfo &Info = Builder.getInfo(S);
  Into.noteSign(getPeerSign(S, Info));
  if (isTerminator(S) || (S.Guard && S.is("shfl")))
    Graph.noteBranch();
  SmallVector<ValueId, 2> Results;
  if (Info.HasResult || !Info.Known)
    Results = Builder.getResults(S);

  // Nothing follows a value into a register that other asm declares.
  bool Followed = Builder.getControlFlow().IsComplete;
  if (Info.HasResult)
    S.Operands[0].forEachName([&](const Operand &Name) {
      Followed &= Name.Sym->What != Symbol::Kind::Undeclared;
    });

  if (isClusterCopy(S))
    describeCopy(S);
  if (std::optional<AccessSite::Kind> What = matchGenericAccess(S))
    describeAccess(S, *What);
  bool IsLoad = (S.Opcode == "ld" || S.Opcode == "ldu") && !Results.empty() &&
                Graph[Results[0]].Op != ValueOp::Opaque;
  if (IsLoad) {
    for (ValueId V : Results)
      if (Graph[V].Op == ValueOp::Load)
        Into.Steps.push_back(Step::load(V));
  } else if (S.Opcode == "call") {
    describeCall(S);
  } else if (!describeStore(S, Info)) {
    // Effect::Write does not cover tensor memory.
    describeOperands(S, Info,
                     hasAny(Info.Effects, Effect::Write) || S.is("tcgen05.st"));
  }
  if (!Followed)
    for (ValueId V : Results)
      Into.Steps.push_back(Step::leak(V));
}

void BodyDescriber::run() {
  const ControlFlow &CFG = Builder.getControlFlow();
  for (auto [I, Block] : enumerate(CFG.Blocks)) {
    if (I && (Block.Preds.size() != 1 || Block.Preds[0] != I - 1))
      Into.Steps.push_back(Step::merge());
    if (Block.Preds.size() > 1)
      Graph.noteBranch();
    for (const Statement &S :
         ArrayRef(F.Body).slice(Block.Begin, Block.End - Block.Begin))
      if (S.isInstruction())
        describeInstruction(S);
  }

  for (auto [I, Result] : enumerate(F.Results)) {
    ValueId Slot = Graph.add(ValueOp::ParamAddress, 64, {}, nullptr,
                             ValueNode::ResultSlot);
    if (Result->isRegister())
      Into.Steps.push_back(
          Step::store(addOffset(Slot, 8 * I), Builder.getAtExit(*Result)));
    else if (F.Results.size() != 1)
      Into.Steps.push_back(Step::expose(Slot));
  }
  Builder.describeEdges();
}

void ptx::describeBody(const Function &F, ValueBuilder &Builder,
                       AddressFunction &Into) {
  BodyDescriber(F, Builder, Into).run();
}

static void describeHeader(const Module &M, const Function &F,
                           AddressFunction &Into) {
  Into.Name = F.Name;
  Into.IsKernel = F.IsKernel;
  Into.ClusterOfOne = F.IsKernel && (F.getProduct("reqnctapercluster") == 1 ||
                                     F.getProduct("maxclusterrank") == 1);
  Into.Sign = getPeerSign(F);
  if (!F.IsKernel)
    Into.Graph.noteBranch();
  Into.Visible = F.Sym->Link != Linkage::Internal;
  Into.AddressTaken = F.Sym->InInitializer;
  // Debug sections describe each function by the labels in it, and .unified
  // gives one an identifier that no other may have.
  bool IsUnified =
      F.Text.take_front(F.Name.begin() - F.Text.begin()).contains(".unified");
  Into.Cloneable = !M.IsDebug && !IsUnified && !ownsStaticVariable(F);
  Into.SM = parseSM(M.Target);
  Into.PTXVersion = M.Version;
}

/// Whether \p Call is sure to run \p Callee, and hands over nothing that the
/// description leaves out.
static bool isFollowed(const Statement &Call, const Function &Callee) {
  bool Compound =
      any_of(concat<const Symbol *const>(Callee.Params, Callee.Results),
             [](const Symbol *Sym) { return isCompoundRegister(*Sym); });
  for (const Operand &O : Call.Operands)
    O.forEachName([&](const Operand &Name) {
      Compound |= isCompoundRegister(*Name.Sym);
    });
  // The linker may pick another body for a weak function.
  return !Compound && Callee.Sym->Link != Linkage::Weak;
}

ModuleAddresses::ModuleAddresses(const Module &M, unsigned Threads) {
  DenseMap<const Symbol *, unsigned> Indices;
  for (const Function &F : M.Functions)
    if (F.HasBody) {
      Indices[F.Sym] = Functions.size();
      Functions.push_back(&F);
    }
  Program.Functions.resize(Functions.size());
  auto Describe = [&](size_t I) {
    const Function &F = *Functions[I];
    AddressFunction &Into = Program.Functions[I];
    describeHeader(M, F, Into);
    ValueBuilder Builder(M, F, Into.Graph);
    describeBody(F, Builder, Into);
  };
  forEachInParallel(Functions.size(), Threads, Describe);

  for (auto [F, Into] : zip(Functions, Program.Functions)) {
    auto Call = Into.Calls.begin();
    for (const Statement &S : F->Body) {
      bool IsCall = S.isInstruction() && S.Opcode == "call";
      const Operand *Callee = IsCall ? getCallee(S) : nullptr;
      for (const Operand &O : S.Operands)
        O.forEachName([&](const Operand &Name) {
          if (Name.Sym->What != Symbol::Kind::Function)
            return;
          auto It = Indices.find(Name.Sym);
          if (It == Indices.end())
            return;
          if (&Name == Callee && isFollowed(S, *Functions[It->second]))
            Call->Callee = It->second;
          else
            Program.Functions[It->second].AddressTaken = true;
        });
      Call += IsCall;
    }
  }
}
