"""A list of programs as one module of PTX, or of LLVM IR."""

import random
import re
from itertools import count

from .operations import OPERATIONS
from .program import FRAME_BYTES, VARIABLES, Program, Value

COPY = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"

# Each means of synchronising with a peer, in PTX and in LLVM IR.
SIGNS = {
    "barrier": (
        "barrier.cluster.arrive; barrier.cluster.wait;",
        "call void @llvm.nvvm.barrier.cluster.wait()",
    ),
    "register": (
        "mov.u32 %w0, %nclusterid.x;",
        "call i32 @llvm.nvvm.read.ptx.sreg.nclusterid.x()",
    ),
    "atomic": (
        "atom.global.add.u32 %w0, [box+8], 1;",
        "atomicrmw add ptr addrspace(1) @box, i32 0 monotonic",
    ),
    "volatile": (
        "ld.volatile.global.u32 %w0, [box+8];",
        "load volatile i32, ptr addrspace(1) @box",
    ),
    "acquire": (
        "ld.acquire.gpu.global.u32 %w0, [box+8];",
        "load atomic i32, ptr addrspace(1) @box acquire, align 4",
    ),
    "block atomic": (
        "atom.cta.add.u32 %w0, [box+8], 1;",
        "call i32 @llvm.nvvm.atomic.add.gen.i.cta(ptr addrspace(1) @box, i32 0)",
    ),
    "scope": (
        "ld.acquire.cluster.shared.u32 %w0, [ready];",
        'load atomic i32, ptr addrspace(3) @ready syncscope("cluster") acquire, align 4',
    ),
    "fence": ("membar.gl;", "fence seq_cst"),
    "call": ("call meet;", "call void @meet()"),
}


def format_operand(operand):
    return operand.name if isinstance(operand, Value) else str(operand)


class Writer:
    def __init__(self, programs: list[Program]) -> None:
        self.lines = [self.HEADER]
        self.labels = count()
        # For each call, its place among its function's calls.
        self.ordinals = {}
        for program in programs:
            self.random = random.Random(program.functions[0].name)
            for function in program.functions:
                self.calls = count()
                self.function(function, program.cluster)
        self.text = "\n".join(self.lines) + "\n"

    def put(self, *lines):
        self.lines += lines

    def label(self):
        return f"L{next(self.labels)}"

    def block(self, block):
        for s in block.statements:
            if s.kind == "call":
                self.ordinals[id(s)] = next(self.calls)
            self.statement(
                s, s.result and s.result.name, [*map(format_operand, s.operands)]
            )


