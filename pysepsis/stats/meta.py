"""Effect sizes of many genes in one cohort, and their p-values combined across cohorts."""

from collections.abc import Iterable

import numpy as np
from scipy.special import chdtrc, gammaln, stdtr


def hedges_g(blocks: Iterable[np.ndarray], truth: np.ndarray) -> np.ndarray:
    """For blocks of genes × samples in log2: Hedges' g, its variance, and the t-test's p for up and for down.

    They are NaN for a gene that is constant, or has fewer than two values in a class.
    """
    classes = np.array([truth, ~truth], float)
    m, n, cases, controls, total = np.hstack([_class_sums(block, classes) for block in blocks])
    with np.errstate(divide="ignore", invalid="ignore"):
        squares = total - cases**2 / m - controls**2 / n
        # Rounding leaves a constant gene a trace of variance.
        usable = (np.minimum(m, n) > 1) & (squares > 1e-12 * total)
        df = np.where(usable, m + n - 2, np.nan)
        d = (cases / m - controls / n) / np.sqrt(squares / df)
        g = d * np.exp(gammaln(df / 2) - gammaln((df - 1) / 2)) / np.sqrt(df / 2)
        tail = stdtr(df, -np.abs(d) / np.sqrt(1 / m + 1 / n))
        return np.array([g, 1 / m + 1 / n + g**2 / (2 * (m + n)), *one_sided(tail, d > 0)])


def _class_sums(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """For each gene: how many values each class has, their sums, and the sum of all squares."""
    counts, total = (
        classes.sum(axis=1, keepdims=True).repeat(len(values), 1),
        np.einsum("ij,ij->i", values, values),
    )
    if np.isnan(total).any():
        missing = np.isnan(values)
        return np.vstack(
            [counts - classes @ missing.T, _class_sums(np.where(missing, 0, values), classes)[2:]]
        )
    return np.vstack([counts, classes @ values.T, total])


def one_sided(tail: np.ndarray, up: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The p-values for up and for down, from the smaller of the two."""
    return np.where(up, tail, 1 - tail), np.where(up, 1 - tail, tail)


def fisher(p_values: np.ndarray) -> np.ndarray:
    """Fisher's combination along the last axis, passing over NaN."""
    count = (~np.isnan(p_values)).sum(axis=-1)
    statistic = -2 * np.nansum(np.log(np.maximum(p_values, np.finfo(float).tiny)), axis=-1)
    return np.where(count > 0, chdtrc(2 * count, statistic), np.nan)
