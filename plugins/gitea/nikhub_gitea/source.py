"""Gitea's part in `hub_find`, `hub_briefing` and `hub_open`."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from urllib.parse import quote

from hub.sdk import (
    Comment,
    HubError,
    Json,
    Lookups,
    Person,
    Reference,
    Row,
    Search,
    Source,
    Urgency,
    dig,
    format_time,
    if_exists,
    mentions,
    moment,
)
from nikhub_gitea import links

ROWS = 30
READ_IN_FULL = 15
"""How many pull requests or mentions a briefing reads, to tell whether they still wait."""
DONE = {
    "create_issue": "opened",
    "create_pull_request": "opened",
    "close_issue": "closed",
    "close_pull_request": "closed",
    "merge_pull_request": "merged",
    "auto_merge_pull_request": "merged",
    "approve_pull_request": "reviewed",
    "reject_pull_request": "reviewed",
    "comment_issue": "commented",
    "comment_pull": "commented",
    "publish_release": "released",
}
_THINGS = (  # The part of a link that tells what it is; its kind; what reads it; its text.
    ("commit", "commit", "gitea_get_commit", "message"),
    ("tag", "release", "gitea_get_release", "body"),
    ("ref", "code", "gitea_get_file", "content"),
    ("repo", "repository", "gitea_get_repo", "description"),
)

Judge = Callable[[Json], Awaitable[Row | None]]


def _comments(view: Json) -> list[Comment]:
    comments = view.get("comments") or ()
    return [Comment(each.get("author"), each.get("body") or "") for each in comments]


class GiteaSource(Source):
    """Goes by the issue search and the activity feed."""

    short_reference = r"(?<![\w./-])[\w.-]+/[\w.-]+[#!]\d+\b"

    def parse(self, text: str) -> Reference | None:
        try:
            parts = links.read(text, self.ctx.base_url)
        except HubError:
            return None
        if not parts or ("://" not in text and "number" not in parts):
            return None
        repo = f"{parts['owner']}/{parts['repo']}".lower()
        if number := parts.get("number"):
            words = [f"{repo}#{number}", f"{repo}/issues/{number}", f"{repo}/pulls/{number}"]
            return Reference(words[0], url=self._url(repo, "issues", number), words=words)
        rest = (f"{key}={parts[key]}" for key in ("commit", "tag", "ref", "path") if key in parts)
        return Reference(" ".join([repo, *rest]), url=text, words=[text.partition("#")[0]])

    def find(self, search: Search) -> Lookups:
        since = format_time(search.since) if search.since else None

        async def issues(query: str, required: Sequence[str] = ()) -> list[Row]:
            rows = [
                *map(self._row, await self._search(query=query, since=since, more=not required))
            ]
            return [
                row
                for row in rows
                if all(term.casefold() in f"{row.title} {row.text}".casefold() for term in required)
            ]

        lookups = {"issues and pull requests": issues(" ".join(search.terms))}
        if len(search.terms) > 1:  # A server without a search index takes the words as one phrase.
            lookups["titles and descriptions"] = issues(max(search.terms, key=len), search.terms)
        return lookups

    def waiting(self, person: Person, since: float) -> Lookups:
        async def mine(relation: str, **filters: Json) -> list[Json]:
            if person.account and person.account != (await self.ctx.identity())["account"]:
                self.ctx.note("Gitea can say what is waiting only for the signed-in account.")
                return []
            found = await self._search(mine=relation, state="open", **filters)
            return [raw for raw in found if not dig(raw, "pull_request.draft")]

        async def plain(relation: str, why: str, urgency: Urgency) -> list[Row]:
            def row(raw: Json) -> Row:
                overdue = (moment(raw.get("due_date")) or self.ctx.now) < self.ctx.now
                return replace(
                    self._row(raw),
                    why=why + ", overdue" * overdue,
                    urgency=Urgency.URGENT if overdue else urgency,
                )

            return [*map(row, await mine(relation))]

        async def judged(judge: Judge, relation: str, **filters: str) -> list[Row]:
            found = await mine(relation, **filters)
            if len(found) > READ_IN_FULL:
                self.ctx.note(
                    f"Only {READ_IN_FULL} of its {len(found)} {relation} items were read."
                )
            return [*filter(None, await asyncio.gather(*map(judge, found[:READ_IN_FULL])))]

        return {
            "review requests": plain("review_requested", "review requested", Urgency.ASKED),
            "assignments": plain("assigned", "assigned", Urgency.ASSIGNED),
            "own pull requests": judged(self._next_step, "created", type="pulls"),
            "mentions": judged(
                lambda raw: self._unanswered(raw, since), "mentioned", since=format_time(since)
            ),
        }

    async def _next_step(self, raw: Json) -> Row | None:
        pull = await self._read("gitea_get_pull_request", raw)
        verdicts, checks = pull["reviews"].values(), dig(pull, "checks.state")
        if checks == "failure":
            why, urgency = "checks failing", Urgency.URGENT
        elif "changes requested" in verdicts:
            why, urgency = "changes requested", Urgency.ASKED
        elif "approved" in verdicts and checks in ("success", "none") and pull["mergeable"]:
            why, urgency = "ready to merge", Urgency.READY
        else:
            return None
        return replace(self._row(raw), why=why, urgency=urgency, belongs_to=[pull["head"]])

    async def _unanswered(self, raw: Json, since: float) -> Row | None:
        issue, me = await asyncio.gather(self._read("gitea_get_issue", raw), self.ctx.identity())
        for said in reversed([issue, *issue["comments"]]):
            if said["author"] == me["account"] or (moment(said["created_at"]) or 0) < int(since):
                break
            if mentions(said["body"] or "", me["account"]):
                return replace(
                    self._row(raw),
                    why="mentioned",
                    urgency=Urgency.ASKED,
                    who=said["author"],
                    time=said["created_at"],
                    text=said["body"],
                )
        return None

    def done(self, person: Person, since: float) -> Lookups:
        async def activity() -> list[Row]:
            args = {"login": person.account, "since": format_time(since), "limit": 100}
            acts: dict[tuple[str, Json], list[Json]] = {}
            for act in await self.ctx.call("gitea_list_activity", args):
                if act["action"] in DONE:
                    acts.setdefault((act["repo"], act["number"] or act["ref"]), []).append(act)
            return [*filter(None, await asyncio.gather(*map(self._did, acts.values())))]

        return {"activity": activity()}

    async def _did(self, acts: Sequence[Json]) -> Row | None:
        """One row for all that was done to a thing. The feed lacks its title."""
        last = acts[0]
        why = ", ".join(dict.fromkeys(DONE[act["action"]] for act in reversed(acts)))
        if not last["number"]:
            tag = last["ref"].removeprefix("refs/tags/")
            url = self._url(last["repo"], "releases/tag", tag)
            return Row(
                kind="release", title=f"{last['repo']} {tag}", url=url, time=last["time"], why=why
            )
        owner, _, repo = last["repo"].partition("/")
        args = {"owner": owner, "repo": repo, "number": last["number"]}
        raw = await if_exists(self.ctx.call("gitea_get_issue", args, raw=True))
        return raw and replace(self._row(raw), why=why, time=last["time"], who=None)

    async def account_of(self, email: str) -> str | None:
        people = await self.ctx.call("gitea_search_users", {"query": email}, more=False)
        logins = [each["login"] for each in people if each["email"].casefold() == email.casefold()]
        return logins[0] if len(logins) == 1 else None

    async def open(self, reference: Reference) -> Row:
        parts, url = (
            links.read(reference.url or reference.key, self.ctx.base_url),
            reference.url or "",
        )
        place, repo = (
            {key: parts[key] for key in ("owner", "repo")},
            f"{parts['owner']}/{parts['repo']}",
        )
        if "number" in parts:
            args = place | {"number": parts["number"]}
            issue, pull = await asyncio.gather(
                self.ctx.call("gitea_get_issue", args),
                if_exists(self.ctx.call("gitea_get_pull_request", args)),
            )
            item = pull or issue
            return Row(
                kind="pull_request" if pull else "issue",
                title=f"{repo}#{item['number']} {item['title']}",
                url=self._url(repo, "pulls" if pull else "issues", item["number"]),
                who=item["author"],
                time=item["updated_at"],
                state=item["state"] + ", checks failing" * (dig(item, "checks.state") == "failure"),
                text=item["body"] or "",
                comments=_comments(item),
                belongs_to=[pull["head"]] if pull else (),
                details=item,
            )
        key, kind, operation, text = next(each for each in _THINGS if each[0] in parts)
        names = {name: parts[name] for name in ("ref", "tag", "path") if name in parts}
        item = await self.ctx.call(
            operation, place | names | ({"diff": False} if kind == "commit" else {})
        )
        item = {"entries": item} if isinstance(item, list) else item
        title = repo if key == "repo" else f"{repo} {parts.get('path') or parts[key]}"
        return Row(
            kind=kind,
            title=title,
            url=url,
            who=item.get("author"),
            text=item.get(text) or "",
            details=item,
        )

    def backlinks(self, target: Reference, *, ours: bool) -> Lookups:
        parts = links.read(target.url or target.key, self.ctx.base_url) if ours else {}

        async def references() -> list[Row]:
            """Gitea has checked these itself, and they may be as short as `#7`."""
            args = {key: parts[key] for key in ("owner", "repo", "number")} | {"limit": 1000}
            events = await self.ctx.call("gitea_list_timeline", args, raw=True, more=False)
            return [
                replace(self._row(raw), links=[target.key])
                for raw in dig(events, "ref_issue")
                if raw
            ]

        async def naming(word: str) -> list[Row]:
            """A hit may have the word only in a comment, which the host must see."""
            found = await self._search(query=word, limit=READ_IN_FULL, more=False)
            issues = await asyncio.gather(*(self._read("gitea_get_issue", raw) for raw in found))
            return [
                replace(self._row(raw), comments=_comments(issue))
                for raw, issue in zip(found, issues, strict=True)
            ]

        return (
            {"references": references()}
            if "number" in parts
            else {f"issues with {word}": naming(word) for word in target.words}
        )

    async def _search(self, *, more: bool = True, **args: Json) -> list[Json]:
        return [
            *await self.ctx.call(
                "gitea_search_issues", {"limit": ROWS, **args}, raw=True, more=more
            )
        ]

    async def _read(self, operation: str, raw: Json) -> Json:
        repo = raw["repository"]
        return await self.ctx.call(
            operation, {"owner": repo["owner"], "repo": repo["name"], "number": raw["number"]}
        )

    def _url(self, repo: str, page: str, name: object) -> str:
        return f"{links.site(self.ctx.base_url)}/{repo}/{page}/{quote(str(name))}"

    def _row(self, raw: Json) -> Row:
        repo, pull = raw["repository"]["full_name"], raw.get("pull_request")
        return Row(
            kind="pull_request" if pull else "issue",
            title=f"{repo}#{raw['number']} {raw['title']}",
            url=self._url(repo, "pulls" if pull else "issues", raw["number"]),
            who=dig(raw, "user.login"),
            time=raw["updated_at"],
            state="merged" if dig(pull, "merged") else raw["state"],
            text=raw["body"] or "",
        )
