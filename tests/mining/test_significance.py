"""The test for patterns and the selection, on simulated graphs."""

import math
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from kgmotif.data.graph import Graph
from kgmotif.errors import InputError
from kgmotif.mining.query import Query
from kgmotif.mining.significance import selection
from kgmotif.mining.significance.forks import PatternTest
from kgmotif.mining.significance.tails import log_tail
from kgmotif.patterns.mine import mine
from tests.mining.oracle import graph_of, random_queries, random_rows

UNITS = Query("Unit")
PEOPLE = Query("Person", abstract="Paper", max_depth=2)


def exact_tail(strata, overlap):
    chances = {0: Fraction(1)}
    for size, first, second in strata:
        sums = {}
        for shared in range(min(first, second) + 1):
            ways = math.comb(first, shared) * math.comb(size - first, second - shared)
            for total, chance in chances.items():
                more = chance * Fraction(ways, math.comb(size, second))
                sums[total + shared] = sums.get(total + shared, 0) + more
        chances = sums
    return sum(chance for total, chance in chances.items() if total >= overlap)


@st.composite
def tables(draw):
    sizes = draw(st.lists(st.integers(0, 25), min_size=1, max_size=4))
    strata = [(n, draw(st.integers(0, n)), draw(st.integers(0, n))) for n in sizes]
    return strata, draw(st.integers(0, sum(min(a, b) for _, a, b in strata)))


@given(tables())
def test_the_tail_is_that_of_exact_arithmetic(table):
    strata, overlap = table
    columns = np.array(strata).T.copy()
    expected = math.log(exact_tail(strata, overlap))
    assert log_tail(*columns, overlap) == pytest.approx(expected, abs=1e-9)


def test_a_tail_far_below_the_least_float_is_still_exact():
    halves = np.full(3, 1_000)
    expected = -3 * math.log(math.comb(2_000, 1_000))
    assert log_tail(2 * halves, halves, halves, 3_000) == pytest.approx(expected)


def tagged(seed, planted=(), n_units=200):
    """Units with random tags. The first 25 also have the planted ones."""
    has = np.random.default_rng(seed).random((n_units, 20)) < 0.15
    has[:25, list(planted)] = True
    rows = [(f"u{unit}", "tag", f"t{tag}") for unit, tag in zip(*np.nonzero(has), strict=True)]
    return rows + [(f"u{unit}", "type", "Unit") for unit in range(n_units)]


def bibliography(seed, n_planted=0):
    """Papers with random topics, by teams of five among people of very unequal output."""
    random = np.random.default_rng(seed)
    output = 1 / np.arange(3.0, 123)
    rows = [(f"a{person}", "type", "Person") for person in range(120)]
    for paper in range(150):
        topics = [0, 1] if paper < n_planted else random.choice(30, 2, replace=False)
        team = random.choice(120, 5, replace=False, p=output / output.sum())
        rows += [(f"a{person}", "wrote", f"p{paper}") for person in team]
        rows += [(f"p{paper}", "topic", f"t{topic}") for topic in topics]
        rows.append((f"p{paper}", "type", "Paper"))
    return rows


def values_of(patterns):
    return [sorted(node.term for node in one.nodes if not node.abstract) for one in patterns]


def interesting(rows, query=UNITS, **options):
    return mine(graph_of(rows), query, sort="interest", **{"min_count": 5, **options})


def test_the_p_value_of_two_single_valued_facts_is_fishers():
    cells = {("red", "round"): 30, ("red", "flat"): 20, ("blue", "round"): 10, ("blue", "flat"): 90}
    rows = []
    for (colour, form), n_units in cells.items():
        for unit in (f"{colour}-{form}-{index}" for index in range(n_units)):
            rows += [(unit, "type", "Unit"), (unit, "colour", colour), (unit, "form", form)]
    found = interesting(rows)
    assert sorted(values_of(found)) == [["blue", "flat"], ["red", "round"]]
    expected = fisher_exact([[30, 20], [10, 90]], alternative="greater").pvalue
    assert [one.p_value for one in found] == pytest.approx([expected] * 2, rel=1e-9, abs=0)
    assert found.to_frame()["p_value"].to_list() == [one.to_dict()["p_value"] for one in found]
    assert not interesting(rows, alpha=expected)


