"""The model that needs no labels: how rare a day is in the two kinds of conduct where it is rarest.

One odd thing is everyday life in a large company. Two at once, such as odd hours and a drive, is not.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from molehunt.catalog.features import features
from molehunt.errors import InputError
from molehunt.learn.detect.base import Tensors, entropy

SIGNS_AT_ONCE = 2
# Some people always do a lot of something. That counts for less than a change, but ranks new users.
LEVEL_WEIGHT = 0.1
LEVELS = ("", "rank", "excess", "peer_z")
# A day as rare as this scores one half, and one ten times as common scores a hundredth.
EVEN_ODDS_SHARE = 0.003
STEEPNESS = 2
TAIL_STEPS = 200


class Rarity:
    def __init__(self, columns: Sequence[str]) -> None:
        self.columns = [name for name in columns if features()[name].measure.sign]
        if not self.columns:
            raise InputError("No chosen feature has a `sign`, so there is nothing to rank by without labels.")
        signs = pd.get_dummies([features()[name].measure.sign for name in self.columns]).to_numpy(float)
        signs *= [[LEVEL_WEIGHT if features()[name].suffix in LEVELS else 1] for name in self.columns]
        self._mean_by_sign = signs / signs.sum(axis=0)

    def fit(self, rows: pd.DataFrame, weights: np.ndarray) -> Self:
        self._tails = np.stack([_tail(rows[name].to_numpy(), weights) for name in self.columns])
        self._overall_tail = _tail(self._surprise(rows), weights)
        return self

    def judge(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Log-odds, on a scale like a trained model's, and their entropy."""
        surprise = self._surprise(rows)
        past_the_record = np.maximum(surprise - self._overall_tail[0, -1], 0)
        rarity = np.interp(surprise, *self._overall_tail) + np.log1p(past_the_record)
        log_odds = STEEPNESS * (rarity + np.log(EVEN_ODDS_SHARE))
        return log_odds, entropy(expit(np.column_stack([-log_odds, log_odds])))

    def to_tensors(self) -> Tensors:
        return {"tails": self._tails, "overall_tail": self._overall_tail}

    def load_tensors(self, tensors: Tensors) -> Self:
        self._tails, self._overall_tail = tensors["tails"], tensors["overall_tail"]
        return self

    def _surprise(self, rows: pd.DataFrame) -> np.ndarray:
        by_sign = np.zeros((len(rows), self._mean_by_sign.shape[1]))
        for name, tail, share in zip(self.columns, self._tails, self._mean_by_sign, strict=True):
            by_sign += np.outer(np.interp(rows[name], *tail) ** 2, share)
        # A root mean square, so that one very rare value outweighs many slightly odd ones.
        return np.sort(np.sqrt(by_sign))[:, -SIGNS_AT_ONCE:].sum(axis=1)


def _tail(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Points on the curve from a value to -log of the share of rows at or above it."""
    distinct, position = np.unique(values.astype(float), return_inverse=True)
    at_or_above = np.bincount(position, weights)[::-1].cumsum()[::-1]
    # One point past the highest value, so that something never seen before is rarer than everything.
    distinct = np.append(distinct, distinct[-1] + 1)
    surprise = np.log(at_or_above[0] / np.append(at_or_above, at_or_above[-1].clip(max=1) / 2))
    above = np.searchsorted(surprise, np.linspace(0, surprise[-1], TAIL_STEPS))
    # Both sides of each step, or a value that most rows share would be drawn as part of the climb after it.
    points = np.sort([*above, *above - 1]).clip(0, len(surprise) - 1)
    return np.stack([distinct[points], surprise[points]])
