"""The search for contrast, against a plain choice among all patterns."""

import math
import random
from collections import Counter
from functools import partial

import numba
import numpy as np
import pytest
from scipy.stats import hypergeom

from kgmotif.errors import LimitError
from kgmotif.io.gspan import read_gspan
from kgmotif.mining.budget import WorkBudget
from kgmotif.mining.contrast import search
from kgmotif.mining.fisher import fisher_evidence, log_factorials
from kgmotif.mining.query import Query
from kgmotif.patterns.mine import mine
from tests.mining.oracle import graph_of, plain_itemsets
from tests.mining.test_exact import brute_force


def test_fishers_test_is_scipys():
    rng = random.Random(0)
    table = log_factorials(3000)
    for _ in range(200):
        n = rng.choice([1, 2, 5, 40, 3000])
        first, second = rng.randint(0, n), rng.randint(0, n)
        both = rng.randint(max(0, first + second - n), min(first, second))
        expected = -hypergeom.logsf(both - 1, n, first, second)
        assert fisher_evidence(table, n, first, second, both) == pytest.approx(expected, abs=1e-8)


def evidence(units, group, among):
    """Minus the log of Fisher's p-value, in whole numbers."""
    units, group = units & among, group & among
    ways = sum(
        math.comb(len(group), both) * math.comb(len(among - group), len(units) - both)
        for both in range(len(units & group), len(units) + 1)
    )
    return math.log(math.comb(len(among), len(units)) / ways)


def charged_size(pattern):
    return len(pattern.edges) + (pattern.is_directed and not pattern.has_start)


class PlainContrast:
    """The definitions of the guide, on a list of all patterns' charged sizes and units."""

    def __init__(self, patterns, labels, sizes=None):
        self.sizes = sizes or [size for size, _ in patterns]
        self.patterns = [(size, frozenset(units)) for size, units in patterns]
        self.everyone = frozenset(labels)
        self.groups = {
            name: frozenset(unit for unit in labels if labels[unit] == name)
            for name, size in Counter(labels.values()).items()
            if size > 1
        }

    def cost(self, size):
        n_patterns = sum(other <= size for other in self.sizes)
        return math.log(len(self.groups) * size * (size + 1) * n_patterns)

    def gains(self, label, chosen):
        group = self.groups[label]
        gains = {}
        for size, units in set(self.patterns):
            is_commoner = len(units & group) * len(self.everyone) > len(units) * len(group)
            if is_commoner and all(units != other for _, other in chosen):
                added = [
                    max(evidence(units, group, among) for among in (other, self.everyone - other))
                    for _, other in chosen
                ]
                own = evidence(units, group, self.everyone)
                gains[size, units] = min([own, *added]) - self.cost(size)
        return gains

    def is_greedy(self, label, left, n_wanted, least, chosen=()):
        """Whether the patterns, in some order, each have the highest gain, and none is missing."""
        gains = self.gains(label, chosen)
        highest = max(gains.values(), default=-math.inf)
        if not left:
            return len(chosen) == n_wanted or highest <= least + 1e-9
        return any(
            self.is_greedy(label, left - {one}, n_wanted, least, (*chosen, one))
            for one in left
            if gains[one] >= max(highest, least) - 1e-9
        )

    def check(self, mined):
        """Check the best three of each label, the significant ones, and the plain top."""
        for top, least in ((3 * len(self.groups), -math.inf), (None, -math.log(0.05))):
            found = mined(top=top)
            for label in self.groups:
                own = [(charged_size(p), frozenset(p.units)) for p in found if p.label == label]
                assert len(set(own)) == len(own) <= (3 if top else len(own))
                assert self.is_greedy(label, frozenset(own), top and 3, least)
        found = mined(top=2 * len(self.groups), method="all")
        for label, group in self.groups.items():
            gains = self.gains(label, ())
            scores = sorted((gains[one] for one in self.patterns if one in gains), reverse=True)
            own = [pattern for pattern in found if pattern.label == label]
            expected = [min(1, math.exp(-score)) for score in scores[:2]]
            assert [pattern.adjusted_p_value for pattern in own] == pytest.approx(expected)
            for pattern in own:
                units = set(pattern.units)
                assert pattern.confidence == len(units & group) / len(units)
                p_value = math.exp(-evidence(units, group, self.everyone))
                assert pattern.p_value == pytest.approx(p_value)


def planted_labels(rng, patterns, units):
    """Labels that follow one of the larger patterns, with noise and sometimes a third label."""
    fit = [held for size, held in patterns if size > 1 and 5 < len(held) < len(units) - 5]
    held = rng.choice(fit)
    others = rng.choice(["b", "bc"])
    return {u: "a" if (u in held) == (rng.random() < 0.95) else rng.choice(others) for u in units}


def baskets_graph(baskets):
    rows = [(unit, "has", fact) for unit, basket in baskets.items() for fact in basket]
    return graph_of(rows + [(unit, "type", "Basket") for unit in baskets])


@pytest.mark.parametrize("seed", range(2))
def test_sets_of_facts_give_what_brute_force_gives(seed):
    rng = random.Random(seed)
    baskets = {f"u{n}": {x for x in "ABCDEF" if rng.random() < 0.6} for n in range(150)}
    patterns = [
        (len(facts), {unit for unit, basket in baskets.items() if facts <= basket})
        for facts in plain_itemsets(baskets.values(), 2, "all")
    ]
    labels = planted_labels(rng, patterns, baskets)
    graph = baskets_graph(baskets)
    plain = PlainContrast(patterns, labels)
    plain.check(lambda **options: mine(graph, Query("Basket"), labels=labels, **options))


