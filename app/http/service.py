"""The state of one API process."""

import time
from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from sqlalchemy import Connection

from app.backend import Backend
from app.errors import Overloaded, TooMany
from app.store import keys
from vision.work import thread_count

Result = TypeVar("Result")
BURST_SECONDS = 2


class Lane:
    """Threads for work that is answered at once. A short line may wait for them, and the rest is turned away."""

    def __init__(self, threads: int, max_waiting: int) -> None:
        self._limiter = CapacityLimiter(threads)
        self._room = threads + max_waiting
        self._inside = 0

    def require_room(self) -> None:
        if self._inside >= self._room:
            raise Overloaded("the service is busy; try again in a moment")

    async def run(self, work: Callable[[], Result]) -> Result:
        self.require_room()
        self._inside += 1
        try:
            return await to_thread.run_sync(work, limiter=self._limiter)
        finally:
            self._inside -= 1


class RateLimit:
    """A token bucket for each key."""

    def __init__(self, per_second: float) -> None:
        self._rate = per_second
        self._burst = max(BURST_SECONDS * per_second, 1)
        self._buckets: dict[int, tuple[float, float]] = {}

    def spend(self, owner: int) -> None:
        now = time.monotonic()
        tokens, then = self._buckets.get(owner, (self._burst, now))
        tokens = min(tokens + (now - then) * self._rate, self._burst)
        if tokens < 1:
            raise TooMany(f"this key is past its limit of {self._rate:g} requests a second; slow down")
        self._buckets[owner] = tokens - 1, now


class Service:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.warm = False
        self.stopping = False
        self.rate_limit = RateLimit(backend.settings.key_rate)
        # Three lanes, so that a curve does not wait behind a photograph, nor either behind a large upload.
        self.curves, self.photographs, self.bulk = (
            Lane(max(thread_count(), 2), backend.settings.max_waiting) for _ in range(3)
        )
        self._keyed = False

    async def query(self, read: Callable[[Connection], Result]) -> Result:
        """Run a quick transaction off the event loop."""

        def connected() -> Result:
            with self.backend.engine.begin() as db:
                return read(db)

        return await to_thread.run_sync(connected)

    async def has_keys(self) -> bool:
        """The first key may be made at any moment, and there is never again none."""
        self._keyed = self._keyed or await self.query(keys.any_exist)
        return self._keyed
