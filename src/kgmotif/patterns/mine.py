"""From a graph and a query to patterns."""

import math
from dataclasses import replace

import numpy as np

from kgmotif.advice import Advice, advice
from kgmotif.arrays import Int64
from kgmotif.data.graph import Graph
from kgmotif.errors import LimitError, require_at_least, unknown_name
from kgmotif.io.unit_labels import LabelSource
from kgmotif.mining.budget import OverBudgetError, WorkBudget
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.query import Query
from kgmotif.mining.settings import (
    ALPHA,
    MAX_CHUNKING_STEPS,
    MAX_EMBEDDINGS,
    MAX_PATTERNS,
    ORDERS,
    MiningSettings,
    check_alpha,
    check_contrast,
    check_threshold,
)
from kgmotif.patterns.mine_contrast import mine_contrast
from kgmotif.patterns.patterns import Patterns
from kgmotif.patterns.pool import (
    Search,
    find_pool,
    find_pool_for_interest,
    for_interest,
    with_conditions_only,
)
from kgmotif.patterns.thresholds import find_at_least, minimum_count
from kgmotif.patterns.why_empty import why_empty

_LIFTS_TESTED = 1_000


def mine(
    graph: Graph,
    query: Query | None = None,
    *,
    target: str | None = None,
    labels: LabelSource | None = None,
    min_count: int | None = None,
    min_support: float | None = None,
    top: int | None = None,
    sort: str = "count",
    alpha: float = ALPHA,
    method: str | None = None,
    max_edges: int | None = None,
    max_patterns: int = MAX_PATTERNS,
    max_embeddings: int = MAX_EMBEDDINGS,
    max_chunking_steps: int = MAX_CHUNKING_STEPS,
) -> Patterns:
    """Find the connected subgraphs that recur in a graph's units.

    Give a threshold, as `min_count` or as `min_support`, or ask for the `top` patterns. None is
    needed to sort by interest, or for the patterns that set a `target` or `labels` apart.

    Args:
        graph: The knowledge graph, or a collection of small graphs.
        query: How the graph is cut into units. A collection needs none.
        target: The property whose values are the units' labels, or a test for one group, such as
            "genre=Crime" or "age>=65". No pattern uses it. A unit without it takes no part.
        labels: In place of a target, a table of `unit,label` or a mapping.
        min_count: The fewest units that must contain a pattern.
        min_support: The same as a share of all units, above 0 and up to 1.
        top: Keep only so many patterns, the best by `sort`. Then no threshold is needed.
            Contrast patterns are the best by their test, and equally many for each label.
        sort: "count", "lift" or "size", highest first; or "interest", which keeps only the
            patterns of `Patterns.interesting`.
        alpha: With "interest" or labels, the chance of any false discovery that is accepted.
        method: "chunking" is greedy. "all" is every frequent pattern, and "closed" those with no
            larger pattern of the same count. The default is chunking, but for "interest" an exact
            search: of closed patterns if units are sets of facts, or else of all up to 4 edges.
            A search for contrast is always exact, and keeps variants only with "all".
        max_edges: The most edges in a pattern. By default there is no limit, but a search for
            contrast goes as far as is quick, and says so in `notes`.
        max_patterns: The most patterns that the search may find.
        max_embeddings: The most ways in which one pattern may grow, in exact mining.
        max_chunking_steps: The most work that chunking may do on large units and patterns.

    Returns:
        The patterns, in the order of `sort`. If there are none, `why_empty` says why.

    Raises:
        InputError: If the threshold is missing, a setting is out of range, or the labels give
            nothing to compare.
        UnknownIdError: If the query names a class or a property that the graph lacks, or the
            method or the order is unknown.
        LimitError: If the search goes past one of those three limits, or a limit of `query`.

    >>> import polars as pl
    >>> rows = [("m1", "genre", "Crime"), ("m2", "genre", "Crime"), ("m3", "genre", "Drama")]
    >>> graph = Graph.read(pl.DataFrame(rows, ["subject", "predicate", "object"], orient="row"))
    >>> mine(graph, Query("Thing"), min_count=2)
    1 pattern in 3 units
      2  Things with genre Crime
    """
    steps = query.max_match_steps if query else Query.max_match_steps
    settings = MiningSettings.of(
        method or "chunking", max_edges, max_patterns, max_embeddings, steps
    )
    has_labels = target is not None or labels is not None
    is_tested = has_labels or sort == "interest"
    check_threshold(min_count, min_support, top, max_patterns, is_needed=not is_tested)
    check_alpha(alpha)
    require_at_least(1, max_chunking_steps=max_chunking_steps)
    if sort not in ORDERS:
        raise unknown_name("order", sort, ORDERS)
    if has_labels:
        check_contrast(target, labels, method)
        patterns = mine_contrast(
            graph,
            query,
            settings,
            target=target,
            labels=labels,
            min_count=min_count,
            min_support=min_support,
            top=top,
            alpha=alpha,
            only_significant=top is None or sort == "interest",
        )
        return patterns.sorted_by(sort) if sort in ("lift", "size") else patterns
    database = GraphDatabase.of(graph, query)
    minimum = minimum_count(min_count, min_support, len(database.ids))
    is_for_interest = sort == "interest" and method is None
    if is_for_interest:
        database = with_conditions_only(database)
        settings = for_interest(database, settings)
    search = Search(settings, minimum)
    if settings.method == "chunking":
        settings = settings._replace(budget=WorkBudget(max_chunking_steps))
    if top is not None:
        top = math.ceil(top)
    notes: list[str] = []
    try:
        if top is not None and sort == "count":
            found = find_at_least(top, database, minimum, settings)
            found = found.take(np.sort(_best_first(found)[:top]))
        elif min_count is None and min_support is None:
            find = find_pool_for_interest if is_for_interest else find_pool
            found, notes = find(top or 1, database, Search(settings, minimum))
        else:
            found = database.find(minimum, settings)
    except OverBudgetError:
        raise _too_much_chunking(database, max_chunking_steps) from None
    reason = None if found.n_patterns else why_empty(database, minimum)
    is_partial = settings.method == "chunking" or (top is not None and sort != "interest")
    patterns = Patterns(
        database,
        found,
        _best_first(found),
        reason,
        notes=notes,
        partial_search=search if is_partial else None,
    )
    if sort == "interest":
        return patterns.interesting(top, alpha=alpha)
    if sort != "count":
        patterns = patterns.sorted_by(sort)
    patterns = replace(patterns, order=patterns.order[:top])
    return _with_doubt_of_lifts(patterns, alpha) if sort == "lift" else patterns


