import gc
import shutil
import weakref
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.cli import run
from kgmotif.errors import InputError
from kgmotif.live.histories import LiveUser

EVENTS = "user,item,timestamp\nann,a,100\nann,b,200\nbob,a,300\ncat,c,400\n"
FACTS = "subject,predicate,object\na,genre,Crime\nb,genre,Crime\nc,genre,Drama\n"


@pytest.fixture
def fit(write, tmp_path):
    def fit(*options, events=EVENTS):
        data = ["--interactions", write("events.csv", events), "--graph", write("facts.csv", FACTS)]
        arguments = ["fit", *data, "--model", "popularity", "-o", tmp_path / "m.kgm", *options]
        with pytest.raises(SystemExit) as stop:
            run(list(map(str, arguments)))
        assert not stop.value.code
        return tmp_path / "m.kgm"

    return fit


@pytest.fixture
def live(fit):
    with km.Live(fit()) as live:
        live.add_events([{"user": "ann", "item": "a", "timestamp": t, "id": t} for t in (50, 500)])
        live.add_events({"user": "dan", "item": "d", "timestamp": 600})
        live.add_items({"item": "e", "label": "E", "facts": {"genre": "Drama"}})
        live.delete_user("bob")
        yield live


def counts(live, user):
    """How often the user had each item, on which the next fit and the live model agree."""
    now = live.refresh()
    merged = km.with_store(now.model.data, live.store.path).interactions
    rows = merged.to_frame().with_columns(repeats=merged.repeats).filter(user=user)
    counted = dict(rows.select("item", "repeats").rows())
    data = now.model.data
    told = LiveUser(data, live.store, user, live.store.user_status(user)).merged_events(
        data.interactions
    )
    assert dict(zip(data.items.each(told.histories.values), told.repeats, strict=True)) == counted
    assert data.items.each(now.person(user).events.histories.values) == tuple(counted)
    return counted


def test_fit_reads_the_store(fit, live):
    data = km.load(fit("--store", live.store.path)).data
    assert data.users.text.to_list() == ["ann", "cat", "dan"]
    assert data.items.text.to_list() == list("abcde")
    assert data.interactions.to_frame().select("user", "item", "timestamp").rows() == [
        ("ann", "b", 200),
        ("ann", "a", 500),
        ("cat", "c", 400),
        ("dan", "d", 600),
    ]
    assert ("e", "genre", "Drama") in data.graph.triples().rows()


@pytest.mark.parametrize("way", ["with the store", "without", "on an export", "both", "another"])
def test_no_event_counts_twice_in_a_new_model(fit, live, way, tmp_path):
    before, old = live.history("ann"), live.snapshot()
    km.Live(live.model_file, tmp_path / "another").close()
    stores = {"with the store": live.store.path, "both": live.store.path}
    store = (stores | {"another": tmp_path / "another"}).get(way)
    export = "ann,a,50\nann,a,500\n" * (way in ("on an export", "both"))
    fit(*["--store", store] * bool(store), events=EVENTS + export)
    assert live.refresh() is not old
    assert counts(live, "ann") == {"b": 1, "a": 3}
    assert [e for e in live.history("ann") if "id" in e] == [e for e in before if "id" in e]
    live.add_events([{"user": "ann", "item": "b", "timestamp": 10}, before[0]])
    assert counts(live, "ann") == {"b": 2, "a": 3}
    assert "e" in live.recommend("ann")["item"]
    assert not live.snapshot().knows("bob")


@pytest.mark.parametrize("way", ["not again", "with the store", "on an export", "both"])
def test_posted_counts_add_up_like_rows(fit, way):
    rows = "user,item,plays,timestamp\nann,a,2,100\nann,a,3,150\nann,b,1,200\n"
    with km.Live(fit(events=rows)) as live:
        live.add_events({"user": "ann", "item": "a", "rating": 4, "timestamp": 300})
        if way != "not again":
            export = "ann,a,4,300\n" * (way != "with the store")
            fit(*["--store", live.store.path] * (way != "on an export"), events=rows + export)
        live.add_events({"user": "ann", "item": "a", "rating": 10, "timestamp": 400})
        now, told = live.refresh(), pl.DataFrame(live.history("ann"))
        assert now.person("ann").events.ratings.tolist() == [1, 19]
        assert km.with_store(now.model.data, live.store.path).interactions.ratings[1] == 19
        assert told.filter(item="a")["rating"].to_list() == [2, 3, 4, 10]


@pytest.mark.parametrize("way", ["with the store", "on an export"])
def test_no_event_counts_twice_in_a_model_without_a_log(fit, way):
    """A model of version 1 has one row for all of a user's events with an item."""
    rows = "user,item,plays,timestamp\nann,a,2,100\nann,a,3,150\nann,b,1,200\n"
    with km.Live(fit(events=rows)) as live:
        live.add_events({"user": "ann", "item": "a", "rating": 4, "timestamp": 300})
    is_exported = way == "on an export"
    options = [] if is_exported else ["--store", live.store.path]
    data = km.load(fit(*options, events=rows + "ann,a,4,300\n" * is_exported)).data
    data = replace(data, interactions=replace(data.interactions, unmerged=None))
    with km.Live(km.Popularity().fit(data), live.store.path) as live:
        assert counts(live, "ann") == {"b": 1, "a": 3}
        assert sum(event["rating"] for event in live.history("ann")) == 10


