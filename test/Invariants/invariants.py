"""What holds for every module: the result verifies and assembles, a second run changes nothing,
the output is deterministic, debug info neither changes a decision nor gets lost, and a module for
another target is left alone.

It checks all the inputs of this suite, or else those in the folders that it is given.
"""

# REQUIRES: ptxas, clang, numpy
# RUN: %python %s %{build}/lib | FileCheck %s

# CHECK: .ll: {{[1-9][0-9]+}} modules, {{[1-9][0-9]+}} changed, {{[1-9][0-9]+}} assembled
# CHECK: .ptx: {{[1-9][0-9]+}} modules, {{[1-9][0-9]+}} changed, {{[1-9][0-9]+}} assembled
# CHECK: {{^}}0 broken

import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import corpus

PLUGINS = Path(sys.argv[1])


class Broken(Exception):
    pass


def require(holds, what):
    if not holds:
        raise Broken(f"it does not hold that {what}")


def run(*command, text):
    result = subprocess.run(
        command, input=text, capture_output=True, text=True, check=False
    )
    require(result.returncode == 0, f"{command[0]} succeeds: {result.stderr[-500:]}")
    return result.stdout, result.stderr


def assembles(ptx):
    if not ptx:
        return False
    arch = re.search(r"^\s*\.target\s+(\w+)", ptx, re.MULTILINE)[1]
    # Optimizing would take most of the time, and rejects nothing more but for lack of registers.
    command = ["ptxas", "-O0", "-c", f"-arch={arch}", "-o", "/dev/null", "-"]
    return corpus.output(*command, text=ptx) is not None


class PTX:
    def __init__(self, sample):
        self.flags = [f"--{option}" for option in sample.options]
        self.input = sample.text

    def optimize(self, text):
        return run("tilefit", "opt", "--no-measure", *self.flags, "-", text=text)

    def to_ptx(self, text):
        return text

    @staticmethod
    def add_lines(text):
        """Gives a line of its own to each instruction that begins a line of the text."""
        lines = []
        for number, line in enumerate(text.splitlines()):
            after_statement = lines and re.match(r"[^/]*[;:]\s*(//.*)?$", lines[-1])
            if after_statement and re.match(r"\s+(@|[a-z]\w*[. ;])", line):
                lines.append(f"\t.loc 99 {number} 0")
            lines.append(line)
        return "\n".join([*lines, '.file 99 "lines.cu"\n'])

    @staticmethod
    def strip(text):
        return re.findall(
            r"[{}]|[^\s{}]+", re.sub(r"\.(loc|loc_intermediate|file)\s.*", "", text)
        )

    @staticmethod
    def get_lines(text):
        """The .loc directives under which each statement stands."""
        found, loc = defaultdict(set), None
        for line in map(str.strip, text.splitlines()):
            if line.startswith(".loc"):
                loc = line.partition("//")[0].rstrip()
            elif re.match(r"(@|[a-z]\w*\.)\S* .*,.*;", line):
                for statement in re.findall(r"[^;\s][^;]*;", line):
                    found[statement].add(loc)
        return found

    def check_debug_info(self, output):
        before = self.add_lines(self.input)
        after = self.optimize(before)[0]
        require(
            self.strip(after) == self.strip(output), "line numbers change no decision"
        )
        old, new = self.get_lines(before), self.get_lines(after)
        for statement in old.keys() & new.keys():
            require(new[statement] <= old[statement], f"'{statement}' keeps its line")

    def check_other_target(self):
        """PTX has no other targets."""


class LLVM:
    def __init__(self, sample):
        self.arch = sample.arch
        self.passes = f"tilefit<{';'.join(sample.options)}>"
        self.input = self.opt("verify", sample.text)[0]

    @staticmethod
    def opt(passes, text, *flags):
        """opt verifies what it reads and what it writes."""
        plugin = f"-load-pass-plugin={PLUGINS}/TileFitLLVM.so"
        remarks = [
            f"-pass-remarks{kind}=tilefit" for kind in ["", "-missed", "-analysis"]
        ]
        module, log = run(
            "opt", plugin, *remarks, f"-passes={passes}", "-S", *flags, text=text
        )
        # The order of predecessors is not part of the IR.
        return re.sub(r" +; preds = .*", "", module), log

    def optimize(self, text):
        return self.opt(self.passes, text)

    def to_ptx(self, text):
        return corpus.output(
            "llc", "-O1", f"-mcpu={self.arch}", "-mattr=+ptx88", text=text
        )

    def check_debug_info(self, output):
        bare = self.opt("verify", self.input, "-strip-debug")[0]
        after, log = self.opt(f"debugify,{self.passes},check-debugify", bare)
        # debugify passes over a function that the linker may replace.
        described = re.findall(r"^define.*? @([\w.$]+)\(.* !dbg ", after, re.MULTILINE)
        lost = [
            warning
            for warning, name in re.findall(
                r"(empty DebugLoc in function (\S+).*)", log
            )
            if name in described
        ] + re.findall(r"Missing variable.*", log)
        require(not lost, f"debug info is kept: {lost[:3]}")
        code = [
            re.findall(r"^(?:define|  ).*", re.sub(r"!\d+", "!", text), re.MULTILINE)
            for text in (
                self.opt("verify", m, "-strip-debug")[0] for m in [after, output]
            )
        ]
        require(code[0] == code[1], "debug info changes no decision")

    def check_other_target(self):
        host = re.sub(
            r'target triple = ".*"',
            'target triple = "x86_64-unknown-linux-gnu"',
            self.input,
        )
        require(
            self.optimize(host) == (host, ""), "another target's module is left alone"
        )


