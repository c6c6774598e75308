//===- LaunchSize.cpp - The shared memory that a kernel asks for ----------===//

#include "LaunchSize.h"

using namespace llvm;
using namespace tilefit;

static constexpr StringLiteral Marker = "// tilefit: dynamic-smem=";

std::string ptx::printLaunchSize(uint64_t Bytes) {
  return Marker.str() + std::to_string(Bytes);
}

bool ptx::mentionsLaunchSize(StringRef Text) { return Text.contains(Marker); }

std::optional<uint64_t> ptx::readLaunchSize(const Module &M,
                                            const Function &Kernel) {
  // A later run may put a prototype or a second comment in between, so all the
  // text since the last kernel counts.
  unsigned Index = Kernel.Sym->Index;
  auto Earlier = reverse(ArrayRef(M.Functions).take_front(Index));
  auto Last = find_if(Earlier, [](auto &F) { return F.IsKernel && F.HasBody; });
  const char *From = Last == Earlier.end() ? M.Text.begin() : Last->Text.end();
  StringRef Ahead(From, M.Functions[Index].Text.begin() - From);

  std::optional<uint64_t> Most;
  while (!(Ahead = Ahead.split(Marker).second).empty())
    if (uint64_t Bytes; !Ahead.consumeInteger(10, Bytes))
      Most = std::max(Most.value_or(0), Bytes);
  return Most;
}

uint64_t ptx::getLaunchSize(const Module &M, const Function &Kernel,
                            uint64_t Given) {
  return std::max(Given, readLaunchSize(M, Kernel).value_or(0));
}
