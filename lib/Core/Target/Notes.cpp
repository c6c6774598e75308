//===- Notes.cpp - What ptxas gives up with no more than a note -----------===//
//
// ptxas drops setmaxnreg, or makes each wgmma wait for the last, and says so in
// a note that has no line and often misnames the cause. The causes here were
// each provoked with ptxas 13.0, and the tests provoke them again.
//
// ptxas names only the first cause that it meets. Where it has run and made no
// note, nothing is reported; otherwise every cause is, so that mending one does
// not merely uncover the next.
//
//===----------------------------------------------------------------------===//

#include "Checker.h"
#include "NoteCodes.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::fit;

/// Whether the driver supplies \p Name, so that a call of it needs no linking.
static bool isSuppliedByDriver(StringRef Name) {
  return is_contained<StringRef>({"vprintf", "malloc", "free", "__assertfail"},
                                 Name);
}

static StringRef getSetmaxnregCode(unsigned Note) {
  switch (Note) {
  case Relocatable:
    return "setmaxnreg-relocatable";
  case Debug:
    return "setmaxnreg-debug";
  case OpaqueCall:
    return "setmaxnreg-call";
  case TooFewRegisters:
    return "setmaxnreg-too-few";
  default:
    return "setmaxnreg-no-bound";
  }
}

bool Checker::hasNote(unsigned Note) const {
  return Options.Measured && is_contained(Options.Measured->Notes, Note);
}

void Checker::loseSetmaxnreg(unsigned Note, const void *Origin,
                             const Twine &Reason, const Twine &Remedy) {
  warn(Origin, Loss::Setmaxnreg, getSetmaxnregCode(Note),
       "ptxas drops setmaxnreg (C" + Twine(Note) + "): " + Reason, Remedy)
      .Note = Note;
}

void Checker::serialize(unsigned Note, const void *Origin, const Twine &Reason,
                        const Twine &Remedy) {
  warn(Origin, Loss::Speed, "wgmma-serialized",
       "ptxas makes each wgmma wait for the last (C" + Twine(Note) +
           "): " + Reason,
       Remedy)
      .Note = Note;
}

void Checker::checkSetmaxnreg() {
  SmallVector<const CheckOp *> Sets = getOps(Kind::SetRegisters);
  auto HasNote = [&](unsigned Note) { return hasNote(Note); };
  if (Sets.empty() ||
      (Options.Measured &&
       none_of(seq_inclusive<unsigned>(Relocatable, NoEntryBound), HasNote)))
    return;
  const void *First = Sets.front()->Origin;
  auto IsUnexplained = [&](unsigned Note) {
    return hasNote(Note) && none_of(Findings, [=](const CheckFinding &F) {
             return F.Note == Note;
           });
  };

  for (const CheckOp *Call : getOps(Kind::ExternalCall))
    if (!isSuppliedByDriver(Call->Name))
      loseSetmaxnreg(Relocatable, Call->Origin,
                     "'" + Call->Name +
                         "' is defined elsewhere, which makes the code "
                         "relocatable",
                     "define it in this module and compile without -rdc, or "
                     "link with -dlto");
  if (Options.IsRelocatable && none_of(Findings, [](const CheckFinding &F) {
        return F.Note == Relocatable;
      }))
    loseSetmaxnreg(Relocatable, First, "the code is compiled as relocatable",
                   "compile this file without -rdc (ptxas -c), or link with "
                   "-dlto");
  for (const CheckOp *Use : getOps(Kind::FunctionAddress))
    loseSetmaxnreg(Relocatable, Use->Origin,
                   "the address of '" + Use->Name + "' is taken",
                   "call it by name, and pass a tag or a functor in place of "
                   "the pointer");
  if (IsUnexplained(Relocatable))
    loseSetmaxnreg(Relocatable, First, "code outside this module may be called",
                   "compile without -rdc, and use no function pointer or "
                   "virtual function");

  if (Options.IsDebug || hasNote(Debug))
    loseSetmaxnreg(Debug, First, "the code is compiled for debugging",
                   "use -lineinfo in place of -G (ptxas -g)");

  if (!Syscalls.empty())
    loseSetmaxnreg(OpaqueCall, Syscalls.front()->Origin,
                   "a bulk copy in its cluster form is a syscall on " +
                       Options.Arch.str(),
                   "give every such copy the CTA form");
  for (const CheckOp *Call : getOps(Kind::IndirectCall))
    loseSetmaxnreg(OpaqueCall, Call->Origin, "this call is indirect",
                   "call the function by name, through a switch or a template");
  for (const CheckOp *Call : RecursiveCalls)
    loseSetmaxnreg(OpaqueCall, Call->Origin, "this call is recursive",
                   "turn the recursion into a loop");
  if (IsUnexplained(OpaqueCall))
    loseSetmaxnreg(OpaqueCall, First,
                   "the kernel calls code that ptxas cannot see into",
                   "look for a CALL in its SASS, and avoid what leads to it");

  if (hasNote(TooFewRegisters)) {
    const CheckOp *Fewest =
        *min_element(Sets, [](const CheckOp *A, const CheckOp *B) {
          return A->Value < B->Value;
        });
    loseSetmaxnreg(TooFewRegisters, Fewest->Origin,
                   "some code needs more registers than it is given, even with "
                   "spills, and this count of " +
                       Twine(Fewest->Value) + " is the lowest",
                   "raise the count, or move wide instructions and calls to a "
                   "warpgroup that has more");
  }

  // --maxrregcount is a bound too, which only ptxas knows of.
  if (hasNote(NoEntryBound) || !Kernel.Bounds.fixesRegisters())
    loseSetmaxnreg(NoEntryBound, First,
                   "nothing fixes the kernel's register count at entry",
                   "give it __launch_bounds__(" +
                       (Threads ? Twine(Threads) : Twine("threads")) +
                       ", 1), with both arguments (.maxntid and "
                       ".minnctapersm), or .maxnreg");
}

