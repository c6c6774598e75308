// What the compilers make of a kernel with nothing to rewrite comes out byte
// for byte.
// REQUIRES: nvcc, clang
// DEFINE: %{same} = -o %t.ptx && tilefit opt --no-localize %t.ptx | cmp - %t.ptx
// RUN: nvcc -ptx -arch=sm_75 -G -rdc=true %s %{same}
// RUN: nvcc -ptx -arch=sm_120a -lineinfo %s %{same}
// RUN: clang --cuda-device-only -nocudainc -nocudalib -w -S -g -O0 \
// RUN:   --cuda-gpu-arch=sm_90a --cuda-feature=+ptx88 %s %{same}

#define DEVICE __attribute__((device))

struct Shape {
  DEVICE virtual float area(float Side) const { return Side * Side; }
};
struct Disc : Shape {
  DEVICE float area(float Side) const override { return 3.14f * Side * Side; }
};

DEVICE int fibonacci(int N) {
  return N < 2 ? N : fibonacci(N - 1) + fibonacci(N - 2);
}

DEVICE int (*Pointer)(int) = fibonacci;
DEVICE const char *Name = "a \"name\"\\";
__attribute__((constant)) double Table[3] = {1e-300, -0.0, 2};

__attribute__((global)) void kernel(const Shape *Given, double *Out, int N) {
  Disc Own;
  switch (N) {
  case 0:
    Out[0] = Given->area(2) + Own.area(N);
    break;
  case 1:
    Out[1] = Pointer(N);
    break;
  case 2:
    Out[2] = Table[N] + Name[N];
    break;
  case 3:
    asm volatile("{ .reg .pred p; again: setp.eq.u32 p, %0, 0; @p bra again; }"
                 :
                 : "r"(N));
  }
}
