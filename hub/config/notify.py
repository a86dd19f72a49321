"""`hub.approvals.notify`: where waiting writes are announced, and who may decide there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hub.base.errors import ConfigurationError, did_you_mean
from hub.base.json import Json
from hub.config.model import HubSettings

_EXAMPLE = 'Write {"connector": "NAME", "to": "#approvals", "allow": ["ada@example.com"]}.'


@dataclass(frozen=True)
class Notify:
    """The setting, once it is checked."""

    connector: str
    to: str
    allow: Sequence[str]


def notify_of(settings: HubSettings) -> Notify | None:
    """The setting, if there is one. Raises for one that is wrong."""
    _refuse_unknown(settings, "approvals", settings.approvals, ["notify"])
    if (given := settings.approvals.get("notify")) is None:
        return None
    if not isinstance(given, dict):
        raise wrong_notify(settings, "It must be an object.", _EXAMPLE)
    _refuse_unknown(settings, "approvals.notify", given, ["connector", "to", "allow"])
    for key in ("connector", "to"):
        if not _is_name(given.get(key)):
            raise wrong_notify(settings, f"It needs `{key}`, as text.", _EXAMPLE)
    allow = given.get("allow")
    allow = allow.split(",") if isinstance(allow, str) else allow
    if not (isinstance(allow, list) and allow and all(map(_is_name, allow))):
        raise wrong_notify(settings, "It needs `allow`, a list of who may decide.", _EXAMPLE)
    if any("*" in entry for entry in allow):
        what = "`allow` cannot have `*`, or anyone could approve their own write."
        raise wrong_notify(settings, what, "List each person's id or e-mail address.")
    return Notify(given["connector"].strip(), given["to"].strip(), [each.strip() for each in allow])


def wrong_notify(settings: HubSettings, what: str, hint: str | None) -> ConfigurationError:
    """An error that says where the setting was written."""
    where = settings.where("approvals.notify")
    return ConfigurationError(f"{where}: hub.approvals.notify: {what}", hint=hint)


def _is_name(value: Json) -> bool:
    return isinstance(value, str) and bool(value.strip()) and value.strip().isprintable()


def _refuse_unknown(
    settings: HubSettings, key: str, given: Mapping[str, Json], known: Sequence[str]
) -> None:
    for name in given.keys() - known:
        raise ConfigurationError(
            f"{settings.where(key)}: hub.{key}.{name[:100]}: Unknown key.",
            hint=did_you_mean(name[:100], known) or f"It takes: {', '.join(known)}.",
        )
