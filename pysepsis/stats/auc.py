"""The area under the ROC curve, its DeLong and Obuchowski variances, and the curve itself.

``truth`` is a boolean vector, true for cases. ``scores`` is one vector, or a matrix of samples by
scores, without NaN. A higher score means case, and a tie counts a half. ``patient`` labels the
samples that come from one person.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtri, stdtrit

# Below these counts the coverage of an interval strays from 93 to 97% (benchmarks/roc_coverage.py).
_FEWEST_PATIENTS = {"delong": 40, "logit": 30}
_FEWEST_MISRANKED = {"delong": 10, "logit": 4}
_VALUES_IN_CACHE = 2**15
_SAMPLED, _MOST_DISTINCT = 1000, 0.98


class AucInterval(NamedTuple):
    """An AUC with its standard error and confidence limits."""

    auc: float
    se: float
    low: float
    high: float
    approximate: bool


class RocPoints(NamedTuple):
    """A curve from (0, 0) to (1, 1). A sample is called a case when its score exceeds threshold."""

    threshold: np.ndarray
    sensitivity: np.ndarray
    specificity: np.ndarray


def placements(truth: ArrayLike, scores: ArrayLike) -> np.ndarray:
    """For each sample and score, the share of the other class that it is rightly ranked against."""
    is_case, values = np.asarray(truth, bool), np.asarray(scores, float)
    if is_case.all() or not is_case.any():
        return np.full(values.shape, np.nan)
    rows = values.reshape(len(is_case), -1).T
    placed, step = np.empty(rows.shape), max(1, _VALUES_IN_CACHE // len(is_case))
    for start in range(0, len(rows), step):
        block = np.ascontiguousarray(rows[start : start + step])
        place = _place_by_counting if step == 1 and _repeats_often(block[0]) else _place
        place(is_case, block, placed[start : start + step].ravel())
    return placed.T.reshape(values.shape)


def _repeats_often(values: np.ndarray) -> bool:
    sample = values[:: len(values) // _SAMPLED]
    return len(np.unique(sample)) < _MOST_DISTINCT * len(sample)


def _place_by_counting(is_case: np.ndarray, row: np.ndarray, placed: np.ndarray) -> None:
    """For one long score with few distinct values, so that only those need sorting."""
    cells, distinct = pd.factorize(row.ravel(), use_na_sentinel=False, size_hint=_VALUES_IN_CACHE // 2)
    cells *= 2
    cells += is_case
    order, shares = distinct.argsort(), np.empty((len(distinct), 2))
    controls, cases = (np.bincount(cells, minlength=shares.size).reshape(-1, 2).take(order, axis=0)).T
    shares[order, 0] = 1 - (cases.cumsum() - cases / 2) / cases.sum()
    shares[order, 1] = (controls.cumsum() - controls / 2) / controls.sum()
    shares.take(cells, out=placed, mode="clip")


def _place(is_case: np.ndarray, rows: np.ndarray, placed: np.ndarray) -> None:
    n, n_case = len(is_case), np.count_nonzero(is_case)
    order = rows.argsort(axis=1)
    sorted_case = is_case.take(order)
    row_starts = np.arange(0, rows.size, n)[:, None]
    order += row_starts
    ranked = rows.take(order)
    opens_tie = np.ones(rows.shape, bool)
    np.not_equal(ranked[:, 1:], ranked[:, :-1], out=opens_tie[:, 1:])
    starts = None if opens_tie.all() else np.flatnonzero(opens_tie)

    for members, own in ((sorted_case, n_case), (~sorted_case, n - n_case)):
        at, others = np.flatnonzero(members), n - own
        # A position among all samples, less that within the class, counts the other class below it.
        if starts is None:
            below = (at.reshape(-1, own) - (row_starts + np.arange(own))).ravel()
        else:
            edges = np.append(starts, rows.size)
            within = np.append(0, np.add.reduceat(members.ravel(), starts, dtype=np.int32).cumsum())
            before = edges - within
            below = ((before[:-1] + before[1:]) / 2 - starts // n * others).repeat(np.diff(within))
        placed[order.take(at)] = (below if members is sorted_case else others - below) / others


def aucs(truth: ArrayLike, scores: ArrayLike) -> np.ndarray:
    """The AUC of each column of a matrix of scores."""
    is_case = np.asarray(truth, bool)
    return placements(is_case, scores)[is_case].mean(axis=0)


def auc(truth: ArrayLike, score: ArrayLike) -> float:
    """The chance that a case outscores a control; NaN when a class is absent."""
    is_case, values = np.asarray(truth, bool), np.asarray(score, float)
    cases, controls = np.sort(values[is_case]), np.sort(values[~is_case])
    if not len(cases) or not len(controls):
        return float("nan")
    wins = controls.searchsorted(cases, "left").sum() + controls.searchsorted(cases, "right").sum()
    return float(wins / (2 * len(cases) * len(controls)))


def class_sizes(truth: ArrayLike, patient: ArrayLike | None = None) -> tuple[int, int]:
    """How many patients give a case, and how many a control."""
    is_case = np.asarray(truth, bool)
    if patient is None:
        return (cases := int(np.count_nonzero(is_case))), len(is_case) - cases
    ids = np.asarray(patient)
    return len(pd.unique(ids[is_case])), len(pd.unique(ids[~is_case]))


def covariance_root(truth: ArrayLike, influence: np.ndarray, patient: ArrayLike | None = None) -> np.ndarray:
    """R such that RᵀR is the covariance of statistics, from each sample's share of their errors.

    With the influences of AUCs this is DeLong et al. (1988) or, given patients, Obuchowski (1997).
    It is NaN when a class has only one patient.
    """
    is_case = np.asarray(truth, bool)
    n_case, n_control = class_sizes(is_case, patient)
    if min(n_case, n_control) < 2:
        return np.full((1, influence.shape[1]), np.nan)
    factors = np.sqrt([n_control / (n_control - 1), n_case / (n_case - 1)])
    if patient is None:
        return influence * factors.take(is_case)[:, None]
    ids, codes = np.unique(np.asarray(patient), return_inverse=True)
    totals = np.zeros((2, len(ids), influence.shape[1]))
    np.add.at(totals, (is_case.astype(int), codes), influence)
    controls, cases = totals
    # The Cholesky factor of Obuchowski's weights on a patient's two totals and on their product.
    shared = len(ids) / (len(ids) - 1) / factors[1]
    own = np.sqrt(max(factors[0] ** 2 - shared**2, 0))
    return np.vstack([factors[1] * cases + shared * controls, own * controls])


def auc_influence(truth: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The k AUCs, and each sample's share of their errors as a matrix of samples by k."""
    is_case = np.asarray(truth, bool)
    placed = placements(is_case, scores).reshape(len(is_case), -1)
    n_case, n_control = (max(size, 1) for size in class_sizes(is_case))
    # Rounding to whole half-pairs gives equal AUCs equal bits, whatever the order of the sum.
    areas = np.rint(is_case.astype(float) @ placed * 2 * n_control) / (2 * n_case * n_control)
    placed -= areas
    placed *= np.take([1 / n_control, 1 / n_case], is_case)[:, None]
    return areas, placed


