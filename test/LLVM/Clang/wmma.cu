// A double-buffered wmma loop. ptxas makes LDSM of a fragment load only if that
// says .shared, which clang's never does by itself.
// REQUIRES: clang, ptxas, cuobjdump, nvdisasm, numpy
// DEFINE: %{flags} = %{device} --cuda-gpu-arch=sm_90a -O3 %s
// RUN: clang %{flags} -o %t.stock.ptx
// RUN: ptxas -arch=sm_90a %t.stock.ptx -o %t.cubin && cuobjdump -sass %t.cubin | FileCheck %s --check-prefix=STOCK --implicit-check-not=LDSM

// RUN: %tilefit-clang %{flags} -Rpass=tilefit -o %t.plugin.ptx 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: FileCheck %s --implicit-check-not=m16n16k16.f16 --implicit-check-not=cvta.shared < %t.plugin.ptx
// RUN: ptxas -arch=sm_90a %t.plugin.ptx -o %t.cubin && cuobjdump -sass %t.cubin | FileCheck %s --check-prefix=SASS --implicit-check-not=LD.E
// RUN: %emulate compare %t.stock.ptx %t.plugin.ptx --threads 32

// RUN: tilefit opt %t.stock.ptx -o %t.tool.ptx
// RUN: FileCheck %s --implicit-check-not=m16n16k16.f16 --implicit-check-not=cvta.shared < %t.tool.ptx
// RUN: ptxas -arch=sm_90a %t.tool.ptx -o %t.cubin && cuobjdump -sass %t.cubin | FileCheck %s --check-prefix=SASS --implicit-check-not=LD.E
// RUN: %emulate compare %t.stock.ptx %t.tool.ptx --threads 32

// CHECK: wmma.load.a.sync.aligned.row.m16n16k16.shared.f16
// CHECK: wmma.load.b.sync.aligned.col.m16n16k16.shared.f16
// STOCK: LD.E
// SASS: LDSM

extern "C" __attribute__((global)) void product(const char *In, float *Out,
                                                int Steps) {
  __attribute__((shared, aligned(128))) int Tiles[2][2][256];
  int Lane = __nvvm_read_ptx_sreg_tid_x();
  float Sum[8] = {};
#pragma unroll 1
  for (int Step = 0; Step < Steps; ++Step) {
    auto &Stage = Tiles[Step & 1];
    __nvvm_cp_async_cg_shared_global_16(
        (__attribute__((address_space(3))) void *)&Stage[0][4 * Lane],
        (const __attribute__((address_space(1))) void *)(In + 512 * Step +
                                                         16 * Lane));
    __nvvm_cp_async_wait_all();
    __syncthreads();
#pragma unroll
    for (int K = 0; K < 2; ++K) {
      int A[8], B[8];
      // One remark for each line, however often it is unrolled.
      // REMARK: wmma.cu:[[@LINE+3]]:7: remark: wmma.load takes the shared form
      // REMARK: wmma.cu:[[@LINE+3]]:7: remark: wmma.load takes the shared form
      // REMARK-NOT: remark: wmma
      __hmma_m16n16k16_ld_a(A, &Stage[0][8 * K], 32, 0);
      __hmma_m16n16k16_ld_b(B, &Stage[1][8 * K], 32, 1);
      __hmma_m16n16k16_mma_f32f32(Sum, A, B, Sum, 1, 0);
    }
  }
  __hmma_m16n16k16_st_c_f32(Out, Sum, 16, 0);
}
