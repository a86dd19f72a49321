"""The patterns of the config's rules."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase


def any_match(names: Iterable[str], patterns: Sequence[str]) -> bool:
    """Whether one of a thing's names fits one of the patterns, in any letter case."""
    return any(fnmatchcase(name.casefold(), p.casefold()) for name in names for p in patterns)
