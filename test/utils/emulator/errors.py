"""The ways in which an emulation ends early."""


class EmulatorError(Exception):
    """Base of all errors that the command line reports without a traceback."""

    located = False

    def locate(self, where: str) -> None:
        if not self.located:
            self.args = (f"{where}: {self}",)
            self.located = True


class Unsupported(EmulatorError):
    """The input is malformed, or uses something that is not emulated."""


class Fault(EmulatorError):
    """The kernel did something whose behaviour is undefined."""


class Trap(EmulatorError):
    """The kernel aborted on purpose, by `trap` or a failed assertion."""
