"""Gives a child Python the hooks of _launches.py, through PYTHONPATH.

Any Python may get here, so the syntax is that of all versions.
"""

import os
import sys

_here = os.path.dirname(os.path.abspath(__file__))

if sys.version_info >= (3, 10) and "TILEFIT_TRITON_TOOL" in os.environ:  # noqa: UP036
    import types
    from importlib.machinery import SourceFileLoader

    _hooks = types.ModuleType("_tilefit_launches")
    _hooks.__file__ = os.path.join(os.path.dirname(_here), "_launches.py")
    SourceFileLoader(_hooks.__name__, _hooks.__file__).exec_module(_hooks)
    _hooks.install()

# Python runs only the first module of this name, so this one runs the next.
_own = sys.modules.pop(__name__)
_places = [(i, f) for i, f in enumerate(sys.path) if os.path.abspath(f) == _here]
for _index, _ in reversed(_places):
    del sys.path[_index]
try:
    __import__(__name__)
except ImportError as error:
    if getattr(error, "name", __name__) != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, _own)
    # Inductor hands its workers sys.path, and not PYTHONPATH.
    for _index, _folder in _places:
        sys.path.insert(_index, _folder)
