"""Set up a virtual environment and run every check. Needs only Python 3.11 or later.

Arguments that are not listed here go to pytest.
"""

from __future__ import annotations  # So that an old Python gets as far as being told.

import argparse
import shutil
import sys
from pathlib import Path

from environment import LOCK, OLDEST_PYTHON, ROOT, prepare, require, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--venv", type=Path, default=ROOT / ".venv", help="default: .venv")
    parser.add_argument("--lock", action="store_true", help=f"only rewrite {LOCK}, with uv")
    options, for_pytest = parser.parse_known_args()
    if options.lock:
        lock()
    else:
        check(prepare(options.venv.resolve(), for_tests=True), for_pytest)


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


if __name__ == "__main__":
    main()
