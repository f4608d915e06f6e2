"""What a scorer with a trend is told of the store."""

import math
from collections import Counter
from copy import copy

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.data.period import DAY, end_of
from kgmotif.live import recent
from kgmotif.live.snapshot import Snapshot
from kgmotif.live.store import Store
from kgmotif.recommend.model import recommender_of, with_scorer

FITTED = [("ann", "a", 1e9), ("ann", "b", 1.1e9), ("bob", "a", 1.2e9), ("7", "c", 1.3e9)]
COLUMNS = ["user", "item", "timestamp"]


class Recording(km.Popularity.scorer_class):
    changes = None

    def with_recent(self, changes):
        assert self.changes is None
        moved = copy(self)
        moved.changes = changes
        return moved


def recording(data):
    model = km.Popularity().fit(data)
    scorer = model.scorer
    return with_scorer(model, Recording(scorer.settings, scorer.catalogue, scorer.parameters))


@pytest.fixture(scope="module")
def data():
    return km.Dataset.read(interactions=pl.DataFrame(FITTED, COLUMNS, orient="row"))


def told(snapshot):
    """The changed pairs as (item, time, fitted time), and the users' times."""
    changes = snapshot.model.scorer.changes
    if changes is None:
        return Counter(), []
    times = [[None if math.isnan(t) else t for t in column] for column in changes[1:3]]
    items = snapshot.model.data.items.each(changes.items)
    return Counter(zip(items, *times, strict=True)), sorted(changes.user_times)


def pair_times(events):
    """By brute force, for purchases, returns and dislikes."""
    standing = {}
    for user, item, time, kind in sorted(events, key=lambda event: event[2]):
        own = standing.setdefault((user, item), [])
        purchases = [event for event in own if event[1] == "purchase"]
        if kind != "return":
            own.append((time, kind))
        elif purchases:
            own.remove(purchases[-1])
    return {pair: own[-1][0] for pair, own in standing.items() if own and own[-1][1] == "purchase"}


USERS = st.sampled_from(["ann", "bob", "7", "7.0", "new"])
KINDS = st.sampled_from(["purchase", "purchase", "return", "dislike"])
POSTS = st.tuples(USERS, st.sampled_from("abcz"), st.integers(90, 140), KINDS)
STEPS = st.lists(st.one_of(POSTS, POSTS, POSTS, USERS, st.none()), min_size=1, max_size=8)


@pytest.mark.slow
@settings(max_examples=15)
@given(STEPS)
def test_the_changes_are_those_of_the_store_after_each_update(data, tmp_path_factory, steps):
    store = tmp_path_factory.mktemp("trend") / "store"
    model = recording(data)
    events = [(*event, "purchase") for event in FITTED]
    before = pair_times(events)
    items = set("abc")
    with km.Live(model, store) as writer, km.Live(model, store) as reader:
        for place, step in enumerate(steps, 1):
            if step is None:
                writer.add_items({"item": "z"})
                writer.publish_items()
                items.add("z")
            elif isinstance(step, str):
                writer.store.delete_user(step, is_fitted=True)
                events = [event for event in events if event[0] != step.removesuffix(".0")]
            else:
                user, item, time, kind = step
                time = time * 1e7 + place
                writer.add_events({"user": user, "item": item, "timestamp": time, "event": kind})
                events.append((user.removesuffix(".0"), item, time, kind))
            known = [event for event in events if event[1] in items]
            now = pair_times(known)
            pairs = [(pair[1], now.get(pair), before.get(pair)) for pair in now | before]
            posters = {event[0] for event in known if event[:3] not in FITTED}
            latest = {user: now[user, item] for user, item in sorted(now, key=now.get)}
            wanted = (
                Counter(pair for pair in pairs if pair[1] != pair[2]),
                sorted(latest[user] for user in posters & latest.keys()),
            )
            assert told(reader.snapshot()) == wanted
    with Store(store, is_writer=False) as read_only:
        assert told(Snapshot(model, read_only)) == wanted


@pytest.mark.parametrize("way", ["with the store", "on an export"])
def test_what_a_fit_has_taken_in_is_no_change(data, store, way):
    posted = [("ann", "a", 1.4e9), ("bob", "c", 1.5e9)]
    with km.Live(recording(data), store) as live:
        live.delete_user("bob")
        live.add_events([dict(zip(COLUMNS, event, strict=True)) for event in posted])
    if way == "with the store":
        data = km.with_store(data, store)
    else:
        rows = [event for event in FITTED if event[0] != "bob"] + posted
        data = km.Dataset.read(interactions=pl.DataFrame(rows, COLUMNS, orient="row"))
    with km.Live(recording(data), store) as live:
        assert not told(live.snapshot())[0]
        live.add_events({"user": "bob", "item": "c", "timestamp": 1.6e9})
        assert told(live.snapshot())[0] == {("c", 1.6e9, 1.5e9): 1}


def test_a_post_costs_only_its_own_users_and_keeps_the_caches(data, store, monkeypatch):
    with km.Live(recording(data), store) as live:
        live.add_events([{"user": f"u{number}", "item": "a"} for number in range(50)])
        before = live.snapshot()
        wording = recommender_of(before.model).wording
        read = []
        events_of = live.store.events_of
        monkeypatch.delattr(Store, "all_events")
        monkeypatch.setattr(
            live.store, "events_of", lambda user, after: read.append(user) or events_of(user, after)
        )
        live.add_events({"user": "u7", "item": "b"})
        assert live.is_behind
        after = live.snapshot()
        assert live.snapshot() is after
        assert read == ["u7"]
        assert recommender_of(after.model).wording is wording
        assert after.fitted_model is before.fitted_model
        assert (told(before)[0].total(), told(after)[0].total()) == (50, 51)


