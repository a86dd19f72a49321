import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub_github import logs

LOG = "/repos/acme/site/actions/jobs/7002/logs"
STAMP = "2026-01-01T00:00:00.0000000Z "


@pytest.mark.parametrize(
    "args", [{}, {"number": 4}, {"repo": "https://github.com/acme/site/actions/runs/1042"}]
)
async def test_one_call_says_why_a_run_failed(acme, call, args):
    [job] = (await call.data("diagnose_run", **args))["failed_jobs"]
    assert job["failed_steps"] == ["Run pytest"]
    assert "AssertionError: assert 2 == 1" in job["log"]


async def test_an_expired_log_does_not_hide_the_failing_steps(acme, upstream, call):
    upstream.get(LOG).answers({"message": "Gone"}, status=410)
    result = await call("diagnose_run")
    assert result.data["failed_jobs"][0]["failed_steps"] and "Could not read the log" in result.text


async def test_the_cause_is_found_far_from_the_error_and_from_the_end(acme, upstream, call):
    lines = [
        "##[group]Run install",
        "error: harmless, and in a step that passed",
        "##[group]Run make",
        *["compiling"] * 5000,
        "\x1b[31msrc/pay.c:7: error: expected ';'\x1b[0m",
        *["compiling"] * 5000,
        "##[error]Process completed with exit code 2.",
        *["cleaning up"] * 5000,
    ]
    upstream.get(LOG).answers(text="".join(f"{STAMP}{line}\r\n" for line in lines))
    log = (await call.data("diagnose_run"))["failed_jobs"][0]["log"]
    assert log.startswith(
        "[line 3]\n##[group]Run make\n[line 5004]\nsrc/pay.c:7: error: expected ';'\n"
    )
    assert log.endswith("exit code 2.") and len(log) < 600
    around = await call.data("get_job_log", jobId=7002, startLine=5004, lines=2)
    assert around == "[line 5004]\nsrc/pay.c:7: error: expected ';'\ncompiling"


@pytest.mark.parametrize(
    "line", [b"x" * 199 + b"\n", b"##[error]" + b"x" * 190 + b"\n", b"x" * 200]
)
def test_a_20_mb_log_is_read_in_little_memory(tmp_path, line):
    (log := tmp_path / "log").write_bytes(line * 100_000)
    tracemalloc.start()
    try:
        excerpt = logs.failure(log)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2_000_000 and excerpt.lines[-1][0] == excerpt.total


@given(lengths=st.lists(st.sampled_from([0, 5, 1999, 2000, 2001, 70_000]), max_size=6))
def test_long_lines_are_marked_as_cut_and_keep_their_numbers(tmp_path, lengths):
    (log := tmp_path / "log").write_bytes(b"".join(b"x" * n + b"\n" for n in lengths))
    excerpt = logs.tail(log, 10)
    assert excerpt.total == len(lengths)
    assert [line.endswith(logs.CUT) for _, line in excerpt.lines] == [n > 2000 for n in lengths]


@pytest.mark.parametrize("conclusion", ["startup_failure", "timed_out"])
async def test_a_pull_requests_run_is_found_however_it_failed(acme, upstream, call, conclusion):
    runs = [{"id": 9, "conclusion": "success"}, {"id": 1042, "conclusion": conclusion}]
    upstream.get("/repos/acme/site/actions/runs").handles(
        lambda request: {"workflow_runs": [] if "status" in request.query else runs}
    )
    assert (await call.data("diagnose_run", number=4))["conclusion"] == conclusion
