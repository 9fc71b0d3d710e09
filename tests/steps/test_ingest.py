"""Each Delta commit takes seconds, so each test here follows a lake through several deliveries."""

from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable
from pyarrow.dataset import dataset

from molehunt.catalog.tables import tables
from molehunt.errors import InputError
from molehunt.logs.erased import tombstone
from molehunt.steps.ingest import ingest
from molehunt.steps.record import record
from molehunt.storage.lake import Lake

HEADER = "id,date,user,pc,url\n"


def visit(number, day=2, user="A"):
    return f"{number},01/{day:02}/2010 07:00:00,{user},P,http://example.org\n"


def rows(root, table, *columns):
    """Read without Spark, as another tool would."""

    delta = DeltaTable(root / table)
    data = dataset(delta.file_uris(), pa.schema(delta.schema().to_arrow())).to_table()
    assert data.column_names == list(tables()[table].columns)
    return sorted(zip(*(data[name].to_pylist() for name in columns), strict=True))


def counts(result):
    assert result["lines"] == result["events"] + result["rejects"] + result["repeats"]
    return result["events"], result["rejects"], result["repeats"]


@pytest.fixture
def root(tmp_path):
    return tmp_path / "lake"


@pytest.fixture
def deliver(spark, settings, tmp_path, root):
    def write_and_ingest(files, answers=None, settings=settings):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)
        return ingest(
            Lake(spark, str(root)), settings, str(tmp_path / "logs"), answers and str(tmp_path / answers)
        )

    return write_and_ingest


ANSWERS = {
    "answers/insiders.csv": "dataset,scenario,details,user\n1,2,a.csv,A\n2,1,z.csv,Z\n",
    "answers/a.csv": f"http,{visit(1)}http,{visit(1, day=3)}",
    "answers/z.csv": f"http,{visit(1, user='Z')}",
}


def test_a_file_that_grows_and_is_renamed_loses_and_doubles_nothing(deliver, root):
    first = HEADER + visit(1) + "junk\n" + visit(1) + visit(2)[:-7]
    result = deliver({"logs/http.csv": first, "logs/notes.md": "", **ANSWERS}, "answers")
    assert counts(result) == (2, 1, 1)
    assert (result["labels"], result["found"]) == (2, 1)
    assert result["missing"] == ["logon", "device", "file", "email", "ldap"]
    assert result["skipped"] == [str(root.parent / "logs/notes.md")]

    grown = first + visit(2)[-7:] + visit(1, day=3).strip()
    result = deliver({"logs/http.csv": grown, "logs/http-copy.csv": grown})
    assert counts(result) == (2, 0, 5)
    assert rows(root, "events", "id", "host", "batch") == [
        ("1", "example.org", 1),
        ("1", "example.org", 2),
        ("2", "example.org", 2),
    ]
    assert rows(root, "rejects", "text", "batch") == [("junk", 1)]
    assert rows(root, "labels", "insider", "scenario", "found") == [("A", 2, True)] * 2

    before = sorted(root.rglob("*"))
    assert deliver({})["unchanged"] == 2
    assert sorted(root.rglob("*")) == before


def test_a_killed_run_is_finished_by_the_next(deliver, root, lake, settings, monkeypatch):
    record(lake, "erase", subject=tombstone("GONE"), value="")
    broken = '3,01/02/2010 07:00:00,A,P,"http://example.org/\n' + visit(9) * 3 + '"\n'
    files = {
        "logs/http.csv": HEADER + visit(1) + broken + visit(2, user="gone") + "junk\n",
        "logs/LDAP/2010-01.csv": "user_id,role\nA,Clerk\nGONE,Clerk\n",
    }
    in_splits = settings.model_copy(update={"logs": settings.logs.model_copy(update={"split_bytes": 100})})
    append = Lake.append
    monkeypatch.setattr("molehunt.logs.repeats.MAX_DAY_ROWS", 1)  # As for a day too big for one task.

    def die_at_the_ledger(self, table, rows):
        if table == "files":
            raise KeyboardInterrupt
        append(self, table, rows)

    with monkeypatch.context() as patch:
        patch.setattr(Lake, "append", die_at_the_ledger)
        with pytest.raises(KeyboardInterrupt):
            deliver(files, settings=in_splits)

    result = deliver({"logs/LDAP/2010-02.csv": "user_id,role\nA,Boss\n", **ANSWERS}, "answers")
    assert counts(result) == (2, 1, 1)
    assert rows(root, "events", "id", "batch") == [("1", 1), ("3", 1)]
    assert rows(root, "rejects", "text") == [("junk",)]
    assert rows(root, "people", "user", "role", "batch") == [("A", "Boss", 2), ("A", "Clerk", 1)]
    assert rows(root, "files", "source", "lines", "events", "rejects", "repeats") == [
        ("http", 4, 2, 1, 1),
        ("ldap", 1, 1, 0, 0),
        ("ldap", 2, 1, 0, 1),
    ]


def test_wrong_input_changes_nothing(deliver, root):
    with pytest.raises(InputError, match="no file or folder"):
        deliver({})
    with pytest.raises(InputError, match="no logs in"):
        deliver({"logs/notes.md": "Hello"})
    with pytest.raises(InputError, match="No event in the answers"):
        deliver({"logs/http.csv": HEADER + visit(7), **ANSWERS}, "answers")
    with pytest.raises(InputError, match="date_order"):
        deliver({"logs/http-2.csv": HEADER + visit(8, day=13).replace("01/13", "13/01")})
    assert not root.exists()


def test_the_real_slice_gives_its_known_counts(lake, settings, real_data, root):

    folder = real_data / "cert-slice"
    assert counts(ingest(lake, settings, str(folder / "r4.2"), str(folder / "answers"))) == (1_168_328, 0, 0)
    files = DeltaTable(root / "events").file_uris()
    events = pq.read_table(files, columns=["source", "user", "day"], partitioning=None).to_pandas()
    sources = {"logon": 39_489, "device": 29_017, "file": 20_655, "email": 91_635, "http": 987_532}
    assert events["source"].value_counts().to_dict() == sources
    assert (events["user"].nunique(), len(events[["user", "day"]].drop_duplicates())) == (54, 12_368)
    # No day is in two files, so Delta can skip by day.
    assert (
        sum(len(pq.read_table(file, columns=["day"])["day"].unique()) for file in files)
        == events["day"].nunique()
    )

    labels = rows(root, "labels", "found", "scenario", "user", "insider", "day")
    assert len(labels) == 5390
    assert Counter(scenario for found, scenario, *_ in labels if found) == {1: 250, 2: 4990, 3: 115}
    assert len({(user, day) for found, _, user, insider, day in labels if found and user == insider}) == 707
    assert (len(rows(root, "personalities", "user")), rows(root, "rejects", "text")) == (1000, [])


@pytest.mark.slow
def test_every_real_logon(lake, settings, real_data):
    assert counts(ingest(lake, settings, str(real_data / "cert-logon"))) == (854_859, 0, 0)
    assert lake.read("events").select("user", "day").distinct().count() == 330_452
