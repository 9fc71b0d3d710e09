"""Each source's volume against what is usual for the weekday."""

from collections.abc import Collection, Mapping
from datetime import date, timedelta
from statistics import median
from typing import NamedTuple

from molehunt.settings import Quality

WEEKS_COMPARED = 4
MIN_WEEKS = 2
# How far back to look for sound days, when the latest ones failed or were holidays.
WEEKS_SEARCHED = 52


class Volume(NamedTuple):
    events: Mapping[str, int]
    users: Mapping[str, int]


def shares_of_usual(
    day: date, volume: Volume, sound: Mapping[date, Volume], holidays: Collection[date], settings: Quality
) -> dict[str, float]:
    """For each source that the day should have. Only `sound` days set the standard, never an outage."""
    weeks = (day - timedelta(weeks=back) for back in range(1, WEEKS_SEARCHED + 1))
    alike = [sound[earlier] for earlier in weeks if earlier in sound and earlier not in holidays]
    alike = alike[:WEEKS_COMPARED]
    if day in holidays or len(alike) < MIN_WEEKS:
        return {}
    return {
        source: volume.events.get(source, 0) / median(earlier.events.get(source, 0) for earlier in alike)
        for source in sorted({source for earlier in alike for source in earlier.events})
        if median(earlier.users.get(source, 0) for earlier in alike) >= settings.min_users
    }
