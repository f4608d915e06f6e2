"""Paths of two hops as features, on a simulated catalogue and against SPARQL."""

from itertools import combinations_with_replacement

import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.errors import InputError, UnknownIdError
from kgmotif.evaluation.control import with_shuffled_graph
from kgmotif.features.catalogue import Catalogue
from kgmotif.features.path_columns import PathRoute
from kgmotif.features.paths import PathsConfig, guiding_paths
from kgmotif.recommend.steering.names import FactNames
from kgmotif.recommend.steering.word_names import WordNames
from tests.rdf_helpers import EX, HEADER, store_of, units_found

COUNTRIES = ["Korea", "Chile", "Italy", "Kenya", "Nepal", "Spain"]
N_FILMS = 240
KOREAN = "director/born_in=Korea"


def planted(films_a_director=1, is_by_country=True, more=()):
    """Each user keeps to the films of one country's directors, or else to those of one director.

    The last director has no film yet. Star signs guide nobody.
    """
    random = np.random.default_rng(0)
    directors = np.arange(N_FILMS) // films_a_director
    triples = [(f"f{film}", "director", f"d{each}") for film, each in enumerate(directors)]
    triples += [(f"f{film}", "genre", f"genre {random.integers(5)}") for film in range(N_FILMS)]
    for each in range(N_FILMS + 1):
        triples.append((f"d{each}", "born_in", COUNTRIES[each % 6]))
        triples.append((f"d{each}", "sign", f"sign {random.integers(6)}"))
    groups = directors % 6 if is_by_country else directors
    events = []
    for user in range(120):
        own = random.choice(np.flatnonzero(groups == user % (groups.max() + 1)), 5, replace=False)
        events += [(f"u{user}", f"f{film}") for film in [*own, random.integers(N_FILMS)]]
    return km.Dataset.read(
        interactions=pl.DataFrame(events, ["user", "item"], orient="row"),
        graph=pl.DataFrame([*triples, *more], ["subject", "predicate", "object"], orient="row"),
    )


def names_of(catalogue):
    return FactNames(catalogue.features, WordNames(catalogue.features, catalogue.data))


def chosen(data, **config):
    """The names of the paths that a fit would keep."""
    catalogue = Catalogue(data)
    keys = guiding_paths(catalogue, data.interactions.histories, PathsConfig(**config), 0)
    names = names_of(catalogue.with_paths(keys))
    return {names.name(np.array([len(catalogue.features) + path])) for path in range(len(keys))}


BY_COUNTRY = {f"director/born_in={country}" for country in COUNTRIES}


@pytest.fixture(scope="module")
def taste():
    return km.Taste().fit(planted())


def test_only_the_route_that_guides_choices_is_kept():
    held = km.split(planted(), "random")
    assert chosen(held.train) == BY_COUNTRY
    for seed in range(3):
        assert chosen(with_shuffled_graph(held, seed).train) == set()


def test_keeping_to_a_director_is_no_evidence_for_the_country():
    assert chosen(planted(8, is_by_country=False)) == set()
    assert chosen(planted(8)) == BY_COUNTRY


def test_a_path_that_renames_a_fact_or_leads_back_is_left_out():
    renamed = [(f"f{film}", "made_in", COUNTRIES[film % 6]) for film in range(N_FILMS)]
    assert chosen(planted(more=renamed[:200])) == set()
    assert chosen(planted(more=renamed[:40])) == BY_COUNTRY
    flags = [(film, "flag", f"flag of {country}") for film, _, country in renamed]
    assert chosen(planted(more=flags)) == set()
    admired = [(f"d{each}", "admires", f"f{each % 12}") for each in range(N_FILMS)]
    assert chosen(planted(more=admired)) == BY_COUNTRY


@pytest.mark.slow
def test_routes_past_the_limits_are_not_tried():
    shops = [
        (f"d{each}", "shop", f"s{each % 6}-{shop}") for each in range(N_FILMS) for shop in range(99)
    ]
    data = planted(more=[shop for place, shop in enumerate(shops) if place % 7])
    assert chosen(data) == BY_COUNTRY
    assert chosen(data, most_links_an_item=100) > BY_COUNTRY
    assert chosen(data, most_links=100) == set()


