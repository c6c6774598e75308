//===- Description.cpp - A PTX function in the planner's terms ------------===//

#include "Description.h"
#include "Drain.h"
#include "PTX/Analysis/RegisterWeights.h"
#include "PTX/IR/OperandParser.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

namespace {

class Describer {
public:
  explicit Describer(FunctionAnalyses &Analyses)
      : F(Analyses.getFunction()), Analyses(Analyses), Omitted(F.Body.size()),
        Enclosed(F.Body.size()), Glued(F.Body.size() + 1), ArmOf(F.Body.size()),
        Blocks(Analyses.getControlFlow().Blocks) {}
  DrainDescription run(ArrayRef<SplitBranch> Branches);

private:
  void omitBranch(const SplitBranch &B);
  void omitUnusedLabels();
  void classifyScopes();
  void glueToNext(unsigned Index);
  void describePragma(unsigned Index, DrainOp &Op);
  void describeParamAccess(unsigned Index, const Symbol *Param, DrainOp &Op);
  DrainOp describeStatement(unsigned Index);
  void addBlocks();

  const Function &F;
  FunctionAnalyses &Analyses;
  /// Statements that are no op; that lie in a scope which moves as a whole; and
  /// that stay behind the previous one.
  BitVector Omitted, Enclosed, Glued;
  /// The variables that such scopes declare.
  SmallPtrSet<const Symbol *, 8> EnclosedVariables;
  std::vector<unsigned> ArmOf;
  /// Without the edges of the branches that are omitted.
  std::vector<BasicBlock> Blocks;
  DrainDescription Result;
};

} // namespace

LaunchBounds ptx::getLaunchBounds(const Function &F) {
  auto Get = [&](StringRef Name) {
    return unsigned(
        std::min<uint64_t>(F.getProduct(Name).value_or(0), UINT16_MAX));
  };
  unsigned Required = Get("reqntid");
  return {Get("maxnreg"), Required ? Required : Get("maxntid"),
          Get("minnctapersm")};
}

void Describer::omitBranch(const SplitBranch &B) {
  std::vector<DrainArm> &Arms = Result.Model.Arms;
  Arms.push_back({ArmOf[B.First], F.Body[B.First].Guard->Sym->Index});
  Result.Branches.push_back(B);
  std::fill(ArmOf.begin() + B.Begin, ArmOf.begin() + B.End, Arms.size() - 1);
  Omitted.set(B.First, B.Begin);
  for (unsigned Index : seq(B.First, B.Begin)) {
    unsigned From = Analyses.getControlFlow().getBlockOf(Index);
    for (unsigned To : std::exchange(Blocks[From].Succs, {}))
      erase(Blocks[To].Preds, From);
    addEdge(Blocks, From, From + 1);
  }
}

void Describer::omitUnusedLabels() {
  BitVector Used(F.Body.size());
  for (auto [Index, S] : enumerate(F.Body))
    for (const Operand &O : S.Operands)
      if (S.What != Statement::Kind::Label && !Omitted[Index] && O.Sym &&
          O.Sym->What == Symbol::Kind::Label)
        Used.set(O.Sym->Index);
  for (auto [Index, S] : enumerate(F.Body))
    if (S.What == Statement::Kind::Label && !Used[Index])
      Omitted.set(Index);
}

/// A scope that holds only instructions is no obstacle. Any other moves as a
/// whole, as the inline asm that it usually was, unless a drain lies within it.
void Describer::classifyScopes() {
  struct Scope {
    unsigned Begin = 0, TensorLoads = 0;
    bool HasNames = false, HasBranches = false;
  };
  SmallVector<Scope> Open(1);
  for (auto [Index, S] : enumerate(F.Body)) {
    if (S.What == Statement::Kind::ScopeBegin) {
      Open.push_back({unsigned(Index)});
    } else if (S.What != Statement::Kind::ScopeEnd) {
      Open.back().TensorLoads += S.is("tcgen05.ld");
      Open.back().HasNames |= !S.isInstruction();
      Open.back().HasBranches |= isTerminator(S);
    } else {
      Scope Inner = Open.pop_back_val();
      if (!Inner.HasNames && !Inner.HasBranches) {
        Omitted.set(Inner.Begin).set(Index);
      } else if (Inner.TensorLoads <= unsigned(!Inner.HasBranches)) {
        Enclosed.set(Inner.Begin, Index + 1);
        Glued.set(Inner.Begin + 1, Index + 1);
      }
      Open.back().TensorLoads += Inner.TensorLoads;
      Open.back().HasNames |= Inner.HasNames;
      Open.back().HasBranches |= Inner.HasBranches;
    }
  }
}

void Describer::glueToNext(unsigned Index) {
  unsigned Next = Omitted.find_first_unset_in(Index + 1, Omitted.size());
  Glued.set(std::min<unsigned>(Next, F.Body.size()));
}

/// A pragma may speak of the next instruction, and must not get another one:
/// ptxas leaves out the bytes of a load that `used_bytes_mask` does not name.
void Describer::describePragma(unsigned Index, DrainOp &Op) {
  StringRef Text = F.Body[Index].Text;
  if (Text.contains("nounroll"))
    return;
  glueToNext(Index);
  if (Text.contains("used_bytes_mask") && Index + 1 != F.Body.size() &&
      F.Body[Index + 1].is("ld"))
    Op.Effects = Effect::None;
}

