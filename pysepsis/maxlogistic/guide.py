"""A smoother target for the search than the labels: the score of a ridge regression on many genes.

Where many genes each carry a little signal, a search on the labels picks genes for their noise.
The few genes that best reproduce a ridge score keep more of its accuracy. This is the
preconditioning of Paul, Bair, Hastie and Tibshirani (Annals of Statistics, 2008).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from pysepsis.maxlogistic.moves import Problem
from pysepsis.maxlogistic.scaling import Scaled
from pysepsis.maxlogistic.sketch import Screen
from pysepsis.stats.multiplicity import benjamini_hochberg

# A sketch lists more genes than are wanted, since its order is only nearly right.
_GENES, _LISTED = 100, 128
_FALSE_DISCOVERY_RATE = 0.05
# The penalty is the Bayesian one if the genes together explain this share of the labels' variance.
_EXPLAINED = 0.3
# The labels keep a share of the target, for effects that one gene has alone. Shrinking the panel's
# own coefficients spreads its weight, so that it survives a gene that fails on another platform.
_LABEL_SHARE, _SHRINKAGE = 0.5, 0.3
# The loss is scaled up until the search's tolerance is small beside it.
_TOTAL_WEIGHT = 40_000.0


class Guide(NamedTuple):
    """The problem of reproducing the ridge score. Its `z` is `rows` of the original, times `gain`."""

    problem: Problem
    rows: np.ndarray
    gain: np.ndarray


def build_guide(
    problem: Problem, scaled: Scaled, screen: Screen | None, forced: np.ndarray, worth: float, log2: bool
) -> Guide:
    """Fit the ridge. `worth` is the effective sample size, and the forced genes come first.

    Only genes with a clear effect of their own take part, so that a sparse signal is not padded with
    noise. Given `log2` values, the penalties act per doubling and not
    per SD: they stand for another platform's noise, which a large fold change survives best.
    """
    weight = problem.weight / problem.weight.sum()
    contrast = weight * (problem.target - weight @ problem.target)
    pull, count = contrast.astype(np.float32), len(scaled.values)
    top = screen.shortlist(problem, pull[None], _LISTED)[0] if screen else np.arange(count)
    association = np.abs(problem.z[top] @ pull)
    order = np.lexsort((scaled.genes[top], -association))[:_GENES]
    correlation = association[order] / np.sqrt(contrast @ problem.target)
    top = top[order[: _discoveries(correlation, problem.weight.sum(), count)]]
    # Genes that share a probe have the very same values, and the shrinkage would reward taking both.
    distinct = {problem.z[place].tobytes(): place for place in top[::-1].tolist()}
    rows = np.array([*forced, *sorted({*distinct.values()} - {*forced}), count])
    gain = np.ones(len(rows), np.float32)
    if log2:
        logs = np.log(scaled.spread[:, rows[:-1]]).mean(axis=0)
        gain[:-1] = np.exp(logs - logs.mean())
    genes = (problem.z[rows] * gain[:, None])[:-1].astype(float)
    penalty = len(genes) * (1 - _EXPLAINED) / (worth * _EXPLAINED)
    score = np.linalg.solve(genes * weight @ genes.T + penalty * np.eye(len(genes)), genes @ contrast) @ genes
    blend = _LABEL_SHARE * (problem.target - weight @ problem.target) + (1 - _LABEL_SHARE) * score
    # Another platform adds noise to each gene, and also stretches it: one penalty each, folded into the gain.
    gain[:-1] /= np.sqrt(1 + gain[:-1] ** 2)
    z = problem.z[rows] * gain[:, None]
    # Targets this near a half make the logistic loss a least-squares one, with curvature 1/4.
    shrinkage = _SHRINKAGE * _TOTAL_WEIGHT / 4
    return Guide(Problem(z, 0.5 + blend / 4, _TOTAL_WEIGHT * weight, problem.bounds, shrinkage), rows, gain)


def _discoveries(correlation: np.ndarray, samples: float, genes: int) -> int:
    """How many of the strongest correlations, at least one, pass Benjamini and Hochberg's rule."""
    z = np.arctanh(correlation.clip(max=0.999)) * np.sqrt(max(samples - 3, 0))
    adjusted = benjamini_hochberg(2 * ndtr(-z)) * genes / len(z)
    return max(int(np.count_nonzero(adjusted <= _FALSE_DISCOVERY_RATE)), 1)
