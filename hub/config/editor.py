"""Changes to config and to trust: checked first, one at a time, and each file all or nothing."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from hub.base import json
from hub.base.errors import ConfigurationError, Conflict, InvalidInput, did_you_mean
from hub.base.json import Json
from hub.base.jsonc import Key
from hub.base.secrets import MASK
from hub.config import fields
from hub.config.document import dotted
from hub.config.draft import Draft
from hub.config.layers import NIKCLI, SECTIONS, is_group
from hub.config.model import Entry, Origin, TrustRequest
from hub.config.placement import (
    NikcliFields,
    Scope,
    belongs_in_nikcli,
    entry_in,
    pair_of,
    scope_file,
)
from hub.config.references import references_in
from hub.config.source import ConfigSource

_LOCK_SECONDS = 30


class ConfigEditor:
    """`hub.config`: edits the config files, and the record of what the user trusts."""

    def __init__(
        self, source: ConfigSource, *, nikcli_fields: NikcliFields = lambda type: None
    ) -> None:
        self.source = source
        self._nikcli_fields = nikcli_fields

    def set(self, dotted_key: str, value: Json, *, scope: Scope = None) -> Path:
        """Write a value. With no scope it goes where the key, or its connector, already is."""
        target = parse_key(dotted_key)
        if not (changes := dict(_changes(target, value))):
            raise ConfigurationError(f"{dotted_key}: There is nothing to set.", hint="Use unset.")
        files = []
        with self._draft() as draft:
            for key, item in changes.items():
                in_hub = key[0] == "hub"
                type = "" if in_hub else _type_after(changes, key, draft.before.entries)
                place = self._place(draft, scope, key, key[:3] if in_hub else (*key[:2], "type"))
                files.append(self._put(draft, place, key, item, type))
        return files[0]

    def set_text(self, dotted_key: str, text: str, *, scope: Scope = None) -> Path:
        """Write a value as typed on a command line."""
        return self.set(dotted_key, fields.from_text(parse_key(dotted_key), text), scope=scope)

    def overriding(self, dotted_key: str, file: Path) -> Origin | None:
        """Where a stronger layer than `file` sets the same key, if one does."""
        origin = self.source.current().origins.get(dotted(key := parse_key(dotted_key)))
        is_entry = len(key) == 2 and key[0] == "connectors"
        written = pair_of(file) if is_entry else [file]  # An entry is split between the two.
        return origin if origin and origin.source not in map(str, written) else None

    def unset(self, dotted_key: str, *, scope: Scope = None) -> list[Path]:
        """Remove a key from a scope; with none, from the strongest place that has it."""
        key = parse_key(dotted_key)
        with self._draft() as draft:
            place = self._place(draft, scope, key)
            files = sorted(file for file in {*self._pair(place)} if draft.document(file).has(key))
            if not files:
                where = f"the {scope} config" if scope else "any config file"
                raise ConfigurationError(f"{dotted(key)} is not set in {where}.")
            for file in files:
                draft.remove(file, key)
                is_type = key[0] == "connectors" and key[2:] == ("type",) and file.name == NIKCLI
                if is_type and entry_in(draft.document(file), key[1]).keys() - {"enabled"}:
                    raise ConfigurationError(
                        f"nikcli would refuse {file} with an entry that has no type.",
                        hint=f"Run: nikhub connectors remove {key[1]}",
                    )
        return files

    def add_connector(
        self, name: str, entry: Mapping[str, Json], *, scope: Scope = None, merge: bool = False
    ) -> Path:
        """Write a new entry, or `merge` into one of its type. Returns the file with its type."""
        if not fields.NAME.fullmatch(name) or not name[0].isalpha():
            raise ConfigurationError(
                f"{name!r} cannot name a connector.",
                hint="Start with a letter, and use at most 100 letters, digits, - and _.",
            )
        if not (type := fields.TYPE.read(entry.get("type"))):
            raise ConfigurationError(f"The type of {name} must be {fields.TYPE.expected}.")
        changes = list(_changes(("connectors", name), dict(entry)))
        with self._draft() as draft:
            written = draft.before.written.get("connectors", {})
            if (old := draft.before.entries.get(name)) and old.type not in ("", type):
                raise ConfigurationError(
                    f"{old.where()}: {name} is already a connector of type {old.type}.",
                    hint=f"Pick another name, or run: nikhub connectors remove {name}",
                    code="exists",
                )
            if old and old.type and not merge and name in written:
                raise Conflict(
                    f"There is already a connector called {name}, so nothing was changed.",
                    hint=f"Pick another name, or run: nikhub config set connectors.{name}.KEY"
                    " VALUE",
                    code="exists",
                )
            place = scope_file(self.source, scope)
            files = [self._put(draft, place, key, value, type) for key, value in changes]
        return files[0]

    def edit_connector(self, name: str, changed: Mapping[str, Json]) -> list[Path]:
        """Set some of an entry's fields, and remove those that are None: all of it, or nothing."""
        if MASK in json.dumps(changed):
            hint = "Write the whole value, or edit the file."
            raise InvalidInput(f"{MASK} is a masked secret, and cannot be saved.", hint=hint)
        entry, files = ("connectors", name), []
        with self._draft() as draft:
            type = _type_after({}, entry, draft.before.entries)
            for key, value in _changes(entry, dict(changed)):
                place = self._place(draft, None, key, (*entry, "type"))
                files.append(self._put(draft, place, key, value, type))
            for key in ((*entry, field) for field, value in changed.items() if value is None):
                for file in (file for file in draft.before.files if draft.document(file).has(key)):
                    draft.remove(file, key)
                    files.append(file)
        return list(dict.fromkeys(files))

    def remove_connector(self, name: str) -> list[Path]:
        """Remove an entry from every file that has it."""
        key = ("connectors", name)
        with self._draft() as draft:
            files = [file for file in draft.before.files if draft.document(file).has(key)]
            if not files:
                hint = did_you_mean(name, draft.before.entries.keys() - {name})
                raise ConfigurationError(f"No config file has a connector {name!r}.", hint=hint)
            for file in files:
                if draft.document(file).has(key):
                    draft.remove(file, key)
        return files

    def untrusted(self) -> list[TrustRequest]:
        """The keys of the project's files that wait for trust."""
        return [request for request in self.source.current().requests if not request.accepted]

    def trust(self, requests: Iterable[TrustRequest] | None = None) -> list[TrustRequest]:
        """Accept these keys as they were when `untrusted` gave them; by default, all that wait."""
        if accepted := list(self.untrusted() if requests is None else requests):
            with self._draft() as draft:
                draft.accept(accepted)
        return accepted

    def revoke(self) -> list[TrustRequest]:
        """Take back the trust given to the project's keys."""
        with self._draft() as draft:
            if not draft.forget([*draft.before.requests, *draft.before.dormant]):
                raise ConfigurationError(
                    "Nothing was revoked: no key of this project's config is trusted.",
                    hint="Run this in the folder of the project that you trusted.",
                )
        return [request for request in draft.before.requests if request.accepted]

    @contextmanager
    def _draft(self) -> Iterator[Draft]:
        from filelock import FileLock, Timeout

        if self.source.is_given:
            raise ConfigurationError("This config was given by a program, so it cannot be edited.")
        try:
            self.source.folders.data.mkdir(parents=True, exist_ok=True, mode=0o700)
            with FileLock(self.source.folders.data / "nikhub-config.lock", timeout=_LOCK_SECONDS):
                draft = Draft(self.source)
                yield draft
                draft.save()
        except Timeout:
            raise ConfigurationError("Another edit is in progress.", hint="Try again.") from None
        except OSError as error:
            folder = Path(error.filename).parent if error.filename else "the config's folder"
            raise ConfigurationError(
                f"Cannot write to {folder}: {error.strerror}.", hint="Make that folder writable."
            ) from None

    def _place(self, draft: Draft, scope: Scope, *keys: Key) -> Path:
        """The scope's file; with no scope, the strongest that has the first key to be found."""
        if scope is None and not self.source.file:
            strongest_first = list(reversed(draft.before.files))
            for key in keys:
                for file in strongest_first:
                    if draft.document(file).has(key):
                        return file
        return scope_file(self.source, scope)

    def _pair(self, place: Path) -> tuple[Path, Path]:
        """As `pair_of`, but of files that are read: `--config nikhub.json` has no partner."""
        pair = pair_of(place)
        return pair if {*pair} <= {layer.file for layer in self.source.layers()} else (place, place)

    def _put(self, draft: Draft, place: Path, key: Key, value: Json, type: str) -> Path:
        theirs, ours = self._pair(place)
        if theirs == ours and not self.source.file:  # NIKCLI_CONFIG's, which nikcli reads too.
            ours = pair_of(scope_file(self.source, "global"))[1]
        shadowed = ours.parent == theirs.parent and draft.document(ours).has(key)
        fits = belongs_in_nikcli(draft.document(theirs), key, value, type, self._nikcli_fields)
        file = theirs if fits and not shadowed else ours
        draft.put(file, key, value)
        return file


