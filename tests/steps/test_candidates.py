import sys

import pytest

from molehunt.errors import InputError
from molehunt.settings import load_settings
from molehunt.steps.candidates import candidates


def test_settings_for_a_missing_extra_do_not_stop_training(monkeypatch):
    monkeypatch.setitem(sys.modules, "ctgan", None)
    settings = load_settings(overrides=["train.candidates=forest+ctgan", "augment.params.ctgan.epochs=5"])
    assert list(candidates(settings)) == ["forest"]


def test_settings_for_a_mistyped_augmenter_are_refused():
    with pytest.raises(InputError, match="no augmenter named 'ctgna'"):
        candidates(load_settings(overrides=["augment.params.ctgna.epochs=5"]))
