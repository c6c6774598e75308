"""Kernels whose warps meet at different `bar.sync 0`, or at different executions of one."""

from collections.abc import Callable

from . import releases
from .kernel import Kernel, vector
from .stores import groups, store_rows

ROUNDS = 6
BARRIER = "bar.sync 0;"


def slot(k: Kernel, part: str, thread: str) -> str:
    return k.define(
        part, "mad.lo.u32", f"{thread}, 16, {k.define(part, 'mov.u32', 'stage')}"
    )


def pass_on(k: Kernel, part: str, source: str, row: str, offset: int) -> None:
    words = vector(k.new() for _ in range(4))
    k.emit(
        part,
        f"ld.shared.v4.b32 {words}, [{source}];",
        f"st.global.v4.b32 [{row}+{offset}], {words};",
    )


def roles_by_branch(k: Kernel, words: list[str]) -> None:
    """Warp 4 empties the buffer between two barriers that the drain has back to back."""
    mine = slot(k, "stores", "%thread")
    lane = k.define("producer", "and.b32", "%thread, 31")
    theirs, row = slot(k, "producer", lane), k.row("producer", "%side", lane)
    for index, group in enumerate(groups(words, 4)[:ROUNDS]):
        k.emit(
            "stores", f"st.shared.v4.b32 [{mine}], {vector(group)};", BARRIER, BARRIER
        )
        k.emit("producer", BARRIER)
        pass_on(k, "producer", theirs, row, 16 * index)
        k.emit("producer", BARRIER)
    store_rows(k, words[4 * ROUNDS :])


def take_turns(
    k: Kernel, words: list[str], arrive: Callable[[Kernel, str, str], None]
) -> None:
    """Two pairs of warps share all code and one buffer, but one pair is a barrier behind."""
    for part, test in (("acquire", "ge"), ("finish", "lt")):
        arrive(k, part, k.define(part, f"setp.{test}.u32", "%thread, 64", "p"))
    mine = slot(k, "stores", k.define("stores", "and.b32", "%thread, 63"))
    # A first barrier lets the loads sink, and a second keeps the turns.
    k.emit("stores", BARRIER, BARRIER)
    results: list[str] = []
    for group in groups(words, 4)[:ROUNDS]:
        results += [k.new() for _ in range(4)]
        k.emit(
            "stores",
            f"st.shared.v4.b32 [{mine}], {vector(group)};",
            f"ld.shared.v4.b32 {vector(results[-4:])}, [{mine}];",
            BARRIER,
            BARRIER,
        )
    store_rows(k, results + words[4 * ROUNDS :])
    k.emit("stores", BARRIER)


def arrive_in_branch(k: Kernel, part: str, late: str) -> None:
    label = k.new("L")
    k.emit(part, f"@!{late} bra {label};", BARRIER, f"{label}:")


def arrive_in_loop(k: Kernel, part: str, late: str) -> None:
    left, label = k.define(part, "selp.u32", f"2, 1, {late}"), k.new("L")
    k.emit(part, f"{label}:", BARRIER, f"sub.u32 {left}, {left}, 1;")
    k.emit(part, f"@{k.define(part, 'setp.ne.u32', f'{left}, 0', 'p')} bra {label};")


def arrive_in_call(k: Kernel, part: str, late: str) -> None:
    k.parts["functions"] = [f".func meet() {{\n  {BARRIER}\n  ret;\n}}\n"]
    k.emit(part, f"@{late} call meet, ();")


def roles_out_of_step(k: Kernel, words: list[str]) -> None:
    take_turns(k, words, arrive_in_branch)


def roles_by_trip_count(k: Kernel, words: list[str]) -> None:
    take_turns(k, words, arrive_in_loop)


def roles_by_call(k: Kernel, words: list[str]) -> None:
    take_turns(k, words, arrive_in_call)


def overwrite_between_barriers(k: Kernel) -> None:
    """The drain's own code has no release between its barriers, but warp 4's does."""
    k.emit("hazard", BARRIER)
    k.emit("finish", BARRIER)
    k.emit("producer", BARRIER, "tcgen05.fence::after_thread_sync;")
    k.multiply("producer")
    k.wait("producer", "full")
    k.emit("producer", releases.FENCE, BARRIER)
