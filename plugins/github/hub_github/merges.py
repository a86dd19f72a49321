"""Merging a pull request, and merging its base into it. Each is for one head and one base."""

import asyncio
from functools import partial
from itertools import takewhile
from typing import Annotated, Literal

from hub.sdk import (
    Change,
    Conflict,
    Context,
    InvalidInput,
    Json,
    Request,
    View,
    dig,
    find_created,
    given,
)
from hub_github import hints, seen, views
from hub_github.answers import acknowledged, having, not_githubs
from hub_github.api import PULL, REPO, head_commit, mutate
from hub_github.connector import WRITE, github
from hub_github.places import require_fork, target
from hub_github.writes import note_closing

RESULT_WAITS = (0.5, 1.0, 1.5, 2.0)
_READY = ("clean", "has_hooks")
_BLOCKED = {
    "dirty": "Resolve its conflicts with the base first.",
    "behind": "Bring it up to date with github_update_pull_branch.",
    "blocked": "github_get_pull_request shows the checks and reviews that it waits for."
    " With auto=true, GitHub merges it once they pass.",
}
_OBSTACLES = {
    "dirty": "It has conflicts with its base, so GitHub cannot merge it yet.",
    "behind": "It is behind its base, so GitHub may refuse until its branch is updated.",
    "blocked": "A required check, review or other rule is not met. GitHub merges it now only for"
    " an account that may bypass that.",
    "unstable": "Some checks are failing or pending. They are not required, so it can be merged.",
}

_stacked = View("number title", head_sha="head.sha")


@github.write(
    common=True, scopes=WRITE, destructive=True, keywords="PR land ship squash rebase auto-merge"
)
async def github_merge_pull_request(
    ctx: Context,
    owner: str,
    repo: str,
    number: int,
    merge_method: Literal["merge", "squash", "rebase"] = "merge",
    title: Annotated[str | None, "Of the commit"] = None,
    message: str | None = None,
    sha: Annotated[str | None, "Refuse if the head is no longer this commit"] = None,
    auto: Annotated[bool, "Have GitHub merge it once its requirements are met"] = False,
) -> Change:
    """Merge a pull request."""
    pull = await ctx.get(PULL)
    ends = views.pull_ends(pull)
    before = views.pull(pull, **ends)
    head = await head_commit(ctx, pull, sha)  # What is merged is what was previewed.
    shown = given(**ends | {"head_sha": head})
    if before["state"] != "merged":
        shown |= await _stack(ctx, pull)
    rests_on = [seen.pull_ends(ctx, ends, pinned=bool(sha))]
    if auto and before["state"] == "open" and before["mergeable_state"] in _READY:
        auto = False  # GitHub refuses auto-merge for these.
        ctx.note("Its requirements are met already, so it is merged at once.")
    if auto and pull.get("stack"):
        raise InvalidInput(
            "GitHub's API has no auto-merge for a stacked pull request.",
            hint="Merge it without auto once its requirements are met.",
        )
    if before["state"] == "merged":
        ctx.note("It is already merged, so there is nothing to do.")
    elif before["state"] == "closed":
        ctx.note("It is closed, so GitHub will not merge it unless it is reopened.")
    else:
        waits = auto and before["mergeable_state"] == "blocked"  # That is what auto is for.
        if not waits and (obstacle := _OBSTACLES.get(before["mergeable_state"])):
            ctx.note(obstacle)
        _note_effects(ctx, pull)
        if auto:
            ctx.note("GitHub also merges what people with write access push to it from now on.")

    async def merge() -> Json:
        if before["state"] == "merged":
            raise Conflict(f"{target(ctx, number)} is already merged.")
        fields = given(
            merge_method=merge_method, commit_title=title, commit_message=message, sha=head
        )
        if pull.get("stack"):
            return await _merge_in_background(ctx, fields)
        try:
            answer = await ctx.put(f"{PULL}/merge", fields)
        except Conflict as refusal:
            if "merge queue" in refusal.message.lower():
                return await _merge_in_background(ctx, {"sha": head, "merge_action": "merge_queue"})
            if refusal.status == 405 and not hints.for_words(refusal.message):
                refusal.hint = _BLOCKED.get(before["mergeable_state"], refusal.hint)
            raise
        if dig(answer, "merged") is not True:  # GitHub refuses with a status of 405 or 409.
            raise not_githubs()
        return answer

    async def landed() -> Json:
        rows, sent = [await ctx.get(PULL)], {"head.sha": head}
        merged = await find_created(ctx, rows, sent, time="merged_at", author="merged_by.login")
        return merged and {"merged": True, "sha": merged.get("merge_commit_sha")}

    if auto:
        return Change(
            target=target(ctx, number),
            before=before | {"auto_merge": dig(pull, "auto_merge.merge_method")},
            after={"auto_merge": merge_method, **shown},
            overwrites=rests_on,
            apply=partial(
                mutate,
                ctx,
                "enablePullRequestAutoMerge",
                "pullRequest { id }",
                pullRequestId=pull["node_id"],
                mergeMethod=merge_method.upper(),
                commitHeadline=title,
                commitBody=message,
                expectedHeadOid=head,
            ),
            view=lambda _: {"merged": False, "auto_merge": merge_method},
        )
    return Change(
        target=target(ctx, number),
        before=before,
        after={"state": "merged", **shown},
        overwrites=rests_on,
        apply=merge,
        view=View("merged sha"),
        landed=landed,
    )


