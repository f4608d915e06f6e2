"""From a graph and a query to patterns."""

import math
from fractions import Fraction

import numpy as np

from kgmotif.advice import advice
from kgmotif.arrays import Int64
from kgmotif.data.graph import Graph
from kgmotif.errors import listed
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.query import Query
from kgmotif.mining.resolved_query import ResolvedQuery
from kgmotif.mining.settings import (
    MAX_EMBEDDINGS,
    MAX_PATTERNS,
    MiningSettings,
    TooManyError,
    check_threshold,
)
from kgmotif.patterns.patterns import Patterns

_STEP_DOWN = 0.75


def mine(
    graph: Graph,
    query: Query | None = None,
    *,
    min_count: int | None = None,
    min_support: float | None = None,
    top: int | None = None,
    method: str = "chunking",
    max_edges: int | None = None,
    max_patterns: int = MAX_PATTERNS,
    max_embeddings: int = MAX_EMBEDDINGS,
) -> Patterns:
    """Patterns that occur in at least `min_count` units, or a share `min_support` of them.

    Args:
        query: How the graph is cut into units. A collection needs none.
        top: Keep only so many, the most frequent. Then no threshold is needed.
        method: "chunking" is greedy. "all" is every frequent pattern, and "closed" those with no
            larger pattern of the same count.
        max_edges: Look at no larger patterns.
        max_patterns: With more, `LimitError` is raised.
        max_embeddings: The same for the ways in which one pattern can grow, in exact mining.

    >>> import polars as pl
    >>> rows = [("m1", "genre", "Crime"), ("m2", "genre", "Crime"), ("m3", "genre", "Drama")]
    >>> graph = Graph.read(pl.DataFrame(rows, ["subject", "predicate", "object"], orient="row"))
    >>> mine(graph, Query("Thing"), min_count=2)
    1 pattern in 3 units
      2  Things with genre Crime
    """
    steps = query.max_match_steps if query else Query.max_match_steps
    settings = MiningSettings.of(method, max_edges, max_patterns, max_embeddings, steps)
    check_threshold(min_count, min_support, top, max_patterns)
    database = GraphDatabase.of(graph, query)
    minimum = _minimum_count(min_count, min_support, len(database.ids))
    if top is None:
        found = database.find(minimum, settings)
    else:
        found = _at_least(math.ceil(top), database, minimum, settings)
        found = found.take(np.sort(_best_first(found)[: math.ceil(top)]))
    why_empty = None if found.n_patterns else _why_empty(database, minimum)
    return Patterns(database, found, _best_first(found), why_empty)


def _best_first(found: PatternArrays) -> Int64:
    return np.lexsort((-found.sizes, -found.counts))


def _at_least(
    wanted: int, database: GraphDatabase, lowest: int, settings: MiningSettings
) -> PatternArrays:
    """Lower the threshold until there are enough patterns.

    A step that goes too far is given up early, and the threshold is then found by bisection.
    """
    probing = settings._replace(max_patterns=min(settings.max_patterns, 10 * wanted + 10_000))
    too_low, too_high = lowest - 1, max(database.highest_count, lowest) + 1
    minimum = too_high - 1
    while True:
        is_last_resort = minimum == too_high - 1
        try:
            limits = settings if is_last_resort else probing
            found = database.find(minimum, limits)
        except TooManyError:
            if is_last_resort:
                raise
            too_low = minimum
        else:
            if found.n_patterns >= wanted or minimum == lowest:
                return found
            too_high = minimum
        step = int(too_high * _STEP_DOWN) if too_low < lowest else (too_low + too_high) // 2
        minimum = min(max(step, too_low + 1), too_high - 1)


def _minimum_count(min_count: int | None, min_support: float | None, n_units: int) -> int:
    if min_support is None:
        return math.ceil(min_count or 1)
    # In floating point, 0.07 of 100 units is a little more than 7.
    return max(1, math.ceil(Fraction(min_support).limit_denominator(10**9) * n_units))


def _why_empty(database: GraphDatabase, minimum: int) -> str:
    highest = database.highest_count
    if not highest:
        return (
            _why_no_edges(database.unit_definition.resolved_query)
            if database.unit_definition
            else "No graph has an edge."
        )
    if highest >= minimum:
        return f"No pattern was found in {minimum:,} units. Try another minimum."
    remedy = "Lower the minimum" + ", or make more classes abstract" * bool(
        database.unit_definition
    )
    return f"The highest count is {highest:,}, below the minimum of {minimum:,}. {remedy}."


def _why_no_edges(resolved_query: ResolvedQuery) -> str:
    query = resolved_query.query
    if not len(resolved_query.roots):
        return f"The class {query.start} has no members."
    if not resolved_query.paths:
        goal = f"to {listed(query.ends, 'or')}" if query.ends else "anywhere"
        problem = f"No path was found from {query.start} {goal}"
        if not query.max_depth:
            return f"{problem}."
        return advice(
            "{problem} with {--max-depth} {depth}.", problem=problem, depth=query.max_depth
        )
    return f"No member of {query.start} has a complete path."
