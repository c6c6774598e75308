"""Lower a module with MLIR's own pipeline or with tilefit's, and print its PTX."""

import argparse
import re
import subprocess

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--plugin")
parser.add_argument(
    "--whole", action="store_true", help="measure, and run the search on the PTX"
)
parser.add_argument("--module", type=int, help="print only the one with this index")
parser.add_argument("chip", help="or 'attached', for the module's own target")
parser.add_argument("file")
parser.add_argument("options", nargs="*")
args = parser.parse_intermixed_args()

options = ["cubin-format=isa", *args.options]
if args.plugin and not args.whole:
    options += ["no-measure", "no-ptx-passes"]
if args.chip != "attached":
    options += [f"cubin-chip={args.chip}", "cubin-features=+ptx88"]
name = "tilefit-lower-to-nvvm" if args.plugin else "gpu-lower-to-nvvm-pipeline"
command = ["mlir-opt", args.file]
if args.plugin:
    command.append(f"--load-pass-plugin={args.plugin}")
command.append(f"--pass-pipeline=builtin.module({name}{{{' '.join(options)}}})")
module = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
texts = re.findall(r'assembly = "([^"]*)"', module)
for text in texts if args.module is None else [texts[args.module]]:
    text = re.sub(r"\\([0-9A-F]{2})", lambda byte: chr(int(byte[1], 16)), text)
    print(text.rstrip("\0"))