def random_molecules(rng, n):
    units = {}
    for unit in range(n):
        edges = {(rng.randrange(node), 0, node) for node in range(1, 5)}
        edges.add((rng.randrange(3), 0, 4))
        units[str(unit)] = rng.choices([0, 1], k=5), sorted(edges)
    return units


def collection_of(units, path):
    lines = []
    for unit, (labels, edges) in units.items():
        lines += [f"t # {unit}", *(f"v {node} {label}" for node, label in enumerate(labels))]
        lines += [f"e {source} {target} {label}" for source, label, target in edges]
    path.write_text("\n".join(lines))
    return read_gspan(path)


@pytest.mark.parametrize("seed", range(3))
def test_subgraphs_give_what_brute_force_gives(seed, tmp_path):
    rng = random.Random(seed)
    units = random_molecules(rng, 50)
    every = brute_force(units, 2, None, is_directed=False)["all"]
    patterns = [(len(edges), held) for (_, edges), held in every.items()]
    labels = planted_labels(rng, patterns, units)
    graph = collection_of(units, tmp_path / "units.gspan")
    PlainContrast(patterns, labels).check(lambda **options: mine(graph, labels=labels, **options))


def test_a_hierarchy_gives_the_best_of_all_its_patterns():
    rng = random.Random(0)
    rows = [("Dog", "subClassOf", "Pet"), ("Cat", "subClassOf", "Pet")]
    owners = [f"u{number}" for number in range(50)]
    for owner in owners:
        rows.append((owner, "type", "Owner"))
        for pet in (f"{owner}-{number}" for number in range(rng.randint(1, 2))):
            rows += [(owner, "owns", pet), (pet, "type", rng.choice(["Dog", "Cat"]))]
            rows.append((pet, "eats", rng.choice(["meat", "fish"])))
    graph = graph_of(rows)
    query = Query("Owner", abstract=["Pet", "Dog", "Cat"], max_depth=2)
    every = mine(graph, query, min_count=2, method="all")
    patterns = [(charged_size(pattern), pattern.units) for pattern in every]
    labels = planted_labels(rng, patterns, owners)
    plain = PlainContrast(patterns, labels, [len(pattern.edges) for pattern in every])
    plain.check(lambda **options: mine(graph, query, labels=labels, **options))


@pytest.fixture(scope="module")
def mine_dense():
    """Baskets with over 2^30 frequent sets, and labels that three facts together decide."""
    rng = np.random.default_rng(0)
    has = rng.random((300, 50)) < 0.7
    baskets = {f"u{n}": [f"f{fact}" for fact in np.flatnonzero(row)] for n, row in enumerate(has)}
    rows = [(unit, "has", fact) for unit, basket in baskets.items() for fact in basket]
    rows += [(unit, "y", str(row[:3].all())) for unit, row in zip(baskets, has, strict=True)]
    return partial(mine, graph_of(rows), Query("Thing"), target="y=True")


def test_the_bound_ends_a_search_that_could_not_list_its_patterns(mine_dense):
    found = mine_dense(top=1)
    assert [node.term for node in found[0].nodes[1:]] == ["f0", "f1", "f2"]
    assert (found[0].confidence, found.notes) == (1, [])


def test_the_budget_ends_a_search_at_a_size_that_it_states(mine_dense, monkeypatch):
    monkeypatch.setattr(search, "_STEPS_AN_ARC", 0)
    monkeypatch.setattr(search, "_STEPS_A_PATTERN", 0)
    monkeypatch.setattr(search, "_STEPS", 1_500_000)
    found = mine_dense(top=300, method="all")
    size = found.contrast.most_edges
    assert f"up to {size} edges were searched" in found.notes[-1]
    assert found.interesting().notes == found.notes[-1:]
    assert list(mine_dense(top=300, method="all", max_edges=size)) == list(found)
    with pytest.raises(LimitError, match=f"patterns of {size + 1} edges is too large"):
        mine_dense(top=300, method="all", max_edges=size + 1)

    found = mine_dense(top=10)
    assert found.contrast.most_edges < len(found[0].edges) == 3
    assert "for the best of each label" in found.notes[-1]


def test_threads_change_neither_the_patterns_nor_the_work(tmp_path, monkeypatch):
    rng = random.Random(0)
    units = random_molecules(rng, 200)
    graph = collection_of(units, tmp_path / "units.gspan")
    labels = {unit: rng.choice("ab") for unit in units}
    budgets = []
    monkeypatch.setattr(
        search, "WorkBudget", lambda n: budgets.append(WorkBudget(n)) or budgets[-1]
    )
    results = []
    for threads in (1, 4):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        results.append((list(mine(graph, labels=labels, top=20)), budgets[-1].steps))
    assert results[0] == results[1]


def test_random_labels_are_seldom_significant(tmp_path):
    rng = random.Random(0)
    units = random_molecules(rng, 100)
    graph = collection_of(units, tmp_path / "units.gspan")
    runs = [mine(graph, labels={unit: rng.choice("ab") for unit in units}) for _ in range(10)]
    assert sum(len(found) > 0 for found in runs) <= 1
    assert "beyond chance" in min(runs, key=len).why_empty
