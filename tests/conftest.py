import json
import os
from pathlib import Path

import pytest

from molehunt.settings import load_settings

# Tiny tables spend their time compiling, in Spark and in the JVM.
SMALL_DATA = [
    "spark.driver_memory=3g",
    "spark.conf.spark.sql.shuffle.partitions=2",
    "spark.conf.spark.driver.extraJavaOptions=-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m",
]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process has the Spark session and its lakes, while another runs the rest."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("spark" if "spark" in item.fixturenames else item.path.name))


@pytest.fixture(scope="session", autouse=True)
def _private_key():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MOLEHUNT_KEY", "a key that only the tests use")
        yield


@pytest.fixture(scope="session")
def settings():
    return load_settings(overrides=SMALL_DATA)


@pytest.fixture(scope="session")
def spark(settings):
    from molehunt.storage.session import spark_session

    return spark_session(settings.spark)


@pytest.fixture
def lake(spark, tmp_path):
    from molehunt.storage.lake import Lake

    return Lake(spark, str(tmp_path / "lake"))


@pytest.fixture(scope="session")
def real_data():
    """A folder that holds cert-slice, cert-samples, cert-logon and nsl-kdd."""
    if "MOLEHUNT_REAL_DATA" not in os.environ:
        pytest.skip("MOLEHUNT_REAL_DATA is not set: the CERT data may not be redistributed")
    return Path(os.environ["MOLEHUNT_REAL_DATA"])


@pytest.fixture(scope="session")
def molehunt(spark):
    """Runs a command as a user would, in this Spark session, and returns what it printed as JSON."""
    from typer.testing import CliRunner

    from molehunt.cli import app

    def invoke(*arguments, status=0):
        outcome = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
        assert outcome.exit_code == status, outcome.stderr
        return (json.loads(outcome.stdout or "{}"), outcome.stderr) if status else json.loads(outcome.stdout)

    return invoke


@pytest.fixture(scope="session")
def table(spark):
    """Reads a table afresh, sorted."""
    from molehunt.storage.lake import Lake

    def read(lake, name, by=("user", "day")):
        return Lake(spark, str(lake)).collect(name).sort_values(list(by), ignore_index=True)

    return read
