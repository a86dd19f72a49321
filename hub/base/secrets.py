"""Keeps every secret that this process has seen out of what it says."""

from hub.base import json
from hub.base.json import Json

MASK = "[redacted]"
SHORTEST = 8
"""Anything shorter is a placeholder, and masking it would garble ordinary words."""

_known: frozenset[str] = frozenset()


def remember(secret: str | None) -> None:
    """Mask this value from now on."""
    global _known
    if secret and len(secret) >= SHORTEST and secret not in _known:
        _known |= {secret, json.dumps(secret)[1:-1]}


def redact(text: str) -> str:
    for secret in sorted((s for s in _known if s in text), key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text


def redact_json(value: Json) -> Json:
    text = json.dumps(value)
    masked = redact(text)
    return value if masked == text else json.loads(masked)
