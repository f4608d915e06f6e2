"""Each sentence of `taste-rating` is parsed: its figures must be true, and bear out its sign."""

import re
from collections import Counter, defaultdict
from statistics import fmean

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgmotif as km

NUMBER = r"(-?[\d.]+)"
GAP = rf"{NUMBER}, against {NUMBER} expected"
SENTENCES = {
    "level": r"Your usual level, estimated from your (\d+) ratings?",
    "mean": r"The mean of all ratings",
    "scale": rf"Ratings level off near the (top|bottom) of the scale, {NUMBER}",
    "raters": rf"Rated by (\d+), on average {NUMBER}, against their usual {NUMBER}",
    "facts": (
        r"(Nobody has rated it yet\. )?Its (?:facts and popularity suggest|popularity suggests) "
        rf"{NUMBER}, against {NUMBER} overall(?:; (.+) average {NUMBER})?"
    ),
    "pattern": rf".+: (\d+) of your (\d+); you rate (?:(\d+) of )?them {GAP}; you gave (.+)",
    "past_item": (
        rf"You rated (.+) {GAP}; "
        r"(?:both are (.+)|the two tend to be rated alike|(it is this very item))"
    ),
    "rest": r"\d+ other terms?",
}


class Reader:
    """Checks reasons against the table of ratings, and against a dense ridge regression."""

    def __init__(self, model):
        self.model = model
        self.shared = model.scorer._predictor.global_effects
        self.item_ridge = model.scorer.parameters["ridges"]["item"]
        self.ids = model.data.items.text.to_list()
        self.labels = dict(zip(self.ids, model.data.item_labels, strict=True))
        self.histories = defaultdict(dict)
        self.by_item = defaultdict(dict)
        events = model.data.interactions.to_frame().select("user", "item", "rating")
        for user, item, rating in events.iter_rows():
            self.histories[user][item] = rating
            if rating is not None:
                self.by_item[item][user] = rating
        ratings = events["rating"].drop_nulls().to_numpy()
        self.mean = ratings.mean()
        self.deviation = ratings.std()
        self.ends = {"bottom": ratings.min(), "top": ratings.max()}
        self.rounding = np.ptp(ratings) / 190
        # The model's own figures come from solvers that stop early.
        self.tolerance = self.rounding + 0.02 * self.deviation
        self.item_levels = dict(
            zip(self.ids, self.mean + self.deviation * self.shared.item_offsets, strict=True)
        )
        features = model.scorer.features
        self.facts = np.zeros((len(self.ids), len(features)))
        self.facts[features.by_item.row_indices, features.by_item.values] = 1
        self.phrases = [features.pattern(np.array([key])).phrase for key in range(len(features))]
        self.n_read = Counter()

    def read(self, user, items):
        """Check the short and the detailed reasons of one user."""
        self.history = self.histories[user]
        self.own = self.ratings_of(user)
        self.solve()
        for row in self.model.recommendations(user, k=3):
            parts = [
                (each["text"], each["contribution"], each["evidence"]) for each in row["reasons"]
            ]
            self.check(row["item"], row["score"], parts)
        for item in items:
            found = self.model.explain(user, item)
            parts = [(each.text, each.contribution, list(each.evidence)) for each in found.reasons]
            self.check(item, found.score, parts)

    def ratings_of(self, user):
        return {item: rating for item, rating in self.histories[user].items() if rating is not None}

    def solve(self):
        """The user's regression: what it fits each rating to, and each term's share in that."""
        past = [self.ids.index(item) for item in self.own]
        facts = self.facts[past]
        factors = self.shared.factors.means[past]
        factor_ridges = self.shared.factor_ridge + self.shared.factors.variances[past].sum(axis=0)
        by_facts = facts * self.shared.fact_variances
        by_factors = factors / factor_ridges @ factors.T
        kernel = self.shared.user_variance + by_facts @ facts.T + by_factors
        targets = [rating - self.item_levels[item] for item, rating in self.own.items()]
        errors = np.linalg.solve(kernel + np.eye(len(past)), targets)
        on_itself = errors * (by_facts[:, facts.sum(axis=0) == 1].sum(1) + by_factors.diagonal())
        self.fitted = {item: self.own[item] - errors[row] for row, item in enumerate(self.own)}
        self.on_itself = dict(zip(self.own, on_itself, strict=True))

    def check(self, item, score, parts):
        assert sum(value for _, value, _ in parts) == pytest.approx(score, abs=1e-9)
        self.item = item
        for text, self.value, self.evidence in parts:
            matches = {name: re.fullmatch(form, text) for name, form in SENTENCES.items()}
            (name,) = [name for name, match in matches.items() if match]
            self.text = text
            getattr(self, f"check_{name}")(*matches[name].groups())
            self.n_read[name, "+" if self.value > 0 else "-"] += 1

    def check_rest(self):
        assert not self.evidence

    def check_mean(self):
        assert not self.own
        assert self.value == pytest.approx(self.mean)

    def check_level(self, count):
        assert int(count) == len(self.own)

    def check_scale(self, side, end):
        assert float(end) == self.ends[side]
        assert (self.value < 0) == (side == "top")

    def check_raters(self, count, average, usual):
        ratings = self.by_item[self.item]
        assert int(count) == len(ratings)
        self.assert_average(average, ratings.values())
        self.assert_estimate(usual, fmean(map(self.usual_level, ratings)))
        self.assert_sign(average, usual)
        self.assert_share_of_gap(len(ratings) / (len(ratings) + self.item_ridge), average, usual)

    def check_facts(self, nobody, estimate, overall, phrase, average):
        count = len(self.by_item[self.item])
        assert bool(nobody) == (count == 0)
        self.assert_average(overall, [self.mean])
        self.assert_sign(estimate, overall)
        self.assert_share_of_gap(self.item_ridge / (count + self.item_ridge), estimate, overall)
        if phrase:
            items = self.matching(phrase)
            self.assert_average(average, [r for i in items for r in self.by_item[i].values()])
            self.assert_sign(average, overall)

    def check_pattern(self, count, n_items, n_rated, average, expected, examples):
        items = self.matching(self.text.rsplit(f": {count} of your", 1)[0]) & self.history.keys()
        rated = items & self.own.keys()
        assert (int(count), int(n_items)) == (len(items), len(self.history))
        assert int(n_rated or count) == len(rated) >= 2
        self.assert_average(average, [self.own[item] for item in rated])
        self.assert_estimate(expected, fmean(self.fitted[item] for item in rated) - self.value)
        self.assert_sign(average, expected)
        assert set(self.evidence) <= rated
        self.assert_evidence_has_the_sign()
        named = [f"{self.own[item]:g} to {self.labels[item]}" for item in self.evidence[:2]]
        assert examples == " and ".join(named)

    def check_past_item(self, label, rating, expected, phrase, is_itself):
        (past,) = self.evidence
        assert label == self.labels[past]
        assert bool(is_itself) == (past == self.item)
        self.assert_average(rating, [self.own[past]])
        self.assert_estimate(expected, self.fitted[past] - self.on_itself[past])
        self.assert_sign(rating, expected)
        self.assert_evidence_has_the_sign()
        if phrase:
            assert past in self.matching(phrase)

    def usual_level(self, user):
        gaps = [rating - self.item_levels[item] for item, rating in self.ratings_of(user).items()]
        return self.mean + sum(gaps) / (len(gaps) + self.model.scorer.config.offsets.user_ridge)

    def matching(self, phrase):
        """The items that have this fact, which must include the one explained."""
        key = [each.lower() for each in self.phrases].index(phrase.lower())
        items = {self.ids[item] for item in np.flatnonzero(self.facts[:, key])}
        assert self.item in items
        return items

    def assert_average(self, figure, ratings):
        assert float(figure) == pytest.approx(fmean(ratings), abs=self.rounding), self.text

    def assert_estimate(self, figure, estimate):
        on_scale = np.clip(estimate, *self.ends.values())
        assert float(figure) == pytest.approx(on_scale, abs=self.tolerance), self.text

    def assert_sign(self, figure, against):
        assert (float(figure) - float(against)) * self.value > 0, self.text

    def assert_share_of_gap(self, share, figure, against):
        if {float(figure), float(against)}.isdisjoint(self.ends.values()):
            gap = float(figure) - float(against)
            assert self.value == pytest.approx(share * gap, abs=2 * self.tolerance), self.text

    def assert_evidence_has_the_sign(self):
        assert self.evidence
        average = fmean(self.own.values())
        poor_below = self.model.scorer.poor_below
        for rating in (self.own[item] for item in self.evidence):
            if self.value > 0:
                assert rating >= max(average - self.rounding, poor_below), self.text
            else:
                assert rating < max(average, poor_below), self.text


