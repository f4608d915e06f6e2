"""Each method, on units whose classes or properties imply one another.

A pattern counts every member of its classes and every fact of its properties. It never states
what its other parts imply: "with father Sam" does not go on "with parent Sam". Nor is it more
general than it need be: "about animals" gives way to "about mammals" if that has the same units.
"""

import numpy as np

from kgmotif.arrays import Bool, Ragged
from kgmotif.mining.arc_types import ArcTypes
from kgmotif.mining.exact.closed import closed_rows
from kgmotif.mining.graphs import Edges, Graphs
from kgmotif.mining.hierarchy import GraphParts, Hierarchy
from kgmotif.mining.matching import find_supporting_units
from kgmotif.mining.methods import find_patterns
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.pieces import distinct_components
from kgmotif.mining.settings import MAX_PATTERNS, UNBOUNDED, MiningSettings


def find_in_hierarchy(
    units: Graphs, arcs: ArcTypes, hierarchy: Hierarchy, minimum: int, settings: MiningSettings
) -> PatternArrays:
    """Mine marked units as `find_patterns` mines any. The patterns are in plain form."""
    if hierarchy.is_flat:
        return find_patterns(units, arcs, minimum, settings)
    # The search passes patterns that it does not return, which a low limit is not meant for.
    search = settings._replace(max_patterns=max(settings.max_patterns, MAX_PATTERNS))
    if settings.method == "chunking":
        found = _plain_with_support(
            _chunks(units, arcs, hierarchy, minimum, search), units, hierarchy, settings
        )
    elif settings.method == "closed" and settings.max_edges == UNBOUNDED:
        closed = find_patterns(units, arcs, minimum, search)
        found = _plain_with_support(closed, units, hierarchy, settings)
    else:
        found = _all_patterns(units, arcs, hierarchy, minimum, search)
    if settings.method == "closed":
        found = _greatest(found, found.supporting_units, hierarchy, settings.max_match_steps)
    else:
        found = most_specific(found, hierarchy, settings.max_match_steps)
    settings.check_size(found.n_patterns, found.n_values)
    return found


def most_specific(found: PatternArrays, hierarchy: Hierarchy, max_guesses: int) -> PatternArrays:
    """The plain patterns for which no more specific one has the same size and the same units."""
    if not hierarchy.has_levels:
        return found
    # The size goes in as one more unit, under a number that no unit has.
    sizes = Ragged(np.arange(found.n_patterns + 1), (UNBOUNDED - found.sizes).astype(np.int32))
    return _greatest(found, found.supporting_units.beside(sizes), hierarchy, max_guesses)


def _greatest(
    found: PatternArrays, groups: Ragged, hierarchy: Hierarchy, max_guesses: int
) -> PatternArrays:
    """The plain patterns that no other with the same row of `groups` implies."""
    whole = hierarchy.marked(found.graphs(is_directed=True), with_broader_facts=True)
    return found.take(closed_rows(PatternArrays.of(whole, groups), True, max_guesses))


def _all_patterns(
    units: Graphs, arcs: ArcTypes, hierarchy: Hierarchy, minimum: int, settings: MiningSettings
) -> PatternArrays:
    """All frequent patterns that state nothing twice and give each node a class.

    The search meets a pattern with and without what it implies, and only the latter is kept.
    """
    free = hierarchy.type_property if hierarchy.has_marks else None
    arcs = hierarchy.with_rivals(arcs, minimum)
    found = find_patterns(units, arcs, minimum, settings._replace(method="all", free_property=free))
    parts = hierarchy.parts_of(found.graphs(is_directed=True))
    spoils_pattern: Bool = hierarchy.classless_nodes(parts)
    spoils_pattern[parts.marked[hierarchy.implied_marks(parts)]] = True
    spoils_pattern[parts.facts.sources[hierarchy.implied_facts(parts)]] = True
    found = PatternArrays.of(hierarchy.plain(parts), found.supporting_units)
    is_kept = (found.sizes > 0) & (found.sizes <= settings.max_edges)
    is_kept[parts.graph_indices[spoils_pattern]] = False
    return found.take(np.flatnonzero(is_kept))


def _chunks(
    units: Graphs, arcs: ArcTypes, hierarchy: Hierarchy, minimum: int, settings: MiningSettings
) -> PatternArrays:
    """Chunk with each node under its broadest class, then under its next, and so on down.

    Generalisations are the commonest facts, and would take over every chunk. So each level is
    chunked without them and with them, and each of them is a candidate by itself.
    """
    labels = hierarchy.labels_of(units)
    facts = hierarchy.parts_of(units).facts
    runs: list[tuple[Edges, MiningSettings]] = [(facts, settings)]
    if (arcs.counts[arcs.heads >= hierarchy.leaves.first] >= minimum).any():
        is_leaf = units.labels >= hierarchy.leaves.first
        is_general = is_leaf[facts.sources] | is_leaf[facts.targets]
        runs.append((facts.keep(~is_general), settings))
        runs.append((facts.keep(is_general), settings._replace(method="all", max_edges=1)))
    found = []
    for level in range(labels.lengths.max(initial=0)):
        # A node with fewer labels stays at its narrowest.
        positions = np.minimum(labels.offsets[:-1] + level, labels.offsets[1:] - 1)
        chosen = labels.values[positions]
        for edges, run in runs:
            flat = units.rebuilt(units.n_graphs, units.graph_indices, chosen, edges)
            chunks = find_patterns(flat, ArcTypes.of(flat), minimum, run)
            marked = hierarchy.marked(chunks.graphs(is_directed=True))
            found.append(PatternArrays.of(marked, chunks.supporting_units))
    return PatternArrays.stack(found)


def _plain_with_support(
    candidates: PatternArrays, units: Graphs, hierarchy: Hierarchy, settings: MiningSettings
) -> PatternArrays:
    """The distinct plain patterns that marked ones come to, with their units."""
    parts = _without_implied(hierarchy.parts_of(candidates.graphs(is_directed=True)), hierarchy)
    patterns = distinct_components(hierarchy.plain(parts), settings.max_match_steps)
    supporting_units = find_supporting_units(
        hierarchy.marked(patterns), units, settings.max_match_steps, settings.budget
    )
    return PatternArrays.of(patterns, supporting_units)


def _without_implied(parts: GraphParts, hierarchy: Hierarchy) -> GraphParts:
    """The patterns without what is implied, and without the nodes that have no class."""
    is_classless = hierarchy.classless_nodes(parts)
    touches_classless = is_classless[parts.facts.sources] | is_classless[parts.facts.targets]
    facts = parts.facts.keep(~touches_classless & ~hierarchy.implied_facts(parts))
    return parts.keep_marks(~hierarchy.implied_marks(parts))._replace(facts=facts)
