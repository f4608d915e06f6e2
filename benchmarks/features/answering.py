"""Asking a fitted model. ALS is as wide as `taste`, and is handed its inner indices."""

from copy import copy
from functools import partial
from itertools import chain

import numpy as np
import polars as pl
from common import command, matrix
from implicit.cpu.als import AlternatingLeastSquares
from peers import PAPERS_PEERS, pyfim_closed, surprise_trainset
from scipy.sparse import csr_matrix
from server_process import Served

import kgmotif as km
from features.bench import Feature
from kgmotif.arrays import Ragged
from kgmotif.compiled import one_blas_thread

STEERING = {"exclude": "genre=Horror", "diversity": 0.3}
N_PAIRS = 100_000
N_CANDIDATES = 100
HISTORY_LENGTH = 20


@one_blas_thread()
def fitted_als(events):
    """implicit's ALS, as wide as `taste`."""
    als = AlternatingLeastSquares(factors=km.Taste().width, iterations=5, random_state=0)
    als.fit(events, show_progress=False)
    return als


def first_answer(file, path):
    """Start a server, get one answer from it, and stop it."""
    with Served(file, "--workers", 1) as server:
        assert server.ask("GET", path)[0] == 200


def for_one_user(bench, model, als):
    """Yield the features that answer about one user or item."""
    users = model.users
    items = model.data.items
    events = bench.events
    file = bench.model_file()
    in_turn = bench.in_turn
    user = users[0]
    item = items[0]
    histories = model.data.interactions.histories
    candidates = items.text[:N_CANDIDATES].to_list()
    latest = Ragged.of([histories.row(index)[-HISTORY_LENGTH:] for index in range(len(users))])
    latest = csr_matrix(matrix(latest, len(items)))
    user_rows = list(events)
    # For one user it is quickest without its threads.
    als = copy(als)
    als.num_threads = 1

    def feature(name, yardstick, theirs, python, words, http):
        verb, *options = words
        line = command(verb, file, *options)
        return Feature(name, yardstick, in_turn(theirs), in_turn(python), line, in_turn(http))

    def get(route):
        return lambda index: bench.ask(f"/api/users/{users[index]}/{route}")

    def last_items(index):
        return list(items.each(histories.row(index)[-HISTORY_LENGTH:]))

    def als_reasons(index, events=events, **options):
        weights = None
        for chosen in als.recommend(index, events[index], **options)[0]:
            *_, weights = als.explain(index, events, chosen, weights, N=2)

    yield feature(
        "top 10",
        "ALS",
        lambda index: als.recommend(index, user_rows[index]),
        lambda index: model.recommendations(users[index], reasons=False),
        ["recommend", "--user", user, "--no-reasons"],
        get("recommendations?reasons=false"),
    )
    yield feature(
        "top 10 with reasons",
        "ALS and its `explain`",
        als_reasons,
        lambda index: model.recommendations(users[index]),
        ["recommend", "--user", user],
        get("recommendations"),
    )
    yield feature(
        f"the same, for a history of {HISTORY_LENGTH}",
        "the same, refitting the user",
        lambda index: als_reasons(index, latest, recalculate_user=True),
        lambda index: model.recommendations(history=last_items(index)),
        ["recommend", *(word for past in last_items(0) for word in ("--history", past))],
        lambda index: bench.ask("/api/recommendations", {"history": last_items(index)}),
    )
    yield feature(
        "a user's, filtered and diverse",
        "ALS and its `explain`, unsteered",
        als_reasons,
        lambda index: model.recommendations(users[index], **STEERING),
        ["recommend", "--user", user, *(f"--{name}={value}" for name, value in STEERING.items())],
        get("recommendations?" + "&".join(f"{name}={value}" for name, value in STEERING.items())),
    )
    yield feature(
        "`explain`",
        "ALS's `explain`",
        lambda index: als.explain(index, events, 0),
        lambda index: model.explain(users[index], item),
        ["explain", "--user", user, "--item", item],
        get(f"explanation?item={item}"),
    )
    yield feature(
        "`similar`",
        "ALS",
        lambda index: als.similar_items(index % len(items)),
        lambda index: model.similar(items[index % len(items)]),
        ["similar", "--item", item],
        lambda index: bench.ask(f"/api/items/{items[index % len(items)]}/similar"),
    )
    yield feature(
        "`profile`",
        "pyfim, all closed patterns, unworded",
        lambda index: pyfim_closed([bench.transactions[index]]),
        lambda index: model.profile(users[index]).to_dicts(),
        ["profile", "--user", user],
        get("profile"),
    )
    yield Feature(
        f"`score` {N_CANDIDATES} items for a user",
        "ALS's products",
        in_turn(lambda index: als.item_factors[np.arange(N_CANDIDATES)] @ als.user_factors[index]),
        in_turn(lambda index: model.score_items(users[index], candidates)),
        http=in_turn(
            lambda index: bench.ask("/api/scores", {"user": users[index], "items": candidates})
        ),
    )


