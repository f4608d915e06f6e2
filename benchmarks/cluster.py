"""What each cluster job costs on simulated events, and an estimate for a billion (Linux).

It prints the cluster's tables of docs/background/timings.md. The difference between two sizes gives
the cost of one more event, and shows which memory grows. Memory is the peak that a process owns:
pages mapped from files are left out, since the system drops them at need.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from common import KGMOTIF, markdown
from dask_processes import dask_processes
from simulated import FULL, Simulation, Size

BILLION = 10**9
FIT = "`fit`, 4 epochs"
SHUFFLE = """
import sys, kgmotif as km
_, events, work, part_size, address = sys.argv
with km.Cluster(address, work, part_size=int(part_size)) as cluster:
    cluster.read(interactions=events)
"""


class Cost(NamedTuple):
    """What one job used: CPU time, disk, and the peak memory of the client and of a worker."""

    client_seconds: float
    worker_seconds: float
    disk_bytes: float
    client_bytes: int
    worker_bytes: int

    @property
    def totals(self):
        """The costs that add up over events: both CPU times, and the disk."""
        return np.array([self.client_seconds, self.worker_seconds, self.disk_bytes])


def jobs(folder, size, part_size):
    """For each job, its command line but for the scheduler's address. Later jobs need earlier."""
    events, facts = Simulation(size).write(folder)
    data = ["--interactions", events, "--graph", facts]
    work = folder / "work"
    model = folder / "model.kgm"

    def command(*words):
        return [*KGMOTIF, *words, "--work", work, "--part-size", part_size, "--scheduler"]

    recommend = ("recommend", model, "--all", "-o")
    return {
        "the shuffle": [sys.executable, "-c", SHUFFLE, events, work, part_size],
        "`profile` from data": command("profile", *data, "--all", "-o", folder / "profiles"),
        # The number of epochs that a billion events get.
        FIT: command("fit", *data, "--model", "taste:epochs=4", "-o", model),
        "`recommend --no-reasons`": command(*recommend, folder / "plain", "--no-reasons"),
        "`recommend`": command(*recommend, folder / "lists"),
    }


def cost_of(line, folder, n_workers):
    """The `Cost` of a command line. The workers are new, so that their memory is this job's."""

    def disk_bytes():
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())

    def client_seconds():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    with (
        tempfile.TemporaryDirectory() as scratch,
        dask_processes(Path(scratch), n_workers) as (address, started),
    ):
        workers = [psutil.Process(worker.pid) for worker in started]

        def totals():
            worker_seconds = sum(sum(worker.cpu_times()[:2]) for worker in workers)
            return np.array([client_seconds(), worker_seconds, disk_bytes()])

        before = totals()
        peaks = np.zeros(1 + n_workers, np.int64)
        client = psutil.Popen([*map(str, line), address], stderr=subprocess.PIPE, text=True)
        while client.poll() is None:
            with suppress(psutil.NoSuchProcess):
                memories = [process.memory_info() for process in (client, *workers)]
                peaks = np.maximum(peaks, [memory.rss - memory.shared for memory in memories])
            time.sleep(0.02)
        if client.returncode:
            sys.exit(client.stderr.read())
        return Cost(*(totals() - before), peaks[0], peaks[1:].max())


def costs_at(size, part_size, n_workers):
    """The `Cost` of each job on simulated data of one size."""
    with tempfile.TemporaryDirectory() as name:
        lines = jobs(Path(name), size, part_size)
        return {job: cost_of(line, Path(name), n_workers) for job, line in lines.items()}


def compile_kernels():
    """Run every job once on a small cluster, since all processes share Numba's cache."""
    with tempfile.TemporaryDirectory() as name, dask_processes(Path(name), 1) as (address, _):
        for line in jobs(Path(name), Size(100, 500, 5000), 5000).values():
            subprocess.run([*map(str, line), address], check=True, capture_output=True)


def megabytes(*peaks):
    return ", ".join(f"{peak / 1e6:,.0f}" for peak in peaks)


def print_tables(sizes, small, large, options):
    """Print the costs measured at two sizes, and what they suggest for a billion events."""
    measured = []
    estimated = []
    for job in small:
        growth = (large[job].totals - small[job].totals) / (sizes[1].events - sizes[0].events)
        # Where a cost does not grow, noise may make it seem to fall.
        per_event = growth.clip(0)
        microseconds = [f"{seconds * 1e6:.1f}" for seconds in per_event[:2]]
        client_peaks = megabytes(small[job].client_bytes, large[job].client_bytes)
        worker_peaks = megabytes(small[job].worker_bytes, large[job].worker_bytes)
        measured.append([job, *microseconds, client_peaks, worker_peaks])
        whole = large[job].totals + per_event * (BILLION - sizes[1].events)
        *seconds, disk_bytes = whole
        cpu_hours = [f"{value / 3600:.1f}" for value in seconds]
        estimated.append([job, *cpu_hours, f"{disk_bytes / 1e9:.0f}"])
    markdown(
        f"Measured at {sizes[0].events:,} and {sizes[1].events:,} events, with {FULL.items:,} "
        f"items, {FULL.events // FULL.users} events a user, parts of {options.part_size:,} events "
        f"and {options.workers} workers",
        ["job", "client µs an event", "workers' µs an event", "client MB", "a worker's MB"],
        measured,
    )
    markdown(
        f"An estimate for a billion events of {BILLION * FULL.users / FULL.events / 1e6:.0f} "
        "million users",
        ["job", "client CPU hours", "workers' CPU hours", "disk GB"],
        estimated,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs=2, default=[500_000, 2_000_000])
    parser.add_argument("--part-size", type=int, default=250_000)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    compile_kernels()
    sizes = [Size(n * FULL.users // FULL.events, FULL.items, n) for n in options.events]
    small, large = (costs_at(size, options.part_size, options.workers) for size in sizes)
    print_tables(sizes, small, large, options)


if __name__ == "__main__":
    main()
