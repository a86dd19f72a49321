import json
import subprocess
import sys
import threading
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub.base.errors import AuthError, ConfigurationError
from hub.credentials import LocalAuthStore, Login, MemoryAuthStore
from hub.credentials.files import PrivateFile
from tests.credentials.keyrings import SmallKeyring

FOR = {"type": "chat", "origin": "https://api.example.com"}
OAUTH = Login("access-1", "refresh-1", expires_at=1.9e9, oauth=True, client_id="c", scopes=("a",))
PRELUDE = """
import os, sys
from hub.base.folders import Folders
from hub.credentials import LocalAuthStore
store = LocalAuthStore(Folders.of(os.environ), os.environ)
def save(name, token):
    store.save(name, {"token": token}, type="chat", origin="https://a")
"""
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes.")


@pytest.fixture(params=["memory", "file_store", "keyring_store"])
def store(request):
    return (
        MemoryAuthStore() if request.param == "memory" else request.getfixturevalue(request.param)
    )


def as_nikcli(auth_file, name, **fields):
    """Merge fields into a record the way that nikcli does: in place, keeping the rest."""
    content = json.loads(auth_file.read_text()) if auth_file.exists() else {}
    content[name] = content.get(name, {}) | fields
    auth_file.write_text(json.dumps(content, indent=2))


@given(
    steps=st.lists(
        st.tuples(
            st.sampled_from(["a", "A", "b/c"]),
            st.sampled_from(["token", "botToken", "userToken", None]),
            st.text(min_size=1).map(lambda text: f"<{text}>"),
        ),
        max_size=3,
    )
)
def test_a_store_behaves_like_a_table(store, steps):
    expected = {}
    for name in store.names():
        store.delete(name)
    for name, field, value in steps:
        if field:
            store.save(name, {field: value}, **FOR)
            expected.setdefault(name, {})[field.replace("botToken", "token")] = value
        else:
            assert bool(store.delete(name).places) == bool(expected.pop(name, None))
    assert list(store.names()) == sorted(expected)
    for name, fields in expected.items():
        assert {field: store.get(name, field).value for field in fields} == fields
        assert len(store.logins(name)) == len(fields)


@pytest.mark.parametrize("field", ["botToken", "userToken"])
def test_rotation_keeps_the_key_and_cannot_revive_a_replaced_login(store, field):
    store.save("work", {field: OAUTH}, **FOR)
    held = store.get("work", field)
    assert held == replace(OAUTH, key=held.key, place=held.place, **FOR)
    renewed, before = replace(held, value="access-2", refresh_token="refresh-2"), store.version()
    assert store.rotate("work", field, renewed)
    assert store.get("work", field) == renewed
    assert store.version() != before

    store.save("work", {field: "pasted"}, **FOR)
    assert not store.rotate("work", field, held)
    pasted = store.get("work", field)
    assert (pasted.value, pasted.refresh_token, pasted.expires_at) == ("pasted", None, None)


def test_without_a_keyring_the_login_goes_where_nikcli_reads_it(file_store, auth_file):
    as_nikcli(auth_file, "other", token="theirs", future={"kept": 1})
    saved = file_store.save("work", {"botToken": OAUTH}, **FOR)
    content = json.loads(auth_file.read_text())
    assert content["other"] == {"token": "theirs", "future": {"kept": 1}}
    del content["work"]["nikhub"]
    assert content["work"] == {
        "botToken": "access-1",
        "refreshToken": "refresh-1",
        "expiresAt": 1_900_000_000_000,
    }
    assert saved.place == str(auth_file)
    assert "keyring" in saved.warnings[0]


@pytest.mark.parametrize("expiry", [1_800_000_000, 1_800_000_000_000])
def test_nikclis_expiry_is_read_in_either_unit(file_store, auth_file, expiry):
    as_nikcli(auth_file, "work", token="theirs", expiresAt=expiry)
    assert file_store.get("work", "token").expires_at == 1_800_000_000


def test_a_token_that_nikcli_replaced_inherits_nothing_from_ours(file_store, auth_file):
    file_store.save("work", {"token": OAUTH}, **FOR)
    as_nikcli(auth_file, "work", token="theirs")
    login = file_store.get("work", "token")
    assert login == Login("theirs", key=login.key, place=str(auth_file))