void Checker::checkWgmma() {
  auto Mma = find_if(Ops, [](const CheckOp *Op) {
    return Op->What == Kind::Instruction &&
           StringRef(Op->Name).starts_with("wgmma.mma_async");
  });
  if (Mma == Ops.end())
    return;
  const void *First = (*Mma)->Origin;

  if (!Options.Measured || hasNote(WgmmaOpaqueCall) || hasNote(WgmmaCall)) {
    size_t Before = Findings.size();
    for (const CheckOp *Call : getOps(Kind::ExternalCall)) {
      bool IsSupplied = isSuppliedByDriver(Call->Name);
      serialize(IsSupplied ? WgmmaCall : WgmmaOpaqueCall, Call->Origin,
                "the kernel calls '" + Call->Name + "'",
                IsSupplied ? "remove printf, malloc and assert (-DNDEBUG) from "
                             "the kernel, even where they never run"
                           : "define it in this module, where it can be "
                             "inlined");
    }
    for (const CheckOp *Call : RecursiveCalls)
      serialize(WgmmaOpaqueCall, Call->Origin, "this call is recursive",
                "turn the recursion into a loop");
    for (const CheckOp *Call : getOps(Kind::IndirectCall))
      serialize(WgmmaCall, Call->Origin, "this call is indirect",
                "call the function by name, so that it can be inlined");

    SmallVector<const CheckOp *> Calls = getOps(Kind::Call);
    for (unsigned Note : {WgmmaOpaqueCall, WgmmaCall})
      if (hasNote(Note) &&
          none_of(drop_begin(Findings, Before),
                  [=](const CheckFinding &F) { return F.Note == Note; }))
        serialize(Note, Calls.empty() ? First : Calls.front()->Origin,
                  "the kernel has a call that is not inlined",
                  "mark what it calls __forceinline__, and compile without "
                  "-rdc");
  }

  for (unsigned Note : {WgmmaPipelineRegisters, WgmmaFunctionRegisters})
    if (hasNote(Note))
      serialize(Note, First,
                "the wgmmas in flight do not get the registers they need",
                Options.IsDebug
                    ? "use -lineinfo in place of -G (ptxas -g)"
                    : "raise the register budget or use a smaller tile, and "
                      "keep accumulators from overlapping in part");
  if (hasNote(WgmmaInputWritten))
    serialize(WgmmaInputWritten, First,
              "another instruction writes an input of a wgmma in flight",
              "compute the inputs before wgmma.fence");
  if (hasNote(WgmmaAccumulatorRead))
    serialize(WgmmaAccumulatorRead, First,
              "another instruction reads the accumulator of a wgmma in flight",
              "read it only after the wgmma.wait_group that covers it");
  if (hasNote(WgmmaAccumulatorWritten)) {
    SmallVector<const CheckOp *> Writes = getOps(Kind::AccumulatorWrite);
    serialize(WgmmaAccumulatorWritten,
              Writes.empty() ? First : Writes.front()->Origin,
              "another instruction writes the accumulator of a wgmma in flight",
              "write it before wgmma.fence or after wgmma.wait_group, and "
              "clear it through scale-d");
  }
}
