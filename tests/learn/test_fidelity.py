import numpy as np
import pytest

from molehunt.errors import InputError
from molehunt.learn.fidelity import MIN_COPY_RATIO, elbow, fidelity, pmf_error, spca


def draw(seed, sizes=(300, 60)):
    """Three hidden factors behind twelve columns, and a constant one."""
    rng, loadings = np.random.default_rng(seed), np.random.default_rng(0).normal(size=(3, 12))
    y = np.repeat([1, 2], sizes)
    factors = rng.normal(size=(len(y), 3)) + np.outer(y, [5, 0, 0])
    return np.column_stack([factors @ loadings + rng.normal(0, 0.3, (len(y), 12)), np.ones(len(y))]), y


def test_copies_look_perfect_but_fail_the_copy_check():
    scores = fidelity(*draw(1), *draw(1), held_out_X=draw(2)[0])
    assert scores["spca"] == pytest.approx(3)
    assert scores["similarity"] > 0.99
    assert (scores["pmf_error"], scores["exact_copies"]) == (0, 1)
    assert scores["copy_ratio"] < 1e-4


@pytest.mark.parametrize("held_out", [None, draw(2)[0]])
def test_new_rows_score_well_whatever_their_mix_of_classes(held_out):
    scores = fidelity(*draw(1), *draw(3, sizes=(400, 900)), held_out_X=held_out)
    assert scores["spca"] > 2.95
    assert scores["similarity"] > 0.95
    assert scores["pmf_error"] < 0.02
    assert scores["silhouette"] > 0.3
    assert MIN_COPY_RATIO < scores["copy_ratio"] == pytest.approx(1, abs=0.15)


def test_shuffled_columns_keep_their_pmfs_and_lose_the_rest():
    X, y = draw(1)
    scores = fidelity(X, y, np.random.default_rng(0).permuted(X, axis=0), y)
    assert scores["pmf_error"] == 0
    assert scores["spca"] < 1.5
    assert scores["similarity"] < 0.7


def test_a_collapsed_generator_scores_badly():
    X, y = draw(1)
    scores = fidelity(X, y, np.tile(X[0], (len(X), 1)), y)
    assert scores["spca"] == 0
    assert scores["similarity"] < 0.5


def test_spca_is_the_squared_cosine_between_directions():
    line = np.linspace(-1, 1, 9)[:, None]
    assert spca(line * [1, 0], line * [1, np.sqrt(3)], 1) == pytest.approx(0.25)


def test_pmf_error_of_a_small_table():
    real, synthetic = np.array([[0, 5], [0, 5], [1, 5], [1, 5]]), np.array([[0, 5], [0, 5], [0, 5], [1, 5]])
    assert pmf_error(real, synthetic) == 0.25


def test_every_category_has_its_own_bin():
    real = np.arange(100)[:, None]
    assert pmf_error(real, real // 2 * 2, categorical=[True]) == pytest.approx(0.01)


def test_the_elbow_counts_the_hidden_factors():
    assert elbow(np.random.default_rng(0).normal(size=(500, 12)) * ([5] * 4 + [1] * 8)) == 4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sizes", [(1, 0), (1, 1), (2, 1), (30, 1)])
def test_tiny_classes_are_measured_quietly(sizes):
    scores = fidelity(*draw(1, sizes), *draw(2, (5, 5)), held_out_X=np.empty((0, 13)))
    assert np.isfinite([scores["spca"], scores["similarity"], scores["pmf_error"]]).all()


def test_nothing_in_common_is_an_error():
    with pytest.raises(InputError, match="class in common"):
        fidelity(*draw(1, (5, 0)), *draw(1, (0, 5)))
