"""What is acknowledged stays, whatever happens to the store's files."""

import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.live.records import Event
from kgmotif.live.store import Store, StoreError, database, integrity

VERSION_1 = Path(__file__).parents[1] / "formats/version-1/updates.sqlite"
EVENT = {"user": "new", "item": "fargo"}

posix_only = pytest.mark.skipif(os.name != "posix", reason="an open file cannot be removed")


def in_another_process(code, *arguments):
    """Opening a store's file here would drop this process's locks on it."""
    line = [sys.executable, "-c", f"import sys; a = sys.argv[1:]\n{code}", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True)


def rows_of(path, query):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchall()


@settings(max_examples=25)
@given(
    st.lists(
        st.lists(
            st.tuples(
                st.sampled_from(["a", "ab"]),
                st.sampled_from(["c", "bc"]),
                st.sampled_from([None, 0.0, -0.0, 1, 1.0]),
                st.sampled_from([None, 1e9]),
                st.sampled_from([None, "order-1", "order-2"]),
            ),
            max_size=8,
        ),
        max_size=4,
    )
)
def test_only_the_same_event_is_a_retry(tmp_path_factory, posts):
    names = ("user", "item", "rating", "timestamp", "id")
    wanted = []
    with Store(tmp_path_factory.mktemp("store") / "store") as store:
        for post in [*posts, *posts]:
            before = len(wanted)
            for row in post:
                if row[-1] is None or row not in wanted:
                    wanted.append(row)
            events = [Event(**dict(zip(names, row, strict=True))) for row in post]
            added = store.add_events(events)
            assert [tuple(getattr(e, name) for name in names) for e in added] == wanted[before:]
        stored = [row[1:4] for rows in store.all_events() for row in rows]
    assert stored == [row[:3] for row in wanted]


def test_the_lines_of_an_order_are_kept_and_stay_out_after_a_deletion(live):
    order = [EVENT | {"item": item, "id": 1001} for item in ("fargo", "psycho", "vertigo")]
    assert live.add_events(order)["added"] == 3
    assert live.add_events(order)["retries"] == 3
    live.delete_user("new")
    assert live.add_events(order)["retries"] == 3
    assert live.add_events(order[0] | {"user": "other"})["added"] == 1


def test_version_1_knows_its_retries_by_their_content(taste, store):
    shutil.copy(VERSION_1, store)
    with closing(sqlite3.connect(store)) as db, db:
        db.execute("UPDATE events SET timestamp = number / 1e6 WHERE id = 'click-2'")
    untimed = {"user": "viewer-1", "item": "psycho", "rating": 4, "id": "click-2"}
    erased = {"user": "viewer-2", "item": "vertigo", "id": "click-3"}
    with km.Live(taste, store) as live:
        assert live.add_events([untimed, erased])["retries"] == 2
        others = [untimed | {"item": "fargo"}, erased | {"user": "ann"}, erased | {"id": "later"}]
        assert live.add_events(others)["added"] == 3
        live.delete_user("viewer-2")
    assert rows_of(store, "PRAGMA user_version") == [(2,)]


def test_a_migration_that_is_killed_leaves_version_1(store):
    shutil.copy(VERSION_1, store)
    before = rows_of(store, "SELECT * FROM events")
    killed = in_another_process(
        "import os\n"
        "from kgmotif.live.store import Store, schema\n"
        "run = schema._run\n"
        "schema._run = lambda db, statements: (\n"
        "    db.execute('PRAGMA cache_size = 1'), run(db, statements), os._exit(9))\n"
        "Store(a[0])",
        store,
    )
    assert killed.returncode == 9
    assert rows_of(store, "SELECT * FROM events") == before
    assert rows_of(store, "PRAGMA user_version") == [(1,)]
    Store(store).close()
    assert [row[:7] for row in rows_of(store, "SELECT * FROM events")] == [r[:7] for r in before]


def test_reading_does_not_migrate(example, store):
    shutil.copy(VERSION_1, store)
    assert "viewer-2" not in km.with_store(example, store).users.text
    assert store.read_bytes() == VERSION_1.read_bytes()
    assert list(store.parent.iterdir()) == [store]


def assert_takes_no_updates(live, cause, caplog):
    updates = [
        lambda: live.add_events(EVENT),
        lambda: live.add_items({"item": "late"}),
        lambda: live.delete_user("viewer-1"),
        live.store.check,
    ]
    for update in updates:
        with pytest.raises(StoreError, match=cause):
            update()
    assert len([message for message in caplog.messages if cause in message]) == 1


