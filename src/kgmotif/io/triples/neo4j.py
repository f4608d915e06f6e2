"""Reads a property graph from Neo4j's CSV files.

A node's labels are its classes, and its properties are values. A relationship is a fact, and its
properties are qualifiers.
"""

import logging
from collections.abc import Sequence

import polars as pl

from kgmotif.errors import InputError, quoted
from kgmotif.io.tables.headers import is_description
from kgmotif.io.tables.table import LINE, Table
from kgmotif.io.triples.coded import distinct_text
from kgmotif.io.triples.literals import text_of
from kgmotif.io.triples.neo4j_headers import END, ID, LABEL, ROLES, START, TYPE, Field, neo4j_header
from kgmotif.io.triples.neo4j_values import literals_in
from kgmotif.io.triples.opened import OpenedTable
from kgmotif.io.triples.qualifiers import STATEMENT, VALUE, statement_links
from kgmotif.io.triples.statements import Statements
from kgmotif.text import count_of, snake_case

_NAMES = ("name", "title", "label")

log = logging.getLogger(__name__)


def read_neo4j(tables: Sequence[OpenedTable]) -> Statements:
    """What some files of nodes and of relationships state. One file of APOC's may hold both."""
    nodes = []
    relationships: list[Statements] = []
    for opened in tables:
        file = _File.of(opened)
        if file.has(START) and file.has(ID):
            is_link = file.table.text(file.having(START)[0].header).is_not_null()
            nodes.append(file.filter(~is_link).nodes())
            relationships.append(file.filter(is_link).relationships(len(relationships)))
        elif file.has(START):
            relationships.append(file.relationships(len(relationships)))
        else:
            nodes.append(file.nodes())
    _check_ids(nodes, relationships)
    return Statements.merge(nodes + relationships)


