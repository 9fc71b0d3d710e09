"""AE-RL on NSL-KDD, the benchmark on which it was published. Every choice is made on the training file."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from molehunt.learn.studies.cells import Arrays, Cells, Result
from molehunt.learn.studies.games import (
    Rows,
    attack_figures,
    class_figures,
    confusion,
    confusion_tables,
    episodes_table,
    fit,
    game_record,
    judge,
    require_weights,
)
from molehunt.learn.studies.plan import Method, Names, Plan
from molehunt.learn.tuning import Trial, best_trial, search, trial_row

ARRAYS = (
    "train_features",
    "train_labels",
    "train_types",
    "test_features",
    "test_labels",
    "test_types",
    "classes",
)
# The log-odds of an attack from which a row may be flagged.
THRESHOLDS = np.arange(-12, 4.25, 0.25)


class StudyPlan(Plan):
    name = "nsl-kdd"

    detectors: Annotated[Names, Field(min_length=1)]
    folds: Annotated[int, Field(ge=2)]
    classes: dict[str, list[str]]


def run(cells: Cells, plan: StudyPlan) -> dict[str, pd.DataFrame]:
    data = cells.data
    chosen, trials, curves = [], [], []
    detectors = [plan.method("detector", name) for name in plan.detectors]
    require_weights(detectors)
    for detector in detectors:
        method, curve, tried = _choose(cells, detector, plan)
        chosen.append((method, THRESHOLDS[curve.argmax()]))
        trials += [{"detector": detector.name} | trial_row(trial) for trial in tried]
        curves.append(pd.DataFrame({"detector": detector.name, "threshold": THRESHOLDS, "accuracy": curve}))

    grid = [(method, threshold, seed) for method, threshold in chosen for seed in plan.seeds]
    results = cells.run(examine, [{"detector": method, "seed": seed} for method, _, seed in grid])
    truth, types, names = data["test_labels"], data["test_types"], data["classes"].tolist()
    is_new = ~np.isin(types, data["train_types"])
    runs, matrices, figures, by_type = [], [], [], []
    for (method, threshold, seed), result in zip(grid, results, strict=True):
        labels = {"detector": method.name, "seed": seed}
        guess, plain = (result["attack"] * (result["log_odds"] > cut) for cut in (threshold, 0))
        matrix = confusion(truth, guess, np.ones(len(truth)), len(names))
        runs.append((labels, result))
        matrices.append((labels, matrix))
        figures.append(
            labels
            | {"accuracy": np.mean(guess == truth)}
            | {
                name: values @ matrix.sum(axis=1) / len(truth)
                for name, values in class_figures(matrix).items()
            }
            | {f"binary {name}": value for name, value in attack_figures(matrix).items()}
            | {"threshold": threshold, "accuracy at even odds": np.mean(plain == truth)}
        )
        outcomes = pd.DataFrame({"type": types, "new": is_new, "right": guess == truth, "flagged": guess > 0})
        shares = outcomes.groupby(["new", "type"]).agg(
            rows=("right", "size"), right=("right", "mean"), flagged=("flagged", "mean")
        )
        by_type.append(shares.reset_index().assign(**labels))
    tables = {
        "results": pd.DataFrame(figures),
        "types": pd.concat(by_type),
        "trials": pd.DataFrame(trials),
        "thresholds": pd.concat(curves),
    }
    return tables | confusion_tables(matrices, names) | episodes_table(runs)


def validate(data: Arrays, detector: Method, fold: int, folds: int, seed: int) -> Result:
    """The weight of this fold's rows that each threshold gets right."""
    rows = _training_rows(data)
    held_out = hold_out(rows, folds, seed)[fold]
    exam = rows.take(held_out)
    attack, log_odds = judge(fit(detector.make(seed), rows.take(~held_out)), exam.features)
    weights = _exam_weights(rows, exam)
    right = [weights @ (attack * (log_odds > cut) == exam.labels) for cut in THRESHOLDS]
    return {"accuracy": np.array(right)}


def examine(data: Arrays, detector: Method, seed: int) -> Result:
    model = fit(detector.make(seed), _training_rows(data))
    attack, log_odds = judge(model, data["test_features"])
    return {"attack": attack, "log_odds": log_odds, "game": game_record(model)}


def hold_out(rows: Rows, folds: int, seed: int) -> list[np.ndarray]:
    """Each fold has a share of all rows, and every row of a share of each class's attack types.

    A detector meets new kinds of attack in use, and rows held out at random would hide how it does on them.
    """
    attacks = pd.DataFrame({"label": rows.labels, "type": rows.fine_labels})[rows.labels > 0]
    sizes = attacks.value_counts().sort_index(level="label", sort_remaining=False, kind="stable")
    types = sizes.index.get_level_values("type")
    drawn = np.random.default_rng(seed).integers(folds, size=len(rows.labels))
    return [(drawn == fold) | np.isin(rows.fine_labels, types[fold::folds]) for fold in range(folds)]


def _exam_weights(rows: Rows, exam: Rows) -> np.ndarray:
    """Half goes to benign rows. Attack types share the rest by the logarithm of their size, or one flood
    attack would decide everything."""
    types = pd.Series(exam.fine_labels)
    weights = types.map(
        np.log1p(pd.Series(rows.fine_labels).value_counts()) / types.value_counts()
    ).to_numpy()
    is_attack = (exam.labels > 0).astype(int)
    return weights / np.bincount(is_attack, weights)[is_attack] / 2


def _choose(cells: Cells, detector: Method, plan: StudyPlan) -> tuple[Method, np.ndarray, list[Trial]]:
    """The best settings, their validation accuracy at each threshold, and the trials. Seeds share these."""
    seed = plan.seeds[0]

    def objective(settings: dict[str, Any]) -> tuple[float, np.ndarray]:
        task = {"detector": detector.at(settings), "folds": plan.folds, "seed": seed}
        results = cells.run(validate, [task | {"fold": fold} for fold in range(plan.folds)])
        curve = np.mean([result["accuracy"] for result in results], axis=0)
        return 1 - curve.max(), curve

    defaults = detector.make().get_params()
    curve, trials = search(objective, detector.space, defaults, trials=detector.trials, seed=seed)
    assert curve is not None
    return detector.at(best_trial(trials)["params"]), curve, trials


def _training_rows(data: Arrays) -> Rows:
    labels = data["train_labels"]
    return Rows(data["train_features"], labels, data["train_types"], np.ones(len(labels)))
