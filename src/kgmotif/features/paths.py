"""Which paths of two hops are worth being features: those that are new, and that guide choices."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Float64, Indices, Int32, Int64, Ragged
from kgmotif.data.dataset import Dataset
from kgmotif.data.graph import Graph
from kgmotif.data.terms import Form
from kgmotif.features.catalogue import Catalogue
from kgmotif.features.facts import hops_from, item_hops
from kgmotif.features.path_columns import MOST_RELATIONS, PathRoute


@dataclass(frozen=True)
class PathsConfig:
    """The constants of `guiding_paths`.

    Attributes:
        most_routes: Only so many routes are tried: those that the most items have.
        most_links_an_item: A route that gives its items more paths than this on average goes
            through hubs, and is not tried.
        most_links: The routes that are tried have at most so many paths between them.
        n_pairs: How many pairs of one user's items are drawn.
        least_lift: How many times as alike as chance those must be at a route's ends.
        n_shuffles: How many times the items are shuffled, to see what luck can give.
        least_deviations: By how many standard deviations of that luck they must be more alike.
    """

    most_routes: int = 32
    most_links_an_item: int = 50
    most_links: int = 20_000_000
    n_pairs: int = 30_000
    least_lift: float = 1.2
    n_shuffles: int = 16
    least_deviations: float = 4.0


class _Candidate(NamedTuple):
    """A route, with each item's middle nodes, and a row of `item`, `middle` and `end` a path."""

    route: PathRoute
    middles: Ragged
    links: pl.DataFrame


def guiding_paths(catalogue: Catalogue, choices: Ragged, config: PathsConfig, seed: int) -> Int64:
    """The keys of the paths that add to the facts and words, ascending.

    Args:
        choices: Each user's liked items.
    """
    keys = [np.empty(0, np.int64)]
    if not (choices.lengths > 1).any():
        return keys[0]
    random = np.random.default_rng(seed)
    n_items = len(catalogue)
    # Two features with the same items have the same sum of their items' marks.
    marks = random.integers(1 << 30, size=n_items).astype(np.float64)
    known = None
    for route, middles, links in _candidates(catalogue.data, config):
        if known is None:
            plain = catalogue.with_paths(keys[0]).features
            known = _sums_by_value(plain.by_item, marks)
        ends, columns = np.unique(links["end"].to_numpy(), return_inverse=True)
        by_item = Ragged.distinct(links["item"].to_numpy(), columns.astype(np.int32), n_items)
        sums = _sums_by_value(by_item, marks)
        is_new = ~np.isin(sums, known)
        by_item = by_item.keep(is_new[by_item.values])
        if is_new.any() and _is_guiding(middles, by_item, choices, config, random):
            keys.append(route.keys(ends[is_new]))
            known = np.append(known, sums[is_new])
    return np.sort(np.concatenate(keys))


def _sums_by_value(by_item: Ragged, of_items: Float64) -> Float64:
    return np.bincount(by_item.values, of_items[by_item.row_indices]).astype(np.float64)


def _candidates(data: Dataset, config: PathsConfig) -> Iterator[_Candidate]:
    """The routes to try. Their sizes are counted first, so that no join can be too large."""
    graph = data.graph
    item_nodes = data.item_nodes
    is_item = np.isin(np.arange(len(graph.nodes)), item_nodes)
    # Most graphs have only the items' own facts, and none that links two items.
    is_own = is_item[graph.subjects] != is_item[graph.objects]
    if is_own.all() or not config.most_routes:
        return
    onward = _onward_relations(graph, is_item)
    firsts = item_hops(graph, item_nodes).filter(pl.col("relation") < MOST_RELATIONS)
    firsts = firsts.select("item", first="relation", middle="far")
    seconds = hops_from(graph, firsts["middle"].to_numpy(), onward)
    is_end = ~is_item & (graph.forms != Form.BLANK)
    seconds = seconds.filter(is_end[seconds["far"].to_numpy()])
    seconds = seconds.select(middle="near", second="relation", end="far")
    direct = firsts.select("item", end="middle", is_direct=True).unique()
    budget = config.most_links
    for first, second, n_links in _route_sizes(graph, firsts, seconds, config).iter_rows():
        if n_links > budget:
            continue
        budget -= n_links
        own = firsts.filter(first=first)
        middles = Ragged.distinct(own["item"].to_numpy(), own["middle"].to_numpy(), len(item_nodes))
        links = _telling(own.join(seconds.filter(second=second), on="middle"), direct)
        yield _Candidate(PathRoute(first, second), middles, links)


def _telling(links: pl.DataFrame, direct: pl.DataFrame) -> pl.DataFrame:
    """The links to ends that join several middles, and that most of their items lack as a fact.

    "After a book by Pratchett" only restates "by Pratchett".
    """
    ends = links.join(direct, on=["item", "end"], how="left").group_by("end")
    items = pl.col("item")
    counts = ends.agg(
        n_middles=pl.col("middle").n_unique(),
        n_items=items.n_unique(),
        n_direct=items.filter("is_direct").n_unique(),
    )
    kept = counts.filter(
        pl.min_horizontal("n_middles", "n_items") > 1, 2 * pl.col("n_direct") < pl.col("n_items")
    )
    return links.join(kept, on="end", how="semi")


