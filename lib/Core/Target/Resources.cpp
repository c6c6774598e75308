//===- Resources.cpp - What each GPU holds --------------------------------===//

#include "tilefit/Core/Resources.h"
#include "Registers.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilefit;

std::optional<Architecture> Architecture::parse(StringRef Name) {
  Architecture Arch;
  if ((!Name.consume_front("sm_") && !Name.consume_front("compute_")) ||
      Name.consumeInteger(10, Arch.SM) || Arch.SM == 0)
    return std::nullopt;
  if (Name.consume_front("a"))
    Arch.Features = Suffix::Specific;
  else if (Name.consume_front("f"))
    Arch.Features = Suffix::Family;
  return Name.empty() ? std::optional(Arch) : std::nullopt;
}

std::string Architecture::str() const {
  std::string Name = "sm_" + utostr(SM);
  if (hasSuffix())
    Name += Features == Suffix::Family ? 'f' : 'a';
  return Name;
}

bool Architecture::compilesFor(Architecture Other) const {
  if (!hasSuffix())
    return SM <= Other.SM;
  // PTX 9.0 renamed sm_101 to sm_110.
  auto Rename = [](unsigned Number) { return Number == 101 ? 110 : Number; };
  unsigned From = Rename(SM), To = Rename(Other.SM);
  if (Features == Suffix::Specific)
    return From == To && Other.Features == Suffix::Specific;
  return From <= To && From / 10 == To / 10;
}

// clang-format off
static constexpr DeviceLimits Devices[] = {
    // SM  shared  opt-in  reserved unit threads blocks barriers oversized
    {  75,  65536,  65536,     0,   256,  1024,   16,    0},
    {  80, 167936, 166912,  1024,   128,  2048,   32,    0},
    {  86, 102400, 101376,  1024,   128,  1536,   16,    0},
    {  87, 167936, 166912,  1024,   128,  1536,   16,    0},
    {  88, 102400, 101376,  1024,   128,  1536,   16,    0},
    {  89, 102400, 101376,  1024,   128,  1536,   24,    0},
    {  90, 233472, 232448,  1024,   128,  2048,   32,   64},
    { 100, 233472, 232448,  1024,   128,  2048,   32,   64},
    { 103, 233472, 232448,  1024,   128,  2048,   32,   32},
    { 107, 233472, 232448,  1024,   128,  1024,   16,   16,    334848},
    { 110, 233472, 232448,  1024,   128,  1536,   24,   24},
    { 120, 102400, 101376,  1024,   128,  1536,   24,   24},
    { 121, 102400, 101376,  1024,   128,  1536,   24,   24},
};
// clang-format on

ArrayRef<DeviceLimits> tilefit::getKnownDevices() { return Devices; }

const DeviceLimits *tilefit::getDeviceLimits(Architecture Arch) {
  unsigned FirstWithSuffix =
      Arch.Features == Architecture::Suffix::Family ? 100 : 90;
  if (Arch.hasSuffix() && Arch.SM < FirstWithSuffix)
    return nullptr;
  const auto *It =
      find_if(Devices, [&](const DeviceLimits &D) { return D.SM == Arch.SM; });
  return It == std::end(Devices) ? nullptr : It;
}

uint64_t tilefit::getStaticSharedLimit(const DeviceLimits &Device,
                                       Architecture Arch) {
  return Arch.Features == Architecture::Suffix::Specific ? Device.SharedOptIn
                                                         : DefaultSharedLimit;
}

bool tilefit::fitsSharedMemory(const DeviceLimits &Device, uint64_t Static,
                               uint64_t Dynamic) {
  return SaturatingAdd(Static, Dynamic) <= Device.getSharedLimit();
}

StringRef tilefit::toString(Resource What) {
  switch (What) {
  case Resource::Registers:
    return "registers";
  case Resource::SharedMemory:
    return "shared memory";
  case Resource::Threads:
    return "threads";
  case Resource::Blocks:
    return "blocks";
  case Resource::Barriers:
    return "barriers";
  }
  llvm_unreachable("unknown resource");
}

static constexpr unsigned Unlimited = ~0U;

/// How many takers of \p Each a \p Supply serves.
static unsigned share(uint64_t Supply, uint64_t Each) {
  return Each ? Supply / Each : Unlimited;
}

static unsigned getBlocksByRegisters(unsigned Registers, unsigned Warps) {
  if (Registers == 0)
    return Unlimited;
  // A warp's registers all lie in one partition.
  uint64_t PerWarp = alignTo(Registers, RegisterUnit) * ThreadsPerWarp;
  return RegistersPerPartition / PerWarp * RegisterPartitions / Warps;
}

static unsigned getBlocksBySharedMemory(const DeviceLimits &Device,
                                        const BlockUsage &Block) {
  if (!fitsSharedMemory(Device, Block.StaticShared, Block.DynamicShared))
    return 0;
  // An oversized block takes more than half of what an SM can offer.
  if (Block.StaticShared + Block.DynamicShared > Device.SharedOptIn)
    return 1;
  return share(
      Device.SharedPerSM,
      alignTo(Block.StaticShared + Block.DynamicShared + Device.SharedReserved,
              Device.SharedUnit));
}

Occupancy tilefit::getOccupancy(const DeviceLimits &Device,
                                const BlockUsage &Block) {
  assert(Block.Threads && "a block has a thread");
  unsigned Warps = divideCeil(Block.Threads, ThreadsPerWarp);
  std::pair<Resource, unsigned> Limits[] = {
      {Resource::Registers, getBlocksByRegisters(Block.Registers, Warps)},
      {Resource::SharedMemory, getBlocksBySharedMemory(Device, Block)},
      {Resource::Threads, Block.Threads > MaxThreadsPerBlock
                              ? 0
                              : Device.ThreadsPerSM / ThreadsPerWarp / Warps},
      {Resource::Blocks, Device.BlocksPerSM},
      {Resource::Barriers, Device.BarriersPerSM
                               ? share(Device.BarriersPerSM, Block.Barriers)
                               : Unlimited}};
  Occupancy Result{min_element(Limits, less_second())->second};
  for (auto [What, Blocks] : Limits)
    if (Blocks == Result.BlocksPerSM)
      Result.LimitedBy.push_back(What);
  return Result;
}
