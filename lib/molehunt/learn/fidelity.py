"""How closely synthetic attacks resemble real ones, and whether they are mere copies."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, silhouette_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from molehunt.errors import InputError

PMF_BINS = 20
COMPARED_VARIANCES = 5
# The measures that compare pairs of rows use no more than this many.
MAX_ROWS = 4000
# The copy check is passed by rows at least this far from the real ones, relative to held-out rows.
MIN_COPY_RATIO = 0.5


def fidelity(
    real_X: ArrayLike,
    real_y: ArrayLike,
    synthetic_X: ArrayLike,
    synthetic_y: ArrayLike,
    *,
    held_out_X: ArrayLike | None = None,
    components: int | None = 3,
    categorical: ArrayLike | None = None,
) -> dict[str, float]:
    """Every measure, against the rows that the augmenter was fitted on. One that is undefined is NaN.

    Augmenters are asked for more of the rare classes, so the synthetic rows are first brought to the real mix
    of the classes that both have. Without `held_out_X`, each real row is held out from the others in turn.
    """
    real, real_y, synthetic, synthetic_y = _same_mix(
        np.asarray(real_X, float), np.asarray(real_y), np.asarray(synthetic_X, float), np.asarray(synthetic_y)
    )
    standardise = StandardScaler().fit(real).transform
    real_z, synthetic_z = standardise(real), standardise(synthetic)
    held_out = np.asarray([] if held_out_X is None else held_out_X, float)
    few = _at_most(MAX_ROWS, len(synthetic))
    terms = {
        "similarity_statistics": _correlation(rankdata(_statistics(real)), rankdata(_statistics(synthetic))),
        "similarity_associations": _correlation(*_associations(real_z, synthetic_z)),
        "similarity_columns": _sorted_column_correlation(real, synthetic),
        "similarity_classifiers": _classifier_agreement(real_z, real_y, synthetic_z[few], synthetic_y[few]),
        "similarity_variances": _variance_agreement(real_z, synthetic_z),
    }
    return {
        "spca": spca(real_z, synthetic_z, components or elbow(real_z)),
        "similarity": _mean([term for term in terms.values() if not np.isnan(term)]),
        "silhouette": _silhouette(synthetic_z[few], synthetic_y[few]),
        "pmf_error": pmf_error(real, synthetic, categorical=categorical),
        **copy_check(real_z, synthetic_z[few], standardise(held_out) if held_out.size else None),
        **terms,
    }


def principal_axes(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variances, largest first, and directions (as columns) along which the rows do vary."""
    centred = X - X.mean(axis=0)
    variances, directions = np.linalg.eigh(centred.T @ centred / len(X))
    kept = np.flatnonzero(variances > 1e-9 * max(variances[-1], 1e-9))[::-1]
    return variances[kept], directions[:, kept]


def elbow(X: np.ndarray) -> int:
    """The number of principal components before the bend in the first ten of the scree plot."""
    variances = principal_axes(X)[0][:10]
    if len(variances) < 3:
        return 1
    return max(int(np.argmax(np.linspace(variances[0], variances[-1], len(variances)) - variances)), 1)


def spca(real: np.ndarray, synthetic: np.ndarray, components: int) -> float:
    """Krzanowski's similarity of the two leading principal subspaces, from 0 to `components`."""
    L, M = (principal_axes(X)[1][:, :components] for X in (real, synthetic))
    return float(np.square(L.T @ M).sum())


def pmf_error(real: np.ndarray, synthetic: np.ndarray, *, categorical: ArrayLike | None = None) -> float:
    """The mean absolute error between the probability mass functions, over the columns that vary."""
    flags = np.zeros(real.shape[1], bool) if categorical is None else np.asarray(categorical, bool)
    errors = [
        np.abs(np.subtract(*column_pmfs(ours, theirs, flag)[1:])).mean()
        for ours, theirs, flag in zip(real.T, synthetic.T, flags, strict=True)
        if np.ptp(ours) > 0
    ]
    return _mean(errors or [0.0])


