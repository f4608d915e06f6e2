"""A table of a graph, opened so that its first rows can tell what kind of table it is."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kgmotif.io.tables.addresses import Format, unpacked_name
from kgmotif.io.tables.column_matching import Wanted, header_row
from kgmotif.io.tables.compression import EmptyError
from kgmotif.io.tables.delimited import first_rows
from kgmotif.io.tables.encoding import read_text
from kgmotif.io.tables.listing import Part, parts_of
from kgmotif.io.tables.opening import Excerpt, all_cells
from kgmotif.io.tables.reading import read_table
from kgmotif.io.tables.stacking import origin_of
from kgmotif.io.tables.table import Table
from kgmotif.sources import Layout, Source, TableSource


@dataclass(frozen=True, eq=False)
class OpenedTable:
    """One file, sheet, query or data frame. A pipe can be read only once, so it holds the content.

    Attributes:
        origin: What messages call it.
        content: What `read_table` reads.
        first_rows: Its first rows, or the names of its columns if they are not a row.
        may_lack_header: Whether the first of those rows may be data.
        separator: What stands between the cells, if it is delimited text.
    """

    origin: str
    content: Part | Excerpt
    layout: Layout
    first_rows: list[list[str]]
    may_lack_header: bool
    separator: str | None = None

    @property
    def top_row(self) -> list[str]:
        """The first row that is wider than a title: the header, if there is one."""
        place, _ = header_row(self.first_rows, {})
        return self.first_rows[place]

    @property
    def stem(self) -> str:
        """The file's name, without its folder and extensions."""
        return Path(unpacked_name(self.origin)).stem

    def with_header(self, header: Sequence[str]) -> "OpenedTable":
        """The same table, with all its rows as data under these names."""
        layout = replace(self.layout, header=header, separator=self.separator)
        return replace(self, layout=layout, first_rows=[list(header)], may_lack_header=False)

    def read(
        self, required: Wanted, optional: Wanted | None = None, *, keep_others: bool = False
    ) -> Table:
        """The wanted columns, as `read_table` gives them."""
        return read_table(self.content, required, optional, self.layout, keep_others=keep_others)


def opened_tables(source: Source, likely: Wanted) -> list[OpenedTable]:
    """The tables of a source, which may be a folder. `likely` columns help to find a header."""
    parts = list(_parts_with_layouts(source, Layout()))
    if len(parts) == 1:
        return [_opened(*parts[0], likely)]
    tables = []
    for part, layout in parts:
        with suppress(EmptyError):
            tables.append(_opened(part, layout, likely))
    if not tables:
        raise EmptyError(f"{origin_of(source)} has no rows.")
    return tables


def _parts_with_layouts(source: Source, layout: Layout) -> Iterator[tuple[Any, Layout]]:
    for part in parts_of(source):
        if isinstance(part, TableSource):
            yield from _parts_with_layouts(part.source, part)
        else:
            yield part, layout


def _opened(part: Any, layout: Layout, likely: Wanted) -> OpenedTable:
    format_ = part.format if isinstance(part, Part) else None
    if format_ is Format.TEXT:
        text = read_text(Path(part.place), layout.encoding)
        rows, separator = first_rows(text, part.place, likely, layout)
        content = Excerpt(part.place, text, part.partition)
        table = OpenedTable(
            part.place, content, layout, rows, may_lack_header=True, separator=separator
        )
    else:
        (cells, *_), partition = all_cells(part, likely, layout)
        is_sheet = format_ is Format.WORKBOOK
        # A sheet is read again, as its header may turn out to be elsewhere.
        kept = part if is_sheet else Excerpt(cells.origin, cells.rows, partition)
        names = [*cells.rows.columns[1:], *partition]
        table = OpenedTable(cells.origin, kept, layout, [names], may_lack_header=is_sheet)
    return table.with_header(layout.header) if layout.header and table.may_lack_header else table
