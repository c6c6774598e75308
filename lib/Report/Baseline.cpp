//===- Baseline.cpp - What changed since an earlier report ----------------===//

#include "Baseline.h"
#include "Support/Files.h"
#include "Support/ParseJSON.h"
#include "Wording.h"
#include "llvm/ADT/StringExtras.h"
#include <map>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::report;
using Kind = Difference::Kind;

namespace tilefit::report {

/// llvm::json finds this by its argument.
static bool fromJSON(const json::Value &Entry, KernelRecord &K, json::Path At) {
  json::ObjectMapper Keys(Entry, At);
  if (!Keys || !Keys.map("name", K.Name) || !Keys.map("arch", K.Arch) ||
      !Keys.mapOptional("input", K.Input) || !Keys.map("threads", K.Threads) ||
      !Keys.map("dynamic_smem", K.DynamicShared) ||
      !Keys.map("registers", K.Registers) ||
      !Keys.map("spill_bytes", K.SpillBytes) ||
      !Keys.map("stack_bytes", K.StackBytes) ||
      !Keys.map("blocks_per_sm", K.Blocks) || !Keys.map("fits", K.Fits) ||
      !Keys.map("keeps_setmaxnreg", K.KeepsSetmaxnreg) ||
      !Keys.map("loses_setmaxnreg", K.LosesSetmaxnreg))
    return false;
  if (const json::Array *Findings = Entry.getAsObject()->getArray("findings"))
    for (const json::Value &Found : *Findings)
      if (const json::Object *Fields = Found.getAsObject())
        K.SerializesWgmma |=
            isSerialization(Fields->getString("code").value_or(""),
                            Fields->getString("message").value_or(""));
  return true;
}

} // namespace tilefit::report

Expected<std::vector<KernelRecord>> report::readBaseline(StringRef Path) {
  Expected<std::unique_ptr<MemoryBuffer>> File = readInput(Path);
  if (!File)
    return File.takeError();
  auto Fail = [&](const Twine &Why) {
    return createStringError(Location{Path.str()}.str() +
                             ": error: it is no report in JSON: " + Why);
  };
  Expected<json::Value> Document = parseJSON((*File)->getBuffer());
  if (!Document)
    return Fail(llvm::toString(Document.takeError()));
  json::Path::Root Root;
  json::ObjectMapper Keys(*Document, Root);
  std::vector<KernelRecord> Kernels;
  int64_t Schema = 0;
  if (Keys && Keys.map("schema", Schema) && Schema != 1)
    return Fail("its schema is " + Twine(Schema) + ", not 1");
  if (Schema != 1 || !Keys.map("kernels", Kernels))
    return Fail(llvm::toString(Root.getError()));
  return Kernels;
}

static KernelRecord record(const KernelReport &K) {
  const KernelFigures &F = K.AsWritten;
  KernelRecord Record{.Name = toText(K.Name),
                      .Arch = K.Arch,
                      .Input = toText(K.Input),
                      .Threads = K.Threads,
                      .DynamicShared = K.DynamicShared,
                      .Registers = F.Registers,
                      .SpillBytes = F.SpillBytes,
                      .StackBytes = F.StackBytes,
                      .Fits = F.Fits,
                      .KeepsSetmaxnreg = describeSetmaxnreg(F) == "kept",
                      .LosesSetmaxnreg = F.LosesSetmaxnreg,
                      .SerializesWgmma = serializesWgmma(K)};
  if (F.Resident)
    Record.Blocks = F.Resident->BlocksPerSM;
  return Record;
}

static void note(Comparison &Result, Kind What, const KernelRecord &K,
                 const Twine &Message) {
  Result.Differences.push_back({What, K.Name, K.Arch, K.Input, Message.str()});
}

static void compareKernel(const KernelRecord &Old, const KernelRecord &New,
                          Comparison &Result) {
  auto CompareFlag = [&](bool Was, bool Is, StringRef Loss, StringRef Gain) {
    if (Was != Is)
      note(Result, Is ? Kind::Worse : Kind::Better, New, Is ? Loss : Gain);
  };
  if (Old.Fits == false ? New.Fits == true : New.Fits == false)
    CompareFlag(Old.Fits == false, New.Fits == false, "no longer fits",
                "fits now");
  if (!New.Registers) {
    if (New.Fits != false)
      note(Result, Kind::Unknown, New, "it could not be measured");
    return;
  }

  auto CompareFigure = [&](StringRef Label, std::optional<uint64_t> Was,
                           std::optional<uint64_t> Is, Kind More, Kind Less) {
    if (Was && Was != Is)
      note(Result, !Is ? Kind::Unknown : (Is > Was ? More : Less), New,
           Label + " " + utostr(*Was) + " -> " +
               (Is ? utostr(*Is) : "unknown"));
  };
  CompareFigure("spill bytes", Old.SpillBytes, New.SpillBytes, Kind::Worse,
                Kind::Better);
  CompareFigure("stack bytes", Old.StackBytes, New.StackBytes, Kind::Worse,
                Kind::Better);
  CompareFigure("blocks per SM", Old.Blocks, New.Blocks, Kind::Better,
                Kind::Worse);
  CompareFigure("registers", Old.Registers, New.Registers, Kind::Other,
                Kind::Other);
  // Machine code does not show a loss, only that there is no setmaxnreg.
  if ((New.LosesSetmaxnreg && !Old.LosesSetmaxnreg) ||
      (Old.KeepsSetmaxnreg == true && New.KeepsSetmaxnreg == false))
    note(Result, Kind::Worse, New, "setmaxnreg is lost");
  else if (Old.LosesSetmaxnreg && New.KeepsSetmaxnreg == true)
    note(Result, Kind::Better, New, "setmaxnreg is kept now");
  CompareFlag(Old.SerializesWgmma, New.SerializesWgmma, "wgmma is serialized",
              "wgmma is no longer serialized");
}

