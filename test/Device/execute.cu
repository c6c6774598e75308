// REQUIRES: clang, nvcc, numpy
// RUN: %{clang} -O3 -S %s -o %t.clang.ptx
// RUN: %{nvcc} -ptx %s -o %t.nvcc.ptx
// DEFINE: %{run} = --threads 32 --cluster 2 --arg 1=buffer --print arg0 --type u32 --count 14
// RUN: %emulate run %t.clang.ptx --kernel values %{run} | FileCheck %s
// RUN: %emulate run %t.nvcc.ptx --kernel values %{run} | FileCheck %s
// RUN: %emulate compare %t.clang.ptx %t.nvcc.ptx --kernel copies --threads 32 --cluster 2 --ignore-shared
// RUN: %emulate compare %t.clang.ptx %t.nvcc.ptx --kernel impostor --expect-trap

#include "Inputs/kernel.cuh"

TILEFIT_DEVICE void syncCluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

TILEFIT_DEVICE uint32_t rank() {
  uint32_t Rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(Rank));
  return Rank;
}

KERNEL values(uint32_t *Out, const uint32_t *In) {
  alignas(16) __shared__ uint16_t Matrix[64], Turned[64];
  alignas(16) __shared__ uint32_t Words[4];
  __shared__ uint32_t Owner;
  auto M = fromStatic(Matrix), T = fromStatic(Turned);
  M[thread()] = thread();
  (M + 32)[thread()] = thread() + 32;
  *fromStatic(Owner) = 100 + rank();
  sync();
  uint32_t Fragment[1];
  ldmatrix(Fragment, M + thread() % 8 * 8);
  stmatrix<Transpose::Yes>(T + thread() % 8 * 8, Fragment);
  syncCluster();

  if (thread() == 0 && rank() == 1) {
    // CHECK: 0 6 3 1
    Out[0] = fromDynamic<char>().addBytes(1).alignUp<1024>().raw() % 1024;
    Out[1] = (M + 5 - 2).raw() - M.raw();
    Out[2] = *M.cast<uint32_t>().addBytes(6).cast<uint16_t>();
    Out[3] = SharedPtr<uint16_t>::fromRaw(M.raw()).generic() == Matrix;
    // Row 2, column 5 of the transpose; then the neighbour's variable.
    // CHECK-SAME: 42 100
    Out[4] = T[2 * 8 + 5];
    Out[5] = *mapSharedRank(fromStatic(Owner), 0).generic();
    // CHECK-SAME: 1 0
    cpAsync<16>(fromStatic(Words), In, 4);
    asm volatile("cp.async.wait_all;" ::: "memory");
    Out[6] = Words[0] == In[0];
    Out[7] = Words[1] | Words[2] | Words[3];
    // The rank, 1 here, must stay out of a descriptor.
    auto Start = SharedPtr<char>::fromRaw(0x1012340U);
    Out[8] = wgmmaDescriptor(Start, 0x100, 0x400, WgmmaSwizzle::B128) ==
             0x4000'0040'0010'1234;
    Out[9] = wgmmaDescriptor(Start, 0x3FFF0, 0x3FFF0, WgmmaSwizzle::B32, 5) ==
             0xC00A'3FFF'3FFF'1234;
    Out[10] = tcgen05Descriptor(Start, 0x100, 0x400, Tcgen05Swizzle::B128) ==
              0x4000'4040'0010'1234;
    Out[11] = tcgen05Descriptor(Start, 0, 16, Tcgen05Swizzle::B128Atom32, 7) ==
              0x200E'4001'0000'1234;
    // Only tcgen05 reaches past 256 KiB, and not with its stride.
    auto High = Start.addBytes(0x40000);
    Out[12] = tcgen05Descriptor(High, 0x7FFF0, 0x7FFF0, Tcgen05Swizzle::None) ==
              0x0000'7FFF'7FFF'5234;
    Out[13] = wgmmaDescriptor(High, 0x7FFF0, 0x7FFF0, WgmmaSwizzle::None) ==
              0x0000'3FFF'3FFF'1234;
    // CHECK-SAME: 1 1 1 1 1 1
  }
  syncCluster();
}

// Each CTA loads one box for itself and one for its neighbour.
KERNEL copies(uint32_t *Out, const void *Map) {
  alignas(128) __shared__ uint32_t Tiles[64];
  __shared__ uint64_t Barrier;
  auto Tile = fromStatic(Tiles);
  auto Filled = fromStatic(Barrier);
  if (thread() == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 2;" ::"r"(Filled.raw()));
    for (int I = 0; I < 2; ++I)
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 128;" ::"r"(
          Filled.raw()));
  }
  syncCluster();
  if (thread() == 0) {
    tmaLoad(Tile, Map, Filled, rank(), 7);
    tmaLoad(mapSharedRank(Tile, rank() ^ 1) + 32, Map,
            mapSharedRank(Filled, rank() ^ 1), rank(), 7);
  }
  for (uint32_t Done = 0; !Done;)
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0;"
        " selp.u32 %0, 1, 0, p; }"
        : "=r"(Done)
        : "r"(Filled.raw())
        : "memory");
  syncCluster();
  // The neighbour got this CTA's box too.
  if (Tile[thread()] !=
      mapSharedRank(Tile, rank() ^ 1).generic()[32 + thread()])
    asm volatile("trap;");
  Out[rank() * 32 + thread()] = Tile[thread()];
  syncCluster();
}

KERNEL impostor(uint32_t (*Global)[4]) { fromStatic(*Global)[0] = 1; }
