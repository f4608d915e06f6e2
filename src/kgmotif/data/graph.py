"""A directed labelled multigraph, coded as integers."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from kgmotif.arrays import Int32
from kgmotif.data.ids import Ids
from kgmotif.data.schema import Schema
from kgmotif.data.statements import Statements
from kgmotif.data.tables import Source
from kgmotif.data.triples import read_triples
from kgmotif.data.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Facts as parallel arrays of node and property indices.

    Nodes, properties and classes are numbered in sorted order, and facts are distinct and sorted
    by subject, predicate and object. So the order of the input's rows leaves no trace.

    >>> facts = {"subject": ["m1", "m1"], "predicate": ["genre", "label"],
    ...          "object": ["Crime", "Fargo"]}
    >>> Graph.read(pl.DataFrame(facts))
    <Graph: 1 facts, 2 nodes, 1 properties>
    """

    nodes: Ids
    labels: pl.Series
    properties: Ids
    subjects: Int32
    predicates: Int32
    objects: Int32
    classes: Ids
    typed_nodes: Int32
    declared_types: Int32
    bins: pl.DataFrame
    vocabulary: Vocabulary
    n_triples: int
    collection: Any = None

    @classmethod
    def read(cls, *sources: Source) -> "Graph":
        """Read `subject,predicate,object` files or data frames as one graph."""
        return cls.build(read_triples(sources))

    @classmethod
    def build(cls, statements: Statements) -> "Graph":
        facts, types = statements.facts, statements.types
        nodes = Ids.sorted(
            facts["subject"], facts["object"], types["term"], statements.labels["term"]
        )
        properties = Ids.sorted(facts["predicate"])
        classes = Ids.sorted(types["class"])
        subjects, predicates, objects = _distinct_rows(
            nodes.find(facts["subject"]),
            properties.find(facts["predicate"]),
            nodes.find(facts["object"]),
        )
        typed_nodes, declared_types = _distinct_rows(
            nodes.find(types["term"]), classes.find(types["class"])
        )
        named = statements.labels.unique("term", keep="first")
        labels = nodes.text.clone().scatter(nodes.find(named["term"]), named["label"])
        return cls(
            nodes=nodes,
            labels=labels,
            properties=properties,
            subjects=subjects,
            predicates=predicates,
            objects=objects,
            classes=classes,
            typed_nodes=typed_nodes,
            declared_types=declared_types,
            bins=statements.bins.unique().sort("term"),
            vocabulary=statements.vocabulary,
            n_triples=statements.n_triples or len(subjects) + len(typed_nodes) + len(named),
        )

    @cached_property
    def schema(self) -> Schema:
        """Classes, their members and the properties between them."""
        return Schema.infer(self)

    def triples(self) -> pl.DataFrame:
        """The facts as a table of `subject`, `predicate` and `object` ids."""
        return pl.DataFrame(
            {
                "subject": self.nodes.take(self.subjects),
                "predicate": self.properties.take(self.predicates),
                "object": self.nodes.take(self.objects),
            }
        )

    def __len__(self) -> int:
        return len(self.subjects)

    def __repr__(self) -> str:
        return (
            f"<Graph: {len(self):,} facts, {len(self.nodes):,} nodes, "
            f"{len(self.properties):,} properties>"
        )

    def to_state(self) -> dict[str, Any]:
        return {
            "nodes": pl.DataFrame({"term": self.nodes.text, "label": self.labels}),
            "properties": self.properties.text.to_frame("term"),
            "classes": self.classes.text.to_frame("term"),
            "vocabulary": asdict(self.vocabulary),
            **{name: getattr(self, name) for name in _STORED_AS_THEY_ARE},
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Graph":
        return cls(
            nodes=Ids(state["nodes"]["term"]),
            labels=state["nodes"]["label"],
            properties=Ids(state["properties"]["term"]),
            classes=Ids(state["classes"]["term"]),
            vocabulary=Vocabulary(**state["vocabulary"]),
            **{name: state[name] for name in _STORED_AS_THEY_ARE},
        )


_STORED_AS_THEY_ARE = (
    "subjects",
    "predicates",
    "objects",
    "typed_nodes",
    "declared_types",
    "bins",
    "n_triples",
)


def _distinct_rows(*columns: Int32) -> list[Int32]:
    table = pl.DataFrame({str(position): column for position, column in enumerate(columns)})
    return [np.array(column) for column in table.unique().sort(table.columns)]
