"""Gives labels to the classes and properties that they name, as well as to nodes."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from kgmotif.data.vocabulary import Vocabulary
from kgmotif.errors import InputError, quoted
from kgmotif.io.triples.coded import TERM, distinct_terms
from kgmotif.io.triples.statements import Statements

log = logging.getLogger(__name__)
_term = pl.col("term")


def with_label_lists(statements: Statements, lists: Sequence[pl.DataFrame]) -> Statements:
    """The statements with some lists of `term` and `label`. A list adds no node to the graph.

    Where nodes and properties are both numbered from 0, an id may be either. So a list is for
    the properties if most of its ids are properties.
    """
    if not lists:
        return statements
    nodes = nodes_of(statements)
    if nodes.is_empty():
        raise InputError("The graph has only labels. Add a table of subject, predicate and object.")
    classes = _classes_of(statements).implode()
    properties = properties_of(statements).implode()
    of_nodes = [statements.labels]
    words: dict[str, str] = {}
    for each in lists:
        labels = each.sort("label").cast({"term": TERM})
        is_node = labels["term"].is_in(nodes.implode())
        is_class = labels["term"].is_in(classes)
        is_property = labels["term"].is_in(properties)
        if not (is_node | is_class | is_property).any():
            examples = quoted(each["term"].head(3))
            log.warning(f"The labels of {examples} and the like are for nothing in the graph.")
        if is_property.sum() * 2 > len(labels):
            words = _first_labels(labels.filter(is_property)) | words
        else:
            words = _first_labels(labels.filter(is_class | (is_property & ~is_node))) | words
            of_nodes.append(labels.filter(is_node))
    return replace(with_words(statements, words), labels=pl.concat(of_nodes))


def with_labelled_terms(statements: Statements) -> Statements:
    """The statements, with the labels of classes and properties moved to the vocabulary."""
    terms = pl.concat([_classes_of(statements), properties_of(statements)])
    of_terms = statements.labels.filter(_term.is_in(terms.implode()))
    if of_terms.is_empty():
        return statements
    return without_labels(with_words(statements, _first_labels(of_terms)), of_terms["term"])


def labels_of(statements: Statements, terms: Sequence[str]) -> dict[str, str]:
    """The label of each of these nodes that has one."""
    return _first_labels(statements.labels.filter(_term.is_in(terms)))


def without_labels(statements: Statements, terms: pl.Series) -> Statements:
    """The statements without the labels that alone would make nodes of these terms."""
    unused = terms.filter(~terms.is_in(nodes_of(statements).implode()))
    return replace(statements, labels=statements.labels.filter(~_term.is_in(unused.implode())))


def with_words(statements: Statements, labels: dict[str, str]) -> Statements:
    """The statements with labels for classes and properties. Those that they have are kept."""
    words = Vocabulary(labels=dict(sorted(labels.items())))
    return replace(statements, vocabulary=Vocabulary.merge([words, statements.vocabulary]))


def nodes_of(statements: Statements) -> pl.Series:
    """The terms that are in a fact or have a type."""
    facts = statements.facts
    others = statements.literals["subject"], statements.types["term"]
    return distinct_terms(facts["subject"], facts["object"], *others)


def properties_of(statements: Statements) -> pl.Series:
    """The properties that have facts."""
    return distinct_terms(statements.facts["predicate"], statements.literals["predicate"])


def _classes_of(statements: Statements) -> pl.Series:
    hierarchy = statements.vocabulary.superclasses
    declared = pl.Series(list(set(hierarchy).union(*hierarchy.values())), dtype=pl.String)
    return distinct_terms(statements.types["class"], declared)


def _first_labels(labels: pl.DataFrame) -> dict[str, str]:
    return dict(labels.unique("term", keep="first").select("term", "label").iter_rows())
