"""The oracle is a dense ridge regression of each item on those that have it as a neighbour."""

import numpy as np
import pytest

from kgmotif.arrays import Ragged
from kgmotif.models.sparse_ease import regress_on_neighbours


def ragged(is_set):
    return Ragged.group(*np.nonzero(is_set), len(is_set))


# With the larger catalogue, the kernel clears only the entries that a history has reached.
@pytest.mark.parametrize(("n_items", "share_linked"), [(12, 1.0), (12, 0.4), (400, 0.01)])
def test_it_equals_a_dense_ridge_solve_on_its_support(n_items, share_linked):
    random = np.random.default_rng(0)
    has = random.random((901, n_items)) < 5 / n_items
    has[0] = False
    has[:, 3] = False
    user_weights = random.uniform(0.2, 2, len(has))
    is_linked = (random.random((n_items, n_items)) < share_linked) & ~np.eye(n_items, dtype=bool)
    rows, weights = regress_on_neighbours(ragged(has), user_weights, ragged(is_linked), 3.0, 30)

    gram = has.T * user_weights @ has
    wanted = np.zeros((n_items, n_items))
    for item in range(n_items):
        support = np.flatnonzero(is_linked[:, item])
        penalised = gram[np.ix_(support, support)] + 3.0 * np.eye(len(support))
        wanted[support, item] = np.linalg.solve(penalised, gram[support, item])
    assert np.abs(wanted).max() > 0.1
    np.testing.assert_allclose(rows.to_scipy(weights, n_items).toarray(), wanted, atol=1e-4)
