"""A kernel with its geometry, its arguments and the initial contents of memory."""

import math
import struct
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from . import defaults
from .errors import Unsupported
from .floats import format_of, is_float
from .memory import KERNEL_PARAMETERS, RANK_SHIFT, Region
from .registers import entry_registers
from .syntax import TYPE_BITS, Module, Name, Operand, Sum, Variable
from .tensor_memory import COLUMNS, ROWS
from .values import Bytes, random_bytes

FIRST_SHARED = 1024
TENSOR_MAP_BYTES = 128
# The dynamic shared memory that a kernel has only because it asks for more.
SLOTS = "parking slots"


@dataclass(frozen=True)
class Options:
    kernel: str | None = None
    block: tuple[int, ...] | None = None
    cluster: tuple[int, ...] | None = None
    # By parameter name or position: a number, "buffer", or "@" and the parameter to alias.
    arguments: dict[str, str] = field(default_factory=dict)
    # The bytes that a tensor copy moves, by parameter; "" stands for every other tensor map.
    boxes: dict[str, int] = field(default_factory=dict)
    seed: int = 0
    buffer_bytes: int = 1 << 20
    dynamic_shared: int = 227 * 1024
    max_steps: int = 5_000_000


def as_bytes(value: int, size: int) -> Bytes:
    return np.frombuffer((value % 256**size).to_bytes(size, "little"), dtype=np.uint8)


