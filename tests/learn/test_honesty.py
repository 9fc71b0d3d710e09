"""Tests that would catch a leak, or a wrong figure."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from molehunt.errors import InputError
from molehunt.learn.attribution import attributions
from molehunt.learn.contest import Contest
from molehunt.learn.examples import Examples
from molehunt.learn.metrics import Predictions, assess
from molehunt.learn.model import Model
from molehunt.learn.recipe import Part
from molehunt.learn.splits import by_scenario, by_time, by_user

COLUMNS = ("usb_connects_z", "late_logons_z", "job_sites_z", "visits")
SMALL = {"trees": {"rounds": 40}, "forest": {"trees": 20}}
TREES, FOREST, RARITY = (Part.parse(name, SMALL, COLUMNS) for name in ("trees", "forest", "rarity"))


@pytest.fixture
def examples():
    rng = np.random.default_rng(0)
    user, day = np.divmod(np.arange(30 * 100), 100)
    scenario = np.where((user < 20) & (rng.random(len(user)) < 0.1), user % 2 + 1, 0)
    features = pd.DataFrame(rng.normal(size=(len(user), 4)).astype("float32"), columns=COLUMNS)
    features["usb_connects_z"] += np.float32(3) * (scenario > 0)
    features["late_logons_z"] += np.float32(3) * (scenario == 1)
    return Examples(
        features, user.astype(str), np.datetime64("2010-01-01") + day, scenario, np.ones(len(user))
    )


def contest(examples, splits, synthetic=None):
    return Contest(examples, splits, synthetic, prevalence=0.01, seed=0)


def test_shuffled_labels_give_chance(examples):
    shuffled = replace(examples, scenario=np.random.default_rng(1).permutation(examples.scenario))
    real, chance = (
        contest(rows, by_user(rows, 4, 0)).figures({"it": (TREES,)}, 10)["candidates"]["it"]["overall"]
        for rows in (examples, shuffled)
    )
    assert real["AUC"]["value"] > 0.95
    assert chance["AUC"]["low"] < 0.5 < chance["AUC"]["high"]
    assert chance["AP"]["value"] < 0.03


def test_no_later_row_or_label_reaches_anything_fitted_on_the_past(examples):
    """Detectors, the calibration and the threshold: rewriting half the test period moves none."""
    splits = by_time(examples)
    rewritten = splits[-1].test & (np.arange(len(examples.user)) % 2 == 0)
    features = examples.features.copy()
    features[rewritten] *= -50
    changed = replace(examples, features=features, scenario=np.where(splits[-1].test, 1, examples.scenario))
    before, after = (contest(rows, splits).held_out((TREES, FOREST, RARITY)) for rows in (examples, changed))
    untouched = ~rewritten[splits[-1].test]
    assert np.array_equal(before.score[untouched], after.score[untouched])
    assert np.array_equal(before.flagged[untouched], after.flagged[untouched])
    assert not np.array_equal(before.score, after.score)


def test_no_user_is_on_both_sides_and_each_is_tested_once(examples):
    for splits in (by_user(examples, 5, 0), by_scenario(examples, 0)):
        assert (sum(split.test.astype(int) for split in splits) == 1).all()
        assert all(not set(examples.user[split.train]) & set(examples.user[split.test]) for split in splits)
    assert all(set(examples.scenario[split.test]) == {0, 1, 2} for split in by_user(examples, 5, 0))
    assert [set(examples.scenario[split.train]) for split in by_scenario(examples, 0)] == [{0, 2}, {0, 1}]


def test_too_few_insiders_is_an_input_error(examples):
    with pytest.raises(InputError, match="20 insiders, too few for 25 folds"):
        by_user(examples, 25, 0)


def test_figures_agree_with_scikit_learn_at_the_stated_prevalence(examples):
    score = examples.features.usb_connects_z.round().to_numpy()  # With ties.
    figures = assess(examples, Predictions(score, score, score > 2, np.zeros(len(score))), 0.003, 10)[
        "overall"
    ]
    truth, weights = examples.is_attack, examples.weights(0.003)
    assert np.average(truth, weights=weights) == pytest.approx(0.003)
    for name, expected in {
        "AP": average_precision_score(truth, score, sample_weight=weights),
        "AUC": roc_auc_score(truth, score, sample_weight=weights),
        "F1": f1_score(truth, score > 2, sample_weight=weights),
    }.items():
        assert figures[name]["value"] == pytest.approx(expected, abs=1e-4)
        assert figures[name]["low"] < expected < figures[name]["high"]


def test_the_budget_and_the_delay_on_a_case_worked_by_hand():
    # A attacks on days 0 to 2 and tops the list only on day 2. B attacks on day 0 and never does.
    user, day = np.repeat(["A", "B", "C"], 3), np.datetime64("2010-01-01") + np.tile(range(3), 3)
    examples = Examples(
        pd.DataFrame(index=range(9)), user, day, np.array([1, 1, 1, 1, 0, 0, 0, 0, 0]), np.ones(9)
    )
    score = np.array([0.1, 0.5, 0.9, 0.2, 0.0, 0.0, 0.5, 0.5, 0.5])
    figures = assess(examples, Predictions(score, score, score > 0.8, np.zeros(9)), None, budget=1)["overall"]
    names = ["Attack days at 1 a day", "Insiders at 1 a day", "Days until found"]
    assert [figures[name]["value"] for name in names] == [0.25, 0.5, 2]


def test_probabilities_add_up_to_the_stated_prevalence(examples):
    held_out = contest(examples, by_user(examples, 4, 0)).held_out((TREES, FOREST))
    assert np.average(held_out.score, weights=examples.weights(0.01)) == pytest.approx(0.01, rel=0.2)


@pytest.mark.parametrize("recipe", [(TREES, FOREST), (RARITY,)], ids=["stack", "rarity"])
def test_a_stored_model_scores_a_row_the_same_in_any_company_and_says_why(examples, recipe):
    model = contest(examples, by_user(examples, 3, 0)).refit(recipe)
    loaded = Model.load(*model.save())
    together = model.predict(examples.features)
    assert loaded.predict(examples.features[7:8]).score[0] == together.score[7]
    assert roc_auc_score(examples.is_attack, together.score) > 0.9
    effects = attributions(loaded, examples.features[examples.scenario == 2])
    assert effects.mean().idxmax() == "usb_connects_z"
