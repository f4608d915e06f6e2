"""A graph's facts by node and step, in arrays that kernels can search.

Step `2 * p` follows property p forwards, and `2 * p + 1` backwards, so `step ^ 1` is the way back.
Types are the facts of one more property, the last. Its objects are the schema's classes, which are
numbered after the graph's nodes.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Ragged, distinct_rows, offsets_of
from kgmotif.compiled import inlined
from kgmotif.data.graph import Graph
from kgmotif.data.schema import EMPTY_TYPES, THING
from kgmotif.data.terms import Form

NONE = -1
"""In place of a step or a node."""


class Links(NamedTuple):
    """The facts, without self-loops, as traits.

    The nodes that a step reaches from a node are the carriers of one trait: the way back to it.
    Those traits come first, by node and step. Then, for each step, comes the trait of having it.

    Attributes:
        steps: For each node, the steps that leave it, ascending. A step's place here is a trait.
        carriers: For each trait, the nodes that have it, ascending.
        traits: For each node, its traits, ascending.
        trait_steps: The step that a trait's carriers have.
        trait_values: The node to which it leads them, or `NONE` for any.
        is_value: Whether a node is a literal or a class, through which no path leads.
    """

    steps: Ragged
    carriers: Ragged
    traits: Ragged
    trait_steps: Int32
    trait_values: Int32
    is_value: Bool

    @staticmethod
    def of(graph: Graph) -> "Links":
        """The links of a graph's facts and types."""
        typed, classes = _memberships(graph)
        is_link = graph.subjects != graph.objects
        subjects = np.concatenate([graph.subjects[is_link], typed])
        objects = np.concatenate([graph.objects[is_link], classes + len(graph.nodes)])
        types = np.full(len(typed), len(graph.properties), np.int32)
        forwards = 2 * np.concatenate([graph.predicates[is_link], types])
        sources, steps, targets = distinct_rows(
            np.concatenate([subjects, objects]),
            np.concatenate([forwards, forwards + 1]),
            np.concatenate([objects, subjects]),
        )
        is_value = np.append(graph.forms == Form.VALUE, np.ones(len(graph.schema.classes), bool))
        n_steps = 2 * (len(graph.properties) + 1)
        firsts = np.flatnonzero(np.diff(sources, prepend=NONE) | np.diff(steps, prepend=NONE))
        reached = Ragged(np.append(firsts, len(targets)), targets)
        carriers = Ragged.stack([reached, Ragged.group(steps[firsts], sources[firsts], n_steps)])
        n_steps_from = np.bincount(sources[firsts], minlength=len(is_value))
        return Links(
            steps=Ragged(offsets_of(n_steps_from), steps[firsts]),
            carriers=carriers,
            traits=carriers.transpose(len(is_value)),
            trait_steps=np.append(steps[firsts] ^ 1, np.arange(n_steps, dtype=np.int32)),
            trait_values=np.append(sources[firsts], np.full(n_steps, NONE, np.int32)),
            is_value=is_value,
        )

    @property
    def n_nodes(self) -> int:
        """The number of nodes and classes."""
        return len(self.is_value)

    @property
    def n_steps(self) -> int:
        """Twice the number of properties, with that of types."""
        return len(self.trait_steps) - len(self.steps.values)

    @property
    def n_facts(self) -> int:
        """The number of facts and types."""
        return int(self.carriers.offsets[len(self.steps.values)]) // 2

    @property
    def type_step(self) -> int:
        """The step from a node to its classes."""
        return self.n_steps - 2

    def trait(self, step: int, value: int) -> int:
        """The trait of having a step to a node, or to any. `NONE` if no node has it."""
        if value == NONE:
            return len(self.steps.values) + step
        places = np.flatnonzero(self.steps.row(value) == step ^ 1)
        return int(self.steps.offsets[value] + places[0]) if len(places) else NONE

    def reached(self, node: int, step: int) -> Int32:
        """The nodes that a step reaches from a node, ascending."""
        trait = self.trait(step ^ 1, node)
        return self.carriers.values[:0] if trait == NONE else self.carriers.row(trait)

    def holders(self, step: int) -> Int32:
        """The nodes that have a step, ascending."""
        return self.carriers.row(self.trait(step, NONE))

    def natural_step(self, forwards: int) -> int:
        """The way to tell a property's rules: forwards, unless most subjects have many objects."""
        objects = self.holders(forwards ^ 1)
        is_one_to_many = len(objects) > 2 * len(self.holders(forwards))
        return forwards ^ 1 if is_one_to_many and not self.is_value[objects].any() else forwards

    def first_reached(self, nodes: Int32, steps: Int32) -> Int32:
        """The first node that each step reaches from each node, or `NONE`."""
        keys = self.steps.pair_keys
        wanted = nodes.astype(np.int64) << 32 | steps
        places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        return np.where(
            keys[places] == wanted, self.carriers.values[self.carriers.offsets[places]], NONE
        )

    def rows(self, step: int) -> Ragged:
        """For each node, those that a step reaches from it."""
        reached = self.carriers.take(np.flatnonzero(self.steps.values == step))
        lengths = np.zeros(self.n_nodes, np.int64)
        lengths[self.holders(step)] = reached.lengths
        return Ragged(offsets_of(lengths), reached.values)


def shares_of(rows: Ragged) -> Float64:
    """For each node, the share of a step's holders that it is reached from."""
    n_holders = max(int(np.count_nonzero(rows.lengths)), 1)
    return np.bincount(rows.values, minlength=rows.n_rows) / n_holders


def _memberships(graph: Graph) -> tuple[Int32, Int32]:
    """The pairs of a node and a class of it, but for the classes that only stand in for a type."""
    schema = graph.schema
    is_telling = ~schema.classes.text.is_in([THING, *EMPTY_TYPES]).to_numpy()
    is_telling &= schema.named_after < 0
    classes = schema.memberships.keep(is_telling[schema.memberships.values]).take(schema.kinds)
    classes = classes.keep(graph.forms[classes.row_indices] != Form.VALUE)
    return classes.row_indices, classes.values


@inlined
def reached_by(links: Links, node: int, step: int) -> tuple[int, int]:
    """Where in `carriers.values` the nodes lie that a step reaches from a node."""
    low = links.steps.offsets[node]
    span = links.steps.offsets[node + 1] - low
    while span > 1:
        half = span >> 1
        low += half * (links.steps.values[low + half] <= step)
        span -= half
    if span == 0 or links.steps.values[low] != step:
        return 0, 0
    return links.carriers.offsets[low], links.carriers.offsets[low + 1]
