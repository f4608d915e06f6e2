"""Delimited text as a table of text cells."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, pairwise
from typing import NamedTuple

import polars as pl

from kgmotif.errors import InputError
from kgmotif.io.tables.column_matching import SEARCHED_ROWS, Wanted, distinct, header_row
from kgmotif.io.tables.compression import EmptyError
from kgmotif.io.tables.joined import Header
from kgmotif.io.tables.table import LINE
from kgmotif.sources import Layout, setting

# Of two that fit equally well, the first wins. Text holds commas far more often than tabs.
_SEPARATORS = ("\t", ",", ";", "|", "::")
_SAMPLE_SIZE = 100_000
_OPENING = 8
_LONGEST_CELL = 1 << 24
# Stands in for a separator of several bytes, which neither parser takes.
_UNIT_SEPARATOR = "\x1f"
# What a spreadsheet would run. Writing puts an apostrophe before it, and reading takes one off.
_FORMULA = r"'*[=+\-@\t\r]"
# Some exports write ="007", so that a spreadsheet keeps the zeros.
_ESCAPES = {'="': '^="([^"]*)"$', "'": f"^'({_FORMULA})"}

_KnownBy = Callable[[list[str]], Header] | None
"""Makes a `Header` of a text's columns, if other headers may follow."""


def spreadsheet_safe(frame: pl.DataFrame) -> pl.DataFrame:
    """The table, with its text marked to stay text when a spreadsheet opens it as CSV."""
    text = pl.col(pl.String)
    is_number = text.str.contains(r"^-\d+$")
    return frame.with_columns(
        pl.when(is_number).then(text).otherwise(text.str.replace(f"^({_FORMULA})", "'$1"))
    )


class TextSection(NamedTuple):
    """The cells below a header, with each row's `LINE`.

    Attributes:
        line: The header's.
        repeats: The lines that only repeat the header. They are still among the rows.
    """

    rows: pl.DataFrame
    separator: str
    line: int
    repeats: list[int]


def parse_delimited(text: str, origin: str, required: Wanted, layout: Layout) -> list[TextSection]:
    """The sections of delimited text: one, unless files with different headers were joined."""
    # Each of the joined files may bring a byte-order mark, also into text of Windows-1252.
    text = text.replace("\ufeff", "").replace("ï»¿", "")
    if not text or text.isspace():
        raise EmptyError(f"{origin} is empty.")
    if "\0" in text[:_OPENING]:
        fix = f"If it is UTF-16, say so by {setting('encoding', 'utf-16-le')}."
        raise InputError(f"{origin} is not a table in text. {fix}")
    # In a file whose lines end in LF alone, a CR between quotes is part of the value.
    if re.match("[^\r\n]*\r", text):
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    skipped, separator = _find_header(text, required, layout)
    line = 0 if layout.header else skipped + 1
    known_by = partial(Header, required=required, is_given=bool(layout.header))
    headed = f"{separator.join(layout.header)}\n{text}" if layout.header else text
    rows = _cells(headed, origin, skipped, separator, line, known_by)
    header = known_by(rows.columns[1:])
    later = header.later_ones(rows)
    starts = later[LINE].to_list()
    if not any(header.is_changed_by(row[1:]) for row in later.iter_rows()):
        return [TextSection(rows, separator, line, starts)]
    sections = [TextSection(rows.filter(pl.col(LINE) < starts[0]), separator, line, [])]
    lines = text.split("\n")
    for start, end in pairwise([*starts, len(lines) + 1]):
        own = "\n".join(lines[start - 1 : end - 1])
        found = max([separator, *_SEPARATORS], key=lines[start - 1].count)
        sections.append(TextSection(_cells(own, origin, 0, found, start, None), found, start, []))
    return sections


def first_rows(
    text: str, origin: str, likely: Wanted, layout: Layout
) -> tuple[list[list[str]], str]:
    """The first rows of delimited text, with any title and header, and their separator.

    The names of `likely` columns help to tell the separator.
    """
    if not text or text.isspace():
        raise EmptyError(f"{origin} is empty.")
    sample = re.sub("\r\n?", "\n", text[:_SAMPLE_SIZE])
    _, separator = _find_header(sample, likely, layout)
    return [row for _, row in islice(_sampled(sample, separator), SEARCHED_ROWS)], separator


def _cells(
    text: str, origin: str, skipped: int, found: str, line: int, known_by: _KnownBy
) -> pl.DataFrame:
    """The cells below a header, whose line number is `line`."""
    separator = found if len(found.encode()) == 1 else _UNIT_SEPARATOR
    text = text if separator == found else text.replace(found, separator)
    if "\\" in text and '\\"' in text:
        text = _with_doubled_quotes(text, separator)
    frame = _all_at_once(text, skipped, separator, line)
    if frame is None:
        frame = _line_by_line(text, origin, skipped, separator, line, known_by)
    if "\0" in text:
        # Fixed-width exports pad their text with it.
        frame = frame.with_columns(pl.col(pl.String).str.strip_chars_end("\0"))
    for start, escape in _ESCAPES.items():
        # One character is found many times faster than two.
        if start[0] in text and start in text:
            escaped = [cells for cells in frame.drop(LINE) if cells.str.starts_with(start).any()]
            frame = frame.with_columns(cells.str.replace(escape, "$1") for cells in escaped)
    return frame


