import json

import pytest

from molehunt.errors import InputError
from molehunt.report.publishing import MANIFEST, publish
from molehunt.storage.files import Location


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def publish_files(spark, out, tmp_path_factory):
    def run(*names):
        built = tmp_path_factory.mktemp("built")
        for name in names:
            (built / name).parent.mkdir(parents=True, exist_ok=True)
            (built / name).write_text("ours")
        publish(built, Location(spark, str(out)))
        return sorted(path.relative_to(out).as_posix() for path in out.rglob("*") if path.name != MANIFEST)

    return run


def test_stale_pages_go_and_other_files_stay(publish_files, out):
    publish_files("index.html", "cases/a.html", "quality/deep/index.html")
    (out / "cases/notes.html").write_text("mine")
    assert publish_files("index.html") == ["cases", "cases/notes.html", "index.html"]
    assert publish_files("index.html", "cases/b.html") == [
        "cases",
        "cases/b.html",
        "cases/notes.html",
        "index.html",
    ]


def test_somebody_elses_file_is_not_overwritten(publish_files, out):
    out.mkdir()
    (out / "index.html").write_text("mine")
    with pytest.raises(InputError, match="that no report wrote"):
        publish_files("index.html")
    assert [path.read_text() for path in out.iterdir()] == ["mine"]


def test_the_list_of_files_reaches_nothing_outside_the_report(publish_files, out, tmp_path):
    out.mkdir()
    (tmp_path / "neighbour").write_text("mine")
    (out / MANIFEST).write_text(json.dumps({"files": ["../neighbour"]}))
    publish_files("index.html")
    assert (tmp_path / "neighbour").exists()
