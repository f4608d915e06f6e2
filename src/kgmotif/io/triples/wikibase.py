"""Reads Wikidata, or another Wikibase, in its own terms.

A dump says most things twice. A *direct claim* (`wdt:P69`) is a plain triple, made of each
statement of the best rank. The statement itself is a node (`p:P69`) with its value (`ps:P69`), its
qualifiers (`pq:P512`), a rank and references. All those properties have their label at one entity
(`wd:P69`). Here direct claims are the facts, and statements give the qualifiers.

Reference: the page "Wikibase/Indexing/RDF Dump Format" of mediawiki.org.
"""

import re
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from kgmotif.data.graph_tables import FACT_COLUMNS
from kgmotif.data.vocabulary import Vocabulary
from kgmotif.io.triples.coded import TERM, distinct_text, per_term
from kgmotif.io.triples.labels import (
    labels_of,
    properties_of,
    with_labelled_terms,
    with_words,
    without_labels,
)
from kgmotif.io.triples.qualifiers import STATEMENT, VALUE, statement_links
from kgmotif.io.triples.statements import Statements, declared

WIKIBASE = "http://wikiba.se/ontology#"
RANK = f"{WIKIBASE}rank"
DEPRECATED = f"{WIKIBASE}DeprecatedRank"
INSTANCE_OF = "http://www.wikidata.org/prop/direct/P31"
SUBCLASS_OF = "http://www.wikidata.org/prop/direct/P279"
# "Located in the administrative territorial entity" and "part of". Wikidata says so by P31.
_TRANSITIVE = ("P131", "P361")

# The kinds of property, by what follows "/prop/" in their IRIs.
DIRECT = "direct/"
CLAIM = ""
MAIN_VALUE = "statement/"
QUALIFIER = "qualifier/"
_NO_VALUE = "novalue/"

_PROPERTY = re.compile(
    r"(https?://.+)/prop/((?:direct|statement|qualifier|reference|novalue)[a-z/-]*/|)(P\d+)"
)
# Other sites number their properties otherwise. A table may leave out the namespace.
_OF_WIKIDATA = r"(https?://www\.wikidata\.org/(prop/direct|entity)/|wdt?:)?"
_SCHEMA = "http://schema.org/"
_OF_RECORDS = [_SCHEMA + name for name in ("description", "version", "dateModified")]
_REFERENCE = "http://www.w3.org/ns/prov#wasDerivedFrom"
_PAGE = r"^https?://[^/]*wik[^/]*/wiki/|/Special:EntityData/"

_subject, _predicate, _object = map(pl.col, FACT_COLUMNS)


class WikibaseProperty(NamedTuple):
    """The parts of a property's IRI, such as "http://www.wikidata.org", "direct/" and "P31"."""

    site: str
    kind: str
    id: str

    @classmethod
    def of(cls, iri: str) -> "WikibaseProperty | None":
        """The parts of an IRI, or None if it is no property of a Wikibase."""
        found = _PROPERTY.fullmatch(iri)
        return cls(*found.groups()) if found else None

    @property
    def entity(self) -> str:
        """The node that has the property's labels."""
        return f"{self.site}/entity/{self.id}"

    def iri(self, kind: str) -> str:
        """The same property, as another kind."""
        return f"{self.site}/prop/{kind}{self.id}"


def with_wikibase_terms(statements: Statements) -> Statements:
    """The statements, with Wikibase's types, labels and qualifiers understood, if they have any."""
    names = properties_of(statements).cast(pl.String).sort().to_list()
    properties = {name: found for name in names if (found := WikibaseProperty.of(name))}
    if properties:
        statements = _without_bookkeeping(statements, names, properties)
        statements = _with_statement_nodes(statements, properties)
        statements = _with_property_labels(statements, properties)
    elif not any(name.endswith(("P31", "P279", *_TRANSITIVE)) for name in names):
        return statements
    return with_labelled_terms(_with_types(statements))


