"""The loop of training: for each step of each epoch, the gradients and then an update."""

from concurrent.futures import ThreadPoolExecutor

from kgmotif import progress
from kgmotif.compiled import one_blas_thread, thread_count
from kgmotif.models.taste.network.batches import SHARDS, Batches, Shard
from kgmotif.models.taste.network.config import TrainingConfig
from kgmotif.models.taste.network.model import Map, NextItemNetwork
from kgmotif.models.taste.network.optimizer import AdamW

# Below this many events a step, handing work to threads costs more than it saves.
_LEAST_THREADED_BATCH = 512


class Trainer:
    """A network and its optimiser. Training may pause between epochs, and go on with new events."""

    def __init__(self, network: NextItemNetwork, config: TrainingConfig) -> None:
        self.network = network
        self._config = config
        self._optimizer = AdamW(network.parameters, config)

    def train(self, batches: Batches, epochs: range) -> None:
        """Run these of the config's epochs."""
        config = self._config
        is_threaded = config.batch >= _LEAST_THREADED_BATCH and thread_count() > 1
        with (
            ThreadPoolExecutor(SHARDS) as pool,
            one_blas_thread(),
            progress.task("Training", config.epochs) as advance,
        ):
            advance(epochs.start)
            for epoch in epochs:
                for share_of_epoch, shards in batches.epoch():
                    lr = self._learning_rate((epoch + share_of_epoch) / config.epochs)
                    self.step(shards, lr, pool.map if is_threaded else map)
                advance(1)

    def step(self, shards: list[Shard], lr: float, map_: Map = map) -> None:
        """Update every parameter from one batch."""
        _, gradients = self.network.gradients(shards, map_)
        weight_decay = self._config.weight_decay

        def update_table(name: str) -> None:
            factor = self._config.match_lr_factor if name == "match" else 1.0
            self._optimizer.step(name, gradients[name], factor * lr, weight_decay)

        list(map_(update_table, ["inputs", "outputs", "match"]))
        self._optimizer.step("mixes", gradients["mixes"], lr, weight_decay=0.0)
        for name in ("down", "up"):
            self._optimizer.step(
                name, gradients[name], self._config.mlp_lr_factor * lr, weight_decay
            )

    def _learning_rate(self, share_done: float) -> float:
        warm_up = self._config.warm_up
        factor = min(share_done / warm_up, (1 - share_done) / (1 - warm_up))
        return factor * self._config.learning_rate
