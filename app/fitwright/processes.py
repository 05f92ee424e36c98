"""Worker processes that yield to the server and never outlive their parent."""

import importlib
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

from pebble import ProcessPool

SPAWN = multiprocessing.get_context("spawn")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def exit_with_parent() -> None:
    parent = multiprocessing.parent_process()

    def watch() -> None:
        assert parent is not None
        parent.join()
        os._exit(1)

    if parent is not None:
        threading.Thread(target=watch, name="parent-watch", daemon=True).start()


def lower_priority(steps: int) -> None:
    if hasattr(os, "nice"):
        os.nice(steps)


class WorkerPool:
    """A process pool that cancels running calls, and starts afresh if a killed worker has broken it."""

    def __init__(self, size: int, niceness: int, preload: Sequence[str]) -> None:
        self.size = size
        self._setup = (niceness, preload)
        self._lock = threading.Lock()
        self._pool: ProcessPool | None = None

    def submit(self, call: Callable[[], Any], timeout: float | None = None) -> Future[Any]:
        return self.started().schedule(call, timeout=timeout)

    def started(self) -> ProcessPool:
        with self._lock:
            if self._pool is None or not self._pool.active:
                self.close()
                self._pool = ProcessPool(self.size, initializer=_prepare_worker, initargs=self._setup, context=SPAWN)
                self._pool.schedule(int)  # pebble starts its workers with the first call
            return self._pool

    def close(self) -> None:
        if self._pool is not None:
            self._pool.stop()
            self._pool.join(timeout=5)


def _prepare_worker(niceness: int, preload: Sequence[str]) -> None:
    exit_with_parent()
    lower_priority(niceness)
    # pebble's own handler is Python code, which would wait for a long native call to return.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for module in preload:
        importlib.import_module(module)