def test_the_newer_login_wins_whoever_made_it(keyring_store, auth_file):
    as_nikcli(auth_file, "work", botToken="first")
    keyring_store.save("work", {"botToken": "second", "userToken": "user"}, **FOR)
    as_nikcli(auth_file, "unrelated", token="other")
    assert keyring_store.get("work", "botToken").value == "second"
    as_nikcli(auth_file, "work", botToken="third")
    assert keyring_store.get("work", "botToken").value == "third"
    assert keyring_store.get("work", "userToken").value == "user"
    keyring_store.save("work", {"botToken": "fourth"}, **FOR)
    assert keyring_store.get("work", "botToken").value == "fourth"


def test_renewing_nikclis_login_keeps_nikcli_signed_in(keyring_store, auth_file):
    as_nikcli(auth_file, "work", token="access-1", refreshToken="refresh-1")
    held = keyring_store.get("work", "token")
    keyring_store.rotate(
        "work", "token", replace(held, value="access-2", refresh_token="refresh-2")
    )
    record = json.loads(auth_file.read_text())["work"]
    assert (record["token"], record["refreshToken"]) == ("access-2", "refresh-2")
    assert keyring_store.get("work", "token").key == held.key


def test_logout_clears_every_place_and_says_when_nikcli_is_signed_out(keyring_store, auth_file):
    as_nikcli(auth_file, "shared", token="theirs")
    for name in ("shared", "ours"):
        keyring_store.save(name, {"token": "ours"}, **FOR)
    assert not keyring_store.delete("ours").nikcli_too
    removed = keyring_store.delete("shared")
    assert (removed.places, removed.nikcli_too) == (("the keyring", str(auth_file)), True)
    assert (SmallKeyring.held, json.loads(auth_file.read_text())) == ({}, {})


def test_a_record_too_long_for_the_keyring_is_split_and_never_on_disk(keyring_store, folders):
    key = "private-key-é😀\n" * 400
    assert keyring_store.save("app", {"privateKey": key}, **FOR).place == "the keyring"
    assert keyring_store.get("app", "privateKey").value == key
    assert not any(b"private-key" in file.read_bytes() for file in folders.data.glob("*.json"))
    keyring_store.save("app", {"privateKey": "short"}, **FOR)
    assert len(SmallKeyring.held) == 1


@pytest.mark.parametrize("writes_before_death", range(3))
def test_dying_between_any_two_steps_of_a_keyring_write_loses_and_leaves_nothing(
    keyring_store, monkeypatch, writes_before_death
):
    keyring_store.save("work", {"token": "old"}, **FOR)
    write, left = PrivateFile.write, iter(range(writes_before_death, -1, -1))

    def dying(file, content):
        if not next(left):
            raise SystemExit
        write(file, content)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(PrivateFile, "write", dying)
        keyring_store.save("work", {"token": "new" * 1000}, **FOR)
    assert keyring_store.get("work", "token").value in ("old", "new" * 1000)
    keyring_store.delete("work")
    assert SmallKeyring.held == {}


def test_a_reader_follows_a_secret_that_moves_while_it_reads(keyring_store, folders):
    keyring_store.save("work", {"token": "old"}, **FOR)

    def overtake(operation):
        SmallKeyring.hooks.clear()
        LocalAuthStore(folders, SmallKeyring.environ()).save("work", {"token": "new"}, **FOR)

    SmallKeyring.hooks.append(overtake)
    assert keyring_store.get("work", "token").value == "new"


def test_a_login_deleted_from_the_keyring_asks_for_a_new_one(keyring_store):
    keyring_store.save("work", {"token": "old"}, **FOR)
    SmallKeyring.held.clear()
    with pytest.raises(AuthError, match=r"no longer in the keyring.*connectors auth work"):
        keyring_store.get("work", "token")