class _File:
    """The rows of one file, and what its header says of each column."""

    def __init__(self, table: Table, stem: str) -> None:
        self.table = table
        self.stem = stem
        self.fields = list(map(Field.of, table.rows.drop(LINE).columns))
        self.properties = [field for field in self.fields if field.kind not in ROLES]

    @classmethod
    def of(cls, opened: OpenedTable) -> "_File":
        key = next(each.header.strip() for each in neo4j_header(opened) if each.kind in (ID, START))
        return cls(opened.read({key: (key,)}, keep_others=True), opened.stem)

    def having(self, kind: str) -> list[Field]:
        return [field for field in self.fields if field.kind == kind]

    def has(self, kind: str) -> bool:
        return bool(self.having(kind))

    def filter(self, keep: pl.Series) -> "_File":
        return _File(self.table.filter(keep), self.stem)

    def nodes(self) -> Statements:
        ids = self._ids(ID)
        names = [
            field
            for name in _NAMES
            for field in [*self.properties, *self.having(ID)]
            if field.name.lower() == name and not field.is_array
        ]
        label = pl.coalesce(*(self.table.text(field.header) for field in names), pl.lit(None))
        labels = ids.to_frame("term").with_columns(label=label.cast(pl.String)).drop_nulls()
        literals = self._literals(ids)
        literals = literals.with_columns(text=text_of(literals["object"]))
        # Beside a name, a title is a property like any other.
        used = pl.DataFrame(
            {"predicate": [field.name for field in names]}, {"predicate": pl.String}
        )
        used = labels.select(subject="term", text="label").join(used, how="cross")
        literals = literals.join(used, on=used.columns, how="anti")
        types = self._types(ids)
        prose = [field.name for field in self.properties if is_description(snake_case(field.name))]
        texts = literals.filter(pl.col("predicate").is_in(prose))
        return Statements(
            literals=literals.drop("text"),
            labels=labels.sort("label"),
            types=types,
            texts=texts.select(term="subject", property="predicate", text="text"),
            n_triples=len(literals) + len(labels) + len(types),
        )

    def relationships(self, number: int) -> Statements:
        """`number` keeps the statement nodes of this file apart from those of others."""
        types = self.having(TYPE)
        # Without such a column, the command line of `neo4j-admin` gives the type.
        predicate = self.table.ids(types[0].header) if types else pl.lit(self.stem)
        facts = self._ids(START).to_frame("subject")
        facts = facts.with_columns(predicate=predicate, object=self._ids(END))
        if not self.properties:
            return Statements(facts=facts, n_triples=facts.n_unique())
        # Numbered by content, so that the order of the rows leaves no trace.
        cells = self.table.rows.drop(LINE).to_struct()
        nodes = f"_:r{number}-" + cells.rank("dense").cast(pl.String)
        literals = self._literals(nodes)
        qualified = facts.with_columns(node=nodes).filter(
            nodes.is_in(literals["subject"].implode())
        )
        links = qualified.select("subject", pl.col("predicate") + STATEMENT, object="node")
        values = qualified.select(
            subject="node", predicate=pl.col("predicate") + VALUE, object="object"
        )
        return Statements(
            facts=pl.concat([facts, links, values]),
            literals=literals,
            vocabulary=statement_links((name, "") for name in qualified["predicate"].unique()),
            n_triples=facts.n_unique() + literals.n_unique(),
        )

    def _ids(self, kind: str) -> pl.Series:
        """The ids, each after its space. Those in several columns are joined, as Neo4j does."""
        first, *others = self.having(kind)
        ids = sum((self.table.ids(field.header) for field in others), self.table.ids(first.header))
        return f"{first.space}:" + ids if first.space else ids

    def _types(self, ids: pl.Series) -> pl.DataFrame:
        key = self.having(ID)[0]
        columns = [self.table.text(field.header) for field in self.having(LABEL)]
        if key.label or not columns:
            columns.append(pl.repeat(key.label or key.space or self.stem, len(ids), eager=True))
        label = "[^:]+" if key.is_of_apoc else "[^;|]+"
        parts = [
            pl.DataFrame({"term": ids, "class": each.str.extract_all(label)}) for each in columns
        ]
        types = pl.concat(parts).explode("class").with_columns(pl.col("class").str.strip_chars())
        return types.filter(pl.col("class") != "").unique()

    def _literals(self, subjects: pl.Series) -> pl.DataFrame:
        is_export = any(field.is_of_apoc for field in self.fields)
        parts = [Statements().literals]
        for field in self.properties:
            found = literals_in(self.table, field, guesses_types=is_export)
            parts.append(
                found.select(
                    subject=subjects.gather(found["row"]),
                    predicate=pl.lit(field.name or field.header),
                    object="literal",
                )
            )
        return pl.concat(parts)


def _check_ids(nodes: list[Statements], relationships: list[Statements]) -> None:
    """Refuse an id that two files use for different nodes, and warn of one that no file has."""
    if not nodes:
        return
    classes = pl.concat(part.types.group_by("term").agg(pl.col("class").sort()) for part in nodes)
    clashes = classes.unique().filter(pl.col("term").is_duplicated()).sort("term")
    if len(clashes):
        term = clashes["term"][0]
        names = sorted(set(clashes.filter(term=term)["class"].explode()))
        raise InputError(
            f"Two files of nodes have the id {term!r}, with the labels {quoted(names)}. Give each "
            "file a space of its own, as in :ID(Person), and name it in :START_ID and :END_ID."
        )
    if not relationships:
        return
    known = Statements.merge(nodes)
    columns = known.types["term"], known.labels["term"], known.literals["subject"]
    ends = distinct_text(*_ends(relationships))
    unknown = ends.filter(~ends.is_in(distinct_text(*columns).implode())).sort()
    if len(unknown):
        log.warning(
            f"No file of nodes has {count_of(len(unknown), 'id')} that relationships name, such "
            f"as {quoted(unknown.head(3))}. Is a file missing, or an id space?"
        )


def _ends(relationships: list[Statements]) -> list[pl.Series]:
    """The columns of the nodes that some relationships join."""
    columns = []
    for part in relationships:
        facts = part.facts.remove(pl.col("predicate").is_in(list(part.vocabulary.qualifiers)))
        columns += [facts["subject"], facts["object"]]
    return columns
