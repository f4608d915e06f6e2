"""Support counting: which units contain each pattern.

A pattern is looked for only in the units that hold its rarest type of edge. Most of those are too
small for it, or plain backtracking finds it. Nearly every other search ends within a few guesses.
The rest are run again with the pattern's symmetries broken, so that identical branches are tried in
one order only.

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
from kgmotif.mining.backtracking import finds, has_room, search_order
from kgmotif.mining.budget import WorkBudget
from kgmotif.mining.graphs import EDGE_TYPE, Graphs
from kgmotif.mining.isomorphism import ABSENT, PRESENT, UNDECIDED, MatchConstraints, embeds
from kgmotif.mining.weisfeiler_lehman import refine

_QUICK_GUESSES = 200
_EDGES_PER_PART = 16_384
# What each test may take without charge, so that a budget does not limit the number of units.
_FREE_STEPS = 20_000
_ENDLESS = 2**62


def find_supporting_units(
    patterns: Graphs, units: Graphs, max_guesses: int, budget: WorkBudget | None = None
) -> Ragged:
    """For each pattern, the units in which it occurs, ascending."""
    candidates, rows = _candidate_units(patterns, units)
    # A test is one pattern in one of its candidates. Tests are numbered pattern by pattern.
    first_tests = offsets_of(candidates.lengths[rows])

    def search(part: range) -> tuple[Int64, Int32]:
        tests = np.arange(part.start, part.stop)
        wanted = np.searchsorted(first_tests, tests, side="right") - 1
        tried = candidates.values[candidates.offsets[rows[wanted]] + tests - first_tests[wanted]]
        occurs = occur(patterns, wanted, units, tried.astype(np.int64), max_guesses, budget)
        return wanted[occurs], tried[occurs]

    counts = np.zeros(patterns.n_graphs, np.int64)
    supporting_units = [np.empty(0, np.int32)]
    parts = _even_parts(first_tests, patterns.edge_counts)
    for wanted, found_in in in_threads(search, parts, "Counting"):
        np.add.at(counts, wanted, 1)
        supporting_units.append(found_in)
    return Ragged(offsets_of(counts), np.concatenate(supporting_units))


def _candidate_units(patterns: Graphs, units: Graphs) -> tuple[Ragged, Int64]:
    """A row of units for each type of edge, and for each pattern the row of its rarest type."""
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
    return candidates, rarest["row"].fill_null(len(lists)).to_numpy().astype(np.int64)


def _even_parts(first_tests: Int64, pattern_sizes: Int64) -> list[range]:
    """Cut the tests into parts of about equal work. Larger patterns take longer to find."""
    work = offsets_of(np.diff(first_tests) * pattern_sizes)
    starts = np.interp(np.arange(0, work[-1], _EDGES_PER_PART), work, first_tests)
    cuts = np.unique(np.append(starts.astype(np.int64), first_tests[-1])).tolist()
    return [range(start, stop) for start, stop in pairwise(cuts)]


def occur(
    patterns: Graphs,
    wanted: Int64,
    graphs: Graphs,
    tried: Int64,
    max_guesses: int,
    budget: WorkBudget | None = None,
) -> Bool:
    """For each i, whether pattern `wanted[i]` occurs in graph `tried[i]`."""
    allowed = _ENDLESS if budget is None else min(budget.steps, _ENDLESS)
    steps_left = np.array([allowed], np.int64)
    quick = MatchConstraints(_pairs([]), _pairs([]), min(_QUICK_GUESSES, max_guesses), steps_left)
    verdicts = _search_each(patterns, wanted, graphs, tried, quick)
    constraints: dict[int, MatchConstraints] = {}
    for pair in np.flatnonzero(verdicts == UNDECIDED):
        pattern = wanted[pair]
        if pattern not in constraints:
            ascending = _symmetry_breaking_pairs(patterns, pattern, steps_left)
            constraints[pattern] = quick._replace(ascending=ascending, max_guesses=max_guesses)
        verdicts[pair] = embeds(patterns, pattern, graphs, tried[pair], constraints[pattern])
        if steps_left[0] < 0:
            break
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
    if budget is not None:
        budget.spend(allowed - int(steps_left[0]))
    return np.asarray(verdicts == PRESENT)


@kernel
def _search_each(
    patterns: Graphs, wanted: Int64, graphs: Graphs, tried: Int64, constraints: MatchConstraints
) -> Int32:
    """The verdict of `embeds` for each pair of a wanted pattern and a tried graph."""
    verdicts = np.empty(len(wanted), np.int32)
    order = np.empty(0, np.int32)
    for pair in range(len(wanted)):
        pattern = wanted[pair]
        if pair == 0 or pattern != wanted[pair - 1]:
            order = search_order(patterns, pattern)
        if not has_room(patterns, pattern, graphs, tried[pair]):
            verdicts[pair] = ABSENT
        elif finds(patterns, pattern, order, graphs, tried[pair]):
            verdicts[pair] = PRESENT
        else:
            before = constraints.steps_left[0]
            if before >= 0:
                constraints.steps_left[0] += _FREE_STEPS
            verdicts[pair] = embeds(patterns, pattern, graphs, tried[pair], constraints)
            constraints.steps_left[0] = min(before, constraints.steps_left[0])
    return verdicts


def _symmetry_breaking_pairs(patterns: Graphs, pattern: int, steps_left: Int64) -> Int64:
    """Pairs of nodes that can be made to map in ascending order without losing any occurrence.

    Nodes are fixed one by one. A pair is a node and its image under an automorphism that moves
    none of those before it. Leaves are passed over, since the search matches them without a guess.
    """
    graph = patterns.take(np.array([pattern]))
    nodes = np.arange(len(graph.labels), dtype=np.int32)
    active = np.ones(len(graph.codes), np.bool_)
    alone = np.empty(len(nodes), np.bool_)
    labels = graph.labels.copy()
    colours = np.empty(len(nodes), np.uint64)
    fixed: list[tuple[int, int]] = []
    pairs = []
    degrees = np.diff(graph.arc_offsets)
    for node in np.argsort(-degrees, kind="stable").tolist():
        if degrees[node] == 1 or steps_left[0] < 0:
            break
        refine(graph, active, nodes, labels, colours, alone)
        for other in np.flatnonzero((colours == colours[node]) & (nodes != node)).tolist():
            swap = MatchConstraints(
                _pairs([*fixed, (node, other)]), _pairs([]), len(nodes) + _QUICK_GUESSES, steps_left
            )
            if embeds(graph, 0, graph, 0, swap) == PRESENT:
                pairs.append((node, other))
        fixed.append((node, node))
        labels[node] = -1 - node
    return _pairs(pairs)


def _pairs(rows: list[tuple[int, int]]) -> Int64:
    return np.array(rows, np.int64).reshape(-1, 2)
