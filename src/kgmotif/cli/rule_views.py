"""How rules, outliers and missing facts look in each format."""

from collections.abc import Iterator

import polars as pl

from kgmotif.cli.options import Format
from kgmotif.cli.output import Result
from kgmotif.cli.terminal import log
from kgmotif.errors import listed
from kgmotif.mining.rules.implication import RULE_SCHEMA
from kgmotif.patterns.rules.completion import Completion
from kgmotif.patterns.rules.findings import Findings
from kgmotif.patterns.rules.listing import STRONG_CONFIDENCE, USUAL_OUTLIERS, Rules
from kgmotif.render.names import name_of
from kgmotif.text import count_of

DOCUMENTS = (Format.HTML,)
_OUTLIERS_BELOW_RULES = 5
_MOST_FOUND = 3


def rules_result(rules: Rules) -> Result:
    """The rules. For people, the likeliest errors follow, each of another rule."""

    def lines() -> Iterator[str]:
        yield from map(str, rules)
        rows = rules.breaches(USUAL_OUTLIERS, STRONG_CONFIDENCE)
        rows = rows.unique(list(RULE_SCHEMA), keep="first", maintain_order=True)
        rows = rows.head(_OUTLIERS_BELOW_RULES)
        if len(rows):
            yield from ("", "Likely errors (for more, give --outliers):", "")
            yield from _outlier_lines(rows, rules.findings)

    return Result(
        frames=lambda: [rules.to_frame()],
        records=lambda: (rule.to_dict() for rule in rules),
        lines=lines,
        documents={Format.HTML: rules.html},
    )


def outliers_result(rules: Rules, top: int, min_confidence: float) -> Result:
    """The units that break strong rules."""

    def lines() -> Iterator[str]:
        rows = rules.breaches(top, min_confidence)
        if len(rules) and rows.is_empty():
            log.info(f"No unit breaks a rule that holds {min_confidence:.0%} of the time or more.")
        return _outlier_lines(rows, rules.findings)

    return Result(
        frames=lambda: [rules.outliers(top, min_confidence)],
        flat=lambda: [_flat(rules.outliers(top, min_confidence))],
        lines=lines,
    )


def completion_result(completion: Completion) -> Result:
    """The likely missing facts."""
    return Result(
        frames=completion.frames,
        flat=lambda: map(_flat, completion.frames()),
        lines=lambda: _completion_lines(completion),
    )


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """The table with its lists as text: ids joined by "|", and a fact's by spaces."""
    fact = pl.concat_str(pl.element().struct.unnest(), separator=" ")
    frame = frame.with_columns(pl.col("evidence").list.eval(fact))
    return frame.with_columns(pl.col(pl.List(pl.String)).list.join("|"))


def _outlier_lines(rows: pl.DataFrame, findings: Findings) -> Iterator[str]:
    reasons = findings.reasons_in_words(rows)
    for row, reason in zip(rows.iter_rows(named=True), reasons, strict=True):
        fact = findings.sentence(row["unit"], row["head"], row["end"])
        if row["kind"] == "conflict":
            yield f"Expected: {fact}. Found: {_first_names(row['found'], findings)}."
        else:
            yield f"Missing: {fact}."
        yield from _reason_lines(*reason, indent=2)


def _first_names(nodes: list[int], findings: Findings) -> str:
    first = map(findings.terms.node, nodes[:_MOST_FOUND])
    names = [name_of(node.term, node.label, findings.graph) for node in first]
    if len(nodes) > _MOST_FOUND:
        names.append(count_of(len(nodes) - _MOST_FOUND, "other"))
    return listed(names)


def _completion_lines(completion: Completion) -> Iterator[str]:
    findings = completion.findings
    width = len(f"{completion.size:,}")
    for rows in completion.parts():
        reasons = findings.reasons_in_words(rows)
        for row, reason in zip(rows.iter_rows(named=True), reasons, strict=True):
            if row["query"] is None:
                fact = findings.sentence(row["unit"], row["head"], row["end"])
            else:
                fact = findings.sentence(row["start"], row["step"], row["answer"])
                if row["rank"] == 1:
                    yield f"Query {row['query']}"
            figures = f"{row['rank']:>{width},}  {row['score']:.3f}  "
            yield figures + fact
            yield from _reason_lines(*reason, indent=len(figures) + 2)


def _reason_lines(rule: str, evidence: str, indent: int) -> Iterator[str]:
    yield f"{' ' * indent}Rule: {rule}"
    if evidence:
        yield f"{' ' * indent}Since: {evidence}"
