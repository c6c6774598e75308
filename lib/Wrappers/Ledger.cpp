//===- Ledger.cpp - The kernels that a run has seen -----------------------===//

#include "Ledger.h"
#include "Support/Files.h"
#include "Support/ParseJSON.h"
#include "Support/Process.h"
#include "Toolchain/Cache.h"
#include "Toolchain/Cubin.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace tilefit;

namespace tilefit {

static json::Value toJSON(const Record::Kernel &K) {
  return json::Object{{"name", K.Name},
                      {"changed", K.IsChanged},
                      {"stock_registers", K.StockRegisters},
                      {"registers", K.Registers},
                      {"stock_spills", K.StockSpills},
                      {"spills", K.Spills}};
}

static bool fromJSON(const json::Value &From, Record::Kernel &K, json::Path P) {
  json::ObjectMapper Fields(From, P);
  return Fields && Fields.map("name", K.Name) &&
         Fields.map("changed", K.IsChanged) &&
         Fields.map("stock_registers", K.StockRegisters) &&
         Fields.map("registers", K.Registers) &&
         Fields.map("stock_spills", K.StockSpills) &&
         Fields.map("spills", K.Spills);
}

} // namespace tilefit

std::string Record::print(bool WithPTX) const {
  std::string Text;
  // A path need not be UTF-8.
  raw_string_ostream(Text) << json::Value(
      json::Object{{"kernels", Kernels},
                   {"ptxas", toHex(Ptxas)},
                   {"arch", Arch},
                   {"arguments", toHex(Arguments)},
                   {"dynamic_smem", DynamicShared}});
  return Text + "\n" + (WithPTX ? PTX : "");
}

std::optional<Record> Record::parse(StringRef Text) {
  auto [Line, PTX] = Text.split('\n');
  std::optional<json::Value> Header = expectedToOptional(parseJSON(Line));
  if (!Header)
    return std::nullopt;
  Record R{.PTX = PTX.str()};
  std::string Ptxas, Arguments;
  json::Path::Root Root;
  json::ObjectMapper Fields(*Header, Root);
  if (Fields && Fields.map("kernels", R.Kernels) &&
      Fields.map("ptxas", Ptxas) && tryGetFromHex(Ptxas, R.Ptxas) &&
      Fields.map("arch", R.Arch) && Fields.map("arguments", Arguments) &&
      tryGetFromHex(Arguments, R.Arguments) &&
      Fields.map("dynamic_smem", R.DynamicShared))
    return R;
  return std::nullopt;
}

bool tilefit::isInRun() { return !getVariable(RunVariable).empty(); }

void tilefit::addToLedger(StringRef Cubin, const Record &Module) {
  std::string Digest = digestMachineCode(Cubin);
  std::string Folders = getVariable(RunVariable);
  for (StringRef Folder : split(Folders, '\n')) {
    consumeError(
        writeOutput((Folder + "/built-" + Digest).str(),
                    Module.print(sys::fs::exists(Folder + "/report"))));
    std::error_code EC;
    raw_fd_ostream Log((Folder + "/log").str(), EC, sys::fs::OF_Append);
    if (EC)
      continue;
    Log << Digest << '\n';
    Log.close();
    Log.clear_error();
  }
  remember(Digest, Module.print(/*WithPTX=*/true));
}

void tilefit::remember(StringRef Name, std::string Text) {
  if (std::optional<PtxasCache> Cache = PtxasCache::openForRecords())
    Cache->store(Name, {.Out = std::move(Text)});
}

std::string tilefit::recall(StringRef Name) {
  std::optional<PtxasCache> Cache = PtxasCache::openForRecords();
  std::optional<PtxasRun> Entry = Cache ? Cache->load(Name) : std::nullopt;
  return Entry ? std::move(Entry->Out) : "";
}
