"""All the rules that reach a support and a confidence, with exact counts.

A rule's *gain* says how surprising it is: the log of the ratio between the likelihoods of its
support at its own confidence and at that of chance. By Chernoff's bound, chance reaches a gain g
with a probability under exp(-g). So a rule is *significant* if its gain is above the log of the
number of rules that could have been tried, divided by `_LEVEL`.
"""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from kgmotif.advice import advice
from kgmotif.arrays import Bool
from kgmotif.compiled import in_threads, stop_flag
from kgmotif.data.graph import Graph
from kgmotif.errors import InputError, LimitError, require_at_least
from kgmotif.mining.rules.discovery import candidate_paths
from kgmotif.mining.rules.implication import MAX_LENGTH, PATH_COLUMNS, RULE_SCHEMA
from kgmotif.mining.rules.links import NONE, Links
from kgmotif.mining.rules.path_rules import PathCounts, full_counts
from kgmotif.mining.rules.tautologies import only_implied, without_tautologies
from kgmotif.mining.rules.value_rules import value_rules
from kgmotif.text import count_of

MIN_CONFIDENCE = 0.5
MAX_RULES = 2_000_000
_LEVEL = 0.05

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RuleSettings:
    """Which rules to find. `rules` documents the fields."""

    min_support: int | None = None
    min_confidence: float = MIN_CONFIDENCE
    max_length: int = MAX_LENGTH
    properties: Sequence[int] | None = None
    significant_only: bool = True

    def __post_init__(self) -> None:
        if self.min_support is not None:
            require_at_least(2, min_support=self.min_support)
        if not 0 < self.min_confidence <= 1:
            message = "{--min-confidence} must be above 0 and at most 1, not {value}."
            raise InputError(advice(message, value=self.min_confidence))
        if self.max_length not in range(1, MAX_LENGTH + 1):
            message = "{--max-length} must be 1, 2 or 3, not {value}."
            raise InputError(advice(message, value=self.max_length))

    def support_in(self, links: Links) -> int:
        """The minimum support. By default it grows with the root of the number of facts."""
        return self.min_support or max(3, round(math.sqrt(links.n_facts) / 25))


def strong_rules(graph: Graph, links: Links, settings: RuleSettings) -> pl.DataFrame:
    """The rules, by falling gain: `RULE_SCHEMA`, `support`, `count`, `chance` and `gain`."""
    min_support = settings.support_in(links)
    is_told = _told_steps(graph, links)
    is_wanted = _wanted_steps(graph, links, settings.properties)
    bodies = (is_told & ~_starts_at_values(links))[links.trait_steps]
    bodies &= ~np.isin(links.trait_values, graph.blank_nodes)
    bodies[links.trait(links.type_step, NONE)] = False
    heads = bodies & is_wanted[links.trait_steps] & (links.trait_values != NONE)
    is_frequent = links.carriers.lengths >= min_support
    n_value_rules = int((bodies & is_frequent).sum()) * int((heads & is_frequent).sum())
    steps = [links.natural_step(step) for step in range(0, links.type_step, 2) if is_wanted[step]]
    parts = chain(
        _path_rules(links, steps, is_told, settings),
        value_rules(links, bodies, heads, min_support, settings.min_confidence),
    )
    length = pl.sum_horizontal(pl.col(PATH_COLUMNS) != NONE)
    n_tried = (
        pl.when(pl.col("value") == NONE)
        .then(len(steps) * pl.lit(float(links.n_steps)) ** length)
        .otherwise(float(n_value_rules))
    )
    found = []
    for part in parts:
        part = part.filter(
            pl.col("support") >= min_support,
            pl.col("support") / pl.col("count") >= settings.min_confidence,
        ).with_columns(gain=_gain())
        if settings.significant_only:
            part = part.filter(pl.col("gain") > (n_tried / _LEVEL).log())
        found.append(part)
        _check_size(sum(map(len, found)), min_support)
    rules = without_tautologies(pl.concat(found), graph, links)
    return rules.sort(-pl.col("gain").round(6), length, *RULE_SCHEMA)


def _gain() -> pl.Expr:
    support = pl.col("support")
    n_exceptions = pl.col("count") - support
    confidence = support / pl.col("count")
    chance = pl.col("chance")
    of_exceptions = n_exceptions * ((1 - confidence) / (1 - chance)).log()
    gain = support * (confidence / chance).log() + of_exceptions.fill_nan(0)
    return pl.when(confidence > chance).then(gain).otherwise(0.0)


def _wanted_steps(graph: Graph, links: Links, properties: Sequence[int] | None) -> Bool:
    """For each step, whether rules may conclude it. By default, if it has facts of its own."""
    is_wanted = np.full(links.n_steps // 2, properties is None)
    if properties is None:
        is_wanted[only_implied(graph, links)] = False
    else:
        is_wanted[list(properties)] = True
    return np.repeat(is_wanted, 2)


def _told_steps(graph: Graph, links: Links) -> Bool:
    """For each step, whether rules use it. Backwards, a symmetric property says nothing new."""
    is_told = np.ones(links.n_steps, bool)
    is_told[2 * graph.properties.find_each(graph.vocabulary.symmetric) + 1] = False
    return is_told


def _starts_at_values(links: Links) -> Bool:
    """For each step, whether a literal or a class has it. Rules are not about those."""
    steps = links.steps.values[links.is_value[links.steps.row_indices]]
    return np.bincount(steps, minlength=links.n_steps) > 0


def _path_rules(
    links: Links, heads: list[int], is_told: Bool, settings: RuleSettings
) -> Iterator[pl.DataFrame]:
    """The path rules of each head that may reach the confidence, counted in full."""
    stop = stop_flag()
    min_support = settings.support_in(links)

    def counted(head: int) -> tuple[PathCounts, int]:
        paths = candidate_paths(links, head, settings.max_length, stop)
        paths = paths[(is_told[paths] | (paths == NONE)).all(axis=1)]
        return full_counts(links, head, paths, min_support, settings.min_confidence, stop)

    n_given_up = 0
    counts = in_threads(counted, heads, "Counting rules along paths", stop)
    for (rules, n_costly), head in zip(counts, heads, strict=True):
        n_given_up += n_costly
        rules = rules.take(rules.counts > 0)
        table = pl.DataFrame(rules.paths, list(PATH_COLUMNS), orient="row").with_columns(
            head=pl.lit(head, pl.Int32),
            value=pl.lit(NONE, pl.Int32),
            condition=pl.lit(NONE, pl.Int32),
            support=rules.supports,
            count=rules.counts,
            chance=rules.expected / rules.counts,
        )
        yield table.select(*RULE_SCHEMA, "support", "count", "chance")
    if n_given_up:
        log.info(f"Left out {count_of(n_given_up, 'rule')} too costly to count, through hubs.")


def _check_size(n_rules: int, min_support: int) -> None:
    if n_rules > MAX_RULES:
        raise LimitError(
            advice(
                "More than {limit:,} rules have a support of {min_support:,} or more. "
                "Raise {--min-support} or {--min-confidence}.",
                limit=MAX_RULES,
                min_support=min_support,
            )
        )
