import random
from collections import defaultdict
from itertools import permutations, product

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmotif.data.graph import Graph
from kgmotif.errors import InputError
from kgmotif.io.gspan import read_gspan
from kgmotif.mining.arc_types import ArcTypes
from kgmotif.mining.exact import run
from kgmotif.mining.graphs import Edges, Graphs
from kgmotif.mining.query import Query
from kgmotif.mining.settings import MiningSettings
from kgmotif.patterns.mine import mine
from tests.mining.oracle import (
    as_networkx,
    contains,
    ends_of,
    facts_of,
    graph_of,
    labelled_graph,
    plain_units,
    random_queries,
    random_rows,
)


def canonical(labels, edges, is_directed):
    """The lowest edge list over all numberings that keep nodes sorted by label and degree."""
    groups = defaultdict(list)
    for node in {node for source, _, target in edges for node in (source, target)}:
        groups[labels[node], sum(node in (s, t) for s, _, t in edges)].append(node)
    forms = []
    for orders in product(*(permutations(groups[key]) for key in sorted(groups))):
        place = {node: i for i, node in enumerate(node for order in orders for node in order)}
        ends = (((place[s], place[t]), p) for s, p, t in edges)
        forms.append(sorted((pair if is_directed else tuple(sorted(pair)), p) for pair, p in ends))
    return tuple(labels[node] for node in place), tuple(min(forms))


def brute_force(units, minimum, max_edges, is_directed):
    """The frequent and the closed patterns with their units, from every connected edge set."""
    supporting, larger = defaultdict(set), defaultdict(set)
    for unit, (labels, edges) in units.items():
        level = {frozenset([edge]): set() for edge in edges}
        for _ in range(max_edges or len(edges)):
            grown = defaultdict(set)
            for chosen, parents in level.items():
                form = canonical(labels, chosen, is_directed)
                supporting[form].add(unit)
                for parent in parents:
                    larger[parent].add(form)
                nodes = {node for source, _, target in chosen for node in (source, target)}
                for edge in set(edges) - chosen:
                    if edge[0] in nodes or edge[2] in nodes:
                        grown[chosen | {edge}].add(form)
            level = grown
    frequent = {form: held for form, held in supporting.items() if len(held) >= minimum}
    closed = {
        f: held for f, held in frequent.items() if all(supporting[g] != held for g in larger[f])
    }
    return {"all": frequent, "closed": closed}


def random_units(rng, is_directed):
    """Variations on one multigraph, often with twins, hanging trees and labels that occur once."""
    size = rng.randint(3, 7)
    labels = rng.choices(rng.choice([[0], [0, 0, 1], [0, 0, 0, 1, 2, 3], range(6)]), k=size)
    properties = rng.choice([[0], [0, 0, 1]])

    def edge(one, other):
        ends = (one, other) if rng.random() < 0.7 else (other, one)
        source, target = ends if is_directed else sorted(ends)
        return source, rng.choice(properties), target

    shared = [edge(rng.randrange(rng.choice([1, node])), node) for node in range(1, size)]
    shared += [edge(*rng.sample(range(size), 2)) for _ in range(rng.randint(0, 3))]
    units = {}
    for unit in range(rng.randint(2, 4)):
        edges = {each for each in shared if rng.random() < 0.85}
        edges |= {edge(*rng.sample(range(size), 2)) for _ in range(rng.randint(not edges, 1))}
        units[unit] = labels, sorted(edges)[:8]
    return units


def mined(units, minimum, method, max_edges, is_directed):
    size = len(units[0][0])
    rows = [(u * size + s, p, u * size + t) for u, (_, edges) in units.items() for s, p, t in edges]
    graphs = Graphs.build(
        len(units),
        np.repeat(np.arange(len(units)), size),
        np.concatenate([labels for labels, _ in units.values()]),
        Edges(*np.array(rows, np.int32).T),
        is_directed=is_directed,
    )
    limits = MiningSettings.of(method, max_edges, 10**6, 10**6, 10**5)
    found = run.mine_exactly(graphs, ArcTypes.of(graphs), minimum, limits)
    patterns = []
    for row in range(found.n_patterns):
        labels, triples, supporting = (rows.row(row).tolist() for rows in found)
        edges = list(zip(triples[::3], triples[1::3], triples[2::3], strict=True))
        patterns.append((canonical(labels, edges, is_directed), set(supporting)))
    return patterns


@pytest.mark.parametrize("is_directed", [True, False])
def test_random_multigraphs_give_what_brute_force_gives(is_directed):
    for seed in range(150):
        rng = random.Random(seed)
        units = random_units(rng, is_directed)
        minimum, max_edges = rng.randint(1, 2), rng.choice([None, None, None, 1, 3, 4])
        for method, expected in brute_force(units, minimum, max_edges, is_directed).items():
            found = mined(units, minimum, method, max_edges, is_directed)
            assert (len(found), dict(found)) == (len(expected), expected), (seed, method)


def readings(unit, max_edges):
    """Every connected part of a unit, with each choice of one label for each node."""
    edges = [(s, p, t) for s, t, names in unit.edges(data="properties") for p in names]
    level = {frozenset([edge]) for edge in edges}
    for _ in range(max_edges):
        for chosen in level:
            nodes = list(ends_of(chosen))
            for labels in product(*(unit.nodes[node]["label"] for node in nodes)):
                yield {node: (label,) for node, label in zip(nodes, labels, strict=True)}, chosen
        level = {c | {e} for c in level for e in set(edges) - c if ends_of([e]) & ends_of(c)}


