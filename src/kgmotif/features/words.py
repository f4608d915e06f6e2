"""The words and pairs of words that items' titles and descriptions share."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from kgmotif.appending import appended
from kgmotif.arrays import Int32, Ragged
from kgmotif.data.dataset import Dataset
from kgmotif.data.texts import SPELLING_MARK, folded, tokens_of
from kgmotif.features.fillers import filler_words

MOST_TOKENS = 100
"""Only so many words and marks of a text count, from its start."""

# Two letters or more, so no number, initial, or the "s" of "women's".
_WORD = r"\pL.*\pL"
_HELD = pl.Schema({"item": pl.UInt32, "entry": pl.UInt32})
_NO_CODE = pl.lit(None, pl.UInt32)
_VOCABULARY = pl.Schema(
    {"field": pl.Int32} | dict.fromkeys(["first", "second", "label", "spellings"], pl.String)
)


@dataclass(frozen=True, eq=False)
class Words:
    """A vocabulary, and the entries of it that each item has.

    It is found once, when a model is fitted. Items that come later are read against it.

    Attributes:
        vocabulary: A row for each word or pair: its `field` as an index of `FIELDS`, its folded
            `first` word and any `second`, its `label`, and all its `spellings` in lower case.
        by_item: Each item's rows of the vocabulary, ascending.
    """

    vocabulary: pl.DataFrame
    by_item: Ragged

    @classmethod
    def of(cls, data: Dataset) -> "Words":
        """The words and pairs that two or more items share, without fillers."""
        tables = [_VOCABULARY.to_frame()]
        held = [_HELD.to_frame()]
        for field, texts in enumerate(data.item_texts):
            if texts.count() < 2:
                continue
            for entries, holders in _shared_entries(_Tokens.of(texts)):
                held.append(holders.with_columns(pl.col("entry") + sum(map(len, tables))))
                tables.append(entries.with_columns(field=field).select(*_VOCABULARY))
        return cls(pl.concat(tables), _by_item(pl.concat(held), len(data.items)))

    def __len__(self) -> int:
        return len(self.vocabulary)

    def updated(self, old: Dataset, new: Dataset) -> "Words":
        """The same vocabulary for a catalogue that has grown. Only changed texts are read."""
        n_old = len(old.items)
        if new.keeps_items_of(old):
            added = self._entries_in(new.item_texts_from(n_old))
            return Words(self.vocabulary, appended(self.by_item, added))
        rows = np.arange(len(new.items))
        is_changed = rows >= n_old
        for before, now in zip(old.item_texts, new.item_texts, strict=True):
            is_changed[:n_old] |= before.ne_missing(now[:n_old]).to_numpy()
        changed = np.flatnonzero(is_changed)
        read = self._entries_in(new.item_texts[changed])
        rows[changed] = n_old + np.arange(len(changed))
        return Words(self.vocabulary, Ragged.stack([self.by_item, read]).take(rows))

    def _entries_in(self, texts: pl.DataFrame) -> Ragged:
        """The entries of the vocabulary that each row of `Dataset.item_texts` has."""
        entries = self.vocabulary.with_row_index("entry")
        held = [_HELD.to_frame()]
        for field, column in enumerate(texts):
            if column.count() == 0 or len(self) == 0:
                continue
            uses, _, words = _Tokens.of(column)
            first = words.gather(uses["word"])
            pairs = uses.select("item", first=first, second=words.gather(uses["next"]))
            both = pl.concat([pairs, pairs.with_columns(second=pl.lit(None, pl.String))])
            own = entries.filter(pl.col("first").is_in(words.implode()), field=field)
            held.append(both.join(own, on=["first", "second"], nulls_equal=True).select(*_HELD))
        return _by_item(pl.concat(held), len(texts))

    def to_state(self) -> dict[str, Any]:
        """The table and arrays that a model file stores."""
        return {"vocabulary": self.vocabulary, "by_item": self.by_item._asdict()}

    @classmethod
    def from_state(cls, state: dict[str, Any] | None, n_items: int) -> "Words":
        """The reverse of `to_state`. Without a state there are no words."""
        if state is None:
            nothing = Ragged(np.zeros(n_items + 1, np.int64), np.empty(0, np.int32))
            return cls(_VOCABULARY.to_frame(), nothing)
        return cls(state["vocabulary"], Ragged(**state["by_item"]))


class _Tokens(NamedTuple):
    """Some texts, coded as numbers.

    Attributes:
        uses: A row for each word or number in a text: its `item`, its `word` and its `spelling`,
            and the `next` and `next_spelling` of the one after it in the same phrase.
        spellings: The distinct tokens, as they are written.
        words: The distinct tokens, folded and sorted.
    """

    uses: pl.DataFrame
    spellings: pl.Series
    words: pl.Series

    @classmethod
    def of(cls, texts: pl.Series) -> "_Tokens":
        lists = tokens_of(texts, MOST_TOKENS).to_frame("token").with_row_index("item")
        tokens = lists.explode("token", empty_as_null=False).drop_nulls()
        spellings = tokens["token"].unique()
        spellings = spellings.filter(spellings.str.contains(r"^[\pL\pN]"))
        plain = folded(spellings)
        codes = pl.DataFrame({"token": spellings, "word": plain.rank("dense") - 1})
        coded = tokens.join(
            codes.with_row_index("spelling"), on="token", how="left", maintain_order="left"
        )
        goes_on = pl.when(pl.col("item").shift(-1) == pl.col("item"))
        uses = coded.drop("token").with_columns(
            next=goes_on.then(pl.col("word").shift(-1)),
            next_spelling=goes_on.then(pl.col("spelling").shift(-1)),
        )
        return cls(uses.drop_nulls("word"), spellings, plain.unique().sort())


def _shared_entries(tokens: _Tokens) -> list[tuple[pl.DataFrame, pl.DataFrame]]:
    """The words, and then the pairs: their rows of a vocabulary, and each `item` and `entry`."""
    uses, _, words = tokens
    is_telling = words.str.contains(_WORD) & ~filler_words(uses, words, uses["item"].n_unique())
    uses = uses.filter(is_telling.gather(uses["word"]))
    pair_uses = uses.filter(is_telling.gather(uses["next"]))
    word_uses = uses.with_columns(next=_NO_CODE, next_spelling=_NO_CODE)
    pair_sizes = _sizes(pair_uses)
    # A word that only ever occurs in one pair would be the same feature twice.
    in_pairs = pl.concat(pair_sizes.select("size", word=side) for side in ("word", "next"))
    word_sizes = _sizes(word_uses).join(in_pairs, on=["size", "word"], how="anti")
    return [_entries(tokens, word_uses, word_sizes), _entries(tokens, pair_uses, pair_sizes)]


def _key() -> pl.Expr:
    """A word or a pair as one number, which is quicker to group by."""
    return (pl.col("word").cast(pl.Int64) * 2**32 + pl.col("next").fill_null(0)).alias("key")


def _sizes(uses: pl.DataFrame) -> pl.DataFrame:
    """The words or pairs that several items have, with their number as `size`."""
    sizes = uses.group_by(_key()).agg(
        pl.col("word", "next").first(), size=pl.col("item").n_unique()
    )
    return sizes.filter(pl.col("size") > 1)


def _entries(
    tokens: _Tokens, uses: pl.DataFrame, kept: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    kept = kept.sort("key").with_row_index("entry")
    uses = uses.with_columns(_key()).join(kept.select("key", "entry"), on="key")
    counts = uses.group_by("entry", "spelling", "next_spelling").len()
    second = tokens.spellings.gather(counts["next_spelling"]).fill_null("")
    written = tokens.spellings.gather(counts["spelling"]) + " " + second
    written = written.str.replace("- ", "-", literal=True).str.strip_chars_end(" -")
    spelt = counts.with_columns(label=written).group_by("entry", "label").agg(pl.col("len").sum())
    label = pl.col("label")
    spelling = label.str.to_lowercase().str.replace("-", " ", literal=True)
    named = (
        spelt.sort("entry", "len", "label", descending=[False, True, True])
        .group_by("entry", maintain_order=True)
        .agg(label.first(), spellings=spelling.unique().sort().str.join(SPELLING_MARK))
    )
    entries = named.with_columns(
        label=_without_shouting(named["label"]),
        first=tokens.words.gather(kept["word"]),
        second=tokens.words.gather(kept["next"]),
    )
    return entries, uses.select("item", "entry")


def _without_shouting(labels: pl.Series) -> pl.Series:
    """Where nearly all is written in capitals, they mean nothing."""
    in_capitals = labels == labels.str.to_uppercase()
    return labels.str.to_lowercase() if in_capitals.sum() > 0.9 * len(labels) else labels


def _by_item(held: pl.DataFrame, n_items: int) -> Ragged:
    def indices(column: str) -> Int32:
        return held[column].to_numpy().astype(np.int32)

    return Ragged.distinct(indices("item"), indices("entry"), n_items)
