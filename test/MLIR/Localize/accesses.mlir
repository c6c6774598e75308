// Ops on generic pointers take their shared forms.
// REQUIRES: numpy, ptxas
// RUN: tilefit-mlir-opt --tilefit %s -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: tilefit-mlir-opt --tilefit-localize %s %{remarks} | FileCheck %s --check-prefix=REMARK
// RUN: %{to-ptx} sm_100a %s > %t.before.ptx
// RUN: %{to-ptx} sm_100a %t.mlir > %t.ptx
// RUN: FileCheck %s --check-prefix=PTX < %t.ptx
// RUN: ptxas -arch=sm_100a %t.ptx -o /dev/null
// RUN: %emulate compare --threads 32 --kernel barriers %t.before.ptx %t.ptx
// RUN: %emulate compare --threads 32 --kernel matrices %t.before.ptx %t.ptx
// RUN: %emulate compare --threads 32 --kernel tensors %t.before.ptx %t.ptx
// RUN: tilefit-mlir-opt --tilefit %t.mlir | diff %t.mlir -

!own = !llvm.ptr<3>
!tile = !llvm.struct<(f32, f32, f32, f32, f32, f32, f32, f32)>
#row = #nvvm.mma_layout<row>
#f32 = #nvvm.mma_type<f32>
gpu.module @m {
  llvm.mlir.global internal @pool() {addr_space = 3 : i32, alignment = 128} : !llvm.array<4096 x i8>

  // CHECK-LABEL: @barriers(
  // PTX-LABEL: .entry barriers(
  llvm.func @barriers(%out: !llvm.ptr) attributes {gpu.kernel, nvvm.kernel} {
    %pool = llvm.mlir.addressof @pool : !own
    %base = llvm.addrspacecast %pool : !own to !llvm.ptr
    %tid = nvvm.read.ptx.sreg.tid.x : i32
    %bar = llvm.getelementptr %base[%tid] : (!llvm.ptr, i32) -> !llvm.ptr, i64
    %two = llvm.mlir.constant(2 : i32) : i32
    %one = llvm.mlir.constant(1 : i32) : i32
    // CHECK: nvvm.mbarrier.init {{.*}} : !llvm.ptr<3>, i32
    // PTX: mbarrier.init.shared
    // REMARK: accesses.mlir:[[@LINE+1]]:{{.*}} [Passed] access-shared
    nvvm.mbarrier.init %bar, %two : !llvm.ptr, i32
    // CHECK: nvvm.cp.async.mbarrier.arrive {{.*}} : !llvm.ptr<3>
    // PTX: cp.async.mbarrier.arrive.shared
    nvvm.cp.async.mbarrier.arrive %bar : !llvm.ptr
    // CHECK: nvvm.mbarrier.arrive.nocomplete {{.*}} : !llvm.ptr<3>
    // PTX: mbarrier.arrive.noComplete.shared
    %early = nvvm.mbarrier.arrive.nocomplete %bar, %one : !llvm.ptr, i32 -> i64
    // CHECK: nvvm.mbarrier.arrive {{.*}} : !llvm.ptr<3>
    %state = nvvm.mbarrier.arrive %bar : !llvm.ptr -> i64
    // CHECK: nvvm.mbarrier.test.wait {{.*}} : !llvm.ptr<3>
    %done = nvvm.mbarrier.test.wait %bar, %state : !llvm.ptr, i64 -> i1
    // CHECK: nvvm.mbarrier.inval {{.*}} : !llvm.ptr<3>
    // PTX: mbarrier.inval.shared
    nvvm.mbarrier.inval %bar : !llvm.ptr
    %slot = llvm.getelementptr %out[%tid] : (!llvm.ptr, i32) -> !llvm.ptr, i32
    %word = llvm.zext %done : i1 to i32
    llvm.store %word, %slot : i32, !llvm.ptr
    llvm.return
  }

  // CHECK-LABEL: @matrices(
  // PTX-LABEL: .entry matrices(
  llvm.func @matrices(%out: !llvm.ptr) attributes {gpu.kernel, nvvm.kernel} {
    %pool = llvm.mlir.addressof @pool : !own
    %base = llvm.addrspacecast %pool : !own to !llvm.ptr
    %tid = nvvm.read.ptx.sreg.tid.x : i32
    %row = llvm.getelementptr %base[%tid] : (!llvm.ptr, i32) -> !llvm.ptr, i128
    %next = llvm.getelementptr %row[512] : (!llvm.ptr) -> !llvm.ptr, i8
    // CHECK: ldmatrix{{.*}} : (!llvm.ptr<3>) -> i32
    // PTX: ldmatrix{{.*}}.shared
    %pair = llvm.call_intrinsic "llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1.b16"(%row) : (!llvm.ptr) -> i32
    // CHECK: stmatrix{{.*}} : (!llvm.ptr<3>, i32) -> ()
    // PTX: stmatrix{{.*}}.shared
    llvm.call_intrinsic "llvm.nvvm.stmatrix.sync.aligned.m8n8.x1.b16.p0"(%next, %pair) : (!llvm.ptr, i32) -> ()
    %stride = llvm.mlir.constant(16 : i32) : i32
    // CHECK: nvvm.wmma.load {{.*}} : (!llvm.ptr<3>)
    // PTX: wmma.load{{.*}}.shared
    %tile = nvvm.wmma.load %base, %stride {eltype = #f32, frag = #nvvm.mma_frag<c>, layout = #row,
      m = 16 : i32, n = 16 : i32, k = 16 : i32} : (!llvm.ptr) -> !tile
    %a = llvm.extractvalue %tile[0] : !tile
    %b = llvm.extractvalue %tile[5] : !tile
    %far = llvm.getelementptr %base[2048] : (!llvm.ptr) -> !llvm.ptr, i8
    // CHECK: nvvm.wmma.store {{.*}} : !llvm.ptr<3>, f32
    // PTX: wmma.store{{.*}}.shared
    nvvm.wmma.store %far, %stride, %a, %b, %a, %b, %a, %b, %a, %b {eltype = #f32, layout = #row,
      m = 16 : i32, n = 16 : i32, k = 16 : i32} : !llvm.ptr, f32, f32, f32, f32, f32, f32, f32, f32
    // CHECK: nvvm.wmma.store {{.*}} : !llvm.ptr, f32
    // REMARK: accesses.mlir:[[@LINE+1]]:{{.*}} [Analysis] access-not-shared
    nvvm.wmma.store %out, %stride, %a, %b, %a, %b, %a, %b, %a, %b {eltype = #f32, layout = #row,
      m = 16 : i32, n = 16 : i32, k = 16 : i32} : !llvm.ptr, f32, f32, f32, f32, f32, f32, f32, f32
    llvm.return
  }

  // CHECK-LABEL: @tensors(
  // PTX-LABEL: .entry tensors(
  llvm.func @tensors(%out: !llvm.ptr) attributes {gpu.kernel, nvvm.kernel} {
    %pool = llvm.mlir.addressof @pool : !own
    %base = llvm.addrspacecast %pool : !own to !llvm.ptr
    %bar = llvm.getelementptr %base[8] : (!llvm.ptr) -> !llvm.ptr, i8
    %columns = llvm.mlir.constant(32 : i32) : i32
    // CHECK: nvvm.tcgen05.alloc {{.*}} : !llvm.ptr<3>, i32
    // PTX: tcgen05.alloc{{.*}}.shared::cta
    nvvm.tcgen05.alloc %base, %columns : !llvm.ptr, i32
    // CHECK: nvvm.tcgen05.commit {{.*}} : !llvm.ptr<3>
    // PTX: tcgen05.commit{{.*}}.shared::cluster
    nvvm.tcgen05.commit %bar : !llvm.ptr
    %address = llvm.load %base : !llvm.ptr -> i32
    llvm.store %address, %out : i32, !llvm.ptr
    %tmem = llvm.inttoptr %address : i32 to !llvm.ptr<6>
    nvvm.tcgen05.dealloc %tmem, %columns : !llvm.ptr<6>, i32
    llvm.return
  }

  // CHECK-LABEL: @kept(
  llvm.func @kept(%given: !llvm.ptr, %rank: i32) attributes {gpu.kernel, nvvm.kernel} {
    %pool = llvm.mlir.addressof @pool : !own
    %base = llvm.addrspacecast %pool : !own to !llvm.ptr
    %peer = nvvm.mapa %base, %rank : !llvm.ptr -> !llvm.ptr
    // CHECK: nvvm.tcgen05.commit {{.*}} : !llvm.ptr{{$}}
    // REMARK: accesses.mlir:[[@LINE+1]]:{{.*}} [Missed] access-peer
    nvvm.tcgen05.commit %peer : !llvm.ptr
    // CHECK: nvvm.mbarrier.inval {{.*}} : !llvm.ptr{{$}}
    // REMARK: accesses.mlir:[[@LINE+1]]:{{.*}} [Missed] access-unproved
    nvvm.mbarrier.inval %given : !llvm.ptr
    llvm.return
  }
}
