import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hub.core import Hub
from hub_linear import linear
from hub_linear.links import parse

SITE = "https://linear.app/acme"


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        (f"{SITE}/issue/ENG-1/a-slug?x=1", {"issue": "ENG-1"}),
        (" <https://Linear.app/ACME/issue/ENG-1|ENG-1> ", {"issue": "ENG-1"}),
        ("linear.app/acme/issue/ENG-1#comment-ae3d62d6", {"issue": "ENG-1", "comment": "ae3d62d6"}),
        (f"{SITE}/project/caf%C3%A9-2-ae44897e42a7/overview", {"project": "ae44897e42a7"}),
        (f"{SITE}/team/ENG/cycle/active", {"team": "ENG", "cycle": "active"}),
        (f"{SITE}/profiles/ada-l", {"user": "ada-l"}),
    ],
)
def test_a_link_gives_its_workspace_and_ids(text, ids):
    assert (parse(text).workspace, parse(text).ids) == ("acme", ids)


@pytest.mark.parametrize(
    "host", ["linear.app.example.com", "notlinear.app", "example.com/linear.app"]
)
def test_a_lookalike_host_is_no_link(host):
    assert parse(f"https://{host}/acme/issue/ENG-1") is None


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text())
def test_nothing_after_the_identifier_changes_the_issue(tail):
    assert parse(f"{SITE}/issue/ENG-1/{tail}").ids["issue"] == "ENG-1"


async def test_links_stand_for_teams_people_and_cycles(call):
    links = {"assignee": f"{SITE}/profiles/grace", "cycle": f"{SITE}/team/ENG/cycle/upcoming"}
    made = await call("create_issue", team=f"{SITE}/team/ENG/active", title="T", **links)
    assert (made["team"], made["assignee"], made["cycle"]) == ("ENG", "Grace", 8)


async def test_a_printed_project_link_works_wherever_a_project_goes(call):
    url = (await call("get_project", id="Release 2.0"))["url"]
    assert (await call("get_project", id=url))["name"] == "Release 2.0"
    assert len(await call("list_issues", project=url)) == 4
    assert (await call("update_issue", id="ENG-5", project=url))["project"] == "Release 2.0"
    assert "names no issue" in (await call.error("get_issue", id=url))["message"]


async def test_a_link_from_before_the_workspace_was_renamed_works(call, upstream):
    renamed = {"organization": {"urlKey": "acme", "previousUrlKeys": ["old"]}}
    route = upstream.post("/graphql", when=lambda r: "previousUrlKeys" in r.json["query"])
    route.answers({"data": renamed})
    assert await call("get_issue", id="https://linear.app/old/issue/ENG-1")


async def test_a_link_into_another_workspace_names_the_connector_that_fits(upstream, state, writes):
    other = {"viewer": {"name": "Ada"}, "organization": {"urlKey": "globex"}}
    upstream.post("/other/graphql").answers({"data": other})
    entries = {
        name: {"type": "linear", "botToken": f"lin_api_{name}_key", "baseUrl": upstream.url + path}
        for name, path in (("work", ""), ("client", "/other"))
    }
    async with Hub.open(config={"connectors": entries}, plugins=[linear]) as hub:
        args = {"id": "https://linear.app/globex/issue/ENG-1", "title": "Wrong place"}
        result = await hub.call("work_linear_update_issue", args)
    assert "globex" in result.error["message"] and "client" in result.error["hint"]
    assert not writes()
