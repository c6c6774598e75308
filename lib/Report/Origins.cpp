//===- Origins.cpp - Lines in the user's own file -------------------------===//

#include "Origins.h"
#include <map>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::report;

namespace {
/// From the one that a user is likeliest to edit.
enum class Owner : uint8_t { Kernel, Project, Library, Toolkit };
} // namespace

static Owner getOwner(StringRef Path, bool HoldsKernel) {
  auto Has = [&](StringRef Part) { return Path.contains(Part); };
  static constexpr StringLiteral Toolkits[] = {
      "/targets/",     "/nvidia/",      "/usr/include/",    "/include/c++/",
      "/include/cuda", "/include/cute", "/triton/language/"};
  if (any_of(Toolkits, Has))
    return Owner::Toolkit;
  if (Has("/include/") || Has("-packages/"))
    return Owner::Library;
  return HoldsKernel ? Owner::Kernel : Owner::Project;
}

/// The place that the `.loc` \p Text was inlined at.
static std::optional<ptx::SourceLine> readCaller(StringRef Text) {
  ptx::SourceLine Caller;
  Text = Text.rsplit("inlined_at").second;
  for (unsigned *Field : {&Caller.File, &Caller.Line, &Caller.Column})
    if (Text = Text.ltrim(); Text.consumeInteger(10, *Field))
      return std::nullopt;
  return Caller;
}

/// `inlined_at` names the latest `.loc` of that place, which may be inlined
/// too.
void Origins::follow(const ptx::Function &F) {
  auto GetKey = [](const ptx::SourceLine &L) {
    return std::tuple(L.File, L.Line, L.Column);
  };
  auto GetRank = [&](const ptx::SourceLine &L) {
    return std::pair(L.Line == 0, getOwner(M.Files.lookup(L.File),
                                           L.File == F.Locs.front()->File));
  };
  std::map<std::tuple<unsigned, unsigned, unsigned>, ptx::SourceLine> Latest;
  for (const ptx::SourceLine *Loc : F.Locs) {
    ptx::SourceLine Best = *Loc;
    if (std::optional<ptx::SourceLine> Caller = readCaller(Loc->Text)) {
      auto Known = Latest.try_emplace(GetKey(*Caller), *Caller).first;
      if (GetRank(Known->second) < GetRank(Best))
        Best = Known->second;
    }
    Chosen[Loc] = Latest[GetKey(*Loc)] = Best;
  }
}

Site Origins::locate(const ptx::Statement &S) {
  if (S.Loc && !Chosen.contains(S.Loc))
    follow(getParent(M, S));
  ptx::Statement Moved = S;
  // One that an earlier function left in force says nothing about this one.
  if (S.Loc)
    Moved.Loc = &Chosen.try_emplace(S.Loc).first->second;
  return Places.locate(M, Moved);
}

const ptx::Function &report::getParent(const ptx::Module &M,
                                       const ptx::Statement &S) {
  return *partition_point(M.Functions, [&](const ptx::Function &F) {
    return F.Text.end() <= S.Text.begin();
  });
}
