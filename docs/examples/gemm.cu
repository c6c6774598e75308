//===- gemm.cu - Dispatch between two GEMMs -------------------------------===//
//
// The warp-specialized TMA kernel where it can run, and else the WMMA kernel.
//
//===----------------------------------------------------------------------===//

#include "gemm.h"
#include "specialized_gemm.cu"
#include "tensor_map.cuh"
#include "wmma_gemm.cu"

static bool suitsTMA(const tilefit::KernelTarget &Target,
                     const GemmProblem &P) {
  using tilefit::isAligned;
  // TMA reads rows that start on 16 bytes, and the kernel stores pairs.
  return Target.CompiledFor >= 90 && isAligned(P.A, 16) && isAligned(P.B, 16) &&
         P.K % 8 == 0 && isAligned(P.C, 4) && P.N % 2 == 0;
}

tilefit::RuntimeDispatcher<GemmProblem> &gemm() {
  static tilefit::RuntimeDispatcher<GemmProblem> Variants{
      {"tma", specializedGemm, sizeof(Ring),
       [](auto Launch, const GemmProblem &P) {
         CUtensorMap A, B;
         if (cudaError_t E = describeMatrix(A, P.A, P.M, P.K, P.K, TileM, TileK,
                                            CU_TENSOR_MAP_SWIZZLE_64B))
           return E;
         if (cudaError_t E = describeMatrix(B, P.B, P.N, P.K, P.K, TileN, TileK,
                                            CU_TENSOR_MAP_SWIZZLE_64B))
           return E;
         return Launch(dim3(countTiles(P.N, TileN), countTiles(P.M, TileM)),
                       (ProducerWarps + ConsumerWarps) * 32, P.Stream, A, B,
                       P.C, P.M, P.N, P.K);
       },
       suitsTMA},
      {"wmma", wmma_gemm::wmmaGemm, 0,
       [](auto Launch, const GemmProblem &P) {
         using wmma_gemm::Tile;
         return Launch(dim3(countTiles(P.N, Tile), countTiles(P.M, Tile)),
                       wmma_gemm::Threads, P.Stream, P.A, P.B, P.C, P.M, P.N,
                       P.K);
       },
       [](const tilefit::KernelTarget &Target, const GemmProblem &) {
         return Target.CompiledFor >= 80;
       }}};
  return Variants;
}
