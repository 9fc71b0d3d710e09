"""Evasion attacks on a neural detector: FGSM and DeepFool.

Craft rows on a separately trained MLP for a transfer attack, or on the target for a white-box one.
`strength` is the most that any feature may move, in standard deviations of that detector's training features.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from molehunt.errors import InputError

if TYPE_CHECKING:
    from molehunt.learn.detect.neural import NeuralDetector

BISECTIONS = 6
TINY = 1e-300
MARGIN = 1e-3  # in log-odds: a step that only reached the boundary would leave the class to rounding


def fgsm(detector: "NeuralDetector", X: ArrayLike, y: ArrayLike, strength: float) -> np.ndarray:
    """Move every feature by `strength`, in the direction that makes the true class less likely."""
    rows, truth = _prepare(detector, X, y, strength)
    # The log-odds against the true class slope the same way as the loss, but don't vanish on confident rows.
    rivals = softmax(np.where(truth, -np.inf, _log_proba(detector, rows)), axis=1)
    slope = detector.input_gradient(rows, (rivals - truth) * truth.any(axis=1, keepdims=True))
    return rows + np.sign(slope) * detector.feature_std_ * np.float32(strength)


def deepfool(
    detector: "NeuralDetector",
    X: ArrayLike,
    y: ArrayLike,
    strength: float,
    steps: int = 20,
    overshoot: float = 0.02,
) -> np.ndarray:
    """Step each correctly classified row toward its nearest decision boundary, until it crosses."""
    rows, truth = _prepare(detector, X, y, strength)
    std = detector.feature_std_
    crafted, shift, active = rows.copy(), np.zeros_like(rows), np.arange(len(rows))
    for _ in range(steps):
        log_proba = _log_proba(detector, crafted[active])
        right = truth[active, log_proba.argmax(axis=1)]
        active = active[right]
        if not len(active):
            break
        step = _to_nearest_boundary(detector, crafted[active], log_proba[right], truth[active])
        shift[active] = np.clip(shift[active] + (1 + overshoot) * step, -strength, strength)
        crafted[active] = rows[active] + shift[active] * std

    # A straight step from a flat stretch can land far beyond the boundary, so bisect back toward it.
    fooled = np.flatnonzero(shift.any(axis=1) & ~_is_right(detector, crafted, truth))
    near, far = rows[fooled], crafted[fooled]
    for _ in range(BISECTIONS):
        middle = (near + far) / 2
        right = _is_right(detector, middle, truth[fooled])[:, None]
        near, far = np.where(right, middle, near), np.where(right, far, middle)
    shortest = (1 + overshoot) * (far - rows[fooled])
    crafted[fooled] = rows[fooled] + np.clip(shortest, -strength * std, strength * std)
    return crafted


ATTACKS = {"fgsm": fgsm, "deepfool": deepfool}


def _to_nearest_boundary(
    detector: "NeuralDetector", rows: np.ndarray, log_proba: np.ndarray, truth: np.ndarray
) -> np.ndarray:
    """The shortest step, in standard deviations, at which a rival class, linearised, draws level."""
    step, shortest = np.zeros(rows.shape), np.full(len(rows), np.inf)
    for offset in range(1, truth.shape[1]):
        contrast = np.roll(truth, offset, axis=1).astype(float) - truth
        slope = detector.input_gradient(rows, contrast).astype(float) * detector.feature_std_
        steepness = np.linalg.norm(slope, axis=1).clip(min=1e-12)
        distance = (MARGIN - (contrast * log_proba).sum(axis=1)) / steepness
        nearer = distance < shortest
        step[nearer], shortest[nearer] = (slope * (distance / steepness)[:, None])[nearer], distance[nearer]
    return step


def _is_right(detector: "NeuralDetector", rows: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return truth[np.arange(len(rows)), detector.predict_proba(rows).argmax(axis=1)]


def _log_proba(detector: "NeuralDetector", rows: np.ndarray) -> np.ndarray:
    return np.log(detector.predict_proba(rows) + TINY)


def _prepare(
    detector: "NeuralDetector", X: ArrayLike, y: ArrayLike, strength: float
) -> tuple[np.ndarray, np.ndarray]:
    """The rows, and their labels one-hot. A class that the detector never saw is all zeros, and stays put."""
    if not hasattr(detector, "input_gradient"):
        raise InputError(
            f"{type(detector).__name__} has no gradients: craft the attack on a neural detector."
        )
    if not 0 <= strength < np.inf:
        raise InputError(f"An attack can't have a strength of {strength}: give a number of 0 or more.")
    rows, labels = detector.check_rows(X), np.asarray(y)
    if labels.shape != (len(rows),):
        raise InputError(f"The labels don't match the {len(rows)} rows: give one label a row.")
    return rows, labels[:, None] == detector.classes_