@posix_only
@pytest.mark.parametrize("suffix", ["", "-wal", "-shm"])
@pytest.mark.parametrize("is_replaced", [False, True])
def test_nothing_is_acknowledged_once_a_file_has_gone(live, store, suffix, is_replaced, caplog):
    live.add_events(EVENT)
    os.link(store, kept := store.with_name("kept"))
    Path(f"{store}{suffix}").unlink()
    if is_replaced:
        Path(f"{store}{suffix}").touch()
    assert_takes_no_updates(live, "removed or replaced", caplog)
    assert len(live.history("new")) == 1
    # What was acknowledged is in the database itself, so a kill would not lose it.
    in_another_process("import shutil; shutil.copy(*a)", kept, copy := store.with_name("copy"))
    assert rows_of(copy, "SELECT user FROM events") == [("new",)]


@posix_only
def test_a_store_that_was_removed_in_use_is_not_made_anew(taste, live, store):
    store.unlink()
    live.close()
    with pytest.raises(StoreError, match="missing, but its log"):
        km.Live(taste, store)
    Path(f"{store}-wal").unlink()
    km.Live(taste, store).close()


def test_nothing_is_acknowledged_once_a_backup_is_copied_over_the_store(live, store, caplog):
    backup = store.with_name("backup")
    rows_of(store, f"VACUUM INTO '{backup}'")
    rows_of(backup, "PRAGMA journal_mode = WAL")
    live.add_events(EVENT)
    live.delete_user("viewer-2")
    in_another_process("import shutil; shutil.copyfile(*a)", backup, store)
    assert_takes_no_updates(live, "overwritten", caplog)


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("tree", ["events", "events_by_user", "items", "deleted"])
def test_damage_is_found_before_it_is_met(live, store, tree, is_large, caplog, monkeypatch):
    live.add_events([EVENT] * 500)
    live.delete_user("viewer-2")
    [(page,)] = rows_of(store, f"SELECT rootpage FROM sqlite_schema WHERE name = '{tree}'")
    code = "f = open(a[0], 'r+b'); f.seek(4096 * (int(a[1]) - 1)); f.write(b'x' * 4096); f.close()"
    in_another_process(code, store, page)
    if is_large:
        monkeypatch.setattr(integrity, "_SMALL_BYTES", 0)
        monkeypatch.setattr(integrity, "_LARGE_BYTES", 0)
        monkeypatch.setattr(live.store._transactions._integrity, "_rest_ends", 0)
        live.store.check()
    with pytest.raises(StoreError, match="damaged"):
        live.store.check(may_take_long=is_large)
    assert_takes_no_updates(live, "damaged", caplog)


def test_every_commit_and_checkpoint_excludes_other_processes(store, monkeypatch):
    def note(statement):
        if statement == "COMMIT" or "checkpoint" in statement:
            with closing(sqlite3.connect(f"{store}-lock", timeout=0)) as other:
                try:
                    other.execute("BEGIN IMMEDIATE")
                    seen.append("unguarded")
                except sqlite3.OperationalError:
                    seen.append(statement)

    def traced(self):
        db = connect(self)
        db.set_trace_callback(note)
        return db

    seen = []
    connect = database.WalDatabase._connect
    monkeypatch.setattr(database.WalDatabase, "_connect", traced)
    with Store(store) as opened:
        opened.add_events([Event(**EVENT)])
        opened.items.announce(1)
        opened.delete_user("new", is_fitted=False)
    assert seen == ["COMMIT"] * 4 + ["PRAGMA wal_checkpoint(TRUNCATE)"]


def test_posts_go_on_while_a_deletion_waits_for_a_reader(live, store):
    live.add_events(EVENT)
    deletion = threading.Thread(target=live.delete_user, args=["new"])
    with closing(sqlite3.connect(store, isolation_level=None)) as reader:
        reader.executescript("BEGIN; SELECT * FROM events")
        deletion.start()
        while live.snapshot().knows("new"):
            deletion.join(0.01)
        assert live.add_events(EVENT | {"user": "other"})["added"] == 1
        assert deletion.is_alive()
    deletion.join()


def test_deleting_an_unknown_user_is_an_error_but_holds_for_a_later_fit(live, store):
    for _ in range(2):
        live.delete_user("viewer-1")
        with pytest.raises(km.UnknownIdError, match="nothing was erased"):
            live.delete_user("signed-up-today")
    events = {"user": ["signed-up-today", "other"], "item": ["fargo", "fargo"]}
    refitted = km.with_store(km.Dataset.read(interactions=events), store)
    assert refitted.users.text.to_list() == ["other"]
