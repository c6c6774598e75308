"""The command line: `python -m emulator compare BEFORE AFTER` and `python -m emulator run`."""

import argparse
import sys

import numpy as np

from .compare import SCHEDULES, compare, compare_traps
from .defaults import shape
from .errors import EmulatorError, Unsupported
from .launch import Launch, Options
from .machine import run
from .parser import parse_file

PRINT_TYPES = {
    "x32": "<u4",
    "u32": "<u4",
    "s32": "<i4",
    "f32": "<f4",
    "x16": "<u2",
    "x64": "<u8",
}


def positive(text: str) -> int:
    if (value := int(text, 0)) < 1:
        raise ValueError(text)
    return value


def natural(text: str) -> int:
    return 0 if text == "0" else positive(text)


def dimensions(text: str) -> tuple[int, ...]:
    return shape([positive(part) for part in text.split(",")])


def argument(text: str) -> tuple[str, str]:
    key, value = text.split("=")
    return key, value


def box(text: str) -> tuple[str, int]:
    key, _, size = text.rpartition("=")
    return key, positive(size)


def command_line() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    add = common.add_argument
    add("--kernel", help="needed if the module has several")
    add("--threads", type=dimensions, metavar="X[,Y,Z]", help="threads in a CTA")
    add("--cluster", type=dimensions, metavar="X[,Y,Z]", help="CTAs in the cluster")
    add("--arg", type=argument, action="append", default=[], metavar="PARAM=VALUE")
    add("--box", type=box, action="append", default=[], metavar="[PARAM=]BYTES")
    add("--seed", type=int, default=0)
    add("--buffer-bytes", type=positive, default=Options.buffer_bytes)
    add(
        "--dynamic-shared",
        type=natural,
        default=Options.dynamic_shared,
        metavar="BYTES",
    )
    add(
        "--max-steps",
        type=positive,
        default=Options.max_steps,
        help="instructions per warp",
    )

    parser = argparse.ArgumentParser(
        prog="emulator", description="Runs PTX on the CPU."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    add = commands.add_parser(
        "compare", parents=[common], help="compare two modules"
    ).add_argument
    add("before")
    add("after")
    add("--schedules", type=positive, default=SCHEDULES)
    add("--ignore-shared", action="store_true", help="compare global memory only")
    add(
        "--race-free",
        action="store_true",
        help="BEFORE must not depend on the schedule",
    )
    add("--expect-trap", action="store_true", help="both must abort, without a fault")
    add = commands.add_parser(
        "run", parents=[common], help="run and print memory"
    ).add_argument
    add("input")
    add("--schedule", type=int, default=0)
    add(
        "--print",
        action="append",
        metavar="NAME",
        help="argN, a global, or SHARED@RANK",
    )
    add("--type", choices=PRINT_TYPES, default="x32")
    add("--offset", type=int, default=0, help="in bytes")
    add("--count", type=positive, default=8, help="values to print")
    return parser


def print_memory(flags: argparse.Namespace, options: Options) -> None:
    launch = Launch(parse_file(flags.input), options)
    written = run(launch, flags.schedule).contents
    everything = {region.name: region.initial for region in launch.regions} | written
    dtype = np.dtype(PRINT_TYPES[flags.type])
    style = f"0{2 * dtype.itemsize}x" if flags.type[0] == "x" else ""
    for name in flags.print or written:
        if name not in everything:
            raise Unsupported(
                f"no memory is called '{name}' (found: {', '.join(everything)})"
            )
        data = everything[name][flags.offset :]
        count = min(flags.count, len(data) // dtype.itemsize)
        values = np.frombuffer(data.tobytes(), dtype, count)
        print(f"{name}:", *(format(value, style) for value in values))


def main() -> int:
    flags = command_line().parse_args()
    options = Options(
        kernel=flags.kernel,
        block=flags.threads,
        cluster=flags.cluster,
        arguments=dict(flags.arg),
        boxes=dict(flags.box),
        seed=flags.seed,
        buffer_bytes=flags.buffer_bytes,
        dynamic_shared=flags.dynamic_shared,
        max_steps=flags.max_steps,
    )
    try:
        if flags.command == "run":
            print_memory(flags, options)
            return 0
        pair = parse_file(flags.before), parse_file(flags.after)
        if flags.expect_trap:
            compare_traps(*pair, options, flags.schedules)
            print(f"both trap under {flags.schedules} schedules")
        else:
            size = compare(
                *pair,
                options,
                flags.schedules,
                not flags.ignore_shared,
                flags.race_free,
            )
            print(f"identical under {flags.schedules} schedules: {size} bytes changed")
    except (EmulatorError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
