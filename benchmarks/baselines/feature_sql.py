"""The features as SQL, for Spark and DuckDB: a group-by for each source, joins and windows.

It leaves out the transforms that are slow in SQL (medians, ranks, peaks and habits), so it does less than
molehunt does. It reads two views, `described` and `roles`, in which `d` numbers the days.
"""

from typing import NamedTuple

from molehunt.catalog.features import LOOK_BACK_DAYS, Measure, measures
from molehunt.features import history, peers

LISTS = ("recipients", "outsiders")


class Dialect(NamedTuple):
    set_of: str  # Of {value}, in the rows that {filter} passes.
    union_of: str
    explode: str
    respell: dict[str, str]

    def values(self, measure: Measure) -> str:
        template = self.union_of if measure.distinct in LISTS else self.set_of
        return template.format(value=measure.distinct, filter=f"FILTER (WHERE {measure.where})")

    def spell(self, sql: str) -> str:
        for spark, ours in self.respell.items():
            sql = sql.replace(spark, ours)
        return sql


def _having(transform: str) -> list[str]:
    return [measure.name for measure in measures() if transform in measure.transforms]


def daily(dialect: Dialect) -> str:
    by_source: dict[str, list[str]] = {}
    columns = []
    for measure in measures():
        source, name = measure.source or "", measure.name
        total = (
            dialect.values(measure) if measure.distinct else f"{measure.value} FILTER (WHERE {measure.where})"
        )
        by_source.setdefault(source, []).append(f"{total} AS {name}")
        columns.append(
            f"CAST(coalesce({f'size({name})' if measure.distinct else name}, 0) AS DOUBLE) AS {name}"
        )
        if measure.keeps_values:
            columns.append(f"{name} AS {name}_values")
    sums = [
        f"""(SELECT who, d, {", ".join(totals)} FROM described
             {f"WHERE source = '{source}'" if source else ""} GROUP BY who, d) AS of_{source}"""
        for source, totals in sorted(by_source.items())
    ]
    joined = sums[0] + "".join(f" LEFT JOIN {table} USING (who, d)" for table in sums[1:])
    return dialect.spell(f"SELECT who, d, {', '.join(reversed(columns))} FROM {joined}")


def user_days(dialect: Dialect) -> str:
    """From `daily`, stored as a table."""
    joins, counted = [], []
    for name in _having("novelty"):
        flags = {
            "new": f"coalesce(d - lag(d) OVER (PARTITION BY who, v ORDER BY d) > {LOOK_BACK_DAYS}, true)"
        }
        counted.append(f"if(warm, coalesce({name}_new, 0), 0) AS {name}_new")
        if name in _having("others"):
            lately = f"ORDER BY d RANGE BETWEEN {peers.OWNERSHIP_DAYS} PRECEDING AND 1 PRECEDING"
            flags["others"] = (
                f"count(*) OVER (PARTITION BY v {lately}) > 2 * count(*) OVER (PARTITION BY v, who {lately})"
            )
            counted.append(f"coalesce({name}_others, 0) AS {name}_others")
        joins.append(f"""LEFT JOIN (
            SELECT who, d, {", ".join(f"count_if(is_{flag}) AS {name}_{flag}" for flag in flags)}
            FROM (SELECT who, d, {", ".join(f"{test} AS is_{flag}" for flag, test in flags.items())}
                  FROM (SELECT who, d, {dialect.explode}({name}_values) AS v FROM daily))
            GROUP BY who, d) AS of_{name} USING (who, d)""")
    return f"""SELECT days.*, {", ".join(counted)}
        FROM (SELECT * FROM ({_own()}) AS own JOIN ({_peers()}) AS peers USING (who, d)) AS days
        {" ".join(joins)}"""


def _own() -> str:
    """Running totals on a full calendar make each window the difference of two rows."""
    terms = {"n": "if(daily.who IS NULL, 0, 1)"}
    for name in _having("own"):
        terms |= {f"s_{name}": name, f"q_{name}": f"{name} * {name}"}
    person = "PARTITION BY who ORDER BY d"
    running = [
        f"sum(coalesce({term}, 0)) OVER ({person} ROWS UNBOUNDED PRECEDING) AS {t}"
        for t, term in terms.items()
    ]
    spans = {"week": history.WEEK, "month": history.MONTH}
    lagged = [f"coalesce(lag({t}, {LOOK_BACK_DAYS + 1}) OVER ({person}), 0) AS start_{t}" for t in terms] + [
        f"{t} - coalesce(lag({t}, {days + 1}) OVER ({person}), 0) AS {span}_{t}"
        for t in ["n", *(f"s_{name}" for name in _having("trend"))]
        for span, days in spans.items()
    ]

    def mean(total: str) -> str:
        return f"((split.{total} - now.start_{total}) / nullif(split.n - now.start_n, 0))"

    enough = f"split.n - now.start_n >= {history.MIN_BASELINE_DAYS}"
    warm = f"coalesce(known >= {history.WARM_UP_DAYS} AND {enough}, false)"
    columns = [f"{warm} AS warm", *(f"daily.{measure.name}" for measure in measures())]
    for name in _having("own"):
        usual = mean(f"s_{name}")
        spread = f"sqrt({mean(f'q_{name}')} - {usual} * {usual} + {history.VARIANCE_FLOOR})"
        changes = {"z": f"(daily.{name} - {usual}) / {spread}"}
        if name in _having("trend"):
            changes |= {span: f"(now.{span}_s_{name} / now.{span}_n - {usual})" for span in spans}
            changes["month_z"] = f"{changes['month']} / {spread}"
        columns.append(f"if({warm}, {usual}, NULL) AS {name}_usual")
        columns += [f"if({warm}, {change}, 0) AS {name}_{suffix}" for suffix, change in changes.items()]
    return f"""
        WITH running AS (
            SELECT who, d, {", ".join(running)}
            FROM (SELECT DISTINCT who FROM daily) AS users CROSS JOIN calendar
            LEFT JOIN daily USING (who, d)),
        days AS (
            SELECT *, d - min(d) OVER ({person} RANGE {LOOK_BACK_DAYS} PRECEDING) AS known FROM daily)
        SELECT daily.who, daily.d, {", ".join(columns)}
        FROM days AS daily
        JOIN (SELECT *, {", ".join(lagged)} FROM running) AS now ON now.who = daily.who AND now.d = daily.d
        LEFT JOIN running AS split ON split.who = daily.who
            AND split.d = daily.d - least({history.BASELINE_GAP}, CAST(floor(known / 2) AS INT)) - 1"""


def _peers() -> str:
    def mean_of_others(value: str) -> str:
        by_role, by_company = (
            f"(sum({value}) OVER (PARTITION BY {group}) - {value})"
            f" / nullif(count(*) OVER (PARTITION BY {group}) - 1, 0)"
            for group in ("d, role", "d")
        )
        enough = f"role IS NOT NULL AND count(*) OVER (PARTITION BY d, role) > {peers.MIN_PEERS}"
        return f"if({enough}, {by_role}, {by_company})"

    columns = []
    for name in _having("peers"):
        mean = mean_of_others(name)
        spread = f"sqrt({mean_of_others(f'{name} * {name}')} - {mean} * {mean} + {history.VARIANCE_FLOOR})"
        columns += [f"{mean} AS {name}_peers", f"coalesce(({name} - {mean}) / {spread}, 0) AS {name}_peer_z"]
    return f"""SELECT who, d, {", ".join(columns)} FROM daily
        LEFT JOIN roles ON who = listed AND d >= first_d AND (d < end_d OR end_d IS NULL)"""
