"""What the search works on: its limits, its stack, its output and its scratch space."""

from typing import NamedTuple

from kgmotif.arrays import Int32, Int64
from kgmotif.mining.exact.dfs_code import DfsCode
from kgmotif.mining.exact.embedding import Embedding
from kgmotif.mining.exact.extension import ExtensionTable
from kgmotif.mining.exact.minimality import PatternGraph

# The columns of `SearchStack.levels`.
NEXT, END, N_CHILDREN, TOP = range(4)
# The columns of `SearchStack.children`, after the three of a step.
FIRST, STOP, N_UNITS = range(3, 6)
# The columns of `OutputBuffer.ends`.
LABELS_END, TRIPLES_END, UNITS_END = range(3)


class SearchLimits(NamedTuple):
    """What the search looks for, and where it gives up.

    Attributes:
        min_count: The minimum support.
        max_edges: The size of the largest pattern.
        max_counted: How many of those edges may have another property than `free_property`.
        free_property: That property, or -1.
        max_embeddings: Limit on the grown embeddings of one pattern.
        max_links: Limit on the links of the whole stack.
        max_surplus: Limit on the work beyond what is usual for the patterns' counts.
        only_closed: Whether to leave out the patterns that are plainly not closed.
        prunes: Whether to leave out the branches that hold nothing closed.
    """

    min_count: int
    max_edges: int
    max_counted: int
    free_property: int
    max_embeddings: int
    max_links: int
    max_surplus: int
    only_closed: bool
    prunes: bool


class SearchStack(NamedTuple):
    """The patterns that wait for a visit.

    Attributes:
        levels: For each size, the children `NEXT:END` that wait, and how many children and links
            are in use up to there.
        children: A step, the links `FIRST:STOP` of its embeddings, and its count.
        links: The embeddings of all those patterns, as chains.
    """

    levels: Int64
    children: Int64
    links: Int32


class OutputBuffer(NamedTuple):
    """The patterns that one turn has found, as the values of a `PatternArrays`.

    Attributes:
        ends: A row of zeros, and then for each pattern where it ends in the other three.
        labels: The labels of the nodes.
        triples: The edges.
        supporting_units: The units.
    """

    ends: Int64
    labels: Int32
    triples: Int32
    supporting_units: Int32


class Workspace(NamedTuple):
    """What one thread reuses from pattern to pattern. `tally` has a zero for each label."""

    code: DfsCode
    embedding: Embedding
    extensions: ExtensionTable
    pattern: PatternGraph
    tally: Int64
