"""Effect sizes of many genes in one cohort, and their p-values combined across cohorts."""

import numpy as np
from scipy.special import chdtrc, gammaln, stdtr

from pysepsis.stats.centring import moments


def hedges_g(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For genes × samples: Hedges' g, its variance, and the t-test's p-values for up and for down.

    They are NaN for a gene that is constant, or has fewer than two values in a class.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        counts, means, sums = zip(*map(moments, (values.T[truth], values.T[~truth])), strict=True)
        (m, n), squares = counts, sum(sums)
        # Rounding leaves a constant gene a trace of variance.
        usable = (np.minimum(m, n) > 1) & (squares > 1e-20)
        df = np.where(usable, m + n - 2, np.nan)
        d = (means[0] - means[1]) / np.sqrt(squares / df)
        g = d * np.exp(gammaln(df / 2) - gammaln((df - 1) / 2)) / np.sqrt(df / 2)
        tail = stdtr(df, -np.abs(d) / np.sqrt(1 / m + 1 / n))
        return np.array([g, 1 / m + 1 / n + g**2 / (2 * (m + n)), *one_sided(tail, d > 0)])


def one_sided(tail: np.ndarray, up: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The p-values for up and for down, from the smaller of the two."""
    return np.where(up, tail, 1 - tail), np.where(up, 1 - tail, tail)


def fisher(p_values: np.ndarray) -> np.ndarray:
    """Fisher's combination along the last axis, passing over NaN."""
    count = (~np.isnan(p_values)).sum(axis=-1)
    statistic = -2 * np.nansum(np.log(np.maximum(p_values, np.finfo(float).tiny)), axis=-1)
    return np.where(count > 0, chdtrc(2 * count, statistic), np.nan)
