//===- VerifyTarget.cpp - Fuzz the validator ------------------------------===//

#include "VerifyTarget.h"
#include "PTX/IR/LaunchSize.h"
#include "PTX/IR/Reader.h"
#include "PTX/Verify/Verify.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"
#include <random>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::fuzz;
using namespace tilefit::ptx;

/// \p Text with \p Part of it replaced by \p New.
static std::string replace(StringRef Text, StringRef Part, const Twine &New) {
  return (Text.take_front(Part.begin() - Text.begin()) + New +
          Text.drop_front(Part.end() - Text.begin()))
      .str();
}

/// The validator's tests keep the new lines of a rewrite behind `///`. This is
/// \p Text with those, and with room for the slots that they may use.
static std::string addHiddenLines(StringRef Text) {
  std::string Result;
  for (StringRef Line : split(Text, '\n')) {
    if (Line.starts_with(".visible .entry"))
      Result += printLaunchSize(4096) + '\n';
    Line.consume_front("  /// ");
    (Result += Line) += '\n';
  }
  return Result;
}

/// The mismatches of \p Text, which may not be PTX, with \p Before.
static std::optional<std::vector<Mismatch>> verify(const Module &Before,
                                                   StringRef Text) {
  Expected<std::unique_ptr<Module>> After = readModule(Text);
  if (errorToBool(After.takeError()))
    return std::nullopt;
  std::vector<Mismatch> Found =
      verifyModule(Before, **After, {.DynamicShared = 64});
  for (const Mismatch &M : Found)
    require((M.Before.data() || M.After.data()) && !M.Reason.empty(),
            "a mismatch has a place and a reason");
  return Found;
}

Outcome fuzz::runValidator(StringRef Input) {
  Expected<std::unique_ptr<Module>> M = readModule(Input);
  if (errorToBool(M.takeError()))
    return Outcome::Rejected;
  std::vector<StringRef> Instructions;
  for (const Function &F : (*M)->Functions)
    for (const Statement &S : F.Body)
      if (S.isInstruction())
        Instructions.push_back(S.Text);
  if (Instructions.empty())
    return Outcome::Read;

  std::mt19937_64 Random(xxh3_64bits(Input));
  StringRef One = Instructions[Random() % Instructions.size()];
  StringRef Other = Instructions[Random() % Instructions.size()];

  // An instruction is dropped, replaced, or followed by a copy of another.
  for (const std::string &New :
       {std::string(), Other.str(), (One + Other).str()})
    verify(**M, replace(Input, One, New));

  if (Input.contains("  /// "))
    verify(**M, addHiddenLines(Input));

  // A space changes nothing, but has the function compared in full.
  std::optional<std::vector<Mismatch>> Found =
      verify(**M, replace(Input, One, One + " "));
  require(Found.has_value(), "a space leaves the text readable");
  for (const Mismatch &Difference : *Found)
    require(StringRef(Difference.Reason).contains("cannot be followed"),
            "a function is like itself, but: " + Difference.Reason);
  return Found->empty() ? Outcome::Rewritten : Outcome::Read;
}