def test_patterns_names_and_queries_agree(write):
    turtle = """
    :a a :Film ; :director :x, :y ; :shot [ :in :kr ] ; :in :kr ; :sequel :b .
    :b a :Film ; :director :x ; :shot [ :in :fr ] .
    :c a :Film ; :director :y, :z .
    :x :born :kr ; :speaks :ko, :en . :y :born :fr ; :speaks :en ; :wrote :b, :c .
    :z :born :z ; :speaks "signs" . :w :born :kr ; :wrote :a ; :taught :x, :z .
    """
    events = pl.DataFrame({"user": ["ann", "ann", "bob"], "item": [EX + name for name in "abc"]})
    data = km.Dataset.read(interactions=events, graph=write("a.ttl", HEADER + turtle))
    plain = names_of(Catalogue(data))
    routes = ["director/born", "director/speaks", "shot/in", "^wrote/born", "director/^taught"]
    routes = [plain.paths.route(name) for name in [*routes, "sequel/director", "director/wrote"]]
    ends = np.setdiff1d(np.arange(len(data.graph.nodes)), data.graph.blank_nodes)
    catalogue = Catalogue(data).with_paths(np.sort(np.ravel([r.keys(ends) for r in routes])))
    features = catalogue.features
    names = names_of(catalogue)
    held = np.flatnonzero(features.by_feature.lengths).astype(np.int32)
    assert {PathRoute.of(key) for key in features.keys[held[held >= len(plain.facts)]]} == {*routes}
    store = store_of(turtle)
    for pair in combinations_with_replacement(held, 2):
        some = np.unique(pair)
        pattern = features.pattern(some)
        assert units_found(store, pattern.sparql) == [*data.items.each(features.matching(some))]
        assert names.find(pattern).tolist() == names.find(names.name(some)).tolist() == [*some]
    both = features.pattern(names.find("director/born=kr & director/speaks=en"))
    assert "another" not in both.text


def test_any_model_can_filter_by_any_path():
    model = km.Popularity().fit(planted())

    def listed(**filters):
        return set(model.recommend(history=[], k=N_FILMS, **filters)["item"])

    korean = {f"f{film}" for film in range(0, N_FILMS, 6)} & listed()
    assert listed(require=KOREAN) == listed(require="Director/born_in=korea") == korean
    assert listed(exclude=KOREAN) == listed(require="director/born_in!=Korea") == listed() - korean
    assert listed(require=f"{KOREAN}|Chile") > korean > listed(require=f"{KOREAN} & genre=genre 1")
    assert listed(require="director/born_in=Peru") == set()
    with pytest.raises(UnknownIdError, match="director/died_in"):
        listed(require="director/died_in=Korea")
    with pytest.raises(InputError, match="cannot be compared"):
        listed(require="director/sign<3")


@pytest.mark.slow
def test_the_planted_graph_beats_its_shuffled_twin():
    held = km.split(planted(), "random")
    shares = []
    for split in (held, with_shuffled_graph(held, 0)):
        lists = km.Taste().fit(split.train).recommend([f"u{user}" for user in range(60)], k=20)
        countries = pl.col("user", "item").str.slice(1).cast(int) % 6
        shares.append(
            lists.select(countries).select(pl.col("user") == pl.col("item")).mean().item()
        )
    assert shares[0] > shares[1] + 0.15


@pytest.mark.slow
def test_a_path_is_told_and_can_be_muted(taste):
    [best] = taste.recommend("u0", k=1)["item"]
    assert int(best[1:]) % 6 == 0
    pattern = next(each for each in taste.profile("u0") if "born in Korea" in each.text)
    assert [node.abstract for node in pattern.nodes] == [True, True, False]
    assert "director (born in Korea)" in str(taste.explain("u0", best))
    assert "director/born_in" in str(taste.profiles(["u0"]).to_frame()["edges"].to_list())

    def score(**steering):
        return taste.score([("u0", best)], **steering)["score"][0]

    assert score(mute=KOREAN) == score(mute=pattern.to_dict()) < score() < score(boost=KOREAN)


@pytest.mark.slow
def test_a_posted_item_has_the_paths_of_its_facts(taste, tmp_path):
    taste.save(tmp_path / "a.kgm")
    with km.Live(km.load(tmp_path / "a.kgm"), tmp_path / "store.sqlite") as live:
        live.add_items(
            [
                {"item": "new", "facts": {"director": f"d{N_FILMS}", "award": "Palm"}},
                {"item": "other", "facts": {"director": "unheard of"}},
            ]
        )
        scores = live.score([(user, item) for user in ("u0", "u1") for item in ("new", "other")])
        grown = live.refresh().model.scorer.features
    for_korea, other_for_korea, for_chile, other_for_chile = scores["score"]
    assert for_korea - other_for_korea > max(for_chile - other_for_chile, 0)
    assert np.array_equal(grown.keys, taste.scorer.features.keys)
    assert np.array_equal(grown.relations, taste.scorer.features.relations)