@pytest.mark.parametrize("seed", range(3))
def test_noise_gives_nothing_and_says_so(seed):
    patterns = mine(graph_of(tagged(seed)), UNITS, min_count=3, method="closed")
    assert patterns.lifts.max() > 5
    assert patterns[0].p_value is None
    assert "Nothing is significant" in patterns.interesting().why_empty


@pytest.mark.parametrize("method", [None, "all", "closed"])
def test_a_planted_pattern_is_found_whole_and_alone(method):
    found = interesting(tagged(0, planted=[1, 2, 3, 4]), method=method)
    assert values_of(found) == [["t1", "t2", "t3", "t4"]]


def test_an_independent_fact_or_pattern_spoils_a_significant_one():
    rows = []
    for index in range(200):
        unit = f"u{index}"
        rows += [(unit, "type", "Unit"), (unit, "e", f"e{index // 4 % 2}")]
        rows += [(unit, name, f"{name}{index % 2}") for name in "xy"]
        rows += [(unit, name, f"{name}{index // 2 % 2}") for name in "cd"]
    patterns = mine(graph_of(rows), UNITS, min_count=5, method="all")
    # Tested alone, so that no pattern is dropped for repeating another.
    significant = [
        values_of([one])[0]
        for row, one in zip(patterns.order, patterns, strict=True)
        if len(one.edges) <= 4
        and all(node.abstract or node.term.endswith("0") for node in one.nodes)
        and len(selection.select(patterns.found, row[None], np.ones(1), patterns.database, 0.05)[0])
    ]
    assert sorted(significant) == [["c0", "d0"], ["x0", "y0"]]


def test_a_fact_that_all_units_have_does_not_hide_a_closed_pattern():
    rows = tagged(0, planted=[1, 2, 3]) + [(f"u{unit}", "in", "world") for unit in range(200)]
    assert values_of(interesting(rows, method="closed")) == [["t1", "t2", "t3", "world"]]


def test_a_sort_by_lift_says_when_its_lifts_are_chance():
    options = {"min_count": 3, "method": "closed", "sort": "lift"}
    [note] = mine(graph_of(tagged(0)), UNITS, **options).notes
    assert "Nothing is significant" in note
    assert not mine(graph_of(tagged(0, planted=[1, 2, 3])), UNITS, **options).notes


def test_many_facts_that_all_units_have_do_not_hide_a_closed_pattern():
    rows = [(f"u{n}", "type", "Unit") for n in range(90)]
    rows += [(f"u{n}", name, f"{name}{n < 30}") for n in range(90) for name in "pq"]
    rows += [(f"u{n}", f"same{k}", f"v{k}") for n in range(90) for k in range(12)]
    assert sorted(interesting(rows, method="closed").counts) == [30, 60]
    assert sorted(values_of(interesting(rows))) == [["pFalse", "qFalse"], ["pTrue", "qTrue"]]


def test_units_with_only_what_all_have_are_still_compared():
    rows = [
        (f"u{n}", name, value) for n in range(90) for name, value in [("type", "Unit"), ("in", "w")]
    ]
    rows += [(f"u{n}", name, f"has-{name}") for n in range(30) for name in "pq"]
    assert list(interesting(rows).counts) == [30]


def test_interest_needs_no_threshold():
    rows = [(f"u{n}", "type", "Unit") for n in range(40)]
    rows += [(f"u{n}", name, f"{name}{n < 15}") for n in range(40) for name in "pq"]
    found = mine(graph_of(rows), Query("Unit"), sort="interest")
    assert sorted(found.counts) == [15, 25]


