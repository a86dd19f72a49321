"""The command line: a new process each time."""

import sys
from statistics import median

from benchmarks.harness import load, profiles
from benchmarks.harness.report import Section
from benchmarks.harness.system import NIKHUB, run
from hub.base import json

METHOD = """
    A new process each time, with four connectors and output to a pipe; the upstream answers at
    once. *Very first* has an empty cache folder and store (median of three); *later* is the median
    of eleven, and is what the targets are held against.
"""


def calling(read):
    """Command lines without end, each for something new."""
    return ([NIKHUB, "call", tool, "--args", json.dumps(args)] for tool, args in read.by("nikhub"))


def always(*words):
    return iter(lambda: words, None)


async def measure(bench):
    section, rows, misses = Section("Commands"), [], []
    commands = {
        "`python -c pass`": (always(sys.executable, "-c", "pass"), None),
        "`--help`": (always(NIKHUB, "--help"), 150),
        "`tools list`": (always(NIKHUB, "tools", "list"), 150),
        "`tools search`": (always(NIKHUB, "tools", "search", "why", "did", "CI", "fail"), 150),
        **{f"`call`: {read.title}": (calling(read), 350) for read in load.READS},
    }
    for name, (lines, limit) in commands.items():
        environ = bench.environ()
        run(next(lines), environ)
        first = median(run(next(lines), bench.environ()).ms for _ in range(bench.size(3, 1)))
        later = [run(next(lines), environ) for _ in range(bench.size(11, 3))]
        ms = median(each.ms for each in later)
        rows.append([name, first, ms, round(median(each.cpu_ms for each in later))])
        if limit and not section.judge(
            f"{name}, in {limit} ms", f"{ms / limit:.2f} of that", ms <= limit
        ):
            traced = run(next(lines), environ | profiles.IMPORT_TIMES)
            misses += [name.replace("`", ""), *profiles.imports(traced.stderr)]
    section.say(METHOD)
    section.table(["Command", "Very first, ms", "Later, ms", "CPU, ms"], rows)
    if misses:
        section.why("The slow commands' imports, by `-X importtime`", misses)
    return section
