"""Writing a file so that a failed run leaves the old one."""

import glob
import os
import secrets
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from kgmotif.errors import InputError

PathLike = str | os.PathLike[str]

# How much of a name its partial file takes, so that this too fits the file system.
_NAME_LENGTH = 50
# What `kill` sends, and a terminal that closes. Windows lacks the second.
_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]

_is_input: ContextVar[dict[Path, bool] | None] = ContextVar("is_input", default=None)


@contextmanager
def guarding_inputs() -> Iterator[None]:
    """Within this, no file can be both read and replaced."""
    token = _is_input.set({})
    try:
        yield
    finally:
        _is_input.reset(token)


def claim_input(path: PathLike, is_input: bool = True) -> None:
    """Note that a file is read, or else written. Within `guarding_inputs`, it cannot be both."""
    claims = _is_input.get()
    if claims is not None and claims.setdefault(Path(path).resolve(), is_input) != is_input:
        raise InputError(f"{path} is also an input. Give the output a name of its own.")


def check_writable(path: PathLike) -> None:
    """Fail before a long job, rather than after it, if its result has nowhere to go."""
    path = Path(path)
    claim_input(path, is_input=False)
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if not _is_stream(path) and not os.access(path.resolve().parent, os.W_OK):
        raise InputError(f"Cannot write {path}: its folder is read-only.")


def _is_stream(path: Path) -> bool:
    """A pipe or a device such as /dev/null must be written to, not replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only when it is complete and on disk."""
    check_writable(path)
    if _is_stream(Path(path)):
        with Path(path).open("wb") as file:
            yield file
        return
    target = Path(path).resolve()
    partial = target.with_name(f".{target.name[:_NAME_LENGTH]}.{secrets.token_hex(4)}.partial")
    remove_partials(target)
    with tidying_up_when_stopped():
        try:
            with partial.open("xb") as file:
                with suppress(OSError):  # Some network file systems have no locks.
                    _lock(file)
                if target.exists():
                    shutil.copymode(target, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def tidying_up_when_stopped() -> Iterator[None]:
    """Within this, `kill` raises `SystemExit`, so that `finally` blocks run.

    It is not set for a whole program, because Python hears of a signal only between native calls,
    and some of those take minutes. A program's own handlers stay.
    """
    is_main = threading.current_thread() is threading.main_thread()
    taken = [each for each in _STOP_SIGNALS if is_main and signal.getsignal(each) == signal.SIG_DFL]
    for each in taken:
        signal.signal(each, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for each in taken:
            signal.signal(each, signal.SIG_DFL)


def remove_partials(path: PathLike, rest: str = "") -> None:
    """Remove what `kill -9` or a crash left of a file, but not what is still being written.

    Args:
        path: The file whose partial copies are to go.
        rest: A glob pattern for the rest of the name, to do so for many files.
    """
    target = Path(path).resolve()
    name = glob.escape(target.name[:_NAME_LENGTH]) + rest
    for partial in target.parent.glob(f".{name}.????????.partial"):
        with suppress(OSError):
            with partial.open("r+b") as file:
                _lock(file)
            partial.unlink()


def _lock(file: BinaryIO) -> None:
    """Hold a file until it is closed, or raise `OSError` if another holds it.

    Windows needs no lock, as it refuses to remove an open file.
    """
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
