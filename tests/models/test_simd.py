"""The vectors and the products of training, against NumPy and SciPy."""

import tracemalloc

import numba
import numpy as np
import pytest

from kgmotif.arrays import SparseMatrix
from kgmotif.compiled import bare_kernel
from kgmotif.models.taste.network import simd
from kgmotif.models.taste.network.products import add_product, embed, transposed_rows
from kgmotif.models.taste.network.simd import LANES, WIDE
from kgmotif.models.taste.network.softmax import NO_RIVAL, Logits, softmax_pushes

needs_the_compiler = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="the compiler is off")


def floats(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def sparse(n_rows, n_columns):
    dense = floats(n_rows, n_columns).clip(0.5) - np.float32(0.5)
    rows, columns = np.nonzero(dense)
    return SparseMatrix.group(rows, columns, dense[rows, columns], n_rows), dense


def every_operation(results, values):
    vector = simd.load(values, 0, 1, WIDE)
    simd.store(results, 0, 0, (2 - vector) * vector / 3 + simd.zero(WIDE))
    simd.add_to(results, 0, 0, simd.sqrt(vector * vector))
    simd.store(results, 1, 0, simd.exp(vector))
    simd.store(results, 2, 0, simd.running_totals(simd.where_above(vector, 1, vector, 0.5)))
    results[3, 0] = simd.total(vector)
    bits = simd.bits_above(vector, 2.5)
    for lane in range(LANES):
        results[4, lane] = bits >> np.uint64(lane) & np.uint64(1)
    simd.prefetch(values, 0, 0, WIDE)


def test_compiled_vectors_do_what_their_functions_do_in_python():
    values = floats(1, LANES + 1).clip(-2.5, 2.5) * 12
    compiled = simd.zeros(5, LANES)
    plain = simd.zeros(5, LANES)
    bare_kernel(every_operation)(compiled, values)
    every_operation(plain, values)
    assert compiled.ctypes.data % 64 == 0
    np.testing.assert_allclose(compiled, plain, rtol=2e-5)


def total_at(matrix, row, column):
    return simd.total(simd.load(matrix, row, column, WIDE))


@needs_the_compiler
def test_checks_of_indices_cover_a_whole_vector():
    checked = numba.njit(boundscheck=True)(total_at)
    matrix = np.ones((2, LANES + 1), np.float32)
    assert checked(matrix, 1, 1) == LANES
    for row, column in [(2, 0), (-1, 0), (0, 2), (1, -1)]:
        with pytest.raises(IndexError):
            checked(matrix, row, column)


@needs_the_compiler
def test_doubles_are_not_read_as_floats():
    with pytest.raises(numba.TypingError):
        numba.njit(total_at)(np.ones((2, LANES)), 0, 0)


@pytest.mark.parametrize("n_rows", [1, 2, 3, 4, 9])
def test_a_dense_product_is_that_of_numpy(n_rows):
    right = floats(7, 2 * LANES)
    left = floats(n_rows, 7)
    result = floats(n_rows, 2 * LANES)
    expected = result + left @ right
    add_product(result, left, right)
    np.testing.assert_allclose(result, expected, atol=1e-5)


@pytest.mark.parametrize("width", [1, 4, 30, 32, 128])
def test_a_table_of_any_width_is_embedded(width):
    features, dense = sparse(9, 6)
    items = np.array([8, 0, 3, 3], np.int32)
    table = floats(6, width)
    np.testing.assert_allclose(embed(table, features, items), dense[items] @ table, atol=1e-5)


@pytest.mark.parametrize("width", [50, 64])
def test_embedding_one_item_does_not_copy_the_table(width):
    features, _ = sparse(9, 6)
    items = np.array([8], np.int32)
    table = floats(20_000, width)
    embed(table, features, items)
    tracemalloc.start()
    embed(table, features, items)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < table.nbytes / 10


def test_some_rows_are_transposed():
    matrix, dense = sparse(9, 6)
    some = np.array([8, 0, 3], np.int32)
    rows, weights = transposed_rows(matrix, some, 6)
    assert np.array_equal(rows.to_scipy(weights, 3).toarray(), dense[some].T)


def test_negatives_are_drawn_by_their_odds():
    n_negatives = 2 * LANES + 5
    logits = np.full((3, 3 * LANES), NO_RIVAL, np.float32)
    logits[:, :n_negatives] = floats(3, n_negatives)
    of_true = np.array([0, 5, -3], np.float32)
    gains = np.array([1, 0.5, 2], np.float32)
    uniforms = np.array([0, 0.5, 0.999], np.float32)
    slots, sizes = softmax_pushes(Logits(of_true, logits), n_negatives, 1000, gains, uniforms)
    odds = np.exp(logits[:, :n_negatives] - of_true[:, None])
    totals = odds.sum(axis=1)
    np.testing.assert_allclose(sizes, gains * totals / (1 + totals), rtol=1e-4)
    counts = [np.bincount(row, minlength=n_negatives) for row in slots]
    np.testing.assert_allclose(counts, 1000 * odds / totals[:, None], atol=1.01)
