"""How far each gene sets each cluster apart from the rest."""

import numpy as np

from pysepsis.stats.meta import hedges_g

_GENES_AT_ONCE = 256


def cluster_effects(values: np.ndarray, rows: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """Clusters × genes of Hedges' g, or zero where there is none, among the `rows` that have the `labels`."""
    effects = np.zeros((k, values.shape[1]))
    for first in range(0, values.shape[1], _GENES_AT_ONCE):
        genes = slice(first, first + _GENES_AT_ONCE)
        block = values[rows, genes].T
        effects[:, genes] = [hedges_g([block], labels == c)[0] for c in range(k)]
    return np.nan_to_num(effects)
