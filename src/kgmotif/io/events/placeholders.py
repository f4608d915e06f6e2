"""Cells that stand where an id would, and mean that there is none."""

import re

import polars as pl

from kgmotif.data.ids import Ids

# What databases, programs, spreadsheets and trackers write for nothing.
NOTHING = (
    r"NULL|null|None|NaN|nan|NaT|undefined|N/A|n/a|\\+N|\[object Object\]"
    r"|#(N/A|NULL!|REF!|VALUE!|NAME\?|NV)|[-\u2013\u2014?.]+|0{8}(-0{4}){3}-0{12}"
    r"|(?i:[(<\[](null|na|nil|none|blank|empty|missing|unknown|not set|not provided)[)>\]])"
)
# These could be names too.
_NOBODY = (
    r"(?i:[(<\[]?(null|none|nil|undefined|blank|empty|missing|not.?(set|found|available)|no.?id"
    r"|(guest|anonymous|anon|unknown|unregistered|deleted|walk.?in"
    r"|gast|anonyme?|unbekannt|invit[eé]|inconnu|invitado|an[oóô]nimo|ospite)"
    r"(.?(user|customer|visitor|checkout|item|product))?)[)>\]]?)"
)
_INITIALS = r"(?i:n\.?a\.?|nan)"
_FILLER = r"0+|9{4,}"
_DOUBTFUL = f"^(({NOTHING})|({_NOBODY})|({_INITIALS})|{_FILLER}|-1)$"
# Fewer rows than this stand out by chance.
_LEAST_ROWS = 8
_NEARLY_ALL = 0.8
_LONG_ID = 4


def mean_nothing(ids: pl.Series) -> pl.Series:
    """Whether each id is a placeholder, whatever the other ids are."""
    return ids.str.contains(f"^({NOTHING})$")


def may_be_placeholders(ids: pl.Series) -> pl.Series:
    return ids.str.contains(_DOUBTFUL)


def is_placeholder(new: str, known: Ids) -> bool:
    """Whether an id that comes after the known ones were read is a placeholder."""
    if not re.match(_DOUBTFUL, new) or known.find_each([new])[0] >= 0:
        return False
    cells = pl.concat([known.text, pl.Series([new])]).to_frame("cell")
    return new in placeholders(cells.with_columns(rows=1))


def placeholders(tally: pl.DataFrame) -> list[str]:
    """The placeholders among a column's distinct ids, given as `cell` with their `rows`.

    A word that could be someone's id is a placeholder if it is unlike the other ids, or has
    far more rows than any.
    """
    is_doubtful = may_be_placeholders(tally["cell"])
    if not is_doubtful.any():
        return []
    others = tally.filter(~is_doubtful)
    is_placeholder = _is(NOTHING)
    if len(others):
        is_placeholder |= _stands_out(others)
    return sorted(tally.filter(is_doubtful, is_placeholder)["cell"])


def _stands_out(others: pl.DataFrame) -> pl.Expr:
    ids = others["cell"]
    counts = others["rows"].to_numpy()
    rows = pl.when(pl.col("rows") >= _LEAST_ROWS).then("rows").otherwise(0)
    is_unlike = (pl.col("cell") == "-1") & (not ids.str.starts_with("-").any())
    if ids.str.contains(r"[\d@]").sum() >= _NEARLY_ALL * len(ids):
        is_unlike |= _is(_NOBODY)
        is_unlike |= _is(_INITIALS) & (rows > 2 * counts.mean())
    is_zero = pl.col("cell") == "0"
    if len(ids) >= _LEAST_ROWS and (ids.str.len_chars() >= _LONG_ID).all():
        is_unlike |= is_zero
    lead = pl.when(is_zero & ("1" in ids)).then(3).otherwise(2)
    leads = rows > lead * int(counts.max())
    # Where ids are numbered from 0 by popularity, 0 rightly has the most rows.
    if others.sort("rows", "cell", descending=True)["cell"].head(2).to_list() == ["1", "2"]:
        leads &= ~is_zero
    return is_unlike | leads


def _is(pattern: str) -> pl.Expr:
    return pl.col("cell").str.contains(f"^({pattern})$")
