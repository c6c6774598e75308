// Loops that spill until values are computed again, or parked.

constexpr int Rows = 24, Held = 40, Busy = 16;

// clang has no __maxnreg__.
#ifdef __NVCC__
#define FORTY_REGISTERS __maxnreg__(40)
#else
#define FORTY_REGISTERS __launch_bounds__(128, 12)
#endif

/// Each of many pointers walks down a column of its own. They take the same
/// step, so they can share one counter and be computed from it.
extern "C" __global__ FORTY_REGISTERS void
pointers(const unsigned *In, unsigned *Out, int Trips, size_t Stride) {
  unsigned Thread = blockIdx.x * blockDim.x + threadIdx.x, Sum = Thread;
  const unsigned *At[Rows];
#pragma unroll
  for (int I = 0; I < Rows; ++I)
    At[I] = In + ((Thread ^ 37 * I) & 1023);
#pragma unroll 1
  for (int Trip = 0; Trip < Trips; ++Trip)
#pragma unroll
    for (int I = 0; I < Rows; ++I) {
      Sum = Sum * 33 + *At[I];
      // The compiler would find the counter for itself.
      asm volatile("add.s64 %0, %0, %1;" : "+l"(At[I]) : "l"(Stride));
    }
  Out[Thread] = Sum;
}

/// A row waits for the end of each trip. Each thread also has a word of the
/// kernel's own shared memory, static and dynamic, which no slot may touch.
extern "C" __global__ __launch_bounds__(256, 5) void idle(const unsigned *In,
                                                          unsigned *Out,
                                                          int Trips) {
  extern __shared__ unsigned Dynamic[];
  __shared__ unsigned Static[257];
  unsigned Size = blockDim.x * blockDim.y * blockDim.z;
  unsigned Own =
      (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  unsigned Thread = blockIdx.x * Size + Own, Row[Held], Work[Busy];
  Dynamic[Own] = Thread;
  Static[Own] = ~Thread;
  const volatile unsigned *From = In + Thread % 1024;
#pragma unroll
  for (int I = 0; I < Held; ++I)
    Row[I] = From[1024 * I];
#pragma unroll
  for (int I = 0; I < Busy; ++I)
    Work[I] = From[1024 * (Held + I)];
#pragma unroll 1
  for (int Trip = 0; Trip < Trips; ++Trip) {
#pragma unroll
    for (int I = 0; I < 4 * Busy; ++I)
      Work[I % Busy] = Work[I % Busy] * (Work[(I + 1) % Busy] | 1) + Trip;
#pragma unroll
    for (int I = 0; I < Held; ++I)
      Work[I % Busy] ^= Row[I];
  }
  __syncthreads();
  unsigned Sum = Dynamic[Size - 1 - Own] * 3 + Static[Size - 1 - Own];
#pragma unroll
  for (int I = 0; I < Held; ++I)
    Sum = Sum * 33 + Row[I] + Work[I % Busy];
  Out[Thread] = Sum;
}
