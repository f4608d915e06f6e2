"""Tasks that each write one file. A file that exists is complete, so its task is not run again."""

import logging
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from kgmotif import progress
from kgmotif.errors import ClusterError, InputError, KgmotifError
from kgmotif.extras import require_extra
from kgmotif.files import remove_partials

if TYPE_CHECKING:
    from distributed import Client

Write = Callable[[Path], None]

_SECONDS_TO_CONNECT = 5
_MOST_WARNINGS = 1000

log = logging.getLogger(__name__)


def connect(address: str) -> "Client":
    """A client of the scheduler at this address, which does not become Dask's default."""
    require_extra("cluster", "A cluster")
    from distributed import Client

    # Given no address, Dask would start a cluster of its own, or take one from its settings.
    if not address.strip():
        raise InputError("The scheduler's address is empty. It looks like tcp://HOST:8786.")
    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise ClusterError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Give the address that "
            "`dask scheduler` prints, such as tcp://HOST:8786."
        ) from None


@cache
def _release() -> str:
    """The version, with a digest of the code, since installs from different commits share one."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    digest = sha256(b"".join(path.read_bytes() for path in sources))
    return f"{version('kgmotif')} (code {digest.hexdigest()[:8]})"


def key_of(*values: Any) -> str:
    """Part of a file's name, which changes with any of the values that the file is made from."""
    from dask.tokenize import tokenize

    return tokenize(_release(), *values, ensure_deterministic=True)[:16]


def folder_at(path: Path) -> Path:
    """The absolute path of a folder, which is made if it is missing."""
    try:
        path.mkdir(exist_ok=True)
    except FileExistsError:
        raise InputError(f"{path} is a file. A cluster writes to a folder.") from None
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}.") from None
    return path.resolve()


def write_missing(client: "Client", tasks: Mapping[Path, Write], description: str) -> None:
    """Have workers write each file that is not there yet. Dask repeats a lost worker's task.

    The files' names start with "part-".
    """
    from distributed import as_completed

    missing = [path for path in tasks if not path.exists()]
    n_done = len(tasks) - len(missing)
    if n_done:
        log.info(f"{description}: {n_done:,} of {len(tasks):,} parts are done already.")
    if missing and not client.nthreads():
        log.warning("The scheduler has no workers. Waiting for one: start it with `dask worker`.")
    release = _release()
    said = set()
    futures = [client.submit(_attempt, tasks[path], path, release, pure=False) for path in missing]
    try:
        with progress.task(description, len(futures)) as advance:
            for future in as_completed(futures, loop=client.loop):
                for warning in _warnings_of(future):
                    if warning not in said:
                        said.add(warning)
                        log.warning(warning)
                advance(1)
    except BaseException:
        if client.status == "running":
            client.cancel(futures)
        raise
    for folder in {path.parent for path in tasks}:
        # A listing, since NFS may go on denying a file that was looked for before it was made.
        expected = {path for path in missing if path.parent == folder}
        if not expected <= set(folder.iterdir()):
            raise _not_shared(folder)
        remove_partials(folder / "part-", "*")


def write_once(path: Path, write: Write) -> Path:
    """Like `write_missing`, for one file that this process writes."""
    if not path.exists():
        write(path)
    return path


def _warnings_of(future: Any) -> list[str]:
    """The warnings of a finished task. If it failed, this raises its error."""
    from distributed import KilledWorker

    again = "Run the job again, and it will go on from the finished parts."
    try:
        outcome: list[str] | Exception = future.result()
    except KilledWorker:
        raise ClusterError(
            f"Several workers died on one part, perhaps for lack of memory. {again}"
        ) from None
    except (CancelledError, OSError):
        raise ClusterError(f"The scheduler was lost, or it cancelled the job. {again}") from None
    except (ImportError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "deserialization" not in str(error):
            raise
        raise ClusterError(
            "The cluster cannot load kgmotif. Install the same version, with the extra `cluster`, "
            "for the scheduler and for all workers, and start them again."
        ) from None
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _attempt(write: Write, path: Path, release: str) -> list[str] | Exception:
    """Run a task on a worker, and give back its warnings.

    A user's mistake is given back too, since Dask would log a raised one with a traceback.
    """
    notes = BufferingHandler(_MOST_WARNINGS)
    thread = threading.get_ident()
    notes.addFilter(lambda note: note.thread == thread and note.levelno >= logging.WARNING)
    logging.getLogger("kgmotif").addHandler(notes)
    try:
        if _release() != release:
            raise ClusterError(
                f"A worker has kgmotif {_release()}. Install {release} on all machines."
            )
        if not path.parent.is_dir():
            raise _not_shared(path.parent)
        # BLAS rounds by its number of threads, and the local path gives it one. The limit stays,
        # since it is the whole process's, and other tasks may be running.
        threadpool_limits(1)
        write(path)
        return [note.getMessage() for note in notes.buffer]
    except (KgmotifError, OSError) as error:
        return error.with_traceback(None)
    finally:
        logging.getLogger("kgmotif").removeHandler(notes)


def _not_shared(folder: Path) -> ClusterError:
    return ClusterError(
        f"A worker does not see the folder {folder}. Use storage that all machines have "
        "under the same path."
    )
