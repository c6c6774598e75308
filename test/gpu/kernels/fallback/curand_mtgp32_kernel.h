// clang's CUDA wrapper includes this header of cuRAND, which a toolkit may
// lack. Nothing here needs its contents.
