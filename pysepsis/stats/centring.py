"""Columns about their means, passing over missing values."""

import numpy as np


def centre(values: np.ndarray, *, standardize: bool = False) -> np.ndarray:
    """Each column less its mean, and if asked over its SD. Missing values and constant columns are zero."""
    counts, _, centred = _about_means(values)
    if standardize:
        spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / (counts - 1).clip(1))
        centred /= np.where(spread > 1e-12, spread, np.inf)
    return centred


def moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's number of values, their mean, and their sum of squares about it."""
    counts, means, centred = _about_means(values)
    return counts, means, np.einsum("ij,ij->j", centred, centred)


def _about_means(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    values = np.asarray(values, dtype=float)
    counts, sums = np.full(values.shape[1], len(values)), values.sum(axis=0)
    # Only the columns with a gap take the slow path.
    gaps = np.flatnonzero(np.isnan(sums))
    counts[gaps], sums[gaps] = (~np.isnan(values[:, gaps])).sum(axis=0), np.nansum(values[:, gaps], axis=0)
    means = sums / counts.clip(1)
    centred = values - means
    centred[:, gaps] = np.nan_to_num(centred[:, gaps])
    return counts, means, centred
