"""Reads PTX text. It shares nothing with the product's reader, so it shares no mistake."""

import re
import struct
from pathlib import Path

from .errors import Unsupported
from .syntax import (
    TYPE_BITS,
    Function,
    Group,
    Instruction,
    Module,
    Name,
    Negated,
    Operand,
    Register,
    Scope,
    Sum,
    Variable,
)

TOKEN = re.compile(
    r"""(?://[^\n]* | /\*.*?\*/ | \.(?:loc|file)\b[^\n]* | \.section\b[^{]*\{[^}]*\})
      | ( "[^"\n]*"
        | \d+\.\d*(?:[eE][-+]?\d+)?
        | \.?[%$\w][\w$]*(?:::\w+)*(?:(?<=[\w$])\.\w+(?:::\w+)*)*
        | \S )""",
    re.VERBOSE | re.DOTALL,
)
LAUNCH_SIZE = re.compile(r"// tilefit: dynamic-smem=(\d+)")
SPACES = (".reg", ".param", ".local", ".shared", ".global", ".const")
LINKAGE = (".visible", ".extern", ".weak", ".common")
CLOSING = {"{": "}", "(": ")", "[": "]"}


def tokenize(text: str) -> list[tuple[str, int]]:
    tokens: list[tuple[str, int]] = []
    line, counted = 1, 0
    for match in TOKEN.finditer(text):
        if token := match[1]:
            line += text.count("\n", counted, match.start())
            counted = match.start()
            if token[0] == ".":
                tokens += [("." + part, line) for part in token[1:].split(".")]
            else:
                tokens.append((token, line))
    return [*tokens, ("", line)]


def number(token: str) -> int | float:
    """The value of a literal. `0f` literals stay bit patterns, which keeps NaN payloads."""
    try:
        if token[:2] in ("0f", "0F"):
            return int(token[2:], 16)
        if token[:2] in ("0d", "0D"):
            return float(struct.unpack(">d", bytes.fromhex(token[2:]))[0])
        if "." in token:
            return float(token)
        digits = token.rstrip("U")
        return int(digits, 8 if re.fullmatch(r"0\d+", digits) else 0)
    except (ValueError, struct.error):
        raise Unsupported(f"expected a number, found '{token}'") from None


