//===- dispatch.cu - A kernel with static and dynamic shared memory -------===//
//
// Built twice: as `portable`, which any device can run, and as `foreign`, with
// machine code for sm_75 only.
//
//===----------------------------------------------------------------------===//

/// Writes 3 through the last static and the last dynamic byte.
extern "C" __global__ void NAME(int *Out, int DynamicBytes) {
  __shared__ volatile char Static[32768];
  extern __shared__ volatile char Dynamic[];
  Static[sizeof(Static) - 1 - threadIdx.x] = 1;
  Dynamic[DynamicBytes - 1] = 2;
  *Out = Static[sizeof(Static) - 1] + Dynamic[DynamicBytes - 1];
}
