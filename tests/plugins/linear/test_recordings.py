"""Real answers from Linear, read through the operations that would receive them."""

import pytest

from hub.sdk import HubError, dig
from hub_linear import views
from hub_linear.errors import interpret
from tests.support.recordings import names, recording

ID = "1c2de93f-4321-4015-bfde-ee893ef7976f"
CREATE = "create_issue", {"team": "ENG", "title": "T"}
COMMENT = "add_comment", {"id": "ENG-1", "body": "B"}
LIST = "list_issues", {"team": "TEST"}
COMMENTS = "list_comments", {"id": "ENG-1", "limit": 2}
PROJECT = "name description url", {"lead": "lead.name", "teams": "teams.nodes.key"}
ISSUE = "identifier title", {"state": "state.name", "assignee": "assignee.name"}
LABELLED = ISSUE[0], ISSUE[1] | {"labels": "labels.nodes.name"}
REMARK = "id body createdAt", {"author": "user.name"}
NAMED = "id name description", {}

# The call, the text that marks the request to answer, where the things are, and their fields.
READINGS = {
    "issue_get": (("get_issue", {"id": "TEST-10"}), "issue(", "issue", ISSUE),
    "issue_update": (
        ("update_issue", {"id": "ENG-1", "title": "T"}),
        "issueUpdate",
        "issueUpdate.issue",
        ISSUE,
    ),
    "issue_create_rate_limit_headers": (CREATE, "issueCreate", "issueCreate.issue", ISSUE),
    "issue_create_sub_issue": (CREATE, "issueCreate", "issueCreate.issue", LABELLED),
    "issue_create_with_labels": (CREATE, "issueCreate", "issueCreate.issue", LABELLED),
    "issues_filter_by_team": (LIST, "issues(", "issues.nodes", LABELLED),
    "issues_filter_empty": (LIST, "issues(", "issues.nodes", ISSUE),
    "issue_by_identifier": (LIST, "issues(", "issues.nodes", ISSUE),
    "issue_by_identifier_empty": (LIST, "issues(", "issues.nodes", ISSUE),
    "issue_comments": (
        ("list_comments", {"id": "ENG-1", "limit": 10}),
        "comments(",
        "issue.comments.nodes",
        REMARK,
    ),
    "issue_comments_first_page": (
        ("list_comments", {"id": "ENG-1", "limit": 3}),
        "comments(",
        "issue.comments.nodes",
        REMARK,
    ),
    "issue_comments_thread": (COMMENTS, "comments(", "issue.comments.nodes", REMARK),
    "comment_create": (COMMENT, "commentCreate", "commentCreate.comment", REMARK),
    "comment_create_reply": (COMMENT, "commentCreate", "commentCreate.comment", REMARK),
    "teams": (("list_teams", {}), "teams(", "teams.nodes", ("id key name", {})),
    "viewer": (("get_viewer", {}), "viewer", "viewer", ("id", {})),
    "project_get": (("get_project", {"id": ID}), "project(", "project", PROJECT),
    "project_by_name_or_slug": (
        ("get_project", {"id": "mcp tool investigation"}),
        "projects(",
        "projects.nodes",
        PROJECT,
    ),
    "project_create": (
        ("save_project", {"name": "N", "teams": ["ENG"]}),
        "projectCreate",
        "projectCreate.project",
        NAMED,
    ),
    "project_update": (
        ("save_project", {"id": "Uptime", "name": "N"}),
        "projectUpdate",
        "projectUpdate.project",
        NAMED,
    ),
    "milestone_create": (
        ("save_milestone", {"name": "N", "project": "Uptime"}),
        "MilestoneCreate",
        "projectMilestoneCreate.projectMilestone",
        NAMED,
    ),
    "initiative_get": (("get_initiative", {"id": ID}), "initiative(", "initiative", NAMED),
    "initiative_create": (
        ("save_initiative", {"name": "N"}),
        "initiativeCreate",
        "initiativeCreate.initiative",
        NAMED,
    ),
}
ERRORS = {
    "error_not_found_comment": ("resource_not_found", "Could not find referenced comment."),
    "error_not_found_project": ("resource_not_found", "Could not find referenced Project."),
    "error_validation_not_uuid": ("validation_error", "each value in teamIds must be a UUID."),
}
OTHERS = ["comment_by_hash", "comment_update", "labels_by_name", "user_assigned_issues"]


def replay(upstream, name, marker):
    recorded = recording(f"linear/{name}")
    upstream.post("/graphql", when=lambda request: marker in request.json["query"]).handles(
        recorded
    )
    return recorded.body["data"]


def listed(value):
    return value if isinstance(value, list) else [value]


def test_every_recording_is_read(spec):
    assert names("linear/*") == sorted(f"linear/{name}" for name in [*READINGS, *ERRORS, *OTHERS])


@pytest.mark.parametrize("name", READINGS)
async def test_a_recorded_answer_gives_the_right_result(call, upstream, name):
    (operation, args), marker, path, (kept, derived) = READINGS[name]
    things = listed(dig(replay(upstream, name, marker), path))
    paths = {field: field for field in kept.split()} | derived
    assert [
        {field: row[field] for field in paths} for row in listed(await call(operation, **args))
    ] == [{field: dig(thing, path) for field, path in paths.items()} for thing in things]


@pytest.mark.parametrize("name", ERRORS)
def test_a_recorded_error_gives_the_right_error(name):
    with pytest.raises(HubError) as caught:
        interpret(recording(f"linear/{name}").reply)
    assert (caught.value.type, caught.value.message) == ERRORS[name]


async def test_a_comment_is_found_by_its_hash_and_edited(call, upstream, writes):
    found = replay(upstream, "comment_by_hash", "comment(hash:")["comment"]
    replay(upstream, "comment_update", "commentUpdate")
    edited = await call("update_comment", id="ae3d62d6", body="Updated comment text")
    assert writes()[0]["id"] == edited["id"] == found["id"]
    assert (edited["body"], edited["issue"]) == ("Updated comment text", "TEST-10")


async def test_answers_to_queries_of_other_shapes_are_read_too(call, upstream):
    labels = replay(upstream, "labels_by_name", "labels(filter")
    query = '{ team(id: "1") { labels(filter: {}, first: 1) { nodes { id name } } } }'
    assert await call("run_query", query=query) == labels
    issues = dig(recording("linear/user_assigned_issues").body, "data.user.assignedIssues.nodes")
    assert [views.ISSUE.view(issue)["description"] for issue in issues] == dig(
        issues, "description"
    )
