"""What every model offers, in the caller's ids."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any, TypeVar, Unpack

import numpy as np
import polars as pl

from kgmotif.arrays import Rows
from kgmotif.compiled import in_threads
from kgmotif.data.ids import Id, Ids, several
from kgmotif.data.tables.reading import Source
from kgmotif.errors import InputError, UnknownIdError
from kgmotif.models.histories import Events, History
from kgmotif.models.lists import Lists
from kgmotif.models.reasons import Explanation
from kgmotif.models.requests import People, Request, Users, check_k, item_ids, read_pairs
from kgmotif.models.scorer import Scorer
from kgmotif.models.steering.options import Named, SteeringOptions
from kgmotif.models.steering.similar import similar_items
from kgmotif.models.steering.steered import Steered
from kgmotif.models.steering.why_not import explanation
from kgmotif.profiles.profile import Profile
from kgmotif.profiles.profiles import Profiles

_EVENTS_TO_WARM_BY = 100

Batch = TypeVar("Batch")


class Model(Scorer):
    """A recommender: `fit` it on a `Dataset`, then ask it about users or bare histories.

    Attributes:
        hidden_users: Deleted users, whom `data` holds until the next fit. They get no answers.
    """

    hidden_users: frozenset[str] = frozenset()

    @property
    def users(self) -> pl.Series:
        """The ids of all known users."""
        users = self.data.users.text
        return users.filter(~users.is_in(self.hidden_users)) if self.hidden_users else users

    def recommend(
        self,
        user: Users | None = None,
        *,
        history: Iterable[Id] | Source = None,
        k: int = 10,
        candidates: Iterable[Id] | Source = None,
        reasons: bool = True,
        **steering: Unpack[SteeringOptions],
    ) -> pl.DataFrame:
        """The best unseen items: a table of user, item, rank, score, label and reasons.

        Args:
            user: One id or several. `model.users` is all of them.
            history: In place of a user: item ids, oldest first, or a table with an `item` column
                and perhaps `rating` and `timestamp`.
            candidates: The items to choose among, as ids or a table with an `item` column. They
                may be any nodes of the graph. By default, the catalogue.
            steering: `require`, `exclude`, `mute`, `boost`, `boost_factor` and `diversity`; see
                `SteeringOptions`. `score`, `explain` and `profile` take the same.
        """
        return pl.concat(
            self.recommend_batches(
                user, history=history, k=k, candidates=candidates, reasons=reasons, **steering
            )
        )

    def recommend_batches(
        self,
        user: Users | None = None,
        *,
        history: Iterable[Id] | Source = None,
        k: int = 10,
        candidates: Iterable[Id] | Source = None,
        reasons: bool = True,
        **steering: Unpack[SteeringOptions],
    ) -> Iterator[pl.DataFrame]:
        """The table of `recommend`, a few users at a time, so that it need not fit in memory."""
        return self._lists(Lists.to_frame, user, history, k, candidates, reasons, steering)

    def recommendations(
        self,
        user: Users | None = None,
        *,
        history: Iterable[Id] | Source = None,
        k: int = 10,
        candidates: Iterable[Id] | Source = None,
        reasons: bool = True,
        **steering: Unpack[SteeringOptions],
    ) -> list[dict[str, Any]]:
        """The rows of `recommend` as dictionaries that are ready for JSON. Quicker for one user."""
        parts = self._lists(Lists.to_dicts, user, history, k, candidates, reasons, steering)
        return [row for part in parts for row in part]

    def score(self, pairs: Source, **steering: Unpack[SteeringOptions]) -> pl.DataFrame:
        """The `score` of each `user,item` row of a table or file, in the same order.

        A rater adds `expected`, which is the score, and `predicted`, which is a rating level.
        """
        return self.score_as(lambda users: users, pairs, **steering)

    def score_as(
        self,
        people_of: Callable[[pl.Series], Users],
        pairs: Source,
        **steering: Unpack[SteeringOptions],
    ) -> pl.DataFrame:
        """Like `score`, with the users' histories as a function of their ids gives them."""
        user_ids, items = read_pairs(pairs)
        distinct = Ids(user_ids.unique(maintain_order=True))
        request = self._request(people_of(distinct.text), None, items)
        steered = self._steered(request, steering)
        rows_of = Rows.group(distinct.find(user_ids), np.arange(len(items)), len(distinct))

        def score_part(part: slice) -> pl.DataFrame:
            offsets, rows = rows_of.take(np.arange(part.start, part.stop))
            histories = request.people.histories.between(part)
            return steered.score_pairs(histories, Rows(offsets, request.items[rows]))

        scores = pl.concat(in_threads(score_part, steered.model.blocks(len(distinct)), "Scoring"))
        return scores[np.argsort(rows_of.values)].select(user_ids, items, pl.all())

    def score_items(
        self,
        user: Id | People | None = None,
        items: Iterable[Id] = (),
        *,
        history: Iterable[Id] | Source = None,
        **steering: Unpack[SteeringOptions],
    ) -> pl.DataFrame:
        """Like `score`, for one user or history."""
        data, people, indices = request = self._request(_one(user), history, several(items))
        scores = self._steered(request, steering).score_pairs(people.histories, Rows.of([indices]))
        whom, what = pl.lit(people.ids[0], pl.String), data.items.take(indices)
        return scores.select(whom.alias("user"), what.alias("item"), pl.all())

    def explain(
        self,
        user: Id | People | None = None,
        item: Id | None = None,
        *,
        history: Iterable[Id] | Source = None,
        k: int = 10,
        **steering: Unpack[SteeringOptions],
    ) -> Explanation:
        """Why an item scores as it does and, in `notes`, what keeps it out of the top `k`."""
        if item is None:
            raise InputError("Name the item to explain.")
        check_k(k)
        request = self._request(_one(user), history, [item])
        steered = self._steered(request, steering)
        return explanation(steered, request.people, int(request.items[0]), self._catalogue, k)

    def similar(
        self,
        item: Id,
        *,
        k: int = 10,
        require: Named | Iterable[Named] | None = None,
        exclude: Named | Iterable[Named] | None = None,
    ) -> pl.DataFrame:
        """The items most like one: a table of item, rank, score, label, text and shared facts."""
        check_k(k)
        request = self._request(None, [], [item])
        steered = self._steered(request, {"require": require, "exclude": exclude})
        allowed = steered.allowed(self._catalogue)
        return similar_items(steered.model, int(request.items[0]), allowed, k)

    def profile(
        self,
        user: Id | People | None = None,
        *,
        history: Iterable[Id] | Source = None,
        **steering: Unpack[SteeringOptions],
    ) -> Profile:
        """The patterns that the model finds in someone's items, with their weights."""
        return next(iter(self.profiles(_one(user), history=history, **steering)))

    def profiles(
        self,
        users: Users | None = None,
        *,
        history: Iterable[Id] | Source = None,
        **steering: Unpack[SteeringOptions],
    ) -> Profiles:
        """Like `profile`, for several users."""
        request = self._request(users, history, [])
        steered = self._steered(request, steering)
        ids, histories, _ = request.people
        if len(ids) == 0:
            raise InputError("Name at least one user.")
        model = steered.model
        found = [steered.patterns(histories.one(user)) for user in range(len(ids))]
        weights = [each for _, each in found if each is not None] or None
        itemsets, items = [sets for sets, _ in found], model.data.items
        return Profiles(
            ids, histories.items, itemsets, model.facts, items, histories.is_liked, weights
        )

    def person(self, events: Events, name: str | None = None) -> People:
        """Someone with these events, as the verbs take them in place of a user."""
        events = events._replace(ratings=self.data.interactions.as_ratings(events.ratings))
        history = History.of(events, self._poor_limit, self.data.interactions.are_counts)
        return People(pl.Series([name], dtype=pl.String), history.alone())

    def warm(self) -> None:
        """Do now the set-up that the first calls would otherwise wait for."""
        user = int(self.histories.items.lengths.argmax())
        self.recommendations(
            People(self.data.users.text[[user]], self.histories_of(np.array([user]))), k=1
        )
        history, last = self.histories.one(user), slice(-_EVENTS_TO_WARM_BY, None)
        events = Events(history.items[last], history.ratings[last], history.times[last])
        self.recommendations(self.person(events))

    def _request(self, user: Users | None, history: Any, items: Iterable[Id]) -> Request:
        request = Request.of(self.data, self.histories_of, self._poor_limit, user, history, items)
        if self.hidden_users and not isinstance(user, People):
            deleted = self.hidden_users.intersection(request.people.ids)
            if deleted:
                raise UnknownIdError(f"Unknown user {min(deleted)!r}. Give a history instead.")
        return request

    def _lists(
        self,
        convert: Callable[[Lists], Batch],
        user: Users | None,
        history: Iterable[Id] | Source,
        k: int,
        candidates: Iterable[Id] | Source,
        reasons: bool,
        steering: SteeringOptions,
    ) -> Iterator[Batch]:
        check_k(k)
        request = self._request(user, history, [] if candidates is None else item_ids(candidates))
        steered = self._steered(request, steering)
        allowed = steered.allowed(
            self._catalogue if candidates is None else np.unique(request.items)
        )

        def rank(part: slice) -> Lists:
            return steered.recommend(request.people.take(part), allowed, k)

        def batches() -> Iterator[Batch]:
            blocks = steered.model.blocks(len(request.people.ids))
            # A notebook keeps the traceback of a Ctrl-C, which would keep the threads too.
            with closing(in_threads(rank, blocks, "Recommending")) as ranked:
                for lists in ranked:
                    # Wording is Python's work, which more threads only slow down.
                    yield convert(steered.with_reasons(lists) if reasons else lists)

        return batches()

    def _steered(self, request: Request, options: SteeringOptions) -> Steered:
        return Steered.of(self.grown(request.data), request.people, options)


def _one(user: Id | People | None) -> Users | None:
    return user if user is None or isinstance(user, People) else [user]
