// A copy in its cluster form, which is a syscall on sm_120. It is only
// compiled, so nothing waits for it.
__device__ inline void fetch(void *To, const void *From, void *Full) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::"
               "bytes [%0], [%1], 512, [%2];" ::"r"(
                   unsigned(__cvta_generic_to_shared(To))),
               "l"(From), "r"(unsigned(__cvta_generic_to_shared(Full)))
               : "memory");
#endif
}
