// One warpgroup gives its registers to two others, under a split that does not
// suit them, or that ptxas ignores.

/// Reverses \p Width words, all of which are live at once.
template <int Width>
__device__ __forceinline__ void reverse(const volatile unsigned *In,
                                        volatile unsigned *Out) {
  unsigned Held[Width];
#pragma unroll
  for (int I = 0; I < Width; ++I)
    Held[I] = In[I * 384];
#pragma unroll
  for (int I = 0; I < Width; ++I)
    Out[I * 384] = Held[Width - 1 - I];
}

template <int Low, int Few, int High, int Many>
__device__ __forceinline__ void runRoles(const unsigned *In, unsigned *Out) {
  unsigned First = blockIdx.x * 256 * 384 + threadIdx.x;
  if (threadIdx.x < 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Low));
    reverse<Few>(In + First, Out + First);
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(High));
    reverse<Many>(In + First, Out + First);
  }
}

extern "C" __global__
__launch_bounds__(384, 1) void shortConsumers(const unsigned *In,
                                              unsigned *Out) {
  runRoles<40, 8, 232, 230>(In, Out);
}

extern "C" __global__
__launch_bounds__(384, 1) void shortProducer(const unsigned *In,
                                             unsigned *Out) {
  runRoles<24, 28, 240, 216>(In, Out);
}

/// As it is written, this split would hang.
extern "C" __global__ __launch_bounds__(384) void unbounded(const unsigned *In,
                                                            unsigned *Out) {
  runRoles<56, 8, 240, 200>(In, Out);
}
