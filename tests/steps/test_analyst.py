"""The analyst's steps on one small lake, whose logs hold real-looking names and hostile-looking text."""

import csv
import json
import re
import shutil
from datetime import UTC, date, datetime
from html import unescape
from pathlib import Path

import pytest

from molehunt.errors import InputError
from molehunt.steps import actions
from molehunt.steps.alerts import queue, update_alerts
from molehunt.steps.export import export
from molehunt.steps.privacy import pseudonyms, resolve_user
from molehunt.steps.report import report
from molehunt.storage.lake import Lake

JANE, ODD, CALM = "JDOE0042", "O'HARA\"); --", "CALM0001"
SECRETS = [
    "jdoe",
    "o'hara",
    "hara&",
    'hara"',
    "calm0001",
    "janedoe",
    "jane ",
    "jane@",
    "wkstn",
    "bossman",
    "homemail",
    "chief of",
]
MARKUP = "<script>document.title='ran'</script>"
PEAK, TODAY = date(2024, 3, 4), date(2024, 3, 6)


def leaks(text):
    return [secret for secret in SECRETS if secret in text.lower()]


def with_privacy(settings, **changes):
    return settings.model_copy(update={"privacy": settings.privacy.model_copy(update=changes)})


def event(source, number, hour, **details):
    when = {"time": datetime(2024, 3, 4, hour), "day": PEAK}
    return {"source": source, "id": f"e{number}", "user": JANE, "pc": "WKSTN-7", **when, **details}


@pytest.fixture(scope="module")
def original(spark, settings, tmp_path_factory):
    lake = Lake(spark, str(tmp_path_factory.mktemp("analyst") / "lake"))
    scores = [(JANE, PEAK, 0.9), (JANE, date(2024, 3, 5), 0.4), (ODD, PEAK, 0.5), (CALM, TODAY, 0.001)]
    common = {"uncertainty": 0.1, "scenario": 1, "reasons": ["9 USB connections"], "model": "m1"}
    lake.append(
        "scores", [{"user": u, "day": d, "score": s, "in_sample": u == JANE, **common} for u, d, s in scores]
    )
    recipients = ["jane@homemail.example", "bossman@dtaa.com"]
    events = [
        event("file", 1, 22, activity="copy", filename=rf"R:\{JANE}\{MARKUP}.doc", to_removable=True),
        event("email", 2, 9, activity="send", sender="jane@dtaa.com", recipients=recipients, attachments=2),
        event("http", 3, 23, activity="upload", host="wikileaks.org"),
        event("http", 4, 10, activity="visit", host="janedoe.pages.example"),
        event("logon", 5, 8, activity="logon", user=ODD, id="=1+1"),
        event("logon", 6, 8, activity="logon", id=MARKUP),
        *(
            event("http", number, 11, activity="visit", host=f"news{number}.example")
            for number in range(10, 410)
        ),
    ]
    lake.append("events", events)
    person = {
        "name": "Jane Doe",
        "email": "jane@dtaa.com",
        "role": "Chief of Staff",
        "supervisor": "A Bossman",
    }
    lake.append("people", [{"user": JANE, "month": date(2024, 2, 1), **person}])
    model = {"id": "m1", "recipe": "trees", "supervised": True, "promoted": True, "metrics": "{}"}
    lake.append("models", [{**model, "created_at": datetime(2024, 3, 1, tzinfo=UTC)}])
    check = {"day": TODAY, "passed": False, "errors": ["http is missing"], "volumes": {"logon": 1234}}
    lake.append("checks", [check])
    (lake.root / "quality/index.html").write_bytes(b"Data Docs")
    assert update_alerts(lake, settings) == {"cases": 2, "new cases": 2, "open cases": 2}
    return lake


@pytest.fixture
def copy(original, spark, tmp_path):
    return Lake(spark, str(shutil.copytree(str(original.root), tmp_path / "copy")))


def test_the_queue_names_nobody_and_a_rerun_writes_nothing(original, settings):
    version = original.version("alerts")
    assert update_alerts(original, settings)["new cases"] == 0
    assert original.version("alerts") == version
    cases = queue(original, settings)
    assert list(cases.risk) == [90, 50]
    assert not leaks(cases.to_csv())
    assert list(queue(original, with_privacy(settings, pseudonyms=False), limit=1).user) == [JANE]
    for who in (cases.user[0], cases.case[0].upper(), JANE.lower()):
        assert resolve_user(original, settings, who) == JANE


