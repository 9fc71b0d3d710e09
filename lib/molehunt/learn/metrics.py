"""Detection figures at a stated prevalence, with intervals from resampling users."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from molehunt.learn.examples import Examples, at_prevalence

RESAMPLES = 200
FALSE_POSITIVE_RATES = {"0.1% FP": 0.001, "1% FP": 0.01}
RELIABILITY_EDGES = (0.001, 0.01, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95)


@dataclass(frozen=True)
class Predictions:
    """For each held-out row."""

    log_odds: np.ndarray  # These rank. Each split has its own calibration, which would reorder the pool.
    score: np.ndarray
    flagged: np.ndarray  # At a threshold that was chosen on other rows.
    uncertainty: np.ndarray


class Curve:
    """Weighted counts of attacks and of benign rows at or above each distinct score, highest first."""

    def __init__(self, rank: np.ndarray, attack_weights: np.ndarray, benign_weights: np.ndarray) -> None:
        self.found = np.bincount(rank, attack_weights).cumsum()
        self.false = np.bincount(rank, benign_weights).cumsum()
        self.recall = self.found / self.found[-1]
        self.false_rate = self.false / self.false[-1]
        self.precision = self.found / np.maximum(self.found + self.false, 1e-12)

    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision)

    def area(self) -> float:
        return float(np.trapezoid(np.append(0, self.recall), np.append(0, self.false_rate)))


def best_threshold(score: np.ndarray, is_attack: np.ndarray, weights: np.ndarray) -> float:
    """The score from which flagging gives the highest F1."""
    negated, rank = np.unique(-score, return_inverse=True)
    curve = Curve(rank, weights * is_attack, weights * ~is_attack)
    return float(-negated[np.argmax(curve.found / (curve.found + curve.false + curve.found[-1]))])


def assess(
    examples: Examples, held_out: Predictions, prevalence: float | None, budget: int
) -> dict[str, Any]:
    judge = _Judge(examples, held_out, prevalence, budget)
    users = judge.user.max() + 1
    draws = np.random.default_rng(0).multinomial(users, np.full(users, 1 / users), RESAMPLES)

    def with_intervals(attacks: np.ndarray) -> dict[str, dict[str, float | None]]:
        resampled = pd.DataFrame([judge.figures(attacks, copies) for copies in draws])
        return {
            name: {"value": _plain(value)}
            | {end: _plain(resampled[name].quantile(q)) for end, q in (("low", 0.025), ("high", 0.975))}
            for name, value in judge.figures(attacks, np.ones(users, int)).items()
        }

    is_attack, weights = examples.is_attack, examples.weights(prevalence)
    curve = Curve(judge.rank, weights * is_attack, weights * ~is_attack)
    steps = np.unique(np.searchsorted(curve.recall, np.linspace(0.01, 1, 100) - 1e-9))
    is_wrong = held_out.flagged != is_attack
    groups = {"right": ~is_wrong, "wrong": is_wrong, "attacks": is_attack}
    return {
        "overall": with_intervals(is_attack),
        "scenarios": {
            str(scenario): with_intervals(examples.scenario == scenario)
            for scenario in np.unique(examples.scenario[is_attack])
        },
        "precision_recall": np.column_stack([curve.recall, curve.precision])[steps].round(4).tolist(),
        "reliability": _reliability(held_out.score, is_attack, weights),
        "uncertainty": {
            name: _plain(held_out.uncertainty[rows].mean()) if rows.any() else None
            for name, rows in groups.items()
        },
    }


class _Judge:
    """Sorts once, so that a resample is only a change of weights."""

    def __init__(
        self, examples: Examples, held_out: Predictions, prevalence: float | None, budget: int
    ) -> None:
        self.examples, self.flagged, self.prevalence = examples, held_out.flagged, prevalence
        self.user = pd.factorize(examples.user)[0]
        self.rank = np.unique(-held_out.log_odds, return_inverse=True)[1]
        self.budget = f"{budget} a day"
        # Ties count against a row: all that score as high as it does must fit the budget.
        rows = pd.DataFrame({"day": examples.day, "rank": self.rank, "weight": examples.weights(prevalence)})
        ahead = rows.groupby(["day", "rank"]).weight.sum().groupby("day").cumsum()
        self.in_budget = rows.join(ahead.rename("ahead"), on=["day", "rank"]).ahead.to_numpy() <= budget

    def figures(self, attacks: np.ndarray, copies: np.ndarray) -> dict[str, float]:
        """`attacks` against all benign rows, with each user counted `copies` times."""
        is_attack = self.examples.is_attack
        weights = at_prevalence(self.examples.stands_for * copies[self.user], is_attack, self.prevalence)
        positive, negative = weights * attacks, weights * ~is_attack
        if not positive.any() or not negative.any():
            return {}
        curve = Curve(self.rank, positive, negative)
        hits = positive @ self.flagged
        figures = {
            "AP": curve.average_precision(),
            "AUC": curve.area(),
            "F1": 2 * hits / (hits + positive.sum() + negative @ self.flagged),
        }
        rows = np.flatnonzero(positive)
        caught = {
            name: curve.false_rate[self.rank[rows]] <= rate for name, rate in FALSE_POSITIVE_RATES.items()
        }
        caught[self.budget] = self.in_budget[rows]
        insiders, insider = np.unique(self.user[rows], return_inverse=True)
        for name, is_caught in caught.items():
            figures[f"Attack days at {name}"] = np.average(is_caught, weights=positive[rows])
            figures[f"Insiders at {name}"] = np.average(
                np.bincount(insider, is_caught) > 0, weights=copies[insiders]
            )
        day = self.examples.day[rows].astype(float)
        began, found = np.full((2, len(insiders)), np.inf)
        np.minimum.at(began, insider, day)
        np.minimum.at(found, insider, np.where(caught[self.budget], day, np.inf))
        delays = np.repeat(found - began, copies[insiders])
        delays = delays[np.isfinite(delays)]
        return figures | {"Days until found": float(delays.mean()) if len(delays) else np.nan}


def _reliability(score: np.ndarray, is_attack: np.ndarray, weights: np.ndarray) -> list[list[float]]:
    band = np.digitize(score, RELIABILITY_EDGES)
    return [
        [
            float(np.average(values[band == each], weights=weights[band == each]))
            for values in (score, is_attack)
        ]
        for each in np.unique(band)
    ]


def _plain(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 4)
