"""Prints one drain for each op below, which follows an assert and reads the tile.

The tile only fits if its arithmetic rises above that assert.
"""

import sys


def asm(text):
    return (
        f'%x = llvm.inline_asm has_side_effects "{text}", "=r,r" %first : (i32) -> i32'
    )


def on_index(op):
    return f"""%row = arith.index_cast %first : i32 to index
    %columns = arith.index_cast %n : i32 to index
    %result = {op}
    %x = arith.index_cast %result : index to i32"""


BRANCH = """%small = arith.cmpi slt, %first, %n : i32
    %x = scf.if %small -> i32 { scf.yield %first : i32 } else { scf.yield %n : i32 }"""

STAYS = {
    "affine_division": on_index(
        "affine.apply affine_map<(d)[s] -> (d mod s)>(%row)[%columns]"
    ),
    "branch": BRANCH,
    "floor_division": "%x = arith.floordivsi %first, %n : i32",
    "label_for_other_asm": asm("again:"),
    "llvm_remainder": "%x = llvm.urem %first, %n : i32",
    "overwritten_input": asm("add.u32 $1, $1, 4; mov.u32 $0, $1;"),
    "signed_remainder": "%x = arith.remsi %first, %n : i32",
    "unsigned_remainder": "%x = arith.remui %first, %n : i32",
}

RISES = {
    "affine_constant": on_index("affine.apply affine_map<(d) -> (d mod 3)>(%row)"),
    "asm_with_own_register": asm("{ .reg .b32 t; not.b32 t, $1; brev.b32 $0, t; }"),
    "constant_remainder": "%x = arith.remsi %first, %three : i32",
    "dot_product": """%bytes = llvm.bitcast %first : i32 to vector<4xi8>
    %x = nvvm.dot.accumulate.4way %bytes <signed>, %bytes <signed>, %n
      : vector<4xi8>, vector<4xi8>""",
    "llvm_constant_remainder": "%x = llvm.urem %first, %three : i32",
}

print("gpu.module @m {\n  func.func private @report()")
GUARDS = {
    "assert": 'cf.assert %ok, "no columns"',
    "call": "func.call @report() : () -> ()",
}
cases = {"stays": STAYS, "rises": RISES, "branch": {"branch": BRANCH}}[sys.argv[1]]
for name, op in cases.items():
    print(f"""
  gpu.func @{name}(%out: !llvm.ptr<1>, %at: !llvm.ptr<6>, %n: i32, %ok: i1) kernel {{
    %three = arith.constant 3 : i32
    %raw = nvvm.tcgen05.ld %at {{shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>}} : vector<64xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    %first = vector.extract %raw[0] : i32 from vector<64xi32>
    nvvm.tcgen05.fence #nvvm.tcgen05_fence<before>
    {GUARDS[sys.argv[2]]}
    {op}
    %byte = arith.trunci %x : i32 to i8
    llvm.store %byte, %out : i8, !llvm.ptr<1>
    %acc = vector.bitcast %raw : vector<64xi32> to vector<64xf32>
    %half = arith.truncf %acc : vector<64xf32> to vector<64xf16>
    llvm.store %half, %out : vector<64xf16>, !llvm.ptr<1>
    gpu.return
  }}""")
print("}")
