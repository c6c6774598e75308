"""Register splits that may take effect, and ones that must not, for one IR.

The kernels are written as LLVM IR; llc and mlir-translate make the other two.
Usage: splits.py ptx | splits.py llvm PLUGIN | splits.py mlir PLUGIN
"""

import re
import subprocess
import sys

BOUNDED = '"nvvm.maxntid"="384" "nvvm.minctasm"="1"'
EXACT = '"nvvm.reqntid"="384" "nvvm.maxnreg"="168"'
FEED, USE = ["dec 40", "copy"], ["inc 232", "wait"]


def roles(producer=FEED, consumer=USE):
    return ("tid < 128", producer, consumer)


# A step is a word, or (condition, steps, other steps), ("loop", steps) or ("call", steps).
KEPT = {
    "usual": (BOUNDED, ["sync", roles(), "sync"]),
    "inline_asm": (BOUNDED, [roles(["asm dec 40", "copy"], ["asm inc 232", "wait"])]),
    "by_warp": (BOUNDED, [("warp < 4", FEED, USE)]),
    "producer_last": (BOUNDED, [("tid < 256", USE, FEED)]),
    "one_thread_copies": (BOUNDED, [roles(["dec 40", ("tid < 1", ["copy"], [])])]),
    "early_exit": (BOUNDED, [("n < 1", ["exit"], []), "sync", roles()]),
    "cluster_barrier": (BOUNDED, ["cluster", roles()]),
    "in_callees": (BOUNDED, [roles([("call", FEED)], [("call", USE)])]),
    "two_warpgroups": ('"nvvm.maxntid"="256" "nvvm.minctasm"="1"', [roles()]),
    "only_dec": (BOUNDED, [roles(FEED, ["wait"])]),
    "phases": (
        EXACT,
        [roles([*FEED, "sync", "inc 232", "sync"], [*USE, "sync", "dec 136", "sync"])],
    ),
    "in_a_loop": (EXACT, [("loop", [roles(), "sync"])]),
    "polls_once": (BOUNDED, [roles(FEED, [*USE, "poll"])]),
    "fences_once": (BOUNDED, ["membar", roles()]),
}
DROPPED = {
    "too_many": ("56 + 240 + 240", BOUNDED, [roles(["dec 56", "copy"], ["inc 240"])]),
    "too_many_in_asm": (
        "56 + 232 + 232",
        BOUNDED,
        [roles(["asm dec 56", "copy"], ["asm inc 232"])],
    ),
    "too_many_in_callee": (
        "40 + 240 + 240",
        BOUNDED,
        [roles([("call", FEED)], [("call", ["inc 240"])])],
    ),
    "small_pool": ("384 to share", BOUNDED + ' "nvvm.maxnreg"="128"', [roles()]),
    "two_blocks": ("240 to share", BOUNDED.replace('"1"', '"2"'), [roles()]),
    "smaller_block": (
        "of 128 threads",
        BOUNDED,
        [roles(["inc 232", "copy"], ["dec 40"])],
    ),
    "never_decs": ("168 + 232 + 232", BOUNDED, [roles(["copy"])]),
    "may_not_dec": ("168 + 232", BOUNDED, [roles([("n < 1", ["dec 40"], []), "copy"])]),
    "dec_after_barrier": (
        "168 + 232",
        BOUNDED,
        [roles(["sync", *FEED], [*USE, "sync"])],
    ),
    "dec_after_wait": ("168 + 232", BOUNDED, [roles(["copy", "wait", "dec 40"])]),
    "dec_after_spin": ("168 + 232", BOUNDED, [roles([("loop", ["membar"]), *FEED])]),
    "changes_its_mind": (
        "dec 80",
        EXACT,
        ["copy", ("loop", ["load", ("mode < 1", ["dec 40"], ["dec 80"]), "sync"])],
    ),
    "second_phase": (
        "72 + 232 + 232",
        EXACT,
        [roles([*FEED, "sync", "inc 72"], [*USE, "sync"])],
    ),
    "roles_unknown": ("same one", BOUNDED, [("data < 1", FEED, USE)]),
    "half_a_warpgroup": ("same one", BOUNDED, [("tid < 64", FEED, USE)]),
    "idle_warps_exit": ("same one", BOUNDED, [roles([("tid < 32", FEED, [])])]),
    "partial_warpgroup": ("not whole", BOUNDED.replace("384", "352"), [roles()]),
    "rows_of_threads": ("same one", EXACT.replace("384", "192,2"), [roles()]),
    "dec_above": ("dec 200", BOUNDED, [roles(["dec 200", "copy"])]),
    "inc_below": ("inc 40", BOUNDED, [roles(["inc 40", "copy"])]),
    "wrong_way_in_loop": (
        "dec 80",
        BOUNDED,
        [("loop", ["dec 80", "sync", "dec 40", "sync"]), "copy"],
    ),
    "no_barrier_between": ("twice", BOUNDED, [roles(["dec 80", *FEED])]),
    "no_block_size": ("does not state", '"nvvm.maxnreg"="168"', [roles()]),
    "cannot_launch": ("cannot be launched", EXACT.replace("168", "200"), [roles()]),
    "waits_for_a_block": (
        "fewer blocks",
        BOUNDED,
        [roles(FEED, [*USE, ("loop", ["poll"])])],
    ),
    "spins_on_a_fence": (
        "fewer blocks",
        BOUNDED,
        [roles(FEED, [*USE, ("loop", ["fence"])])],
    ),
}

