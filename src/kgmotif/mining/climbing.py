"""The kernel that climbs a ladder."""

import numpy as np

from kgmotif.arrays import Int32, Int64, Ragged
from kgmotif.compiled import kernel, with_room


@kernel
def reach(steps: Ragged, starts: Int32, limit: int, offsets: Int64) -> Int32:
    """A breadth-first search from each start, until more than `limit` vertices are reached."""
    last_start = np.zeros(len(steps.offsets), np.int32)
    reached = np.empty(0, np.int32)
    end = np.int64(0)
    for row in range(len(starts)):
        head = end
        reached = with_room(reached, int(end + 1))
        reached[end] = starts[row]
        last_start[starts[row]] = row + 1
        end += 1
        while head < end:
            vertex = reached[head]
            head += 1
            first = steps.offsets[vertex]
            stop = steps.offsets[vertex + 1]
            reached = with_room(reached, end + stop - first)
            for step in range(first, stop):
                above = steps.values[step]
                if last_start[above] <= row:
                    last_start[above] = row + 1
                    reached[end] = above
                    end += 1
        offsets[row + 1] = end
        if end > limit:
            break
    return reached[:end]
