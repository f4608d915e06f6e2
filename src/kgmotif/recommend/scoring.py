"""The scores of given pairs of a user and an item."""

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Int32, Int64, Ragged
from kgmotif.compiled import in_threads, slices
from kgmotif.data.ids import Ids
from kgmotif.io.request_tables import read_pairs
from kgmotif.models.contributions import ITEMS_AT_ONCE
from kgmotif.models.ranking import top_items
from kgmotif.models.rating.rater import RatingScorer
from kgmotif.models.scorer import AnyScorer
from kgmotif.models.user_batch import UserBatch, user_blocks
from kgmotif.recommend.directory import UserDirectory
from kgmotif.recommend.options import ListOptions
from kgmotif.recommend.recommender import Recommender
from kgmotif.recommend.requests import ItemFinder, Request
from kgmotif.recommend.steering.steered_scorer import SteeredScorer
from kgmotif.recommend.unknown_ids import UnknownIds
from kgmotif.sources import Source

# One item's contributions take as long as this many scores of the catalogue,
_COST_OF_AN_ITEM = 1000
# and this many more for each past item.
_COST_OF_A_PAST_ITEM = 2
_COST_OF_A_USER = 15_000
# Rough scores pay if the catalogue takes as long as this many times the list's items.
_LISTS_FOR_ROUGH_SCORES = 10


def score_pairs(
    recommender: Recommender, directory: UserDirectory, pairs: Source, options: ListOptions
) -> pl.DataFrame:
    """The table of `Model.score`."""
    user_ids, item_ids = read_pairs(pairs)
    unknown = UnknownIds.of(options.get("unknown"))
    finder = ItemFinder(recommender.scorer.data, unknown)
    indices, has_item = finder.find(item_ids, "the pairs")
    named = user_ids.unique(maintain_order=True)
    options = options | {"unknown": unknown}
    request = Request.of(recommender.with_items(finder.data), directory, options, users=named)

    distinct = Ids(named.filter(~named.is_in(unknown.users)) if unknown.policy == "skip" else named)
    owners = distinct.find(user_ids)
    is_kept = has_item & (owners >= 0)
    indices = indices[is_kept[has_item]]
    pairs_by_user = Ragged.group(owners[is_kept], np.arange(len(indices)), len(distinct))

    def score_block(block: slice) -> pl.DataFrame:
        offsets, rows = pairs_by_user.take(np.arange(block.start, block.stop))
        items = Ragged(offsets, indices[rows])
        return score_table(request.steered, request.users.select(block), items)

    blocks = user_blocks(len(distinct), len(request.scorer.catalogue))
    scores = pl.concat(in_threads(score_block, blocks, "Scoring"))
    in_given_order = scores[np.argsort(pairs_by_user.values)]
    return in_given_order.select(user_ids.filter(is_kept), item_ids.filter(is_kept), pl.all())


def score_items(request: Request) -> pl.DataFrame:
    """The table of `Model.score_items`."""
    scores = score_table(request.steered, request.users, Ragged.of([request.items]))
    user = pl.lit(request.users.ids[0], pl.String).alias("user")
    items = request.scorer.data.items.take(request.items).alias("item")
    return scores.select(user, items, pl.all())


def shortlist(request: Request, users: UserBatch, barred: Ragged, items: Int32, k: int) -> Int32:
    """Some of the ascending items, among which each user's best `k` are sure to be.

    For one user and very many items, they are those whose rough score leaves that open.
    """
    scorer = request.scorer
    if users.size > 1 or request.steered.reweighing or are_few(scorer, users, len(items)):
        return items
    is_worth_it = are_few(scorer, users, _LISTS_FOR_ROUGH_SCORES * k)
    rough = scorer.rough_scores(users) if is_worth_it else None
    if rough is None:
        return items
    scores, error = rough
    best = top_items(scores, barred, items, scorer.catalogue.tie_places, k).values
    if len(best) < k or error == 0:
        return best
    close = np.flatnonzero(scores[0] >= scores[0, best[-1]] - 2 * error).astype(np.int32)
    return close[items.take(np.searchsorted(items, close), mode="clip") == close]


def scores_among(request: Request, users: UserBatch, items: Int32) -> Float64:
    """A row of scores for each user, of which only the columns of these items need hold any."""
    if not are_few(request.scorer, users, len(items)):
        return request.steered.scores(users)
    scores = np.zeros((users.size, len(request.scorer.catalogue)))
    pairs = Ragged.of([items] * users.size)
    table = score_table(request.steered, users, pairs)
    scores[pairs.row_indices, pairs.values] = table["score"].to_numpy()
    return scores


def score_table(steered: SteeredScorer, users: UserBatch, items: Ragged) -> pl.DataFrame:
    """A row for each of `items`, which has a list for each user. A rater adds its ratings."""
    scorer = steered.scorer
    if isinstance(scorer, RatingScorer):
        expected, predicted, probabilities = scorer.rate_each(users, items)
        columns = {"score": expected, "expected": expected, "predicted": predicted}
        if probabilities is not None:
            for level, column in zip(scorer.scale.levels, probabilities.T, strict=True):
                columns[f"p_{level:.10g}"] = column
        return pl.DataFrame(columns)
    if not are_few(scorer, users, items.lengths):
        return pl.DataFrame({"score": steered.scores(users)[items.row_indices, items.values]})
    sums = [np.empty(0)]
    for person in range(users.size):
        own = items.row(person)
        for chunk in slices(len(own), ITEMS_AT_ONCE):
            parts = steered.contributions(users.one(person), own[chunk])
            sums.append(np.sum([part.values.sum(axis=1) for part in parts], axis=0))
    return pl.DataFrame({"score": np.concatenate(sums)})


def are_few(scorer: AnyScorer, users: UserBatch, n_items: Int64 | int) -> bool:
    """Whether this many items for each user are quicker to score than the catalogue."""
    if not scorer.has_costly_scores:
        return False
    of_an_item = _COST_OF_AN_ITEM + _COST_OF_A_PAST_ITEM * users.events.histories.lengths
    cost = int((n_items * of_an_item + _COST_OF_A_USER).sum())
    return cost < users.size * len(scorer.catalogue)
