//===- PTXTargets.cpp - Fuzz the PTX readers and passes -------------------===//

#include "EditorTarget.h"
#include "PTX/Analysis/ControlFlow.h"
#include "PTX/IR/Instructions.h"
#include "PTX/IR/Reader.h"
#include "Pipeline/Optimize.h"
#include "VerifyTarget.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::fuzz;
using namespace tilefit::ptx;

static bool isWithin(StringRef Part, StringRef Whole) {
  return Whole.begin() <= Part.begin() && Part.end() <= Whole.end();
}

/// Asks of \p S whatever a pass may ask of any statement.
static void checkStatement(const Function &F, const Statement &S) {
  for (const Operand &Op : S.Operands)
    Op.forEachName([&](const Operand &Name) {
      require(Name.Sym && isWithin(Name.Text, S.Text),
              "a name is resolved and lies in its statement");
    });
  if (!S.isInstruction())
    return;
  auto CheckRegister = [&](const Symbol &Sym) {
    require(Sym.Index < F.Registers.size() && F.Registers[Sym.Index] == &Sym,
            "a register is listed in its function");
  };
  InstructionInfo Info = describe(S);
  forEachDef(S, Info, [&](const Symbol &Sym, bool) { CheckRegister(Sym); });
  forEachUse(S, Info, CheckRegister);
  require(!isNarrowing(S) || !isSchedulingFence(S), "a fence converts nothing");
  if (std::optional<TensorLoad> Load = getTensorLoad(S))
    require(S.is("tcgen05.ld"), "only a tcgen05.ld has a tensor layout");
}

static Outcome checkRead(Expected<std::unique_ptr<Module>> M, StringRef Input) {
  if (!M) {
    handleAllErrors(M.takeError(), [&](const ReadError &E) {
      require(E.getOffset() <= Input.size(), "an error lies in the text");
    });
    return Outcome::Rejected;
  }
  for (const Function &F : (*M)->Functions) {
    require(isWithin(F.Text, Input), "a function lies in the text");
    const char *Last = F.Text.begin();
    for (const Statement &S : F.Body) {
      require(isWithin(S.Text, F.Text) && Last <= S.Text.begin(),
              "statements lie in their function, in order");
      Last = S.Text.end();
      checkStatement(F, S);
    }
    ControlFlow Flow(F);
    for (const BasicBlock &Block : Flow.Blocks)
      for (unsigned Succ : Block.Succs)
        require(Succ < Flow.Blocks.size(), "a branch goes to a block");
  }
  return Outcome::Read;
}

static Outcome runPasses(StringRef Input) {
  if (errorToBool(readModule(Input).takeError()))
    return Outcome::Rejected;
  OptimizeOptions Options{.ForLocalize = getLocalizeOptions(Input),
                          .ForDrains = getDrainOptions(Input)};
  auto Optimize = [&](StringRef Text) {
    Expected<OptimizeResult> Result = optimizePTX({Text, "input"}, Options);
    if (!Result)
      require(false, "the output can be read: " + toString(Result.takeError()));
    return std::move(*Result);
  };

  OptimizeResult First = Optimize(Input);
  if (First.PTX == Input)
    return Outcome::Read;
  require(any_of(First.Diagnostics,
                 [](const Diagnostic &D) {
                   return D.Report.Outcome == Finding::Kind::Rewritten;
                 }),
          "a change is reported");
  require(Optimize(First.PTX).PTX == First.PTX, "a second run changes nothing");
  return Outcome::Rewritten;
}

ArrayRef<Target> fuzz::getTargets() {
  static constexpr Target Targets[] = {
      {"reader", [](StringRef In) { return checkRead(readModule(In), In); }},
      {"inline-asm",
       [](StringRef In) { return checkRead(readInlineAsm(In), In); }},
      {"editor", runEditor},
      {"verify", runValidator},
      {"passes", runPasses}};
  return Targets;
}
