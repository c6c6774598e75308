// The kernel of docs/tutorial.md: each thread sums a column of weighted rows.

constexpr int Threads = 256, Outputs = 64;

extern "C" __global__ void __launch_bounds__(Threads, 4)
    weigh(float *Out, const float *In, const float *Weights, int Rows) {
  int Column = blockIdx.x * Threads + threadIdx.x, Width = gridDim.x * Threads;
  float Sums[Outputs] = {};
#pragma unroll 1
  for (int Row = 0; Row < Rows; ++Row) {
    float X = In[Row * Width + Column];
#pragma unroll
    for (int I = 0; I < Outputs; ++I)
      Sums[I] += X * Weights[Row * Outputs + I];
  }
#pragma unroll
  for (int I = 0; I < Outputs; ++I)
    Out[I * Width + Column] = Sums[I];
}
