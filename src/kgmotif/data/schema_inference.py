"""Infers a `Schema` from a graph's facts, types and declarations, by the rules given there."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgmotif.arrays import Int32, Int64, Ragged
from kgmotif.data.ids import Ids
from kgmotif.data.schema import EMPTY_TYPES, THING, Joins, Schema, class_rows
from kgmotif.data.vocabulary import Vocabulary


class FactArrays(NamedTuple):
    """A graph's facts, as parallel indices of nodes and of `properties`."""

    properties: Ids
    subjects: Int32
    predicates: Int32
    objects: Int32


class StatedTypes(NamedTuple):
    """A graph's type statements, as parallel indices of nodes and of `classes`."""

    classes: Ids
    nodes: Int32
    types: Int32


def infer_schema(
    facts: FactArrays, stated: StatedTypes, forms: NDArray[np.int8], vocabulary: Vocabulary
) -> Schema:
    """The schema of a graph. `forms` has each node's `Form`."""
    is_informative = ~stated.classes.text.is_in(EMPTY_TYPES).to_numpy()
    is_typed = np.zeros(len(forms), np.bool_)
    is_typed[stated.nodes[is_informative[stated.types]]] = True
    infers_subject = ~is_typed[facts.subjects]
    infers_object = ~is_typed[facts.objects]

    names = facts.properties.text.to_list()
    domains = [vocabulary.classes_at(name, as_object=False) for name in names]
    ranges = [vocabulary.classes_at(name, as_object=True) for name in names]
    n_untyped_objects = np.bincount(facts.predicates[infers_object], minlength=len(names))
    for index in np.flatnonzero(n_untyped_objects).tolist():
        ranges[index] = ranges[index] or [names[index]]

    declared = _declared_classes(vocabulary) | set(stated.classes.text)
    if infers_subject.any():
        declared.add(THING)
    classes = Ids.sorted(pl.Series(list(declared.union(*ranges)), dtype=pl.String))
    named_after = facts.properties.find(classes.text)
    named_after[classes.find_each(declared)] = -1

    # "Films with a director" must count the directors that have a type too.
    infers_object |= np.isin(facts.predicates, named_after[named_after >= 0])
    range_rows = class_rows(classes, ranges)
    subject_rows = class_rows(classes, ([*row, THING] for row in domains))
    of_subjects = subject_rows.take(facts.predicates[infers_subject])
    of_objects = range_rows.take(facts.predicates[infers_object])
    kinds, examples, direct = _kinds_of(
        2 * forms + is_typed,
        nodes=[
            stated.nodes,
            facts.subjects[infers_subject][of_subjects.row_indices],
            facts.objects[infers_object][of_objects.row_indices],
        ],
        classes=[
            classes.find(stated.classes.text)[stated.types],
            of_subjects.values,
            of_objects.values,
        ],
    )
    lineages = map(vocabulary.lineage, classes.text)
    return Schema(
        classes=classes,
        properties=facts.properties,
        ancestors=class_rows(classes, lineages),
        domains=class_rows(classes, domains),
        ranges=range_rows,
        named_after=named_after,
        kinds=kinds,
        typed=is_typed[examples],
        forms=forms[examples],
        direct=direct,
        vocabulary=vocabulary,
        joins=_joins_of(facts, kinds),
    )


def _declared_classes(vocabulary: Vocabulary) -> set[str]:
    """The classes that the hierarchy, the domains and the ranges name."""
    declared = set(vocabulary.superclasses)
    for table in (vocabulary.superclasses, vocabulary.domains, vocabulary.ranges):
        declared.update(*table.values())
    return declared


def _kinds_of(
    traits: NDArray[np.int8], nodes: list[Int32], classes: list[Int32]
) -> tuple[Int32, Int64, Ragged]:
    """Each node's kind, then one node of each kind and its classes."""
    held = Ragged.distinct(np.concatenate(nodes), np.concatenate(classes), len(traits))
    # A sum of random 64-bit numbers stands for a set of classes: lists group far more slowly.
    tokens = np.random.default_rng(0).integers(
        2**64, size=held.values.max(initial=0) + 1, dtype="u8"
    )
    totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(tokens[held.values])])
    signatures = np.diff(totals[held.offsets]) + traits.astype(np.uint64)
    _, examples, kinds = np.unique(signatures, return_index=True, return_inverse=True)
    return kinds.astype(np.int32), examples, held.take(examples)


def _joins_of(facts: FactArrays, kinds: Int32) -> Joins:
    rows = pl.DataFrame(
        {
            "subjects": kinds[facts.subjects],
            "properties": facts.predicates,
            "objects": kinds[facts.objects],
            "loops": facts.subjects == facts.objects,
        }
    )
    table = rows.group_by(rows.columns).agg(facts=pl.len().cast(pl.Int64)).sort(rows.columns)
    return Joins(**{column.name: column.to_numpy() for column in table})
