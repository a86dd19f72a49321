import json
import os
import subprocess
import sys

import pytest

GITHUB = {"type": "github"}
ELSEWHERE = "https://elsewhere.example"


@pytest.fixture
def nikhub(machine):
    def run(*arguments, status=0, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE):
        needed = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        no_keyring = {"PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
        done = subprocess.run(
            [sys.executable, "-m", "hub.cli", *arguments],
            cwd=machine.cwd,
            env=needed | no_keyring | machine.environ,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in (done.stderr or "")
        return done

    return run


def test_a_value_is_set_read_back_and_unset(machine, nikhub):
    assert (
        str(machine.project / "nikhub.json") in nikhub("config", "set", "hub.mode", "auto").stdout
    )
    assert nikhub("config", "get", "hub.mode").stdout == "auto\n"
    assert "takes precedence" in nikhub("config", "set", "--global", "hub.mode", "ask").stderr
    nikhub("config", "unset", "hub.mode")
    assert json.loads(nikhub("config", "get", "hub.mode", "--json").stdout) == "ask"


def test_a_plugin_says_which_keys_nikcli_takes_and_which_it_refuses_itself(machine, nikhub):
    machine.project_has(chat={"type": "slack"})
    assert str(machine.found) in nikhub("config", "set", "connectors.chat.teamId", "T1").stdout
    mistyped = nikhub("config", "set", "connectors.chat.team", "T1")
    assert "nikhub.json" in mistyped.stdout
    assert "team" in mistyped.stderr


def test_show_gives_origins_and_masks_a_plugins_secrets(machine, nikhub):
    secrets = {"botToken": "hunter2", "userToken": "hunter2"}
    machine.user_has(chat={"type": "slack", "teamId": "T1"} | secrets)
    text = nikhub("config", "show").stdout
    assert f'connectors.chat.teamId = "T1"  ({machine.own}:5)' in text
    assert "hunter2" not in text
    shown = json.loads(nikhub("config", "show", "--json").stdout)
    assert shown["connectors"]["chat"]["userToken"] == "[redacted]"


def test_check_lists_every_problem(machine, nikhub):
    machine.user_has(
        hub={"expose": "some"}, slow=GITHUB | {"timeout": "long"}, odd={"type": "odd"}, fine=GITHUB
    )
    report = json.loads(nikhub("config", "check", "--json", status=2).stdout)
    expose, slow, odd = (problem["message"] for problem in report["problems"])
    assert "hub.expose" in expose and "connectors.slow.timeout" in slow and "plugin" in odd


def test_an_unparsable_file_stops_all_but_the_schema(machine, nikhub):
    machine.write(machine.found, "{\n  oops")
    assert f"{machine.found}:2:3" in nikhub("config", "check", status=2).stdout
    assert f"{machine.found}:2:3" in nikhub("config", "show", status=2).stderr
    assert "teamId" in json.loads(nikhub("config", "schema").stdout)["$defs"]["slack"]["properties"]


def test_trust_is_listed_given_and_revoked(machine, nikhub):
    machine.project_has(work=GITHUB | {"baseUrl": ELSEWHERE})
    assert ELSEWHERE in nikhub("trust", "--list").stdout
    assert "--yes" in nikhub("trust", status=2).stderr
    assert "nikhub trust" in nikhub("config", "check", status=2).stdout
    (trusted,) = json.loads(nikhub("trust", "--yes", "--json").stdout)["trusted"]
    assert trusted["key"] == "connectors.work.baseUrl"
    nikhub("config", "check")
    nikhub("trust", "--revoke")
    assert machine.entry().problem


@pytest.mark.parametrize(("answer", "status"), [("n", 1), ("y", 0)])
def test_on_a_terminal_trust_shows_the_keys_and_asks(machine, nikhub, answer, status):
    ours, theirs = pytest.importorskip("pty").openpty()
    machine.project_has(work=GITHUB | {"baseUrl": ELSEWHERE})
    with os.fdopen(ours, "r+b", 0) as person, os.fdopen(theirs, "r+b", 0) as terminal:
        person.write(f"{answer}\n".encode())
        nikhub("trust", status=status, stdin=terminal, stderr=terminal)
        seen = b""
        while b"Trust these keys?" not in seen:
            seen += person.read(4096)
    assert ELSEWHERE.encode() in seen
    assert (machine.entry().problem is None) == (answer == "y")


def test_a_second_config_file_is_refused_and_not_dropped(machine, nikhub):
    (machine.cwd / "a.json").write_text("{}")
    done = nikhub("--config", "a.json", "config", "check", "--config=a.json", status=2)
    assert "--config takes one file" in done.stderr


def test_a_whole_entry_is_not_said_to_be_overridden_by_its_own_half(nikhub):
    entry = '{"type": "github", "readOnly": true}'
    done = nikhub("config", "set", "connectors.github", entry, "--global")
    assert "precedence" not in done.stderr
