"""Every feature through Python, the command line and HTTP, beside a peer or a floor.

small  ml-small, the music graph and compound422
large  ML-1M, doremus and nci1

A time is the median of the calls that fit in a second, after one more to warm up. A command is a
whole process, which starts from the files. Peers but gBolt are handed their input ready made.
The ratio is the row's first time over the peer's or the floor's.
"""

import argparse
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from common import markdown
from features import answering, cluster, fitting, loading, mining, rules, updating
from features.bench import DATASETS, Bench
from numba.core.event import install_recorder

PARTS = {
    part.__name__.removeprefix("features."): part
    for part in (loading, mining, rules, fitting, answering, cluster, updating)
}
SECONDS_A_TIMING = 1.0
MOST_CALLS = 200
# A call this long is timed once, unless it had to compile.
LONG_SECONDS = 5


def seconds_of(function):
    """The time of a call, measured as this module's docstring says."""

    def call():
        start = time.perf_counter()
        function()
        return time.perf_counter() - start

    with install_recorder("numba:compile") as compilations:
        first = call()
    if first > LONG_SECONDS and not compilations.buffer:
        return first
    times = [call()]
    while sum(times) < SECONDS_A_TIMING and len(times) < MOST_CALLS:
        times.append(call())
    return statistics.median(times)


def format_seconds(seconds):
    """A time in seconds or milliseconds, with at least two digits."""
    value, unit = (seconds, "s") if seconds >= 0.1 else (1000 * seconds, "ms")
    digits = f"{value:.0f}" if value >= 10 else f"{value:#.2g}".rstrip(".")
    return f"{digits} {unit}"


def row(feature):
    """The cells of one feature's row in the table."""
    interfaces = (feature.python, feature.command, feature.http)
    ours = [seconds_of(call) if call else None for call in interfaces]
    with feature.around_theirs():
        theirs = seconds_of(feature.theirs)
    ratio = next(filter(None, ours)) / theirs
    cells = [format_seconds(seconds) if seconds else "" for seconds in ours]
    shown = f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.2g}"
    return [feature.name, *cells, f"{feature.yardstick}: {format_seconds(theirs)}", shown]


def rows(size, options):
    """Yield the rows of the chosen parts at one size."""
    with ExitStack() as stack:
        folder = options.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / size).mkdir(parents=True, exist_ok=True)
        for store in (folder / size).rglob("*.sqlite*"):
            store.unlink()
        bench = Bench(size, folder / size, stack)
        for part in options.parts:
            for feature in PARTS[part].features(bench):
                if options.only in feature.name:
                    yield row(feature)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sizes", nargs="+", choices=DATASETS, default=DATASETS)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--only", default="", metavar="TEXT", help="features with this in the name")
    parser.add_argument("--folder", type=Path, help="where to keep the models between runs")
    options = parser.parse_args()
    headers = ["", "Python", "command", "HTTP", "peer or floor", "ratio"]
    for size in options.sizes:
        markdown(size, headers, rows(size, options))


if __name__ == "__main__":
    main()