def _onward_relations(graph: Graph, is_item: Bool) -> Int32:
    """The relations that do not mostly lead back to items."""
    sizes = np.bincount(graph.predicates, minlength=len(graph.properties))
    to_items = [
        np.bincount(graph.predicates[is_item[ends]], minlength=len(sizes))
        for ends in (graph.objects, graph.subjects)
    ]
    is_onward = np.column_stack(to_items) < sizes[:, None] / 2
    return np.flatnonzero(is_onward.ravel()[:MOST_RELATIONS]).astype(np.int32)


def _route_sizes(
    graph: Graph, firsts: pl.DataFrame, seconds: pl.DataFrame, config: PathsConfig
) -> pl.DataFrame:
    """The `first` and `second` relation and the number of paths of each route worth trying."""
    n_in = pl.col("n_in").cast(pl.Int64)
    turns = seconds.group_by("middle", "second").len("n_out")
    turns = turns.join(firsts.group_by("middle", "first").len("n_in"), on="middle")
    turns = turns.with_columns(is_value=graph.forms[turns["middle"].to_numpy()] == Form.VALUE)
    sizes = turns.group_by("first", "second").agg(
        pl.col("is_value").any(), n_starts=n_in.sum(), n_links=(n_in * pl.col("n_out")).sum()
    )
    sizes = sizes.join(firsts.group_by("first").agg(n_items=pl.col("item").n_unique()), on="first")
    n_items = pl.min_horizontal("n_items", "n_starts")
    sizes = sizes.filter(
        # Going back by the same property only finds the item's likes outside the catalogue.
        pl.col("first") ^ 1 != pl.col("second"),
        # Whatever else has the same number or range has nothing to do with the item.
        ~pl.col("is_value"),
        pl.col("n_links") <= config.most_links_an_item * n_items,
    )
    best_first = sizes.sort(-n_items, "first", "second").head(config.most_routes)
    return best_first.select("first", "second", "n_links")


def _is_guiding(
    middles: Ragged, ends: Ragged, choices: Ragged, config: PathsConfig, random: np.random.Generator
) -> bool:
    """Whether two items of one user share ends more than two items of different users do.

    Items that share a middle node are not compared, since the first hop tells that already.
    """
    n_items = ends.n_rows
    n_holders = np.bincount(ends.values)
    rarities = np.log((n_items + 1) / n_holders.clip(1))[ends.values]
    rarities /= np.bincount(ends.row_indices, rarities)[ends.row_indices]
    # The product of two rows is their cosine.
    by_end = ends.to_scipy(np.sqrt(rarities), len(n_holders))
    _, columns = np.unique(middles.values, return_inverse=True)
    by_middle = Ragged(middles.offsets, columns.astype(np.int32))
    through = by_middle.to_scipy(np.ones(len(columns), np.float32), int(columns.max()) + 1)
    has_ends = ends.lengths > 0

    def likeness(ones: Indices, others: Indices) -> float:
        are_known = has_ends[ones] & has_ends[others]
        ones = ones[are_known]
        others = others[are_known]
        are_apart = through[ones].multiply(through[others]).sum(axis=1) == 0
        total = by_end[ones[are_apart]].multiply(by_end[others[are_apart]]).sum()
        return float(total / max(are_apart.sum(), 1))

    ones, own = _pairs(choices.keep(has_ends[choices.values]), config.n_pairs, random)
    # The same items in other pairs, so that a popular end is no evidence.
    strangers = random.permutation(own)
    observed = likeness(ones, own)
    expected = likeness(ones, strangers)
    if observed <= config.least_lift * expected:
        return False
    # Ends can fit the audience's tastes by luck, however many users there are.
    lucky = np.zeros(config.n_shuffles)
    others = np.arange(n_items)
    for shuffle in range(config.n_shuffles):
        others[has_ends] = random.permutation(others[has_ends])
        lucky[shuffle] = likeness(others[ones], others[own])
        lucky[shuffle] -= likeness(others[ones], others[strangers])
    return bool(observed - expected > config.least_deviations * np.sqrt(np.mean(lucky**2)))


def _pairs(choices: Ragged, n_pairs: int, random: np.random.Generator) -> tuple[Int32, Int32]:
    """Random choices, each with another one of the same user."""
    choices = choices.take(np.flatnonzero(choices.lengths > 1))
    if choices.n_rows == 0:
        return choices.values, choices.values
    events = random.integers(len(choices.values), size=n_pairs)
    users = np.searchsorted(choices.offsets, events, "right") - 1
    starts = choices.offsets[users]
    lengths = choices.lengths[users]
    others = (starts + (events - starts + random.integers(1, lengths)) % lengths).astype(np.int64)
    return choices.values[events], choices.values[others]
