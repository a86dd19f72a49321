"""`{env:NAME}` and `{file:path}`. They are filled in after parsing, so they only ever give text."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from hub.base.errors import ConfigurationError
from hub.base.json import Json
from hub.config.files import MAX_BYTES, Files

REFERENCE = re.compile(r"\{env:(?P<env>[^{}]+)\}|\{file:(?P<file>(?:[^{}]|\{env:[^{}]+\})++)\}")

MAX_FILLED = 4 * MAX_BYTES
_LONGEST_PATH = 4096
_UNDECODED = re.compile(r"[\ud800-\udfff]")


def references_in(value: Json) -> Iterator[re.Match[str]]:
    """Each reference in a value, at any depth."""
    if isinstance(value, str):
        yield from REFERENCE.finditer(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from references_in(item)


class References:
    """Fills in the references of one reading of the config."""

    def __init__(self, environ: Mapping[str, str], home: Path, files: Files) -> None:
        self._environ = environ
        self._home = home
        self._files = files
        self._filled: Counter[Path] = Counter()  # By folder, so no project can use up the user's.

    def fill(self, value: Json, folder: Path) -> Json:
        """A copy of `value` with each reference replaced. Relative paths start at `folder`."""
        if isinstance(value, str):
            return REFERENCE.sub(lambda reference: self._text(reference, folder), value)
        if isinstance(value, list):
            return [self.fill(item, folder) for item in value]
        if isinstance(value, dict):
            return {name: self.fill(item, folder) for name, item in value.items()}
        return value

    def unset(self, value: Json) -> str | None:
        """The first variable that `value` names and that is unset or blank."""
        names = (reference["env"] for reference in references_in(value) if reference["env"])
        return next((name for name in names if not self.variable(name).strip()), None)

    def targets(self, value: Json, folder: Path) -> list[Path]:
        """The files that `value` would read, with links followed."""
        paths = (self._target(match, folder) for match in references_in(value) if match["file"])
        return [Path(os.path.realpath(path)) for path in paths]

    def path(self, text: str, folder: Path) -> Path:
        """A path as a config file means it: `~` is home, and a relative one starts at `folder`."""
        text = text.strip()
        if "\0" in text or len(text) > _LONGEST_PATH:
            return folder / "(an impossible path)"
        return self._home / text[2:] if text[:2] in ("~", "~/", "~\\") else folder / text

    def real_folder(self, text: str, folder: Path) -> Path:
        """`path`, absolute. No link below `folder` is followed, since a project could plant one."""
        path = self.path(text, base := Path(os.path.realpath(folder)))
        return Path(os.path.normpath(path) if path.is_relative_to(base) else os.path.realpath(path))

    def variable(self, name: str) -> str:
        """A variable's value, which is empty if it is not set."""
        return self._environ.get(name.strip(), "")

    def _target(self, reference: re.Match[str], folder: Path) -> Path:
        written = REFERENCE.sub(lambda inner: self.variable(inner["env"]), reference["file"])
        return self.path(written, folder)

    def _text(self, reference: re.Match[str], folder: Path) -> str:
        if self._filled[folder] <= MAX_FILLED:
            name = reference["env"]
            text = self.variable(name) if name else self._file(reference, folder)
            if name and _UNDECODED.search(text):
                raise ConfigurationError(
                    f"The variable in {reference[0]!r} is not UTF-8 text.", hint="Set it again."
                )
            self._filled[folder] += len(text)
        if self._filled[folder] > MAX_FILLED:
            raise ConfigurationError(
                "The config's references add up to more than 4 MiB.",
                hint="Refer to smaller files or variables.",
            )
        return text if reference["env"] else text.strip()

    def _file(self, reference: re.Match[str], folder: Path) -> str:
        # Messages give the reference as written: the path may hold a variable's value.
        path = self._target(reference, folder)
        try:
            text = self._files.text(path)
        except ConfigurationError as error:
            error.message = error.message.replace(str(path), repr(reference[0]))
            raise
        if text is None:
            raise ConfigurationError(
                f"{reference[0]!r} names a file that does not exist.",
                hint=f"Create it or correct the path; a relative one starts at {folder}.",
            )
        return text
