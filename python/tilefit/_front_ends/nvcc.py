"""Puts `tilefit nvcc` in front of the nvcc that a front end has chosen."""

from .._files import tool_path


def get_launcher() -> list[str]:
    """The words that go before an nvcc, or before ccache or sccache and an nvcc."""
    return [str(tool_path("tilefit")), "nvcc"]
