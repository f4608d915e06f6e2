"""RecBole's atomic files: tab-separated tables whose headers are `name:type`."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.data.graph_tables import FACT_COLUMNS
from kgmotif.data.interactions import Interactions
from kgmotif.errors import InputError, quoted
from kgmotif.io.datasets.recbole_fields import (
    detail_fields,
    event_ids,
    is_list,
    name_of,
    own_id,
    tokens_of,
)
from kgmotif.io.events.reading import interactions_of
from kgmotif.io.tables.reading import read_table
from kgmotif.io.tables.table import LINE, Table
from kgmotif.sources import Layout

SUFFIXES = (".inter", ".item", ".user", ".kg", ".link")
_ROLES = ("user", "item")


def read_recbole(path: Path) -> Dataset:
    """Read a data set from RecBole's atomic files.

    A folder gives all its files. One of its files gives the events and only that one's facts.
    """
    if path.is_dir():
        path = _only_events_file(path)
        used = {suffix for suffix in SUFFIXES if path.with_suffix(suffix).exists()}
    else:
        used = {path.suffix}
    log = _read_fields(path.with_suffix(".inter"), n_ids=2)
    features = {
        role: _read_fields(file, n_ids=1)
        for role in _ROLES
        if (file := path.with_suffix(f".{role}")).exists() or file.suffix in used
    }
    ids = event_ids(log, features)
    events = _events(log, ids | detail_fields(log.unused))
    graph = None
    links = None
    if used & {".kg", ".link"}:
        graph, links = _read_graph(path, ids["item"], events.items.text)
    known = {"user": events.users.text, "item": events.items.text}
    tables = {
        role: _features(table, role, own_id(table, role, ids[role], known[role]))
        for role, table in features.items()
        if f".{role}" in used
    }
    return Dataset.read(
        interactions=events,
        graph=graph,
        item_links=links,
        items=tables.get("item"),
        users=tables.get("user"),
        unlisted="keep",
    )


def _only_events_file(folder: Path) -> Path:
    found = sorted(folder.glob("*.inter"))
    if len(found) > 1:
        raise InputError(
            f"{folder} has several files of events: {quoted(each.name for each in found)}. "
            "Keep one in the folder, or name one."
        )
    return found[0]


def _read_fields(path: Path, n_ids: int) -> Table:
    """An atomic file as a table, with every column under its header."""
    table = read_table(path, {}, layout=Layout(separator="\t"), keep_others=True)
    if len(tokens_of(table)) < n_ids:
        raise InputError(f"{path} needs {n_ids} columns with headers like 'item_id:token'.")
    return table


def _events(log: Table, fields: dict[str, str]) -> Interactions:
    """The events of an `.inter` file. `fields` has the header of each role."""
    rows = log.rows.select(LINE, **fields)
    headers = {role: name_of(header) for role, header in fields.items()}
    return interactions_of(replace(log, rows=rows, headers=headers, unused=[]))


def _features(table: Table, role: str, id_field: str) -> pl.DataFrame:
    """An ordinary item or user table: without the types in its headers, and with real lists."""
    columns = {f"{role}_id": table.ids(id_field)}
    for header in table.unused:
        if header != id_field and not header.endswith(":float_seq"):
            cells = table.text(header)
            values = cells.str.split(" ") if is_list(header, cells) else cells
            columns.setdefault(name_of(header), values)
    return pl.DataFrame(columns)


def _by_name_or_place(table: Table, roles: tuple[str, ...], **found: str) -> list[pl.Series]:
    """The ids of each role. A field with a name other than `ROLE_id` is known by its place."""
    tokens = tokens_of(table)
    usual = [found.get(role, f"{role}_id:token") for role in roles]
    others = (header for header in tokens if header not in usual)
    return [table.ids(header if header in tokens else next(others)) for header in usual]


def _read_graph(path: Path, item_field: str, items: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The triples and the links. Entity 7 is not item 7, so it is given another id."""
    triples = _read_fields(path.with_suffix(".kg"), n_ids=3)
    heads, relations, tails = _by_name_or_place(triples, ("head", "relation", "tail"))
    links = _read_fields(path.with_suffix(".link"), n_ids=2)
    linked, entities = _by_name_or_place(links, ("item", "entity"), item=item_field)
    taken = pl.concat([items, linked]).implode()

    def apart(ids: pl.Series) -> pl.Series:
        return ("entity:" + ids).zip_with(ids.is_in(taken), ids)

    facts = [apart(heads), relations, apart(tails)]
    return (
        pl.DataFrame(dict(zip(FACT_COLUMNS, facts, strict=True))),
        pl.DataFrame({"item": linked, "iri": apart(entities)}),
    )
