"""`Verbs`: the questions that every model answers, in the caller's ids."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import Unpack

import polars as pl

from kgmotif.data.ids import Id, several
from kgmotif.errors import InputError
from kgmotif.explain.results import Explanation
from kgmotif.features.profile import Profile
from kgmotif.features.profiles import Profiles
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.audience import audience_table
from kgmotif.recommend.directory import UserDirectory, Users
from kgmotif.recommend.explanation import explanation_of
from kgmotif.recommend.lists import Lists, ranked_lists
from kgmotif.recommend.options import (
    AudienceOptions,
    CartOptions,
    ListOptions,
    PersonOptions,
    ScoreOptions,
    check_k,
    checked,
)
from kgmotif.recommend.profiles import profiles_of
from kgmotif.recommend.recommender import Recommender
from kgmotif.recommend.requests import Request
from kgmotif.recommend.scoring import score_items, score_pairs
from kgmotif.recommend.similar import similar_items
from kgmotif.recommend.steering.options import Named
from kgmotif.schemas import RecommendationDict
from kgmotif.sources import Source


class Verbs:
    """The questions that a fitted `Model` answers, and that `Live` answers with its updates.

    The verbs share these keywords, as `options`. None is the same as leaving one out.

    - `history`: in place of a user, item ids, oldest first, or a table of one person's events.
      An empty one stands for a visitor of whom nothing is known.
    - `cart`: the items of an order that is being filled, in any order, with or without a user or
      a history. They are never listed.
    - `seen`: whether the user's own items may be listed: "exclude" (the default), "allow" or
      "only". Disliked and poorly rated items never are.
    - `horizon`: "next" for the very next choice, or "later" for a coming visit. By default it
      follows from how long ago the user's last event was. Only `Taste` tells them apart.
    - `unknown`: what to do about an id that the model does not know: raise an "error" (the
      default), "skip" it and log a warning, or the same but answer a new user as a "visitor".
    - `require`, `exclude`: show only the items that match all of these rules, or none of them.
      A rule is a fact, a comparison such as "price<5" or an id such as "item=POST", or several
      joined by "or" and "&".
    - `mute`: patterns, from a profile or a reason or by name. The liked past items that match one
      then add nothing to the items that match it.
    - `boost`, `boost_factor`: patterns for which that is multiplied instead, and by how much (2).
    - `ignore`: past items to leave out of the history, such as a gift. They are not listed either.
    - `diversity`: from 0 to 1, how much to favour items unlike those higher in the list.
    """

    def recommend(
        self,
        user: Users | None = None,
        *,
        k: int = 10,
        candidates: Iterable[Id] | Source | None = None,
        reasons: bool = True,
        **options: Unpack[ListOptions],
    ) -> pl.DataFrame:
        """The best items for some users, a history or a cart.

        Args:
            user: One id or several. `model.users` is all of them.
            k: How many items for each user.
            candidates: The items to choose among, as ids or a table with an `item` column. They
                may be any nodes of the graph. By default, the catalogue.
            reasons: Whether to give reasons. Leaving them out is faster.
            **options: Any of the keywords of `Verbs`.

        Returns:
            A table of `user`, `item`, `rank`, `score`, `label` and `reasons`.

        Raises:
            UnknownIdError: If a user, an item or a property does not exist.
            InputError: If a table or an option cannot be used.
        """
        return pl.concat(_frames(self._lists(user, k, candidates, reasons, options)))

    def recommend_batches(
        self,
        user: Users | None = None,
        *,
        k: int = 10,
        candidates: Iterable[Id] | Source | None = None,
        reasons: bool = True,
        **options: Unpack[ListOptions],
    ) -> Iterator[pl.DataFrame]:
        """The table of `recommend`, a few users at a time, so that it need not fit in memory.

        Args:
            user: As for `recommend`.
            k: How many items for each user.
            candidates: As for `recommend`.
            reasons: Whether to give reasons.
            **options: Any of the keywords of `Verbs`.

        Returns:
            The parts of the table, in order. Each is worked out when it is asked for.
        """
        return _frames(self._lists(user, k, candidates, reasons, options))

    def recommendations(
        self,
        user: Users | None = None,
        *,
        k: int = 10,
        candidates: Iterable[Id] | Source | None = None,
        reasons: bool = True,
        **options: Unpack[ListOptions],
    ) -> list[RecommendationDict]:
        """The rows of `recommend` as plain values. For one user, this is quicker than a table.

        Args:
            user: As for `recommend`.
            k: How many items for each user.
            candidates: As for `recommend`.
            reasons: Whether to give reasons.
            **options: Any of the keywords of `Verbs`.

        Returns:
            A dictionary for each recommendation, ready for JSON.
        """
        with closing(self._lists(user, k, candidates, reasons, options)) as batches:
            return [row for lists in batches for row in lists.to_dicts()]

    def score(self, pairs: Source, **options: Unpack[ScoreOptions]) -> pl.DataFrame:
        """The scores of some pairs of a user and an item.

        Args:
            pairs: A list of pairs, or a table or file with the columns `user` and `item`.
            **options: `horizon`, `unknown`, muting and boosting: see `Verbs`.

        Returns:
            A table of `user`, `item` and `score`, in the order given. A rater adds `expected`,
            which is the score, and `predicted`, which is a level of the scale.

        Raises:
            UnknownIdError: If a user or an item does not exist.
            InputError: If the table or an option cannot be used.
        """
        return score_pairs(*self._sources(), pairs, checked(options, ScoreOptions))

    def score_items(
        self,
        user: Id | UserBatch | None = None,
        items: Iterable[Id] = (),
        **options: Unpack[CartOptions],
    ) -> pl.DataFrame:
        """The scores of some items for one user, history or cart.

        Args:
            user: The user's id.
            items: The items' ids.
            **options: `history`, `cart`, and those of `score`: see `Verbs`.

        Returns:
            A table like that of `score`.

        Raises:
            UnknownIdError: If the user or an item does not exist.
            InputError: If the history or an option cannot be used.
        """
        given = checked(options, CartOptions)
        return score_items(self._about_one(user, given, several(items), "the items to score"))

    def explain(
        self,
        user: Id | UserBatch | None = None,
        item: Id | None = None,
        *,
        k: int = 10,
        **options: Unpack[ListOptions],
    ) -> Explanation:
        """Why an item scores as it does, and what keeps it off the list.

        Args:
            user: The user's id.
            item: The item's id.
            k: The length of the list. An item outside it gets `notes` on why.
            **options: Any of the keywords of `Verbs`.

        Returns:
            The score, the rank, and reasons that add up to the score.

        Raises:
            UnknownIdError: If the user, the item or a property does not exist.
            InputError: If the history or an option cannot be used.
        """
        if item is None:
            raise InputError("Name the item to explain.")
        check_k(k)
        request = self._about_one(user, checked(options), [item])
        return explanation_of(request, k)

    def similar(
        self,
        item: Id,
        *,
        k: int = 10,
        require: Named | Iterable[Named] | None = None,
        exclude: Named | Iterable[Named] | None = None,
    ) -> pl.DataFrame:
        """The items most like one, with the facts that they share with it.

        Args:
            item: The item's id.
            k: How many items.
            require: Facts that each must have.
            exclude: Facts that none may have.

        Returns:
            A table of `item`, `rank`, `score`, `label`, `text` and `facts`.

        Raises:
            UnknownIdError: If the item or a property does not exist.
            InputError: If an option cannot be used.
        """
        check_k(k)
        options: ListOptions = {"history": [], "require": require, "exclude": exclude}
        request = self._about_one(None, options, [item])
        return similar_items(request, k)

    def audience(
        self,
        item: Id | Iterable[Id],
        *,
        k: int = 10,
        reasons: bool = True,
        **options: Unpack[AudienceOptions],
    ) -> pl.DataFrame:
        """The users likeliest to choose an item.

        They are ranked by the item's probability among all that each could choose, or by a rater's
        expected rating. It scores every user, and takes about as long for many items as for one.

        Args:
            item: One id, or up to 1,000.
            k: How many users for each item.
            reasons: Whether to give reasons, which add up to the score.
            **options: `horizon`, and `seen`, by which the users who have had the item are
                excluded (the default), allowed, or the only ones: see `Verbs`.

        Returns:
            A table of `user`, `item`, `rank`, `probability`, `score`, `label` and `reasons`.
            A rater's `probability` is null.

        Raises:
            UnknownIdError: If an item does not exist.
            InputError: If an option cannot be used.
            LimitError: If there are too many items.
        """
        check_k(k)
        recommender, directory = self._sources()
        given = checked(options, AudienceOptions)
        request = Request.of(recommender, directory, given, users=[], items=several(item))
        return audience_table(request, directory, k, with_reasons=reasons)

    def profile(
        self, user: Id | UserBatch | None = None, **options: Unpack[PersonOptions]
    ) -> Profile:
        """The patterns that the model finds in someone's items.

        Args:
            user: The user's id.
            **options: `history`, and those of `score`: see `Verbs`.

        Returns:
            The patterns, strongest first, with their weights if the model has any.

        Raises:
            UnknownIdError: If the user or an item does not exist.
            InputError: If the model has no profiles, or the history or an option cannot be used.
        """
        [profile] = profiles_of(self._about_one(user, checked(options, PersonOptions), []))
        return profile

    def profiles(self, users: Users | None = None, **options: Unpack[PersonOptions]) -> Profiles:
        """The profiles of several users.

        Args:
            users: Their ids. `model.users` is all of them.
            **options: `history`, and those of `score`: see `Verbs`.

        Returns:
            The profiles, which are indexed by user.

        Raises:
            UnknownIdError: If a user or an item does not exist.
            InputError: If the model has no profiles, or the history or an option cannot be used.
        """
        given = checked(options, PersonOptions)
        return profiles_of(Request.of(*self._sources(), given, users=users))

    @property
    def users(self) -> pl.Series:
        """The ids of all known users."""
        _, directory = self._sources()
        return directory.users

    def _sources(self) -> tuple[Recommender, UserDirectory]:
        """The scorer and the users that one call is to be answered from."""
        raise NotImplementedError

    def _lists(
        self,
        users: Users | None,
        k: int,
        candidates: Iterable[Id] | Source | None,
        reasons: bool,
        options: ListOptions,
    ) -> Generator[Lists, None, None]:
        check_k(k)
        request = Request.for_lists(*self._sources(), checked(options), users, candidates)
        return ranked_lists(request, k, with_reasons=reasons)

    def _about_one(
        self,
        user: Id | UserBatch | None,
        options: ListOptions,
        items: list[Id],
        items_place: str | None = None,
    ) -> Request:
        return Request.of(
            *self._sources(),
            options,
            users=user if user is None or isinstance(user, UserBatch) else [user],
            items=items,
            items_place=items_place,
            is_about_one=True,
        )


def _frames(batches: Generator[Lists, None, None]) -> Iterator[pl.DataFrame]:
    # Closed at once on a Ctrl-C, since a notebook's traceback would keep the threads.
    with closing(batches):
        for lists in batches:
            yield lists.to_frame()
