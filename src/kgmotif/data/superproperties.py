"""The facts that repeat others under a superproperty.

Facts are tables of `subject`, `predicate` and `object` indices here.
"""

import polars as pl

from kgmotif.data.graph import Graph
from kgmotif.data.graph_tables import FACT_COLUMNS
from kgmotif.data.terms import Form


def fact_table(graph: Graph) -> pl.DataFrame:
    """All the graph's facts."""
    columns = graph.subjects, graph.predicates, graph.objects
    return pl.DataFrame(dict(zip(FACT_COLUMNS, columns, strict=True)))


def broader_table(graph: Graph) -> pl.DataFrame:
    """A row for each `predicate` and each `broader` one, which `turns` its facts or not."""
    places = {name: index for index, name in enumerate(graph.properties.text)}
    rows = [
        (places[name], places[other], backwards)
        for name, others in graph.vocabulary.broader.items()
        for other, backwards in others
        if name in places and other in places
    ]
    columns = {"predicate": pl.Int32, "broader": pl.Int32, "turns": pl.Boolean}
    return pl.DataFrame(rows, columns, orient="row")


def implied_links(facts: pl.DataFrame, graph: Graph) -> pl.DataFrame:
    """The repeats of the links among some facts. A value has one property, so it gives none."""
    links = facts.filter(graph.forms[facts["object"].to_numpy()] != Form.VALUE)
    return links.join(broader_table(graph), on="predicate").select(
        subject=pl.when("turns").then("object").otherwise("subject"),
        predicate="broader",
        object=pl.when("turns").then("subject").otherwise("object"),
    )


def implied_values(facts: pl.DataFrame, graph: Graph) -> pl.DataFrame:
    """The graph's facts that may repeat the values among some facts.

    Each property has ranges of its own, so any that overlaps may be the repeat.
    """
    values = graph.values.with_columns(object=graph.nodes.find(graph.values["term"]))
    narrow = facts.join(values, on="object").join(broader_table(graph), on="predicate")
    pairs = (
        fact_table(graph)
        .join(values, on="object")
        .join(narrow, left_on=["subject", "predicate"], right_on=["subject", "broader"])
    )
    start = pl.max_horizontal("low", "low_right")
    holds_start = (pl.col("low") == start) | (start < pl.col("high"))
    other_holds_start = (pl.col("low_right") == start) | (start < pl.col("high_right"))
    overlaps = (pl.col("scale") == pl.col("scale_right")) & holds_start & other_holds_start
    is_same = pl.col("literal") == pl.col("literal_right")
    return pairs.filter(is_same | overlaps).select(FACT_COLUMNS)