SETMAXNREG = "setmaxnreg.{}.sync.aligned.u32"
WORDS = {
    "sync": "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)",
    "cluster": "call void @llvm.nvvm.barrier.cluster.arrive()\n"
    "call void @llvm.nvvm.barrier.cluster.wait()",
    "membar": "call void @llvm.nvvm.membar.cta()",
    "fence": "fence seq_cst",
    "load": "%mode = load i32, ptr addrspace(1) @data",
    "exit": "call void @llvm.nvvm.exit()",
    "wait": 'call void asm sideeffect "{ .reg .pred p; W: '
    'mbarrier.try_wait.parity.shared.b64 p, [full], 0; @!p bra W; }", ""()',
    "poll": "%poll{n} = load volatile i32, ptr addrspace(1) @data\n"
    "store volatile i32 %poll{n}, ptr addrspace(3) @tile",
    "copy": "call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster("
    "ptr addrspace(7) %to, ptr addrspace(3) @full, ptr addrspace(1) @data, "
    "i32 16, i16 0, i64 0, i1 false, i1 false)",
}
PROLOGUE = """%tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
%row = lshr i32 %tid, 5
%warp = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %row, i32 0, i32 31)
%at = getelementptr i32, ptr addrspace(1) @data, i32 %tid
%data = load i32, ptr addrspace(1) %at
%generic = addrspacecast ptr addrspace(3) @tile to ptr
%to = addrspacecast ptr %generic to ptr addrspace(7)"""


