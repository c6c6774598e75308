// Checks the C API's contract on the files COPY.ptx and SPILLS.ptx.

#undef NDEBUG
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <tilefit-c/TileFit.h>

static char Copy[1 << 16], Spills[1 << 16];

static void readFile(const char *Path, char *To) {
  FILE *File = fopen(Path, "r");
  assert(File && fread(To, 1, sizeof(Copy) - 1, File));
  fclose(File);
}

static TileFitResult *optimize(const char *Text, const char *Option) {
  const char *Options[] = {Option, NULL};
  return tilefitOptimizePTX(Text, strlen(Text), "in.ptx", Options);
}

static void checkFindings(void) {
  // NVRTC counts the final NUL.
  TileFitResult *R = tilefitOptimizePTX(Copy, strlen(Copy) + 1, NULL, NULL);
  assert(!tilefitGetError(R));
  assert(strstr(tilefitGetPTX(R, NULL), "shared::cta"));
  assert(tilefitGetNumFindings(R) == 1 && !tilefitGetFinding(R, 1));
  const TileFitFinding *F = tilefitGetFinding(R, 0);
  assert(!strcmp(F->Outcome, "rewritten") && !strcmp(F->Function, "k"));
  assert(!strcmp(F->Code, "copy-localized") && strstr(F->Text, F->Message));
  assert(F->InPTX.Line == 9 && F->InPTX.Column == 3 && !*F->InSource.File);
  tilefitDisposeResult(R);
}

static void checkLaunchSizes(void) {
  TileFitResult *R = optimize(".version 8.0\n.target sm_90\n"
                              ".entry plain() {}\n"
                              "// tilefit: dynamic-smem=4096\n"
                              ".entry parks() {}\n",
                              "--dynamic-smem=1024");
  assert(tilefitGetNumLaunchSizes(R) == 1 && !tilefitGetLaunchSize(R, 1));
  const TileFitLaunchSize *Size = tilefitGetLaunchSize(R, 0);
  assert(!strcmp(Size->Kernel, "parks") && Size->DynamicShared == 4096);
  tilefitDisposeResult(R);
}

static void checkFailure(const char *Text, const char *Option,
                         const char *Why) {
  TileFitResult *R = optimize(Text, Option);
  size_t Size;
  assert(strstr(tilefitGetError(R), Why) && !tilefitGetNumFindings(R));
  assert(!strcmp(tilefitGetPTX(R, &Size), Text) && Size == strlen(Text));
  tilefitDisposeResult(R);
}

/// Measures, and so runs ptxas, while other threads do.
static void *work(void *Unused) {
  for (int I = 0; I != 50; ++I)
    checkFindings();
  return optimize(Spills, NULL);
}

int main(int Argc, char **Argv) {
  readFile(Argv[1], Copy);
  readFile(Argv[2], Spills);
  checkLaunchSizes();
  checkFailure("int main() {}", NULL, "in.ptx:1:1: error:");
  checkFailure(Copy, "--fast", "unknown option '--fast'");
  checkFailure(Copy, "--chunk=12", "not 12");
  TileFitResult *Empty = tilefitOptimizePTX(NULL, 0, NULL, NULL);
  assert(strstr(tilefitGetError(Empty), "empty"));
  tilefitDisposeResult(Empty);
  tilefitDisposeResult(NULL);

  TileFitResult *Alone = work(NULL);
  assert(strstr(tilefitGetFinding(Alone, 0)->Message, "ptxas reports 0 spill"));
  pthread_t Threads[6];
  for (int I = 0; I != 6; ++I)
    assert(!pthread_create(&Threads[I], NULL, work, NULL));
  for (int I = 0; I != 6; ++I) {
    void *R;
    assert(!pthread_join(Threads[I], &R));
    assert(!strcmp(tilefitGetPTX(R, NULL), tilefitGetPTX(Alone, NULL)));
    assert(!strcmp(tilefitGetFinding(R, 0)->Text,
                   tilefitGetFinding(Alone, 0)->Text));
    tilefitDisposeResult(R);
  }
  tilefitDisposeResult(Alone);

  // The host program's signals are its own.
  assert(signal(SIGSEGV, SIG_DFL) == SIG_DFL);
  assert(signal(SIGALRM, SIG_DFL) == SIG_DFL);
  printf("tilefit %s\n", tilefitGetVersion());
}
