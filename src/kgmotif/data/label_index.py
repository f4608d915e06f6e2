"""Finds labels by what a person types, whatever their case, accents, punctuation and spacing."""

import re
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import polars as pl

from kgmotif.arrays import Int8
from kgmotif.data.texts import folded

# Unicode takes U+02BC, an apostrophe, for a letter.
_MARKS = r"[[^\p{L}\p{M}\p{N}(]\u02bc]+"
_ARTICLES = "the|an?|l[aeo]?|les|el|il|los|las|de[rn]|die|das|un|une|una"
_LATE_ARTICLE = rf"(?i)^([^(]*), ({_ARTICLES})'?( *\(|$)"
# In a label's words, "(" counts as a space, and also starts what is no part of the title.
_GAP = "[ (]*"
_START = "[ (]"
_END_OF_TITLE = r" *(\(|$)"
_LEADING_ARTICLE = re.compile("^ (the|an?) (?=[^ (])")
_ROMAN = dict(zip("23456789", ["ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"], strict=True))


class Closeness(IntEnum):
    """How well a label meets a text. Its title is the label without a year or the like in brackets.

    `ID` is for a caller to give to a thing whose id is the text.
    """

    NONE = 0
    WITHIN_WORDS = 1
    STARTS_OF_WORDS = 2
    PHRASE = 3
    ID = 4
    LEADING_NUMBER = 5
    TITLE_BUT_FOR_ARTICLE = 6
    TITLE = 7
    AS_TYPED = 8


@dataclass(frozen=True, eq=False)
class LabelIndex:
    """Some labels, in the forms in which they are searched.

    >>> index = LabelIndex.of(pl.Series(["Godfather, The (1972)", "Her (2013)", "Heron", "Up"]))
    >>> [Closeness(each).name for each in index.closeness("her")]
    ['WITHIN_WORDS', 'TITLE', 'PHRASE', 'NONE']

    Attributes:
        table: Each `label`, its folded `words` after a space each, and the same as bare `letters`.
    """

    table: pl.DataFrame

    @classmethod
    def of(cls, labels: pl.Series, earlier: "LabelIndex | None" = None) -> "LabelIndex":
        """The index of some labels. It reuses those that an `earlier` one has in their place."""
        kept = _forms(labels.clear()) if earlier is None else earlier.table.head(len(labels))
        if len(changed := (kept["label"] != labels.head(len(kept))).arg_true()):
            again = _forms(labels.gather(changed))
            kept = pl.DataFrame([old.clone().scatter(changed, again[old.name]) for old in kept])
        return cls(pl.concat([kept, _forms(labels.slice(len(kept)))], rechunk=True))

    def closeness(self, text: str) -> Int8:
        """Each label's `Closeness`. A label must hold all the words of the text, in any order.

        A last word that is a digit may be a Roman numeral there, so "rocky 2" finds "Rocky II".
        """
        text = text.strip()
        result = self._closeness_to(text)
        start, _, last = text.rpartition(" ")
        if start and last in _ROMAN:
            result = np.maximum(result, self._closeness_to(f"{start} {_ROMAN[last]}"))
        return result

    def _closeness_to(self, text: str) -> Int8:
        result = np.zeros(len(self.table), np.int8)
        if not text:
            return result
        _, phrase, letters = _forms(pl.Series([text])).row(0)
        bare = _words_in(_LEADING_ARTICLE.sub("", phrase))
        found = self.table.lazy().with_row_index()
        if not letters:
            found = found.filter(pl.col("label").str.contains(text, literal=True))
        for word in sorted(set(bare), key=len, reverse=True):
            found = found.filter(pl.col("letters").str.contains(word, literal=True))
        graded = found.select("index", closeness=_graded(text, _words_in(phrase), bare)).collect()
        result[graded["index"].to_numpy()] = graded["closeness"].to_numpy()
        return result


def _forms(labels: pl.Series) -> pl.DataFrame:
    """The `table` of some labels. "Godfather, The" has its article put first."""
    late = labels.str.contains(_LATE_ARTICLE).arg_true()
    ordered = labels.clone().scatter(
        late, labels.gather(late).str.replace(_LATE_ARTICLE, "$2 $1$3")
    )
    plain = folded(ordered).str.replace_many(["&", " + "], [" and "])
    words = (" " + plain).str.replace_all(_MARKS, " ")
    letters = words.str.replace_many([" ", "("], [""])
    return pl.DataFrame({"label": labels, "words": words, "letters": letters})


def _words_in(phrase: str) -> list[str]:
    return phrase.replace("(", " ").split()


def _graded(text: str, words: list[str], bare: list[str]) -> pl.Expr:
    """The `Closeness` of a label whose letters hold the `bare` words: those after any article."""
    letters = "".join(words)

    def has(pattern: str) -> pl.Expr:
        return pl.col("words").str.contains(pattern)

    def spaced(word: str) -> str:
        return _GAP.join(word)

    def grade(closeness: Closeness) -> pl.Expr:
        return pl.lit(closeness.value, pl.Int8)

    as_typed = pl.when(pl.col("label") == text).then(grade(Closeness.AS_TYPED))
    if not letters:
        return as_typed.otherwise(grade(Closeness.WITHIN_WORDS))
    is_title = has(f"^{_GAP}{spaced(letters)}{_END_OF_TITLE}")
    is_but_for_article = has(f"^( the | an? |{_GAP}){spaced(''.join(bare))}{_END_OF_TITLE}")
    leads = has(rf"^{_GAP}{spaced(letters)}\b") if letters.isdigit() else pl.lit(False)
    starts = [has(_START + spaced(word)) for word in bare]
    # Or "her" would be in "The Rock".
    holds = [has(f"{word}|{_START}{spaced(word)}") for word in bare]
    return (
        as_typed.when(is_title)
        .then(grade(Closeness.TITLE))
        .when(is_but_for_article)
        .then(grade(Closeness.TITLE_BUT_FOR_ARTICLE))
        .when(leads)
        .then(grade(Closeness.LEADING_NUMBER))
        .when(has(_START + f"{_START}+".join(words)))
        .then(grade(Closeness.PHRASE))
        .when(*starts)
        .then(grade(Closeness.STARTS_OF_WORDS))
        .when(*holds)
        .then(grade(Closeness.WITHIN_WORDS))
        .otherwise(grade(Closeness.NONE))
    )
