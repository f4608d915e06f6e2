"""From a graph to its rules, and to the units that break them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import overload

import polars as pl

from kgmotif.advice import advice
from kgmotif.data.graph import Graph
from kgmotif.errors import require_at_least, unknown_name
from kgmotif.mining.rules.exceptions import Exceptions
from kgmotif.mining.rules.implication import MAX_LENGTH, Implication
from kgmotif.mining.rules.selection import selected
from kgmotif.mining.rules.strong import MIN_CONFIDENCE, RuleSettings, strong_rules
from kgmotif.patterns.rules.findings import Findings
from kgmotif.patterns.rules.rule import Rule
from kgmotif.render.drawing.cards import MOST_DRAWN, CardSection
from kgmotif.render.drawing.report import report_of
from kgmotif.render.names import names_of
from kgmotif.text import count_of

RULE_METHODS = ("interesting", "all")
USUAL_TOP = 20
USUAL_OUTLIERS = 100
STRONG_CONFIDENCE = 0.9
_SHOWN = 20
_FRAME_SCHEMA = {
    "text": pl.String,
    "confidence": pl.Float64,
    "support": pl.Int64,
    "count": pl.Int64,
    "lift": pl.Float64,
    "predicate": pl.String,
}


def rules(
    graph: Graph,
    *,
    top: int | None = None,
    method: str = "interesting",
    min_support: int | None = None,
    min_confidence: float = MIN_CONFIDENCE,
    max_length: int = MAX_LENGTH,
    properties: str | Sequence[str] = (),
) -> "Rules":
    """Find the rules that a graph's facts follow.

    Args:
        graph: The knowledge graph.
        top: The most rules to give. By default 20 of the interesting ones, or all.
        method: "interesting" gives rules that chance does not explain, and that do not repeat each
            other. "all" gives every rule that is found, the most surprising first.
        min_support: The fewest cases that must bear a rule out, from 2. By default the root of the
            number of facts over 25, and at least 3.
        min_confidence: The lowest share of its cases that must do so.
        max_length: The most edges in a rule's pattern: 1, 2 or 3.
        properties: Find only the rules that conclude one of these.

    Returns:
        The rules, best first. If there are none, `why_empty` says why.

    Raises:
        InputError: If a setting is out of range, or the graph is empty or a collection.
        UnknownIdError: If the method is neither of those, or the graph lacks one of the properties.
        LimitError: If there are too many rules, or too many pairs of facts to count.

    >>> rows = [(f"p{n}", "birthplace", f"city{n % 10}") for n in range(40)]
    >>> rows += [(f"city{n}", "country", f"country{n}") for n in range(10)]
    >>> rows += [(f"p{n}", "nationality", f"country{n % 10}") for n in range(36)]
    >>> graph = Graph.read(pl.DataFrame(rows, ["subject", "predicate", "object"], orient="row"))
    >>> rules(graph, properties="nationality")[0]
    Things whose birthplace has country X have nationality X: 90%, of 40
    """
    if method not in RULE_METHODS:
        raise unknown_name("method", method, RULE_METHODS)
    if top is not None:
        require_at_least(1, top=top)
    findings = Findings(graph)
    names = [properties] if isinstance(properties, str) else properties
    wanted = [findings.find_property(name)[1] >> 1 for name in names] or None
    settings = RuleSettings(min_support, min_confidence, max_length, wanted, method != "all")
    found = strong_rules(graph, findings.links, settings)
    if method == "all":
        return Rules(findings, settings, found, found[:top])
    return Rules(findings, settings, found, selected(found, findings.links, top or USUAL_TOP))


@dataclass(frozen=True, eq=False, repr=False)
class Rules(Sequence[Rule]):
    """The result of `rules`: a sequence of rules, best first.

    Attributes:
        findings: The graph, and the names of its nodes and properties.
        settings: What was asked for.
        found: All the rules that were found, as integers.
        listed: Those that make up the sequence.
    """

    findings: Findings
    settings: RuleSettings
    found: pl.DataFrame
    listed: pl.DataFrame

    @property
    def headline(self) -> str:
        """A summary, such as "20 of 1,204 rules"."""
        whole = count_of(len(self.found), "rule")
        return whole if len(self) == len(self.found) else f"{len(self):,} of {whole}"

    @property
    def why_empty(self) -> str | None:
        """If there is no rule, a sentence that says why."""
        if len(self):
            return None
        message = "No rule holds in at least {support:,} cases and {confidence:.0%} of its own"
        if self.settings.significant_only:
            message += " by more than chance. For those that may be chance, set {--method} to all."
        else:
            message += ". Lower {--min-support} or {--min-confidence}."
        support = self.settings.support_in(self.findings.links)
        return advice(message, support=support, confidence=self.settings.min_confidence)

    def __len__(self) -> int:
        return len(self.listed)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> list[Rule]: ...
    def __getitem__(self, index: int | slice) -> Rule | list[Rule]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        row = self.listed.row(range(len(self))[index], named=True)
        lift = row["support"] / row["count"] / row["chance"]
        return Rule(Implication.of(row), row["support"], row["count"], lift, self.findings.terms)

    def to_frame(self) -> pl.DataFrame:
        """The rules as a table.

        Returns:
            A row for each: `text`, `confidence`, `support`, `count`, `lift`, and the `predicate`
            that it concludes.
        """
        predicates = self.findings.predicates.gather(self.listed["head"] // 2)
        rows = [
            (rule.text, rule.confidence, rule.support, rule.count, rule.lift, predicate)
            for rule, predicate in zip(self, predicates, strict=True)
        ]
        return pl.DataFrame(rows, _FRAME_SCHEMA, orient="row")

    def html(self, limit: int = MOST_DRAWN) -> str:
        """Write a report, with a card for each rule that lists its units and its exceptions.

        Args:
            limit: The most rules to show, from the first.

        Returns:
            The text of a page that needs no other file.

        Raises:
            InputError: If `limit` is below 1.
        """
        require_at_least(1, limit=limit)
        details = {
            "Min support": self.settings.support_in(self.findings.links),
            "Min confidence": self.settings.min_confidence,
            "Max length": self.settings.max_length,
        }
        cut = f"This page shows only the first {limit:,} rules." if len(self) > limit else None
        return report_of(
            [CardSection("", [rule.card() for rule in self[:limit]])],
            names=partial(names_of, graph=self.findings.graph),
            headline=self.headline,
            notice=self.why_empty or cut,
            details=details,
        )

    def outliers(
        self, top: int = USUAL_OUTLIERS, min_confidence: float = STRONG_CONFIDENCE
    ) -> pl.DataFrame:
        """List the units that break a strong rule, as likely errors.

        All the rules that were found are used, and not only those of the sequence.

        Args:
            top: The most rows to give.
            min_confidence: The confidence from which a rule counts as strong.

        Returns:
            A row for each fact that a `unit` should have: its `subject`, `predicate` and `object`,
            the nodes that the unit was `found` to have there, and `score`, `rule` and `evidence`
            as in `complete`. Rows of the `kind` "conflict" come first: nodes have just one such
            fact, and this unit has another. The rest are "missing".

        Raises:
            InputError: If `top` is below 1.
        """
        findings = self.findings
        rows = findings.with_reasons(self.breaches(top, min_confidence))
        return rows.select(
            unit=pl.lit(findings.ids).gather("unit"),
            kind="kind",
            **findings.fact(pl.col("unit"), pl.col("head"), pl.col("end")),
            found=pl.Series(
                [findings.ids[nodes] for nodes in rows["found"]], dtype=pl.List(pl.String)
            ),
            score="score",
            rule="rule",
            evidence="evidence",
        )

    def breaches(self, top: int, min_confidence: float) -> pl.DataFrame:
        """The findings of `outliers`, with their `kind`, and the nodes that were `found`."""
        require_at_least(1, top=top)
        links = self.findings.links
        strong = self.found.filter(pl.col("support") / pl.col("count") >= min_confidence)
        exceptions = Exceptions(self.findings.graph, links)
        rows = exceptions.conflicts(strong, top).with_columns(kind=pl.lit("conflict"))
        if len(rows) < top:
            missing = exceptions.missing(strong, top - len(rows))
            rows = pl.concat([rows, missing.with_columns(kind=pl.lit("missing"))])
        found = [links.reached(*pair).tolist() for pair in rows["unit", "head"].iter_rows()]
        return rows.with_columns(found=pl.Series(found, dtype=pl.List(pl.Int32)))

    def __repr__(self) -> str:
        if self.why_empty:
            return self.why_empty
        lines = [f"  {rule}" for rule in self[:_SHOWN]]
        if len(self) > _SHOWN:
            lines.append(f"  ... and {len(self) - _SHOWN:,} more")
        return "\n".join([self.headline, *lines])
