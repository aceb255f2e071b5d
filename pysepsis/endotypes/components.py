"""Principal components of thousands of patients, without a matrix of their pairs."""

import numpy as np

from pysepsis.endotypes.kmeans import AXES
from pysepsis.stats.pca import Components, principal_components

_MOST_IN_FULL = 2000
_POWER_STEPS = 8


def leading_components(values: np.ndarray, count: int) -> Components:
    """Up to `AXES` of them. Among many samples and genes they are approximate, by subspace iteration."""
    if len(values) <= _MOST_IN_FULL or values.shape[1] <= AXES:
        return principal_components(values, count)
    centred = np.subtract(values, values.mean(axis=0), out=np.empty(values.shape, np.float32))
    axes = np.random.default_rng(0).standard_normal((values.shape[1], AXES), np.float32)
    for _ in range(_POWER_STEPS):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    scores = principal_components(centred @ axes, count).scores
    return Components(scores, np.square(scores).sum(axis=0) / np.vecdot(centred, centred).sum(dtype=float))
