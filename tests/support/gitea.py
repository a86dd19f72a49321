"""A real Gitea on a loopback port. conda-forge's build is fetched once into .downloads/.

    with running() as gitea:
        gitea.ada.post("/orgs/acme/repos", name="site")             # the API, without the hub
        hub = await hub_for(connector, **gitea.entry("grace"))

ada and grace own the organization acme, and linus is an outsider. Nobody is an administrator.
"""

import os
import re
import shutil
import socket
import subprocess
import tempfile
from base64 import b64encode
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest
from filelock import FileLock

from tests.support.downloads import DOWNLOADS
from tests.support.isolation import REAL_ENVIRON
from tests.support.waiting import wait_for

VERSION = "1.25.5"
USERS = ("ada", "grace", "linus")
PASSWORD = "made-up-for-tests"
MAX_PAGE = 20
"""Less than the usual 50, so that a client which counts on that loses rows."""
CONFIG = """\
RUN_MODE = prod
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {site}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[git.config]
core.fsync = none
[security]
INSTALL_LOCK = true
[oauth2]
JWT_SIGNING_ALGORITHM = ES256
INVALIDATE_REFRESH_TOKENS = true
[api]
MAX_RESPONSE_ITEMS = {page}
[webhook]
ALLOWED_HOST_LIST = loopback
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = warn
"""


def program():
    """The path of Gitea's one file. It needs only `git` beside it."""
    prefix = DOWNLOADS / f"gitea-{VERSION}"
    prefix.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix / "lock"):
        if not (prefix / "installed").exists():
            if not shutil.which("micromamba"):
                pytest.skip("micromamba, which installs Gitea, is not installed.")
            command = ["micromamba", "create", "--yes", "--quiet", "--no-deps"]
            command += ["--prefix", prefix / "env", "--override-channels", "-c", "conda-forge"]
            done = subprocess.run(
                [*command, f"gitea={VERSION}"], env=REAL_ENVIRON, capture_output=True, text=True
            )
            if done.returncode:
                pytest.skip(f"Gitea cannot be downloaded: {done.stderr[-500:]}")
            (prefix / "installed").touch()
    return prefix / "env/bin/gitea"


class Account:
    """One user's way to the API. Keywords are a GET's query, or else the JSON body."""

    def __init__(self, client, token):
        self._client, self.token = client, token

    def send(self, method, path, /, **fields):
        given = {"params" if method == "GET" else "json": fields or None}
        headers = {"Authorization": f"Bearer {self.token}"}
        return self._client.request(method, path, headers=headers, **given)

    def __getattr__(self, method):
        def request(path, /, **fields):
            reply = self.send(method.upper(), path, **fields)
            assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text}"
            return reply.json() if reply.content else None

        return request

    def all(self, path, /, **query):
        """Every row of a list."""
        rows = []
        for page in range(1, 1000):
            reply = self.send("GET", path, **query, page=page, limit=MAX_PAGE).raise_for_status()
            rows += (found := reply.json() or [])
            if len(found) != MAX_PAGE or len(rows) >= int(
                reply.headers.get("x-total-count", 10**9)
            ):
                break
        return rows


@dataclass
class Gitea:
    site: str
    client: httpx.Client

    def __post_init__(self):
        self.api = f"{self.site}/api/v1"

    def token(self, user, *scopes):
        """A new token."""
        body = {"name": os.urandom(8).hex(), "scopes": scopes or ["all"]}
        made = self.client.post(f"/users/{user}/tokens", json=body, auth=(user, PASSWORD))
        return made.raise_for_status().json()["sha1"]

    def repo(self, files=None, *, owner="acme", **fields):
        """A new private repository. It is empty unless `files` are given, which is quicker."""
        name = f"site-{os.urandom(4).hex()}"
        self.ada.post(f"/orgs/{owner}/repos", name=name, **{"private": True, **fields})
        repo = Repo(self, owner, name)
        if files:
            repo.commit(files)
        return repo

    def entry(self, user="ada"):
        return {"baseUrl": self.api, "token": getattr(self, user).token}


