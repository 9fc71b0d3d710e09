import math

from molehunt.catalog.features import features
from molehunt.features.reasons import NOTHING_STANDS_OUT, reasons, sentence

QUIET = dict.fromkeys(features(), 0.0)


def test_reasons_come_strongest_first_with_their_baselines():
    day = QUIET | {
        "usb_connects": 9,
        "usb_connects_peers": 0.4,
        "hosts": 12,
        "hosts_new": 1,
        "first_logon": 2.5,
    }
    effects = {"hosts_new": 1, "usb_connects": 1, "usb_connects_z": 3, "first_logon": 2, "visits": -4}
    assert reasons(day, effects) == [
        "9 USB connections; usually 0, and peers 0.4",
        "First logon at 02:30",
        "12 web hosts visited, 1 for the first time",
    ]


def test_a_trend_gives_the_recent_daily_mean():
    day = QUIET | {"job_sites_usual": 0.5, "job_sites_month": 2.0, "job_sites_month_z": 7}
    assert reasons(day, {"job_sites_month_z": 1}) == [
        "2.5 job sites visited a day over the last four weeks; usually 0.5"
    ]


def test_what_is_usual_for_the_person_is_no_reason():
    day = QUIET | {"usb_connects": 2, "usb_connects_usual": 2}
    assert reasons(day, {"usb_connects": 5}) == [NOTHING_STANDS_OUT]


def test_a_new_user_has_no_baseline_to_quote():
    day = QUIET | {"uploads": 1, "uploads_usual": math.nan}
    assert reasons(day, {"uploads": 1}) == ["1 web upload"]


def test_every_feature_has_a_whole_sentence():
    day = dict.fromkeys(features(), 3.0)
    for feature in features().values():
        assert "{" not in sentence(feature, day)
