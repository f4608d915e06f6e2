"""Which units hold each pattern.

A pattern is looked for only in the units that hold its rarest type of edge. Nearly every search
ends within a few guesses. The others are run again with the pattern's symmetries broken, so that
identical branches are tried in one order only.

Reference: Grochow and Kellis, "Network motif discovery using subgraph enumeration and
symmetry-breaking".
"""

from itertools import pairwise

import numpy as np
import polars as pl

from kgmotif.advice import advice
from kgmotif.arrays import Bool, Int32, Int64, Ragged, offsets_of
from kgmotif.compiled import in_threads, kernel
from kgmotif.errors import LimitError
from kgmotif.mining.graphs import EDGE_TYPE, Graphs
from kgmotif.mining.isomorphism import PRESENT, UNDECIDED, Rules, embeds
from kgmotif.mining.weisfeiler_lehman import refine

_QUICK_GUESSES = 200
_EDGES_PER_PART = 16_384


def find_supporting_units(patterns: Graphs, units: Graphs, max_guesses: int) -> Ragged:
    """For each pattern, the units in which it occurs, ascending."""
    lists = units.edge_table().group_by(EDGE_TYPE).agg(units=pl.col("graph").unique().sort())
    lengths = lists["units"].list.len().to_numpy().astype(np.int64)
    listed = lists["units"].explode().drop_nulls().to_numpy(writable=True)
    # The last row is empty, for types of edge that no unit holds.
    candidates = Ragged(offsets_of(np.append(lengths, 0)), listed)
    rarest = (
        patterns.edge_table()
        .join(lists.select(*EDGE_TYPE, length=lengths).with_row_index("row"), EDGE_TYPE, "left")
        .sort("graph", "length", "row")
        .unique("graph", keep="first", maintain_order=True)
    )
    rows = rarest["row"].fill_null(len(lists)).to_numpy().astype(np.int64)
    starts = offsets_of(candidates.lengths[rows])

    def search(part: range) -> tuple[Int64, Int32]:
        pairs = np.arange(part.start, part.stop)
        wanted = np.searchsorted(starts, pairs, side="right") - 1
        tried = candidates.values[candidates.offsets[rows[wanted]] + pairs - starts[wanted]]
        found = occur(patterns, wanted, units, tried.astype(np.int64), max_guesses)
        return wanted[found], tried[found]

    counts, supporting_units = np.zeros(patterns.n_graphs, np.int64), [np.empty(0, np.int32)]
    # Larger patterns take longer to find, so fewer of their searches make a part.
    work = offsets_of(np.diff(starts) * patterns.edge_counts)
    marks = np.interp(np.arange(0, work[-1], _EDGES_PER_PART), work, starts)
    cuts = np.unique(np.append(marks.astype(np.int64), starts[-1])).tolist()
    for wanted, found in in_threads(search, [range(*cut) for cut in pairwise(cuts)], "Counting"):
        np.add.at(counts, wanted, 1)
        supporting_units.append(found)
    return Ragged(offsets_of(counts), np.concatenate(supporting_units))


def occur(patterns: Graphs, wanted: Int64, graphs: Graphs, tried: Int64, max_guesses: int) -> Bool:
    """For each i, whether pattern `wanted[i]` occurs in graph `tried[i]`."""
    quick = Rules(_pairs([]), _pairs([]), min(_QUICK_GUESSES, max_guesses))
    verdicts = _search_each(patterns, wanted, graphs, tried, quick)
    rules: dict[int, Rules] = {}
    for pair in np.flatnonzero(verdicts == UNDECIDED):
        pattern = wanted[pair]
        if pattern not in rules:
            rules[pattern] = Rules(_pairs([]), _symmetries(patterns, pattern), max_guesses)
        verdicts[pair] = embeds(patterns, pattern, graphs, tried[pair], rules[pattern])
        if verdicts[pair] == UNDECIDED:
            raise LimitError(
                advice(
                    "Looking for a pattern of {size:,} edges in one unit takes more than "
                    "{limit:,} steps, because many of its nodes look alike. Make fewer classes "
                    "abstract, turn on {--specific-types}, raise the minimum count, "
                    "or raise {--max-match-steps}.",
                    size=patterns.edge_counts[pattern],
                    limit=max_guesses,
                )
            )
    return np.asarray(verdicts == PRESENT)


@kernel
def _search_each(
    patterns: Graphs, wanted: Int64, graphs: Graphs, tried: Int64, rules: Rules
) -> Int32:
    verdicts = np.empty(len(wanted), np.int32)
    for pair in range(len(wanted)):
        verdicts[pair] = embeds(patterns, wanted[pair], graphs, tried[pair], rules)
    return verdicts


def _symmetries(patterns: Graphs, pattern: int) -> Int64:
    """Pairs of nodes that can be made to map in ascending order without losing any occurrence.

    Nodes are fixed one by one. A pair is a node and its image under an automorphism that moves
    none of those before it.
    """
    own = patterns.take(np.array([pattern]))
    nodes = np.arange(len(own.labels), dtype=np.int32)
    active, alone = np.ones(len(own.codes), np.bool_), np.empty(len(nodes), np.bool_)
    labels, colours = own.labels.copy(), np.empty(len(nodes), np.uint64)
    fixed: list[tuple[int, int]] = []
    pairs = []
    for node in np.argsort(-np.diff(own.arc_offsets), kind="stable").tolist():
        refine(own, active, nodes, labels, colours, alone)
        for twin in np.flatnonzero((colours == colours[node]) & (nodes != node)).tolist():
            swap = Rules(_pairs([*fixed, (node, twin)]), _pairs([]), len(nodes) + _QUICK_GUESSES)
            if embeds(own, 0, own, 0, swap) == PRESENT:
                pairs.append((node, twin))
        fixed.append((node, node))
        labels[node] = -1 - node
    return _pairs(pairs)


def _pairs(rows: list[tuple[int, int]]) -> Int64:
    return np.array(rows, np.int64).reshape(-1, 2)