class Writer:
    def __init__(self, target):
        self.count = 0
        self.attributes = f'"target-cpu"="{target}" "target-features"="+ptx88"'
        self.text = """target triple = "nvptx64-nvidia-cuda"
@tile = internal addrspace(3) global [64 x i8] undef, align 128
@full = internal addrspace(3) global i64 undef, align 8
@data = addrspace(1) global [1024 x i32] zeroinitializer, align 16
"""

    def steps(self, steps, kernel):
        return "\n".join(self.step(step, kernel) for step in steps)

    def step(self, step, kernel):
        self.count += 1
        n = self.count
        match step.split() if isinstance(step, str) else step:
            case ["inc" | "dec" as way, count]:
                return f"call void @llvm.nvvm.{SETMAXNREG.format(way)}(i32 {count})"
            case ["asm", way, count]:
                text = SETMAXNREG.format(way)
                return f'call void asm sideeffect "{text} $0;", "n"(i32 {count})'
            case ["call", body]:
                self.define(f"internal void @{kernel}__{n}", "noinline", body, kernel)
                return f"call void @{kernel}__{n}(i32 %n)"
            case ["loop", body]:
                return (
                    f"br label %l{n}\nl{n}:\n{self.steps(body, kernel)}\n"
                    f"%c{n} = load i32, ptr addrspace(3) @tile\n"
                    f"%p{n} = icmp eq i32 %c{n}, 0\n"
                    f"br i1 %p{n}, label %l{n}, label %e{n}\ne{n}:"
                )
            case [condition, first, second]:
                value, _, limit = condition.split()
                return (
                    f"%p{n} = icmp ult i32 %{value}, {limit}\n"
                    f"br i1 %p{n}, label %t{n}, label %f{n}\n"
                    f"t{n}:\n{self.steps(first, kernel)}\nbr label %e{n}\n"
                    f"f{n}:\n{self.steps(second, kernel)}\nbr label %e{n}\ne{n}:"
                )
        return WORDS[step].replace("{n}", str(n))

    def define(self, head, attributes, steps, kernel):
        body = self.steps(steps, kernel)
        self.text += (
            f"define {head}(i32 %n) convergent {attributes} {self.attributes} {{\n"
            f"{PROLOGUE}\n{body}\nret void\n}}\n"
        )


def run(text, *command):
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr


def localize(target):
    """The PTX of all the kernels after Localize, and its findings."""
    writer = Writer(target)
    for name, (*_, attributes, steps) in (KEPT | DROPPED).items():
        writer.define(f"ptx_kernel void @{name}", attributes, steps, name)
    llc = ["llc", f"-mcpu={target}", "-mattr=+ptx88"]
    match sys.argv[1:]:
        case ["ptx"]:
            return run(
                run(writer.text, *llc)[0],
                "tilefit",
                "opt",
                "--no-drain",
                "--no-measure",
                "-",
            )
        case ["llvm", plugin]:
            passes = [f"-load-pass-plugin={plugin}", "-passes=tilefit-localize"]
            text, findings = run(
                writer.text, "opt", "-S", *passes, "-pass-remarks-missed=tilefit"
            )
        case ["mlir", plugin]:
            text, findings = run(
                run(writer.text, "mlir-translate", "--import-llvm")[0],
                "mlir-opt",
                f"--load-pass-plugin={plugin}",
                "--pass-pipeline=builtin.module(tilefit-localize)",
                "--remarks-filter=tilefit",
            )
            text = run(text, "mlir-translate", "--mlir-to-llvmir")[0]
    return run(text, *llc)[0], findings


def with_setmaxnreg(ptx):
    functions = re.findall(r"(?:\.entry|\.func) (\w+?)(?:__\d+)?\((.*?)\n}", ptx, re.S)
    return {name for name, body in functions if "setmaxnreg" in body}


ptx, findings = localize("sm_120a")
assert "bulk.shared::cluster" not in ptx
reasons = dict(re.findall(r"every setmaxnreg of '(\w+)'(.*)", findings))
assert with_setmaxnreg(ptx) == set(KEPT), (with_setmaxnreg(ptx) ^ set(KEPT), reasons)
assert set(reasons) == set(DROPPED)
for name, (reason, *_) in DROPPED.items():
    assert reason in reasons[name], (name, reasons[name])
log = run(ptx, "ptxas", "-v", "-arch=sm_120a", "/dev/stdin", "-o", "/dev/null")[1]
assert "C750" not in log, log

# Where there is no syscall, setmaxnreg is in effect already.
ptx, findings = localize("sm_90a")
assert with_setmaxnreg(ptx) == set(KEPT | DROPPED) and "setmaxnreg" not in findings
