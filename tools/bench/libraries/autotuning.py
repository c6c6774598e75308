"""Makes Triton's autotuners choose among stock builds, and remember their choice."""

import functools
import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import triton
from triton.runtime.autotuner import Autotuner


def _find_fastest(
    tuner: Any,
    configs: list[Any],
    named: dict[str, Any],
    own_gpu: Callable[[], AbstractContextManager[None]],
) -> Any:
    arguments = list(tuner.nargs.values())
    with (
        ThreadPoolExecutor(os.cpu_count()) as pool,
        triton.AsyncCompileMode(pool, ignore_errors=True),
    ):
        for config in configs:
            tuner.fn.run(*arguments, **named | config.all_kwargs() | {"warmup": True})
    with own_gpu():
        return min(configs, key=lambda c: tuner._bench(*arguments, config=c, **named))


def take_over(file: Path, own_gpu: Callable[[], AbstractContextManager[None]]) -> None:
    """Follows the choices in `file`, and adds each that it lacks."""
    choices = json.loads(file.read_text())
    prune = Autotuner.prune_configs

    def choose(tuner: Any, named: dict[str, Any]) -> list[Any]:
        configs, given = prune(tuner, named), tuner.nargs | named
        values = ", ".join(f"{key}={given[key]}" for key in tuner.keys if key in given)
        key = f"{tuner.base_fn.__name__}({values})"
        if choices.get(key) not in map(str, configs):
            choices[key] = str(_find_fastest(tuner, configs, named, own_gpu))
            file.write_text(json.dumps(choices))
        return [config for config in configs if str(config) == choices[key]][:1]

    Autotuner.prune_configs = choose
    # Triton's 125 ms for each of hundreds of configurations would take minutes.
    brief = functools.partial(triton.testing.do_bench, warmup=0, rep=3)
    Autotuner.do_bench = staticmethod(brief)
