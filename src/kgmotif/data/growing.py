"""Adds items and facts to a dataset, at its end, so that a fitted model's indices stay right."""

from dataclasses import replace

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Int32, distinct_rows
from kgmotif.data.dataset import Dataset
from kgmotif.data.graph import Graph
from kgmotif.data.graph_tables import FACT_COLUMNS
from kgmotif.data.ids import Ids
from kgmotif.data.superproperties import fact_table, implied_links, implied_values
from kgmotif.data.terms import short_names

ITEMS = pl.Schema({"item": pl.String, "label": pl.String})
FACTS = pl.Schema(
    {"item": pl.String, "property": pl.String, "is_backwards": pl.Boolean, "is_repeat": pl.Boolean}
    | dict.fromkeys(["term", "label", "class"], pl.String)
    | {"low": pl.Float64, "high": pl.Float64, "scale": pl.String, "literal": pl.String}
    | {"least": pl.Float64, "most": pl.Float64}
)
"""An item, its relation, and the node at its other end. A row with no term leaves it empty.

A repeat is a value under a superproperty of the one that it was given for. It replaces nothing.
`least` and `most` are its true value, if the graph has `measures` of the property.
"""


def with_items(data: Dataset, items: pl.DataFrame, facts: pl.DataFrame) -> Dataset:
    """The dataset with these `ITEMS` and `FACTS`.

    Each relation in `facts` takes the place of what the graph says of it for that item.
    """
    old = data.graph
    stated = facts.drop_nulls("term")
    nodes = _appended(old.nodes, items["item"], stated["term"])
    graph = replace(old, nodes=nodes, properties=_appended(old.properties, stated["property"]))
    new = stated.filter(nodes.find(stated["term"]) >= len(old.nodes)).unique(
        "term", keep="first", maintain_order=True
    )
    labels = pl.concat([old.labels, short_names(nodes.text[len(old.nodes) :])], rechunk=True)
    for named in (new.select("term", "label"), items.select("label", term="item")):
        named = named.drop_nulls()
        labels = labels.scatter(nodes.find(named["term"]), named["label"])
    types = pl.concat(
        [
            new.select("term", "class"),
            items.select(term="item").with_columns(pl.lit(data.item_class).alias("class")),
        ]
    ).filter(pl.col("class").is_in(old.classes.text.implode()))
    typed_nodes, declared_types = distinct_rows(
        np.append(old.typed_nodes, nodes.find(types["term"])),
        np.append(old.declared_types, old.classes.find(types["class"])),
    )
    values = new.filter(pl.coalesce("scale", "literal").is_not_null()).select(old.values.columns)
    graph = replace(graph, values=pl.concat([old.values, values]))
    subjects, predicates, objects = _restated(graph, facts)
    graph = replace(
        graph,
        labels=labels,
        measures=_remeasured(graph, facts),
        subjects=subjects,
        predicates=predicates,
        objects=objects,
        typed_nodes=typed_nodes,
        declared_types=declared_types,
        n_triples=old.n_triples + len(subjects) - len(old),
    )
    unseen = items["item"].filter(data.items.find(items["item"]) < 0)
    return replace(data.with_nodes_as_items(unseen), graph=graph)


def _remeasured(graph: Graph, facts: pl.DataFrame) -> pl.DataFrame | None:
    """The graph's measures, once `facts` have replaced its own."""
    old = graph.measures
    if old is None:
        return None
    facts = facts.filter(~pl.col("is_backwards"))
    facts = facts.with_columns(node=graph.nodes.find(facts["item"]))
    replaced = facts.filter(~pl.col("is_repeat"))
    gone = old.join(replaced, on=["node", "property"], how="semi")
    above = [
        (name, other) for name, others in graph.vocabulary.broader.items() for other, _ in others
    ]
    pairs = pl.DataFrame(above, {"property": pl.String, "above": pl.String}, orient="row")
    stale = pl.concat(
        [gone, gone.join(pairs, on="property").with_columns(property="above").drop("above")]
    )
    kept = old.join(stale, on=["node", "property", "low", "high"], how="anti")
    kinds = old.select("property", "header", "scale", "unit").unique("property", keep="first")
    stated = facts.drop_nulls("least").select("node", "property", low="least", high="most")
    return pl.concat([kept, stated.join(kinds, on="property").select(old.columns)])


def with_texts(data: Dataset, texts: pl.DataFrame) -> Dataset:
    """The dataset with these rows of `Graph.texts`, in place of their likes. A null removes."""
    if texts.is_empty():
        return data
    kept = data.graph.texts.join(texts, on=["term", "property"], how="anti", maintain_order="left")
    return replace(data, graph=replace(data.graph, texts=pl.concat([kept, texts.drop_nulls()])))


def _appended(ids: Ids, *columns: pl.Series) -> Ids:
    """The ids, followed by the new ones among the columns' values."""
    given = pl.concat(columns).unique(maintain_order=True)
    return Ids(pl.concat([ids.text, given.filter(ids.find(given) < 0)], rechunk=True))


def _with_repeats_renewed(graph: Graph, is_kept: Bool, stated: pl.DataFrame) -> pl.DataFrame:
    """The kept and stated facts, with their repeats under superproperties brought up to date.

    A new father is a parent too, and the one that he replaces no longer is.
    """
    facts = fact_table(graph)
    gone = facts.filter(~is_kept)
    stale = pl.concat([implied_links(gone, graph), implied_values(gone, graph)])
    kept = facts.filter(is_kept).join(stale, on=facts.columns, how="anti")
    touched = kept.join(gone, on="subject", how="semi")
    whole = pl.concat([kept, implied_values(touched, graph), stated])
    return pl.concat([whole, implied_links(whole, graph)])


def _restated(graph: Graph, facts: pl.DataFrame) -> list[Int32]:
    """The graph's subjects, predicates and objects, once `facts` have replaced its own."""
    mutual = facts.filter(pl.col("property").is_in(graph.vocabulary.symmetric))
    facts = pl.concat([facts, mutual.with_columns(~pl.col("is_backwards"))])
    items = graph.nodes.find(facts["item"])
    others = graph.nodes.find(facts["term"])
    predicates = graph.properties.find(facts["property"])
    is_backwards = facts["is_backwards"].to_numpy()
    is_stated = others >= 0

    def is_replaced(ends: Int32, rows: Int32) -> np.ndarray:
        pairs = (items.astype(np.int64) << 32 | predicates)[rows]
        return np.isin(ends.astype(np.int64) << 32 | graph.predicates, pairs)

    is_own = ~facts["is_repeat"].to_numpy()
    is_kept = ~is_replaced(graph.subjects, is_own & ~is_backwards)
    is_kept &= ~is_replaced(graph.objects, is_own & is_backwards)
    columns = (
        (graph.subjects, np.where(is_backwards, others, items)),
        (graph.predicates, predicates),
        (graph.objects, np.where(is_backwards, items, others)),
    )
    if graph.vocabulary.broader:
        stated = pl.DataFrame([new[is_stated] for _, new in columns], FACT_COLUMNS, orient="col")
        whole = _with_repeats_renewed(graph, is_kept, stated)
        return distinct_rows(*(column.to_numpy() for column in whole))
    return distinct_rows(*(np.append(old[is_kept], new[is_stated]) for old, new in columns))
