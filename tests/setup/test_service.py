"""`nikhub service`. A script stands in for each manager, so no service is ever registered."""

import os
import plistlib
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import httpx
import pytest

from hub import ConfigurationError, Hub, ToolError
from hub.setup.service import installer, task_scheduler
from hub.setup.service.launchd import Launchd
from hub.setup.service.systemd import Systemd
from hub.setup.service.task_scheduler import TaskScheduler

pytestmark = pytest.mark.skipif(os.name == "nt", reason="The stand-ins are shell scripts.")

ODD = "a b%h $HOME 'c\" %PATH% <é>&"
TOKEN = "ghp_made_up_0123456789"
STAND_IN = """#!/bin/sh
echo "$*" >> "$0.calls"
[ -e "$0.broken" ] && echo "No session." >&2 && exit 1
case "$*" in
  *restart*|bootstrap*|/Run*) : > "$0.on" ;;
  *disable*|bootout*|/End*) /bin/rm -f "$0.on" ;;
  *is-active*|print*|/Query*) [ -e "$0.on" ] && echo '"267009"' && echo " state = running" ;;
esac
"""
MANAGERS = pytest.mark.parametrize("manager", [Systemd, Launchd, TaskScheduler])


@pytest.fixture
def programs(tmp_path):
    (folder := tmp_path / "bin").mkdir()
    for name in ("systemctl", "launchctl", "schtasks"):
        (folder / name).write_text(STAND_IN)
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture
async def hub(manager, nikhub, programs, monkeypatch):
    """In a folder whose name needs every kind of quoting."""
    monkeypatch.setitem(installer.MANAGERS, sys.platform, manager)
    (here := nikhub.cwd / ODD).mkdir()
    (here / "extra.json").write_text("{}")
    monkeypatch.chdir(here)
    environ = nikhub.environ | {"PATH": str(programs), "GITHUB_TOKEN": TOKEN, "USERNAME": "ada"}
    environ["NIKHUB_STATE_DIR"] = "state"
    async with Hub.open(environ=environ, config_file="extra.json") as hub:
        yield hub


@MANAGERS
async def test_install_status_and_uninstall(hub, manager, programs):
    service, calls = hub.service, programs / f"{manager.program}.calls"
    planned = await service.install(dry_run=True)
    assert not calls.exists() and not (await service.status())["installed"]
    for _ in range(2):
        assert await service.install() == planned
        assert (await service.status())["running"]
    for command in planned["commands"]:
        assert " ".join(command[1:]) in calls.read_text().splitlines()
    assert TOKEN not in str(planned) and "will not have GITHUB_TOKEN" in planned["warnings"][0]
    assert (await service.uninstall())["commands"]
    assert not (await service.status())["installed"] and not list(programs.glob("*.on"))
    assert (await service.uninstall())["commands"] == []


@MANAGERS
async def test_replacing_another_service_or_running_nothing_is_pointed_out(hub, manager, programs):
    first = str((await hub.service.install())["warnings"])
    assert "no trigger and no bot" in first and "replaces" not in first
    assert "replaces" in str((await hub.service.install(["--port=1"], dry_run=True))["warnings"])


@MANAGERS
async def test_a_failed_install_leaves_nothing(hub, manager, programs):
    (programs / f"{manager.program}.broken").touch()
    with pytest.raises(ToolError, match="No session"):
        await hub.service.install()
    (programs / manager.program).unlink()
    with pytest.raises(ConfigurationError, match=f"There is no {manager.program}"):
        await hub.service.install()
    assert not (await hub.service.status())["installed"]


@pytest.mark.parametrize("manager", [Systemd])
async def test_systemd_reads_the_unit_as_it_is_meant(hub, tmp_path):
    if not (analyze := shutil.which("systemd-analyze")):
        pytest.skip("There is no systemd on this machine.")
    file = (await hub.service.install())["file"]
    environ = {"SYSTEMD_LOG_LEVEL": "debug", "XDG_RUNTIME_DIR": str(tmp_path)}
    command = [analyze, "verify", "--user", "--man=no", file]
    done = subprocess.run(command, env=environ, capture_output=True, text=True)  # noqa: ASYNC221
    assert done.returncode == 0 and not re.search(r"nikhub\.service:\d", done.stderr), done.stderr
    read = [line.strip() for line in done.stdout.splitlines()]
    assert f"WorkingDirectory: {os.getcwd()}" in [line.rstrip("/") for line in read]  # noqa: PTH109
    assert f"Environment: NIKHUB_STATE_DIR={os.getcwd()}/state" in read  # noqa: PTH109


def assert_serves(command, **options):
    pipes = {"stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes, **options) as process:
        try:
            url = process.stdout.readline().split()[-1].partition("/#")[0]
            assert httpx.get(f"{url}/healthz").status_code == 200
        finally:
            process.kill()


@pytest.mark.parametrize("manager", [Launchd])
async def test_the_launch_agents_command_serves(hub, nikhub):
    agent = plistlib.loads((await hub.service.install(["--port=0"]))["definition"].encode())
    assert agent["RunAtLoad"] and agent["KeepAlive"] and "StandardOutPath" not in agent
    environ = {"HOME": str(nikhub.home)} | agent["EnvironmentVariables"]
    assert_serves(agent["ProgramArguments"], cwd=agent["WorkingDirectory"], env=environ)


@pytest.mark.parametrize("manager", [TaskScheduler])
async def test_the_tasks_command_serves(hub, nikhub):
    task = ElementTree.parse((await hub.service.install(["--port=0"]))["file"])
    arguments = task.findtext(f".//{{{task_scheduler.NAMESPACE}}}Arguments")
    assert "%" not in arguments
    *words, quoted = arguments.split(" ", 5)
    # As Windows reads it: backslashes are halved only before a quote.
    start = re.sub(r'(\\*)\1\\"', r'\1"', quoted[1:-1])
    assert_serves([sys.executable, *words, start], env={"HOME": str(nikhub.home)})
    assert (nikhub.cwd / ODD / "state").is_dir()


def test_the_command_passes_its_options_on(nikhub, programs):
    (nikhub.cwd / "extra.json").write_text("{}")
    nikhub.environ["PATH"] = str(programs)
    before = ["--sandbox", "--config", "extra.json", "service"]
    done = nikhub(*before, "install", "--port", 5000, "--read-only", "--json")
    for word in (str(nikhub.cwd / "extra.json"), "--sandbox", "--port=5000", "--read-only"):
        assert word in done.json["definition"]
    assert "is running" in nikhub("service", "status").stdout
    assert nikhub("service", "uninstall").status == 0
    assert nikhub("service", "status").status == 1
