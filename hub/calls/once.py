"""Holds an idempotency key for the length of one attempt."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator

from hub.base.errors import Conflict, DeadlineExceeded, InvalidInput
from hub.calls.call import Call
from hub.store import Store
from hub.store.database import StoreError
from hub.store.keys import LEASE_SECONDS, Claim

LONGEST_KEY = 255
POLL_SECONDS = 0.05


@contextlib.asynccontextmanager
async def holding(call: Call, digest: str) -> AsyncIterator[Claim | None]:
    """Wait for the call's key, if it has one. A key under which nothing was sent is freed."""
    key, store = call.options.idempotency_key, call.connection.services.store
    if key is None:
        yield None
        return
    if not 0 < len(key) <= LONGEST_KEY:
        raise InvalidInput(f"An idempotency key has 1 to {LONGEST_KEY} characters.")
    claim = await _wait_for(call, key, digest)
    renewals = asyncio.create_task(_renew(store, claim))
    try:
        if claim.digest != digest:
            raise Conflict(
                "This idempotency key was used for a different call.", hint="Use a new key."
            )
        yield claim
    finally:
        renewals.cancel()
        with contextlib.suppress(StoreError):  # The lease then runs out by itself.
            await store.database.run(*claim.releasing())


async def _wait_for(call: Call, key: str, digest: str) -> Claim:
    keys = call.connection.services.store.keys
    deadline = time.monotonic() + call.connection.entry.timeout + LEASE_SECONDS
    while not (claim := await keys.claim(call.caller.user, key, digest, call.entry.id)):
        if time.monotonic() > deadline:
            raise DeadlineExceeded(
                "Another call with this idempotency key is still running.",
                hint="Repeat this call with the same key to get its result.",
            )
        await asyncio.sleep(POLL_SECONDS)
    return claim


async def _renew(store: Store, claim: Claim) -> None:
    while True:
        await asyncio.sleep(LEASE_SECONDS / 3)
        with contextlib.suppress(StoreError):
            await store.database.run(claim.renewing())
