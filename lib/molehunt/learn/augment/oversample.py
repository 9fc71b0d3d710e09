"""Random oversampling: plain copies, the yardstick for every other method."""

import numpy as np

from molehunt.learn.augment.base import Augmenter


class Oversample(Augmenter):
    min_rows = 1

    def _draw(self, label: int, n: int, rng: np.random.Generator) -> np.ndarray:
        # Every row is used once before any is used twice.
        rows = rng.permutation(self.rows_[self.labels_ == label])
        return rows[np.arange(n) % len(rows)]
