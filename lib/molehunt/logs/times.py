"""Dates and times as logs and spreadsheets write them, to the site's local time."""

from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TIME = pa.timestamp("us")
# A year outside these is a typing error or a clock that was never set.
FIRST, LAST = datetime(1971, 1, 1), datetime(2200, 1, 1)
MONTHS = pa.array(["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"])
WRITTEN = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
    r"(?P<a>\d{1,4}|[a-z]{3,9})(?P<gap>[-/. ]) ?(?P<b>\d{1,2}|[a-z]{3,9}),?[-/. ] ?(?P<c>\d{1,4})"
    r"[t ,:]+(?P<hour>\d{1,2}):(?P<minute>\d\d?)(?::(?P<second>\d\d?)(?:[.,](?P<fraction>\d{1,6})\d*)?)?"
    r" *(?P<half>[ap]m)? *(?P<utc>z|utc|gmt)?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$"
)
EPOCH = r"^(?P<seconds>\d{10})(?:\.?(?P<fraction>\d{3}|\d{6})|\.(?P<short>\d{1,2}))?$"


class DateOrderError(Exception):
    """A date that exists only if day and month are the other way round."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.text = text


def parse_times(texts: pa.Array, day_first: bool, zone: str) -> pa.Array:
    """Null where a text is not a date with a time of day."""
    times = pa.nulls(len(texts), TIME)
    slashed = "%d/%m/%Y %H:%M:%S" if day_first else "%m/%d/%Y %H:%M:%S"
    for usual in (slashed, "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S"):
        times = pc.coalesce(times, _plausible(pc.strptime(texts, usual, "us", error_is_null=True)))
        if times.null_count == texts.null_count:
            return times
    odd = pc.unique(texts.filter(times.is_null())).drop_null()
    lower = pc.replace_substring_regex(pc.utf8_lower(odd), r"[\pZ\t]+", " ")
    parsed = pc.coalesce(_written(lower, day_first, zone), _epoch(lower, zone))
    if parsed.null_count:
        swapped = odd.filter(pc.and_(parsed.is_null(), _written(lower, not day_first, zone).is_valid()))
        if len(swapped):
            raise DateOrderError(swapped[0].as_py())
    return pc.coalesce(times, parsed.take(pc.index_in(texts, odd)))


def _plausible(times: pa.Array) -> pa.Array:
    return pc.if_else(pc.and_(pc.greater_equal(times, FIRST), pc.less(times, LAST)), times, None)


class _Parts:
    """A pattern's groups in each text. Those of a text that does not match are empty."""

    def __init__(self, texts: pa.Array, pattern: str) -> None:
        self._groups = pc.extract_regex(texts, pattern)
        self.matched = self._groups.is_valid().to_numpy(zero_copy_only=False)

    def text(self, name: str) -> pa.Array:
        return pc.struct_field(self._groups, name).fill_null("")

    def length(self, name: str) -> np.ndarray:
        return pc.binary_length(self.text(name)).to_numpy()

    def equals(self, name: str, value: str) -> np.ndarray:
        return pc.equal(self.text(name), value).to_numpy(zero_copy_only=False)

    def number(self, name: str) -> np.ndarray:
        text = self.text(name)
        return pc.if_else(pc.ascii_is_decimal(text), text, "0").cast(pa.int64()).to_numpy()

    def month(self, name: str) -> np.ndarray:
        """0 unless it is a month's name."""
        return (
            pc.index_in(pc.utf8_slice_codeunits(self.text(name), 0, 3), MONTHS).fill_null(-1).to_numpy() + 1
        )

    def microseconds(self, name: str) -> np.ndarray:
        return self.number(name) * 10 ** (6 - self.length(name))


def _written(texts: pa.Array, day_first: bool, zone: str) -> pa.Array:
    parts = _Parts(texts, WRITTEN)
    a, b, c = map(parts.number, "abc")
    named_a, named_b = parts.month("a"), parts.month("b")
    year_first = (parts.length("a") == 4) & (named_a == 0)
    # Nobody writes the month first with dots.
    month_second = (year_first | (named_b > 0) | parts.equals("gap", ".") | day_first) & (named_a == 0)
    month = np.where(month_second, b + named_b, a + named_a)
    day = np.where(year_first, c, np.where(month_second, a, b))
    year = np.where(year_first, a, c + np.where(parts.length("c") == 2, np.where(c < 70, 2000, 1900), 0))
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)

    hour, minute, second = map(parts.number, ("hour", "minute", "second"))
    halved = parts.length("half") > 0
    valid = parts.matched & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    valid &= (hour <= np.where(halved, 12, 23)) & (minute < 60) & (second <= 60)
    valid &= (parts.number("hours") <= 14) & (parts.number("minutes") < 60)
    hour = np.where(halved, hour % 12 + 12 * parts.equals("half", "pm"), hour)
    ahead = (parts.number("hours") * 60 + parts.number("minutes")) * np.where(
        parts.equals("sign", "-"), -1, 1
    )
    seconds = (hour * 60 + minute - ahead) * 60 + second
    exact = days.astype("datetime64[us]") + seconds * 10**6 + parts.microseconds("fraction")
    times = _plausible(pa.array(exact, mask=~valid))
    has_zone = parts.length("utc") + parts.length("sign") > 0
    return pc.if_else(has_zone, _local(times, zone), times) if has_zone.any() else times


def _epoch(texts: pa.Array, zone: str) -> pa.Array:
    parts = _Parts(texts, EPOCH)
    exact = parts.number("seconds") * 10**6 + parts.microseconds("fraction") + parts.microseconds("short")
    return _local(_plausible(pa.array(exact, TIME, mask=~parts.matched)), zone)


def _local(utc: pa.Array, zone: str) -> pa.Array:
    if zone == "UTC" or utc.null_count == len(utc):
        return utc
    return pc.local_timestamp(utc.cast(pa.timestamp("us", zone)))
