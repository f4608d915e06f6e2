"""What would give the labels away, and is therefore kept out of the units.

The ontology says which properties repeat the target. The data tell the rest: an inverse that
nothing declares, and a class whose members are a label's.
"""

import logging
from dataclasses import replace

import numpy as np

from kgmotif.arrays import Bool, Int32
from kgmotif.data.graph import Graph
from kgmotif.data.terms import TYPE
from kgmotif.errors import quoted
from kgmotif.mining.contrast.groups import LabelledUnits
from kgmotif.mining.query import Query
from kgmotif.mining.resolved_query import ResolvedQuery

# The share of its facts or members in which something may differ, and still restate the target.
_TOLERANCE = 0.05

log = logging.getLogger(__name__)


def without_property(graph: Graph, query: Query, target: str) -> ResolvedQuery:
    """Resolve a query so that no unit holds a fact that states or repeats a property."""
    if target == TYPE:
        return ResolvedQuery.of(graph, query)
    vocabulary = graph.vocabulary
    own = graph.schema.find_properties(target)
    names = [term for index in own for term, _ in vocabulary.implied_by(graph.properties[index])]
    implied = np.flatnonzero(graph.properties.text.is_in(names).to_numpy()).tolist()
    mirrors = [graph.properties[index] for index in _mirrors(graph, own) if index not in implied]
    if mirrors:
        shown = quoted(map(vocabulary.name_of, mirrors))
        log.info(f"Left out {shown}, for mirroring the target.")
    excluded = [*query.exclude_properties, target, *mirrors]
    resolved = ResolvedQuery.of(graph, replace(query, exclude_properties=excluded))
    # To exclude a superproperty by name would take the target's siblings too.
    paths = [p for p in resolved.paths if not any(step.property in implied for step in p.steps)]
    barred = sorted({*resolved.excluded_properties, *implied})
    return replace(resolved, paths=paths, excluded_properties=barred)


def _mirrors(graph: Graph, properties: list[int]) -> list[int]:
    """The properties whose facts are those of these, the other way round.

    The same way round would prove nothing: in a table, two properties can both be mostly "no".
    """
    facts = np.isin(graph.predicates, properties)
    turned = graph.objects[facts].astype(np.int64) << 32 | graph.subjects[facts]
    is_mirrored = np.isin(graph.subjects.astype(np.int64) << 32 | graph.objects, turned)
    n_others = np.bincount(graph.predicates, ~is_mirrored)
    return np.flatnonzero(n_others < _TOLERANCE * np.bincount(graph.predicates)).tolist()


def without_classes(
    resolved: ResolvedQuery, groups: LabelledUnits, target: str | None
) -> ResolvedQuery:
    """The query with no class that restates a label. Its roots are the units of `groups`."""
    schema = resolved.graph.schema
    # The classes that some of the units have, and others lack.
    held = np.bincount(schema.memberships.take(schema.kinds[resolved.roots]).values)
    dividing = np.flatnonzero((held > 0) & (held < len(resolved.roots))).tolist()
    if target != TYPE:
        members = (schema.kinds_in(index)[schema.kinds[resolved.roots]] for index in dividing)
        dividing = [
            index for index, mask in zip(dividing, members, strict=True) if _restates(mask, groups)
        ]
    hidden: Int32 = schema.subclasses(*dividing)
    abstract = [index for index in resolved.abstract if index not in hidden]
    if dividing and (resolved.query.specific_types or abstract != resolved.abstract):
        names = [resolved.graph.vocabulary.name_of(schema.classes[index]) for index in dividing]
        log.info(f"Left out the classes that restate the labels, such as {quoted(names[:3])}.")
    return replace(resolved, abstract=abstract, hidden_classes=tuple(hidden.tolist()))


def _restates(is_member: Bool, groups: LabelledUnits) -> bool:
    """Whether some units are nearly those of a label, or nearly those that lack it."""
    labels_of = groups.labels_of
    sizes = groups.sizes
    n_units = len(is_member)
    inside = np.bincount(labels_of.values, is_member[labels_of.row_indices], len(sizes))
    n_differing = is_member.sum() + sizes - 2 * inside
    # A share of all units would let any rare class pass for any rare label.
    allowed = _TOLERANCE * np.minimum(sizes, n_units - sizes)
    is_alike = np.minimum(n_differing, n_units - n_differing) <= allowed
    return bool(is_alike[groups.comparable].any())
