"""From log-odds to a probability at the true prevalence: Platt scaling."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

# Pulls the slope towards 1, which decides it when the classes are separable.
RIDGE = 1.0


class Calibration(NamedTuple):
    slope: float = 1.0
    intercept: float = 0.0

    def __call__(self, log_odds: np.ndarray) -> np.ndarray:
        return expit(self.slope * log_odds + self.intercept)


def calibrate(log_odds: np.ndarray, is_attack: np.ndarray, weights: np.ndarray) -> Calibration:
    """Fits on held-out rows. The slope stays positive, so the ranking never changes."""

    def loss_and_gradient(coefficients: np.ndarray) -> tuple[float, list[float]]:
        slope, intercept = coefficients
        logits = slope * log_odds + intercept
        errors = weights * (expit(logits) - is_attack)
        loss = weights @ (np.logaddexp(0, logits) - is_attack * logits) + RIDGE * (slope - 1) ** 2
        return loss, [errors @ log_odds + 2 * RIDGE * (slope - 1), errors.sum()]

    best = minimize(loss_and_gradient, Calibration(), jac=True, bounds=[(1e-3, None), (None, None)])
    return Calibration(*best.x.tolist())
