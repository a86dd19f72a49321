"""An OpenAI-compatible server on loopback that says what a test tells it to.

model.says(Call("tool", number=1), "Done.")     # one reply a request; the last one repeats
model.says(["Let me look.", Call("a"), Call("b")], lambda messages: messages[-1]["content"])
"""

import itertools
import threading
from dataclasses import dataclass

from hub.base import json
from hub.testing import Answer

KEY = "model-key-0123456789"


class Call:
    def __init__(self, tool, /, **args):
        self.tool, self.args = tool, args


@dataclass
class Broken:
    """Some text, and then an error in the stream."""

    text: str


class Model:
    def __init__(self, upstream):
        self.upstream = upstream
        self.gate = threading.Event()
        self.agent = {"model": "scripted", "baseUrl": f"{upstream.url}/v1", "apiKey": KEY}
        self._ids = itertools.count(1)

    def says(self, *replies):
        route = self.upstream.post("/v1/chat/completions")
        for reply in replies:
            route.handles(lambda request, reply=reply: self._answer(reply, request))

    def after_gate(self, reply):
        """A reply that is held back until `gate` is set."""
        return lambda messages: Answer(**vars(self._streamed(reply)) | {"until": self.gate})

    @property
    def requests(self):
        return [request.json for request in self.upstream.requests]

    @property
    def heard(self):
        """The last request's messages after the instructions, as (role, text)."""
        return [(each["role"], each["content"]) for each in self.requests[-1]["messages"][1:]]

    @property
    def offered(self):
        return {tool["function"]["name"] for tool in self.requests[-1]["tools"]}

    def _answer(self, reply, request):
        if callable(reply):
            reply = reply(request.json["messages"])
        return reply if isinstance(reply, Answer) else self._streamed(reply)

    def _streamed(self, reply):
        parts = reply if isinstance(reply, list) else [reply]
        chunks = [_chunk(d) for index, part in enumerate(parts) for d in self._deltas(index, part)]
        if isinstance(reply, Broken):
            chunks.append({"error": {"message": "The server fell over.", "type": "server_error"}})
        else:
            usage = {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100}
            finish = "tool_calls" if isinstance(parts[-1], Call) else "stop"
            chunks.append(_chunk({}, finish) | {"usage": usage})
        text = "".join(f"data: {line}\n\n" for line in [*map(json.dumps, chunks), "[DONE]"])
        return Answer(text=text, headers={"content-type": "text/event-stream"})

    def _deltas(self, index, part):
        if isinstance(part, Call):
            function = {"name": part.tool, "arguments": json.dumps(part.args)}
            call = {"index": index, "id": f"call_{next(self._ids)}", "type": "function"}
            return [{"tool_calls": [call | {"function": function}]}]
        text = part.text if isinstance(part, Broken) else part
        return [{"content": text[start : start + 8]} for start in range(0, len(text), 8)]


def _chunk(delta, finish=None):
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    head = {"id": "reply", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    return head | {"choices": choices}


def github(operation, /, **args):
    """A call in the sandbox's repository, unless the arguments name another."""
    return Call(f"github_github_{operation}", **{"owner": "acme", "repo": "site"} | args)
