"""Simulated viewers for the built-in example.

Nobody here is real. Each viewer is given two tastes, watches most of the films that match them,
and some popular films besides. Since the tastes are planted, a recommender's reasons can be
checked against them; its accuracy here says nothing about its accuracy on real people.

The films are real, but the facts in ``films.csv`` were written by a language model. They are an
illustration, not a reference.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

Taste = tuple[tuple[str, str], ...]
"""The (column, value) facts that a film must all have."""

COENS: Taste = (("directors", "Joel Coen"), ("directors", "Ethan Coen"))
MIYAZAKI: Taste = (("directors", "Hayao Miyazaki"),)

PLANTED_TASTES: tuple[Taste, ...] = (
    COENS,
    MIYAZAKI,
    (("directors", "Christopher Nolan"),),
    (("directors", "Alfred Hitchcock"),),
    (("directors", "Quentin Tarantino"),),
    (("directors", "Steven Spielberg"),),
    (("directors", "Stanley Kubrick"),),
    (("directors", "Wes Anderson"),),
    (("directors", "Akira Kurosawa"),),
    (("studio", "Pixar"),),
    (("cast", "Harrison Ford"),),
    (("cast", "Leonardo DiCaprio"),),
    (("cast", "Tom Hanks"),),
    (("themes", "artificial intelligence"),),
    (("themes", "heists"),),
    (("themes", "superheroes"),),
    (("themes", "time travel"),),
    (("genres", "Crime"), ("cast", "Robert De Niro")),
    (("genres", "Comedy"), ("genres", "Romance")),
    (("genres", "Thriller"), ("themes", "detectives")),
)

# The first viewer is the one that examples show, so their tastes do not depend on the seed.
FIRST_VIEWERS_TASTES = (COENS, MIYAZAKI)

_SHARE_OF_TASTE_WATCHED = (0.6, 0.75)
_OTHER_FILMS_WATCHED = (6, 10)
_RATINGS = (1, 2, 3, 4, 5)
_RATING_ODDS_IN_TASTE = (0.0, 0.02, 0.08, 0.4, 0.5)
_RATING_ODDS_OTHERWISE = (0.1, 0.2, 0.35, 0.25, 0.1)
_POPULARITY_EXPONENT = 0.7
_START_OF_2024 = 1_704_067_200
_SECONDS_IN_YEAR = 365 * 24 * 3600


@dataclass(frozen=True)
class Simulation:
    """What the viewers watched, and the tastes that made them watch it."""

    events: pl.DataFrame
    """Columns user, item, rating (1 to 5) and timestamp (Unix seconds), by viewer and then time."""

    tastes: dict[str, tuple[Taste, ...]]


def matching_films(films: pl.DataFrame, taste: Taste) -> NDArray[np.bool_]:
    """For each row of `films`, whether it has every fact of `taste`."""
    has_facts = (pl.col(column).str.split("|").list.contains(value) for column, value in taste)
    return films.select(pl.all_horizontal(has_facts).fill_null(False)).to_series().to_numpy()


def simulate(films: pl.DataFrame, *, n_viewers: int = 400, seed: int = 0) -> Simulation:
    """Invent a year of viewing. `films` is ``films.csv`` with every column read as text."""
    rng = np.random.default_rng(seed)
    matches = {taste: matching_films(films, taste) for taste in PLANTED_TASTES}
    popularity = (1.0 + rng.permutation(films.height)) ** -_POPULARITY_EXPONENT
    film_ids = films["id"].to_list()

    tastes: dict[str, tuple[Taste, ...]] = {}
    events: list[tuple[str, str, int, int]] = []
    for number in range(1, n_viewers + 1):
        viewer = f"viewer-{number}"
        tastes[viewer] = FIRST_VIEWERS_TASTES if number == 1 else _draw_tastes(rng)
        taste_matches = np.array([matches[taste] for taste in tastes[viewer]])
        favourites = _draw_favourites(rng, taste_matches)
        # Chance never picks a film in taste, or it could use up those left to recommend.
        others = _draw_others(rng, popularity * ~taste_matches.any(axis=0))

        watched = [film_ids[film] for film in (*favourites, *others)]
        ratings = [
            *rng.choice(_RATINGS, len(favourites), p=_RATING_ODDS_IN_TASTE).tolist(),
            *rng.choice(_RATINGS, len(others), p=_RATING_ODDS_OTHERWISE).tolist(),
        ]
        times = _START_OF_2024 + rng.choice(_SECONDS_IN_YEAR, len(watched), replace=False)
        events.extend((viewer, watched[i], ratings[i], int(times[i])) for i in np.argsort(times))

    schema = {"user": pl.String, "item": pl.String, "rating": pl.Int64, "timestamp": pl.Int64}
    return Simulation(pl.DataFrame(events, schema=schema, orient="row"), tastes)


def _draw_tastes(rng: np.random.Generator) -> tuple[Taste, ...]:
    return tuple(PLANTED_TASTES[i] for i in rng.permutation(len(PLANTED_TASTES))[:2])


def _draw_favourites(rng: np.random.Generator, taste_matches: NDArray[np.bool_]) -> list[int]:
    """Most films of each taste (a row of `taste_matches`), but never all."""
    shares = rng.uniform(*_SHARE_OF_TASTE_WATCHED, size=len(taste_matches))
    room = np.rint(shares * taste_matches.sum(axis=1))
    favourites = []
    for film in rng.permutation(np.flatnonzero(taste_matches.any(axis=0))):
        # A film that matches both tastes counts against both.
        room_after = room - taste_matches[:, film]
        if room_after.min() >= 0:
            favourites.append(int(film))
            room = room_after
    return favourites


def _draw_others(rng: np.random.Generator, weights: NDArray[np.float64]) -> NDArray[np.int64]:
    n_films = rng.integers(*_OTHER_FILMS_WATCHED, endpoint=True)
    return rng.choice(len(weights), n_films, replace=False, p=weights / weights.sum())
