from dataclasses import replace

import numpy as np
import pandas as pd

from molehunt.learn.examples import Examples
from molehunt.learn.recipe import Part
from molehunt.learn.splits import by_user
from molehunt.steps.augment import Generators


def test_a_folds_synthetic_attacks_owe_nothing_to_its_test_rows(lake, settings):
    user, day = np.divmod(np.arange(200), 20)
    counts = np.random.default_rng(0).poisson(4, (200, 2)).astype("float32")
    features = pd.DataFrame(counts, columns=["usb_connects", "visits"])
    examples = Examples(features, user.astype(str), day.astype("datetime64[D]"), day % 2, np.ones(200))
    fold, other_fold = by_user(examples, 2, seed=0)
    changed = replace(examples, features=features.mask(np.column_stack([fold.test] * 2), 1000))
    part = Part.parse("trees+smote", {}, list(features))

    before, after = (Generators(lake, settings, rows) for rows in (examples, changed))
    pd.testing.assert_frame_equal(before.synthetic(part, fold), after.synthetic(part, fold))
    assert after.synthetic(part, other_fold).visits.min() == 1000
