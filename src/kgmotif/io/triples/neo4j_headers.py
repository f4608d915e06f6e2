"""The headers of Neo4j's CSV files: those for `neo4j-admin import`, and those that APOC exports."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kgmotif.io.tables.column_matching import written
from kgmotif.io.triples.opened import OpenedTable

ID = "id"
LABEL = "label"
START = "start_id"
END = "end_id"
TYPE = "type"
IGNORE = "ignore"
ROLES = (ID, LABEL, START, END, TYPE, IGNORE)
INTEGERS = ("int", "long", "short", "byte")
FLOATS = ("float", "double")
DATE_TIMES = ("datetime", "localdatetime")

_TEXTS = ("string", "char", "point", "time", "localtime", "duration", "vector")
_KINDS = "|".join([*ROLES, *INTEGERS, *FLOATS, *DATE_TIMES, *_TEXTS, "boolean", "date"])
_FIELD = re.compile(
    rf"(?P<name>.*?):(?P<kind>{_KINDS})(?:\((?P<space>.*?)\))?(?P<array>\[\])?\s*(?P<options>{{.*)?",
    re.IGNORECASE,
)
_OF_APOC = {"_id": ID, "_labels": LABEL, "_start": START, "_end": END, "_type": TYPE}
_LABEL_OPTION = re.compile(r"\blabel\s*:\s*['\"]?([^,'\"}]+)")
_HEADER_WORD = re.compile(r"[-_. ]*(headers?|hdr)[-_. ]*", re.IGNORECASE)


class Field(NamedTuple):
    """One column.

    Attributes:
        header: As the table has it.
        name: The property that it gives, if any.
        kind: One of `ROLES`, or a type of value, or "" if the header states neither.
        space: The space within which its ids are unique.
        label: The label that a column of ids gives all its nodes.
    """

    header: str
    name: str
    kind: str = ""
    space: str = ""
    is_array: bool = False
    label: str = ""

    @classmethod
    def of(cls, header: str) -> "Field":
        """Parse a header, such as `born:int`, `:START_ID(Person)` or `_labels`."""
        text = written(header).strip()
        found = _FIELD.fullmatch(text)
        name = found["name"] if found else text
        if name.lower() in _OF_APOC:
            return cls(header, name.lower(), _OF_APOC[name.lower()])
        if not found:
            return cls(header, name)
        option = _LABEL_OPTION.search(found["options"] or "")
        return cls(
            header,
            name,
            kind=found["kind"].lower(),
            space=found["space"] or "",
            is_array=bool(found["array"]),
            label=option[1].strip() if option else "",
        )

    @property
    def is_of_apoc(self) -> bool:
        """Whether it is one of the columns that APOC adds to the properties."""
        return self.name in _OF_APOC


def neo4j_header(table: OpenedTable) -> list[Field]:
    """The fields of a table, or none if it is not Neo4j's."""
    fields = list(map(Field.of, table.top_row))
    kinds = {field.kind for field in fields}
    # MongoDB's exports have an `_id` too.
    has_nodes = any(
        field.kind == ID and (LABEL in kinds or not field.is_of_apoc) for field in fields
    )
    return fields if has_nodes or {START, END} <= kinds else []


def with_header_files(
    tables: Sequence[OpenedTable], has_header: Callable[[OpenedTable], bool]
) -> list[OpenedTable]:
    """The tables, with each header that has a file of its own put on the files of its rows.

    Those are the files whose names start like its own, or else the files that follow it.
    """
    headers = [table for table in tables if _is_header_file(table)]
    if not headers:
        return list(tables)
    stems = {header: _HEADER_WORD.sub("", header.stem) for header in headers}
    found = []
    latest = None
    for table in tables:
        if table in stems:
            latest = table
            continue
        if not table.may_lack_header or has_header(table):
            latest = None
            found.append(table)
            continue
        namesakes = [each for each, stem in stems.items() if stem and table.stem.startswith(stem)]
        header = max(namesakes, key=lambda each: len(stems[each]), default=latest)
        found.append(table.with_header(header.top_row) if header else table)
    return found


def _is_header_file(table: OpenedTable) -> bool:
    is_text = table.may_lack_header and table.separator is not None
    return is_text and sum(map(any, table.first_rows)) == 1 and bool(neo4j_header(table))
