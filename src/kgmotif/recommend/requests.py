"""From a caller's ids to the indices that a model works with."""

import logging
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Float64, Int32, Ragged
from kgmotif.data.dataset import Dataset
from kgmotif.data.ids import Id, id_text, several
from kgmotif.errors import InputError
from kgmotif.explain.reasons import reasons_of
from kgmotif.explain.table import ReasonTable
from kgmotif.io.request_tables import read_history, read_item_ids
from kgmotif.models.rating.rater import RatingScorer
from kgmotif.models.scorer import AnyScorer
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.directory import UserDirectory, Users, find_users
from kgmotif.recommend.options import ListOptions, steering_of
from kgmotif.recommend.parts import in_parts
from kgmotif.recommend.recommender import Recommender
from kgmotif.recommend.seen import barred_items
from kgmotif.recommend.steering.ignoring import require_past, without_items
from kgmotif.recommend.steering.steered_scorer import SteeredScorer
from kgmotif.recommend.unknown_ids import UnknownIds, naming_the_option
from kgmotif.schemas import Seen, Unknown
from kgmotif.sources import Source

_ITEM_REMEDIES: dict[Unknown, str] = {"skip": "leave such items out"}

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Request:
    """Whom and what a call asks about, and how it is steered.

    Attributes:
        recommender: The model's own, or one whose catalogue has gained the nodes that are named.
        steered: Its scorer, with the call's steering.
        users: The people, with the call's cart and horizon.
        items: The items that are named.
        rivals: The model's own catalogue, without the nodes that the call has brought in.
        seen: Whether the people's own items may be listed.
    """

    recommender: Recommender
    steered: SteeredScorer
    users: UserBatch
    items: Int32
    rivals: Int32
    seen: Seen

    @staticmethod
    def of(
        recommender: Recommender,
        directory: UserDirectory,
        options: ListOptions,
        *,
        users: Users | None = None,
        items: Iterable[Id] = (),
        items_place: str | None = None,
        is_about_one: bool = False,
        must_hold_patterns: bool = True,
    ) -> "Request":
        """Look up the ids, and read the history and the cart.

        Args:
            recommender: The model's.
            directory: Its users.
            options: The call's options, as `options.checked` gives them.
            users: Known users, unless the options have a history or only a cart.
            items: The items that the call names.
            items_place: What a report calls those, if unknown ones may be skipped.
            is_about_one: Whether the answer is about one person, who so cannot be skipped.
            must_hold_patterns: Whether one of these users must have each muted or boosted pattern,
                and each ignored item. They need not if they are only a share of a larger job.
        """
        # A user id that is None by mistake must not quietly get the visitor's list.
        if users is None and not options.keys() & {"history", "cart"}:
            raise InputError("Give a user, a history or a cart. A new visitor has history=[].")
        if users is not None and "history" in options:
            raise InputError("Give a user or a history, not both.")
        scorer = recommender.scorer
        unknown = UnknownIds.of(options.get("unknown"))
        finder = ItemFinder(scorer.data, unknown)
        if isinstance(users, UserBatch):
            batch = users
        elif users is not None:
            batch = find_users(directory, scorer, users, unknown, may_skip=not is_about_one)
        else:
            batch = _visitor(scorer, options.get("history", ()), finder)
        cart_items = None
        if (cart := options.get("cart")) is not None:
            cart_items, _ = finder.find(cart_ids(cart), "the cart")
        indices, _ = finder.find(items, items_place)
        recommender = recommender.with_items(finder.data)
        steered = recommender.steered(steering_of(options))
        if (ignored := steered.ignored) is not None:
            if must_hold_patterns:
                require_past(batch, ignored, finder.data.items.each(ignored))
            batch = without_items(batch, ignored)
        if cart_items is not None:
            batch = batch.with_cart(cart_items)
        batch = batch._replace(horizon=options.get("horizon", batch.horizon))
        if steered.reweighing and must_hold_patterns:
            steered.reweighing.require_held(batch)
        seen = options.get("seen") or "exclude"
        return Request(recommender, steered, batch, indices, scorer.catalogue.all_items, seen)

    @staticmethod
    def for_lists(
        recommender: Recommender,
        directory: UserDirectory,
        options: ListOptions,
        users: Users | None,
        candidates: Iterable[Id] | Source | None = None,
        *,
        must_hold_patterns: bool = True,
    ) -> "Request":
        """Like `of`, with the distinct candidates as `items`: by default, the whole catalogue."""
        request = Request.of(
            recommender,
            directory,
            options,
            users=users,
            items=() if candidates is None else read_item_ids(candidates),
            items_place="the candidates",
            must_hold_patterns=must_hold_patterns,
        )
        if candidates is None:
            return replace(request, items=request.rivals)
        return replace(request, items=np.unique(request.items))

    @property
    def scorer(self) -> AnyScorer:
        """The scorer, without the steering."""
        return self.recommender.scorer

    def reasons(self, users: UserBatch, lists: Ragged, *, detailed: bool) -> ReasonTable:
        """The reasons of each item of some of the people's lists."""
        wording = self.recommender.wording
        tables = []
        for rows, people, listed in in_parts(users, lists):
            parts = self.steered.list_contributions(people, listed)
            table = reasons_of(parts, people.events, wording, detailed=detailed)
            tables.append(table._replace(rows=rows[table.rows]))
        if len(tables) == 1:
            return tables[0]
        table = ReasonTable.stack(tables)
        return table.take(np.argsort(table.rows, stable=True))

    def barred(self, users: UserBatch) -> Ragged:
        """For each of some of the people, the items that may not be listed."""
        return barred_items(users, self.seen, len(self.scorer.catalogue))


