"""Changing what a model is served with. Each change is on disk before it returns."""

import sqlite3
from contextlib import closing
from itertools import count

import kgmotif as km
from features.bench import Feature

POSTED = 10_000


def features(bench):
    live = bench.stack.enter_context(km.Live(bench.model_file(), bench.store("python")))
    plain = bench.stack.enter_context(closing(sqlite3.connect(bench.folder / "plain.sqlite")))
    plain.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE rows (a)")
    users, item, numbers, in_turn = bench.data.users, bench.data.items[0], count(), bench.in_turn

    def commit():
        with plain:
            plain.execute("INSERT INTO rows VALUES (1)")

    def event(u):
        return [{"user": users[u], "item": item}]

    def new_item():
        return [{"item": f"new-{next(numbers)}", "facts": {"genre": "Comedy"}}]

    def add_and_rank():
        live.add_items(added := new_item())
        live.recommendations(users[0], candidates=[added[0]["item"]], k=1)

    def post_and_rank():
        bench.ask("/api/items", added := new_item())
        bench.ask("/api/recommendations", {"user": users[0], "candidates": [added[0]["item"]]})

    def feature(name, python, http):
        return Feature(name, "an SQLite commit", commit, python, http=http)

    yield feature(
        "add an event",
        in_turn(lambda u: live.add_events(event(u))),
        in_turn(lambda u: bench.ask("/api/events", event(u))),
    )
    yield feature("add an item, and rank it", add_and_rank, post_and_rank)
    live.add_events([each for u in range(POSTED) for each in event(u % len(users))])
    yield Feature(
        f"read tables and a store of over {POSTED:,} events, as `fit --store` does",
        "the same without the store",
        lambda: km.Dataset.read(bench.description),
        lambda: km.with_store(km.Dataset.read(bench.description), bench.store("python")),
    )
    yield feature(
        "delete a user",
        in_turn(lambda u: live.delete_user(users[u])),
        in_turn(lambda u: bench.ask(f"/api/users/{users[u]}", method="DELETE")),
    )
