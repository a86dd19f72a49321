"""`connectors add`, `auth`, `logout` and `remove`, as subprocesses."""

import json
import shutil
import sys

import pytest

from hub.testing import Answer
from tests.credentials.terminal import terminal

GOOD = "ghp_the-good-token"
HIDDEN = "empty to skip): "
needs_pty = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pty.")


@pytest.fixture
def github(upstream):
    def user(request):
        if request.headers.get("authorization") == f"Bearer {GOOD}":
            return {"login": "ada"}
        return Answer({"message": "Bad credentials"}, 401)

    upstream.otherwise.handles(user)
    return {"type": "github", "baseUrl": upstream.url}


def saved(nikhub):
    file = nikhub.folders.data / "connectors-auth.json"
    return json.loads(file.read_text()) if file.exists() else {}


def files_holding(nikhub, text):
    files = [*nikhub.home.rglob("*"), *nikhub.cwd.rglob("*")]
    return [file.name for file in files if file.is_file() and text.encode() in file.read_bytes()]


def test_add_tries_the_token_and_keeps_it_out_of_config(nikhub, github):
    flags = ["--type", "github", "--base-url", github["baseUrl"], "--token-stdin", "--json"]
    done = nikhub("connectors", "add", "work", *flags, stdin=f"\ufeff{GOOD}\r\n")
    assert (done.status, done.json["verdict"], done.json["account"]) == (0, "accepted", "ada")
    assert GOOD not in done.stdout + done.stderr
    assert files_holding(nikhub, GOOD) == ["connectors-auth.json"]
    status = nikhub("connectors", "list", "--json").json["work"]
    assert (status["status"], status["source"]) == ("connected", "store")


@pytest.mark.parametrize(
    ("reachable", "warning"), [(True, "service refused it"), (False, "could not be tried")]
)
def test_a_doubtful_token_is_stored_with_a_warning_and_never_shown_as_connected(
    nikhub, github, upstream, reachable, warning
):
    if not reachable:
        upstream.otherwise.drops()
    nikhub.configure({"work": github})
    done = nikhub("connectors", "auth", "work", "--token-stdin", stdin="garbage")
    assert (done.status, saved(nikhub)["work"]["token"]) == (0, "garbage")
    assert warning in done.stderr
    assert nikhub("connectors", "list", "--json").json["work"]["status"] == "failed"