@dataclass
class Repo:
    """Makes and reads things in one repository, as ada unless another user is named."""

    gitea: Gitea
    owner: str
    name: str

    def __post_init__(self):
        self.place = {"owner": self.owner, "repo": self.name}
        self.full_name = f"{self.owner}/{self.name}"
        self.url = f"{self.gitea.site}/{self.full_name}"

    def __call__(self, method, path, user="ada", /, **fields):
        """A request under the repository's path. `method` may also be `all`."""
        account = getattr(self.gitea, user)
        return getattr(account, method)(f"/repos/{self.full_name}{path}", **fields)

    def tries(self, method, path, user="ada", /, **fields):
        """The answer, or None if the request is refused."""
        account = getattr(self.gitea, user)
        reply = account.send(method.upper(), f"/repos/{self.full_name}{path}", **fields)
        return (reply.json() if reply.content else {}) if reply.is_success else None

    def issue(self, title="A bug", user="ada", **fields):
        return self("post", "/issues", user, title=title, **fields)["number"]

    def comment(self, number, body, user="ada"):
        return self("post", f"/issues/{number}/comments", user, body=body)["id"]

    def label(self, name, **fields):
        return self("post", "/labels", name=name, color="112233", **fields)["id"]

    def commit(self, files, user="ada", **fields):
        """Create or replace files, given as texts or bytes by path. Gives the commit's hash."""
        data = {path: new.encode() if isinstance(new, str) else new for path, new in files.items()}
        uploads = [
            {"operation": "upload", "path": path, "content": b64encode(content).decode()}
            for path, content in data.items()
        ]
        made = self("post", "/contents", user, **{"message": "Work", **fields}, files=uploads)
        return made["commit"]["sha"]

    def read(self, path, ref="main"):
        """A file's text, or None if there is none."""
        reply = self.gitea.ada.send("GET", f"/repos/{self.full_name}/raw/{path}", ref=ref)
        return None if reply.status_code == 404 else reply.raise_for_status().text

    def pull(self, title="A fix", user="ada", files=None, **fields):
        """A pull request from a new branch. Gives its number and that branch."""
        branch = f"fix/{os.urandom(4).hex()}"
        self.commit(files or {f"{branch}.txt": "one\ntwo\n"}, user, new_branch=branch)
        made = self("post", "/pulls", user, title=title, head=branch, base="main", **fields)
        return made["number"], branch


@contextmanager
def running():
    if not (shutil.which("git") and os.name == "posix"):
        pytest.skip("Gitea is started only on Linux and macOS, and needs git.")
    source = program()
    # Gitea refuses to run as root, and nobody else can enter root's checkout or pytest's folders.
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="gitea-", ignore_cleanup_errors=True) as name:
        folder, port = Path(name), free_port()
        site = f"http://127.0.0.1:{port}"
        (folder / "app.ini").write_text(
            CONFIG.format(folder=folder, port=port, site=site, page=MAX_PAGE)
        )
        for path in (folder, folder / "app.ini") if user else ():
            os.chown(path, user["user"], user["group"])
        command = [shutil.copy(source, folder), "--config", folder / "app.ini"]
        environ = {"HOME": name, "USER": "gitea", "PATH": os.environ["PATH"]}
        options = {"cwd": folder, "env": environ, **user}
        tokens = _prepare(command, options)
        with (
            (folder / "log.txt").open("wb") as log,
            subprocess.Popen([*command, "web"], stdout=log, stderr=log, **options) as process,
            httpx.Client(base_url=f"{site}/api/v1", trust_env=False, timeout=120) as client,
        ):
            try:
                wait_for(lambda: _answers(client, process, folder / "log.txt"))
                gitea = Gitea(site, client)
                for login, token in tokens.items():
                    setattr(gitea, login, Account(client, token))
                gitea.ada.post("/orgs", username="acme")
                gitea.ada.put(f"/teams/{gitea.ada.get('/orgs/acme/teams')[0]['id']}/members/grace")
                yield gitea
            finally:
                process.kill()


def _prepare(command, options):
    """Make the database and the users. Gives their tokens."""

    def run(*arguments):
        done = subprocess.run([*command, *arguments], capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("migrate")
    create = ["admin", "user", "create", "--password", PASSWORD, "--must-change-password=false"]
    said = {
        user: run(*create, "--username", user, "--email", f"{user}@acme.example", "--access-token")
        for user in USERS
    }
    return {user: re.search(r"\b[0-9a-f]{40}\b", text)[0] for user, text in said.items()}


def _answers(client, process, log):
    assert process.poll() is None, log.read_text()
    try:
        return client.get("/version").is_success
    except httpx.TransportError:
        return False


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
