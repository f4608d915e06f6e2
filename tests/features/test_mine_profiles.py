import json
import random
import subprocess
import sys

import polars as pl
import pytest

from kgmotif.data.dataset import Dataset
from kgmotif.errors import InputError, LimitError, UnknownIdError
from kgmotif.features.mine import mine_profiles
from kgmotif.mining.query import Query
from kgmotif.mining.settings import METHODS
from kgmotif.patterns.mine import mine
from tests.mining.oracle import facts_of, graph_of, plain_itemsets, rows_of

FACTS = """
m1 director Ann; m2 director Bob; m3 director Ann; m4 director Cy; m5 director Dee
m1 genre Crime; m2 genre Crime; m3 genre Drama; m4 genre Drama; m5 genre Drama
Ann birthplace York; Bob birthplace York; Cy birthplace Rome; Dee birthplace York
"""
TYPES = "".join(f"m{number} type Film;" for number in range(1, 6))


def dataset(rows, **histories):
    events = [(user, item) for user, items in histories.items() for item in items]
    interactions = pl.DataFrame(events, ["user", "item"], orient="row")
    return Dataset.read(interactions=interactions, graph=graph_of(rows))


def films(types=TYPES):
    return dataset(FACTS + types, u=["m1", "m2", "m3", "m4", "unlisted"], v=["m4", "m5"], w=["m1"])


def random_films(seed):
    rng = random.Random(seed)
    items = [f"m{number}" for number in range(20)]
    facts = {m: {(rng.choice("pq"), rng.choice("aabbcde")) for _ in range(5)} for m in items}
    rows = [(item, *fact) for item in items for fact in [("type", "Film"), *facts[item]]]
    histories = {f"u{user}": rng.sample(items, rng.randint(1, 20)) for user in range(40)}
    return facts, histories, dataset(rows, **histories)


@pytest.mark.parametrize("max_edges", [None, 2])
@pytest.mark.parametrize("method", ["all", "closed"])
def test_exact_profiles_are_those_of_brute_force(method, max_edges):
    facts, histories, data = random_films(0)
    profiles = mine_profiles(data, method=method, max_edges=max_edges)
    table = profiles.to_frame()
    for user, items in histories.items():
        expected = plain_itemsets([facts[item] for item in items], 2, method, max_edges)
        rows = table.filter(user=user).select("edges", "count").rows()
        stored = {frozenset((e["predicate"], e["object"]) for e in edges): n for edges, n in rows}
        assert (len(rows), stored) == (len(expected), expected)
        for pattern in profiles[user]:
            own = frozenset(
                (edge.predicate, pattern.nodes[edge.target].term) for edge in pattern.edges
            )
            assert pattern.count == expected[own]
            assert sorted(pattern.units) == sorted(item for item in items if own <= facts[item])


@pytest.mark.parametrize("method", METHODS)
def test_a_deep_profile_is_the_mining_of_the_users_items(method):
    rng = random.Random(1)
    rows = [(f"m{n}", p, f"d{rng.randrange(4)}") for n in range(12) for p in ("director", "actor")]
    rows = [(s, p, p + o) for s, p, o in rows]
    rows += [
        (person, "born", rng.choice(["York", "Rome"])) for person in sorted({r[2] for r in rows})
    ]
    seen = [f"m{n}" for n in range(8)]
    data = dataset(rows + [(f"m{n}", "type", "Film") for n in range(12)], u=seen)
    [profile] = mine_profiles(data, method=method, max_depth=2, abstract=["actor"])
    own = graph_of(rows + [(item, "type", "Film") for item in seen])
    patterns = mine(own, Query("Film", max_depth=2, abstract="actor"), min_count=2, method=method)
    expected = [(facts_of(p), sorted(p.units)) for p in patterns if p.nodes[0].term == "Film"]
    assert any("born" in fact for facts, _ in expected for fact in facts)
    assert sorted((facts_of(p), sorted(p.items)) for p in profile) == sorted(expected)


@pytest.mark.parametrize(("types", "name"), [(TYPES, "Film"), ("", "Item")])
def test_a_profile_can_reach_a_directors_birthplace(types, name):
    profiles = mine_profiles(films(types), method="closed", max_depth=2, abstract=["director"])
    pattern = profiles["u"][1]
    assert pattern.text == f"{name}s with a director (with birthplace York): 3 of your 5"
    assert (sorted(pattern.items), pattern.catalogue_share) == (["m1", "m2", "m3"], 4 / 6)
    edges = [
        {"subject": f"?{name}1", "predicate": "director", "object": "?director1"},
        {"subject": "?director1", "predicate": "birthplace", "object": "York"},
    ]
    table = profiles.to_frame()
    assert table.schema == mine_profiles(films(types)).to_frame().schema
    [stored] = table.filter(user="u", count=3)["edges"].to_list()
    assert sorted(stored, key=str) == sorted(edges, key=str)
    assert len(profiles["w"]) == 0


def test_a_person_stays_concrete_unless_made_abstract():
    texts = [pattern.text for pattern in mine_profiles(films(), max_depth=2, method="closed")["u"]]
    assert "Films with director Ann (with birthplace York): 2 of your 5" in texts


@pytest.mark.parametrize("max_depth", [1, 2])
def test_profiles_may_be_empty_and_may_be_too_large(max_depth):
    empty = mine_profiles(films(), method="all", min_count=9, max_depth=max_depth)
    assert (empty.n_patterns, len(empty.to_frame())) == (0, 0)
    with pytest.raises(LimitError, match=r"User 'u'.* more than 2 patterns.*max_patterns"):
        mine_profiles(films(), method="all", max_patterns=2, max_depth=max_depth)


def test_mistakes_are_named():
    for option in ("min_count", "max_edges", "max_depth", "max_patterns"):
        with pytest.raises(InputError, match=option):
            mine_profiles(films(), **{option: 0})
    with pytest.raises(UnknownIdError, match="Did you mean 'closed'"):
        mine_profiles(films(), method="close")
    with pytest.raises(UnknownIdError, match="Did you mean 'director'"):
        mine_profiles(films(), abstract=["directer"])


@pytest.mark.slow
def test_the_command_passes_on_its_options(tmp_path):
    facts = pl.DataFrame(rows_of(FACTS + TYPES), ["subject", "predicate", "object"], orient="row")
    facts.write_csv(tmp_path / "facts.csv")
    (tmp_path / "events.csv").write_text("user,item\nu,m1\nu,m5\n")
    options = "--interactions events.csv --graph facts.csv --all --format jsonl --method all"
    options += " --max-depth 2 --max-edges 2 --abstract director"
    line = [sys.executable, "-m", "kgmotif", "profile", *options.split()]
    lines = subprocess.run(line, cwd=tmp_path, capture_output=True, check=True).stdout.splitlines()
    edges = [[edge["predicate"] for edge in json.loads(row)["edges"]] for row in lines]
    assert edges == [["director", "birthplace"], ["director"]]
