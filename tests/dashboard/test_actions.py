"""An action happens once and only as shown, and a form takes what people put into it."""

import threading

import pytest

from hub.sdk import Visit
from hub.testing import Answer
from hub_github.sandbox import sandbox
from tests.dashboard.test_browser import button, expect
from tests.dashboard.test_states import link
from tests.server.harness import bearer, serving
from tests.support.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")

LOSE_AN_ANSWER = """() => {
  const real = fetch;
  window.fetch = async (address, options) => {
    const answer = await real(address, options);
    if (options?.method !== "POST") return answer;
    window.fetch = real;
    throw new TypeError("The connection broke.");
  };
}"""


async def form_of(page, tool, **fields):
    await page.get_by_label("Search tools").fill(tool)
    await page.locator(f"button[value={tool}]").click()
    await page.get_by_role("heading", level=2, name=tool).wait_for()
    for name, text in fields.items():
        await page.locator(f"form [name={name}]").fill(text)
    return page.get_by_role("region", name="Result")


async def retype(page, name, text):
    """In Firefox, Playwright's `fill` adds to a number that is there."""
    await page.locator(f"form [name={name}]").press("Control+a")
    await page.keyboard.type(text)


def writes(upstream):
    return [request.json for request in upstream.requests if request.method != "GET"]


async def test_a_double_click_approves_one_write(visit, server):
    for id in (1, 2):
        await server.client.post("/tools/d_desk_delete_card", json={"id": id})
    page = await visit("Approvals")
    await expect(page.locator("article")).to_have_count(2)
    await expect(page.locator("article").first).to_contain_text("Asked by")
    await button(page, "Approve").first.click()
    await expect(page.locator("article")).to_have_count(1)
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)
    await button(page, "Deny").click()
    await expect(page.locator("#toasts p")).to_contain_text(["Approved.", "Denied."])


async def test_run_sends_once_until_told_to_send_again(visit, upstream):
    page = await visit("Tools")
    result = await form_of(page, "d_desk_set_title", id="1", title="Once")
    await page.locator("html").evaluate(LOSE_AN_ANSWER)
    await button(page, "Run").dblclick()
    await expect(result).to_contain_text("outcome unknown")
    await button(page, "Run").click()
    await expect(result).to_contain_text("already sent")
    assert writes(upstream) == [{"title": "Once"}]
    await button(page, "Send again").click()
    await expect(result.locator(".badge")).to_have_text("done")
    assert len(writes(upstream)) == 2


async def test_a_lost_write_is_sent_once_after_another_run_and_a_reload(visit, upstream):
    page = await visit("Tools")
    result = await form_of(page, "d_desk_set_title", id="1", title="Lost")
    await page.locator("html").evaluate(LOSE_AN_ANSWER)
    await button(page, "Run").click()
    await expect(result).to_contain_text("outcome unknown")
    await retype(page, "id", "2")
    await button(page, "Run").click()
    await expect(result.locator(".badge")).to_have_text("done")
    await page.reload()
    await page.locator("form [name=id]").fill("1")
    await page.locator("form [name=title]").fill("Lost")
    await button(page, "Run").click()
    await expect(result).to_contain_text("already sent")
    await expect(result).not_to_contain_text("key")
    assert len(writes(upstream)) == 2
    assert "Lost" not in await page.evaluate("JSON.stringify(localStorage)")


async def test_a_slow_second_click_does_not_approve_the_next_write(visit, server):
    for id in (1, 2):
        await server.client.post("/tools/d_desk_delete_card", json={"id": id})
    page = await visit("Approvals")
    await expect(page.locator("article")).to_have_count(2)
    await page.evaluate(
        """() => {
          const real = setTimeout;
          window.setTimeout = (work, ms) => real(work, ms > 1000 && ms < 2000 ? 60000 : ms);
        }"""
    )  # However slow the machine is, the longer pause has not ended at the second click.
    await button(page, "Approve").first.click()
    await expect(page.locator("article")).to_have_count(1)
    await expect(button(page, "Deny")).to_be_enabled()
    await page.mouse.down()
    await page.mouse.up()
    await button(page, "Deny").click()
    await expect(page.locator("#toasts p").last).to_have_text("Denied.")


async def test_an_approval_names_the_agent_that_asked(visit, server):
    key = (await server.client.post("/keys", json={"name": "release-bot"})).json()["token"]
    await server.client.post("/tools/d_desk_delete_card", json={"id": 1}, headers=bearer(key))
    page = await visit("Approvals")
    await expect(page.locator("article")).to_contain_text('Asked by the agent "release-bot"')


async def test_a_correction_replaces_the_write_that_waits(visit, server, upstream):
    page = await visit("Tools")
    result = await form_of(page, "d_desk_delete_card", id="1")
    for id in "12":
        await retype(page, "id", id)
        await button(page, "Run").click()
        await expect(button(page, "Approve and run")).to_be_visible()
    await page.locator("nav [href='#approvals']").click()  # Its name has the count in it.
    await expect(page.locator("article")).to_have_count(1)
    await button(page, "Approve").click()
    await expect(page.locator("article")).to_have_count(0)
    await page.go_back()
    await button(page, "Approve and run").click()
    await expect(result.locator(".badge")).to_have_text("done")
    assert [each.path for each in upstream.requests if each.method == "DELETE"] == ["/cards/2"]


