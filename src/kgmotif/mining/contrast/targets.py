"""The labels that a property gives the units: `PROPERTY`, `PROPERTY=VALUE` or `PROPERTY>NUMBER`."""

import logging
import operator
import re
from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Int32
from kgmotif.data.graph import Graph
from kgmotif.data.names import find_term
from kgmotif.data.terms import TYPE, TYPE_SPELLINGS, short_names
from kgmotif.errors import InputError, unknown_name
from kgmotif.io.triples.bins import choose_cuts, ranges
from kgmotif.mining.generalisations import ancestors
from kgmotif.mining.ladders import Relation, ladders_of
from kgmotif.mining.query import Query
from kgmotif.mining.tops import names_of_vertex

_FORM = re.compile(r"\s*(<[^<>]+>|[^<>=]+?)\s*(?:([<>]=?|=)\s*(.+?))?\s*", re.DOTALL)
_COMPARISONS = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
# A target with more distinct numbers is an amount, unless they are in so few ranges.
MOST_NUMBERS = 10
_MOST_RANGES = 5

log = logging.getLogger(__name__)


class Target(NamedTuple):
    """A property whose values are labels, or one test of its values.

    Attributes:
        property: The property's term, which may be `rdf:type`.
        comparison: A sign such as "=", or None if every value is a label.
        value: What follows the sign.
    """

    property: str
    comparison: str | None
    value: str

    @staticmethod
    def of(text: str, graph: Graph) -> "Target":
        """Parse a target, and look up its property."""
        vocabulary = graph.vocabulary
        known = {term for name in graph.properties.text for term, _ in vocabulary.implied_by(name)}
        if text in known:
            return Target(text, None, "")
        form = _FORM.fullmatch(text)
        if form is None:
            raise InputError(
                f"A target is PROPERTY, PROPERTY=VALUE or PROPERTY>NUMBER, not {text!r}."
            )
        name, comparison, value = form.groups()
        if name in TYPE_SPELLINGS and name not in known:
            return Target(TYPE, comparison, value or "")
        term = find_term(
            "property", name, sorted({*known, *vocabulary.type_properties}), vocabulary
        )
        return Target(term if term in known else TYPE, comparison, value or "")

    def labels(self, graph: Graph, query: Query, roots: Int32) -> pl.DataFrame:
        """The rows for `LabelledUnits.of`. A unit that lacks the property has none.

        If all that have it are in the one group, those that lack it are the rest.
        """
        name = graph.vocabulary.name_of(self.property)
        units = pl.DataFrame({"node": roots}).with_row_index("unit")
        if self.property == TYPE:
            rows = self._of_types(graph, units)
        else:
            rows = self._of_values(graph, query, units, name)
        labels = rows["label"].drop_nulls()
        if labels.is_empty():
            test = f" {self.comparison} {self.value}" if self.comparison else ""
            raise InputError(f"No unit has {name}{test}, so there is no group to set apart.")
        if labels.n_unique() > 1 or rows["unit"].n_unique() > rows.drop_nulls()["unit"].n_unique():
            return rows
        log.info(f"No unit has another {name}, so the group is compared with those that have none.")
        return units.join(rows, on="unit", how="left").select("unit", "label")

    def _of_types(self, graph: Graph, units: pl.DataFrame) -> pl.DataFrame:
        """The members of one class, or else the stated types that not every unit has."""
        schema = graph.schema
        if self.comparison not in (None, "="):
            raise InputError("A type is no number. Give type or type=CLASS.")
        kinds = schema.kinds[units["node"].to_numpy()]
        if self.comparison:
            index = schema.find_class(self.value)
            label = pl.lit(graph.vocabulary.name_of(schema.classes[index]))
            is_member = pl.Series(schema.kinds_in(index)[kinds])
            return units.select("unit", label=pl.when(is_member).then(label))
        terms = graph.classes.take(graph.declared_types)
        stated = units.join(pl.DataFrame({"node": graph.typed_nodes, "term": terms}), on="node")
        names = {
            term: graph.vocabulary.name_of(term)
            for term in stated["term"].unique()
            if not schema.kinds_in(*schema.classes.find_each([term]))[kinds].all()
        }
        label = pl.col("term").replace_strict(names, default=None, return_dtype=pl.String)
        return stated.select("unit", label=label).drop_nulls()

    def _of_values(
        self, graph: Graph, query: Query, units: pl.DataFrame, name: str
    ) -> pl.DataFrame:
        values = units.join(self._values(graph), on="node")
        numbers = units.join(self._numbers(graph, values), on="node")
        if self.comparison is None:
            is_amount = numbers["number"].n_unique() > MOST_NUMBERS
            if is_amount and values["term"].n_unique() > _MOST_RANGES:
                return halves(numbers, name)
            return values.select("unit", "label")
        number = pl.Series([self.value]).cast(pl.Float64, strict=False).item()
        if number is not None and len(numbers):
            passes = _COMPARISONS[self.comparison](pl.col("number"), number)
            test = f"{name} {self.comparison} {self.value}"
            label = self.value if self.comparison == "=" else test
            return numbers.select("unit", label=pl.when(passes).then(pl.lit(label)))
        if values.is_empty():
            return values.select("unit", "label")
        if self.comparison != "=":
            raise InputError(f"{name} {self.comparison} {self.value} does not compare two numbers.")
        levels = self._levels(graph, query, values)
        wanted = self._label_meant(graph, levels, name)
        is_under = pl.col("term").is_in(levels.filter(label=wanted)["value"].implode())
        return values.select("unit", label=pl.when(is_under).then(pl.lit(wanted)))

    def _levels(self, graph: Graph, query: Query, values: pl.DataFrame) -> pl.DataFrame:
        """Each `value` with the `term` and the `label` of itself, and of all that lies above it."""
        nodes = graph.nodes.find(values["term"].unique())
        pairs = [(nodes, nodes)]
        excluded = np.array(graph.schema.find_properties(*query.exclude_properties), np.int32)
        ladders = ladders_of(graph, graph.properties.each(excluded)) if query.generalise else []
        for ladder in ladders:
            if ladder.relation is Relation.TYPE:
                continue
            steps = ladder.steps(graph)
            if all(ladder.leads_up(steps, name, not turns) for name, turns in self._sources(graph)):
                above = ancestors(steps, nodes, query.max_total_edges)
                pairs.append((nodes[above.row_indices], above.values))
        lower, upper = map(np.concatenate, zip(*pairs, strict=True))
        vertices, rows = np.unique(upper, return_inverse=True)
        names = [names_of_vertex(vertex, graph) for vertex in vertices.tolist()]
        tops = pl.DataFrame(names, ["term", "label"], orient="row")
        # A class that is a node too may have a label as each.
        tops = _told_apart(tops.with_columns(pl.col("label").first().over("term")))
        return tops[rows].with_columns(value=graph.nodes.take(lower))

    def _sources(self, graph: Graph) -> list[tuple[str, bool]]:
        """The graph's properties that hold the target's facts, and whether backwards."""
        if self.property in graph.properties.text:
            return [(self.property, False)]
        return [
            (name, backwards)
            for name in graph.properties.text
            for term, backwards in graph.vocabulary.implied_by(name)
            if term == self.property
        ]

    def _values(self, graph: Graph) -> pl.DataFrame:
        """Each `node` with the `term` and the `label` of a value."""
        parts = []
        for name, backwards in self._sources(graph):
            facts = graph.predicates == graph.properties.find_each([name])[0]
            near = graph.subjects[facts]
            far = graph.objects[facts]
            if backwards:
                near, far = far, near
            columns = {"node": near, "term": graph.nodes.take(far), "label": graph.labels[far]}
            parts.append(pl.DataFrame(columns))
        return _told_apart(pl.concat(parts))

    def _numbers(self, graph: Graph, values: pl.DataFrame) -> pl.DataFrame:
        """Each `node` with a true `number`, which its value may have put into a range.

        A date counts as its year.
        """
        if graph.measures is not None:
            is_target = pl.col("property").is_in([name for name, _ in self._sources(graph)])
            year = pl.col("low").floor().cast(pl.Date).dt.year().cast(pl.Float64)
            for scale, number in (("number", pl.col("low")), ("date", year)):
                measures = graph.measures.filter(is_target, scale=scale)
                if len(measures):
                    return measures.select("node", number=number)
        # In a table of triples, a number is a node like any other.
        numbers = values.select("node", number=pl.col("label").cast(pl.Float64, strict=False))
        return numbers.drop_nulls() if 2 * numbers["number"].count() > len(values) else numbers[:0]

    def _label_meant(self, graph: Graph, values: pl.DataFrame, name: str) -> str:
        """The label of the value that is named by id, prefixed name, label or local name."""
        values = values.unique("term").sort("term")
        terms = [self.value.strip("<>"), *graph.vocabulary.expansions(self.value)]
        for fits in (
            values["term"].is_in(terms),
            values["label"] == self.value,
            short_names(values["term"]) == self.value,
            values["label"].str.to_lowercase() == self.value.lower(),
        ):
            if fits.sum() == 1:
                return str(values["label"].filter(fits).item())
        raise unknown_name(f"value of {name}", self.value, values["label"])


def _told_apart(values: pl.DataFrame) -> pl.DataFrame:
    """The rows, with the `term` as the `label` where several terms have one label."""
    is_shared = pl.col("term").n_unique().over("label") > 1
    return values.with_columns(label=pl.when(is_shared).then("term").otherwise("label"))


def halves(numbers: pl.DataFrame, name: str) -> pl.DataFrame:
    """Each `unit` with a `label` that says on which side of the median its `number` is."""
    numbers = numbers.filter(pl.col("number").is_finite())
    amounts = numbers["number"].to_numpy()
    cuts = choose_cuts(amounts, 2, "quantile")
    # Where most have the least value, that one is told from the rest.
    cuts = cuts if len(cuts) else np.unique(amounts)[1:2]
    labels = ranges(cuts)["label"]
    log.info(f"{name} is an amount, so it is split at its median: {' and '.join(labels)}.")
    return numbers.select("unit", label=labels.gather(np.searchsorted(cuts, amounts, side="right")))
