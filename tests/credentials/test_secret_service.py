"""The store on the real Secret Service, run on a bus of its own, and on a host with none."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing

import pytest

from hub.base.errors import AuthError
from hub.credentials import LocalAuthStore

FOR = {"type": "chat", "origin": "https://api.example.com"}
REAL = {
    "PYTHON_KEYRING_BACKEND": "keyring.backends.SecretService.Keyring",
    "NIKHUB_KEYRING_TIMEOUT": "60",
}
SAVE_AND_REPORT = """
import os
from hub.base.folders import Folders
from hub.credentials import LocalAuthStore
store = LocalAuthStore(Folders.of(os.environ), os.environ)
print(store.save("work", {"token": "a-real-secret"}, type="chat", origin="https://a"))
print(store.report())
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Secret Service is Linux's.")


@pytest.fixture
def daemon(monkeypatch):
    if not (shutil.which("dbus-run-session") and shutil.which("gnome-keyring-daemon")):
        pytest.skip("Needs the system packages dbus and gnome-keyring.")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with ExitStack() as stack:
        monkeypatch.setenv("XDG_RUNTIME_DIR", stack.enter_context(tempfile.TemporaryDirectory()))
        for screen in ("DISPLAY", "WAYLAND_DISPLAY"):
            monkeypatch.delenv(screen, raising=False)
        session = ["dbus-run-session", "--", "sh", "-c", "echo $DBUS_SESSION_BUS_ADDRESS; read _"]
        bus = stack.enter_context(subprocess.Popen(session, text=True, **pipes))
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", bus.stdout.readline().strip())
        command = ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"]
        process = stack.enter_context(subprocess.Popen(command, **pipes))
        stack.callback(process.kill)
        process.stdin.write(b"a password")
        process.stdin.close()
        wait_until_on_the_bus(process)
        yield process


def wait_until_on_the_bus(process):
    from jeepney.bus_messages import message_bus
    from jeepney.io.blocking import Proxy, open_dbus_connection

    with closing(open_dbus_connection()) as connection:
        while not Proxy(message_bus, connection).NameHasOwner("org.freedesktop.secrets")[0]:
            assert process.poll() is None
            time.sleep(0.05)


@pytest.fixture
def collection(daemon):
    import secretstorage

    with closing(secretstorage.dbus_init()) as connection:
        yield secretstorage.get_default_collection(connection)


def with_detection(script):
    environ = {k: v for k, v in (os.environ | REAL).items() if k != "PYTHON_KEYRING_BACKEND"}
    return subprocess.check_output([sys.executable, "-c", script], env=environ, text=True)


def test_a_login_is_kept_in_the_secret_service_and_removed_from_it(collection, folders):
    printed = with_detection(SAVE_AND_REPORT)
    assert "Saved(place='the keyring', warnings=())" in printed
    assert "backend='keyring'" in printed
    [item] = collection.get_all_items()
    assert b"a-real-secret" in item.get_secret()
    files = [file for file in folders.home.rglob("*") if file.is_file()]
    assert not any(b"a-real-secret" in file.read_bytes() for file in files)

    store = LocalAuthStore(folders, REAL)
    assert store.get("work", "token").value == "a-real-secret"
    assert store.delete("work").places == ("the keyring",)
    assert list(collection.get_all_items()) == []


def test_a_locked_keyring_says_so(collection, folders):
    store = LocalAuthStore(folders, REAL)
    store.save("work", {"token": "a-real-secret"}, **FOR)
    collection.lock()
    with pytest.raises(AuthError, match=r"The keyring is locked\. Unlock it"):
        store.get("work", "token")
    assert store.report().why_not_keyring == "The keyring is locked."
    assert "locked" in store.save("other", {"token": "in-the-file"}, **FOR).warnings[0]


def test_a_frozen_keyring_times_out(daemon, folders):
    LocalAuthStore(folders, REAL).save("work", {"token": "a-real-secret"}, **FOR)
    daemon.send_signal(signal.SIGSTOP)
    store = LocalAuthStore(folders, REAL | {"NIKHUB_KEYRING_TIMEOUT": "0.3"})
    with pytest.raises(AuthError, match=r"did not answer within 0\.3 s.*in the environment"):
        store.get("work", "token")


def test_a_host_with_no_keyring_uses_the_file_and_says_what_is_missing(file_store, auth_file):
    printed = with_detection(SAVE_AND_REPORT)
    assert "This session has no keyring (Secret Service" in printed
    assert "backend='file'" in printed
    assert "problems=()" in printed
    assert file_store.get("work", "token").place == str(auth_file)


def test_a_frozen_keyring_fails_only_what_needs_it(daemon, nikhub, upstream):
    upstream.otherwise.answers({"login": "ada"})
    entry = {"type": "github", "baseUrl": upstream.url}
    nikhub.configure({"saved": entry, "inline": entry | {"token": "in-the-config"}})
    env = REAL | {"DBUS_SESSION_BUS_ADDRESS": os.environ["DBUS_SESSION_BUS_ADDRESS"]}
    done = nikhub("connectors", "auth", "saved", "--token-stdin", stdin="a-real-secret", env=env)
    assert "Saved in the keyring." in done.stdout
    assert nikhub("connectors", "list", "--json", env=env).json["saved"]["status"] == "connected"

    daemon.send_signal(signal.SIGSTOP)
    env["NIKHUB_KEYRING_TIMEOUT"] = "0.3"
    assert "saved_github_get_repo" in nikhub("tools", "list", "--json", env=env).stdout
    statuses = nikhub("connectors", "list", "--json", env=env).json
    assert statuses["inline"]["status"] == "connected"
    assert "keyring did not answer" in statuses["saved"]["error"]