def _without_bookkeeping(
    statements: Statements, names: list[str], properties: dict[str, WikibaseProperty]
) -> Statements:
    """The statements without references, ranks, nodes for values, and the pages about entities.

    Deprecated statements, which are known to be wrong, are left out too.
    """
    facts = statements.facts
    deprecated = facts.filter(_predicate == RANK, _object == DEPRECATED)["subject"]
    about = facts.filter(_predicate == f"{_SCHEMA}about")["subject"]
    pages = about.filter(per_term(about, lambda terms: terms.str.contains(_PAGE)))
    dumps = pl.Series([f"{WIKIBASE}Dump"], dtype=TERM)
    nodes = pl.concat([deprecated, pages, dumps]).implode()
    kinds = (DIRECT, CLAIM, MAIN_VALUE, QUALIFIER)
    unwanted = [name for name, parts in properties.items() if parts.kind not in kinds]
    unwanted += [name for name in names if name.startswith(WIKIBASE) or name == _REFERENCE]
    is_unwanted = _predicate.is_in(unwanted) | _subject.is_in(nodes)
    sites = "|".join({re.escape(f"{parts.site}/entity/") for parts in properties.values()})
    literals = statements.literals.remove(is_unwanted)
    of_entities = per_term(literals["subject"], lambda terms: terms.str.contains(f"^({sites})"))
    # Every entity is a `wikibase:Item`, which says nothing.
    classes = distinct_text(statements.types["class"])
    empty_types = classes.filter(classes.str.starts_with(WIKIBASE)).sort().to_list()
    is_gone = pl.col("term").is_in(nodes)
    return replace(
        statements,
        facts=facts.remove(is_unwanted | (_object.is_in(deprecated.implode()))),
        literals=literals.remove(_predicate.is_in(_OF_RECORDS) & of_entities),
        types=statements.types.remove(is_gone | pl.col("class").is_in(empty_types)),
        labels=statements.labels.remove(is_gone),
        vocabulary=Vocabulary.merge(
            [statements.vocabulary, Vocabulary(ontology_types=empty_types)]
        ),
    )


def _with_statement_nodes(
    statements: Statements, properties: dict[str, WikibaseProperty]
) -> Statements:
    """The statements, with statement nodes as `qualifiers` has them, for properties that have any.

    A property with no direct claims, as in some slices, takes its facts from its statements.
    """

    def is_a(kind: str) -> pl.Expr:
        return _predicate.is_in([name for name, parts in properties.items() if parts.kind == kind])

    tables = statements.facts, statements.literals
    claims = statements.facts.filter(is_a(CLAIM))
    if claims.is_empty():
        return statements
    qualified = pl.concat(table.filter(is_a(QUALIFIER))["subject"] for table in tables)
    with_qualifiers = distinct_text(claims.filter(_object.is_in(qualified.implode()))["predicate"])
    links = [properties[name] for name in with_qualifiers]
    renamed = {each.iri(CLAIM): each.iri(DIRECT) + STATEMENT for each in links}
    renamed |= {each.iri(MAIN_VALUE): each.iri(DIRECT) + VALUE for each in links}
    lacking = {
        name: parts
        for name, parts in properties.items()
        if parts.kind == MAIN_VALUE and parts.iri(DIRECT) not in properties
    }
    direct = {name: parts.iri(DIRECT) for name, parts in lacking.items()}
    owners = claims.select(owner="subject", subject="object")
    is_owned = _subject.is_in(owners["subject"].implode())

    def rewritten(table: pl.DataFrame) -> pl.DataFrame:
        table = table.remove((is_a(MAIN_VALUE) | is_a(QUALIFIER)) & ~is_owned)
        values = _renamed(table, direct).join(owners, on="subject")
        values = values.select(subject="owner", predicate="predicate", object="object")
        others = table.remove(is_a(CLAIM) | is_a(MAIN_VALUE))
        return pl.concat([others, _renamed(table, renamed), values])

    facts, literals = map(rewritten, tables)
    stand_ins = {
        direct[name]: [direct[name], name, parts.iri(CLAIM)] for name, parts in lacking.items()
    }
    added = statement_links((each.iri(DIRECT), each.iri(CLAIM)) for each in links)
    return replace(
        statements,
        facts=facts,
        literals=literals,
        types=statements.types.remove(pl.col("term").is_in(owners["subject"].implode())),
        vocabulary=Vocabulary.merge(
            [statements.vocabulary, added, Vocabulary(qualifiers=stand_ins)]
        ),
    )


