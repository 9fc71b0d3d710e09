import numpy as np
import pytest

from molehunt.errors import InputError
from molehunt.learn.detect import make_detector
from molehunt.learn.robustness import ATTACKS, deepfool, fgsm

SETTINGS = {"steps": 300, "width": 24, "learning_rate": 0.01}


def make_rows(seed):
    """One feature separates the classes widely, on a large scale; twenty do so faintly; one is constant."""
    rng = np.random.default_rng(seed)
    y = rng.choice([0, 1, 3], 1500)
    side = np.array([0, 1, 0, -1])[y, None]
    wide, faint = 1000 * rng.normal(3 * side, 1), rng.normal(0.7 * side, 1, (len(y), 20))
    return np.hstack([wide, faint, np.ones_like(wide)]).astype("float32"), y


@pytest.fixture(scope="module")
def mlp():
    return make_detector("mlp", **SETTINGS).fit(*make_rows(0))


@pytest.fixture(scope="module")
def trees():
    return make_detector("trees", rounds=40).fit(*make_rows(0))


def moves(crafted, X):
    return np.abs(crafted - X)[:, :-1] / make_rows(0)[0].std(axis=0)[:-1]


def test_gradients_match_finite_differences(mlp):
    X = make_rows(1)[0][:200]
    mix, nudge = np.tile([1, -1, 0], (len(X), 1)), np.eye(X.shape[1])[0] * 2
    change = np.log(mlp.predict_proba(X + nudge) / mlp.predict_proba(X - nudge)) @ mix[0] / 4
    assert np.median(mlp.input_gradient(X, mix)[:, 0] / change) == pytest.approx(1, abs=0.01)


def test_fgsm_moves_every_feature_by_its_strength_and_beats_noise(mlp):
    X, y = make_rows(1)
    crafted = fgsm(mlp, X, y, 0.4)
    np.testing.assert_allclose(moves(crafted, X), 0.4, rtol=1e-3)
    noisy = X + (crafted - X) * np.random.default_rng(0).choice([-1, 1], X.shape)
    assert mlp.score(crafted, y) < 0.65 < 0.85 < mlp.score(noisy, y)


def test_deepfool_stops_just_past_the_boundary_and_leaves_errors_alone(mlp):
    X, y = make_rows(1)
    crafted, wrong = deepfool(mlp, X, y, 10), mlp.predict(X) != y
    assert mlp.score(crafted, y) < 0.02
    assert mlp.score(X + 0.7 * (crafted - X), y) > 0.85
    assert wrong.any()
    np.testing.assert_array_equal(crafted[wrong], X[wrong])


@pytest.mark.parametrize("attack", ATTACKS.values())
def test_an_attack_keeps_to_its_strength_and_carries_over_to_trees(attack, mlp, trees):
    X, y = make_rows(1)
    crafted = attack(mlp, X, y, 0.5)
    assert moves(crafted, X).max() == pytest.approx(0.5, rel=1e-3)
    assert (crafted[:, -1] == 1).all()
    assert trees.score(crafted, y) < trees.score(X, y) - 0.1


@pytest.mark.parametrize("attack", ATTACKS.values())
def test_odd_input(attack, mlp, trees):
    X, y = make_rows(1)
    np.testing.assert_array_equal(attack(mlp, X[:2], [2, 2], 1), X[:2])
    assert attack(mlp, X[:0], y[:0], 1).shape == X[:0].shape
    for arguments, cause in [
        ((trees, X, y, 1), "no gradients"),
        ((mlp, X, y, -1), "strength"),
        ((mlp, X, y[1:], 1), "one label a row"),
    ]:
        with pytest.raises(InputError, match=cause):
            attack(*arguments)


def test_adversarial_training_resists_a_white_box_attack(mlp):
    hardened = make_detector("mlp", adversarial=0.4, **SETTINGS).fit(*make_rows(0))
    X, y = make_rows(1)
    before, after = (detector.score(fgsm(detector, X, y, 0.4), y) for detector in (mlp, hardened))
    assert after > before + 0.1
    assert hardened.score(X, y) > 0.85
