"""When a duty is due.

APScheduler's own cron trigger numbers weekdays from Monday, wants both day fields to match, and
fires twice in the repeated autumn hour. cronsim reads an expression as cron does.
"""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from msgspec import Struct
from tzlocal import get_localzone

from hive_brain.core.dates import parse_duration

MIN_INTERVAL = timedelta(seconds=1)
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


class Timing(Struct, frozen=True):
    """A cron expression or an interval."""

    cron: str | None
    interval: timedelta | None
    zone: tzinfo

    def after(self, moment: datetime) -> Iterator[datetime]:
        """The due times later than `moment`, in the duty's zone."""
        if self.cron:
            yield from CronSim(self.cron, moment.astimezone(self.zone))
        while self.interval:
            moment = moment.astimezone(UTC) + self.interval  # Not wall-clock arithmetic.
            yield moment.astimezone(self.zone)

    def __str__(self) -> str:
        return f"{self.cron or self.interval} {self.zone}"


def read_timing(schedule: str | None, every: str | None, timezone: str | None) -> Timing | None:
    """The timing that a workflow's properties give. Raises ValueError, naming the faulty one."""
    if schedule and every:
        raise ValueError("give `schedule` or `every`, not both")
    if schedule:
        cron = _NICKNAMES.get(schedule.lower(), schedule)
        try:
            CronSim(cron, datetime.now(UTC))
        except CronSimError as error:
            raise ValueError(f'schedule: {error} in {schedule!r}; try "0 9 * * 1"') from error
        return Timing(cron, None, read_zone(timezone))
    if every:
        if (interval := parse_duration(every)) < MIN_INTERVAL:
            raise ValueError("every: the shortest interval is 1s")
        return Timing(None, interval, read_zone(timezone))
    return None


@cache
def read_zone(name: str | None) -> tzinfo:
    """The time zone of this name, in any letter case, or else the machine's own."""
    if not name:
        return get_localzone()
    for known in available_timezones():
        if known.lower() == name.lower():
            return ZoneInfo(known)
    raise ValueError(f"timezone: {name!r} is not known; use a name such as Europe/Berlin")
