// Host code is left alone, even where it reads like PTX.
// REQUIRES: clang
// DEFINE: %{host} = --cuda-host-only -nocudainc -nocudalib -Wno-unknown-cuda-version -cuid=test -Rpass=tilefit -Rpass-missed=tilefit -O2 -S -emit-llvm %s
// RUN: clang %{host} -o %t.ll
// RUN: %tilefit-clang %{host} -o %t.new.ll 2>&1 | count 0
// RUN: diff %t.ll %t.new.ll
// RUN: FileCheck %s < %t.new.ll
// CHECK: addrspacecast ptr {{.*}} to ptr addrspace(3)
// CHECK: mbarrier.inval.b64

using Shared = __attribute__((address_space(3))) char;

Shared *host(Shared *Typed) {
  Shared *Result = (Shared *)(char *)((unsigned long)(char *)Typed ^ 16);
  asm volatile("mbarrier.inval.b64 [%0];" ::"r"((char *)Typed), "r"(Result));
  return Result;
}
