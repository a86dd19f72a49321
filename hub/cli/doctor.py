"""`nikhub doctor`."""

import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import click

from hub.base import json
from hub.base.errors import InvalidInput
from hub.cli import completion
from hub.cli.support import FAILED, MISUSED, STDOUT, json_option, print_json, tame, warn, with_hub
from hub.doctor.records import (
    ConnectorReport,
    CredentialReport,
    Probe,
    Report,
    Scopes,
    ToolsReport,
    UntriedRead,
)
from hub.protocol import HubProtocol

_MARKS = {
    "healthy": ("✓", "green"),
    "ok": ("✓", "green"),
    "disabled": ("○", None),
    "unchecked": ("?", "yellow"),
    "unset": ("⚠", "yellow"),
    "warning": ("⚠", "yellow"),
}
MAX_NAMED = 3
"""Of locks, and of the tools behind each, unless one connector is asked about."""
_UNITS = (("days", 86400), ("hours", 3600), ("min", 60))


@click.command()
@click.argument("name", required=False, shell_complete=completion.connectors)
@click.option("--watch", "live", is_flag=True, help="Check again on each change, until Ctrl-C.")
@click.option("--deep", is_flag=True, help="Also try real reads, for up to a minute. Never writes.")
@click.option(
    "--scarce", is_flag=True, help="Like --deep, with reads that have a very low rate limit."
)
@click.option(
    "--report",
    "file",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Like --deep, and save a bug report that has no token, name or content.",
)
@json_option
@with_hub
async def doctor(
    hub: HubProtocol,
    name: str | None,
    live: bool,
    deep: bool,
    scarce: bool,
    file: Path | None,
    as_json: bool,
) -> int:
    """Find out why a connector does not work. Without --deep, the output is safe to share."""
    deep = deep or scarce or file is not None
    if deep and live:
        raise InvalidInput("--watch would repeat a deep check without end.", hint="Leave it out.")
    if file and not file.parent.is_dir():
        raise InvalidInput(f"There is no folder {file.parent}.", hint="Give --report another path.")
    if live:
        async for report in hub.follow_doctor(name):
            if as_json:
                print_json(report, indent=False)
            else:
                _print(report, in_full=bool(name), afresh=True)
    report = await (_deep(hub, name, scarce, bool(file)) if deep else hub.doctor(name))
    bug_report = report.pop("bug_report", None)
    if file:
        _save(file, json.dumps(bug_report, indent=True))
    print_json(report) if as_json else _print(report, in_full=bool(name))
    if any((c["area"], c["state"]) == ("config", "failed") for c in report["checks"]):
        return MISUSED
    return 0 if report["healthy"] else FAILED


async def _deep(hub: HubProtocol, name: str | None, scarce: bool, bug_report: bool) -> Report:
    at_terminal = sys.stderr.isatty()

    async def progress(step: str) -> None:
        if at_terminal:  # One line, which each step replaces.
            width = shutil.get_terminal_size().columns - 1
            click.echo(f"\r\033[K{tame(step)[:width]}", err=True, nl=False)
        else:
            warn(step)

    warn("Trying real reads, for up to a minute. Nothing is written.")
    try:
        told = hub.acting_as(progress=progress)
        return await told.doctor(name, deep=True, scarce=scarce, bug_report=bug_report)
    finally:
        if at_terminal:
            await progress("")


def _save(file: Path, text: str) -> None:
    try:
        file.write_text(f"{text}\n", "utf-8")
    except OSError as error:
        message = f"The report cannot be saved as {file}: {error.strerror}."
        raise InvalidInput(message, hint="Give --report another path.") from None
    warn(f"Saved {file}. It holds no token, name or content.")


def _print(report: Report, *, in_full: bool, afresh: bool = False) -> None:
    lines = [f"nikhub {report['nikhub']}, Python {report['python']}, {report['system']}", ""]
    for name, each in report["connectors"].items():
        state = ": ".join(dict.fromkeys(filter(None, (each["state"], each["cause"]))))
        mark, state = each["state"], state.replace("_", " ")
        if not all(probe["ok"] for probe in each.get("probes", ())):
            mark, state = "failed", "answers, but some reads fail"
        lines.append(_heading(mark, name, f"({each['title']}) {state}"))
        lines += [_row(label, text) for label, text in _facts(name, each, in_full) if text]
        lines.append("")
    if not report["connectors"] and report["healthy"]:
        lines += ["No connector is set up yet. Run: nikhub connectors add", ""]
    for check in report["checks"]:
        lines.append(_heading(check["state"], f"{check['area']:<10}", check["message"]))
        lines += [_row("fix", check["cure"])] if check["cure"] else []
    if afresh:
        lines += ["", f"Checked at {time.strftime('%X')}. Watching; Ctrl-C stops."]
    wipe = "\033[2J\033[H" if afresh else ""
    click.echo(wipe + "\n".join(lines).rstrip(), file=STDOUT)


