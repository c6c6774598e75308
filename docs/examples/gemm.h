//===- gemm.h - A GEMM for any GPU from sm_80 on ----------------*- C++ -*-===//

#ifndef TILEFIT_EXAMPLES_GEMM_H
#define TILEFIT_EXAMPLES_GEMM_H

#include "tilefit/Host/RuntimeDispatch.h"

/// C = A * transpose(B) in bf16, where A is M x K and B is N x K, row-major.
/// The sizes are positive.
struct GemmProblem {
  const uint16_t *A, *B;
  uint16_t *C;
  int M, N, K;
  cudaStream_t Stream = nullptr;
};

/// Use as `gemm().launch({A, B, C, M, N, K})`.
tilefit::RuntimeDispatcher<GemmProblem> &gemm();

#endif // TILEFIT_EXAMPLES_GEMM_H
