"""The patterns that a model finds in some users' items."""

from contextlib import closing
from itertools import chain

from kgmotif.arrays import Float64
from kgmotif.compiled import in_threads
from kgmotif.errors import InputError
from kgmotif.features.profiles import Profiles
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.user_batch import user_blocks
from kgmotif.recommend.parts import by_events
from kgmotif.recommend.requests import Request

# Each is weighed against many items, in matrices that should stay in the cache.
_EVENTS_AT_ONCE = 5_000


def profiles_of(request: Request) -> Profiles:
    """The result of `Model.profiles`."""
    users = request.users
    if users.size == 0:
        raise InputError("Name at least one user.")

    def find(block: slice) -> list[tuple[Itemsets, Float64 | None]]:
        people = users.select(block)
        parts = by_events(people.events.histories, _EVENTS_AT_ONCE)
        return [
            own for part in parts for own in request.steered.patterns_of_all(people.select(part))
        ]

    blocks = user_blocks(users.size, len(request.scorer.catalogue))
    with closing(in_threads(find, blocks, "Finding patterns")) as by_block:
        found = list(chain.from_iterable(by_block))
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
