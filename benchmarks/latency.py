"""Start-up and serving times, through the command line and in Python."""

import os
import tempfile
from itertools import cycle
from pathlib import Path

import polars as pl
from common import command, dataset, report, timed

import kgmotif as km


def start_up(folder):
    report("kgmotif --help", timed(command("--help"), runs=9)[0], "s", at_most=0.3)
    demo = command("demo", env=os.environ | {"NUMBA_CACHE_DIR": str(folder / "empty-cache")})
    report("first demo, with compilation", timed(demo, 1, warm_up=False)[0], "s", at_most=45)
    report("later demo", timed(demo)[0], "s", at_most=5)


def serving(name, folder):
    path = folder / "model.kgm"
    fit = command("fit", "--dataset", dataset(name), "-o", path)
    report(f"{name}: fit, whole command", timed(fit, 1, warm_up=False)[0], "s")
    one = command("recommend", path, "--user", "42")
    report("  recommend for one user, whole command", timed(one, runs=5)[0], "s", at_most=1)
    everyone = command("recommend", path, "--all", "-o", folder / "all.jsonl")
    report("  recommend for all with reasons, whole command", timed(everyone, 1)[0], "s")

    model = km.load(path)
    users, item = cycle(model.users), model.data.items[0]
    calls = {
        "recommend for one user, with reasons": lambda: model.recommend(next(users)),
        "explain": lambda: model.explain(next(users), item),
        "profile": lambda: model.profile(next(users)),
    }
    for what, call in calls.items():
        report(f"  {what}, in Python", 1000 * timed(call, runs=300)[0], "ms")
    seconds, table = timed(lambda: model.recommend(model.users, reasons=False))
    report("  recommend for all without reasons, in Python", seconds, "s")
    pairs = table.select("user", "item").sort(pl.col("item"))
    report(f"  score {len(pairs):,} pairs, in Python", timed(lambda: model.score(pairs))[0], "s")


def main():
    with tempfile.TemporaryDirectory() as folder:
        start_up(Path(folder))
        for name in ("ml-small-lean", "ml-1m-lean"):
            serving(name, Path(folder))


if __name__ == "__main__":
    main()
