//===- Park.cpp - Keep idle values in spare shared memory -----------------===//
//
// A slot has one cell for each thread, side by side, so a warp's access has no
// bank conflict. The slots lie past the bytes that the launch passes now:
//
//   mad.lo.u32 %park2, %park0, 16, %park1;   // thread * 16 + the array
//   st.volatile.shared.v4.b32 [%park2+49152], {%r1, %r2, %r3, %r4};
//
// Without `volatile`, ptxas would hand the stored value straight to the load.
//
//===----------------------------------------------------------------------===//

#include "Park.h"
#include "Bundles.h"
#include "PTX/Analysis/PeerSigns.h"
#include "PTX/IR/Editor.h"
#include "PTX/IR/LaunchSize.h"
#include "PTX/Transforms/Budget/BlockWaits.h"
#include "PTX/Transforms/Recompute/Snapshot.h"
#include "PTX/Transforms/Stream/Drain.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::park;

static constexpr unsigned SlotAlignment = 16;

static bool names(const Function &F, function_ref<bool(const Symbol &)> Is) {
  bool Found = false;
  for (const Statement &S : F.Body)
    for (const Operand &O : S.Operands)
      O.forEachName([&](const Operand &Name) { Found |= Is(*Name.Sym); });
  return Found;
}

BitVector ptx::findNamedFunctions(const Module &M) {
  BitVector Named(M.Functions.size());
  for (const Function &F : M.Functions)
    names(F, [&](const Symbol &S) {
      if (S.What == Symbol::Kind::Function)
        Named.set(S.Index);
      return false;
    });
  return Named;
}

StringRef ptx::findParkingObstacle(const Module &M, const Function &F,
                                   bool IsNamed) {
  if (!F.IsKernel || !getLaunchBounds(F).MaxThreads)
    return "it states no block size";
  if (F.Sym->InInitializer || IsNamed)
    return "the GPU may launch it, with the old size";
  for (const Function *Reached : findCallees(M, F)) {
    if (names(*Reached, [](const Symbol &S) {
          return S.What == Symbol::Kind::Undeclared &&
                 S.Name.ends_with("_smem_size");
        }))
      return "it reads the size of its shared memory";
    if (any_of(Reached->Body, [&](const Statement &S) {
          const Operand *Callee = S.is("call") ? getCallee(S) : nullptr;
          return S.is("call") &&
                 (!Callee || Callee->Sym->What != Symbol::Kind::Function ||
                  Callee->Sym->Link == Linkage::Weak ||
                  !M.Functions[Callee->Sym->Index].HasBody) &&
                 maySynchronize(S);
        }))
      return "it calls unseen code, which may read the size of its shared "
             "memory";
  }
  if (F.Text.contains("enable_smem_spilling"))
    return "ptxas's own spilling to shared memory rules out dynamic shared "
           "memory";
  return "";
}

uint64_t ptx::boundStaticShared(const Module &M, const Function &F) {
  uint64_t Bytes = 0;
  auto Add = [&](const Symbol *V) {
    if (V->Space == MemorySpace::Shared)
      Bytes += V->Size + V->Align;
  };
  for_each(M.Variables, Add);
  for (const Function *Reached : findCallees(M, F))
    for (const Statement &S : Reached->Body)
      if (S.What == Statement::Kind::Declaration)
        for (const Operand &O : S.Operands)
          Add(O.Sym);
  return Bytes;
}

/// In quarters of an issue slot. Shared memory moves a word for each thread of
/// a warp in a cycle, whatever the width of the access.
static uint64_t getCost(const Bundle &B, const LoopNest &Loops) {
  uint64_t Accesses = 0;
  for (const Visit &V : B.Visits)
    Accesses +=
        (V.Loads + V.StoreAfter.has_value()) * getFrequency(Loops, V.Block);
  return Accesses * 4 * (1 + B.getWords());
}

/// Greedily, by the pressure that each relieves for its cost.
static std::vector<Bundle> choose(FunctionAnalyses &Analyses,
                                  const PressureLimit &Limit, uint64_t Bytes,
                                  unsigned &Worst) {
  auto [Pressure, IsHeld] = recompute::estimatePressure(Analyses);
  RegisterBudgets Budgets = Analyses.findBudgets(Limit.Budget);
  const LoopNest &Loops = Analyses.getLoops();
  std::vector<int> Excess;
  std::vector<uint64_t> Frequencies;
  for (auto [Block, Range] : enumerate(Analyses.getControlFlow().Blocks))
    for (unsigned Index : seq(Range.Begin, Range.End)) {
      Excess.push_back(Limit.getExcess(Pressure[Index],
                                       Budgets.get({unsigned(Block), Index})));
      Frequencies.push_back(getFrequency(Loops, Block));
    }
  Worst = max_element(Excess) - Excess.begin();

  std::vector<Bundle> Chosen,
      Left = findBundles(Analyses, IsHeld,
                         [&](unsigned I) { return Excess[I] > 0; });
  std::vector<uint64_t> TightBefore(Excess.size() + 1);
  while (true) {
    for (size_t I : seq(Excess.size()))
      TightBefore[I + 1] = TightBefore[I] + (Excess[I] > 0) * Frequencies[I];
    // Below this, a word is idle for a few statements for each access.
    double BestGain = 4;
    Bundle *Best = nullptr;
    for (Bundle &B : Left) {
      uint64_t Relief = 0;
      for (auto [Begin, End] : B.Idle)
        Relief += TightBefore[End] - TightBefore[Begin];
      if (!Relief || B.getBytes() > Bytes)
        continue;
      if (double Gain = double(Relief * 4 * B.getWords()) / getCost(B, Loops);
          Gain > BestGain) {
        BestGain = Gain;
        Best = &B;
      }
    }
    if (!Best)
      return Chosen;
    Bytes -= Best->getBytes();
    for (auto [Begin, End] : std::exchange(Best->Idle, {}))
      for (unsigned Index : seq(Begin, End))
        Excess[Index] -= int(FullWeight * Best->getWords());
    Chosen.push_back(*Best);
  }
}

