//===- irc.cpp - A compiler from LLVM IR that embeds tilefit --------------===//
//
//   irc kernel.ll sm_90a --dynamic-smem=1024 > kernel.ptx
//
//===----------------------------------------------------------------------===//

#include "tilefit/LLVM/Compile.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

int main(int Argc, char **Argv) {
  if (Argc < 3) {
    llvm::errs() << "usage: irc FILE.ll CHIP [OPTION...]\n";
    return 2;
  }
  llvm::LLVMContext Context;
  llvm::SMDiagnostic Complaint;
  auto Module = llvm::parseIRFile(Argv[1], Complaint, Context);
  if (!Module) {
    Complaint.print("irc", llvm::errs());
    return 1;
  }

  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  llvm::Triple NVPTX("nvptx64-nvidia-cuda");
  std::string Unused;
  std::unique_ptr<llvm::TargetMachine> Machine(
      llvm::TargetRegistry::lookupTarget(NVPTX, Unused)
          ->createTargetMachine(NVPTX, Argv[2], "+ptx88", {}, std::nullopt));

  // The one call: it replaces TargetMachine::addPassesToEmitFile.
  std::vector<std::string> Options(Argv + 3, Argv + Argc);
  tilefit::CompiledPTX Result = llvm::ExitOnError("irc: ")(
      tilefit::compileToPTX(*Module, *Machine, Options));

  for (const tilefit::Diagnostic &Found : Result.Diagnostics)
    Found.print(llvm::errs());
  for (const auto &[Kernel, Bytes] : Result.LaunchSizes)
    llvm::errs() << "launch " << Kernel << " with " << Bytes << " bytes\n";
  llvm::outs() << Result.Text;
}
