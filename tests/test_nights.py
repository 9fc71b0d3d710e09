"""Night after night, as an operator lives it."""

from datetime import date, timedelta

import pandas as pd
import pytest

from molehunt.simulate import simulate
from tests.deliveries import SOURCES, deliver

pytestmark = pytest.mark.slow

TREES_ONLY = ["--set", "train.candidates=trees", "--set", "train.folds=3"]


def assert_same_as_a_rebuild(molehunt, table, logs, lake, rebuilt):
    molehunt("ingest", logs, "--lake", rebuilt)
    molehunt("features", "--lake", rebuilt)
    nightly, at_once = (table(each, "user_days").drop(columns="batch") for each in (lake, rebuilt))
    pd.testing.assert_frame_equal(nightly, at_once, check_exact=True)
    assert table(lake, "scores")[["user", "day"]].equals(at_once[["user", "day"]])


def test_a_fortnight_with_a_missed_night_a_late_file_a_dead_source_and_a_verdict(
    molehunt, table, settings, tmp_path
):
    logs, inbox, lake = tmp_path / "logs", tmp_path / "inbox", tmp_path / "lake"
    simulate(tmp_path, users=40, days=93, site=settings.site)
    days = [date(2010, 3, 22) + timedelta(night) for night in range(14)]
    missed, late, arrives, dead, judged = days[1], days[3], days[7], days[8], days[4]
    deliver(logs, inbox, last=days[0] - timedelta(1))
    molehunt("run", inbox, "--answers", tmp_path / "answers", "--lake", lake, *TREES_ONLY)

    cases = set(table(lake, "alerts").id)
    for day in days:
        withheld = {late: "device", dead: "email"}.get(day)
        deliver(logs, inbox, day, day, [source for source in SOURCES if source != withheld])
        if day == arrives:
            deliver(logs, inbox, late, late, ["device"])
        if day == missed:
            continue
        if day == dead:
            _, complaint = molehunt("nightly", inbox, "--lake", lake, status=3)
            assert "The email log has 0%" in complaint
            assert dead not in set(table(lake, "scores").day)
            molehunt("accept", dead, "--lake", lake, "--note", "The mail relay was down.")
            continue

        night = molehunt("nightly", inbox, "--lake", lake)
        scores = table(lake, "scores")
        assert scores[["user", "day"]].equals(table(lake, "user_days")[["user", "day"]])
        if day == arrives:
            assert night["score"]["days scored"] == scores.day[scores.day >= late].nunique()
        if day == judged:
            verdict = night["top alerts"][0]["case"]
            molehunt("verdict", verdict, "confirmed", "--lake", lake)
        alerts = table(lake, "alerts")
        assert alerts.id.is_unique
        assert alerts.user[alerts.status == "open"].is_unique
        assert cases <= set(alerts.id)
        cases = set(alerts.id)

    assert alerts.set_index("id").status[verdict] == "confirmed"
    assert table(lake, "actions", by=["at"]).action.tolist() == ["verdict", "accept"]
    deliver(logs, inbox, dead, dead, ["email"])
    molehunt("nightly", inbox, "--lake", lake)
    assert_same_as_a_rebuild(molehunt, table, logs, lake, tmp_path / "rebuilt")


def test_verdicts_become_labels_once_there_are_enough(molehunt, settings, tmp_path):
    simulate(tmp_path, users=30, days=66, site=settings.site)
    options = ["--lake", tmp_path / "lake", *TREES_ONLY, "--set", "train.min_insiders=3"]
    queue = molehunt("run", tmp_path / "logs", *options)["top alerts"]
    *first, last = {alert["user"]: alert["case"] for alert in queue}.values()
    for case in first[:2]:
        molehunt("verdict", case, "confirmed", *options)
    assert "unsupervised" in molehunt("train", *options)["note"]
    molehunt("verdict", last, "confirmed", *options)
    assert molehunt("train", *options)["recipe"] == "trees"
    assert molehunt("evaluate", *options)["insiders"] == 3


def test_the_real_slices_last_year_delivered_in_pieces(molehunt, table, real_data, tmp_path):
    logs, inbox, lake = real_data / "cert-slice/r4.2", tmp_path / "inbox", tmp_path / "lake"
    deliver(logs, inbox, last=date(2010, 12, 31))
    molehunt("run", inbox, "--answers", real_data / "cert-slice/answers", "--lake", lake, *TREES_ONLY)
    deliver(logs, inbox, date(2011, 1, 1), date(2011, 1, 3))
    molehunt("nightly", inbox, "--lake", lake)
    deliver(logs, inbox, date(2011, 3, 1))
    _, complaint = molehunt("nightly", inbox, "--lake", lake, status=3)
    assert "failed on 2011-01-06" in complaint  # The gap that the last piece fills.
    deliver(logs, inbox, date(2011, 1, 4), date(2011, 2, 28))
    molehunt("nightly", inbox, "--lake", lake)
    assert_same_as_a_rebuild(molehunt, table, logs, lake, tmp_path / "rebuilt")
    assert not volume_complaints(table(lake, "checks", by=["day"]))


def test_a_whole_company_with_one_source_trips_the_gate_only_on_its_partial_last_day(
    molehunt, table, real_data, tmp_path
):
    result = molehunt("run", real_data / "cert-logon/r4.2", "--lake", tmp_path)
    assert (result["ingest"]["rejects"], result["features"]["user-days"]) == (0, 330_452)
    assert volume_complaints(table(tmp_path, "checks", by=["day"])) == [date(2011, 5, 17)]


def volume_complaints(checks):
    """On a load of history they are warnings, by the rule that makes them errors at night."""
    return [
        row.day for row in checks.itertuples() if "usual volume" in " ".join([*row.errors, *row.warnings])
    ]