def align_up(value: int, alignment: int) -> int:
    return -(-value // alignment) * alignment


class Launch:
    def __init__(self, module: Module, options: Options) -> None:
        self.module = module
        self.kernel = module.kernel(options.kernel)
        self.parameters = [p for p in self.kernel.parameters if isinstance(p, Variable)]
        self.block = options.block or defaults.block(self.kernel)
        self.cluster = options.cluster or defaults.cluster(module, self.kernel)
        self.threads, self.ctas = math.prod(self.block), math.prod(self.cluster)
        arguments = {
            str(i): self.default_argument(p) for i, p in enumerate(self.parameters)
        }
        arguments |= {
            str(self.position(key)): value for key, value in options.arguments.items()
        }
        # With nothing left to infer, these launch a rewritten module in just the same way.
        self.options = replace(
            options,
            kernel=self.kernel.name,
            block=self.block,
            cluster=self.cluster,
            arguments=arguments,
            boxes={"": defaults.box(module), **options.boxes},
        )
        self.dynamic_shared = max(options.dynamic_shared, self.kernel.launch_size)
        self.regions: list[Region] = []
        self.addresses: dict[Variable, int] = {}
        self.function_addresses = {
            name: 0x1000 + 16 * i for i, name in enumerate(sorted(module.functions))
        }
        self.place_parameters()
        self.place_globals()
        self.place_shared()
        self.boxes = {
            self.parameter_data(self.position(key)): size
            for key, size in options.boxes.items()
            if key
        }
        self.allocates_tensor_memory = any(
            each.has("alloc") for each in module.instructions
        )
        self.entry_registers = entry_registers(module, self.kernel)
        self.tensor_cells = [
            self.random(ROWS * COLUMNS * 4, "tensor", rank).view(np.uint32)
            for rank in range(self.ctas)
        ]

    def random(self, size: int, *key: object) -> Bytes:
        return random_bytes(size, self.options.seed, *key)

    def position(self, key: str) -> int:
        for index, parameter in enumerate(self.parameters):
            if key in (str(index), parameter.name):
                return index
        raise Unsupported(
            f"{self.module.path}: {self.kernel.name} has no parameter '{key}'"
        )

    def default_argument(self, parameter: Variable) -> str:
        if parameter.size == TENSOR_MAP_BYTES:
            return "map"
        if parameter.type == "f64":
            return "1.25"
        if parameter.size % 8 == 0:
            return "buffer"
        return str(defaults.scalar(self.kernel, parameter))

    def parameter_data(self, index: int) -> bytes:
        """The first bytes of a tensor map, whether it is passed by value or by pointer."""
        names = (f"arg{index}", f"parameter {index}")
        region = next(r for name in names for r in self.regions if r.name == name)
        return region.initial[:TENSOR_MAP_BYTES].tobytes()

    def buffer(self, index: int, word: int = 0) -> int:
        name = f"arg{index}" + (f".{word}" if word else "")
        address = (index + 1) << 36 | word << 31
        if all(region.name != name for region in self.regions):
            data = self.random(self.options.buffer_bytes, name)
            self.regions.append(Region(name, "global", address, data))
        return address

    def argument(self, index: int, size: int) -> Bytes:
        text = self.options.arguments[str(index)]
        if text == "map":
            return self.random(size, "map", index)
        if text == "buffer":
            return np.concatenate(
                [as_bytes(self.buffer(index, i), 8) for i in range(size // 8)]
            )
        try:
            if text.startswith("@"):
                key, _, offset = text[1:].partition("+")
                return as_bytes(
                    self.buffer(self.position(key)) + int(offset or "0", 0), size
                )
            if "." in text:
                code: Literal["<d", "<f"] = "<d" if size == 8 else "<f"
                return as_bytes(
                    int.from_bytes(struct.pack(code, float(text)), "little"), size
                )
            return as_bytes(int(text, 0), size)
        except ValueError:
            raise Unsupported(f"bad value '{text}' for parameter {index}") from None

    def place_parameters(self) -> None:
        address = KERNEL_PARAMETERS
        for index, parameter in enumerate(self.parameters):
            address = self.addresses[parameter] = align_up(address, parameter.align)
            data = self.argument(index, parameter.size)
            self.regions.append(Region(f"parameter {index}", "param", address, data))
            address += parameter.size

    def variables(self, *spaces: str) -> list[Variable]:
        """Sorted, so that a rewrite that reorders declarations keeps every address."""
        chosen = [
            variable for variable in self.module.variables if variable.space in spaces
        ]
        return sorted(chosen, key=lambda variable: (variable.size == 0, variable.name))

    def constant(self, operand: Operand, type_name: str) -> int:
        if isinstance(operand, Sum):
            return self.constant(operand.base, type_name) + operand.offset
        if isinstance(operand, Variable):
            return self.addresses[operand]
        if isinstance(operand, Name) and operand.text in self.function_addresses:
            return self.function_addresses[operand.text]
        if isinstance(operand, float) and is_float(type_name):
            return int(format_of(type_name).encode(np.array([operand]))[0])
        if isinstance(operand, int):
            return operand
        raise Unsupported(f"{self.module.path}: unsupported initializer")

    def place_globals(self) -> None:
        variables = self.variables("global", "const")
        for index, variable in enumerate(variables):
            self.addresses[variable] = (1 << 32) + (index << 24)
        for variable in variables:
            data = np.zeros(variable.size, dtype=np.uint8)
            size = TYPE_BITS[variable.type] // 8
            for index, item in enumerate(variable.initializer):
                value = self.constant(item, variable.type)
                data[index * size : (index + 1) * size] = as_bytes(value, size)
            self.regions.append(
                Region(variable.name, "global", self.addresses[variable], data)
            )

    def place_shared(self) -> None:
        address = FIRST_SHARED
        names: set[str] = set()
        for variable in self.variables("shared"):
            is_dynamic = variable.size == 0
            address = align_up(address, 1024 if is_dynamic else variable.align)
            self.addresses[variable] = address
            name = "dynamic" if is_dynamic else variable.name
            if is_dynamic and name in names:
                continue
            while name in names:
                name += "'"
            names.add(name)
            for rank in range(self.ctas):
                data = self.random(
                    variable.size or self.options.dynamic_shared, name, rank
                )
                where = rank << RANK_SHIFT | address
                self.regions.append(Region(f"{name}@{rank}", "shared", where, data))
                if is_dynamic and (spare := self.dynamic_shared - len(data)):
                    slots = self.random(spare, SLOTS, rank)
                    self.regions.append(
                        Region(f"{SLOTS}@{rank}", "shared", where + len(data), slots)
                    )
            address += variable.size
