"""A real PostgreSQL on a loopback port, in a folder of its own.

with Postgres.running() as server:
    url = server.new_database()
    server.stop(); server.start()
"""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

PASSWORD = "database-password-0123"
PATIENCE = 60


class CannotStart(Exception):
    """This machine has no way to run PostgreSQL."""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _programs():
    on_path = shutil.which("initdb")
    found = [on_path] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found or sys.platform == "win32":
        raise CannotStart("PostgreSQL is not tested: it needs initdb, on Linux or macOS.")
    try:
        import psycopg  # noqa: F401
    except ImportError:
        raise CannotStart("PostgreSQL is not tested: install nikhub[postgres].") from None
    return Path(found[-1]).resolve().parent


class Postgres:
    def __init__(self, folder, durable):
        self._programs = _programs()
        self._folder = folder
        self._durable = durable
        self._numbers = itertools.count()
        self._process = None
        self.port = free_port()
        (folder / "password").write_text(PASSWORD)
        self._as = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL does not run as root.
            self._as["user"] = "nobody"
            for path in (folder, folder / "password"):
                shutil.chown(path, "nobody")
        options = [
            "-Unikhub",
            "-Ascram-sha-256",
            "--pwfile=password",
            "-EUTF8",
            "--no-locale",
            "-N",
        ]
        command = [self._programs / "initdb", *options, "data"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as)

    @classmethod
    @contextmanager
    def running(cls, *, durable=False):
        """Unless it is `durable`, commits survive a crash of PostgreSQL but not of the machine."""
        with tempfile.TemporaryDirectory(prefix="nikhub-postgres-") as folder:
            server = cls(Path(folder), durable)
            try:
                server.start()
                yield server
            finally:
                server.stop()

    def url(self, database="postgres"):
        return f"postgresql://nikhub:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def ask(self, sql, url=None):
        import psycopg

        with psycopg.connect(url or self.url(), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def new_database(self):
        name = f"hub{next(self._numbers)}"
        self.ask(f"CREATE DATABASE {name}")
        return self.url(name)

    def start(self):
        import psycopg

        if self._process:
            return
        options = [
            "-Ddata",
            "-h127.0.0.1",
            f"-p{self.port}",
            "-k",
            "",
            *["-F"] * (not self._durable),
        ]
        with (self._folder / "log").open("ab") as log:
            command = [self._programs / "postgres", *options]
            self._process = subprocess.Popen(command, stderr=log, **self._as)
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                self.ask("SELECT")
                return
            except psycopg.OperationalError:
                if self._process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((self._folder / "log").read_text()) from None
                time.sleep(0.05)

    def stop(self):
        """As in a crash: no transaction finishes, and the next start recovers from the WAL."""
        if process := self._process:
            self._process = None
            process.send_signal(signal.SIGQUIT)
            process.wait(PATIENCE)
