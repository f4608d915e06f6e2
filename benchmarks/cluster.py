"""What each cluster job costs on simulated events, and an estimate for a billion (Linux).

It prints the tables of docs/cluster.md. The difference between two sizes gives the cost of one more
event, and shows which memory grows. Memory is the peak that a process owns: pages mapped from files
are left out, since the system drops them at need.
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
FIT, TRAINING_CORES = "`fit`, 4 epochs", 2
SHUFFLE = """
import sys, kgmotif as km
_, events, work, part_size, address = sys.argv
with km.Cluster(address, work, part_size=int(part_size)) as cluster:
    cluster.read(interactions=events)
"""


class Cost(NamedTuple):
    client_seconds: float
    worker_seconds: float
    disk_bytes: float
    client_bytes: int
    worker_bytes: int


def jobs(folder, size, part_size):
    """For each job, its command line but for the scheduler's address. Later jobs need earlier."""
    events, facts = Simulation(size).write(folder)
    data, work = ["--interactions", events, "--graph", facts], folder / "work"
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
    """On fresh workers, so that their memory is this job's."""

    def disk():
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())

    def of_children():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    with (
        tempfile.TemporaryDirectory() as scratch,
        dask_processes(Path(scratch), n_workers) as (address, started),
    ):
        workers = [psutil.Process(each.pid) for each in started]

        def totals():
            return np.array([of_children(), sum(sum(w.cpu_times()[:2]) for w in workers), disk()])

        before, peaks = totals(), np.zeros(1 + n_workers, np.int64)
        client = psutil.Popen([*map(str, line), address], stderr=subprocess.PIPE, text=True)
        while client.poll() is None:
            with suppress(psutil.NoSuchProcess):
                memories = [each.memory_info() for each in (client, *workers)]
                peaks = np.maximum(peaks, [each.rss - each.shared for each in memories])
            time.sleep(0.02)
        if client.returncode:
            sys.exit(client.stderr.read())
        return Cost(*(totals() - before), peaks[0], peaks[1:].max())


def costs_at(size, part_size, n_workers):
    with tempfile.TemporaryDirectory() as name:
        lines = jobs(Path(name), size, part_size)
        return {job: cost_of(line, Path(name), n_workers) for job, line in lines.items()}


def compile_kernels():
    """On one small cluster, since all processes share Numba's cache."""
    with tempfile.TemporaryDirectory() as name, dask_processes(Path(name), 1) as (address, _):
        for line in jobs(Path(name), Size(100, 500, 5000), 5000).values():
            subprocess.run([*map(str, line), address], check=True, capture_output=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs=2, default=[500_000, 2_000_000])
    parser.add_argument("--part-size", type=int, default=250_000)
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()
    compile_kernels()
    sizes = [Size(n * FULL.users // FULL.events, FULL.items, n) for n in given.events]
    small, large = (costs_at(size, given.part_size, given.workers) for size in sizes)
    measured, estimated, hours = [], [], {}
    for job in small:
        both = np.array([small[job], large[job]])
        # Where a cost does not grow, noise may make it seem to fall.
        an_event = ((both[1] - both[0])[:3] / (sizes[1].events - sizes[0].events)).clip(0)
        peaks = (", ".join(f"{peak / 1e6:,.0f}" for peak in pair) for pair in both.T[3:])
        measured.append([job, *(f"{each * 1e6:.1f}" for each in an_event[:2]), *peaks])
        whole = both[1, :3] + an_event * (BILLION - sizes[1].events)
        hours[job] = whole[:2] / 3600
        estimated.append([job, *(f"{each:.1f}" for each in hours[job]), f"{whole[2] / 1e9:.0f}"])
    markdown(
        f"Measured at {sizes[0].events:,} and {sizes[1].events:,} events, with {FULL.items:,} "
        f"items, {FULL.events // FULL.users} events a user, parts of {given.part_size:,} events "
        f"and {given.workers} workers",
        ["job", "client µs an event", "workers' µs an event", "client MB", "a worker's MB"],
        measured,
    )
    markdown(
        f"An estimate for a billion events of {BILLION * FULL.users / FULL.events / 1e6:.0f} "
        "million users",
        ["job", "client CPU hours", "workers' CPU hours", "disk GB"],
        estimated,
    )
    training = hours[FIT][0] / TRAINING_CORES
    print(f"\nOn its {TRAINING_CORES} cores, training would take {training:.0f} hours or more.")


if __name__ == "__main__":
    main()
