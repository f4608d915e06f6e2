"""A part of the search that one thread can work on, with the memory that its kernel needs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgmotif.advice import advice
from kgmotif.arrays import Bool, Ragged
from kgmotif.compiled import Scalar
from kgmotif.mining.bound import ContrastBound
from kgmotif.mining.exact import search
from kgmotif.mining.exact.dfs_code import SOURCE, TYPE, DfsCode
from kgmotif.mining.exact.embedding import BEFORE, NODE, Embedding
from kgmotif.mining.exact.extension import ExtensionTable
from kgmotif.mining.exact.graph_index import GraphIndex, StartNodes
from kgmotif.mining.exact.minimality import PatternGraph
from kgmotif.mining.exact.search_state import (
    END,
    FIRST,
    LABELS_END,
    N_CHILDREN,
    NEXT,
    STOP,
    TOP,
    TRIPLES_END,
    UNITS_END,
    OutputBuffer,
    SearchLimits,
    SearchStack,
    Workspace,
)
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.settings import TooManyError

_PATTERNS_A_TURN = 4096
_FIRST_SLOTS = 1024


class Turn(NamedTuple):
    """What a branch did between two pauses.

    Attributes:
        n_seen: The patterns that it visited.
        n_values: The numbers that it stored.
        work: Its work, in embeddings.
        surplus: The work beyond what is usual for those patterns' counts.
    """

    n_seen: int
    n_values: int
    work: int
    surplus: int


class Branch:
    """A part of the search, and what it has found.

    Attributes:
        parts: The patterns of each turn so far.
        budget: One number: how many embeddings a turn may see. It can be lowered during a turn.
    """

    def __init__(
        self,
        index: GraphIndex,
        limits: SearchLimits,
        bound: ContrastBound,
        stack: SearchStack,
        depth: int,
    ) -> None:
        self.index = index
        self.limits = limits
        self.bound = bound
        self.stack = _enlarged(stack, depth, 2 * _first_room(index), _FIRST_SLOTS)
        self.depth = depth
        self.parts: list[PatternArrays] = []
        self.budget = np.zeros(1, np.int64)
        self.workspace = Workspace(
            code=DfsCode.empty(limits.max_edges),
            embedding=Embedding.empty(limits.max_edges, index.most_nodes),
            extensions=ExtensionTable.empty(
                _FIRST_SLOTS, _first_room(index), len(index.graph.types)
            ),
            pattern=PatternGraph.empty(limits.max_edges),
            tally=np.zeros(len(bound.floors), np.int64),
        )
        # Enough for a turn of usual patterns, and for one of any size and support.
        n_values = 64 * _PATTERNS_A_TURN + 3 * limits.max_edges + int(index.units[-1])
        self.output = OutputBuffer(
            ends=np.zeros((_PATTERNS_A_TURN, 3), np.int64),
            labels=np.empty(n_values, np.int32),
            triples=np.empty(n_values, np.int32),
            supporting_units=np.empty(n_values, np.int32),
        )

    @classmethod
    def whole(
        cls, index: GraphIndex, starts: StartNodes, limits: SearchLimits, bound: ContrastBound
    ) -> "Branch":
        """The whole search as one branch. Its first level is the patterns of one vertex."""
        offsets, nodes = starts.nodes
        children = np.zeros((len(starts.types), 6), np.int64)
        children[:, SOURCE] = -1
        children[:, TYPE] = starts.types
        children[:, FIRST] = offsets[:-1]
        children[:, STOP] = offsets[1:]
        levels = np.zeros((limits.max_edges + 2, 4), np.int64)
        levels[0, END] = len(children)
        levels[0, N_CHILDREN] = len(children)
        levels[0, TOP] = len(nodes)
        links = np.zeros((len(nodes), 4), np.int32)
        links[:, BEFORE] = np.arange(len(nodes))
        links[:, NODE] = nodes
        return cls(index, limits, bound, SearchStack(levels, children, links), depth=0)

    @property
    def is_done(self) -> bool:
        """Whether no pattern waits any more."""
        return self.depth < 0

    def work(self, stop: Bool) -> Turn:
        """Take one turn, and add its patterns to `parts`."""
        status, self.depth, n_seen, n_written, work, surplus = search.advance(
            self.index,
            self.limits,
            self.bound,
            self.stack,
            self.depth,
            self.workspace,
            self.output,
            self.budget,
            stop,
        )
        if status == search.TOO_MANY_EMBEDDINGS:
            raise too_many_ways(f"Patterns of {self.depth + 1} edges", self.limits.max_embeddings)
        if status not in (search.DONE, search.PAUSED):
            self._make_room(status)
        found = _copy_of(self.output, n_written)
        self.parts.append(found)
        return Turn(n_seen, found.n_values, work, surplus)

    def _make_room(self, status: int) -> None:
        """Enlarge what ran short. The visit is then made again, with a clean table."""
        extensions = self.workspace.extensions
        n_slots = len(extensions.slots)
        n_notes = len(extensions.notes)
        if status == search.NEEDS_SLOTS:
            n_slots *= 4
        elif status == search.NEEDS_NOTES:
            n_notes = min(4 * n_notes, self.limits.max_embeddings)
        else:
            self.stack = _enlarged(self.stack, self.depth, n_notes, n_slots)
        clean = ExtensionTable.empty(n_slots, n_notes, len(extensions.arcs))
        self.workspace = self.workspace._replace(extensions=clean)

    def split(self) -> "Branch | None":
        """Hand over the later half of the lowest level, unless nothing would be left here."""
        levels = self.stack.levels[: self.depth + 1]
        waiting = levels[:, END] - levels[:, NEXT]
        if waiting.sum() < 2:
            return None
        depth = int(np.flatnonzero(waiting)[0])
        other = Branch(self.index, self.limits, self.bound, self.stack, depth)
        other.workspace.code.steps[:] = self.workspace.code.steps
        middle = levels[depth, NEXT] + waiting[depth] // 2
        levels[depth, END] = middle
        other.stack.levels[depth, NEXT] = middle
        return other

    def release(self) -> None:
        """Free the memory of a branch that is done. Its `parts` stay."""
        del self.stack, self.workspace, self.output


def too_many_ways(subject: str, limit: int) -> TooManyError:
    """The error for too many embeddings. `subject` starts its message."""
    return TooManyError(
        advice(
            "{subject} fit the units in too many ways, because many nodes look alike. Set a lower "
            "{--max-edges}, make fewer classes abstract, turn on {--specific-types}, raise the "
            "minimum count, or raise {--max-embeddings} (now {limit:,}).",
            subject=subject,
            limit=limit,
        )
    )


def _copy_of(output: OutputBuffer, n_patterns: int) -> PatternArrays:
    """The patterns in a buffer, which the next turn will overwrite."""

    def rows(values: NDArray[np.int32], column: int) -> Ragged:
        offsets = output.ends[: n_patterns + 1, column].copy()
        return Ragged(offsets, values[: offsets[-1]].copy())

    return PatternArrays(
        labels=rows(output.labels, LABELS_END),
        triples=rows(output.triples, TRIPLES_END),
        supporting_units=rows(output.supporting_units, UNITS_END),
    )


def _first_room(index: GraphIndex) -> int:
    """Enough notes for most searches. Memory that is never written costs nothing."""
    n_arcs = len(index.graph.types)
    return n_arcs + min(4 * n_arcs, 1_000_000)


def _enlarged(stack: SearchStack, depth: int, n_links: int, n_children: int) -> SearchStack:
    """A copy of the levels up to `depth`, with room for at least so many more."""
    children = _with_spare(stack.children[: stack.levels[depth, N_CHILDREN]], n_children)
    links = _with_spare(stack.links[: stack.levels[depth, TOP]], n_links)
    return SearchStack(stack.levels.copy(), children, links)


def _with_spare(rows: NDArray[Scalar], spare: int) -> NDArray[Scalar]:
    larger = np.empty((len(rows) * 3 // 2 + spare, rows.shape[1]), rows.dtype)
    larger[: len(rows)] = rows
    return larger
