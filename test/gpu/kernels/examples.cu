//===- examples.cu - The dispatching examples, as a shared library --------===//
//
// It is built with and without tilefit, and the test program loads both.
//
//===----------------------------------------------------------------------===//

#include "gated_activations.cu"
#include "gemm.cu"

using Result = tilefit::DispatchResult<cudaError_t>;

extern "C" __attribute__((visibility("default"))) void
launchGemm(const GemmProblem &P, size_t Limit, Result &R) {
  gemm().setSmemLimit(Limit);
  R = gemm().launch(P);
}

extern "C" __attribute__((visibility("default"))) void
launchGated(const ElementType &Type, const Direction &Pass,
            const GatedProblem &P, size_t Limit, Result &R) {
  gatedActivation(Type, Pass).setSmemLimit(Limit);
  R = gatedActivation(Type, Pass).launch(P);
}