def column_pmfs(
    real: np.ndarray, synthetic: np.ndarray, categorical: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A column's levels (its real values, or quantiles if many), and each side's share nearest to each."""
    levels = np.unique(real)
    if len(levels) > PMF_BINS and not categorical:
        levels = np.unique(np.quantile(real, np.linspace(0, 1, PMF_BINS), method="nearest"))
    edges = (levels[1:] + levels[:-1]) / 2

    def shares(values: np.ndarray) -> np.ndarray:
        return np.bincount(edges.searchsorted(values), minlength=len(levels)) / len(values)

    return levels, shares(real), shares(synthetic)


def copy_check(real: np.ndarray, synthetic: np.ndarray, held_out: np.ndarray | None) -> dict[str, float]:
    """Median distances to the nearest real row. The ratio is 0 for copies, 1 for rows like unseen ones."""
    index = NearestNeighbors(n_neighbors=1).fit(real)
    distances = index.kneighbors(synthetic)[0]
    distance = float(np.median(distances))
    yardstick = (
        float(np.median(index.kneighbors(held_out)[0])) if held_out is not None or len(real) > 1 else np.nan
    )
    return {
        "copy_distance": distance,
        "held_out_distance": yardstick,
        "copy_ratio": distance / yardstick if yardstick > 1e-4 else np.nan,
        "exact_copies": float(np.mean(distances < 1e-4)),
    }


def _same_mix(
    real: np.ndarray, real_y: np.ndarray, synthetic: np.ndarray, synthetic_y: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Repeats synthetic rows until each class has its real share; drops some only if there are very many."""
    classes = np.intersect1d(real_y, synthetic_y)
    if not classes.size or real.shape[1:] != synthetic.shape[1:]:
        raise InputError(
            "Fidelity needs real and synthetic rows with the same columns and a class in common."
        )
    shared = np.isin(real_y, classes)
    groups = [(np.flatnonzero(synthetic_y == label), np.sum(real_y == label)) for label in classes]
    times = np.ceil(min(max(len(rows) / size for rows, size in groups), 5 * MAX_ROWS / shared.sum()))
    chosen = np.concatenate([np.resize(rows, int(times * size)) for rows, size in groups])
    return real[shared], real_y[shared], synthetic[chosen], synthetic_y[chosen]


def _at_most(limit: int, n: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(n)[:limit])


def _mean(values: list[float]) -> float:
    return float(np.mean(values)) if values else np.nan


def _correlation(real: np.ndarray, synthetic: np.ndarray) -> float:
    """Pearson's. Where the real side varies and the synthetic doesn't, that is a failure, and scores 0."""
    if real.size < 2 or np.ptp(real) == 0:
        return np.nan
    return float(np.corrcoef(real, synthetic)[0, 1]) if np.ptp(synthetic) > 0 else 0.0


def _one_minus_mape(real: np.ndarray, synthetic: np.ndarray) -> float:
    """Each error counts as 100% at most, since a real value may lie near zero."""
    return 1 - _mean(np.minimum(np.abs(real - synthetic) / np.maximum(np.abs(real), 1e-9), 1).tolist())


def _statistics(X: np.ndarray) -> np.ndarray:
    """Of the raw columns: standardised, the real means would all tie, and so would the deviations."""
    return np.concatenate([X.mean(axis=0), np.median(X, axis=0), X.std(axis=0), X.var(axis=0)]).round(9)


def _associations(real: np.ndarray, synthetic: np.ndarray) -> list[np.ndarray]:
    """The correlation of each pair of the columns that vary among real rows."""
    varying = np.ptp(real, axis=0) > 0
    pairs = np.triu_indices(varying.sum(), 1)
    scaled = (StandardScaler().fit_transform(X)[:, varying] for X in (real, synthetic))
    return [(Z.T @ Z / len(Z))[pairs] for Z in scaled]


def _sorted_column_correlation(real: np.ndarray, synthetic: np.ndarray) -> float:
    ranks = ((np.arange(len(real)) + 0.5) * len(synthetic) / len(real)).astype(int)
    columns = zip(np.sort(real, axis=0).T, np.sort(synthetic, axis=0)[ranks].T, strict=True)
    return _mean([_correlation(ours, theirs) for ours, theirs in columns if np.ptp(ours) > 0])


def _classifier_agreement(
    real: np.ndarray, real_y: np.ndarray, synthetic: np.ndarray, synthetic_y: np.ndarray
) -> float:
    """Classifiers taught by synthetic rows, against those taught by half of the real ones."""
    by_class = np.argsort(real_y, kind="stable")
    train, test = by_class[::2], by_class[1::2]
    alike = _at_most(len(train), len(synthetic))
    lessons = [(real[train], real_y[train]), (synthetic[alike], synthetic_y[alike])]
    if any(len(np.unique(y)) < 2 for _, y in lessons):
        return np.nan
    classifiers = [
        LogisticRegression(),
        DecisionTreeClassifier(random_state=0),
        RandomForestClassifier(30, random_state=0),
    ]
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        scores = [
            [
                f1_score(real_y[test], model.fit(X, y).predict(real[test]), average="weighted")
                for model in classifiers
            ]
            for X, y in lessons
        ]
    return _one_minus_mape(*np.array(scores))


def _variance_agreement(real: np.ndarray, synthetic: np.ndarray) -> float:
    ours, theirs = (principal_axes(X)[0][:COMPARED_VARIANCES] for X in (real, synthetic))
    theirs = np.pad(theirs, (0, COMPARED_VARIANCES), constant_values=1e-9)[: len(ours)]
    return _one_minus_mape(np.log(ours), np.log(theirs))


def _silhouette(X: np.ndarray, y: np.ndarray) -> float:
    return float(silhouette_score(X, y)) if 1 < len(np.unique(y)) < len(y) else np.nan
