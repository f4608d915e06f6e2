"""Parses an RDF file. Nothing that the file refers to is opened."""

import codecs
import io
import re
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.parsers import expat

import polars as pl
import pyoxigraph as ox

from kgmotif.data.terms import OWL
from kgmotif.errors import InputError
from kgmotif.files import claim_input
from kgmotif.io.rdf.ntriples import Document, table_of, table_of_ntriples
from kgmotif.io.tables.compression import UNREADABLE, read_bytes, unpacking

_MAX_ENTITY_LENGTH = 100_000
_OWL_XML = re.compile(rb"<(\w+:)?(Declaration|ClassAssertion|SubClassOf)[\s>]")
# RDF 1.2 took the `<< s p o >>` of RDF-star out of N-Triples, but left it in Turtle.
_QUOTED_TRIPLE = re.compile(rb"<<(?!\()")


def read_file(path: Path, syntax: str) -> Document:
    """Read an RDF file. `syntax` is the usual extension of the file's syntax."""
    claim_input(path)
    format_ = ox.RdfFormat.from_extension(syntax)
    assert format_ is not None
    if format_ == ox.RdfFormat.N_TRIPLES and path.is_file():
        # An error is met again below, where the parser sees every line and can name the bad one.
        with suppress(SyntaxError, pl.exceptions.PolarsError, *UNREADABLE), unpacking(path) as file:
            return Document(table_of_ntriples(file), {})
    content = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    if format_ == ox.RdfFormat.N_TRIPLES and _QUOTED_TRIPLE.search(content):
        format_ = ox.RdfFormat.TURTLE
    if format_ == ox.RdfFormat.RDF_XML:
        _check_xml(content, path)
    base = path.resolve().as_uri()
    try:
        parser = ox.parse(content, format_, base_iri=base)
        triples = table_of(parser, named_graphs=format_.supports_datasets)
    except SyntaxError as error:
        raise InputError(f"{path}, {_explained(error, content, format_, base)}") from None
    # JSON-LD drops, without a word, every key that no context turns into an IRI.
    if format_ == ox.RdfFormat.JSON_LD and triples.is_empty() and b'"@' not in content:
        raise InputError(f'{path} is plain JSON, not JSON-LD. Add an "@context", or use CSV.')
    return Document(triples, parser.prefixes)


def _explained(error: SyntaxError, content: bytes, format_: ox.RdfFormat, base: str) -> str:
    problem = re.sub(r"^Parser error .*?\d: ", "", error.msg).rstrip(".")
    if "LoadDocumentCallback" in problem:
        line = content.count(b"\n", 0, content.find(b'"@context"')) + 1
        return (
            f"line {line}: the JSON-LD context is another document, and reading never fetches "
            'one. Paste the context into the file, under "@context".'
        )
    if error.lineno:
        place = f"line {error.lineno}, column {error.offset}"
    else:
        reader = _LineByLine(content)
        with suppress(SyntaxError):
            deque(ox.parse(reader, format_, base_iri=base), maxlen=0)
        # The JSON-LD parser reads a whole object before it judges it.
        is_late = format_ == ox.RdfFormat.JSON_LD
        place = f"at or before line {reader.line}" if is_late else f"line {reader.line}"
    return f"{place}: not valid {format_.name}: {problem}."


class _LineByLine(io.BytesIO):
    """A stream that shows how far a parser had come, for errors that carry no position."""

    def read(self, size: int | None = -1, /) -> bytes:
        return self.readline(size)

    @property
    def line(self) -> int:
        return self.getvalue().count(b"\n", 0, max(self.tell() - 1, 0)) + 1


def _check_xml(content: bytes, path: Path) -> None:
    """Refuse XML that is broken, is not RDF, or expands too far.

    pyoxigraph takes a truncated file for a whole one, and expands entities without limit.
    """
    parser = expat.ParserCreate()
    lengths = dict[str, int]()

    def refuse(problem: str) -> InputError:
        return InputError(f"{path}, line {parser.CurrentLineNumber}: {problem}")

    def measure(name: str, _: bool, value: str | None, *rest: Any) -> None:
        if value is None:
            raise refuse(
                f"the entity {name} is another file, and reading never opens one. "
                "Write its text in place."
            )
        inner = sum(lengths.get(used, 0) for used in re.findall(r"&([^;&]+);", value))
        lengths[name] = len(value) + inner
        if lengths[name] > _MAX_ENTITY_LENGTH:
            raise refuse(f"the entity {name} is over {_MAX_ENTITY_LENGTH:,} characters long.")

    def check_root(name: str, attributes: dict[str, str]) -> None:
        parser.StartElementHandler = None
        if name.endswith("Ontology") and OWL in attributes.values() and _OWL_XML.search(content):
            raise refuse("this is OWL/XML, which is not RDF. Save it as RDF/XML or Turtle.")

    parser.EntityDeclHandler = measure
    parser.StartElementHandler = check_root
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise refuse(f"not valid XML: {expat.ErrorString(error.code)}.") from None
    except InputError:
        raise
    except (LookupError, ValueError) as error:
        raise refuse(f"{error}. Save the file as UTF-8.") from None
