"""The patterns that a model finds in some users' items."""

from kgmotif.errors import InputError
from kgmotif.features.profiles import Profiles
from kgmotif.recommend.requests import Request


def profiles_of(request: Request) -> Profiles:
    """The result of `Model.profiles`."""
    users = request.users
    if users.size == 0:
        raise InputError("Name at least one user.")
    found = [request.steered.patterns(users.one(person)) for person in range(users.size)]
    weighed = [weights for _, weights in found if weights is not None]
    # Only a weighted pattern can speak against its items, and so count those that are disliked.
    events = users.events if weighed else users.events.chosen()
    return Profiles(
        users=users.ids,
        histories=events.histories,
        itemsets=[patterns for patterns, _ in found],
        features=request.scorer.features,
        items=request.scorer.data.items,
        is_liked=events.is_liked,
        weights=weighed or None,
    )
