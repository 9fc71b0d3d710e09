"""From members' log-odds to one probability: Platt scaling, which with several members is stacking."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

# Pulls the slopes towards a plain average, which decides when the classes are separable.
RIDGE = 1.0


@dataclass(frozen=True)
class Calibration:
    slopes: tuple[float, ...]
    intercept: float

    @classmethod
    def none(cls) -> "Calibration":
        return cls((1.0,), 0.0)

    def __call__(self, log_odds: np.ndarray) -> np.ndarray:
        return (log_odds * self.slopes).sum(axis=1) + self.intercept


def calibrate(log_odds: np.ndarray, is_attack: np.ndarray, weights: np.ndarray) -> Calibration:
    """Fits on held-out rows, a column a member. No slope is negative, so no member is read backwards."""
    members = log_odds.shape[1]
    inputs = np.column_stack([log_odds, np.ones(len(log_odds))])
    average = np.append(np.full(members, 1 / members), 0)
    ridge = np.append(np.full(members, RIDGE), 0)

    def loss_and_gradient(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logits, distance = inputs @ coefficients, coefficients - average
        loss = weights @ (np.logaddexp(0, logits) - is_attack * logits) + ridge @ distance**2
        return loss, (weights * (expit(logits) - is_attack)) @ inputs + 2 * ridge * distance

    bounds = [(1e-3, None)] * members + [(None, None)]
    *slopes, intercept = minimize(loss_and_gradient, average, jac=True, bounds=bounds).x.tolist()
    return Calibration(tuple(slopes), intercept)
