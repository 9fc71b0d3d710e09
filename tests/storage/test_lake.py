from datetime import date

import pytest
from deltalake import DeltaTable
from pyspark.errors import AnalysisException
from pyspark.sql import functions as F

from molehunt.storage import upkeep
from molehunt.storage.lake import ConflictError, Lake


def check(day, batch=1):
    return {"day": date(2010, 1, day), "passed": True, "volumes": {"http": day}, "batch": batch}


def test_replacing_days_keeps_the_others_and_other_readers_can_open_the_table(spark, tmp_path):
    lake = Lake(spark, str(tmp_path / "a lake é 100%"))
    assert lake.collect("checks").empty
    assert not lake.root.exists()

    lake.replace_days("checks", [check(1), check(2), check(3)], [date(2010, 1, day) for day in (1, 2, 3)])
    lake.replace_days("checks", [check(1, batch=2)], [date(2010, 1, 1), date(2010, 1, 3)])

    rows = lake.collect("checks").sort_values("day")
    assert list(zip(rows.batch, rows.volumes, strict=True)) == [(2, {"http": 1}), (1, {"http": 2})]
    assert lake.last_batch("checks") == 2
    (tmp_path / "a lake é 100%").rename(tmp_path / "moved")
    assert sorted(
        DeltaTable(tmp_path / "moved/checks").to_pyarrow_dataset().to_table()["batch"].to_pylist()
    ) == [1, 2]


def test_a_write_fails_if_another_run_wrote_since_this_one_looked(spark, lake):
    for day in (1, 2):  # The first race is to create the table.
        slower = Lake(spark, str(lake.root))
        slower.read("checks")
        lake.append("checks", [check(day)])
        with pytest.raises(ConflictError, match="Another run changed checks"):
            slower.append("checks", [check(day)])
        with pytest.raises(ConflictError):
            slower.overwrite("checks", [])
    assert len(lake.collect("checks")) == 2


def test_a_write_cannot_bring_back_rows_that_were_deleted_since_it_looked(spark, lake):
    lake.append("checks", [check(1)])
    slower = Lake(spark, str(lake.root))
    seen = slower.collect("checks")
    upkeep.delete(lake, "checks", F.lit(True))
    with pytest.raises(ConflictError):
        slower.overwrite("checks", seen)


def test_a_local_table_has_one_writer_at_a_time(spark, lake):
    lake.set_properties()
    with lake.writing("checks"), pytest.raises(ConflictError, match="checks"):
        Lake(spark, str(lake.root)).append("checks", [check(1)])


def test_two_runs_keep_each_others_properties(spark, lake):
    other = Lake(spark, str(lake.root))
    lake.set_properties(a=1)
    other.set_properties(b=2)
    assert Lake(spark, str(lake.root)).properties == {"format": 1, "a": 1, "b": 2}


def test_a_run_whose_commit_was_overwritten_writes_nothing_more(spark, tmp_path):
    ours, theirs = Lake(spark, str(tmp_path / "ours")), Lake(spark, str(tmp_path / "theirs"))
    for lake in (ours, theirs):
        lake.append("events", [])
    entry = f"events/_delta_log/{0:020}.json"
    (tmp_path / "theirs" / entry).replace(tmp_path / "ours" / entry)
    with pytest.raises(ConflictError, match="changed events"):
        ours.append("files", [{"file": "logon.csv", "batch": 1}])
    assert not (tmp_path / "ours/files").exists()


def test_appending_refuses_a_column_that_is_not_declared(lake):
    lake.append("runs", [{"command": "run"}])
    with pytest.raises(AnalysisException, match="stray"):
        lake.append("runs", lake.read("runs").withColumn("stray", F.lit(1)))
