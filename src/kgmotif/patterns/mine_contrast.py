"""From a graph, a query and the units' labels to the patterns that set those labels apart."""

import logging
import math
from dataclasses import replace

import numpy as np
import polars as pl

from kgmotif.advice import advice
from kgmotif.data.graph import Graph
from kgmotif.data.ids import Ids
from kgmotif.errors import InputError, listed
from kgmotif.io.unit_labels import LabelSource, read_labels
from kgmotif.mining.contrast.groups import LabelledUnits
from kgmotif.mining.contrast.leaks import without_classes, without_property
from kgmotif.mining.contrast.search import Goal, find_contrast
from kgmotif.mining.contrast.targets import MOST_NUMBERS, Target, halves
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.query import Query
from kgmotif.mining.resolved_query import ResolvedQuery
from kgmotif.mining.settings import MiningSettings
from kgmotif.patterns.contrast_notes import notes_on_chance, notes_on_size
from kgmotif.patterns.patterns import Patterns
from kgmotif.patterns.thresholds import minimum_count
from kgmotif.patterns.why_empty import none_apart, why_empty
from kgmotif.text import count_of

# What one unit alone has sets no group apart.
_LEAST_COUNT = 2
_LABELS_LISTED = 6

log = logging.getLogger(__name__)


def mine_contrast(
    graph: Graph,
    query: Query | None,
    settings: MiningSettings,
    *,
    target: str | None,
    labels: LabelSource | None,
    min_count: int | None,
    min_support: float | None,
    top: int | None,
    alpha: float,
    only_significant: bool,
) -> Patterns:
    """What `mine` does with a target or labels. With both, the target is only kept out."""
    database, groups = _labelled_units(graph, query, target, labels)
    minimum = _LEAST_COUNT
    if min_count or min_support:
        minimum = minimum_count(min_count, min_support, len(database.ids))
    goal = Goal(
        minimum=minimum,
        top=None if top is None else math.ceil(top),
        least_score=-math.log(alpha) if only_significant else -math.inf,
        keeps_variants=settings.method == "all",
    )
    found, contrast = find_contrast(database, groups, goal, settings)
    return Patterns(
        database,
        found,
        np.arange(found.n_patterns),
        None if found.n_patterns else _why_empty(database, goal, alpha),
        p_values=contrast.p_values,
        contrast=contrast,
        notes=notes_on_chance(contrast, alpha) + notes_on_size(contrast),
    )


def _labelled_units(
    graph: Graph, query: Query | None, target: str | None, labels: LabelSource | None
) -> tuple[GraphDatabase, LabelledUnits]:
    """The units that have a label, without all that would give it away."""
    if graph.collection is not None or query is None:
        database = GraphDatabase.of(graph, query)
        if labels is None or target is not None:
            raise InputError(
                advice("The graphs of a collection have no properties. Give {--labels} instead.")
            )
        groups = _groups_of(_given(labels, database.ids, graph))
        ids = Ids(database.ids.take(groups.units))
        return GraphDatabase(graph, ids, database.units.take(groups.units)), groups
    parsed = None if target is None else Target.of(target, graph)
    hidden = parsed.property if parsed else None
    resolved = without_property(graph, query, hidden) if hidden else ResolvedQuery.of(graph, query)
    if labels is not None:
        groups = _groups_of(_given(labels, Ids(graph.nodes.take(resolved.roots)), graph))
    else:
        assert parsed is not None
        groups = _groups_of(parsed.labels(graph, query, resolved.roots))
    if n_unlabelled := len(resolved.roots) - len(groups.units):
        log.info(f"Left out {count_of(n_unlabelled, 'unit')} with no label.")
    resolved = replace(resolved, roots=resolved.roots[groups.units])
    return GraphDatabase.within(without_classes(resolved, groups, hidden)), groups


def _given(labels: LabelSource, units: Ids, graph: Graph) -> pl.DataFrame:
    """The labels that were given. Many numbers with fractions are amounts, and not names."""
    rows = read_labels(labels, units, graph)
    numbers = rows["label"].cast(pl.Float64, strict=False)
    if numbers.has_nulls() or numbers.n_unique() <= MOST_NUMBERS or (numbers % 1 == 0).all():
        return rows
    return halves(rows.with_columns(number=numbers), "The label")


def _groups_of(rows: pl.DataFrame) -> LabelledUnits:
    """The groups of some labels, of which at least one must be fit to compare."""
    groups = LabelledUnits.of(rows)
    sizes = groups.sizes
    if not len(groups.comparable):
        if sizes.max() == 1:
            raise InputError("No two units have the same label, so there is no group to set apart.")
        raise InputError(
            f"Every labelled unit has the label {groups.names[sizes.argmax()]!r}, so there is "
            "nothing to compare it with. Label some other units too."
        )
    largest = np.argsort(-sizes, kind="stable")[:_LABELS_LISTED]
    parts = [f"{groups.names[label]} ({sizes[label]:,})" for label in largest]
    if len(sizes) > len(largest):
        parts.append(f"{len(sizes) - len(largest):,} more")
    if n_rest := int((groups.labels_of.lengths == 0).sum()):
        parts.append(f"the rest ({n_rest:,})")
    log.info(f"Groups: {listed(parts)}.")
    return groups


def _why_empty(database: GraphDatabase, goal: Goal, alpha: float) -> str:
    if database.highest_count < goal.minimum:
        return why_empty(database, goal.minimum)
    if goal.least_score == -math.inf:
        return "No pattern is commoner in a group than outside it."
    if goal.top is not None:
        return none_apart(alpha)
    return advice("{problem} For the best all the same, give {--top}.", problem=none_apart(alpha))
