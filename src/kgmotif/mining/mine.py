"""From a graph and a query to patterns."""

import math
from fractions import Fraction

import numpy as np

from kgmotif.data.graph import Graph
from kgmotif.errors import InputError, listed, unknown_name
from kgmotif.mining.chunking import chunk
from kgmotif.mining.matching import holders_of
from kgmotif.mining.patterns import Patterns
from kgmotif.mining.query import Query
from kgmotif.mining.scope import Scope
from kgmotif.mining.sparql import UnitRules
from kgmotif.mining.units import build_units

METHODS = {"chunking": chunk}


def mine(
    graph: Graph,
    query: Query,
    *,
    min_count: int | None = None,
    min_support: float | None = None,
    method: str = "chunking",
) -> Patterns:
    """Patterns that occur in at least `min_count` units, or a share `min_support` of them.

    >>> import polars as pl
    >>> rows = [("m1", "genre", "Crime"), ("m2", "genre", "Crime"), ("m3", "genre", "Drama")]
    >>> graph = Graph.read(pl.DataFrame(rows, ["subject", "predicate", "object"], orient="row"))
    >>> mine(graph, Query("Thing"), min_count=2)
    1 pattern in 3 units
      2  Things with genre Crime
    """
    if method not in METHODS:
        raise unknown_name("mining method", method, METHODS)
    scope = Scope.of(graph, query)
    minimum = _minimum_count(min_count, min_support, len(scope.roots))
    units, inner_labels = build_units(scope)
    frequencies = units.edge_frequencies()
    # No frequent pattern holds an edge that is rare by itself.
    units = units.with_edges(frequencies >= minimum)
    found = METHODS[method](units, minimum, query.max_match_steps)
    holders = holders_of(found, units, query.max_match_steps)
    order = np.lexsort((-found.edge_counts, -holders.lengths))
    # Chunks that only refinement takes for one are frequent together, but may not be apart.
    order = order[holders.lengths[order] >= minimum]
    why_empty = None if len(order) else _why_empty(scope, int(frequencies.max(initial=0)), minimum)
    rules = UnitRules(scope, inner_labels)
    return Patterns(found.take(order), holders.take(order), rules, why_empty)


def _minimum_count(min_count: int | None, min_support: float | None, n_units: int) -> int:
    if min_support is None and min_count is not None:
        if not (1 <= min_count < 2**63):
            raise InputError(f"min_count is a number of units, at least 1, not {min_count}.")
        return math.ceil(min_count)
    if min_count is None and min_support is not None:
        if not 0 < min_support <= 1:
            raise InputError(f"min_support is a share above 0 and at most 1, not {min_support}.")
        # In floating point, 0.07 of 100 units is a little more than 7.
        return max(1, math.ceil(Fraction(min_support).limit_denominator(10**9) * n_units))
    raise InputError("Give either min_count (a number of units) or min_support (a share of them).")


def _why_empty(scope: Scope, highest: int, minimum: int) -> str:
    query = scope.query
    if not len(scope.roots):
        return f"The class {query.start} has no members."
    if not scope.paths:
        goal = f"to {listed(query.ends, 'or')}" if query.ends else "anywhere"
        depth = f" with max_depth {query.max_depth}" if query.max_depth else ""
        return f"No path was found from {query.start} {goal}{depth}."
    if not highest:
        return f"No member of {query.start} has a complete path."
    if highest >= minimum:
        return f"No chunk that survived occurs in {minimum:,} units. Try another minimum."
    return (
        f"The highest count is {highest:,}, below the minimum of {minimum:,}. "
        "Lower the minimum, or make more classes abstract."
    )
