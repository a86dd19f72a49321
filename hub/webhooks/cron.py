"""The times that a trigger's `schedule` and `timezone` stand for."""

import functools
import warnings
import zoneinfo
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

from cachetools import TTLCache, cached

from hub.base.errors import ConfigurationError, did_you_mean

MAX_LENGTH = 200
MAX_SHIFT_SECONDS = 3 * 3600
"""No change of daylight-saving time moves a clock further."""

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_FIELDS = 'Its five fields are minute, hour, day, month and weekday, as in "0 9 * * MON-FRI".'


@dataclass(frozen=True)
class Schedule:
    """A cron expression in a time zone. Times are seconds since the epoch."""

    expression: str
    zone: tzinfo

    def describe(self) -> str:
        """In words, as in `At 09:00 on Monday through Friday (Europe/Berlin)`."""
        from cronsim import CronSim

        return f"{CronSim(self.expression, datetime.now(UTC)).explain()} ({self.zone})"

    def local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, self.zone)

    def around(self, now: float) -> tuple[float, float]:
        """Its latest time up to now, and its first one after that."""
        # Near a change of the clocks, cronsim's first answer may lie on the wrong side of now.
        latest = next(self._times(now - MAX_SHIFT_SECONDS, reverse=True))
        for moment in self._times(latest):
            if moment > now:
                return latest, moment
            latest = max(latest, moment)
        raise AssertionError("The times do not end.")

    def _times(self, start: float, *, reverse: bool = False) -> Iterator[float]:
        from cronsim import CronSim

        for moment in CronSim(self.expression, self.local(start), reverse):
            yield moment.timestamp()
        raise ConfigurationError("schedule: That day never comes.", hint=_FIELDS)


def schedule_of(written: str, zone: str | None) -> Schedule:
    """Read a trigger's `schedule` and `timezone`."""
    return _read(written, zone_named(zone) if zone else _machines_zone())


@functools.lru_cache(maxsize=1024)
def _read(written: str, zone: tzinfo) -> Schedule:
    from cronsim import CronSimError

    fields = _SHORTHANDS.get(written.lower(), written).upper().split()
    if len(fields) != 5 or len(written) > MAX_LENGTH:
        message = f"schedule: {written[:MAX_LENGTH]!r} is not five short fields."
        raise ConfigurationError(message, hint=_FIELDS)
    schedule = Schedule(" ".join(fields), zone)
    try:
        schedule.around(datetime.now(UTC).timestamp())
    except CronSimError as error:
        raise ConfigurationError(f"schedule: {error} in {written!r}.", hint=_FIELDS) from None
    return schedule


@functools.lru_cache(maxsize=1024)
def zone_named(name: str) -> tzinfo:
    """A zone of the IANA database, in any letter case."""
    if (wanted := name.casefold().replace(" ", "_")) == "utc":
        return UTC
    if wanted in (zones := _zone_names()):
        return zoneinfo.ZoneInfo(zones[wanted])
    cities = [zone for key, zone in zones.items() if key.endswith(f"/{wanted}")]
    hint = did_you_mean(min(cities, default=name[:100]), cities or zones.values())
    if not zones:
        hint = "This machine has no time zone database. Run: pip install tzdata"
    raise ConfigurationError(
        f"timezone: There is no zone {name[:100]!r}.",
        hint=hint or "Name one such as Europe/Berlin, America/New_York or UTC.",
    )


@functools.cache
def _zone_names() -> dict[str, str]:
    return {name.casefold(): name for name in zoneinfo.available_timezones()}


@cached(TTLCache(1, ttl=60))
def _machines_zone() -> tzinfo:
    """It is looked up again and again, since a laptop travels."""
    import tzlocal

    try:
        with warnings.catch_warnings(action="ignore"):  # Such as that UTC is assumed.
            zone: tzinfo = tzlocal.reload_localzone()
    except (LookupError, OSError, ValueError):
        raise ConfigurationError(
            "This machine's time zone is not known.",
            hint='Give the trigger one, as in "timezone": "Europe/Berlin".',
        ) from None
    return zone
