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
    counts = {f"{m.name}_others": F.count_if(F.col("theirs") & (F.col("measure") == m.name)) for m in shared}
    others = (
        uses.withColumn("theirs", everyone > 2 * own)
        .groupBy("user", "day")
        .agg(*(count.cast("float").alias(name) for name, count in counts.items()))
    )
    return daily.join(others, ["user", "day"], "left").fillna(0, list(counts))


def add_peers(days: DataFrame, people: DataFrame) -> DataFrame:
    in_role, in_company = Window.partitionBy("day", "role"), Window.partitionBy("day")
    has_peers = F.col("role").isNotNull() & (F.count("*").over(in_role) > MIN_PEERS)

    def mean_of_others(value: Column) -> Column:
        by_role, by_company = (
            F.try_divide(F.sum(value).over(group) - value, F.count("*").over(group) - 1)
            for group in (in_role, in_company)
        )
        return F.when(has_peers, by_role).otherwise(by_company)

    columns = {}
    for name in (measure.name for measure in measures() if "peers" in measure.transforms):
        today = F.col(name).cast("double")
        mean = mean_of_others(today)
        spread = F.sqrt(mean_of_others(today * today) - mean * mean + VARIANCE_FLOOR)
        columns[f"{name}_peers"] = mean.cast("float")
        columns[f"{name}_peer_z"] = F.coalesce((today - mean) / spread, F.lit(0)).cast("float")
    return _add_role(days, people).withColumns(columns).drop("role")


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
