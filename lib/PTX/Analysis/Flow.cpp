//===- Flow.cpp - The paths through PTX -----------------------------------===//

#include "Flow.h"
#include "Addresses.h"
#include "Check.h"
#include "FunctionAnalyses.h"
#include "PTX/IR/Editor.h"
#include "PTX/IR/Instructions.h"
#include "PTX/IR/Qualifiers.h"
#include "PTX/IR/Reader.h"
#include "PTX/Transforms/Stream/Drain.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using Kind = FlowOp::Kind;

namespace {

/// Describes a function, or a piece of inline asm.
struct Describer {
  unsigned append(unsigned From);
  unsigned appendInstruction(const Statement &S, unsigned From);
  void linkTargets(const Statement &S, unsigned From);
  FlowOp describeBarrier(const Statement &S) const;
  unsigned getLabel(const Operand &Name);

  const Function &F;
  FlowFunction &Into;
  function_ref<ValueId(const Statement &, const Operand &, unsigned Bits)>
      GetValue;
  /// For a function, the index of each function that has a body.
  const DenseMap<const Symbol *, unsigned> *Callees = nullptr;
  /// For inline asm.
  const void *Origin = nullptr;
  DenseMap<const Symbol *, unsigned> Labels{};
};

} // namespace

unsigned Describer::getLabel(const Operand &Name) {
  Into.IsComplete &= Name.Sym && Name.Sym->What == Symbol::Kind::Label;
  auto [It, IsNew] = Labels.try_emplace(Name.Sym);
  if (IsNew)
    It->second = Into.add();
  return It->second;
}

void Describer::linkTargets(const Statement &S, unsigned From) {
  if (S.is("bra") && S.Operands.size() == 1)
    return Into.link(From, {getLabel(S.Operands[0])});
  const Symbol *List = S.Operands.size() == 2 ? S.Operands[1].Sym : nullptr;
  if (!List || List->What != Symbol::Kind::Label) {
    Into.IsComplete = false;
    return;
  }
  ValueId Index = GetValue(S, S.Operands[0], 32);
  for (auto [Case, Target] : enumerate(F.Body[List->Index].Operands))
    Into.link(From, {getLabel(Target), Into.addCase(Index, Case)});
}

FlowOp Describer::describeBarrier(const Statement &S) const {
  if (S.has("cluster"))
    return {S.has("wait") ? Kind::ClusterWait : Kind::None};
  if (S.has("warp"))
    return {};
  // A reduction has its result first, and a predicate last.
  size_t IsReduction = S.has("red");
  if (S.Operands.size() != 2 + 2 * IsReduction)
    return {Kind::Barrier};
  return {S.has("arrive") ? Kind::Arrive : Kind::BarrierFor, nullptr,
          Into.getCount(GetValue(S, S.Operands[1 + IsReduction], 32))};
}

/// Whether \p S reads memory in a way that shows what another thread writes.
static bool mayPoll(const Statement &S) {
  return S.is("atom") ||
         ((S.is("ld") || S.is("multimem.ld_reduce")) &&
          any_of(S.Qualifiers, [](StringRef Q) {
            return is_contained({"volatile", "relaxed", "acquire", "cv", "cg"},
                                Q);
          }));
}

/// Whether \p S makes a plain load see another thread's store.
static bool isMemoryFence(const Statement &S) {
  return (S.is("membar") || S.is("fence")) && !S.has("proxy") &&
         !S.has("mbarrier_init");
}

static Kind getKind(const Statement &S) {
  if (isClusterCopy(S))
    return Kind::Copy;
  if (S.is("exit"))
    return Kind::Exit;
  if (S.is("mbarrier.try_wait") || S.is("mbarrier.test_wait"))
    return Kind::Wait;
  if (mayPoll(S))
    return any_of(S.Qualifiers,
                  [](StringRef Q) { return Q.starts_with("shared"); })
               ? Kind::Wait
               : Kind::Poll;
  return isMemoryFence(S) ? Kind::Poll : Kind::None;
}

unsigned Describer::appendInstruction(const Statement &S, unsigned From) {
  // Arithmetic is only looked for, so its guard does not matter. A callee has
  // its own.
  FusionRole Role = S.is("call") || none_of(S.Qualifiers, isFloatType)
                        ? FusionRole::None
                        : describeForDrains(S, describe(S)).Fusion;
  if (hasAny(Role, FusionRole::Product))
    From = Into.append(From, {Kind::Product});
  if (hasAny(Role, FusionRole::Sum))
    From = Into.append(From, {Kind::Sum});

  FlowOp Op = {getKind(S)};
  const Operand *Callee = S.is("call") ? getCallee(S) : nullptr;
  if (S.is("setmaxnreg") && S.Operands.size() == 1)
    Op = {S.has("inc") ? Kind::Increase : Kind::Decrease, nullptr,
          Into.getCount(GetValue(S, S.Operands[0], 32))};
  else if (S.is("bar") || S.is("barrier"))
    Op = describeBarrier(S);
  else if (Callee && Callees && Callees->contains(Callee->Sym))
    Op = {Kind::Call, nullptr, Callees->at(Callee->Sym)};
  else if (Op.What == Kind::None && !S.is("call") && !isTerminator(S))
    return From;
  Op.Origin = Origin ? Origin : &S;

  ValueId Guard = S.Guard ? GetValue(S, *S.Guard, 1) : NoValue;
  bool IsExternal = S.is("call") && Op.What != Kind::Call;
  unsigned At = Into.append(From, std::move(Op), Guard);
  if (IsExternal)
    At = appendExternalCall(Callee ? Callee->Text : "", Into, At);
  else if (S.is("ret"))
    Into.link(At, {FlowFunction::Return});
  else if (S.is("bra") || S.is("brx"))
    linkTargets(S, At);

  if (!S.Guard)
    return isTerminator(S) ? Into.add() : At;
  unsigned After = Into.append(From, {}, Guard, false);
  if (!isTerminator(S))
    Into.link(At, {After});
  return After;
}

