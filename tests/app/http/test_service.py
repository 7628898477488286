import asyncio
import threading
from functools import partial

import pytest
from anyio import CapacityLimiter

from shapegram.app.http.service import Lane
from shapegram.app.refusals import Overloaded


def test_one_owners_flood_neither_shuts_out_another_nor_goes_first():
    order, release = [], threading.Event()

    def work(name):
        release.wait()
        order.append(name)

    async def flood_and_call():
        threads = CapacityLimiter(1)
        flooded, quiet = Lane(threads, max_waiting=3), Lane(threads, max_waiting=3)
        calls = [asyncio.create_task(lane.run(partial(work, lane is quiet))) for lane in [flooded] * 4 + [quiet]]
        await asyncio.sleep(0.05)
        release.set()
        with pytest.raises(Overloaded):
            flooded.require_room()
        await asyncio.gather(*calls)

    asyncio.run(flood_and_call())
    assert order == [False, True, False, False, False]
