"""What the two AE-RL studies share: fitting on fine labels, the game's record, and confusion matrices."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.validation import has_fit_parameter

from molehunt.errors import InputError
from molehunt.learn.member import TINY
from molehunt.learn.studies.cells import Result
from molehunt.learn.studies.plan import Method

GAME_FIGURES = ("attacker_reward", "defender_reward", "attacker_loss", "defender_loss")


class Rows(NamedTuple):
    features: np.ndarray
    labels: np.ndarray  # 0 is benign.
    fine_labels: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(*(column[rows] for column in self))


def require_weights(detectors: Iterable[Method]) -> None:
    for detector in detectors:
        if not has_fit_parameter(detector.make(), "sample_weight"):
            raise InputError(f"{detector} cannot weigh rows: give its fit a sample_weight.")


def fit(detector: Any, rows: Rows) -> Any:
    """A detector that has an attacker gets the fine labels too."""
    extra = {"fine_labels": rows.fine_labels} if has_fit_parameter(detector, "fine_labels") else {}
    return detector.fit(rows.features, rows.labels, sample_weight=rows.weights, **extra)


def judge(detector: Any, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's likeliest kind of attack, and the log-odds that it is an attack of any kind."""
    chances = np.asarray(detector.predict_proba(features), float) + TINY
    attacks = chances[:, 1:]
    return detector.classes_[1:][attacks.argmax(axis=1)], np.log(attacks.sum(axis=1) / chances[:, 0])


def game_record(detector: Any) -> dict[str, list[float]]:
    """Rewards and losses by episode; nothing for a detector that plays no game."""
    history = getattr(detector, "history_", {})
    return {name: history[name].tolist() for name in GAME_FIGURES if name in history}


def confusion(truth: np.ndarray, guess: np.ndarray, weights: np.ndarray, classes: int) -> np.ndarray:
    return np.bincount(truth * classes + guess, weights, classes**2).reshape(classes, classes)


def class_figures(matrix: np.ndarray) -> dict[str, np.ndarray]:
    """Precision, recall and F1 of each class. They are 0 for a class that is never found."""
    right, true, guessed = np.diag(matrix), matrix.sum(axis=1), matrix.sum(axis=0)
    return {
        "F1": 2 * right / (true + guessed + TINY),
        "precision": right / (guessed + TINY),
        "recall": right / (true + TINY),
    }


def attack_figures(matrix: np.ndarray) -> dict[str, float]:
    """Attack against benign, whichever attack was named."""
    binary = np.add.reduceat(np.add.reduceat(matrix, [0, 1], axis=0), [0, 1], axis=1)
    figures = {name: float(values[1]) for name, values in class_figures(binary).items()}
    return figures | {"benign flagged": float(binary[0, 1] / (binary[0].sum() + TINY))}


def confusion_tables(
    matrices: Iterable[tuple[dict[str, Any], np.ndarray]], names: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """Each matrix comes with the labels of its run."""
    cells, classes = [], []
    for run, matrix in matrices:
        cells += [
            run | {"truth": names[truth], "guess": names[guess], "weight": weight}
            for (truth, guess), weight in np.ndenumerate(matrix)
        ]
        classes.append(pd.DataFrame(run | {"class": names} | class_figures(matrix)))
    return {"confusion": pd.DataFrame(cells), "classes": pd.concat(classes)}


def episodes_table(results: Iterable[tuple[dict[str, Any], Result]]) -> dict[str, pd.DataFrame]:
    games = [
        pd.DataFrame(run | result["game"]).assign(episode=lambda game: game.index + 1)
        for run, result in results
        if result["game"]
    ]
    return {"episodes": pd.concat(games)} if games else {}
