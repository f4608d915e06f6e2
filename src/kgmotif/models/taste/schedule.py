"""How long and how hard to train, from the size and the density of the data."""

from dataclasses import dataclass, replace

import numpy as np

from kgmotif.arrays import Float64


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    negatives: int
    learning_rate: float
    dropout: float
    weight_decay: float
    blend_width: int

    @classmethod
    def suited_to(cls, counts: Float64, **given: float | None) -> "Schedule":
        """Fewer passes over more events, and a plainer model where events are scarce.

        `counts` are the items' events. Settings that are `given` stay as they are.
        """
        n_events = int(counts.sum())
        density = np.log(n_events / np.count_nonzero(counts))
        by_density = np.interp(density, np.log([10, 250]), [1, 0])
        by_size, smallness = (
            np.interp(np.log10(n_events), ends, [1, 0]) for ends in ([5, 6], [4, 5])
        )
        scarcity = float(max(by_density, by_size))
        suited = cls(
            epochs=int(np.clip(10_500 / np.sqrt(n_events), 4, 20)),
            batch=int(np.clip(n_events // 50, 256, 4096)),
            negatives=1024 if scarcity < 0.5 else 256,
            learning_rate=0.014 - 0.006 * scarcity,
            dropout=0.1 + 0.4 * scarcity + 0.1 * float(smallness),
            weight_decay=0.1 + 0.2 * scarcity + 0.5 * float(smallness),
            blend_width=128 if scarcity < 0.5 else 0,
        )
        return replace(suited, **{k: v for k, v in given.items() if v is not None})  # type: ignore[arg-type]
