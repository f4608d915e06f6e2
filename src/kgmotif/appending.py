"""Concatenation that takes time for what is added, and not for what is there already.

What is given never changes, so those who hold it are not disturbed.
"""

import threading
from typing import Any, TypeVar, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgmotif.arrays import Ragged

Rows = TypeVar("Rows")

_SPARE_SHARE = 0.25

_claiming = threading.Lock()


class _Room(np.ndarray[Any, Any]):
    """Memory whose first rows are in use. The system provides the others once they are written."""

    n_used: int


def appended(first: Rows, second: Rows) -> Rows:
    """The rows of both: of arrays, of series, of `Ragged` rows, or of each field of named tuples.

    >>> appended(Ragged.of([np.array([7])]), Ragged.of([np.array([8, 9])])).lengths
    array([1, 2])
    """
    joined: Any
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        joined = _appended_array(first, second)
    elif isinstance(first, pl.Series) and isinstance(second, pl.Series):
        joined = _appended_series(first, second)
    elif isinstance(first, Ragged) and isinstance(second, Ragged):
        offsets = _appended_array(first.offsets, second.offsets[1:] + first.offsets[-1])
        joined = Ragged(offsets, _appended_array(first.values, second.values))
    else:
        fields = zip(cast(Any, first), cast(Any, second), strict=True)
        joined = type(first)(*(appended(*both) for both in fields))
    return cast(Rows, joined)


def empty_with_room(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """An array to be filled, to which rows can then be `appended` without a copy."""
    n_rows, *others = shape
    room = _Room((n_rows + int(_SPARE_SHARE * n_rows), *others), dtype)
    room.n_used = n_rows
    return np.ndarray(shape, dtype, buffer=room)


def _appended_array(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    if len(second) == 0:
        return first
    size = len(first) + len(second)
    room = _claimed(first, size)
    if room is None:
        array = empty_with_room((size, *first.shape[1:]), first.dtype)
        array[: len(first)] = first
    else:
        array = np.ndarray((size, *first.shape[1:]), first.dtype, buffer=room)
    array[len(first) :] = second
    return array


def _claimed(array: NDArray[Any], size: int) -> _Room | None:
    """The array's room, now in use up to `size`. None if it is too small, or another has grown."""
    room = array.base
    if not isinstance(room, _Room) or size > len(room):
        return None
    with _claiming:
        if room.n_used != len(array):
            return None
        room.n_used = size
    return room


def _appended_series(first: pl.Series, second: pl.Series) -> pl.Series:
    """It has two chunks at most, since Polars is slow with many."""
    head, *others = first.get_chunks()
    tail = pl.concat([*others, second], rechunk=True)
    return pl.concat([head, tail], rechunk=len(tail) > len(head))
