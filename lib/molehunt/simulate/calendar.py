"""The simulated period."""

from datetime import date

import numpy as np

from molehunt.settings import Site


class Calendar:
    def __init__(self, start: date, days: int, site: Site) -> None:
        self.days = days
        self.start = np.datetime64(start, "D")
        self.dates = self.start + np.arange(days)
        dates = self.dates.tolist()
        weekend, holidays = site.weekend_days(), site.holidays_between(start, dates[-1])
        self.is_workday = np.array([day.weekday() not in weekend and day not in holidays for day in dates])
        self.workdays = np.flatnonzero(self.is_workday)

    def month_of(self, day: np.ndarray) -> np.ndarray:
        return (self.start + day).astype("datetime64[M]")

    def directory_months(self) -> np.ndarray:
        """As in CERT, the directory starts a month before the logs."""
        first, last = self.month_of(np.array([0, self.days - 1]))
        return np.arange(first - 1, last + 1)
