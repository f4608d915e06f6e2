from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.cli.evaluate_views import comparison_result
from kgmotif.evaluation.faithfulness import score_drops
from kgmotif.evaluation.reasons import ReasonsTask, told_share
from kgmotif.models.contributions import (
    EventContributions,
    MatchContributions,
    PriorContributions,
    Statement,
    WordedContributions,
)
from kgmotif.models.popularity import PopularityScorer


@dataclass(kw_only=True, eq=False, repr=False)
class AddingSettings:
    cites: slice | None
    shift: float = 0.0


class AddingScorer(PopularityScorer):
    """Each past item adds a known amount. The one reason cites the items that `cites` picks."""

    settings_class = AddingSettings

    @cached_property
    def amounts(self):
        shape = [len(self.data.items)] * 2
        return np.random.default_rng(0).random(shape) ** 8 + self.settings.shift

    def scores(self, users):
        rows = users.events.histories
        return np.array([self.amounts[rows.row(n)].sum(axis=0) for n in range(rows.n_rows)])

    def contributions(self, user, items):
        past = user.events.histories.values

        def describe(row, key):
            by_amount = past[np.argsort(-self.amounts[past, items[row]])]
            return Statement("history", "", self.data.items.each(by_amount[self.settings.cites]))

        return [WordedContributions(np.ones((len(items), 1)), describe)]


class Adding(km.Model, AddingSettings):
    scorer_class = AddingScorer


def figures(data, model, **options):
    table = km.evaluate(data, [model], task="reasons", reason_users=30, **options)
    return dict(table.select("metric", "value").rows())


@pytest.fixture(scope="module")
def held(example):
    return km.split(example)


@pytest.mark.parametrize(
    ("model", "citing", "least", "most"),
    [
        pytest.param(Adding(cites=slice(1)), 1, 0.99, 1, id="the strongest item"),
        pytest.param(Adding(cites=slice(-1, None)), 1, 0, 0, id="the weakest item"),
        pytest.param(Adding(cites=slice(None)), 1, 0, 0, id="the whole history"),
        pytest.param(Adding(cites=slice(0)), 0, 0, 0, id="nothing"),
        pytest.param(Adding(cites=slice(1), shift=-2.0), 1, 0, 0, id="the least harmful item"),
    ],
)
def test_only_citing_what_the_score_rests_on_is_faithful(held, model, citing, least, most):
    found = figures(held, model)
    assert found["citing history"] == citing
    assert least <= found["faithful"] <= most


def test_a_model_that_ignores_what_it_cites_is_unfaithful(held):
    class DeafScorer(AddingScorer):
        def scores(self, users):
            # Like rounding, this differs a little from one scoring to the next.
            noise = np.random.default_rng(0).random((users.size, 1))
            return self.amounts[0] + 1e-8 * noise

    class Deaf(Adding):
        scorer_class = DeafScorer

    assert figures(held, Deaf(cites=slice(1)))["faithful"] == 0


def test_drops_are_the_amounts_of_the_removed_items(example):
    scorer = Adding(cites=None).fit(example).scorer
    past = scorer.events.histories.row(3)
    items = np.array([5, 7, 9], np.int32)
    citations = [past[:1], past[2:5], past[:1]]
    expected = [scorer.amounts[cited, n].sum() for cited, n in zip(citations, items, strict=True)]
    trials = [score_drops(scorer, 3, items, citations, seed) for seed in range(400)]
    assert trials[0].cited == pytest.approx(expected)
    by_chance = scorer.amounts[past][:, items].mean(axis=0) * [1, 3, 1]
    assert np.mean([each.random for each in trials], axis=0) == pytest.approx(by_chance, rel=0.15)


def test_pattern_figures_equal_a_count_of_the_lists(example, held, taste):
    task = ReasonsTask(held, 25, seed=0)
    found = {key[1]: figure.value for key, figure in task.figures(taste, 5).items()}
    table = taste.recommend(
        example.users.take(task.users), k=5, candidates=task.candidates, horizon=held.horizon
    )
    reasons = table.with_row_index().explode("reasons").unnest("reasons")
    patterns = reasons.filter(kind="pattern").select("index", "user", "pattern").unnest("pattern")
    specific = patterns.filter(pl.col("catalogue_share") < 0.05)
    tops = reasons.filter(pl.col("kind").is_in(["pattern", "history"])).unique(
        "index", keep="first"
    )
    leading = patterns.unique("index", keep="first").n_unique(["user", "sparql"])
    uses = Counter(text.rpartition(": ")[0] for text in patterns["text"])
    assert 0 < len(specific) < len(patterns)
    assert found["with a pattern"] == patterns["index"].n_unique() / 125
    assert found["with a specific pattern"] == specific["index"].n_unique() / 125
    assert found["led by a pattern"] == len(tops.filter(kind="pattern")) / 125
    telling = tops.filter(pl.col("pattern").struct["catalogue_share"] < 0.1)
    largest = reasons.sort(pl.col("contribution").abs()).unique("index", keep="last")
    assert found["led by a telling pattern"] == len(telling) / 125
    assert found["rest is largest"] == len(largest.filter(kind="rest")) / 125
    assert found["distinct patterns"] == leading / 25
    assert found["commonest pattern"] == max(uses.values()) / len(patterns)


