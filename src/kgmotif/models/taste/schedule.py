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
        """Fewer passes over more events, and a plainer model the fewer events an item has.

        `counts` are the items' events. Settings that are `given` stay as they are.
        """
        n_events = int(counts.sum())
        density = np.log(n_events / np.count_nonzero(counts))
        sparsity = float(np.interp(density, np.log([10, 250]), [1, 0]))
        suited = cls(
            epochs=int(np.clip(13_000 / np.sqrt(n_events), 4, 20)),
            batch=int(np.clip(n_events // 50, 256, 4096)),
            negatives=512 if sparsity < 0.5 else 256,
            learning_rate=0.014 - 0.006 * sparsity,
            dropout=0.1 + 0.4 * sparsity,
            weight_decay=0.1 + 0.2 * sparsity,
            blend_width=128 if sparsity < 0.5 else 0,
        )
        return replace(suited, **{k: v for k, v in given.items() if v is not None})  # type: ignore[arg-type]
