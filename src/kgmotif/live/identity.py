"""Which spellings of a user's id the store takes for one user.

They are the twins that a fit joins whatever else its files hold, so a refit may spell a user
otherwise than the model did to which their events and their deletion were posted.
"""

import numpy as np
import polars as pl

from kgmotif.arrays import Int32
from kgmotif.data.ids import Ids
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


def indices_of_users(users: list[str], known: Ids) -> Int32:
    """The index of the known id that the store takes each of these for, or -1.

    >>> indices_of_users(["7.0", "aB", "Ann@x.org"], Ids(pl.Series(["7", "Ab", "ann@X.org"])))
    array([ 0, -1,  2], dtype=int32)
    """
    plain = [plain_id(user) for user in users]
    indices = known.find_each(users)
    others = np.flatnonzero(indices < 0).tolist()
    twins = known.find_twins(plain[place] for place in others).tolist()
    for place, twin in zip(others, twins, strict=True):
        if twin >= 0 and plain_id(known[twin]) == plain[place]:
            indices[place] = twin
    return indices
