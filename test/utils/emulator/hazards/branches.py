"""Tiles that are converted and stored inside a branch, so no load may join that code."""

from . import releases
from .kernel import Kernel
from .stores import store_rows


def skip(k: Kernel, part: str, value: str, limit: int, end: str) -> str:
    """Jumps to `end` if `value` is over `limit`, in any form. Returns the predicate."""
    flipped = k.chance(0.5)
    compare = "setp.le.u32" if flipped else "setp.gt.u32"
    test = k.define(part, compare, f"{value}, {limit}", "p")
    skips, enters = (f"@!{test}", f"@{test}") if flipped else (f"@{test}", f"@!{test}")
    if k.chance(0.5):
        k.emit(part, f"{skips} bra {end};")
    else:
        arm = k.new("L")
        k.emit(part, f"{enters} bra {arm};", f"bra.uni {end};", f"{arm}:")
    return test


def skip_some_lanes(k: Kernel) -> tuple[str, str]:
    """Returns the predicate of a new branch, and the label that ends it."""
    end, lane = k.new("L"), k.define("hazard", "and.b32", "%thread, 31")
    return skip(k, "hazard", lane, 20, end), end


def divergent_stores(k: Kernel, words: list[str]) -> None:
    """The branch may follow a release, and have more branches to the same end in it."""
    if k.chance(0.3):
        releases.overwrite_by_store(k)
    _, end = skip_some_lanes(k)
    cut = k.random.choice([0, 16, len(words) - 4, len(words)])
    store_rows(k, words[:cut])
    if cut != len(words):
        skip(k, "stores", k.define("stores", "and.b32", "%thread, 1"), 0, end)
        store_rows(k, words[cut:], offset=4 * cut)
    k.emit("stores", f"{end}:")


def branch_sets_value(k: Kernel, words: list[str]) -> None:
    """Every store needs a value that the lanes which skip them must not get."""
    mark = k.define("inputs", "mov.b32", "%scale")
    _, end = skip_some_lanes(k)
    k.emit("stores", f"add.u32 {mark}, %thread, 1;")
    store_rows(k, [k.define("stores", "xor.b32", f"{word}, {mark}") for word in words])
    k.emit("stores", f"{end}:")
    k.emit("after", f"st.global.b32 [{k.row('after', '%extra')}+16], {mark};")


def branch_changes_condition(k: Kernel, words: list[str]) -> None:
    """Inside the branch, its predicate no longer says who took it."""
    test, end = skip_some_lanes(k)
    k.emit("hazard", f"not.pred {test}, {test};")
    store_rows(k, words)
    k.emit("stores", f"{end}:")


def branch_with_second_entry(k: Kernel, words: list[str]) -> None:
    """Some of the lanes that skip the tile still make the last store."""
    entry, lane = k.new("L"), k.define("hazard", "and.b32", "%thread, 31")
    row = k.row("inputs", "%extra")
    enters = k.define("hazard", "setp.gt.u32", f"{lane}, 28", "p")
    k.emit("hazard", f"@{enters} bra {entry};")
    _, end = skip_some_lanes(k)
    store_rows(k, words)
    k.emit("stores", f"{entry}:", f"st.global.b32 [{row}+16], %thread;", f"{end}:")
