"""How long computations report, stop, resume and use every core."""

import functools
import itertools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Progress(Protocol):
    """Called at least once a second, from any thread. It cancels the work by raising."""

    def __call__(self, fraction: float, message: str, log_likelihood: float | None = None) -> None: ...


class Checkpoint(Protocol):
    """Where a computation keeps the state that it resumes from after a crash."""

    def load(self) -> bytes | None: ...

    def save(self, state: bytes) -> None: ...


def silent(fraction: float, message: str, log_likelihood: float | None = None) -> None:
    """The progress of work that nobody watches."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a step that takes the whole from `start` to `end`."""

    def report(fraction: float, message: str, log_likelihood: float | None = None) -> None:
        progress(start + fraction * (end - start), message, log_likelihood)

    return report


def thread_count() -> int:
    """SHAPEGRAM_THREADS, or else the cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(os.environ.get("SHAPEGRAM_THREADS") or cores)


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), thread_name_prefix="kernel")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Map in order on the kernel threads. A nested call runs in its caller's thread, so none can deadlock."""
    if len(items) < 2 or thread_count() == 1 or threading.current_thread().name.startswith("kernel"):
        return [function(item) for item in items]
    return list(_pool().map(function, items))


def reporting_map(
    function: Callable[[Item], Result], items: Sequence[Item], progress: Progress, message: str
) -> list[Result]:
    """As `parallel_map`, with a report, and so a chance to cancel, before each item."""

    started, in_order = itertools.count(), threading.Lock()

    def reported(item: Item) -> Result:
        with in_order:
            progress(next(started) / len(items), message)
        return function(item)

    return parallel_map(reported, items)


class _OneBlasThread:
    """While any block that enters it runs, BLAS has one thread. The last to leave restores what it had.

    The kernel threads already use every core, and BLAS's own would also change the last digits of a result.
    """

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0

    @functools.cached_property
    def _libraries(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit = self._libraries.limit(limits=1)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()
