import numpy as np
import pandas as pd
import pytest

from molehunt.errors import InputError
from molehunt.learn.augment import is_available
from molehunt.learn.studies import ctgan_aerl, event_detectors, event_tables
from molehunt.learn.studies.cells import Cells
from molehunt.learn.studies.ctgan_aerl import StudyPlan, run
from molehunt.learn.studies.event_generators import imitate_identity
from molehunt.learn.studies.games import Rows
from molehunt.report.studies.ctgan_aerl import _verdict, page

CHEAP = ["detectors=[trees]", "augmenters=[none,mixture]", "paper.rows=300", "honest.rows=50"]
SEARCHED = ["paper.library.mixture.components=1", "paper.trials.mixture=2"]


@pytest.fixture(scope="module")
def data():
    """Nine of twelve people attack for a few days. Only two attacks are on files."""
    rng = np.random.default_rng(0)
    person, day = rng.integers(12, size=4000), rng.integers(60, size=4000)
    scenario = np.where((person < 9) & (abs(day - 6 * person - 5) < 3), person % 2 + 1, 0)
    source = rng.choice(["http", "logon"], 4000)
    source[np.flatnonzero(scenario)[:2]] = "file"
    behaviour = rng.normal(size=(4000, 3)) + 8 * (scenario[:, None] == [1, 2, 3])
    return {
        "identity": np.column_stack([person, person, day, rng.uniform(0, 24, 4000)]).astype("float32"),
        "behaviour": behaviour.astype("float32"),
        "source": source,
        "scenario": scenario,
        "person": person,
        "stands_for": np.where(scenario > 0, 1, 3.0),
    }


def study(data, *changes):
    plan = StudyPlan.load(True, None, [*CHEAP, *changes])
    with Cells(data) as cells:
        return run(cells, plan), plan


def test_both_protocols_find_plain_attacks_and_the_page_has_its_figures(data):
    tables, plan = study(data, *SEARCHED)
    assert (tables["honest"][["recall", "AP"]] > 0.8).all(axis=None)
    paper = tables["paper"].set_index("augmenter")
    assert paper.F1["mixture"] > 0.8
    assert paper["synthetic attacks"].to_list() == pytest.approx([0, 900 / (900 + 256)], abs=0.06)
    assert tables["trials"].query("trial == 1").params.str.contains(r"'components': 1\b").all()
    assert tables["generators"].groupby("source").copied.max().to_dict() == {"file": 2, "http": 0, "logon": 0}
    drawn = {section.title for section in page(tables, plan.model_dump()).sections if section.drawing}
    assert {"PMF error", "Real against synthetic PMFs", "Honest: confusion matrices"} <= drawn


def test_who_someone_is_helps_only_under_the_papers_protocol(data):
    noise = np.random.default_rng(1).normal(size=data["behaviour"].shape).astype("float32")
    tables, _ = study(data | {"behaviour": noise}, "augmenters=[mixture]")
    assert tables["paper"].F1.item() > 0.8
    assert tables["honest"].AUC.item() == pytest.approx(0.5, abs=0.1)


def test_nothing_is_fitted_on_the_people_who_are_tested(data, monkeypatch):
    plan = StudyPlan.load(True, None, [*CHEAP, "honest.trials.trees=2", "augmenters=[oversample]"])
    folds = ctgan_aerl._folds(data, plan)
    assert sorted(np.concatenate([people["tested"] for people in folds.values()])) == list(range(12))
    people = folds[0, 1]
    marked = np.column_stack([data["behaviour"], data["person"]]).astype("float32")
    seen, fit = set(), event_detectors.fit
    monkeypatch.setattr(
        event_detectors, "fit", lambda model, rows: seen.update(rows.features[:, -1]) or fit(model, rows)
    )
    with Cells(data | {"behaviour": marked}) as cells:
        ctgan_aerl._honestly(cells, plan, {(0, 1): people})
    assert seen == set(people["training"])
    assert not seen & {*people["tested"], *people["validating"]}


def test_synthetic_rows_leave_each_labels_weight_as_it_was():
    fine = np.array(["http0", "http1", "http1", "http1", "file1", "http1", "http1", "http1"])
    rows = Rows(np.zeros((8, 1)), np.array([0, *[1] * 7]), fine, np.array([50.0, *[1] * 7]))
    weights = event_detectors._sharing_weight(rows, np.array([True, True, True, False, True])).weights
    assert weights == pytest.approx([50, 0.7, 0.7, 1, 1, 0.2, 0.2, 0.2])


def test_the_papers_two_rates_give_a_tiny_f1_at_the_true_share():
    matrix = np.array([[799.0, 201], [69, 431]])
    row = event_tables.paper([({}, {"confusion": matrix, "real": matrix})], 0.000223).iloc[0]
    assert (row.F1, row["F1 on real events"]) == pytest.approx((0.7615, 0.00191), rel=0.01)


def test_too_few_insiders_are_refused(data):
    with pytest.raises(InputError, match="9 insiders, too few for 10 folds"):
        study(data, "honest.folds=10")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("trials.none=2", "no method named none"),
        ("paper.trials.ctgna=2", "no method named ctgna"),
        ("paper.library.ctgna.epochs=2", "no method named ctgna"),
        ("detectors=[trees, 'sklearn.neighbors:KNeighborsClassifier']", "cannot weigh rows"),
    ],
)
def test_a_mistake_in_the_plan_is_refused(data, change, message):
    with pytest.raises(InputError, match=message):
        study(data, change)


def test_a_range_of_another_kind_replaces_the_shipped_one():
    plan = StudyPlan.load(overrides=["spaces.ctgan.generator_lr={uniform: [0.1, 0.2]}"])
    assert plan.spaces["ctgan"]["generator_lr"] == {"uniform": [0.1, 0.2]}


@pytest.mark.slow
@pytest.mark.skipif(not is_available("ctgan"), reason="the ctgan extra is not installed")
def test_the_quick_preset_plays_the_game_in_worker_processes(data):
    plan = StudyPlan.load(True)
    with Cells(data, workers=2) as cells:
        tables = run(cells, plan)
    rewards = tables["episodes"].attacker_reward + tables["episodes"].defender_reward
    assert rewards.to_numpy() == pytest.approx(100)
    assert {"Rewards", "Losses"} <= {section.title for section in page(tables, plan.model_dump()).sections}


def test_copies_have_only_the_error_of_sampling(data):
    result = imitate_identity(data, "http", StudyPlan.load().method("augmenter", "oversample"), 10, 0)
    errors = pd.DataFrame(result["errors"]).set_index("rows")
    assert errors.error.iloc[-1] < 0.003 < errors.error.iloc[0]
    assert result["copy ratio"] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    ("gains", "verb"),
    [
        (
            [0.05, 0.1, 0.15],
            "is not clearly different from",
        ),  # 3.5 standard errors, where three seeds need 4.3
        ([0.07, 0.1, 0.13], "does better than"),
        ([-0.07, -0.1, -0.13], "does worse than"),
        ([0.3], "differs, on one seed, from"),
    ],
)
def test_few_seeds_need_a_wide_margin_to_claim_a_gain(gains, verb):
    runs = [(seed, *run) for seed, gain in enumerate(gains) for run in (("none", 0.5), ("smote", 0.5 + gain))]
    rows = pd.DataFrame(runs, columns=["seed", "augmenter", "F1"])
    assert f"smote {verb} no augmentation" in _verdict(rows, "trees")
