//===- nvrtc.c - tilefit between NVRTC and the driver ---------------------===//
//
// Compiles a CUDA file to PTX at run time, takes it through tilefit, and prints
// it. A real program would hand the text to cuModuleLoadData or to nvJitLink.
//
//   cc nvrtc.c -ltilefit -lnvrtc -o jit
//   ./jit "$(cat kernel.cu)" -arch=compute_120a > kernel.ptx
//
//===----------------------------------------------------------------------===//

#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <tilefit-c/TileFit.h>

/// Returns the PTX, or prints NVRTC's log and returns null.
static char *compile(const char *Source, int NumFlags, const char *const *Flags,
                     size_t *Size) {
  nvrtcProgram Program;
  if (nvrtcCreateProgram(&Program, Source, "kernel.cu", 0, NULL, NULL))
    return NULL;
  char *Text = NULL;
  if (nvrtcCompileProgram(Program, NumFlags, Flags) == NVRTC_SUCCESS) {
    if (!nvrtcGetPTXSize(Program, Size) && (Text = malloc(*Size)))
      nvrtcGetPTX(Program, Text);
  } else if (!nvrtcGetProgramLogSize(Program, Size) && (Text = malloc(*Size))) {
    nvrtcGetProgramLog(Program, Text);
    fputs(Text, stderr);
    free(Text);
    Text = NULL;
  }
  nvrtcDestroyProgram(&Program);
  return Text;
}

int main(int Argc, const char **Argv) {
  if (Argc < 2) {
    fprintf(stderr, "usage: %s SOURCE-TEXT [NVRTC-FLAG...]\n", Argv[0]);
    return 2;
  }
  size_t Size;
  char *PTX = compile(Argv[1], Argc - 2, Argv + 2, &Size);
  if (!PTX)
    return 1;

  // A JIT has no time for extra runs of ptxas.
  const char *Options[] = {"--no-measure", NULL};
  TileFitResult *Result = tilefitOptimizePTX(PTX, Size, "kernel.ptx", Options);
  free(PTX);

  // After a failure the result holds the original, which is still usable.
  if (tilefitGetError(Result))
    fprintf(stderr, "%s\n", tilefitGetError(Result));
  for (size_t I = 0; I != tilefitGetNumFindings(Result); ++I)
    fputs(tilefitGetFinding(Result, I)->Text, stderr);
  fputs(tilefitGetPTX(Result, NULL), stdout);
  tilefitDisposeResult(Result);
  return 0;
}
