"""Confidence intervals for proportions and their ratios, and the performance of a yes/no call."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv, ndtri

from pysepsis.stats.roots import bisect

MEASURES = ("sensitivity", "specificity", "accuracy", "ppv", "npv", "lr_positive", "lr_negative")
_WIDEST_LOG_RATIO = 30.0


def wilson(successes: ArrayLike, trials: ArrayLike, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's score interval. Counts may be fractional; no trials give NaN."""
    x, n = np.asarray(successes, float), np.asarray(trials, float)
    n = np.where(n > 0, n, np.nan)
    z = ndtri((1 + level) / 2)
    centre, half = x + z**2 / 2, z * np.sqrt(x * (n - x) / n + z**2 / 4)
    low, high = (centre - half) / (n + z**2), (centre + half) / (n + z**2)
    return np.where(x / n == 0, 0, low), np.where(x == n, 1, high)


def clopper_pearson(
    successes: ArrayLike, trials: ArrayLike, level: float = 0.95
) -> tuple[np.ndarray, np.ndarray]:
    """The exact binomial interval, which covers at least as often as it says."""
    x, n, tail = np.asarray(successes, float), np.asarray(trials, float), (1 - level) / 2
    low, high = betaincinv(x, n - x + 1, tail), betaincinv(x + 1, n - x, 1 - tail)
    return np.where(x == 0, 0, low), np.where(x == n, 1, high)


def ratio_interval(
    x1: ArrayLike, n1: ArrayLike, x0: ArrayLike, n0: ArrayLike, level: float = 0.95
) -> tuple[np.ndarray, np.ndarray]:
    """Koopman's score interval for (x1/n1) / (x0/n0), such as a likelihood ratio.

    Unlike the usual interval on the log scale, it holds when a cell is empty.
    """
    a, m, b, n = np.broadcast_arrays(*(np.asarray(count, float) for count in (x1, n1, x0, n0)))
    z = ndtri((1 + level) / 2) * np.array([1, -1]).reshape((2,) + (1,) * a.ndim)

    def excess(log_ratio: np.ndarray) -> np.ndarray:
        ratio = np.exp(log_ratio)
        linear = ratio * (m + b) + a + n
        root = np.sqrt(np.maximum(linear**2 - 4 * ratio * (m + n) * (a + b), 0))
        p0 = 2 * (a + b) / (linear + root)
        variance = ratio * p0 * ((1 - ratio * p0) / m + ratio * (1 - p0) / n)
        return a / m - ratio * b / n - z * np.sqrt(np.maximum(variance, 0))

    with np.errstate(divide="ignore", invalid="ignore"):
        low, high = np.exp(bisect(excess, -_WIDEST_LOG_RATIO, _WIDEST_LOG_RATIO))
    empty = (m == 0) | (n == 0)
    return np.select([empty, a == 0], [np.nan, 0], low), np.select([empty, b == 0], [np.nan, np.inf], high)


def effective_counts(hits: ArrayLike, patient: ArrayLike | None = None) -> tuple[float, float]:
    """Successes and trials, shrunk to the independent ones that would be as informative."""
    hit = np.asarray(hits, bool)
    if patient is None or not len(hit):
        return float(hit.sum()), float(len(hit))
    ids, codes = np.unique(np.asarray(patient), return_inverse=True)
    share, n = hit.mean(), len(hit)
    # With no spread to estimate it from, a patient's samples are taken to be copies of each other.
    trials = float(n**2 / (np.bincount(codes) ** 2).sum())
    if 0 < share < 1 and 1 < len(ids) < n:
        spread = (np.bincount(codes, hit - share) ** 2).sum() * len(ids) / (len(ids) - 1)
        trials = n / max(1, spread / (n * share * (1 - share)))
    return float(share * trials), float(trials)


def performance(
    truth: ArrayLike,
    call: ArrayLike,
    patient: ArrayLike | None = None,
    prevalence: float | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """What a yes/no call achieves, with intervals that allow for repeated patients.

    The rows are sensitivity, specificity, accuracy, ppv, npv, lr_positive and lr_negative; the
    columns are estimate, ci_low and ci_high. The predictive values hold at ``prevalence``, or at
    the sample's own when it is None.
    """
    return pd.DataFrame(
        performance_of_counts(call_counts(truth, call, patient), prevalence, level),
        index=pd.Index(MEASURES, name="measure"),
        columns=["estimate", "ci_low", "ci_high"],
    )


def call_counts(truth: ArrayLike, call: ArrayLike, patient: ArrayLike | None = None) -> np.ndarray:
    """The effective successes and trials behind the first five `MEASURES`, as a 5 by 2 array."""
    is_case, called = np.asarray(truth, bool), np.asarray(call, bool)
    ids, right = None if patient is None else np.asarray(patient), is_case == called
    among = (is_case, ~is_case, np.ones_like(is_case), called, ~called)
    return np.array([effective_counts(right[rows], ids if ids is None else ids[rows]) for rows in among])


def performance_of_counts(counts: np.ndarray, prevalence: float | None, level: float) -> np.ndarray:
    """Estimate and limits of each of the `MEASURES`, for one `call_counts` or a stack of them."""
    x, n = counts[..., 0], counts[..., 1]
    cases, controls = n[..., :1], n[..., 1:2]
    in_cases = np.concatenate([x[..., :1], cases - x[..., :1]], axis=-1)
    in_controls = np.concatenate([controls - x[..., 1:2], x[..., 1:2]], axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = np.stack([x / n, *wilson(x, n, level)], axis=-1)
        limits = ratio_interval(in_cases, cases, in_controls, controls, level)
        ratios = np.stack([(in_cases / cases) / (in_controls / controls), *limits], axis=-1)
        if prevalence is not None:
            odds = prevalence / (1 - prevalence)
            shares[..., 3, :] = 1 - 1 / (1 + odds * ratios[..., 0, :])
            shares[..., 4, :] = 1 / (1 + odds * ratios[..., 1, [0, 2, 1]])
    return np.concatenate([shares, ratios], axis=-2)
