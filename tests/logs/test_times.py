from datetime import datetime

import pyarrow as pa
import pytest

from molehunt.logs.times import DateOrderError, parse_times


def parse(*texts, day_first=False, zone="America/New_York"):
    return parse_times(pa.array(texts, pa.string()), day_first, zone).to_pylist()


@pytest.mark.parametrize(
    "text",
    [
        "07/04/2010 00:05:00",
        "7/4/10 0:05",
        "7/4/2010 12:05:00\u202fAM",
        "2010/07/04 00:05",
        "04.07.2010 00:05:00",
        "4-Jul-2010 00:05",
        "Sun, July 4, 2010 12:05 am",
        "2010-07-04T04:05:00Z",
        "2010-07-04 09:35:00.000+05:30",
        "2010-07-03 21:05:00 -0700",
        "04/Jul/2010:04:05:00 +0000",
        "1278216300",
        "1278216300000",
    ],
)
def test_ways_to_write_one_moment(text):
    assert parse(text, None) == [datetime(2010, 7, 4, 0, 5), None]


def test_offsets_follow_summer_time_and_fractions_are_kept():
    assert parse("2010-01-04T04:05:00.25Z") == [datetime(2010, 1, 3, 23, 5, 0, 250000)]


@pytest.mark.parametrize(
    "text",
    [
        "/21/2011 11:43:39",
        "02/30/2010 01:00:00",
        "01/02/2010",
        "1/2/2010 24:00",
        "1/2/201 1:00",
        "1/2/10 13:00 pm",
    ],
)
def test_what_is_not_a_time_is_null(text):
    assert parse(text) == [None]


@pytest.mark.parametrize(("text", "day_first"), [("13/01/2010 07:00:00", False), ("1/13/10 7:00", True)])
def test_a_date_in_the_other_order_is_an_error(text, day_first):
    with pytest.raises(DateOrderError, match=text):
        parse("01/02/2010 07:00:00", text, day_first=day_first)
