"""A pool of patterns to choose the best from, by an order that does not favour frequent ones."""

from typing import NamedTuple

from kgmotif.advice import advice
from kgmotif.errors import LimitError
from kgmotif.mining.budget import WorkBudget
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.itemsets.stars import Stars
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.settings import UNBOUNDED, MiningSettings

# How many patterns are enough, and how many are too many.
_MANY = 10_000
_TOO_MANY = 100_000
# The exact searches for one pool may take about ten seconds.
_MOST_STEPS = 300_000_000
# A threshold above this share of the last is not worth another search.
_LEAST_FALL = 0.75
# Enough for two paths of two properties each.
_EDGES_OF_INTEREST = 4


class Search(NamedTuple):
    """The method and limits of a search, and its minimum count."""

    settings: MiningSettings
    minimum: int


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
        if lower >= minimum or (too_low and lower > minimum * _LEAST_FALL):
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


def wider_pool(database: GraphDatabase, search: Search) -> PatternArrays | None:
    """The pool to test in place of a search that passed patterns over; None past a limit."""
    exact = for_interest(database, search.settings)
    try:
        return find_pool(1, database, Search(exact, search.minimum))[0]
    except LimitError:
        return None
