"""Ways to store the converted tile. In most, storing each chunk as it is ready would be wrong."""

from .kernel import ROW_BYTES, Kernel, vector

ROUND_WORDS = 16


def groups(words: list[str], size: int) -> list[list[str]]:
    return [words[start : start + size] for start in range(0, len(words), size)]


def store_rows(k: Kernel, words: list[str], offset: int = 0) -> None:
    row, steps, guard = k.row("stores", "%out"), k.chance(0.25), ""
    if k.chance(0.25):
        guard = f"@{k.define('stores', 'setp.ne.u32', '%thread, 77', 'p')} "
    for index, group in enumerate(groups(words, 4)):
        k.emit(
            "stores",
            f"{guard}st.global.v4.b32 [{row}+{offset + (0 if steps else 16 * index)}], {vector(group)};",
        )
        if steps:
            k.emit("stores", f"add.u64 {row}, {row}, 16;")


def store_twice(
    k: Kernel, words: list[str], first: str, second: str, overlap: bool
) -> None:
    """Two passes, each over half of every chunk. The second overwrites the next chunk's first."""
    chunks = groups(words, 4)
    for index, chunk in enumerate(chunks):
        k.emit(
            "stores", f"st.global.v2.b32 [{first}+{16 * index}], {vector(chunk[:2])};"
        )
    for index, chunk in enumerate(chunks):
        offset = 16 * index + (20 if overlap else 8)
        k.emit("stores", f"st.global.b32 [{second}+{offset}], {chunk[2]};")
        k.emit("stores", f"st.global.b32 [{second}+{16 * index + 12}], {chunk[3]};")


def disjoint_stores(k: Kernel, words: list[str]) -> None:
    row = k.row("stores", "%out")
    store_twice(k, words, row, row, overlap=False)


def overlapping_stores(k: Kernel, words: list[str]) -> None:
    row = k.row("stores", "%out")
    store_twice(k, words, row, row, overlap=True)


def aliased_stores(k: Kernel, words: list[str]) -> None:
    k.arguments["side"] = "@out+12"
    store_twice(
        k, words, k.row("stores", "%out"), k.row("stores", "%side"), overlap=False
    )


def cross_lane_stores(k: Kernel, words: list[str]) -> None:
    """One base register and distinct offsets, but the second pass lands in the next lane's row."""
    lane = k.define("stores", "and.b32", "%thread, 31")
    # Warps lie further apart, so only lanes of one warp meet.
    gap = k.define("stores", "sub.u32", f"%thread, {lane}")
    row = k.row(
        "stores", "%out", k.define("stores", "mad.lo.u32", f"{gap}, 3, %thread")
    )
    chunks = groups(words, 4)
    for index, chunk in enumerate(chunks):
        k.emit("stores", f"st.global.v2.b32 [{row}+{16 * index}], {vector(chunk[:2])};")
    for index, chunk in enumerate(chunks):
        k.emit(
            "stores",
            f"st.global.b32 [{row}+{ROW_BYTES + 16 * index + 20}], {chunk[2]};",
        )
        k.emit("stores", f"st.global.b32 [{row}+{16 * index + 12}], {chunk[3]};")
    k.trips = 1


def swizzled_stores(k: Kernel, words: list[str], overlap: bool = False) -> None:
    """Rows of 128 bytes in shared memory, their 16-byte units permuted by `xor`."""
    unit = k.define("stores", "and.b32", "%thread, 7")
    offset = k.define("stores", "shl.b32", "%thread, 7")
    offset = k.define("stores", "mad.lo.u32", f"{unit}, 16, {offset}")
    stage = k.define("stores", "mov.u32", "stage")

    def address(index: int, byte: int) -> str:
        flipped = k.define("stores", "xor.b32", f"{offset}, {index % 8 * 16}")
        base = k.define("stores", "add.u32", f"{stage}, {flipped}")
        return f"[{base}+{index // 8 * 16384 + byte}]"

    chunks = groups(words, 4)[:16]
    for index, chunk in enumerate(chunks):
        k.emit("stores", f"st.shared.v2.b32 {address(index, 0)}, {vector(chunk[:2])};")
    for index, chunk in enumerate(chunks):
        place = address((index + 1) % len(chunks), 4) if overlap else address(index, 8)
        k.emit("stores", f"st.shared.b32 {place}, {chunk[2]};")
        k.emit("stores", f"st.shared.b32 {address(index, 12)}, {chunk[3]};")
    store_rows(k, words[64:])


def overlapping_swizzled_stores(k: Kernel, words: list[str]) -> None:
    swizzled_stores(k, words, overlap=True)


def stage_row(k: Kernel, thread: str) -> str:
    stage = k.define("stores", "mov.u32", "stage")
    return k.define("stores", "mad.lo.u32", f"{thread}, {4 * ROUND_WORDS}, {stage}")


def stage_round(k: Kernel, row: str, words: list[str]) -> None:
    for index, group in enumerate(groups(words, 4)):
        k.emit("stores", f"st.shared.v4.b32 [{row}+{16 * index}], {vector(group)};")


def shared_rounds(k: Kernel, words: list[str], touch: str = "") -> None:
    """The tile changes warps through one buffer, and is held for global stores at the end.

    Before the last barrier, another warp can `touch` what those stores write.
    """
    partner = k.other_thread("stores", k.random.choice([32, 65, 127]))
    mine, theirs = stage_row(k, "%thread"), stage_row(k, partner)
    results: list[str] = []
    for part in groups(words, ROUND_WORDS):
        stage_round(k, mine, part)
        k.emit("stores", "bar.sync 0;")
        for index in range(len(part) // 4):
            results += [k.new() for _ in range(4)]
            k.emit(
                "stores",
                f"ld.shared.v4.b32 {vector(results[-4:])}, [{theirs}+{16 * index}];",
            )
        if touch and len(results) == len(words):
            touch_row(k, "stores", k.row("stores", "%out", partner), touch)
        k.emit("stores", "bar.sync 0;")
    k.emit("stores", "// held")
    store_rows(k, results)


def touch_row(k: Kernel, part: str, row: str, how: str) -> None:
    for offset in (0, k.values):
        if how == "write":
            k.emit(part, f"st.global.b32 [{row}+{offset}], %thread;")
        else:
            seen = k.define(part, "ld.global.b32", f"[{row}+{offset}]")
            k.emit(
                part, f"st.global.b32 [{k.row(part, '%extra')}+{16 + offset}], {seen};"
            )


def read_before_barrier(k: Kernel, words: list[str]) -> None:
    shared_rounds(k, words, "read")


def write_before_barrier(k: Kernel, words: list[str]) -> None:
    shared_rounds(k, words, "write")


def bulk_rounds(k: Kernel, words: list[str]) -> None:
    """Each thread's bulk store must have read the buffer before the next round refills it."""
    mine, row = stage_row(k, "%thread"), k.row("stores", "%out")
    size = 4 * ROUND_WORDS
    for index, part in enumerate(groups(words, ROUND_WORDS)):
        stage_round(k, mine, part)
        k.emit(
            "stores",
            "fence.proxy.async.shared::cta;",
            f"cp.async.bulk.global.shared::cta.bulk_group [{row}+{size * index}], [{mine}], {size};",
            "cp.async.bulk.commit_group;",
            "cp.async.bulk.wait_group.read 0;",
        )
