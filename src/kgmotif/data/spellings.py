"""Twins: ids that differ only in how they are spelt, such as `b7` and `B7`, or `007` and `7`.

Some systems tell twins apart, so an id gives way only to the one twin in a list of known ids.
"""

import re

import polars as pl

_INVISIBLE = r"[\s\u200b-\u200d\u2060\ufeff]"
_WHOLE_FLOAT = r"^(-?\d+)\.0+$"
_MAIL_OR_UUID = r"^[^@\s]+@[^@\s]+\.\w+$|^(?i:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$"


def without_point_zero(ids: pl.Series) -> pl.Series:
    """Ids without the ".0" that whole numbers get when their column is saved as floats.

    >>> without_point_zero(pl.Series(["17.0", "17.00", "1.10", "v1.0"])).to_list()
    ['17', '17', '1.10', 'v1.0']
    """
    return ids.str.replace(_WHOLE_FLOAT, "$1")


def folded(ids: pl.Series) -> pl.Series:
    """What twins have in common.

    >>> folded(pl.Series(["B 7", "007", "7.0", "0", "0A"])).to_list()
    ['b7', '7', '7', '0', '0a']
    """
    plain = ids.str.normalize("NFC").str.to_lowercase().str.replace_all(_INVISIBLE, "")
    return without_point_zero(plain).str.replace(r"^0+(\d+)$", "$1")


def only_spellings(known: pl.Series) -> pl.DataFrame:
    """The `id` of each `folded` form that has just one spelling among distinct ids."""
    return pl.DataFrame({"folded": folded(known), "id": known}).unique("folded", keep="none")


def respelt(ids: pl.Series, known: pl.Series) -> pl.Series:
    """Each id as the distinct `known` ids spell it, if they have it in just one spelling.

    >>> respelt(pl.Series(["b7", "c1", "AB", "x"]), pl.Series(["B7", "c1", "Ab", "aB"])).to_list()
    ['B7', 'c1', 'AB', 'x']
    """
    others = ids.filter(~ids.is_in(known.implode())).unique()
    if others.is_empty() or known.is_empty():
        return ids
    twins = pl.DataFrame({"folded": folded(others), "given": others})
    twins = twins.join(only_spellings(known), on="folded")
    return ids.replace(twins["given"], twins["id"])


def is_caseless(id_: str) -> bool:
    """Whether an id is a mail address or a UUID, in which letter case means nothing."""
    return bool(re.search(_MAIL_OR_UUID, id_))


def float_twin(id_: str) -> str:
    """A whole number spelt as a float, or the other way round.

    >>> [float_twin(id_) for id_ in ("17", "17.0", "ann")]
    ['17.0', '17', 'ann']
    """
    return f"{id_}.0" if id_.isdigit() else re.sub(_WHOLE_FLOAT, r"\1", id_)


def caseless_spellings(ids: pl.Series) -> pl.Series:
    """One spelling of each mail address and UUID among distinct ids, as case never parts those."""
    caseless = ids.filter(ids.str.contains(_MAIL_OR_UUID))
    if caseless.equals(caseless.str.to_lowercase()):
        return caseless.clear()
    spellings = pl.DataFrame({"folded": folded(caseless), "id": caseless})
    # Small letters sort last.
    return spellings.group_by("folded").max()["id"]
