"""Ingest and features in DuckDB, to Parquet: about the limit of one machine."""

from pathlib import Path

import duckdb
import pandas as pd

from benchmarks.baselines import feature_sql
from molehunt.logs.sentiment import VADER_ALPHA, lexicon
from molehunt.settings import Site

DIALECT = feature_sql.Dialect(
    set_of="list_distinct(list({value}) {filter})",
    union_of="list_distinct(flatten(list({value}) {filter}))",
    explode="unnest",
    respell={"size(": "len(", " DIV ": " // ", "int(": "ord_of("},
)
WITH_CONTENT = ("file", "http", "email")
PARTICULAR = {
    "logon": "lower(activity) AS activity",
    "device": "lower(activity) AS activity",
    "file": "'copy' AS activity, filename, true AS to_removable, false AS from_removable",
    "http": "'visit' AS activity, lower(split_part(url, '/', 3)) AS host",
    "email": """'send' AS activity, lower("from") AS sender,
        addresses("to") || addresses(cc) || addresses(bcc) AS recipients, len(addresses(cc)) AS cc,
        len(addresses(bcc)) AS bcc, size::BIGINT AS size, attachments::INT AS attachments""",
}


def connect(out: Path) -> duckdb.DuckDBPyConnection:
    out.mkdir(exist_ok=True)
    settings = {
        "memory_limit": "8GB",
        "preserve_insertion_order": False,
        "temp_directory": str(out / "spill"),
    }
    return duckdb.connect(config=settings)


def ingest(logs: Path, out: Path) -> None:
    db = connect(out)
    (out / "events").mkdir()
    # DuckDB underestimates the unnested words, and would hash them instead of the lexicon.
    db.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
    # Every row gets the word "_", which counts how often it was repeated.
    db.register("lexicon", pd.DataFrame((lexicon() | {"_": 0.0}).items(), columns=["word", "valence"]))
    db.execute("CREATE MACRO addresses(text) AS coalesce(string_split(lower(text), ';'), [])")
    for source, columns in PARTICULAR.items():
        read = db.read_csv(str(logs / f"{source}.csv"), header=True, all_varchar=True)
        read.create_view("lines")
        columns = f"""'{source}' AS source, id, strptime(date, '%m/%d/%Y %H:%M:%S') AS time,
            upper(user) AS user, upper(pc) AS pc, {columns}"""
        columns += ", length(content) AS length" * (source in WITH_CONTENT)
        rows = f"SELECT DISTINCT ON (id, time, user) *, time::DATE AS day FROM (SELECT {columns} FROM lines)"
        if source in WITH_CONTENT:
            # A second, narrow scan is cheaper than carrying every column through the unnesting.
            words = "string_split(concat(regexp_replace(lower(content), '[^a-z ]+', ' ', 'g'), ' _'), ' ')"
            db.execute(f"""CREATE OR REPLACE TABLE tones AS
                SELECT id, sum(valence) / count_if(word = '_') AS total
                FROM (SELECT id, unnest({words}) AS word FROM lines) JOIN lexicon USING (word) GROUP BY id""")
            rows = f"""SELECT * EXCLUDE total,
                if(length IS NULL, NULL, total / sqrt(total * total + {VADER_ALPHA}))::FLOAT AS sentiment
                FROM ({rows}) JOIN tones USING (id)"""
        db.sql(rows).write_parquet(str(out / f"events/{source}.parquet"))


def features(logs: Path, out: Path, site: Site) -> None:
    db = connect(out)
    db.read_parquet(str(out / "events/*"), union_by_name=True).create_view("events")
    db.read_csv(str(logs / "LDAP/*.csv"), filename=True).create_view("directory")
    listed = [(host, name) for name, hosts in site.categories.items() for host in hosts]
    db.register("categories", pd.DataFrame(listed, columns=["domain", "category"]))
    start, end = site.working_hours
    db.execute(f"""
        CREATE MACRO ord_of(flag) AS flag::INT;
        CREATE MACRO day_number(day) AS day::DATE - DATE '1970-01-01';
        CREATE MACRO is_under(host, domain) AS host = domain OR ends_with(host, '.' || domain);
        CREATE MACRO is_ours(address) AS
            {" OR ".join(f"is_under(split_part(address, '@', -1), {own!r})" for own in site.mail_domains)};
        CREATE TABLE hosts AS SELECT host, min(category) AS category
            FROM (SELECT DISTINCT host FROM events) JOIN categories ON is_under(host, domain) GROUP BY host;
        CREATE VIEW described AS
            SELECT *, floor(hour) AS whole_hour, floor(hour * 4) AS quarter_hour,
                NOT (hour >= {start} AND hour < {end}) AS late,
                activity = 'send' AND from_work AND len(outsiders) = len(recipients)
                    AND len(outsiders) > 0 AS private
            FROM (SELECT *, user AS who, day_number(day) AS d, hour(time) + minute(time) / 60 AS hour,
                    list_filter(recipients, lambda address: NOT is_ours(address)) AS outsiders,
                    is_ours(sender) AS from_work, isodow(day) - 1 IN {list(site.weekend_days())} AS weekend,
                    day IN {[str(day) for day in site.holidays]}::DATE[] AS holiday, false AS decoy,
                    split_part(lower(filename), '.', -1) AS extension, round_even(sentiment * 100, 0) AS tone
                  FROM events LEFT JOIN hosts USING (host));
        CREATE VIEW roles AS
            SELECT user_id AS listed, role,
                day_number(if(row_number() OVER by_month = 1, month, month + INTERVAL 1 MONTH)) AS first_d,
                day_number(lead(month) OVER by_month + INTERVAL 1 MONTH) AS end_d
            FROM (SELECT *, strptime(parse_filename(filename, true), '%Y-%m') AS month FROM directory)
            WINDOW by_month AS (PARTITION BY user_id ORDER BY month);
        CREATE TABLE daily AS {feature_sql.daily(DIALECT)};
        CREATE VIEW calendar AS SELECT unnest(generate_series(min(d), max(d))) AS d FROM daily;""")
    db.sql(feature_sql.user_days(DIALECT)).write_parquet(str(out / "user_days.parquet"))
