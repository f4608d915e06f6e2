import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgmotif.errors import LimitError
from kgmotif.mining import matching
from kgmotif.mining.backtracking import finds, search_order
from kgmotif.mining.budget import OverBudgetError, WorkBudget
from kgmotif.mining.graphs import Edges, Graphs
from kgmotif.mining.isomorphism import PRESENT, MatchConstraints, embeds
from kgmotif.mining.matching import find_supporting_units
from tests.mining.oracle import contains, labelled_graph


def flat(graphs):
    """From a list of (labels, edges), each with its own node numbers."""
    graph_indices, labels, edges = [], [], []
    for index, (own_labels, own_edges) in enumerate(graphs):
        edges += [(s + len(labels), p, t + len(labels)) for s, p, t in own_edges]
        graph_indices += [index] * len(own_labels)
        labels += own_labels
    columns = np.array(edges, np.int32).T
    return Graphs.build(len(graphs), np.array(graph_indices), np.array(labels), Edges(*columns))


def as_oracle_graph(labels, edges):
    """The oracle gives each node a set of labels."""
    return labelled_graph({node: (label,) for node, label in enumerate(labels)}, edges)


def random_graph(random, n_nodes, n_edges, variety):
    edges = set()
    for _ in range(n_edges):
        source, target = random.sample(range(n_nodes), 2)
        edges.add((source, random.randrange(variety), target))
    return [random.randrange(variety) for _ in range(n_nodes)], sorted(edges)


@pytest.mark.parametrize("quick_guesses", [0, 200])
@given(st.randoms(use_true_random=True), st.integers(1, 2))
def test_supporting_units_are_those_that_networkx_finds(quick_guesses, random, variety):
    patterns = [random_graph(random, size, random.randint(2, 7), variety) for size in (3, 4, 5, 6)]
    units = [random_graph(random, 7, random.randint(5, 14 * variety), variety) for _ in range(5)]
    with pytest.MonkeyPatch.context() as patch:
        # With no quick guesses, every search that guesses runs with its symmetries broken.
        patch.setattr(matching, "_QUICK_GUESSES", quick_guesses)
        supporting = find_supporting_units(flat(patterns), flat(units), 10_000)
    # Backtracking settles most cases, so the full search is also checked by itself.
    no_pairs = np.empty((0, 2), np.int64)
    constraints = MatchConstraints(no_pairs, no_pairs, 10_000, np.array([2**62]))
    for index in range(len(patterns)):
        verdicts = [embeds(flat(patterns), index, flat(units), u, constraints) for u in range(5)]
        assert np.flatnonzero(np.equal(verdicts, PRESENT)).tolist() == list(supporting.row(index))
    small = [as_oracle_graph(*graph) for graph in patterns]
    large = [as_oracle_graph(*graph) for graph in units]
    for index, pattern in enumerate(small):
        expected = [unit for unit in range(len(units)) if contains(large[unit], pattern)]
        assert supporting.row(index).tolist() == expected


def star(leaves):
    return [0] + [1] * leaves, [(0, 0, leaf + 1) for leaf in range(leaves)]


def test_identical_leaves_are_counted_without_a_guess():
    supporting = find_supporting_units(
        flat([star(200)]), flat([star(199), star(200), star(300)]), 0
    )
    assert supporting.values.tolist() == [1, 2]


def rings(n_rings, size):
    """A hub joined to each node of some rings. Rings of two nodes are single edges."""
    labels, edges = star(n_rings * size)
    for first in range(1, n_rings * size, size):
        steps = range(size if size > 2 else 1)
        edges += [(first + step, 1, first + (step + 1) % size) for step in steps]
    return labels, edges


def test_identical_branches_are_tried_in_one_order_only():
    # Each triangle holds only one of the edges. There are 7! * 3 ** 6 ways to find that out.
    assert (
        find_supporting_units(flat([rings(7, 2)]), flat([rings(6, 3)]), 10_000).values.tolist()
        == []
    )
    assert find_supporting_units(
        flat([rings(6, 2)]), flat([rings(6, 3)]), 10_000
    ).values.tolist() == [0]


def test_a_search_that_runs_out_of_steps_is_an_error_and_not_a_miss():
    with pytest.raises(LimitError, match="max_match_steps"):
        find_supporting_units(flat([rings(7, 2)]), flat([rings(6, 3)]), 20)


def test_a_hub_with_many_leaves_leaves_the_others_what_they_need():
    # A person (0) in a group (1), which has 40 papers (2). Five of those are the person's own.
    labels = [0, 1] + [2] * 40
    of_group = [(0, 0, 1)] + [(1, 1, paper) for paper in range(2, 42)]
    unit = flat([(labels, of_group + [(0, 2, paper) for paper in range(2, 7)])])
    pattern = flat([(labels, of_group[:-5] + [(0, 2, paper) for paper in range(37, 42)])])
    assert finds(pattern, 0, search_order(pattern, 0), unit, 0)


def test_a_budget_is_charged_for_hard_searches_only():
    budget = WorkBudget(1)
    assert find_supporting_units(flat([star(200)]), flat([star(300)] * 50), 0, budget).values.size
    with pytest.raises(OverBudgetError):
        find_supporting_units(flat([rings(7, 2)]), flat([rings(6, 3)]), 10_000, budget)
