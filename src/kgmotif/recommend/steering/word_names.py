"""The names of words in items' texts, such as "in_title=lunch bag"."""

import numpy as np
import polars as pl

from kgmotif.arrays import Int32
from kgmotif.data.dataset import Dataset
from kgmotif.data.terms import local_name
from kgmotif.data.texts import FIELDS, SPELLING_MARK, search_form
from kgmotif.errors import UnknownIdError
from kgmotif.features.matrix import ItemFeatures

_FIELD_NAMES = {
    name: field
    for field in FIELDS
    for name in (field, local_name(field), local_name(field).removeprefix("in_"))
}


def field_named(name: str) -> str | None:
    """The one of `FIELDS` that a name such as "in_title" or "Title" means."""
    return _FIELD_NAMES.get(name.lower())


class WordNames:
    """Both ways between words and their names."""

    def __init__(self, features: ItemFeatures, data: Dataset) -> None:
        self.features = features
        self.data = data
        self._searchable: dict[str, pl.Series] = {}

    def find(self, field: str, value: str) -> list[int]:
        """The feature that a word, a pair or its term is, if there is one."""
        columns = self.features.worded
        words = _searched(value).split()
        if columns is None or len(words) not in (1, 2):
            return []
        first = words[0]
        second = words[1] if len(words) == 2 else None
        table = columns.words.with_row_index("feature", len(columns.facts))
        is_second = pl.col("second").eq_missing(second)
        return table.filter(is_second, first=first, field=FIELDS.index(field))["feature"].to_list()

    def name(self, feature: int) -> str:
        """The name from which `find` leads back to a feature."""
        assert self.features.worded
        word = self.features.worded.word(feature)
        return f"{local_name(FIELDS[word['field']])}={word['label']}"

    def items(self, field: str, value: str) -> Int32:
        """The items whose text has these words in a row, whether or not they are a feature."""
        wanted = _searched(value)
        if wanted.isspace():
            return np.empty(0, np.int32)
        if field not in self._searchable:
            self._searchable[field] = search_form(self.data.item_texts[field])
        has_it = self._searchable[field].str.contains(wanted, literal=True)
        return has_it.arg_true().to_numpy().astype(np.int32)

    def unknown(self, field: str, value: str) -> UnknownIdError:
        """The error for words that are no feature."""
        place = local_name(field).replace("_", " its ")
        if len(self.items(field, value)) == 0:
            return UnknownIdError(f"No item has {value!r} {place}.")
        return UnknownIdError(
            f"The model gives no weight of its own to an item with {value!r} {place}. "
            "Take a name from a profile, or filter with require or exclude."
        )


def _searched(value: str) -> str:
    """The `search_form` of some words, or of the first spelling in a pattern's term."""
    words = value.partition(SPELLING_MARK)[0].strip('"“”')
    return str(search_form(pl.Series([words]))[0])
