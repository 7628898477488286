"""The state of one API process: the keys, and each owner's lanes onto the threads."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from typing import NamedTuple, TypeVar

from anyio import CapacityLimiter, to_thread
from sqlalchemy import Connection, Engine

from shapegram.app.backend import Backend
from shapegram.app.http.rates import RateLimit
from shapegram.app.refusals import Overloaded
from shapegram.app.store import keys
from shapegram.work import thread_count

Result = TypeVar("Result")


class Keyring:
    """Requests that arrive together share one read, which starts after all of them, so a flood costs few queries."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._reading = asyncio.Lock()
        self._next: asyncio.Task[keys.Owners] | None = None

    async def owners(self) -> keys.Owners:
        self._next = self._next or asyncio.create_task(self._read_in_turn())
        return await asyncio.shield(self._next)

    async def _read_in_turn(self) -> keys.Owners:
        async with self._reading:
            self._next = None
            return await to_thread.run_sync(self._read)

    def _read(self) -> keys.Owners:
        with self._engine.connect() as db:
            return keys.owners(db)


class Lane:
    """One owner's way onto shared threads. A short line may wait for them, and the rest is turned away."""

    def __init__(self, threads: CapacityLimiter, max_waiting: int) -> None:
        self._threads = threads
        # Only the head of each owner's line joins the shared one, so that a flood from one delays the others little.
        self._head = CapacityLimiter(threads.total_tokens)
        self._room = threads.total_tokens + max_waiting
        self._inside = 0

    def require_room(self) -> None:
        if self._inside >= self._room:
            raise Overloaded("the service is busy; try again in a moment")

    async def run(self, work: Callable[[], Result]) -> Result:
        self.require_room()
        return await self._in_turn(work)

    async def stream(self, blocks: Iterator[bytes]) -> AsyncIterator[bytes]:
        """Each block takes its own turn, so that a slow reader holds no thread. What has begun is not turned away."""
        while block := await self._in_turn(lambda: next(blocks, b"")):
            yield block

    async def _in_turn(self, work: Callable[[], Result]) -> Result:
        self._inside += 1
        try:
            async with self._head:
                return await to_thread.run_sync(work, limiter=self._threads)
        finally:
            self._inside -= 1


class OwnerLanes(NamedTuple):
    """Apart, so that a curve does not wait behind a photograph, nor either behind a large upload."""

    curves: Lane
    photographs: Lane
    bulk: Lane


class Service:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.warm = False
        self.stopping = False
        self.keyring = Keyring(backend.engine)
        self.rate_limit = RateLimit(backend.settings.key_rate)
        self._threads = [CapacityLimiter(max(thread_count(), 2)) for _ in OwnerLanes._fields]
        self._lanes: dict[int, OwnerLanes] = {}

    def lanes(self, owner: int) -> OwnerLanes:
        if owner not in self._lanes:
            self._lanes[owner] = OwnerLanes(
                *(Lane(threads, self.backend.settings.max_waiting) for threads in self._threads)
            )
        return self._lanes[owner]

    async def query(self, read: Callable[[Connection], Result]) -> Result:
        """Run a quick transaction off the event loop."""

        def connected() -> Result:
            with self.backend.engine.begin() as db:
                return read(db)

        return await to_thread.run_sync(connected)
