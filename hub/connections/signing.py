"""Where a request gets its token."""

import asyncio

from hub.connections.connection import Connection
from hub.credentials import Credential
from hub.sdk import Token
from hub.transport.channel import Signature


class TokenSigner:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._tokens: dict[str | None, Credential | None] = {}

    async def sign(self, secret: str | None) -> Signature:
        connection = self._connection
        secret = connection.serving(secret)
        if secret not in self._tokens:
            self._tokens[secret] = await asyncio.to_thread(connection.secret, secret)
        credential = self._tokens[secret]
        if credential is None:
            if secret or connection.manifest.credential_required:
                raise connection.lacking(secret)
            return Signature({}, {}, "")
        token = Token(credential.value, credential.oauth)
        return Signature(connection.connector.auth.sign(token), {}, token.value)

    async def renew(self, secret: str | None, refused: Signature) -> bool:
        return False
