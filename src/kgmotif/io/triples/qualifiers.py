"""Qualifiers: what is said of a fact, such as the role in which Ann works at Acme.

RDF 1.2, Wikibase and Neo4j each have a way to write them. Their readers all give a statement node:

    ann  worksAt.statement  s .      s  worksAt.value  acme .      s  role  chief .

By default each qualifier then becomes a fact of the subject, which a path of one step can reach:

    ann  worksAt.role  chief .
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from kgmotif.data.graph_tables import FACT_COLUMNS, Qualifiers
from kgmotif.data.terms import RDF, local_name
from kgmotif.data.vocabulary import Vocabulary
from kgmotif.io.triples.coded import TERM
from kgmotif.io.triples.statements import Statements
from kgmotif.text import snake_case

STATEMENT = ".statement"
VALUE = ".value"
REIFIES = f"{RDF}reifies"
# What stands for the qualifier in `Vocabulary.qualifiers`, for the two links of a statement node.
SUBJECT = f"{RDF}subject"
OBJECT = f"{RDF}object"

_subject, _predicate, _object = map(pl.col, FACT_COLUMNS)


def statement_links(properties: Iterable[tuple[str, str]]) -> Vocabulary:
    """The declarations for statement nodes, given each property and the source's link to them."""
    qualifiers = {}
    for name, link in sorted(properties):
        qualifiers[name + STATEMENT] = [name, SUBJECT, link]
        qualifiers[name + VALUE] = [name, OBJECT, link]
    return Vocabulary(qualifiers=qualifiers)


def with_qualifiers(statements: Statements, form: Qualifiers) -> Statements:
    """The statements, with their qualifiers as facts of the subjects or of abstract nodes."""
    declared = statements.vocabulary.qualifiers
    links = [name for name, (_, part, _) in declared.items() if part == SUBJECT]
    if not links:
        return statements
    owners = statements.facts.filter(_predicate.is_in(links))
    owners = owners.select(owner="subject", link="predicate", subject="object")
    if form == "nodes":
        return _with_statement_nodes(statements, owners["subject"])
    return _flattened(statements, owners)


def _with_statement_nodes(statements: Statements, nodes: pl.Series) -> Statements:
    """A statement never recurs, so it counts as a blank node, which is always abstract."""
    vocabulary = statements.vocabulary
    labels = {}
    phrases = {}
    for name, (base, part, _) in vocabulary.qualifiers.items():
        if part == SUBJECT:
            labels[name] = f"“{_words(base, vocabulary)}” statement"
            phrases[name] = "with {}"
        elif part == OBJECT:
            labels[name] = f"“{_words(base, vocabulary)}” value"
            phrases[name] = "with value {}"
    return replace(
        statements,
        blanks=pl.concat([statements.blanks, nodes.unique().cast(pl.String).to_frame("term")]),
        vocabulary=Vocabulary.merge([vocabulary, Vocabulary(labels=labels, phrases=phrases)]),
    )


def _flattened(statements: Statements, owners: pl.DataFrame) -> Statements:
    """`owners` has the `owner` of each statement node, which is its `subject`, and the `link`."""
    vocabulary = statements.vocabulary
    declared = vocabulary.qualifiers
    links = [name for name, (_, part, _) in declared.items() if part in (SUBJECT, OBJECT)]
    tables = [
        each.remove(_predicate.is_in(links)) for each in (statements.facts, statements.literals)
    ]
    qualifiers = [table.join(owners, on="subject") for table in tables]
    pairs = pl.concat(each.select("link", "predicate") for each in qualifiers).unique()
    names = _names(pairs.cast(pl.String).sort(pl.all()).rows(), vocabulary)
    is_dropped = _subject.is_in(owners["subject"].implode())
    if vocabulary.from_rdf:
        # A query on the source cannot tell a statement from another node with the same property.
        shared = pl.concat(table.remove(is_dropped)["predicate"].unique() for table in tables)
        is_dropped &= ~_predicate.is_in(shared.implode())
    renaming = pl.DataFrame(names, dict.fromkeys(["link", "predicate", "name"], TERM), orient="row")

    def flattened(table: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
        named = own.join(renaming, on=["link", "predicate"])
        moved = named.select(subject="owner", predicate="name", object="object")
        return pl.concat([table.remove(is_dropped), moved])

    facts, literals = map(flattened, tables, qualifiers)
    kept = {name: entry for name, entry in declared.items() if name not in links}
    parts = [replace(vocabulary, qualifiers=kept), _vocabulary_of(names, vocabulary)]
    return replace(statements, facts=facts, literals=literals, vocabulary=Vocabulary.merge(parts))


def _names(pairs: list[tuple[str, str]], vocabulary: Vocabulary) -> list[tuple[str, str, str]]:
    """Each link and qualifier, with the name of their property. Namesakes are numbered."""
    seen: Counter[str] = Counter()
    names = []
    for link, qualifier in pairs:
        name = f"{vocabulary.qualifiers[link][0]}.{local_name(qualifier)}"
        seen[name] += 1
        names.append((link, qualifier, name if seen[name] == 1 else f"{name}.{seen[name]}"))
    return names


def _vocabulary_of(names: list[tuple[str, str, str]], vocabulary: Vocabulary) -> Vocabulary:
    """What the new properties stand for, and how they read."""
    qualifiers = {}
    labels = {}
    phrases = {}
    for link, qualifier, name in names:
        base, _, source_link = vocabulary.qualifiers[link]
        of_base = _words(base, vocabulary)
        of_qualifier = _words(qualifier, vocabulary)
        qualifiers[name] = [base, qualifier, source_link]
        labels[name] = f"{of_qualifier} ({of_base})"
        phrases[name] = f"with {of_qualifier} {{}} (for “{of_base}”)"
    return Vocabulary(qualifiers=qualifiers, labels=labels, phrases=phrases)


def _words(term: str, vocabulary: Vocabulary) -> str:
    return vocabulary.labels.get(term) or snake_case(local_name(term)).replace("_", " ")
