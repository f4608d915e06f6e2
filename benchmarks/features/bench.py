"""A feature's ways of being called, and the data, models and server of one size."""

from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import dataset, matrix
from peers import pyfim_input
from scipy.sparse import csr_matrix
from server_process import Served

import kgmotif as km
from kgmotif.recommend.registry import model_named

DATASETS = {"small": "ml-small-lean", "large": "ml-1m-lean"}


class Feature(NamedTuple):
    """A row of the timings: one job through each interface that has it, and its yardstick.

    `yardstick` names a peer that does the same job, or a floor: a part that no one can skip.
    `theirs` runs it. `around_theirs` gives a context that it needs, entered outside its time.
    """

    name: str
    yardstick: str
    theirs: Callable
    python: Callable | None = None
    command: Callable | None = None
    http: Callable | None = None
    around_theirs: Callable = nullcontext


@dataclass(frozen=True, eq=False)
class Bench:
    """The data, the model files and the server of one size, each made when it is first needed."""

    size: str
    folder: Path
    stack: ExitStack

    def pick(self, small, large):
        return small if self.size == "small" else large

    @property
    def description(self):
        return dataset(DATASETS[self.size])

    @cached_property
    def data(self):
        return km.Dataset.read(self.description)

    @cached_property
    def events(self):
        return csr_matrix(matrix(self.data.interactions.histories, len(self.data.items)))

    @cached_property
    def transactions(self):
        return pyfim_input(self.data)

    def model_path(self, name):
        return self.folder / f"{name}.kgm"

    def model_file(self, name="taste"):
        """The path of a fitted model. It is fitted now, unless the timing of `fit` has left it."""
        path = self.model_path(name)
        if not path.exists():
            model_named(name).fit(self.data).save(path)
        return path

    def store(self, name):
        """The path of a store. Beside the models, the commands that are timed would read it."""
        (self.folder / "stores").mkdir(exist_ok=True)
        return self.folder / "stores" / f"{name}.sqlite"

    @cached_property
    def client(self):
        options = ["--workers", 1, "--store", self.store("http")]
        server = self.stack.enter_context(Served(self.model_file(), *options))
        return self.stack.enter_context(server.client())

    def ask(self, path, body=None, *, method=None):
        """Send a request to the server, and check that it succeeds."""
        request = (method or ("POST" if body else "GET"), path, body)
        try:
            status, answer = self.client.ask(*request, parse=False)
        except ConnectionError:
            # The server closes a connection that waits while commands are timed.
            self.client.close()
            status, answer = self.client.ask(*request, parse=False)
        assert status < 300, answer

    def in_turn(self, function):
        """Wrap a function so that each call gives it the index of another user.

        Every interface gets the same users, in the same order.
        """
        users = iter(np.resize(np.random.default_rng(0).permutation(len(self.data.users)), 10_000))
        return lambda: function(int(next(users)))
