"""What is particular to each method."""

import numpy as np
import pytest

from molehunt.learn.detect import make_detector
from molehunt.learn.detect.aerl import Dealer
from molehunt.learn.detect.base import TrainingSet
from molehunt.learn.detect.bnn import BayesianDense
from molehunt.learn.encoding import Encoding


@pytest.mark.parametrize(
    ("name", "params"), [("trees", {}), ("mlp", {"steps": 400, "width": 16, "swap_noise": 0})]
)
def test_probabilities_follow_the_weights_however_training_is_balanced(name, params):
    flag = np.repeat([0, 1, 0, 1], [900, 100, 100, 400])
    y = np.repeat([0, 1], [1000, 500])
    detector = make_detector(name, balance=1, **params).fit(flag[:, None], y, np.where(y, 0.5, 20))
    assert detector.predict_proba([[0], [1]])[:, 1] == pytest.approx([50 / 18050, 200 / 2200], rel=0.25)


def test_the_divergence_is_that_of_two_gaussians():
    layer = BayesianDense(1, 0.0, 2, np.random.default_rng(0))
    layer(np.zeros((1, 1, 8), "float32"))
    layer.mean.assign(np.full((8, 1), 0.3))
    layer.log_ratio.assign(np.full((8, 1), np.log(0.2 / 0.5)))
    assert float(layer.divergence()) == pytest.approx(8 * (np.log(0.5 / 0.2) + (0.2**2 + 0.3**2) / 0.5 - 0.5))


def test_fixed_draws_have_the_distribution_that_training_samples():
    layer = BayesianDense(1, 0.3, 4000, np.random.default_rng(0))
    row = np.array([[[1, -2, 3]]], "float32")
    layer(row)
    layer.log_ratio.assign(np.full((3, 1), -1))
    scored, trained = np.asarray(layer(row)), np.asarray(layer(row.repeat(4000, axis=1), training=True))
    assert scored.shape == (4000, 1, 1)
    assert (scored.mean(), scored.std()) == pytest.approx((trained.mean(), trained.std()), abs=0.08)


def test_the_kl_term_pulls_the_posterior_to_the_prior_and_widens_the_draws(user_days):
    X, y = user_days(0)
    settings = {"steps": 200, "width": 8, "learning_rate": 0.05, "dropout": 0, "swap_noise": 0}
    free, held = (
        make_detector("bnn", weight_decay=0, kl_weight=weight, **settings).fit(X, y) for weight in (0, 5)
    )
    for loose, tight in zip(free.posterior_, held.posterior_, strict=True):
        assert float(tight.divergence()) < float(loose.divergence()) / 3
    assert np.median(held.predict_with_uncertainty(X)[1]) > 2 * np.median(free.predict_with_uncertainty(X)[1])


@pytest.fixture(scope="module")
def contest():
    """Fine label "plain" is an attack that anyone could spot; "hidden" is rare and looks benign."""
    rng = np.random.default_rng(0)
    fine = np.repeat(["benign", "hidden", "plain"], [1000, 60, 200])
    X = np.column_stack([fine == "plain", rng.integers(2, size=len(fine))])
    agent = make_detector(
        "aerl", episodes=8, episode_steps=50, replay_steps=20, width=16, learning_rate=0.01, balance=0.3
    )
    return agent.fit(X, fine != "benign", fine_labels=fine)


def test_the_attacker_favours_the_label_that_fools_the_defender(contest):
    shares = contest.history_["label_shares"]
    _, hidden, plain = shares[-3:].mean(axis=0) / shares[0]
    assert hidden > 2
    assert plain < 1


def test_the_defender_wins_rewards_from_the_attacker(contest):
    history = contest.history_
    np.testing.assert_allclose(history["attacker_reward"] + history["defender_reward"], [50] * 8, rtol=1e-5)
    assert history["defender_reward"][0] == pytest.approx(25, abs=2)
    assert history["defender_reward"][-1] > 33
    assert history["attacker_loss"][-1] < history["attacker_loss"][0]


def test_the_dealer_draws_each_labels_rows_by_weight():
    fine = np.array([1, 0, 2, 0, 1])
    data = TrainingSet(np.zeros((5, 1)), fine, np.array([1, 30, 1e-6, 10, 1]), fine)
    deck, explored = Dealer(data, 1, np.random.default_rng(0)).deal((4000,))
    assert (fine[deck] == [0, 1, 2]).all()
    assert np.bincount(deck.ravel()) / 4000 == pytest.approx([0.5, 0.75, 1, 0.25, 0.5], abs=0.03)
    assert np.bincount(explored) / 4000 == pytest.approx([1 / 3] * 3, abs=0.03)


def test_the_encoding_emphasises_useful_features_and_silences_none(user_days):
    count, score, _, _, noise = make_detector("cnn", steps=1).fit(*user_days(0)).encoding_.emphasis
    assert min(count, score) > 3 * noise > 0.6


def test_a_count_that_is_mostly_zero_keeps_its_tail_apart():
    counts = np.concatenate([np.zeros(990), 2 ** np.arange(10)]).astype("float32")[:, None]
    ramps = np.asarray(
        Encoding.fit(counts, 3, np.ones(1)).ramps(np.array([[0], [1], [8], [64], [512]], "float32"))
    )
    assert np.diff(ramps, axis=0) == pytest.approx(np.eye(4), abs=1e-6)
