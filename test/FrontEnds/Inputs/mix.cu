// A loop whose factors are hoisted, and spill until they are computed again.

constexpr int Threads = 1024;

extern "C" __global__ void __launch_bounds__(Threads, 1)
    mix(const unsigned *In, unsigned *Out, int Trips, unsigned Step) {
  unsigned Thread = threadIdx.x, Sum = blockIdx.x;
#pragma unroll 1
  for (int Trip = 0; Trip < Trips; ++Trip) {
    unsigned X = In[Trip * Threads + Thread];
#pragma unroll
    for (int I = 0; I < 80; ++I)
      Sum = (Sum ^ X) * (((Thread + I) * Step) ^ (Thread >> 1)) + 1;
  }
  Out[blockIdx.x * Threads + Thread] = Sum;
}

extern "C" void launch(const unsigned *In, unsigned *Out, int Blocks, int Trips,
                       unsigned Step) {
  mix<<<Blocks, Threads>>>(In, Out, Trips, Step);
}
