from importlib.resources import files

import polars as pl
import pytest

from kgmotif.example.viewers import (
    COENS,
    MIYAZAKI,
    PLANTED_TASTES,
    Simulation,
    Taste,
    matching_films,
    simulate,
)


@pytest.fixture(scope="module")
def films() -> pl.DataFrame:
    path = files("kgmotif") / "example" / "films.csv"
    return pl.read_csv(path.read_bytes(), infer_schema=False)


@pytest.fixture(scope="module")
def simulation(films: pl.DataFrame) -> Simulation:
    return simulate(films)


@pytest.fixture(scope="module")
def films_of(films: pl.DataFrame) -> dict[Taste, set[str]]:
    return {
        taste: set(films.filter(matching_films(films, taste))["id"]) for taste in PLANTED_TASTES
    }


def test_a_film_id_names_nothing_else(films):
    cells = films.drop("id", "title").unpivot()["value"].drop_nulls()
    values = {value for cell in cells for value in cell.split("|")}
    assert films["id"].is_unique().all()
    assert values.isdisjoint(films["id"])


def test_a_film_matches_only_with_every_fact_in_full():
    films = pl.DataFrame(
        {"cast": ["Al|Bo", "Al", "Alice", None], "genres": ["Crime|War", "War", "Crime", "Crime"]}
    )
    matches = matching_films(films, (("cast", "Al"), ("genres", "Crime")))
    assert matches.tolist() == [True, False, False, False]


@pytest.mark.parametrize("taste", PLANTED_TASTES, ids=str)
def test_a_planted_taste_matches_enough_films(films_of, taste):
    assert 6 <= len(films_of[taste]) <= 12


def test_the_seed_decides_the_events(films, simulation):
    assert simulate(films, seed=0).events.equals(simulation.events)
    assert not simulate(films, seed=1).events.equals(simulation.events)


def test_the_first_viewer_keeps_their_tastes_under_any_seed(films):
    assert simulate(films, n_viewers=1, seed=7).tastes == {"viewer-1": (COENS, MIYAZAKI)}


def test_viewers_watch_most_of_each_taste_but_never_all(simulation, films_of):
    histories = dict(simulation.events.group_by("user").agg("item").iter_rows())
    for viewer, tastes in simulation.tastes.items():
        watched = set(histories[viewer])
        assert len(watched) == len(histories[viewer])
        assert len(set(tastes)) == 2
        for taste in tastes:
            assert len(films_of[taste]) / 2 <= len(watched & films_of[taste]) < len(films_of[taste])


def test_films_in_taste_are_rated_higher(simulation, films_of):
    in_taste = pl.Series(
        any(item in films_of[taste] for taste in simulation.tastes[user])
        for user, item in simulation.events.select("user", "item").iter_rows()
    )
    ratings = simulation.events["rating"]
    assert set(ratings) == {1, 2, 3, 4, 5}
    assert ratings.filter(in_taste).mean() > ratings.filter(~in_taste).mean() + 1
