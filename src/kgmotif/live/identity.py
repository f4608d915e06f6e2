"""Which spellings of a user's id the store takes for one user.

They are the twins that a fit joins whatever else its files hold, so a refit may spell a user
otherwise than the model did to which their events and their deletion were posted.
"""

import polars as pl

from kgmotif.data.spellings import float_twin, folded, is_caseless


def plain_id(id_: str) -> str:
    """The one spelling of an id that the store hashes.

    >>> [plain_id(id_) for id_ in ("17.0", "17", "Ann@Example.org", "aB", "007")]
    ['17', '17', 'ann@example.org', 'aB', '007']
    """
    # Looking for a sign first spares most ids the slower tests.
    if ("@" in id_ or "-" in id_) and is_caseless(id_):
        id_ = id_.lower()
    return float_twin(id_) if "." in id_ else id_


def spelt_as_known(users: pl.Series, known: pl.Series) -> pl.Series:
    """Each user in one spelling: that of the known ids, or else the first.

    >>> spelt_as_known(pl.Series(["7.0", "8.0", "8", "aB"]), pl.Series(["7", "Ab"])).to_list()
    ['7', '8.0', '8.0', 'aB']
    """
    others = users.filter(~users.is_in(known.implode())).unique(maintain_order=True)
    if others.is_empty():
        return users
    near = known.filter(folded(known).is_in(folded(others).implode()))
    spellings = {plain_id(user): user for user in near}
    respelt = [spellings.setdefault(plain_id(user), user) for user in others]
    return users.replace(others, respelt)
