"""Compiled steps of the gene search: rank the changes to a model, and fit the promising ones.

``z`` holds standardised genes × samples, with a last row of ones for the intercepts. ``terms``
has a row (factor, row of ``z``) for each term. The samples fall into blocks, split at ``bounds``,
that share the terms and have a row of ``beta`` each.
"""

from typing import NamedTuple

import numpy as np

from pysepsis.maxlogistic.coefficients import (
    Block,
    dot,
    evaluate,
    fast_kernel,
    inner_kernel,
    kernel_part,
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

    def room(self, terms: int) -> np.ndarray:
        """Working space for a model of up to this many terms."""
        return np.empty((4 * terms + 6, max(len(self.target), terms)))


@inner_kernel
def _block(problem: Problem, terms: np.ndarray, b: int, room: np.ndarray) -> Block:
    z, target, weight, bounds, penalty = problem
    size, start, stop, factors = len(terms), bounds[b], bounds[b + 1], 0
    x, ridge = room[2 : 2 + size], room[0]
    for t in range(size):
        factors = max(factors, terms[t, 0] + 1)
        ridge[t] = penalty * (_INTERCEPT_PENALTY if terms[t, 1] == len(z) - 1 else 1.0)
        values = z[terms[t, 1], start:stop]
        for i in range(len(values)):
            x[t, i] = values[i]
    share, spare = room[2 + size : 2 + size + factors], room[2 + size + factors :]
    return Block(x, terms[:, 0], ridge, target[start:stop], weight[start:stop], share, room[1], spare)


@fast_kernel
def fit_terms(
    problem: Problem,
    terms: np.ndarray,
    beta: np.ndarray,
    sharpness: float,
    tolerance: float,
    room: np.ndarray,
) -> float:
    """Fit `beta` in place, block by block, and return the loss."""
    loss = 0.0
    for b in range(len(beta)):
        loss += minimise(_block(problem, terms, b, room), beta[b], sharpness, tolerance)
    return loss


@kernel_part
def residuals(
    problem: Problem, terms: np.ndarray, beta: np.ndarray, pull: np.ndarray, room: np.ndarray
) -> None:
    """Fill row j of `pull` with the residuals that factor j answers for.

    A row after the last factor contrasts the cases that no factor catches with the controls.
    """
    for b in range(len(beta)):
        block = _block(problem, terms, b, room)
        evaluate(block, beta[b], 1.0)
        y, w, share, risk = block.target, block.weight, block.share, block.risk
        missed, controls = 1e-12, 1e-12
        for i in range(len(y)):
            missed += w[i] * y[i] * (1 - risk[i])
            controls += w[i] * (1 - y[i])
        for j in range(len(pull)):
            own = pull[j, problem.bounds[b] :]
            for i in range(len(y)):
                if j < len(share):
                    own[i] = w[i] * (y[i] - risk[i]) * share[j, i]
                else:
                    own[i] = w[i] * (y[i] * (1 - risk[i]) - (1 - y[i]) * missed / controls)


@kernel_part
def appraise(
    problem: Problem,
    terms: np.ndarray,
    beta: np.ndarray,
    pull: np.ndarray,
    genes: np.ndarray,
    count: int,
    gain: np.ndarray,
    room: np.ndarray,
) -> None:
    """Add to ``gain[j]`` the score statistic for putting each of ``genes[j, :count]`` in factor j.

    The last row of `gain` gets the Wald statistic of each term.
    """
    size, penalty = len(terms), problem.penalty
    for b in range(len(beta)):
        block, start = _block(problem, terms, b, room), problem.bounds[b]
        evaluate(block, beta[b], 1.0)
        overlap, root, slopes = linearise(block, beta[b], 1.0)
        w, share, risk, bent = block.weight, block.share, block.risk, block.spare[0, : len(block.weight)]
        for t in range(size):
            for u in range(size):
                overlap[u] = u == t
            gain[-1, t] += beta[b, t] * beta[b, t] / whiten(root, overlap)
        for j in range(len(pull)):
            residual = pull[j, start:]
            for k in range(count):
                gene, slope, curvature = problem.z[genes[j, k], start:], 0.0, penalty
                for i in range(len(w)):
                    slope += residual[i] * gene[i]
                if j == len(share):
                    gain[j, k] += slope * slope
                    continue
                for i in range(len(w)):
                    bent[i] = w[i] * risk[i] * (1 - risk[i]) * share[j, i] * gene[i]
                    curvature += bent[i] * share[j, i] * gene[i]
                for t in range(size):
                    overlap[t] = dot(bent, slopes[t])
                gain[j, k] += slope * slope / max(curvature - whiten(root, overlap), penalty)
