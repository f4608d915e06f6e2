"""What the peers share: the exported events, and early stopping. It needs only NumPy."""

import argparse
import time
from pathlib import Path

import numpy as np


def read_options(description, epochs, patience):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--epochs", type=int, default=epochs, help="At most this many.")
    parser.add_argument("--patience", type=int, default=patience)
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


class Validation:
    """Each user's last training event is held back, and ranked among all their unseen items."""

    def __init__(self, options):
        stored = np.load(options.folder / "events.npz")
        self.n_items = int(stored["n_items"])
        self.patience = options.patience
        self.histories = np.split(stored["values"].astype(np.int64), stored["offsets"][1:-1])
        self.earlier = [items[: max(len(items) - 1, 1)] for items in self.histories]
        self.curve = []

    def improves(self, scores):
        """Record an epoch's NDCG@10, from scores that know only the `earlier` events."""
        gains = []
        for row, items in zip(scores, self.histories, strict=True):
            if len(items) > 1:
                rank = 1 + (np.delete(row, items) >= row[items[-1]]).sum()
                gains.append((rank <= 10) / np.log2(rank + 1))
        self.curve.append(np.mean(gains))
        print(
            f"epoch {len(self.curve)}: validation NDCG@10 {self.curve[-1]:.4f}, "
            f"best at {self.best_epoch}, {time.process_time():.0f} CPU seconds",
            flush=True,
        )
        return self.best_epoch == len(self.curve)

    @property
    def best_epoch(self):
        return int(np.argmax(self.curve)) + 1

    @property
    def has_stalled(self):
        return len(self.curve) - self.best_epoch >= self.patience
