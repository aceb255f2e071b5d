"""Choosing the forest's settings by cross-validation, and measuring it beside two other methods."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri
from threadpoolctl import threadpool_limits

from pysepsis.risk.calibrator import Calibrator
from pysepsis.risk.forest import Binned, bootstrap, grow_forest
from pysepsis.risk.imputation import fit_imputer
from pysepsis.stats.auc import auc_limits, aucs, class_sizes, delong
from pysepsis.stats.calibration import calibration
from pysepsis.stats.validation import Design, Split, cross_validate

METHODS = ("random forest", "logistic regression", "gradient boosting")
_NODE_SIZES = (10_000, 3000, 1000, 300, 100, 30, 10)
_SIZES_TRIED = 5


class Grid(NamedTuple):
    """The settings to try. Node sizes fall."""

    imputations: tuple[str, ...]
    rules: tuple[str, ...]
    tries: tuple[int, ...]
    node_sizes: tuple[int, ...]

    @classmethod
    def of(cls, imputations: Sequence[str], rules: Sequence[str], x: np.ndarray) -> Grid:
        samples, inputs = x.shape
        ways = tuple(dict.fromkeys(imputations))[: None if np.isnan(x).any() else 1]
        root = math.isqrt(inputs)
        sizes = [size for size in _NODE_SIZES if size <= max(samples / 5, _NODE_SIZES[-1])]
        tries = sorted({root, min(2 * root, inputs)})
        return cls(ways, tuple(dict.fromkeys(rules)), tuple(tries), tuple(sizes[:_SIZES_TRIED]))


class Tuned(NamedTuple):
    """Each setting's cross-validated AUC, and each method's held-out performance."""

    settings: pd.DataFrame
    held_out: pd.DataFrame


class _Fold(NamedTuple):
    candidates: np.ndarray
    probabilities: np.ndarray


def tune(
    x: np.ndarray,
    design: Design,
    grid: Grid,
    *,
    trees: int,
    folds: int,
    repeats: int,
    compare: bool,
    seed: int,
) -> Tuned:
    """Imputation is fitted within each fold.

    The best cross-validated AUC is optimistic, having been chosen for being the best. So the forest's
    held-out figure uses, in each fold, the setting that its training rows prefer out of bag.
    """

    def fit_predict(split: Split) -> _Fold:
        gaps, truth = np.isnan(x), split.design.truth
        fills = [
            fit_imputer(x[split.train], split.seed, needed=gaps.any(axis=0) & (way == "bagged")).fill(x)
            for way in grid.imputations
        ]
        votes, filled = np.hstack([_votes(fill, ~gaps, split, grid, trees) for fill in fills]), fills[0]
        best = votes[:, aucs(truth, votes[split.train]).argmax()]
        methods = [Calibrator.fit(truth, best[split.train])(best[split.test])]
        if compare:
            methods += _comparators(filled[split.train], truth, filled[split.test], split.seed)
        return _Fold(votes[split.test], np.column_stack(methods))

    outputs = cross_validate(fit_predict, design, folds=folds, repeats=repeats, seed=seed, label="Tuning")
    areas = pd.DataFrame([aucs(design.truth[split.test], fold.candidates) for split, fold in outputs])
    settings = pd.DataFrame(product(*grid), columns=["imputation", "rule", "tries", "node_size"])
    settings = settings.assign(auc=areas.mean(), sd=areas.std())
    return Tuned(
        settings.assign(chosen=settings.index == settings["auc"].idxmax()), _held_out(outputs, design)
    )


def _votes(x: np.ndarray, measured: np.ndarray, split: Split, grid: Grid, trees: int) -> np.ndarray:
    """Rows by settings: out of bag for the training rows, and of all trees for the test rows."""
    rng, (truth, patient) = np.random.default_rng(split.seed), (split.design.truth, split.design.patient)
    binned = Binned.of(x[split.train], measured[split.train])
    counts = bootstrap(patient, truth, trees, rng)
    unseen = np.ones((trees, len(x)), bool)
    unseen[:, split.train] = counts == 0
    x = np.asfortranarray(x)
    forests = (
        grow_forest(binned, truth, counts, rng, rule=rule, tries=tries, node_size=grid.node_sizes[-1])
        for rule, tries in product(grid.rules, grid.tries)
    )
    return np.hstack([forest.predict_by_size(x, grid.node_sizes, unseen) for forest in forests])


def _comparators(train: np.ndarray, truth: np.ndarray, test: np.ndarray, seed: int) -> list[np.ndarray]:
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import QuantileTransformer

    # Normal scores spare the linear model the long tails of laboratory values.
    scores = QuantileTransformer(
        n_quantiles=min(len(train), 200), output_distribution="normal", random_state=seed
    )
    boosting = HistGradientBoostingClassifier(
        learning_rate=0.07,
        max_depth=3,
        min_samples_leaf=min(20, max(2, len(train) // 10)),
        l2_regularization=5,
        max_bins=63,
        early_stopping=False,
        random_state=seed,
    )
    models = [make_pipeline(scores, LogisticRegression(alpha=10, solver="newton-cholesky")), boosting]
    # OpenMP's limit is set thread by thread, so the one around the pool does not reach here.
    with threadpool_limits(1, user_api="openmp"):
        return [model.fit(train, truth).predict_proba(test)[:, 1] for model in models]


def _held_out(outputs: Sequence[tuple[Split, _Fold]], design: Design) -> pd.DataFrame:
    """Means over folds. The variance is that of one repeat, since the others reuse its patients."""
    repeats = outputs[-1][0].repeat + 1
    measured = [
        delong(design.truth[s.test], fold.probabilities, design.patient[s.test]) for s, fold in outputs
    ]
    area, covariance = (np.mean(part, axis=0) for part in zip(*measured, strict=True))
    covariance *= repeats / len(outputs)
    variance = covariance.diagonal()
    low, high = auc_limits(area, variance, *class_sizes(design.truth, design.patient), method="logit")
    half = ndtri(0.975) * np.sqrt(np.maximum(variance + variance[0] - 2 * covariance[0], 0))
    difference = np.append(np.nan, area[1:] - area[0])
    truth = np.concatenate([design.truth[split.test] for split, _ in outputs])
    pooled = np.vstack([fold.probabilities for _, fold in outputs])
    fits = pd.DataFrame([calibration(truth, column)["estimate"] for column in pooled.T])
    columns = {
        "auc": area,
        "ci_low": low,
        "ci_high": high,
        "difference": difference,
        "difference_low": difference - half,
        "difference_high": difference + half,
        "slope": fits["slope"].to_numpy(),
        "brier": fits["brier"].to_numpy(),
    }
    return pd.DataFrame(columns, pd.Index(METHODS[: len(area)], name="method"))
