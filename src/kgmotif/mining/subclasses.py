"""The choice of the subclasses under which abstract nodes count too.

Each member of a unit can stand at each level, so the patterns grow as the number of levels to the
power of the number of members. Both are therefore bounded.
"""

import logging

import numpy as np

from kgmotif.arrays import Int32, Int64, Ragged
from kgmotif.data.schema import Schema
from kgmotif.mining.resolved_query import ResolvedQuery

_MOST_MEMBERS_A_UNIT = 4
_MOST_LEVELS = 20
_MOST_SUBCLASSES = 500

log = logging.getLogger(__name__)


def subclasses_among(resolved_query: ResolvedQuery, inner: Ragged) -> list[int]:
    """The abstract classes that are to be tried at every level, and their subclasses in use.

    `inner` has each unit's nodes other than its start.
    """
    schema = resolved_query.graph.schema
    query = resolved_query.query
    found: set[int] = set()
    for index in resolved_query.abstract if query.generalise else []:
        below = np.setdiff1d(schema.subclasses(index), schema.ancestors.row(index))
        below = np.setdiff1d(below, resolved_query.abstract)
        if not len(below):
            continue
        members = inner.keep(schema.kinds_in(index)[schema.kinds[inner.values]])
        uses = _members_by_class(schema, members.values)
        below = _without_repeats(schema, below[uses[below] > 0], uses)
        if not len(below):
            continue
        name = schema.vocabulary.name_of(schema.classes[index])
        if len(members.values) > _MOST_MEMBERS_A_UNIT * np.count_nonzero(members.lengths):
            if not query.specific_types:
                log.info(
                    f"Units hold too many members of {name} to try each under every subclass. "
                    "Name the subclasses as abstract too, or ask for specific types."
                )
            continue
        ancestors = schema.ancestors.take(below)
        near = below[ancestors.keep(np.isin(ancestors.values, below)).lengths <= _MOST_LEVELS]
        chosen = near[np.argsort(-uses[near], kind="stable")[:_MOST_SUBCLASSES]]
        if len(chosen) < len(below):
            log.info(
                f"Only the {len(chosen)} broadest of {len(below):,} kinds of {name} are tried."
            )
        found.update([index, *chosen.tolist()])
    return sorted(found)


def _members_by_class(schema: Schema, nodes: Int32) -> Int64:
    """How many of the nodes each class has. A node counts as often as it is listed."""
    memberships = schema.memberships
    by_kind = np.bincount(schema.kinds[nodes], minlength=memberships.n_rows)
    weights = by_kind[memberships.row_indices]
    return np.bincount(memberships.values, weights, len(schema.classes)).astype(np.int64)


def _without_repeats(schema: Schema, classes: Int32, uses: Int64) -> Int32:
    """The classes, without those whose members are all in one of them that lies lower."""
    ancestors = schema.ancestors.take(classes)
    lower = classes[ancestors.row_indices]
    upper = ancestors.values
    depths = schema.ancestors.lengths
    repeats = upper[(uses[lower] == uses[upper]) & (depths[lower] > depths[upper])]
    return np.setdiff1d(classes, repeats)
