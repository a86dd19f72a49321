"""The `nikhub` command on a real pseudo-terminal."""

import os
import select
from contextlib import contextmanager, suppress

from tests.support.command import PATIENCE_SECONDS


class Terminal:
    def __init__(self, descriptor, process):
        self._descriptor, self._process = descriptor, process
        self.screen, self._seen = "", 0

    def answer(self, question, keys):
        while (at := self.screen.find(question, self._seen)) < 0:
            assert self._read(), f"It never asked {question!r}:\n{self.screen}"
        self._seen = at + len(question)
        os.write(self._descriptor, keys.encode())

    def finish(self):
        while self._read():
            pass
        assert "Traceback" not in self.screen, self.screen
        return self._process.wait()

    def _read(self):
        assert select.select([self._descriptor], [], [], PATIENCE_SECONDS)[0], self.screen
        with suppress(OSError):  # How Linux says that the other end has closed.
            self.screen += (text := os.read(self._descriptor, 4096).decode(errors="replace"))
            return text
        return ""


@contextmanager
def terminal(nikhub, *arguments, env=None):
    ours, theirs = os.openpty()
    try:
        with nikhub.start(*arguments, env=env, preexec_fn=lambda: os.login_tty(theirs)) as process:
            os.close(theirs)
            yield Terminal(ours, process)
    finally:
        os.close(ours)