def parse_key(dotted_key: str) -> Key:
    """A key as typed, such as `hub.mode`. Raises ConfigurationError if it cannot be one."""
    key = tuple(name.strip() for name in dotted_key.split("."))
    if key[0] not in SECTIONS or not all(key) or not dotted_key.isprintable():
        near = did_you_mean(f"hub.{key[-1]}", (f"hub.{name}" for name in fields.HUB_FIELDS))
        example = "A key looks like hub.mode or connectors.NAME.readOnly."
        raise ConfigurationError(f"{dotted_key!r} is not a config key.", hint=near or example)
    return key


def _changes(key: Key, value: Json) -> Iterator[tuple[Key, Json]]:
    """A value as checked settings, a connector's type first."""
    if is_group(key) and isinstance(value, dict):
        for name in sorted(value, key=lambda name: name != "type"):
            if value[name] is not None:
                yield from _changes((*key, name), value[name])
        return
    try:
        if is_group(key) and (key[0] == "connectors" or len(key) == 1):
            raise ConfigurationError("This must be an object.")
        if key[0] == "connectors" and not fields.NAME.fullmatch(key[1]):
            raise ConfigurationError("A name has at most 100 letters, digits, - and _.")
        kind = fields.kind_of(key)
        if kind and not (isinstance(value, str) and any(references_in(value))):
            value = kind.check(value)
        yield key, json.loads(json.encode(value))
    except ConfigurationError as error:
        raise ConfigurationError(f"{dotted(key)}: {error.message}", hint=error.hint) from None
    except TypeError:
        raise ConfigurationError(f"{dotted(key)}: This value is not JSON.") from None


def _type_after(changes: Mapping[Key, Json], key: Key, entries: Mapping[str, Entry]) -> str:
    """The type that a key's connector will have. Only a toggle may go without a connector."""
    name = key[1]
    if type := changes.get(("connectors", name, "type")):
        return str(type)
    if name not in entries and key[2:] != ("enabled",):
        add = f"Add it first: nikhub connectors add {name} --type TYPE"
        hint = did_you_mean(name, entries) or add
        raise ConfigurationError(f"No config has a connector {name!r}.", hint=hint)
    return entries[name].type if name in entries else ""