class MLIR:
    def __init__(self, sample):
        # A module that names its own target needs no chip.
        self.chip = None if "#nvvm.target" in sample.text else sample.arch
        target = [f"chip={self.chip}", "features=+ptx88"] if self.chip else []
        self.passes = f"tilefit{{{' '.join(target + sample.options)}}}"
        self.input = self.opt("", sample.text)[0]

    @staticmethod
    def opt(passes, text, *flags):
        """mlir-opt verifies what it reads and what it writes."""
        flags += (
            f"--load-pass-plugin={PLUGINS}/TileFitMLIR.so",
            "--allow-unregistered-dialect",
        )
        return run(
            "mlir-opt", *flags, f"--pass-pipeline=builtin.module({passes})", text=text
        )

    def optimize(self, text):
        return self.opt(self.passes, text, "--remarks-filter=tilefit")

    def to_ptx(self, text):
        target = f"cubin-chip={self.chip} cubin-features=+ptx88" if self.chip else ""
        alone = "no-llvm-passes no-ptx-passes no-measure"
        passes = f"tilefit-lower-to-nvvm{{cubin-format=isa {alone} {target}}}"
        try:
            found = re.search(r'assembly = "([^"]*)"', self.opt(passes, text)[0])
        except Broken:
            return None
        return found and corpus.unescape(found[1]).rstrip("\0")

    def check_debug_info(self, output):
        """The parser gives each operation the location of its line."""
        stripped = self.opt(f"strip-debuginfo,{self.passes}", self.input)[0]
        require(stripped == output, "locations change no decision")
        located = self.opt(self.passes, self.input, "--mlir-print-debuginfo")[0]
        require("loc(unknown)" not in located, "each operation keeps a location")

    def check_other_target(self):
        if not self.chip:
            other = re.sub(r"#nvvm.target<.*?>", "#rocdl.target", self.input)
            other = self.opt("", other)[0]
            require(
                self.optimize(other)[0] == other,
                "another target's module is left alone",
            )


def check(sample, totals):
    tool = {".ptx": PTX, ".ll": LLVM, ".mlir": MLIR}[sample.kind](sample)
    output, findings = tool.optimize(tool.input)
    totals["modules"] += 1
    require(
        tool.optimize(tool.input) == (output, findings), "the output is deterministic"
    )
    tool.check_debug_info(output)
    if output == tool.input:
        return
    totals["changed"] += 1
    require(tool.optimize(output)[0] == output, "a second run changes nothing")
    tool.check_other_target()
    if assembles(tool.to_ptx(output)):
        totals["assembled"] += 1
    else:
        require(not assembles(tool.to_ptx(tool.input)), "the result assembles")
        print(f"{sample.name}: does not assemble, with or without tilefit")


def main():
    folders = [corpus.read_folder(Path(folder)) for folder in sys.argv[2:]]
    totals, broken = defaultdict(Counter), 0
    for samples in folders or [corpus.read_tests()]:
        for name, sample in samples:
            if not sample:
                print(f"{name}: is no valid module")
                continue
            if sample.kind == ".mlir" and not (PLUGINS / "TileFitMLIR.so").exists():
                print(f"{name}: skipped, since the MLIR plugin is not built")
                continue
            try:
                check(sample, totals[sample.kind])
            except Broken as error:
                print(f"{name}: {error}", file=sys.stderr)
                broken += 1
    for kind, counts in sorted(totals.items()):
        print(
            f"{kind}:", ", ".join(f"{count} {what}" for what, count in counts.items())
        )
    print(broken, "broken")
    return 1 if broken else 0


sys.exit(main())
