//===- InlineAsm.cpp - Inline asm, as Localize sees it --------------------===//

#include "InlineAsm.h"
#include "PTX/Analysis/Addresses.h"
#include "PTX/Analysis/ControlFlow.h"
#include "PTX/IR/Reader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::common;

/// The width of the register that a constraint asks for. An immediate is
/// written out in the text, so it is as wide as its use.
static unsigned getConstraintBits(StringRef Code) {
  return StringSwitch<unsigned>(Code)
      .Case("b", 1)
      .Cases({"c", "h"}, 16)
      .Cases({"r", "f"}, 32)
      .Default(64);
}

/// Binds the operands, and gives the outputs. Fails on a constraint that is not
/// understood.
std::optional<Nodes> AsmLowering::follow(const AsmCall &Call,
                                         const ptx::Module &Text, Record &R) {
  // NVPTX has no long codes or alternatives. MLIR does not verify them, and
  // LLVM's parser faults on malformed ones.
  if (Call.Constraints.find_first_of("@^|") != StringRef::npos)
    return std::nullopt;
  const ptx::Function &Body = Text.Functions.front();
  DenseMap<unsigned, const ptx::Symbol *> Named;
  for (const ptx::Symbol *Reg : Body.Registers)
    if (Reg->AsmOperand != ptx::Symbol::None)
      Named[Reg->AsmOperand] = Reg;

  auto &Bindings = R.Context.Operands;
  ArrayRef<Nodes> Arguments = Call.Arguments;
  unsigned NumOutputs = 0;
  for (const InlineAsm::ConstraintInfo &Constraint :
       InlineAsm::ParseConstraints(Call.Constraints)) {
    if (Constraint.Type == InlineAsm::isClobber)
      continue;
    if (Constraint.isIndirect || Constraint.Codes.size() != 1)
      return std::nullopt;
    StringRef Code = Constraint.Codes[0];
    Bindings.push_back({NoValue, getConstraintBits(Code)});
    if (Constraint.Type == InlineAsm::isOutput) {
      ++NumOutputs;
      continue;
    }
    // A tied input is its output's first value. Nothing follows a second name
    // for that register.
    unsigned Number = Bindings.size() - 1;
    if (unsigned Tied = 0; !Code.getAsInteger(10, Tied)) {
      if (Named.contains(Number) || Tied >= NumOutputs)
        return std::nullopt;
      Number = Tied;
    }
    // MLIR does not check that the constraints fit the arguments.
    if (Arguments.empty())
      return std::nullopt;
    const Nodes &Parts = Arguments.consume_front();
    ptx::AsmContext::Binding &B = Bindings[Number];
    B.Initial = Parts.size() == 1
                    ? Graph.resize(Parts[0], B.Bits, Code == "n" || Code == "i",
                                   Call.Origin)
                    : Graph.addOpaque(B.Bits, OpaqueSource::Permutation,
                                      Call.Origin, Parts);
  }
  if (!Arguments.empty())
    return std::nullopt;

  R.Context.Origin = Call.Origin;
  R.Context.FindVariable = FindVariable;
  R.Body = &Body;
  R.Builder =
      std::make_unique<ptx::ValueBuilder>(Text, Body, Graph, &R.Context);
  Nodes Outputs;
  for (unsigned I = 0; I != NumOutputs; ++I) {
    ValueId V = Named.contains(I) ? R.Builder->getAtExit(*Named[I])
                                  : Bindings[I].Initial;
    if (V == NoValue || Graph[V].Op == ValueOp::Undef)
      V = Graph.addOpaque(64, OpaqueSource::InlineAsm, Call.Origin);
    Outputs.push_back(V);
  }
  return Outputs;
}

/// Each result may be anything that the arguments and the words of the text
/// allow.
Nodes AsmLowering::giveUp(const AsmCall &Call, Record &R) {
  if (Call.Text.contains("mapa"))
    R.Exposed.push_back(Graph.add(ValueOp::MapToPeer, 64, {}, Call.Origin));
  Nodes Inputs = R.Exposed;
  if (Call.Text.contains("ctarank") || Call.Text.contains("cluster_ctaid"))
    Inputs.push_back(Graph.add(ValueOp::ClusterRank, 32, {}, Call.Origin));
  Nodes Results = addOpaque(
      Graph, Call.Results, OpaqueSource::InlineAsm, Call.Origin,
      Graph.addOpaque(64, OpaqueSource::Permutation, Call.Origin, Inputs));
  append_range(R.Exposed, Results);
  return Results;
}

