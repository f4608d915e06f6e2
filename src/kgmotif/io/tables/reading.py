"""Files, queries and data frames in, tables with the wanted columns out."""

from contextlib import suppress
from dataclasses import dataclass, replace

import polars as pl

from kgmotif.errors import InputError, listed, quoted, unknown_name
from kgmotif.io.tables.cell_text import column_text
from kgmotif.io.tables.column_matching import Wanted, matching, written
from kgmotif.io.tables.compression import EmptyError
from kgmotif.io.tables.listing import Part, Partition, parts_of
from kgmotif.io.tables.opening import Excerpt, all_cells
from kgmotif.io.tables.stacking import joined, origin_of, stacked
from kgmotif.io.tables.table import LINE, Table
from kgmotif.sources import Layout, Source, TableSource, setting


def read_table(
    source: Source | Part | Excerpt,
    required: Wanted,
    optional: Wanted | None = None,
    layout: Layout | None = None,
    *,
    keep_others: bool = False,
    renaming: str = "",
) -> Table:
    """Read the wanted columns, under their wanted names, and report any row that is skipped.

    Args:
        keep_others: Also read the `unused` columns that have a header, under that header.
        renaming: The option that names a column, if there is one, with `{}` for the column.
    """
    if isinstance(source, TableSource):
        layout = source
        source = source.source
    selection = _Selection.of(required, optional or {}, layout or Layout(), keep_others, renaming)
    parts = parts_of(source)
    if len(parts) == 1 and not isinstance(parts[0], TableSource):
        return selection.read(parts[0])
    tables = []
    for part in parts:
        with suppress(EmptyError):
            if isinstance(part, TableSource):
                tables.append(
                    read_table(part, required, optional, keep_others=keep_others, renaming=renaming)
                )
            else:
                tables.append(selection.read(part, needs_rows=True))
    if not tables:
        raise EmptyError(f"{origin_of(source)} has no rows.")
    return stacked(tables, origin_of(source), required)


@dataclass(frozen=True)
class _Selection:
    """The columns to take from each part of a table."""

    wanted: Wanted
    required: Wanted
    layout: Layout
    keep_others: bool
    renaming: str

    @classmethod
    def of(
        cls, required: Wanted, optional: Wanted, layout: Layout, keep_others: bool, renaming: str
    ) -> "_Selection":
        wanted = {**required, **optional}
        if unknown := sorted(layout.columns.keys() - wanted.keys()):
            raise InputError(str(unknown_name("column role", unknown[0], wanted)))
        given = {role: (header,) for role, header in layout.columns.items() if header}
        required = {**required, **given}
        wanted = {role: wanted[role] for role in wanted if role not in layout.columns} | required
        return cls(wanted, required, layout, keep_others, renaming)

    def read(self, part: Source, *, needs_rows: bool = False) -> Table:
        sections, partition = all_cells(part, self.required, self.layout)
        filled = [section for section in sections if len(section.rows)]
        if needs_rows and not filled:
            raise EmptyError(f"{sections[0].origin} has no rows.")
        tables = [self._columns(section, partition) for section in filled or sections[:1]]
        if len(sections) == 1:
            return tables[0]
        return joined(tables, sections[-1], self.required)

    def _columns(self, table: Table, partition: Partition) -> Table:
        own = table.rows.columns[1:]
        stated = [
            pl.lit(value, pl.String).alias(name)
            for name, value in partition.items()
            if not matching([name], own)
        ]
        frame = table.rows.with_columns(stated) if stated else table.rows
        # A folder's date must not win against the exact times in its files.
        headers = _headers(table.with_rows(frame), self, last_resort=list(partition))
        unused = [h for h in frame.columns[1:] if written(h) and h not in headers.values()]
        if self.keep_others:
            headers |= {name: name for name in unused if name not in headers}
        cells = [_trimmed(frame[header]).alias(name) for name, header in headers.items()]
        rows = frame.select(LINE, *cells)
        nulls = [rows[name].is_null() for name, header in headers.items() if header in own]
        is_empty = rows.select(pl.all_horizontal(bool(nulls), *nulls)).to_series()
        table = replace(table, rows=rows, unused=unused, headers=headers)
        if self.keep_others:
            return table.skipping(is_empty, "without values")
        return table.skipping(is_empty, f"with no {listed(list(headers)[:4], 'or')}")


def _headers(table: Table, selection: _Selection, last_resort: list[str]) -> dict[str, str]:
    """The header of each wanted column that is there."""
    wanted = selection.wanted
    required = selection.required
    renaming = selection.renaming
    columns = table.rows.columns[1:]
    headers = {}
    taken = {h for name in table.layout.columns.values() for h in matching([name], columns) if name}
    for role, names in wanted.items():
        free = columns if role in table.layout.columns else [c for c in columns if c not in taken]
        own = [column for column in free if column not in last_resort]
        found = matching(names, own) or matching(names, free)
        if not found and role in required:
            # An event pipeline nests its ids, as in "properties.product_id".
            found = [name for name in free if matching(names, [name.partition(".")[2]])]
        fix = f"Name the right one with {renaming.format(role)}." if renaming else ""
        # A join of two tables has their key twice.
        is_copy = role not in required and all(
            written(name) == written(found[0]) and table.rows[name].equals(table.rows[found[0]])
            for name in found[1:]
        )
        if len(found) > 1 and not is_copy:
            fix = fix or f"Keep only the right one under the name {names[0]!r}."
            choices = quoted(map(written, found))
            raise InputError(f"{table.origin}: {choices} could each be the {role} column. {fix}")
        if found:
            headers[role] = found[0]
        elif role in required:
            shown = quoted(written(column)[:40] for column in columns[:20])
            if table.layout.separator and len(columns) == 1 and " " in columns[0]:
                fix = f"If spaces separate them, give {setting('separator', ' ')}."
            elif table.layout.separator and any(map(str.isdigit, columns)):
                fix = f"If it has no header, give one, as by {setting('header', ','.join(wanted))}."
            raise InputError(
                f"{table.origin} has no column {names[0]!r}. Its columns are {shown}. {fix}".strip()
            )
    return headers


def _trimmed(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.Categorical, pl.Enum):
        column = column.cast(pl.String)
    if column.dtype in (pl.Binary, pl.Object):
        column = column_text(column)
    if column.dtype != pl.String:
        return column.fill_nan(None) if column.dtype.is_float() else column
    trimmed = column.str.strip_chars()
    if (trimmed == "").any():
        return trimmed.replace("", None)
    # The caller still holds the column, and a copy would double the memory.
    return column if trimmed.equals(column) else trimmed
