"""`evaluate`: figures on held-out rows, beside the control."""

import json
from collections.abc import Sequence
from fnmatch import fnmatch
from typing import Any
from uuid import uuid4

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from molehunt.catalog.features import feature_set
from molehunt.errors import InputError
from molehunt.report import evaluation_page
from molehunt.settings import Settings
from molehunt.steps.augment import Generators
from molehunt.steps.candidates import candidates, columns_of, references
from molehunt.steps.comparison import AS_INGESTED, HeldOut, compare, holding_out, training_digest
from molehunt.steps.examples import LABELLED_BY, load_examples, uniform
from molehunt.steps.export import writing_to
from molehunt.steps.features import daily_rows, days_in, feature_rows, require_features
from molehunt.steps.registry import stored_models
from molehunt.storage.files import Location
from molehunt.storage.lake import Lake

THINNED_SOURCES = ["http", "email"]
LEAST_KEPT, MOST_KEPT = 0.4, 0.9


def evaluate(
    lake: Lake,
    settings: Settings,
    split: HeldOut = "user",
    thin: bool = False,
    without: Sequence[str] = (),
) -> dict[str, Any]:
    kept = _features_without(settings, without) if without else None
    entrants = candidates(settings, kept)
    recipes = references(settings, kept) | entrants
    require_features(lake, settings)
    user_days = thinned_user_days(lake, settings) if thin else lake.read("user_days")
    examples = load_examples(lake, settings, user_days, columns_of(recipes.values()))
    if not examples.insiders:
        raise InputError("There are no labelled attacks to measure against: ingest with --answers first.")
    if split == "user":
        inputs = training_digest(settings, examples, recipes)
        if trained := next((model for model in stored_models(lake) if model.inputs == inputs), None):
            return json.loads(trained.metrics)

    data = ("thinned" if thin else AS_INGESTED) + (f", without {', '.join(without)}" if without else "")
    protocol = holding_out(split, examples, settings)
    return compare(Generators(lake, settings, examples), protocol, recipes, entrants, data)[1]


def place_for_page(lake: Lake, out: str) -> Location:
    """Tried before the evaluation, whose minutes a mistyped path would otherwise waste."""
    page, trial = Location(lake.spark, out), Location(lake.spark, f"{out}.{uuid4().hex}")
    if page.exists() and not page.is_file():
        raise InputError(f"{page} is a folder: give --out a file's name.")
    with writing_to(page):
        trial.write_bytes(b"")
        trial.delete()
    return page


def write_page(page: Location, metrics: dict[str, Any]) -> dict[str, str]:
    with writing_to(page):
        page.write_bytes(evaluation_page(metrics).encode())
    return {"page": str(page)}


def thinned_user_days(lake: Lake, settings: Settings) -> DataFrame:
    """Features from a random part of each day's benign web and mail events.

    CERT's generator gives a benign user the same volume every day, which gives attacks away.
    """
    seed = settings.train.seed
    attacks = lake.read("labels").select(*LABELLED_BY, F.lit(True).alias("attack")).distinct()
    share = LEAST_KEPT + (MOST_KEPT - LEAST_KEPT) * uniform(seed, "source", "user", "day")
    events = (
        lake.read("events")
        .join(F.broadcast(attacks), LABELLED_BY, "left")
        .where(
            F.col("attack") | ~F.col("source").isin(THINNED_SOURCES) | (uniform(seed, "id", "time") < share)
        )
    )
    days = days_in(lake.read("user_days"))
    return feature_rows(lake, daily_rows(lake, settings.site, events, days).cache(), days).cache()


def _features_without(settings: Settings, patterns: Sequence[str]) -> list[str]:
    names = feature_set(settings.train.features)
    kept = [name for name in names if not any(fnmatch(name, pattern) for pattern in patterns)]
    if len(kept) in (0, len(names)):
        raise InputError(
            f"--without matches {'no' if kept else 'every'} feature: try a pattern like '*_site*'."
        )
    return kept
