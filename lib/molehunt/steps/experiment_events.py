"""Brings single events to the driver: every attack, and a weighted sample of the rest."""

import logging

import numpy as np
import pandas as pd
from pyspark import StorageLevel
from pyspark.sql import functions as F

from molehunt.errors import InputError
from molehunt.features.describe import describe
from molehunt.features.events import DAY_SECONDS, add_behaviour, add_recent_past, stratum
from molehunt.learn.studies.ctgan_aerl import StudyPlan
from molehunt.settings import Settings
from molehunt.steps.examples import LABELLED_BY, uniform
from molehunt.steps.experiment import Source
from molehunt.steps.features import days_in, require_features
from molehunt.storage.lake import Lake

log = logging.getLogger(__name__)


def events(source: Source, plan: StudyPlan) -> dict[str, np.ndarray]:
    if source.path:
        raise InputError(
            "ctgan-aerl reads the lake: leave --data out, or give a file that --data-only wrote."
        )
    return as_arrays(*sample_events(source.lake(), source.settings, plan.benign_a_kind))


def as_arrays(facts: pd.DataFrame, behaviour: pd.DataFrame) -> dict[str, np.ndarray]:
    """People and machines become numbers, so that the page names nobody."""
    user, machine, person = (pd.factorize(facts[name].fillna(""))[0] for name in ("user", "pc", "person"))
    day, second = np.divmod(facts.second.to_numpy(), DAY_SECONDS)
    return {
        "identity": np.column_stack([user, machine, day - day.min(), second / 3600]).astype("float32"),
        "behaviour": behaviour.to_numpy("float32"),
        "source": facts.source.to_numpy(str),
        "scenario": facts.scenario.to_numpy(int),
        "person": person,
        "stands_for": facts.stands_for.to_numpy(float),
    }


def sample_events(lake: Lake, settings: Settings, benign_a_kind: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What each event is (source, user, pc, second, person, scenario, stands_for), and its behaviour."""
    require_features(lake, settings)
    answers = lake.read("labels").where("found").groupBy(*LABELLED_BY)
    answers_by_event = answers.agg(F.min("scenario").alias("scenario"), F.min("insider").alias("insider"))
    if answers_by_event.isEmpty():
        raise InputError("There are no labelled attacks to learn from: ingest with --answers first.")
    site, days = settings.site, days_in(lake.read("user_days"))
    log.info("Describing %d days of events", len(days))
    described = describe(
        lake.read("events"), lake.read("decoys"), site, site.holidays_between(days[0], days[-1])
    )
    every = (
        add_behaviour(described, site.categories)
        .select("source", "id", "user", "pc", "day", "second", "behaviour", stratum().alias("stratum"))
        .join(F.broadcast(answers_by_event), LABELLED_BY, "left")
        .persist(StorageLevel.DISK_ONLY)
    )
    is_benign = F.col("scenario").isNull()
    stands_for = F.when(is_benign, F.greatest(F.col("count") / benign_a_kind, F.lit(1))).otherwise(1)
    sample = (
        every.join(F.broadcast(every.where(is_benign).groupBy("stratum").count()), "stratum", "left")
        .withColumn("stands_for", stands_for)
        .where(uniform(0, "source", "id", "user", "second") * F.col("stands_for") < 1)
        # An attack under a stolen account is held out with the insider, not with the victim.
        .withColumns({"person": F.coalesce("insider", "user"), "scenario": F.coalesce("scenario", F.lit(0))})
    )
    facts = ["source", "user", "pc", "second", "person", "scenario", "stands_for"]
    try:
        table = add_recent_past(sample, lake.read("user_days")).select("id", *facts, "behaviour.*").toArrow()
    finally:
        every.unpersist()
    rows = table.sort_by([(name, "ascending") for name in ("user", "second", "source", "id")]).to_pandas()
    return rows[facts], rows.drop(columns=["id", *facts])
