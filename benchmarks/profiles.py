"""Profiles of all ML-1M users on the papers' graph, beside pyfim's closed mining.

kgmotif's times start at the CSV files. pyfim is handed each user's transactions ready made.
"""

import tempfile
from pathlib import Path

from common import command, dataset, measured, report, timed
from peers import pyfim_closed, pyfim_input

import kgmotif as km

DESCRIPTION = dataset("ml-1m-papers")


def main():
    data = km.Dataset.read(DESCRIPTION)
    histories = data.interactions.histories
    transactions = pyfim_input(data)
    peer, expected = timed(lambda: pyfim_closed(transactions), warm_up=False)
    report("pyfim, closed", peer, "s")

    for method, target in (("chunking", 4), ("closed", 2)):
        seconds, profiles = timed(
            lambda method=method: km.mine_profiles(km.Dataset.read(DESCRIPTION), method=method)
        )
        report(f"{method} in Python, {profiles.n_patterns:,} patterns", seconds, "s")
        report("  times faster than pyfim", peer / seconds, at_least=target)
        with tempfile.TemporaryDirectory() as folder:
            arguments = ["profile", "--dataset", DESCRIPTION, "--all", "--method", method]
            arguments += ["-o", Path(folder) / "profiles.parquet"]
            seconds, _ = timed(command(*arguments))
            report(f"{method} as a whole command, to Parquet", seconds, "s")
            report("  times faster than pyfim", peer / seconds)
            report("  peak memory", measured(*arguments).gigabytes, "GB", at_most=1.5)

    # pyfim leaves out the pattern that all of a user's items share.
    sizes = histories.lengths
    found = sum((sets.counts < n).sum() for sets, n in zip(profiles.itemsets, sizes, strict=True))
    assert found == expected, (found, expected)


if __name__ == "__main__":
    main()
