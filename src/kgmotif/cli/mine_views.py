"""How mined patterns look in each format."""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl
from rich.cells import cell_len

from kgmotif.cli.options import Format
from kgmotif.cli.output import Output, Result
from kgmotif.cli.terminal import aligned, log
from kgmotif.compiled import slices
from kgmotif.patterns.patterns import Patterns
from kgmotif.render.drawing.cards import MOST_DRAWN, lift_text
from kgmotif.text import p_text

_DRAWN = (Format.HTML, Format.SVG, Format.DOT)
DOCUMENTS = (*_DRAWN, Format.TURTLE, Format.RDFXML, Format.SHACL)

_MOST_ON_A_TERMINAL = 50
_MOST_IN_A_PIPE = 5_000
_PATTERNS_A_PART = 5_000


@dataclass(frozen=True)
class PatternViews:
    """Patterns, and the user's wishes for showing them.

    Attributes:
        show: How many patterns a table or a picture holds, if the user has said.
        details: What a report says beside the query.
    """

    patterns: Patterns
    show: int | None
    with_trees: bool
    with_units: bool
    details: Mapping[str, object]

    def write(self, output: Output) -> None:
        """Write the patterns in the output's format, and say if some are left out."""
        patterns = self.patterns
        limit = self.show or self._usual_limit(output)
        documents: dict[Format, Callable[[], str | Iterator[str]]] = {
            Format.HTML: lambda: patterns.html(limit, details=self.details),
            Format.SVG: lambda: patterns.svg(limit),
            Format.DOT: lambda: patterns.dot(limit),
            Format.TURTLE: patterns.to_owl,
            Format.RDFXML: lambda: patterns.to_owl(format="rdfxml"),
            Format.SHACL: patterns.to_shacl,
        }
        result = Result(
            frames=self._frames,
            flat=self._flat,
            records=self._records,
            lines=lambda: self._lines(limit),
            documents=documents,
        )
        output.write(result)
        if output.format in _DRAWN and len(patterns) > limit:
            log.info(self._how_to_get_all(limit))

    def _usual_limit(self, output: Output) -> int:
        if output.is_screen:
            return _MOST_ON_A_TERMINAL if sys.stdout.isatty() else _MOST_IN_A_PIPE
        return MOST_DRAWN if output.format in _DRAWN else len(self.patterns)

    def _how_to_get_all(self, limit: int) -> str:
        return (
            f"Only the first {limit:,} of {len(self.patterns):,} patterns are shown. "
            "For more, give --show N. For all, write -o FILE.parquet, .csv or .jsonl."
        )

    def _frames(self) -> Iterator[pl.DataFrame]:
        start = 0
        for frame in self.patterns.frames():
            yield self._with_units(frame, start)
            start += len(frame)

    def _with_units(self, frame: pl.DataFrame, start: int) -> pl.DataFrame:
        if not self.with_units:
            return frame
        units = [self.patterns.units_of(start + row) for row in range(len(frame))]
        return frame.with_columns(pl.Series("units", units, pl.List(pl.String)))

    def _flat(self) -> Iterator[pl.DataFrame]:
        schema = {"count": pl.Int64, "support": pl.Float64, "lift": pl.Float64, "text": pl.String}
        for part in slices(len(self.patterns), _PATTERNS_A_PART):
            rows = [[getattr(one, name) for name in schema] for one in self.patterns[part]]
            results = {name: column[part] for name, column in self.patterns.test_results.items()}
            frame = pl.DataFrame(rows, schema, orient="row").with_columns(**results)
            frame = self._with_units(frame, part.start)
            yield frame.with_columns(pl.col(pl.List(pl.String)).list.join("|"))

    def _records(self) -> Iterator[dict[str, Any]]:
        for one in self.patterns:
            yield one.to_dict() | ({"units": one.units} if self.with_units else {})

    def _lines(self, limit: int) -> Iterator[str]:
        shown = range(min(limit, len(self.patterns)))
        if not shown:
            return
        # The figures alone set the columns, so that sentences are written as they are made.
        names, *figures = zip(*self._figures(len(shown)), strict=True)
        header, rule, *rows = aligned([*names, "pattern"], ((*row, "") for row in figures))
        yield from (header, rule)
        indent = header.index("pattern")
        for index, row in enumerate(rows):
            pattern = self.patterns[index]
            yield row + " " * (indent - cell_len(row)) + pattern.text
            below = pattern.tree().split("\n") if self.with_trees else []
            if self.with_units:
                below.append(f"In: {'; '.join(pattern.unit_labels())}")
            yield from (" " * indent + line for line in below)
            if below:
                yield ""
        if len(self.patterns) > limit:
            yield self._how_to_get_all(limit)

    def _figures(self, n_rows: int) -> list[list[Any]]:
        """The columns of a table before the sentences, each with its header."""
        counts = self.patterns.counts[:n_rows].tolist()
        results = {name: cells[:n_rows] for name, cells in self.patterns.test_results.items()}
        if self.patterns.contrast:
            columns = [
                ["label", *results.pop("label")],
                ["count", *counts],
                ["confidence", *results.pop("confidence")],
            ]
        else:
            columns = [
                ["count", *counts],
                ["support", *(count / self.patterns.n_units for count in counts)],
                _to_the_right(["lift", *map(lift_text, self.patterns.lifts[:n_rows].tolist())]),
            ]
        p_values = [_to_the_right([name, *map(p_text, cells)]) for name, cells in results.items()]
        return columns + p_values


def _to_the_right(texts: list[str]) -> list[str]:
    width = max(map(len, texts))
    return [text.rjust(width) for text in texts]
