"""The scores of given pairs of a user and an item."""

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Float64, Int32, Ragged
from kgmotif.compiled import in_threads
from kgmotif.data.ids import Ids
from kgmotif.io.request_tables import read_pairs
from kgmotif.models.ranking import top_items
from kgmotif.models.rating.rater import RatingScorer
from kgmotif.models.user_batch import UserBatch, user_blocks
from kgmotif.recommend.directory import UserDirectory
from kgmotif.recommend.options import ListOptions
from kgmotif.recommend.recommender import Recommender
from kgmotif.recommend.requests import ItemFinder, Request
from kgmotif.recommend.steering.steered_scorer import SteeredScorer
from kgmotif.recommend.unknown_ids import UnknownIds
from kgmotif.sources import Source

# An item by itself takes about as long as this many in scoring the whole catalogue.
_COST_OF_AN_ITEM = 32
# Among fewer items, rough scores save less than it takes to score the best again.
_LEAST_ITEMS_FOR_ROUGH_SCORES = 100_000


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
    users = request.users.ids.new_from_index(0, len(scores)).alias("user")
    items = pl.Series("item", request.scorer.data.items.each(request.items), pl.String)
    return pl.DataFrame([users, items, *scores.get_columns()])


def shortlist(request: Request, users: UserBatch, barred: Ragged, items: Int32, k: int) -> Int32:
    """Some of `items`, which must ascend, among which each user's best `k` are sure to be.

    For one user and very many items, they are those whose rough score leaves that open.
    """
    scorer = request.scorer
    is_worth_it = len(items) >= _LEAST_ITEMS_FOR_ROUGH_SCORES and not request.steered.reweighing
    rough = scorer.rough_scores(users) if is_worth_it and users.size == 1 else None
    if rough is None:
        return items
    scores, error = rough
    size = min(k, len(items))
    best = top_items(scores, barred, items, scorer.catalogue.tie_places, size).values
    if len(best) < k or error == 0:
        return best
    # The last of the best may be overrated by the error, and a rival underrated by as much.
    close = np.flatnonzero(scores[0] >= scores[0, best[-1]] - 2 * error).astype(np.int32)
    is_allowed: Bool = items.take(np.searchsorted(items, close), mode="clip") == close
    return close[is_allowed]


def scores_among(request: Request, users: UserBatch, items: Int32) -> Float64:
    """A row of scores for each user, of which only the columns of these items need hold any."""
    if not are_few(request.steered, users, users.size * len(items)):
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
    if are_few(steered, users, len(items.values)):
        return pl.DataFrame({"score": scorer.scores_of(users, items)})
    return pl.DataFrame({"score": steered.scores(users)[items.row_indices, items.values]})


def are_few(steered: SteeredScorer, users: UserBatch, n_pairs: int) -> bool:
    """Whether so many pairs of these users and items are quicker to score than the catalogue."""
    scorer = steered.scorer
    if not scorer.has_costly_scores or steered.reweighing:
        return False
    return n_pairs * _COST_OF_AN_ITEM < users.size * len(scorer.catalogue)
