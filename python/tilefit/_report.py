"""`tilefit report --json`."""

import json
import os
from collections.abc import Iterable
from typing import Any, TypedDict, cast

from ._files import run, tool_path


class KernelReport(TypedDict):
    """One kernel on one architecture. A figure that is not known is None."""

    name: str
    demangled_name: str
    input: str
    sass_only: bool
    arch: str
    assembled_for: str
    threads: int | None
    registers: int | None
    spill_bytes: int | None
    stack_bytes: int | None
    static_smem: int | None
    dynamic_smem: int | None
    max_dynamic_smem: int | None
    smem_limit: int | None
    fits: bool | None
    blocks_per_sm: int | None
    limited_by: list[str]
    loses_setmaxnreg: bool
    keeps_setmaxnreg: bool
    syscalls: int
    verdict: str
    findings: list[dict[str, Any]]
    opt: dict[str, Any] | None


class Report(TypedDict):
    schema: int
    kernels: list[KernelReport]


def _each(flag: str, values: str | Iterable[str]) -> list[str]:
    return [f"{flag}={v}" for v in ([values] if isinstance(values, str) else values)]


def report(
    ptx: str | bytes,
    *,
    arch: str | Iterable[str] = (),
    kernel: str | Iterable[str] = (),
    threads: int | None = None,
    dynamic_smem: int | None = None,
    ptxas: str | os.PathLike[str] | None = None,
    ptxas_options: str | Iterable[str] = (),
) -> Report:
    """Says what each kernel loses on each GPU: by default, on its own target."""
    flags = [*_each("--arch", arch), *_each("--kernel", kernel)]
    flags += _each("--Xptxas", ptxas_options)
    if dynamic_smem is not None:
        flags.append(f"--dynamic-smem={dynamic_smem}")
    if threads is not None:
        flags.append(f"--threads={threads}")
    if ptxas is not None:
        flags.append(f"--ptxas={os.fspath(ptxas)}")
    output, _ = run([tool_path("tilefit"), "report", "--json", *flags, "-"], ptx)
    return cast(Report, json.loads(output))
