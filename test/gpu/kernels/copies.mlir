// The kernels of copies.cu in MLIR. `helpers` passes generic pointers to nvvm
// ops, and `typed` passes workgroup memrefs to nvgpu ops.
!bars = !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>>
!box1 = memref<256xi32, 3>
!box2 = memref<16x16xi32, 3>
!box3 = memref<4x4x16xi32, 3>
!box4 = memref<4x2x2x16xi32, 3>
!box5 = memref<2x2x2x2x16xi32, 3>
!map1 = !nvgpu.tensormap.descriptor<tensor = !box1, swizzle = none, l2promo = none, oob = zero, interleave = none>
!map2 = !nvgpu.tensormap.descriptor<tensor = !box2, swizzle = none, l2promo = none, oob = zero, interleave = none>
!map3 = !nvgpu.tensormap.descriptor<tensor = !box3, swizzle = none, l2promo = none, oob = zero, interleave = none>
!map4 = !nvgpu.tensormap.descriptor<tensor = !box4, swizzle = none, l2promo = none, oob = zero, interleave = none>
!map5 = !nvgpu.tensormap.descriptor<tensor = !box5, swizzle = none, l2promo = none, oob = zero, interleave = none>

module attributes {gpu.container_module} {
  gpu.module @copies {
    memref.global "private" @box : !box1 {alignment = 128 : i64}
    llvm.mlir.global private @words() {addr_space = 3 : i32, alignment = 128 : i64} : !llvm.array<256 x i32>
    llvm.mlir.global private @filled() {addr_space = 3 : i32, alignment = 8 : i64} : i64

    llvm.func internal @copyThroughHelper(%box: !llvm.ptr, %bar: !llvm.ptr, %map: !llvm.ptr,
        %source: !llvm.ptr, %request: !llvm.ptr, %mode: i32) attributes {no_inline} {
      %to = llvm.addrspacecast %box : !llvm.ptr to !llvm.ptr<7>
      %filled = llvm.addrspacecast %bar : !llvm.ptr to !llvm.ptr<3>
      %words = llvm.load %request {alignment = 4 : i64} : !llvm.ptr -> !llvm.array<5 x i32>
      %c0 = llvm.extractvalue %words[0] : !llvm.array<5 x i32>
      %c1 = llvm.extractvalue %words[1] : !llvm.array<5 x i32>
      %c2 = llvm.extractvalue %words[2] : !llvm.array<5 x i32>
      %c3 = llvm.extractvalue %words[3] : !llvm.array<5 x i32>
      %c4 = llvm.extractvalue %words[4] : !llvm.array<5 x i32>
      llvm.switch %mode : i32, ^bulk [
        1: ^rank1, 2: ^rank2, 3: ^rank3, 4: ^rank4, 5: ^rank5, 6: ^im2col
      ]
    ^rank1:
      nvvm.cp.async.bulk.tensor.shared.cluster.global %to, %map, %filled, box[%c0] : !llvm.ptr<7>, !llvm.ptr
      llvm.return
    ^rank2:
      nvvm.cp.async.bulk.tensor.shared.cluster.global %to, %map, %filled, box[%c0, %c1] : !llvm.ptr<7>, !llvm.ptr
      llvm.return
    ^rank3:
      nvvm.cp.async.bulk.tensor.shared.cluster.global %to, %map, %filled, box[%c0, %c1, %c2] : !llvm.ptr<7>, !llvm.ptr
      llvm.return
    ^rank4:
      nvvm.cp.async.bulk.tensor.shared.cluster.global %to, %map, %filled, box[%c0, %c1, %c2, %c3] : !llvm.ptr<7>, !llvm.ptr
      llvm.return
    ^rank5:
      nvvm.cp.async.bulk.tensor.shared.cluster.global %to, %map, %filled, box[%c0, %c1, %c2, %c3, %c4] : !llvm.ptr<7>, !llvm.ptr
      llvm.return
    ^im2col:
      %offset = llvm.trunc %c3 : i32 to i16
      nvvm.cp.async.bulk.tensor.shared.cluster.global %to, %map, %filled, box[%c0, %c1, %c2] im2col[%offset]
          {mode = #nvvm.tma_load_mode<im2col>} : !llvm.ptr<7>, !llvm.ptr
      llvm.return
    ^bulk:
      %bytes = llvm.mlir.constant(1024 : i32) : i32
      %at = llvm.getelementptr %source[%c0] : (!llvm.ptr, i32) -> !llvm.ptr, i32
      %from = llvm.addrspacecast %at : !llvm.ptr to !llvm.ptr<1>
      nvvm.cp.async.bulk.shared.cluster.global %to, %from, %filled, %bytes : !llvm.ptr<7>, !llvm.ptr<1>
      llvm.return
    }

    llvm.func internal @writeOut(%out: !llvm.ptr, %word: i32) {
      %size = nvvm.read.ptx.sreg.ntid.x : i32
      %block = nvvm.read.ptx.sreg.ctaid.x : i32
      %thread = nvvm.read.ptx.sreg.tid.x : i32
      %first = llvm.mul %block, %size : i32
      %index = llvm.add %first, %thread : i32
      %at = llvm.getelementptr %out[%index] : (!llvm.ptr, i32) -> !llvm.ptr, i32
      llvm.store %word, %at : i32, !llvm.ptr
      llvm.return
    }

    gpu.func @helpers(%map: !llvm.ptr, %source: !llvm.ptr, %requests: !llvm.ptr, %out: !llvm.ptr, %mode: i32) kernel {
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %bytes = arith.constant 1024 : i32
      %ticks = arith.constant 10000000 : i32
      %thread = nvvm.read.ptx.sreg.tid.x : i32
      %leads = arith.cmpi eq, %thread, %zero : i32
      %box = llvm.mlir.addressof @words : !llvm.ptr<3>
      %filled = llvm.mlir.addressof @filled : !llvm.ptr<3>
      scf.if %leads {
        nvvm.mbarrier.init %filled, %one : !llvm.ptr<3>, i32
        nvvm.fence.proxy {kind = #nvvm.proxy_kind<async.shared>, space = #nvvm.shared_space<cta>}
      }
      gpu.barrier
      scf.if %leads {
        nvvm.mbarrier.arrive.expect_tx %filled, %bytes : !llvm.ptr<3>, i32
        %block = nvvm.read.ptx.sreg.ctaid.x : i32
        %request = llvm.getelementptr %requests[%block] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.array<5 x i32>
        %to = llvm.addrspacecast %box : !llvm.ptr<3> to !llvm.ptr
        %bar = llvm.addrspacecast %filled : !llvm.ptr<3> to !llvm.ptr
        llvm.call @copyThroughHelper(%to, %bar, %map, %source, %request, %mode)
            : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, i32) -> ()
      }
      nvvm.mbarrier.try_wait.parity %filled, %zero, %ticks : !llvm.ptr<3>, i32, i32
      %at = llvm.getelementptr %box[%thread] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
      %word = llvm.load %at : !llvm.ptr<3> -> i32
      llvm.call @writeOut(%out, %word) : (!llvm.ptr, i32) -> ()
      gpu.return
    }

    // nvgpu has tiled copies only.
    gpu.func @typed(%map: !llvm.ptr, %source: !llvm.ptr, %requests: !llvm.ptr, %out: !llvm.ptr, %mode: i32) kernel {
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %bytes = arith.constant 1024 : index
      %ticks = arith.constant 10000000 : index
      %even = arith.constant false
      %thread = gpu.thread_id x
      %leads = arith.cmpi eq, %thread, %zero : index
      %box1 = memref.get_global @box : !box1
      %filled = nvgpu.mbarrier.create -> !bars
      scf.if %leads {
        nvgpu.mbarrier.init %filled[%zero], %one : !bars
        nvvm.fence.proxy {kind = #nvvm.proxy_kind<async.shared>, space = #nvvm.shared_space<cta>}
      }
      gpu.barrier
      scf.if %leads {
        nvgpu.mbarrier.arrive.expect_tx %filled[%zero], %bytes : !bars
        %block = nvvm.read.ptx.sreg.ctaid.x : i32
        %request = llvm.getelementptr %requests[%block] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.array<5 x i32>
        %words = llvm.load %request {alignment = 4 : i64} : !llvm.ptr -> !llvm.array<5 x i32>
        %c0 = llvm.extractvalue %words[0] : !llvm.array<5 x i32>
        %c1 = llvm.extractvalue %words[1] : !llvm.array<5 x i32>
        %c2 = llvm.extractvalue %words[2] : !llvm.array<5 x i32>
        %c3 = llvm.extractvalue %words[3] : !llvm.array<5 x i32>
        %c4 = llvm.extractvalue %words[4] : !llvm.array<5 x i32>
        %i0 = arith.index_cast %c0 : i32 to index
        %i1 = arith.index_cast %c1 : i32 to index
        %i2 = arith.index_cast %c2 : i32 to index
        %i3 = arith.index_cast %c3 : i32 to index
        %i4 = arith.index_cast %c4 : i32 to index
        %rank = arith.index_cast %mode : i32 to index
        scf.index_switch %rank
        case 1 {
          %map1 = builtin.unrealized_conversion_cast %map : !llvm.ptr to !map1
          nvgpu.tma.async.load %map1[%i0], %filled[%zero] to %box1 : !map1, !bars -> !box1
          scf.yield
        }
        case 2 {
          %box2 = memref.reinterpret_cast %box1 to offset: [0], sizes: [16, 16], strides: [16, 1] : !box1 to !box2
          %map2 = builtin.unrealized_conversion_cast %map : !llvm.ptr to !map2
          nvgpu.tma.async.load %map2[%i0, %i1], %filled[%zero] to %box2 : !map2, !bars -> !box2
          scf.yield
        }
        case 3 {
          %box3 = memref.reinterpret_cast %box1 to offset: [0], sizes: [4, 4, 16], strides: [64, 16, 1] : !box1 to !box3
          %map3 = builtin.unrealized_conversion_cast %map : !llvm.ptr to !map3
          nvgpu.tma.async.load %map3[%i0, %i1, %i2], %filled[%zero] to %box3 : !map3, !bars -> !box3
          scf.yield
        }
        case 4 {
          %box4 = memref.reinterpret_cast %box1 to offset: [0], sizes: [4, 2, 2, 16], strides: [64, 32, 16, 1] : !box1 to !box4
          %map4 = builtin.unrealized_conversion_cast %map : !llvm.ptr to !map4
          nvgpu.tma.async.load %map4[%i0, %i1, %i2, %i3], %filled[%zero] to %box4 : !map4, !bars -> !box4
          scf.yield
        }
        default {
          %box5 = memref.reinterpret_cast %box1 to offset: [0], sizes: [2, 2, 2, 2, 16], strides: [128, 64, 32, 16, 1] : !box1 to !box5
          %map5 = builtin.unrealized_conversion_cast %map : !llvm.ptr to !map5
          nvgpu.tma.async.load %map5[%i0, %i1, %i2, %i3, %i4], %filled[%zero] to %box5 : !map5, !bars -> !box5
          scf.yield
        }
      }
      nvgpu.mbarrier.try_wait.parity %filled[%zero], %even, %ticks : !bars
      %word = memref.load %box1[%thread] : !box1
      llvm.call @writeOut(%out, %word) : (!llvm.ptr, i32) -> ()
      gpu.return
    }
  }
}
