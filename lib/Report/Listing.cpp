//===- Listing.cpp - The lines beside the plot ----------------------------===//

#include "Listing.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include <map>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::report;

/// A `.file` can name anything, and the page may be passed on. So this reads
/// only a small regular file whose true name is that of a source.
static std::unique_ptr<MemoryBuffer> readSource(StringRef Path) {
  constexpr uint64_t MaxBytes = 4 << 20;
  SmallString<128> Real;
  sys::fs::file_status Status;
  if (sys::fs::real_path(Path, Real) || sys::fs::status(Real, Status) ||
      !sys::fs::is_regular_file(Status) || Status.getSize() > MaxBytes ||
      !is_contained({".cu", ".cuh", ".h", ".hpp", ".inl", ".c", ".cc", ".cpp",
                     ".py", ".mlir"},
                    sys::path::extension(Real)))
    return nullptr;
  auto Text = MemoryBuffer::getFile(Real);
  return Text ? std::move(*Text) : nullptr;
}

/// Fills in the text of the lines of \p File. Drops those that it lacks.
/// \p Text begins at line \p First.
static void fill(std::vector<ListedLine> &Listing, StringRef File,
                 StringRef Text, unsigned First = 1) {
  constexpr size_t MaxColumns = 200;
  unsigned Number = First - 1;
  StringRef Line;
  erase_if(Listing, [&](ListedLine &Wanted) {
    if (Wanted.At.File != File)
      return false;
    for (; Number < Wanted.At.Line && !Text.empty(); ++Number)
      std::tie(Line, Text) = Text.split('\n');
    Wanted.Text = Line.take_front(MaxColumns).rtrim();
    return Number != Wanted.At.Line || Number < First;
  });
}

static std::vector<ListedLine> choose(const KernelReport &K,
                                      ArrayRef<Site> Sites, bool IsSource) {
  constexpr unsigned AroundPeak = 6, AroundOther = 1;
  constexpr size_t MaxLines = 48;
  auto Get = [&](const Site &At) {
    Location L = IsSource ? At.InSource.value_or(Location()) : At.InPTX;
    return std::pair(L.File, L.Line);
  };
  std::map<std::pair<std::string, unsigned>, ListedLine> Chosen;
  auto Add = [&](const Site &At, unsigned Around) {
    auto [File, Line] = Get(At);
    if (Line && Chosen.size() < MaxLines)
      for (uint64_t N = Line - std::min(Line - 1, Around);
           N <= uint64_t(Line) + Around; ++N)
        Chosen[{File, N}].At = {File, unsigned(N)};
  };
  const Site &Peak = Sites[K.AsWritten.Peak];
  Add(Peak, AroundPeak);
  for (const ReportFinding &Found : K.Findings) {
    Add(Found.At, AroundOther);
    for (const ValueGroup &Group : Found.Values)
      Add(Group.At, AroundOther);
  }
  for (auto [At, Sample] : zip_equal(Sites, K.AsWritten.Pressure))
    if (auto It = Chosen.find(Get(At)); It != Chosen.end()) {
      It->second.Live = std::max(It->second.Live, Sample.Live);
      It->second.IsOverBudget |= Sample.Live > Sample.Budget;
      It->second.IsPeak |= &At == &Peak;
    }
  auto Values = make_second_range(Chosen);
  return {Values.begin(), Values.end()};
}

std::vector<ListedLine> report::listLines(const KernelReport &K,
                                          const ptx::Function &Hot,
                                          Origins &Lines) {
  std::vector<Site> Sites;
  for (const ptx::Statement &S : Hot.Body)
    if (S.isInstruction())
      Sites.push_back(Lines.locate(S));
  if (Sites.empty())
    return {};

  std::vector<ListedLine> Listing = choose(K, Sites, /*IsSource=*/true);
  StringSet<> Files;
  for (const ListedLine &Line : Listing)
    Files.insert(Line.At.File);
  for (StringRef File : Files.keys()) {
    std::unique_ptr<MemoryBuffer> Source = readSource(File);
    fill(Listing, File, Source ? Source->getBuffer() : "");
  }
  if (Listing.empty()) {
    Listing = choose(K, Sites, /*IsSource=*/false);
    const Location &First = Sites.front().InPTX;
    const auto Head =
        find_if(Hot.Body, [](auto &S) { return S.isInstruction(); });
    const char *Begin = Head->Text.begin() - (First.Column - 1);
    fill(Listing, First.File, StringRef(Begin, Hot.Text.end() - Begin),
         First.Line);
  }
  return Listing;
}
