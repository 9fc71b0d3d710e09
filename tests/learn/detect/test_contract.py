"""What every detector promises."""

import copy
import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from molehunt.errors import InputError
from molehunt.learn.detect import DETECTORS, make_detector

BRIEF = {
    "steps": 150,
    "episodes": 4,
    "episode_steps": 50,
    "replay_steps": 20,
    "rounds": 100,
    "width": 24,
    "batch_size": 64,
    "learning_rate": 0.03,
}


@pytest.fixture(scope="module", params=DETECTORS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def fitted(name, user_days):
    known = make_detector(name).get_params()
    return make_detector(name, **{key: BRIEF[key] for key in BRIEF if key in known}).fit(*user_days(0))


def test_it_names_the_scenarios_of_new_rows(fitted, user_days):
    X, y = user_days(1)
    predicted = fitted.predict(X)
    assert fitted.classes_.tolist() == [0, 2, 5, 7]
    for label in (0, 2, 5):
        assert (predicted[y == label] == label).mean() > 0.8


def test_any_finite_row_gets_probabilities_and_an_uncertainty(fitted, user_days):
    X = np.vstack([user_days(1)[0], np.full(5, 1e36), np.full(5, -1e36)])
    proba, uncertainty = fitted.predict_with_uncertainty(X)
    assert proba.min() >= 0
    np.testing.assert_allclose(proba.sum(axis=1), np.ones(len(X)))
    assert uncertainty.shape == (len(X),)
    assert 0 <= uncertainty.min() < uncertainty.max() <= 1
    assert fitted.predict_proba(X[:0]).shape == (0, 4)


def test_a_row_scores_the_same_in_any_batch(fitted, user_days):
    X, _ = user_days(2, rows=2000)
    together = np.column_stack(fitted.predict_with_uncertainty(X))
    for rows in ([1999], np.arange(1500, 3, -7)):
        np.testing.assert_array_equal(
            np.column_stack(fitted.predict_with_uncertainty(X[rows])), together[rows]
        )


def test_a_feature_that_never_varied_moves_nothing(fitted, user_days):
    X, _ = user_days(1)
    np.testing.assert_array_equal(fitted.predict_proba(X + np.eye(5)[3] * 50), fitted.predict_proba(X))


def test_json_and_plain_arrays_restore_it(name, fitted, user_days, tmp_path):
    X, _ = user_days(1)
    np.savez(tmp_path / "model.npz", allow_pickle=False, **fitted.to_tensors())
    params = json.loads(json.dumps(fitted.get_params()))
    restored = make_detector(name, **params).load_tensors(dict(np.load(tmp_path / "model.npz")))
    assert restored.classes_.tolist() == fitted.classes_.tolist()
    np.testing.assert_equal(restored.predict_with_uncertainty(X), fitted.predict_with_uncertainty(X))


def test_a_copy_scores_the_same(fitted, user_days):
    X, _ = user_days(1)
    np.testing.assert_array_equal(copy.deepcopy(fitted).predict_proba(X), fitted.predict_proba(X))


def test_a_seeded_fit_repeats_and_rows_of_no_weight_play_no_part(fitted, user_days):
    X, y = user_days(0)
    again = clone(fitted).fit(np.vstack([X, X + 9]), [*y, *y + 1], np.repeat([1, 0], len(y)))
    np.testing.assert_equal(again.to_tensors(), fitted.to_tensors())


def test_it_refuses_what_it_cannot_score(fitted):
    with pytest.raises(InputError, match="fitted on 5 features but got 4"):
        fitted.predict(np.zeros((1, 4)))
    with pytest.raises(InputError, match="finite"):
        fitted.predict(np.full((1, 5), np.nan))
    with pytest.raises(NotFittedError):
        clone(fitted).predict(np.zeros((1, 5)))
    with pytest.raises(InputError, match="tensors don't fit"):
        clone(fitted).load_tensors(dict(list(fitted.to_tensors().items())[:-1]))


@pytest.mark.parametrize(
    ("y", "weights", "cause"),
    [
        ([0, 0, 0], None, "nothing to tell apart"),
        ([1, 2, 2], None, "nothing to tell apart"),
        ([0, 1, 1], [1, 0, 0], "nothing to tell apart"),
        ([0, 1], None, "don't match the 3 rows"),
        ([0, 1, 0.5], None, "whole numbers"),
        ([0, 1, np.inf], None, "whole numbers"),
        (["0", "1", "1"], None, "whole numbers"),
        ([0, 1, 1], [1, -1, 1], "negative or missing"),
    ],
)
def test_it_refuses_what_it_cannot_learn(name, y, weights, cause):
    with pytest.raises(InputError, match=cause):
        make_detector(name).fit(np.eye(3), y, weights)


def test_bad_names_and_settings_are_explained(name):
    with pytest.raises(InputError, match=f"no detector called 'svm'.*{name}"):
        make_detector("svm")
    with pytest.raises(InputError, match=r"no setting 'depth'.*random_state"):
        make_detector(name, depth=3)
    with pytest.raises(InputError, match="random_state=-1: it should be greater than or equal to 0"):
        make_detector(name, random_state=-1).fit(np.eye(2), [0, 1])


def test_trees_need_no_tensorflow():
    script = (
        "import sys; import molehunt.learn.robustness; from molehunt.learn.detect import make_detector;"
        "make_detector('trees').fit([[0], [1]], [0, 1]).predict([[1]]);"
        "assert not {'keras', 'tensorflow'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
