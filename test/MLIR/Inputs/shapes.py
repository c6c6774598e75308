"""Print a drain with the control flow or the vectors that each argument names."""

import sys

F, H = "vector<128xf32>", "vector<128xbf16>"
F2, H2 = "vector<8x16xf32>", "vector<8x16xbf16>"
OUT, TILES = "memref<32x128xbf16>", "memref<32x8x16xbf16>"


def store(x: str, row: str = "%tid") -> str:
    return f"""%half = arith.truncf {x} : {F} to {H}
    vector.store %half, %out[{row}, %c0] : {OUT}, {H}"""


def store_rows(x: str) -> str:
    return f"""%half = arith.truncf {x} : {F2} to {H2}
    vector.transfer_write %half, %tiles[%tid, %c0, %c0] {{in_bounds = [true, true]}}
      : {H2}, {TILES}"""


# The factor is loaded inside the branch, so its pieces have to hand it on.
SCALED = f"""%own = memref.load %in[%tid] : memref<256xf32>
    %factor = vector.broadcast %own : f32 to {F}
    %x = arith.mulf %acc, %factor : {F}
    {store("%x")}"""
ROWS = f"%rows = vector.shape_cast %acc : {F} to {F2}"

BODIES = {
    "rows": f"scf.if %inside {{ {store('%acc')} }}",
    "carried": f"scf.if %inside {{ {SCALED} }}",
    "nested": f"scf.if %inside {{ scf.if %odd {{ {SCALED} }} }}",
    "inverted": f"""cf.cond_br %inside, ^join(%c0 : index), ^arm
    ^arm:
      {SCALED}
      cf.br ^join(%c0 : index)
    ^join(%same: index):""",
    "masked": f"""scf.if %inside {{
      %own = scf.if %odd -> f32 {{
        %loaded = memref.load %in[%tid] : memref<256xf32>
        scf.yield %loaded : f32
      }} else {{ scf.yield %scale : f32 }}
      %floor = vector.broadcast %own : f32 to {F}
      %x = arith.maxnumf %acc, %floor : {F}
      {store("%x")} }}""",
    "explicit": f"""scf.if %inside {{
      %bias = vector.load %in[%c0] : memref<256xf32>, {F}
      %x = math.fma %acc, %splat, %bias : {F}
      {store("%x")} }}""",
    # LLVM may hoist this product out of its short branch, away from its sum.
    "fused": f"""scf.if %inside {{
      %own = memref.load %in[%tid] : memref<256xf32>
      %bias = vector.broadcast %own : f32 to {F}
      %product = arith.mulf %acc, %splat fastmath<contract> : {F}
      %x = arith.addf %product, %bias fastmath<contract> : {F}
      {store("%x")} }}""",
    # This branch is too long for that.
    "long": f"""scf.if %inside {{
      %own = memref.load %in[%tid] : memref<256xf32>
      %bias = vector.broadcast %own : f32 to {F}
      %product = arith.mulf %acc, %splat fastmath<contract> : {F}
      %sum = arith.addf %product, %bias fastmath<contract> : {F}
      %x = arith.subf %sum, %acc : {F}
      {store("%x")} }}""",
    "two_sided": f"""scf.if %inside {{ {SCALED} }}
      else {{ memref.store %scale, %in[%tid] : memref<256xf32> }}""",
    "told": f"""cf.cond_br %inside, ^arm, ^join(%c0 : index)
    ^arm:
      {SCALED}
      cf.br ^join(%tid : index)
    ^join(%way: index):
      memref.store %scale, %in[%way] : memref<256xf32>""",
    "fenced": f"scf.if %inside {{ nvvm.memory.barrier #nvvm.mem_scope<gpu>\n{SCALED} }}",
    # No branch could hand this view on to a later piece.
    "viewed": f"""scf.if %inside {{
      %own = memref.load %in[%tid] : memref<256xf32>
      %bits = arith.bitcast %own : f32 to i32
      %at = arith.index_cast %bits : i32 to index
      %view = memref.subview %out[%at, 0] [1, 128] [1, 1]
        : {OUT} to memref<128xbf16, strided<[1], offset: ?>>
      %factor = vector.broadcast %own : f32 to {F}
      %x = arith.mulf %acc, %factor : {F}
      %half = arith.truncf %x : {F} to {H}
      vector.store %half, %view[%c0] : memref<128xbf16, strided<[1], offset: ?>>, {H}
    }}""",
    "diamond": f"""cf.cond_br %odd, ^own, ^join(%scale : f32)
    ^own:
      %loaded = memref.load %in[%tid] : memref<256xf32>
      cf.br ^join(%loaded : f32)
    ^join(%own: f32):
      %factor = vector.broadcast %own : f32 to {F}
      %x = arith.mulf %acc, %factor : {F}
      cf.cond_br %inside, ^other, ^last(%tid : index)
    ^other:
      %c21 = arith.constant 21 : index
      %flipped = arith.subi %c21, %tid : index
      %c1 = arith.constant 1 : index
      %mirror = arith.subi %flipped, %c1 : index
      cf.br ^last(%mirror : index)
    ^last(%row: index):
      {store("%x", "%row")}""",
    # A loop and a switch lie in the first of two drains.
    "twice": f"""%c1 = arith.constant 1 : index
      cf.br ^loop(%c0, %scale : index, f32)
    ^loop(%at: index, %most: f32):
      %loaded = memref.load %in[%at] : memref<256xf32>
      %more = arith.maxnumf %most, %loaded : f32
      %next = arith.addi %at, %c1 : index
      %again = arith.cmpi ult, %at, %tid : index
      cf.cond_br %again, ^loop(%next, %more : index, f32), ^switch
    ^switch:
      %way = arith.index_cast %tid : index to i32
      cf.switch %way : i32, [default: ^join(%more : f32), 3: ^other, 5: ^other]
    ^other:
      cf.br ^join(%scale : f32)
    ^join(%least: f32):
      %floor = vector.broadcast %least : f32 to {F}
      %first = arith.maxnumf %acc, %floor : {F}
      cf.cond_br %odd, ^arm, ^second
    ^arm:
      {store("%first")}
      cf.br ^second
    ^second:
      %boundary = memref.alloca() : memref<f32>
      %raw2 = nvvm.tcgen05.ld %tmem {{shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>}}
        : vector<128xi32>
      nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
      scf.if %inside {{
        %acc2 = vector.bitcast %raw2 : vector<128xi32> to {F}
        %half2 = arith.truncf %acc2 : {F} to {H}
        vector.store %half2, %tiles[%tid, %c0, %c0] : {TILES}, {H}
      }}""",
    # An `affine` op could not take its index from a branch.
    "affine": f"""affine.for %trip = 0 to 2 {{
      %again = nvvm.tcgen05.ld %tmem {{shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>}}
        : vector<128xi32>
      nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
      %tile = vector.bitcast %again : vector<128xi32> to {F}
      scf.if %inside {{
      %own = memref.load %in[%tid] : memref<256xf32>
      %positive = arith.cmpf ogt, %own, %scale : f32
      scf.if %positive {{
        %at = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%trip)[%tid]
        %before = affine.load %in[%at] : memref<256xf32>
        %floor = vector.broadcast %before : f32 to {F}
        %x = arith.maxnumf %tile, %floor : {F}
        {store("%x")}
        affine.store %before, %in[%at] : memref<256xf32>
      }} }} }}""",
    "exits": f"""cf.cond_br %inside, ^stay, ^leave
    ^leave:
      memref.store %scale, %in[%tid] : memref<256xf32>
      gpu.return
    ^stay:
      {SCALED}""",
    "tile": f"""{ROWS}
      %row = vector.load %in[%c0] : memref<256xf32>, vector<16xf32>
      %bias = vector.broadcast %row : vector<16xf32> to {F2}
      %x = arith.addf %rows, %bias : {F2}
      {store_rows("%x")}""",
    "wired": f"""%tall = vector.shape_cast %acc : {F} to vector<16x8xf32>
      %pairs = vector.shape_cast %tall : vector<16x8xf32> to vector<8x2x8xf32>
      %turned = vector.transpose %pairs, [0, 2, 1] : vector<8x2x8xf32> to vector<8x8x2xf32>
      %rows = vector.shape_cast %turned : vector<8x8x2xf32> to {F2}
      %swapped = vector.shuffle %rows, %rows [1, 0, 2, 3, 13, 12, 6, 7] : {F2}, {F2}
      %one = vector.extract %swapped[2] : vector<16xf32> from {F2}
      %put = vector.insert %one, %swapped[3] : vector<16xf32> into {F2}
      %part = vector.extract_strided_slice %put
        {{offsets = [4, 2], sizes = [2, 8], strides = [1, 1]}} : {F2} to vector<2x8xf32>
      %moved = vector.insert_strided_slice %part, %put
        {{offsets = [5, 7], strides = [1, 1]}} : vector<2x8xf32> into {F2}
      %lane = vector.extract %moved[6, 9] : f32 from {F2}
      %minus = arith.negf %lane : f32
      %x = vector.insert %minus, %moved[7, 1] : f32 into {F2}
      {store_rows("%x")}""",
    # Both ends of the drain are whole vectors of two dimensions.
    "whole": f"""%zeros = arith.constant dense<0.0> : vector<2x16xf32>
      %pair = scf.if %odd -> vector<2x16xf32> {{
        %wide = vector.broadcast %scale : f32 to vector<2x16xf32>
        scf.yield %wide : vector<2x16xf32>
      }} else {{ scf.yield %zeros : vector<2x16xf32> }}
      %floor = vector.shuffle %pair, %zeros [0, 2, 1, 3, 0, 1, 2, 0]
        : vector<2x16xf32>, vector<2x16xf32>
      {ROWS}
      %x = arith.maxnumf %rows, %floor : {F2}
      {store_rows("%x")}
      %tail = vector.extract_strided_slice %half
        {{offsets = [6], sizes = [2], strides = [1]}} : {H2} to vector<2x16xbf16>
      vector.transfer_write %tail, %out[%apart, %c0] {{in_bounds = [false, true]}}
        : vector<2x16xbf16>, {OUT}""",
    "tile_in_branch": f"scf.if %inside {{ {ROWS}\n{store_rows('%rows')} }}",
    # A store that may be out of bounds is not split.
    "clipped": f"""{ROWS}
      %wide = vector.bitcast %rows : {F2} to vector<8x32xbf16>
      vector.transfer_write %wide, %out[%tid, %c0] : vector<8x32xbf16>, {OUT}""",
}

print("gpu.module @m {")
for name in sys.argv[1:]:
    print(f"""
  gpu.func @{name}(%out: {OUT}, %tiles: {TILES}, %in: memref<256xf32>, %scale: f32)
      kernel attributes {{nvvm.maxnreg = 64 : i32, nvvm.reqntid = array<i32: 32, 1, 1>}} {{
    %c0 = arith.constant 0 : index
    %count = arith.constant 21 : index
    %tid = gpu.thread_id x
    %apart = arith.addi %tid, %tid : index
    %inside = arith.cmpi ult, %tid, %count : index
    %odd = arith.index_cast %tid : index to i1
    %splat = vector.broadcast %scale : f32 to {F}
    %zero = arith.constant 0 : i32
    %tmem = llvm.inttoptr %zero : i32 to !llvm.ptr<6>
    %raw = nvvm.tcgen05.ld %tmem {{shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>}}
      : vector<128xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    %acc = vector.bitcast %raw : vector<128xi32> to {F}
    {BODIES[name]}
    gpu.return
  }}""")
print("}")