def test_another_key_is_refused_and_none_is_made(original, settings, monkeypatch, tmp_path):
    settings = with_privacy(settings, key_file=tmp_path / "key")
    for key in ("another", ""):
        monkeypatch.setenv("MOLEHUNT_KEY", key)
        with pytest.raises(InputError, match="another pseudonym key"):
            pseudonyms(original, settings)
    assert not (tmp_path / "key").exists()


def test_actions_are_on_record_and_show_at_once(copy, settings, tmp_path):
    first, second = queue(copy, settings).itertuples()
    assert actions.verdict(copy, settings, first.case, "confirmed", "Jane admitted it")["open cases"] == 1
    assert actions.suppress(copy, settings, ODD, date(2024, 4, 1), "O'Hara is migrating")["open cases"] == 0
    assert queue(copy, settings).empty
    assert actions.unsuppress(copy, settings, second.user)["open cases"] == 1
    assert actions.reveal(copy, settings, first.user)["name"] == "Jane Doe"
    assert actions.reveal(copy, settings, pseudonyms(copy, settings).machine("WKSTN-7"))["value"] == "WKSTN-7"

    done = copy.collect("actions").sort_values("at")
    columns = ["subject", "user", "first_day", "last_day", "value"]
    assert list(done[columns].iloc[0]) == [first.case, JANE, PEAK, date(2024, 3, 5), "confirmed"]
    assert list(done[columns].iloc[3]) == [first.user, None, None, None, None]
    assert export(copy, settings, "actions", "csv", str(tmp_path / "actions.csv"))["rows"] == 5
    assert not leaks((tmp_path / "actions.csv").read_text())


@pytest.mark.parametrize(
    ("step", "arguments", "message"),
    [
        (actions.verdict, ("case-00000-00000", "benign"), "no case"),
        (actions.verdict, ("case-00000-00000", "guilty"), "confirmed or benign"),
        (actions.suppress, (JANE, PEAK), "has passed"),
        (actions.unwatch, (JANE,), "in force"),
        (actions.reveal, ("' OR 1=1 --",), "no user or case"),
        (export, ("nothing", "csv", "out"), "no table"),
        (export, ("scores", "ocsf", "out"), "Only alerts"),
        (export, ("scores", "csv", "."), "is a folder"),
    ],
)
def test_a_bad_request_is_refused_and_leaves_no_record(original, settings, step, arguments, message):
    with pytest.raises(InputError, match=message):
        step(original, settings, *arguments)
    assert not original.has("actions")


def test_exports_name_nobody(original, settings, tmp_path):
    def exported(table, format):
        export(original, settings, table, format, str(tmp_path / "out"))
        text = (tmp_path / "out").read_text()
        assert not leaks(text)
        return list(
            csv.DictReader(text.splitlines()) if format == "csv" else map(json.loads, text.splitlines())
        )

    events = exported("events", "csv")
    assert len(events) == 406
    assert {"e1", "'=1+1"} <= {row["id"] for row in events}
    assert [row["time"] for row in events] == sorted(row["time"] for row in events)
    (person,) = exported("people", "jsonl")
    assert (person["user"], person["month"]) == (pseudonyms(original, settings).user(JANE), "2024-02-01")
    findings = {finding["finding_info"]["uid"] for finding in exported("alerts", "ocsf")}
    assert findings == set(queue(original, settings).case)


def test_the_report_shows_the_evidence_and_names_nobody(original, settings):
    index = Path(report(original, settings)["report"])
    pages = {path: path.read_text() for path in index.parent.rglob("*.html")}
    for path, page in pages.items():
        assert not leaks(page)
        assert "<script" not in page
        assert all((path.parent / link).is_file() for link in re.findall(r'href="(.*?)"', page))
    assert "failed the quality gate" in pages[index]
    assert "../quality/index.html" in pages[index]
    assert "http is missing" in pages[index.with_name("gate.html")]
    jane, odd = (
        unescape(pages[index.parent / f"cases/{case}.html"]) for case in queue(original, settings).case
    )
    for evidence in (
        "9 USB",
        "After-hours leak",
        "wikileaks.org",
        "leaks site",
        "1 outside",
        MARKUP,
        "in-sample",
    ):
        assert evidence in jane
    assert "303 of the day's 405 events" in jane
    assert "=1+1" in odd
    assert "in-sample" not in odd


def test_a_report_elsewhere_carries_the_data_docs(original, settings, tmp_path):
    report(original, settings, str(tmp_path))
    assert 'href="quality/index.html"' in (tmp_path / "index.html").read_text()
    assert (tmp_path / "quality/index.html").read_text() == "Data Docs"