def _renamed(triples: pl.DataFrame, names: dict[str, str]) -> pl.DataFrame:
    """The triples of some properties, under new names."""
    table = pl.DataFrame(list(names.items()), {"predicate": TERM, "name": TERM}, orient="row")
    return triples.join(table, on="predicate").select(
        "subject", pl.col("name").alias("predicate"), "object"
    )


def _with_property_labels(
    statements: Statements, properties: dict[str, WikibaseProperty]
) -> Statements:
    """The statements with each entity's label on its properties, and on the class that lacks it."""
    classes = filter(None, map(WikibaseProperty.of, distinct_text(statements.types["class"])))
    lacked = [parts for parts in classes if parts.kind == _NO_VALUE]
    labels = labels_of(statements, [parts.entity for parts in [*properties.values(), *lacked]])
    words = {
        parts.iri(QUALIFIER if parts.kind == QUALIFIER else DIRECT): labels[parts.entity]
        for parts in properties.values()
        if parts.entity in labels
    }
    for parts in lacked:
        words[parts.iri(_NO_VALUE)] = f"entity with no {labels.get(parts.entity, parts.id)}"
    return without_labels(with_words(statements, words), pl.Series(list(labels), dtype=TERM))


def _with_types(statements: Statements) -> Statements:
    """The statements, with Wikidata's P31 read as a type and P279 as a subclass.

    Its properties of parts and wholes are made transitive.
    """
    facts = statements.facts
    vocabulary = statements.vocabulary
    instance_of = _spellings("P31", facts)
    # A query follows subclasses by a property path, which cannot look at the ranks of statements.
    subclass_of = [name for name in _spellings("P279", facts) if name not in vocabulary.qualifiers]
    if INSTANCE_OF in instance_of and SUBCLASS_OF not in [*subclass_of, *vocabulary.qualifiers]:
        # The graph that a pattern's query is run on may have subclasses, though this one has none.
        subclass_of.append(SUBCLASS_OF)
    types = facts.filter(_predicate.is_in(instance_of))
    axioms = facts.filter(_predicate.is_in(subclass_of)).cast(pl.String)
    is_named = ~_object.is_in(statements.blanks["term"].implode())
    types = types.cast({"object": pl.String}).filter(is_named)
    transitive = [name for id_ in _TRANSITIVE for name in _spellings(id_, facts)]
    added = Vocabulary(
        superclasses=declared(axioms.filter(is_named), subclass_of),
        type_properties=instance_of,
        subclass_properties=subclass_of,
        transitive=[name for name in transitive if name not in vocabulary.qualifiers],
    )
    new_types = types.select(term="subject", **{"class": _object.cast(TERM)})
    return replace(
        statements,
        facts=facts.remove(_predicate.is_in(instance_of + subclass_of)),
        types=pl.concat([statements.types, new_types]),
        vocabulary=Vocabulary.merge([added, vocabulary]),
    )


def _spellings(id_: str, facts: pl.DataFrame) -> list[str]:
    """The predicates that are one property of Wikidata. A bare id is, if it leads to items."""
    predicates = distinct_text(facts["predicate"])
    names = predicates.filter(predicates.str.contains(f"^{_OF_WIKIDATA}{id_}$")).sort().to_list()
    objects = distinct_text(facts.filter(_predicate == id_)["object"])
    return [name for name in names if name != id_ or objects.str.contains(r"^Q\d+$").all()]
