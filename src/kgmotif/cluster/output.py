"""A table as a folder of Parquet parts, which no reader can open until all of them are there."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from kgmotif.cluster.tasks import folder_at, write_missing
from kgmotif.errors import InputError
from kgmotif.files import replacing

if TYPE_CHECKING:
    from distributed import Client

# Not Parquet, but named like a part and sorted first. Readers skip markers such as `_SUCCESS`.
_UNFINISHED = "part-0-UNFINISHED.parquet"
_EXPLANATION = "kgmotif has not finished this folder. If its job has stopped, run it again.\n"


def check_output(folder: Path, parts: str = "part-*-of-*.parquet") -> None:
    """Refuse a folder that holds anything but parts whose names match this pattern."""
    if not folder.absolute().parent.is_dir():
        raise InputError(f"Cannot write {folder}: the folder {folder.parent} does not exist.")
    if folder.is_file():
        raise InputError(f"{folder} is a file. A cluster writes to a folder.")
    for path in sorted(folder.glob("[!.]*")):
        if path.name != _UNFINISHED and not path.match(parts):
            raise InputError(
                f"{folder} holds {path.name}, which was not made from these inputs and "
                "settings. Name a new folder, or empty this one."
            )


def write_parts(
    client: "Client",
    parts: Sequence[Callable[[], pl.DataFrame]],
    output: Path,
    key: str,
    description: str,
) -> list[Path]:
    """Have workers make and write the parts that are missing. `key` tells what they are made of."""
    ending = f"-of-{len(parts):05}-{key}.parquet"
    check_output(output, f"part-*{ending}")
    folder = folder_at(output)
    tasks = {folder / f"part-{n:05}{ending}": partial(_save, make) for n, make in enumerate(parts)}
    if not all(path.exists() for path in tasks):
        with replacing(folder / _UNFINISHED) as file:
            file.write(_EXPLANATION.encode())
    write_missing(client, tasks, description)
    # The worker of a stopped job, with other settings, may have finished its part meanwhile.
    check_output(output, f"part-*{ending}")
    (folder / _UNFINISHED).unlink(missing_ok=True)
    return list(tasks)


def _save(make: Callable[[], pl.DataFrame], path: Path) -> None:
    table = make()
    with replacing(path) as file:
        table.write_parquet(file)
