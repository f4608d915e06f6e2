"""Text for people: aligned tables on standard output, notes and progress on standard error."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from kgmotif import progress
from kgmotif.text import printable

_LONGEST_LAST_RULE = 60

log = logging.getLogger("kgmotif")


def aligned(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[str]:
    """A plain table. Unlike Rich's, it cuts nothing off and is quick for a million rows."""
    from rich.cells import cell_len

    rows = list(rows)
    is_number = [isinstance(cell, int | float) for cell in (rows[0] if rows else headers)]
    texts = [list(headers), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]

    def padded(text: str, width: int, to_the_right: bool) -> str:
        space = " " * (width - cell_len(text))
        return space + text if to_the_right else text + space

    rule_widths = [*widths[:-1], min(widths[-1], _LONGEST_LAST_RULE)]
    texts.insert(1, ["-" * width for width in rule_widths])
    return ["  ".join(map(padded, row, widths, is_number)).rstrip() for row in texts]


def _cell(value: Any) -> str:
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
    return "" if value is None else printable(str(value))


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage()), file=sys.stderr)


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's notes, and its progress if a person is watching."""
    notes = _Notes()
    level = log.level
    log.addHandler(notes)
    log.setLevel(logging.INFO)
    try:
        with progress.displayed(_Bars().task if sys.stderr.isatty() else None):
            yield
    finally:
        log.removeHandler(notes)
        log.setLevel(level)


class _Bars:
    """Progress bars. Nested tasks share one display, which is gone when the outermost ends."""

    _bars: Any = None

    @contextmanager
    def task(self, description: str, total: int | None) -> Iterator[progress.Advance]:
        from rich.console import Console
        from rich.progress import Progress

        if self._bars is None:
            # Results may pass the bars only on their way to the same screen.
            shares_screen = sys.stdout.isatty()
            console = Console(stderr=True)
            self._bars = Progress(console=console, transient=True, redirect_stdout=shares_screen)
        self._bars.start()
        task = self._bars.add_task(description, total=total)
        try:
            yield lambda steps: self._bars.advance(task, steps)
        finally:
            self._bars.remove_task(task)
            if not self._bars.tasks:
                self._bars.stop()