async def _stack(ctx: Context, pull: Json) -> dict[str, Json]:
    """For the preview: to merge one of a stack is to merge all that are open below it."""
    if not (stack := pull.get("stack")) or stack.get("position") == 1:
        return {}
    whole = await ctx.get(REPO + "/stacks/{stack}", stack=stack["number"])
    rows = having("pull_requests", whole)["pull_requests"]  # From the bottom up.
    below = takewhile(lambda row: row["number"] != pull["number"], rows)
    return {
        "stack_base": dig(stack, "base.ref"),
        "also_merges": [_stacked(row) for row in below if row["state"] == "open"],
    }


def _note_effects(ctx: Context, pull: Json) -> None:
    """Name what GitHub does, or leaves undone, besides the merge."""
    home = dig(pull, "base.repo") or {}
    if (dig(pull, "stack.base.ref") or dig(pull, "base.ref")) == home.get("default_branch"):
        note_closing(ctx, pull.get("body"), ctx.args["title"], ctx.args["message"])
    if home.get("delete_branch_on_merge") and dig(pull, "head.repo.id") == home.get("id"):
        ctx.note(f"The repository deletes the branch {dig(pull, 'head.ref')} after the merge.")
    if ctx.args["merge_method"] == "rebase" and (ctx.args["title"] or ctx.args["message"]):
        ctx.note("A rebase makes no commit of its own, so GitHub ignores title and message.")


async def _merge_in_background(ctx: Context, fields: Json) -> Json:
    """The only way to merge a stack, or to join a merge queue. Waits a little for the outcome."""
    path = f"{PULL}/merge-async"
    outcome = having("details", await ctx.put(path, fields))
    uuid = dig(outcome, "details.uuid")
    for seconds in RESULT_WAITS:
        if outcome["status"] != "pending":
            break
        await asyncio.sleep(seconds)
        outcome = await ctx.optional("the outcome", ctx.get(path + "/{uuid}", uuid=uuid)) or outcome
    if outcome["status"] == "failed":
        raise Conflict(
            f"GitHub took the request, but merged nothing: {dig(outcome, 'details.message')}",
            hint="github_get_pull_request shows its checks and reviews.",
        )
    if outcome["status"] == "enqueued":
        ctx.note("It is in the merge queue, which merges it by its own method once checks pass.")
    elif outcome["status"] != "merged":
        ctx.note(
            "GitHub is still merging it, and may yet refuse; check with github_get_pull_request."
        )
    return {"merged": outcome["status"] == "merged", "sha": dig(outcome, "details.sha")}


@github.write(scopes=WRITE, keywords="PR sync behind out of date catch up rebase outdated main")
async def github_update_pull_branch(ctx: Context, owner: str, repo: str, number: int) -> Change:
    """Bring a pull request's branch up to date with its base. GitHub finishes it shortly after."""
    ends = views.pull_ends(await ctx.get(PULL))
    require_fork(ctx, ends["head"])
    request = Request("PUT", f"{PULL}/update-branch", json={"expected_head_sha": ends["head_sha"]})
    shas = given(head_sha=ends["head_sha"], base_sha=ends["base_sha"])
    return Change(
        target=target(ctx, number),
        after={"branch": ends["head"], "merges_in": ends["base"], **shas},
        apply=partial(acknowledged, ctx, request),
        view=lambda reply: View("message")(reply.json),
    )
