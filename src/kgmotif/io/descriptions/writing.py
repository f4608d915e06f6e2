"""Writes the dataset description that reads the same as some options, for a person to edit."""

import os
import re
from dataclasses import fields
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Table

from kgmotif.data.inferred import ColumnNote, Inferred
from kgmotif.errors import InputError
from kgmotif.io.descriptions.inference import description_of
from kgmotif.io.descriptions.sections import GRAPH_OPTIONS, RowsSection
from kgmotif.io.rdf.urls import without_secrets
from kgmotif.io.tables.addresses import Address, Format
from kgmotif.io.tables.listing import named_sources
from kgmotif.sources import Layout, Source, TableSource, is_path
from kgmotif.text import printable

_PASSWORD = re.compile(r"^([^:]+://[^:@/]*):[^@/]*(?=@)|(?<=[?&])(?:ssl)?password=[^&#]*&?")


def description_text(
    given: dict[str, Any], encoding: str | None, inferred: Inferred | None, folder: Path
) -> str:
    """The TOML of the description that reads the same as some options.

    `given` holds keywords of `Dataset.read` and `Graph.read`. Paths start from `folder`.
    """
    described = {name: given[name] for name in sorted(GRAPH_OPTIONS) if name in given}
    if "item_links" in given:
        described["item_links"] = _place(given["item_links"], folder)
    if "graph" in given:
        described["graphs"] = [_place(source, folder) for source in given["graph"]]
    if encoding and given.keys() & {"graph", "item_links"}:
        described["encoding"] = encoding
    described["interactions"] = _file_keys(given["interactions"], folder)
    if inferred:
        found = description_of(inferred)
        notes = iter(inferred.notes)
        if found.items:
            described["items"] = {"class": found.items.class_}
        for key, option in (("tables", "items"), ("users", "users")):
            for section, source in zip(getattr(found, key), given.get(option, []), strict=True):
                table = _table(_file_keys(source, folder), section, next(notes))
                described.setdefault(key, tomlkit.aot()).append(table)
    return tomlkit.dumps(described)


def _table(file_keys: dict[str, Any], section: RowsSection, notes: list[ColumnNote]) -> Table:
    """A TOML table with a line for each property, and a comment for each column left out."""
    keys = section.model_dump(exclude={"file"}, exclude_unset=True, by_alias=True)
    properties = tomlkit.array().multiline(True)
    for each in keys.pop("properties"):
        properties.append(inline := tomlkit.inline_table())
        inline.update(each)
    described = {each.column for each in section.properties}
    table = tomlkit.table()
    table.update(file_keys | keys | {"properties": properties})
    for note in notes:
        if not note.used and note.column not in described:
            table.add(tomlkit.comment(printable(f"Left out {note.column!r}: {note.reading}")))
    return table


def _file_keys(source: Source, folder: Path) -> dict[str, Any]:
    if not isinstance(source, TableSource):
        return {"file": _places(source, folder)}
    layout = {field.name: getattr(source, field.name) for field in fields(Layout)}
    roles = layout.pop("columns")
    settings = {name: value for name, value in layout.items() if value is not None}
    return {"file": _places(source.source, folder), **settings, **roles}


def _places(source: Source, folder: Path) -> str | list[str]:
    places = [_place(each, folder) for each in named_sources(source)]
    return places[0] if len(places) == 1 else places


def _place(source: Source, folder: Path) -> str:
    """A source as a description names it. That gets passed around, so it holds no password.

    >>> _place("postgresql://me:secret@host/shop#SELECT 1", Path())
    'postgresql://me@host/shop#SELECT 1'
    >>> _place("postgresql://host/shop?sslpassword=secret&port=1#orders", Path())
    'postgresql://host/shop?port=1#orders'
    >>> _place("data/shop.xlsx#2024", Path("data"))
    'shop.xlsx#2024'
    """
    if isinstance(source, TableSource):
        source = source.source
    if not is_path(source):
        raise InputError(f"A description names files and queries, not a {type(source).__name__}.")
    address = Address.of(source)
    if address.format is Format.SERVER:
        return _PASSWORD.sub(r"\1", without_secrets(str(source)))
    place = Path(address.place)
    folder = folder.resolve()
    is_elsewhere = place.is_absolute() and not place.resolve().is_relative_to(folder)
    path = str(place) if is_elsewhere else os.path.relpath(place.resolve(), folder)
    if path.startswith("$"):
        # Or else it would be read back as an environment variable.
        path = f"./{path}"
    return path if address.part is None else f"{path}#{address.part}"
