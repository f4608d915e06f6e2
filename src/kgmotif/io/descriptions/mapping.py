"""Turns the tables of a dataset description into events, a graph and facts about users."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from pathlib import Path

import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.data.graph import Graph
from kgmotif.data.ids import Ids
from kgmotif.data.interactions import Interactions
from kgmotif.data.spellings import respelt
from kgmotif.data.texts import TEXT_SCHEMA
from kgmotif.data.users import UserFacts
from kgmotif.data.vocabulary import Vocabulary
from kgmotif.errors import InputError, quoted
from kgmotif.files import PathLike
from kgmotif.io.descriptions.cells import (
    named_values,
    readable,
    shortened,
    stated_rows,
    usual_rows,
)
from kgmotif.io.descriptions.measures import measures_of
from kgmotif.io.descriptions.sections import (
    GRAPH_KEYWORDS,
    Description,
    FileSection,
    InteractionsSection,
    ItemsSection,
    LinkSection,
    PropertySection,
    RowsSection,
    TableSection,
    read_description,
)
from kgmotif.io.events.columns import DETAIL_HEADERS, SHOP_HEADERS
from kgmotif.io.graph_sources import in_encoding
from kgmotif.io.linking import (
    catalogue_of,
    has_any,
    joined_dataset,
    no_item_is_a_node,
    with_item_ids,
)
from kgmotif.io.tables import times
from kgmotif.io.tables.answers import NO
from kgmotif.io.tables.float_ids import exact_ids
from kgmotif.io.tables.reading import read_table
from kgmotif.io.tables.stacking import origin_of
from kgmotif.io.tables.table import LINE, Table
from kgmotif.io.triples.building import with_statements
from kgmotif.io.triples.coded import TERM
from kgmotif.io.triples.statements import Statements
from kgmotif.io.unlisted import with_unlisted
from kgmotif.sources import TableSource

_OWNER = "__owner"
_OBJECT = "__object"
_LINKED = "__linked"

Loaded = Mapping[str, Table]
"""Tables that are in memory already, by their `file`."""


def read_described(path: PathLike) -> Dataset:
    """The dataset that a description's file describes."""
    description = read_description(Path(path))
    if description.interactions is None:
        raise InputError(f"{path} has no [interactions] section.")
    interactions = _read_interactions(description.interactions)
    graph = described_graph(description, interactions.items)
    data = joined_dataset(interactions, graph, described_users(description, interactions.users, {}))
    data = data.with_event_types(description.interactions.event_types)
    is_catalogued = description.has_catalogue(has_graph=bool(description.graphs))
    return with_unlisted(data, description.unlisted, is_catalogued=is_catalogued)


def described_graph(description: Description, items: Ids | None = None) -> Graph:
    """The graph of a description, with its item tables. `items` are those with events."""
    options = description.model_dump(include=GRAPH_KEYWORDS, exclude_none=True)
    graph = Graph.read(*in_encoding(description.graphs, description.encoding), **options)
    if items is not None:
        links = description.item_links
        table = TableSource(links, encoding=description.encoding) if links else None
        graph = with_item_ids(graph, items, description.item_prefix, table)
    return with_tables(graph, description, items, {})


def with_tables(graph: Graph, description: Description, items: Ids | None, loaded: Loaded) -> Graph:
    """Add what the item tables say to a graph that knows its items by their ids."""
    chosen = Ids(pl.Series(dtype=pl.String)) if items is None else items
    members, declared = catalogue_of(graph, chosen)
    about = description.items or ItemsSection.model_validate({"class": declared})
    plurals = {about.class_: about.plural} if about.plural else {}
    words = Vocabulary(phrases=description.phrases, plurals=plurals)
    if not description.tables:
        return replace(graph, vocabulary=Vocabulary.merge([graph.vocabulary, words]))
    by_name = {name: _read_link(section) for name, section in description.links.items()}
    links = [by_name.get(section.link or "") for section in description.tables]
    tables = [
        _with_ids(_read_rows(section, loaded), section.item, link, _OWNER)
        for section, link in zip(description.tables, links, strict=True)
    ]
    if items is not None:
        items = _require_overlap("item", tables, items)
        chosen = items
    adding = compress(tables, (section.adds_items for section in description.tables))
    catalogue = pl.concat([members, *(table.rows[_OWNER] for table in adding)])
    parts = []
    for table, section, link in zip(tables, description.tables, links, strict=True):
        if not section.adds_items:
            table = table.filter(
                pl.col(_OWNER).is_in(pl.concat([catalogue, chosen.text]).implode())
            )
            catalogue = pl.concat([catalogue, table.rows[_OWNER]])
        parts += _table_statements(table, section, link)
    typed = Statements(types=_typed(catalogue, about.class_), vocabulary=words)
    statements = Statements.merge([*parts, typed])
    if items is not None and len(graph.nodes):
        named = pl.concat([items.text, statements.types["term"].cast(pl.String)])
        if not has_any(graph, named):
            raise no_item_is_a_node(graph, items)
    return with_statements(graph, statements)