/// A kernel's parameters are constants. A call's are part of the call, and PTX
/// wants their stores and loads right next to it. So they move with the scope
/// that holds them all, or not at all.
void Describer::describeParamAccess(unsigned Index, const Symbol *Param,
                                    DrainOp &Op) {
  // A device function reaches its own through their local addresses as well.
  if (!F.IsKernel)
    Op.Space = MemorySpace::Local;
  if (!Param || Param->What != Symbol::Kind::Variable)
    return;
  bool IsFormal =
      is_contained(F.Params, Param) || is_contained(F.Results, Param);
  // Once a call is inlined, products pass through its parameters.
  if (!IsFormal || !F.IsKernel) {
    Op.IsUniform = false;
    Op.Key = DrainOp::UniqueKey;
    Op.Fusion =
        Op.Effects == Effect::Read ? FusionRole::Product : FusionRole::Sum;
  }
  if (IsFormal && !(F.IsKernel && Op.Effects == Effect::Read))
    return;
  if (IsFormal || EnclosedVariables.contains(Param)) {
    Op.Effects = Effect::None;
    return;
  }
  if (Op.Effects == Effect::Read)
    Glued.set(Index);
  else
    glueToNext(Index);
  Op.Effects |= Effect::Boundary;
}

/// What the address of \p S starts from, if \p S accesses a parameter.
static const Operand *getParamBase(const Statement &S,
                                   const InstructionInfo &Info) {
  if (const Operand *Array = getAccessedArray(S))
    return Array->Sym->Space == MemorySpace::Param ? Array : nullptr;
  return Info.Space == MemorySpace::Param && Info.Address &&
                 !Info.Address->Elements.empty()
             ? &Info.Address->Elements.front()
             : nullptr;
}

DrainOp Describer::describeStatement(unsigned Index) {
  const Statement &S = F.Body[Index];
  DrainOp Op;
  if (S.What == Statement::Kind::Label) {
    Op.Place = DrainOp::Role::Entry;
  } else if (!S.isInstruction()) {
    // Code that crossed a declaration or a brace would see other names.
    Op.Effects = Enclosed[Index] ? Effect::None : Effect::Scope;
    Op.ChangesScope = !Enclosed[Index] && S.What != Statement::Kind::Targets &&
                      S.What != Statement::Kind::Directive;
    if (S.Opcode == "pragma")
      describePragma(Index, Op);
    if (Enclosed[Index] && S.What == Statement::Kind::Declaration)
      for (const Operand &Variable : S.Operands)
        EnclosedVariables.insert(Variable.Sym);
  } else {
    const InstructionInfo &Info = Analyses.getInfo(S);
    Op = describeForDrains(S, Info);
    Op.Place = isTerminator(S) ? DrainOp::Role::Exit : DrainOp::Role::Body;
    Op.Load = getTensorLoad(S);
    if (S.is("setmaxnreg") && !S.Operands.empty())
      Op.SetsBudget = S.Operands[0].Value;
    if (const Operand *Base = getParamBase(S, Info);
        Base && !hasAny(Op.Effects, Effect::Order))
      describeParamAccess(Index, Base->Sym, Op);
    auto [Uses, Defs] = Analyses.getUsesAndDefs(Index);
    Op.Uses.assign(Uses.begin(), Uses.end());
    Op.Defs.assign(Defs.begin(), Defs.end());
  }
  Op.Glued = Glued[Index];
  Op.Arm = ArmOf[Index];
  // Some threads may skip it, and keep an older value.
  if (Op.Arm)
    Op.IsUniform = false;
  return Op;
}

void Describer::addBlocks() {
  DrainFunction &Model = Result.Model;
  // A debug label behind a jump makes a block that must not count as a way into
  // the next one.
  std::vector<unsigned> Renumbered;
  SmallVector<const BasicBlock *> Kept;
  for (const BasicBlock &B : Blocks) {
    Renumbered.push_back(Kept.size());
    bool IsEmpty =
        B.Begin == B.End || Omitted.find_first_unset_in(B.Begin, B.End) < 0;
    if (Kept.empty() || !B.Preds.empty() || !IsEmpty)
      Kept.push_back(&B);
  }
  Model.Ops.reserve(F.Body.size());
  for (const BasicBlock *B : Kept) {
    DrainBlock &Block = Model.Blocks.emplace_back();
    Block.Begin = Model.Ops.size();
    // Omitted braces hold no label and no branch, so they close in this block.
    unsigned Braces = 0;
    for (unsigned Index : seq(B->Begin, B->End)) {
      if (Omitted[Index]) {
        Braces += F.Body[Index].What == Statement::Kind::ScopeBegin;
        Braces -= F.Body[Index].What == Statement::Kind::ScopeEnd;
        continue;
      }
      Model.Ops.push_back(describeStatement(Index));
      Result.StatementOf.push_back(Index);
      Result.BracesAround.push_back(Braces);
    }
    Block.End = Model.Ops.size();
    if (Block.Begin != Block.End &&
        Model.Ops.back().Place == DrainOp::Role::Exit)
      append_range(Block.Conditions, Model.Ops.back().Uses);
    for (unsigned Succ : B->Succs)
      Block.Succs.push_back(Renumbered[Succ]);
  }
}

DrainDescription Describer::run(ArrayRef<SplitBranch> Branches) {
  Result.Model.Bounds = getLaunchBounds(F);
  Result.Model.IsKernel = F.IsKernel;
  Result.Model.KeepLayout = true;
  Result.Model.HasRegions = true;
  Result.Model.SeparatesLoads = true;
  for (const SplitBranch &B : Branches)
    omitBranch(B);
  omitUnusedLabels();
  classifyScopes();
  addBlocks();
  for (const RegisterPressure &Weight : weighRegisters(Analyses))
    Result.Model.VariableBits.push_back(Weight.getTotalBits());
  return std::move(Result);
}

DrainDescription ptx::describeForDrains(FunctionAnalyses &Analyses,
                                        ArrayRef<SplitBranch> Branches) {
  return Describer(Analyses).run(Branches);
}
