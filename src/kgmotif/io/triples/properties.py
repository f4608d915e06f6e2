"""Gives each property all the facts that the ontology implies for it, under one name.

Properties that are inverses or equivalents become one, under the name with more triples. A
subproperty's triple is also a fact of every property above it. So the facts are the same whether
or not a reasoner has written out what they imply.

A property that is its own inverse holds in both directions, and paths follow it forwards only.
"""

import logging
from collections import defaultdict
from dataclasses import replace

import polars as pl

from kgmotif.data.vocabulary import Directed, Vocabulary
from kgmotif.errors import listed
from kgmotif.io.triples.coded import TERM, distinct_triples
from kgmotif.io.triples.mirrors import mirrors_among
from kgmotif.io.triples.statements import Statements

log = logging.getLogger(__name__)


def with_merged_properties(statements: Statements) -> Statements:
    links = distinct_triples(statements.facts)
    literals = distinct_triples(statements.literals)
    with_literals = set(literals["predicate"].unique())
    mirrors = mirrors_among(links.filter(~pl.col("predicate").is_in(with_literals)))
    vocabulary = Vocabulary.merge([statements.vocabulary, Vocabulary(inverses=mirrors)])
    stated = _most_used_first(links, literals)
    below = _implying(stated, vocabulary)
    names = _names_kept(stated, below, with_literals)
    merged: dict[str, list[Directed]] = {}
    narrower: dict[str, list[Directed]] = {}
    for name in sorted(names):
        above = vocabulary.implied_by(name)
        for other in below[name]:
            if other != (name, False):
                table = merged if other in above else narrower
                table.setdefault(name, []).append(other)
    _tell_of_merges(merged, set(stated) - set(names))
    sources = {name: below[name] for name in names}
    return replace(
        statements,
        facts=_gathered(links, sources, can_turn=True),
        literals=_gathered(literals, sources, can_turn=False),
        vocabulary=replace(vocabulary, merged=merged, narrower=narrower),
    )


def _most_used_first(*tables: pl.DataFrame) -> list[str]:
    uses = pl.concat(table.select("predicate") for table in tables).group_by("predicate").len()
    uses = uses.cast({"predicate": pl.String}).sort("len", "predicate", descending=[True, False])
    return uses["predicate"].to_list()


def _implying(stated: list[str], vocabulary: Vocabulary) -> dict[str, list[Directed]]:
    """For each named property, those whose triples are its facts, itself included."""
    below: dict[str, list[Directed]] = defaultdict(list)
    for name in sorted({*stated, *vocabulary.superproperties, *vocabulary.inverses}):
        for broader, backwards in vocabulary.implied_by(name):
            if not name.startswith("_:") or name in stated:
                below[broader].append((name, backwards))
    return below


def _names_kept(
    stated: list[str], below: dict[str, list[Directed]], with_literals: set[str]
) -> list[str]:
    """One name for each set of triples that some property gathers.

    So a superproperty that no triple uses counts only if it says more than one below it does.
    """
    used = set(stated)
    unused = [name for name in below if name not in used and not name.startswith("_:")]
    unused.sort(key=lambda name: (len(below[name]), name))
    # A literal cannot be a subject, so a property that has some is never turned around.
    preferred = sorted(stated, key=lambda name: name not in with_literals)
    seen: set[frozenset[Directed]] = {frozenset()}
    names = []
    for name in preferred + unused:
        sources = frozenset(each for each in below[name] if each[0] in used)
        turned = frozenset((other, not backwards) for other, backwards in sources)
        has_literals = any(other in with_literals for other, back in sources if not back)
        if sources not in seen and (has_literals or turned not in seen):
            names.append(name)
            seen.add(sources)
    return names


def _gathered(
    triples: pl.DataFrame, sources: dict[str, list[Directed]], *, can_turn: bool
) -> pl.DataFrame:
    """Each property's own triples and those of its sources."""
    rows = [(name, *source) for name, each in sources.items() for source in each]
    ways = pl.DataFrame(rows, {"name": TERM, "predicate": TERM, "turns": pl.Boolean}, orient="row")
    is_own = (pl.col("name") == pl.col("predicate")) & ~pl.col("turns")
    if ways.select(is_own.all()).item():
        return triples
    gathered = triples.join(ways.filter(~pl.col("turns") | can_turn), on="predicate")
    return gathered.select(
        subject=pl.when("turns").then("object").otherwise("subject"),
        predicate="name",
        object=pl.when("turns").then("subject").otherwise("object"),
    ).pipe(distinct_triples)


def _tell_of_merges(merged: dict[str, list[Directed]], absorbed: set[str]) -> None:
    others = {name: sorted(absorbed & dict(same).keys()) for name, same in merged.items()}
    notes = [f"{listed(each)} are read under {name}" for name, each in others.items() if each]
    if notes:
        more = f" Likewise for {len(notes) - 1:,} more." if len(notes) > 1 else ""
        log.info(f"Facts of {notes[0]}.{more}")
