// Each thread walks down many columns. LLVM unrolls the inner loop, and hoists
// the offset of each column out of the outer one.
gpu.module @evictions {
  gpu.func @offsets(%in: !llvm.ptr<1>, %out: !llvm.ptr<1>, %trips: i32, %stride: i64) kernel
      attributes {nvvm.maxnreg = 40 : i32} {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %columns = arith.constant 48 : i32
    %c5 = arith.constant 5 : i32
    %c33 = arith.constant 33 : i32
    %c37 = arith.constant 37 : i32
    %mask = arith.constant 1023 : i32
    %block = nvvm.read.ptx.sreg.ctaid.x : i32
    %size = nvvm.read.ptx.sreg.ntid.x : i32
    %own = nvvm.read.ptx.sreg.tid.x : i32
    %first = arith.muli %block, %size : i32
    %thread = arith.addi %first, %own : i32
    %result = scf.for %trip = %c0 to %trips step %c1 iter_args(%outer = %thread) -> i32 : i32 {
      %wide = arith.extui %trip : i32 to i64
      %down = arith.muli %wide, %stride : i64
      %row = llvm.getelementptr %in[%down] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i8
      %next = scf.for %i = %c0 to %columns step %c1 iter_args(%sum = %outer) -> i32 : i32 {
        %skew = arith.muli %i, %c37 : i32
        %mixed = arith.addi %thread, %skew : i32
        %high = arith.shrui %mixed, %c5 : i32
        %spread = arith.xori %mixed, %high : i32
        %column = arith.andi %spread, %mask : i32
        %at = llvm.getelementptr %row[%column] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
        %value = llvm.load %at : !llvm.ptr<1> -> i32
        %scaled = arith.muli %sum, %c33 : i32
        %added = arith.addi %scaled, %value : i32
        scf.yield %added : i32
      } {loop_annotation = #llvm.loop_annotation<unroll = <full = true>>}
      scf.yield %next : i32
    } {loop_annotation = #llvm.loop_annotation<unroll = <disable = true>>}
    %to = llvm.getelementptr %out[%thread] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
    llvm.store %result, %to : i32, !llvm.ptr<1>
    gpu.return
  }
}
