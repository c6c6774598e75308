"""Gives a child Python tilefit's hooks, through PYTHONPATH.

Any Python may get here, so the syntax is that of all versions.
"""

import os
import sys

_here = os.path.dirname(os.path.abspath(__file__))

if sys.version_info >= (3, 10):  # noqa: UP036
    # The package need not be installed here, and its neighbours must stay unseen.
    if "tilefit" not in sys.modules:
        from importlib import util

        _file = os.path.join(os.path.dirname(_here), "__init__.py")
        _spec = util.spec_from_file_location("tilefit", _file)
        assert _spec and _spec.loader
        sys.modules["tilefit"] = util.module_from_spec(_spec)
        _spec.loader.exec_module(sys.modules["tilefit"])
    from tilefit import _children

    _children.start()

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
