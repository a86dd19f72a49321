"""Each plugin's `Receiver`, made when it is first needed."""

import functools
import pkgutil
from collections.abc import Mapping
from typing import Any

from hub.base import json
from hub.base.json import Json
from hub.sdk.announcements import Announcer
from hub.sdk.connector import Connector
from hub.sdk.conversations import Conversations
from hub.sdk.webhooks import Delivery, Receiver


def receiver_of(connector: Connector) -> Receiver | None:
    """The plugin's receiver of webhooks, if it has one."""
    return _made(connector.webhook) if connector.webhook else None


def conversations_of(connector: Connector) -> Conversations:
    """What the plugin tells of its people and threads. By default that is what its events say."""
    declared = (receiver_of(connector) or Receiver).conversations
    return _made(declared) if declared else Conversations()


def announcer_of(connector: Connector) -> Announcer | None:
    """How the plugin announces waiting writes, if it can."""
    declared = (receiver_of(connector) or Receiver).announcer
    return _made(declared) if declared else None


def unsigned(payload: Json, headers: Mapping[str, str], now: float) -> Delivery:
    """A payload that has come by another way than a webhook, in the form that receivers read."""
    return Delivery(headers=headers, body=json.encode(payload), now=now, find_key=_no_key)


async def _no_key(url: str, id: str) -> None:
    return None


@functools.cache
def _made(declared: str) -> Any:
    return pkgutil.resolve_name(declared)()
