"""Whether a column's numbers are ratings, codes for none, or counts."""

import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.models.migrations import migrated


def events_with(rows_of, header="rating"):
    """`rows_of` has the number of rows of each rating."""
    ratings = np.repeat(list(rows_of), list(rows_of.values()))
    places = np.arange(len(ratings))
    return pl.DataFrame({"user": places % 23, "item": places // 23, header: ratings})


def understood(source):
    """The levels that are poor and those that are not, as a model sees them."""
    model = km.Popularity().fit(km.Dataset.read(interactions=source))
    ratings = model.scorer.events.ratings
    liked = model.scorer.events.is_liked
    return set(ratings[~liked]), set(ratings[liked & ~np.isnan(ratings)])


STARS = {1: 20, 2: 30, 3: 60, 4: 90, 5: 70}
LOW_STARS = {1: 200, 2: 70, 3: 30, 4: 20, 5: 25}
TEN = dict.fromkeys(range(1, 11), 20)
HALVES = {half / 2: 200 // half for half in range(1, 11)}


@pytest.mark.parametrize("header", ["rating", "stars", "score"])
@pytest.mark.parametrize(
    ("rows_of", "poor", "unrated"),
    [
        (LOW_STARS, {1, 2}, set()),
        ({1: 300, 5: 100}, {1}, set()),
        (HALVES, {0.5, 1, 1.5, 2}, set()),
        (TEN | {1: 300, 2: 100}, {1, 2, 3, 4}, set()),
        ({0: 20, 10: 90, 20: 200, 30: 90, 60: 40, 80: 40, 100: 30}, {0, 10, 20, 30}, set()),
        ({-1: 300, 1: 100}, {-1}, set()),
        ({0: 300, 1: 2}, {0}, set()),
        ({-1: 90, 0: 90, 1: 90}, {-1}, set()),
        ({-2: 200, -1: 90, 0: 40, 1: 30, 2: 30}, {-2, -1}, set()),
        ({10: 50, 20: 50, 30: 50}, {10}, set()),
        ({0: 200, 10: 100}, {0}, set()),
        (TEN | {0: 25}, {0, 1, 2, 3}, set()),
        (STARS | {0: 4}, {0, 1}, set()),
        (STARS | {0: 18}, {0, 1}, set()),
        (dict.fromkeys(range(6), 40), {0, 1}, set()),
        ({10: 30, 30: 30, 50: 30, 90: 30, 100: 30, 255: 20}, {10, 30}, {255}),
        (STARS | {99: 400}, {1, 2}, {99}),
        (LOW_STARS | {99: 30}, {1, 2}, {99}),
        (LOW_STARS | {9: 30}, {1, 2}, {9}),
        (STARS | {98: 10, 99: 20, -9: 5}, {1, 2}, {98, 99, -9}),
        (STARS | {255: 50}, {1, 2}, {255}),
        (STARS | {55: 1}, {1, 2}, {55}),
        (TEN | {-1: 400}, {1, 2, 3, 4}, {-1}),
        ({10: 30, 50: 30, 99: 30, 100: 9, 999: 60}, {10}, {999}),
        ({0: 90, 1: 90, 99: 20}, {0}, {99}),
        ({-1: 90, 1: 90, -99: 20}, {-1}, {-99}),
        (STARS | {0: 100}, {1, 2}, {0}),
        (TEN | {0: 400}, {1, 2, 3, 4}, {0}),
        (STARS | {0: 300, 99: 20}, {1, 2}, {0, 99}),
    ],
)
def test_ratings_and_codes(rows_of, poor, unrated, header):
    assert understood(events_with(rows_of, header)) == (poor, rows_of.keys() - poor - unrated)


@pytest.mark.parametrize("header", ["rating", "score"])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "draw",
    [
        lambda random: random.geometric(0.5, 600),
        lambda random: random.geometric(0.75, 600),
        lambda random: random.geometric(0.1, 600) - 1,
        lambda random: random.zipf(2, 600),
        lambda random: random.zipf(2, 600).clip(max=99),
        lambda random: random.lognormal(5, 1, 600).round(),
        lambda random: random.choice([1, 1, 1, 2, 3, 5, 8, 40], 600),
    ],
)
def test_counts_under_the_header_of_a_rating(draw, seed, header):
    counts = draw(np.random.default_rng(seed))
    rows_of = dict(zip(*np.unique(counts, return_counts=True), strict=True))
    assert understood(events_with(rows_of, header)) == (set(), set(counts))


@pytest.mark.parametrize("rows_of", [STARS | {0: 110, 1: 60, 2: 60}, LOW_STARS | {0: 40}])
def test_a_doubtful_zero_asks_and_each_answer_is_followed(write, rows_of):
    events = events_with(rows_of)
    with pytest.raises(km.InputError, match=r"--rating-scale '1\.\.5'.*'0\.\.5'"):
        km.Interactions.read(events)
    assert understood(km.TableSource(events, rating_scale="1..5")) == ({1, 2}, {3, 4, 5})
    assert understood(km.TableSource(events, rating_scale="0..5")) == ({0, 1}, {2, 3, 4, 5})
    assert understood(km.TableSource(events, rating_scale="counts")) == (set(), set(range(6)))
    assert understood(events.rename({"rating": "Rating (1-5)"})) == ({1, 2}, {3, 4, 5})
    write("events.csv", events.write_csv())
    description = write("data.toml", '[interactions]\nfile = "events.csv"\nrating_scale = "1..5"')
    assert km.Dataset.read(description).interactions.meaning.unrated == (0,)
    with pytest.raises(km.InputError, match=r"like '1\.\.5'"):
        km.Interactions.read(km.TableSource(events, rating_scale="five"))


@pytest.mark.parametrize("scale", [None, "0..5"])
def test_a_zero_that_is_taken_for_the_worst_rating_is_told_of(caplog, scale):
    events = km.TableSource(events_with({0: 15} | STARS), rating_scale=scale)
    with caplog.at_level("INFO", "kgmotif"):
        assert understood(events) == ({0, 1}, {2, 3, 4, 5})
    note = "0 in 15 rows, which is read as the worst rating, and not as none."
    assert (f"{note} For none, give --rating-scale '1..5'" in caplog.text) == (scale is None)


def test_no_rating_leaves_an_earlier_one_standing():
    again = pl.DataFrame({"user": [0], "item": [0], "rating": [99]})
    events = km.Interactions.read(pl.concat([events_with(STARS), again]))
    assert events.to_frame().filter(user="0", item="0")["rating"].to_list() == [1]


def test_a_code_means_no_rating_in_histories_and_test_events_too(tmp_path):
    data = km.Dataset.read(interactions=events_with(STARS | {0: 200}))
    km.UsualRating().fit(data).save(tmp_path / "model.kgm")
    model = km.load(tmp_path / "model.kgm")
    assert model.scorer.scale.levels.tolist() == [1, 2, 3, 4, 5]
    history = pl.DataFrame({"item": [1, 2, 4, 5], "rating": [0, 4, 99, -1]})
    assert model.score_items(items=[3], history=history)["expected"].to_list() == [4]
    test = pl.DataFrame({"user": 1, "item": ["a", "b", "c"], "rating": [0, 2, 99]})
    assert km.split(data, test=test).test.to_frame()["rating"].to_list() == [None, 2, None]


@pytest.mark.parametrize(("ratings", "are_counts"), [([1, 1, 1, 5], True), ([1, 4, 5], False)])
def test_a_file_of_version_1_keeps_what_it_was_fitted_under(ratings, are_counts):
    events = {"ratings": np.array(ratings, float), "are_counts": False}
    data = {"interactions": events, "graph": {"vocabulary": {"annotations": []}}}
    migrated({"format_version": 1, "model": "popularity", "settings": {}, "data": data})
    assert events["are_counts"] == are_counts
