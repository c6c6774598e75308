extern "C" __global__ void scale(float *Values) { Values[threadIdx.x] *= 2; }
