"""Schema paths: the sequences of properties that lead from the start class to an end class.

A path follows properties in either direction and uses none twice. The search runs on the schema's
kinds of node, so only paths that the facts bear out are found. For each length it first works
backwards from the end, so that the depth-first search enters few dead ends.

Reference: the 2021 paper, section 2.1.1.
"""

import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kgmotif.advice import advice
from kgmotif.arrays import Bool
from kgmotif.data.schema import Schema
from kgmotif.errors import LimitError
from kgmotif.mining.query import Query

ANY_CLASS = -1
# As no property repeats, the shortest path may be longer than the distance. This is how much.
_DETOUR = 3
_DEAD_ENDS_PER_PATH = 50
_CLASSES_SHOWN = 3

log = logging.getLogger(__name__)


class Step(NamedTuple):
    """One move along a schema path.

    Attributes:
        property: The property that it follows.
        forward: Whether it goes from subject to object.
        reaches: The class that the next node must belong to, or `ANY_CLASS`.
    """

    property: int
    forward: bool
    reaches: int


class Path(NamedTuple):
    """A schema path: its steps, and how it is shown, such as "Album -track-> Song"."""

    steps: tuple[Step, ...]
    text: str


def find_paths(schema: Schema, query: Query) -> list[Path]:
    """The query's paths, shortest first."""
    search = _Search(schema, query)
    ends = sorted({schema.find_class(name) for name in query.ends})
    if ends:
        found = _paths_to_ends(search, ends)
    else:
        lengths = search.lengths(query.max_depth or query.min_depth)
        found = [path for length in lengths for path in search.paths([ANY_CLASS] * length)]
    return sorted(found, key=lambda path: (len(path.steps), path.steps))


def _paths_to_ends(search: "_Search", ends: list[int]) -> list[Path]:
    """The paths to each end and, with no explicit depth, those through each abstract class."""
    schema = search.schema
    query = search.query
    by_end = {end: search.to(end, ranked=True) or search.to(end, ranked=False) for end in ends}
    found = [path for paths in by_end.values() for path in paths]
    if not found:
        return []
    for end in ends:
        if not by_end[end]:
            log.warning("No path leads from %s to %s.", query.start, schema.classes[end])
    if query.max_depth is None:
        abstract = {schema.find_class(name) for name in query.abstract}
        known = {path.steps for path in found}
        lengths = {end: len(paths[0].steps) for end, paths in by_end.items() if paths}
        for via in sorted(abstract - {search.start, *ends}):
            detours = search.via(via, lengths)
            found += [path for path in detours if _loosened(path.steps) not in known]
    return found


