"""Turns the tables of a dataset description into events and a graph."""

from pathlib import Path

import numpy as np
import polars as pl

from kgmotif.data import values
from kgmotif.data.bins import choose_cuts, ranges
from kgmotif.data.description import (
    Description,
    FileSection,
    InteractionsSection,
    ItemsSection,
    LinkSection,
    PropertySection,
    TableSection,
    read_description,
)
from kgmotif.data.graph import Graph
from kgmotif.data.interactions import DETAIL_HEADERS, ITEM_HEADERS, USER_HEADERS, Interactions
from kgmotif.data.linking import with_item_ids
from kgmotif.data.literals import Ranging
from kgmotif.data.sources import read_sources
from kgmotif.data.statements import Statements
from kgmotif.data.tables import Table, read_table
from kgmotif.data.vocabulary import Vocabulary
from kgmotif.errors import InputError, quoted, unknown_name
from kgmotif.files import PathLike

_ITEM = "__item"


def read_described(path: PathLike) -> tuple[Interactions, Graph]:
    description = read_description(Path(path))
    if description.interactions is None:
        raise InputError(f"{path} has no [interactions] section.")
    interactions, graph = _read_interactions(description.interactions), described_graph(description)
    linking = description.item_prefix, description.item_links
    return interactions, with_item_ids(graph, interactions.items, *linking)


def described_graph(description: Description) -> Graph:
    items = description.items or ItemsSection()
    links = {name: _read_link(section) for name, section in description.links.items()}
    ranging = Ranging(**description.model_dump(include={"bins", "binning"}, exclude_none=True))
    parts = [read_sources(description.graphs, description.language or "en", ranging)]
    for section in description.tables:
        parts += _table_statements(section, links.get(section.link or ""), items.class_)
    plurals = {items.class_: items.plural} if items.plural else {}
    parts.append(Statements(vocabulary=Vocabulary(phrases=description.phrases, plurals=plurals)))
    return Graph.build(Statements.merge(parts))


def _read_interactions(section: InteractionsSection) -> Interactions:
    named = section.model_dump(include={"user", "item", *DETAIL_HEADERS}, exclude_none=True)
    required = {"user": USER_HEADERS, "item": ITEM_HEADERS} | {
        role: (header,) for role, header in named.items()
    }
    optional = {role: headers for role, headers in DETAIL_HEADERS.items() if role not in named}
    return Interactions.from_table(read_table(section.file, required, optional, section.layout))


def _read_columns(section: FileSection, columns: list[str]) -> Table:
    return read_table(section.file, {name: (name,) for name in columns}, layout=section.layout)


def _read_link(section: LinkSection) -> pl.DataFrame:
    table = _read_columns(section, [section.item, section.key])
    pairs = {_ITEM: table.ids(section.item), "key": table.text(section.key)}
    return pl.DataFrame(pairs).drop_nulls().unique()


def _to_items(table: Table, column: str, link: pl.DataFrame | None, name: str) -> Table:
    """Add the column `name`: the item that each row's `column` stands for."""
    rows = table.rows.with_columns(table.ids(column).alias(name))
    if link is not None:
        keyed = link.rename({_ITEM: "__linked", "key": name})
        linked = rows.join(keyed, on=name, maintain_order="left")
        if linked.is_empty() and not rows.is_empty():
            raise InputError(
                f"{table.origin}: no {column} is in its link table. They look like "
                f"{quoted(rows[name].unique(maintain_order=True).head(3))}, "
                f"and the link's keys like {quoted(link['key'].sort().head(3))}."
            )
        rows = linked.drop(name).rename({"__linked": name})
    return table.with_rows(rows)


def _table_statements(
    section: TableSection, link: pl.DataFrame | None, item_class: str
) -> list[Statements]:
    table = _to_items(_read_columns(section, section.columns), section.item, link, _ITEM)
    parts = [Statements(types=_typed(table.rows[_ITEM], item_class))]
    if section.label:
        label = table.text(section.label)
        if section.label_year:
            year = values.years(table, section.label_year).cast(pl.String)
            label = (label + " (" + year + ")").fill_null(label)
        parts.append(Statements(labels=_labelled(table.rows[_ITEM], label)))
    return parts + [_property_statements(table, part, link) for part in section.properties]