/// The name of an array at the start of dynamic shared memory.
static std::string getDynamicArray(const Module &M, Editor &E,
                                   const Function &F) {
  const Function &Input = M.Functions[F.Sym->Index];
  for (const Symbol *V : M.Variables)
    if (V->Space == MemorySpace::Shared && V->Link == Linkage::Extern &&
        !V->Size && V->Align >= SlotAlignment &&
        names(Input, [&](const Symbol &S) { return &S == V; }))
      return V->Name.str();
  std::string Name =
      makeUniquePrefix("tilefit_slots", M.Text) + std::to_string(F.Sym->Index);
  E.addPreamble(
      formatv(".extern .shared .align {0} .b8 {1}[];", SlotAlignment, Name));
  return Name;
}

/// A register that is below the block's size, and differs in each thread.
static std::string emitThreadIndex(Editor &E, const Function &F,
                                   Editor::Position At) {
  auto Read = [&](StringRef Special) {
    std::string Name = E.addRegister("%park", "b32");
    E.insert(At, formatv("mov.u32 {0}, %{1};", Name, Special));
    return Name;
  };
  if (const Attribute *Shape = F.getAttribute("reqntid");
      Shape && Shape->Values.front() == F.getProduct("reqntid"))
    return Read("tid.x");
  std::string Index = Read("tid.z");
  for (StringRef Axis : {"y", "x"}) {
    std::string Size = Read(("ntid." + Axis).str()),
                Own = Read(("tid." + Axis).str()),
                Sum = E.addRegister("%park", "b32");
    E.insert(At,
             formatv("mad.lo.u32 {0}, {1}, {2}, {3};", Sum, Index, Size, Own));
    Index = Sum;
  }
  return Index;
}

std::optional<SiteFinding> ptx::parkValues(const Module &M, Editor &E,
                                           FunctionAnalyses &Analyses,
                                           const ParkOptions &Options) {
  const Function &F = Analyses.getFunction();
  const uint64_t Threads = getLaunchBounds(F).MaxThreads;
  uint64_t Offset = alignTo(Options.LaunchSize, SlotAlignment);
  if (Offset >= Options.MaxLaunchSize || !hasPlainControlFlow(Analyses))
    return std::nullopt;
  unsigned Worst = 0;
  std::vector<Bundle> Parked =
      choose(Analyses, Options.Limit,
             (Options.MaxLaunchSize - Offset) / Threads, Worst);
  if (Parked.empty())
    return std::nullopt;
  // The widest come first, which keeps every slot aligned.
  sort(Parked, [](const Bundle &A, const Bundle &B) {
    return std::pair(B.getBytes(), A.Registers[0]->Index) <
           std::pair(A.getBytes(), B.Registers[0]->Index);
  });

  Editor::Position Entry = E.before(F.Body[getEntryPoint(F)]);
  std::string Thread = emitThreadIndex(E, F, Entry),
              Array = E.addRegister("%park", "b32"), Cell;
  E.insert(Entry,
           formatv("mov.u32 {0}, {1};", Array, getDynamicArray(M, E, F)));
  struct Access {
    const Statement *Like;
    Editor::Position At;
    std::string Text;
  };
  std::vector<Access> Stores, Loads;
  unsigned Stride = 0, Words = 0;
  for (const Bundle &B : Parked) {
    if (std::exchange(Stride, B.getBytes()) != B.getBytes()) {
      Cell = E.addRegister("%park", "b32");
      E.insert(Entry, formatv("mad.lo.u32 {0}, {1}, {2}, {3};", Cell, Thread,
                              Stride, Array));
    }
    std::string Type = "b" + utostr(B.Registers.front()->Bits),
                Data = join(
                    map_range(B.Registers, [](auto *Reg) { return Reg->Name; }),
                    ", ");
    if (B.Registers.size() > 1) {
      Type = formatv("v{0}.{1}", B.Registers.size(), Type).str();
      Data = (Twine("{") + Data + "}").str();
    }
    for (const Visit &V : B.Visits) {
      if (V.Loads)
        Loads.push_back({&F.Body[V.First],
                         E.before(F.Body[getInsertionPoint(F, V.First)]),
                         formatv("ld.volatile.shared.{0} {1}, [{2}+{3}];", Type,
                                 Data, Cell, Offset)});
      if (V.StoreAfter)
        Stores.push_back({&F.Body[*V.StoreAfter],
                          E.after(F.Body[*V.StoreAfter]),
                          formatv("st.volatile.shared.{0} [{2}+{3}], {1};",
                                  Type, Data, Cell, Offset)});
    }
    Offset += Stride * Threads;
    Words += B.getWords();
  }
  // Between two statements, what the first has written is stored first.
  for (const Access &A : concat<Access>(Stores, Loads))
    E.insert(A.At, A.Text, *A.Like);
  E.addPreamble(printLaunchSize(Offset));
  return SiteFinding{
      {Finding::Kind::Rewritten, "values-parked",
       formatv("{0} idle registers are kept in shared memory, so launches must "
               "pass {1} dynamic bytes",
               Words, Offset)},
      nullptr,
      E.getSource(F.Body[Worst])};
}