@pytest.mark.slow
@pytest.mark.parametrize("unit", [1, 1000])
def test_a_logged_event_is_known_by_a_time_with_fractions(fit, unit):
    times = [unit * (1.7e9 + number / 7) for number in range(40)]
    events = [{"user": f"u{n}", "item": "a", "timestamp": time} for n, time in enumerate(times)]
    with km.Live(fit()) as live:
        live.add_events(events)
        fit(events=pl.DataFrame(events).write_csv())
        assert {len(live.history(event["user"])) for event in events} == {1}
        assert {counts(live, event["user"])["a"] for event in events[::4]} == {1}


@pytest.mark.parametrize(
    ("posted", "ratings"),
    [({"timestamp": 300}, [5, None]), ({"timestamp": 9, "rating": 5}, [5, 5])],
)
def test_a_fit_leaves_the_rating_of_the_files_in_the_history(fit, posted, ratings):
    rows = "user,item,rating,timestamp\nann,a,5,100\n"
    with km.Live(fit(events=rows)) as live:
        live.add_events({"user": "ann", "item": "a"} | posted)
        fit("--store", live.store.path, events=rows)
        assert [event.get("rating") for event in live.history("ann")] == ratings


def test_an_odd_posted_id_stops_neither_answers_nor_the_next_fit(fit, live):
    live.add_items({"item": "1.5E+12"})
    live.add_events({"user": "ann", "item": "1.5E+12"})
    assert "1.5E+12" not in live.recommend("ann")["item"]
    assert "1.5E+12" in km.load(fit("--store", live.store.path)).data.items.text


def test_events_after_a_restored_backup_are_not_taken_for_fitted(fit, live, tmp_path):
    live.close()
    shutil.copy(live.store.path, tmp_path / "backup")
    live.add_events({"user": "cat", "item": "a"})
    fit("--store", live.store.path)
    with km.Live(live.model_file, tmp_path / "backup") as restored:
        restored.add_events({"user": "cat", "item": "b"})
        assert list(counts(restored, "cat")) == ["c", "a", "b"]


def test_another_store_than_that_of_the_fit_is_pointed_out(fit, live, tmp_path, caplog):
    km.Live(fit("--store", live.store.path)).close()
    assert "another store" not in caplog.text
    km.Live(live.model_file, tmp_path / "another").close()
    assert "another store" in caplog.text


def test_a_user_who_comes_back_starts_afresh_also_after_a_fit(fit, live):
    live.add_events({"user": "bob", "item": "c"})
    fit("--store", live.store.path)
    assert counts(live, "bob") == {"c": 1}
    live.delete_user("bob")
    assert not live.refresh().knows("bob")


def test_a_bad_model_file_leaves_the_old_model_until_it_is_whole(fit, live):
    before, whole = live.recommendations("ann"), fit(events=EVENTS + "eve,c,1\n").read_bytes()
    for content in (whole[:500], b"", None):
        live.model_file.unlink() if content is None else live.model_file.write_bytes(content)
        assert live.recommendations("ann") == before
        assert str(live.model_file) in live.model_error
    live.model_file.write_bytes(whole)
    assert live.history("eve")
    assert live.model_error is None


def test_a_fit_drops_the_facts_of_deleted_users(live):
    events = pl.DataFrame({"user": ["ann", "bob"], "item": "a"})
    users = pl.DataFrame({"user": ["ann", "bob", "eve", "fay"], "job": ["x", "y", "x", "y"]})
    data = km.with_store(km.Dataset.read(interactions=events, users=users), live.store.path)
    facts = data.user_facts
    told = {user: len(facts.by_user.row(row)) for row, user in enumerate(data.users.text)}
    assert told == {"ann": 1, "dan": 0, "eve": 1, "fay": 1}


def test_a_missing_store_is_not_made(example, tmp_path):
    with pytest.raises(InputError, match="no store"):
        km.with_store(example, tmp_path / "typo.sqlite")
    assert not list(tmp_path.iterdir())


def test_a_replaced_model_leaves_memory_without_the_collector(tmp_path, request):
    # A server freezes the collector's objects, so that a cycle would stay for ever.
    gc.disable()
    request.addfinalizer(gc.enable)
    random = np.random.default_rng(0)
    days = random.uniform(0, 200, 3000)
    events = {"user": random.integers(400, size=len(days)), "item": (days / 10).astype(int)}
    events["timestamp"] = 1.7e9 + days * 86_400
    model = km.Taste(epochs=2, width=8).fit(km.Dataset.read(interactions=pl.DataFrame(events)))
    model.save(tmp_path / "model.kgm")
    with km.Live(tmp_path / "model.kgm") as live:
        old_events = weakref.ref(live.snapshot().model.data.interactions)
        live.add_events({"user": "ann", "item": "3"})
        live.add_items({"item": "new"})
        live.recommend("ann")
        live.similar("3")
        model.save(tmp_path / "model.kgm")
        live.refresh()
        assert old_events() is None
