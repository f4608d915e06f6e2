"""Delimited text as a table of text cells."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from itertools import islice

import polars as pl

from kgmotif.errors import InputError

LINE = "__line"
_SEPARATORS = (",", "\t", ";", "|")
_HEADER_SEARCH_LINES = 30
# What a spreadsheet would run. Writing puts an apostrophe before it, and reading takes one off.
_FORMULA = r"'*[=+\-@\t\r]"


def plain_header(header: str) -> str:
    """
    >>> plain_header("User_ID"), plain_header("Rating (1-5)")
    ('userid', 'rating')
    """
    return re.sub(r"(?<=\w)\s*\(.*\)|[\W_]", "", header.casefold())


def spreadsheet_safe(frame: pl.DataFrame) -> pl.DataFrame:
    """Text that stays text when a spreadsheet opens it as CSV."""
    text = pl.col(pl.String)
    is_number = text.str.contains(r"^-\d+$")
    return frame.with_columns(
        pl.when(is_number).then(text).otherwise(text.str.replace(f"^({_FORMULA})", "'$1"))
    )


def parse_delimited(
    text: str,
    origin: str,
    required: Collection[Sequence[str]],
    separator: str | None,
    header: Sequence[str] | None,
) -> pl.DataFrame:
    """The cells, and each row's `LINE`. `required` holds the possible headers of needed columns."""
    if not text or text.isspace():
        raise InputError(f"{origin} is empty.")
    if "\n" not in text:
        text = text.replace("\r", "\n")
    if separator and len(separator.encode()) > 1:
        text, separator = text.replace(separator, "\x1f"), "\x1f"
    if header:
        separator = separator or ","
        text = f"{separator.join(header)}\n{text}"
    skipped, separator = _find_header(text, required, [separator] if separator else _SEPARATORS)
    first_line = skipped + (1 if header else 2)
    try:
        frame = pl.read_csv(
            text.encode(), separator=separator, skip_lines=skipped, infer_schema=False
        )
    except pl.exceptions.PolarsError:
        frame = None
    # Polars names no line when it fails, and takes a quote inside a cell for an opening one.
    if frame is None or ('"' in text and len(frame) + skipped + 1 < text.rstrip().count("\n") + 1):
        frame = _line_by_line(text, origin, skipped, separator, first_line - 1)
    else:
        frame = frame.with_row_index(LINE, first_line)
    cells = [column for column in frame.columns if column != LINE]
    # Exports that were joined end to end repeat their header.
    if len(cells) > 1:
        frame = frame.remove(*(pl.col(column) == column for column in cells[:2]))
    if "'" in text:
        frame = frame.with_columns(pl.exclude(LINE).str.replace(f"^'({_FORMULA})", "$1"))
    return frame


def _find_header(
    text: str, required: Collection[Sequence[str]], separators: Sequence[str]
) -> tuple[int, str]:
    """The first line, and its separator, that names the most required columns."""
    lines = text[:100_000].split("\n")[:_HEADER_SEARCH_LINES]

    def fit(choice: tuple[int, str]) -> tuple[int, int]:
        cells = [plain_header(cell) for cell in lines[choice[0]].split(choice[1])]
        named = sum(any(plain_header(name) in cells for name in names) for names in required)
        return named, min(sum(map(bool, cells)), 2)

    return max(((line, sep) for line in range(len(lines)) for sep in separators), key=fit)


def _line_by_line(text: str, origin: str, skipped: int, separator: str, line: int) -> pl.DataFrame:
    """`line` is the header's number."""
    reader = csv.reader(islice(io.StringIO(text), skipped, None), delimiter=separator, strict=True)
    rows, first = [], line
    try:
        headers = next(reader)
        line = first + reader.line_num
        for cells in reader:
            if any(cells[len(headers) :]):
                raise InputError(
                    f"{origin}, line {line}: {len(cells)} values under {len(headers)} headers. "
                    f"Put quotes around a value that holds {separator!r}."
                )
            rows.append([line, *(cells + [""] * len(headers))[: len(headers)]])
            line = first + reader.line_num
    except csv.Error:
        raise InputError(
            f'{origin}, line {line}: a quote is not closed. Inside quotes, write " as "".'
        ) from None
    names = [
        f"{name}_duplicated_{n}" if name in headers[:n] else name for n, name in enumerate(headers)
    ]
    return pl.DataFrame(rows, {LINE: pl.UInt32} | dict.fromkeys(names, pl.String), orient="row")
