"""One graph in the terms of another, so that the other's patterns can be looked for in it.

Reading a graph settles some things by its own data: where numbers are cut into ranges, and under
which of two inverse properties the facts are kept. It may also lack the ontology.
"""

from dataclasses import replace

import polars as pl

from kgmotif.data.graph import Graph
from kgmotif.data.graph_tables import FACT_COLUMNS, no_measures
from kgmotif.data.vocabulary import Vocabulary
from kgmotif.io.triples.building import build_graph
from kgmotif.io.triples.statements import Statements


def aligned_with(model: Graph, graph: Graph) -> Graph:
    """The graph with the model's ontology, its names for properties, and its ranges."""
    vocabulary = replace(
        Vocabulary.merge([graph.vocabulary, model.vocabulary]),
        merged=model.vocabulary.merged,
        narrower=model.vocabulary.narrower,
    )
    ways = _ways(model, graph, vocabulary)
    ranged = _in_ranges(model, graph, ways)
    is_scaled = pl.col("scale").is_not_null()
    own_ranges = pl.concat([graph.bins["term"], graph.values.filter(is_scaled)["term"]])
    facts = graph.triples().with_columns(is_range=pl.col("object").is_in(own_ranges.implode()))
    facts = _renamed(facts, ways, graph.values["term"])
    replaced = ranged.select("subject", "predicate", is_range=True)
    facts = facts.join(replaced, on=replaced.columns, how="anti")
    types = {
        "term": graph.nodes.take(graph.typed_nodes),
        "class": graph.classes.take(graph.declared_types),
    }
    statements = Statements(
        facts=pl.concat([facts.select(FACT_COLUMNS), ranged]),
        labels=pl.DataFrame({"term": graph.nodes.text, "label": graph.labels}),
        types=pl.DataFrame(types),
        values=pl.concat([graph.values, model.values]).unique(),
        blanks=graph.nodes.take(graph.blank_nodes).to_frame("term"),
        vocabulary=vocabulary,
    )
    return build_graph(Statements.merge([statements]))


def _ways(model: Graph, graph: Graph, vocabulary: Vocabulary) -> pl.DataFrame:
    """For each `predicate` of the graph, each `name` that the model has for its facts.

    A name `turns` the facts or not. A property that the model lacks keeps its own.
    """
    known = set(model.properties.text)
    rows = []
    for predicate in graph.properties.text:
        names = [way for way in vocabulary.implied_by(predicate) if way[0] in known]
        rows += [(predicate, *way) for way in names or [(predicate, False)]]
    columns = {"predicate": pl.String, "name": pl.String, "turns": pl.Boolean}
    return pl.DataFrame(rows, columns, orient="row")


def _renamed(facts: pl.DataFrame, ways: pl.DataFrame, values: pl.Series) -> pl.DataFrame:
    """The facts under the model's properties. A value's term starts with that of its property."""
    is_value = pl.col("object").is_in(values.implode())
    moved = pl.col("name") + pl.col("object").str.strip_prefix(pl.col("predicate"))
    named = facts.join(ways, on="predicate").remove(is_value & pl.col("turns"))
    named = named.with_columns(
        object=pl.when(is_value, pl.col("name") != pl.col("predicate"))
        .then(moved)
        .otherwise("object")
    )
    return named.with_columns(
        subject=pl.when("turns").then("object").otherwise("subject"),
        predicate="name",
        object=pl.when("turns").then("subject").otherwise("object"),
    )


def _in_ranges(model: Graph, graph: Graph, ways: pl.DataFrame) -> pl.DataFrame:
    """A fact for each true number or date of the graph that lies in a range of the model."""
    measures = no_measures() if graph.measures is None else graph.measures
    amounts = measures.select(
        subject=graph.nodes.take(measures["node"].to_numpy()), predicate="property", amount="low"
    )
    amounts = amounts.join(ways.remove("turns"), on="predicate")
    columns = ["term", "property", "low", "high"]
    ranges = pl.concat([model.bins.select(columns), model.values.select(columns).drop_nulls()])
    placed = amounts.sort("amount").join_asof(
        ranges.sort("low"),
        left_on="amount",
        right_on="low",
        by_left="name",
        by_right="property",
        check_sortedness=False,
    )
    is_inside = (pl.col("amount") < pl.col("high")) | (pl.col("amount") == pl.col("low"))
    return placed.filter(is_inside).select("subject", predicate="name", object="term")
