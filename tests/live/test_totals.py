import kgmotif as km
from kgmotif.live.totals import totals_of


def assert_totals_are_those_of_the_histories(live):
    totals = totals_of(live.refresh())
    assert totals.users == len(live.users)
    assert totals.events == sum(len(live.history(user)) for user in live.users)
    return totals


def test_totals_take_in_posts_and_deletions_before_and_after_a_refit(tmp_path):
    frame = km.example_dataset().interactions.to_frame()
    data = km.Dataset.read(interactions=frame.filter(frame["user"].str.len_chars() < 9))
    store = tmp_path / "store.sqlite"
    logged = data.interactions.to_frame().row(0, named=True)
    with km.Live(km.Popularity().fit(data), store) as live:
        before = assert_totals_are_those_of_the_histories(live)
        live.add_events([logged, {"user": "new", "item": "fargo"}, {"user": "ann", "item": "x"}])
        live.add_items([{"item": "x"}, {"item": "y"}])
        live.retire_item("fargo")
        totals = assert_totals_are_those_of_the_histories(live)
        assert totals[:3] == (before.users + 2, before.items + 1, before.events + 2)
        live.delete_user("viewer-2")
        live.delete_user("viewer-3")
        live.add_events({"user": "viewer-3", "item": "x"})
        totals = assert_totals_are_those_of_the_histories(live)
    with km.Live(km.Popularity().fit(km.with_store(data, store)), store) as live:
        assert assert_totals_are_those_of_the_histories(live) == totals
        live.delete_user("new")
        live.add_events({"user": "ann", "item": "y"})
        assert assert_totals_are_those_of_the_histories(live).users == totals.users - 1
