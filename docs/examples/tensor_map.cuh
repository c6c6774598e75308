//===- tensor_map.cuh - Describing a matrix to TMA --------------*- C++ -*-===//

#ifndef TILEFIT_EXAMPLES_TENSOR_MAP_CUH
#define TILEFIT_EXAMPLES_TENSOR_MAP_CUH

#include <cuda.h>
#include <cuda_runtime_api.h>

/// Describes a row-major matrix of 2- or 4-byte elements, whose rows are
/// \p Stride elements apart. A box that overhangs it is filled with zeros.
template <typename T>
cudaError_t
describeMatrix(CUtensorMap &Map, const T *Data, int Rows, int Columns,
               size_t Stride, int BoxRows, int BoxColumns,
               CUtensorMapSwizzle Swizzle = CU_TENSOR_MAP_SWIZZLE_NONE) {
  static_assert(sizeof(T) == 2 || sizeof(T) == 4);
  // Found through the runtime, so that the program need not link the driver.
  static auto *const Encode = [] {
    void *Entry = nullptr;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &Entry, 12000,
                                     cudaEnableDefault);
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(Entry);
  }();
  if (!Encode)
    return cudaErrorNotSupported;

  cuuint64_t Size[] = {cuuint64_t(Columns), cuuint64_t(Rows)};
  cuuint64_t Strides[] = {Stride * sizeof(T)};
  cuuint32_t Box[] = {cuuint32_t(BoxColumns), cuuint32_t(BoxRows)};
  cuuint32_t Steps[] = {1, 1};
  CUresult Result = Encode(&Map,
                           sizeof(T) == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                                          : CU_TENSOR_MAP_DATA_TYPE_UINT32,
                           2, const_cast<T *>(Data), Size, Strides, Box, Steps,
                           CU_TENSOR_MAP_INTERLEAVE_NONE, Swizzle,
                           CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                           CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return Result == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue;
}

/// How many tiles of \p Tile elements cover \p Size.
__host__ __device__ constexpr int countTiles(int Size, int Tile) {
  return Size / Tile + (Size % Tile != 0);
}

#endif // TILEFIT_EXAMPLES_TENSOR_MAP_CUH
