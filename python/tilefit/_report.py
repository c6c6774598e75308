"""`tilefit report --json`."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from ._files import run, tool_path

_Path = str | os.PathLike[str]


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
    baseline: NotRequired[list[dict[str, str]]]


def _each(flag: str, values: str | Iterable[str]) -> list[str]:
    return [f"{flag}={v}" for v in ([values] if isinstance(values, str) else values)]


def _command(
    arch: str | Iterable[str],
    kernel: str | Iterable[str],
    ptxas_options: str | Iterable[str],
    **single: int | _Path | None,
) -> list[str | Path]:
    flags = [*_each("--arch", arch), *_each("--kernel", kernel)]
    flags += _each("--Xptxas", ptxas_options)
    for name, value in single.items():
        if value is not None:
            text = os.fspath(value) if isinstance(value, os.PathLike) else value
            flags.append(f"--{name.replace('_', '-')}={text}")
    return [tool_path("tilefit"), "report", "--json", *flags]


def report(
    ptx: str | bytes,
    *,
    arch: str | Iterable[str] = (),
    kernel: str | Iterable[str] = (),
    threads: int | None = None,
    dynamic_smem: int | None = None,
    ptxas: _Path | None = None,
    ptxas_options: str | Iterable[str] = (),
) -> Report:
    """Says what each kernel loses on each GPU: by default, on its own target."""
    command = _command(
        arch,
        kernel,
        ptxas_options,
        threads=threads,
        dynamic_smem=dynamic_smem,
        ptxas=ptxas,
    )
    output, _ = run([*command, "-"], ptx)
    return cast(Report, json.loads(output))


def report_files(
    paths: _Path | Iterable[_Path],
    *,
    arch: str | Iterable[str] = (),
    kernel: str | Iterable[str] = (),
    threads: int | None = None,
    dynamic_smem: int | None = None,
    ptxas: _Path | None = None,
    ptxas_options: str | Iterable[str] = (),
    nvcc_options: str | Iterable[str] = (),
    sass: bool = False,
    baseline: _Path | None = None,
) -> Report:
    """The same for sources, binaries, wheels and folders."""
    command = _command(
        arch,
        kernel,
        ptxas_options,
        threads=threads,
        dynamic_smem=dynamic_smem,
        ptxas=ptxas,
        baseline=baseline,
        sass=int(sass),
    )
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        name = os.fspath(path)
        command.append(f"./{name}" if name.startswith("-") else name)
    flags = [nvcc_options] if isinstance(nvcc_options, str) else [*nvcc_options]
    output, _ = run([*command, "--", *flags])
    return cast(Report, json.loads(output))