def test_flags_that_go_together_are_found():
    rows = tagged(0) + [(f"u{unit}", flag, "yes") for unit in range(20) for flag in "xy"]
    assert [one.count for one in interesting(rows)] == [20]


def test_large_units_and_shared_papers_make_no_discovery():
    assert not interesting(bibliography(0), PEOPLE, method="all", max_edges=4, min_count=12)
    assert not interesting(bibliography(0), PEOPLE, method="all", max_edges=3)


def test_topics_that_go_together_in_papers_are_found_once():
    [found] = interesting(bibliography(0, n_planted=20), PEOPLE, min_count=20)
    assert values_of([found]) == [["t0", "t1"]]
    assert (len(found.edges), found.has_start) == (3, True)


def test_what_follows_from_structure_is_not_interesting():
    rows = [("father", "rdfs:subPropertyOf", "parent"), ("knows", "type", "owl:SymmetricProperty")]
    rows += [(f"city{city}", "in", f"land{city % 2}") for city in range(4)]
    for index in range(80):
        unit = f"u{index}"
        rows += [(unit, "type", "Unit"), (unit, "home", f"city{index % 4}")]
        rows += [(unit, "track", f"s{index}-{track}") for track in range(index // 4 % 5)]
        rows += [(unit, "father", f"f{index // 20}"), (unit, "parent", f"m{index}")]
    rows += [(f"v{index}", "knows", f"k{index % 4}") for index in range(80)]
    rows += [(f"v{index}", "type", "Unit") for index in range(80)]
    query = Query("Unit", abstract="track", max_depth=2, exclude_classes="Unit", all_edges=True)
    patterns = mine(graph_of(rows), query, min_count=4, method="all", max_edges=3)
    assert patterns.lifts.max() >= 8
    assert not patterns.interesting()


def test_facts_about_the_values_do_not_crowd_out_a_finding():
    rows = tagged(0, planted=[1, 2, 3])
    rows += [(f"t{tag}", "like", f"x{other}") for tag in range(20) for other in range(30)]
    query = Query("Unit", max_depth=2)
    assert values_of(interesting(rows, query, max_patterns=2_000)) == [["t1", "t2", "t3"]]


def test_a_search_that_explodes_takes_fewer_edges_and_says_so():
    rows = tagged(0) + [(f"u{unit}", "tag", tag) for unit in range(25) for tag in ("hot", "dry")]
    rows += [(f"u{unit}", "has", f"x{unit}") for unit in range(200)]
    rows += [(f"x{unit}", "p", f"v{value}") for unit in range(199) for value in range(20)]
    rows.append(("x199", "p", "other"))
    query = Query("Unit", abstract="has", max_depth=2)
    found = mine(graph_of(rows), query, sort="interest", top=1, max_patterns=1_200)
    assert values_of(found) == [["dry", "hot"]]
    assert found.notes[-1] == "Patterns of over 2 edges were too many to search."


def test_a_fact_that_is_said_twice_is_not_interesting():
    rows = [(f"u{index}", "type", "Unit") for index in range(100)]
    rows += [(f"u{index}", "worksAt", f"firm{index % 5}") for index in range(100)]
    rows += [(f"firm{index % 5}", "employs", f"u{index}") for index in range(96)]
    assert mine(graph_of(rows), UNITS, min_count=5, method="closed").lifts.max() > 4
    assert not interesting(rows)


def test_levels_that_share_a_value_are_not_interesting_together():
    rows = [(kind, "skos:broader", "mammal") for kind in ("dog", "cat", "whale")]
    rows += [(kind, "skos:broader", "pet") for kind in ("dog", "cat", "budgie")]
    kinds = ["dog", "cat"] * 4 + ["whale", "budgie"] + [f"other{n}" for n in range(30)]
    for index in range(200):
        rows += [(f"u{index}", "type", "Unit"), (f"u{index}", "about", kinds[index % 40])]
    assert mine(graph_of(rows), UNITS, min_count=30, method="all").lifts.max() > 3
    assert not interesting(rows)


def test_a_ladder_gives_one_rung():
    rows = []
    for album in range(60):
        rows += [(f"u{album}", "type", "Unit"), (f"u{album}", "producer", f"p{album % 3}")]
        for song in (f"s{album}-{track}" for track in range(1 + album % 7)):
            rows += [(f"u{album}", "track", song), (song, "writer", f"w{album % 3}")]
    query = Query("Unit", abstract="track", max_depth=2, exclude_classes="Unit")
    for options in ({}, {"method": "closed"}, {"method": "all", "max_edges": 7}):
        found = interesting(rows, query, **options)
        assert sorted(values_of(found)) == [[f"p{n}", f"w{n}"] for n in range(3)]
        assert [one.count for one in found] == [20] * 3


def test_a_report_finds_what_chunking_and_top_pass_over():
    rows = [(f"u{album}", "type", "Unit") for album in range(60)]
    for album in range(60):
        rows += [(f"u{album}", "track", f"s{album}-{track}") for track in range(3)]
        rows += [(f"s{album}-0", "writer", f"{name}{album % 3}") for name in ("john", "paul")]
    query = Query("Unit", abstract="track", max_depth=2)
    patterns = mine(graph_of(rows), query, top=1)
    assert "mine with the order interest" in patterns.interesting().why_empty
    page = patterns.html()
    assert page.count("<article") == 3 + len(patterns)
    assert page.index("john0 and paul0") < page.index("The other patterns")


def test_neighbours_that_go_together_are_found_in_a_collection(tmp_path):
    text = "".join(
        f"t # {index}\nv 0 C\nv 1 {ends[0]}\nv 2 {ends[1]}\ne 0 1 x\ne 0 2 y\n"
        for index, ends in enumerate(["NO", "SP"] * 20)
    )
    (tmp_path / "a.gspan").write_text(text)
    found = mine(Graph.read(tmp_path / "a.gspan"), top=5, sort="interest")
    assert sorted(sorted(node.term for node in one.nodes) for one in found) == [
        ["C", "N", "O"],
        ["C", "P", "S"],
    ]


@pytest.mark.slow
@settings(max_examples=25)
@given(random_rows(), random_queries(), st.randoms(use_true_random=True))
def test_any_selection_is_of_distinct_units_whatever_the_row_order(rows, query, random):
    def selected(rows):
        patterns = mine(graph_of(rows), query, min_count=2, method="all", max_edges=3)
        return [(one.shape, one.p_value, set(one.units)) for one in patterns.interesting()]

    with pytest.MonkeyPatch.context() as patch:
        # Graphs this small hold nothing significant, so every claim is let through.
        patch.setattr(PatternTest, "_log_share", lambda *_: 100)
        found = selected(rows)
        assert selected(random.sample(rows, len(rows))) == found
    for (_, p_value, units), (_, later_p_value, others) in combinations(found, 2):
        assert 0 < p_value <= later_p_value <= 1
        assert 2 * len(units & others) <= len(units | others)


def test_only_the_most_promising_are_tested_and_a_note_says_so(monkeypatch):
    monkeypatch.setattr(selection, "MOST_TESTED", 20)
    monkeypatch.setattr("kgmotif.patterns.patterns.MOST_TESTED", 20)
    found = interesting(tagged(0, planted=[1, 2, 3]))
    assert values_of(found) == [["t1", "t2", "t3"]]
    assert "Only the 20 most promising" in found.notes[0]


@pytest.mark.parametrize("alpha", [0, 1, math.nan])
def test_alpha_is_a_chance(alpha):
    with pytest.raises(InputError, match="alpha is a chance"):
        interesting("u type Unit; u tag a", alpha=alpha)
