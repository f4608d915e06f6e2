"""Leaves each fact under one property, so that no pattern can state it twice.

Properties that are declared inverses or equivalents, or that mirror each other exactly, become
one, under the name with more triples. A triple that a subproperty states too is dropped. So the
facts are the same whether or not a reasoner has written out what they imply.

A property that is its own inverse holds in both directions, and paths follow it forwards only.
"""

import logging
from collections import defaultdict
from dataclasses import replace

import polars as pl

from kgmotif.data.triples.coded import TERM, distinct_triples
from kgmotif.data.triples.statements import FACT_COLUMNS, Statements
from kgmotif.data.vocabulary import Directed, Vocabulary
from kgmotif.errors import listed

# One pair of opposite triples is as likely to be chance.
_FEWEST_MIRRORED = 2
_ROW = ["subject", "object", "is_literal"]

log = logging.getLogger(__name__)


def with_merged_properties(statements: Statements) -> Statements:
    rows = pl.concat(
        [
            distinct_triples(statements.facts).with_columns(is_literal=False),
            distinct_triples(statements.literals).with_columns(is_literal=True),
        ]
    )
    traits = _traits(rows)
    # Literals cannot be subjects, so a property that has some is never turned around.
    links = traits.filter(~pl.col("has_literals"))
    mirrors = Vocabulary(inverses=_mirrors(links))
    vocabulary = Vocabulary.merge([statements.vocabulary, mirrors])
    implied = {name: vocabulary.implied_by(name) for name in traits["predicate"]}
    merged = _merged(links["predicate"].to_list(), implied)
    absorbed = {name for others in merged.values() for name, _ in others} - merged.keys()
    below: dict[str, list[Directed]] = defaultdict(list)
    for name, broader in implied.items():
        for parent, backwards in broader:
            if parent in implied and parent not in absorbed and name not in dict(implied[parent]):
                below[parent].append((name, backwards))

    changed = {*merged, *below}
    involved = changed | absorbed | {name for each in below.values() for name, _ in each}
    parts = rows.filter(pl.col("predicate").is_in(involved)).partition_by("predicate", as_dict=True)

    def stated(name: str, backwards: bool) -> pl.DataFrame:
        part = parts[name,].select(_ROW)
        return part.rename({"subject": "object", "object": "subject"})[_ROW] if backwards else part

    kept, narrower = (
        [rows.filter(~pl.col("predicate").is_in(changed | absorbed))],
        defaultdict(list),
    )
    for name in sorted(changed):
        own = pl.concat(stated(*each) for each in [(name, False), *merged.get(name, [])])
        for each in below.get(name, []):
            before, own = len(own), own.join(stated(*each), on=_ROW, how="anti")
            if len(own) < before:
                narrower[name].append(each)
        kept.append(own.with_columns(predicate=pl.lit(name, TERM)).select(rows.columns))
    rows = pl.concat(kept)
    return replace(
        statements,
        facts=rows.filter(~pl.col("is_literal")).select(FACT_COLUMNS),
        literals=rows.filter("is_literal").select(FACT_COLUMNS),
        vocabulary=replace(vocabulary, merged=merged, narrower=dict(narrower)),
    )


def _traits(rows: pl.DataFrame) -> pl.DataFrame:
    """A row a property, most triples first. A sum of 64-bit hashes stands for a set of pairs."""
    subject, object_ = (pl.col(end).to_physical().cast(pl.UInt64) for end in ("subject", "object"))
    pairs = rows.lazy().select(
        "predicate",
        "is_literal",
        forwards=(subject * 2**32 + object_).hash(),
        backwards=(object_ * 2**32 + subject).hash(),
    )
    traits = pairs.group_by("predicate").agg(
        pl.col("forwards", "backwards").sum(),
        triples=pl.len(),
        has_literals=pl.col("is_literal").any(),
    )
    named = traits.collect(engine="streaming").cast({"predicate": pl.String})
    return named.sort("triples", "predicate", descending=[True, False])


def _mirrors(links: pl.DataFrame) -> dict[str, list[str]]:
    links = links.filter(pl.col("triples") >= _FEWEST_MIRRORED)
    pairs = links.join(links, left_on="forwards", right_on="backwards", suffix="_mirror")
    pairs = pairs.filter(pl.col("predicate") != pl.col("predicate_mirror"))
    return dict(
        pairs.group_by("predicate").agg(pl.col("predicate_mirror").sort()).sort("predicate").rows()
    )


def _merged(names: list[str], implied: dict[str, list[Directed]]) -> dict[str, list[Directed]]:
    """For the first of each group of properties that imply one another, its other spellings."""
    merged, free = {}, set(names)
    for name in names:
        if name not in free:
            continue
        if same := [
            (other, backwards)
            for other, backwards in implied[name][1:]
            if other in free and (name, backwards) in implied[other]
        ]:
            merged[name] = same
        free -= {name, *dict(same)}
    others = {name: sorted(dict(same).keys() - {name}) for name, same in merged.items()}
    notes = [f"{listed(each)} are read under {name}" for name, each in others.items() if each]
    if notes:
        more = f" Likewise for {len(notes) - 1:,} more." * (len(notes) > 1)
        log.info(f"Facts of {notes[0]}.{more}")
    return merged
