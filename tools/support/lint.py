"""Runs every linter on the files it applies to, and reports all that fail."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = [".ci", ".github", "docs", "include", "lib", "python", "test", "tools"]
WORKFLOWS = ROOT / ".github" / "workflows"
SCRIPTS = [ROOT / ".ci" / "run", ROOT / "tools" / "dev"]
SCRIPTS += (ROOT / "python" / "tilefit" / "_ptxas").iterdir()

Command = list[str | Path]


def with_suffix(files: list[Path], *suffixes: str) -> list[Path]:
    return [file for file in files if file.suffix in suffixes]


def once(command: Command, files: list[Path]) -> list[Command]:
    return [[*command, *files]] if files else []


def compile_commands(build: Path) -> list[tuple[Path, str]]:
    database = json.loads((build / "compile_commands.json").read_text())
    return [(Path(entry["file"]).resolve(), entry["command"]) for entry in database]


def clang_tidy(build: Path, files: list[Path], named: bool) -> list[Command]:
    """One command for each file that the build compiles."""
    compiled = {file for file, _ in compile_commands(build)}
    units = [file for file in files if file in compiled]
    # A full run sees each header through the files that include it.
    if named:
        units += with_suffix(files, ".h")
    command: Command = ["clang-tidy", "--quiet", "-p", build]
    return [[*command, "--extra-arg-before=-xc++", unit] for unit in units]


def split_precompiled(command: str) -> tuple[list[str], Path | None]:
    """The arguments of a clang command, and apart from them its precompiled header."""
    header = re.search(r"-Xclang -include -Xclang (\"[^\"]+\"|\S+)", command)
    rest = re.sub(r"-Xclang (\"[^\"]+\"|\S+)|-fpch-instantiate-templates", "", command)
    return shlex.split(rest)[1:], Path(header[1].strip('"')) if header else None


def gcc(build: Path, files: list[Path]) -> tuple[list[Command], list[Command]]:
    """The tests build with clang, but pip takes the system's compiler.

    Gives the commands that precompile headers, and those that check the files.
    """
    shipped = {file for file in files if not file.is_relative_to(ROOT / "test")}
    headers: dict[Path, Command] = {}
    checks: list[Command] = []
    for file, command in compile_commands(build):
        if file not in shipped:
            continue
        arguments, header = split_precompiled(command)
        # CMake's command ends with its output and its input.
        flags: Command = ["g++", *arguments[:-4], "-w"]
        if header:
            headers.setdefault(header, [*flags, "-x", "c++-header", header])
            flags += ["-include", header]
        checks.append([*flags, "-fsyntax-only", file])
    return list(headers.values()), checks


def precompiled_headers(build: Path) -> list[Command]:
    """clang-tidy needs those that the build has."""
    targets = [
        file.relative_to(build.resolve()).with_suffix(".pch")
        for file, _ in compile_commands(build)
        if file.name == "cmake_pch.hxx.cxx"
    ]
    return once(["cmake", "--build", build, "--target"], targets)


def plan(build: Path, files: list[Path], named: bool) -> dict[str, list[Command]]:
    cxx = with_suffix(files, ".c", ".cpp", ".cu", ".cuh", ".h")
    python = with_suffix(files, ".py", ".pyi")
    typed = [file for file in python if not file.is_relative_to(ROOT / "test")]
    shell = with_suffix(files, ".sh") + [file for file in files if file in SCRIPTS]
    workflows = [file for file in files if file.parent == WORKFLOWS]
    gcc_headers, gcc_checks = gcc(build, files)
    tidy = clang_tidy(build, files, named)
    return {
        "clang-format": once(["clang-format", "--dry-run", "--Werror"], cxx),
        "ruff": once(["ruff", "check"], python)
        + once(["ruff", "format", "--diff"], python),
        "mypy": once(["mypy"], typed),
        "shellcheck": once(["shellcheck", "--external-sources"], shell),
        "actionlint": once([build / "conda/actionlint/bin/actionlint"], workflows),
        "headers": gcc_headers + (precompiled_headers(build) if tidy else []),
        "g++": gcc_checks,
        "clang-tidy": tidy,
    }


def passes(command: Command) -> bool:
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/dev lint", usage="%(prog)s [PATH...]")
    parser.add_argument("build", type=Path)
    parser.add_argument("files", type=Path, nargs="*")
    args = parser.parse_args()

    files: list[Path] = []
    for path in args.files or [ROOT / folder for folder in FOLDERS]:
        if args.files and not path.exists():
            parser.error(f"{path} does not exist")
        found = [path] if path.is_file() else sorted(path.rglob("*"))
        files += [file.resolve() for file in found if file.is_file()]

    linters = plan(args.build, files, named=bool(args.files))
    if not any(linters.values()):
        parser.error("no linter applies to these files")

    clean = True
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for name, commands in linters.items():
            if not commands:
                continue
            start = time.monotonic()
            ok = all(list(pool.map(passes, commands)))
            seconds = time.monotonic() - start
            print(f"{name}: {'ok' if ok else 'FAILED'} ({seconds:.0f} s)", flush=True)
            clean &= ok
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