async def test_an_edit_withdraws_the_offer_to_approve(visit, upstream):
    page = await visit("Tools")
    result = await form_of(page, "d_desk_delete_card", id="1")
    await button(page, "Run").click()
    await expect(button(page, "Approve and run")).to_be_visible()
    await retype(page, "id", "2")
    await expect(result).to_have_text("The form has changed. Press Run again.")
    assert writes(upstream) == []


async def test_pasted_lines_and_the_draft_survive_back(visit, upstream):
    page = await visit("Tools")
    result = await form_of(page, "d_desk_set_title", id="1", title="One\nTwo")
    await link(page, "Log").click()
    await expect(page.locator("h1")).to_have_text("Log")
    await page.go_back()
    await expect(page.locator("form [name=title]")).to_have_value("One\nTwo")
    await button(page, "Run").click()
    await expect(result.locator(".badge")).to_have_text("done")
    assert writes(upstream) == [{"title": "One\nTwo"}]


async def test_a_link_alone_fills_a_form_and_text_is_shown_as_it_reads(nikhub, browse):
    with serving(nikhub, before=["--sandbox"]) as server:
        page = await browse(f"{server.url}/#key={server.key}")
        await link(page, "Tools").click()
        result = await form_of(page, "github_github_get_issue")
        await page.locator("form textarea").first.fill("https://github.com/acme/site/issues/2")
        await page.keyboard.press("Enter")
        await expect(result).to_contain_text("Checkout charges twice on retry")
        await form_of(page, "slack_slack_send_message", channel="#eng", text="Q&A")
        await button(page, "Preview").click()
        await expect(result.locator("ins").first).to_have_text("Q&A")


async def test_a_taken_name_is_refused_and_can_be_edited(visit, server):
    async def entry():
        return (await server.client.get("/config")).json()["connectors"]["d"]

    page, before = await visit("Connectors"), await entry()
    await button(page, "Add connector").click()
    await page.get_by_role("combobox", name="Service").select_option("mcp")
    await expect(page.locator("dialog .fields [name]").first).to_have_attribute("name", "url")
    await page.get_by_role("combobox", name="Service").select_option("desk")
    await page.get_by_label("Name", exact=True).fill("d")
    await page.locator("dialog [name=baseUrl]").fill("http://127.0.0.1:9")
    await button(page, "Add").click()
    await button(page, "Edit d").click()
    editing = page.get_by_role("dialog", name="Edit d")
    await expect(editing.locator("[name=baseUrl]")).to_have_value(before["baseUrl"])
    await editing.locator("[name=description]").fill("The front desk")
    await button(editing, "Save").click()
    await expect(page.locator("dialog")).to_have_count(0)
    assert await entry() == before | {"description": "The front desk"}


async def test_a_bulk_edit_with_an_unknown_item_can_be_undone(nikhub, upstream, browse):
    acme = upstream.serves(sandbox)
    upstream.patch("/repos/acme/site/issues/2").answers({}, status=502)
    nikhub.configure({"github": {"type": "github", "baseUrl": upstream.url, "token": "made-up"}})
    before = [issue["title"] for issue in acme["issues"]]
    with serving(nikhub) as server:
        page = await browse(f"{server.url}/#key={server.key}")
        await link(page, "Tools").click()
        result = await form_of(page, "github_github_update_issue")
        await page.get_by_text("More options").click()
        for name, text in {"repo": "acme/site", "numbers": "1, 2, 3", "title": "New"}.items():
            await page.locator(f"form [name={name}]").fill(text)
        await button(page, "Run").click()
        await expect(result.locator(".badge").first).to_have_text("outcome unknown")
        await link(page, "Log").click()
        await page.locator("summary.entry", has_text="update_issue").click()
        await button(page, "Undo").click()
        await button(page.get_by_role("dialog"), "Undo").click()
        await expect(page.locator("#toasts")).to_contain_text("Undone.")
    assert [issue["title"] for issue in acme["issues"]] == before


@pytest.mark.parametrize("numbers", [[1, 2, 3], [2]], ids=["bulk", "single"])
async def test_an_undo_that_was_killed_midway_is_finished(nikhub, upstream, browse, numbers):
    acme, is_killed = upstream.serves(sandbox), threading.Event()
    nikhub.configure({"github": {"type": "github", "baseUrl": upstream.url, "token": "made-up"}})
    before = [issue["title"] for issue in acme["issues"]]
    which = f"numbers={','.join(map(str, numbers))}" if numbers[1:] else "number=2"
    edit = "github_github_update_issue", "repo=acme/site", which, "title=New", "--json"
    id = nikhub("call", *edit).json["meta"]["id"]
    handler, values = sandbox.find("PATCH", path := "/repos/acme/site/issues/2")
    route = upstream.patch(path).handles(
        lambda request: Answer(handler(Visit(acme, values, {}, request.json, {})), until=is_killed)
    )
    with nikhub.start("undo", id) as undoing:
        await eventually(lambda: route.requests)
        undoing.kill()
    is_killed.set()
    with serving(nikhub) as server:
        page = await browse(f"{server.url}/#key={server.key}")
        await link(page, "Log").click()
        await page.locator("summary.entry", has_text="partly undone").click()
        await button(page, "Undo").click()
        dialog = page.get_by_role("dialog")
        await button(dialog, "Undo").click()
        if numbers[1:]:
            await expect(dialog).to_contain_text("Undo the same write again")
            await button(dialog, "Undo").click()
        await expect(page.locator("#toasts")).to_contain_text("Undone.")
    assert [issue["title"] for issue in acme["issues"]] == before and len(route.requests) == 1
