"""The fault drill on a real Gitea, judged by what it holds afterwards.

    python -m benchmarks.faults.gitea [--writes N] [--kills N] [--faults SHARE] [--seed N]

`nikhub serve` writes as ada through a lossy proxy, and is killed at random. Every write is repeated
under its key, and some are then undone. Meanwhile grace edits the same issues and files. The seed
fixes the writes and the sequence of faults; which request meets which depends on timing.

The exit status is 1 on any duplicate, lost change, false report or unlogged write.
"""

import argparse
import asyncio
import base64
import functools
import itertools
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.faults import rig
from benchmarks.faults.__main__ import VIOLATIONS, run_all
from hub import Hub
from hub.base import json
from hub.sdk import dig
from hub.testing import Upstream
from tests.support.gitea import Repo, running
from tests.support.waiting import wait_for

MAX_ANSWERS = 3
TIMEOUT = 20


class Proxy:
    """Spoils a share of the requests, and knows whether any is still on its way."""

    def __init__(self, upstream, site, chance, share, longest_delay):
        self.chance, self.share, self.longest_delay = chance, share, longest_delay
        self.relay, self.lock = upstream.relays(site), threading.Lock()
        self.faults, self.in_flight = Counter(), 0
        upstream.otherwise.handles(self.meddle)

    def meddle(self, request):
        with self.lock:
            faulty, fault = self.chance.random() < self.share, self.chance.choice([*rig.FAULTS])
            pause = self.chance.uniform(0, self.longest_delay)
            self.faults[fault if faulty else None] += 1
            self.in_flight += 1
        try:
            if not faulty:
                return self.relay(request)
            arrives, spoil = rig.FAULTS[fault]
            time.sleep(pause * (fault == "request delayed"))
            answer = spoil(self.relay(request) if arrives else None)
            return replace(answer, delay=pause * (fault == "answer delayed"))
        finally:
            with self.lock:
                self.in_flight -= 1


@dataclass
class Job:
    """One write of a unique text, on an issue of its own. Subclasses say which."""

    repo: Repo
    text: str
    undoes: bool
    answers: list = field(default_factory=list)
    undo: dict | None = None

    def prepare(self):
        self.number = self.repo.issue("To be edited", body="Old")

    def interfere(self):
        """grace's edit, made while the write is on its way."""
        self.repo("patch", f"/issues/{self.number}", "grace", body="Hers")

    def hers_stands(self):
        return self.issue()["body"] == "Hers"

    def issue(self):
        return self.repo("get", f"/issues/{self.number}")

    def events(self, kind):
        timeline = self.repo("get", f"/issues/{self.number}/timeline") or ()
        return [event for event in timeline if event["type"] == kind]

    @property
    def outcome(self):
        return rig.outcome_of(self.answers[-1])

    async def run(self, server):
        hers = asyncio.create_task(asyncio.to_thread(self.interfere))
        call = f"/tools/gitea_gitea_{self.operation}", self.repo.place | self.args()
        while len(self.answers) < MAX_ANSWERS and not (self.answers and self.outcome == "ok"):
            self.answers.append(await server.post(*call, {"Idempotency-Key": self.text}))
        await hers
        if self.outcome == "ok":
            self.answers.append(await server.post(*call, {"Idempotency-Key": self.text}))
        if self.outcome == "ok" and self.undoes:
            await asyncio.to_thread(self.before_undo)
            path = f"/log/{self.answers[-1]['meta']['id']}/undo"
            self.undo = await server.post(path, None, {"Idempotency-Key": f"{self.text} undo"})

    def before_undo(self):
        """grace's edit of just what the write has set."""

    def judge(self, log):
        count, outcomes = self.landings(), set(map(rig.outcome_of, self.answers))
        logged = any(self.text in str(row["args"]) for row in log)
        return {
            "duplicates": count > 1,
            "lost changes": not self.hers_stands(),
            "false successes": "ok" in outcomes and not count,
            "false failures": self.outcome == "failed" and count > 0,
            "unlogged writes": count > 0 and not logged,
        }


class NewIssue(Job):
    operation = "create_issue"

    def args(self):
        return {"title": self.text}

    def landings(self):
        return dig(self.repo("all", "/issues", state="all"), "title").count(self.text)


class Comment(Job):
    operation = "add_comment"

    def args(self):
        return {"number": self.number, "body": self.text}

    def before_undo(self):
        id = self.answers[-1]["data"]["id"]
        self.repo("patch", f"/issues/comments/{id}", "grace", body=f"{self.text} and hers")

    def landings(self):
        return sum(self.text in event["body"] for event in self.events("comment"))

    def hers_stands(self):
        return super().hers_stands() and (not self.undo or self.landings() > 0)


class Title(Job):
    operation = "update_issue"

    def args(self):
        return {"number": self.number, "title": self.text}

    def before_undo(self):
        self.repo("patch", f"/issues/{self.number}", "grace", title="Hers")

    def landings(self):
        return dig(self.events("change_title"), "new_title").count(self.text)

    def hers_stands(self):
        return super().hers_stands() and (not self.undo or self.issue()["title"] == "Hers")


