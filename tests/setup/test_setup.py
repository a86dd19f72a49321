"""`nikhub setup`, with the entry that it writes started by the official MCP client."""

import os
import select
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import mcp
import pytest

from hub.base.json import dumps, loads
from hub.setup.clients import CLIENTS
from hub.setup.edits import Edit
from hub.setup.launch import Launch
from tests.support.isolation import home_variables

TOKEN = "ghp_made-up-for-setup-tests"
STDIO = {"command": "/bin/nikhub", "args": ["mcp"], "env": {"A": "1"}}


@pytest.mark.parametrize(
    ("client", "file", "section", "entry"),
    [
        (
            "claude-code",
            ".claude.json",
            "mcpServers",
            {"type": "stdio", **STDIO, "alwaysLoad": True},
        ),
        ("claude-desktop", "claude_desktop_config.json", "mcpServers", STDIO),
        ("cursor", ".cursor/mcp.json", "mcpServers", STDIO),
        ("vscode", "Code/User/mcp.json", "servers", {"type": "stdio", **STDIO}),
        (
            "codex",
            ".codex/config.toml",
            "mcp_servers",
            {**STDIO, "required": True, "omit_tools_from": ["deferred"]},
        ),
        ("gemini", ".gemini/settings.json", "mcpServers", STDIO),
        (
            "nikcli",
            "nikcli/nikcli.json",
            "mcp",
            {"type": "local", "command": ["/bin/nikhub", "mcp"], "environment": {"A": "1"}},
        ),
    ],
)
def test_each_client_gets_its_own_shape(tmp_path, client, file, section, entry):
    known = CLIENTS[client]
    path = known.user_file({"HOME": str(tmp_path)})
    launch = Launch(["/bin/nikhub", "mcp"], {"A": "1"})
    Edit(path, (known.section, "nikhub"), known.entry(launch)).save()
    parse = tomllib.loads if client == "codex" else loads
    assert path.match(file)
    assert parse(path.read_text("utf-8")) == {section: {"nikhub": entry}}


@pytest.mark.parametrize(("platform", "kept"), [("linux", False), ("win32", True)])
def test_a_folder_is_in_the_entry_unless_it_is_that_systems_usual_one(
    tmp_path, monkeypatch, platform, kept
):
    monkeypatch.setattr("hub.base.folders.sys", SimpleNamespace(platform=platform))
    launch = Launch.of(["mcp"], home_variables(tmp_path), tmp_path)
    assert ("XDG_CONFIG_HOME" in launch.env) == kept


def test_on_windows_a_clients_file_is_in_the_profile_whatever_home_says(tmp_path, monkeypatch):
    monkeypatch.setattr("hub.setup.clients.sys", SimpleNamespace(platform="win32"))
    environ = {"HOME": str(tmp_path / "shell"), "USERPROFILE": str(tmp_path)}
    assert CLIENTS["claude-code"].user_file(environ) == tmp_path / ".claude.json"


async def tools_from(nikhub, file):
    entry = loads(file.read_bytes())["mcpServers"]["nikhub"]
    home = dict.fromkeys(("HOME", "USERPROFILE"), str(nikhub.home))
    env = {"PATH": os.defpath, **home, **entry["env"]}
    server = mcp.StdioServerParameters(**entry | {"env": env}, cwd=nikhub.home)
    async with mcp.Client(server) as client:
        return [tool.name for tool in (await client.list_tools()).tools]


def gaps(done):
    assert done.status == 0, done.stderr
    return {gap["connector"]: gap["reason"] for gap in done.json["gaps"]}


