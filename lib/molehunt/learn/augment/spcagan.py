"""SPCAGAN (Gayathri et al.): an ACGAN whose generator must also match the real principal subspace."""

import numpy as np
from sklearn.preprocessing import StandardScaler

from molehunt.learn.augment.acgan import ACGAN
from molehunt.learn.augment.gan import _f32
from molehunt.learn.fidelity import elbow, principal_axes
from molehunt.learn.loop import Tensor, keras, ops

# Eigenvalue gaps much smaller than this share of the total variance pass no gradient.
GAP_SOFTENING = 1e-3


def spca_of_covariance(directions: np.ndarray, covariance: Tensor) -> Tensor:
    """SPCA between the real `directions` (columns) and as many leading eigenvectors of `covariance`.

    The gradient of `eigh` is NaN where eigenvalues tie, as they do for constant columns. So the eigenvectors
    are taken without one, and get their first-order perturbation, with the gaps softened, in its place.
    """
    k = directions.shape[1]
    covariance = covariance / (ops.trace(covariance) + 1e-12)
    fixed = ops.stop_gradient(covariance)
    values, vectors = ops.eigh(fixed)
    top, rest = vectors[:, -k:], vectors[:, :-k]
    gaps = values[None, -k:] - values[:-k, None]
    coupling = ops.transpose(rest) @ ((covariance - fixed) @ top)
    top = top + rest @ (coupling * gaps / (ops.square(gaps) + GAP_SOFTENING**2))
    return ops.sum(ops.square(ops.matmul(directions.T, top)))


class SPCAGAN(ACGAN):
    def __init__(
        self,
        steps: int = 600,
        batch_size: int = 64,
        generator_lr: float = 1e-3,
        discriminator_lr: float = 2e-4,
        components: int | None = 3,
        spca_weight: float = 10.0,
        moment_weight: float = 10.0,
        memory: float = 0.9,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(steps, batch_size, generator_lr, discriminator_lr, random_state)
        self.components = components
        self.spca_weight = spca_weight
        self.moment_weight = moment_weight
        self.memory = memory

    def _build(self, rng: np.random.Generator) -> list[keras.Variable]:
        numbers = self.rows_[:, self.scale_.numeric]
        self.standard_ = StandardScaler().fit(numbers)
        real = self.standard_.transform(numbers)
        self.directions_ = _f32(principal_axes(real)[1][:, : self.components or elbow(real)])
        self.real_moments_ = _f32(real.T @ real / len(real))
        self.real_means_ = _f32(np.array([real[self.labels_ == c].mean(0) for c in range(len(self.learned_))]))
        self.moments_ = keras.Variable(self.real_moments_, trainable=False)
        self.means_ = keras.Variable(self.real_means_, trainable=False)
        return [*super()._build(rng), self.moments_, self.means_]

    def _remember(self, variable, batch):
        value = ops.convert_to_tensor(variable)
        variable.assign(self.memory * value + (1 - self.memory) * ops.stop_gradient(batch))
        return value + batch - ops.stop_gradient(batch)

    def _generator_loss(self, fake: Tensor, classes: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        loss, _ = super()._generator_loss(fake, classes)
        rows = (self._raw(fake[:, : len(self.scale_.mean)]) - _f32(self.standard_.mean_)) / _f32(self.standard_.scale_)
        shares = _f32(self.class_sizes_ / self.class_sizes_.sum())
        per_class = classes / _f32(self.class_chances_ * self.batch_size)
        weights = per_class @ shares[:, None]
        means = self._remember(self.means_, ops.transpose(per_class) @ rows)
        moments = self._remember(self.moments_, ops.transpose(rows * weights) @ rows)
        mean = ops.matmul(shares[None], means)
        spca = spca_of_covariance(self.directions_, moments - ops.transpose(mean) @ mean)
        gap = ops.sum(ops.square(moments - self.real_moments_)) / len(self.real_moments_)
        gap2 = ops.sum(_f32(self.class_chances_)[:, None] * ops.square(means - self.real_means_)) / 10
        return loss + self.spca_weight * (self.directions_.shape[1] - spca) + self.moment_weight * (gap + gap2), {"spca": spca, "gap": gap, "gap2": gap2}
