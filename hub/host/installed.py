"""Which plugins are installed, learnt without importing any."""

import os
import sys
from dataclasses import astuple, dataclass
from importlib.util import find_spec
from pathlib import Path

from hub.base import json
from hub.base.disk import DiskCache

GROUP = "nikhub"
VARIABLES_GROUP = "nikhub.variables"


@dataclass(frozen=True)
class Installed:
    type: str
    target: str
    """The entry point's `module` or `module:name`."""
    distribution: str
    version: str

    @property
    def package(self) -> str:
        return self.target.partition(":")[0].partition(".")[0]

    def fingerprint(self) -> list[object]:
        """Changes with the plugin's version and, for an editable install, with its source."""
        spec = find_spec(self.package)
        places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
        return [*astuple(self), *(last_change(place) for place in places)]


@dataclass(frozen=True)
class Inventory:
    plugins: list[Installed]
    variables: dict[str, str]
    """Environment variable to the connector type whose credential it holds."""

    @classmethod
    def take(cls, disk: DiskCache) -> "Inventory":
        """Read the entry points; from the cache, if no folder on `sys.path` has changed."""
        name, key = f"plugins/{json.digest(sys.path)}", path_stamps()
        if (found := disk.read(name, key)) is None:
            disk.write(name, key, found := _scan())
        return cls([Installed(*plugin) for plugin in found[0]], found[1])


def path_stamps() -> list[int]:
    """Differs after a package is installed or removed."""
    return [_modified(path) for path in sys.path]


def _scan() -> json.Json:
    from importlib.metadata import entry_points

    points = entry_points()
    return [
        [
            [point.name, point.value, point.dist.name, point.dist.version]
            for point in points.select(group=GROUP)
            if point.dist
        ],
        {point.name: point.value for point in points.select(group=VARIABLES_GROUP)},
    ]


def last_change(place: str | Path) -> int:
    """The newest modification of the Python source at a place."""
    sources = [
        f"{folder}/{name}"
        for folder, _, names in os.walk(place)
        for name in names
        if name.endswith(".py")
    ]
    return max(map(_modified, sources or [str(place)]))


def _modified(path: str) -> int:
    try:
        return Path(path).stat().st_mtime_ns
    except OSError:
        return 0
