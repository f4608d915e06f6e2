"""Run one method at one threshold, by the route that suits the units."""

import numpy as np

from kgmotif.mining.arc_types import ArcTypes
from kgmotif.mining.chunking import chunk
from kgmotif.mining.exact.run import mine_exactly
from kgmotif.mining.graphs import Graphs
from kgmotif.mining.itemsets.stars import Stars
from kgmotif.mining.matching import find_supporting_units
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.settings import UNBOUNDED, MiningSettings

_MOST_BITS = 2**31


def find_patterns(
    units: Graphs, arcs: ArcTypes, minimum: int, settings: MiningSettings
) -> PatternArrays:
    """Mine the patterns with a support of at least `minimum`.

    Their order depends on neither the input's order nor the threads.
    """
    # An exact search of itemsets keeps a bit for each frequent fact and unit.
    n_frequent_facts = int((arcs.counts >= minimum).sum()) // 2
    n_bits = n_frequent_facts * int(arcs.counts.max(initial=0))
    # Nor does it know of rivals, or of edges that do not count towards a pattern's size.
    has_free_edges = settings.free_property is not None and settings.max_edges != UNBOUNDED
    suits_itemsets = n_bits < _MOST_BITS and arcs.rivals is None and not has_free_edges
    if settings.method == "chunking" or suits_itemsets:
        stars = Stars.of(units, arcs)
        if stars is not None:
            return stars.mine(minimum, settings)
    return find_subgraphs(units, arcs, minimum, settings)


def find_subgraphs(
    units: Graphs, arcs: ArcTypes, minimum: int, settings: MiningSettings
) -> PatternArrays:
    """Mine by the general route, which takes units of any shape."""
    if settings.method != "chunking":
        return mine_exactly(units, arcs, minimum, settings)
    # No frequent pattern holds an edge that is rare by itself.
    units = units.with_arcs((arcs.counts >= minimum)[arcs.of_arcs])
    chunks = chunk(units, minimum, settings.max_match_steps, settings.max_edges, settings.budget)
    settings.check_size(chunks.n_graphs, 0)
    holders = find_supporting_units(chunks, units, settings.max_match_steps, settings.budget)
    found = PatternArrays.of(chunks, holders)
    # Chunks that only refinement takes for one are frequent together, but may not be apart.
    return found.take(np.flatnonzero(found.counts >= minimum))
