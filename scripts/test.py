"""Set up a virtual environment and run every check. Needs only Python 3.11 or later.

Arguments that are not listed here go to pytest.
"""

from __future__ import annotations  # So that an old Python gets as far as being told.

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LOCK = "requirements.lock"
OLDEST_PYTHON = (3, 11)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--venv", type=Path, default=ROOT / ".venv", help="default: .venv")
    parser.add_argument("--lock", action="store_true", help=f"only rewrite {LOCK}, with uv")
    options, for_pytest = parser.parse_known_args()
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"nikhub needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    if options.lock:
        lock()
    else:
        check(prepare(options.venv.resolve()), for_pytest)


def lock() -> None:
    """Pin every dependency for all systems. Pins that still fit are kept."""
    if not shutil.which("uv"):
        sys.exit("Locking needs uv. Run: pip install uv")
    require(
        *("uv", "pip", "compile", "pyproject.toml", "--quiet", "--output-file", LOCK),
        *("--universal", "--all-extras", "--group", "dev", "--no-annotate"),
        *("--python-version", ".".join(map(str, OLDEST_PYTHON))),
        *("--custom-compile-command", "python scripts/test.py --lock"),
    )


def prepare(venv: Path) -> Path:
    """Bring the environment up to date, and give the folder of its programs."""
    programs = venv / ("Scripts" if os.name == "nt" else "bin")
    inputs = [bytes(ROOT), *((ROOT / name).read_bytes() for name in (LOCK, "pyproject.toml"))]
    stamp, wanted = venv / "installed", hashlib.sha256(b"".join(inputs)).hexdigest()
    if not (stamp.exists() and stamp.read_text() == wanted):
        if not (venv / "pyvenv.cfg").exists():
            require(sys.executable, "-m", "venv", "--without-pip", venv)
        python = programs / "python"
        require(python, "-m", "ensurepip")
        require(python, "-m", "pip", "install", "--quiet", "--requirement", LOCK)
        require(python, "-m", "pip", "install", "--quiet", "--no-deps", "--editable", ".")
        stamp.write_text(wanted)
    return programs


def check(programs: Path, for_pytest: list[str]) -> None:
    """Run every check, even after one fails, so that one run shows all that is wrong."""
    checks = [
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        ["mypy"],
        ["lint-imports"],
        ["pytest", "-n", "2", "-ra", *for_pytest],
    ]
    failed = [" ".join([name, *rest]) for name, *rest in checks if not run(programs / name, *rest)]
    if failed:
        sys.exit(f"Failed: {'; '.join(failed)}")


def run(program: str | Path, *arguments: str | Path) -> bool:
    print("$", Path(program).name, *arguments, flush=True)
    return subprocess.run([program, *arguments], cwd=ROOT).returncode == 0


def require(*command: str | Path) -> None:
    if not run(*command):
        sys.exit("That step failed, so nothing more was run.")


if __name__ == "__main__":
    main()