def _with_doubt_of_lifts(patterns: Patterns, alpha: float) -> Patterns:
    """The patterns, with a note if none of the first is significant. Chance gives high lifts."""
    first = replace(patterns, order=patterns.order[:_LIFTS_TESTED])
    if not first or first.interesting(alpha=alpha):
        return patterns
    note = advice(
        "Nothing is significant in {which}, so their lifts may be chance. "
        "To look for what is, give {interest}.",
        which="these patterns" if len(first) == len(patterns) else f"the first {len(first):,}",
        interest=Advice('sort="interest"', "--sort interest"),
    )
    return replace(patterns, notes=[*patterns.notes, note])


def _too_much_chunking(database: GraphDatabase, limit: int) -> LimitError:
    return LimitError(
        advice(
            "Chunking takes more than {limit:,} steps, since units have up to {size:,} edges and "
            "its patterns grow nearly as large. Set a low {--max-edges}, or ask for {interest}. "
            "Or shrink the units: name the classes at which paths end, exclude properties, or "
            "lower {--max-depth}. Or raise {--max-chunking-steps}.",
            limit=limit,
            size=int(database.units.edge_counts.max()),
            interest=Advice('sort="interest", top=20', "--sort interest --top 20"),
        )
    )


def _best_first(found: PatternArrays) -> Int64:
    return np.lexsort((-found.sizes, -found.counts))
