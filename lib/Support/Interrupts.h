//===- Interrupts.h - Clean up before a signal ends the process -*- C++ -*-===//

#ifndef TILEFIT_LIB_SUPPORT_INTERRUPTS_H
#define TILEFIT_LIB_SUPPORT_INTERRUPTS_H

namespace tilefit {

/// For a program's main: from now on SIGHUP, SIGINT, SIGPIPE and SIGTERM wait
/// while there is an InterruptHold. Those that the caller ignores stay so.
void deferInterrupts();

/// The signal that is waiting, or 0.
int getInterrupt();

/// Ends this process as \p Signal does by default.
void endBy(int Signal);

/// Stands for a program or a file that an interrupt would leave behind.
class InterruptHold {
public:
  InterruptHold();
  InterruptHold(const InterruptHold &) = delete;
  InterruptHold &operator=(const InterruptHold &) = delete;
  ~InterruptHold();
};

} // namespace tilefit

#endif // TILEFIT_LIB_SUPPORT_INTERRUPTS_H
