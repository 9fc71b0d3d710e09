"""Random noise: copies, each number moved by `strength` of its column's standard deviation."""

import numpy as np

from molehunt.learn.augment.base import Augmenter


class Noise(Augmenter):
    min_rows = 1

    def __init__(self, strength: float = 0.1, random_state: int | None = 0) -> None:
        self.strength = strength
        self.random_state = random_state

    def _train(self, rng: np.random.Generator) -> None:
        self._require_positive("strength")

    def _draw(self, label: int, n: int, rng: np.random.Generator) -> np.ndarray:
        return self.scale_.jitter(self.rows_[self.labels_ == label], n, self.strength, rng)
