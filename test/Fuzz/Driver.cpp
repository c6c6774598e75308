//===- Driver.cpp - Feeds mutants to a fuzz target ------------------------===//
//
// With TILEFIT_LIBFUZZER this is libFuzzer's entry points. Without, it is a
// seeded loop with no coverage feedback, which needs no build of its own and
// takes the same `--target=NAME -runs=N -seed=N PATH...`.
//
//===----------------------------------------------------------------------===//

#include "Fuzz.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Support/xxhash.h"
#include <cstdio>
#include <random>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::fuzz;

void fuzz::require(bool Holds, const Twine &Property) {
  if (!Holds)
    report_fatal_error("it does not hold that " + Property);
}

static unsigned getNumberAfter(StringRef Text, StringRef Key) {
  unsigned Number = 0;
  Text.split(Key).second.take_while(isDigit).getAsInteger(10, Number);
  return Number;
}

DrainOptions fuzz::getDrainOptions(StringRef Input) {
  DrainOptions Options{.Budget = getNumberAfter(Input, "budget="),
                       .ChunkWidth = getNumberAfter(Input, "chunk="),
                       .Fence = !Input.contains("no-fence")};
  return errorToBool(Options.verify()) ? DrainOptions() : Options;
}

LocalizeOptions fuzz::getLocalizeOptions(StringRef Input) {
  return {.Strict = Input.contains("strict")};
}

namespace {

/// Changes whole lines and words, so that most mutants still parse and reach
/// the passes. Changing bytes alone seldom gets past the reader.
class Mutator {
public:
  explicit Mutator(unsigned Seed) : Random(Seed) {}

  size_t pick(size_t Count) { return Count ? Random() % Count : 0; }

  /// Changes \p Text once, with a piece of itself or of \p Other.
  std::string mutate(StringRef Text, StringRef Other) {
    switch (pick(12)) {
    case 0:
      return replace(Text, pickLine(Text), "");
    case 1:
      return insertLine(Text, pickLine(Text));
    case 2:
      return insertLine(Text, pickLine(Other));
    case 3: {
      StringRef Line = pickLine(Text);
      std::string Without = replace(Text, Line, "");
      return replace(Without, pickLine(Without).take_front(0), Line);
    }
    case 4:
      return replace(Text, pickRun(Text, isDigit), pickNumber());
    case 5:
      return replace(Text, Text.substr(pick(Text.size()), pick(3)),
                     Other.substr(pick(Other.size()), pick(3)));
    case 6:
      return replaceAll(Text, pickRun(Text, isDigit), pickNumber(), isDigit);
    case 7: {
      StringRef Old = pickRun(Text, isInWord);
      return replaceAll(Text, Old, pickWordLike(Old, Other), isInWord);
    }
    default: {
      StringRef Old = pickRun(Text, isInWord);
      // A value must be defined before it is used.
      StringRef Before = Text.take_front(Old.begin() - Text.begin());
      StringRef From = Old.starts_with("%") ? Before : pick(4) ? Text : Other;
      return replace(Text, Old, pickWordLike(Old, From));
    }
    }
  }

private:
  static std::string replace(StringRef Text, StringRef Span, StringRef With) {
    return (Text.take_front(Span.begin() - Text.begin()) + With +
            Text.take_back(Text.end() - Span.end()))
        .str();
  }

  /// Replaces each whole run that equals \p Old, so that the places which state
  /// one type still agree.
  static std::string replaceAll(StringRef Text, StringRef Old, StringRef With,
                                function_ref<bool(char)> In) {
    std::string Result;
    while (!Text.empty()) {
      StringRef Gap = Text.take_until(In);
      StringRef Run = Text.drop_front(Gap.size()).take_while(In);
      Result += Gap;
      Result += Run == Old ? With : Run;
      Text = Text.drop_front(Gap.size() + Run.size());
    }
    return Result;
  }

  static bool isInWord(char C) {
    return isAlnum(C) || StringRef("%$@_:").contains(C);
  }

  /// A longest run of characters that are all \p In, or an empty span.
  StringRef pickRun(StringRef Text, function_ref<bool(char)> In) {
    size_t At = std::min(Text.find_if(In, pick(Text.size())), Text.size());
    while (At > 0 && In(Text[At - 1]))
      --At;
    return Text.drop_front(At).take_while(In);
  }

  StringRef pickLine(StringRef Text) {
    StringRef Line = pickRun(Text, [](char C) { return C != '\n'; });
    return Text.substr(Line.begin() - Text.begin(), Line.size() + 1);
  }

  /// In LLVM IR and MLIR a name is defined once. So if \p Line defines one,
  /// either it takes a new name, or it takes over the uses that follow it.
  std::string insertLine(StringRef Text, StringRef Line) {
    size_t At = pickLine(Text).begin() - Text.begin();
    std::string Before = Text.take_front(At).str(), Copy = Line.str();
    if (auto [Name, Rest] = Line.ltrim().split(" = ");
        Name.starts_with("%") && !Rest.empty()) {
      std::string &Renamed = pick(2) ? Before : Copy;
      Renamed = replaceAll(Renamed, Name, "%v" + utostr(pick(1000)), isInWord);
    }
    return Before + Copy + Text.drop_front(At).str();
  }

