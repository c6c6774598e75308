//===- Disassembler.h - Run nvdisasm on functions ---------------*- C++ -*-===//

#ifndef TILEFIT_LIB_TOOLCHAIN_DISASSEMBLER_H
#define TILEFIT_LIB_TOOLCHAIN_DISASSEMBLER_H

#include "Cache.h"
#include "Sass.h"
#include <map>

namespace tilefit {

/// Reads no function twice, nor one that the cache on disk remembers. Starting
/// nvdisasm costs more than most kernels do, so it takes many at once.
class Disassembler {
public:
  explicit Disassembler(std::string Program) : Program(std::move(Program)) {}

  /// Has \p Code join the next run, if there is one.
  void expect(llvm::StringRef Code, unsigned SM);
  /// All that is expected must be for sm_\p SM too.
  llvm::Expected<const sass::Function &> read(llvm::StringRef Code,
                                              unsigned SM);

private:
  bool load(const std::string &Key, llvm::StringRef Code);
  llvm::Error readWaiting(unsigned SM);
  llvm::Expected<std::string> run(llvm::StringRef Code, unsigned SM) const;

  std::string Program;
  bool IsCacheOpen = false;
  std::optional<PtxasCache> Cache;
  /// Both are by a digest of the code.
  std::map<std::string, std::string> Waiting;
  std::map<std::string, sass::Function> Known;
  /// After one failure, which may have taken long, it is not run again.
  std::string Failure;
};

} // namespace tilefit

#endif // TILEFIT_LIB_TOOLCHAIN_DISASSEMBLER_H
