import json
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub.base import secrets
from hub.base.errors import AuthError
from hub.credentials import Credentials, MemoryAuthStore, Wanted
from tests.credentials.keyrings import SmallKeyring

HOME = "https://api.example.com"
ELSEWHERE = "https://api.example.com.other.test"
WORK = Wanted(
    name="work-chat",
    type="chat",
    origin=HOME,
    type_variables=["NIKCLI_CHAT_BOT_TOKEN"],
    vendor_variables=["CHAT_TOKEN"],
)
MOVED = replace(WORK, origin=ELSEWHERE, default_origin=False)
VARIABLES = {
    "own": "NIKCLI_WORK_CHAT_TOKEN",
    "type": "NIKCLI_CHAT_BOT_TOKEN",
    "vendor": "CHAT_TOKEN",
}


def resolve(wanted, sources, **options):
    """Resolve with a token, named after its source, in each of the sources."""
    store = MemoryAuthStore()
    if "store" in sources:
        store.save(wanted.name, {"token": "store"}, type=wanted.type, origin=wanted.origin)
    environ = {VARIABLES[source]: source for source in sources if source in VARIABLES}
    wanted = replace(wanted, inline="inline" if "inline" in sources else None)
    return Credentials(environ, store).resolve(wanted, **options)


@pytest.mark.parametrize(
    ("wanted", "order"),
    [
        (WORK, "own type inline store vendor"),
        (MOVED, "own type inline store"),
        (replace(WORK, implied=True), "own type vendor inline store"),
        (replace(WORK, siblings=2), "own inline store type"),
        (replace(MOVED, siblings=2), "own inline store"),
        (replace(WORK, name="chat", siblings=2), "type inline store"),
    ],
    ids=["alone", "moved", "implied", "one of two", "moved, one of two", "named after its type"],
)
@given(sources=st.sets(st.sampled_from([*VARIABLES, "inline", "store"])))
def test_the_first_source_that_applies_wins(wanted, order, sources):
    found = resolve(wanted, sources)
    assert (found and found.value) == next((s for s in order.split() if s in sources), None)


def test_a_credential_names_its_place_and_those_that_it_hides():
    found = resolve(WORK, {"type", "inline", "store", "vendor"}, thorough=True)
    assert (found.source, found.place) == ("env", "NIKCLI_CHAT_BOT_TOKEN")
    assert found.hidden == ("the config", "memory", "CHAT_TOKEN")


def test_blank_sources_are_skipped_and_stray_spaces_dropped():
    environ = {"NIKCLI_WORK_CHAT_TOKEN": " ", "CHAT_TOKEN": " a-token\r\n"}
    found = Credentials(environ, MemoryAuthStore()).resolve(replace(WORK, inline=""))
    assert found.value == "a-token"


def test_a_secret_setting_has_its_own_variable_and_never_takes_the_credential():
    wanted = replace(WORK, field="userToken", primary=False)
    assert resolve(wanted, {"own", "type", "store", "vendor"}) is None
    environ = {"NIKCLI_WORK_CHAT_USER_TOKEN": "line one\nline two"}
    assert Credentials(environ, MemoryAuthStore()).resolve(wanted).value == "line one\nline two"


@pytest.mark.parametrize("other", [MOVED, replace(MOVED, own_origin=True), replace(WORK, type="x")])
def test_a_saved_login_is_not_given_to_a_namesake(file_store, other):
    file_store.save(WORK.name, {"token": "saved-token"}, type="chat", origin=HOME)
    credentials = Credentials({}, file_store)
    assert credentials.resolve(WORK).value == "saved-token"
    with pytest.raises(AuthError, match=r"is for chat at .* nikhub connectors auth work-chat"):
        credentials.resolve(other)


def test_a_namesakes_secret_setting_counts_as_absent(file_store):
    file_store.save(WORK.name, {"userToken": "saved-token"}, type="chat", origin=HOME)
    wanted = replace(MOVED, field="userToken", primary=False)
    assert Credentials({}, file_store).resolve(wanted) is None


def test_a_login_that_nikcli_saved_goes_to_no_origin_that_a_project_chose(file_store, auth_file):
    auth_file.write_text(json.dumps({WORK.name: {"botToken": "from-nikcli"}}))
    credentials = Credentials({}, file_store)
    assert credentials.resolve(WORK).value == "from-nikcli"
    assert credentials.resolve(replace(MOVED, own_origin=True)).value == "from-nikcli"
    for other in (MOVED, replace(WORK, misnamed=True)):
        with pytest.raises(AuthError, match="not sent"):
            credentials.resolve(other)


@pytest.mark.parametrize("placeholder", ["${CHAT_KEY}", "{env:CHAT_KEY}", "${input:chat-key}"])
def test_an_unfilled_reference_is_named_until_the_secret_is_stored(file_store, placeholder):
    credentials = Credentials({"NIKCLI_WORK_CHAT_TOKEN": placeholder}, file_store)
    with pytest.raises(AuthError) as raised:
        credentials.resolve(WORK)
    assert placeholder in secrets.redact(raised.value.message)
    before = credentials.version()
    file_store.save(WORK.name, {"token": "stored-later"}, type="chat", origin=HOME)
    assert credentials.version() != before
    assert credentials.resolve(WORK).value == "stored-later"


@pytest.mark.parametrize("token", ["abc\r\nX-Other: 1", "“quoted-token”"])
def test_a_mangled_token_fails_and_does_not_pass_the_turn_to_another_account(token):
    environ = {"NIKCLI_WORK_CHAT_TOKEN": token, "CHAT_TOKEN": "another-account"}
    with pytest.raises(AuthError, match="NIKCLI_WORK_CHAT_TOKEN has a line break") as raised:
        Credentials(environ, MemoryAuthStore()).resolve(WORK)
    assert token not in str(raised.value)


def test_the_version_changes_when_a_variable_does():
    environ = {}
    credentials = Credentials(environ, MemoryAuthStore())
    first = credentials.version()
    credentials.resolve(WORK)
    assert credentials.version() == first
    environ["CHAT_TOKEN"] = "new"
    assert credentials.version() != first


def test_peeking_never_wakes_the_keyring(keyring_store):
    keyring_store.save(WORK.name, {"token": "in-the-keyring"}, type="chat", origin=HOME)
    credentials, asked = Credentials({}, keyring_store), []
    SmallKeyring.hooks.append(asked.append)
    peeked = credentials.peek(WORK)
    assert (peeked.place, asked) == ("the keyring", [])
    assert credentials.resolve(WORK) == replace(peeked, value="in-the-keyring")


def test_every_secret_seen_is_masked_and_none_is_in_a_repr():
    wanted = replace(WORK, inline="hidden-inline-secret")
    found = Credentials({"NIKCLI_WORK_CHAT_TOKEN": "winning-secret"}, MemoryAuthStore()).resolve(
        wanted
    )
    assert "secret" not in repr(found) + repr(wanted)
    assert "secret" not in secrets.redact("winning-secret hidden-inline-secret")


def test_resolving_imports_nothing_heavy():
    script = """if True:
        import os, sys
        from hub.base.folders import Folders
        from hub.credentials import Credentials, LocalAuthStore, Wanted
        store = LocalAuthStore(Folders.of(os.environ), os.environ)
        Credentials(os.environ, store).resolve(Wanted(name="a", type="a", origin="https://a"))
        print(*{"asyncio", "filelock", "httpx", "keyring", "pydantic"} & set(sys.modules))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
