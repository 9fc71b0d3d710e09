from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from molehunt.catalog.features import features
from molehunt.quality import suites
from molehunt.quality.deliveries import profile_deliveries
from molehunt.quality.drift import stability_index
from molehunt.quality.gate import validate
from molehunt.quality.volumes import Volume, shares_of_usual

MONDAY = date(2010, 3, 1)
USUAL = Volume({"http": 1000, "device": 40}, {"http": 30, "device": 5})
MONDAYS = {MONDAY - timedelta(weeks=back): USUAL for back in range(1, 5)}


def test_only_a_source_that_many_users_produce_is_expected(settings):
    assert shares_of_usual(MONDAY, Volume({"http": 100}, {}), MONDAYS, [], settings.quality) == {"http": 0.1}
    assert shares_of_usual(MONDAY, Volume({}, {}), MONDAYS, [], settings.quality) == {"http": 0}


def test_a_holiday_or_another_weekday_is_not_held_to_mondays(settings):
    assert shares_of_usual(MONDAY, Volume({}, {}), MONDAYS, [MONDAY], settings.quality) == {}
    assert shares_of_usual(MONDAY - timedelta(1), Volume({}, {}), MONDAYS, [], settings.quality) == {}


def test_a_jump_in_rejects_counts_until_the_file_is_delivered_mended():
    def file(batch, day, rejects, repeats=0):
        row = {"source": "http", "lines": 1000, "rejects": rejects, "repeats": repeats}
        return row | {"batch": batch, "first_day": day, "last_day": day}

    ledger = [file(1, MONDAY - timedelta(1), 30), file(2, MONDAY, 130)]
    assert profile_deliveries(pd.DataFrame(ledger), [MONDAY]).iloc[0].tolist() == pytest.approx([0.1, 0])
    ledger.append(file(3, MONDAY, 0, repeats=870))
    assert profile_deliveries(pd.DataFrame(ledger), [MONDAY]).iloc[0].tolist() == pytest.approx([0, 0.87])


def test_drift_is_seen_in_a_shifted_feature_and_not_in_a_steady_one():
    rng = np.random.default_rng(0)
    trained = pd.DataFrame(rng.poisson(3, (5000, 2)), columns=["steady", "shifted"])
    recent = pd.DataFrame({"steady": rng.poisson(3, 2000), "shifted": rng.poisson(5, 2000)})
    index = stability_index(trained.quantile(np.linspace(0, 1, 101), interpolation="lower"), recent)
    assert index.steady < 0.05 < 0.25 < index.shifted


def test_great_expectations_names_the_day_and_the_cause(settings, tmp_path):
    days = [MONDAY, MONDAY + timedelta(1)]
    zeros = np.zeros(len(features()))
    negative = np.where(np.array(list(features())) == "logons", -1, zeros)
    to_run = [
        suites.feature_suite(pd.DataFrame({"lowest": [zeros, negative], "highest": [zeros, zeros]}, days)),
        suites.event_suite(pd.DataFrame({"days_ahead": [-1, 40], "malformed": [0, 0]}, days)),
        suites.volume_suite("past", pd.DataFrame({"http": [0.1, np.nan]}, days), settings.quality, "warning"),
    ]
    found = [(day, severity, message.split(":")[0]) for day, severity, message in validate(to_run, tmp_path)]
    assert found == [
        (days[1], "error", "logons reaches -1, outside its bounds."),
        (days[1], "error", "Events are dated 40 days in the future"),
        (days[0], "warning", "The http log has 10% of its usual volume for the weekday"),
    ]
    assert (tmp_path / "index.html").exists()