async def test_a_shells_token_is_named_and_stored_only_when_asked(nikhub):
    file = nikhub.home / ".cursor/mcp.json"
    file.parent.mkdir(parents=True)
    file.write_text('{"mcpServers": {"other": {"env": {"KEY": "another-servers-token"}}}}')
    shell = {"GITHUB_TOKEN": TOKEN}

    first = nikhub("setup", "cursor", "--yes", env=shell)
    assert first.status == 0, first.stderr
    assert '+ mcpServers.nikhub.args = ["mcp"]' in first.stdout
    assert "github would be missing: its token comes from GITHUB_TOKEN." in first.stdout
    assert "another-servers-token" not in first.stdout + first.stderr
    assert not [
        p for p in nikhub.home.rglob("*") if p.is_file() and TOKEN.encode() in p.read_bytes()
    ]

    second = nikhub("setup", "cursor", "--store-tokens", "--json", env=shell)
    assert [gap["stored"] for gap in second.json["gaps"]] == [True]
    assert not second.json["written"]
    assert TOKEN not in file.read_text() + second.stdout + second.stderr
    assert "another-servers-token" in file.read_text()
    assert "github_github_get_repo" in await tools_from(nikhub, file)


def test_every_way_to_differ_from_the_shell_is_named_and_a_dry_run_writes_nothing(nikhub, upstream):
    def entry(type, **fields):
        return {"type": type, "baseUrl": upstream.url, **fields}

    nikhub.configure(
        {
            "steady": entry("figma", token="figd_made-up-inline"),
            "referred": entry("linear", token="{env:MY_KEY}"),
            "masked": entry("github", token="ghp_made-up-inline"),
            "chat": entry("slack", botToken="xoxb-made-up-inline"),
        }
    )
    local = {"connectors": {"local": {"type": "figma", "token": "figd_made-up-local"}}}
    (nikhub.cwd / "nikcli.json").write_text(dumps(local))
    shell = {
        "MY_KEY": "lin_api_made-up",
        "NIKCLI_MASKED_TOKEN": TOKEN,
        "NIKCLI_CHAT_USER_TOKEN": "xoxp-made-up",
    }
    done = nikhub("setup", "claude-desktop", "--dry-run", "--store-tokens", "--json", env=shell)
    found = gaps(done)
    assert found.keys() == {"referred", "masked", "chat", "local"}
    assert "would be missing" in found["referred"]
    assert "not NIKCLI_MASKED_TOKEN" in found["masked"]
    assert "would lose its userToken" in found["chat"]
    assert "will not read" in found["local"]
    assert not Path(done.json["file"]).exists()
    assert not list(nikhub.folders.data.glob("*.json"))
    assert upstream.requests == []


def test_a_projects_entry_keeps_its_connectors_and_the_given_options(nikhub):
    local = {"connectors": {"local": {"type": "figma", "token": "figd_made-up-local"}}}
    (nikhub.cwd / "nikcli.json").write_text(dumps(local))
    (nikhub.cwd / "team.json").write_text("{}")
    done = nikhub(
        "--config", "team.json", "setup", "VS Code", "--project", "--json", "--", "--read-only"
    )
    assert gaps(done) == {}
    entry = loads((nikhub.cwd / ".vscode/mcp.json").read_bytes())["servers"]["nikhub"]
    assert entry["args"] == ["--config", str(nikhub.cwd / "team.json"), "mcp", "--read-only"]


def test_a_server_that_does_not_start_is_not_written_down(nikhub):
    done = nikhub("setup", "codex", "--", "--no-such-option")
    assert done.status == 1
    assert "--no-such-option" in done.stderr
    assert not (nikhub.home / ".codex").exists()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["claude-desktop", "--project"], "no project file"),
        (["cursor", "--name", "my hub"], "letters, digits"),
        (["emacs"], "Pick: claude-code"),
    ],
)
def test_wrong_usage_is_explained(nikhub, arguments, said):
    done = nikhub("setup", *arguments)
    assert done.status == 2
    assert said in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="Needs a pseudo-terminal")
def test_a_person_is_asked_before_each_step(nikhub):
    ours, theirs = os.openpty()
    os.write(ours, b"y\nn\n")
    shell = {"GITHUB_TOKEN": TOKEN}
    terminal = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with nikhub.start("setup", "gemini", env=shell, **terminal) as process:
        assert process.wait(120) == 0
    said = b""
    while b"--store-tokens" not in said:
        assert select.select([ours], [], [], 10)[0], said
        said += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"Make this change?" in said
    assert b"Store the tokens of github?" in said
    assert (nikhub.home / ".gemini/settings.json").exists()
    assert not list(nikhub.folders.data.glob("*.json"))
