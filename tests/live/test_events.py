import sqlite3
import time
from contextlib import closing
from datetime import date

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.errors import InputError, UnknownIdError
from kgmotif.live.store import StoreError

COLUMNS = {"item": pl.String, "rating": pl.Float64, "timestamp": pl.Float64}


def anonymous(rows):
    return [row | {"user": None} for row in rows]


@pytest.mark.slow
@settings(max_examples=20)
@given(
    st.sampled_from(["viewer-1", "newcomer"]),
    st.lists(
        st.fixed_dictionaries(
            {
                "item": st.sampled_from(["fargo", "psycho", "vertigo", "castle-in-the-sky"]),
                "rating": st.sampled_from([None, 1.0, 5.0]),
                "timestamp": st.sampled_from([1e9, 1.72e9, 1.9e9]),
            }
        ),
        min_size=1,
        max_size=6,
    ),
)
def test_posted_events_are_as_if_the_history_were_passed_in(taste, tmp_path_factory, user, events):
    past = taste.data.interactions.to_frame().filter(user=user).drop("user")
    history = pl.concat([past, pl.DataFrame(events, COLUMNS)])
    with km.Live(taste, tmp_path_factory.mktemp("live") / "store") as live:
        for event in events:
            live.add_events(event | {"user": user})
            live.recommendations(user, k=1)
        # Posted events move the trend, so the history goes to the same live model.
        assert anonymous(live.recommendations(user)) == live.recommendations(history=history)
        assert live.profile(user).patterns == taste.profile(history=history).patterns
        explained = live.explain(item="sicario", history=history)
        assert live.explain(user, "sicario").reasons == explained.reasons
        scored = live.score([("viewer-2", "fargo"), (user, "sicario"), ("viewer-2", "psycho")])
        assert scored["item"].to_list() == ["fargo", "sicario", "psycho"]
        assert scored["score"][1] == pytest.approx(explained.score)


def test_an_event_without_a_time_is_the_newest(live):
    before = time.time()
    live.add_events([{"user": "viewer-1", "item": item} for item in ("vertigo", "psycho")])
    *_, first, second = live.history("viewer-1")
    assert (first["item"], second["item"]) == ("vertigo", "psycho")
    assert before <= first["timestamp"] < second["timestamp"] <= time.time()


@pytest.mark.parametrize(
    "given",
    [86_400 * 365 * 30, 86_400_000 * 365 * 30, "1999-12-25T01:00+01:00", date(1999, 12, 25)],
)
def test_times_are_read_in_the_usual_forms(live, given):
    live.add_events({"user": 7, "item": "fargo", "timestamp": given})
    assert live.history("7") == [{"user": "7", "item": "fargo", "timestamp": 86_400 * 365 * 30}]


@pytest.mark.parametrize("table", [pl.DataFrame, pd.DataFrame])
def test_events_may_be_a_table(live, table):
    live.add_events(table({"user": [7, 7], "item": ["fargo", "psycho"], "rating": [4.0, None]}))
    assert [event.get("rating") for event in live.history(7)] == [4, None]


def test_a_retry_counts_once_also_after_a_restart(taste, live, store):
    event = {"user": "new", "item": "fargo", "id": "e1"}
    assert live.add_events([event, event]) == {"added": 1, "retries": 1, "unknown_items": []}
    with km.Live(taste, store) as again:
        assert again.add_events([event, event | {"id": None}])["added"] == 1
    assert [event.get("id") for event in live.history("new")] == ["e1", None]


def test_an_event_waits_for_its_item(live):
    assert live.add_events({"user": "new", "item": "later"})["unknown_items"] == ["later"]
    assert anonymous(live.recommendations("new")) == live.recommendations(history=[])
    live.add_items({"item": "later", "facts": {"genre": ["Crime", "Thriller"]}})
    shown, wanted = live.recommend("new"), live.recommend(history=["later"])
    assert shown["score"].equals(wanted["score"])
    assert not shown["score"].equals(live.recommend(history=[])["score"])


def test_an_item_that_was_just_posted_is_not_called_unknown(live):
    live.add_items({"item": "later"})
    assert live.add_events({"user": "new", "item": "later"})["unknown_items"] == []