@dataclass
class ItemFinder:
    """Finds the items that one call names.

    Attributes:
        data: The model's data. Its catalogue gains the items found that were only nodes.
        unknown: What to do about the items that are neither.
    """

    data: Dataset
    unknown: UnknownIds

    def find(self, items: Iterable[Id], place: str | None) -> tuple[Int32, Bool]:
        """The indices of the items that are known, and for each item whether it is.

        Args:
            items: Their ids.
            place: What a report calls them, such as "the cart". With None, none may be skipped.
        """
        items = items if isinstance(items, pl.Series) else list(items)
        indices = self.data.items.find_twins(items)
        outside = np.flatnonzero(indices < 0)
        if len(outside):
            ids = [id_text(items[position]) for position in outside.tolist()]
            self._take_in(list(dict.fromkeys(ids)), place)
            indices[outside] = self.data.items.find_each(ids)
        is_known = indices >= 0
        return indices[is_known], is_known

    def _take_in(self, ids: list[str], place: str | None) -> None:
        """Add to the catalogue those of some ids that are nodes, and deal with the others."""
        data = self.data
        is_node = data.graph.nodes.find(pl.Series(ids)) >= 0
        if missing := list(compress(ids, ~is_node)):
            if place is None or self.unknown.policy == "error":
                with naming_the_option(_ITEM_REMEDIES) if place else nullcontext():
                    raise data.items.unknown("item", missing[0], data.item_labels)
            self.unknown.add_items(missing, place)
        if is_node.any():
            self.data = data.with_nodes_as_items(pl.Series(ids).filter(is_node))


def _visitor(
    scorer: AnyScorer, history: Iterable[Id] | Source | None, finder: ItemFinder
) -> UserBatch:
    given = read_history(history, scorer.data.items)
    past, is_known = finder.find(given.items, "the history")
    visitor = scorer.visitor(
        past,
        given.ratings[is_known],
        given.times[is_known],
        given.types[is_known],
        given.orders[is_known],
    )
    _check_ratings(scorer, visitor.events.ratings)
    return visitor


def cart_ids(cart: Iterable[Id] | Source) -> Iterable[Id]:
    """The ids of a cart. As in a history, bare text is an id and not the name of a file."""
    return several(cart) if isinstance(cart, str) else read_item_ids(cart)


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
