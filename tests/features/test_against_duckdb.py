"""Features, against the same numbers worked out from the raw files in plain SQL."""

import duckdb
import pandas as pd
import pytest

from molehunt.simulate import simulate

EXPECTED = """
WITH e AS (
    SELECT *, time::date AS day, hour(time) NOT BETWEEN 7 AND 18 AS late, split_part(url, '/', 3) AS host,
        string_split(lower(concat_ws(';', "to", cc, bcc)), ';') AS everyone
    FROM (
        SELECT *, "user" AS usr, strptime(date, '%m/%d/%Y %H:%M:%S') AS time,
            parse_filename(log, true) AS source
        FROM read_csv($files, all_varchar = true, union_by_name = true, filename = 'log')
    )
), d AS (
    SELECT usr, day,
        count(*) FILTER (activity = 'Logon') AS logons,
        count(*) FILTER (activity = 'Logon' AND late) AS late_logons,
        coalesce(min(hour(time) + minute(time) / 60) FILTER (activity = 'Logon'), 0) AS first_logon,
        count(*) FILTER (activity = 'Connect') AS usb_connects,
        count(*) FILTER (source = 'file') AS files_to_usb,
        count(*) FILTER (source = 'http') AS visits,
        count(DISTINCT host) AS hosts,
        count(*) FILTER (regexp_matches(host, $jobs)) AS job_site_visits,
        coalesce(sum(attachments::int), 0) AS attachments,
        count(*) FILTER ("from" ILIKE '%@dtaa.com' AND array_to_string(everyone, ';') NOT LIKE '%@dtaa.com%')
            AS private_mails,
        (isodow(day) > 5)::int AS weekend
    FROM e GROUP BY ALL
), spans AS (
    SELECT a.usr, a.day, a.day - min(b.day) AS known, least(42, (a.day - min(b.day)) // 2) AS gap
    FROM d a JOIN d b ON a.usr = b.usr AND a.day - b.day BETWEEN 0 AND 120 GROUP BY 1, 2
), past AS (
    SELECT s.usr, s.day, any_value(known) >= 21 AND count_if(s.day - b.day > gap) >= 5 AS warm,
        avg(usb_connects) FILTER (s.day - b.day > gap) AS usual,
        var_pop(usb_connects) FILTER (s.day - b.day > gap) AS variance,
        avg(visits) FILTER (s.day - b.day <= 28) - avg(visits) FILTER (s.day - b.day > gap) AS month
    FROM spans s JOIN d b ON s.usr = b.usr AND s.day - b.day BETWEEN 0 AND 120 GROUP BY 1, 2
), seen AS (
    SELECT usr, day, day - lag(day) OVER (PARTITION BY usr, host ORDER BY day) AS since
    FROM (SELECT DISTINCT usr, day, host FROM e WHERE host IS NOT NULL)
), fresh AS (
    SELECT usr, day, count(*) AS hosts_new FROM seen WHERE since IS NULL OR since > 120 GROUP BY ALL
), used AS (
    SELECT DISTINCT usr, day, pc FROM e WHERE source = 'logon'
), theirs AS (
    SELECT usr, day, count(*) AS machines_others FROM (
        SELECT a.usr, a.day, a.pc FROM used a JOIN used b ON a.pc = b.pc AND a.day - b.day BETWEEN 1 AND 60
        GROUP BY ALL HAVING count_if(a.usr != b.usr) > count_if(a.usr = b.usr)
    ) GROUP BY ALL
)
SELECT d.*,
    if(warm, usual, NULL) AS usb_connects_usual,
    if(warm, (usb_connects - usual) / sqrt(variance + 0.25), 0) AS usb_connects_z,
    if(warm, month, 0) AS visits_month,
    if(warm, coalesce(hosts_new, 0), 0) AS hosts_new,
    coalesce(machines_others, 0) AS machines_others
FROM d JOIN past USING (usr, day) LEFT JOIN fresh USING (usr, day) LEFT JOIN theirs USING (usr, day)
ORDER BY usr, day
"""


def assert_features_match(logs, actual, settings):
    jobs = "|".join(host.replace(".", r"\.") for host in settings.site.categories["jobs"])
    files = [str(logs / f"{source}.csv") for source in ("logon", "device", "file", "http", "email")]
    expected = duckdb.connect().execute(EXPECTED, {"files": files, "jobs": rf"(^|\.)({jobs})$"}).df()
    assert list(zip(expected.usr, expected.day.dt.date, strict=True)) == list(
        zip(actual.user, actual.day, strict=True)
    )
    numbers = expected.drop(columns=["usr", "day"]).astype(float)
    assert (numbers.nunique() > 1).all()
    pd.testing.assert_frame_equal(actual[numbers.columns].astype(float), numbers, atol=1e-4)


def test_a_simulated_company(molehunt, table, settings, tmp_path):
    simulate(tmp_path, users=12, days=140, site=settings.site)
    molehunt("ingest", tmp_path / "logs", "--lake", tmp_path / "lake")
    molehunt("features", "--lake", tmp_path / "lake")
    assert_features_match(tmp_path / "logs", table(tmp_path / "lake", "user_days"), settings)


def test_the_real_slice(molehunt, table, settings, real_data, lake):
    logs, answers = real_data / "cert-slice/r4.2", real_data / "cert-slice/answers"
    assert molehunt("ingest", logs, "--answers", answers, "--lake", lake.root)["rejects"] == 0
    molehunt("features", "--lake", lake.root)

    by_source = dict(lake.read("events").groupBy("source").count().collect())
    assert by_source == {"logon": 39_489, "device": 29_017, "file": 20_655, "email": 91_635, "http": 987_532}
    labels = lake.collect("labels")
    assert (len(labels), labels.found.sum()) == (5_390, 5_355)
    attacks = labels[labels.found & (labels.user == labels.insider)].drop_duplicates(["user", "day"])
    assert attacks.groupby("scenario").size().tolist() == [62, 631, 14]
    assert attacks.groupby("scenario").user.nunique().tolist() == [21, 22, 7]
    user_days = table(lake.root, "user_days")
    assert (user_days.user.nunique(), len(user_days)) == (54, 12_368)
    assert_features_match(logs, user_days, settings)


@pytest.mark.slow
@pytest.mark.parametrize("release", ["r4.2", "r5.2", "r6.2"])
def test_the_first_rows_of_each_release(molehunt, table, real_data, tmp_path, release):
    assert molehunt("ingest", real_data / "cert-samples" / release, "--lake", tmp_path)["rejects"] == 0
    molehunt("features", "--lake", tmp_path)
    events, user_days = table(tmp_path, "events"), table(tmp_path, "user_days")
    assert len(user_days) == len(events.groupby(["user", "day"]))
    assert user_days.visits.sum() == (events.source == "http").sum() > 0
