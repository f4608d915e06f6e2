"""From a graph and a query to patterns."""

import math

import numpy as np

from kgmotif.arrays import Int64
from kgmotif.data.graph import Graph
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.query import Query
from kgmotif.mining.settings import (
    MAX_EMBEDDINGS,
    MAX_PATTERNS,
    MiningSettings,
    check_threshold,
)
from kgmotif.patterns.patterns import Patterns
from kgmotif.patterns.thresholds import find_at_least, minimum_count
from kgmotif.patterns.why_empty import why_empty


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
    """Find the connected subgraphs that recur in a graph's units.

    Give a threshold, as `min_count` or as `min_support`, or ask for the `top` patterns.

    Args:
        graph: The knowledge graph, or a collection of small graphs.
        query: How the graph is cut into units. A collection needs none.
        min_count: The fewest units that must contain a pattern.
        min_support: The same as a share of all units, above 0 and up to 1.
        top: Keep only so many patterns, the most frequent. Then no threshold is needed.
        method: "chunking" is greedy. "all" is every frequent pattern, and "closed" those with no
            larger pattern of the same count.
        max_edges: The most edges in a pattern. By default there is no limit.
        max_patterns: The most patterns that the search may find.
        max_embeddings: The most ways in which one pattern may grow, in exact mining.

    Returns:
        The patterns, by falling count and then size. If there are none, `why_empty` says why.

    Raises:
        InputError: If the threshold is missing, or a setting is out of range.
        UnknownIdError: If the query names a class or a property that the graph lacks.
        LimitError: If the search goes past `max_patterns`, `max_embeddings` or a limit of `query`.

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
    minimum = minimum_count(min_count, min_support, len(database.ids))
    if top is None:
        found = database.find(minimum, settings)
    else:
        found = find_at_least(math.ceil(top), database, minimum, settings)
        found = found.take(np.sort(_best_first(found)[: math.ceil(top)]))
    reason = None if found.n_patterns else why_empty(database, minimum)
    return Patterns(database, found, _best_first(found), reason)


def _best_first(found: PatternArrays) -> Int64:
    return np.lexsort((-found.sizes, -found.counts))