static void noteNew(const KernelRecord &K, Comparison &Result) {
  if (K.Fits == false || K.LosesSetmaxnreg)
    return note(Result, Kind::Worse, K,
                Twine("it is new, and ") +
                    (K.Fits == false ? "does not fit" : "loses setmaxnreg"));
  note(Result, Kind::New, K,
       K.SpillBytes > 0U ? "it spills " + utostr(*K.SpillBytes) + " bytes"
                         : "it is not in the baseline");
}

Comparison report::compare(std::vector<KernelRecord> Baseline,
                           const FitReport &Report, bool IsPartial) {
  std::vector<KernelRecord> Current;
  append_range(Current, map_range(Report.Kernels, record));
  // Namesakes that nothing tells apart are paired from the best to the worst.
  for (std::vector<KernelRecord> *Kernels : {&Baseline, &Current})
    sort(*Kernels, [](const KernelRecord &A, const KernelRecord &B) {
      return std::tie(A.SpillBytes, A.StackBytes, A.Registers, A.Input) <
             std::tie(B.SpillBytes, B.StackBytes, B.Registers, B.Input);
    });

  // A file may be renamed, and a cache's folders are named by hashes, so each
  // round asks for less than the last.
  Comparison Result;
  for (auto [ByInput, ByLaunch] :
       {std::pair(true, true), {true, false}, {false, true}, {false, false}}) {
    auto GetKey = [ByInput, ByLaunch](const KernelRecord &K) {
      // An anonymous namespace is mangled with a hash of its file.
      return std::tuple(demangleName(K.Name),
                        Architecture::parse(K.Arch).value_or(Architecture()).SM,
                        ByInput ? K.Input : "",
                        ByLaunch ? K.Threads : std::nullopt,
                        ByLaunch ? K.DynamicShared : std::nullopt);
    };
    std::multimap<decltype(GetKey(Current[0])), KernelRecord> Waiting;
    for (const KernelRecord &K : std::exchange(Baseline, {}))
      Waiting.emplace(GetKey(K), K);
    for (const KernelRecord &K : std::exchange(Current, {})) {
      auto [First, End] = Waiting.equal_range(GetKey(K));
      if (First == End) {
        Current.push_back(K);
        continue;
      }
      compareKernel(First->second, K, Result);
      Waiting.erase(First);
      ++Result.Matched;
    }
    append_range(Baseline, make_second_range(Waiting));
  }
  for (const KernelRecord &K : Current)
    noteNew(K, Result);
  if (!IsPartial)
    for (const KernelRecord &K : Baseline)
      note(Result, Kind::Gone, K, "it is only in the baseline");
  sort(Result.Differences, [](const Difference &A, const Difference &B) {
    return std::tie(A.What, A.Input, A.Name, A.Arch, A.Message) <
           std::tie(B.What, B.Input, B.Name, B.Arch, B.Message);
  });
  return Result;
}

bool Comparison::has(Kind What) const {
  return any_of(Differences,
                [&](const Difference &D) { return D.What == What; });
}

StringRef report::toString(Kind What) {
  static constexpr StringLiteral Names[] = {"worse",   "unknown", "better",
                                            "changed", "new",     "gone"};
  return Names[to_underlying(What)];
}

void report::writeComparison(const Comparison &Result, raw_ostream &OS) {
  OS << "since the baseline (" << Result.Matched << " in both): "
     << (Result.Differences.empty() ? "no change"
         : Result.has(Kind::Worse)  ? "worse"
                                    : "nothing is known to be worse")
     << '\n';
  for (const Difference &D : Result.Differences)
    OS << "  " << toString(D.What) << ": " << shortenName(D.Name) << " on "
       << Location{D.Arch}.str() << ": " << D.Message
       << (D.Input.empty() ? "" : " (" + Location{D.Input}.str() + ")") << '\n';
}
