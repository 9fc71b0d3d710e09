"""The lake's labelled user-days, as the arrays that `experiment spcagan-bnn` studies."""

import numpy as np

from molehunt.catalog.features import feature_set
from molehunt.errors import InputError
from molehunt.learn.examples import UNKNOWN_SCENARIO
from molehunt.learn.studies.cells import Arrays
from molehunt.learn.studies.spcagan_bnn import StudyPlan
from molehunt.steps.evaluate import thinned_user_days
from molehunt.steps.examples import load_examples
from molehunt.steps.experiment import Source
from molehunt.steps.features import require_features


def user_days(source: Source, plan: StudyPlan) -> Arrays:
    if source.path:
        raise InputError(f"{source.path} is no .npz file from --data-only: give one, or a lake with --lake.")
    lake, settings = source.lake(), source.settings
    require_features(lake, settings)
    columns = list(dict.fromkeys(feature_set("default") + feature_set("paper")))
    rows = thinned_user_days(lake, settings) if plan.thin else lake.read("user_days")
    examples = load_examples(lake, settings, rows, columns)
    if not examples.insiders:
        raise InputError("There are no labelled attacks to study: ingest with --answers first.")
    is_verdict = examples.scenario == UNKNOWN_SCENARIO
    if (examples.is_attack & ~is_verdict).any():  # Beside scenarios, a confirmed case is of no known class.
        examples = examples.take(~is_verdict)
    return {
        "features": examples.features.to_numpy("float32"),
        "columns": np.array(columns),
        "user": np.unique(examples.user, return_inverse=True)[1],
        "day": examples.day.astype("datetime64[D]"),
        "scenario": examples.scenario,
        "stands_for": examples.stands_for,
        "thinned": np.array(plan.thin),
    }
