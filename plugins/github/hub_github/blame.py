"""Which commit last changed each line of a file."""

from hub.sdk import Context, InvalidInput, Json, Limit, NotFound, Page, View, dig
from hub_github.api import GRAPHQL
from hub_github.connector import READ, github
from hub_github.files import by_commit, first_line

_BLAME = """query($owner: String!, $repo: String!, $ref: String!, $path: String!) {
  repository(owner: $owner, name: $repo) {
    id object(expression: $ref) { ...blamed ... on Tag { target { ...blamed } } }
  }
}
fragment blamed on Commit { blame(path: $path) { ranges {
  startingLine endingLine
  commit { oid messageHeadline authoredDate url author { name user { login } } }
} } }"""

blamed = View(
    sha="oid",
    author=lambda commit: dig(commit, "author.user.login") or dig(commit, "author.name"),
    date="authoredDate",
    message="messageHeadline",
)


@github.read(scopes=READ, fresh=by_commit, keywords="who wrote introduced line author annotate")
async def github_get_blame(
    ctx: Context,
    owner: str,
    repo: str,
    path: str,
    ref: str | None = None,
    start_line: int | None = None,
    end_line: int | None = None,
    limit: Limit = 100,
) -> Page:
    """List the commits that last changed a file's lines, each with its lines."""
    first = first_line(start_line, end_line)
    place = {"owner": owner, "repo": repo, "ref": ref or "HEAD", "path": path.strip("/")}
    commit = (await GRAPHQL.run(ctx, _BLAME, "repository", **place)).get("object")
    if not (ranges := dig(commit, "blame.ranges") or dig(commit, "target.blame.ranges")):
        raise NotFound(
            f"There is no file with lines at {path}."
            if commit
            else f"There is no ref {place['ref']}.",
            hint="Check path and ref. For a branch with a slash in its name, give each by itself.",
        )
    total = ranges[-1]["endingLine"]
    if first > total:
        raise InvalidInput(f"The file has only {total} lines.", hint="Give a lower startLine.")
    lines: dict[str, list[str]] = {}
    for each in ranges:
        start, end = max(each["startingLine"], first), min(each["endingLine"], end_line or total)
        if start <= end:
            span = f"{start}-{end}" if start < end else str(start)
            lines.setdefault(each["commit"]["oid"], []).append(span)
    commits: dict[str, Json] = {each["commit"]["oid"]: each["commit"] for each in ranges}
    rows = [blamed(commits[sha], lines=", ".join(spans)) for sha, spans in lines.items()]
    return Page([*rows], None, limit)