def _loosened(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """The steps without their demands on classes, except at the end."""
    return (*(step._replace(reaches=ANY_CLASS) for step in steps[:-1]), steps[-1])


class _Search:
    """The search for one query's paths, over the moves between kinds of node.

    A move has a source kind, a target kind and a code: twice its property, plus 1 if backward.
    """

    def __init__(self, schema: Schema, query: Query) -> None:
        self.schema = schema
        self.query = query
        self.start = schema.find_class(query.start)
        joins = schema.joins
        barred = schema.kinds_in(*map(schema.find_class, query.exclude_classes))
        dropped = schema.find_properties(*query.exclude_properties)
        targets = np.concatenate([joins.objects, joins.subjects])
        is_kept = ~joins.loops & ~np.isin(joins.properties, dropped)
        usable = np.tile(is_kept, 2) & ~barred[targets]
        symmetric = schema.properties.find_each(schema.vocabulary.symmetric)
        usable[len(joins.properties) :] &= ~np.isin(joins.properties, symmetric)
        self.sources = np.concatenate([joins.subjects, joins.objects])[usable]
        self.targets = targets[usable]
        self.codes = np.concatenate([2 * joins.properties, 2 * joins.properties + 1])[usable]
        self.n_found = 0
        self.n_tried = 0

    def lengths(self, longest: int) -> range:
        """The lengths that a path may have, up to `longest`."""
        return range(self.query.min_depth, min(longest, len(self.schema.properties)) + 1)

    def to(self, end: int, *, ranked: bool) -> list[Path]:
        """The shortest paths to a class, or all of them within an explicit depth.

        With `ranked`, only by properties that are meant to reach that class.
        """
        found: list[Path] = []
        for length in self.lengths(self.query.max_depth or self._horizon(end)):
            before = [ANY_CLASS] * (length - 1)
            found += self.paths([*before, end], ranked=ranked)
            if found and self.query.max_depth is None:
                break
        return found

    def via(self, via: int, ends: dict[int, int]) -> list[Path]:
        """The shortest paths through a class to any end. `ends` gives their own path lengths."""
        for length in self.lengths(max(self._horizon(via), min(ends.values()) + _DETOUR)):
            found = []
            for place in range(length - 1):
                before = [via if index == place else ANY_CLASS for index in range(length - 1)]
                found += [path for end in ends for path in self.paths([*before, end])]
            if found:
                return found
        return []

    def _horizon(self, goal: int) -> int:
        """The longest path to a class worth looking for; 0 if nothing leads there."""
        reached = self.schema.kinds_in(self.start)
        wanted = self.schema.kinds_in(goal)
        for distance in range(1, len(self.schema.properties) + 1):
            arrivals = self.targets[reached[self.sources]]
            if wanted[arrivals].any():
                return max(distance, self.query.min_depth) + _DETOUR
            reached[arrivals] = True
        return 0

    def paths(self, classes: Sequence[int], *, ranked: bool = True) -> list[Path]:
        """The paths whose steps reach these classes in turn."""
        # From the end backwards: the moves at each step from which the path can be completed.
        usable: list[Bool] = []
        onward = np.ones(len(self.schema.typed), np.bool_)
        for wanted in reversed(classes):
            moves = onward[self.targets]
            if wanted != ANY_CLASS:
                moves &= self.schema.kinds_in(wanted)[self.targets]
                if ranked:
                    moves &= self._codes_meant_for(wanted)[self.codes]
            usable.insert(0, moves)
            onward = np.bincount(self.sources[moves], minlength=len(onward)) > 0
        origin = Path((), self.schema.vocabulary.name_of(self.schema.classes[self.start]))
        return list(self._extend(origin, self.schema.kinds_in(self.start), classes, usable))

    def _codes_meant_for(self, wanted: int) -> Bool:
        """A mask of the codes that are expected to reach a class.

        A producer may be a songwriter too, but `producer` is no way to reach songwriters.
        """
        schema = self.schema
        meant = np.zeros((len(schema.properties), 2), np.bool_)
        if schema.named_after[wanted] >= 0:
            meant[schema.named_after[wanted], 0] = True
            return meant.ravel()
        related = [*schema.ancestors.row(wanted), *schema.subclasses(wanted)]
        for side, expected in enumerate((schema.expected_objects, schema.expected_subjects)):
            fitting = expected.keep(np.isin(expected.values, related))
            meant[:, side] = (expected.lengths == 0) | (fitting.lengths > 0)
        return meant.ravel()

    def _extend(
        self, path: Path, kinds: Bool, classes: Sequence[int], usable: list[Bool]
    ) -> Iterator[Path]:
        """All ways to complete a path that has reached these kinds, depth first."""
        depth = len(path.steps)
        self._check_limit(complete=depth == len(classes))
        if depth == len(classes):
            yield path
            return
        moves = usable[depth] & kinds[self.sources]
        codes = self.codes[moves]
        targets = self.targets[moves]
        for code in np.unique(codes).tolist():
            step = Step(code // 2, code % 2 == 0, classes[depth])
            if all(step.property != earlier.property for earlier in path.steps):
                reached = np.bincount(targets[codes == code], minlength=len(kinds)) > 0
                longer = Path((*path.steps, step), f"{path.text} {self._text(step, reached)}")
                yield from self._extend(longer, reached, classes, usable)

    def _check_limit(self, *, complete: bool) -> None:
        """Count one more path, complete or not, and refuse too many."""
        if complete:
            self.n_found += 1
        else:
            self.n_tried += 1
        limit = self.query.max_paths
        if self.n_found > limit or self.n_tried > max(limit, 100) * _DEAD_ENDS_PER_PATH:
            raise LimitError(
                advice(
                    "There are too many paths from {start} ({--max-paths} is {limit:,}). Lower "
                    "{--max-depth}, name end classes, exclude properties, or raise {--max-paths}.",
                    start=self.query.start,
                    limit=limit,
                )
            )

    def _text(self, step: Step, kinds: Bool) -> str:
        """A step as an arrow, followed by the classes of the kinds that it reaches."""
        name = self.schema.vocabulary.name_of(self.schema.properties[step.property])
        arrow = f"-{name}->" if step.forward else f"<-{name}-"
        classes = [step.reaches] if step.reaches != ANY_CLASS else self._classes_of(step, kinds)
        names = [self.schema.vocabulary.name_of(self.schema.classes[index]) for index in classes]
        shown = names[:_CLASSES_SHOWN]
        if len(names) > _CLASSES_SHOWN:
            shown.append("...")
        return f"{arrow} {'|'.join(shown)}"

    def _classes_of(self, step: Step, kinds: Bool) -> list[int]:
        """One class that covers the kinds, the declared one if it does; else a class for each."""
        schema = self.schema
        indices = np.flatnonzero(kinds)
        declared = (schema.ranges if step.forward else schema.domains).row(step.property)
        covering = schema.shared_classes(indices)
        if covering:
            return [min(covering, key=lambda index: (index not in declared, schema.sizes[index]))]
        by_kind = (
            schema.classes_at(step.property, kind, as_object=step.forward)
            for kind in indices.tolist()
        )
        return sorted({classes[0] for classes in by_kind})
