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
PAIRS, CANDIDATES, HISTORY = 100_000, 100, 20


@one_blas_thread()
def fitted_als(events):
    als = AlternatingLeastSquares(factors=km.Taste().width, iterations=5, random_state=0)
    als.fit(events, show_progress=False)
    return als


def first_answer(file, path):
    with Served(file, "--workers", 1) as server:
        assert server.ask("GET", path)[0] == 200


def for_one(bench, model, als):
    users, items, events, file = model.users, model.data.items, bench.events, bench.model_file()
    in_turn, user, item = bench.in_turn, users[0], items[0]
    histories, some = model.data.interactions.histories, items.text[:CANDIDATES].to_list()
    latest = Ragged.of([histories.row(u)[-HISTORY:] for u in range(len(users))])
    latest, own_events = csr_matrix(matrix(latest, len(items))), list(events)
    # For one user it is quickest without its threads.
    als = copy(als)
    als.num_threads = 1

    def feature(name, yardstick, theirs, python, words, http):
        verb, *options = words
        line = command(verb, file, *options)
        return Feature(name, yardstick, in_turn(theirs), in_turn(python), line, in_turn(http))

    def get(route):
        return lambda u: bench.ask(f"/api/users/{users[u]}/{route}")

    def last_items(u):
        return list(items.each(histories.row(u)[-HISTORY:]))

    def als_reasons(u, events=events, **options):
        weights = None
        for chosen in als.recommend(u, events[u], **options)[0]:
            *_, weights = als.explain(u, events, chosen, weights, N=2)

    yield feature(
        "top 10",
        "ALS",
        lambda u: als.recommend(u, own_events[u]),
        lambda u: model.recommendations(users[u], reasons=False),
        ["recommend", "--user", user, "--no-reasons"],
        get("recommendations?reasons=false"),
    )
    yield feature(
        "top 10 with reasons",
        "ALS and its `explain`",
        als_reasons,
        lambda u: model.recommendations(users[u]),
        ["recommend", "--user", user],
        get("recommendations"),
    )
    yield feature(
        f"the same, for a history of {HISTORY}",
        "the same, refitting the user",
        lambda u: als_reasons(u, latest, recalculate_user=True),
        lambda u: model.recommendations(history=last_items(u)),
        ["recommend", *(word for each in last_items(0) for word in ("--history", each))],
        lambda u: bench.ask("/api/recommendations", {"history": last_items(u)}),
    )
    yield feature(
        "a user's, filtered and diverse",
        "ALS and its `explain`, unsteered",
        als_reasons,
        lambda u: model.recommendations(users[u], **STEERING),
        ["recommend", "--user", user, *(f"--{name}={v}" for name, v in STEERING.items())],
        get("recommendations?" + "&".join(f"{name}={v}" for name, v in STEERING.items())),
    )
    yield feature(
        "`explain`",
        "ALS's `explain`",
        lambda u: als.explain(u, events, 0),
        lambda u: model.explain(users[u], item),
        ["explain", "--user", user, "--item", item],
        get(f"explanation?item={item}"),
    )
    yield feature(
        "`similar`",
        "ALS",
        lambda u: als.similar_items(u % len(items)),
        lambda u: model.similar(items[u % len(items)]),
        ["similar", "--item", item],
        lambda u: bench.ask(f"/api/items/{items[u % len(items)]}/similar"),
    )
    yield feature(
        "`profile`",
        "pyfim, all closed patterns, unworded",
        lambda u: pyfim_closed([bench.transactions[u]]),
        lambda u: model.profile(users[u]).to_dicts(),
        ["profile", "--user", user],
        get("profile"),
    )
    yield Feature(
        f"`score` {CANDIDATES} items for a user",
        "ALS's products",
        in_turn(lambda u: als.item_factors[np.arange(CANDIDATES)] @ als.user_factors[u]),
        in_turn(lambda u: model.score_items(users[u], some)),
        http=in_turn(lambda u: bench.ask("/api/scores", {"user": users[u], "items": some})),
    )
    page = in_turn(lambda u: bench.ask(f"/explore?user={users[u]}"))
    yield Feature(
        "explorer: a user", "the API's top 10", in_turn(get("recommendations")), http=page
    )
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


def for_all(bench, model, als):
    file, out = bench.model_file(), bench.folder / "out.parquet"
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
    data, random, path = bench.data, np.random.default_rng(0), bench.folder / "pairs.csv"
    users, items = (random.integers(len(ids), size=PAIRS) for ids in (data.users, data.items))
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
            f"`score` {PAIRS:,} pairs, {name}",
            *yardstick,
            lambda model=km.load(file): model.score(pairs),  # noqa: B008
            command("score", file, "--pairs", path, "-o", bench.folder / "out.csv"),
        )


def features(bench):
    model, als = km.load(bench.model_file()), fitted_als(bench.events)
    parts = for_one(bench, model, als), for_all(bench, model, als), for_pairs(bench, als)
    # As implicit asks. It has threads of its own.
    return (each._replace(around_theirs=one_blas_thread) for each in chain(*parts))
