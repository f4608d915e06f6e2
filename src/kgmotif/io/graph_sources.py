"""Tells what each source of a graph is, and hands it to its reader."""

import codecs
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeGuard

from kgmotif.io.tables.addresses import Address, Format, extension_of, is_aside
from kgmotif.io.tables.compression import UNREADABLE, unpacking
from kgmotif.sources import Source, TableSource, is_path

TABLE = "table"
GSPAN = "gspan"
# An RDF syntax goes by its usual extension. `.owl` is missing because it may hold any of them.
_BY_EXTENSION = {
    **{name: name for name in ("ttl", "nt", "nq", "trig", "rdf", "jsonld", GSPAN)},
    **dict.fromkeys(("csv", "tsv"), TABLE),
    **{"turtle": "ttl", "n3": "ttl", "ntriples": "nt", "nquads": "nq"},
    **{"ttls": "ttl", "trigs": "trig"},
    **{"xml": "rdf", "json": "jsonld"},
}
_OF_RDF_ALONE = {*_BY_EXTENSION, "owl"} - {"csv", "tsv", "xml", "json", GSPAN}
_BY_OPENING = {
    rb"t #": GSPAN,
    rb"<[?!]|<[\w.-]+(:[\w.-]+)?\s+[\w:.-]+\s*=": "rdf",
    rb"(#.*\n\s*)*(@prefix|@base|(?i:prefix\s+\S*:|base\s+<)|<[^\s>]*>\s|_:|<<)": "trig",
    rb'\{\s*"|\[\s*\{': "jsonld",
}


def is_url(source: object) -> TypeGuard[str]:
    """Whether a source is the address of a SPARQL endpoint."""
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def syntax_of(source: Source) -> str:
    """A source's syntax, by its extension or first lines. What is no file counts as a table."""
    if not is_path(source) or is_url(source):
        return TABLE
    address = Address.of(source)
    extension = extension_of(address.place)
    if address.format != Format.SERVER and extension in _BY_EXTENSION:
        return _BY_EXTENSION[extension]
    if address.format != Format.TEXT:
        return TABLE
    opening = _opening_of(Path(source)).removeprefix(codecs.BOM_UTF8).lstrip()
    found = (syntax for start, syntax in _BY_OPENING.items() if re.match(start, opening))
    return next(found, "ttl" if extension == "owl" else TABLE)


def files_of(source: Source) -> list[Source]:
    """The RDF files and the tables of a folder that holds RDF. Any other source stays whole."""
    if not is_path(source) or is_url(source) or not Path(source).is_dir():
        return [source]
    inside = sorted(path for path in Path(source).rglob("*") if path.is_file())
    files = [path for path in inside if not is_aside(path.relative_to(source))]
    if not any(extension_of(path) in _OF_RDF_ALONE for path in files):
        return [source]
    extensions = {*_OF_RDF_ALONE, "csv", "tsv", "parquet"}
    return [path for path in files if extension_of(path) in extensions]


def in_encoding(sources: Sequence[str], encoding: str | None) -> list[Source]:
    """The sources, with the encoding set on each table of facts. RDF has its own."""
    return [
        TableSource(source, encoding=encoding)
        if encoding and not is_url(source) and syntax_of(source) == TABLE
        else source
        for source in sources
    ]


def _opening_of(path: Path) -> bytes:
    """A file's first bytes.

    Nothing for a pipe, which can be read only once, or for a file whose reader will fail.
    """
    try:
        if not path.is_file():
            return b""
        with unpacking(path) as file:
            return file.read(4096)
    except UNREADABLE:
        return b""
