//===- Interrupts.cpp - Clean up before a signal ends the process ---------===//

#include "Interrupts.h"
#include "Wrappers/FrontEnds.h"
#include "llvm/Support/Signals.h"
#include <atomic>
#include <csignal>

using namespace tilefit;

/// For the signal handlers, which only programs install.
static std::atomic<int> PendingSignal;
static std::atomic<unsigned> NumHolds;
/// Whether an interrupt ends this process as soon as all holds have gone.
static bool EndsWithHold;

int tilefit::getInterrupt() { return PendingSignal; }

void tilefit::endBy(int Signal) {
  std::signal(Signal, SIG_DFL);
  std::raise(Signal);
}

InterruptHold::InterruptHold() { ++NumHolds; }

InterruptHold::~InterruptHold() {
  if (--NumHolds != 0 || !PendingSignal || !EndsWithHold)
    return;
  // A program may have written again what LLVM's handler has removed.
  llvm::sys::RunInterruptHandlers();
  endBy(PendingSignal);
}

static void deferSignal(int Signal) {
  PendingSignal = Signal;
  if (NumHolds == 0)
    endBy(Signal);
}

/// A caller that ignores SIGCHLD passes that on, and no status would arrive.
static void awaitChildren() { std::signal(SIGCHLD, SIG_DFL); }

void tilefit::deferInterrupts() {
  awaitChildren();
  // What the caller ignores is blocked too, as LLVM catches it once a file is
  // written.
  sigset_t Ignored;
  sigemptyset(&Ignored);
  for (int Signal : {SIGHUP, SIGINT, SIGPIPE, SIGTERM})
    if (std::signal(Signal, deferSignal) == SIG_IGN) {
      std::signal(Signal, SIG_IGN);
      sigaddset(&Ignored, Signal);
    }
  sigprocmask(SIG_BLOCK, &Ignored, nullptr);
  // A file that may not grow is then an error, which is cleaned up after.
  std::signal(SIGXFSZ, [](int) {});
}

void tilefit::stopPtxasOnInterrupt() {
  awaitChildren();
  EndsWithHold = true;
  // LLVM catches even the signals that the caller ignores, as nohup does, and
  // takes a limit on the size of files for a crash. Blocked, that is an error.
  sigset_t Blocked;
  sigemptyset(&Blocked);
  sigaddset(&Blocked, SIGXFSZ);
  for (int Signal : {SIGHUP, SIGINT, SIGTERM})
    if (std::signal(Signal, deferSignal) == SIG_IGN)
      sigaddset(&Blocked, Signal);
  sigprocmask(SIG_BLOCK, &Blocked, nullptr);
}
