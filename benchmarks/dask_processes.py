"""A Dask scheduler and workers as processes on loopback, for the benchmark and the tests."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
_SECONDS_TO_START = 60


@contextmanager
def dask_processes(folder, n_workers):
    """The scheduler's address, and the workers' processes. Each has one thread."""
    from distributed import Client

    threads = dict.fromkeys(("NUMBA_NUM_THREADS", "POLARS_MAX_THREADS", "OMP_NUM_THREADS"), "1")
    found = folder / "scheduler.json"
    # A killed scheduler leaves its address behind.
    found.unlink(missing_ok=True)
    with ExitStack() as stack:
        log = stack.enter_context((folder / "dask.log").open("w"))

        def start(*words):
            line = [sys.executable, "-m", "dask", *words, *_LOOPBACK, "--scheduler-file", found]
            process = subprocess.Popen(line, env=os.environ | threads, stdout=log, stderr=log)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        options = ["--nthreads", "1", "--no-nanny", "--local-directory", folder]
        workers = [start("worker", *options) for _ in range(n_workers)]
        deadline = time.monotonic() + _SECONDS_TO_START
        while not (found.exists() and found.read_text().endswith("}")):
            if time.monotonic() > deadline:
                raise TimeoutError(f"The scheduler did not start. See {log.name}.")
            time.sleep(0.1)
        address = json.loads(found.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(n_workers, _SECONDS_TO_START)
        yield address, workers
