"""`score`: the promoted model, applied in Spark's tasks."""

import logging
from collections.abc import Collection, Iterator
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pyspark import Broadcast
from pyspark.sql import Row
from pyspark.sql import functions as F

from molehunt.days import is_one_of
from molehunt.errors import InputError
from molehunt.settings import Settings
from molehunt.steps.alerts import update_alerts
from molehunt.steps.features import batch_by_day, require_features
from molehunt.steps.privacy import pseudonyms
from molehunt.steps.registry import tensors_of, usable_model
from molehunt.storage.lake import Lake
from molehunt.triage.risk import NOTABLE

log = logging.getLogger(__name__)

# Loading a neural model takes seconds, so a task should have plenty to do.
ROWS_A_TASK = 50_000
SCORED = (
    "user string, day date, batch bigint, score double, uncertainty double, scenario int, "
    "reasons array<string>, in_sample boolean"
)


def score(
    lake: Lake, settings: Settings, first: date | None = None, last: date | None = None
) -> dict[str, Any]:
    require_features(lake, settings)
    model = usable_model(lake, settings)
    if first or last:
        known = batch_by_day(lake, "user_days")
        days = [day for day in known if (first or date.min) <= day <= (last or date.max)]
        if not days:
            raise InputError(f"The lake has no day in that range: it covers {min(known)} to {max(known)}.")
    else:
        days = unscored_days(lake)
    return score_days(lake, settings, model, days)


def unscored_days(lake: Lake) -> list[date]:
    """Days with no scores, or whose features have changed since."""
    scored = batch_by_day(lake, "scores")
    return [day for day, batch in batch_by_day(lake, "user_days").items() if batch > scored.get(day, 0)]


def score_days(lake: Lake, settings: Settings, model: Row, days: Collection[date]) -> dict[str, Any]:
    pseudonyms(lake, settings)  # Alerts need the key, so a wrong one is refused before anything is written.
    count = 0
    if days:
        rows = lake.read("user_days").where(is_one_of(days))
        count = rows.count()
        log.info("Scoring %s user-days with model %s", f"{count:,}", model.id)
        saved = lake.spark.sparkContext.broadcast((model.settings, tensors_of(lake, model.id)))
        scores = rows.coalesce(count // ROWS_A_TASK + 1).mapInPandas(partial(_score_batches, saved), SCORED)
        lake.replace_days("scores", scores.withColumn("model", F.lit(model.id)), days)
    summary = {"model": model.id, "days scored": len(days), "user-days scored": count}
    return summary | update_alerts(lake, settings) if lake.has("scores") else summary


def _score_batches(saved: Broadcast, batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    from molehunt.features.reasons import reasons
    from molehunt.learn.attribution import attributions
    from molehunt.learn.model import Model

    model = Model.load(*saved.value)
    for batch in batches:
        scored = model.predict(batch)
        notable = batch[scored.score >= NOTABLE]
        explained = np.full(len(batch), None)
        for (position, effects), day in zip(
            attributions(model, notable).iterrows(), notable.to_dict("records"), strict=True
        ):
            explained[position] = reasons(day, effects.to_dict())
        yield pd.concat([batch[["user", "day", "batch"]], scored], axis=1).assign(
            reasons=[sentences or [] for sentences in explained], in_sample=batch.day <= model.trained_until
        )