class PTXWriter(Writer):
    HEADER = (
        ".version 8.8\n.target sm_120a\n.address_size 64\n"
        + "".join(f".shared .align 1024 .b8 {v}[8192];\n" for v in VARIABLES)
        + ".shared .align 8 .b64 ready;\n.global .align 16 .b8 box[16];\n"
        ".extern .func poke(.param .b64 a, .param .b32 b);\n.extern .func meet();"
    )

    def function(self, f, cluster):
        names = [f"{f.name}_{letter}" for letter in "abc"]
        pairs = [*zip(f.parameters, names, strict=True)]
        parameters = ", ".join(f".param .b{p.bits} {name}" for p, name in pairs)
        if f.linkage == "kernel":
            limit = ".maxclusterrank 1 " * (cluster == 1)
            self.put(f".visible .entry {f.name}({parameters}) {limit}{{")
        else:
            linkage = "" if f.linkage == "internal" else f".{f.linkage} "
            self.put(f"{linkage}.func (.param .b32 out) {f.name}({parameters}) {{")
        self.put(
            f".local .align 16 .b8 frame[{FRAME_BYTES}];",
            f".reg .pred %p; .reg .b64 %at, {f.frame.name}; .reg .b32 %w<4>;",
            f"cvta.local.u64 {f.frame.name}, frame;",
        )
        for p, name in pairs:
            self.put(
                f".reg .b{p.bits} {p.name}; ld.param.b{p.bits} {p.name}, [{name}];"
            )
        self.block(f.body)
        if f.linkage != "kernel":
            self.put(f"st.param.b32 [out], {f.body.result.name};")
        self.put("ret;", "}")

    def place(self, s, base, index):
        if index == "0":
            return f"[{base}+{s.detail}]"
        self.put(f"mad.wide.u32 %at, {index}, 8, {base};")
        return f"[%at+{s.detail}]"

    def arguments(self, operands):
        self.put("{")
        for i, operand in enumerate(operands):
            bits = 32 if i else 64
            self.put(f".param .b{bits} a{i}; st.param.b{bits} [a{i}], {operand};")

    def statement(self, s, r, operands):
        if r:
            self.put(f".reg .b{s.result.bits} {r};")
        match s.kind, operands:
            case "variable", _:
                self.put(f"mov.u32 {r}, {s.detail};")
            case "rank", _:
                self.put(f"mov.u32 {r}, %cluster_ctarank;")
            case "store", [base, index, value]:
                at = self.place(s, base, index)
                self.put(f"st.b{s.operands[2].bits} {at}, {value};")
            case "load", [base, index]:
                self.put(f"ld.b{s.result.bits} {r}, {self.place(s, base, index)};")
            case "move", [target, source]:
                to, start, size = s.detail
                shape, data = {
                    4: ("b32", "%w0"),
                    8: ("b64", "%at"),
                    16: ("v4.b32", "{%w0, %w1, %w2, %w3}"),
                }[size]
                self.put(f"ld.{shape} {data}, [{source}+{start}];")
                self.put(f"st.{shape} [{target}+{to}], {data};")
            case "post", [value]:
                self.put(f"st.global.b32 [box], {value};")
            case "fetch", _:
                self.put(f"ld.global.b32 {r}, [box];")
            case "poke", _:
                self.arguments(operands)
                self.put("call poke, (a0, a1);", "}")
            case "call", _:
                callee, by_pointer = s.detail
                self.arguments(operands)
                call = f"call (got), {callee.name}, (a0, a1, a2);"
                if by_pointer:
                    self.put(
                        f"mov.u64 %at, {callee.name};",
                        "shape: .callprototype (.param .b32 _) _"
                        " (.param .b64 _, .param .b32 _, .param .b32 _);",
                    )
                    call = "call (got), %at, (a0, a1, a2), shape;"
                self.put(".param .b32 got;", call, f"ld.param.b32 {r}, [got];", "}")
            case "if", [condition]:
                other, end = self.label(), self.label()
                self.put(f"setp.eq.u32 %p, {condition}, 0; @%p bra {other};")
                for block, tail in zip(
                    s.detail, [f"bra {end};\n{other}:", f"{end}:"], strict=True
                ):
                    self.block(block)
                    self.put(f"mov.b32 {r}, {block.result.name};", tail)
            case "loop", [rounds, first]:
                top, carried = self.label(), s.detail.carried.name
                self.put(
                    f".reg .b32 {carried}, %{top}; mov.b32 %{top}, {rounds};",
                    f"mov.b32 {r}, {first};\n{top}: mov.b32 {carried}, {r};",
                )
                self.block(s.detail)
                self.put(
                    f"mov.b32 {r}, {s.detail.result.name}; sub.u32 %{top}, %{top}, 1;",
                    f"setp.ne.u32 %p, %{top}, 0; @%p bra {top};",
                )
            case "repeat", _:
                block, counters, nexts, again = s.detail
                top = self.label()
                for counter, first in zip(counters, operands, strict=True):
                    self.put(
                        f".reg .b32 {counter.name}; mov.b32 {counter.name}, {first};"
                    )
                self.put(f"{top}:")
                self.block(block)
                for counter, value in zip(counters, nexts, strict=True):
                    self.put(f"mov.b32 {counter.name}, {value.name};")
                self.put(f"setp.ne.u32 %p, {again.name}, 0; @%p bra {top};")
                self.put(f"mov.b32 {r}, {counters[0].name};")
            case "sign", _:
                self.put(SIGNS[s.detail][0])
            case "copy", [address]:
                self.put(f"{COPY} [{address}], [box], {s.detail}, [ready];")
            case _:
                self.put(OPERATIONS[s.kind].ptx.format(r, *operands))

    @staticmethod
    def read(text):
        """For each function: its callees in order, and the tags of its CTA-form copies."""
        functions = {}
        for part in re.split(r"\.entry|\.func \(.*?\)", text)[1:]:
            callees = re.findall(r"call \(got\), (\S+),", part)
            tags = re.findall(r"bulk\.shared::cta\..*\], (\d+),", part)
            functions[re.search(r"\w+", part)[0]] = callees, set(map(int, tags))
        return functions


