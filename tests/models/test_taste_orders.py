"""`taste` on an order log: its occasions, what must change nothing, and sentences that are true."""

import re
from datetime import UTC, datetime

import numba
import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.data.event_types import EventType
from kgmotif.features.timeline import WINDOW_DAYS
from kgmotif.models.taste.habits import Habits
from kgmotif.models.taste.network import simd, steps
from tests.models.helpers import assert_reasons_add_up, everyone
from tests.models.shops import DAY, START, at, busy_shop, fitted, history_of, log_of, scores

OCCASIONS = [{"horizon": "next"}, {"horizon": "later"}, {"cart": ["i3", "i20"]}]
on_every_occasion = pytest.mark.parametrize("occasion", OCCASIONS, ids=["next", "later", "cart"])
UNITS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30.44, "year": 365.25}


@pytest.fixture(scope="module")
def model():
    return fitted(busy_shop())


@pytest.fixture(scope="module")
def today(model):
    return (model.scorer.timeline.now - START) / DAY


def assert_same_answers(one, other):
    for occasion in OCCASIONS:
        options = {"seen": "allow", **occasion}
        assert one.recommend(one.users[:8], **options).equals(
            other.recommend(one.users[:8], **options)
        )


def reason_of(kind, explained):
    return next((each for each in explained.reasons if each.kind == kind), None)


@on_every_occasion
@pytest.mark.parametrize("whom", [{"user": ["u0", "u1"]}, {"history": []}, {"history": ["i5"]}])
def test_reasons_add_up_for_new_and_own_items(model, occasion, whom):
    assert model.scorer.mixes.keys() == {"next", "later", "cart"}
    rows = model.recommendations(**whom, k=99, seen="allow", **occasion)
    assert len(rows) >= 40
    assert_reasons_add_up(rows)


@on_every_occasion
def test_a_users_history_is_scored_like_the_user(model, occasion):
    history = busy_shop().filter(user="u1").drop("user")
    assert scores(model, history=history, **occasion) == pytest.approx(
        scores(model, "u1", **occasion)
    )


def test_a_batch_of_both_horizons_is_scored_like_each_user_alone(model):
    users = everyone(model)
    alone = [model.scorer.scores(users.one(person))[0] for person in range(users.size)]
    np.testing.assert_allclose(model.scorer.scores(users), alone, atol=1e-9)
    for horizon in ("next", "later"):
        assert not np.allclose(model.scorer.scores(users._replace(horizon=horizon)), alone)


@pytest.mark.parametrize(
    ("events", "horizon"),
    [
        ([(1, -9, "purchase")], "later"),
        ([(1, -0.1, "purchase")], "later"),
        ([(1, -9, "purchase"), (2, -0.001, "view")], "next"),
        ([(1, -9, "purchase"), (1, -0.001, "view")], "next"),
        ([(1, 30, "purchase")], "next"),
        ([(1, -9, "purchase"), (2, -8, "purchase"), (2, 0, "return")], "later"),
    ],
)
def test_the_default_horizon_is_next_while_a_visit_goes_on(model, today, events, horizon):
    history = history_of(*((item, today + days, kind) for item, days, kind in events))
    for each in ("next", "later"):
        is_same = scores(model, history=history) == scores(model, history=history, horizon=each)
        assert is_same == (each == horizon)


@pytest.mark.parametrize(
    ("history", "horizon"),
    [([], "later"), (["i1"], "next"), ({"item": ["i1", "i2"], "timestamp": [1, 2]}, "next")],
)
def test_the_default_horizon_of_a_history_without_dates(model, history, horizon):
    for each in ("next", "later"):
        is_same = scores(model, history=history) == scores(model, history=history, horizon=each)
        assert is_same == (each == horizon)


@pytest.mark.parametrize("dropped", [[], ["order"]], ids=["with ids", "by time alone"])
def test_the_sequence_of_rows_changes_nothing_in_a_fit(dropped):
    log = busy_shop().drop(dropped)
    assert_same_answers(fitted(log), fitted(log.sample(fraction=1, shuffle=True, seed=0)))


