"""The keys as the database has them now, so that a new or revoked key takes effect at once."""

import asyncio

from anyio import to_thread
from sqlalchemy import Engine

from shapegram.app.store import keys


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
