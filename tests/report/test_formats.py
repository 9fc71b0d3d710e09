import csv
import io
import json
from datetime import date
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

from molehunt.report.formats import plain_rows, write_csv, write_json_lines
from molehunt.report.ocsf import OCSF_VERSION, detection_finding

MIXED = pa.table(
    {
        "day": [date(2024, 3, 4)],
        "change": [-1.5],
        "ratio": [float("nan")],
        "list": [["=a", "b"]],
        "map": pa.array([[("http", 3)]], pa.map_(pa.string(), pa.int64())),
        "tensors": [[{"data": b"\x00\xff"}]],
    }
)
CASE = {
    "id": "case-1",
    "user": "user-1",
    "day": date(2024, 3, 4),
    "peak_day": date(2024, 3, 4),
    "last_day": date(2024, 3, 5),
    "risk": 91.6,
    "reasons": ["9 USB connections"],
    "uncertainty": None,
    "status": "open",
    "watched": False,
}


def as_csv(*batches):
    file = io.BytesIO()
    write_csv(batches, file)
    return list(csv.reader(io.StringIO(file.getvalue().decode(), newline="")))


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *((text, f"'{text}") for text in ("=1+1", "+1", "-1", "@SUM(A1)", "  =1", "\t1", "\r1", "\uff1d1")),
        ("a;=1", "a;'=1"),
        ('a\n"=1', "a\n'\"=1"),
        ("a-b, c=d", "a-b, c=d"),
    ],
)
def test_no_cell_is_a_formula(text, cell):
    assert as_csv(pa.table({"text": [text]})) == [["text"], [cell]]


def test_a_csv_has_one_header_and_keeps_numbers():
    header, first, second = as_csv(MIXED.slice(0, 0), MIXED, MIXED)
    assert header == MIXED.column_names
    assert (
        first == second == ["2024-03-04", "-1.5", "nan", '["=a", "b"]', '{"http": 3}', '[{"data": "AP8="}]']
    )


def test_json_lines_are_strict_json():
    file = io.BytesIO()
    write_json_lines(plain_rows([MIXED]), file)
    values = ["2024-03-04", -1.5, None, ["=a", "b"], {"http": 3}, [{"data": "AP8="}]]
    assert list(json.loads(file.getvalue()).values()) == values


def test_a_finding_spans_the_cases_days_in_the_sites_zone():
    finding = detection_finding(CASE, "Leak", ZoneInfo("America/New_York"))
    assert (finding["time"], finding["end_time"]) == (1709528400000, 1709701199999)
    assert (finding["risk_score"], finding["severity_id"]) == (92, 5)
    assert finding["evidences"][0]["user"]["uid"] == "user-1"


@pytest.mark.parametrize("status", ["open", "lapsed", "confirmed", "benign"])
def test_a_finding_fits_the_ocsf_schema(status):
    ocsf = pytest.importorskip("ocsf_json_schema")
    from jsonschema import Draft202012Validator

    schemas = ocsf.OcsfJsonSchemaEmbedded(ocsf.get_ocsf_schema(version=OCSF_VERSION))
    validator = Draft202012Validator(schemas.get_class_schema("detection_finding", profiles=[]))
    finding = detection_finding(CASE | {"status": status}, "Leak", ZoneInfo("UTC"))
    validator.validate(finding)
    for fault in ({"risk_score": 91.6}, {"status_id": 42}, {"evidences": [{"user": {}}]}, {"extra": 1}):
        assert not validator.is_valid(finding | fault)
