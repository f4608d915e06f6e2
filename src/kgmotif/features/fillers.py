"""Filler words, such as "the" and "with", which say nothing of an item."""

import polars as pl

# Counts can tell a filler only in this many texts.
_LEAST_TEXTS = 20
_COMMON_SHARE = 0.01
_MOST_SHARE = 0.5
_MOST_LETTERS = 4
_SELDOM_LAST = 0.02
_SELDOM_FIRST = 0.3
# A filler has all sorts of neighbours, unlike "anti" before "aging", or "York" after "New".
_LIKELIEST_NEXT = 0.2
_LIKELIEST_BEFORE = 0.7

# For small catalogues, and for the fillers that are rare or can end a phrase. A word that means
# something in another of these languages, such as "die" or "son", is left to the counts.
_LISTED = {
    "English": """about after again all also although am among an and another any are aren as at be
        because been before being both but by can cannot could couldn did didn do does doesn don
        during each either etc even ever every for from had has hasn have haven having he her here
        hers herself him himself his how however if in into is isn it its itself just ll many me
        might more most much must my neither no nor not now of off on once only onto or other our
        out over own per re same shall she should since so some such than that the their them
        themselves then there these they this those though through thus to too until up upon ve very
        via was wasn we were what when where whether which while who whom whose why will with within
        without would yet you your yours yourself""",
    "French": "au aux avec ce ces cette dans de des du elle en est et il la le les leur mais ou "
    "par pas qu que qui sa sans ses sont sur un une votre vos vous",
    "German": "als auch auf aus bei das dem der ein eine einem einen einer eines es fur im ist mit "
    "nicht oder ohne sich sie sind und vom von zu zum zur",
    "Spanish": "al como del el las lo los para por se su sus una",
    "Italian": "che degli dei della delle di gli nel nella uno",
    "Portuguese": "com da dos em na nas nos os um uma",
    "Dutch": "een het op te voor",
}
_FILLERS = " ".join(_LISTED.values()).split()


def filler_words(uses: pl.DataFrame, words: pl.Series, n_texts: int) -> pl.Series:
    """Whether each of the folded `words` is a filler.

    In any language, a filler is in most of the texts; or else it is short and common, and stands
    between all sorts of words: it seldom starts a phrase, and hardly ever ends one.

    Args:
        uses: A row for each use of a word, in order: its `item`, the index of the `word`, and
            that of the `next` word or number, which is null at the end of a phrase.
    """
    least = max(_LEAST_TEXTS, _COMMON_SHARE * n_texts)
    before = pl.when(pl.col("next").shift(1).is_not_null()).then(pl.col("word").shift(1))
    common = uses.with_columns(before=before).filter(pl.len().over("word") >= least)

    def share_without(side: str) -> pl.Expr:
        return pl.col(side).null_count() / pl.len()

    def share_of_likeliest(side: str) -> pl.Expr:
        return pl.col(side).drop_nulls().unique_counts().max() / pl.len()

    counts = common.group_by("word").agg(
        n_texts=pl.col("item").n_unique(),
        only_joins=(share_without("next") < _SELDOM_LAST)
        & (share_without("before") < _SELDOM_FIRST)
        & (share_of_likeliest("next") < _LIKELIEST_NEXT)
        & (share_of_likeliest("before") < _LIKELIEST_BEFORE),
    )
    is_short = words.gather(counts["word"]).str.len_chars() <= _MOST_LETTERS
    is_filler = (counts["n_texts"] > _MOST_SHARE * n_texts) | (is_short & counts["only_joins"])
    found = counts["word"].filter(is_filler & (counts["n_texts"] >= least))
    return words.is_in(_FILLERS).scatter(found, True)
