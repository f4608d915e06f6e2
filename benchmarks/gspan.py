"""All frequent subgraphs of two sets of molecules, beside gBolt on the same cores.

Both start from the file. gBolt is the program inside the fast-gspan wheel; it is timed without
writing its patterns, and run once more to count them. `--quick` takes only the easy thresholds.
"""

import math
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from common import command, report, timed
from peers import gbolt

import kgmotif as km

EASY = {"compound422": [84, 42, 33], "nci1": [1793, 717, 359]}
HARD = {"compound422": [25, 21], "nci1": [150, 80]}
SLOW_SECONDS = 10
MAX_PATTERNS = 20_000_000


def gbolt_patterns(path, count, n_graphs):
    """How many patterns have each count and number of edges."""
    found = Counter()
    with tempfile.TemporaryDirectory() as folder:
        gbolt(path, count, n_graphs, "-d", "-o", Path(folder) / "out")
        for file in Path(folder).iterdir():
            for block in file.read_text().split("t # ")[1:]:
                found[int(block.split(maxsplit=3)[2]), block.count("\ne ")] += 1
    return found


def compare(path, count):
    """Check that both find the same patterns at one minimum count, and report their times."""

    def ours():
        return km.mine(
            km.Graph.read(path), min_count=count, method="all", max_patterns=MAX_PATTERNS
        )

    seconds, patterns = timed(ours)
    n_graphs = patterns.n_units
    sizes = patterns.found.sizes[patterns.order]
    found = Counter(zip(patterns.counts.tolist(), sizes.tolist(), strict=True))
    assert found == gbolt_patterns(path, count, n_graphs)
    runs = min(3, math.ceil(1 / seconds))
    peer, _ = timed(lambda: gbolt(path, count, n_graphs), runs, warm_up=False)
    report(f"{path.stem} at count {count}, {len(patterns):,} patterns: gBolt", peer, "s")
    report("  in Python", seconds, "s")
    report("  times faster than gBolt", peer / seconds, at_least=2)
    if peer >= SLOW_SECONDS:
        with tempfile.TemporaryDirectory() as folder:
            options = ["--method", "all", "--min-count", count, "--max-patterns", MAX_PATTERNS]
            whole = command("mine", path, *options, "-o", Path(folder) / "patterns.parquet")
            seconds, _ = timed(whole, runs=1, warm_up=False)
        report("  as a whole command, to Parquet", seconds, "s")
        report("  times faster than gBolt", peer / seconds, at_least=2)


def main():
    folder = Path(os.environ["KGMOTIF_DATA"]) / "gspan"
    for name, counts in EASY.items():
        for count in counts if "--quick" in sys.argv else counts + HARD[name]:
            compare(folder / f"{name}.gspan", count)


if __name__ == "__main__":
    main()