class Label(Job):
    """Both add a label. Its undo may succeed, and must then take off only ada's."""

    operation = "update_issue"

    def prepare(self):
        super().prepare()
        self.repo.label(self.text)

    def args(self):
        return {"number": self.number, "addLabels": [self.text]}

    def interfere(self):
        self.repo("post", f"/issues/{self.number}/labels", "grace", labels=["hers"])

    def hers_stands(self):
        return "hers" in dig(self.issue(), "labels.name")

    def landings(self):
        added = [event for event in self.events("label") if event["body"]]
        return dig(added, "label.name").count(self.text)

    def judge(self, log):
        stays = self.undo and self.undo["success"] and self.text in str(self.issue()["labels"])
        found = super().judge(log)
        return found | {"false successes": found["false successes"] or bool(stays)}


class FileEdit(Job):
    """Both add a line to one file. A second commit would add ada's twice."""

    operation = "edit_file"

    def prepare(self):
        self.undoes = False
        self.repo.commit({"notes": "end\n"}, branch="main", new_branch=self.text)

    def args(self):
        edits = [{"find": "end", "replace": f"{self.text}\nend"}]
        return {"path": "notes", "edits": edits, "message": self.text, "branch": self.text}

    def interfere(self):
        def committed():  # She too is refused if the other commit comes first.
            file = self.repo("get", "/contents/notes", ref=self.text)
            old = base64.b64decode(file["content"])
            new = {"content": base64.b64encode(b"hers\n" + old).decode(), "sha": file["sha"]}
            path = "/contents/notes"
            return b"hers" in old or self.repo.tries("put", path, "grace", branch=self.text, **new)

        wait_for(committed)

    def hers_stands(self):
        return "hers" in self.repo.read("notes", self.text)

    def landings(self):
        return self.repo.read("notes", self.text).count(self.text)


KINDS = (NewIssue, Comment, Title, Label, FileEdit, Comment, Title, Label)


async def measure(gitea, count, kills, share, seed, longest_delay=TIMEOUT * 1.2):
    """The jobs with their answers, the violations, and the lines of a report."""
    chance, repo = random.Random(seed), gitea.repo({"README.md": "A drill\n"})
    repo.label("hers")
    kinds = zip(range(count), itertools.cycle(KINDS))
    jobs = [kind(repo, f"write-{number:05}", chance.random() < 0.5) for number, kind in kinds]
    for job in jobs:
        job.prepare()
    with tempfile.TemporaryDirectory() as folder, Upstream() as upstream:
        proxy = Proxy(upstream, gitea.site, random.Random(seed), share, longest_delay)
        entry = {"type": "gitea", **gitea.entry(), "baseUrl": upstream.url, "timeout": TIMEOUT}
        config = {"connectors": {"gitea": entry}, "hub": {"mode": "auto"}}
        (home := Path(folder)).joinpath("config.json").write_bytes(json.encode(config))
        server = rig.Server(home)
        moments = {n: chance.uniform(0, 0.3) for n in chance.sample(range(count), kills)}
        await run_all([functools.partial(job.run, server) for job in jobs], server, moments)
        await asyncio.to_thread(wait_for, lambda: not proxy.in_flight)
        async with Hub.open({}, state_dir=home / "state", environ={"HOME": folder}) as hub:
            log = await hub.log(limit=1_000_000)
    sent = [row for row in log if row["digest"] and row["outcome"] in ("ok", "unknown")]
    violations, lines = Counter(), [*describe(jobs, proxy.faults, kills)]
    for job in jobs:
        if found := [kind for kind, happened in job.judge(sent).items() if happened]:
            violations.update(found)
            lines.append(f"{type(job).__name__} {job.text}: {found} {job.answers} {job.undo}")
    return jobs, violations, lines


def describe(jobs, faults, kills):
    spoilt = faults.total() - faults[None]
    yield f"{len(jobs)} writes, {kills} kills, {spoilt} of {faults.total()} requests met a fault"
    for kind in (*dict.fromkeys(KINDS), Job):
        ends = Counter(job.outcome for job in jobs if isinstance(job, kind))
        name = "All" if kind is Job else kind.__name__
        yield f"{name:9} " + ", ".join(f"{ends[end]} {end}" for end in ("ok", "unknown", "failed"))
    undos = Counter(dig(job.undo, "error.type") or "ok" for job in jobs if job.undo)
    yield "Undos     " + ", ".join(f"{number} {end}" for end, number in undos.most_common())


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name, default in {"writes": 240, "kills": 10, "faults": 0.3, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    options = vars(parser.parse_args()).values()
    with running() as gitea:
        _, violations, lines = asyncio.run(measure(gitea, *options))
    print(*lines, ", ".join(f"{violations[kind]:d} {kind}" for kind in VIOLATIONS), sep="\n")
    return int(violations.total() > 0)


if __name__ == "__main__":
    sys.exit(main())
