"""npm's `emulate`, a stateful fake of GitHub, Slack and Linear that somebody else wrote.

    hub = await hub_for(github, **emulator.entry("github"))          # as ada
    hub = await hub_for(slack, **emulator.entry("slack", "grace"))   # who can only read

One runs for the whole session, so give what you create a name of its own. It starts from
emulator-seed.yaml: acme/site and ada/notes; #general, #builds and #eng; team ENG.
"""

import random
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support import downloads

SEED = Path(__file__).with_name("emulator-seed.yaml")
SERVICES = {  # The base path, the credential's field and its prefix, in the order of their ports.
    "github": ("", "token", "ghp_emulated_"),
    "slack": ("/api", "botToken", "xoxb-emulated-"),
    "linear": ("", "apiKey", "lin_api_emulated_"),
}


@dataclass(frozen=True)
class Emulator:
    first_port: int

    def url(self, service):
        # The links in its replies say localhost, so this must too.
        port = self.first_port + list(SERVICES).index(service)
        return f"http://localhost:{port}{SERVICES[service][0]}"

    def token(self, service, user="ada"):
        return SERVICES[service][2] + user

    def entry(self, service, user="ada"):
        return {"baseUrl": self.url(service), SERVICES[service][1]: self.token(service, user)}


@contextmanager
def running(folder):
    script = downloads.package("emulate") / "dist/index.js"
    port = _free_ports(len(SERVICES))
    command = [downloads.NODE, script, "start", "--host", "127.0.0.1", "--port", str(port)]
    command += ["--service", ",".join(SERVICES), "--seed", SEED]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        try:
            assert any(b"Ready" in line for line in process.stdout), "The emulator did not start."
            yield Emulator(port)
        finally:
            process.kill()


def _free_ports(count):
    """The first of some consecutive free ports, below those that systems hand out."""
    while True:
        first = random.SystemRandom().randrange(20_000, 32_000)
        try:
            with ExitStack() as held:
                for port in range(first, first + count):
                    held.enter_context(socket.create_server(("127.0.0.1", port)))
        except OSError:
            continue
        return first
