"""A small run of the fault benchmark, and proof that its judge can convict."""

import random
from contextlib import ExitStack

import pytest

from benchmarks.faults import rig, stories, writes
from benchmarks.faults.__main__ import measure


async def test_faults_and_kills_cause_no_duplicate_and_no_false_report(monkeypatch):
    monkeypatch.setattr(rig, "TIMEOUT", 2)
    single, told, violations, _ = await measure(50, 24, kills=2, share=0.3, seed=2)
    assert violations.total() == 0, violations
    successes = [answer for write in single for answer in write.answers if answer["success"]]
    assert any("a check shows" in str(answer["meta"].get("notes")) for answer in successes)
    assert {write.type for write in single if write.outcome == "ok"} == set(rig.SERVICES)
    assert {type(story) for story in told if story.answer} == set(stories.KINDS)


DONE = {"success": True, "data": {"id": "a"}}
REFUSED = {"success": False, "error": {"type": "network_error"}}


@pytest.mark.parametrize(
    ("landed", "answer", "rows", "expected"),
    [
        ("a", DONE, 1, set()),
        ("ab", DONE, 2, {"duplicates"}),
        ("", DONE, 1, {"false successes"}),
        ("b", DONE, 1, {"false successes"}),
        ("a", REFUSED, 1, {"false failures"}),
        ("a", DONE, 0, {"unlogged writes"}),
    ],
)
def test_the_judge_sees_each_kind_of_violation(landed, answer, rows, expected):
    write = writes.Write("k", "figma", "figma_add_comment", "write-00001", answers=[answer])
    row = {"digest": "d", "outcome": "ok", "connector": "figma", "args": {"message": write.text}}
    with ExitStack() as opened:
        service = rig.Service("figma", opened, random.Random(0), 0)
        service.state["comments"] = [{"id": id, "message": write.text} for id in landed]
        service.landed["figma", write.text] = list(landed)
        assert set(+writes.judge([write], {"figma": service}, [row] * rows)) == expected


@pytest.mark.parametrize(
    ("rival", "answer", "applied", "expected"),
    [
        (False, DONE, True, set()),
        (True, REFUSED, False, set()),
        (True, DONE, True, {"lost changes"}),
        (False, DONE, False, {"false successes"}),
        (False, REFUSED, True, {"false failures"}),
    ],
)
def test_a_story_sees_each_kind_of_violation(rival, answer, applied, expected):
    story = stories.Story("k", "github", rival, answer)
    assert set(+story.verdict(applied=applied, rival_stands=not applied)) == expected
