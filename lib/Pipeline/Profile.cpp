//===- Profile.cpp - The recipes that tuning has chosen -------------------===//

#include "Profile.h"
#include "Support/Files.h"
#include "Support/Process.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace tilefit;

std::string tilefit::getProfileKey(StringRef PTX) {
  BLAKE3 Hash;
  for (StringRef Line : split(PTX.rtrim('\0'), '\n')) {
    Line = Line.split("//").first.trim();
    StringRef Word = Line.take_until(isSpace);
    if (Word == ".section")
      break;
    // An assert keeps its file's path in an array.
    bool IsData = Word == ".global" && Line.contains('=');
    if (!Word.empty() && !IsData && Word != ".loc" && Word != ".file") {
      Hash.update(Line);
      Hash.update("\n");
    }
  }
  return toHex(Hash.final<16>(), /*LowerCase=*/true);
}

Expected<Profile> Profile::read(StringRef Path) {
  constexpr int64_t Schema = 1;
  Expected<std::unique_ptr<MemoryBuffer>> File = readInput(Path);
  if (!File)
    return File.takeError();
  auto Fail = [&](const Twine &Why) {
    return createStringError("the profile '" + Path + "' " + Why);
  };
  StringRef Text = (*File)->getBuffer();
  Text.consume_front("\xEF\xBB\xBF");
  Expected<json::Value> Root = json::parse(Text);
  if (!Root)
    return Fail("is no JSON: " + toString(Root.takeError()));
  const json::Object *Fields = Root->getAsObject();
  std::optional<int64_t> Version =
      Fields ? Fields->getInteger("schema") : std::nullopt;
  if (Version > Schema)
    return Fail("has schema " + Twine(*Version) +
                ", which needs a later tilefit");
  const json::Array *List =
      Version == Schema ? Fields->getArray("entries") : nullptr;
  if (!List)
    return Fail("lacks its schema or its entries");

  Profile Result;
  for (const json::Value &Item : *List) {
    Entry &E = Result.Entries.emplace_back();
    std::string Name = "entries[" + utostr(Result.Entries.size() - 1) + "]";
    json::Path::Root Place(Name);
    json::ObjectMapper Map(Item, Place);
    if (!Map || !Map.map("key", E.Key) || !Map.map("kernel", E.Kernel) ||
        !Map.map("gpu", E.GPU) || !Map.map("ptxas", E.Ptxas) ||
        !Map.map("recipe", E.Recipe))
      return Fail("is damaged: " + toString(Place.getError()));
  }
  return Result;
}

/// Such as "12.8.93". Empty if the program does not say.
static std::string getPtxasVersion(StringRef Ptxas) {
  std::string Text =
      expectedToOptional(Invocation{Ptxas.str(), {"--version"}}.read())
          .value_or("");
  return StringRef(Text).split(", V").second.take_until(isSpace).str();
}

RecipeMap Profile::find(StringRef PTX, StringRef Ptxas, StringRef GPU) const {
  std::string Key = getProfileKey(PTX);
  std::optional<std::string> Version;
  RecipeMap Found;
  SmallVector<StringRef> Disputed;
  for (const Entry &E : Entries) {
    if (E.Key != Key || E.Kernel.empty() || (!GPU.empty() && E.GPU != GPU))
      continue;
    if (!Version)
      Version = getPtxasVersion(Ptxas);
    // A later release may know more words.
    std::optional<Recipe> R = expectedToOptional(Recipe::parse(E.Recipe));
    if (R && E.Ptxas == *Version &&
        Found.try_emplace(E.Kernel, *R).first->second.str() != R->str())
      Disputed.push_back(E.Kernel);
  }
  for (StringRef Kernel : Disputed)
    Found.erase(Kernel);
  return Found;
}
