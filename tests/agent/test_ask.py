import os
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from hub_github.sandbox import sandbox
from tests.agent.scripted import Broken, github

posix = pytest.mark.skipif(sys.platform == "win32", reason="Needs a terminal and signals.")


@pytest.fixture
def acme(nikhub, upstream, model):
    entry = {"type": "github", "baseUrl": upstream.url, "token": "ghp_made_up_for_tests"}
    nikhub.configure({"github": entry}, agents={"default": model.agent, "other": model.agent})
    return upstream.serves(sandbox)


@contextmanager
def terminal(nikhub, *arguments):
    """Gives the process, and a function that waits for some text and then types."""
    ours, theirs = os.openpty()
    screen = b""

    def expect(text, typed=""):
        nonlocal screen
        while text.encode() not in screen:
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 4096)
        screen = screen.partition(text.encode())[2]
        os.write(ours, typed.encode())

    try:
        with nikhub.start(*arguments, stdin=theirs, stdout=theirs, stderr=theirs) as process:
            yield process, expect
    finally:
        os.close(ours)
        os.close(theirs)


def test_the_answer_goes_to_stdout_and_the_calls_to_stderr(nikhub, model):
    model.says(github("get_issue", number=2), "The checkout bug.")
    server = ("--model", "scripted", "--base-url", model.agent["baseUrl"])
    done = nikhub("--sandbox", "ask", *server, "What", "blocks", "it?")
    assert (done.status, done.stdout) == (0, "The checkout bug.\n")
    assert done.stderr.splitlines()[1:] == [
        '* github_github_get_issue {"owner":"acme","repo":"site","number":2}'
    ]
    assert model.heard[0] == ("user", "What blocks it?")


def test_json_keeps_a_failed_answer_and_the_session_goes_on(nikhub, model, acme):
    model.says(Broken("Half"), github("add_comment", number=2, body="Hi"), "It waits.")
    first = nikhub("ask", "--json", "--agent", "other", stdin="From a pipe")
    assert (first.status, first.json["text"], first.json["success"]) == (1, "Half", False)
    second = nikhub("ask", "--session", first.json["session"], "--mode", "ask", "Go on")
    assert model.heard[0] == ("user", "From a pipe")
    assert second.status == 0 and "nikhub approvals approve" in second.stderr


def test_with_no_model_it_says_how_to_set_one(nikhub):
    done = nikhub("ask", "Hello")
    assert done.status == 2 and "hub.agents.default.model" in done.stderr


@posix
def test_a_conversation_asks_in_place_and_ctrl_c_ends_it_at_a_question(nikhub, model, acme):
    model.says(*[github("update_issue", number=1, title="New"), "Retitled."] * 2)
    with terminal(nikhub, "ask") as (process, expect):
        expect("> ", "/mode ask\n")
        expect("> ", "Retitle it\n")
        expect("Go ahead?", "y\n")
        expect("Retitled.")
        assert acme["issues"][0]["title"] == "New"
        expect("> ", "/undo\n")
        expect("Undone: github_github_update_issue", "Again\n")
        expect("Go ahead?")
        process.send_signal(signal.SIGINT)
        expect("nikhub ask --session s-")
        assert process.wait(60) == 130
    assert acme["issues"][0]["title"] != "New"


@posix
def test_ctrl_c_stops_an_answer_and_leaves_the_session_free(nikhub, model, acme):
    model.says(model.after_gate("Late."), "Here.")
    with nikhub.start("ask", "Go", stderr=subprocess.PIPE, text=True) as process:
        while not model.requests and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        said = process.communicate(timeout=60)[1].strip()
    assert process.returncode == 130 and said.startswith("Stopped.")
    assert nikhub("ask", "--session", said.split()[-1], "Go on").stdout == "Here.\n"
