"""kill -9 at seeded moments, and two runs at once. The tables must equal a clean run's.

For a soak: MOLEHUNT_KILLS=50 .venv/bin/pytest -m slow tests/test_faults.py
"""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from molehunt.simulate import simulate
from molehunt.storage.lake import Lake
from tests.conftest import SMALL_DATA

pytestmark = pytest.mark.slow

KILLS = int(os.environ.get("MOLEHUNT_KILLS", 4))
SETTINGS = [*SMALL_DATA, "train.candidates=trees+smote", "train.folds=2", "augment.rows=50"]
OPTIONS = [word for setting in SETTINGS for word in ("--set", setting)]
TABLES = ["events", "rejects", "people", "labels", "user_days", "synthetic", "models", "scores", "alerts"]
# When something was done, and by which attempt.
INCIDENTAL = ["batch", "created_at", "versions"]


@pytest.fixture(scope="module")
def arguments(tmp_path_factory, settings):
    company = tmp_path_factory.mktemp("company")
    simulate(company, users=12, days=45, site=settings.site)
    with (company / "logs/logon.csv").open("a") as log:
        log.write("a line that is no event\n")
    return [company / "logs", "--answers", company / "answers", *OPTIONS]


@pytest.fixture(scope="module")
def clean(molehunt, spark, arguments, tmp_path_factory):
    lake = tmp_path_factory.mktemp("clean")
    molehunt("run", *arguments, "--lake", lake)
    return contents(spark, lake)


def contents(spark, uri):
    lake = Lake(spark, str(uri))
    frames = {name: lake.read(name).drop(*INCIDENTAL) for name in TABLES}
    return {name: sorted(rows.toJSON().collect()) for name, rows in frames.items()}


def start(command, arguments, lake):
    line = [sys.executable, "-m", "molehunt", command, *arguments, "--lake", lake]
    return subprocess.Popen(
        line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, process_group=0
    )


def files_in(lake):
    return {os.path.join(folder, name) for folder, _, names in os.walk(lake) for name in names}  # noqa: PTH118


def test_killed_again_and_again_it_ends_with_the_same_tables(molehunt, spark, arguments, clean, tmp_path):
    """Each kill lands just after the run has started writing something, which is when it can do harm."""
    rng, kills, lakes = random.Random(0), 0, 0
    while kills < KILLS:
        lake, lakes = tmp_path / str(lakes), lakes + 1
        while kills < KILLS:
            before, new_files = files_in(lake), rng.randint(1, 8)
            with start("run", arguments, lake) as attempt:
                while attempt.poll() is None and len(files_in(lake) - before) < new_files:
                    time.sleep(0.01)
                time.sleep(rng.uniform(0, 0.6))
                with suppress(ProcessLookupError):
                    os.killpg(attempt.pid, signal.SIGKILL)
            assert attempt.returncode in (0, -signal.SIGKILL)
            kills += attempt.returncode != 0
            if attempt.returncode == 0 or (lake / "report/index.html").exists():
                break
        molehunt("run", *arguments, "--lake", lake)
        assert contents(spark, lake) == clean


def test_two_ingests_at_once_both_end_right_or_one_says_so(molehunt, spark, arguments, clean, tmp_path):
    for rival in [start("ingest", arguments, tmp_path) for _ in range(2)]:
        complaint = rival.communicate()[1]
        assert rival.returncode == 0 or "Another run changed" in complaint
    molehunt("run", *arguments, "--lake", tmp_path)
    assert contents(spark, tmp_path) == clean
