// Each call gives its instruction under both compilers, with no plugin.
// REQUIRES: clang, nvcc, ptxas
// RUN: %{clang} -O3 -S %s -o %t.clang.ptx
// RUN: %{nvcc} -ptx %s -o %t.nvcc.ptx
// RUN: FileCheck %s --implicit-check-not=trap --implicit-check-not=isspacep < %t.clang.ptx
// RUN: FileCheck %s --implicit-check-not=trap --implicit-check-not=isspacep < %t.nvcc.ptx
// RUN: ptxas -arch=sm_100a %t.clang.ptx -o /dev/null
// RUN: ptxas -arch=sm_100a %t.nvcc.ptx -o /dev/null
// RUN: %{clang} -O3 -fcuda-short-ptr -S %s -o - | FileCheck %s

#include "Inputs/kernel.cuh"

template <typename Tile, typename Barrier>
TILEFIT_DEVICE void loadEachRank(Tile To, const void *Map, Barrier Filled) {
  tmaLoad(To, Map, Filled, 1);
  tmaLoad(To + 32, Map, Filled, 1, 2);
  tmaLoad(To + 64, Map, Filled, 1, 2, 3);
  tmaLoad(To + 96, Map, Filled, 1, 2, 3, 4);
  tmaLoad(To + 128, Map, Filled, 1, 2, 3, 4, 5U);
}

// CHECK-LABEL: .entry tensors(
// CHECK: tensor.1d.shared::cta.global.tile.mbarrier::complete_tx::bytes
// CHECK: tensor.2d.shared::cta.global
// CHECK: tensor.3d.shared::cta.global
// CHECK: tensor.4d.shared::cta.global
// CHECK: tensor.5d.shared::cta.global
// CHECK: mapa.shared::cluster.u32
// CHECK: tensor.1d.shared::cluster.global
// CHECK: tensor.2d.shared::cluster.global
// CHECK: tensor.3d.shared::cluster.global
// CHECK: tensor.4d.shared::cluster.global
// CHECK: tensor.5d.shared::cluster.global
// CHECK: tensor.1d.global.shared::cta.tile.bulk_group
// CHECK: tensor.5d.global.shared::cta.tile.bulk_group
KERNEL tensors(const void *Map, uint32_t Rank) {
  __shared__ uint64_t Barrier;
  auto Tile = fromDynamic<float>().alignUp<128>();
  auto Filled = fromStatic(Barrier);
  loadEachRank(Tile, Map, Filled);
  loadEachRank(mapSharedRank(Tile, Rank), Map, mapSharedRank(Filled, Rank));
  SharedPtr<const float> Done = Tile;
  tmaStore(Map, Done, 1);
  tmaStore(Map, Done, 1, 2, 3, 4, 5);
}

// CHECK-LABEL: .entry matrices(
// CHECK: cp.async.ca.shared.global {{.*}}, 4,
// CHECK: cp.async.ca.shared.global {{.*}}, 8,
// CHECK: cp.async.cg.shared.global {{.*}}, 16,
// CHECK: ldmatrix.sync.aligned.m8n8.x1.shared.b16
// CHECK: ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16
// CHECK: ldmatrix.sync.aligned.m8n8.x4.shared.b16
// CHECK: stmatrix.sync.aligned.m8n8.x1.trans.shared.b16
// CHECK: stmatrix.sync.aligned.m8n8.x2.shared.b16
// CHECK: stmatrix.sync.aligned.m8n8.x4.trans.shared.b16
// CHECK: st.shared.
KERNEL matrices(const char *From, uint32_t Valid) {
  alignas(16) __shared__ uint16_t Rows[32][8];
  auto Row = fromStatic(Rows) + thread();
  cpAsync<4>(Row, From);
  cpAsync<8>(Row, From);
  cpAsync<16>(Row, From, Valid);
  uint32_t One[1], Two[2], Four[4];
  ldmatrix(One, Row);
  ldmatrix<Transpose::Yes>(Two, Row);
  ldmatrix(Four, Row);
  stmatrix<Transpose::Yes>(Row, One);
  stmatrix(Row, Two);
  stmatrix<Transpose::Yes>(Row, Four);
  Row.cast<uint32_t>()[1] = Valid;
  sync();
}

// CHECK-LABEL: .entry one(
// CHECK: tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32
KERNEL one() { tcgen05Alloc(fromDynamic<uint32_t>(), 32); }

// CHECK-LABEL: .entry pair(
// CHECK: tcgen05.alloc.cta_group::2.sync.aligned.shared::cta.b32
KERNEL pair() { tcgen05Alloc<2>(fromDynamic<uint32_t>(), 32); }
