"""Sorts triples into facts, types, labels and what the ontology declares."""

import logging
from collections.abc import Sequence

import polars as pl

from kgmotif.data.graph_tables import FACT_COLUMNS
from kgmotif.data.terms import INSTANCE_TYPES, OWL, RDF, RDFS, SKOS, TYPE, XSD, local_name
from kgmotif.data.texts import TEXT_SCHEMA
from kgmotif.data.vocabulary import Vocabulary
from kgmotif.io.rdf.blanks import with_numbered_blanks
from kgmotif.io.rdf.ntriples import Document
from kgmotif.io.tables.headers import is_description
from kgmotif.io.triples.coded import TERM, distinct_text, distinct_triples, places_in, starts_with
from kgmotif.io.triples.literals import language_of, text_of
from kgmotif.io.triples.statements import Statements, declared
from kgmotif.text import count_of, snake_case

_LIST = (f"{RDF}first", f"{RDF}rest")
_STANDARD_FACTS = (f"{OWL}sameAs", f"{OWL}differentFrom", f"{RDFS}member")
# Labels, the preferred first. A bare word matches in any namespace.
_LABELS = (f"{SKOS}prefLabel", f"{RDFS}label", "label", "name", "title", f"{SKOS}altLabel")
_DESCRIPTIONS = (f"{RDFS}comment", f"{SKOS}definition")
# As a superclass, domain or range, these say nothing.
_NO_CLASS = [XSD, f"{RDFS}Literal", *INSTANCE_TYPES]
_NO_CLASS += [RDF + name for name in ("langString", "PlainLiteral", "XMLLiteral", "HTML")]
_FOREIGN = 4

log = logging.getLogger(__name__)
_subject, _predicate, _object = map(pl.col, FACT_COLUMNS)


def statements_of(documents: Sequence[Document], language: str) -> Statements:
    triples, blanks = _joined(documents)
    n_triples = len(triples)
    triples = _without_brackets(triples)
    typings = triples.filter(_predicate == TYPE, ~pl.col("is_literal"))
    typings = typings.filter(~starts_with(typings["object"], "_:"))
    ontology_types = [
        name for name in distinct_text(typings["object"]).sort() if _marks_a_term(name)
    ]
    terms = typings.filter(_object.is_in(ontology_types))["subject"].unique()
    types = typings.filter(~_object.is_in(ontology_types))

    predicates: list[str] = distinct_text(triples["predicate"]).sort().to_list()
    ranks = _label_ranks(triples, predicates)
    standard = [p for p in predicates if p.startswith((RDFS, OWL)) and p not in _STANDARD_FACTS]
    stated = triples.filter(~_predicate.is_in([TYPE, *standard, *ranks]))
    facts = _without_ontology_lists(_without_annotations(stated, terms, types["subject"]))
    axioms = triples.filter(_predicate.is_in(standard), ~pl.col("is_literal"))
    axioms = axioms.filter(~_leads_to_no_facts(axioms, ranks))
    own_inverses = typings.filter(_object == f"{OWL}SymmetricProperty").with_columns(
        predicate=pl.lit(f"{OWL}inverseOf", TERM), object="subject"
    )
    axioms = pl.concat([axioms, own_inverses])

    labels = _best_labels(triples.filter(_predicate.is_in(ranks)), ranks, language)
    names = pl.concat([terms, types["object"].unique(), pl.Series(predicates, dtype=TERM)])
    is_name = pl.col("term").is_in(names.implode())
    subjects = pl.concat([facts["subject"], types["subject"]])
    named_nodes = [
        column.filter(column.is_in(names.implode())) for column in (subjects, facts["object"])
    ]
    is_node = ~is_name | pl.col("term").is_in(pl.concat(named_nodes).implode())
    # A label that two terms share tells neither from the other.
    words = labels.filter(is_name, pl.col("fit") < _FOREIGN).filter(pl.col("label").is_unique())
    about_terms = Vocabulary(
        labels=dict(words.select("term", "label").sort("term").iter_rows()),
        ontology_types=ontology_types,
        transitive=sorted(typings.filter(_object == f"{OWL}TransitiveProperty")["subject"]),
        from_rdf=True,
        label_properties=list(ranks),
    )
    prefixes = [Vocabulary(prefixes={k: [v] for k, v in d.prefixes.items()}) for d in documents]
    return Statements(
        facts=facts.filter(~pl.col("is_literal")).select(FACT_COLUMNS),
        literals=facts.filter("is_literal").select(FACT_COLUMNS),
        labels=labels.filter(is_node).select("term", "label"),
        types=types.select(term="subject", **{"class": "object"}),
        texts=_descriptions(triples, predicates, language),
        blanks=blanks.to_frame("term"),
        vocabulary=Vocabulary.merge([_declarations(axioms), about_terms, *prefixes]),
        n_triples=n_triples,
    )


def _joined(documents: Sequence[Document]) -> tuple[pl.DataFrame, pl.Series]:
    """The distinct triples of all documents, and their blank nodes."""
    parts = []
    blanks = pl.Series(dtype=pl.String)
    for document in documents:
        part, own = with_numbered_blanks(document.triples, len(blanks) + 1)
        parts.append(part)
        blanks = pl.concat([blanks, own])
    return distinct_triples(pl.concat(parts)), blanks


