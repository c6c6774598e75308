"""Runs a function right after a module's own code, whenever that is imported.

This is on the path of every start, so it imports nothing.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_hooks: dict[str, list[Callable[[Any], None]]] = {}


class _Loader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._own: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_own"), name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._own
        self._own.exec_module(module)
        # A module may put another in its place.
        module = sys.modules.get(self._spec.name, module)
        for hook in list(_hooks[self._spec.name]):
            hook(module)


class _Finder:
    def __init__(self) -> None:
        # Other finders may ask all the rest too.
        self._sought: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _hooks or name in self._sought:
            return None
        self._sought.add(name)
        try:
            finders = [f for f in sys.meta_path if hasattr(f, "find_spec")]
            specs = (finder.find_spec(name, path, target) for finder in finders)
            spec = next(filter(None, specs), None)
        finally:
            self._sought.remove(name)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec)  # type: ignore[assignment]
        return spec


def after_import(name: str, hook: Callable[[Any], None]) -> None:
    """Calls `hook` at once if the module is there already. A repeat does nothing."""
    if not _hooks:
        sys.meta_path.insert(0, _Finder())
    if hook not in _hooks.setdefault(name, []):
        _hooks[name].append(hook)
        if sys.modules.get(name):
            hook(sys.modules[name])
