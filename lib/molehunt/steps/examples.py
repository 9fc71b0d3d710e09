"""Joins labels to features, and brings the training rows to the driver."""

import logging
from collections.abc import Sequence

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from molehunt.learn.examples import UNKNOWN_SCENARIO, Examples
from molehunt.settings import Settings
from molehunt.storage.lake import Lake

log = logging.getLogger(__name__)

# A case spans quiet days too. Its verdict is about those that scored this share of its highest.
CASE_DAY_SHARE = 0.25
# An id alone can recur in another user's log, or on another day.
LABELLED_BY = ["source", "id", "user", "day"]


def load_examples(lake: Lake, settings: Settings, user_days: DataFrame, columns: Sequence[str]) -> Examples:
    """Every labelled day, and a weighted sample of the rest. With too few labels, none is an attack."""
    rows = user_days.join(F.broadcast(_known_days(lake, settings)), ["user", "day"], "left")
    unlabelled = rows.where(F.col("scenario").isNull()).count()
    share = min(1, settings.train.max_benign_rows / max(unlabelled, 1))
    draw = uniform(settings.train.seed, "user", "day")
    table = (
        rows.where(F.col("scenario").isNotNull() | (draw < share))
        .select("user", "day", "scenario", *columns)
        .toArrow()
        .sort_by([("user", "ascending"), ("day", "ascending")])
    )
    scenario = table["scenario"].to_pandas()
    return Examples(
        features=table.select(list(columns)).to_pandas(),
        user=table["user"].to_numpy(),
        day=table["day"].to_numpy(),
        scenario=scenario.fillna(0).to_numpy(int),
        stands_for=(scenario.isna() * (1 / share - 1) + 1).to_numpy(float),
    )


def uniform(seed: int, *columns: str) -> Column:
    """A draw from 0 to 1 that depends on those columns alone, so a rerun picks the same rows."""
    return F.pmod(F.xxhash64(*columns, F.lit(seed)), 1_000_000) / 1_000_000


def _known_days(lake: Lake, settings: Settings) -> DataFrame:
    # Under a supervisor's stolen account the supervisor is a victim, not an insider.
    answered = lake.read("labels").where("found AND user = insider").select("user", "day", "scenario")
    judged = _judged_days(lake, settings, has_answers=lake.has("labels") and not answered.isEmpty())
    known = answered.unionByName(judged) if judged else answered
    # A known scenario says more than a confirmation, and either outranks a benign verdict.
    attack = F.min(F.nullif("scenario", F.lit(0)))
    return known.groupBy("user", "day").agg(F.coalesce(attack, F.lit(0)).alias("scenario"))


def _judged_days(lake: Lake, settings: Settings, has_answers: bool) -> DataFrame | None:
    actions = lake.collect("actions")
    verdicts = actions[actions.action == "verdict"].sort_values("at").drop_duplicates("subject", keep="last")
    confirmed = verdicts.user[verdicts.value == "confirmed"].nunique()
    needed = max(settings.train.min_insiders, settings.train.folds)
    if verdicts.empty or (not has_answers and confirmed < needed):
        if confirmed:
            log.info("Analysts have confirmed %d insiders; verdicts become labels at %d", confirmed, needed)
        return None
    cases = lake.spark.createDataFrame(verdicts[["subject", "user", "first_day", "last_day", "value"]])
    return (
        lake.read("scores")
        .join(F.broadcast(cases), "user")
        .where("day BETWEEN first_day AND last_day")
        .withColumn("highest", F.max("score").over(Window.partitionBy("subject")))
        .where(F.col("score") >= CASE_DAY_SHARE * F.col("highest"))
        .select(
            "user",
            "day",
            F.when(F.col("value") == "confirmed", UNKNOWN_SCENARIO).otherwise(0).alias("scenario"),
        )
    )
