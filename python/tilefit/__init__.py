"""Compiler passes that let NVIDIA tile kernels keep their registers."""

# Every Python under `tilefit run` loads this file as it starts, so nothing is
# imported before its first use, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._api import *  # noqa: F403

    __version__: str
else:

    def __getattr__(name: str) -> object:
        import importlib

        if name == "__version__":
            return importlib.import_module("._ptx", __name__).get_version()
        # `from . import _module` asks here first.
        if name.startswith("_") and name != "__all__":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name == "triton":
            return importlib.import_module(".triton", __name__)
        api = importlib.import_module("._api", __name__)
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(api, name))

    def __dir__() -> list:
        return [*globals(), *__getattr__("__all__"), "__version__"]
