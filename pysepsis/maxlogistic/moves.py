"""Compiled steps of the gene search: rank the changes to a model, and fit the promising ones.

``z`` holds standardised genes × samples, with a last row of ones for the intercepts. ``terms``
has a row (factor, row of ``z``) for each term. The samples fall into blocks, split at ``bounds``,
that share the terms and have a row of ``beta`` each.
"""

from typing import NamedTuple

import numpy as np

from pysepsis.maxlogistic.coefficients import (
    dot,
    evaluate,
    fast_kernel,
    inner_kernel,
    linearise,
    minimise,
    whiten,
)

# An intercept is penalised only enough to stay finite in a factor that never fires.
_INTERCEPT_PENALTY = 0.02


class Problem(NamedTuple):
    """Standardised genes × samples (the last row is ones), and the loss to minimise on them."""

    z: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    bounds: np.ndarray
    penalty: float


@inner_kernel
def _block(
    z: np.ndarray, terms: np.ndarray, start: int, stop: int, penalty: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """One block's values, factors and penalties by term, and room for its shares and risks."""
    size, n, n_factors = len(terms), stop - start, 0
    x, factor, ridge = np.empty((size, n)), np.empty(size, np.int64), np.empty(size)
    for t in range(size):
        factor[t] = terms[t, 0]
        n_factors = max(n_factors, factor[t] + 1)
        ridge[t] = penalty * (_INTERCEPT_PENALTY if terms[t, 1] == len(z) - 1 else 1.0)
        values = z[terms[t, 1], start:stop]
        for i in range(n):
            x[t, i] = values[i]
    return x, factor, ridge, np.empty((n_factors, n)), np.empty(n)


@fast_kernel
def fit_terms(
    problem: Problem, terms: np.ndarray, beta: np.ndarray, sharpness: float, tolerance: float
) -> float:
    """Fit `beta` in place, block by block, and return the loss."""
    z, target, weight, bounds, penalty = problem
    loss = 0.0
    for b in range(len(bounds) - 1):
        start, stop = bounds[b], bounds[b + 1]
        y, w, own = target[start:stop], weight[start:stop], beta[b, : len(terms)]
        x, factor, ridge, share, risk = _block(z, terms, start, stop, penalty)
        loss += minimise(x, factor, own, ridge, y, w, sharpness, tolerance, share, risk)
    return loss


@inner_kernel
def residuals(problem: Problem, terms: np.ndarray, beta: np.ndarray, pull: np.ndarray) -> None:
    """Fill row j of `pull` with the residuals that factor j answers for.

    A row after the last factor contrasts the cases that no factor catches with the controls.
    """
    z, target, weight, bounds, penalty = problem
    for b in range(len(bounds) - 1):
        start, stop = bounds[b], bounds[b + 1]
        y, w, own = target[start:stop], weight[start:stop], beta[b, : len(terms)]
        x, factor, ridge, share, risk = _block(z, terms, start, stop, penalty)
        evaluate(x, factor, own, ridge, y, w, 1.0, share, risk)
        missed, controls = 1e-12, 1e-12
        for i in range(len(y)):
            missed += w[i] * y[i] * (1 - risk[i])
            controls += w[i] * (1 - y[i])
        for j in range(len(pull)):
            for i in range(len(y)):
                if j < len(share):
                    pull[j, start + i] = w[i] * (y[i] - risk[i]) * share[j, i]
                else:
                    pull[j, start + i] = w[i] * (y[i] * (1 - risk[i]) - (1 - y[i]) * missed / controls)


@inner_kernel
def appraise(
    problem: Problem, terms: np.ndarray, beta: np.ndarray, pull: np.ndarray, shortlist: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Genes for each factor, score statistics for adding them, and Wald ones for dropping each term.

    The genes of factor j are those of the terms, and then ``shortlist[j]``.
    """
    z, target, weight, bounds, penalty = problem
    size = len(terms)
    genes = np.empty((len(shortlist), size + shortlist.shape[1]), np.int64)
    for j in range(len(genes)):
        for k in range(genes.shape[1]):
            genes[j, k] = terms[k, 1] if k < size else shortlist[j, k - size]
    gain, cost, overlap = np.zeros(genes.shape), np.zeros(size), np.empty(size)
    for b in range(len(bounds) - 1):
        start, stop = bounds[b], bounds[b + 1]
        y, w, own = target[start:stop], weight[start:stop], beta[b, :size]
        x, factor, ridge, share, risk = _block(z, terms, start, stop, penalty)
        evaluate(x, factor, own, ridge, y, w, 1.0, share, risk)
        root = linearise(x, factor, own, ridge, y, w, 1.0, share, risk)[1]
        for t in range(size):
            overlap.fill(0.0)
            overlap[t] = 1.0
            cost[t] += own[t] ** 2 / whiten(root, overlap)
            for i in range(len(y)):
                x[t, i] *= share[factor[t], i]
        bent = np.empty(len(y))
        for j in range(len(shortlist)):
            residual = pull[j, start:stop]
            for k in range(genes.shape[1]):
                gene, slope, curvature = z[genes[j, k], start:stop], 0.0, penalty
                for i in range(len(y)):
                    slope += residual[i] * gene[i]
                if j == len(share):
                    gain[j, k] += slope**2
                    continue
                for i in range(len(y)):
                    bent[i] = w[i] * risk[i] * (1 - risk[i]) * share[j, i] * gene[i]
                    curvature += bent[i] * share[j, i] * gene[i]
                for t in range(size):
                    overlap[t] = dot(bent, x[t])
                gain[j, k] += slope**2 / max(curvature - whiten(root, overlap), penalty)
    return genes, gain, cost
