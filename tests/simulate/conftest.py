import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import duckdb
import pytest

from molehunt.simulate import Summary, simulate


@dataclass
class Simulated:
    """A simulation's files, read back by DuckDB: a table for each log, `events`, `people` and `answers`."""

    out: Path
    summary: Summary
    db: duckdb.DuckDBPyConnection

    def one(self, query):
        (row,) = self.db.sql(query).fetchall()
        return row[0] if len(row) == 1 else row

    def column(self, query):
        return [row[0] for row in self.db.sql(query).fetchall()]

    def insiders(self):
        with (self.out / "answers/insiders.csv").open() as file:
            return list(csv.DictReader(file))

    def details(self, insider):
        group = f"r{insider['dataset']}-{insider['scenario']}"
        with (self.out / "answers" / group / insider["details"]).open(newline="") as file:
            return list(csv.reader(file))


def _read_back(out, summary):
    db = duckdb.connect(config={"threads": 1})
    simulated = Simulated(out, summary, db)
    for source in summary.rows:
        db.sql(f"""
            create table {source} as select *, strptime(date, '%m/%d/%Y %H:%M:%S') as at_, at_::date as day
            from read_csv('{out}/logs/{source}.csv', all_varchar=true, quote='"', escape='"', delim=',')""")
    logs = (f"select '{source}' as source, id, at_, day, user, pc from {source}" for source in summary.rows)
    db.sql(f"create view events as {' union all '.join(logs)}")
    db.sql(f"""
        create table people as select *, parse_filename(filename, true) as month
        from read_csv('{out}/logs/LDAP/*.csv', all_varchar=true, filename=true)""")
    labels = [
        {"insider": insider["user"], "scenario": int(insider["scenario"]), "source": row[0], "id": row[1]}
        for insider in simulated.insiders()
        for row in simulated.details(insider)
    ]
    db.execute(
        """create table answers as
        from (select unnest(?, recursive := true)) left join events using (source, id)""",
        [labels],
    )
    return simulated


@pytest.fixture(scope="session")
def simulated(tmp_path_factory, settings):
    @cache
    def simulated(release, users=30, days=45, **options):
        out = tmp_path_factory.mktemp("company")
        return _read_back(
            out, simulate(out, users=users, days=days, site=settings.site, release=release, **options)
        )

    return simulated
