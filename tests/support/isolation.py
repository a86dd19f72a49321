"""Keeps tests away from the real home folder, keyring, tokens and network.

Python's own sockets are stopped by an audit hook. Subprocesses and native HTTP clients are sent
to a loopback proxy that forwards nothing. Either way the attempt fails the test that made it.
"""

import ipaddress
import os
import re
from contextlib import contextmanager

from hub.testing import Answer, Upstream

REAL_ENVIRON = dict(os.environ)
"""For installers, which need the user's registry settings."""

AMBIENT = re.compile(
    r"(NIKCLI|NIKHUB|XDG|DBUS|GNOME_KEYRING)_.*|.*_(TOKEN|API_KEY|SECRET|PROXY)|FORCE_COLOR",
    re.IGNORECASE,
)

attempts = []
"""The outside hosts that were asked for during this test."""


def home_variables(home):
    folders = {
        "HOME": "",
        "USERPROFILE": "",
        "APPDATA": "AppData/Roaming",
        "LOCALAPPDATA": "AppData/Local",
        "XDG_CACHE_HOME": ".cache",
        "XDG_CONFIG_HOME": ".config",
        "XDG_DATA_HOME": ".local/share",
        "XDG_STATE_HOME": ".local/state",
    }
    return {name: str(home / folder) for name, folder in folders.items()}


@contextmanager
def sealed(patch, home):
    """Change the environment through a `MonkeyPatch`, and run the proxy that it names."""
    for name in [name for name in os.environ if AMBIENT.fullmatch(name)]:
        patch.delenv(name)
    with Upstream() as proxy:
        proxy.otherwise.handles(_refuse)
        variables = home_variables(home) | {
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "HTTP_PROXY": proxy.url,
            "HTTPS_PROXY": proxy.url,
            "NO_PROXY": "127.0.0.1,localhost,::1",
        }
        for name, value in variables.items():
            patch.setenv(name, value)
        yield


def _refuse(request):
    attempts.append(request.target)
    return Answer(text="Tests stay on loopback.", status=403)


def guard_sockets(event, arguments):
    """An audit hook."""
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if not _is_local(host := os.fsdecode(host or "localhost")):
        attempts.append(host)
        raise OSError(f"Tests stay on loopback, so {host} is out of reach.")


def _is_local(host):
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return address.is_loopback or address.is_unspecified
