"""What Linux says of a process and of the machine."""

import asyncio
import os
import platform
import re
import subprocess
import sysconfig
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

NIKHUB = Path(sysconfig.get_path("scripts"), "nikhub")


def megabytes(pid="self", *, peak=False):
    """Resident memory. Not getrusage, whose peak a child inherits from its parent."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", status)[1]) / 1024


def cpu_ms(pid):
    """Of all threads, those that have ended too. The number is the process's CPU clock."""
    return time.clock_gettime((~pid << 3) | 2) * 1000


def ms_since(begun):
    return (time.perf_counter() - begun) * 1000


class Ran(NamedTuple):
    ms: float
    cpu_ms: float
    stdout: str
    stderr: str


def run(command, environ):
    """A command that must succeed, in the home that its environment names."""
    before, begun = os.times(), time.perf_counter()
    done = subprocess.run(command, env=environ, cwd=environ["HOME"], capture_output=True, text=True)
    ms, cpu = ms_since(begun), sum(os.times()[2:4]) - sum(before[2:4])
    assert done.returncode == 0, f"{command}: {done.stdout[-500:]}{done.stderr[-2000:]}"
    return Ran(ms, cpu * 1000, done.stdout, done.stderr)


def apart(measure, *args):
    """Await `measure(*args)` in a new process, so that the peak of memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        process.submit(_await, measure, *args).result()


def _await(measure, *args):
    asyncio.run(measure(*args))


def machine(node):
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    version = subprocess.check_output([node, "--version"], text=True).strip().removeprefix("v")
    return (
        f"{os.cpu_count()} cores of {model[1] if model else platform.machine()},"
        f" {gigabytes:.0f} GB, Linux, Python {platform.python_version()}, Node.js {version}"
    )
