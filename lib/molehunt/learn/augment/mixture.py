"""A Gaussian mixture for each class."""

import numpy as np
from sklearn.mixture import GaussianMixture

from molehunt.learn.augment.base import Augmenter, draw_seed

# With fewer rows than this, a component would only memorise them.
ROWS_PER_COMPONENT = 20


class Mixture(Augmenter):
    def __init__(self, components: int = 5, ridge: float = 1e-3, random_state: int | None = 0) -> None:
        self.components = components
        self.ridge = ridge
        self.random_state = random_state

    def _train(self, rng: np.random.Generator) -> None:
        self._require_positive("components", "ridge")
        encoded = self.scale_.encode(self.rows_)
        self.mixtures_ = []
        for label in range(len(self.learned_)):
            rows = encoded[self.labels_ == label]
            components = np.clip(len(np.unique(rows, axis=0)) // ROWS_PER_COMPONENT, 1, self.components)
            mixture = GaussianMixture(components, reg_covar=self.ridge, random_state=draw_seed(rng))
            self.mixtures_.append(mixture.fit(rows))

    def _draw(self, label: int, n: int, rng: np.random.Generator) -> np.ndarray:
        rows, _ = self.mixtures_[label].set_params(random_state=draw_seed(rng)).sample(n)
        return self.scale_.decode(rng.permutation(rows))
