"""Turns the annotations of RDF 1.2 and RDF-star into statement nodes.

The parser gives `:ann :worksAt :acme {| :role :chief |}` as the fact itself, and a *reifier*:

    _:r  rdf:reifies  <<( :ann :worksAt :acme )>> .      _:r  :role  :chief .
"""

import logging
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from kgmotif.data.graph_tables import FACT_COLUMNS
from kgmotif.data.vocabulary import Vocabulary
from kgmotif.io.rdf.ntriples import Document
from kgmotif.io.rdf.ontology import statements_of
from kgmotif.io.triples.coded import TERM
from kgmotif.io.triples.qualifiers import REIFIES, STATEMENT, VALUE, statement_links
from kgmotif.io.triples.statements import Statements
from kgmotif.text import count_of

_TRIPLE_TERM = r"^<<\( (?<subject>\S+) <(?<predicate>\S+)> (?<object>.+) \)>>$"

log = logging.getLogger(__name__)


def annotated_statements_of(documents: Sequence[Document], language: str) -> Statements:
    """What `statements_of` gives, with each reifier as a statement node."""
    reified = [_reified(document.triples) for document in documents]
    statements = statements_of(list(map(_with_statement_nodes, documents, reified)), language)
    every = pl.concat(reified)
    if every.is_empty():
        return statements
    links = statement_links((name, REIFIES) for name in every["predicate"].unique())
    return replace(
        statements,
        vocabulary=Vocabulary.merge([statements.vocabulary, links]),
        # Two triples stand for each that was read.
        n_triples=(statements.n_triples or 0) - len(every),
    )


def _reified(triples: pl.DataFrame) -> pl.DataFrame:
    """Each `reifier` with its triple's `term`, and that term's parts."""
    rows = triples.filter(predicate=f"<{REIFIES}>").unique(maintain_order=True).cast(pl.String)
    parts = pl.col("object").str.extract_groups(_TRIPLE_TERM).struct.unnest()
    return rows.select(parts, reifier="subject", term="object").drop_nulls()


def _with_statement_nodes(document: Document, reified: pl.DataFrame) -> Document:
    if reified.is_empty():
        return document
    triples = document.triples

    def predicate(ending: str) -> pl.Expr:
        return ("<" + pl.col("predicate") + f"{ending}>").alias("predicate")

    meant = reified.select("subject", predicate(""), "object").cast(TERM).unique()
    n_unasserted = len(meant.join(triples, on=FACT_COLUMNS, how="anti"))
    if n_unasserted:
        log.info(
            f"Only the qualifiers are kept of {count_of(n_unasserted, 'quoted triple')} "
            "that the source does not also state as a fact."
        )
    is_reification = (pl.col("predicate") == f"<{REIFIES}>") & pl.col("object").is_in(
        reified["term"].cast(TERM).implode()
    )
    links = reified.select("subject", predicate(STATEMENT), object="reifier")
    values = reified.select(pl.col("reifier").alias("subject"), predicate(VALUE), "object")
    parts = [triples.remove(is_reification), links.cast(TERM), values.cast(TERM)]
    return document._replace(triples=pl.concat(parts))