Nodes AsmLowering::lower(const AsmCall &Call) {
  // What is read points into its text, which the map keeps alive.
  auto [Text, IsNew] = Texts.try_emplace(Call.Text);
  if (IsNew)
    Text->second =
        expectedToOptional(ptx::readInlineAsm(Text->first())).value_or(nullptr);
  Record &R = *(Records[Call.Origin] = std::make_unique<Record>());
  R.Text = Text->first();
  for (const Nodes &Parts : Call.Arguments)
    append_range(R.Exposed, Parts);

  if (!Text->second || Call.Text.contains('@') || Call.Text.contains("br"))
    Graph.noteBranch();
  std::optional<Nodes> Outputs;
  if (Text->second && Call.Exact)
    Outputs = follow(Call, *Text->second, R);
  if (!Outputs)
    return giveUp(Call, R);

  SmallVector<Scalar> Wanted;
  for (Shape Scalars : Call.Results)
    append_range(Wanted, Scalars);
  if (Wanted.size() != Outputs->size() ||
      any_of(Call.Results, [](Shape Scalars) { return Scalars.empty(); }))
    return addOpaque(Graph, Call.Results, OpaqueSource::Permutation,
                     Call.Origin, *Outputs);
  for (auto [V, Part] : zip(*Outputs, Wanted))
    V = Graph.resize(V, Part.Bits, /*Signed=*/false, Call.Origin);
  return *Outputs;
}

static bool isNamePart(char C) { return isAlnum(C) || C == '_'; }

/// ptx::ownsStaticVariable, for text that could not be read. In a declaration
/// the state space starts a word, as it does not in `ld.shared`.
static bool mayOwnStaticVariable(StringRef Text) {
  for (StringRef Space : {".shared", ".global", ".const"})
    for (size_t At = Text.find(Space); At != StringRef::npos;
         At = Text.find(Space, At + 1))
      if (At == 0 || !isNamePart(Text[At - 1]))
        return true;
  return false;
}

void AsmLowering::describe(const void *Origin, AddressFunction &Into) const {
  const Record &R = *Records.at(Origin);
  if (!R.Body || ptx::sharesRegisters(*R.Body) ||
      !R.Builder->getControlFlow().IsComplete) {
    // It may write through what other asm was given, or be jumped into.
    Into.Steps.push_back(Step::merge());
    for (ValueId V : R.Exposed)
      Into.Steps.push_back(Step::leak(V));
  }
  if (R.Body) {
    Into.Cloneable &= !ptx::ownsStaticVariable(*R.Body);
    ptx::describeBody(*R.Body, *R.Builder, Into);
    return;
  }
  Into.noteSign(PeerSign::UnseenCode);
  Into.Cloneable &= !mayOwnStaticVariable(R.Text);
  if (mayHaveClusterCopy(R.Text))
    Into.Copies.push_back({.Readable = false, .Origin = Origin});
}

bool common::mayHaveClusterCopy(StringRef Text) {
  return Text.split("cp.async.bulk")
      .second.split(".shared::cluster")
      .second.contains(".global");
}

std::string common::withCTAForms(StringRef Text, ArrayRef<bool> Chosen) {
  std::unique_ptr<ptx::Module> M = cantFail(ptx::readInlineAsm(Text));
  ptx::TextEdits Edits;
  for (const ptx::Statement &S :
       make_filter_range(M->Functions.front().Body, ptx::isClusterCopy))
    if (Chosen.consume_front())
      ptx::rewriteToCTAForm(S, Edits);
  return Edits.apply(M->Text);
}

bool common::mayNameFunction(StringRef Text) {
  return Text.contains("call") || Text.contains("mov");
}

void common::forEachWord(StringRef Text, function_ref<void(StringRef)> Visit) {
  while (!(Text = Text.drop_until(isNamePart)).empty()) {
    StringRef Word = Text.take_while(isNamePart);
    Visit(Word);
    Text = Text.drop_front(Word.size());
  }
}
