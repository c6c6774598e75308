//===- Trial.h - What ptxas makes of each kernel ----------------*- C++ -*-===//
//
// ptxas rejects a whole file for one kernel, and its notes on setmaxnreg name
// no kernel at all. A trial runs it until each kernel has an answer of its own.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_REPORT_TRIAL_H
#define TILEFIT_LIB_REPORT_TRIAL_H

#include "Core/Target/Check.h"
#include "PTX/IR/Module.h"
#include "Pipeline/Locator.h"
#include "Toolchain/PtxasRunner.h"
#include "tilefit/Driver/Assembler.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace tilefit::report {

/// ptxas for one target. It assembles no text twice.
class TargetAssembler {
public:
  TargetAssembler(Assembler Ptxas, Architecture Arch, bool IsRetargeted)
      : Ptxas(std::move(Ptxas)), Arch(Arch), IsRetargeted(IsRetargeted) {}

  /// With \p Kernel, assembles only that one. Thread-safe.
  llvm::Expected<Assembly> assemble(llvm::StringRef PTX,
                                    llvm::StringRef Kernel = "");
  /// What its flags ask for.
  PtxasCommand getCommand() const { return PtxasCommand::parse(Ptxas.Flags); }
  void addFlag(llvm::StringRef Flag) { Ptxas.Flags.push_back(Flag.str()); }
  /// Whether an error that names no target may still be due to the target.
  bool mayBlameTarget() const { return IsRetargeted; }
  bool knowsTarget() const { return getDeviceLimits(Arch); }

private:
  Assembler Ptxas;
  Architecture Arch;
  bool IsRetargeted;
  PtxasRunner Runner{Ptxas.Program};
};

/// An error of ptxas that is due to the target.
struct Rejection {
  enum class Cause : uint8_t { Instruction, Registers, Other };
  Cause Why = Cause::Other;
  std::string Message;
  /// Null if it is about no one statement.
  const ptx::Statement *At = nullptr;
  /// 7602 for C7602, or 0.
  unsigned Code = 0;
};

struct Trial {
  /// For each function of the module.
  std::vector<std::vector<Rejection>> Rejections;
  /// The run that gave figures; empty if none did.
  Assembly Result;
  /// Why this ptxas can say nothing about the file, if it cannot.
  std::string Obstacle;
  /// The text without the functions that no rewrite could make assemble.
  std::string Repairable;
  /// For each kernel that has any, by its index.
  llvm::DenseMap<unsigned, std::vector<AssemblerNote>> Notes;
};

/// Tries \p Kernels, which are indices of M.Functions and \p Summaries. Fails
/// if ptxas cannot be run, or rejects \p Input whatever the target.
llvm::Expected<Trial> runTrial(TargetAssembler &Ptxas,
                               llvm::MemoryBufferRef Input,
                               const ptx::Module &M,
                               llvm::ArrayRef<CheckFunction> Summaries,
                               llvm::ArrayRef<unsigned> Kernels);

} // namespace tilefit::report

#endif // TILEFIT_LIB_REPORT_TRIAL_H
