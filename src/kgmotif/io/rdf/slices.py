"""Fetches the part of an endpoint's graph that lies around the members of a class.

First come the facts, by one query, so that their blank nodes can be joined up. Then every term that
they name is looked up, for its labels, types and place in the ontology, until no new term turns up.
Stores differ most in how they run property paths, so the hierarchy is followed from here.
"""

import re
from collections.abc import Collection, Iterator

import polars as pl
import pyoxigraph as ox

from kgmotif import progress
from kgmotif.data.terms import OWL, RDF, RDFS, TYPE, local_name
from kgmotif.errors import InputError, LimitError, UnknownIdError, quoted
from kgmotif.io.rdf.paging import Pager
from kgmotif.io.triples.coded import distinct_text
from kgmotif.io.triples.wikibase import INSTANCE_OF, SUBCLASS_OF, WikibaseProperty

MAX_DEPTH = 4
MAX_CLASSES = 2_000
_TERMS_A_QUERY = 500
_NAMESAKES_SHOWN = 6
_WIKIDATA = "http://www.wikidata.org/entity/"

_TYPES = [TYPE, INSTANCE_OF]
_BELOW = [f"{RDFS}subClassOf", f"{OWL}equivalentClass", SUBCLASS_OF]
_OF_PROPERTIES = [f"{RDFS}{name}" for name in ("subPropertyOf", "domain", "range")]
_OF_PROPERTIES += [f"{OWL}{name}" for name in ("inverseOf", "equivalentProperty")]
_BOTH_WAYS = [f"{OWL}{name}" for name in ("inverseOf", "equivalentProperty", "equivalentClass")]
_IS_LABEL = 'REGEX(STR(?p), "[/#](label|prefLabel|name|title)$")'
_IS_TEXT = 'REGEX(STR(?p), "[/#](label|prefLabel|altLabel|name|title|description|comment)$")'
_IS_STATEMENT = 'CONTAINS(STR({}), "/entity/statement/")'


def class_slice(pager: Pager, name: str, depth: int, language: str) -> pl.DataFrame:
    """The triples within `depth` properties of a class's members, and those that explain them."""
    tags = _language_tags(language)
    classes = _with_subclasses(pager, _find_class(pager, name, tags))
    facts = pager.triples(_around_members(classes, depth, tags))
    if facts.is_empty():
        raise InputError(f"The class {name!r} has no members at {pager.name}.")
    tables = [facts]
    known: set[str] = set()
    while new := _terms_in(tables[-1]) - known:
        known |= new
        tables.append(_described(pager, new, tags))
    return pl.concat(tables)


def _language_tags(language: str) -> list[str]:
    """The languages whose labels may be used. A large graph has each in hundreds."""
    wanted = language.lower().replace("_", "-")
    if not re.fullmatch(r"[a-z]+(-[a-z0-9]+)*", wanted):
        raise InputError(f"{language!r} is not the tag of a language, such as en or pt-br.")
    return list(dict.fromkeys([wanted, wanted.partition("-")[0], "mul", "en"]))


def _find_class(pager: Pager, name: str, tags: list[str]) -> str:
    """The class that an IRI, a label, Wikidata's id or a local name means."""
    bare = name.removeprefix("<").removesuffix(">")
    if "://" in bare or bare.startswith("urn:") or bare != name:
        try:
            return str(ox.NamedNode(bare))
        except ValueError as error:
            raise InputError(f"{name!r} is not an IRI: {error}.") from None
    labels = [ox.Literal(name), *(ox.Literal(name, language=tag) for tag in tags)]
    ways = [f"VALUES ?label {{ {' '.join(map(str, labels))} }} ?class <{RDFS}label> ?label ."]
    if item := re.fullmatch(r"(?:wd:)?(Q\d+)", name):
        ways.insert(0, f"VALUES ?class {{ <{_WIKIDATA}{item[1]}> }}")
    used = f"?other {'|'.join(f'<{each}>' for each in _TYPES + _BELOW)} ?class"
    patterns = [f"{way} FILTER EXISTS {{ {used} }}" for way in ways]
    # This one goes through all classes, so it comes last.
    ends = [ox.Literal(mark + local_name(name)) for mark in "/#:"]
    has_name = " || ".join(f"STRENDS(STR(?class), {end})" for end in ends)
    patterns.append(f"{{ SELECT DISTINCT ?class WHERE {{ {used} }} }} FILTER({has_name})")
    for pattern in patterns:
        query = f"SELECT DISTINCT ?class WHERE {{ {pattern} FILTER(isIRI(?class)) }}"
        found = pager.ask(
            f"{query} LIMIT {_NAMESAKES_SHOWN}",
            lambda rows: sorted(str(ox.NamedNode(row["class"]["value"])) for row in rows),
        )
        if len(found) == 1:
            return found[0]
        if found:
            choices = quoted((each[1:-1] for each in found), "or")
            raise UnknownIdError(f"The class {name!r} could be {choices}. Name one in full.")
    raise UnknownIdError(
        f"{pager.name} has no class {name!r}. Give its IRI, or its label in the same letter case."
    )


