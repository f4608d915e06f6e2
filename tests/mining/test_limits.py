"""Runs that would explode stop with advice, in bounded memory, and long ones can be interrupted."""

import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from kgmotif import progress
from kgmotif.errors import LimitError
from kgmotif.mining.query import Query
from kgmotif.patterns.mine import mine
from tests.mining.oracle import graph_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and signals")

CASES = """
import signal
# A job that a shell started in the background ignores Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)

import random
from itertools import combinations, product

import polars as pl
import kgmotif as km

def graph(rows):
    return km.Graph.read(pl.DataFrame(list(rows), ["subject", "predicate", "object"], orient="row"))

def wide(n, depth=1):
    rows = [(m, "p", f"x{i}") for m in "ab" for i in range(n)] + [(m, "type", "A") for m in "ab"]
    return graph(rows + [("x0", "q", "y")]), km.Query("A", max_depth=depth)

def tangled(n):
    draw = random.Random(0).random
    rows = [(f"x{i}", "q", f"x{j}") for i, j in combinations(range(n), 2) if draw() < 0.5]
    rows += [("a", "type", "A"), *(("a", "p", f"x{i}") for i in range(n))]
    rows += [(f"x{i}", "type", "X") for i in range(n)]
    return graph(rows), km.Query("A", abstract="X", all_edges=True)

def hub(n):
    rows = [(f"m{i}", p, o) for i in range(n) for p, o in zip(("type", "p", "q"), "Ahh")]
    return graph(rows)

def many_ways():
    return graph([("a", "type", "A"), *(("a", f"p{i}", "b") for i in range(30))])
"""

EXPLOSIONS = """
import resource
for method, depth in product(["all", "closed"], [1, 2]):
    km.mine(*wide(3, depth), min_count=2, method=method)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 1_500_000_000,) * 2)
from kgmotif.mining.exact import run
run._PATTERNS_AT_THE_LIMIT = 1
for case, options in [
    ((many_ways(), km.Query("A", max_depth=8)), {}),
    ((hub(120_000), km.Query("A", max_depth=2)), {}),
    ((hub(20_000), km.Query("A", max_depth=2)), {}),
    (wide(30), {}),
    (wide(2_000), {}),
    (wide(30, 2), {"max_patterns": 20_000}),
    (tangled(40), {}),
    (tangled(40), {"max_embeddings": 10_000}),
]:
    try:
        km.mine(*case, min_count=1, method="all", **options)
    except km.KgmotifError as error:
        print(type(error).__name__, error)
"""

ENDLESS = """
import sys
from contextlib import contextmanager
from kgmotif import progress
from kgmotif.mining.exact import branch, run

@contextmanager
def display(description, total):
    if description == "Searching patterns":
        print(flush=True)
    yield lambda steps: None

# With endless turns, only the flag can end a kernel.
run._BUDGET = run._BUDGET_WHILE_OTHERS_WAIT = 2**62
branch._PATTERNS_A_TURN = 2**21
rows = [(f"m{m}", "p", f"x{i}") for m in range(60) for i in range(60) if i != m]
rows += [(f"m{m}", "type", "A") for m in range(60)] + [("x0", "q", "y")]
case = graph(rows), km.Query("A", max_depth=int(sys.argv[1]))
km.mine(*case, min_count=58, method="closed")
with progress.displayed(display):
    km.mine(*case, min_count=30, method="closed", max_patterns=10**9)
"""


@pytest.mark.slow
def test_explosions_stop_with_advice_under_a_memory_cap():
    run = subprocess.run(
        [sys.executable, "-c", CASES + EXPLOSIONS], capture_output=True, text=True, timeout=120
    )
    assert run.returncode == 0, run.stderr
    limits = ["paths", "unit_edges", "total_edges", *["patterns"] * 3, *["embeddings"] * 2]
    for line, limit in zip(run.stdout.splitlines(), limits, strict=True):
        assert f"raise max_{limit}" in line


@pytest.mark.slow
@pytest.mark.parametrize("depth", ["1", "2"])
def test_ctrl_c_ends_a_search_from_within(depth):
    line = [sys.executable, "-c", CASES + ENDLESS, depth]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.3)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=10)[1]
        finally:
            process.kill()


FILMS = graph_of("a type A; b type A; a p x y z; b p x y z; x q w")


@pytest.mark.parametrize(("max_depth", "n_patterns"), [(1, 7), (2, 12)])
def test_the_limit_on_patterns_is_exact(max_depth, n_patterns):
    query = Query("A", max_depth=max_depth)
    assert len(mine(FILMS, query, min_count=2, method="all", max_patterns=n_patterns)) == n_patterns
    assert len(mine(FILMS, query, min_count=2, method="closed", max_patterns=1)) == 1
    with pytest.raises(LimitError, match=f"more than {n_patterns - 1} patterns"):
        mine(FILMS, query, min_count=2, method="all", max_patterns=n_patterns - 1)


def test_the_search_reports_the_patterns_that_it_meets():
    steps = []

    @contextmanager
    def display(description, total):
        yield steps.append

    with progress.displayed(display):
        patterns = mine(FILMS, Query("A", max_depth=2), min_count=2, method="all")
    assert sum(steps) == len(patterns)


@pytest.mark.parametrize("method", ["all", "closed"])
@pytest.mark.parametrize("max_depth", [1, 2])
def test_an_empty_exact_result_says_why(method, max_depth):
    patterns = mine(FILMS, Query("A", max_depth=max_depth), min_count=3, method=method)
    assert "The highest count is 2, below the minimum of 3" in patterns.why_empty
    assert (len(patterns.to_frame()), patterns.to_matrix().shape) == (0, (2, 0))


def test_chunking_is_refused_for_large_units_and_not_for_many():
    def chunked(n_units, n_songs, **options):
        rows = [(f"a{a}", "track", f"s{a}-{s}") for a in range(n_units) for s in range(n_songs)]
        graph = graph_of([*rows, ("track", "rdfs:domain", "Album")])
        query = Query("Album", abstract="track")
        return mine(graph, query, min_count=2, max_chunking_steps=10_000, **options)

    assert [len(one.edges) for one in chunked(100, 20)] == [20]
    with pytest.raises(LimitError, match=r"up to 300 edges.*low max_edges.*max_chunking_steps"):
        chunked(2, 300)
    assert [len(one.edges) for one in chunked(2, 300, max_edges=3)] == [3]
