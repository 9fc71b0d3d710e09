"""The event study's results as tidy tables."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from molehunt.learn.examples import at_prevalence
from molehunt.learn.metrics import RESAMPLES
from molehunt.learn.studies.cells import Arrays, Result
from molehunt.learn.studies.games import attack_figures, confusion
from molehunt.learn.tuning import trial_row

LIBRARY, UNTUNED, TUNED = "library", "untuned", "tuned"

# Each result, after the labels of its run.
Runs = list[tuple[dict[str, Any], Result]]


def events(data: Arrays) -> pd.DataFrame:
    rows = pd.DataFrame({name: data[name] for name in ("source", "scenario", "stands_for")})
    return rows.groupby(["source", "scenario"]).stands_for.agg(sampled="size", events="sum").reset_index()


def fidelity(generated: Runs) -> dict[str, pd.DataFrame]:
    if not generated:
        return {}
    generators = [
        run | {name: result[name] for name in ("attacks", "copied", "copy ratio")} | result["errors"][-1]
        for run, result in generated
    ]
    trials = [
        run | trial_row(trial)
        for run, result in generated
        for trial in result["trials"]
        if run["settings"] == TUNED
    ]
    pmfs = [
        pd.DataFrame(run | {"column": column} | shares)
        for run, result in generated
        for column, shares in result["pmfs"].items()
    ]
    return {
        "generators": pd.DataFrame(generators),
        "pmf_errors": pd.DataFrame(run | errors for run, result in generated for errors in result["errors"]),
        "pmfs": pd.concat(pmfs),
    } | ({"trials": pd.DataFrame(trials)} if trials else {})


def paper(runs: Runs, prevalence: float) -> pd.DataFrame:
    return pd.DataFrame(
        run
        | attack_figures(result["confusion"])
        | {
            "synthetic attacks": 1 - result["real"][1:].sum() / result["confusion"][1:].sum(),
            "F1 on real events": attack_figures(_at(prevalence, result["real"]))["F1"],
        }
        for run, result in runs
    )


def honest(
    runs: Runs, prevalence: float, classes: int
) -> tuple[list[tuple[dict[str, Any], np.ndarray]], dict[str, pd.DataFrame]]:
    """Pools each seed's folds. Returns their confusion matrices, and the tables."""
    groups = defaultdict(list)
    for run, result in runs:
        groups[tuple((name, label) for name, label in run.items() if name != "fold")].append(result)
    matrices, figures, found = [], [], []
    for labels, results in groups.items():
        run, outcomes = dict(labels), pd.concat(pd.DataFrame(result["outcomes"]) for result in results)
        by_person = np.array(
            [confusion(own.truth, own.guess, own.events, classes) for _, own in outcomes.groupby("person")]
        )
        matrix = _at(prevalence, by_person.sum(axis=0))
        insiders = by_person[by_person[:, 1:].any(axis=(1, 2))]
        expected = sum(result["attacks expected"] for result in results)
        matrices.append((run, matrix))
        figures.append(
            run
            | attack_figures(matrix)
            | _interval(by_person, prevalence)
            | {name: np.mean([result[name] for result in results]) for name in ("AP", "AUC")}
            | {
                "insiders found": insiders[:, 1:, 1:].any(axis=(1, 2)).mean(),
                "expected / seen": expected / matrix[1:].sum(),
                "false alarms sampled": outcomes.sampled[(outcomes.truth == 0) & (outcomes.guess > 0)].sum(),
            }
        )
        flagged = outcomes.assign(flagged=outcomes.events * (outcomes.guess > 0), scenario=outcomes.truth)
        counts = flagged.groupby(["source", "scenario"])[["events", "flagged"]].sum()
        found.append(counts.reset_index().assign(**run))
    return matrices, {"honest": pd.DataFrame(figures), "found": pd.concat(found)}


def _interval(by_person: np.ndarray, prevalence: float) -> dict[str, float]:
    """95% of the F1s of people drawn again with replacement."""
    people = len(by_person)
    draws = np.random.default_rng(0).multinomial(people, np.full(people, 1 / people), RESAMPLES)
    scores = [attack_figures(_at(prevalence, matrix))["F1"] for matrix in np.tensordot(draws, by_person, 1)]
    return dict(zip(("F1 low", "F1 high"), np.quantile(scores, [0.025, 0.975]), strict=True))


def _at(prevalence: float, matrix: np.ndarray) -> np.ndarray:
    return at_prevalence(matrix, np.indices(matrix.shape)[0] > 0, prevalence)
