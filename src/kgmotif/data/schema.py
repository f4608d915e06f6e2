"""Classes, their members and the properties between them.

Real graphs rarely declare all of this, so it is inferred. Nodes that have the same classes for
the same reason are one *kind*. A graph has few kinds, so after one pass over the facts every
question about the schema is answered from a small table.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgmotif.arrays import Bool, Indices, Int32, Int64, Ragged
from kgmotif.data.ids import Ids
from kgmotif.data.names import find_term
from kgmotif.data.terms import INSTANCE_TYPES, Form
from kgmotif.data.vocabulary import Vocabulary

THING = "Thing"
EMPTY_TYPES = (*INSTANCE_TYPES, "owl:NamedIndividual", "owl:Thing")
"""Types that say nothing. A node with no others counts as untyped."""


class Joins(NamedTuple):
    """The facts, counted by property, by the kinds of their ends, and by being a self-loop."""

    subjects: Int32
    properties: Int32
    objects: Int32
    loops: Bool
    facts: Int64


@dataclass(frozen=True, eq=False, repr=False)
class Schema:
    """The classes of a graph, their members and the properties between them.

    A node belongs to its types and their superclasses. An untyped node belongs to the declared
    domains and ranges of its properties. Where a property that reaches it declares no range, it
    belongs to a class named after that property, as the property's typed objects then do too. If it
    has facts of its own, it is also a `Thing`.

    Attributes:
        ancestors: For each class, itself and all its superclasses.
        domains: For each property, its declared domains.
        ranges: For each property, its declared ranges, or else the class named after it.
        named_after: For each class that only a property gives rise to, that property; else -1.
        kinds: Each node's kind.
        typed: For each kind, whether its nodes state their types.
        forms: For each kind, the `Form` of its nodes.
        direct: For each kind, its classes without their superclasses.
    """

    classes: Ids
    properties: Ids
    ancestors: Ragged
    domains: Ragged
    ranges: Ragged
    named_after: Int32
    kinds: Int32
    typed: Bool
    forms: NDArray[np.int8]
    direct: Ragged
    joins: Joins
    vocabulary: Vocabulary

    @cached_property
    def memberships(self) -> Ragged:
        """For each kind, all its classes."""
        inherited = self.ancestors.take(self.direct.values)
        kinds = self.direct.row_indices[inherited.row_indices]
        return Ragged.distinct(kinds, inherited.values, len(self.typed))

    @cached_property
    def sizes(self) -> Int64:
        """The number of members of each class."""
        nodes = np.bincount(self.kinds, minlength=len(self.typed))[self.memberships.row_indices]
        return np.bincount(self.memberships.values, nodes, len(self.classes)).astype(np.int64)

    def kinds_in(self, *classes: int) -> Bool:
        """For each kind, whether its nodes belong to any of the classes."""
        found = np.zeros(len(self.typed), np.bool_)
        found[self.memberships.row_indices[np.isin(self.memberships.values, classes)]] = True
        return found

    def kinds_at(self, property_index: int, *, as_object: bool) -> Bool:
        """For each kind, whether it occurs at one end of a property."""
        ends = self.joins.objects if as_object else self.joins.subjects
        used = ends[self.joins.properties == property_index]
        return np.bincount(used, minlength=len(self.typed)) > 0

    def subclasses(self, *classes: int) -> Int32:
        """The classes themselves and all below them."""
        return np.unique(self.ancestors.row_indices[np.isin(self.ancestors.values, classes)])

    def shared_classes(self, kinds: Indices) -> list[int]:
        """The most specific classes that all of these kinds belong to."""
        held = np.bincount(self.memberships.take(kinds).values, minlength=len(self.classes))
        shared = np.flatnonzero(held == len(kinds)).tolist()
        return self._lowest(shared, is_typed=bool(self.typed[kinds].any()))

    def _lowest(self, classes: list[int], *, is_typed: bool) -> list[int]:
        """The most specific of some classes."""
        stated = [index for index in classes if self.classes[index] not in EMPTY_TYPES]
        if is_typed:
            # A class that is named after a property only stands in for a type.
            stated = [index for index in stated if self.named_after[index] < 0]
        above = {index: set(self.ancestors.row(index).tolist()) for index in stated}
        # Equivalent classes are above each other, so only a strictly lower class displaces one.
        return [index for index in stated if not any(above[index] < row for row in above.values())]

    @cached_property
    def expected_subjects(self) -> Ragged:
        """For each property, its declared domains, or else the classes all its subjects share."""
        return self._expected(self.domains, as_object=False)

    @cached_property
    def expected_objects(self) -> Ragged:
        """For each property, its declared ranges, or else the classes all its objects share."""
        return self._expected(self.ranges, as_object=True)

    def _expected(self, given: Ragged, *, as_object: bool) -> Ragged:
        declared = given.keep(self.named_after[given.values] < 0)
        rows = []
        for index in range(len(self.properties)):
            at_end = self.kinds_at(index, as_object=as_object)
            # A few untyped nodes say nothing against the class that all the others state.
            kinds = np.flatnonzero(at_end & self.typed if (at_end & self.typed).any() else at_end)
            classes = declared.row(index).tolist() or self.shared_classes(kinds)
            rows.append([self.classes[each] for each in classes if self.classes[each] != THING])
        return class_rows(self.classes, rows)

    def members(self, class_index: int) -> Int32:
        """The nodes of a class, ascending."""
        return np.flatnonzero(self.kinds_in(class_index)[self.kinds]).astype(np.int32)

    def holds_only_values(self, class_index: int) -> bool:
        """Whether a class has members, and all stand for literals."""
        forms = self.forms[self.kinds_in(class_index)]
        return bool(len(forms) and (forms == Form.VALUE).all())

    def find_class(self, name: str) -> int:
        """The index of a class, given its IRI or id, prefixed name, local name or label."""
        # Wikidata has a class "country", and a property "country" with a class named after it.
        lesser = set(self.classes.text.filter(self.named_after >= 0))
        term = find_term("class", name, self.classes.text.to_list(), self.vocabulary, lesser)
        return int(self.classes.find_each([term])[0])

    def find_properties(self, *names: str) -> list[int]:
        """The properties that are named, and those that imply one: subproperties and inverses."""
        if not names:
            return []
        implied = [dict(self.vocabulary.implied_by(term)) for term in self.properties.text]
        for term, broader in zip(self.properties.text, implied, strict=True):
            # What is said of a fact implies that there is one.
            if term in self.vocabulary.qualifiers:
                broader.update(self.vocabulary.implied_by(self.vocabulary.qualifiers[term][0]))
        known = sorted(set().union(*implied))
        terms = {find_term("property", name, known, self.vocabulary) for name in names}
        return [index for index, broader in enumerate(implied) if terms & broader.keys()]

    def classes_at(self, property_index: int, kind: int, *, as_object: bool) -> list[int]:
        """What a node is at one end of a property. A declaration outranks its other classes."""
        declared = (self.ranges if as_object else self.domains).row(property_index).tolist()
        held = self.memberships.row(kind).tolist()
        is_typed = bool(self.typed[kind])
        fitting = [i for i in declared if i in held and not (is_typed and self.named_after[i] >= 0)]
        return fitting or self._lowest(self.direct.row(kind).tolist(), is_typed=is_typed)

    def class_table(self) -> pl.DataFrame:
        """A table of each `class` and its number of `members`, largest first."""
        table = pl.DataFrame({"class": self.classes.text, "members": self.sizes})
        return table.sort("members", descending=True, maintain_order=True)

    def property_table(self) -> pl.DataFrame:
        """A table of the links: `property`, `subject_class`, `object_class` and `facts`.

        A fact counts in each row that describes it. A declared link that no fact shows has 0.
        """
        joins = pl.DataFrame(self.joins._asdict()).rename({"properties": "property"})
        sides = {"subject_class": "subjects", "object_class": "objects"}
        for column, side in sides.items():
            ends = joins.select("property", side).unique()
            roles = [self.classes_at(*end, as_object=side == "objects") for end in ends.rows()]
            ends = ends.with_columns(pl.Series(column, roles, pl.List(pl.Int32)))
            joins = joins.join(ends.explode(column), on=["property", side])
        keys = ["property", *sides]
        declared = [
            (index, domain, range_, 0)
            for index in range(len(self.properties))
            for domain in self.domains.row(index).tolist()
            for range_ in self.ranges.row(index).tolist()
        ]
        shown = joins.select(*keys, "facts")
        links = pl.concat([shown, pl.DataFrame(declared, shown.schema, orient="row")])
        links = links.group_by(keys).sum().sort("property", -pl.col("facts"), *sides)
        return links.with_columns(
            self.properties.text.gather(links["property"]).alias("property"),
            *(self.classes.text.gather(links[column]).alias(column) for column in sides),
        )


def class_rows(classes: Ids, rows: Iterable[list[str]]) -> Ragged:
    """Rows of class names as rows of distinct indices, leaving out the unknown names."""
    named = list(rows)
    owners = np.repeat(np.arange(len(named), dtype=np.int32), [len(row) for row in named])
    values = classes.find_each(name for row in named for name in row)
    return Ragged.distinct(owners[values >= 0], values[values >= 0], len(named))