def _with_subclasses(pager: Pager, start: str) -> set[str]:
    classes = {start}
    new = {start}
    while new:
        found: set[str] = set()
        for batch in _batches(new):
            terms = " ".join(batch)
            below = f"VALUES ?o {{ {terms} }} {_values('?p', _BELOW)} ?s ?p ?o"
            same = f"VALUES ?s {{ {terms} }} {_values('?p', [f'{OWL}equivalentClass'])} ?s ?p ?o"
            triples = pager.ground_triples(f"{{ {below} }} UNION {{ {same} }}")
            found.update(distinct_text(triples["subject"], triples["object"]))
        new = {term for term in found - classes if term.startswith("<")}
        classes |= new
        if len(classes) > MAX_CLASSES:
            raise LimitError(
                f"{start} has over {MAX_CLASSES:,} subclasses. Slice {pager.name} by a narrower "
                "class, or by a CONSTRUCT query."
            )
    return classes


def _around_members(classes: Collection[str], depth: int, tags: list[str]) -> str:
    """The pattern of the facts. Only a first step goes backwards, since hubs lie that way."""

    def member(node: str) -> str:
        typed = f"{{ {node} a ?class }} UNION {{ {node} <{INSTANCE_OF}> ?class }}"
        return f"VALUES ?class {{ {' '.join(sorted(classes))} }} {typed}"

    def reached(n_steps: int, *, backwards: bool) -> str:
        """That so many steps lead from a member to `?s`."""
        nodes = [*(f"?n{step}" for step in range(n_steps)), "?s"]
        steps = [f"{nodes[step]} ?p{step} {nodes[step + 1]} ." for step in range(n_steps)]
        if backwards:
            steps[0] = f"{nodes[1]} ?p0 ?n0 . FILTER(!{_IS_STATEMENT.format(nodes[1])})"
        return " ".join([member(nodes[0]), *steps])

    ways = [f"{member('?o')} ?s ?p ?o FILTER(!{_IS_STATEMENT.format('?s')})"]
    ways += [f"{reached(n, backwards=False)} ?s ?p ?o" for n in range(depth)]
    ways += [f"{reached(n, backwards=True)} ?s ?p ?o" for n in range(1, depth)]
    # A blank node cannot be looked up later, and a statement holds the qualifiers of a fact.
    is_part = f"isBlank(?s) || {_IS_STATEMENT.format('?s')}"
    ways.append(f"{reached(depth, backwards=False)} ?s ?p ?o FILTER({is_part})")
    union = " UNION ".join(f"{{ {way} }}" for way in ways)
    return f"{union} FILTER({_is_readable(tags)} || !{_IS_TEXT})"


def _terms_in(triples: pl.DataFrame) -> set[str]:
    """The IRIs that may have labels or types, with the entities of Wikibase's properties."""
    terms = distinct_text(*triples)
    iris = terms.filter(terms.str.contains("^<[^<]")).str.strip_chars("<>")
    is_known = iris.str.contains_any([RDF, RDFS, OWL, "/entity/statement/"])
    properties = filter(None, map(WikibaseProperty.of, iris.filter(iris.str.contains("/prop/"))))
    return {f"<{iri}>" for iri in [*iris.filter(~is_known), *(each.entity for each in properties)]}


def _described(pager: Pager, terms: Collection[str], tags: list[str]) -> pl.DataFrame:
    """The labels, types and declarations of some terms."""
    declaring = ", ".join(f"<{name}>" for name in [*_TYPES, *_BELOW, *_OF_PROPERTIES])
    is_wanted = f"?p IN ({declaring}) || (isLiteral(?o) && ({_is_readable(tags)}) && {_IS_LABEL})"
    tables = []
    with progress.task("Fetching labels and types", len(terms)) as advance:
        for batch in _batches(terms):
            listing = " ".join(batch)
            own = f"VALUES ?s {{ {listing} }} ?s ?p ?o FILTER({is_wanted})"
            others = f"VALUES ?o {{ {listing} }} {_values('?p', _BOTH_WAYS)} ?s ?p ?o"
            tables.append(pager.ground_triples(f"{{ {own} }} UNION {{ {others} }}"))
            advance(len(batch))
    return pl.concat(tables)


def _is_readable(tags: list[str]) -> str:
    """The condition that `?o` is not text in some other language."""
    matches = [f'LANGMATCHES(LANG(?o), "{tag}")' for tag in tags]
    return " || ".join(["!isLiteral(?o)", 'LANG(?o) = ""', *matches])


def _values(variable: str, iris: Collection[str]) -> str:
    return f"VALUES {variable} {{ {' '.join(f'<{iri}>' for iri in iris)} }}"


def _batches(terms: Collection[str]) -> Iterator[list[str]]:
    ordered = sorted(terms)
    for start in range(0, len(ordered), _TERMS_A_QUERY):
        yield ordered[start : start + _TERMS_A_QUERY]
