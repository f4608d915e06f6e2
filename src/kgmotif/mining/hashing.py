"""64-bit hashes for kernels.

The arithmetic is meant to wrap around. It is written with NumPy's functions because those wrap
silently in uncompiled kernels too, where the operators would warn.
"""

import numpy as np

from kgmotif.compiled import inlined, kernel


@kernel
def mix(first: np.uint64, second: np.uint64) -> np.uint64:
    """A hash of an ordered pair, by the SplitMix64 finaliser."""
    value: np.uint64 = np.add(first, np.uint64(1))
    value = np.add(np.multiply(value, np.uint64(0x9E3779B97F4A7C15)), second)
    value = np.multiply(value ^ (value >> np.uint64(30)), np.uint64(0xBF58476D1CE4E5B9))
    value = np.multiply(value ^ (value >> np.uint64(27)), np.uint64(0x94D049BB133111EB))
    return np.uint64(value ^ (value >> np.uint64(31)))


@inlined
def add_hash(total: np.uint64, member: np.uint64) -> np.uint64:
    """The hash of a multiset with one more member. The order of the members does not matter."""
    return np.uint64(np.add(total, member))


@inlined
def home_slot(key: np.uint64, n_slots: int | np.int64) -> int:
    """Where the search for a hash starts, in a table whose size is a power of two."""
    return int(np.int64(key >> np.uint64(32))) & int(n_slots - 1)
