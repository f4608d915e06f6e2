"""Looks up the names in queries for missing facts, as the graph's file spells them."""

import logging
from functools import cached_property

import polars as pl

from kgmotif.errors import UnknownIdError
from kgmotif.io.fact_queries import read_queries
from kgmotif.io.tables.table import LINE, Table
from kgmotif.mining.rules.links import NONE
from kgmotif.patterns.rules.findings import Findings
from kgmotif.sources import Source

log = logging.getLogger(__name__)


def resolved_queries(source: Source, findings: Findings) -> pl.DataFrame:
    """The queries whose names the graph has. The others are counted in a warning.

    Returns:
        Each one's place, as `query`; the node that it gives, as `start`; the `step` to its answers;
        its `predicate` in full; and whether it `asks_object`.

    Raises:
        UnknownIdError: If no query can be answered.
    """
    table = read_queries(source)
    names = _Names(findings)
    rows = table.rows.select(
        LINE,
        query=pl.int_range(pl.len()),
        asked=pl.col("predicate"),
        name=pl.coalesce("subject", "object"),
        asks_object=pl.col("object").is_null(),
    )
    properties = pl.DataFrame(
        [(asked, *names.predicate(asked)) for asked in rows["asked"].unique()],
        {"asked": pl.String, "predicate": pl.String, "step": pl.Int32},
        orient="row",
    )
    rows = rows.join(properties, "asked", maintain_order="left")
    rows = rows.with_columns(step=pl.col("step") ^ (~pl.col("asks_object")).cast(pl.Int32))
    no_property = rows.filter(pl.col("predicate").is_null())
    rows = rows.drop_nulls("predicate")
    starts = map(names.node, rows["name"], rows["step"])
    rows = rows.with_columns(start=pl.Series(starts, dtype=pl.Int32))
    no_node = rows.filter(start=NONE)
    rows = rows.remove(start=NONE)
    faults = []
    if len(no_property):
        faults.append(_fault(table, no_property, names.errors[no_property["asked"][0]]))
    if len(no_node):
        faults.append(_fault(table, no_node, names.unknown(*no_node["name", "step"].row(0))))
    if rows.is_empty():
        raise UnknownIdError(" ".join(faults))
    for fault in faults:
        log.warning(fault)
    return rows.select("query", "start", "step", "predicate", "asks_object")


def _fault(table: Table, rows: pl.DataFrame, error: UnknownIdError) -> str:
    origin, row = table.place(rows[LINE][0])
    if len(rows) == 1:
        return f"{origin}, {row}: {error} This query gets no answer."
    return f"{origin}, {row}: {error} This query and {len(rows) - 1:,} more like it get no answer."


class _Names:
    """The properties and nodes that names can mean.

    Attributes:
        errors: For each property name that was not found, why.
    """

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._graph = findings.graph
        self._links = findings.links
        self._ends: dict[int, dict[str, int]] = {}
        self._class_errors: dict[str, UnknownIdError] = {}
        self.errors: dict[str, UnknownIdError] = {}

    def predicate(self, name: str) -> tuple[str | None, int | None]:
        """Like `find_property`, but None for a name that is not found."""
        try:
            return self._findings.find_property(name)
        except UnknownIdError as error:
            self.errors[name] = error
            return None, None

    def node(self, name: str, step: int) -> int:
        """The node, class or value that a step starts from, or `NONE`."""
        graph = self._graph
        if name in self._ends_of(step):
            return self._ends_of(step)[name]
        spellings = [name, name.removeprefix("<").removesuffix(">")]
        spellings += graph.vocabulary.expansions(name)
        if step == self._links.type_step ^ 1:
            try:
                return len(graph.nodes) + graph.schema.find_class(name)
            except UnknownIdError as error:
                self._class_errors[name] = error
                return NONE
        found = graph.nodes.find_each(spellings).max()
        if found == NONE:
            found = self._in_range(name, step)
        if found == NONE:
            found = self._labels.get(name, NONE)
        if found == NONE:
            found = graph.nodes.find_twins([name])[0]
        return int(found)

    def unknown(self, name: str, step: int) -> UnknownIdError:
        """The error for a name for which `node` gave `NONE`."""
        if step == self._links.type_step ^ 1:
            return self._class_errors[name]
        return self._graph.nodes.unknown("node", name, self._graph.labels)

    def _ends_of(self, step: int) -> dict[str, int]:
        """The nodes that have a step, by id. A value has no id but its text."""
        if step not in self._ends:
            holders = self._links.holders(step)
            self._ends[step] = dict(zip(self._findings.ids[holders], holders.tolist(), strict=True))
        return self._ends[step]

    def _in_range(self, name: str, step: int) -> int:
        """The range of a property's numbers or dates in which one lies."""
        if not step & 1:
            return NONE
        text = pl.lit(name)
        # A year or a month stands for its first day.
        day = (text + "-01-01").str.head(10).str.to_date("%Y-%m-%d", strict=False)
        number = (
            pl.when(scale="date")
            .then(day.cast(pl.Float64))
            .otherwise(text.cast(pl.Float64, strict=False))
        )
        ranges = self._graph.values.filter(
            pl.col("low") <= number,
            (pl.col("high") > number) | (pl.col("low") == number),
            property=self._graph.properties[step >> 1],
        )
        return int(self._graph.nodes.find_each(ranges["term"]).max(initial=NONE))

    @cached_property
    def _labels(self) -> dict[str, int]:
        """The nodes whose label no other has."""
        labels = self._graph.labels
        nodes = labels.is_unique().arg_true()
        return dict(zip(labels[nodes], nodes, strict=True))
