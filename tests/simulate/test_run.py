import csv
from datetime import date

import pytest

from molehunt.errors import InputError
from molehunt.simulate import run, simulate

SCENARIOS = {"r4.2": 3, "r5.2": 4, "r6.2": 5}
every_release = pytest.mark.parametrize("release", SCENARIOS)


@pytest.fixture
def tiny(settings):
    return lambda out, **options: simulate(out, **{"users": 10, "days": 7, "site": settings.site} | options)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def header(path):
    with path.open(encoding="utf-8-sig") as file:
        return file.readline().strip()


@every_release
def test_headers_are_the_real_ones(simulated, real_data, release):
    logs, samples = simulated(release).out / "logs", real_data / "cert-samples" / release
    real = {path.relative_to(samples): header(path) for path in samples.rglob("*.csv")}
    assert len(real) >= 5
    assert {name: header(logs / name) for name in real} == real


@every_release
def test_logs_are_sorted_and_counted(simulated, release):
    company = simulated(release)
    for source, rows in company.summary.rows.items():
        assert company.one(f"select count(*), count(distinct id) from {source}") == (rows, rows)
        steps = f"select at_ >= lag(at_) over (order by rowid) as onward from {source}"
        assert company.one(f"select bool_and(onward) from ({steps})")
    assert company.one(r"""
        select bool_and(id ~ '\{(\w\d){2}-\w\d\w\w\d\d\w\w-\d{4}\w{4}\}'
            and user ~ '[A-Z]{3}\d{4}' and pc ~ 'PC-\d{4}')
        from events""")
    assert (company.out / "logs/decoy_file.csv").exists() == (release != "r4.2")


@every_release
def test_answers_repeat_the_logs_rows(simulated, release):
    company = simulated(release)
    assert list(company.summary.insiders) == list(range(1, SCENARIOS[release] + 1))
    logged = {
        (source, row[0]): [field or "" for field in row]
        for source in company.summary.rows
        for row in company.db.sql(
            f"select * exclude (at_, day) from {source} semi join answers using (id)"
        ).fetchall()
    }
    for insider in company.insiders():
        details = company.details(insider)
        assert (insider["start"], insider["end"]) == (details[0][2], details[-1][2])
        for source, *row in details:
            if release != "r4.2" and source in ("file", "http", "email"):
                del row[-2]
            assert row == logged[source, row[0]]

    counted = company.db.sql("""
        select scenario, count(distinct insider), count(distinct (user, day)) from answers
        where user = insider group by scenario""").fetchall()
    assert company.summary.insiders == {scenario: insiders for scenario, insiders, _ in counted}
    assert company.summary.attack_days == {scenario: days for scenario, _, days in counted}


def test_decoys_are_files_that_get_opened(simulated):
    company = simulated("r5.2")
    with (company.out / "logs/decoy_file.csv").open() as file:
        decoys = {(row["decoy_filename"], row["pc"]) for row in csv.DictReader(file)}
    opened = set(company.db.sql("select filename, pc from file where filename like 'C:%'").fetchall())
    assert 0 < len(decoys & opened) < 0.05 * len(opened)


def test_the_seed_decides_every_byte_and_a_rerun_replaces_the_last(tiny, tmp_path):
    tiny(tmp_path / "a", seed=1)
    tiny(tmp_path / "b", seed=2, release="r6.2")
    assert contents(tmp_path / "a") != contents(tmp_path / "b")
    tiny(tmp_path / "b", seed=1)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_the_site_gives_the_domain_hosts_and_days_off(tiny, tmp_path, settings):
    site = settings.site.model_copy(
        update={
            "mail_domains": ["example.com"],
            "categories": {"jobs": ["jobs.example"]},
            "weekend": ["monday"],
        }
    )
    tiny(tmp_path, site=site)
    logs = {path.name: text.decode() for path, text in contents(tmp_path / "logs").items()}
    assert "@example.com" in logs["email.csv"]
    assert "//jobs.example/" in logs["http.csv"]
    assert not any(settings.site.mail_domains[0] in text for text in logs.values())
    assert logs["logon.csv"].count("01/04/2010") < logs["logon.csv"].count("01/03/2010") / 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"release": "r3.1"}, "r4.2, r5.2, r6.2"),
        ({"users": 0}, "0 users"),
        ({"users": 10**7}, "10 to 100,000"),
        ({"days": -1}, "-1 days"),
        ({"seed": -1}, "negative"),
        ({"start": date(9999, 12, 30)}, "years"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(tiny, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        tiny(tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_period_of_holidays_is_refused(tiny, tmp_path, settings):
    site = settings.site.model_copy(update={"holidays": [date(2010, 1, day) for day in range(4, 8)]})
    with pytest.raises(InputError, match="two working days"):
        tiny(tmp_path, site=site)


@pytest.mark.parametrize("name", ["logs/http.csv", "answers/notes.txt", "logs"])
def test_other_files_are_not_overwritten(tiny, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="would be lost"):
        tiny(tmp_path)
    assert contents(tmp_path) == before


def test_an_earlier_simulation_survives_a_failure_and_an_edit_protects_it(tiny, tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text("mine")
    tiny(tmp_path)
    before = contents(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"

    def disk_full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(run, "write_directory", disk_full)
    with pytest.raises(InputError, match="No space left"):
        tiny(tmp_path, seed=1)
    assert contents(tmp_path) == before

    (tmp_path / "logs/logon.csv").write_text("edited")
    with pytest.raises(InputError, match=r"logon\.csv"):
        tiny(tmp_path)
