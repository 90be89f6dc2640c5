"""Random numbers for compiled code: SplitMix64, whose k-th number needs none of the others."""

import numpy as np

from ..._runtime.compiling import compiled


@compiled
def uniform(seed: int, k: int) -> float:
    """Number k of the seed's stream, in [0, 1). Both are below 2**32, so streams never overlap."""
    z = ((np.uint64(seed) << np.uint64(32)) + np.uint64(k + 1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53