def test_the_pattern_share_counts_hidden_and_negative_terms_but_no_prior(held):
    class FixedScorer(PopularityScorer):
        def contributions(self, user, items):
            past = user.events.histories.values
            by_match = np.zeros((len(items), len(past)))
            by_match[:, :2] = [2, 1]
            by_event = np.zeros((len(items), len(past)))
            by_event[:, :3] = [4, -3, 2]
            return [
                MatchContributions(by_match),
                EventContributions(by_event),
                PriorContributions(np.full((len(items), 1), 50.0)),
            ]

    class Fixed(km.Model):
        scorer_class = FixedScorer

    found = figures(held, Fixed())
    assert found["pattern share"] == pytest.approx(3 / 12)
    assert found["match share"] == pytest.approx(3 / 6)


def reason(kind, contribution, n_items=1, share=0.01):
    pattern = {"catalogue_share": share}
    return {
        "kind": kind,
        "contribution": contribution,
        "evidence": "x" * n_items,
        "pattern": pattern,
    }


@pytest.mark.parametrize(
    ("reasons", "told"),
    [
        ([reason("history", 3), reason("rest", 1), reason("prior", 9), reason("trend", 9)], 0.75),
        ([reason("history", 5), reason("rest", -1)], 0.75),
        ([reason("history", 5), reason("rest", -4)], 0),
        ([reason("history", size) for size in (1, 2, 3, 4)], 0.9),
        ([reason("pattern", 3, n_items=2), reason("pattern", 1, n_items=1)], 0.75),
        ([reason("pattern", 3, n_items=2, share=0.1), reason("repeat", 1)], 0.25),
        ([reason("prior", 1)], 0),
    ],
)
def test_what_three_reasons_tell(reasons, told):
    assert told_share(reasons) == pytest.approx(told)


@pytest.mark.parametrize(("claim", "borne_out"), [(1.9, 1), (2.1, 0)])
def test_a_reason_is_borne_out_if_half_of_its_claim_goes_with_its_evidence(held, claim, borne_out):
    class BoastingScorer(AddingScorer):
        def contributions(self, user, items):
            [part] = super().contributions(user, items)
            largest = self.amounts[user.events.histories.values][:, items].max(axis=0)
            return [WordedContributions(claim * largest[:, None], part.describe)]

    class Boasting(Adding):
        scorer_class = BoastingScorer

    assert figures(held, Boasting(cites=slice(1)))["borne out"] == borne_out


def test_the_table_leaves_out_shares_of_nothing_and_pairs_the_rest(held):
    table = km.evaluate(
        held, ["popularity", "item-knn"], task="reasons", ks=[3, 8], reason_users=20
    )
    assert table.select("task", "k", "users").unique().rows() == [("reasons", 8, 20)]
    assert table.filter(metric="pattern share").select("model", "value").rows() == [("item-knn", 0)]
    assert table.filter(metric="commonest pattern").is_empty()
    assert table.filter(model="item-knn", metric="faithful")["difference_low"].item() > 0.8
    (line,) = (line for line in comparison_result(table).lines() if "pattern share" in line)
    assert line.split()[2] == "-"


def test_users_with_nothing_left_to_recommend_are_left_out():
    events = pl.DataFrame({"user": list("aabc"), "item": list("xyxy")})
    test = pl.DataFrame({"user": ["b"], "item": ["y"]})
    held = km.split(km.Dataset.read(interactions=events), test=test)
    assert km.evaluate(held, ["item-knn"], task="reasons")["users"].unique().to_list() == [2]


def test_users_with_no_history_to_cite_are_left_out(example):
    events = example.interactions.to_frame()
    strangers = pl.DataFrame({"user": [f"new-{n}" for n in range(400)], "club": ["a", "b"] * 200})
    users = pl.concat([strangers, events.select(pl.col("user").unique(), club=pl.lit("a"))])
    tables = [
        km.evaluate(data, ["item-knn"], task="reasons", reason_users=20).drop("fit_seconds")
        for data in (km.Dataset.read(interactions=events, users=each) for each in (None, users))
    ]
    same = pl.col("metric") == "citing history"
    assert tables[0].filter(same).equals(tables[1].filter(same))
