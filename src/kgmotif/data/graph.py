"""A directed labelled multigraph, coded as integers."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgmotif.arrays import Bool, Int32, Int64, distinct_rows
from kgmotif.data.graph_tables import VALUE_SCHEMA, Binning, Qualifiers, no_measures, no_rows
from kgmotif.data.ids import Ids
from kgmotif.data.levels import longer_names
from kgmotif.data.schema import Schema
from kgmotif.data.schema_inference import FactArrays, StatedTypes, infer_schema
from kgmotif.data.terms import Form, short_names
from kgmotif.data.texts import TEXT_SCHEMA
from kgmotif.data.vocabulary import Directed, Vocabulary
from kgmotif.sources import Source


@dataclass(frozen=True, eq=False, repr=False)
class GraphCollection:
    """The division of a `Graph` into many undirected graphs, each of which is a unit.

    There a vertex is the node "GRAPH/VERTEX" and its label is its one class. An edge is one fact,
    from its lower node to its higher, and its label is the property.

    Attributes:
        units: The graphs' ids, in the file's order.
        node_offsets: Graph i has the nodes `node_offsets[i]:node_offsets[i + 1]`.
    """

    units: Ids
    node_offsets: Int64

    def __len__(self) -> int:
        return len(self.units)

    def __repr__(self) -> str:
        return f"<GraphCollection: {len(self):,} graphs>"


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Facts as parallel arrays of node and property indices.

    Nodes, properties and classes are numbered in sorted order, and facts are distinct and sorted
    by subject, predicate and object. So the order of the input's rows leaves no trace.

    >>> facts = {"subject": ["m1", "m1"], "predicate": ["genre", "label"],
    ...          "object": ["Crime", "Fargo"]}
    >>> Graph.read(pl.DataFrame(facts))
    <Graph: 1 facts, 2 nodes, 1 properties>

    Attributes:
        nodes: The nodes' ids.
        labels: Each node's label.
        properties: The properties' ids.
        subjects: Each fact's subject, as an index of `nodes`.
        predicates: Each fact's property, as an index of `properties`.
        objects: Each fact's object, as an index of `nodes`.
        classes: The ids of the classes that nodes are stated to have.
        typed_nodes: The node of each type statement.
        declared_types: The class of each type statement, as an index of `classes`.
        bins: A row for each node that stands for a range: its `term`, `property`, `low` and `high`.
        vocabulary: What the graph declares about its classes and properties.
        n_triples: The number of distinct statements that were read, with types and labels.
        values: The nodes that stand for literals, with the literals or the range of each.
        blank_nodes: The indices of RDF's blank nodes.
        aliases: The `source` term of each node that was given a new `term`.
        texts: The free text, such as a description, that a `property` gives a `term`.
        collection: The graphs of a gSpan file.
        measures: The true numbers and dates of each `node`, which its facts may put into ranges.
            None if the graph comes from a model file of version 1.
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
    values: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=VALUE_SCHEMA))
    blank_nodes: Int32 = field(default_factory=lambda: np.empty(0, np.int32))
    aliases: pl.DataFrame = field(default_factory=lambda: no_rows("term", "source"))
    texts: pl.DataFrame = field(default_factory=TEXT_SCHEMA.to_frame)
    collection: GraphCollection | None = None
    measures: pl.DataFrame | None = field(default_factory=no_measures)

    @classmethod
    def read(
        cls,
        *sources: Source,
        language: str = "en",
        bins: int | pl.DataFrame = 10,
        binning: Binning = "quantile",
        max_triples: int = 10_000_000,
        qualifiers: Qualifiers = "facts",
    ) -> "Graph":
        """Read sources of any mix of kinds as one graph.

        Args:
            sources: RDF files, tables of triples, labels or types, Neo4j's CSV files, rdflib or
                NetworkX graphs, and SPARQL endpoints (a URL or an `Endpoint`). Or one gSpan file.
            language: The preferred language of labels.
            bins: Into how many ranges to put a property's number or date literals; 0 keeps each
                value. The `bins` of another graph reuses its cuts.
            binning: Cut at the quantiles of the values, or of a fitted "normal" distribution.
            max_triples: An endpoint that holds more raises `LimitError` before any is fetched.
            qualifiers: What is said of a fact becomes "facts" of its subject, or hangs on
                statement "nodes", which keep the qualifiers of each fact together.

        Returns:
            The graph. With no sources, it is empty.

        Raises:
            InputError: If a source cannot be read, or a setting has no such value.
            LimitError: If an endpoint holds more than `max_triples`.
        """
        from kgmotif.io.graph_reading import read_graph

        return read_graph(sources, language, bins, binning, max_triples, qualifiers)

    def renamed(self, nodes: Int32, terms: pl.Series) -> "Graph":
        """The graph with new ids for some nodes. One that gets another node's id merges with it."""
        text = self.nodes.text.clone().scatter(nodes, terms)
        ids = Ids.sorted(text)
        places = ids.find(text)
        subjects, predicates, objects = distinct_rows(
            places[self.subjects], self.predicates, places[self.objects]
        )
        typed_nodes, declared_types = distinct_rows(places[self.typed_nodes], self.declared_types)
        own = (self.labels != short_names(self.nodes.text)).to_numpy()
        aliases = pl.DataFrame({"term": terms, "source": self.nodes.take(nodes)})
        # Where nodes merge, a label that was stated wins over one that was made from an id.
        labels = ids.text.clone()
        labels = labels.scatter(places[~own], self.labels.filter(~own))
        labels = labels.scatter(places[own], self.labels.filter(own))
        measures = self.measures
        if measures is not None:
            measures = measures.with_columns(node=places[measures["node"].to_numpy()])
        return replace(
            self,
            measures=measures,
            nodes=ids,
            labels=labels,
            subjects=subjects,
            predicates=predicates,
            objects=objects,
            typed_nodes=typed_nodes,
            declared_types=declared_types,
            blank_nodes=np.sort(places[self.blank_nodes]),
            aliases=pl.concat([self.aliases, aliases]),
            texts=self.texts.with_columns(pl.col("term").replace(aliases["source"], terms)),
        )

    def source_term(self, term: str) -> str:
        """What the source calls a node."""
        return self._source_terms.get(term, term)

    def source_terms(self, terms: pl.Series) -> pl.Series:
        """The `source_term` of each."""
        return terms.replace(self._source_terms) if self._source_terms else terms

    @cached_property
    def _source_terms(self) -> dict[str, str]:
        sources: dict[str, str] = {}
        for term, source in self.aliases.iter_rows():
            sources[term] = sources.get(source, source)
        return sources

    @cached_property
    def edition(self) -> object:
        """What it shares with the graphs that only add new items to it; see `growing`."""
        return object()

    @cached_property
    def are_objects(self) -> Bool:
        """For each node, whether it is the object of a fact."""
        are_objects = np.zeros(len(self.nodes), np.bool_)
        are_objects[self.objects] = True
        return are_objects

    @cached_property
    def forms(self) -> NDArray[np.int8]:
        """Each node's `Form`."""
        forms = np.full(len(self.nodes), Form.NAMED, np.int8)
        forms[self.blank_nodes] = Form.BLANK
        if len(self.values):
            forms[self.nodes.text.is_in(self.values["term"].implode()).to_numpy()] = Form.VALUE
        return forms

    def is_value(self, term: str) -> bool:
        """Whether a node stands for literals."""
        return term in self._value_terms

    @cached_property
    def _value_terms(self) -> set[str]:
        return set(self.values["term"])

    @cached_property
    def text_properties(self) -> list[str]:
        """The properties that give `texts`."""
        return self.texts["property"].unique().sort().to_list()

    @cached_property
    def stand_ins(self) -> dict[str, str]:
        """For a property that the graph leaves out as a repeat, the one that has just its facts."""
        below: dict[str, set[Directed]] = {}
        for name in self.properties.text:
            for other, backwards in self.vocabulary.implied_by(name):
                below.setdefault(other, set()).add((name, backwards))
        kept = {frozenset(below.pop(name)): name for name in self.properties.text}
        found = {other: kept.get(frozenset(sources)) for other, sources in below.items()}
        return {other: name for other, name in found.items() if name}

    @cached_property
    def level_names(self) -> dict[str, str]:
        """What a sentence calls each level of a path whose label another level has too."""
        names: dict[str, str] = {}
        for predicate in self.properties.find_each(self.vocabulary.levels):
            levels = np.unique(self.objects[self.predicates == predicate])
            labels = zip(self.nodes.take(levels), self.labels.gather(levels), strict=True)
            names |= longer_names(dict(labels))
        return names

    @cached_property
    def namesakes(self) -> Int32:
        """For a value, the first value of any property with its label. For other nodes, itself."""
        namesakes = np.arange(len(self.nodes), dtype=np.int32)
        values = np.flatnonzero(self.forms == Form.VALUE)
        table = pl.DataFrame({"node": values, "label": self.labels.gather(values)})
        namesakes[values] = table.select(pl.col("node").min().over("label")).to_series().to_numpy()
        return namesakes

    @cached_property
    def schema(self) -> Schema:
        """Classes, their members and the properties between them."""
        facts = FactArrays(self.properties, self.subjects, self.predicates, self.objects)
        stated = StatedTypes(self.classes, self.typed_nodes, self.declared_types)
        return infer_schema(facts, stated, self.forms, self.vocabulary)

    def triples(self) -> pl.DataFrame:
        """The facts as a table.

        A subproperty's fact is listed under each superproperty too.

        Returns:
            A row for each fact, with the ids of its `subject`, `predicate` and `object`.
        """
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
        """The arrays, tables and JSON values that a model file stores."""
        collection = None
        if self.collection is not None:
            units = self.collection.units.text.to_frame("term")
            collection = {"units": units, "node_offsets": self.collection.node_offsets}
        return {
            "collection": collection,
            "nodes": pl.DataFrame({"term": self.nodes.text, "label": self.labels}),
            "properties": self.properties.text.to_frame("term"),
            "classes": self.classes.text.to_frame("term"),
            "vocabulary": asdict(self.vocabulary),
            **{name: getattr(self, name) for name in _STORED_AS_THEY_ARE},
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Graph":
        """The reverse of `to_state`."""
        collection = None
        if stored := state["collection"]:
            collection = GraphCollection(Ids(stored["units"]["term"]), stored["node_offsets"])
        return cls(
            collection=collection,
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
    "values",
    "blank_nodes",
    "aliases",
    "measures",
    "texts",
)
