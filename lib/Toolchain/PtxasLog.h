//===- PtxasLog.h - Read what ptxas prints ----------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_TOOLCHAIN_PTXASLOG_H
#define TILEFIT_LIB_TOOLCHAIN_PTXASLOG_H

#include "tilefit/Driver/Assembler.h"
#include "llvm/ADT/STLExtras.h"

namespace tilefit {

/// An error in the log of ptxas.
struct Complaint {
  llvm::StringRef Message;
  /// 0 if it names none.
  unsigned Line = 0;
  /// 7602 for C7602, or 0.
  unsigned Code = 0;

  bool says(std::initializer_list<llvm::StringRef> Phrases) const {
    return llvm::any_of(Phrases,
                        [&](llvm::StringRef P) { return Message.contains(P); });
  }
  /// Whether the text is relocatable code, which needs `ptxas -c`.
  bool asksForLinking() const {
    return says({"Unresolved extern function", "option '--compile-only'"});
  }
};

std::vector<Complaint> findComplaints(llvm::StringRef Log);

/// Drops what ptxas prints only with -v.
std::string dropStatistics(llvm::StringRef Log);

/// Whether ptxas gave something up, such as setmaxnreg or the overlap of
/// wgmmas.
inline bool isLoss(const AssemblerNote &Note) { return Note.Code / 100 == 75; }

/// The fatal "Register allocation failed" and "Insufficient registers".
inline bool meansTooFewRegisters(unsigned Code) {
  return Code == 7600 || Code == 7602;
}

} // namespace tilefit

#endif // TILEFIT_LIB_TOOLCHAIN_PTXASLOG_H
