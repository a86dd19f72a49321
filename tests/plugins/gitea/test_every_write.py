"""`LiveWriteSuite` on each write: approval, a lost answer, undo, and grace editing meanwhile."""

import os
from functools import cached_property

import pytest

from hub.sdk import dig
from hub.testing import LiveWriteSuite, Scene, check
from nikhub_gitea import gitea
from tests.support.waiting import wait_for


def unique(word):
    return f"{word}-{os.urandom(4).hex()}"


def pick(rows, fields):
    return [{name: dig(row, name) for name in fields.split()} for row in rows if row]


class Scenes:
    """A method for each write, named after it. A suffix after `__` makes a further scene."""

    def __init__(self, server, code):
        self.server, self.code = server, code

    def issue_state(self, repo, path="/issues"):
        fields = "number title body state labels.name assignees.login milestone.title due_date"
        return lambda: pick(repo("all", path, state="all"), fields)

    def create_repo(self):
        name = unique("new")

        def state():
            return self.server.ada.send("GET", f"/repos/acme/{name}").json().get("private")

        return Scene({"owner": "acme", "repo": name, "readme": False}, state=state, undoable=False)

    def _planned(self):
        repo = self.server.repo()
        ids = [repo.label(name) for name in ("bug", "ui", "later")]
        repo("post", "/milestones", title="v1", description="First", due_on="2031-01-02T23:59:59Z")
        repo.issue(body="Text\r\n", labels=ids[:1], assignees=["grace"])
        return repo, ids

    def create_issue(self):
        repo, _ = self._planned()
        fields = {"labels": ["UI"], "assignees": ["me"], "milestone": "v1", "dueDate": "2031-05-06"}
        return Scene(
            repo.place | fields | {"title": "New", "body": "More"},
            state=self.issue_state(repo),
            rivals=[lambda: repo.tries("patch", "/issues/2", "grace", title="Hers")],
        )

    def update_issue(self, **fields):
        repo, ids = self._planned()
        fields = fields or {
            "title": "New",
            "body": "",
            "assignees": ["ada"],
            "milestone": "v1",
            "dueDate": "2031-05-06",
        }
        return Scene(
            repo.place | {"number": 1} | fields,
            state=self.issue_state(repo),
            rivals=[
                lambda: repo("patch", "/issues/1", "grace", body="Hers"),
                lambda: repo("post", "/issues/1/labels", "grace", labels=ids[2:]),
            ],
        )

    def update_issue__labels(self):
        return self.update_issue(labels=["bug", "ui"])

    def update_issue__removal(self):
        return self.update_issue(removeLabels=["bug"])

    def update_issue__state(self):
        return self.update_issue(state="closed")

    def _commented(self, args):
        repo = self.server.repo()
        id = repo.comment(repo.issue(), "Mine")

        def state():
            rows = pick(repo("get", "/issues/1/comments"), "id body")
            return [
                row
                | {"likes": dig(repo("get", f"/issues/comments/{row['id']}/reactions"), "content")}
                for row in rows
            ]

        def on_newest(method, path, **fields):
            for comment in repo("get", "/issues/1/comments")[-1:]:
                repo(method, f"/issues/comments/{comment['id']}{path}", "grace", **fields)

        rivals = [
            lambda: on_newest("patch", "", body="Hers"),
            lambda: on_newest("post", "/reactions", content="+1"),
        ]
        return Scene(repo.place | args(id), state=state, rivals=rivals)

    def add_comment(self):
        return self._commented(lambda id: {"number": 1, "body": "New"})

    def update_comment(self):
        return self._commented(lambda id: {"commentId": id, "body": "New"})

    def delete_comment(self):
        return self._commented(lambda id: {"commentId": id})

    def _in_table(self, table, fields, args):
        """The rivals edit the newest label or milestone, and put it on an issue."""
        repo, _ = self._planned()

        def newest():
            return max((row["id"] for row in repo("all", table)), default=0)

        def use():
            if table == "/labels":
                repo.tries("post", "/issues/1/labels", "grace", labels=[newest()])
            else:
                repo.tries("patch", "/issues/1", "grace", milestone=newest())

        def state():
            return {
                "rows": pick(repo("all", table, state="all"), fields),
                "issues": pick(repo("all", "/issues"), "number labels.id milestone.id"),
            }

        hers = {"description": "Hers", "due_on": "2031-01-02T12:00:00Z"}
        rivals = [lambda: repo.tries("patch", f"{table}/{newest()}", "grace", **hers), use]
        return Scene(repo.place | args, state=state, rivals=rivals)

    def _label(self, **args):
        return self._in_table("/labels", "id name color description exclusive", args)

    def create_label(self):
        return self._label(name="new", color="#FF8800", description="Why")

    def update_label(self):
        return self._label(label="later", name="someday", color="ff8800", description="Why")

    def delete_label(self):
        return self._label(label="later")

    def _milestone(self, **args):
        return self._in_table("/milestones", "id title description state due_on", args)

    def create_milestone(self):
        return self._milestone(title="v2", dueDate="2031-05-06")

    def update_milestone(self):
        return self._milestone(milestone="v1", title="v1.0", description="", state="closed")

    def delete_milestone(self):
        scene = self._milestone(milestone="v1")

        def state():  # A new milestone's deadline is at noon, and an edited one's at midnight.
            now = scene.state()
            return now | {"rows": [row | {"due_on": row["due_on"][:10]} for row in now["rows"]]}

        return Scene(scene.args, state=state, rivals=scene.rivals)

    @cached_property
    def _spare_files(self):
        names = [unique("docs/file") for _ in range(3)]
        self.code.commit(dict.fromkeys(names, "one\r\ntwo\r\n"))
        return names

    def _file(self, args, *, contested=False):
        """All four make their commit in one way, so two of them meet a rival."""
        code, old, new = self.code, self._spare_files.pop(), unique("new")
        return Scene(
            code.place | {"message": "Change"} | args(old, new),
            state=lambda: {path: code.read(path) for path in (old, new)},
            rivals=[lambda: code.commit({old: "one\r\ntwo\r\nhers\r\n"}, "grace")] * contested,
        )

    def write_file(self):
        return self._file(lambda old, new: {"path": old, "content": "New"}, contested=True)

    def edit_file(self):
        return self._file(
            lambda old, new: {"path": old, "edits": [{"find": "one", "replace": "1"}]}
        )

    def delete_file(self):
        return self._file(lambda old, new: {"path": old}, contested=True)

    def commit_files(self):
        return self._file(
            lambda old, new: {
                "files": [{"path": new, "content": "/w==", "encoding": "base64"}],
                "delete": [old],
            }
        )

    def _branch(self, name):
        code = self.code
        return Scene(
            code.place | {"branch": name},
            state=lambda: dig(code.tries("get", f"/branches/{name}"), "commit.id"),
            rivals=[
                lambda: (
                    code.tries("get", f"/branches/{name}")
                    and code.commit({"hers": "1"}, "grace", branch=name)
                )
            ],
        )

    def create_branch(self):
        return self._branch(unique("topic/new"))

    def delete_branch(self):
        return self._branch(self.code("post", "/branches", new_branch_name=unique("old"))["name"])

    def set_status(self):
        code, context = self.code, unique("ci")
        sha = code("get", "/branches/main")["commit"]["id"]

        def report(user, state):
            code("post", f"/statuses/{sha}", user, context=context, state=state)

        def state():
            rows = [row for row in code("all", f"/statuses/{sha}") if row["context"] == context]
            return max(rows, key=lambda row: row["id"])["status"]

        report("ada", "pending")
        args = {"ref": sha, "context": context, "state": "success"}
        return Scene(code.place | args, state=state, rivals=[lambda: report("grace", "failure")])

    def _release(self, exists, **args):
        code, tag = self.code, unique("v")
        if exists:
            code("post", "/releases", tag_name=tag, name="Old")

        def read():
            return code.tries("get", f"/releases/tags/{tag}")

        return Scene(
            code.place | {"tag": tag} | args,
            state=lambda: [
                *pick([read()], "tag_name name draft prerelease"),
                (dig(read(), "body") or "").strip(),
            ],
            rivals=[
                lambda: read() and code("patch", f"/releases/{read()['id']}", "grace", body="Hers")
            ],
        )

    def create_release(self):
        return self._release(False, name="New", body="Notes", prerelease=True)

    def update_release(self):
        return self._release(True, name="", body="Notes", prerelease=True)

    def delete_release(self):
        return self._release(True)

    def create_pull_request(self):
        code, branch = self.code, unique("topic")
        code.commit({branch: "1"}, new_branch=branch)

        def state():
            return pick([code.tries("get", f"/pulls/main/{branch}")], "number title state")

        return Scene(code.place | {"title": unique("Fix"), "head": branch}, state=state)

    @cached_property
    def _hers(self):
        return self.code.pull(user="grace")

    def retarget_pull_request(self):
        code, (number, _) = self.code, self._hers
        base = code("post", "/branches", new_branch_name=unique("base"))["name"]
        args = code.place | {"number": number, "base": base}
        return Scene(args, state=lambda: code("get", f"/pulls/{number}")["base"]["ref"])

    def merge_pull_request(self):
        code = self.server.repo(
            {"README.md": "1"}
        )  # Gitea would check all the other pull requests.
        number, branch = code.pull()

        def state():
            is_merged = code("get", f"/pulls/{number}")["merged"]
            return {"merged": is_merged, "unmerged": code.read("hers", branch) != code.read("hers")}

        rivals = [lambda: code.commit({"hers": branch}, "grace", branch=branch)]
        return Scene(code.place | {"number": number}, state=state, rivals=rivals, undoable=False)

    def _reviews(self):
        return pick(self.code("all", f"/pulls/{self._hers[0]}/reviews"), "id state body user.login")

    def create_review(self):
        number, branch = self._hers
        remark = {"path": f"{branch}.txt", "line": 2, "body": "Why?"}
        args = {"number": number, "event": "request_changes", "body": "No", "comments": [remark]}
        return Scene(self.code.place | args, state=self._reviews)

    def delete_review(self):
        number, _ = self._hers
        id = self.code("post", f"/pulls/{number}/reviews", event="APPROVED")["id"]
        args = self.code.place | {"number": number, "reviewId": id}
        return Scene(args, state=self._reviews, undoable=False)

    def request_reviews(self):
        args = self.code.place | {"number": self._hers[0], "add": ["ada"]}
        return Scene(args, state=self._reviews)

    def mark_notification(self):
        repo, ada = self.server.repo(), self.server.ada
        repo.issue(user="grace", body="@ada")
        id = wait_for(lambda: repo("get", "/notifications"))[0]["id"]
        return Scene({"id": id}, state=lambda: ada.get(f"/notifications/threads/{id}")["unread"])


SCENES = [name for name in vars(Scenes) if f"gitea_{name.partition('__')[0]}" in gitea.operations]


def test_it_passes_the_checks():
    check(gitea)


def test_every_write_has_a_scene():
    writes = {name.removeprefix("gitea_") for name, each in gitea.operations.items() if each.writes}
    assert writes - set(SCENES) == {"write_api"}  # Nothing can look for a raw write.


@pytest.mark.parametrize("name", SCENES)
async def test_a_write(name, server, code, tmp_path):
    operation, scene = f"gitea_{name.partition('__')[0]}", getattr(Scenes(server, code), name)
    await LiveWriteSuite(gitea, server.entry()).check(operation, scene, tmp_path)
