"""Where the time goes, as a few lines of text."""

import asyncio
import cProfile
import pstats
import re
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.harness.system import NIKHUB

IMPORT_TIMES = {"PYTHONPROFILEIMPORTTIME": "1"}
_SHOWN = 8


def imports(stderr):
    """From the stderr of a process that ran with IMPORT_TIMES."""
    spent = Counter()
    for own, package in re.findall(r"import time:\s*(\d+) \|\s*\d+ \|\s*(\w+)", stderr):
        spent[package] += int(own) / 1000
    worst = ", ".join(f"{package} {ms:.0f}" for package, ms in spent.most_common(_SHOWN))
    return [f"imports, ms: {spent.total():.0f} in all; {worst}"]


async def sampled(pid, work, seconds=4):
    """py-spy's view of a process while `work()` is awaited over and over."""
    with tempfile.NamedTemporaryFile("r") as file:
        options = f"--pid {pid} --duration {seconds} --rate 250 --format raw --output {file.name}"
        spy = await asyncio.create_subprocess_exec(
            NIKHUB.with_name("py-spy"),
            *f"record --nonblocking --gil --full-filenames {options}".split(),
            stdout=asyncio.subprocess.DEVNULL,
        )
        while spy.returncode is None:
            await work()
        spent = Counter()
        for function, path, count in re.findall(
            r"([^;\n]+) \(([^;\n]+):\d+\) (\d+)\n", file.read()
        ):
            spent[path, function] += int(count)
    return _shares(spent) if spent else ["py-spy could not read the process."]


async def traced(work):
    """cProfile's view of this process while `work()` is awaited."""
    with cProfile.Profile() as profile:
        await work()
    stats = pstats.Stats(profile).stats
    return _shares(Counter({(path, name): row[2] for (path, _, name), row in stats.items()}))


def _shares(spent):
    packages, functions = Counter(), Counter()
    for (path, function), cost in spent.items():
        module, share = _module(path), cost / spent.total()
        packages[module.partition(".")[0]] += share
        functions[f"{module}: {function}"] += share
    by_package = ", ".join(f"{name} {share:.0%}" for name, share in packages.most_common(_SHOWN))
    return [by_package, *(f"{share:4.0%} {name}" for name, share in functions.most_common(_SHOWN))]


def _module(path):
    inner = re.search(r".*(?:site-packages/|python3\.\d+/|/(?=hub\w*/|benchmarks/))(.*)\.py", path)
    return inner[1].replace("/", ".") if inner else Path(path).stem.replace("~", "built-in")
