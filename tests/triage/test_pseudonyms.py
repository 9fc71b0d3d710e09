import re
import stat
from datetime import date

import pyarrow as pa
import pytest

from molehunt.catalog.tables import tables
from molehunt.errors import InputError
from molehunt.triage.key import find_key, make_key
from molehunt.triage.pseudonyms import PSEUDONYM, Pseudonyms
from molehunt.triage.redaction import PLAIN, redact

NAMES = Pseudonyms(b"key", mail_domains=("corp.example",), known_sites=frozenset({"drive.search.example"}))


def shape(text):
    return PSEUDONYM.sub(lambda token: f"<{token[0].partition('-')[0]}>", text)


def test_a_hundred_thousand_users_stay_apart():
    assert len({NAMES.user(f"U{number}") for number in range(100_000)}) == 100_000


def test_a_pseudonym_depends_on_the_key_and_the_kind_but_not_the_case():
    other = Pseudonyms(b"another")
    assert NAMES.user("abc1") == NAMES.user("ABC1") != other.user("ABC1")
    assert NAMES.user("ABC1")[-11:] != NAMES.machine("ABC1")[-11:]
    assert NAMES.case("ABC1", date.min) != other.case("ABC1", date.min)
    assert "another" not in repr(other)


@pytest.mark.parametrize(
    ("kind", "real", "shown"),
    [
        ("path", r"R:\JDOE1\Jane Doe CV.DOCX", r"R:\<folder>\<file>.docx"),
        ("path", r"R:\plan.pdf", r"R:\<file>.pdf"),
        ("path", r"\\PC-1\home\jane.doe", r"<folder>\<file>"),
        ("path", "/home/jane/\nnotes", "<folder>/<file>"),
        ("address", "jane@mail.corp.example", "<mail>@inside"),
        ("address", "me@janedoe.example", "<mail>@outside"),
        ("address", "jane@notcorp.example", "<mail>@outside"),
        ("quotations", 'its size "Jane O\'Doe" is not a number', "its size <text> is not a number"),
        ("quotations", "it lacks the header's 5 fields", "it lacks the header's 5 fields"),
        ("host", "www.news.co.uk", "www.news.co.uk"),
        ("host", "drive.search.example", "drive.search.example"),
        ("host", "janedoe.pages.example", "<host>.pages.example"),
        ("host", "pc-1.corp.example", "<machine>"),
        ("host", "pc-1.local", "<machine>"),
        ("host", "pc-1", "<machine>"),
        ("host", "192.0.2.7", "<machine>"),
    ],
)
def test_only_what_names_nobody_shows(kind, real, shown):
    assert shape(getattr(NAMES, kind)(real)) == shown
    assert getattr(Pseudonyms(b"key", enabled=False), kind)(real) == real


def test_a_column_that_nobody_vouched_for_is_hidden():
    rows = {"id": ["e1"], "size": [7], "added": ["Jane"], "many": [["Jane", None]], "nested": [{"a": "Jane"}]}
    (row,) = redact("events", pa.table(rows), NAMES).to_pylist()
    hidden = NAMES.text("Jane")
    assert row == {"id": "e1", "size": 7, "added": hidden, "many": [hidden, None], "nested": None}


def test_the_hashes_of_an_erased_person_are_hidden():
    rows = {"action": ["erase", "verdict"], "subject": ["f00d", "case-1"], "value": ["beef", "benign"]}
    erased, verdict = redact("actions", pa.table(rows), NAMES).to_pylist()
    assert [shape(erased["subject"]), shape(erased["value"])] == ["<text>", "<text>"]
    assert (verdict["subject"], verdict["value"]) == ("case-1", "benign")


def test_the_plain_columns_exist():
    assert all(columns <= tables()[table].columns.keys() for table, columns in PLAIN.items())


def test_the_key_file_is_private_and_made_once(tmp_path, monkeypatch):
    monkeypatch.setenv("MOLEHUNT_KEY", "")
    file = tmp_path / "new" / "key"
    assert find_key(file) is None
    key = make_key(file)
    assert re.fullmatch(rb"[0-9a-f]{64}", key)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert make_key(file) == find_key(file) == key
    assert list(file.parent.iterdir()) == [file]
    monkeypatch.setenv("MOLEHUNT_KEY", "from the environment\n")
    assert find_key(file) == b"from the environment"


def test_an_empty_key_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.delenv("MOLEHUNT_KEY")
    (tmp_path / "key").write_text("\n")
    with pytest.raises(InputError, match="is empty"):
        find_key(tmp_path / "key")
