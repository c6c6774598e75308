//===- Registers.cpp - What each register holds ---------------------------===//

#include "Registers.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;

Registers::Registers(const Function &F, const Layout &Blocks, Terms &All,
                     const Paths &Ways)
    : F(F), Blocks(Blocks), All(All), Ways(Ways),
      Unwritten(All.add("unwritten")), Latest(F.Registers.size(), NoWrite) {
  All[Unwritten].What = Term::Role::Unwritten;
}

TermId Registers::getInitial(const Symbol &Reg) {
  if (!is_contained(F.Params, &Reg))
    return Unwritten;
  TermId Argument = All.add(("argument " + Reg.Name).str());
  All[Argument].Varies = true;
  return Argument;
}

TermId Registers::read(const Symbol &Reg, ArrayRef<unsigned> Readers) {
  unsigned At = Reg.Index < Latest.size() ? Latest[Reg.Index] : NoWrite;
  if (At != NoWrite && all_of(Readers, [&](unsigned Reader) {
        return Blocks.dominates(Writes[At].Node, Reader) ||
               Repeats.implies(Reader, Writes[At].Path);
      }))
    return Writes[At].Value;

  SmallVector<unsigned> Unmerged;
  for (; At != NoWrite && Writes[At].Merged == NoTerm; At = Writes[At].Previous)
    Unmerged.push_back(At);
  TermId Value = At == NoWrite ? getInitial(Reg) : Writes[At].Merged;
  for (unsigned Index : reverse(Unmerged)) {
    Write &W = Writes[Index];
    Value = W.Merged =
        All.addSelect(Ways.getCondition(W.Path), W.Value, Value, W.Source);
  }
  return Value;
}

void Registers::write(const Symbol &Reg, TermId Value, unsigned Node,
                      PathId Path, const Statement *Source) {
  // The cells of slots come after the function's own registers.
  if (Reg.Index >= Latest.size())
    Latest.resize(Reg.Index + 1, NoWrite);
  unsigned Previous = std::exchange(Latest[Reg.Index], Writes.size());
  if (Previous != NoWrite &&
      Repeats.areTakenTogether(Writes[Previous].Path, Path))
    Previous = Writes[Previous].Previous;
  Writes.push_back({Value, Node, Path, Source, Previous});
}
