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
    users = bench.data.users
    item = bench.data.items[0]
    numbers = count()
    in_turn = bench.in_turn

    def commit():
        with plain:
            plain.execute("INSERT INTO rows VALUES (1)")

    def event(index):
        return [{"user": users[index], "item": item}]

    def new_item():
        return [{"item": f"new-{next(numbers)}", "facts": {"genre": "Comedy"}}]

    def add_and_rank():
        added = new_item()
        live.add_items(added)
        live.recommendations(users[0], candidates=[added[0]["item"]], k=1)

    def post_and_rank():
        added = new_item()
        bench.ask("/api/items", added)
        bench.ask("/api/recommendations", {"user": users[0], "candidates": [added[0]["item"]]})

    def feature(name, python, http):
        return Feature(name, "an SQLite commit", commit, python, http=http)

    yield feature(
        "add an event",
        in_turn(lambda index: live.add_events(event(index))),
        in_turn(lambda index: bench.ask("/api/events", event(index))),
    )
    yield feature("add an item, and rank it", add_and_rank, post_and_rank)
    live.add_events([row for number in range(POSTED) for row in event(number % len(users))])
    yield Feature(
        f"read tables and a store of over {POSTED:,} events, as `fit --store` does",
        "the same without the store",
        lambda: km.Dataset.read(bench.description),
        lambda: km.with_store(km.Dataset.read(bench.description), bench.store("python")),
    )
    yield feature(
        "delete a user",
        in_turn(lambda index: live.delete_user(users[index])),
        in_turn(lambda index: bench.ask(f"/api/users/{users[index]}", method="DELETE")),
    )