class Parser:
    def __init__(self, text: str, path: str) -> None:
        self.tokens = tokenize(text)
        self.position = 0
        self.module = Module(path)
        self.scope = Scope()
        # By line: those that no kernel has taken yet.
        self.launch_sizes = {
            text.count("\n", 0, match.start()) + 1: int(match[1])
            for match in LAUNCH_SIZE.finditer(text)
        }

    @property
    def line(self) -> int:
        return self.tokens[self.position][1]

    def peek(self) -> str:
        return self.tokens[self.position][0]

    def take(self) -> str:
        if not (token := self.peek()):
            raise Unsupported("unexpected end of file")
        self.position += 1
        return token

    def accept(self, token: str) -> bool:
        found = self.peek() == token
        self.position += found
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise Unsupported(f"expected '{token}', found '{self.peek()}'")

    def integer(self) -> int:
        return int(number(self.take()))

    def skip_statement(self) -> None:
        while self.take() != ";":
            pass

    def parse_module(self) -> Module:
        while token := self.peek():
            if token in SPACES:
                self.parse_declarations(None)
                continue
            self.take()
            if token in (".version", ".address_size", ".target"):
                value = self.take()
                if token == ".target":
                    self.module.target = value
                while self.accept(","):
                    self.take()
            elif token in (".entry", ".func"):
                self.parse_function(is_kernel=token == ".entry")
            elif token == ".pragma":
                self.skip_statement()
            elif token not in LINKAGE:
                raise Unsupported(f"unexpected '{token}'")
        return self.module

    def parse_function(self, is_kernel: bool) -> None:
        outer = self.scope
        self.scope = Scope(outer)
        function = Function("", is_kernel)
        function.results = self.parse_parameters(function)
        function.name = self.take()
        function.parameters = self.parse_parameters(None if is_kernel else function)
        while self.peek().startswith("."):
            if self.accept(".pragma"):
                self.skip_statement()
                continue
            values = function.directives.setdefault(self.take()[1:], [])
            while self.peek()[:1].isdigit():
                values.append(self.integer())
                self.accept(",")
        if self.accept(";"):
            self.module.functions.setdefault(function.name, function)
        else:
            self.module.functions[function.name] = function
            if is_kernel:
                ahead = [line for line in self.launch_sizes if line < self.line]
                function.launch_size = max(map(self.launch_sizes.pop, ahead), default=0)
            self.expect("{")
            while self.scope is not outer:
                self.parse_statement(function)
            function.body.append(Instruction("ret", [], None, self.line))
        self.scope = outer

    def parse_parameters(self, owner: Function | None) -> list[Register | Variable]:
        parameters = []
        if self.accept("("):
            while not self.accept(")"):
                parameters += self.parse_declarator(self.parse_attributes(), owner)
                self.accept(",")
        return parameters

    def parse_attributes(self) -> Variable:
        """Reads a declaration up to its first name, into a nameless variable."""
        kind = Variable("", self.take()[1:], "", 1, 1)
        is_pointer = False
        while self.peek().startswith("."):
            word = self.take()[1:]
            is_pointer |= word == "ptr"
            if word == "align":
                alignment = self.integer()
                kind.align = kind.align if is_pointer else alignment
            elif word in ("v2", "v4") and kind.space != "reg":
                kind.size *= int(word[1])
            elif word in TYPE_BITS:
                kind.type = word
                kind.size *= max(TYPE_BITS[word] // 8, 1)
            elif not is_pointer:
                raise Unsupported(f"unsupported attribute '.{word}'")
        if not kind.type:
            raise Unsupported("the declaration has no type")
        return kind

    def parse_declarator(
        self, kind: Variable, owner: Function | None
    ) -> list[Register | Variable]:
        name = self.take()
        if kind.space == "reg":
            if self.accept("<"):
                self.scope.ranges[name] = (self.integer(), TYPE_BITS[kind.type])
                self.expect(">")
                return []
            register = self.scope.names[name] = Register(name, TYPE_BITS[kind.type])
            return [register]
        variable = Variable(
            name, kind.space, kind.type, kind.size, max(kind.align, kind.size)
        )
        while self.accept("["):
            variable.is_array = True
            variable.size *= 0 if self.peek() == "]" else self.integer()
            self.expect("]")
        if self.accept("="):
            value = self.parse_operand()
            variable.initializer = value.items if isinstance(value, Group) else [value]
            variable.size = variable.size or kind.size * len(variable.initializer)
        if kind.space not in ("local", "param"):
            self.module.variables.append(variable)
        elif owner:
            variable.frame_offset = (
                -(-owner.frame_size // variable.align) * variable.align
            )
            owner.frame_size = variable.frame_offset + variable.size
        self.scope.names[name] = variable
        return [variable]

    def parse_declarations(self, owner: Function | None) -> None:
        kind = self.parse_attributes()
        self.parse_declarator(kind, owner)
        while self.accept(","):
            self.parse_declarator(kind, owner)
        self.expect(";")

    def parse_statement(self, function: Function) -> None:
        line = self.line
        if self.accept("{"):
            self.scope = Scope(self.scope)
        elif self.accept("}"):
            assert self.scope.parent
            self.scope = self.scope.parent
        elif self.peek() in SPACES:
            self.parse_declarations(function)
        elif self.peek() in (".pragma", ".callprototype", ".calltargets"):
            self.skip_statement()
        else:
            guard = self.parse_term() if self.accept("@") else None
            word = self.take()
            if not self.accept(":"):
                while self.peek().startswith("."):
                    word += self.take()
                function.body.append(
                    Instruction(word, self.parse_operands(";"), guard, line)
                )
            elif self.accept(".branchtargets"):
                self.scope.target_lists[word] = self.parse_operands(";")
            else:
                self.scope.labels[word] = len(function.body)

    def parse_operands(self, end: str) -> list[Operand]:
        operands = []
        if not self.accept(end):
            operands.append(self.parse_operand())
            while self.accept(","):
                operands.append(self.parse_operand())
            self.expect(end)
        return operands

    def parse_operand(self) -> Operand:
        operand = self.parse_term()
        if self.accept("|"):
            return Group("|", [operand, self.parse_term()])
        while self.peek() in ("+", "-"):
            self.accept("+")
            offset = self.parse_term()
            if not isinstance(offset, int):
                raise Unsupported("expected a constant offset")
            operand = Sum(operand, offset)
        return operand

    def parse_term(self) -> Operand:
        token = self.take()
        if token in CLOSING:
            return Group(token, self.parse_operands(CLOSING[token]))
        if token == "!":
            return Negated(self.parse_term())
        if token == "-":
            return -number(self.take())
        if token[0].isdigit():
            return number(token)
        if token == "generic" and self.accept("("):
            return self.parse_operands(")")[0]
        return self.scope.find(token) or Name(token, self.scope)


def parse(text: str, path: str = "<text>") -> Module:
    parser = Parser(text, path)
    try:
        return parser.parse_module()
    except Unsupported as error:
        error.locate(f"{path}:{parser.line}")
        raise


def parse_file(path: str | Path) -> Module:
    return parse(Path(path).read_text(errors="replace"), str(path))
