"""Every PTX, LLVM IR and MLIR module that the tests hold or generate, as a tool would get it.

`python -m corpus DIR` writes them to DIR/ptx, DIR/ll and DIR/mlir, and the strings of
their inline asm to DIR/asm. A last line in each module repeats the options that its test uses.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from emulator.hazards import HAZARDS, generate

UTILS = Path(__file__).resolve().parent
TESTS = UTILS.parent
COMMENT = {".ptx": "//", ".ll": ";", ".mlir": "//"}
GENERATORS = [
    "LLVM/Drain/Inputs/hazards.py stops",
    "LLVM/Drain/Inputs/hazards.py passes",
    "LLVM/Drain/Inputs/shapes.py intrinsic",
    "LLVM/Drain/Inputs/shapes.py asm",
    "utils/random_llvm_drain.py 66",
    "utils/random_llvm_drain.py 61",
]


@dataclass
class Sample:
    name: str
    kind: str
    text: str
    # What the test's commands say, such as "budget=48", and which GPU they name.
    options: list[str]
    arch: str


def output(*command, text=None):
    """What a command prints, or None if it fails."""
    result = subprocess.run(
        command, input=text, capture_output=True, text=True, check=False
    )
    return None if result.returncode else result.stdout


def first(pattern, text):
    return re.findall(pattern, text)[:1]


def make_sample(name, kind, text, commands):
    """Returns None for text that is not meant to be valid."""
    options = first(r"budget=\d+", commands) + first(r"chunk=(?:8|16|32)\b", commands)
    arch = (
        first(r"(?:cpu|arch|chip|ptx}|%)\W+(sm_\w+)", commands + text) or ["sm_100a"]
    )[0]
    if kind == ".ll":
        triple = first(r'target triple = "(.*)"', text) or ["nvptx64-nvidia-cuda"]
        target = [f"-mtriple={triple[0]}"]
        if "nvptx" in triple[0] and '"target-cpu"' not in text:
            target += [f"-mcpu={arch}", "-mattr=+ptx88"]
        text = output("opt", "-S", *target, text=text)
    elif (
        kind == ".ptx"
        and output("tilefit", "opt", "--no-measure", "-", text=text) is None
    ):
        text = None
    return text and Sample(name, kind, text, options, arch)


def read_file(path, name):
    """Yields the name, kind and text of each module in a file."""
    text = path.read_text(errors="replace")
    parts = re.split(r"^(?://|;|#)--- (.*)\n", text, flags=re.MULTILINE)
    if len(parts) > 1:
        for part, body in zip(parts[1::2], parts[2::2], strict=True):
            yield f"{name}/{part}", Path(part).suffix, body
    elif path.suffix == ".mlir":
        for number, body in enumerate(text.split("// -----\n")):
            yield f"{name}/{number}", ".mlir", body
    elif path.suffix == ".cu" and name.startswith(("LLVM", "Device")):
        arch = (first(r"gpu-arch=(sm_\w+)", text) or ["sm_100a"])[0]
        flags = f"""--cuda-device-only -nocudainc -nocudalib --cuda-gpu-arch={arch} -w -S
            --cuda-feature=+ptx88 -emit-llvm -o - {"-O0" if " -O0 " in text else "-O2"}"""
        include = f"-I{TESTS.parent}/include"
        yield name, ".ll", output("clang", *flags.split(), include, path) or "error"
    else:
        yield name, path.suffix, text


def read_folder(folder):
    for path in sorted(folder.rglob("*")):
        if path.suffix not in {*COMMENT, ".cu", ".test"}:
            continue
        source = path.read_text(errors="replace")
        commands = "\n".join(re.findall(r"(?:RUN|DEFINE):.*", source))
        for name, kind, text in read_file(path, str(path.relative_to(folder))):
            if kind in COMMENT and " KERNEL\n" in text:
                text = output(sys.executable, UTILS / "variants.py", text=text)
            if kind == ".ptx" and re.search(r"FOR\(|\w\[\d+:\d+\]", text):
                script = UTILS / "expand.py"
                text = output(sys.executable, "-S", script, "/dev/stdin", text=text)
            if kind in COMMENT and text:
                yield name, make_sample(name, kind, text, commands)


def read_generated():
    for command in GENERATORS:
        script, argument = command.split()
        text = output(sys.executable, TESTS / script, argument)
        yield command, make_sample(command, ".ll", text, "budget=64 chunk=16")
    for hazard in HAZARDS:
        name, text = f"emulator/{hazard}", generate(hazard, 0).text()
        yield name, make_sample(name, ".ptx", text, "budget=40")


def read_tests():
    """Yields each module's name, with its sample or None."""
    yield from read_folder(TESTS)
    yield from read_generated()


def unescape(string):
    return re.sub(r"\\([0-9A-F]{2})", lambda byte: chr(int(byte[1], 16)), string)


def main():
    files, strings = {}, set()
    for name, sample in read_tests():
        if sample:
            path = f"{sample.kind[1:]}/{re.sub(r'[/ ]', '-', name)}"
            footer = " ".join([COMMENT[sample.kind], *sample.options])
            # A change to a comment would be a mutant that tests nothing.
            comments = r"(?m)^ *//.*\n|^ +" if sample.kind == ".mlir" else ""
            files[path] = f"{re.sub(comments, '', sample.text)}\n{footer}\n"
            strings.update(
                map(unescape, re.findall(r' asm [a-z ]*"(.*?)"', sample.text))
            )
    files |= {f"asm/{number}": text for number, text in enumerate(sorted(strings))}
    for name, text in files.items():
        path = Path(sys.argv[1], name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


if __name__ == "__main__":
    main()
