import numpy as np
import pytest

from molehunt.learn.augment import make_augmenter
from molehunt.learn.augment.spcagan import spca_of_covariance
from molehunt.learn.fidelity import principal_axes, spca
from molehunt.learn.loop import gradient, ops


def spca_and_gradient(real, fake):
    directions = principal_axes(real)[1][:, :2].astype("float32")

    def score(rows):
        centred = rows - ops.mean(rows, axis=0)
        return spca_of_covariance(directions, ops.transpose(centred) @ centred)

    fake = ops.convert_to_tensor(fake, "float32")
    return float(score(fake)), np.asarray(gradient(score, fake))


@pytest.fixture
def tables():
    rng = np.random.default_rng(0)
    return [rng.normal(size=(60, 6)) @ rng.normal(size=(6, 6)) for _ in range(2)]


def test_the_loss_has_the_value_and_the_slope_of_the_measure(tables):
    real, fake = tables
    value, slope = spca_and_gradient(real, fake)
    assert value == pytest.approx(spca(real, fake, 2), abs=1e-4)
    rise = spca(real, fake + 1e-3 * slope, 2) - spca(real, fake, 2)
    assert rise == pytest.approx(1e-3 * np.square(slope).sum(), rel=0.02)


@pytest.mark.parametrize("constant", [3, 6])
def test_the_gradient_is_tame_on_constant_columns(tables, constant):
    real, fake = tables
    fake[:, :constant] = 1
    assert np.abs(spca_and_gradient(real, fake)[1]).max() < 1


def test_the_spca_term_reaches_the_generator():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2)) @ rng.normal(size=(2, 20)) + rng.normal(0, 0.5, (200, 20))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    # With the statistics off and the discriminator frozen, only SPCA can tell the generator about the data.
    gan = make_augmenter(
        "spcagan", steps=75, batch_size=16, components=2, statistics_weight=0, discriminator_lr=1e-12
    ).fit(X, np.ones(200, int))
    assert spca(X, gan.sample({1: 1000})[0], 2) > 1.7
    assert [record["step"] for record in gan.history_] == [25, 50, 75]
    assert gan.history_[-1]["spca"] > 1.7
