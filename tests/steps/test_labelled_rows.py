"""Which events and days count as attacks, when ids recur and analysts have confirmed cases too."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from molehunt.learn.studies.spcagan_bnn import StudyPlan
from molehunt.steps.experiment import Source
from molehunt.steps.experiment_days import user_days
from molehunt.steps.experiment_events import sample_events
from molehunt.steps.features import features
from molehunt.storage.lake import Lake

MONDAY, TUESDAY = (datetime(2010, 1, 4, 9, tzinfo=UTC) + timedelta(later) for later in range(2))


@pytest.fixture(scope="module")
def labelled(spark, settings, tmp_path_factory):
    """Two people's events on two days all have one id. The answers name Ann's Monday."""
    lake = Lake(spark, str(tmp_path_factory.mktemp("labelled")))
    same = {"source": "logon", "id": "1"}
    event = same | {"pc": "PC", "activity": "logon", "batch": 1}
    times = [{"time": time, "day": time.date()} for time in (MONDAY, TUESDAY)]
    lake.append("events", [event | time | {"user": user} for user in ("ANN", "BOB") for time in times])
    lake.append("files", [{"batch": 1}])
    answer = {"user": "ANN", "insider": "ANN", "day": MONDAY.date(), "scenario": 2, "found": True}
    lake.append("labels", [same | answer])
    features(lake, settings)
    return lake


def test_an_answer_labels_its_id_only_for_its_user_and_day(labelled, settings):
    facts, _ = sample_events(labelled, settings, benign_a_kind=100)
    assert list(zip(facts.user, facts.scenario, strict=True)) == [
        ("ANN", 2),
        ("ANN", 0),
        ("BOB", 0),
        ("BOB", 0),
    ]


def test_a_confirmed_case_is_no_scenario_and_no_benign_day_in_the_study(labelled, settings):
    day = TUESDAY.date()
    case = {"subject": "case", "user": "BOB", "first_day": day, "last_day": day}
    labelled.append("scores", [{"user": "BOB", "day": day, "score": 0.9}])
    labelled.append("actions", [case | {"at": TUESDAY, "action": "verdict", "value": "confirmed"}])
    arrays = user_days(Source(lambda: labelled, settings), StudyPlan.load(overrides=["thin=false"]))
    assert np.column_stack([arrays["user"], arrays["scenario"]]).tolist() == [[0, 2], [0, 0], [1, 0]]