@on_every_occasion
def test_the_lines_of_an_order_count_alike_however_they_are_stamped(model, today, occasion):
    def with_lines(items):
        history = history_of((9, 100, "purchase"), *((item, today, "purchase") for item in items))
        return history.with_columns(pl.col("timestamp") + pl.row_index())

    one, other = (scores(model, history=with_lines(i), **occasion) for i in ([1, 2, 4], [4, 2, 1]))
    assert one == pytest.approx(other, abs=1e-3)
    apart = with_lines([1, 2, 4]).drop("order")
    assert one != pytest.approx(scores(model, history=apart, **occasion), abs=1e-3)


def test_a_return_is_as_if_neither_had_happened(model):
    bought = [(user, user % 9, 150 + user, "purchase") for user in range(60)]
    returned = [(user, item, day + 0.5, "return") for user, item, day, _ in bought]
    undone = log_of(bought + returned)
    assert_same_answers(model, fitted(pl.concat([busy_shop(), undone])))
    kept = busy_shop().filter(user="u5").drop("user")
    both = pl.concat([kept, undone.filter(user="u5").drop("user")])
    for occasion in OCCASIONS:
        options = {"seen": "allow", **occasion}
        assert model.recommend(history=both, **options).equals(
            model.recommend(history=kept, **options)
        )


def test_a_saved_model_answers_the_same(model, tmp_path):
    model.save(tmp_path / "model.kgm")
    assert_same_answers(model, km.load(tmp_path / "model.kgm"))


@pytest.mark.slow
def test_the_number_of_threads_changes_nothing(monkeypatch):
    # Enough events that training, the regression and stacking all share out their work.
    copies = [busy_shop().with_columns(pl.col("user", "order") + f"-{n}") for n in range(24)]
    models = []
    monkeypatch.setattr(steps, "PART_EVENTS", 64)
    # So wide that each number of threads above 2 cuts the tables' columns in its own way.
    width = 6 * simd.LANES - 1
    for threads in (1, 2, 3, 8):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        models.append(fitted(pl.concat(copies), epochs=2, width=width, blend_width=4))
    assert models[0].scorer.config.network.training.batch >= 512
    for other in models[1:]:
        np.testing.assert_equal(other.scorer.parameters, models[0].scorer.parameters)
        assert_same_answers(models[0], other)


def test_habits_are_those_of_the_log(model):
    events = model.scorer.events
    habits = Habits.of(
        events, np.full(events.n_histories, float(at(210))), np.array([10.0]), np.array([0.7])
    )
    log = {}
    for user, item, time, kind in busy_shop().drop("order").rows():
        log.setdefault(user, []).append((item, time, kind))
    n_checked = 0
    for place, (user, item) in enumerate(events.to_frame().select("user", "item").rows()):
        kind = EventType(events.types[place]).name.lower()
        orders = {time for _, time, each in log[user] if each in ("purchase", "like")}
        times = sorted(time for own, time, each in log[user] if (own, each) == (item, kind))
        days = (at(210) - np.array(times)) / DAY
        later = np.array([sum(other > time for other in orders) for time in times])
        wanted = [days[0], days[-1], later[0], later[-1], len(orders)]
        wanted += [(0.5 ** (days / 10)).sum(), (0.7**later).sum()]
        assert np.hstack([column[place] for column in habits]) == pytest.approx(wanted)
        n_checked += len(times) > 2
    assert n_checked > 20


def assert_tells(pattern, text, days):
    number, unit = re.search(pattern.format(r"(\d+) (hour|day|week|month|year)s"), text).groups()
    assert int(number) == round(days / UNITS[unit])


