"""Events that platforms send: verified, stored, and handled at least once."""

from hub.webhooks.events import Handler, Job, Received

__all__ = ["Handler", "Job", "Received"]
