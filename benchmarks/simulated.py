"""Simulated timed ratings and film facts in the shape of MovieLens, at any size.

Activity, popularity and the use of facts are heavy-tailed. Each user has a planted genre and a
planted director, whose films they choose more often and rate higher. Nothing here is real.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl


class Size(NamedTuple):
    """The numbers of users, films and events."""

    users: int
    items: int
    events: int

    def times(self, factor):
        return Size(*(round(factor * count) for count in self))


FULL = Size(users=270_000, items=45_000, events=26_000_000)
ML_1M = Size(users=6_040, items=3_700, events=1_000_000)
# For each property: its number of values from that of the films, and the mean number a film has.
PROPERTIES = {
    "genre": (lambda films: 20, 2),
    "director": (lambda films: films // 4, 1),
    "decade": (lambda films: 10, 1),
    "studio": (lambda films: films // 3, 2),
    "actor": (lambda films: 3 * films, 6),
    "keyword": (lambda films: films // 2, 4),
}
PLANTED = {"genre": 0.4, "director": 0.15}
"""The share of a user's draws that each taste makes. Popularity counts for less in them."""
EVENTS_AT_ONCE = 1_000_000
FIRST_SECOND = 800_000_000
LAST_SECOND = 1_500_000_000


class Simulation:
    """Simulated facts and ratings of one size.

    Users and films are numbered from 0. A value's id is like `director-7`.
    """

    def __init__(self, size=FULL, seed=0):
        self.size = size
        self.seed = seed
        random = np.random.default_rng(seed)
        self.popularity = random.permutation(1 / (np.arange(size.items) + size.items / 150) ** 2)
        self.quality = random.normal(3.3, 0.4, size.items)
        self.activity = _activity(size, random)
        self.links = {
            name: _links(size.items, n_values(size.items), mean, random)
            for name, (n_values, mean) in PROPERTIES.items()
        }
        # A value with more films has more fans.
        self.tastes = {name: random.choice(self.links[name][0], size.users) for name in PLANTED}

    def facts(self):
        """The table of all triples."""
        films = pl.DataFrame({"subject": np.arange(self.size.items)})
        tables = [
            films.with_columns(predicate=pl.lit("type"), object=pl.lit("Film")),
            films.with_columns(predicate=pl.lit("label"), object=pl.format("Film {}", "subject")),
        ]
        for name, (values, items) in self.links.items():
            links = pl.DataFrame({"subject": items, "predicate": name, "object": values})
            tables.append(links.with_columns(object=pl.format(name + "-{}", "object")))
        return pl.concat(tables).cast(pl.String)

    def events(self):
        """Tables of about a million events, each with all the events of its users."""
        blocks = np.cumsum(self.activity) // EVENTS_AT_ONCE
        for block in np.unique(blocks):
            random = np.random.default_rng([self.seed, block])
            users, items, is_planted = self._choices(np.flatnonzero(blocks == block), random)
            stars = self.quality[items] + 0.6 * is_planted + random.normal(0, 0.8, len(items))
            yield pl.DataFrame(
                {
                    "user": users.astype(np.int32),
                    "item": items.astype(np.int32),
                    "rating": (np.round(2 * stars) / 2).clip(0.5, 5).astype(np.float32),
                    "timestamp": random.integers(FIRST_SECOND, LAST_SECOND, len(items)),
                }
            )

    def write(self, folder, extension="parquet"):
        """Write `events` and `facts` as Parquet or CSV, and return their paths."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        paths = [Path(folder) / f"{name}.{extension}" for name in ("events", "facts")]
        for table, path in zip((pl.concat(self.events()), self.facts()), paths, strict=True):
            getattr(table, f"write_{extension}")(path)
        return paths

    def _choices(self, users, random):
        """Distinct films for each user. Repeats are drawn again, ever less by popularity."""
        keys = np.empty(0, np.int64)
        is_planted = np.empty(0, bool)
        power = 1.0
        missing = self.activity[users]
        n_items = self.size.items
        while missing.any():
            drawing = np.repeat(users, missing)
            odds = self.popularity**power
            items = random.choice(n_items, len(drawing), p=odds / odds.sum())
            ways = np.searchsorted(np.cumsum([*PLANTED.values()]), random.random(len(drawing)))
            for way, name in enumerate(PLANTED):
                wanted = self.tastes[name][drawing[ways == way]]
                items[ways == way] = _films_with(wanted, self.links[name], odds**0.5, random)
            # A stable sort is quick here, since the earlier keys are in order.
            keys = np.concatenate([keys, drawing * n_items + items])
            order = np.argsort(keys, kind="stable")
            order = order[np.diff(keys[order], prepend=-1) > 0]
            keys = keys[order]
            is_planted = np.concatenate([is_planted, ways < len(PLANTED)])[order]
            found = np.diff(np.searchsorted(keys, users * n_items), append=len(keys))
            missing = self.activity[users] - found
            power = 0.8 * power
        choosers, items = np.divmod(keys, n_items)
        return choosers, items, is_planted


def _activity(size, random):
    """Each user's number of events: log-normal, at least 1, and at most 2/5 of the films."""
    most = size.items * 2 // 5
    if not size.users <= size.events <= size.users * most:
        raise ValueError(f"{size} needs between 1 and {most} events for each user")
    odds = random.lognormal(0, 1.4, size.users)
    activity = np.ones(size.users, np.int64)
    while activity.sum() < size.events:
        missing = size.events - activity.sum()
        odds[activity == most] = 0
        activity = np.minimum(activity + random.multinomial(missing, odds / odds.sum()), most)
    return activity


def _links(n_items, n_values, mean, random):
    """Distinct pairs of a value and a film, as two arrays in the order of the values."""
    items = np.repeat(np.arange(n_items), 1 + random.poisson(mean - 1, n_items))
    odds = 1 / (np.arange(n_values) + 3 + n_values / 50)
    values = random.choice(n_values, len(items), p=odds / odds.sum())
    return np.divmod(np.unique(values * n_items + items), n_items)


def _films_with(wanted, links, odds, random):
    """For each wanted value, one of its films, drawn by `odds`."""
    values, items = links
    totals = np.concatenate([[0], np.cumsum(odds[items])])
    starts = np.searchsorted(values, np.arange(values[-1] + 2))
    draws = random.uniform(totals[starts[wanted]], totals[starts[wanted + 1]])
    return items[np.searchsorted(totals[1:-1], draws, side="right")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    for name, default in FULL._asdict().items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet")
    options = parser.parse_args()
    simulation = Simulation(Size(options.users, options.items, options.events), options.seed)
    print(*simulation.write(options.folder, options.format), sep="\n")


if __name__ == "__main__":
    main()