def test_a_hanging_keyring_is_waited_for_once(keyring_store, folders):
    keyring_store.save("work", {"token": "old"}, **FOR)
    store = LocalAuthStore(folders, SmallKeyring.environ() | {"NIKHUB_KEYRING_TIMEOUT": "0.05"})
    asked, release = [], threading.Event()
    SmallKeyring.hooks += [asked.append, lambda operation: release.wait()]
    try:
        for _ in range(3):
            with pytest.raises(AuthError, match=r"did not answer within 0\.05 s"):
                store.get("work", "token")
        assert len(asked) <= 1
        assert "may still be in the keyring" in store.delete("work").warnings[0]
        assert store.get("work", "token") is None
    finally:
        release.set()
    keyring_store.delete("work")
    assert SmallKeyring.held == {}


def test_a_rotated_pair_is_kept_even_if_the_keyring_fails_just_then(keyring_store):
    keyring_store.save("work", {"token": OAUTH}, **FOR)
    held = keyring_store.get("work", "token")
    SmallKeyring.hooks.append(lambda operation: 1 / 0)
    assert keyring_store.rotate("work", "token", replace(held, refresh_token="refresh-2"))
    assert keyring_store.get("work", "token").refresh_token == "refresh-2"


@pytest.mark.parametrize(
    "content",
    [
        b'\xef\xbb\xbf{\r\n "work": {"token": " theirs "}\r\n}\r\n',
        '{"work": {"token": "theirs"}}'.encode("utf-16"),
        b'{// mine\n"work": {"token": "theirs", "nikhub": 7, "expiresAt": "soon",}, "odd": []}',
    ],
)
def test_a_file_edited_by_hand_reads_like_a_clean_one(file_store, auth_file, content):
    auth_file.write_bytes(content)
    assert file_store.get("work", "token").value == "theirs"
    assert file_store.get("odd", "token") is None


@pytest.mark.parametrize("content", [b'{"work": {"token": "half', b"[]", b"\xff\x00\x01"])
def test_a_damaged_file_is_reported_and_set_aside_but_never_overwritten(
    file_store, auth_file, content
):
    auth_file.write_bytes(content)
    assert file_store.get("work", "token") is None
    assert "is damaged" in file_store.report().problems[0].message
    saved = file_store.save("work", {"token": "new"}, **FOR)
    [aside] = auth_file.parent.glob("*.damaged-*")
    assert aside.read_bytes() == content
    assert aside.name in saved.warnings[0]
    assert aside.name in file_store.report().problems[0].message
    assert file_store.get("work", "token").value == "new"


@posix_only
def test_loose_permissions_are_reported_and_mended_by_the_next_write(file_store, auth_file):
    as_nikcli(auth_file, "other", token="theirs")
    auth_file.chmod(0o644)
    assert [problem.hint for problem in file_store.report().problems] == [
        f"Run: chmod 600 {auth_file}"
    ]
    file_store.save("work", {"token": "new"}, **FOR)
    assert auth_file.stat().st_mode & 0o777 == 0o600


def test_a_folder_that_cannot_be_made_is_a_clear_error(file_store, folders):
    folders.data.parent.mkdir(parents=True)
    folders.data.write_text("a file in the way")
    assert file_store.get("work", "token") is None
    with pytest.raises(ConfigurationError, match="Cannot write to the auth store"):
        file_store.save("work", {"token": "new"}, **FOR)


def test_many_writers_at_once_lose_nothing(file_store):
    script = f"{PRELUDE}\nfor n in range(5): save(f'{{sys.argv[1]}}-{{n}}', sys.argv[1])"
    writers = [subprocess.Popen([sys.executable, "-c", script, f"w{n}"]) for n in range(8)]
    assert [writer.wait() for writer in writers] == [0] * 8
    saved = {name: file_store.get(name, "token").value for name in file_store.names()}
    assert saved == {f"w{w}-{n}": f"w{w}" for w in range(8) for n in range(5)}


def test_a_writer_killed_in_mid_write_leaves_the_old_file_and_no_lock(file_store, folders):
    file_store.save("work", {"token": "old"}, **FOR)
    stall = "os.fsync = lambda fd: (print(flush=True), sys.stdin.read())"
    script = f"{PRELUDE}\n{stall}\nsave('work', 'half-written')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as writer:
        assert writer.stdout.readline()
        writer.kill()
    assert file_store.get("work", "token").value == "old"
    file_store.save("other", {"token": "new"}, **FOR)
    assert {file.name for file in folders.data.iterdir()} == {
        "connectors-auth.json",
        "nikhub-locks",
    }
