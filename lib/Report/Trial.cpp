//===- Trial.cpp - What ptxas makes of each kernel ------------------------===//

#include "Trial.h"
#include "LineSplitter.h"
#include "Toolchain/PtxasLog.h"
#include "tilefit/Driver/Diagnostic.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::report;

Expected<Assembly> TargetAssembler::assemble(StringRef PTX, StringRef Kernel) {
  std::vector<std::string> Flags = Ptxas.Flags;
  if (!Kernel.empty())
    Flags.push_back("--entry=" + Kernel.str());
  return Runner.assemble(PTX, Arch.str(), Flags, Ptxas.TimeoutSeconds);
}

namespace {

struct Culprit {
  const ptx::Function *F = nullptr;
  const ptx::Statement *At = nullptr;
};

class Runner {
public:
  Runner(TargetAssembler &Ptxas, MemoryBufferRef Input, const ptx::Module &M,
         ArrayRef<CheckFunction> Summaries, ArrayRef<unsigned> Kernels)
      : Ptxas(Ptxas), Input(Input), Places(Input), Lines(M), M(M),
        Summaries(Summaries), Kernels(Kernels), Text(M.Text) {}
  Expected<Trial> run();

private:
  unsigned getLine(const char *At) const {
    return Lines.getLine(At - M.Text.begin());
  }
  unsigned getInputLine(const Complaint &C) {
    return C.Line ? Places.locate(Lines.getOffset(C.Line)).Line : 0;
  }
  void leaveOut(const ptx::Function &F, std::string &From) const;
  std::optional<Culprit> findCulprit(const Complaint &C);
  Expected<SmallVector<Culprit, 1>> findFailingKernels(const Complaint &C);
  void reject(Culprit Who, const Complaint &C, Rejection::Cause Why);
  Expected<bool> react(ArrayRef<Complaint> Complaints);
  Error assignNotes();

  TargetAssembler &Ptxas;
  MemoryBufferRef Input;
  Locator Places;
  /// The lines that complaints refer to.
  LineSplitter Lines;
  const ptx::Module &M;
  ArrayRef<CheckFunction> Summaries;
  ArrayRef<unsigned> Kernels;
  /// The input without the functions that were rejected or not asked for.
  std::string Text;
  Trial Outcome;
};

} // namespace

/// Makes a whole diagnostic of an error that has no place.
static Error withProgramName(Error E) {
  return createStringError("tilefit: error: " + toString(std::move(E)));
}

/// Blanks out the directives and instructions of \p F. Its name and labels
/// stay, as calls and debug info refer to them, and so does every line.
void Runner::leaveOut(const ptx::Function &F, std::string &From) const {
  auto Blank = [&](const char *Begin, const char *End) {
    std::replace_if(
        From.begin() + (Begin - M.Text.begin()),
        From.begin() + (End - M.Text.begin()), [](char C) { return C != '\n'; },
        ' ');
  };
  if (F.IsKernel && F.HasBody && !F.Attributes.empty())
    Blank(F.Attributes.front().Name.begin() - 1,
          std::find(F.Attributes.back().Name.end(), F.Text.end(), '{'));
  for (const ptx::Statement &S : F.Body)
    if (S.isInstruction())
      Blank(S.Text.begin(), S.Text.end());
}

/// The instruction on the line of \p C, or else the function that holds the
/// line or that it names.
std::optional<Culprit> Runner::findCulprit(const Complaint &C) {
  // ptxas gives the line on which a statement ends.
  auto OnLine = [&](const auto &Items) {
    auto IsAbove = [&](auto &X) { return getLine(X.Text.end() - 1) < C.Line; };
    return ArrayRef(Items)
        .drop_front(partition_point(Items, IsAbove) - Items.begin())
        .take_while([&](auto &X) { return getLine(X.Text.begin()) <= C.Line; });
  };
  if (ArrayRef<ptx::Function> Holders = OnLine(M.Functions); !Holders.empty()) {
    const ptx::Function &F = Holders.front();
    for (const ptx::Statement &S : OnLine(F.Body))
      if (S.isInstruction())
        return Culprit{&F, &S};
    return Culprit{&F};
  }
  StringRef Name = C.Message.split("unction '").second.split('\'').first;
  for (const ptx::Function &F : M.Functions)
    if (F.HasBody && F.Name == Name)
      return Culprit{&F};
  return std::nullopt;
}

/// Those that \p C, which names no place, is about. For want of registers only
/// those that fail alone; otherwise all.
Expected<SmallVector<Culprit, 1>>
Runner::findFailingKernels(const Complaint &C) {
  SmallVector<Culprit, 1> Failing;
  for (unsigned Kernel : Kernels) {
    const ptx::Function &F = M.Functions[Kernel];
    if (meansTooFewRegisters(C.Code) && Kernels.size() > 1) {
      Expected<Assembly> Alone = Ptxas.assemble(Text, F.Name);
      if (!Alone)
        return withProgramName(Alone.takeError());
      if (none_of(Alone->Notes, [&](auto &N) { return N.Code == C.Code; }))
        continue;
    }
    Failing.push_back({&F});
  }
  return Failing;
}

