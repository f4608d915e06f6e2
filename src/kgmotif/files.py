"""Writing a file so that a failed run leaves the old one."""

import glob
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from kgmotif.errors import InputError

PathLike = str | os.PathLike[str]

# How much of a name its partial file takes, so that this too fits the file system.
_NAME_LENGTH = 50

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
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def remove_partials(path: PathLike, rest: str = "") -> None:
    """Remove what killed processes had written of a file. A `replacing` still at work would fail.

    Args:
        rest: A glob pattern for the rest of the name, to do so for many files.
    """
    target = Path(path).resolve()
    name = glob.escape(target.name[:_NAME_LENGTH]) + rest
    for partial in target.parent.glob(f".{name}.????????.partial"):
        partial.unlink(missing_ok=True)
