"""Labelled user-days, on the driver."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

# An analyst confirms an attack without saying which scenario it was.
UNKNOWN_SCENARIO = 100


@dataclass(frozen=True)
class Examples:
    features: pd.DataFrame
    user: np.ndarray
    day: np.ndarray
    scenario: np.ndarray  # 0 is benign
    stands_for: np.ndarray  # Benign rows may be a sample.

    @property
    def is_attack(self) -> np.ndarray:
        return self.scenario > 0

    @property
    def insiders(self) -> int:
        return len(set(self.user[self.is_attack]))

    def take(self, rows: np.ndarray) -> "Examples":
        columns = (self.user, self.day, self.scenario, self.stands_for)
        return Examples(self.features[rows], *(column[rows] for column in columns))

    def only(self, columns: Sequence[str]) -> "Examples":
        return replace(self, features=self.features[list(columns)])

    def weights(self, prevalence: float | None) -> np.ndarray:
        return at_prevalence(self.stands_for, self.is_attack, prevalence)

    def digest(self) -> str:
        content = self.features.assign(
            user=self.user, day=self.day, scenario=self.scenario, stands_for=self.stands_for
        )
        return hashlib.sha256(pd.util.hash_pandas_object(content, index=False).to_numpy()).hexdigest()


def at_prevalence(weights: np.ndarray, is_attack: np.ndarray, prevalence: float | None) -> np.ndarray:
    """Scales the benign weights until attacks are that share of the whole. None keeps the data's own."""
    attacks, benign = weights[is_attack].sum(), weights[~is_attack].sum()
    if prevalence is None or not attacks or not benign:
        return weights
    return np.where(is_attack, weights, weights * attacks * (1 / prevalence - 1) / benign)
