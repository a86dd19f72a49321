import os

import pytest

from hub.base import json
from hub.base.folders import Folders, write_atomically
from hub.credentials import LocalAuthStore
from tests.credentials.keyrings import SmallKeyring


@pytest.fixture
def folders():
    return Folders.of(os.environ)


@pytest.fixture
def auth_file(folders):
    folders.data.mkdir(parents=True)
    return folders.data / "connectors-auth.json"


@pytest.fixture
def file_store(folders):
    """The store on a host with no keyring."""
    return LocalAuthStore(folders, os.environ)


@pytest.fixture
def keyring_store(folders):
    yield LocalAuthStore(folders, SmallKeyring.environ())
    SmallKeyring.reset()


@pytest.fixture
def configure(folders):
    """Writes the user's own config."""

    def write(**connectors):
        write_atomically(folders.config / "nikcli.json", json.encode({"connectors": connectors}))

    return write


@pytest.fixture
def provider():
    pytest.importorskip("authlib", reason="Authlib provides the OAuth server.")
    pytest.importorskip("flask", reason="Flask serves the OAuth server.")
    from tests.credentials.provider import running

    with running() as server:
        yield server
