"""What the nodes of units stand for.

A label is a class's index plus an offset for the node's role. After those come the labels of
concrete nodes, and then those of the leaves of `generalisations`. So a unit's start has a label
that no other node has, and it sorts first.

An abstract node stands for every labelling class that it belongs to. A blank node is always
abstract, since no query could name it, and a value never is.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Indices, Int32, Ragged
from kgmotif.data.schema import EMPTY_TYPES, THING, Schema
from kgmotif.data.terms import Form, local_name
from kgmotif.mining.resolved_query import ResolvedQuery
from kgmotif.mining.shape import Node
from kgmotif.mining.subclasses import subclasses_among


class Role(IntEnum):
    """What a node of a unit is, which decides the range that its label lies in.

    Attributes:
        START: The unit's own start, standing for its class.
        MEMBER: Any other node that stands for its class.
        CLASS: A class itself, as the object of `rdf:type`.
        CONCRETE: A node that stands for itself.
    """

    START = 0
    MEMBER = 1
    CLASS = 2
    CONCRETE = 3


@dataclass(frozen=True, eq=False, repr=False)
class Labelling:
    """The labels of one query's units.

    Attributes:
        resolved_query: The query.
        labels: The abstract labels in use, the most specific first.
        membership: For each kind of node, and then again for each kind as a unit's start, which
            of `labels` its nodes have. A concrete node has none.
        unnamed: The classes that label only their blank members, as others stay concrete.
        has_subclasses: Whether classes below the query's abstract ones are labels too.
    """

    resolved_query: ResolvedQuery
    labels: Int32
    membership: Bool
    unnamed: frozenset[str]
    has_subclasses: bool

    @classmethod
    def of(cls, resolved_query: ResolvedQuery, inner: Ragged) -> "Labelling":
        """Choose the labels for units that have the `inner` nodes besides their own starts."""
        schema = resolved_query.graph.schema
        start_kinds = _kinds_among(schema, resolved_query.roots)
        inner_kinds = _kinds_among(schema, inner.values)
        if not resolved_query.query.abstract_start:
            inner_kinds |= start_kinds
        subclasses = subclasses_among(resolved_query, inner)
        classes, in_classes, has_concrete = _member_classes(resolved_query, inner_kinds, subclasses)
        start_classes = _start_classes(resolved_query, start_kinds)
        in_start_classes = _memberships(schema, start_classes) & start_kinds[:, None]

        # A start with no label of its own is labelled as any other node is.
        starts_as_members = np.zeros_like(in_classes) if start_classes else in_classes
        membership = np.block(
            [
                [np.zeros_like(in_start_classes), in_classes],
                [in_start_classes, starts_as_members],
            ]
        )
        member_labels = [Role.MEMBER * len(schema.classes) + index for index in classes]
        labels = np.array(start_classes + member_labels, np.int32)
        is_used = membership.any(axis=0)
        unnamed = frozenset(schema.classes.each(np.array(classes, np.int32)[has_concrete]))
        return cls(
            resolved_query, labels[is_used], membership[:, is_used], unnamed, bool(subclasses)
        )

    @cached_property
    def n_classes(self) -> int:
        """The number of classes in the schema, and so of labels in each abstract role."""
        return len(self.resolved_query.graph.schema.classes)

    def first(self, role: Role) -> int:
        """The lowest label with a role."""
        return role * self.n_classes

    @property
    def first_leaf(self) -> int:
        """The label of the first generalisation's leaf."""
        return self.first(Role.CONCRETE) + len(self.resolved_query.graph.nodes)

    def labels_of(self, nodes: Int32, is_start: Bool) -> Ragged:
        """All the labels of each node of the units."""
        n_kinds = len(self.membership) // 2
        kinds = self.resolved_query.graph.schema.kinds[nodes] + np.where(is_start, n_kinds, 0)
        with_concrete = np.column_stack([self.membership, ~self.membership.any(axis=1)])
        rows, columns = np.nonzero(with_concrete)
        choices = np.append(self.labels, np.int32(-1))
        labels = Ragged.group(rows, choices[columns], len(self.membership)).take(kinds)
        is_concrete = labels.values < 0
        labels.values[is_concrete] = (
            self.first(Role.CONCRETE) + nodes[labels.row_indices[is_concrete]]
        )
        return labels

    def node_of(self, label: int) -> Node:
        """What a label stands for, in the graph's terms."""
        graph = self.resolved_query.graph
        if label >= self.first_leaf:
            generalisation = self.resolved_query.generalisations.each[label - self.first_leaf]
            return Node(generalisation.term, generalisation.label(graph), abstract=False)
        if label >= self.first(Role.CONCRETE):
            index = label - self.first(Role.CONCRETE)
            term = graph.nodes[index]
            name = graph.labels[index]
            if self._has_namesake[index]:
                short = local_name(term)
                name = f"{name} ({term if short == name else short})"
            return Node(term, name, abstract=False)
        term = graph.schema.classes[label % self.n_classes]
        return Node(term, graph.vocabulary.name_of(term), label < self.first(Role.CLASS))

    @cached_property
    def _has_namesake(self) -> Bool:
        """The nodes that a sentence could not tell from another by their label and classes."""
        graph = self.resolved_query.graph
        nodes = pl.DataFrame({"label": graph.labels, "kind": graph.schema.kinds})
        return np.asarray(nodes.is_duplicated().to_numpy() & (graph.forms != Form.VALUE))