void Runner::reject(Culprit Who, const Complaint &C, Rejection::Cause Why) {
  std::vector<Rejection> &Known =
      Outcome.Rejections[Who.F - M.Functions.data()];
  if (Known.empty()) {
    leaveOut(*Who.F, Text);
    if (Why != Rejection::Cause::Registers)
      leaveOut(*Who.F, Outcome.Repairable);
  }
  auto AtLine = [](unsigned Line) { return " at line " + utostr(Line); };
  std::string Message =
      join(split(C.Message, AtLine(C.Line)), AtLine(getInputLine(C)));
  Known.push_back({Why, std::move(Message), Who.At, C.Code});
}

/// Says whether another run may get further.
Expected<bool> Runner::react(ArrayRef<Complaint> Complaints) {
  std::string Before = Text;
  for (const Complaint &C : Complaints) {
    if (C.asksForLinking() && !Ptxas.getCommand().Relocatable) {
      Ptxas.addFlag("-c");
      return true;
    }
    if (C.says({"Unsupported .version", "for option 'gpu-name'"}) ||
        (!Ptxas.knowsTarget() && Ptxas.mayBlameTarget())) {
      Outcome.Obstacle = "ptxas says: " + C.Message.str();
      return false;
    }
    // This error still comes with the figures.
    if (C.says({"too much shared data"}))
      continue;

    Rejection::Cause Why = Rejection::Cause::Other;
    if (meansTooFewRegisters(C.Code))
      Why = Rejection::Cause::Registers;
    else if (C.Line && C.says({".target", "for architecture"}) &&
             !C.Message.starts_with("PTX .version"))
      Why = Rejection::Cause::Instruction;
    else if (!C.says({"too much"}) && !Ptxas.mayBlameTarget())
      return createStringError(
          Location{Input.getBufferIdentifier().str(), getInputLine(C)}.str() +
          ": error: ptxas rejects the input: " + C.Message);

    SmallVector<Culprit, 1> Culprits;
    if (std::optional<Culprit> Found = findCulprit(C))
      Culprits = {*Found};
    else if (Error E = findFailingKernels(C).moveInto(Culprits))
      return E;
    for (Culprit Who : Culprits)
      reject(Who, C, Why);
  }
  return Text != Before;
}

/// A note belongs to a kernel that reaches the function it names or, if it
/// names none, a setmaxnreg. Where that leaves a choice, ptxas is asked again.
Error Runner::assignNotes() {
  if (none_of(Outcome.Result.Notes, isLoss))
    return Error::success();
  StringMap<SmallVector<unsigned, 1>> Candidates;
  for (unsigned Kernel : Kernels) {
    bool SetsRegisters = false;
    for (unsigned F : findReachable(Summaries, Kernel)) {
      Candidates[M.Functions[F].Name].push_back(Kernel);
      SetsRegisters |= any_of(Summaries[F].Ops, [](const CheckOp &Op) {
        return Op.What == CheckOp::Kind::SetRegisters;
      });
    }
    if (SetsRegisters && Outcome.Rejections[Kernel].empty())
      Candidates[""].push_back(Kernel);
  }

  std::vector<bool> IsInDoubt(M.Functions.size());
  for (const AssemblerNote &Note :
       make_filter_range(Outcome.Result.Notes, isLoss)) {
    ArrayRef<unsigned> Owners = Candidates[Note.Function];
    for (unsigned Kernel : Owners) {
      Outcome.Notes[Kernel].push_back(Note);
      IsInDoubt[Kernel] = IsInDoubt[Kernel] || Owners.size() > 1;
    }
  }
  for (unsigned Kernel : Kernels) {
    if (!IsInDoubt[Kernel])
      continue;
    Expected<Assembly> Alone = Ptxas.assemble(Text, M.Functions[Kernel].Name);
    if (!Alone)
      return Alone.takeError();
    erase_if(Alone->Notes, std::not_fn(isLoss));
    Outcome.Notes[Kernel] = std::move(Alone->Notes);
  }
  return Error::success();
}

Expected<Trial> Runner::run() {
  Outcome.Rejections.resize(M.Functions.size());
  for (auto [Index, F] : enumerate(M.Functions))
    if (F.IsKernel && !binary_search(Kernels, Index))
      leaveOut(F, Text);
  Outcome.Repairable = Text;

  for (bool Again = true; Again;) {
    if (Error E = Ptxas.assemble(Text).moveInto(Outcome.Result))
      return withProgramName(std::move(E));
    if (Outcome.Result.Accepted)
      break;
    Expected<Assembly> Placed = Ptxas.assemble(Lines.apply(Text));
    if (!Placed)
      return withProgramName(Placed.takeError());
    std::vector<Complaint> Complaints = findComplaints(Placed->Log);
    if (Complaints.empty())
      return withProgramName(createStringError(
          "ptxas fails, and says: " + StringRef(Outcome.Result.Log).trim()));
    if (Error E = react(Complaints).moveInto(Again))
      return E;
  }
  if (Error E = assignNotes())
    return withProgramName(std::move(E));
  return std::move(Outcome);
}

Expected<Trial> report::runTrial(TargetAssembler &Ptxas, MemoryBufferRef Input,
                                 const ptx::Module &M,
                                 ArrayRef<CheckFunction> Summaries,
                                 ArrayRef<unsigned> Kernels) {
  return Runner(Ptxas, Input, M, Summaries, Kernels).run();
}
