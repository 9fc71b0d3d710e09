"""The company against what is known of CERT r4.2."""

from datetime import date

import pytest

USERS = 250
HOLIDAY = "2010-04-02"
BENIGN = "user not in (select insider from answers)"
HOST = "split_part(url, '/', 3)"


@pytest.fixture(scope="module")
def company(simulated):
    return simulated("r4.2", users=USERS, days=35, start=date(2010, 3, 6))


@pytest.fixture(scope="module")
def user_days(company):
    return company.one("select count(distinct (user, day)) from logon")


def test_logon_hours(company, user_days):
    count, *shares = company.one("""
        select count(*), avg((h = 7)::int), avg((h = 8)::int), avg((h = 9)::int),
            avg((h between 11 and 14)::int), avg((h not between 7 and 18)::int)
        from (select hour(at_) as h from logon where activity = 'Logon')""")
    assert count / user_days == pytest.approx(1.42, abs=0.1)
    assert shares[:4] == pytest.approx([0.31, 0.30, 0.11, 0.18], abs=0.05)
    assert shares[4] == pytest.approx(0.067, abs=0.025)


def test_few_work_at_weekends_and_on_holidays(company):
    def present(days):
        daily = f"select count(distinct user) as n from logon where {days} group by day"
        return company.one(f"select avg(n) from ({daily})") / USERS

    assert present(f"isodow(day) < 6 and day != '{HOLIDAY}'") == pytest.approx(0.934, abs=0.04)
    assert present("isodow(day) >= 6") == pytest.approx(0.048, abs=0.015)
    assert 0 < present(f"day = '{HOLIDAY}'") < 0.1


def test_most_keep_to_one_machine_and_only_admins_roam(company):
    machines = "(select user, count(distinct pc) as n from logon group by user)"
    admins = company.column("select distinct user_id from people where role = 'ITAdmin'")
    roaming = company.column(f"select user from {machines} where n > 10")
    assert company.one(f"select avg((n = 1)::int) from {machines}") == pytest.approx(0.68, abs=0.08)
    assert len(admins) == 0.04 * USERS
    assert set(roaming) <= set(admins)
    assert len(roaming) >= 0.8 * len(admins)


def test_email(company, user_days, settings):
    count, size, *shares = company.one(f"""
        select count(*), avg(size::int), avg(("to" not like '%@{settings.site.mail_domains[0]}%')::int),
            count(cc) / count(*), count(bcc) / count(*), avg((attachments != '0')::int) from email""")
    assert (count / user_days, size) == pytest.approx((8.1, 30_000), rel=0.05)
    assert shares == pytest.approx([0.48, 0.385, 0.156, 0.216], abs=0.015)


def test_drives_and_files(company):
    users, connects, days = company.one(
        """select count(distinct user), count(*), count(distinct (user, day))
        from device where activity = 'Connect'"""
    )
    assert users / USERS == pytest.approx(0.229, abs=0.08)
    assert connects / days == pytest.approx(3.6, rel=0.2)
    assert company.summary.rows["file"] / connects == pytest.approx(2.2, rel=0.15)
    shares = [
        company.one(f"select avg((filename like '%.{kind}')::int) from file")
        for kind in ("doc", "pdf", "zip", "exe")
    ]
    assert shares[:3] == pytest.approx([0.64, 0.2, 0.05], rel=0.1, abs=0.02)
    assert 0 < shares[3] < 0.02
    assert company.one(
        "select bool_and(content like '25-50-44-46-2D %') from file where filename like '%.pdf'"
    )


def test_web(company, user_days, settings):
    jobs = settings.site.categories["jobs"]
    job_days = company.one(f"select count(distinct (user, day)) from http where {HOST} in {jobs}")
    assert company.summary.rows["http"] / user_days == pytest.approx(83, rel=0.05)
    assert job_days / user_days == pytest.approx(0.26, abs=0.04)


@pytest.mark.parametrize("source", ["http", "email", "file"])
def test_content_length(company, source):
    assert 315 <= company.one(f"select avg(strlen(content)) from {source}") <= 353


@pytest.mark.parametrize(("source", "item"), [("http", HOST), ("email", "split_part(\"to\", ';', 1)")])
def test_ordinary_days_are_noisy_and_often_bring_something_new(company, source, item):
    daily = f"(select user, count(*) as n from {source} where {BENIGN} group by user, day)"
    assert (
        0.3
        < company.one(f"select median(cv) from (select stddev(n) / avg(n) as cv from {daily} group by user)")
        < 0.8
    )
    firsts = f"(select user, min(day) as day from {source} where {BENIGN} group by user, {item})"
    new, days = (
        company.one(f"select count(distinct (user, day)) from {table} where day >= '2010-04-05' and {BENIGN}")
        for table in (firsts, source)
    )
    assert new / days > 0.4


def test_each_sign_of_an_attack_is_also_shown_by_the_innocent(company, settings):
    categories = settings.site.categories
    signs = [
        "logon where hour(at_) not between 7 and 18",
        "device where hour(at_) not between 7 and 18",
        "file where filename like '%.exe'",
        "email where len(split(\"to\", ';')) >= 12",
        *(f"http where {HOST} in {categories[name]}" for name in ("leaks", "hacking", "cloud_storage")),
    ]
    for sign in signs:
        assert company.one(f"select count(distinct user) from {sign} and {BENIGN}") >= 3, sign


def test_a_leaver_is_missing_from_the_month_in_which_they_leave(company):
    assert sorted(set(company.column("select month from people"))) == ["2010-02", "2010-03", "2010-04"]
    stays = """(
        select user, min(day) as first, max(day) as last, min(month) as since, max(month) as until
        from (select distinct user, day from events) join people on user = user_id group by user)"""
    assert company.one(f"select count(*) from {stays}") == USERS
    assert company.one(f"select avg((until < '2010-04')::int) from {stays}") == pytest.approx(0.155, abs=0.02)
    assert company.one(f"select bool_and(last < '2010-04-01') from {stays} where until = '2010-02'")
    assert company.one(f"select bool_and(last > '2010-03-25') from {stays} where until = '2010-03'")
    assert company.one(f"select count(*) from {stays} where until < '2010-04' and {BENIGN}") > 15
    assert company.one(f"select count(*) from {stays} where since > '2010-02'") == pytest.approx(
        0.03 * USERS, abs=1
    )
    assert company.column("select supervisor from people except select employee_name from people") == [None]
