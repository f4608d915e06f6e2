"""Adds items and facts to a dataset, at its end, so that a fitted model's indices stay right."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from kgmotif.appending import appended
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


def are_all_new(data: Dataset, items: pl.DataFrame, facts: pl.DataFrame) -> bool:
    """Whether these `ITEMS` are not even nodes yet, and their `FACTS` name no item of the data."""
    named = pl.concat([items["item"], facts["term"].drop_nulls()])
    is_known = (data.graph.nodes.find(items["item"]) >= 0).any()
    return not (is_known or (data.items.find(named) >= 0).any())


def are_in_place(data: Dataset, ids: list[str]) -> Bool:
    """For each id, whether it is an item already, with a node of the items' class."""
    graph = data.graph
    items = data.items.find_each(ids)
    nodes = np.where(items >= 0, data.item_nodes[items], -1)
    [item_class] = graph.classes.find_each([data.item_class])
    if item_class < 0 or not ids:
        return np.asarray(nodes >= 0)
    return np.isin(nodes, graph.typed_nodes[graph.declared_types == item_class])


def with_items(
    data: Dataset, items: pl.DataFrame, facts: pl.DataFrame, texts: pl.DataFrame
) -> Dataset:
    """The dataset with these `ITEMS`, `FACTS` and rows of `Graph.texts`.

    Each relation in `facts` takes the place of what the graph says of it for that item, and so does
    each text. A null text removes.

    Items that `are_all_new` replace nothing. They need no pass over the graph, which keeps its
    `edition`, and give the same dataset whether they come together or one by one.
    """
    old = data.graph
    is_addition = are_all_new(data, items, facts)
    graph = _with_nodes(old, items, facts.drop_nulls("term"), data.item_class)
    if is_addition:
        graph = _with_added(old, graph, facts, texts)
    else:
        graph = _with_replaced(graph, facts, texts)
    unseen = items["item"].filter(data.items.find(items["item"]) < 0)
    return data.grown(graph=graph).with_nodes_as_items(unseen)


def _with_nodes(old: Graph, items: pl.DataFrame, stated: pl.DataFrame, item_class: str) -> Graph:
    """The graph with the nodes and properties that are named, and their labels and classes."""
    terms: dict[str, list[str]] = {item: [item] for item in items["item"]}
    for item, term in zip(stated["item"], stated["term"], strict=True):
        terms[item].append(term)
    nodes = _extended(old.nodes, chain.from_iterable(terms.values()))
    new = stated.filter(nodes.find(stated["term"]) >= len(old.nodes))
    new = new.filter(new["term"].is_first_distinct())
    labels = old.labels
    new_labels = short_names(nodes.text[len(old.nodes) :])
    for named in (new.select("term", "label"), items.select("label", term="item")):
        named = named.drop_nulls()
        places = nodes.find(named["term"])
        is_new = places >= len(old.nodes)
        new_labels.scatter(places[is_new] - len(old.nodes), named["label"].filter(is_new))
        if not is_new.all():
            labels = labels.clone().scatter(places[~is_new], named["label"].filter(~is_new))
    members = nodes.find(pl.concat([new["term"], items["item"]]))
    classes = old.classes.find(new["class"].extend_constant(item_class, len(items)))
    types = distinct_rows(members[classes >= 0], classes[classes >= 0])
    typed_nodes, declared_types = _merged([old.typed_nodes, old.declared_types], types)
    values = new.filter(pl.coalesce("scale", "literal").is_not_null()).select(old.values.columns)
    return replace(
        old,
        nodes=nodes,
        labels=appended(labels, new_labels),
        properties=_extended(old.properties, stated["property"]),
        typed_nodes=typed_nodes,
        declared_types=declared_types,
        values=_stacked(old.values, values),
    )


def _with_added(old: Graph, graph: Graph, facts: pl.DataFrame, texts: pl.DataFrame) -> Graph:
    """The graph with facts and texts of nodes that `old` lacks, as the same edition."""
    nothing = np.empty(0, np.int32)
    added = _restated(_with_facts(graph, [nothing] * 3), facts)
    graph = _with_facts(graph, _merged([old.subjects, old.predicates, old.objects], added))
    measures = old.measures
    if measures is not None and facts["least"].count():
        measures = _stacked(measures, _stated_measures(graph, measures, facts))
    graph = replace(graph, measures=measures, texts=_stacked(old.texts, texts.drop_nulls()))
    are_objects = np.pad(old.are_objects, (0, len(graph.nodes) - len(old.nodes)))
    are_objects[added[2]] = True
    vars(graph).update(edition=old.edition, are_objects=are_objects)
    return graph


def _with_replaced(graph: Graph, facts: pl.DataFrame, texts: pl.DataFrame) -> Graph:
    """The graph with facts and texts in place of their likes."""
    kept = graph.texts.join(texts, on=["term", "property"], how="anti", maintain_order="left")
    return replace(
        _with_facts(graph, _restated(graph, facts)),
        measures=_remeasured(graph, facts),
        texts=pl.concat([kept, texts.drop_nulls()]),
    )


def _with_facts(graph: Graph, columns: list[Int32]) -> Graph:
    subjects, predicates, objects = columns
    n_triples = graph.n_triples + len(subjects) - len(graph)
    return replace(
        graph, subjects=subjects, predicates=predicates, objects=objects, n_triples=n_triples
    )


def _merged(old: list[Int32], new: list[Int32]) -> list[Int32]:
    """The `distinct_rows` of both. Those of new nodes belong at the end, and need no sorting."""
    if len(new[0]) and len(old[0]) and new[0][0] <= old[0][-1]:
        return distinct_rows(*map(np.append, old, new))
    return list(map(appended, old, new))


def _stacked(table: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame(list(map(appended, table, rows))) if len(rows) else table


def _stated_measures(graph: Graph, measures: pl.DataFrame, facts: pl.DataFrame) -> pl.DataFrame:
    """The rows of `Graph.measures` that some facts state, for the properties that have any."""
    facts = facts.filter(~pl.col("is_backwards")).drop_nulls("least")
    kinds = measures.select("property", "header", "scale", "unit").unique("property", keep="first")
    stated = facts.select(
        "property", node=graph.nodes.find(facts["item"]), low="least", high="most"
    )
    return stated.join(kinds, on="property", maintain_order="left").select(measures.columns)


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
    return pl.concat([kept, _stated_measures(graph, old, facts)])


def _extended(ids: Ids, texts: Iterable[str]) -> Ids:
    """The ids, followed by the new ones among these."""
    given = pl.Series(list(dict.fromkeys(texts)), dtype=pl.String)
    return ids.followed_by(given.filter(ids.find(given) < 0))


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