def described_users(description: Description, users: Ids, loaded: Loaded) -> UserFacts | None:
    """The facts in a description's user tables. `users` are those with events."""
    tables = []
    stated = [pl.DataFrame(schema={"user": pl.String, "text": pl.String})]
    for section in description.users:
        tables.append(_with_ids(_read_rows(section, loaded), section.user, None, _OWNER))
        stated += [_user_texts(tables[-1], part) for part in section.properties]
    if not tables:
        return None
    _require_overlap("user", tables, users)
    return UserFacts.of(Ids.sorted(*(table.rows[_OWNER] for table in tables)), pl.concat(stated))


def _read_interactions(section: InteractionsSection) -> Interactions:
    roles = {"user", "item", *DETAIL_HEADERS, *SHOP_HEADERS}
    named = section.model_dump(include=roles, exclude_none=True)
    meanings = section.model_dump(include={"rating_scale", "missing_ids", "event_types"})
    layout = vars(replace(section.layout, columns=named, **meanings))
    return Interactions.read(TableSource(section.file, **layout))


def _read_columns(section: FileSection, columns: list[str]) -> Table:
    check_headers(origin_of(section.file), columns)
    return read_table(section.file, {name: (name,) for name in columns}, layout=section.layout)


def check_headers(origin: str, columns: list[str]) -> None:
    """Refuse the headers that Polars takes for patterns, and those of our own columns."""
    for name in columns:
        if name in ("*", LINE, _OWNER, _OBJECT, _LINKED) or name.startswith("^"):
            raise InputError(f"{origin}: a column cannot be called {name!r}. Rename it.")


def _read_link(section: LinkSection) -> pl.DataFrame:
    table = _read_columns(section, [section.item, section.key])
    pairs = {_OWNER: table.ids(section.item), "key": table.text(section.key)}
    return pl.DataFrame(pairs).drop_nulls().unique()


def _read_rows(section: RowsSection, loaded: Loaded) -> Table:
    """The section's columns, with those that it looks up in other files."""
    table = loaded.get(str(section.file)) or _read_columns(section, section.columns)
    for lookup in section.lookups:
        other = _read_columns(lookup, [lookup.key, *lookup.bring])
        keys = other.ids(lookup.key)
        wanted = table.text(lookup.column or lookup.key)
        other.reject(~keys.is_first_distinct(), lookup.key, "repeats", "Keep one row for each.")
        places = pl.Series(Ids(keys).find(wanted))
        if len(places) and (places < 0).all():
            raise _not_in(f"{table.origin}: no {wanted.name} is in {other.origin}", wanted, keys)
        found = other.rows.select(pl.col(set(lookup.bring)).gather(places.set(places < 0, None)))
        table = table.with_rows(table.rows.with_columns(found))
    return table


def _with_ids(table: Table, column: str, link: pl.DataFrame | None, name: str) -> Table:
    """Add the column `name`: the item or user that each row's `column` stands for."""
    table = table.having(column)
    rows = table.rows.with_columns(exact_ids(table, column).alias(name))
    if link is not None:
        keyed = link.rename({_OWNER: _LINKED, "key": name})
        linked = rows.join(keyed, on=name, maintain_order="left")
        if linked.is_empty() and not rows.is_empty():
            problem = f"{table.origin}: no {column} is in its link table"
            raise _not_in(problem, rows[name], link["key"].sort())
        rows = linked.drop(name).rename({_LINKED: name})
    return table.with_rows(rows)


def _require_overlap(kind: str, tables: list[Table], known: Ids) -> Ids:
    """The known ids, as the tables spell them."""
    listed = pl.concat([table.rows[_OWNER] for table in tables])
    spelt = respelt(known.text, listed.unique()).unique()
    if not listed.is_in(spelt.implode()).any():
        raise _not_in(f"{tables[0].origin}: no {kind} id is in the events", listed, known.text)
    return Ids(spelt)


def _not_in(problem: str, these: pl.Series, those: pl.Series) -> InputError:
    here, there = (
        quoted(ids.drop_nulls().unique(maintain_order=True).head(3)) or "nothing"
        for ids in (these, those)
    )
    return InputError(
        f"{problem}. They look like {here}, and those there like {there}. Use the same ids in both."
    )


