"""A second process that compiles the kernels of reasons while the first demo is still training.

Numba compiles on one thread. The two processes share their work through its cache on disk.
"""

import gc
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
from numba.core import event

from kgmotif.compiled import thread_count
from kgmotif.example.films import example_dataset
from kgmotif.features.merits import FeatureMerits
from kgmotif.features.shared_patterns import MAX_FEATURES_A_PATTERN, PatternVocabulary
from kgmotif.models.item_knn import ItemKNNScorer
from kgmotif.recommend.builtin import ItemKNN


class _GatheringScorer(ItemKNNScorer):
    @cached_property
    def vocabulary(self) -> PatternVocabulary:
        features = self.features
        merits = FeatureMerits.of(features, np.ones(len(features)))
        return PatternVocabulary(
            features.shared_by_item, features.index, merits, MAX_FEATURES_A_PATTERN
        )


class QuickModel(ItemKNN):
    """A model with next to no training, whose reasons take the same kernels as those of `taste`."""

    scorer_class = _GatheringScorer


class _Starter(event.Listener):  # type: ignore[misc]
    """Starts the process when this one first has to compile, so never once all is cached."""

    process: subprocess.Popen[bytes] | None = None

    def on_start(self, _: event.Event) -> None:
        if self.process is None and thread_count() > 1:
            # If it fails, this process compiles those kernels itself.
            line = [sys.executable, "-P", "-m", __name__]
            self.process = subprocess.Popen(line, stderr=subprocess.DEVNULL)

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def compiling_reasons() -> Iterator[None]:
    """If the block compiles anything, the kernels of reasons are in the cache when it ends."""
    starter = _Starter()
    try:
        with event.install_listener("numba:compile", starter):
            yield
    except BaseException:
        # Or it would keep a core busy after the command has ended.
        if starter.process:
            starter.process.kill()
        raise
    finally:
        if starter.process:
            starter.process.wait()


if __name__ == "__main__":
    gc.disable()
    QuickModel().fit(example_dataset()).recommend("viewer-1")
