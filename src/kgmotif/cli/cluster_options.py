"""The options that send a command's work to a Dask cluster."""

import logging
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from kgmotif.cli.data_options import DataOptions
from kgmotif.cli.options import Format, options_in
from kgmotif.cli.output_options import OutputOptions
from kgmotif.cli.terminal import log
from kgmotif.errors import InputError

if TYPE_CHECKING:
    from kgmotif.cluster.cluster import Cluster
    from kgmotif.cluster.partitioned import PartitionedDataset

_OTHER_FORMATS = (".csv", ".jsonl", ".ndjson", ".txt")

_option = options_in("Cluster")


@dataclass(frozen=True)
class ClusterOptions:
    """Where a command runs: without a scheduler, on this machine."""

    scheduler: Annotated[
        str | None, _option("ADDRESS", "Run on Dask: tcp://HOST:8786. Tables then go to -o FOLDER.")
    ] = None
    work: Annotated[
        Path | None, _option("FOLDER", "Keep the shuffled events here, for other commands too.")
    ] = None
    part_size: Annotated[
        int | None, _option("N", "Events a worker takes at a time. By default a million.", ge=1)
    ] = None

    def __post_init__(self) -> None:
        if self.scheduler is None and (self.work or self.part_size):
            raise InputError("--work and --part-size need --scheduler ADDRESS.")

    @contextmanager
    def connected(self, output: Path) -> Iterator["Cluster"]:
        """A connection for one job.

        Without --work, its work folder is a temporary one, beside the output.
        """
        from kgmotif.cluster.cluster import Cluster

        work = self.work or Path(f"{output.resolve()}.kgmotif-work")
        size = {"part_size": self.part_size} if self.part_size else {}
        # Asked to stop, as by `kill` or a job queue, the client tidies up as it does for Ctrl-C.
        on_stop = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with Cluster(self.scheduler or "", work, **size) as cluster:
                # Dask would log a lost scheduler with a traceback, before the error that says so.
                logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
                yield cluster
        except BaseException:
            if self.work is None:
                _leave_work_folder(work)
            raise
        finally:
            signal.signal(signal.SIGTERM, on_stop)
        if self.work is None:
            shutil.rmtree(work, ignore_errors=True)
        log.info(f"Saved {output}.")


def _leave_work_folder(work: Path) -> None:
    """After a failure, remove an empty folder. The user did not ask for it, so say if it stays."""
    if any(path.is_file() for path in work.rglob("*")):
        log.warning(f"Kept {work} for a rerun. It holds users' events: if none follows, delete it.")
    else:
        shutil.rmtree(work, ignore_errors=True)


def parquet_folder(all_users: bool, options: OutputOptions) -> Path:
    """The folder that a cluster is to write a table to, checked before any work is done."""
    from kgmotif.cluster.output import check_output

    if not all_users:
        raise InputError("--scheduler is for --all users. One machine serves a few.")
    output = options.output_file
    is_other_format = options.format_ not in (None, Format.PARQUET)
    if output is None or is_other_format or output.suffix in _OTHER_FORMATS:
        raise InputError("A cluster writes a folder of Parquet files: give -o FOLDER.")
    check_output(output)
    return output


def read_on(cluster: "Cluster", options: DataOptions) -> "PartitionedDataset":
    """Like `DataOptions.read`, with the events left in partitions."""
    if options.dataset or options.store or not options.interactions:
        raise InputError("A cluster reads --interactions, and neither --dataset nor --store.")
    data = cluster.read(**options.sources())
    n_events = data.lengths.sum()
    n_users = len(data.outline.users)
    n_items = len(data.outline.items)
    log.info(f"Read {n_events:,} events, {n_users:,} users and {n_items:,} items.")
    return data
