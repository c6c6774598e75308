#include "copy.cuh"

extern "C" __global__ void copy(const char *From, char *To) {
  __shared__ alignas(128) char Tile[512];
  __shared__ unsigned long long Full;
  fetch(Tile, From, &Full);
  To[threadIdx.x] = Tile[threadIdx.x];
}
