"""What the hub remembers while a person's browser is away at a service's sign-in page."""

import asyncio
from dataclasses import dataclass
from secrets import token_urlsafe
from typing import Protocol
from urllib.parse import parse_qsl, urlsplit

from hub.accounts.records import Departure
from hub.base import json
from hub.base.errors import InvalidInput
from hub.base.json import Json
from hub.store import sign_ins
from hub.store.database import Database


class Cipher(Protocol):
    """What encrypts the secrets in the hub's database."""

    def encrypt(self, plain: bytes) -> str: ...

    def decrypt(self, encrypted: str) -> bytes | None: ...


@dataclass(frozen=True)
class PendingSignIns:
    """Each is found only by all of: its subject, its state, its redirect's path and its proof.

    The proof stays in the browser that began it, and is in no address. So neither the link to
    the service nor the link back from it is of any use elsewhere.
    """

    _database: Database
    _cipher: Cipher

    async def keep(self, subject: Json, started: Json, *, bound: bool) -> Departure:
        """`subject` says who signs in to what. Only one `bound` to a browser has a proof."""
        proof, redirect = token_urlsafe(32) if bound else None, started["redirect_uri"]
        digest = json.digest(subject, started["state"], urlsplit(redirect).path or "/", proof)
        # It holds the PKCE verifier. With its digest inside, a copy in another row opens nothing.
        sealed = await asyncio.to_thread(self._cipher.encrypt, json.encode([digest, started]))
        await sign_ins.put(self._database, digest, sealed)
        return Departure(started["url"], redirect, proof)

    async def take(self, subject: Json, address: str, proof: str | None) -> Json:
        """Use up the sign-in that an address answers."""
        try:
            parts = urlsplit(address.strip())
            state = dict(parse_qsl(parts.query)).get("state")
            digest = json.digest(subject, state, parts.path or "/", proof)
        except (ValueError, TypeError):
            digest = ""
        sealed = await sign_ins.take(self._database, digest)
        if sealed and (plain := await asyncio.to_thread(self._cipher.decrypt, sealed)):
            kept_as, started = json.loads(plain)
            if kept_as == digest:
                return started
        raise InvalidInput(
            "That address does not belong to a sign-in that you began. A sign-in works once, for "
            f"{sign_ins.LIFETIME // 60} minutes, and only where it was begun.",
            hint="Start again."
            if proof
            else "Copy all of the browser's address bar, or start again.",
        )