def _with_doubled_quotes(text: str, separator: str) -> str:
    r"""The text, with each escaped quote doubled as CSV has it.

    Spark and MySQL write a quote within quotes as \", which the parsers would misread.
    """
    edge = f"[^{re.escape(separator)}\r\n]"
    quoted = rf'(?<!{edge})"(?:[^"\\\n]|\\.)*+"(?!{edge})'

    def doubled(cell: re.Match[str]) -> str:
        if '\\"' not in cell[0][:-1]:
            return cell[0]
        return re.sub(r'\\(["\\])', lambda escape: escape[1].replace('"', '""'), cell[0])

    return re.sub(quoted, doubled, text)


def _find_header(text: str, required: Wanted, layout: Layout) -> tuple[int, str]:
    """The lines above the header, and the separator.

    Dialect sniffers go by shape alone, and so take a title for the header and skip the rows above
    a ragged one. Knowing the names to look for is safer.
    """
    sample = text[:_SAMPLE_SIZE]

    def fit(separator: str) -> tuple[tuple[int, ...], int, str]:
        above, rows = zip(*islice(_sampled(sample, separator), SEARCHED_ROWS), strict=True)
        place, n_named = (0, 0) if layout.header else header_row(rows, required)
        is_sure = n_named == len(required) > 1
        if is_sure:
            # The widest header may be that of a file that was joined on.
            header = Header(rows[place], required, is_given=False)
            earlier = (n for n in range(place) if len(rows[n]) > 1 and header.is_header(rows[n]))
            place = next(earlier, place)
        width = len(layout.header or rows[place])
        n_fitting = sum(1 < len(row) <= width for row in rows[place:])
        earliness = -place if is_sure else 0
        return (n_named, earliness, n_fitting, width, -place), above[place], separator

    present = [separator for separator in _SEPARATORS if separator in sample] or [","]
    separators = [layout.separator] if layout.separator else present
    return max(map(fit, separators), key=lambda each: each[0])[1:]


def _sampled(sample: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, after the number of lines above it."""
    lines = io.StringIO(sample.replace(separator, _UNIT_SEPARATOR).replace("\r", " "))
    reader = csv.reader(lines, delimiter=_UNIT_SEPARATOR, skipinitialspace=True)
    above = 0
    for row in reader:
        yield above, row
        above = reader.line_num


def _all_at_once(text: str, skipped: int, separator: str, line: int) -> pl.DataFrame | None:
    """The cells, as Polars parses them.

    None where Polars fails, for it names no line, or where it may have misread a quote.
    """
    try:
        frame = pl.read_csv(
            text.encode(), separator=separator, skip_lines=skipped, infer_schema=False
        )
    except pl.exceptions.PolarsError:
        return None
    if '"' in text:
        spans_lines = len(frame) + skipped + 1 < text.count("\n") + (not text.endswith("\n"))
        if spans_lines or (f'{separator} "' in text and _has_quote_after_space(frame)):
            return None
    frame.columns = distinct(frame.columns, LINE)
    return frame.with_row_index(LINE, line + 1)


def _has_quote_after_space(frame: pl.DataFrame) -> bool:
    """Whether a cell is written as in `a, "b"`, whose quotes Polars would keep."""
    return any(cells.str.contains('^ +"').any() for cells in (pl.Series(frame.columns), *frame))


def _line_by_line(
    text: str,
    origin: str,
    skipped: int,
    separator: str,
    first: int,
    known_by: _KnownBy,
) -> pl.DataFrame:
    """The cells, parsed a line at a time so that errors name one. `first` is the header's."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    is_bare = separator in ("\t", _UNIT_SEPARATOR) and _has_bare_quotes(text, separator)
    reader = csv.reader(
        islice(io.StringIO(text, newline=""), skipped, None),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if is_bare else csv.QUOTE_MINIMAL,
        skipinitialspace=separator != " ",
        strict=True,
    )
    rows = []
    line = first
    is_other_section = False
    try:
        headers = distinct(next(reader), LINE)
        header = known_by(headers) if known_by else None
        line = first + reader.line_num
        for cells in reader:
            is_too_wide = any(cells[len(headers) :])
            if is_too_wide and header and header.is_header(cells) and header.is_changed_by(cells):
                # Its rows are read again, under their own header. Here they are only cut short.
                is_other_section = True
                cells = [",".join(cells)]
            elif is_too_wide and not is_other_section:
                raise InputError(
                    f"{origin}, line {line}: {len(cells)} values under {len(headers)} headers. "
                    "Put quotes around a value that holds the separator."
                )
            rows.append([line, *(cells + [""] * len(headers))[: len(headers)]])
            line = first + reader.line_num
    except csv.Error:
        raise InputError(
            f'{origin}, line {line}: a quote is not closed. Inside quotes, write " as "".'
        ) from None
    return pl.DataFrame(rows, {LINE: pl.UInt32} | dict.fromkeys(headers, pl.String), orient="row")


def _has_bare_quotes(text: str, separator: str) -> bool:
    """Whether quotes are only letters here. Most files with tabs or `::` quote nothing."""
    edge = f"[^{separator}\r\n]"
    for cell in re.finditer(f'(?<!{edge}) *"(?:[^"]|"")*+("(?!{edge}))?', text):
        if not cell[1]:
            return True
        if "\n" in cell[0]:
            # Two stray quotes would make one row of several that each have all their cells.
            start = text.rfind("\n", 0, cell.start()) + 1
            end = text.find("\n", cell.end())
            row = text[start:end] if end >= 0 else text[start:]
            counts = {line.count(separator) for line in row.split("\n")}
            if counts == {row.count(separator) - cell[0].count(separator)} != {0}:
                return True
    return False
