"""Reads the plain graph table: `subject,predicate,object`."""

from collections.abc import Sequence

import polars as pl

from kgmotif.data.tables.reading import Source, read_table
from kgmotif.data.terms import OWL, RDF, RDFS
from kgmotif.data.triples.collisions import value_properties
from kgmotif.data.triples.statements import FACT_COLUMNS, Statements, declared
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
    predicates = rows["predicate"].unique()

    def has_role(*roles: str) -> pl.Expr:
        names = predicates.filter(predicates.str.to_lowercase().is_in(roles))
        return pl.col("predicate").is_in(names.implode())

    role = pl.col("predicate").str.to_lowercase()
    is_axiom = has_role(*_SUBCLASS, *_SUBPROPERTY, *_INVERSE, *_DOMAIN, *_RANGE)
    axioms = rows.filter(is_axiom).with_columns(role)
    facts = rows.filter(~is_axiom, ~has_role(*_TYPE, *_LABEL))
    is_value = pl.col("predicate").is_in(
        value_properties(facts, rows["subject"], declared(axioms, _RANGE))
    )
    own_term = pl.format("{}:{}", "predicate", "object")
    preference = role.replace_strict(_LABEL, range(len(_LABEL)), default=None)
    labels = rows.filter(has_role(*_LABEL)).sort(preference, "object")
    return Statements(
        facts=facts.with_columns(object=pl.when(is_value).then(own_term).otherwise("object")),
        labels=pl.concat(
            [
                labels.select(term="subject", label="object"),
                facts.filter(is_value).select(term=own_term, label="object"),
            ]
        ),
        types=rows.filter(has_role(*_TYPE)).select(term="subject", **{"class": "object"}),
        vocabulary=Vocabulary(
            superclasses=declared(axioms, _SUBCLASS),
            superproperties=declared(axioms, _SUBPROPERTY),
            inverses=declared(axioms, both_ways=_INVERSE),
            domains=declared(axioms, _DOMAIN),
            ranges=declared(axioms, _RANGE),
        ),
        n_triples=len(rows),
    )
