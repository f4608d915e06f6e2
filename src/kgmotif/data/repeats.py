"""The facts that repeat others under a superproperty.

Facts are tables of `subject`, `predicate` and `object` indices here.
"""

import polars as pl

from kgmotif.data.graph import Graph
from kgmotif.data.terms import Form
from kgmotif.data.triples.statements import FACT_COLUMNS


def fact_table(graph: Graph) -> pl.DataFrame:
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


def repeats_of(facts: pl.DataFrame, graph: Graph) -> pl.DataFrame:
    """Of the links among some facts. A value belongs to one property, so it gives none."""
    links = facts.filter(graph.forms[facts["object"].to_numpy()] != Form.VALUE)
    return links.join(broader_table(graph), on="predicate").select(
        subject=pl.when("turns").then("object").otherwise("subject"),
        predicate="broader",
        object=pl.when("turns").then("subject").otherwise("object"),
    )
