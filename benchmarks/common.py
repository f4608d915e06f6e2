"""What the benchmarks share. They read real data from the folder in KGMOTIF_DATA."""

import statistics
import subprocess
import sys
import time
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

DATASETS = Path(__file__).parent / "datasets"
KGMOTIF = [sys.executable, "-m", "kgmotif"]


def dataset(name):
    """The path of one of the data set descriptions in `datasets`."""
    return DATASETS / f"{name}.toml"


def matrix(rows, n_columns):
    """Ragged rows as a sparse matrix of ones."""
    ones = np.ones(len(rows.values), np.float32)
    columns = rows.values.copy()
    return csr_array((ones, columns, rows.offsets.astype(np.int32)), (rows.n_rows, n_columns))


def timed(function, runs=3, warm_up=True):
    """The median seconds of `runs` calls, and the last result."""
    if warm_up:
        function()
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def command(*arguments, env=None):
    """A function that runs the command line as a whole process."""
    line = [*KGMOTIF, *map(str, arguments)]
    return lambda: subprocess.run(line, check=True, capture_output=True, env=env)


class Cost(NamedTuple):
    """The wall time, the CPU time and the peak memory of a process."""

    seconds: float
    cpu_seconds: float
    gigabytes: float


def measured(*arguments):
    """The time and the peak resident memory of one run of the command line (Linux)."""
    # A child inherits its parent's peak, so a small process stands between.
    measure = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    line = [sys.executable, "-c", measure, *KGMOTIF, *map(str, arguments)]
    start = time.monotonic()
    ran = subprocess.run(line, capture_output=True, text=True)
    if ran.returncode:
        sys.exit(ran.stderr)
    cpu_seconds, kibibytes = map(float, ran.stdout.split())
    return Cost(time.monotonic() - start, cpu_seconds, kibibytes * 1024 / 1e9)


def report(what, value, unit="", *, at_least=None, at_most=None):
    """Print a figure, and whether it meets its target if it has one."""
    verdict = ""
    if at_least is not None:
        verdict = f"{'meets' if value >= at_least else 'MISSES'} {at_least} or more"
    if at_most is not None:
        verdict = f"{'meets' if value <= at_most else 'MISSES'} {at_most} or less"
    print(f"{what:<68}{value:>10.4g} {unit:<4}{verdict}".rstrip(), flush=True)


def markdown(title, headers, rows):
    """Print a Markdown table, each row as soon as it is known."""

    def cell(value):
        if isinstance(value, float):
            return f"{value:.3f}"
        return f"{value:,}" if isinstance(value, int) else value

    print(f"\n{title}\n")
    for row in chain([headers, ["---"] * len(headers)], rows):
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
