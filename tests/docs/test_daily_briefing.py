"""docs/recipes/daily-briefing.md, run as it is written, on the sandbox."""

import sqlite3
from contextlib import closing, suppress

from tests.docs.pages import fences, nikhub_commands, shell_lines
from tests.server.harness import serving
from tests.support import ROOT
from tests.support.waiting import wait_for

PAGE = ROOT / "docs" / "recipes" / "daily-briefing.md"
SHIFTED_CLOCK = """
import os, time
time.time = lambda now=time.time: now() + os.path.exists("a-week-on") * 7 * 86400
"""


def briefings(nikhub):
    history = nikhub("--sandbox", "call", "slack_slack_get_history", "channel=@ada", "--json")
    return [m["text"] for m in history.json["data"] if "Waiting for you on" in m["text"]]


def test_the_recipe(nikhub, tmp_path):
    [config] = fences(PAGE, "json")
    (nikhub.cwd / "briefing.json").write_text(config)
    check, preview, run, install = [w for line in shell_lines(PAGE) for w in nikhub_commands(line)]

    done = nikhub("--sandbox", *check)
    assert done.status == 0 and "At 09:00 on Monday through Friday (Europe/Berlin)" in done.stdout
    done = nikhub("--sandbox", *preview)
    assert done.status == 0 and "- [ENG-1 Ship release 2.0](" in done.stdout
    assert briefings(nikhub) == []
    assert nikhub("--sandbox", *run).status == 0
    [first] = briefings(nikhub)
    assert "Ship release 2.0" in first and "review requested" in first
    assert "briefing.json" in nikhub("--sandbox", *install, "--dry-run").stdout

    # The server that the service would run, on a machine that then sleeps for a week.
    (tmp_path / "sitecustomize.py").write_text(SHIFTED_CLOCK)
    before = ["--sandbox", *install[:2]]
    with serving(nikhub, before=before, env={"PYTHONPATH": str(tmp_path)}) as server:
        wait_for(lambda: has_begun(nikhub))
        (nikhub.cwd / "a-week-on").touch()
        wait_for(lambda: server.client.get("/inbox?state=done").json())
        [event] = server.client.get("/inbox").json()
    assert event["name"] == "schedule.morning" and "T09:00:00+" in event["payload"]["time"]
    assert len(briefings(nikhub)) == 2


def has_begun(nikhub):
    """Whether the schedule has stored its first position."""
    for file in nikhub.home.rglob("nikhub.db"):
        with closing(sqlite3.connect(file)) as store, suppress(sqlite3.OperationalError):
            return store.execute("SELECT 1 FROM feeds WHERE position IS NOT NULL").fetchall()
    return False
