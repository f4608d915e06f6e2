"""The types of arc in the units, and how many units hold each."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Int32
from kgmotif.compiled import kernel
from kgmotif.mining.graphs import Graphs


class ArcTypes(NamedTuple):
    """A type is the label that an arc leaves, its code, and the label that it reaches.

    Attributes:
        of_arcs: Each arc's type. The other fields are by type.
        counts: The number of units that hold such an arc.
    """

    of_arcs: Int32
    tails: Int32
    codes: Int32
    heads: Int32
    counts: Int32

    @staticmethod
    def of(units: Graphs) -> "ArcTypes":
        of_arcs, table = _number(units, 1 << (2 * len(units.codes)).bit_length())
        return ArcTypes(of_arcs, *np.ascontiguousarray(table[:, :4].T))


@kernel
def _number(units: Graphs, n_slots: int) -> tuple[Int32, Int32]:
    """Number types as they appear. A row is tail, code, head, count and the last unit counted."""
    slots, of_arcs = np.zeros(n_slots, np.int32), np.empty(len(units.codes), np.int32)
    table, n_types = np.empty((len(of_arcs), 5), np.int32), 0
    for unit in range(len(units.node_offsets) - 1):
        for node in range(units.node_offsets[unit], units.node_offsets[unit + 1]):
            for arc in range(units.arc_offsets[node], units.arc_offsets[node + 1]):
                tail, code = units.labels[node], units.codes[arc]
                head = units.labels[units.neighbours[arc]]
                slot = ((tail * 1_000_003 + code) * 998_244_353 + head) * 2_654_435_761 >> 16
                while True:
                    slot = (slot + 1) & (n_slots - 1)
                    row = slots[slot] - 1
                    if row < 0:
                        row, slots[slot], n_types = n_types, n_types + 1, n_types + 1
                        table[row, 0], table[row, 1], table[row, 2] = tail, code, head
                        table[row, 3], table[row, 4] = 0, -1
                    if table[row, 0] == tail and table[row, 1] == code and table[row, 2] == head:
                        break
                table[row, 3] += table[row, 4] != unit
                of_arcs[arc], table[row, 4] = row, unit
    return of_arcs, table[:n_types]
