"""Progress of long jobs. The library is silent until an interface installs a display."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def task(description: str, total: int | None) -> AbstractContextManager[Advance]:
    """Open a task of `total` steps; call the result with each number of steps done."""
    display = _display.get()
    return display(description, total) if display else nullcontext(lambda steps: None)


@contextmanager
def displayed(display: Display | None) -> Iterator[None]:
    """Show the tasks that are opened within the block on this display."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
