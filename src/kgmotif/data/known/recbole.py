"""RecBole's atomic files: tab-separated tables whose headers are `name:type`."""

from pathlib import Path

import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.data.interactions import Interactions
from kgmotif.data.tables.layout import Layout
from kgmotif.data.tables.reading import Table, read_table
from kgmotif.data.triples.statements import FACT_COLUMNS
from kgmotif.errors import InputError, quoted

SUFFIXES = (".inter", ".item", ".user", ".kg", ".link")
# A label of 0 is a dislike, and must not pass for a plain event.
_DETAILS = {"rating": ("rating:float", "label:float"), "timestamp": ("timestamp:float",)}
_TABS = Layout(separator="\t")


def read_recbole(path: Path) -> Dataset:
    """A folder gives all its files. One of its files gives the events and only that one's facts."""
    if path.is_dir():
        path = _only_events_file(path)
        used = {suffix for suffix in SUFFIXES if path.with_suffix(suffix).exists()}
    else:
        used = {path.suffix}
    events = _read_events(path.with_suffix(".inter"))
    graph = links = None
    if used & {".kg", ".link"}:
        graph, links = _read_graph(path, events.items.text)
    items, users = (
        _read_features(path.with_suffix(f".{role}"), role) if f".{role}" in used else None
        for role in ("item", "user")
    )
    return Dataset.read(
        interactions=events, graph=graph, item_links=links, items=items, users=users
    )


def _only_events_file(folder: Path) -> Path:
    found = sorted(folder.glob("*.inter"))
    if len(found) > 1:
        raise InputError(
            f"{folder} has several files of events: {quoted(each.name for each in found)}. "
            "Keep one in the folder, or name one."
        )
    return found[0]


def _headers(path: Path) -> list[str]:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.readline().strip().split("\t")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _id_columns(path: Path, *roles: str) -> dict[str, tuple[str]]:
    """An id column with another name, such as `artist_id`, is known by its place."""
    tokens = [header for header in _headers(path) if header.endswith(":token")]
    if len(tokens) < len(roles):
        raise InputError(f"{path} needs {len(roles)} columns with headers like 'item_id:token'.")
    usual = [f"{role}_id:token" for role in roles]
    others = (header for header in tokens if header not in usual)
    return {
        role: (header if header in tokens else next(others),)
        for role, header in zip(roles, usual, strict=True)
    }


def _read_events(path: Path) -> Interactions:
    table = read_table(path, _id_columns(path, "user", "item"), _DETAILS, _TABS)
    return Interactions.from_table(table)


def _read_ids(path: Path, *roles: str) -> Table:
    return read_table(path, _id_columns(path, *roles), layout=_TABS)


def _read_features(path: Path, role: str) -> pl.DataFrame:
    """An ordinary item or user table: without the types in its headers, and with real lists."""
    table = read_table(path, _id_columns(path, role), layout=_TABS, keep_others=True)
    columns = {role: table.ids(role)}
    for header in table.unused:
        name, cells = header.partition(":")[0], table.text(header)
        # A title is a sequence of tokens too, and a list with commas has spaces within its parts.
        is_spaced = not (name.endswith(("title", "name")) or cells.str.contains("[,|]").any())
        if not header.endswith(":float_seq"):
            is_list = header.endswith(":token_seq") and is_spaced
            columns.setdefault(name, cells.str.split(" ") if is_list else cells)
    return pl.DataFrame(columns)


def _read_graph(path: Path, items: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The triples and the links. Entity 7 is not item 7, so it is given another id."""
    triples = _read_ids(path.with_suffix(".kg"), "head", "relation", "tail")
    links = _read_ids(path.with_suffix(".link"), "item", "entity")
    taken = pl.concat([items, links.ids("item")]).implode()

    def apart(entities: pl.Series) -> pl.Series:
        return ("entity:" + entities).zip_with(entities.is_in(taken), entities)

    facts = [apart(triples.ids("head")), triples.ids("relation"), apart(triples.ids("tail"))]
    return (
        pl.DataFrame(dict(zip(FACT_COLUMNS, facts, strict=True))),
        pl.DataFrame({"item": links.ids("item"), "iri": apart(links.ids("entity"))}),
    )
