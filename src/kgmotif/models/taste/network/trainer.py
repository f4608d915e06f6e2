"""The loop of training: for each step of each epoch, the gradients and then an update."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from kgmotif import progress
from kgmotif.compiled import one_blas_thread, thread_count
from kgmotif.models.taste.network.batches import Batches
from kgmotif.models.taste.network.config import TrainingConfig
from kgmotif.models.taste.network.model import NextItemNetwork, Run, Tasks
from kgmotif.models.taste.network.optimizer import AdamW, RowGradient
from kgmotif.models.taste.network.steps import TrainingStep

# Below this many events a step, handing work to threads costs more than it saves.
_LEAST_THREADED_BATCH = 512


def in_turn(tasks: Tasks) -> list[Any]:
    """Run the tasks on this thread."""
    return [task() for task in tasks]


class Trainer:
    """A network and its optimiser. Training may pause between epochs, and go on with new events."""

    def __init__(self, network: NextItemNetwork, config: TrainingConfig) -> None:
        self.network = network
        self._config = config
        self._optimizer = AdamW(network.padded, config)

    def train(self, batches: Batches, epochs: range) -> None:
        """Run these of the config's epochs."""
        config = self._config
        n_helpers = thread_count() - 1 if config.batch >= _LEAST_THREADED_BATCH else 0
        with (
            ThreadPoolExecutor(max(n_helpers, 1)) as pool,
            one_blas_thread(),
            progress.task("Training", config.epochs) as advance,
        ):
            run = partial(_side_by_side, pool, n_helpers)
            advance(epochs.start)
            for epoch in epochs:
                steps = self._steps(batches, epoch)
                coming = next(steps, None)
                while coming is not None:
                    coming = self.step(*coming, run, partial(next, steps, None))
                advance(1)

    def step(
        self,
        step: TrainingStep,
        lr: float,
        run: Run = in_turn,
        meanwhile: Callable[[], Any] = tuple,
    ) -> Any:
        """Update every parameter from one batch. Give the result of a task that runs beside it."""
        gradients, result = self.network.gradients(step, run, meanwhile)
        run([partial(self._update, name, gradient, lr) for name, gradient in gradients])
        return result

    def _update(self, name: str, gradient: Callable[[], RowGradient], lr: float) -> None:
        config = self._config
        factors = {"match": config.match_lr_factor}
        factors |= dict.fromkeys(["down", "up"], config.mlp_lr_factor)
        weight_decay = 0.0 if name == "mixes" else config.weight_decay
        self._optimizer.step(name, gradient(), factors.get(name, 1.0) * lr, weight_decay)

    def _steps(self, batches: Batches, epoch: int) -> Iterator[tuple[TrainingStep, float]]:
        """Those of an epoch, each with its learning rate."""
        config = self._config
        for share_of_epoch, shards in batches.epoch():
            done = (epoch + share_of_epoch) / config.epochs
            factor = min(done / config.warm_up, (1 - done) / (1 - config.warm_up))
            yield self.network.step_of(shards), factor * config.learning_rate


def _side_by_side(pool: ThreadPoolExecutor, n_helpers: int, tasks: Tasks) -> list[Any]:
    """This thread takes tasks too. They are so short that `pool.map` would mostly wake threads."""
    results: list[Any] = [None] * len(tasks)
    n_helpers = min(n_helpers, len(tasks) - 1)
    # Each thread ends at one of the marks that follow the tasks.
    waiting = deque([*range(len(tasks)), *[-1] * (n_helpers + 1)])

    def work() -> None:
        for number in iter(waiting.popleft, -1):
            results[number] = tasks[number]()

    helpers = [pool.submit(work) for _ in range(n_helpers)]
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results
