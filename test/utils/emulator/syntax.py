"""A parsed PTX module."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property

from .errors import Unsupported

TYPE_BITS = {
    **{f"{kind}{bits}": bits for kind in "bus" for bits in (8, 16, 32, 64)},
    **{"pred": 1, "b128": 128, "f32": 32, "tf32": 32, "f64": 64, "f32x2": 64},
    **{"f16": 16, "bf16": 16, "f16x2": 32, "bf16x2": 32, "e4m3x2": 16, "e5m2x2": 16},
}


@dataclass(eq=False, slots=True)
class Register:
    name: str
    bits: int


@dataclass(eq=False)
class Variable:
    name: str
    space: str
    type: str
    size: int
    align: int
    is_array: bool = False
    initializer: list[Operand] = field(default_factory=list)
    # Set for what lives on a thread's stack: locals, and parameters other than a kernel's.
    frame_offset: int | None = None


@dataclass
class Scope:
    parent: Scope | None = None
    names: dict[str, Register | Variable] = field(default_factory=dict)
    # `.reg .b32 %r<8>` is stored as "%r": (8, 32).
    ranges: dict[str, tuple[int, int]] = field(default_factory=dict)
    labels: dict[str, int] = field(default_factory=dict)
    target_lists: dict[str, list[Operand]] = field(default_factory=dict)

    def chain(self) -> list[Scope]:
        scopes = [self]
        while (parent := scopes[-1].parent) is not None:
            scopes.append(parent)
        return scopes

    def find(self, name: str) -> Register | Variable | None:
        for scope in self.chain():
            if name in scope.names:
                return scope.names[name]
            if (match := re.fullmatch(r"(.*?)(\d+)", name)) and match[
                1
            ] in scope.ranges:
                count, bits = scope.ranges[match[1]]
                if int(match[2]) < count:
                    return scope.names.setdefault(name, Register(name, bits))
        return None


@dataclass(eq=False)
class Name:
    """A label, a function, a special register or the sink `_`."""

    text: str
    scope: Scope

    def label(self) -> int:
        for scope in self.scope.chain():
            if self.text in scope.labels:
                return scope.labels[self.text]
        raise Unsupported(f"undefined label '{self.text}'")

    def target_list(self) -> list[int]:
        for scope in self.scope.chain():
            if self.text in scope.target_lists:
                return [name_of(item).label() for item in scope.target_lists[self.text]]
        raise Unsupported(f"undefined branch target list '{self.text}'")


@dataclass
class Negated:
    predicate: Operand


@dataclass
class Sum:
    base: Operand
    offset: int


@dataclass
class Group:
    """`{a, b}`, `(a, b)`, `[a, b]` or `a|b`; `bracket` is the opening character or the bar."""

    bracket: str
    items: list[Operand]


Operand = Register | Variable | Name | Negated | Sum | Group | int | float


def name_of(operand: Operand) -> Name:
    if not isinstance(operand, Name):
        raise Unsupported("expected a label")
    return operand


def elements(operand: Operand) -> list[Operand]:
    """The members of a group, or else the operand alone."""
    return operand.items if isinstance(operand, Group) else [operand]


@dataclass(eq=False)
class Instruction:
    mnemonic: str
    operands: list[Operand]
    guard: Operand | None
    line: int

    @cached_property
    def parts(self) -> list[str]:
        return self.mnemonic.split(".")

    @cached_property
    def types(self) -> list[str]:
        return [part for part in self.parts if part in TYPE_BITS]

    @cached_property
    def type(self) -> str:
        if not self.types:
            raise Unsupported("the instruction has no type")
        return self.types[-1]

    @cached_property
    def bits(self) -> int:
        return TYPE_BITS[self.type]

    @cached_property
    def spaces(self) -> list[str]:
        names = ("global", "shared", "local", "param", "const")
        return [part for part in self.parts if part.split("::")[0] in names]

    @cached_property
    def space(self) -> str:
        return self.spaces[0] if self.spaces else "generic"

    def has(self, modifier: str) -> bool:
        return modifier in self.parts

    def pick(self, *modifiers: str, default: str = "") -> str:
        return next((part for part in self.parts if part in modifiers), default)

    def match(self, pattern: str) -> re.Match[str]:
        for part in self.parts:
            if found := re.fullmatch(pattern, part):
                return found
        raise Unsupported(f"expected a modifier of the form {pattern}")


@dataclass(eq=False)
class Function:
    name: str
    is_kernel: bool
    results: list[Register | Variable] = field(default_factory=list)
    parameters: list[Register | Variable] = field(default_factory=list)
    directives: dict[str, list[int]] = field(default_factory=dict)
    body: list[Instruction] = field(default_factory=list)
    frame_size: int = 0
    # The dynamic shared memory that a comment ahead of a kernel asks for.
    launch_size: int = 0

    def successors(self, pc: int) -> list[int]:
        instruction = self.body[pc]
        opcode = instruction.parts[0]
        targets = []
        if opcode == "bra":
            targets = [name_of(instruction.operands[0]).label()]
        elif opcode == "brx":
            targets = name_of(instruction.operands[1]).target_list()
        ends = (
            opcode in ("bra", "brx", "ret", "exit", "trap")
            and instruction.guard is None
        )
        return targets if ends else [*targets, pc + 1]

    @cached_property
    def postorder(self) -> dict[int, int]:
        """Numbers the instructions so that a join is lower than the paths that lead to it."""
        order: dict[int, int] = {}
        seen = {0}
        stack = [(0, self.successors(0))]
        while stack:
            pc, unvisited = stack[-1]
            if not unvisited:
                order[pc] = len(order)
                stack.pop()
            elif (successor := unvisited.pop()) not in seen:
                seen.add(successor)
                stack.append((successor, self.successors(successor)))
        return order


@dataclass(eq=False)
class Module:
    path: str
    target: str = ""
    functions: dict[str, Function] = field(default_factory=dict)
    # Everything in global, constant and shared memory, whichever scope declares it.
    variables: list[Variable] = field(default_factory=list)

    @cached_property
    def instructions(self) -> list[Instruction]:
        return [each for function in self.functions.values() for each in function.body]

    def kernel(self, name: str | None) -> Function:
        kernels = [f for f in self.functions.values() if f.is_kernel and f.body]
        chosen = [kernel for kernel in kernels if name in (None, kernel.name)]
        if len(chosen) != 1:
            names = ", ".join(kernel.name for kernel in kernels) or "none"
            raise Unsupported(
                f"{self.path}: choose one kernel with --kernel (found: {names})"
            )
        return chosen[0]
