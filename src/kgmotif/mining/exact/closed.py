"""The closed patterns among candidates that include them all.

A pattern that is not closed lies within a closed one that the same units hold. So candidates are
grouped by their units, and each is looked for in the larger ones of its group. A bit set of each
pattern's edges rules out most pairs. At worst the time is quadratic in the size of a group.
"""

from itertools import pairwise

import numpy as np

from kgmotif import progress
from kgmotif.arrays import Bool, Int64, Ragged, UInt64
from kgmotif.compiled import bare_kernel, inlined, kernel
from kgmotif.mining.graphs import Graphs
from kgmotif.mining.hashing import add_hash, mix
from kgmotif.mining.matching import occur
from kgmotif.mining.pattern_arrays import PatternArrays

_WORDS = 4
_PATTERNS_A_PART = 20_000
_PAIRS_A_CALL = 2048


def closed_rows(found: PatternArrays, is_directed: bool, max_guesses: int) -> Int64:
    """The rows of the patterns that lie within no larger pattern of the same units."""
    hashes = _hashes_of(found.supporting_units)
    order = np.lexsort((-found.sizes, hashes))
    hashes = hashes[order]
    is_closed = np.ones(found.n_patterns, np.bool_)
    firsts = np.searchsorted(hashes, hashes)
    cuts = [*np.unique(firsts[::_PATTERNS_A_PART]).tolist(), len(order)]
    with progress.task("Keeping closed patterns", len(order)) as advance:
        for start, stop in pairwise(cuts):
            rows = order[start:stop]
            graphs = found.take(rows).graphs(is_directed=is_directed)
            is_closed[rows] = _are_maximal(graphs, firsts[start:stop] - start, max_guesses, advance)
    return np.flatnonzero(is_closed)


def _are_maximal(
    patterns: Graphs, cursors: Int64, max_guesses: int, advance: progress.Advance
) -> Bool:
    """A mask of the patterns that no larger one of their group contains.

    Each pattern's cursor starts at its group, which is sorted by falling size, and runs through it.
    """
    signatures = _signatures_of(patterns)
    sizes = patterns.edge_counts
    is_maximal = np.ones(patterns.n_graphs, np.bool_)
    for start in range(0, patterns.n_graphs, _PAIRS_A_CALL):
        waiting = np.arange(start, min(start + _PAIRS_A_CALL, patterns.n_graphs))
        advance(len(waiting))
        while len(waiting):
            _seek(waiting, cursors, signatures, sizes, is_maximal)
            waiting = waiting[sizes[cursors[waiting]] > sizes[waiting]]
            is_maximal[waiting] = ~occur(patterns, waiting, patterns, cursors[waiting], max_guesses)
            waiting = waiting[is_maximal[waiting]]
            cursors[waiting] += 1
    return is_maximal


@bare_kernel
def _seek(
    waiting: Int64, cursors: Int64, signatures: UInt64, sizes: Int64, is_maximal: Bool
) -> None:
    """Move each cursor to a pattern that may contain its own, or past the larger ones."""
    for pattern in waiting:
        other = cursors[pattern]
        while sizes[other] > sizes[pattern]:
            lacking = np.uint64(0)
            for word in range(_WORDS):
                lacking |= signatures[pattern, word] & ~signatures[other, word]
            if not lacking and is_maximal[other]:
                break
            other += 1
        cursors[pattern] = other


@kernel
def _signatures_of(patterns: Graphs) -> UInt64:
    """A bit for each pair of arcs from one node, a lone arc being paired with itself."""
    signatures = np.zeros((len(patterns.node_offsets) - 1, _WORDS), np.uint64)
    for pattern in range(len(signatures)):
        for node in range(patterns.node_offsets[pattern], patterns.node_offsets[pattern + 1]):
            for one in range(patterns.arc_offsets[node], patterns.arc_offsets[node + 1]):
                for other in range(one, patterns.arc_offsets[node + 1]):
                    pair = _hash_of(patterns, one)
                    if other != one:
                        pair = add_hash(pair, _hash_of(patterns, other))
                    bit = mix(pair, np.uint64(patterns.labels[node])) % np.uint64(64 * _WORDS)
                    word = bit >> np.uint64(6)
                    signatures[pattern, word] |= np.uint64(1) << (bit & np.uint64(63))
    return signatures


@inlined
def _hash_of(patterns: Graphs, arc: int) -> np.uint64:
    """A hash of what an arc is, seen from the node that it leaves."""
    return mix(np.uint64(patterns.labels[patterns.neighbours[arc]]), np.uint64(patterns.codes[arc]))


@kernel
def _hashes_of(rows: Ragged) -> UInt64:
    """A hash of the values of each row."""
    offsets, values = rows
    hashes = np.zeros(len(offsets) - 1, np.uint64)
    for row in range(len(hashes)):
        for index in range(offsets[row], offsets[row + 1]):
            hashes[row] = add_hash(hashes[row], mix(np.uint64(values[index]), np.uint64(0)))
    return hashes
