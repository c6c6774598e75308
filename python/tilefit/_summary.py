"""What tuning tells the user."""

import contextlib
import sys
from dataclasses import dataclass

_warned: set[str] = set()


@dataclass(frozen=True)
class Result:
    """A kernel that was timed. The times are microseconds for each launch."""

    kernel: str
    stock: float
    default: float
    tuned: float
    launches: int
    change: str


def say(text: str) -> None:
    # A closed stream must not fail a launch.
    with contextlib.suppress(OSError, ValueError, AttributeError):
        sys.stderr.write(text + "\n")


def is_watched() -> bool:
    with contextlib.suppress(ValueError, AttributeError):
        return sys.stderr.isatty()
    return False


def warn(message: str) -> None:
    """Once. Python's own warnings can be made to raise, here inside a launch."""
    if message not in _warned:
        _warned.add(message)
        say(f"tilefit: warning: {message}")


def format_results(results: list[Result]) -> str:
    if not results:
        return "tilefit: no kernel has been tuned"
    rows = [("kernel", "stock us", "default us", "tuned us", "gain", "change")]
    for r in sorted(results, key=lambda r: (r.tuned - r.stock) * r.launches):
        name = r.kernel if len(r.kernel) <= 40 else f"{r.kernel[:24]}..{r.kernel[-14:]}"
        times = (f"{time:.1f}" for time in (r.stock, r.default, r.tuned))
        stock, default, tuned = times
        rows.append(
            (name, stock, default, tuned, f"{r.stock / r.tuned:.2f}x", r.change)
        )
    width = max(len(row[0]) for row in rows)
    lines = [
        f"{a:{width}} {b:>9} {c:>10} {d:>9} {e:>6}  {f}" for a, b, c, d, e, f in rows
    ]
    before = sum(r.stock * r.launches for r in results)
    saved = before - sum(r.tuned * r.launches for r in results)
    lines.append(
        f"tilefit: this saves {saved / 1000:.1f} ms of every {before / 1000:.1f} ms "
        f"that the stock kernels take ({saved / before:.1%})"
    )
    return "\n".join(lines)
