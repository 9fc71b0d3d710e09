"""The main job, on a simulated company. The tests share one lake, and run in order."""

import json
import os
import subprocess
import sys
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from molehunt.catalog.tables import tables
from molehunt.simulate import simulate
from molehunt.storage.lake import Lake
from tests.deliveries import deliver

HISTORY_ENDS = date(2010, 2, 28)
SMALL = """
augment: {trials: {ctgan: 2}, rows: 100, params: {ctgan: {epochs: 2, warm_up_steps: 5}, spcagan: {steps: 20}}}
train:
  folds: 2
  params: {trees: {rounds: 60}, forest: {trees: 20}, hybrid: {steps: 100}, aerl: {episodes: 3}}
"""


@pytest.fixture(scope="module")
def company(tmp_path_factory, settings):
    folder = tmp_path_factory.mktemp("company")
    simulate(folder, users=30, days=66, site=settings.site)
    deliver(folder / "logs", folder / "inbox", last=HISTORY_ENDS)
    (folder / "small.yaml").write_text(SMALL)
    return folder


@pytest.fixture(scope="module")
def command(molehunt, company):
    shared = ["--lake", company / "lake", "--config", company / "small.yaml"]
    return lambda *arguments, **expected: molehunt(*arguments, *shared, **expected)


def versions(spark, company):
    lake = Lake(spark, str(company / "lake"))
    return {name: lake.version(name) for name in tables() if name != "runs"}


def test_without_answers_it_ranks_and_says_that_it_is_unsupervised(command, company, table):
    result = command("run", company / "inbox")
    assert "unsupervised" in result["train"]["note"]
    assert result["top alerts"]
    assert "unsupervised" in Path(result["report"]).read_text().lower()
    assert len(table(company / "lake", "scores")) == result["features"]["user-days"]


def test_with_answers_every_candidate_competes_and_the_best_is_promoted(command, company, table):
    command("ingest", company / "inbox", "--answers", company / "answers")
    trained = command("train")
    figures = trained["held-out AP"]
    assert {"trees", "hybrid+spcagan", "aerl+ctgan", "stack", "rarity"} <= figures.keys()
    assert figures[trained["recipe"]] == max(value for name, value in figures.items() if name != "rarity")
    assert trained["promoted"] == (figures[trained["recipe"]] >= figures["rarity"])
    assert command("evaluate")["candidates"]["trees"]["overall"]["AP"]["value"] == figures["trees"]

    generators = table(company / "lake", "generators", by=["method", "split"])
    for method in ("ctgan", "spcagan"):
        assert generators.split[generators.method == method].tolist() == ["all", "fold 1", "fold 2"]
    assert len(json.loads(generators.trials[0])) == 2
    counts = table(company / "lake", "synthetic", by=["method"]).usb_connects
    assert ((counts >= 0) & (counts % 1 == 0)).all()


def test_promotion_alone_rescores_nothing_and_a_second_run_changes_nothing(command, company, spark):
    before = versions(spark, company)
    again = command("run", company / "inbox", "--answers", company / "answers")
    assert (again["ingest"]["events"], again["score"]["days scored"]) == (0, 0)
    assert versions(spark, company) == before


def test_nightly_holds_back_a_dead_source_until_it_is_mended(command, company, table):
    monday, tuesday = date(2010, 3, 1), date(2010, 3, 2)
    deliver(company / "logs", company / "inbox", monday, monday, ["logon", "device", "file", "email"])
    deliver(company / "logs", company / "inbox", tuesday)
    result, complaint = command("nightly", company / "inbox", status=3)
    assert "2010-03-01: The http log has 0% of its usual volume" in complaint
    assert result["quality"]["failed days"] == "2010-03-01"
    scored = set(table(company / "lake", "scores").day)
    assert monday not in scored
    assert tuesday in scored

    deliver(company / "logs", company / "inbox", monday, monday, ["http"])
    command("nightly", company / "inbox")
    scores, user_days = table(company / "lake", "scores"), table(company / "lake", "user_days")
    assert scores[["user", "day", "batch"]].equals(user_days[["user", "day", "batch"]])
    assert (scores.in_sample == (scores.day <= HISTORY_ENDS)).all()
    gaps = command("status")["gaps"]
    assert gaps["failed the gate"] == gaps["not scored"] == gaps["no features yet"] == "none"


def test_spark_submit_builds_at_once_what_the_nights_built_in_pieces(command, molehunt, company, table):
    molehunt("ingest", company / "logs", "--lake", company / "rebuilt")
    options = "--master local[2] --driver-memory 2g --driver-java-options -XX:TieredStopAtLevel=1"
    submitted = subprocess.run(
        [Path(__file__).parents[1] / "deploy/submit", "features", "--lake", company / "rebuilt"],
        env=os.environ | {"SPARK_OPTIONS": options, "PYSPARK_PYTHON": sys.executable},
        capture_output=True,
        text=True,
    )
    assert submitted.returncode == 0, submitted.stdout + submitted.stderr
    pieces, rebuilt = (
        table(company / name, "user_days").drop(columns="batch") for name in ("lake", "rebuilt")
    )
    pd.testing.assert_frame_equal(pieces, rebuilt, check_exact=True)


def test_a_worse_recipe_is_stored_but_promoted_only_by_hand_and_can_be_rolled_back(command):
    def promoted():
        return [model["id"] for model in command("models") if model["promoted"]]

    before = promoted()
    worse = command(
        "train", "--set", "train.candidates=trees", "--set", "train.params.trees.min_leaf_rows=5000"
    )
    assert not worse["promoted"]
    assert promoted() == before
    command("models", "promote", worse["model"])
    assert promoted() == [worse["model"]]
    command("models", "rollback")
    assert promoted() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["nightly", "inbox", "--set", "site.working_hours=[9, 17]"],
            "trained on features that have changed",
        ),
        (["score", "--set", "site.working_hours=[9, 17]"], "other site settings"),
        (["score", "--from", "2020-01-01"], "no day in that range"),
        (["nightly", "inbox", "--date", "2999-01-01"], "has not ended"),
        (["run", "nowhere"], "nowhere"),
        (["train", "--set", "train.candidates=oracle"], "no candidate 'oracle'"),
        (["train", "--set", "train.folds=20"], "too few for 20 folds"),
        (["run", "inbox", "--set", "train.params.forest.depth=3"], "no setting 'depth'"),
        (["run", "inbox", "--set", "augment.trials.ctgn=3"], "no augmenter named 'ctgn'"),
        (["accept", "2010-03-01"], "nothing to accept"),
    ],
)
def test_wrong_input_gets_a_sentence_and_status_2(command, arguments, message):
    _, complaint = command(*arguments, status=2)
    assert message in complaint


def test_help_imports_nothing_heavy():
    probe = "import sys, molehunt.cli; print(*{'pyspark', 'pandas', 'keras', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == ""
