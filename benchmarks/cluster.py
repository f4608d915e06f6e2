"""What each cluster job costs on simulated events, and an estimate for a billion (Linux).

Two sizes show which memory grows with the events. Memory is the peak that a process owns: pages
mapped from files are left out, since the system drops them at need. "Resident" includes them.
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
SHUFFLE = (
    "import sys, kgmotif as km; _, events, address, work = sys.argv\n"
    "with km.Cluster(address, work) as cluster: cluster.read(interactions=events)"
)


class Cost(NamedTuple):
    client_seconds: float
    worker_seconds: float
    client_bytes: int
    worker_bytes: int
    worker_resident_bytes: int
    disk_bytes: int


def jobs(folder, size):
    """For each job, its command line given the scheduler's address."""
    events, facts = Simulation(size).write(folder)
    data, work = ["--interactions", events, "--graph", facts], folder / "work"
    model = folder / "model.kgm"

    def command(*words):
        return lambda address: [*KGMOTIF, *words, "--scheduler", address, "--work", work]

    recommend = ("recommend", model, "--all", "-o")
    return {
        "shuffle": lambda address: [sys.executable, "-c", SHUFFLE, events, address, work],
        "profile": command("profile", *data, "--all", "-o", folder / "profiles"),
        # The number of epochs that a billion events get.
        "fit": command("fit", *data, "--model", "taste:epochs=4", "-o", model),
        "recommend --no-reasons": command(*recommend, folder / "plain", "--no-reasons"),
        "recommend": command(*recommend, folder / "lists"),
    }


def cost_of(job, folder, n_workers):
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

        before, peaks = totals(), np.zeros((1 + n_workers, 2), np.int64)
        client = psutil.Popen(list(map(str, job(address))), stderr=subprocess.PIPE, text=True)
        while client.poll() is None:
            with suppress(psutil.NoSuchProcess):
                memories = [each.memory_info() for each in (client, *workers)]
                peaks = np.maximum(peaks, [(m.rss - m.shared, m.rss) for m in memories])
            time.sleep(0.02)
        if client.returncode:
            sys.exit(client.stderr.read())
        *seconds, written = totals() - before
    return Cost(*seconds, peaks[0, 0], *peaks[1:].max(axis=0), written)


def costs_at(size, n_workers):
    with tempfile.TemporaryDirectory() as name:
        return {
            job: cost_of(line, Path(name), n_workers)
            for job, line in jobs(Path(name), size).items()
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[1_000_000, 4_000_000])
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()
    # Compiles the kernels.
    costs_at(Size(100, 500, 5000), 1)
    for events in sorted(given.events):
        size = Size(events * FULL.users // FULL.events, FULL.items, events)
        costs = costs_at(size, given.workers)
        headers = ["job", "client CPU s", "workers' CPU s", "client MB", "worker MB"]
        rows = [
            [job, *(round(each) for each in cost[:2]), *(round(each / 1e6) for each in cost[2:])]
            for job, cost in costs.items()
        ]
        markdown(f"Measured: {size}", [*headers, "worker resident MB", "disk MB"], rows)

    rows = []
    for job, cost in costs.items():
        seconds = np.array(cost[:2]) / events
        figures = *(seconds * 1e6), cost.disk_bytes / events, *(seconds * BILLION / 3600)
        rows.append([job, *(f"{figure:.1f}" for figure in figures)])
    markdown(
        "An event at the largest size (measured), and a billion at that cost (an estimate)",
        ["job", "client µs", "workers' µs", "disk bytes", "client CPU h", "workers' CPU h"],
        rows,
    )


if __name__ == "__main__":
    main()