def _heading(state: str, name: str, text: str) -> str:
    mark, colour = _MARKS.get(state, ("✗", "red"))
    return f"{click.style(mark, fg=colour)} {click.style(tame(name), bold=True)} {tame(text)}"


def _row(label: str, text: str) -> str:
    return f"  {click.style(f'{label:<10}', dim=True)} {tame(text)}"


def _facts(name: str, each: ConnectorReport, in_full: bool) -> Iterator[tuple[str, str | None]]:
    yield "problem", each["problem"]
    yield "fix", each["cure"]
    yield "retry", _when(each["retry_at"]) if each["retry_at"] else None
    yield from (("warning", warning) for warning in each["warnings"])
    yield "account", " in ".join(filter(None, (each["account"], each["workspace"])))
    if credential := each["credential"]:
        yield "credential", _credential(credential)
        yield "hides", ", ".join(credential["hides"])
    if tools := each["tools"]:
        yield "scopes", _scopes(each["scopes"])
        for setting, secret in each["secrets"].items():
            yield setting, f"from {secret['place']}; scopes: {_scopes(secret['scopes'])}"
        yield from _tools(name, tools, in_full)
    if quota := each["quota"]:
        resets = _when(quota["resets_at"])
        yield "quota", f"{quota['remaining']:,} of {quota['limit']:,} left, resets {resets}"
    if each["address"] and each["state"] not in ("disabled", "unset"):
        via = f" through the proxy {each['proxy']}" if each["proxy"] else ""
        took = "" if each["latency_ms"] is None else f", answered in {each['latency_ms']} ms"
        yield "address", f"{each['address']}{via}{took}"
    if each.get("probes") or each.get("untried"):
        yield from _reads(each["probes"], each["untried"])


def _reads(probes: list[Probe], untried: list[UntriedRead]) -> Iterator[tuple[str, str]]:
    """Reads that have the same thing to say share a line."""
    working = sum(probe["ok"] for probe in probes)
    yield "reads", f"{working} work, {len(probes) - working} fail, {len(untried)} not tried"
    groups: dict[tuple[str, str | None], list[str]] = {}
    for probe in sorted(probes, key=lambda probe: not probe["ok"]):
        label = "works" if probe["ok"] else "fails"
        groups.setdefault((label, probe["problem"]), []).append(probe["tool"])
    for read in untried:
        groups.setdefault(("not tried", read["reason"]), []).append(read["tool"])
    for (label, why), tools in groups.items():
        yield label, ", ".join(tools) + (f": {why}" if why else "")


def _credential(credential: CredentialReport) -> str:
    text = f"{credential['kind'] or 'token'} from {credential['place']}"
    if credential["renews"]:
        return f"{text}, renews itself"
    expiry = credential["expires_at"]
    return f"{text}, expires {_when(expiry)}" if expiry else f"{text}, no known expiry"


def _scopes(scopes: Scopes) -> str:
    return scopes if isinstance(scopes, str) else ", ".join(scopes) or "none"


def _tools(name: str, tools: ToolsReport, in_full: bool) -> Iterator[tuple[str, str | None]]:
    counts = {
        "usable": len(tools["usable"]),
        "locked": sum(len(lock["tools"]) for lock in tools["locked"]),
        "forbidden by the rules": len(tools["forbidden"]),
    }
    yield "tools", ", ".join(f"{count} {what}" for what, count in counts.items() if count) or "none"
    if in_full:
        for lock in tools["locked"]:
            yield "locked", ", ".join(lock["tools"])
            yield "fix", lock["cure"]
        return
    for lock in tools["locked"][:MAX_NAMED]:
        names, rest = ", ".join(lock["tools"][:MAX_NAMED]), len(lock["tools"]) - MAX_NAMED
        more = f" and {rest} more" if rest > 0 else ""
        yield "locked", f"{' or '.join(lock['needs'])} unlocks {names}{more}"
    if tools["locked"]:
        yield "fix", f"To see every locked tool and its fix, run: nikhub doctor {name}"


def _when(moment: float) -> str:
    seconds = moment - time.time()
    unit, size = next(((u, s) for u, s in _UNITS if abs(seconds) >= 2 * s), ("s", 1))
    span = f"{abs(seconds) / size:.0f} {unit}"
    return f"in {span}" if seconds >= 0 else f"{span} ago"