def _table_statements(
    table: Table, section: TableSection, link: pl.DataFrame | None
) -> list[Statements]:
    table = table.with_rows(table.rows.cast({_OWNER: TERM}))
    parts = [_property_statements(table, part, link) for part in section.properties]
    if section.label:
        if table.rows[_OWNER].n_unique() < len(table.rows):
            table = usual_rows(table, _OWNER, section.label)
        label = shortened(table.text(section.label), section.label_extract)
        if section.label_year:
            year = times.years(table, section.label_year).cast(pl.String)
            label = (label + " (" + year + ")").fill_null(label)
        parts.insert(0, Statements(labels=_labelled(table.rows[_OWNER], label)))
    return parts


def _stated(table: Table, section: PropertySection) -> Table:
    """The rows that state a property, one for each value.

    Only the property's own columns, so that a list does not copy all the others.
    """
    own = table.rows.select(*dict.fromkeys([LINE, _OWNER, *section.columns]))
    table = table.with_rows(own)
    if section.usual:
        table = usual_rows(table, _OWNER, section.column)
    return stated_rows(table, section)


def _property_statements(
    table: Table, section: PropertySection, link: pl.DataFrame | None
) -> Statements:
    owners = table.rows[_OWNER]
    table = _stated(table, section)
    words = Vocabulary(phrases={section.predicate: section.phrase} if section.phrase else {})
    if section.levels:
        words = replace(words, levels=[section.predicate])
    if section.kind == "text":
        texts = _facts(table, section, table.text(section.column))
        return Statements(texts=pl.DataFrame(texts.cast(pl.String).get_columns(), TEXT_SCHEMA))
    if section.kind == "item":
        table = _with_ids(table, section.column, link, _OBJECT)
        return Statements(facts=_facts(table, section, table.rows[_OBJECT]), vocabulary=words)
    keys, labels, bins = named_values(table, section)
    shared = _constants(table, section, keys, owners)
    measures = measures_of(table, section, _OWNER)
    if shared is not None:
        words = replace(words, constants={section.predicate: shared})
        return Statements(measures=measures, vocabulary=words)
    # The class prefix is what keeps the year 1995 apart from film 1995.
    terms = (f"{section.namespace}:" + keys).cast(TERM)
    return Statements(
        facts=_facts(table, section, terms),
        labels=_labelled(terms, labels),
        types=_typed(terms, section.namespace),
        bins=bins,
        measures=measures,
        vocabulary=words,
    )


def _constants(
    stated: Table, section: PropertySection, keys: pl.Series, owners: pl.Series
) -> list[str] | None:
    """The values that all items share, if the property is to state no fact."""
    if section.name_column:
        return None
    if keys.count() == 0:
        return [NO[0]] if section.kind == "flag" and len(keys) else []
    if not section.skip_constant:
        return None
    # Codes compare several times as quickly as texts.
    codes = keys.cast(TERM)
    shared = codes.drop_nulls().unique().cast(pl.String).sort()
    stating = stated.rows[_OWNER].to_physical().cast(pl.Int64)
    pairs = (stating * 2**32 + codes.to_physical()).drop_nulls()
    is_constant = pairs.n_unique() == len(shared) * owners.to_physical().n_unique()
    return shared.to_list() if is_constant else None


def _user_texts(table: Table, section: PropertySection) -> pl.DataFrame:
    table = _stated(table, section)
    labels = named_values(table, section)[1]
    if section.name_column and not section.phrase:
        text = readable(table.ids(section.name_column)) + " " + labels
    else:
        phrase = section.phrase or ("{}" if section.kind == "flag" else section.words + " {}")
        before, _, after = phrase.partition("{}")
        text = before + labels + after
    return pl.DataFrame({"user": table.rows[_OWNER], "text": text}).drop_nulls()


def _facts(table: Table, section: PropertySection, objects: pl.Series) -> pl.DataFrame:
    predicate = table.ids(section.name_column) if section.name_column else pl.lit(section.predicate)
    return table.rows.select(subject=_OWNER, predicate=predicate, object=objects).drop_nulls()


def _labelled(terms: pl.Series, labels: pl.Series) -> pl.DataFrame:
    """One label for each term.

    Of two spellings of a name the first in the alphabet, so that row order does not choose.
    """
    named = pl.DataFrame({"term": terms, "label": labels}).drop_nulls()
    return named.group_by("term").min()


def _typed(terms: pl.Series, class_name: str) -> pl.DataFrame:
    members = terms.drop_nulls().unique().to_frame("term")
    return members.with_columns(pl.lit(class_name).alias("class"))
