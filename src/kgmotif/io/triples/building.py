"""Builds a `Graph` from `Statements`, by numbering their terms."""

from dataclasses import replace

import numpy as np
import polars as pl

from kgmotif.arrays import distinct_rows
from kgmotif.data.graph import Graph
from kgmotif.data.graph_tables import no_measures
from kgmotif.data.ids import Ids, id_order
from kgmotif.data.terms import short_names
from kgmotif.io.triples.coded import TERM, distinct_terms, distinct_text, places_in
from kgmotif.io.triples.statements import Statements


def build_graph(statements: Statements) -> Graph:
    """The graph of some statements, whose nodes, properties and classes get sorted numbers."""
    facts = statements.facts
    types = statements.types
    named = statements.labels.unique("term", keep="first")
    measured = statements.measures["term"]
    coded = distinct_terms(
        facts["subject"], facts["object"], types["term"], named["term"], measured
    )
    text = coded.cast(pl.String)
    order = id_order(text)
    nodes = Ids(text.gather(order))
    coded = coded.gather(order)
    properties = Ids.sorted(distinct_text(facts["predicate"]))
    classes = Ids.sorted(distinct_text(types["class"]))
    subjects, predicates, objects = distinct_rows(
        places_in(coded, facts["subject"]),
        places_in(properties.text, facts["predicate"]),
        places_in(coded, facts["object"]),
    )
    typed_nodes, declared_types = distinct_rows(
        places_in(coded, types["term"]), places_in(classes.text, types["class"])
    )
    is_blank = coded.is_in(statements.blanks["term"].cast(TERM).implode())
    measures = statements.measures.select(
        pl.Series("node", places_in(coded, measured)), pl.exclude("term")
    )
    return Graph(
        nodes=nodes,
        labels=short_names(nodes.text).scatter(places_in(coded, named["term"]), named["label"]),
        properties=properties,
        subjects=subjects,
        predicates=predicates,
        objects=objects,
        classes=classes,
        typed_nodes=typed_nodes,
        declared_types=declared_types,
        bins=statements.bins.unique().sort("term"),
        vocabulary=statements.vocabulary,
        n_triples=statements.n_triples or len(subjects) + len(typed_nodes) + len(named),
        values=statements.values.sort("term", "literal"),
        blank_nodes=is_blank.arg_true().to_numpy().astype(np.int32),
        measures=measures.unique().sort(pl.all()),
        texts=statements.texts.unique().sort(pl.all()),
    )


def with_statements(graph: Graph, added: Statements) -> Graph:
    """The graph with more facts, types and labels. The new labels and words win."""
    # Of two words for a property the later is used, but of two labels for a node the first.
    parts = [Statements(vocabulary=graph.vocabulary), added, _statements_of(graph)]
    whole = build_graph(Statements.merge(parts))
    n_new = len(whole) + len(whole.typed_nodes) - len(graph) - len(graph.typed_nodes)
    n_triples = graph.n_triples + n_new + added.labels["term"].n_unique()
    measures = None if graph.measures is None else whole.measures
    return replace(whole, n_triples=n_triples, aliases=graph.aliases, measures=measures)


def _statements_of(graph: Graph) -> Statements:
    """The reverse of `build_graph`, but for the vocabulary."""
    nodes = graph.nodes.text.cast(TERM)
    properties = graph.properties.text.cast(TERM)
    classes = graph.classes.text.cast(TERM)
    facts = {
        "subject": nodes[graph.subjects],
        "predicate": properties[graph.predicates],
        "object": nodes[graph.objects],
    }
    types = {"term": nodes[graph.typed_nodes], "class": classes[graph.declared_types]}
    measures = no_measures() if graph.measures is None else graph.measures
    return Statements(
        measures=measures.select(nodes[measures["node"]].alias("term"), pl.exclude("node")),
        facts=pl.DataFrame(facts),
        labels=pl.DataFrame({"term": nodes, "label": graph.labels}),
        types=pl.DataFrame(types),
        bins=graph.bins,
        values=graph.values,
        texts=graph.texts,
        blanks=graph.nodes.take(graph.blank_nodes).to_frame("term"),
    )