@pytest.mark.slow
def test_the_examples_reasons_are_true_and_bear_out_their_signs(example):
    events = example.interactions.to_frame().filter(pl.col("item") != "true-grit")
    reader = Reader(km.TasteRating().fit(km.Dataset.read(interactions=events, graph=example.graph)))
    for number in range(1, 21):
        reader.read(f"viewer-{number}", ["true-grit", *reader.ids[number::40]])
    for name in ("raters", "facts", "pattern", "past_item"):
        assert min(reader.n_read[name, "+"], reader.n_read[name, "-"]) >= 10, name


def simulated(seed, low, step, n_levels, generosity):
    """Ratings from tastes for colours and one hidden taste. Some events have none."""
    random = np.random.default_rng(seed)
    n_users, n_items = 30, 40
    colours = random.integers(4, size=n_items)
    makers = random.integers(15, size=n_items)
    users, items = np.nonzero(random.random((n_users, n_items)) < random.random(n_items) * 0.7)
    liking = (
        random.normal(generosity, 0.15, n_users)[users]
        + random.normal(0, 0.15, n_items)[items]
        + random.normal(0, 0.2, (n_users, 4))[users, colours[items]]
        + random.normal(0, 0.4, n_users)[users] * random.normal(0, 0.4, n_items)[items]
        + random.normal(0, 0.1, len(users))
    )
    ratings = low + step * np.round(liking.clip(0, 1) * (n_levels - 1))
    ratings[(random.random(len(users)) < 0.1) | (users == 0)] = np.nan
    events = pl.DataFrame({"user": users, "item": items, "rating": ratings}, nan_to_null=True)
    table = {
        "item": range(n_items),
        "colour": [f"c{colour}" for colour in colours],
        "maker": [f"m{maker}" for maker in makers],
    }
    source = km.TableSource(events, rating_scale=f"{low}..{low + step * (n_levels - 1)}")
    return km.Dataset.read(interactions=source, items=pl.DataFrame(table))


@pytest.mark.slow
@settings(max_examples=12)
@given(
    seed=st.integers(0, 1000),
    scale=st.sampled_from([(1, 1, 5), (0.5, 0.5, 10), (0, 1, 2), (-10, 1, 21), (0, 5, 21)]),
    generosity=st.sampled_from([0.3, 0.6, 0.9]),
)
def test_reasons_on_any_scale_are_true_and_bear_out_their_signs(seed, scale, generosity):
    reader = Reader(km.TasteRating(width=4).fit(simulated(seed, *scale, generosity)))
    for number, user in enumerate(reader.model.users[:8]):
        reader.read(user, reader.ids[number::10])
    assert reader.n_read["pattern", "+"] + reader.n_read["pattern", "-"]
