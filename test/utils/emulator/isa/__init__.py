"""What each instruction does. Importing a module registers its instructions."""

from . import (  # noqa: F401
    barriers,
    collective,
    control,
    conversion,
    copies,
    floating,
    integer,
    loads,
    matrix,
    mbarrier,
    pool,
    tcgen05,
)
from .registry import Semantics, semantics_of

__all__ = ["Semantics", "semantics_of"]
