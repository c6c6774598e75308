// What must not compile: each line marked below, and nothing else.
// REQUIRES: clang, nvcc
// RUN: not %{clang} -fsyntax-only -ferror-limit=0 -Wno-unused %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error:
// RUN: not %{nvcc} -w -ptx %s -o /dev/null 2>&1 | FileCheck %s --implicit-check-not=error:

#include "Inputs/kernel.cuh"

__device__ void misuse(SharedPtr<float> Near, SharedPtr<uint64_t> Barrier,
                       float *Generic) {
  ClusterSharedPtr<float> Far = mapSharedRank(Near, 1);
  uint32_t Fragment[1];
  // CHECK: errors.cu{{[:(]}}[[@LINE+1]]{{[^ ]*}} error: no {{.*}}conversion
  SharedPtr<float> Implicit = Far;
  // CHECK: errors.cu{{[:(]}}[[@LINE+1]]{{[^ ]*}} error:
  static_cast<SharedPtr<float>>(Far);
  // CHECK: errors.cu{{[:(]}}[[@LINE+1]]{{[^ ]*}} error:
  SharedPtr<const float> Constant = Far.cast<const float>();
  // CHECK: errors.cu{{[:(]}}[[@LINE+1]]{{[^ ]*}} error:
  SharedPtr<float>::fromRaw(Far);
  // CHECK: errors.cu{{[:(]}}[[@LINE+1]]{{[^ ]*}} error:
  SharedPtr<float> Narrowed = Generic;
  // CHECK: errors.cu{{[:(]}}[[@LINE+1]]{{[^ ]*}} error:
  float *Widened = Near;
  // CHECK: errors.cu{{[:(]}}[[@LINE+1]]{{[^ ]*}} error:
  SharedPtr<int> Retyped = Near;
  // CHECK: errors.cu{{[:(]}}[[@LINE+1]]{{[^ ]*}} error:
  tmaLoad(Far, Generic, Barrier, 0);
  // CHECK: errors.cu{{[:(]}}[[@LINE+1]]{{[^ ]*}} error:
  ldmatrix(Fragment, Far);
}
