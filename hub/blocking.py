"""`BlockingHub`: the same hub for scripts and notebooks, on an event loop of its own."""

import contextlib
import functools
import inspect
from collections.abc import AsyncGenerator, Iterator
from contextlib import AbstractContextManager
from typing import Any

from anyio.from_thread import BlockingPortal, start_blocking_portal

from hub.core import Hub

_END = object()


class BlockingHub:
    """Has `Hub`'s methods without `await`. It works inside a running loop and across threads."""

    def __init__(self, target: Any, portal: BlockingPortal) -> None:
        self._target = target
        self._portal = portal

    @classmethod
    def open(cls, *args: Any, **kwargs: Any) -> AbstractContextManager["BlockingHub"]:
        """Takes what `Hub.open` does."""
        return cls._on_a_loop(Hub.open(*args, **kwargs))

    @classmethod
    def connect(cls, *args: Any, **kwargs: Any) -> AbstractContextManager["BlockingHub"]:
        """Takes what `Hub.connect` does."""
        return cls._on_a_loop(Hub.connect(*args, **kwargs))

    @classmethod
    @contextlib.contextmanager
    def _on_a_loop(cls, opening: Any) -> Iterator["BlockingHub"]:
        with start_blocking_portal() as portal, portal.wrap_async_context_manager(opening) as hub:
            yield cls(hub, portal)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._target, name)
        if not inspect.ismethod(found):
            return self._adapt(found)

        @functools.wraps(found)
        def blocking(*args: Any, **kwargs: Any) -> Any:
            return self._adapt(self._portal.call(functools.partial(found, *args, **kwargs)))

        return blocking

    def _adapt(self, value: Any) -> Any:
        """Streams become iterators, and the hub's parts block as it does."""
        if inspect.isasyncgen(value):
            return self._iterate(value)
        methods = vars(type(value)).values()
        if any(map(inspect.iscoroutinefunction, methods)):
            return BlockingHub(value, self._portal)
        return value

    def _iterate(self, stream: AsyncGenerator[Any, Any]) -> Iterator[Any]:
        try:
            while (item := self._portal.call(anext, stream, _END)) is not _END:
                yield item
        finally:
            with contextlib.suppress(RuntimeError):  # The hub may have closed first.
                self._portal.call(stream.aclose)
