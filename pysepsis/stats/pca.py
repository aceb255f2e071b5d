"""Principal components of samples × features."""

from dataclasses import dataclass

import numpy as np

from pysepsis.stats.centring import centre

# Above this many samples and features, only the wanted components are worth computing.
_LARGEST_IN_FULL = 1000


@dataclass(frozen=True, eq=False)
class Components:
    """`scores` is samples × components, and `explained` each one's share of the variance."""

    scores: np.ndarray
    explained: np.ndarray


def principal_components(values: np.ndarray, count: int = 2, *, standardize: bool = False) -> Components:
    """The first `count` components; those that the data lack are zero. A missing value counts as the mean.

    Each component's largest score is positive, so that a figure looks the same on every machine.
    """
    centred = centre(values, standardize=standardize)
    wide = len(centred) <= centred.shape[1]
    gram = centred @ centred.T if wide else centred.T @ centred
    total = np.trace(gram)
    if len(gram) > max(_LARGEST_IN_FULL, 20 * count) and total:
        from scipy.sparse.linalg import eigsh

        variances, vectors = eigsh(
            gram, count, which="LA", v0=np.random.default_rng(0).normal(size=len(gram))
        )
    else:
        variances, vectors = np.linalg.eigh(gram)
    variances, vectors = variances[::-1].clip(0), vectors[:, ::-1][:, :count]
    scores = vectors * np.sqrt(variances[:count]) if wide else centred @ vectors
    scores *= np.sign(scores[np.abs(scores).argmax(axis=0), np.arange(scores.shape[1])])
    lacking = (0, count - scores.shape[1])
    explained = variances[:count] / (total or 1)
    return Components(np.pad(scores, ((0, 0), lacking)), np.pad(explained, lacking))
