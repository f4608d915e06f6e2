"""The types of arc in the units, and the support of each: the frequent one-edge patterns."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Int32, Ragged
from kgmotif.compiled import kernel
from kgmotif.mining.graphs import Graphs

# Columns of the table of types.
_TAIL, _CODE, _HEAD, _COUNT, _LAST_UNIT = range(5)


class ArcTypes(NamedTuple):
    """The distinct types of arc. A type is the two labels that an arc joins, and its code.

    Attributes:
        of_arcs: Each arc's type. The other fields are by type.
        tails: The label that it leaves.
        codes: Its property and direction, as in `Graphs`.
        heads: The label that it reaches.
        counts: The number of units that hold such an arc.
        rivals: The types that no pattern is to have beside it at one node, if there are any.
    """

    of_arcs: Int32
    tails: Int32
    codes: Int32
    heads: Int32
    counts: Int32
    rivals: Ragged | None = None

    @staticmethod
    def of(units: Graphs) -> "ArcTypes":
        """Number the types in the order in which they appear, and count their units."""
        n_slots = 1 << (2 * len(units.codes)).bit_length()
        of_arcs, table = _number_types(units, n_slots)
        return ArcTypes(
            of_arcs=of_arcs,
            tails=table[:, _TAIL].copy(),
            codes=table[:, _CODE].copy(),
            heads=table[:, _HEAD].copy(),
            counts=table[:, _COUNT].copy(),
        )


@kernel
def _number_types(units: Graphs, n_slots: int) -> tuple[Int32, Int32]:
    """Each arc's type, and a table with a row a type. `n_slots` is a power of two."""
    # A hash table with linear probing. A slot holds a row plus 1, or 0 if it is empty.
    slots = np.zeros(n_slots, np.int32)
    of_arcs = np.empty(len(units.codes), np.int32)
    table = np.empty((len(of_arcs), 5), np.int32)
    n_types = 0
    for unit in range(len(units.node_offsets) - 1):
        for node in range(units.node_offsets[unit], units.node_offsets[unit + 1]):
            for arc in range(units.arc_offsets[node], units.arc_offsets[node + 1]):
                tail = units.labels[node]
                code = units.codes[arc]
                head = units.labels[units.neighbours[arc]]
                key = (int(tail) * 1_000_003 + int(code)) * 998_244_353 + int(head)
                slot = (key * 2_654_435_761) >> 16
                while True:
                    slot = (slot + 1) & (n_slots - 1)
                    row = slots[slot] - 1
                    if row < 0:
                        row = n_types
                        n_types += 1
                        slots[slot] = row + 1
                        table[row, _TAIL] = tail
                        table[row, _CODE] = code
                        table[row, _HEAD] = head
                        table[row, _COUNT] = 0
                        table[row, _LAST_UNIT] = -1
                    if (
                        table[row, _TAIL] == tail
                        and table[row, _CODE] == code
                        and table[row, _HEAD] == head
                    ):
                        break
                table[row, _COUNT] += table[row, _LAST_UNIT] != unit
                table[row, _LAST_UNIT] = unit
                of_arcs[arc] = row
    return of_arcs, table[:n_types]
