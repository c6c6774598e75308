# REQUIRES: numpy, pytest
# RUN: %python -m pytest -q -p no:cacheprovider %s
"""Every generated hazard is race-free as it stands, and shows when its rule is broken."""

import re

import pytest
from emulator.compare import Mismatch, compare, compare_traps
from emulator.errors import Fault
from emulator.hazards import HAZARDS, generate
from emulator.launch import Options
from emulator.parser import parse


def move(text, section, before):
    """Moves the lines from one section comment to the next, to just above another."""
    lines = re.search(rf"  // {section}\n.*?(?=  // )", text, re.DOTALL)[0]
    return text.replace(lines, "").replace(
        f"  // {before}\n", f"{lines}  // {before}\n"
    )


def sink_loads(text):
    return move(text, "loads", "convert")


def sink_biases(text):
    return move(text, "inputs", "convert")


def hoist_stores(text):
    return move(text, "hazard", "finish")


def stream_biases(text):
    """Loads some biases again, after the first store has landed on them."""
    loads = re.findall(r"  ld.global(?:.nc)?.v4.*\n", text)
    stores = re.search(r"  // stores\n.*?(?=  // )", text, re.DOTALL)[0]
    convert = re.search(r"  // convert\n.*?(?=  // )", text, re.DOTALL)[0]
    relabelled = re.sub(r"\$L", "$M", convert)
    return text.replace(stores, stores + loads[4] + relabelled + stores)


def first_pass_last(text):
    stores = "".join(re.findall(r"  st.\w+.v2.b32 \[\S+\+\d+\].*\n", text))
    text = re.sub(r"  st.\w+.v2.b32 \[\S+\+\d+\].*\n", "", text)
    return text.replace("  // finish\n", stores + "  // finish\n")


def drop_last_barrier(text):
    return text.replace("  bar.sync 0;\n  // held", "  // held")


def drop_barriers(text):
    head, tail = text.split("// stores")
    return head + "// stores" + tail.replace("bar.sync 0;", "", 2)


def store_a_barrier_early(text):
    return re.sub(r"(  bar.sync 0;\n)(  st.shared.v4.*\n)", r"\2\1", text)


def drop_copy_waits(text):
    return text.replace("cp.async.bulk.wait_group.read 0;", "")


BREAKS = {
    **{
        name: sink_loads
        for name in HAZARDS
        if name.startswith(("release", "overwrite", "free"))
    },
    **{name: store_a_barrier_early for name in HAZARDS if name.startswith("roles")},
    "read_only_bias_overwritten": stream_biases,
    "bias_overwritten": sink_biases,
    "bias_overwritten_by_peer": sink_biases,
    "bias_overwritten_by_output": stream_biases,
    "guarded_stores": hoist_stores,
    "stores_after_acquire": hoist_stores,
    "overlapping_stores": first_pass_last,
    "aliased_stores": first_pass_last,
    "cross_lane_stores": first_pass_last,
    "overlapping_swizzled_stores": first_pass_last,
    "shared_rounds": drop_barriers,
    "read_before_barrier": drop_last_barrier,
    "write_before_barrier": drop_last_barrier,
    "bulk_rounds": drop_copy_waits,
    "divergent_stores": sink_loads,
    **{name: sink_loads for name in HAZARDS if name.startswith("branch")},
    "region_overwritten": sink_loads,
    "region_in_place": stream_biases,
}
# The same edits, where no rule forbids them.
ALLOWED = {
    "no_hazard": sink_loads,
    "harmless_barrier": sink_loads,
    "disjoint_stores": first_pass_last,
    "swizzled_stores": first_pass_last,
}


def check(kernel, edit):
    text = kernel.text()
    pair = parse(text), parse(edit(text), "<edited>")
    compare(*pair, Options(arguments=kernel.arguments), schedules=3, race_free=True)
    if kernel.trap_arguments:
        compare_traps(*pair, Options(arguments=kernel.trap_arguments))


@pytest.mark.parametrize("hazard", HAZARDS)
def test_hazard(hazard):
    kernel = generate(hazard, seed=0)
    assert kernel.text() == generate(hazard, seed=0).text()
    if hazard in ALLOWED:
        check(kernel, ALLOWED[hazard])
        return
    edit = BREAKS[hazard]
    # The input runs first, so a fault in it would carry its own name.
    with pytest.raises((Mismatch, Fault), match=r"^results differ|^<edited>"):
        check(kernel, edit)