@pytest.mark.parametrize("horizon", ["next", "later"])
def test_repeat_sentences_are_true_of_the_log(model, horizon):
    now = model.scorer.timeline.now
    n_regular = 0
    for user in ("u1", "u2", "u3", "u5"):
        purchases = busy_shop().filter(user=user, event="purchase")
        for item, times in purchases.group_by("item").agg(pl.col("timestamp").sort()).rows():
            text = reason_of("repeat", model.explain(user, item, horizon=horizon)).text
            how_often = {1: "once", 2: "twice"}.get(len(times), f"{len(times)} times")
            assert text.startswith(f"You bought this {how_often}")
            assert_tells("{} ago", text, (now - times[-1]) / DAY)
            if len(times) > 1:
                pattern = "{} apart" if len(times) == 2 else "every {}"
                assert_tells(pattern, text, np.diff(times).mean() / DAY)
                n_regular += 1
    assert n_regular > 5


def test_only_the_last_two_months_are_called_recent(model, today):
    def texts(days_ago):
        days = [today - days_ago - before for before in (2, 1, 0)]
        history = history_of(*((item, day, "purchase") for item, day in enumerate(days)))
        reasons = model.recommend(history=history)["reasons"].explode(empty_as_null=False)
        return " ".join(reasons.struct.field("text"))

    assert "You recently bought" in texts(10)
    assert "recently" not in texts(70)


def test_the_prior_of_an_unsold_item_says_that_it_is_an_estimate(model):
    text = reason_of("prior", model.explain("u1", "i41")).text
    assert text == "Not yet chosen by anyone, so this is an estimate from how other items do"
    counted = km.Popularity().fit(model.data).explain("u1", "i41")
    assert reason_of("prior", counted).text == "Not yet chosen by anyone"


def test_a_repeat_sentence_of_events_after_the_fit_or_without_dates(model):
    def text(history):
        return reason_of("repeat", model.explain(item="i1", history=history)).text

    history = history_of(*((1, day, "purchase") for day in (300, 321, 342)), (2, 347, "view"))
    assert text(history) == "You bought this 3 times, about every 3 weeks; last 5 days ago"
    assert text(history[:1]) == "You bought this once, within the last two days"
    assert text(history_of((1, 300.5, "purchase"))).endswith("within the last two hours")
    assert text(history.drop("timestamp")) == "You bought this in 3 of your 3 orders"
    assert text(history.with_columns(event=pl.lit("view"))).startswith("You viewed this 3 times")


@pytest.mark.parametrize("horizon", ["next", "later"])
def test_trend_sentences_are_true_of_the_log(horizon):
    log = busy_shop().filter(event="purchase")
    # The same few users buy one item all along.
    regulars = [(user, 40, day + user, "purchase") for user in range(20, 29) for day in (9, 170)]
    log = pl.concat([log, log_of(regulars)])
    model = fitted(log)
    shares = model.scorer.timeline.usual_shares
    end = log.filter(user="u1")["timestamp"].max()
    for item in log["item"].unique():
        text = reason_of("trend", model.explain("u1", item, horizon=horizon)).text
        count, days = re.match(r"(\d+) buyers? in the (?:last )?(\d*) ?days?", text).groups()
        length = DAY * int(days or 1)
        if horizon == "next":
            assert f"up to {datetime.fromtimestamp(end, UTC):%Y-%m-%d}" in text
            window = log.filter(pl.col("timestamp").is_between(end - length, end, "left"))
        else:
            window = log.filter(pl.col("timestamp") >= model.scorer.timeline.now - length)
        window = window.unique(["user", "item"])
        assert int(count) == len(window.filter(item=item))
        share = shares[WINDOW_DAYS.index(length // DAY), model.data.items.find_each([item])[0]]
        usual = len(window) * float(share)
        comparison = re.search(r"([\d.]+)(% above| times| would be)", text)
        wanted = {"% above": 100 * (int(count) / usual - 1), " times": int(count) / usual}
        digits = len(comparison[1].partition(".")[2])
        assert float(comparison[1]) == round(wanted.get(comparison[2], usual), digits)
