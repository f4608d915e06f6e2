"""`taste` learns what is planted in a simulated log, and not where nothing is."""

import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.recommend.registry import model_named
from tests.models.shops import busy_shop, fitted, history_of, log_of, scores


@pytest.fixture
def random():
    return np.random.default_rng(0)


def listed(model, **options):
    return model.recommend(reasons=False, **options)["item"].to_list()


def test_a_visitor_gets_what_sells_now_and_not_the_old_bestseller(random):
    days = random.uniform(0, 200, 2000)
    # Each item sells around a day of its own, and one sold far more than any, long ago.
    items = np.clip(days / 10 + random.normal(0, 1.5, len(days)), 0, 21).astype(int)
    rows = [(random.integers(300), *each, "purchase") for each in zip(items, days, strict=True)]
    rows += [(user, 30, user / 10, "purchase") for user in range(250)]
    model = fitted(log_of(rows))
    assert listed(km.Popularity().fit(model.data), history=[], k=1) == ["i30"]
    best = model.recommendations(history=[], k=3)
    assert {row["item"] for row in best} <= {"i17", "i18", "i19", "i20", "i21"}
    assert best[0]["reasons"][0]["kind"] == "trend"


def test_an_item_that_is_due_comes_before_one_that_was_just_bought(random):
    rows = []
    for user in range(120):
        for item in random.choice(20, 4, replace=False):
            days = np.arange(random.uniform(0, 90), 450, 90)
            rows += [(user, item, day + random.normal(0, 2), "purchase") for day in days]
    model = fitted(log_of(rows))

    def best(last_days):
        events = [(i, last - 90 * n, "purchase") for i, last in last_days.items() for n in range(3)]
        return listed(model, history=history_of(*events), seen="allow", k=1)

    assert best({1: 375, 2: 440}) == ["i1"]
    assert best({1: 440, 2: 375}) == ["i2"]


def test_an_item_that_people_buy_again_comes_before_one_that_they_buy_once(random):
    rows = []
    for user in range(120):
        again, *others = random.integers(5), *random.choice(np.arange(5, 15), 3, replace=False)
        rows += [(user, again, day, "purchase") for day in random.uniform(0, 200, 6)]
        rows += [(user, item, random.uniform(0, 200), "purchase") for item in others]
    history = history_of(*((item, 170, "purchase") for item in (1, 2, 7, 8)))
    assert set(listed(fitted(log_of(rows)), history=history, seen="only", k=2)) == {"i1", "i2"}


@pytest.mark.parametrize("settings", [{}, {"event_weights": {"cart": 0}}])
def test_a_cart_gets_its_complement(random, settings):
    rows = []
    for user in range(100):
        for day in random.uniform(0, 200, 4):
            pair = random.integers(15)
            basket = [pair, pair + 15, random.integers(30, 40)]
            rows += [(user, item, day, "purchase") for item in basket]
    model = fitted(log_of(rows), **settings)
    for item in range(0, 15, 2):
        assert listed(model, cart=[f"i{item}"], k=1) == [f"i{item + 15}"]
        for_user = listed(model, user="u1", cart=[f"i{item + 15}"], seen="allow", k=1)
        assert for_user == [f"i{item}"]


def test_views_count_by_what_they_lead_to(random):
    def with_views(share_bought):
        rows = []
        for user in range(150):
            items = random.permutation(40)
            for place, day in enumerate(random.uniform(0, 200, 5)):
                viewed = items[place if random.random() < share_bought else place + 5]
                rows += [(user, viewed, day, "view"), (user, items[place], day + 0.01, "purchase")]
        return fitted(log_of(rows))

    def lead_of_viewed_item(model):
        history = history_of((1, 100, "purchase"), (2, 199, "view"))
        by_item = scores(model, history=history, horizon="next")
        return by_item["i2"] - np.median(list(by_item.values()))

    telling, idle = with_views(0.8), with_views(0.0)
    assert telling.scorer.config.weighting.type_weights["view"] > 0.8
    assert idle.scorer.config.weighting.type_weights["view"] < 0.1
    assert lead_of_viewed_item(telling) > max(lead_of_viewed_item(idle), 0) + 1


@pytest.mark.parametrize("weight", [0, 1])
def test_a_given_weight_decides_what_a_view_says_of_other_items(weight):
    model = fitted(busy_shop(), event_weights={"view": weight})

    def of_others(*events):
        by_item = scores(model, history=history_of(*events), horizon="later")
        return np.array([score for item, score in by_item.items() if item != "i1"])

    nothing = of_others((1, 190, "dislike"))
    assert not np.allclose(nothing, of_others((1, 190, "purchase")))
    like = of_others((1, 190, "purchase")) if weight else nothing
    np.testing.assert_allclose(of_others((1, 190, "view")), like, atol=1e-9)


def test_given_weights_can_be_typed_and_are_saved(tmp_path):
    weights = model_named("taste:event_weights=view:0.2+cart:0.5").settings["event_weights"]
    assert weights == {"view": 0.2, "cart": 0.5}
    fitted(busy_shop().head(200), event_weights=weights).save(tmp_path / "model.kgm")
    model = km.load(tmp_path / "model.kgm")
    assert model.settings["event_weights"] == weights
    assert model.scorer.config.weighting.type_weights.items() > weights.items()


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"veiw": 1}, "veiw"),
        ({"view": -1}, "from 0"),
        ({"view": "x"}, "from 0"),
        (0.5, "each type"),
    ],
)
def test_bad_event_weights_are_refused(weights, message):
    with pytest.raises(km.KgmotifError, match=message):
        fitted(busy_shop(), event_weights=weights)


def test_the_same_items_say_less_when_more_time_has_passed(random):
    rows = []
    for user in range(150):
        # For a few weeks at a time, a user buys one brand.
        for start in random.uniform(-60, 400, 3):
            items = random.integers(7) + 7 * random.permutation(6)[:4]
            rows += [(user, item, start + random.uniform(0, 60), "purchase") for item in items]
    model = fitted(log_of([row for row in rows if 0 < row[2] < 400]))

    def lead_of_brand(day):
        history = history_of((1, day, "purchase"), (8, day + 1, "purchase"))
        by_item = scores(model, history=history, horizon="later")
        return by_item["i15"] + by_item["i22"] - by_item["i16"] - by_item["i23"]

    assert lead_of_brand(395) > lead_of_brand(50) + 0.5


def test_a_graph_helps_items_that_have_events_and_a_shuffled_one_does_not(random):
    """Each user chooses six items of one maker, and an item has about two users."""
    makers = np.arange(900) // 30
    chosen = [random.choice(np.flatnonzero(makers == user % 30), 6, False) for user in range(300)]
    columns = {"user": np.repeat(np.arange(300), 6), "item": np.concatenate(chosen)}
    events = pl.DataFrame(columns).cast(pl.String).with_columns(timestamp=pl.row_index() % 6)
    train = events.filter(pl.col("timestamp") < 5)
    old_items = train["item"].unique().sort()
    test = events.filter(pl.col("item").is_in(old_items.implode()), timestamp=5)

    def hit_rate(maker_of_item):
        names = [f"maker-{each}" for each in maker_of_item]
        model = fitted(train, pl.DataFrame({"item": np.arange(900), "maker": names}))
        lists = model.recommend(test["user"], k=20, candidates=old_items, reasons=False)
        return len(lists.join(test, on=["user", "item"])) / len(test)

    assert hit_rate(makers) > hit_rate(random.permutation(makers)) + 0.15