def test_deletions_reach_the_trend_together_at_the_next_answer(data, store):
    with km.Live(recording(data), store) as live:
        before = live.snapshot()
        live.delete_user("ann")
        live.delete_user("bob")
        assert live._follower.latest is before
        assert told(live.snapshot())[0].total() == 3


def test_after_many_posts_the_store_is_read_anew(data, store, monkeypatch):
    monkeypatch.setattr(recent, "_MOST_USERS_ASKED_ABOUT", 1)
    with km.Live(recording(data), store) as live:
        live.add_events([{"user": user, "item": "c", "timestamp": 1.4e9} for user in ("ann", "7")])
        assert told(live.snapshot())[0] == {("c", 1.4e9, None): 1, ("c", 1.4e9, 1.3e9): 1}


def test_posted_events_move_the_list_of_a_visitor(store):
    random = np.random.default_rng(0)
    days = random.uniform(0, 200, 3000)
    # Each item sells around a day of its own, so that what sold lately tells what sells next.
    items = np.clip(days / 10 + random.normal(0, 1.5, len(days)), 0, 19).astype(int)
    events = {"user": random.integers(400, size=len(days)), "item": items}
    events["timestamp"] = 1.7e9 + days * 86_400
    model = km.Taste(epochs=2, width=8).fit(km.Dataset.read(interactions=pl.DataFrame(events)))
    with km.Live(model, store) as live, km.Live(model, store) as other:
        assert "3" not in other.recommend(history=[], k=3)["item"]
        now = 1.7e9 + 201 * 86_400
        live.add_events([{"user": f"u{n}", "item": "3", "timestamp": now} for n in range(300)])
        assert "3" in other.recommend(history=[], k=3)["item"]
        later = now + 7200
        live.add_events([{"user": f"v{n}", "item": "4", "timestamp": later} for n in range(30)])
        # This visit is over, and the fit knows nothing of the days before it.
        reasons = other.explain("u1", "3", horizon="next").reasons
        (trend,) = (each.text for each in reasons if each.kind == "trend")
        assert trend.startswith("300 users in the last")


@pytest.mark.parametrize("baseline", [km.Trending, km.OwnFrequent])
def test_the_baselines_count_posted_purchases_and_no_views(baseline, store):
    def event(user, item, day, kind="purchase"):
        return {"user": user, "item": item, "timestamp": 1.7e9 + day * 86_400, "event": kind}

    def counts(live):
        rows = live.recommend(history=[], k=3).select("item", "reasons").rows()
        reasons = [(item, each) for item, own in rows for each in own if each["kind"] == "trend"]
        return {item: int(reason["text"].split()[2]) for item, reason in reasons}

    fitted = [event(f"u{day}", "a", day) for day in range(30)]
    fitted += [event("u1", "c", 1), event("ann", "b", 29, "view")]
    model = baseline().fit(km.Dataset.read(interactions=pl.DataFrame(fitted)))
    with km.Live(model, store) as live:
        assert counts(live) == {"a": 14}
        live.add_events([event("ann", "b", 29), event("bob", "c", 29, "view")])
        assert counts(live) == {"a": 14, "b": 1}
        live.add_events([event(f"v{n}", "c", 34) for n in range(40)])
        assert counts(live) == {"a": 9, "b": 1, "c": 40}


def test_a_few_posts_long_after_the_fit_leave_the_trend(store):
    def trend(live):
        (reasons,) = live.recommend(history=[], k=1)["reasons"]
        return [reason["text"] for reason in reasons if reason["kind"] == "trend"]

    fitted = {"user": range(100), "item": "a", "timestamp": 1.6e9 + 3600 * np.arange(100)}
    data = km.Dataset.read(interactions=pl.DataFrame(fitted))
    with km.Live(km.Trending().fit(data), store) as live:
        live.add_events([{"user": f"tester-{number}", "item": "a"} for number in range(20)])
        assert trend(live) == ["Chosen by 120 users in the last 14 days"]
        with km.Live(km.Trending().fit(km.with_store(data, store)), store) as refitted:
            assert trend(refitted) == ["Chosen by 120 users in the last 14 days"]
            live.add_events({"user": "buyer", "item": "a"})
            assert trend(refitted) == ["Chosen by 121 users in the last 14 days"]
        live.add_events([{"user": f"buyer-{number}", "item": "a"} for number in range(29)])
        assert trend(live) == ["Chosen by 50 users in the last 14 days"]
        assert trend(km.Trending().fit(km.with_store(data, store))) == trend(live)


@pytest.mark.parametrize(
    ("days", "end"),
    [([60], 0), ([50, 60], 0), ([20, 60], 60), (range(0, 61, 10), 60)],
    ids=["trial", "two trials", "open again for long", "regulars"],
)
def test_a_few_users_after_a_rush_end_the_log_unless_they_follow_a_long_pause(days, end):
    rush = [(f"once-{user}", "a", 0) for user in range(100)]
    later = [(f"late-{user}", "a", day) for user in range(20) for day in days]
    rows = pl.DataFrame(rush + later, ["user", "item", "timestamp"], orient="row")
    events = km.Interactions.read(rows.with_columns(pl.col("timestamp") * DAY + 1.6e9))
    assert end_of(events) == 1.6e9 + end * DAY
