"""A pool of patterns to choose the best from, by an order that does not favour frequent ones."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kgmotif.advice import advice
from kgmotif.arrays import Bool
from kgmotif.errors import LimitError
from kgmotif.mining.budget import WorkBudget
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.itemsets.stars import Stars
from kgmotif.mining.labels import Role
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.settings import UNBOUNDED, MiningSettings

# How many patterns will do at a pinch, how many are enough, and how many are too many.
_FEW = 1_000
_MANY = 10_000
_TOO_MANY = 100_000
# The exact searches for one pool may take about ten seconds.
_MOST_STEPS = 300_000_000
# A threshold above this share of the last is not worth another search.
_LEAST_FALL = 0.75
# Enough for two paths of two properties each.
_EDGES_OF_INTEREST = 4
_LEAST_EDGES = 2


class Search(NamedTuple):
    """The method and limits of a search, and its minimum count."""

    settings: MiningSettings
    minimum: int


def with_conditions_only(database: GraphDatabase) -> GraphDatabase:
    """The units without the facts between two concrete nodes, which no test looks at.

    The values that every start has are left out too. They would only pad each pattern.
    """
    units = database.units
    is_abstract = units.labels < Role.CLASS * len(database.classes)
    is_kept = is_abstract[units.tails] | is_abstract[units.neighbours]
    if not is_kept.any():
        return database
    farther = np.maximum(units.labels[units.tails], units.labels[units.neighbours])
    is_constant = _constant_arcs(database)
    n_left = np.bincount(units.tails[is_kept & ~is_constant], minlength=len(units.labels))
    if not n_left[is_abstract].all():
        # A start with no fact would vanish from the tests, so one value stays.
        is_constant &= farther != farther[is_constant].min()
    is_kept &= ~is_constant
    return database if is_kept.all() else replace(database, units=units.with_arcs(is_kept))


def _constant_arcs(database: GraphDatabase) -> Bool:
    """A mask of the arcs between a start and a concrete node or leaf that every start has."""
    arcs = database.arc_types
    n_classes = len(database.classes)
    has_start = np.minimum(arcs.tails, arcs.heads) < Role.MEMBER * n_classes
    has_value = np.maximum(arcs.tails, arcs.heads) >= Role.CONCRETE * n_classes
    is_constant: Bool = has_start & has_value & (arcs.counts == len(database.ids))
    return is_constant[arcs.of_arcs]


def for_interest(database: GraphDatabase, settings: MiningSettings) -> MiningSettings:
    """The search that suits a test. Chunking builds on the commonest facts, which tell least."""
    exact = settings._replace(budget=None)
    if Stars.of(database.units, database.arc_types) is not None:
        return exact._replace(method="closed")
    if settings.max_edges == UNBOUNDED:
        return exact._replace(method="all", max_edges=_EDGES_OF_INTEREST)
    return exact._replace(method="all")


def find_pool(
    wanted: int, database: GraphDatabase, search: Search
) -> tuple[PatternArrays, list[str]]:
    """Patterns to choose the `wanted` best from, and a note if some that recur were left out.

    The threshold is halved until there are many. A step that passes a limit is taken back, and
    tried at half its length. A count of 1 is a last resort, since such a pattern does not recur.
    """
    settings, lowest = search
    recurring = max(lowest, 2)
    probing = settings._replace(
        max_patterns=min(settings.max_patterns, _TOO_MANY + 10 * wanted),
        budget=settings.budget or WorkBudget(_MOST_STEPS),
    )
    minimum = max(database.highest_count, lowest)
    found = database.find(minimum, settings)
    too_low = 0
    while found.n_patterns < max(_MANY, wanted):
        floor = recurring if found.n_patterns >= wanted else lowest
        lower = max((too_low + minimum + 1) // 2, floor)
        is_near = too_low > 0 and lower > minimum * _LEAST_FALL
        if lower >= minimum or (is_near and found.n_patterns >= _FEW):
            break
        try:
            found = database.find(lower, probing)
            minimum = lower
        except LimitError:
            too_low = lower
    note = advice(
        "Only the patterns in {minimum:,} or more units were looked at. "
        "For rarer ones, give {--min-count}.",
        minimum=minimum,
    )
    return found, [note] if minimum > recurring else []


def find_pool_for_interest(
    wanted: int, database: GraphDatabase, search: Search
) -> tuple[PatternArrays, list[str]]:
    """As `find_pool`, by the search of `for_interest`.

    Where abstract nodes are densely linked, that meets a limit at once. It then takes fewer edges.
    """
    settings = for_interest(database, search.settings)
    cut: list[str] = []
    while True:
        found, notes = find_pool(wanted, database, Search(settings, search.minimum))
        can_shrink = _LEAST_EDGES < settings.max_edges <= _EDGES_OF_INTEREST
        if found.n_patterns >= _FEW or not notes or not can_shrink:
            return found, notes + cut
        settings = settings._replace(max_edges=settings.max_edges - 1)
        cut = [f"Patterns of over {settings.max_edges} edges were too many to search."]


def wider_pool(database: GraphDatabase, search: Search) -> PatternArrays | None:
    """The pool to test in place of a search that passed patterns over; None past a limit."""
    try:
        return find_pool_for_interest(1, with_conditions_only(database), search)[0]
    except LimitError:
        return None
