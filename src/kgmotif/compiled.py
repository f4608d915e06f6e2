"""Compiled functions and the threads that run them.

Kernels release the GIL and run on a plain thread pool, rather than through Numba's `prange`.
They compile faster that way, are safe to call from a server's threads, and return to Python
between parts, where progress is shown and Ctrl-C is heard.

To step through kernels in a debugger, set `NUMBA_DISABLE_JIT=1`: they then run as plain Python.
"""

import inspect
import logging
import sys
import threading
import zlib
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic, is_jitted
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from kgmotif import progress
from kgmotif.arrays import Bool, Indices, Int32

Function = TypeVar("Function", bound=Callable[..., Any])
Part = TypeVar("Part")
Result = TypeVar("Result")
Scalar = TypeVar("Scalar", bound=np.generic)

_blas_limits: list[Any] = []
_blas_lock = threading.RLock()


def kernel(function: Function) -> Function:
    """Decorate a function to be compiled on first use, and cached on disk."""
    return _cached(function)


def bare_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to its arrays."""
    return _cached(function, _nrt=False)


def subroutine(function: Function) -> Function:
    """A bare kernel that only kernels call. It compiles sooner, and is cached within them."""
    return _within_kernels(function)


def inlined(function: Function) -> Function:
    """A subroutine that costs no call, however many arrays it takes."""
    return _within_kernels(function, forceinline=True)


def float_kernel(function: Function) -> Function:
    """A kernel whose floating-point sums may be reordered, so that they vectorise."""
    return _cached(function, fastmath={"reassoc", "contract", "arcp", "nsz"})


def _within_kernels(function: Function, **options: Any) -> Function:
    options |= {"error_model": "numpy", "_nrt": False}
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options, **wrappers)(function))


def _cached(function: Function, **options: Any) -> Function:
    # Numba's cache notices edits only to the kernel's own file, and outlives an upgrade by pip.
    # It names its files after this.
    function.__qualname__ += f"_{_digest_of_imports(inspect.getmodule(function)):08x}"
    # The C wrapper is for passing a kernel as a value, which none is. It takes time to compile.
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Numba can write to none of its folders, as in a read-only container.
        _warn_once_of_no_cache()
        return cast(Function, numba.njit(**options)(function))


@cache
def _digest_of_imports(module: ModuleType) -> int:
    """A checksum of what a module's kernels can take from other files of the package.

    That is constants, other kernels and named tuples.
    """
    package = module.__name__.partition(".")[0]
    values = vars(module).values()
    parts: list[object] = [value for value in values if isinstance(value, int | float)]
    # Numba fails to read a cache that names a tuple which is gone, before it finds it stale.
    parts += [name for name, value in vars(module).items() if hasattr(value, "_fields")]
    for value in values:
        if is_jitted(value) or inspect.ismodule(value) or hasattr(value, "_fields"):
            home = inspect.getmodule(value)
            if home and home is not module and home.__name__.startswith(f"{package}."):
                source = Path(inspect.getfile(home)).read_bytes()
                parts += [zlib.crc32(source), _digest_of_imports(home)]
    return zlib.crc32(repr(parts).encode())


@cache
def _warn_once_of_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "Compiled code cannot be kept, so every run compiles anew."
        " Set NUMBA_CACHE_DIR to a writable folder."
    )


@kernel
def with_room(array: NDArray[Scalar], size: int) -> NDArray[Scalar]:
    """`array`, or a larger copy if it holds fewer than `size` values."""
    if size <= len(array):
        return array
    larger = np.empty(2 * size, array.dtype)
    for index in range(len(array)):
        larger[index] = array[index]
    return larger


@bare_kernel
def contains(ascending: Int32, value: int) -> bool:
    """Whether a sorted array holds the value."""
    return place_of(ascending, value) >= 0


@bare_kernel
def place_of(ascending: Int32, value: int) -> int:
    """The position of the value in a sorted array, or -1 if it is absent."""
    low = 0
    span = len(ascending)
    while span > 1:
        half = span >> 1
        # Multiplying avoids a branch, which the processor would mispredict half the time.
        low += half * (ascending[low + half] <= value)
        span -= half
    return low if span > 0 and ascending[low] == value else -1


def sorted_order(*keys: Indices) -> Int32:
    """The stable order by the first key, then the next. Keys are indices, so they are counted."""
    order = np.arange(len(keys[0]), dtype=np.int32)
    for key in reversed(keys):
        order = _by_counting(order, np.ascontiguousarray(key, np.int32), int(key.max(initial=0)))
    return order


@kernel
def _by_counting(order: Int32, keys: Int32, highest: int) -> Int32:
    """One pass of a stable counting sort: `order` rearranged by `keys`."""
    starts = np.zeros(highest + 2, np.int32)
    result = np.empty(len(order), np.int32)
    for key in keys:
        starts[key + 1] += 1
    for key in range(highest):
        starts[key + 1] += starts[key]
    for index in order:
        result[starts[keys[index]]] = index
        starts[keys[index]] += 1
    return result


def _popcount_in_python(word: np.uint64) -> int:
    return int(word).bit_count()


def _popcount_instruction(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


popcount: Callable[[np.uint64], int] = (
    _popcount_in_python if numba.config.DISABLE_JIT else intrinsic(_popcount_instruction)
)
"""The number of set bits, as one instruction. Only kernels can call it."""


def thread_count() -> int:
    """How many threads to run: one for each usable core, or `NUMBA_NUM_THREADS`."""
    return int(numba.config.NUMBA_NUM_THREADS)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread within the block.

    The limit is the whole process's, and threads and iterators may leave it in any order.
    So each undoes the latest limit instead of its own, and the last to leave undoes the first.
    """
    with _blas_lock:
        _blas_limits.append(_thread_pools(len(sys.modules)).limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_lock:
            _blas_limits.pop().restore_original_limits()


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """The loaded libraries' pools. Finding them takes milliseconds, and only an import adds one."""
    return ThreadpoolController()


def stop_flag() -> Bool:
    """A flag for long kernels to poll, as `stop[0]`, since Python cannot interrupt them."""
    return np.zeros(1, np.bool_)


@contextmanager
def stoppable_pool(stop: Bool) -> Iterator[ThreadPoolExecutor]:
    """Threads whose work ends with the block: Ctrl-C or an error sets `stop`."""
    with ThreadPoolExecutor(thread_count()) as pool:
        try:
            yield pool
        finally:
            stop[0] = True
            pool.shutdown(cancel_futures=True)


def finished(futures: Collection[Future[Result]]) -> set[Future[Result]]:
    """Wait until at least one of the futures is done, and return those that are."""
    while True:
        # In short spells, because Ctrl-C does not always end a longer wait.
        done = wait(futures, timeout=0.1, return_when=FIRST_COMPLETED).done
        if done:
            return done


def in_threads(
    function: Callable[[Part], Result],
    parts: Sequence[Part],
    description: str,
    stop: Bool | None = None,
) -> Generator[Result, None, None]:
    """Yield `function(part)` in order. Only a few results are held at a time.

    If a part can take long, `function` should poll `stop`.
    """
    if len(parts) == 1 and stop is None:
        yield function(parts[0])
        return
    running: deque[Future[Result]] = deque()
    stop = stop_flag() if stop is None else stop
    # The cores are all in use, so BLAS must start no threads of its own.
    with (
        one_blas_thread(),
        stoppable_pool(stop) as pool,
        progress.task(description, len(parts)) as advance,
    ):
        for index, part in enumerate(parts):
            running.append(pool.submit(function, part))
            is_last = index + 1 == len(parts)
            may_keep_running = 0 if is_last else 2 * thread_count()
            while len(running) > may_keep_running:
                oldest = running.popleft()
                finished([oldest])
                yield oldest.result()
                advance(1)


def slices(length: int, size: int) -> list[slice]:
    """`range(length)` cut into parts of at most `size`; one empty part if there is nothing."""
    return [slice(start, min(start + size, length)) for start in range(0, max(length, 1), size)]
