"""Following cursors, the same for a hub here and one on a server."""

import abc
from collections.abc import AsyncIterator, Mapping

from hub.base.json import Json
from hub.calls.result import ToolResult


class Paging(abc.ABC):
    @abc.abstractmethod
    async def call(
        self,
        tool: str,
        args: Mapping[str, Json] | str | None = None,
        *,
        raw: bool = False,
        for_agent: bool = False,
    ) -> ToolResult: ...

    async def more(self, cursor: str, *, for_agent: bool = False) -> ToolResult:
        """The next part of a result."""
        return await self.call("hub_more", {"cursor": cursor}, for_agent=for_agent)

    async def iterate(
        self, tool: str, args: Mapping[str, Json] | None = None, *, raw: bool = False
    ) -> AsyncIterator[Json]:
        """Each item of a list, fetching pages as they are needed. A failure is raised."""
        result = await self.call(tool, args, raw=raw)
        while True:
            data = result.unwrap()
            for item in data if isinstance(data, list) else [data]:
                yield item
            if not result.next:
                return
            result = await self.more(result.next)
