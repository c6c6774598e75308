"""Puts a hazard, a drain and a way to store it together."""

from collections.abc import Callable

from . import branches, releases, roles, stores
from .kernel import Kernel
from .tile import convert_tile, guard, load_biases, load_tile

Setup = Callable[[Kernel], None]
Store = Callable[[Kernel, list[str]], None]


def no_hazard(k: Kernel) -> None:
    pass


def bias_overwritten(k: Kernel) -> None:
    """Sinking the bias loads to their uses would take them past the thread's own stores."""
    row = k.row("inputs", "%side")
    load_biases(k, "global", row)
    for offset in range(0, k.values * 2, 16):
        k.emit("hazard", f"st.global.b32 [{row}+{offset}], %thread;")


def bias_overwritten_by_peer(k: Kernel) -> None:
    """After the barrier, and after its own drain, warp 0 replaces the biases in shared memory."""
    load_biases(k, "shared", "table")
    k.emit("hazard", "bar.sync 0;")
    table = k.define("finish", "mov.u32", "table")
    place = k.define("finish", "mad.lo.u32", f"%thread, 16, {table}")
    # A store of anything but loaded data would count as a flag, and hold the tile back.
    k.emit("finish", f"@%first st.shared.b32 [{place}], {k.biases[1]};", "bar.sync 0;")


def bias_overwritten_by_output(k: Kernel) -> None:
    """The output lands on the biases of the next chunks."""
    k.arguments["out"] = "@side+64"
    load_biases(k, "global", k.row("inputs", "%side"))


def read_only_bias_overwritten(k: Kernel) -> None:
    """The same, as `const __restrict__` gives it when a kernel is called in place."""
    k.arguments["out"] = "@side+64"
    load_biases(k, "global.nc", k.row("inputs", "%side"))


def region_overwritten(k: Kernel) -> None:
    """The tile is in shared memory, and is not narrowed. After a barrier, warp 0 replaces it."""
    table = k.define("inputs", "mov.u32", "table")
    lane = k.define("inputs", "and.b32", "%thread, 15")
    k.region = "shared", k.define("inputs", "mad.lo.u32", f"{lane}, 16, {table}")
    k.emit("hazard", "bar.sync 0;")
    place = k.define("finish", "mad.lo.u32", f"%thread, 16, {table}")
    k.emit("finish", f"@%first st.shared.b32 [{place}], %thread;", "bar.sync 0;")


def region_in_place(k: Kernel) -> None:
    """The output lands on the next chunks of a tile in global memory."""
    k.arguments["out"] = "@side+64"
    k.region = "global", k.row("inputs", "%side")


def guarded_stores(k: Kernel) -> None:
    """With a null output the kernel must abort, and not fault."""
    k.trap_arguments["out"] = "0"
    if k.chance(0.5):
        # The loads cannot sink past this, which leaves hoisting the stores as the only way.
        releases.overwrite_by_store(k)
    guard(k, "hazard", k.define("hazard", "setp.ne.u64", "%out, 0", "p"))


def stores_after_acquire(k: Kernel) -> None:
    """The producer reads the output's old contents, and only then lets the stores go."""
    releases.release_mbarrier(k)
    k.wait("hazard", "vacant")
    for warp in range(4):
        thread = k.define("producer", "add.u32", f"%thread, {32 * warp - 128}")
        seen = k.define(
            "producer", "ld.global.b32", f"[{k.row('producer', '%out', thread)}]"
        )
        k.emit(
            "producer",
            f"st.global.b32 [{k.row('producer', '%extra', thread)}+16], {seen};",
        )
    k.emit("producer", "mbarrier.arrive.shared.b64 _, [vacant];")


SETUPS: list[Setup] = [
    no_hazard,
    releases.release_mbarrier,
    releases.release_after_counted_barrier,
    releases.release_named_barrier,
    releases.release_cta_barrier,
    releases.release_cluster_barrier,
    releases.release_flag,
    releases.release_plain_flag,
    releases.release_atomic,
    releases.release_in_call,
    releases.overwrite_by_store,
    releases.overwrite_after_barrier,
    releases.overwrite_long_after_barrier,
    roles.overwrite_between_barriers,
    releases.free_after_barrier,
    releases.free_long_after_barrier,
    releases.harmless_barrier,
    bias_overwritten,
    bias_overwritten_by_peer,
    bias_overwritten_by_output,
    read_only_bias_overwritten,
    region_overwritten,
    region_in_place,
    guarded_stores,
    stores_after_acquire,
]
STORES: list[Store] = [
    stores.disjoint_stores,
    stores.overlapping_stores,
    stores.aliased_stores,
    stores.cross_lane_stores,
    stores.swizzled_stores,
    stores.overlapping_swizzled_stores,
    stores.shared_rounds,
    stores.read_before_barrier,
    stores.write_before_barrier,
    stores.bulk_rounds,
    branches.divergent_stores,
    branches.branch_sets_value,
    branches.branch_changes_condition,
    branches.branch_with_second_entry,
    roles.roles_by_branch,
    roles.roles_out_of_step,
    roles.roles_by_trip_count,
    roles.roles_by_call,
]
HAZARDS: dict[str, tuple[Setup, Store]] = {
    **{setup.__name__: (setup, stores.store_rows) for setup in SETUPS},
    **{store.__name__: (no_hazard, store) for store in STORES},
}


def generate(hazard: str, seed: int) -> Kernel:
    k = Kernel(hazard, seed)
    setup, store = HAZARDS[hazard]
    setup(k)
    # A store hazard is only tempting if nothing else keeps the stores from rising.
    if not (k.biases or k.region) and store is stores.store_rows and k.chance(0.25):
        load_biases(k, "global.nc", "%side")
    store(k, convert_tile(k, load_tile(k)))
    if not k.frees_itself:
        k.emit(
            "exit", releases.FENCE, "bar.sync 0;", "tcgen05.fence::after_thread_sync;"
        )
        k.free("exit")
    return k
