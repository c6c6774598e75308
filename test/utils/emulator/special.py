"""Special registers, and the addresses of functions."""

import math

import numpy as np

from .errors import Unsupported
from .state import Warp
from .values import LANES, Bits, Ints

Value = int | Ints


def coordinate(index: Value, shape: tuple[int, ...], axis: int) -> Value:
    return index // math.prod(shape[:axis]) % shape[axis]


def special_register(warp: Warp, name: str) -> Bits:
    launch, rank = warp.cta.cluster.launch, warp.cta.rank
    base, _, suffix = name.partition(".")
    axis = "xyz".find(suffix)
    values: dict[str, Value] = {
        "%tid": coordinate(warp.index * 32 + LANES, launch.block, axis),
        "%ntid": launch.block[axis],
        "%laneid": LANES,
        "%warpid": warp.index,
        "%lanemask_eq": 1 << LANES,
        "%lanemask_lt": (1 << LANES) - 1,
        "%lanemask_le": (2 << LANES) - 1,
        "%lanemask_gt": (1 << 32) - (2 << LANES),
        "%lanemask_ge": (1 << 32) - (1 << LANES),
        "WARP_SZ": 32,
        # The grid is one cluster.
        **dict.fromkeys(
            ("%ctaid", "%cluster_ctaid"), coordinate(rank, launch.cluster, axis)
        ),
        **dict.fromkeys(("%nctaid", "%cluster_nctaid"), launch.cluster[axis]),
        **dict.fromkeys(("%cluster_ctarank", "%smid"), rank),
        "%cluster_nctarank": launch.ctas,
        "%nclusterid": 1,
        **dict.fromkeys(("%clusterid", "%clock", "%clock64", "%globaltimer"), 0),
        "%dynamic_smem_size": launch.dynamic_shared,
        **launch.function_addresses,
    }
    if base not in values:
        raise Unsupported(f"unknown name '{name}'")
    return np.broadcast_to(values[base], 32).astype(np.uint64)
