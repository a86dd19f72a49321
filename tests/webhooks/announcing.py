"""A Slack that keeps the messages posted to it, and reports clicks on their buttons.

Requests are checked against Slack's reference, and blocks by the models of its SDK.
"""

import itertools
import time
from copy import deepcopy
from urllib.parse import urlencode

from slack_sdk.models.blocks import Block

from hub.base import json
from tests.support import slack
from tests.webhooks.senders import SENDERS

SLACK = SENDERS["slack"]
ADA, BEN, EVE = "U0ADA00001", "U0BEN00001", "U0EVE00001"
CHANNEL = "C0APPROVE1"
NOTIFY = {"connector": "slack", "to": "#approvals", "allow": [ADA, "ben@example.com"]}


class Workspace:
    def __init__(self, upstream):
        self.messages, self.whispers, self.failures = [], [], []
        """`failures` are the answers to the next posts in #approvals."""
        self.emails = {BEN: "Ben@example.com", EVE: "eve@example.com"}
        self._numbers = itertools.count(1)
        upstream.checks.append(slack.methods().check)
        upstream.post("/api/{method}").handles(self._answer)

    @property
    def announcements(self):
        return [each for each in self.messages if each["channel"] == CHANNEL]

    @property
    def others(self):
        return [each["text"] for each in self.messages if each["channel"] != CHANNEL]

    def _answer(self, request):
        method = getattr(self, "_" + request.path.removeprefix("/api/").replace(".", "_"))
        answer = method(slack.arguments(request))
        return {"ok": True} | deepcopy(answer) if isinstance(answer, dict) else answer

    def _auth_test(self, args):
        names = {"url": "https://acme.slack.com/", "team_id": "T0ACME0001", "user": "nikhub"}
        return names | {"user_id": SLACK.bot, "bot_id": "B0BOT00001"}

    def _users_info(self, args):
        profile = {"email": self.emails.get(args["user"])}
        return {"user": {"id": args["user"], "name": "someone", "profile": profile}}

    def _conversations_list(self, args):
        names = {CHANNEL: "approvals", SLACK.channel: "general"}
        return {"channels": [{"id": id, "name": name} for id, name in names.items()]}

    def _conversations_history(self, args):
        wanted = args.get("ts") or args.get("latest")
        there = [each for each in self.messages if each["channel"] == args["channel"]]
        return {"messages": [each for each in there if wanted in (None, each["ts"])]}

    _conversations_replies = _conversations_history

    def _chat_postMessage(self, args):
        channel = CHANNEL if args["channel"] in ("approvals", CHANNEL) else SLACK.channel
        if channel == CHANNEL and self.failures:
            return self.failures.pop(0)(args)
        return self.keep(channel, args)

    def keep(self, channel, args):
        ts = f"{int(time.time())}.{next(self._numbers):06}"
        message = {"type": "message", "channel": channel, "ts": ts, "user": SLACK.bot}
        self.messages.append(message := message | _content(args))
        return {"channel": channel, "ts": ts, "message": message}

    def _chat_update(self, args):
        for message in self.messages:
            if message["ts"] == args["ts"]:
                message |= _content(args) | {"edited": {"user": "B0BOT00001", "ts": args["ts"]}}
                return {"channel": args["channel"], "ts": args["ts"], "message": message}
        return {"ok": False, "error": "message_not_found"}

    def _chat_postEphemeral(self, args):
        self.whispers.append((args["user"], args["text"]))
        return {"message_ts": "1700000000.000001"}

    def click(self, message, label, user=ADA):
        """The headers and the body that Slack sends for a press of a button."""
        [button] = [each for each in buttons(message) if each["text"]["text"] == label]
        payload = {
            "type": "block_actions",
            "trigger_id": f"trigger-{next(self._numbers)}",
            "user": {"id": user, "username": user[2:5].lower()},
            "channel": {"id": message["channel"]},
            "container": {
                "type": "message",
                "channel_id": message["channel"],
                "message_ts": message["ts"],
            },
            "message": _escaped(message),
            "actions": [button],
        }
        headers, body = SLACK.sign(urlencode({"payload": json.dumps(payload)}).encode())
        return headers | {"Content-Type": "application/x-www-form-urlencoded"}, body


def _content(args):
    blocks = json.loads(args.get("blocks", "[]"))
    assert [block.to_dict() for block in Block.parse_all(blocks)] == blocks
    assert len(blocks) <= 50 and len(args.get("blocks", "")) < 12_000
    blocks = [block | {"block_id": f"b{number}"} for number, block in enumerate(blocks)]
    return {"text": args.get("text", "")} | ({"blocks": blocks} if blocks else {})


def _escaped(message):
    text = json.dumps(message).replace("&", "&amp;")
    return json.loads(text.replace("<", "&lt;").replace(">", "&gt;"))


def buttons(message):
    return [e for b in message["blocks"] if b["type"] == "actions" for e in b["elements"]]


def labels(message):
    return [button["text"]["text"] for button in buttons(message)]


def parts(message):
    """The title, who asked, the preview and the footer. Only literal text is accepted."""
    lines = [b["elements"][0]["elements"] for b in message["blocks"] if b["type"] != "actions"]
    assert {element["type"] for line in lines for element in line} == {"text"}
    return ["".join(element["text"] for element in line) for line in lines]