unsigned Describer::append(unsigned From) {
  for (const Statement &S : F.Body) {
    if (S.isInstruction()) {
      From = appendInstruction(S, From);
    } else if (S.What == Statement::Kind::Label) {
      unsigned Label = getLabel(S.Operands[0]);
      Into.link(From, {Label});
      From = Label;
    }
  }
  return From;
}

unsigned ptx::appendExternalCall(StringRef Name, FlowFunction &Into,
                                 unsigned From) {
  // libdevice is linked in and inlined before ptxas runs.
  if (Name.starts_with("__nv"))
    return Into.appendArithmetic(From);
  if (is_contained({"vprintf", "malloc", "free"}, Name))
    return From;
  return Name == "__assertfail" ? Into.add()
                                : Into.append(From, {Kind::UnseenCall});
}

static FlowFunction
describeFlow(const Module &M, const Function &F, bool HasSetmaxnreg,
             const DenseMap<const Symbol *, unsigned> &Callees) {
  FlowFunction Flow{.Targets = {M.Target.str()}, .Bounds = getLaunchBounds(F)};
  if (const Attribute *Required = F.getAttribute("reqntid"))
    append_range(Flow.BlockSize, Required->Values);
  FunctionAnalyses Analyses(F);
  std::optional<ValueBuilder> Builder;
  if (HasSetmaxnreg)
    Builder.emplace(M, Analyses, Flow.Graph);
  auto GetValue = [&](const Statement &S, const Operand &O, unsigned Bits) {
    return Builder ? Builder->getOperand(S, O, Bits) : NoValue;
  };
  unsigned End =
      Describer{F, Flow, GetValue, &Callees}.append(FlowFunction::Entry);
  Flow.link(End, {FlowFunction::Return});

  if (HasSetmaxnreg && F.IsKernel)
    for (auto [S, Live] : zip(F.Body, Analyses.getPressure()))
      if (S.isInstruction())
        Flow.PeakRegisters = std::max(Flow.PeakRegisters, Live.getTotal());
  return Flow;
}

std::vector<FlowFunction>
ptx::describeFlows(const Module &M, ArrayRef<const Function *> Functions) {
  DenseMap<const Symbol *, unsigned> Callees;
  for (auto [Index, F] : enumerate(Functions))
    Callees[F->Sym] = Index;
  bool HasSetmaxnreg = M.Text.contains("setmaxnreg");
  std::vector<FlowFunction> Flows;
  for (const Function *F : Functions)
    Flows.push_back(describeFlow(M, *F, HasSetmaxnreg, Callees));
  return Flows;
}

unsigned ptx::appendAsmFlow(StringRef Text, const void *Origin,
                            function_ref<ValueId(unsigned)> GetOperand,
                            FlowFunction &Into, unsigned From) {
  std::optional<std::unique_ptr<Module>> M =
      expectedToOptional(readInlineAsm(Text));
  if (!M) {
    Into.IsComplete &= !Text.contains("bra");
    From = Into.appendArithmetic(From);
    return Into.append(
        From,
        {Text.contains("setmaxnreg") ? Kind::HiddenSetmaxnreg : Kind::Wait,
         Origin});
  }
  auto GetValue = [&](const Statement &, const Operand &O, unsigned Bits) {
    if (O.is(Operand::Kind::Integer))
      return Into.Graph.addConstant(Bits, O.Value);
    const Symbol *Reg = O.getRegister();
    return Reg && Reg->AsmOperand != Symbol::None ? GetOperand(Reg->AsmOperand)
                                                  : NoValue;
  };
  return Describer{(*M)->Functions.front(), Into, GetValue, nullptr, Origin}
      .append(From);
}

/// The text of \p S before its opcode.
static StringRef getGuardText(const Statement &S) {
  return S.Text.take_front(S.Opcode.data() - S.Text.data());
}

void ptx::addFence(const Statement &Copy, Editor &E) {
  // If ptxas finds the guard false, the fence has to go as the branch did.
  E.append(Copy, getGuardText(Copy) + "pmevent.mask 0;");
}

void ptx::dropSetmaxnreg(const Statement &S, Editor &E) {
  E.change(S).replace(S.Text.drop_front(getGuardText(S).size()),
                      "pmevent.mask 0;");
}

static std::string
editAsm(StringRef Text, function_ref<void(const Statement &, Editor &)> Edit) {
  std::unique_ptr<Module> M = cantFail(readInlineAsm(Text));
  Editor E(*M, M->Functions.front());
  for (const Statement &S : E.getFunction().Body)
    Edit(S, E);
  TextEdits Edits;
  E.print(Edits);
  return Edits.apply(M->Text);
}

std::string ptx::withFences(StringRef Text, ArrayRef<bool> Chosen) {
  return editAsm(Text, [&](const Statement &S, Editor &E) {
    if (isClusterCopy(S) && Chosen.consume_front())
      addFence(S, E);
  });
}

std::string ptx::withoutSetmaxnreg(StringRef Text) {
  return editAsm(Text, [](const Statement &S, Editor &E) {
    if (S.is("setmaxnreg"))
      dropSetmaxnreg(S, E);
  });
}