def delong(
    truth: ArrayLike, scores: ArrayLike, patient: ArrayLike | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The k AUCs and their k by k covariance, clustered by patient when patients are given."""
    areas, influence = auc_influence(truth, scores)
    root = covariance_root(truth, influence, patient)
    return areas, root.T @ root


def auc_limits(
    area: ArrayLike,
    variance: ArrayLike,
    n_case: int | np.ndarray,
    n_control: int | np.ndarray,
    level: float = 0.95,
    method: str = "delong",
) -> tuple[np.ndarray, np.ndarray]:
    """Confidence limits of AUCs, from their variances and the number of patients in each class.

    ``"delong"`` is pROC's symmetric interval. ``"logit"`` keeps its coverage in small samples and
    near 1. A perfect marker has no variance, so both use the exact bound instead: min(n_case,
    n_control) independent pairs are all ranked rightly with probability AUC to that power.
    """
    centre, se = np.asarray(area, float), np.sqrt(np.maximum(variance, 0))
    tail = (1 - level) / 2
    if method == "delong":
        low, high = centre + ndtri(tail) * se, centre - ndtri(tail) * se
    else:
        with np.errstate(divide="ignore", invalid="ignore"):
            half = -stdtrit(n_case + n_control - 2, tail) * se / (centre * (1 - centre))
            low, high = expit(logit(centre) - half), expit(logit(centre) + half)
    bound = tail ** (1 / np.minimum(n_case, n_control).clip(1))
    low = np.select([centre == 1, centre == 0], [bound, 0], low)
    high = np.select([centre == 1, centre == 0], [1, 1 - bound], high)
    return low.clip(0, 1), high.clip(0, 1)


def is_approximate(area: ArrayLike, n_case: int, n_control: int, method: str = "delong") -> np.ndarray:
    """Whether there are too few patients, or too few misranked, for the stated coverage."""
    centre, fewest = np.asarray(area, float), min(n_case, n_control)
    misranked = fewest * np.minimum(centre, 1 - centre)
    return (fewest < _FEWEST_PATIENTS[method]) | (misranked < _FEWEST_MISRANKED[method])


def auc_interval(
    truth: ArrayLike,
    score: ArrayLike,
    patient: ArrayLike | None = None,
    level: float = 0.95,
    method: str = "delong",
) -> AucInterval:
    """The AUC of a frozen score on untouched patients, with its interval (see `auc_limits`)."""
    (area,), ((variance,),) = delong(truth, score, patient)
    sizes = class_sizes(truth, patient)
    low, high = auc_limits(area, variance, *sizes, level, method)
    se = np.sqrt(max(variance, 0))
    approximate = bool(is_approximate(area, *sizes, method))
    return AucInterval(float(area), float(se), float(low), float(high), approximate)


def roc_points(truth: ArrayLike, score: ArrayLike) -> RocPoints:
    """Every point of the empirical curve, with thresholds midway between neighbouring scores."""
    is_case = np.asarray(truth, bool)
    values, codes = np.unique(np.asarray(score, float), return_inverse=True)
    lower, upper = values[:-1], values[1:]
    with np.errstate(invalid="ignore"):
        middle = lower / 2 + upper / 2
    # Between adjacent floats, or next to an infinite score, the midpoint may not lie below `upper`.
    threshold = np.concatenate([[-np.inf], np.where(middle < upper, middle, lower), [np.inf]])

    def share_below(members: np.ndarray) -> np.ndarray:
        counts = np.append(0, np.bincount(codes[members], minlength=len(values)).cumsum())
        return counts[::-1] / counts[-1]

    return RocPoints(threshold[::-1], 1 - share_below(is_case), share_below(~is_case))


def choose_threshold(
    truth: ArrayLike,
    score: ArrayLike,
    sensitivity: float | None = None,
    specificity: float | None = None,
) -> float:
    """The best cut-off that reaches a sensitivity or a specificity; with neither, Youden's.

    Among equally good cut-offs the most sensitive is taken.
    """
    curve = roc_points(truth, score)
    merit = (curve.sensitivity + curve.specificity).round(12)
    if sensitivity is not None:
        merit = np.where(curve.sensitivity >= sensitivity - 1e-12, curve.specificity, -1)
    elif specificity is not None:
        merit = np.where(curve.specificity >= specificity - 1e-12, curve.sensitivity, -1)
    best = np.flatnonzero(merit == merit.max())
    return float(curve.threshold[best[0] if specificity is not None else best[-1]])