  /// Mostly near a power of two, where limits and overflows are.
  std::string pickNumber() {
    if (pick(3) == 0)
      return utostr(pick(40));
    return utostr((uint64_t(1) << pick(pick(2) ? 10 : 64)) - pick(2));
  }

  /// Prefers a word that begins alike: a register for a register.
  StringRef pickWordLike(StringRef Old, StringRef From) {
    StringRef New = pickRun(From, isInWord);
    for (int Try = 0; Try < 8 && New.take_front() != Old.take_front(); ++Try)
      New = pickRun(From, isInWord);
    return New;
  }

  std::mt19937 Random;
};

} // namespace

static const Target &findTarget(ArrayRef<char *> Args) {
  for (StringRef Arg : Args)
    if (Arg.consume_front("--target="))
      for (const Target &T : getTargets())
        if (T.Name == Arg)
          return T;
  errs() << "error: expected --target= and one of:";
  for (const Target &T : getTargets())
    errs() << ' ' << T.Name;
  errs() << '\n';
  std::exit(2);
}

static size_t NumRead, NumRewritten;

static void run(const Target &T, StringRef Input) {
  Outcome Result = T.Run(Input);
  NumRead += Result != Outcome::Rejected;
  NumRewritten += Result == Outcome::Rewritten;
}

static void printCounts() {
  std::printf("%zu read, %zu rewritten\n", NumRead, NumRewritten);
}

#ifdef TILEFIT_LIBFUZZER

static const Target *Chosen;

extern "C" {

/// LLVM is not sanitized, so it unpoisons nothing that it takes from one of our
/// allocators.
const char *__asan_default_options() { return "allow_user_poisoning=0"; }

size_t LLVMFuzzerMutate(char *Data, size_t Size, size_t MaxSize);

int LLVMFuzzerInitialize(int *Argc, char ***Argv) {
  Chosen = &findTarget(ArrayRef(*Argv, *Argc));
  std::atexit(printCounts);
  return 0;
}

size_t LLVMFuzzerCustomMutator(char *Data, size_t Size, size_t MaxSize,
                               unsigned Seed) {
  Mutator M(Seed);
  if (M.pick(4) == 0)
    return LLVMFuzzerMutate(Data, Size, MaxSize);
  return M.mutate({Data, Size}, {Data, Size}).copy(Data, MaxSize);
}

size_t LLVMFuzzerCustomCrossOver(const char *Data, size_t Size,
                                 const char *Other, size_t OtherSize, char *Out,
                                 size_t MaxSize, unsigned Seed) {
  return Mutator(Seed)
      .mutate({Data, Size}, {Other, OtherSize})
      .copy(Out, MaxSize);
}

int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  run(*Chosen, {Data, Size});
  return 0;
}

} // extern "C"

#else

static std::string Input;

static void saveInput(void *) {
  std::error_code EC;
  raw_fd_ostream("crash-input", EC) << Input;
  errs() << "the input is in ./crash-input\n";
}

/// Reads a file, or the files of a folder in the order of their names.
static void readSeeds(StringRef Path, std::vector<std::string> &Seeds) {
  std::vector<std::string> Files;
  std::error_code EC;
  for (sys::fs::directory_iterator It(Path, EC), End; !EC && It != End;
       It.increment(EC))
    Files.push_back(It->path());
  if (EC)
    Files = {Path.str()};
  sort(Files);
  for (const std::string &File : Files) {
    auto Buffer = MemoryBuffer::getFile(File);
    require(bool(Buffer), File + " can be read");
    Seeds.push_back((*Buffer)->getBuffer().str());
  }
}

int main(int Argc, char **Argv) {
  ArrayRef<char *> Args = ArrayRef(Argv, Argc).drop_front();
  const Target &Chosen = findTarget(Args);
  size_t Runs = 0;
  unsigned Seed = 1;
  std::vector<std::string> Seeds;
  for (StringRef Arg : Args) {
    if (Arg.starts_with("-runs="))
      Runs = getNumberAfter(Arg, "=");
    else if (Arg.starts_with("-seed="))
      Seed = getNumberAfter(Arg, "=");
    else if (!Arg.starts_with("-"))
      readSeeds(Arg, Seeds);
  }
  require(!Seeds.empty(), "there is a seed");
  sys::PrintStackTraceOnErrorSignal(Argv[0]);
  sys::AddSignalHandler(saveInput, nullptr);

  for (size_t Run = 0; Run < Seeds.size() + Runs; ++Run) {
    Input = Seeds[Run % Seeds.size()];
    // A new seed leaves the mutants of the others as they were.
    size_t Round = Run / Seeds.size();
    Mutator M(xxh3_64bits(Input) + (Seed << 20) + Round);
    for (size_t Left = Round ? 1 + M.pick(3) : 0; Left; --Left)
      Input = M.mutate(Input, Input);
    run(Chosen, Input);
  }
  std::printf("%zu seeds, %zu mutants: ", Seeds.size(), Runs);
  printCounts();
}

#endif
