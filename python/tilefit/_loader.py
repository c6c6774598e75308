"""Puts builds on the GPU, unless they could make a working launch fail or hang."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from . import _cuda
from ._builds import Build, Source
from ._launches import OPT_IN

# The last word of a recipe that withdraws the loader's wish for shared memory.
L1 = ",l1"


@dataclass(frozen=True)
class Loaded:
    """A build on the GPU. Its function must be launched with its size."""

    recipe: str
    function: int
    shared: int
    registers: int
    stack: int
    keeps_l1: bool


@dataclass(frozen=True)
class Kernel:
    source: Source
    default: Loaded
    threads: int
    # Is called once, with the build for all later launches.
    adopt: Callable[[Loaded], None]


def load(kernel: Kernel, build: Build, keeps_l1: bool) -> Loaded | None:
    """None if a launch that works with the default might not with this build."""
    from triton.runtime.driver import driver

    source, default = kernel.source, kernel.default
    if build.shared > _cuda.get_shared_limit():
        return None
    if build.shared != source.shared and not source.may_grow:
        return None
    if keeps_l1 and not source.may_keep_l1:
        return None
    _, function, registers, words, threads = driver.active.utils.load_binary(
        source.name, build.cubin, build.shared, driver.active.get_current_device()
    )
    # Registers are handed out in eights.
    takes_more = -registers // 8 < -default.registers // 8
    takes_more |= build.shared > default.shared
    if threads < kernel.threads or (source.is_rigid and takes_more):
        return None
    if keeps_l1:
        _cuda.keep_l1(function)
    recipe = build.recipe + L1 * keeps_l1
    return Loaded(recipe, function, build.shared, registers, words * 4, keeps_l1)


def load_all(kernel: Kernel, builds: list[Build]) -> list[Loaded]:
    """The default comes first."""
    default = kernel.default
    same = "default" if any(b.recipe == "default" for b in builds) else "stock"
    is_stock = same == "stock" and not default.keeps_l1
    loaded = [replace(default, recipe="stock") if is_stock else default]
    for build in builds:
        # Only above that size do loaders give up L1.
        choices = {build.shared > OPT_IN and kernel.source.may_keep_l1}
        if build.recipe == "stock":
            choices.add(False)
        if build.recipe == same:
            choices.discard(default.keeps_l1)
        loaded += filter(None, (load(kernel, build, keeps) for keeps in choices))
    stacks = [one.stack for one in loaded if one.recipe in ("stock", "default")]
    limit = max(_cuda.get_reserved_stack(), *stacks)
    return [one for one in loaded if one.stack <= limit]
