//===- DescribeCommand.cpp - What the Python hooks ask of a cubin ---------===//

#include "Commands.h"
#include "Inputs/Readers.h"
#include "Support/Files.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace tilefit;
using inputs::CubinKernel;

Expected<int> tilefit::runDescribe() {
  auto Input = readInput("-");
  if (!Input)
    return Input.takeError();
  Expected<inputs::Cubin> Image = inputs::readCubin((*Input)->getBuffer());
  if (!Image)
    return Image.takeError();
  auto Any = [&](auto Has) { return any_of(Image->Kernels, Has); };
  outs() << json::Value(json::Object{
      {"tool", json::fixUTF8(Image->Tool)},
      {"version", json::fixUTF8(Image->ToolVersion)},
      {"arguments", json::fixUTF8(Image->Arguments)},
      {"has_stack",
       Any([](const CubinKernel &K) { return K.StackBytes != 0U; })},
      {"states_block_size",
       Any([](const CubinKernel &K) { return K.Threads != 0; })}});
  return 0;
}
