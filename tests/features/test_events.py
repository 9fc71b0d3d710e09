"""An event's behaviour uses nothing later, and nobody's name."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from molehunt.features.daily import sum_up
from molehunt.features.describe import describe
from molehunt.features.events import RECENT_PAST, add_behaviour, add_recent_past

START = datetime(2010, 1, 4)
CUT = START + timedelta(days=20, hours=12)
KINDS = [
    {"source": "logon", "activity": "logon"},
    {"source": "device", "activity": "connect"},
    {"source": "http", "activity": "visit", "host": "www.indeed.com"},
    {"source": "http", "activity": "visit", "host": "news.example"},
    {"source": "email", "activity": "send", "sender": "a@work.example", "recipients": ["b@else.example"]},
]


def made_up(seed, user):
    """Times fall on the hour, so some events share one."""
    rng = np.random.default_rng(seed)
    times = [START + timedelta(hours=int(hour)) for hour in rng.integers(24 * 40, size=600)]
    return [
        {
            "id": f"{seed}-{n}",
            "time": time,
            "day": time.date(),
            "user": user,
            "pc": f"{user}{rng.integers(2)}",
        }
        | KINDS[rng.integers(len(KINDS))]
        for n, time in enumerate(times)
    ]


@pytest.fixture(scope="module")
def behaviour(spark, settings, tmp_path_factory):
    """Two people whose events are the same until the cut, and whose days are the same before its day."""
    from molehunt.storage.lake import Lake

    lake = Lake(spark, str(tmp_path_factory.mktemp("events")))
    twin = [event for event in made_up(0, "B") if event["time"] <= CUT]
    twin += [event for event in made_up(1, "B") if event["time"] > CUT]
    days = [(START + timedelta(n)).date() for n in range(40)]
    user_days = pd.DataFrame(
        {"user": user, "day": day}
        | dict.fromkeys(RECENT_PAST, n + 100.0 * (user == "B" and day >= CUT.date()))
        for user in "AB"
        for n, day in enumerate(days)
    )
    described = describe(lake.frame("events", made_up(0, "A") + twin), lake.read("decoys"), settings.site, [])
    rows = add_recent_past(add_behaviour(described, ["jobs"]), spark.createDataFrame(user_days))
    return (
        rows.select("user", "id", "time", "pc", "host", "behaviour.*").toPandas().set_index("id").sort_index()
    )


def test_later_events_the_rest_of_the_day_and_another_name_change_nothing(behaviour):
    past = behaviour[behaviour.time <= CUT]
    one, twin = (past[past.user == user].drop(columns=["user", "pc"]) for user in "AB")
    assert (one.time.dt.date == CUT.date()).sum() > 3
    pd.testing.assert_frame_equal(one, twin, check_exact=True)


def test_the_values_are_those_counted_one_event_at_a_time(behaviour):
    own = behaviour[behaviour.user == "A"]
    for event in own[own.host == "www.indeed.com"].itertuples():
        known = own[own.time <= event.time]
        visits = known[known.host == event.host]
        earlier = visits.time[visits.time < event.time]
        assert event.site_jobs == 1
        assert event.job_site_visits_so_far == (visits.time.dt.date == event.time.date()).sum()
        assert event.machine_share == pytest.approx((known.pc == event.pc).mean(), abs=0.006)
        assert event.subject_known_days == (event.time - visits.time.min()).days
        assert event.subject_idle_days == ((event.time - earlier.max()).days if len(earlier) else 60)
        assert event.usb_connects_week == max((event.time - START).days - 1, 0)
    assert own.site_jobs.sum() == (own.host == "www.indeed.com").sum() > 50


def test_another_sources_activity_of_the_same_name_is_not_counted(lake, settings):
    event = {"time": START, "day": START.date(), "user": "A", "activity": "connect"}
    events = lake.frame("events", [event | {"source": name} for name in ("device", "vpn")])
    assert sum_up(describe(events, lake.read("decoys"), settings.site, [])).first().usb_connects == 1
