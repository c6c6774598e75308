//===- gated_activations.cu - Dispatch between TMA and plain kernels ------===//
//
// The TMA kernel keeps a ring of input tiles in shared memory: 64 or 72 KiB of
// 16-bit elements, and twice that in fp32. So on a GPU with 99 KiB, fp32 takes
// the plain kernel and the other types keep TMA. No code here lists such GPUs.
//
//===----------------------------------------------------------------------===//

#include "gated_activations.h"
#include "tensor_map.cuh"
#include "tma_pipeline.cuh"
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace gated {

constexpr int Threads = 512, TileRows = 32, TileColumns = 128;

/// f(x) and f'(x).
struct Point {
  float Value, Slope;
};

template <Activation Function> __device__ Point evaluate(float X) {
  if constexpr (Function == Activation::GeGLU) {
    float Phi = 0.5f + 0.5f * erff(X * 0.70710678f);
    return {X * Phi, Phi + X * 0.39894228f * __expf(-0.5f * X * X)};
  } else if constexpr (Function == Activation::ReGLU) {
    return {fmaxf(X, 0), X > 0 ? 1.0f : 0.0f};
  } else if constexpr (Function == Activation::SReGLU) {
    return {fmaxf(X, 0) * X, 2 * fmaxf(X, 0)};
  } else {
    float Scaled = Function == Activation::QGeGLU ? 1.702f * X : X;
    float Sigmoid = __fdividef(1, 1 + __expf(-Scaled));
    return {X * Sigmoid, Sigmoid * (1 + Scaled * (1 - Sigmoid))};
  }
}

/// \p Width adjacent elements, which move in one access.
template <typename T, int Width> struct alignas(sizeof(T) * Width) Vector {
  T Elements[Width];
};

template <typename T, Direction Pass> struct Operation {
  using Element = T;
  static constexpr bool Backward = Pass == Direction::Backward;
  static constexpr int NumInputs = Backward ? 3 : 2;
  static constexpr int NumOutputs = Backward ? 2 : 1;
  static constexpr int NumStages = Backward ? 3 : 4;

  struct Maps {
    CUtensorMap Inputs[NumInputs];
  };

  struct Ring {
    T Tiles[NumStages][NumInputs][TileRows * TileColumns];
    Barrier Filled[NumStages];
  };

  template <Activation Function, int Width>
  static __device__ void compute(const Vector<T, Width> *In,
                                 Vector<T, Width> *Out) {
#pragma unroll
    for (int I = 0; I < Width; ++I) {
      Point F = evaluate<Function>(In[0].Elements[I]);
      float Up = In[1].Elements[I];
      if constexpr (Backward) {
        float Gradient = In[2].Elements[I];
        Out[0].Elements[I] = Gradient * Up * F.Slope;
        Out[1].Elements[I] = Gradient * F.Value;
      } else {
        Out[0].Elements[I] = F.Value * Up;
      }
    }
  }

  /// Computes and stores the outputs from \p Offset on.
  template <int Width>
  static __device__ void apply(const GatedProblem &P,
                               const Vector<T, Width> *In, size_t Offset) {
    Vector<T, Width> Out[NumOutputs];
    if (P.Function == Activation::SwiGLU)
      compute<Activation::SwiGLU>(In, Out);
    else if (P.Function == Activation::GeGLU)
      compute<Activation::GeGLU>(In, Out);
    else if (P.Function == Activation::ReGLU)
      compute<Activation::ReGLU>(In, Out);
    else if (P.Function == Activation::QGeGLU)
      compute<Activation::QGeGLU>(In, Out);
    else
      compute<Activation::SReGLU>(In, Out);
#pragma unroll
    for (int I = 0; I < NumOutputs; ++I)
      static_cast<Vector<T, Width> *>(P.Outputs[I])[Offset / Width] = Out[I];
  }
};

/// Each block walks down one column of tiles, in steps of the grid's height.
template <typename Op>
__global__ void __launch_bounds__(Threads)
    tmaKernel(const __grid_constant__ typename Op::Maps Maps,
              const GatedProblem P) {
#if __CUDA_ARCH__ >= 900
  constexpr int Width = 16 / sizeof(typename Op::Element);
  using Chunk = Vector<typename Op::Element, Width>;
  extern __shared__ __align__(128) char Tiles[];
  auto &Ring = *reinterpret_cast<typename Op::Ring *>(Tiles);
  int FirstColumn = blockIdx.x * TileColumns;
  int NumSteps =
      countTiles(countTiles(P.Rows, TileRows) - blockIdx.y, gridDim.y);

  auto FirstRow = [](int Step) {
    return int(Step * gridDim.y + blockIdx.y) * TileRows;
  };
  auto Fetch = [&](int Step) {
    if (threadIdx.x != 0 || Step >= NumSteps)
      return;
    int Stage = Step % Op::NumStages;
    Ring.Filled[Stage].arriveExpecting(sizeof(Ring.Tiles[Stage]));
    for (int I = 0; I < Op::NumInputs; ++I)
      loadTile(Ring.Tiles[Stage][I], Maps.Inputs[I], FirstColumn,
               FirstRow(Step), Ring.Filled[Stage]);
  };

  if (threadIdx.x == 0) {
    for (Barrier &Filled : Ring.Filled)
      Filled.init(1);
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }
  __syncthreads();
#pragma unroll 1
  for (int Step = 0; Step < Op::NumStages; ++Step)
    Fetch(Step);

  for (int Step = 0; Step < NumSteps; ++Step) {
    int Stage = Step % Op::NumStages;
    Ring.Filled[Stage].wait(Step / Op::NumStages);
#pragma unroll 1
    for (int At = threadIdx.x * Width; At < TileRows * TileColumns;
         At += Threads * Width) {
      int Row = FirstRow(Step) + At / TileColumns;
      int Column = FirstColumn + At % TileColumns;
      Chunk In[Op::NumInputs];
      for (int I = 0; I < Op::NumInputs; ++I)
        In[I] = reinterpret_cast<Chunk &>(Ring.Tiles[Stage][I][At]);
      if (Row < P.Rows && Column < P.Columns)
        Op::apply(P, In, size_t(Row) * P.Columns + Column);
    }
    __syncthreads();
    Fetch(Step + Op::NumStages);
  }
#endif
}

/// One element per thread: any size, any alignment, any GPU.
template <typename Op>
__global__ void __launch_bounds__(Threads) plainKernel(const GatedProblem P) {
  using Scalar = Vector<typename Op::Element, 1>;
  size_t At = size_t(blockIdx.x) * Threads + threadIdx.x;
  if (At >= size_t(P.Rows) * P.Columns)
    return;
  Scalar In[Op::NumInputs];
  for (int I = 0; I < Op::NumInputs; ++I)
    In[I] = static_cast<const Scalar *>(P.Inputs[I])[At];
  Op::apply(P, In, At);
}

template <typename Op>
bool suitsTMA(const tilefit::KernelTarget &Target, const GatedProblem &P) {
  auto IsAligned = [](const void *Data) {
    return tilefit::isAligned(Data, 16);
  };
  return Target.CompiledFor >= 90 &&
         P.Columns * sizeof(typename Op::Element) % 16 == 0 &&
         std::all_of(P.Inputs, P.Inputs + Op::NumInputs, IsAligned) &&
         std::all_of(P.Outputs, P.Outputs + Op::NumOutputs, IsAligned);
}

template <typename Op> tilefit::RuntimeDispatcher<GatedProblem> &variants() {
  static tilefit::RuntimeDispatcher<GatedProblem> Variants{
      {"tma", tmaKernel<Op>, sizeof(typename Op::Ring),
       [](auto Launch, const GatedProblem &P) {
         typename Op::Maps Maps;
         for (int I = 0; I < Op::NumInputs; ++I)
           if (cudaError_t E = describeMatrix(
                   Maps.Inputs[I],
                   static_cast<const typename Op::Element *>(P.Inputs[I]),
                   P.Rows, P.Columns, P.Columns, TileRows, TileColumns))
             return E;
         // Eight tiles to a block, or more if the grid would be too high.
         dim3 Grid(countTiles(P.Columns, TileColumns),
                   std::min(countTiles(P.Rows, 8 * TileRows), 65535));
         return Launch(Grid, Threads, P.Stream, Maps, P);
       },
       suitsTMA<Op>},
      {"plain", plainKernel<Op>, 0, [](auto Launch, const GatedProblem &P) {
         size_t Size = size_t(P.Rows) * P.Columns;
         return Launch((Size + Threads - 1) / Threads, Threads, P.Stream, P);
       }}};
  return Variants;
}

template <typename T>
tilefit::RuntimeDispatcher<GatedProblem> &variants(Direction Pass) {
  return Pass == Direction::Forward
             ? variants<Operation<T, Direction::Forward>>()
             : variants<Operation<T, Direction::Backward>>();
}

} // namespace gated

tilefit::RuntimeDispatcher<GatedProblem> &gatedActivation(ElementType Type,
                                                          Direction Pass) {
  if (Type == ElementType::F32)
    return gated::variants<float>(Pass);
  if (Type == ElementType::BF16)
    return gated::variants<__nv_bfloat16>(Pass);
  return gated::variants<__half>(Pass);
}
