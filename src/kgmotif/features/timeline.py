"""When items were chosen, as a trend needs it."""

from typing import NamedTuple

from kgmotif.arrays import Float64, Int32


class RecentChanges(NamedTuple):
    """What a store has changed since the fit.

    The first three have a row for each pair of a user and an item that has changed. A pair's time
    is the one that it has in the view with each item once, without dislikes.

    Attributes:
        items: The pair's item.
        times: Its time now. It is NaN if the pair is gone: returned, disliked, or its user deleted.
        fitted_times: Its time in the fit, or NaN if it had none.
        user_times: The latest time of each user who has posted.
    """

    items: Int32
    times: Float64
    fitted_times: Float64
    user_times: Float64