class LLVMWriter(Writer):
    HEADER = (
        'target triple = "nvptx64-nvidia-cuda"\n'
        + "".join(
            f"@{v} = internal addrspace(3) global [8192 x i8] undef, align 1024\n"
            for v in VARIABLES
        )
        + "@ready = internal addrspace(3) global i64 undef, align 8\n"
        "@box = addrspace(1) global [16 x i8] zeroinitializer, align 16\n"
        "declare void @poke(ptr, i32)\ndeclare void @meet()\n"
        'attributes #0 = { "target-cpu"="sm_120a" "target-features"="+ptx88" }'
    )

    def function(self, f, cluster):
        parameters = ", ".join(
            f"{'ptr' if p.bits == 64 else 'i32'} {p.name}" for p in f.parameters
        )
        head = {"kernel": "ptx_kernel void", "visible": "i32"}
        head = head.get(f.linkage, f"{f.linkage} i32")
        is_alone = f.linkage == "kernel" and cluster == 1
        limit = '"nvvm.cluster_dim"="1,1,1" ' * is_alone
        self.put(f"define {head} @{f.name}({parameters}) #0 {limit}{{")
        self.start(self.label())
        self.put(f"{f.frame.name} = alloca [{FRAME_BYTES} x i8], align 16")
        self.block(f.body)
        result = "void" if f.linkage == "kernel" else f"i32 {f.body.result.name}"
        self.put(f"ret {result}", "}")

    def start(self, label):
        self.put(f"{label}:")
        self.current = label

    def place(self, base, index, offset):
        at = f"%{self.label()}"
        self.put(
            f"{at} = getelementptr [8 x i8], ptr {base}, i32 {index}, i32 {offset}"
        )
        return f"ptr {at}"

    def asm(self, s, r):
        values = [o for o in s.operands if isinstance(o, Value)]
        numbers = count(1)
        names = [f"${next(numbers)}" if isinstance(o, Value) else o for o in s.operands]
        codes = ",".join("l" if v.bits == 64 else "r" for v in [s.result, *values])
        text = OPERATIONS[s.kind].ptx.format("$0", *names)
        arguments = ", ".join(f"i{v.bits} {v.name}" for v in values)
        self.put(f'{r} = call i{s.result.bits} asm "{text}", "={codes}"({arguments})')

    def statement(self, s, r, operands):
        match s.kind, operands:
            case "variable", _:
                self.put(f"{r} = ptrtoint ptr addrspace(3) @{s.detail} to i32")
            case "rank", _:
                self.put(f"{r} = call i32 @llvm.nvvm.read.ptx.sreg.cluster.ctarank()")
            case "store", [base, index, value]:
                at = self.place(base, index, s.detail)
                self.put(f"store i{s.operands[2].bits} {value}, {at}")
            case "load", [base, index]:
                at = self.place(base, index, s.detail)
                self.put(f"{r} = load i{s.result.bits}, {at}")
            case "move", [target, source]:
                to, start, size = s.detail
                places = f"{self.place(target, 0, to)}, {self.place(source, 0, start)}"
                self.put(f"call void @llvm.memmove({places}, i64 {size}, i1 false)")
            case "post", [value]:
                self.put(f"store i32 {value}, ptr addrspace(1) @box")
            case "fetch", _ if s.detail:
                self.put(f"{r}.p = load ptr addrspace(3), ptr addrspace(1) @box")
                self.put(f"{r} = ptrtoint ptr addrspace(3) {r}.p to i32")
            case "fetch", _:
                self.put(f"{r} = load i32, ptr addrspace(1) @box")
            case "poke", [base, value]:
                self.put(f"call void @poke(ptr {base}, i32 {value})")
            case "call", [base, address, number]:
                callee = f"@{s.detail[0].name}"
                if s.detail[1]:
                    self.put(f"{r}.f = getelementptr i8, ptr {callee}, i64 0")
                    callee = f"{r}.f"
                self.put(
                    f"{r} = call i32 {callee}(ptr {base}, i32 {address}, i32 {number})"
                )
            case "if", [condition]:
                *arms, end = self.label(), self.label(), self.label()
                self.put(f"{r}.c = icmp ne i32 {condition}, 0")
                self.put(f"br i1 {r}.c, label %{arms[0]}, label %{arms[1]}")
                incoming = []
                for label, block in zip(arms, s.detail, strict=True):
                    self.start(label)
                    self.block(block)
                    self.put(f"br label %{end}")
                    incoming.append(f"[{block.result.name}, %{self.current}]")
                self.start(end)
                self.put(f"{r} = phi i32 {', '.join(incoming)}")
            case "loop", [rounds, first]:
                before, top, latch, end = self.current, *(self.label() for _ in "123")
                self.put(
                    f"br label %{top}\n{top}:",
                    f"{s.detail.carried.name} = phi i32 [{first}, %{before}], [{r}, %{latch}]",
                    f"{r}.i = phi i32 [{rounds}, %{before}], [{r}.j, %{latch}]",
                )
                self.current = top
                self.block(s.detail)
                self.put(
                    f"br label %{latch}\n{latch}:",
                    f"{r} = freeze i32 {s.detail.result.name}",
                    f"{r}.j = sub i32 {r}.i, 1\n{r}.c = icmp ne i32 {r}.j, 0",
                    f"br i1 {r}.c, label %{top}, label %{end}",
                )
                self.start(end)
            case "repeat", _:
                block, counters, nexts, again = s.detail
                before, top, latch, end = self.current, *(self.label() for _ in "123")
                self.put(f"br label %{top}")
                self.start(top)
                for counter, first, value in zip(
                    counters, operands, nexts, strict=True
                ):
                    self.put(
                        f"{counter.name} = phi i32 [{first}, %{before}], [{value.name}, %{latch}]"
                    )
                self.block(block)
                self.put(
                    f"br label %{latch}\n{latch}:",
                    f"{r} = freeze i32 {nexts[0].name}",
                    f"{r}.c = icmp ne i32 {again.name}, 0",
                    f"br i1 {r}.c, label %{top}, label %{end}",
                )
                self.start(end)
            case "sign", _:
                self.put(SIGNS[s.detail][1])
            case "copy", [address]:
                self.put(
                    f'call void asm sideeffect "{COPY} [$0], [box], {s.detail}, [ready];",'
                    f' "r"(i32 {address})'
                )
            case _:
                own = OPERATIONS[s.kind].llvm
                if own and (s.result.bits == 8 or self.random.random() < 0.8):
                    self.put(own.format(r, *operands))
                else:
                    self.asm(s, r)

    @staticmethod
    def read(text):
        functions = {}
        for part in text.split("\ndefine ")[1:]:
            callees = re.findall(r"= call i32 @?(\S+)\(ptr %", part)
            tags = re.findall(r"bulk\.shared::cta\..*\], (\d+),", part)
            functions[re.search(r"@([\w.]+)", part)[1]] = callees, set(map(int, tags))
        return functions
