"""Whether, and after how long, a failed request is sent again."""

import random

from hub.base.errors import HubError, NetworkError, RateLimited, Unavailable

BACKOFF = (0.1, 0.4, 1.2)
"""Seconds before each retry, where the service names no wait."""


def pause_before_retry(error: HubError, attempt: int, *, writes: bool) -> float | None:
    """None means never: the failure is lasting, or a write may already have landed."""
    if not isinstance(error, NetworkError | RateLimited) or attempt >= len(BACKOFF):
        return None
    if error.code == "certificate" or (writes and isinstance(error, Unavailable)):
        return None
    return max(error.retry_after or 0.0, BACKOFF[attempt] * random.uniform(0.75, 1.25))
