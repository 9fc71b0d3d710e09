import numpy as np
import pytest
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer


@pytest.fixture(scope="module")
def company(simulated):
    return simulated("r6.2")


def attacks(source, scenario):
    labels = f"(select id, insider from answers where scenario = {scenario})"
    return f"(from {source} join {labels} using (id))"


def test_scenario_1_uploads_at_night_with_a_drive(company):
    assert company.one(f"select bool_and(hour(at_) not between 7 and 18) from {attacks('logon', 1)}")
    assert set(company.column("select source from answers where scenario = 1")) >= {"logon", "device", "http"}
    assert company.one(f"select count(*) from {attacks('http', 1)} where activity = 'WWW Upload'") > 0


def test_scenario_2_looks_for_work_and_then_copies(company):
    last_search = f"(select insider, max(day) as day from {attacks('http', 2)} group by insider)"
    assert company.one(
        f"""select bool_and(copying.day > searching.day)
        from {attacks("device", 2)} copying join {last_search} searching using (insider)"""
    )


def test_scenario_3_ends_in_a_mass_email_from_the_supervisors_account(company):
    supervisors = """(
        select distinct admin.user_id as insider, boss.user_id as user
        from people admin join people boss on admin.supervisor = boss.employee_name
        where admin.role = 'ITAdmin')"""
    alarms = (
        f"{attacks('email', 3)} join {supervisors} using (insider, user) where len(split(\"to\", ';')) > 8"
    )
    assert company.one(f"select count(*) from {alarms}") == company.summary.insiders[3]
    assert (
        company.one(
            "select count(*) from answers where user != insider and user in (select insider from answers)"
        )
        == 0
    )
    assert company.one("""
        select bool_and(last = (select max(day) from events where user = insider))
        from (select insider, max(day) as last from answers where scenario = 3 group by insider)""")


def test_scenario_4_mails_files_home_from_a_colleagues_machine(company, settings):
    own = "(select user, mode(pc) as own from http group by user)"
    assert company.one(f"""
        select bool_and(pc != own and attachments is not null
            and "to" not like '%{settings.site.mail_domains[0]}')
        from {attacks("email", 4)} join {own} using (user)""")
    assert company.one(f"select bool_and(filename like 'C:%') from {attacks('file', 4)}")


def test_scenario_5_uploads(company):
    assert company.column(f"select distinct activity from {attacks('http', 5)}") == ["WWW Upload"]


def test_text_does_not_give_attacks_away(simulated):
    company = simulated("r4.2")
    for measure, tolerance in (
        ("strlen(content)", 0.05),
        ("strlen(url) - strlen(split_part(url, '/', 3))", 0.05),
    ):
        benign, attack = company.column(
            f"select avg({measure}) from http group by id in (select id from answers) order by count(*) desc"
        )
        assert attack == pytest.approx(benign, rel=tolerance)
    words = (
        "select unnest(regexp_extract_all(url[8:].regexp_replace('^[^/]*', ''), '[a-z]+')) from http where id"
    )
    assert (
        company.column(f"{words} in (select id from answers) except {words} not in (select id from answers)")
        == []
    )


def test_content_has_sentiment_and_a_disgruntled_admins_is_bitter(company):
    vader = SentimentIntensityAnalyzer()

    def moods(emails):
        return np.array(
            [
                vader.polarity_scores(text)["compound"]
                for text in company.column(f"select content from {emails}")
            ]
        )

    ordinary = moods("email limit 300")
    assert min((ordinary > 0.3).mean(), (ordinary < -0.3).mean()) > 0.1
    assert moods(f"{attacks('email', 3)} where user = insider").mean() < -0.5