def _member_classes(
    resolved_query: ResolvedQuery, kinds: Bool, subclasses: list[int]
) -> tuple[list[int], Bool, Bool]:
    """The classes that label the abstract nodes among some kinds.

    Also returns which kinds each class labels, and whether it has members that stay concrete.
    """
    schema = resolved_query.graph.schema
    is_value = schema.forms == Form.VALUE
    is_blank = schema.forms == Form.BLANK
    is_chosen = schema.kinds_in(*resolved_query.abstract) & ~is_value
    is_abstract = is_chosen | is_blank
    hidden = resolved_query.hidden_classes
    classes = [index for index in resolved_query.abstract if index not in hidden]
    if resolved_query.query.specific_types:
        classes = _specific_classes(schema, kinds & is_chosen, hidden, is_chosen | is_value)
    of_blanks = _specific_classes(schema, kinds & is_blank & ~is_chosen, hidden)
    classes += [index for index in subclasses if index not in hidden]
    classes = _with_one_of_equivalents(schema, classes + of_blanks)
    if resolved_query.member_labels is not None:
        classes = resolved_query.member_labels
    membership = _memberships(schema, classes)
    has_concrete = membership[~is_abstract & ~is_value].any(axis=0)
    membership[:, has_concrete] &= is_blank[:, None]
    membership &= (kinds & is_abstract)[:, None]
    return classes, membership, np.asarray(has_concrete)


def _start_classes(resolved_query: ResolvedQuery, kinds: Bool) -> list[int]:
    """The classes that label the units' starts, which are of these kinds."""
    if resolved_query.start_labels is not None:
        return resolved_query.start_labels
    if not resolved_query.query.abstract_start:
        return []
    if not resolved_query.query.specific_types:
        return [resolved_query.start]
    schema = resolved_query.graph.schema
    within = schema.kinds_in(resolved_query.start)
    return _specific_classes(schema, kinds, resolved_query.hidden_classes, within)


def _kinds_among(schema: Schema, nodes: Indices) -> Bool:
    """A mask of the kinds that these nodes have."""
    return np.bincount(schema.kinds[nodes], minlength=len(schema.typed)) > 0


def _memberships(schema: Schema, classes: list[int]) -> Bool:
    """Whether each kind of node (a row) belongs to each of the classes (a column)."""
    table = np.zeros((len(schema.typed), len(classes)), np.bool_)
    for column, index in enumerate(classes):
        table[:, column] = schema.kinds_in(index)
    return table


def _most_specific_first(schema: Schema) -> list[int]:
    """All classes: deeper ones first, then by name. Those that say nothing come last."""
    is_thing = (schema.classes.text == THING).to_numpy()
    is_empty = schema.classes.text.is_in(EMPTY_TYPES).to_numpy()
    keys = -schema.ancestors.lengths, schema.named_after >= 0, is_empty, is_thing
    order: list[int] = np.lexsort(keys).tolist()
    return order


def _specific_classes(
    schema: Schema, kinds: Bool, hidden: tuple[int, ...], within: Bool | None = None
) -> list[int]:
    """The most specific class of each of some kinds, other than the `hidden` ones.

    A class with members outside `within` is passed over, as its name would claim them too.
    """
    order = _most_specific_first(schema)
    ranks = np.argsort(order)
    ranks[list(hidden)] = len(order)
    memberships = schema.memberships
    if within is not None:
        ranks[memberships.values[~within[memberships.row_indices]]] = len(order)
    best = np.full(len(kinds), len(order))
    np.minimum.at(best, memberships.row_indices, ranks[memberships.values])
    return [order[rank] for rank in np.unique(best[kinds]).tolist() if rank < len(order)]


def _with_one_of_equivalents(schema: Schema, classes: list[int]) -> list[int]:
    """The classes, most specific first, with one of each group that has the same ancestors."""
    wanted = set(classes)
    distinct: dict[bytes, int] = {}
    for index in _most_specific_first(schema):
        if index in wanted:
            distinct.setdefault(schema.ancestors.row(index).tobytes(), index)
    return list(distinct.values())
