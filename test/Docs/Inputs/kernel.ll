target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out) "target-cpu"="sm_120a" {
  store i32 1, ptr addrspace(1) %out
  ret void
}
