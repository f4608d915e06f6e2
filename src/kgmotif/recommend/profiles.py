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
    return Profiles(
        users=users.ids,
        histories=users.events.histories,
        itemsets=[patterns for patterns, _ in found],
        features=request.scorer.features,
        items=request.scorer.data.items,
        is_liked=users.events.is_liked,
        weights=[weights for _, weights in found if weights is not None] or None,
    )