@settings(max_examples=25)
@given(random_rows(), random_queries(), st.integers(1, 3))
def test_the_units_of_a_query_are_mined_exactly(rows, query, max_edges):
    graph = graph_of(rows)
    supporting = defaultdict(set)
    for root, unit in plain_units(graph, query).items():
        for labels, edges in readings(unit, max_edges):
            supporting[canonical(labels, edges, True)].add(root)
    expected = {form: held for form, held in supporting.items() if len(held) >= 2}
    found = [
        (canonical(dict(as_networkx(p).nodes(data="label")), p.edges, True), set(p.units))
        for p in mine(graph, query, min_count=2, method="all", max_edges=max_edges)
        if len(p.shape.facts) == len(p.edges)
    ]
    assert (len(found), dict(found)) == (len(expected), expected)


def albums(songs, extra):
    rows = [("track", "rdfs:domain", "Album"), ("track", "rdfs:range", "Song")]
    for album, song in product("ab", range(songs)):
        rows += [(album, "track", f"{album}{song}"), *extra(album, song)]
    return graph_of(rows)


def test_identical_leaves_are_not_tried_in_every_order():
    # Each song has a genre of its own, so no two are twins.
    graph = albums(20, lambda album, song: [(f"{album}{song}", "genre", f"g{song}")])
    query = Query("Album", abstract="Song", max_depth=2)
    found = mine(graph, query, min_count=2, method="all", max_edges=5, max_embeddings=2_000)
    assert ["?Album track ?Song"] * 5 in map(facts_of, found.sorted_by("size")[:20_000])


def test_identical_branches_are_not_tried_in_every_order():
    graph = albums(15, lambda album, song: [(f"{album}{song}", "writer", f"w{album}{song}")])
    query = Query("Album", ends="writer", abstract=["Song", "writer"])
    every = mine(graph, query, min_count=2, method="all", max_embeddings=100)
    # Some songs with a writer and some without, or a writer's edge alone.
    assert len(every) == sum(16 - written for written in range(16))
    [whole] = mine(graph, query, min_count=2, method="closed", max_embeddings=100)
    assert len(whole.edges) == 30


@pytest.fixture(scope="module")
def compounds(real_data):
    return read_gspan(real_data / "gspan" / "compound422.gspan")


def test_compounds_give_the_published_patterns_and_graphs(real_data, compounds):
    def both_ways(labels, edges):
        return labelled_graph(labels, [*edges, *(edge[::-1] for edge in edges)])

    expected = defaultdict(list)
    for block in (real_data / "gspan/compound422.count84.expected").read_text().split("t #")[1:]:
        lines = [line.split() for line in block.strip().splitlines()[1:]]
        labels = {line[1]: line[2] for line in lines if line[0] == "v"}
        edges = [(line[1], line[3], line[2]) for line in lines if line[0] == "e"]
        expected[tuple(lines[-1][1:]), len(labels), len(edges)].append(both_ways(labels, edges))
    patterns = mine(compounds, min_count=84, method="all")
    assert len(patterns) == sum(map(len, expected.values())) == 932
    for pattern in patterns:
        own = both_ways(dict(enumerate(node.term for node in pattern.nodes)), pattern.edges)
        alike = expected[tuple(pattern.units), len(pattern.nodes), len(pattern.edges)]
        alike.remove(next(other for other in alike if contains(other, own)))


@pytest.mark.parametrize("method", ["all", "closed"])
def test_splitting_the_search_does_not_change_the_result(compounds, method, monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    alone = mine(compounds, min_count=70, method=method)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 5)
    monkeypatch.setattr(run, "_BUDGET", 3_000)
    split = mine(compounds, min_count=70, method=method)
    assert split.to_frame().equals(alone.to_frame())
    assert (split.to_matrix() != alone.to_matrix()).nnz == 0


@settings(max_examples=15)
@given(random_rows(), random_queries(), st.sampled_from(["all", "closed"]), st.integers(1, 12))
def test_top_is_the_start_of_the_whole_list_in_any_row_order(rows, query, method, top):
    every = mine(graph_of(rows), query, min_count=1, method=method, max_edges=3)
    assert mine(graph_of(rows[::-1]), query, top=top, method=method, max_edges=3)[:] == every[:top]


def test_top_steps_back_from_a_threshold_with_too_many_patterns(compounds):
    expected = mine(compounds, min_count=60, method="all")[:1_000]
    enough = len(mine(compounds, min_count=expected[-1].count, method="all"))
    assert mine(compounds, top=1_000, method="all", max_patterns=enough)[:] == expected


@pytest.mark.parametrize("option", ["top", "max_edges", "max_patterns", "max_embeddings"])
def test_options_must_be_positive(option):
    with pytest.raises(InputError, match=option):
        mine(graph_of("a p b"), Query("Thing"), min_count=1, method="all", **{option: 0})


def test_closed_patterns_of_music_name_the_beatles_albums(real_data):
    music = real_data / "rdf" / "music"
    graph = Graph.read(music / "music.ttl.gz", music / "music_schema.ttl")
    query = Query("Album", ends=["Producer", "Songwriter"], abstract=["Album", "Song"])
    counts = {p.text: p.count for p in mine(graph, query, min_count=10, method="closed")}
    text = "Albums with producer George Martin, with a track (a song with writer Paul McCartney)"
    assert counts[text] == 28


def test_closed_patterns_of_mutagenesis_hold_a_nitro_group(real_data):
    graph = Graph.read(real_data / "rdf" / "mutagenesis" / "mutagenesis.owl")
    parts = ["Atom", "Bond"]
    query = Query("Compound", ends=parts, abstract=parts, specific_types=True, all_edges=True)
    patterns = mine(graph, query, min_support=0.5, method="closed", max_edges=4)
    nitro = ["Bond-2", "Bond-2", "Nitrogen-38", "Oxygen-40", "Oxygen-40"]
    assert nitro in [sorted(node.label for node in pattern.nodes) for pattern in patterns]
