import pytest

from hub.sdk import dig
from tests.support import graphql

ITEM = {"project": 1, "itemId": "PVTI_1"}
STATUS = {
    "__typename": "ProjectV2SingleSelectField",
    "id": "status",
    "name": "Status",
    "dataType": "SINGLE_SELECT",
    "options": [{"id": "1", "name": "Todo"}, {"id": "2", "name": "Done"}],
}


@pytest.fixture
def board(upstream):
    """A project with one field and one item, run on GitHub's schema. Gives the item."""
    value = {"__typename": "ProjectV2ItemFieldSingleSelectValue", "name": "Todo", "field": STATUS}
    item = {
        "__typename": "ProjectV2Item",
        "content": {"__typename": "Issue", "repository": {"nameWithOwner": "acme/site"}},
        "fieldValues": {"nodes": [value]},
    }

    def update(input):
        chosen = input["value"]["singleSelectOptionId"]
        [value["name"]] = [option["name"] for option in STATUS["options"] if option["id"] == chosen]
        return {"projectV2Item": item}

    given = {
        "Query.node": item,
        "ProjectV2.fields": {"nodes": [STATUS]},
        "ProjectV2.items": {"nodes": [item]},
        "Mutation.updateProjectV2ItemFieldValue": update,
    }
    upstream.post("/graphql").handles(graphql.github().answering(given))
    return item


async def test_a_card_moves_by_names_and_undo_moves_it_back(board, call):
    moved = await call("update_project_item", values={"status": "done"}, **ITEM)
    assert dig(await call.data("list_project_items", project=1), "values") == [{"Status": "Done"}]
    assert (await call.hub.undo(moved.meta["id"])).data == {"Status": "Todo"}


async def test_an_unknown_option_lists_the_real_ones(board, call, writes):
    error = await call.error("update_project_item", values={"Status": "Shipped"}, **ITEM)
    assert "Todo, Done" in error["hint"] and writes() == []


async def test_an_item_of_another_project_is_not_touched(board, call, writes):
    board["project"] = {"id": "another"}
    assert (await call.error("remove_project_item", **ITEM))["type"] == "resource_not_found"
    assert writes() == []


async def test_items_from_outside_the_fence_are_neither_shown_nor_changed(board, connect):
    board["content"]["repository"]["nameWithOwner"] = "other/site"
    call = await connect(resources=["acme/*"])
    assert await call.data("list_project_items", project=1) == []
    assert (await call.error("remove_project_item", **ITEM))["type"] == "permission_denied"


def failure(data, *path, type="FORBIDDEN"):
    return {"data": data, "errors": [{"type": type, "path": path, "message": "Not for you."}]}


@pytest.mark.parametrize("payload", [None, {"pullRequest": None}])
async def test_a_refused_mutation_fails_even_with_a_payload(acme, upstream, call, payload):
    name = "enablePullRequestAutoMerge"
    upstream.post("/graphql").answers(failure({name: payload}, name, type="UNPROCESSABLE"))
    error = await call.error("merge_pull_request", number=4, auto=True)
    assert (error["type"], error["message"]) == ("validation_error", "Not for you.")


async def test_a_list_gives_githubs_reason_for_what_is_missing(upstream, call):
    route = upstream.post("/graphql")
    for project in (None, {"items": {"nodes": [None, {"id": "1"}]}}):
        route.answers(failure({"repositoryOwner": {"projectV2": project}}, "repositoryOwner", "x"))
    assert (await call.error("list_project_items", project=1))["type"] == "permission_denied"
    partial = await call("list_project_items", project=1)
    assert dig(partial.data, "item_id") == ["1"] and "Not for you." in partial.text
