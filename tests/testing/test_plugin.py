"""The plugin as other projects meet it."""

import subprocess
import sys

from hub.sdk import Auth, Connector, Context
from hub.testing.hubs import made_up_token
from tests.support import isolation

notes = Connector("notes", base_url="https://example.com/v2", auth=Auth(kinds={"nt_": "key"}))


@notes.read()
async def notes_get_note(ctx: Context, id: int):
    """Read a note."""
    return await ctx.get("/notes/{id}")


@notes.write()
async def notes_add_note(ctx: Context, title: str):
    """Add a note."""
    return await ctx.post("/notes", {"title": title})


async def test_the_hub_reaches_upstream_with_a_made_up_token(hub_for, upstream):
    upstream.get("/v2/notes/7").answers(status=503).answers({"title": "Milk"})
    hub = await hub_for(notes)
    assert (await hub.call("notes_notes_get_note", {"id": 7})).data == {"title": "Milk"}
    assert made_up_token(notes).startswith("nt_")
    sent = [request.headers["authorization"] for request in upstream.requests]
    assert sent == [f"Bearer {made_up_token(notes)}"] * 2


async def test_entry_fields_and_the_mode_take_effect(hub_for, upstream):
    for options, error in [
        ({"readOnly": True}, "permission_denied"),
        ({"mode": "ask"}, "approval_required"),
        ({"token": None}, "auth_error"),
    ]:
        hub = await hub_for(notes, **options)
        assert (await hub.call("notes_notes_add_note", {"title": "Milk"})).error["type"] == error
    assert upstream.requests == []


async def test_the_refusing_proxy_also_holds_the_hubs_native_client(hub_for, upstream, monkeypatch):
    monkeypatch.delenv("NO_PROXY")  # Now `upstream` counts as an outside host.
    hub = await hub_for(notes)
    await hub.call("notes_notes_get_note", {"id": 7})
    assert isolation.attempts.pop() == f"{upstream.url}/v2/notes/7"
    assert upstream.requests == []


def test_a_cassette_records_and_replays_a_hub_in_another_project(upstream, tmp_path):
    upstream.get("/notes/7").handles(lambda request: {"sent": request.headers["x-odd"]})
    test = f"""
from hub.sdk import Auth, Connector, Context

auth = Auth(sign=lambda token: {{"x-odd": token.value}})
notes = Connector("notes", base_url="{upstream.url}", auth=auth)

@notes.read()
async def notes_get_note(ctx: Context):
    "Read a note."
    return await ctx.get("/notes/7")

async def test_note(hub_for, cassette):
    cassette("note")
    hub = await hub_for(notes, baseUrl=None, token="hush-hush-hush")
    result = await hub.call("notes_notes_get_note", {{}})
    assert result.success, result.error
    assert "sent" in result.data
"""
    run_pytest(tmp_path, test, "--asyncio-mode=auto", "--nikhub-record")
    run_pytest(tmp_path, test, "--asyncio-mode=auto")
    assert len(upstream.requests) == 1
    assert "hush" not in (tmp_path / "cassettes/note.yaml").read_text()


def test_an_unrelated_project_loads_nothing_heavy_and_needs_no_asyncio_plugin(tmp_path):
    test = """
import sys

def test_imports(pytestconfig):
    assert pytestconfig.pluginmanager.has_plugin("nikhub")
    assert not {"httpx", "pydantic", "vcr", "hub.core", "http.server"} & set(sys.modules)
"""
    run_pytest(tmp_path, test, "-p", "nikhub", "--disable-plugin-autoload")


def run_pytest(folder, test, *options):
    (folder / "test_it.py").write_text(test)
    command = [sys.executable, "-m", "pytest", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
