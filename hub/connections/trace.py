"""A read that is being tested: it asks the service afresh, within limits, and all is recorded."""

import contextlib
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from hub.base.errors import HubError, RateLimited, ToolError
from hub.sdk import Reply, Request
from hub.sdk.views import Viewed, viewed

WITHHELD = "withheld"
"""The code of the error for a step that a traced read is not allowed to take."""
DEFAULT_LIMIT = 40
"""Requests against a quota that has no limit of its own."""
SCARCE_LIMIT = 3
"""What a lower limit is raised to, if the user asks for scarce reads."""


@dataclass
class Allowance:
    """What the traced reads of one connector share."""

    folder: Path
    """Stands in for the connector's cache folder. It starts empty, and is deleted afterwards."""
    limits: Mapping[str, int]
    scarce: bool
    spent: Counter[str] = field(default_factory=Counter)

    def spend(self, quota: str) -> None:
        """Count a request, or raise if that would be too many. A list then ends at that page."""
        matching = (n for pattern, n in self.limits.items() if fnmatchcase(quota, pattern))
        limit = next(matching, DEFAULT_LIMIT)
        if self.scarce:
            limit = max(limit, SCARCE_LIMIT)
        if self.spent[quota] >= limit:
            if limit < SCARCE_LIMIT:
                hint = "Add --scarce to try it."
                raise RateLimited("It has a very low rate limit.", hint=hint, code=WITHHELD)
            raise RateLimited("The check has used its share of that rate limit.", code=WITHHELD)
        self.spent[quota] += 1


@dataclass
class TracedRequest:
    """A request, with its path as a template, and how it went."""

    request: Request
    quota: str
    replies: list[Reply] = field(default_factory=list)
    """There are several after a redirect, a retry or an amended request."""
    error: HubError | None = None


@dataclass
class ReadTrace:
    """All that one read did."""

    allowance: Allowance
    requests: list[TracedRequest] = field(default_factory=list)
    viewed: list[Viewed] = field(default_factory=list)
    partial: list[HubError] = field(default_factory=list)
    """The failures of optional look-ups."""
    error: HubError | None = None

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        """Record the views that are applied within, and the error that ends it."""
        previous = viewed.set(self.viewed)
        try:
            yield
        except HubError as error:
            self.error = error
            raise
        finally:
            viewed.reset(previous)

    async def send(
        self, request: Request, quota: str, send: Callable[[Request], Awaitable[Reply]]
    ) -> Reply:
        """Send a request if the allowance covers it."""
        self.allowance.spend(quota)
        self.requests.append(traced := TracedRequest(request, quota))

        def amend(sent: Request, reply: Reply) -> Request | None:
            traced.replies.append(reply)  # This is shown every reply, refusals included.
            return request.amend(sent, reply) if request.amend else None

        try:
            return await send(replace(request, amend=amend))
        except HubError as error:
            traced.error = error
            raise

    def refuse_file(self) -> None:
        """Raise, since a test leaves nothing behind."""
        raise ToolError("It would save a file.", code=WITHHELD)
