"""Hazards that let tensor memory change: a load that sinks past one reads other data."""

from .kernel import COLUMNS, Kernel, vector

FENCE = "tcgen05.fence::before_thread_sync;"


def start_producer(k: Kernel) -> None:
    """Warp 4 fills the accumulator before each trip, and once more after the last."""
    k.emit("produce", "tcgen05.fence::after_thread_sync;")
    k.multiply("produce")
    k.wait("acquire", "full")
    k.emit("hazard", FENCE)
    k.emit("produced", "tcgen05.fence::after_thread_sync;")
    k.multiply("produced")
    k.wait("produced", "full")


def release_mbarrier(k: Kernel) -> None:
    start_producer(k)
    k.emit("hazard", "mbarrier.arrive.shared.b64 _, [empty];")
    k.wait("producer", "empty")


def release_after_counted_barrier(k: Kernel) -> None:
    """Only one thread arrives, so for the rest the barrier is the release."""
    start_producer(k)
    k.releases = 1
    k.emit("hazard", "bar.sync 2, 128;")
    # After the stores, the arrival does not hold the loads back itself.
    part = k.random.choice(["hazard", "finish"])
    chosen = k.define(part, "setp.eq.u32", "%thread, 0", "p")
    k.emit(part, f"@{chosen} mbarrier.arrive.shared.b64 _, [empty];")
    k.wait("producer", "empty")


def release_named_barrier(k: Kernel) -> None:
    start_producer(k)
    k.emit("hazard", f"bar.{k.random.choice(['arrive', 'sync'])} 1, 160;")
    k.emit("producer", "bar.sync 1, 160;")


def release_cta_barrier(k: Kernel) -> None:
    """The overwrite follows a different barrier instruction, in another role."""
    start_producer(k)
    for part in ("hazard", "producer"):
        k.emit(part, "bar.sync 0;")


def release_cluster_barrier(k: Kernel) -> None:
    start_producer(k)
    k.directives = "\n.reqnctapercluster 1"
    k.emit("hazard", "barrier.cluster.arrive;")
    k.emit("finish", "barrier.cluster.wait;")
    k.emit("producer", "barrier.cluster.arrive;", "barrier.cluster.wait;")


def await_flags(k: Kernel, per_trip: int) -> None:
    label = k.new("L")
    goal = k.define("producer", "mad.lo.u32", f"%trip, {per_trip}, {per_trip}")
    for warp in range(4):
        k.emit("producer", f"{label}_{warp}:")
        flag = k.define("producer", "ld.acquire.cta.shared.u32", f"[flags+{4 * warp}]")
        early = k.define("producer", "setp.lt.u32", f"{flag}, {goal}", "p")
        k.emit("producer", f"@{early} bra {label}_{warp};")
    k.emit("producer", "bar.warp.sync -1;")


def own_flag(k: Kernel) -> str:
    warp = k.define("acquire", "shr.u32", "%thread, 5")
    flags = k.define("acquire", "mov.u32", "flags")
    return k.define("acquire", "mad.lo.u32", f"{warp}, 4, {flags}")


def release_flag(k: Kernel) -> None:
    start_producer(k)
    trips = k.define("acquire", "add.u32", "%trip, 1")
    order = k.random.choice(["volatile", "release.cta", "relaxed.cta"])
    k.emit("hazard", f"st.{order}.shared.u32 [{own_flag(k)}], {trips};")
    await_flags(k, 1)


def release_plain_flag(k: Kernel) -> None:
    """With no fence and a weak store, which the hardware forgives."""
    start_producer(k)
    k.parts["hazard"].remove(FENCE)
    trips = k.define("acquire", "add.u32", "%trip, 1")
    k.emit("hazard", f"st.shared.u32 [{own_flag(k)}], {trips};", "nanosleep.u32 20;")
    await_flags(k, 1)


def release_atomic(k: Kernel) -> None:
    start_producer(k)
    opcode = k.random.choice(["red.shared.add.u32", f"atom.shared.add.u32 {k.new()},"])
    k.emit("hazard", f"{opcode} [{own_flag(k)}], 1;")
    await_flags(k, 32)


def release_in_call(k: Kernel) -> None:
    start_producer(k)
    k.emit(
        "functions",
        ".func release() {\n  mbarrier.arrive.shared.b64 _, [empty];\n  ret;\n}\n",
    )
    k.emit("hazard", "call.uni release, ();")
    k.wait("producer", "empty")


def overwrite_by_store(k: Kernel) -> None:
    for column in range(0, COLUMNS, 32):
        filler = vector(k.random.choices(["%scale", "%thread", "%trip"], k=32))
        k.emit(
            "hazard",
            f"tcgen05.st.sync.aligned.32x32b.x32.b32 [%lanes+{column}], {filler};",
        )
    k.emit("hazard", "tcgen05.wait::st.sync.aligned;")


def overwrite_after_barrier(k: Kernel, part: str = "hazard") -> None:
    k.emit("hazard", FENCE, "bar.sync 0;", "tcgen05.fence::after_thread_sync;")
    k.multiply(part)
    k.wait("finish", "full")


def overwrite_long_after_barrier(k: Kernel) -> None:
    """The overwrite is after the stores, but no second barrier holds its warp back."""
    overwrite_after_barrier(k, "finish")


def free_after_barrier(k: Kernel, part: str = "hazard") -> None:
    k.trips, k.frees_itself = 1, True
    k.emit("hazard", FENCE, "bar.sync 0;", "tcgen05.fence::after_thread_sync;")
    k.free(part)


def free_long_after_barrier(k: Kernel) -> None:
    free_after_barrier(k, "finish")


def harmless_barrier(k: Kernel) -> None:
    """Loads may pass the first barrier, since a second one stands before the overwrite."""
    k.emit("hazard", "bar.sync 0;")
    k.emit("finish", FENCE, "bar.sync 0;", "tcgen05.fence::after_thread_sync;")
    k.multiply("finish")
    k.wait("finish", "full")
