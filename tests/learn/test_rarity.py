import numpy as np
import pandas as pd
import pytest

from molehunt.learn.rarity import Rarity, _tail


def test_a_value_that_most_rows_share_is_not_rare():
    values = np.concatenate([np.linspace(-9, -1, 30), np.zeros(9_000), np.linspace(0.1, 9, 970)])
    surprise = np.interp([0, 0.1, 9], *_tail(values, np.ones(len(values))))
    assert surprise == pytest.approx(-np.log([0.997, 0.097, 0.0001]), abs=0.01)


def test_two_odd_things_outrank_one_and_the_unheard_of_outranks_both():
    columns = ["usb_connects_z", "late_logons_z", "uploads_z"]
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(5_000, 3)), columns=columns)
    days = pd.DataFrame([[0, 0, 0], [3, 0, 0], [2.5, 2.5, 0], [50, 50, 0]], columns=columns)
    log_odds, _ = Rarity(columns).fit(rows, np.ones(len(rows))).judge(days)
    assert (np.diff(log_odds) > 0).all()