def _property_statements(
    table: Table, section: PropertySection, link: pl.DataFrame | None
) -> Statements:
    table = _stated_rows(table, section)
    phrases = {section.predicate: section.phrase} if section.phrase else {}
    if section.kind == "item":
        table = _to_items(table, section.column, link, "__object")
        facts = _facts(table, section, table.rows["__object"])
        return Statements(facts=facts, vocabulary=Vocabulary(phrases=phrases))
    bins = Statements().bins
    if section.kind == "number":
        labels, bins = _binned(table, section)
        keys = labels
    elif section.kind == "node":
        keys, labels = _keys_and_labels(table, section)
    else:
        year = values.years(table, section.column)
        is_decade = section.kind == "decade"
        keys = labels = (year // 10 * 10).cast(pl.String) + "s" if is_decade else year.cast(str)
    # The class prefix is what keeps the year 1995 apart from film 1995.
    terms = f"{section.namespace}:" + keys
    return Statements(
        facts=_facts(table, section, terms),
        labels=_labelled(terms, labels),
        types=_typed(terms, section.namespace),
        bins=bins,
        vocabulary=Vocabulary(phrases=phrases),
    )


def _stated_rows(table: Table, section: PropertySection) -> Table:
    """One row for each value of the property."""
    for column, accepted in section.where.items():
        accepted = [accepted] if isinstance(accepted, str) else accepted
        folded = [value.lower() for value in accepted]
        text = table.text(column)
        table = table.filter(text.str.to_lowercase().is_in(folded))
        if table.rows.is_empty() and len(text) and accepted:
            found = text.drop_nulls().unique(maintain_order=True)
            raise InputError(f"{table.origin}: {unknown_name(column, accepted[0], found)}")
    for column, limit in section.below.items():
        table = table.filter(values.numbers(table, column) < limit)
    value = pl.col(section.column)
    if section.split:
        lists = table.text(section.column).str.split(section.split)
        rows = table.rows.with_columns(lists).explode(section.column, empty_as_null=True)
        table = table.with_rows(rows.with_columns(value.str.strip_chars().replace("", None)))
    if section.missing:
        text = table.text(section.column)
        as_numbers = pl.Series(section.missing).cast(pl.Float64, strict=False).drop_nulls()
        same_number = text.cast(pl.Float64, strict=False).is_in(as_numbers.implode())
        table = table.filter(~(text.is_in(section.missing) | same_number).fill_null(False))
    return table.filter(pl.coalesce(value, section.label or section.column).is_not_null())


def _keys_and_labels(table: Table, section: PropertySection) -> tuple[pl.Series, pl.Series]:
    keys = table.text(section.column)
    if section.label is None:
        return keys, keys
    labels = table.text(section.label)
    if keys.has_nulls():
        # A row with a name but no id is the one node of that name, or else a node of its own.
        key = pl.col("key")
        only_key = pl.when(key.drop_nulls().n_unique() == 1).then(key.max()).over("label")
        named = pl.DataFrame({"key": keys, "label": labels})
        keys = named.select(pl.coalesce(key, only_key, "label")).to_series()
    return keys, labels


def _binned(table: Table, section: PropertySection) -> tuple[pl.Series, pl.DataFrame]:
    numbers = values.numbers(table, section.column)
    cuts = choose_cuts(np.sort(numbers.drop_nulls().to_numpy()), section.bins, section.binning)
    named = ranges(cuts, section.unit)
    labels = named["label"].gather(np.searchsorted(cuts, numbers.fill_null(0), side="right"))
    bins = named.select(
        term=f"{section.namespace}:" + pl.col("label"),
        property=pl.lit(section.predicate),
        low="low",
        high="high",
    )
    return labels.set(numbers.is_null(), None), bins


def _facts(table: Table, section: PropertySection, objects: pl.Series) -> pl.DataFrame:
    predicate = table.ids(section.name_column) if section.name_column else pl.lit(section.predicate)
    return table.rows.select(subject=_ITEM, predicate=predicate, object=objects).drop_nulls()


def _labelled(terms: pl.Series, labels: pl.Series) -> pl.DataFrame:
    """Sorted, so that row order does not choose between two spellings of a name."""
    return pl.DataFrame({"term": terms, "label": labels}).drop_nulls().unique().sort("label")


def _typed(terms: pl.Series, class_name: str) -> pl.DataFrame:
    members = terms.drop_nulls().unique().to_frame("term")
    return members.with_columns(pl.lit(class_name).alias("class"))
