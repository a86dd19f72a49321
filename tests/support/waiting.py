"""Waiting for what another task or process brings about."""

import asyncio
import inspect
import time

PATIENCE = 180


async def eventually(look):
    """What a function, plain or async, gives once that is true."""
    async with asyncio.timeout(PATIENCE):
        while not (found := await seen if inspect.isawaitable(seen := look()) else seen):
            await asyncio.sleep(0.02)
    return found


def wait_for(look):
    """The same for a test that is not async."""
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.05)
    return found
