"""How the analyst's queue does on a labelled lake: who reaches it, how soon, and how many cases are false.

python benchmarks/queue_replay.py LAKE               the promoted recipe, on users that it has not seen
python benchmarks/queue_replay.py LAKE OTHER_LAKE    the model promoted in another company's lake
python benchmarks/queue_replay.py LAKE unsupervised  the model that needs no labels
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit

from molehunt.catalog.features import feature_set
from molehunt.learn.contest import Contest
from molehunt.learn.examples import Examples
from molehunt.learn.model import Model, saved_recipe
from molehunt.learn.rarity import Rarity
from molehunt.learn.splits import by_user
from molehunt.settings import Settings, load_settings
from molehunt.steps.augment import Generators
from molehunt.steps.examples import load_examples
from molehunt.steps.registry import tensors_of, usable_model
from molehunt.storage.lake import Lake
from molehunt.storage.session import spark_session
from molehunt.triage.cases import build_cases
from molehunt.triage.decisions import Decisions
from molehunt.triage.risk import NOTABLE

# A case counts for an insider if it is open during their attack or opens this soon after.
GRACE = pd.Timedelta(days=7)


def scores_of(examples: Examples, lake: Lake, settings: Settings, model_from: str | None) -> np.ndarray:
    if model_from == "unsupervised":
        rarity = Rarity(feature_set("default")).fit(examples.features, examples.stands_for)
        return expit(rarity.judge(examples.features)[0])
    source = Lake(lake.spark, model_from) if model_from else lake
    stored = usable_model(source, settings)
    if model_from:
        return Model.load(stored.settings, tensors_of(source, stored.id)).predict(examples.features).score
    options = settings.train
    folds = by_user(examples, options.folds, options.seed)
    synthetic = Generators(lake, settings, examples).synthetic
    contest = Contest(examples, folds, synthetic, options.prevalence, options.seed)
    return contest.held_out(saved_recipe(stored.settings)).score


def replay(examples: Examples, scores: np.ndarray, settings: Settings) -> dict[str, float]:
    days = pd.DataFrame({"user": examples.user, "day": examples.day, "score": scores})
    notable = days[days.score >= NOTABLE]
    rows = notable.assign(day=notable.day.dt.date, scenario=None, uncertainty=None, reasons=None)
    today = days.day.max().date()
    cases = pd.DataFrame(
        {"user": case.user, "opened": pd.Timestamp(case.day), "ended": pd.Timestamp(case.last_day)}
        for case in build_cases(
            rows.to_dict("records"), Decisions([]), [], today, settings.alerts, lambda *parts: str(parts)
        )
    )
    attacks = days[examples.is_attack].groupby("user").day.agg(began="min", stopped="max")
    cases = cases.join(attacks, on="user")
    is_true = (cases.ended >= cases.began) & (cases.opened <= cases.stopped + GRACE)
    delay = (cases.opened - cases.began).dt.days.clip(lower=0)[is_true].groupby(cases.user).min()
    return {
        "insiders": len(attacks),
        "reach the queue": len(delay),
        "on their first attack day": int((delay == 0).sum()),
        "median days until then": delay.median(),
        "most days until then": delay.max(),
        "false cases": int((~is_true).sum()),
        "false cases a day": round((~is_true).sum() / ((days.day.max() - days.day.min()).days + 1), 2),
    }


def main(uri: str, model_from: str | None = None) -> None:
    settings = load_settings(overrides=["train.max_benign_rows=10000000"])
    lake = Lake(spark_session(settings.spark), uri)
    examples = load_examples(lake, settings, lake.read("user_days"), feature_set("default"))
    for name, value in replay(examples, scores_of(examples, lake, settings, model_from), settings).items():
        print(f"{name}: {value}")


if __name__ == "__main__":
    main(*sys.argv[1:])