@pytest.mark.parametrize(
    ("arguments", "stdin", "words"),
    [
        (["auth", "work"], GOOD, "no terminal"),
        (["auth", "work", "--token-stdin"], " \n", "token is empty"),
        (["auth", "work", "--token-stdin"], "one\ntwo", "line break"),
        (["auth", "work", "--token-stdin"], "x" * 70_000, "longer than 64 KiB"),
        (["auth", "wrok", "--token-stdin"], GOOD, "Did you mean work?"),
        (["auth", "work", "--token-stdin", "--field", "privatekey"], GOOD, "mean privateKey?"),
        (["auth", "work", "--token-stdin", "--oauth"], GOOD, "only one"),
        (["auth", "work", "--oauth"], "", "config set connectors.work.clientId"),
        (["add"], "github\n", "--type"),
        (["add", "other", "--type", "githib"], "", "Did you mean github?"),
        (["remove", "wrok"], "", "Did you mean work?"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_wrong_use_is_explained_and_saves_nothing(nikhub, github, arguments, stdin, words):
    config = nikhub.configure({"work": github})
    before = config.read_bytes()
    done = nikhub("connectors", *arguments, "--json", stdin=stdin)
    assert (done.status, done.json["success"]) == (2, False)
    assert words in done.stderr
    assert (saved(nikhub), config.read_bytes()) == ({}, before)


def test_auth_tries_the_new_token_and_warns_of_a_variable_that_hides_it(nikhub, github):
    nikhub.configure({"work": github})
    env = {"NIKCLI_WORK_TOKEN": "ghp_an-older-one"}
    done = nikhub("connectors", "auth", "work", "--token-stdin", stdin=GOOD, env=env)
    assert "Signed in as ada" in done.stdout
    assert "goes on using NIKCLI_WORK_TOKEN" in done.stderr
    done = nikhub("connectors", "logout", "work", env=env)
    assert "nikcli reads the same file, so it is signed out too" in done.stdout
    assert "still has a credential from NIKCLI_WORK_TOKEN" in done.stderr
    assert saved(nikhub) == {}


def test_a_types_name_needs_no_config_first(nikhub):
    field = ["--field", "clientSecret", "--token-stdin"]
    assert nikhub("connectors", "auth", "linear", *field, stdin="the-secret").status == 0
    config = json.loads((nikhub.folders.config / "nikcli.json").read_text())
    assert config["connectors"] == {"linear": {"type": "linear"}}
    assert saved(nikhub)["linear"]["clientSecret"] == "the-secret"


def test_remove_keeps_the_login_unless_told_otherwise(nikhub, github):
    config = nikhub.configure({"work": github, "play": github})
    records = {name: {"token": GOOD} for name in ("work", "play")}
    nikhub.folders.data.mkdir(parents=True)
    (nikhub.folders.data / "connectors-auth.json").write_text(json.dumps(records))
    assert "nikhub connectors logout work" in nikhub("connectors", "remove", "work").stderr
    assert nikhub("connectors", "remove", "play", "--logout", "--json").json["nikcli_too"]
    assert list(saved(nikhub)) == ["work"]
    assert not json.loads(config.read_text()).get("connectors")


def test_oauth_needs_no_terminal(nikhub, github, upstream):
    started = {"device_code": "d", "user_code": "AB-CD", "verification_uri": upstream.url}
    upstream.post("/login/device/code").answers(started | {"interval": 0.01})
    upstream.post("/login/oauth/access_token").answers({"access_token": GOOD})
    nikhub.configure({"work": github | {"clientId": "the-client"}})
    done = nikhub("connectors", "auth", "work", "--oauth", "--json")
    assert f"Open {upstream.url} and enter the code AB-CD" in done.stderr
    assert done.json["account"] == "ada"


@needs_pty
def test_the_wizard_asks_again_after_a_refusal_and_never_echoes_a_token(nikhub, github):
    (nikhub.cwd / ".git").mkdir()
    with terminal(nikhub, "connectors", "add", "--base-url", github["baseUrl"]) as person:
        person.answer("Service", "GitHub\n")
        person.answer("Name [github]", "work\n")
        person.answer("For this project only?", "\n")
        person.answer(HIDDEN, "ghp_mistyped\n")
        person.answer("Save it all the same?", "\n")
        person.answer(HIDDEN, f"{GOOD}\n")
        assert person.finish() == 0
    assert "Signed in as ada" in person.screen
    assert "ghp_" not in person.screen
    assert "work" in json.loads((nikhub.cwd / "nikcli.json").read_text())["connectors"]
    assert files_holding(nikhub, "ghp_the") + files_holding(nikhub, "ghp_mis") == [
        "connectors-auth.json"
    ]


@needs_pty
@pytest.mark.parametrize("keys", ["\n", "\x03", "\x04"], ids=["Enter", "Ctrl-C", "Ctrl-D"])
def test_the_wizard_links_to_the_token_page_and_can_be_left(nikhub, keys):
    with terminal(nikhub, "connectors", "auth", "figma") as person:
        person.answer(HIDDEN, keys)
        assert person.finish() != 0
    assert "Make a token at https://www.figma.com/" in person.screen
    assert saved(nikhub) == {}


@needs_pty
@pytest.mark.skipif(not shutil.which("gh"), reason="Needs the GitHub CLI.")
def test_the_wizard_offers_the_github_clis_login(nikhub, github, tmp_path):
    host = github["baseUrl"].removeprefix("http://")
    (tmp_path / "config.yml").write_text('version: "1"\n')
    (tmp_path / "hosts.yml").write_text(f"{host}:\n  user: ada\n  oauth_token: {GOOD}\n")
    nikhub.configure({"work": github})
    env = {"GH_CONFIG_DIR": str(tmp_path)}
    with terminal(nikhub, "connectors", "auth", "work", env=env) as person:
        person.answer("Use the login of the GitHub CLI?", "\n")
        assert person.finish() == 0
    assert saved(nikhub)["work"]["token"] == GOOD
