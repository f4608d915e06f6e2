"""Reads the plain graph table: `subject,predicate,object`."""

from collections.abc import Sequence

import polars as pl

from kgmotif.data.statements import FACT_COLUMNS, Statements, declared
from kgmotif.data.tables import Source, read_table
from kgmotif.data.terms import OWL, RDF, RDFS
from kgmotif.data.vocabulary import Vocabulary

_HEADERS = {
    "subject": ("subject", "head", "source", "s"),
    "predicate": ("predicate", "property", "relation", "p"),
    "object": ("object", "tail", "target", "value", "o"),
}

# Predicates that describe a node or the schema, in lower case. They are not facts to mine.
_TYPE = ["type", "a", "rdf:type", f"{RDF}type"]
_LABEL = ["label", "rdfs:label", f"{RDFS}label", "title", "name"]
_SUBCLASS = ["subclassof", "rdfs:subclassof", f"{RDFS}subclassof"]
_SUBPROPERTY = ["subpropertyof", "rdfs:subpropertyof", f"{RDFS}subpropertyof"]
_INVERSE = ["inverseof", "owl:inverseof", f"{OWL}inverseof"]
_DOMAIN = ["rdfs:domain", f"{RDFS}domain"]
_RANGE = ["rdfs:range", f"{RDFS}range"]


def read_triples(sources: Sequence[Source]) -> Statements:
    tables = [read_table(source, _HEADERS) for source in sources]
    rows = pl.concat(
        [Statements().facts]
        + [pl.DataFrame([table.ids(column) for column in FACT_COLUMNS]) for table in tables]
    ).unique()
    role = pl.col("predicate").str.to_lowercase()

    is_axiom = role.is_in([*_SUBCLASS, *_SUBPROPERTY, *_INVERSE, *_DOMAIN, *_RANGE])
    axioms = rows.filter(is_axiom).with_columns(role)
    facts = rows.filter(~is_axiom, ~role.is_in([*_TYPE, *_LABEL]))
    is_value = pl.col("predicate").is_in(_value_properties(facts))
    own_term = pl.format("{}:{}", "predicate", "object")
    preference = role.replace_strict(_LABEL, range(len(_LABEL)), default=None)
    labels = rows.filter(role.is_in(_LABEL)).sort(preference, "object")
    return Statements(
        facts=facts.with_columns(object=pl.when(is_value).then(own_term).otherwise("object")),
        labels=pl.concat(
            [
                labels.select(term="subject", label="object"),
                facts.filter(is_value).select(term=own_term, label="object"),
            ]
        ),
        types=rows.filter(role.is_in(_TYPE)).select(term="subject", **{"class": "object"}),
        vocabulary=Vocabulary(
            superclasses=declared(axioms, _SUBCLASS),
            superproperties=declared(axioms, _SUBPROPERTY),
            inverses=declared(axioms, both_ways=_INVERSE),
            domains=declared(axioms, _DOMAIN),
            ranges=declared(axioms, _RANGE),
        ),
        n_triples=len(rows),
    )


def _value_properties(facts: pl.DataFrame) -> list[str]:
    """The properties whose numbers are values that merely look like the ids of other nodes.

    In `1,year,1995` the object is not film 1995, while in `2,prequel,1` it is film 1. A property
    holds values if some of its numbers collide with subjects, no subject has two of them, and they
    are all years, or name peers of the subjects and are either widely shared or mostly no node.
    """
    number = pl.col("object").cast(pl.Float64, strict=False)
    numeric = facts.filter(number.is_not_null().all().over("predicate"))
    if numeric.is_empty():
        return []
    collides = pl.col("object").is_in(facts["subject"].unique().implode())
    is_peer = pl.col("object").is_in(pl.col("subject").implode())
    traits = (
        numeric.with_columns(collides=collides)
        .group_by("predicate")
        .agg(
            collides=pl.col("collides").mean(),
            peers=is_peer.sum() / pl.col("collides").sum(),
            single=pl.col("subject").n_unique() == pl.len(),
            years=number.is_between(1800, 2100).all(),
            shared=pl.col("object").n_unique() * 2 <= pl.len(),
        )
    )
    unlike_links = (pl.col("peers") > 0.5) & (pl.col("shared") | (pl.col("collides") < 0.5))
    values = traits.filter(pl.col("collides") > 0, "single", pl.col("years") | unlike_links)
    return values["predicate"].to_list()