def test_a_waiting_event_leaves_someone_to_their_facts(store):
    others = [f"u{number}" for number in range(20)]
    events = pl.DataFrame({"user": others * 2, "item": list("xv" * 10 + "yw" * 10)})
    users = pl.DataFrame({"user": [*others, "e"], "job": list("pq" * 10 + "p")})
    model = km.Taste(epochs=2).fit(km.Dataset.read(interactions=events, users=users))
    with km.Live(model, store) as live:
        live.add_items({"item": "x", "label": "x"})
        live.add_events({"user": "e", "item": "later"})
        assert live.recommendations("e") == model.recommendations("e")
        assert "users with" in str(live.recommendations("e"))


def test_an_event_brings_a_node_into_the_catalogue_if_it_is_like_an_item(store):
    events = pl.DataFrame({"user": ["u"], "item": ["a"]})
    facts = pl.DataFrame({"subject": ["a", "b"], "predicate": "genre", "object": "Crime"})
    model = km.Popularity().fit(km.Dataset.read(interactions=events, graph=facts))
    with km.Live(model, store) as live:
        receipt = live.add_events([{"user": "v", "item": item} for item in ("b", "Crime")])
        assert receipt["unknown_items"] == ["Crime"]
        assert live.recommend(["u", "v"])["item"].to_list() == ["b", "a"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"rating": float("nan")}, "rating"),
        ({"timestamp": "soon"}, "seconds since 1970"),
        ({"timestamp": 1e300}, "timestamp"),
        ({"stars": 5}, "stars"),
        ({"user": " "}, "user"),
        ({"item": "\ud800"}, "item"),
        ({"id": "x" * 1001}, "1000 characters"),
    ],
)
def test_one_bad_event_keeps_the_whole_batch_out(live, bad, cause):
    good = {"user": "new", "item": "fargo"}
    with pytest.raises(InputError, match=rf"events\[1\].*{cause}"):
        live.add_events([good, good | bad])
    with pytest.raises(UnknownIdError):
        live.history("new")


def test_a_rater_takes_posted_ratings_on_its_scale(example, store):
    rater = km.UsualRating().fit(example)
    with km.Live(rater, store) as live:
        with pytest.raises(InputError, match="off this model's scale"):
            live.add_events({"user": "new", "item": "fargo", "rating": 50})
        live.add_events({"user": "new", "item": "fargo", "rating": 1})
        assert live.score([("new", "psycho")])["predicted"].to_list() == [1]


def test_a_deleted_user_is_gone_from_every_answer(taste, live, store):
    event = {"user": "viewer-12", "item": "fargo", "id": "e1"}
    live.add_events(event)
    live.recommend("viewer-12")
    live.delete_user("viewer-12")
    assert live.add_events(event)["retries"] == 1
    with km.Live(taste, store) as restarted:
        for each in (live, restarted):
            for verb in (each.history, each.profile, each.recommend):
                with pytest.raises(UnknownIdError):
                    verb("viewer-12")
            assert each.snapshot().find_users("viewer-12", 2) == ["viewer-120", "viewer-121"]
    live.add_events({"user": "viewer-12", "item": "psycho"})
    assert [event["item"] for event in live.history("viewer-12")] == ["psycho"]
    assert live.recommend("viewer-12")["score"].equals(live.recommend(history=["psycho"])["score"])


def test_deleting_erases_the_bytes(live, store):
    for batch in range(20):
        users = [f"person-{number * 7919 % 300:03}" for number in range(300)]
        live.add_events([{"user": u, "item": "fargo", "id": f"{u}/{batch}"} for u in users])
    gone = [f"person-{number:03}" for number in range(0, 300, 3)]
    for user in gone:
        live.delete_user(user)
    content = b"".join(path.read_bytes() for path in store.parent.iterdir())
    assert b"person-001" in content
    assert [user for user in gone if user.encode() in content] == []


def test_other_files_are_not_taken_for_a_store(taste, store, write):
    with pytest.raises(StoreError, match="not a database"):
        km.Live(taste, write("events.csv", "user,item\n" * 100))
    with pytest.raises(InputError, match="folder is missing or read-only"):
        km.Live(taste, store / "store")
    with closing(sqlite3.connect(other := store.with_name("other"))) as db:
        db.execute("CREATE TABLE own (x)")
    before = other.read_bytes()
    with pytest.raises(StoreError, match="another program's"):
        km.Live(taste, other)
    assert other.read_bytes() == before
    km.Live(taste, store).close()
    with closing(sqlite3.connect(store)) as db:
        db.execute("PRAGMA user_version = 3")
    with pytest.raises(StoreError, match="Upgrade"):
        km.Live(taste, store)
