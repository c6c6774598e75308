"""Print a random drain: wide arithmetic, rewiring, control flow and hazards."""

import random
import sys

rng = random.Random(int(sys.argv[1]))
lines = []
N = rng.choice([32, 64])
LOADS = 192 // N
F, H, RAW = (f"vector<{N}x{element}>" for element in ("f32", "bf16", "i32"))
HALF = f"vector<{N // 2}xf32>"
OUT = "memref<32x192xbf16>"
flags = rng.choice(["", "fastmath<contract>"])


def op(text):
    lines.append(f"%v{len(lines)} = {text}")
    return f"%v{len(lines) - 1}"


def index(number):
    return op(f"arith.constant {number} : index")


def scale(x):
    splat = op(f"vector.broadcast %scale : f32 to {F}")
    return op(f"arith.mulf {x}, {splat} {flags} : {F}")


def bias(x):
    row = op(f"vector.load %bias[{index(rng.randrange(4) * N)}] : memref<256xf32>, {F}")
    return op(f"arith.addf {x}, {row} {flags} : {F}")


def multiply_add(x):
    return bias(scale(x))


def table(x):
    values = [rng.randrange(1, 99) / 8 for _ in range(N)]
    constant = op(f"arith.constant dense<{values}> : {F}")
    return op(f"llvm.fsub {x}, {constant} : {F}")


def relu(x):
    zero = op(f"arith.constant dense<0.0> : {F}")
    positive = op(f"arith.cmpf ogt, {x}, {zero} : {F}")
    return op(f"arith.select {positive}, {x}, {zero} : vector<{N}xi1>, {F}")


def fma(x):
    return op(f"vector.fma {x}, {x}, {x} : {F}")


def swap_pairs(x):
    return op(f"vector.shuffle {x}, {x} {[lane ^ 1 for lane in range(N)]} : {F}, {F}")


def swap_halves(x):
    # MLIR's pipeline cannot lower strided slices, so a reference does without.
    if "--reference" in sys.argv:
        mask = [lane ^ N // 2 for lane in range(N)]
        return op(f"vector.shuffle {x}, {x} {mask} : {F}, {F}")
    y = x
    for start in (0, N // 2):
        where = f"offsets = [{start}], sizes = [{N // 2}], strides = [1]"
        half = op(f"vector.extract_strided_slice {x} {{{where}}} : {F} to {HALF}")
        where = f"offsets = [{N // 2 - start}], strides = [1]"
        y = op(f"vector.insert_strided_slice {half}, {y} {{{where}}} : {HALF} into {F}")
    return y


def move_lane(x):
    lane = op(f"vector.extract {x}[{rng.randrange(N)}] : f32 from {F}")
    lane = op(f"arith.negf {lane} : f32")
    return op(f"vector.insert {lane}, {x}[{rng.randrange(N)}] : f32 into {F}")


def branch(x):
    factor = op(
        "scf.if %odd -> f32 {\n"
        "%own = memref.load %bias[%tid] : memref<256xf32>\n"
        "scf.yield %own : f32 } else { scf.yield %scale : f32 }"
    )
    splat = op(f"vector.broadcast {factor} : f32 to {F}")
    return op(f"arith.maxnumf {x}, {splat} : {F}")


def hazard():
    if rng.random() < 0.5:
        lines.append("gpu.barrier")
    elif rng.random() < 0.5:
        lines.append("nvvm.tcgen05.st %tmem, %lane {shape = #shape} : i32")
        lines.append("nvvm.tcgen05.wait #nvvm.tcgen05_wait<store>")


steps = [scale, bias, multiply_add, table, relu, fma]
steps += [swap_pairs, swap_halves, move_lane, branch]
steps = rng.choices(steps, k=rng.randrange(1, 5))
tile = []
for load in range(LOADS):
    at = op(f"llvm.getelementptr %tmem[{load * N}] : (!tmem) -> !tmem, i8")
    tile.append(op(f"nvvm.tcgen05.ld {at} {{shape = #shape}} : {RAW}"))
lines.append("nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>")
if rng.random() < 0.4:
    hazard()
tile = [op(f"vector.bitcast {x} : {RAW} to {F}") for x in tile]
for step in steps:
    tile = [step(x) for x in tile]
tile = [op(f"arith.truncf {x} : {F} to {H}") for x in tile]
order = list(range(LOADS))
if rng.random() < 0.3:
    rng.shuffle(order)
for load in order:
    # Some stores overlap, and so have to keep their order.
    column = index(load * N - (8 if load and rng.random() < 0.2 else 0))
    lines.append(f"vector.store {tile[load]}, %out[%tid, {column}] : {OUT}, {H}")

body = "\n".join(lines)
if rng.random() < 0.3:
    body = f"scf.for %i = %c0 to %c2 step %c1 {{\n{body}\n}}"
print(f"""
!tmem = !llvm.ptr<6>
#shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>
gpu.module @m {{
gpu.func @k(%out: {OUT}, %bias: memref<256xf32> {{llvm.noalias}}, %scale: f32) kernel
    attributes {{nvvm.reqntid = array<i32: 32, 1, 1>}} {{
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%zero = arith.constant 0 : i32
%tmem = llvm.inttoptr %zero : i32 to !tmem
%tid = gpu.thread_id x
%lane = arith.index_cast %tid : index to i32
%odd = arith.trunci %lane : i32 to i1
{body}
gpu.return
}} }}""")
