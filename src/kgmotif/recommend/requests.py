"""From a caller's ids to the indices that a model works with."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Int32
from kgmotif.compiled import slices
from kgmotif.data.dataset import Dataset
from kgmotif.data.ids import Id, id_text
from kgmotif.errors import InputError, UnknownIdError
from kgmotif.explain.reasons import reasons_of
from kgmotif.explain.results import Reason
from kgmotif.io.request_tables import read_history, read_item_ids
from kgmotif.models.contributions import ITEMS_AT_ONCE
from kgmotif.models.rating.rater import RatingScorer
from kgmotif.models.scorer import AnyScorer
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.recommender import Recommender
from kgmotif.recommend.steering.options import SteeringOptions
from kgmotif.recommend.steering.steered_scorer import SteeredScorer
from kgmotif.sources import Source

log = logging.getLogger(__name__)


Users = Id | Iterable[Id] | UserBatch
"""One id or several. Inside kgmotif, also people whose histories are already at hand."""


@dataclass(frozen=True, eq=False)
class Request:
    """Whom and what a call asks about, and how it is steered.

    Attributes:
        recommender: The model's own, or one whose catalogue has gained the nodes that are named.
        steered: Its scorer, with the call's steering.
        users: The people.
        items: The items that are named.
    """

    recommender: Recommender
    steered: SteeredScorer
    users: UserBatch
    items: Int32

    @staticmethod
    def of(
        recommender: Recommender,
        options: SteeringOptions,
        *,
        users: Users | None = None,
        history: Iterable[Id] | Source | None = None,
        items: Iterable[Id] = (),
        must_hold_patterns: bool = True,
    ) -> "Request":
        """Look up the ids, read the history, and check the options.

        Args:
            recommender: The model's.
            options: The call's steering.
            users: Known users.
            history: In place of users: item ids, or a table.
            items: The items that the call names.
            must_hold_patterns: Whether a muted or boosted pattern must be in one of these users'
                profiles. It need not where they are only a share of a larger job.
        """
        if users is None and history is None:
            raise InputError("Give a user or a history.")
        if users is not None and history is not None:
            raise InputError("Give a user or a history, not both.")
        scorer = recommender.scorer
        data = scorer.data
        if isinstance(users, UserBatch):
            batch = users
        elif users is not None:
            batch = scorer.known_users(data.require_users(users))
            _refuse_hidden(recommender, batch)
        else:
            given = read_history(history, data.items)
            data, past = _indexed(data, given.items)
            batch = scorer.visitor(past, given.ratings, given.times)
            _check_ratings(scorer, batch.events.ratings)
        data, indices = _indexed(data, items)
        recommender = recommender.with_items(data)
        steered = recommender.steered(options)
        if steered.reweighing and must_hold_patterns:
            steered.reweighing.require_held(batch)
        return Request(recommender, steered, batch, indices)

    @staticmethod
    def for_lists(
        recommender: Recommender,
        options: SteeringOptions,
        users: Users | None,
        history: Iterable[Id] | Source | None = None,
        candidates: Iterable[Id] | Source | None = None,
        *,
        must_hold_patterns: bool = True,
    ) -> "Request":
        """Like `of`, with the distinct candidates as `items`: by default, the whole catalogue."""
        request = Request.of(
            recommender,
            options,
            users=users,
            history=history,
            items=() if candidates is None else read_item_ids(candidates),
            must_hold_patterns=must_hold_patterns,
        )
        if candidates is None:
            return replace(request, items=recommender.scorer.catalogue.all_items)
        return replace(request, items=np.unique(request.items))

    @property
    def scorer(self) -> AnyScorer:
        """The scorer, without the steering."""
        return self.recommender.scorer

    def reasons(self, user: UserBatch, items: Int32, *, detailed: bool) -> list[list[Reason]]:
        """The reasons of each of some items, for one of the people."""
        wording = self.recommender.wording
        reasons = []
        for chunk in slices(len(items), ITEMS_AT_ONCE):
            contributions = self.steered.contributions(user, items[chunk])
            reasons += reasons_of(contributions, user, items[chunk], wording, detailed=detailed)
        return reasons


def _refuse_hidden(recommender: Recommender, users: UserBatch) -> None:
    """Treat the users who were deleted in the model's store as unknown."""
    if recommender.hidden_users:
        deleted = recommender.hidden_users.intersection(users.ids)
        if deleted:
            raise UnknownIdError(f"Unknown user {min(deleted)!r}. Give a history instead.")


def _check_ratings(scorer: AnyScorer, ratings: Float64) -> None:
    """Say so if a history's ratings, or its lack of them, do not suit the model."""
    has_ratings = not np.isnan(ratings).all()
    if isinstance(scorer, RatingScorer):
        scorer.check_ratings(ratings)
        if len(ratings) and not has_ratings:
            log.warning(
                f"{scorer.name} learns nothing from items without ratings. "
                "Give the history as a table of item and rating, as --history-file takes."
            )
    elif (
        has_ratings
        and len(scorer.catalogue.stats.some_ratings) == 0
        and scorer.poor_below == -np.inf
    ):
        log.warning("The model was fitted without ratings, so it ignores this history's.")


def check_k(k: int) -> None:
    """Raise an error unless `k` can be the length of a list."""
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"k must be a whole number, 1 or more, not {k!r}.")


def _indexed(data: Dataset, items: Iterable[Id]) -> tuple[Dataset, Int32]:
    """The items' indices, and the data, whose catalogue gains those that were only nodes."""
    items = list(items)
    indices = data.items.find_twins(items)
    if (indices >= 0).all():
        return data, indices
    places = np.flatnonzero(indices < 0)
    others = list(dict.fromkeys(id_text(items[place]) for place in places))
    nodes = data.graph.nodes.find(pl.Series(others))
    if (nodes < 0).any():
        raise data.items.unknown("item", others[int(nodes.argmin())], data.item_labels)
    data = data.with_nodes_as_items(pl.Series(others))
    indices[places] = data.items.find_each(items[place] for place in places)
    return data, indices
