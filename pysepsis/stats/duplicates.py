"""Samples that are the same RNA, measured or deposited twice."""

import numpy as np

from pysepsis.stats.centring import centre
from pysepsis.stats.pca import principal_components

# Outside these sizes only equal values count: chance makes close pairs, or the pairs are too many.
_LEAST_GENES, _LEAST_SAMPLES, _MOST_PAIRS = 50, 10, 25_000_000
_LEAST_GENES_TO_EQUAL = 3
_LEAST_GENES_TO_WHITEN, _MOST_SAMPLES_TO_WHITEN = 200, 2500
# A copy; and a pair that is close, at a fraction of the distance from either to any other sample.
COPY, CLOSE, FRACTION = 0.995, 0.8, 0.25
# In robust SDs of all pairs. The fingerprints of unrelated blood samples come as far as 8.
STANDS_OUT = 9.0


def duplicate_pairs(first: np.ndarray, second: np.ndarray | None = None) -> list[tuple[int, int, float]]:
    """Rows of `first` and of `second` (or of `first` again) that are one sample, with their correlation.

    Genes are standardised within each matrix, so that what all samples share does not count.
    """
    cohorts = [first] if second is None else [first, second]
    found = dict.fromkeys(_equal_rows(first, cohorts[-1]), 1.0)
    sizes, genes = (len(first), len(cohorts[-1])), first.shape[1]
    if genes >= _LEAST_GENES and min(sizes) >= _LEAST_SAMPLES and np.prod(sizes) <= _MOST_PAIRS:
        values = np.vstack([centre(cohort, standardize=True) for cohort in cohorts])
        distinct = ~np.eye(*sizes, dtype=bool) if second is None else np.ones(sizes, dtype=bool)
        correlation = np.where(distinct, _cosines(values - values.mean(axis=1, keepdims=True), sizes), -1)
        runner_up = np.maximum.outer(*(np.partition(c, -2)[:, -2] for c in (correlation, correlation.T)))
        same = (correlation > COPY) | ((correlation > CLOSE) & (1 - correlation < FRACTION * (1 - runner_up)))
        if genes >= _LEAST_GENES_TO_WHITEN and len(values) <= _MOST_SAMPLES_TO_WHITEN:
            z = np.arctanh(0.9999 * _cosines(_fingerprints(values), sizes))
            z -= np.median(z[distinct])
            spread = max(1.4826 * np.median(np.abs(z[distinct])), 1 / np.sqrt(genes), 0.3 / min(sizes))
            same |= z > STANDS_OUT * spread
        found = {(i, j): float(correlation[i, j]) for i, j in np.argwhere(same).tolist()} | found
    return sorted((i, j, value) for (i, j), value in found.items() if second is not None or i < j)


def _cosines(rows: np.ndarray, sizes: tuple[int, int]) -> np.ndarray:
    """Between so many of the first rows and so many of the last."""
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)
    return (rows[: sizes[0]] @ rows[-sizes[1] :].T).clip(-1, 1)


def _fingerprints(values: np.ndarray) -> np.ndarray:
    """Each sample, with what it shares with many others counting for little.

    Disease, cell counts and batch fill the first principal components, and would make any two septic
    patients look alike. Every component is therefore shrunk to about the same variance.
    """
    components = principal_components(values, min(values.shape))
    return components.scores / np.sqrt(components.explained + (components.explained.mean() or 1))


def _equal_rows(first: np.ndarray, second: np.ndarray) -> list[tuple[int, int]]:
    """Each row of `first` with the first row of `second` that equals it. Flat rows are equal by accident."""
    if first.shape[1] < _LEAST_GENES_TO_EQUAL:
        return []
    rows = {row.tobytes(): j for j, row in reversed(list(enumerate(second)))}
    varied = np.flatnonzero(np.fmax.reduce(first, axis=1) > np.fmin.reduce(first, axis=1))
    pairs = [(int(i), rows[key]) for i in varied if (key := first[i].tobytes()) in rows]
    return [(j, i) for i, j in pairs] if first is second else pairs
