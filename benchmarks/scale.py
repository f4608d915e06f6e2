"""Time and memory of the command line on large and on awkward data, all of it simulated.

full     26 million ratings, 270,000 users and 45,000 films
tenfold  the size of ML-1M, and ten times that
items    a million items, also served; with --reuse, only the answers of a model that is fitted
user     one user with 100,000 events
hub      a value and an item with a million edges each
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from common import measured, report
from server_process import Served
from simulated import FULL, ML_1M, Simulation, Size

# Not "0", which is taken for all guests where it has far more events than the others.
USER = "1"
N_REQUESTS = 200
N_POSTS = 30
HISTORY_LENGTH = 20


def run(what, *arguments):
    """Run the command line once, and print and return its cost."""
    cost = measured(*arguments)
    figures = f"{cost.seconds:9.1f} s {cost.cpu_seconds:9.1f} CPU s {cost.gigabytes:7.2f} GB"
    print(f"  {what:<44}{figures}", flush=True)
    return cost


class Trial:
    """One data set in a folder, and the model that is fitted on it."""

    def __init__(self, title, events, facts, options):
        print(f"{title}: {len(events):,} events, {len(facts):,} triples", flush=True)
        self.folder = options.folder / title.replace(" ", "-")
        self.options = options
        self.folder.mkdir(parents=True, exist_ok=True)
        self.model = self.folder / "model.kgm"
        self.events = self.folder / f"events.{options.format}"
        self.facts = self.folder / f"facts.{options.format}"
        for table, path in ((events, self.events), (facts, self.facts)):
            getattr(table, f"write_{options.format}")(path)

    def fit(self):
        data = ["--interactions", self.events, "--graph", self.facts]
        return run("fit", "fit", *data, "--model", self.options.model, "-o", self.model)

    def recommend_all(self, *more):
        arguments = [self.model, "--all", *more, "-o", self.folder / "lists.parquet"]
        return run(" ".join(["recommend --all", *more]), "recommend", *arguments)

    def ask(self, item="1"):
        run("recommend", "recommend", self.model, "--user", USER)
        run("explain", "explain", self.model, "--user", USER, "--item", item)
        run("profile", "profile", self.model, "--user", USER)
        run("similar", "similar", self.model, "--item", item)


def tables(size):
    """The simulated events and facts of one size."""
    simulation = Simulation(size)
    return pl.concat(simulation.events()), simulation.facts()


def full(options):
    """Fit and ask at the size of the full MovieLens."""
    trial = Trial("full size", *tables(FULL), options)
    cost = trial.fit()
    report("  fit", cost.seconds / 60, "min", at_most=10)
    report("  fit", cost.gigabytes, "GB", at_most=8)
    trial.ask()
    trial.recommend_all("--no-reasons")
    trial.recommend_all()


def tenfold(options):
    """Compare fitting at the size of ML-1M and at ten times that."""
    small, large = (
        Trial(f"{factor} times ML-1M", *tables(ML_1M.times(factor)), options).fit()
        for factor in (1, 10)
    )
    report("  times as long", large.seconds / small.seconds, at_most=12)
    report("  memory", large.gigabytes, "GB", at_most=4)


def items(options):
    """Fit and ask with a million items."""
    size = Size(users=100_000, items=1_000_000, events=3_000_000)
    model = options.reuse
    if model is None:
        trial = Trial("a million items", *tables(size), options)
        trial.fit()
        trial.ask()
        model = trial.model
    costs = [measured("recommend", model, "--user", USER) for _ in range(5)]
    seconds = statistics.median(cost.seconds for cost in costs)
    report("  a command's first answer, median of 5", seconds, "s", at_most=3)
    with (
        tempfile.TemporaryDirectory() as folder,
        Served(model, "--workers", 1, "--store", Path(folder) / "posts.sqlite") as server,
        server.client() as client,
    ):
        served(client, size)
        posted(client)


def milliseconds(client, *requests):
    """How long these requests take, one after another, and the last answer."""
    start = time.perf_counter()
    for request in requests:
        status, answer = client.ask(*request)
        assert status == 200, answer
    return 1000 * (time.perf_counter() - start), answer


def report_times(what, times, at_most):
    report(f"  {what}, median", np.median(times), "ms", at_most=at_most)
    report(f"  {what}, p95", np.quantile(times, 0.95), "ms")


def served(client, size):
    """Top 10s with reasons. Most users' visits are over, and a history's is going on."""
    random = np.random.default_rng(0)
    users = random.choice(size.users, N_REQUESTS, replace=False)
    asked = [("GET", f"/api/users/{user}/recommendations") for user in users]
    report_times("a user's top 10", [milliseconds(client, each)[0] for each in asked], 25)
    histories = random.choice(size.items, (N_REQUESTS, HISTORY_LENGTH)).astype(str).tolist()
    asked = [("POST", "/api/recommendations", {"history": history}) for history in histories]
    report_times("a history's top 10", [milliseconds(client, each)[0] for each in asked], 25)


def posted(client):
    """Each item is posted, and then the whole catalogue is ranked for a user, with reasons."""
    times = []
    for number in range(N_POSTS + 1):
        actors = [f"actor-{number}", f"newcomer-{number}"]
        facts = {"genre": "genre-1", "director": f"director-{number}", "actor": actors}
        item = {"item": f"new-{number}", "label": f"New film {number}", "facts": facts}
        ranking = ("GET", f"/api/users/{number}/recommendations")
        times.append(milliseconds(client, ("POST", "/api/items", [item]), ranking)[0])
        scoring = {"user": USER, "items": [item["item"]]}
        assert len(milliseconds(client, ("POST", "/api/scores", scoring))[1]) == 1
    report_times("an item, posted and ranked", times[1:], 50)
    report("  the server's first post", times[0], "ms")


def user(options):
    """Fit and ask with one user who has 100,000 events."""
    size = Size(users=10_000, items=150_000, events=400_000)
    events, facts = tables(size)
    chosen = np.random.default_rng(0).permutation(size.items)[:100_000]
    # The ratings and times are borrowed from other events.
    heavy = events.head(len(chosen)).with_columns(user=int(USER), item=chosen).cast(events.schema)
    events = pl.concat([heavy, events.filter(pl.col("user") != int(USER))])
    trial = Trial("a heavy user", events, facts, options)
    trial.fit()
    trial.ask()


def hub(options):
    """Fit, ask and mine with hubs in the graph.

    A million items, most with no events, share a language and follow the most popular one.
    """
    events, facts = tables(ML_1M.times(0.5))
    first = str(events["item"].mode().min())
    every = pl.select(subject=pl.int_range(1_000_000).cast(pl.String))
    stated = [
        every.with_columns(predicate=pl.lit(predicate), object=pl.lit(value))
        for predicate, value in (("type", "Film"), ("language", "English"), ("follows", first))
    ]
    trial = Trial("a hub", events, pl.concat([facts, *stated]), options)
    trial.fit()
    trial.ask(first)
    query = [trial.facts, "--start", "Film", "--min-count", 50, "-o", trial.folder / "found.csv"]
    run("mine, with the hub as a value", "mine", *query, "--exclude-property", "follows")
    run("mine, with the hub as a unit", "mine", *query, "--max-unit-edges", 2_000_000)


def main():
    parts = {part.__name__: part for part in (full, tenfold, items, user, hub)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--model", default="taste", help="with settings, as in taste:epochs=2")
    parser.add_argument("--format", choices=["csv", "parquet"], default="csv")
    parser.add_argument("--folder", type=Path, help="where to keep the data and the models")
    parser.add_argument("--reuse", type=Path, help="a model file that `items` has left in --folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        options.folder = options.folder or Path(temporary)
        for name in options.parts:
            parts[name](options)


if __name__ == "__main__":
    main()
