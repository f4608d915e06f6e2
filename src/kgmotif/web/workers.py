"""Processes that are started again when they end, and that end with their parent.

uvicorn's own workers were tried, and had two faults. They share one socket, on which one of two
workers accepted all 16 of a client's connections in 20 of 30 trials. And they outlive a parent that
is killed. Its supervisor has no setting for either.
"""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess

_FIRST_PAUSE = 1
_LONGEST_PAUSE = 60

log = logging.getLogger(__name__)


class Worker:
    """Runs `job` in a process. Make it on the main thread.

    Args:
        job: What the process does. It must be picklable.
        is_wanted: Asked before a restart. A signal to the whole group ends the workers first.
    """

    def __init__(self, job: Callable[[], None], is_wanted: Callable[[], bool]) -> None:
        self._job = job
        self._is_wanted = is_wanted
        self._is_over = threading.Event()
        # The process inherits this, so that Ctrl-C does not break it off while it loads.
        on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
        self.process = self._started()
        signal.signal(signal.SIGINT, on_interrupt)
        self._watcher = threading.Thread(target=self._keep_running, daemon=True)
        self._watcher.start()

    def stop(self) -> None:
        """Send SIGTERM, and wait for the end."""
        self._is_over.set()
        self.process.terminate()
        self._watcher.join()

    def _started(self) -> BaseProcess:
        process = multiprocessing.get_context("spawn").Process(target=_work, args=[self._job])
        process.start()
        return process

    def _keep_running(self) -> None:
        """Start the process again whenever it ends.

        Pauses double while it keeps failing, as each start costs the others time and memory.
        """
        pause = 0
        while True:
            start = time.monotonic()
            self.process.join()
            has_lasted = time.monotonic() - start > _LONGEST_PAUSE
            pause = min(2 * pause, _LONGEST_PAUSE) if pause and not has_lasted else _FIRST_PAUSE
            if self._is_over.wait(pause) or not self._is_wanted():
                return
            log.warning(f"A worker ended with code {self.process.exitcode}. Starting another.")
            self.process = self._started()
            # `stop` may have come meanwhile, and found the old process.
            if self._is_over.is_set():
                self.process.terminate()


def _work(job: Callable[[], None]) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(KeyboardInterrupt):
        job()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        os._exit(1)