def _without_brackets(triples: pl.DataFrame) -> pl.DataFrame:
    """The triples with their IRIs out of brackets. Literals stay as they are written."""
    terms = distinct_text(*triples)
    coded = terms.cast(TERM)
    places = {column.name: places_in(coded, column) for column in triples}
    bare = terms.str.strip_chars("<>").zip_with(terms.str.starts_with("<"), terms).cast(TERM)
    is_literal, is_quoted = (terms.str.starts_with(s).gather(places["object"]) for s in ('"', "<<"))
    if is_quoted.any():
        log.warning(
            f"Left out {count_of(int(is_quoted.sum()), 'triple')} whose object is a triple."
        )
    columns = {name: bare.gather(each) for name, each in places.items()}
    return pl.DataFrame(columns | {"is_literal": is_literal}).filter(~is_quoted)


def _marks_a_term(type_name: str) -> bool:
    is_standard = type_name.startswith((OWL, RDFS)) or type_name in (f"{RDF}Property", f"{RDF}List")
    return is_standard and type_name not in INSTANCE_TYPES


def _without_annotations(stated: pl.DataFrame, terms: pl.Series, typed: pl.Series) -> pl.DataFrame:
    """The triples, without the properties that describe only the ontology's terms.

    A term is an individual too if it has a type of its own, or if a fact leads to it.
    """
    of_terms = stated.filter(_subject.is_in(terms.implode()))
    if of_terms.is_empty():
        return stated
    only_terms = terms.filter(~terms.is_in(typed.implode()))
    while True:
        own = stated.filter(~_subject.is_in(only_terms.implode()))
        is_reached = only_terms.is_in(own.filter(~_predicate.is_in(_LIST))["object"].implode())
        if not is_reached.any():
            return stated.filter(_predicate.is_in(own["predicate"].unique().implode()))
        only_terms = only_terms.filter(~is_reached)


def _leads_to_no_facts(axioms: pl.DataFrame, ranks: dict[str, int]) -> pl.Expr:
    """Whether an axiom puts a property under a label, or under a term of RDFS or OWL."""
    parents = distinct_text(axioms.filter(_predicate == f"{RDFS}subPropertyOf")["object"])
    standard = [p for p in parents if p.startswith((RDF, RDFS, OWL)) and p not in _STANDARD_FACTS]
    return (_predicate == f"{RDFS}subPropertyOf") & _object.is_in([*standard, *ranks])


def _without_ontology_lists(facts: pl.DataFrame) -> pl.DataFrame:
    """The facts, without the lists that belong to the ontology.

    OWL spells unions and chains as lists. Lists are facts only if some fact leads to one.
    """
    in_list = _predicate.is_in(_LIST)
    cells = facts.filter(in_list)["subject"]
    if cells.is_empty():
        return facts
    others = facts.filter(~in_list)
    return facts if others["object"].is_in(cells.implode()).any() else others


def _label_ranks(triples: pl.DataFrame, predicates: list[str]) -> dict[str, int]:
    """The properties that give labels. A `title` that leads to nodes is a fact like any other."""
    ranks = {
        predicate: _LABELS.index(name)
        for predicate in predicates
        for name in (local_name(predicate), predicate)
        if name in _LABELS
    }
    links = (
        triples.filter(~pl.col("is_literal"), _predicate.is_in(ranks))["predicate"]
        .unique()
        .to_list()
    )
    return {name: rank for name, rank in ranks.items() if name in _LABELS or name not in links}


def _best_labels(triples: pl.DataFrame, ranks: dict[str, int], language: str) -> pl.DataFrame:
    """The best label of each term.

    It is in the language or a variety of it; else in none; else in English; else in any.
    """
    tag = pl.col("tag")
    wanted = language.lower().replace("_", "-")
    family = tag.str.extract(r"^([a-z]+)")
    # Wikidata has a name that is the same in all languages only once, under "mul".
    is_neutral = tag.is_null() | (tag == "mul")
    fits = [tag == wanted, family == wanted.partition("-")[0], is_neutral, family == "en"]
    labels = triples.filter("is_literal").cast({"predicate": pl.String, "object": pl.String})
    labels = labels.with_columns(tag=language_of(_object))
    ranked = labels.select(
        term="subject",
        label=text_of(labels["object"]),
        fit=pl.coalesce(*(pl.when(fit).then(place) for place, fit in enumerate(fits)), _FOREIGN),
        rank=_predicate.replace_strict(ranks, return_dtype=pl.Int8),
    )
    filled = ranked.filter(pl.col("label").str.strip_chars() != "")
    return filled.sort("fit", "rank", "label").unique("term", keep="first")


def _descriptions(triples: pl.DataFrame, predicates: list[str], language: str) -> pl.DataFrame:
    """Each node's best text under each property that describes it, chosen as a label is."""
    found = [TEXT_SCHEMA.to_frame()]
    for name in predicates:
        if name in _DESCRIPTIONS or is_description(snake_case(local_name(name))):
            best = _best_labels(triples.filter(_predicate == name), {name: 0}, language)
            term = pl.col("term").cast(pl.String)
            found.append(best.select(term, property=pl.lit(name), text="label"))
    return pl.concat(found)


def _declarations(axioms: pl.DataFrame) -> Vocabulary:
    """What the ontology declares. Anonymous classes, such as unions, are left out."""
    axioms = axioms.select(FACT_COLUMNS).cast(pl.String)
    named = axioms.filter(~_subject.str.starts_with("_:"), ~_object.str.starts_with("_:"))
    to_class = named.filter(~pl.any_horizontal(map(_object.str.starts_with, _NO_CLASS)))
    return Vocabulary(
        superclasses=declared(to_class, [f"{RDFS}subClassOf"], [f"{OWL}equivalentClass"]),
        superproperties=declared(axioms, [f"{RDFS}subPropertyOf"], [f"{OWL}equivalentProperty"]),
        inverses=declared(axioms, both_ways=[f"{OWL}inverseOf"]),
        domains=declared(to_class, [f"{RDFS}domain"]),
        ranges=declared(to_class, [f"{RDFS}range"]),
    )
