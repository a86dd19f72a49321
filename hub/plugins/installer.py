"""Runs pip, or uv where there is no pip, on the environment that the hub runs in."""

import importlib.metadata
import re
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
from importlib.util import find_spec
from pathlib import Path

from hub.base.errors import ConfigurationError, InvalidInput, ToolError

OWN = "nikhub"
SHOWN_LINES = 15

_REBUILT_BY = {
    "uv-receipt.toml": "To keep it through `uv tool upgrade`, install nikhub with `--with` it.",
    "pipx_metadata.json": "To keep it through `pipx reinstall`, also add it with `pipx inject`.",
}


def install(source: str) -> None:
    """Install or upgrade a plugin, from a package's name, a path or a git URL."""
    requirement = requirement_for(source)
    with tempfile.TemporaryDirectory() as folder:
        # A plugin's own requirements must never swap the running nikhub for another.
        pin = Path(folder, "constraints.txt")
        pin.write_text(f"{OWN}=={importlib.metadata.version(OWN)}\n")
        named = re.match(r"[\w.-]+(?![\w.+-]*:)", requirement)
        for_uv = ["--upgrade-package", named[0]] if named else []
        _run(["install", "--constraint", pin.name], ["--upgrade"], for_uv, requirement, folder)
    site.addsitedir(sysconfig.get_path("purelib"))  # It may have brought a path file.


def uninstall(package: str) -> None:
    """Remove a distribution."""
    _run(["uninstall"], ["--yes"], [], package, None)


def caveat() -> str | None:
    """What would undo an install, where a tool manager owns this environment."""
    return next((say for mark, say in _REBUILT_BY.items() if Path(sys.prefix, mark).exists()), None)


def requirement_for(source: str) -> str:
    """A name that is also a path here means the path, and is not looked up in an index."""
    source = source.strip()
    if not source or source.startswith("-"):
        raise InvalidInput(f"{source!r} is not a package's name, a path or a git URL.")
    if match := re.fullmatch(r"(\w+@[\w.-]+):(.+)", source):
        return f"git+ssh://{match[1]}/{match[2]}"
    if "://" in source:
        is_file = re.search(r"\.(whl|zip|tar\.gz|tgz)($|[?#])", source)
        is_bare = re.match(r"(https?|ssh|git)://", source)
        return f"git+{source}" if is_bare and not is_file else source
    if (path := Path(source).expanduser()).exists():
        return str(path.resolve())
    if re.match(r"[.~]|.*[/\\]", source):
        raise InvalidInput(f"There is no file or folder {path}.")
    return source


def _run(
    action: list[str], for_pip: list[str], for_uv: list[str], subject: str, folder: str | None
) -> None:
    if find_spec("pip"):
        command = [sys.executable, "-P", "-m", "pip", *action, "--no-input", *for_pip]
    elif uv := shutil.which("uv"):
        command = [uv, "pip", *action, "--python", sys.executable, *for_uv]
    else:
        raise ConfigurationError(
            "nikhub's environment has no pip, and uv is not on the PATH.",
            hint=f"Run: {sys.executable} -m ensurepip",
        )
    done = subprocess.run(
        [*command, subject],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if done.returncode:
        said = "\n".join(done.stdout.decode(errors="replace").splitlines()[-SHOWN_LINES:])
        raise ToolError(f"The installer could not {action[0]} it:\n{said}")
