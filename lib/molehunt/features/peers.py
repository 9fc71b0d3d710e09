"""A user's day against other people's."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from molehunt.catalog.features import measures
from molehunt.features.history import VARIANCE_FLOOR

MIN_PEERS = 5
OWNERSHIP_DAYS = 60


def add_others(daily: DataFrame) -> DataFrame:
    """How many of the day's machines (or other values) were mostly other people's."""
    shared = [measure for measure in measures() if "others" in measure.transforms]
    by_measure = F.create_map(
        *(part for m in shared for part in (F.lit(m.name), F.array_distinct(m.values_column)))
    )
    uses = daily.select("user", "day", F.explode(by_measure).alias("measure", "values")).withColumn(
        "value", F.explode("values")
    )
    lately = Window.orderBy(F.unix_date("day")).rangeBetween(-OWNERSHIP_DAYS, -1)
    everyone = F.count("*").over(lately.partitionBy("measure", "value"))
    own = F.count("*").over(lately.partitionBy("measure", "value", "user"))
    counts = {f"{m.name}_others": F.count_if(F.col("measure") == m.name) for m in shared}
    others = (
        uses.withColumn("theirs", everyone > 2 * own)
        .where("theirs")  # Few are, so the wide daily rows need no shuffle.
        .groupBy("user", "day")
        .agg(*(count.cast("float").alias(name) for name, count in counts.items()))
    )
    return daily.join(F.broadcast(others), ["user", "day"], "left").fillna(0, list(counts))


def add_peers(days: DataFrame, daily: DataFrame, people: DataFrame) -> DataFrame:
    """Compares `days` with the rows of `daily`. The columns mean nothing on a day that `daily` lacks."""
    names = [measure.name for measure in measures() if "peers" in measure.transforms]
    terms = {"members": F.lit(1)}
    for name in names:
        today = F.col(name).cast("double")
        terms |= {f"{name}_sum": today, f"{name}_squares": today * today}
    by_role = (
        _add_role(daily, people)
        .groupBy(F.col("day").alias("peer_day"), F.col("role").alias("peer_role"))
        .agg(*(F.sum(term).alias(total) for total, term in terms.items()))
    )
    has_peers = F.col("peer_role").isNotNull() & (F.col("members") > MIN_PEERS)
    company = Window.partitionBy("peer_day")
    groups = by_role.withColumns(
        {total: F.when(has_peers, F.col(total)).otherwise(F.sum(total).over(company)) for total in terms}
    )

    def mean_of_others(total: str) -> Column:
        return F.try_divide(F.col(total) - terms[total], F.col("members") - 1)

    columns = {}
    for name in names:
        mean = mean_of_others(f"{name}_sum")
        spread = F.sqrt(mean_of_others(f"{name}_squares") - mean * mean + VARIANCE_FLOOR)
        columns[f"{name}_peers"] = mean.cast("float")
        columns[f"{name}_peer_z"] = F.coalesce((terms[f"{name}_sum"] - mean) / spread, F.lit(0)).cast("float")
    joined = _add_role(days, people).join(
        F.broadcast(groups), F.expr("day = peer_day AND role <=> peer_role"), "left"
    )
    return joined.withColumns(columns).drop("role", *groups.columns)


def _add_role(days: DataFrame, people: DataFrame) -> DataFrame:
    """A month's directory knows who will leave in it, so a row counts from the month after.

    A joiner's first row counts at once.
    """
    by_month = Window.partitionBy("user").orderBy("month")
    roles = people.select(
        F.col("user").alias("listed"),
        "role",
        F.when(F.row_number().over(by_month) == 1, F.col("month"))
        .otherwise(F.add_months("month", 1))
        .alias("since"),
        F.add_months(F.lead("month").over(by_month), 1).alias("until"),
    )
    holds = F.expr("user = listed AND day >= since AND (day < until OR until IS NULL)")
    return days.join(F.broadcast(roles), holds, "left").drop("listed", "since", "until")
