// What the CUDA tests need, without the toolkit's headers.

#define KERNEL(REGISTERS)                                                      \
  extern "C" __attribute__((global)) void                                      \
      __attribute__((launch_bounds(128, 512 / REGISTERS)))
#define DEVICE __attribute__((device, always_inline)) inline

extern "C" __attribute__((device)) void
__assertfail(const char *, const char *, unsigned, const char *, unsigned long);

#define ASSERT(CONDITION)                                                      \
  if (!(CONDITION))                                                            \
    __assertfail(#CONDITION, "drain", __LINE__, "kernel", 1);

using Words = unsigned __attribute__((ext_vector_type(4)));

DEVICE unsigned threadId() { return __nvvm_read_ptx_sreg_tid_x(); }

// Each warp reads its own 32 lanes of tensor memory.
DEVICE unsigned warpBase(unsigned base) {
  return base + (threadId() / 32 * 32 << 16);
}

DEVICE void load16(float *v, unsigned address) {
  asm volatile("tcgen05.ld.sync.aligned.32x32b.x16.b32 {%0, %1, %2, %3, %4, "
               "%5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, [%16];"
               : "=f"(v[0]), "=f"(v[1]), "=f"(v[2]), "=f"(v[3]), "=f"(v[4]),
                 "=f"(v[5]), "=f"(v[6]), "=f"(v[7]), "=f"(v[8]), "=f"(v[9]),
                 "=f"(v[10]), "=f"(v[11]), "=f"(v[12]), "=f"(v[13]),
                 "=f"(v[14]), "=f"(v[15])
               : "r"(address));
}

DEVICE void waitForLoads() {
  asm volatile("tcgen05.wait::ld.sync.aligned;" ::: "memory");
}

DEVICE unsigned narrow(float low, float high) {
  unsigned pair;
  asm volatile("cvt.rn.bf16x2.f32 %0, %1, %2;"
               : "=r"(pair)
               : "f"(high), "f"(low));
  return pair;
}

DEVICE Words narrow8(const float *v) {
  return {narrow(v[0], v[1]), narrow(v[2], v[3]), narrow(v[4], v[5]),
          narrow(v[6], v[7])};
}
