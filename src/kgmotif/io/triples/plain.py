"""Reads the plain graph table: `subject,predicate,object`."""

from collections.abc import Sequence

import polars as pl

from kgmotif.data.graph_tables import FACT_COLUMNS
from kgmotif.data.terms import OWL, RDF, RDFS, local_name
from kgmotif.data.vocabulary import Vocabulary
from kgmotif.io.tables.headers import is_description
from kgmotif.io.triples.coded import TERM, distinct_text, distinct_triples
from kgmotif.io.triples.collisions import value_properties
from kgmotif.io.triples.labels import with_labelled_terms
from kgmotif.io.triples.opened import OpenedTable
from kgmotif.io.triples.statements import Statements, declared
from kgmotif.text import snake_case

FACT_HEADERS = {
    "subject": ("subject", "head", "source", "s", ["from", "src", "node1", "h"]),
    "predicate": ("predicate", "property", "relation", "p", ["rel", "r"], ["type"], ["label"]),
    "object": ("object", "tail", "target", "value", "o", ["to", "dst", "node2", "t"]),
}

# Predicates that describe a node or the schema, in lower case. They are not facts to mine.
_TYPE = ["type", "a", "rdf:type", f"{RDF}type"]
_LABEL = ["label", "rdfs:label", f"{RDFS}label", "title", "name"]
_SUBCLASS = ["subclassof", "rdfs:subclassof", f"{RDFS}subclassof"]
_SUBPROPERTY = ["subpropertyof", "rdfs:subpropertyof", f"{RDFS}subpropertyof"]
_INVERSE = ["inverseof", "owl:inverseof", f"{OWL}inverseof"]
_DOMAIN = ["rdfs:domain", f"{RDFS}domain"]
_RANGE = ["rdfs:range", f"{RDFS}range"]


def named_triples(opened: OpenedTable) -> pl.DataFrame:
    """The triples of a table whose header names their columns."""
    table = opened.read(FACT_HEADERS)
    return pl.DataFrame([table.ids(column).cast(TERM) for column in FACT_COLUMNS])


def statements_in(tables: Sequence[pl.DataFrame]) -> Statements:
    """What some tables of triples state."""
    rows = distinct_triples(pl.concat([Statements().facts.cast(TERM), *tables]))
    predicates = distinct_text(rows["predicate"])

    def has_role(*roles: str) -> pl.Expr:
        names = predicates.filter(predicates.str.to_lowercase().is_in(roles))
        return pl.col("predicate").is_in(names.to_list())

    role = pl.col("predicate").str.to_lowercase()
    is_axiom = has_role(*_SUBCLASS, *_SUBPROPERTY, *_INVERSE, *_DOMAIN, *_RANGE)
    axioms = rows.filter(is_axiom).cast(pl.String).with_columns(role)
    facts = rows.filter(~is_axiom, ~has_role(*_TYPE, *_LABEL))
    is_value = pl.col("predicate").is_in(
        value_properties(facts, rows["subject"], declared(axioms, _RANGE))
    )
    values = facts.filter(is_value).with_columns(term=pl.format("{}:{}", "predicate", "object"))
    values = values.cast({"term": TERM, "object": pl.String})
    preference = role.replace_strict(_LABEL, range(len(_LABEL)), default=None)
    labels = rows.filter(has_role(*_LABEL)).cast({"predicate": pl.String, "object": pl.String})
    prose = [name for name in predicates if is_description(snake_case(local_name(name)))]
    texts = facts.filter(pl.col("predicate").is_in(prose)).cast(pl.String)
    typings = rows.filter(has_role(*_TYPE))
    uses = typings["predicate"].cast(pl.String).value_counts()
    uses = uses.sort("count", "predicate", descending=[True, False])
    statements = Statements(
        texts=texts.select(term="subject", property="predicate", text="object").filter(
            # With no space it is the id of a node, as in "about, Q42".
            pl.col("text").str.contains(" ", literal=True)
        ),
        facts=pl.concat(
            [facts.remove(is_value), values.select("subject", "predicate", object="term")]
        ),
        labels=pl.concat(
            [
                labels.sort(preference, "object").select(term="subject", label="object"),
                values.select("term", label="object"),
            ]
        ),
        types=typings.select(term="subject", **{"class": "object"}),
        vocabulary=Vocabulary(
            superclasses=declared(axioms, _SUBCLASS),
            superproperties=declared(axioms, _SUBPROPERTY),
            inverses=declared(axioms, both_ways=_INVERSE),
            domains=declared(axioms, _DOMAIN),
            ranges=declared(axioms, _RANGE),
            type_properties=uses["predicate"].to_list(),
        ),
        n_triples=len(rows),
    )
    return with_labelled_terms(statements)
