"""The installed `nikhub` command, in a subprocess with a home and a project folder of its own.

    def test_a_call_prints_its_result(nikhub, upstream):
        nikhub.configure({"github": {"type": "github", "baseUrl": upstream.url, "token": "..."}})
        done = nikhub("call", "github_github_get_repo", "owner=acme", "repo=site", "--json")
        assert done.status == 0 and done.json["success"]

    nikhub("connectors", "auth", "github", "--token-stdin", stdin="...", env={"NO_COLOR": "1"})
    with nikhub.start("mcp", stdin=PIPE, stdout=PIPE) as process: ...

A run that prints a traceback fails the test.
"""

import os
import subprocess
import sysconfig
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hub.base import json
from hub.base.folders import Folders, write_atomically
from tests.support.isolation import home_variables

PATIENCE_SECONDS = 120


@dataclass(frozen=True)
class Done:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


class Nikhub:
    def __init__(self, home, cwd, program=None):
        self.home, self.cwd = home, cwd
        self.program = program or Path(sysconfig.get_path("scripts"), "nikhub")
        self.environ = {**os.environ, **home_variables(home)}
        self.folders = Folders.of(self.environ)
        cwd.mkdir(parents=True, exist_ok=True)

    def configure(self, connectors, **hub):
        """Write the user's global config, which is trusted. Gives its path."""
        path = self.folders.config / "nikcli.json"
        write_atomically(path, json.encode({"connectors": connectors, "hub": hub}))
        return path

    def __call__(self, *arguments, stdin="", env=None):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self.start(*arguments, env=env, encoding="utf-8", **pipes) as process:
            stdout, stderr = process.communicate(stdin, timeout=PATIENCE_SECONDS)
        assert "Traceback (most recent call last)" not in stderr, stderr
        return Done(process.returncode, stdout, stderr)

    @contextmanager
    def start(self, *arguments, env=None, **options):
        """A running process, which is killed on leaving. The options are `Popen`'s."""
        command = [self.program, *map(str, arguments)]
        environ = self.environ | (env or {})
        with subprocess.Popen(command, cwd=self.cwd, env=environ, **options) as process:
            try:
                yield process
            finally:
                process.kill()