def of_the_server(bench, model):
    """Yield the features that only the server has."""
    users = model.users
    user = users[0]
    file = bench.model_file()
    page = bench.in_turn(lambda index: bench.ask(f"/explore?user={users[index]}"))
    top_ten = bench.in_turn(lambda index: bench.ask(f"/api/users/{users[index]}/recommendations"))
    yield Feature("explorer: a user", "the API's top 10", top_ten, http=page)
    for name, path in {
        "explorer: the audience, once it is cached": "/audience",
        "search items": "/api/items?q=star",
        "a user's history": f"/api/users/{user}/history",
    }.items():
        health = partial(bench.ask, "/api/health")
        yield Feature(name, "`/api/health`", health, http=partial(bench.ask, path))
    yield Feature(
        "`serve`, to its first answer and stop",
        "`recommend --user`",
        command("recommend", file, "--user", user),
        command=lambda: first_answer(file, f"/api/users/{user}/recommendations"),
    )


def for_all_users(bench, model, als):
    """Yield the features that answer for everyone at once."""
    file = bench.model_file()
    out = bench.folder / "out.parquet"
    everyone = np.arange(len(model.users))
    yield Feature(
        "all top 10s",
        "ALS",
        lambda: als.recommend(everyone, bench.events),
        lambda: model.recommend(model.users, reasons=False),
        command("recommend", file, "--all", "--no-reasons", "-o", out),
    )
    lists = model.recommend(model.users)
    yield Feature(
        "all top 10s with reasons, to Parquet",
        "Polars writes them",
        lambda: lists.write_parquet(out),
        lambda: model.recommend(model.users).write_parquet(out),
        command("recommend", file, "--all", "-o", out),
    )
    yield Feature(
        "all profiles of a model",
        "pyfim, all closed patterns",
        lambda: pyfim_closed(bench.transactions),
        lambda: pl.concat(model.profiles(model.users).frames()),
        command("profile", file, "--all", "-o", out),
    )


def for_pairs(bench, als):
    """Yield the scoring of many pairs, by each model that has a peer for it."""
    data = bench.data
    random = np.random.default_rng(0)
    path = bench.folder / "pairs.csv"
    users, items = (random.integers(len(ids), size=N_PAIRS) for ids in (data.users, data.items))
    pairs = pl.DataFrame({"user": data.users.take(users), "item": data.items.take(items)})
    pairs.write_csv(path)
    svd = PAPERS_PEERS["SVD"]().fit(surprise_trainset(data))
    yardsticks = {
        "taste": (
            "ALS's products",
            lambda: np.einsum("ij,ij->i", als.user_factors[users], als.item_factors[items]),
        ),
        "taste-rating": (
            "Surprise's SVD",
            lambda: list(map(svd.predict, users.tolist(), items.tolist())),
        ),
    }
    yardsticks["rating-graph"] = yardsticks["taste-rating"]
    for name, yardstick in yardsticks.items():
        file = bench.model_file(name)
        yield Feature(
            f"`score` {N_PAIRS:,} pairs, {name}",
            *yardstick,
            lambda model=km.load(file): model.score(pairs),  # noqa: B008
            command("score", file, "--pairs", path, "-o", bench.folder / "out.csv"),
        )


def features(bench):
    model = km.load(bench.model_file())
    als = fitted_als(bench.events)
    parts = [
        for_one_user(bench, model, als),
        of_the_server(bench, model),
        for_all_users(bench, model, als),
        for_pairs(bench, als),
    ]
    # As implicit asks. It has threads of its own.
    return (feature._replace(around_theirs=one_blas_thread) for feature in chain(*parts))
