"""`experiment spcagan-bnn` on saved arrays, so without Spark."""

import json
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.linear_model import LogisticRegression
from typer.testing import CliRunner

from molehunt.cli import app
from molehunt.learn.augment.noise import Noise
from molehunt.learn.studies.cells import Cells
from molehunt.learn.studies.spcagan_bnn import StudyPlan, run

HOSTILE = "<script>$x^$"
OWN_AUGMENTER, OWN_DETECTOR = f"{__name__}:Watched", f"{__name__}:WatchedClassifier"
PLAN = {
    "seeds": [0, 1],
    "features": "all",
    "folds": 2,
    "augmenters": ["none", "smote"],
    "detectors": ["sklearn.naive_bayes:GaussianNB"],
    "synthetic_rows": 20,
    "components": 2,
    "robustness": {"augmenters": []},
}


class Watched(Noise):
    seen: ClassVar[list] = []

    def fit(self, X, y, domain=None):
        self.seen.append(set(X[:, 0]))
        return super().fit(X, y, domain)


class WatchedClassifier(LogisticRegression):
    seen: ClassVar[list] = []

    def fit(self, X, y, sample_weight=None):
        self.taught_ = set(X[:, 0])
        return super().fit(X[:, 1:], y, sample_weight)

    def predict_proba(self, X):
        self.seen.append((self.taught_, set(X[:, 0])))
        return super().predict_proba(X[:, 1:])


@pytest.fixture(scope="module")
def arrays():
    """24 users of 20 days. Half attack on 4 days. The first column tells the users apart."""
    rng = np.random.default_rng(0)
    user, day = np.repeat(np.arange(24), 20), np.tile(np.arange(20), 24)
    scenario = np.where((user < 12) & (day < 4), user % 2 + 1, 0)
    signs = rng.normal(size=(len(user), 3)) + 7 * np.eye(3)[scenario]
    return {
        "features": np.column_stack([user + 0.123, signs]).astype("float32"),
        "columns": np.array(["who", "quiet", HOSTILE, "=loud"]),
        "user": user,
        "day": day,
        "scenario": scenario,
        "stands_for": np.ones(len(user)),
        "thinned": np.array(False),
    }


@pytest.fixture
def molehunt(arrays, tmp_path):
    np.savez(tmp_path / "data.npz", **arrays)
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump(PLAN))
    paths = {"--out": tmp_path, "--data": tmp_path / "data.npz", "--plan": tmp_path / "plan.yaml"}
    shared = [str(word) for pair in paths.items() for word in pair]
    return lambda *words: CliRunner().invoke(app, ["experiment", "spcagan-bnn", "--json", *shared, *words])


def test_it_writes_a_page_and_tables_and_a_rerun_computes_only_what_is_new(molehunt, tmp_path):
    first = json.loads(molehunt().stdout)
    folder = tmp_path / "spcagan-bnn"
    detection, summary = (pd.read_csv(folder / f"{name}.csv") for name in ("detection", "summary"))
    assert len(detection) == 4
    assert detection.F.min() > 0.8
    shown = summary[summary.table.str.startswith("Macro F") & (summary.row == "smote")]
    scores = detection.F[detection.augmenter == "smote"]
    assert shown[["mean", "deviation"]].to_numpy()[0] == pytest.approx([scores.mean(), scores.std()])
    ratios = pd.read_csv(folder / "fidelity.csv").groupby("augmenter").copy_ratio.mean()
    assert ratios[["copies", "other users' attacks"]].tolist() == pytest.approx([0, 1], abs=0.01)

    page = (folder / "index.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;$x^$" in page
    assert page.count('class="body drawing"') == 3
    assert '"=loud' not in (folder / "densities.csv").read_text()

    more = json.loads(molehunt("--seeds", "0,1,2").stdout)
    # Each new fold has one augmenter, two detectors and the reference rows.
    assert (first["computed now"], more["computed now"]) == (first["cells"], 8)


def test_own_methods_are_tuned_and_fitted_on_no_test_user(arrays):
    changes = {
        "seeds": 0,
        "augmenters": OWN_AUGMENTER,
        "detectors": OWN_DETECTOR,
        "trials": {OWN_AUGMENTER: 2, OWN_DETECTOR: 2},
        "spaces": {OWN_AUGMENTER: {"strength": {"log": [0.05, 0.5]}}, OWN_DETECTOR: {"C": {"log": [0.1, 9]}}},
    }
    plan = StudyPlan.load(overrides=[f"{key}={json.dumps(value)}" for key, value in (PLAN | changes).items()])
    with Cells(arrays) as cells:
        trials = run(cells, plan)["trials"]

    assert trials.groupby("method").trial.apply(list).to_dict() == {
        OWN_AUGMENTER: [1, 2, 1, 2],
        OWN_DETECTOR: [1, 2, 1, 2],
    }
    *searches, (_, first_tested), (_, second_tested) = WatchedClassifier.seen
    tested = [first_tested, second_tested]
    assert len(first_tested | second_tested) == 24
    assert (len(searches), len(Watched.seen)) == (4, 6)
    assert not any(taught & judged for taught, judged in WatchedClassifier.seen)
    # Cells alternate between the two folds.
    assert not any((taught | judged) & tested[i % 2] for i, (taught, judged) in enumerate(searches))
    assert not any(rows & tested[i % 2] for i, rows in enumerate(Watched.seen))


def test_strong_attacks_hide_attack_days(molehunt, tmp_path):
    result = molehunt(
        *("--seeds", "0", "--with", "augmenters=none", "--with", "detectors=mlp"),
        *("--with", "params.mlp={steps: 150, focus: 0.0}", "--with", "prevalence=0.1"),
        *("--with", "robustness={augmenters: none, strengths: [0.01, 5], training_strength: 0}"),
    )
    assert result.exit_code == 0, result.output
    rows = pd.read_csv(tmp_path / "spcagan-bnn/robustness.csv")
    assert len(rows) == 9
    assert rows.F[rows.strength < 1].min() > 0.9
    assert rows.F[(rows.strength == 5) & (rows.attack == "fgsm")].max() < 0.6


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--with", "fold=3"], "no key fold"),
        (["--with", "folds=13"], "12 insiders, too few"),
        (["--seeds", "one"], "seeds.0 cannot be 'one'"),
        (["--with", "detectors=svm"], "no detector called 'svm'"),
        (["--with", "detectors=nowhere:Mine"], "PYTHONPATH"),
        (["--with", "augmenters=sklearn.svm:SVC"], "is no augmenter"),
        (["--with", "params.smote.neighbours=0"], "neighbours=0"),
        (["--with", "trials.smoet=5"], "smoet"),
        (["--with", "robustness={augmenters: smoet, strengths: 0.5}"], "no method named smoet"),
        (["--with", "augmenters=oversample", "--with", "trials.oversample=5"], "nothing to tune"),
        (["--with", "trials.smote=2", "--with", "spaces.smote.k={log: [1, 2]}"], "no setting 'k'"),
        (["--with", "robustness={augmenters: smote, surrogate: trees}"], "no gradients"),
        (["--with", "features=paper"], "lacks the feature"),
        (["--with", "thin=true"], "not thinned"),
        (["--data", "absent.npz"], "Cannot read arrays"),
        (["--out", "s3://bucket/results"], "not a URI"),
    ],
)
def test_mistakes_get_a_sentence_before_any_work(molehunt, tmp_path, words, message):
    result = molehunt(*words)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (tmp_path / "spcagan-bnn/cells").exists()
