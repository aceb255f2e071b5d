"""Down a path of penalties, a stretch at a time.

A stretch is fitted on a shortlist of genes that stays in the processor's cache. One pass over all the genes
then proves that no other would have entered, or else the stretch is fitted again with those that would.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pysepsis.errors import InputError
from pysepsis.lasso.descent import SWEEPS, advance, descend, expand
from pysepsis.lasso.features import Features

_STRETCH = 10
_SHORTLIST, _FOR_EACH_CHOSEN = 400, 3
_MOST_NEWTON_STEPS = 400
_LARGEST_NEWTON_SYSTEM = 6000


class Walked(NamedTuple):
    """`betas` is steps × the intercept and the `genes` × outputs."""

    genes: np.ndarray
    betas: np.ndarray
    losses: np.ndarray


@dataclass(frozen=True, eq=False)
class Problem:
    """`y` is outputs × used samples."""

    features: Features
    y: np.ndarray
    logistic: bool
    mix: float

    def null_residuals(self) -> np.ndarray:
        return self.features.w * (self.y - (self.y @ self.features.w)[:, None])


def walk(
    problem: Problem, start: np.ndarray, penalties: np.ndarray, tolerance: float, enough: float
) -> Walked:
    """From the null model's intercepts, until a fit explains `enough`. Losses are shares of the null's."""
    features, genes, stretches = problem.features, np.zeros(0, int), []
    betas, residual = np.tile(start, (2, 1, 1)), problem.null_residuals()
    q, x = np.empty((3, *residual.shape)), features.design(genes)
    null = expand(x, problem.y, features.w, problem.logistic, betas[0], np.zeros(1, int), q, 0.0, 0.0)[1]
    plan, sizes, least = _plan(penalties, tolerance), features.gradients(residual), (1 - enough) * null
    length = _STRETCH if problem.mix and len(sizes) > _SHORTLIST else len(penalties)
    for first in range(0, len(penalties), length):
        part, chosen = plan[first : first + length + 2], genes[betas[-2:, 1:].any(axis=(0, 2))]
        wanted = _SHORTLIST + _FOR_EACH_CHOSEN * len(chosen) if problem.mix else len(sizes)
        listed, before = np.zeros(len(sizes), bool), (genes, betas[-2:])
        listed[chosen] = listed[np.argpartition(-sizes, min(wanted, len(sizes)) - 1)[:wanted]] = True
        while True:
            genes = np.flatnonzero(listed)
            betas, residuals, losses = _fit(problem, genes, _on(genes, *before), residual, part, least)
            if listed.all():
                break
            ends = np.stack([sizes, features.gradients(residuals[-1])])
            missed = _missed(features, listed, ends, residuals, problem.mix * part[1 : len(residuals) + 1, 0])
            if not len(missed):
                sizes = ends[1]
                break
            listed[missed] = True
        residual, entered = residuals[-1], betas[2:, 1:].any(axis=(0, 2))
        stretches.append(Walked(genes[entered], betas[2:, np.append(True, entered)], losses / null))
        if losses[-1] < least:
            break
    genes = np.unique(np.concatenate([one.genes for one in stretches]))
    betas = np.vstack([_on(genes, one.genes, one.betas) for one in stretches])
    return Walked(genes, betas, np.concatenate([one.losses for one in stretches]))


def _plan(penalties: np.ndarray, tolerance: float) -> np.ndarray:
    """For `descend`, after two rows that stand for the null model."""
    padded = np.pad(penalties, (2, 0), "edge")
    strides = -np.diff(np.log(padded))
    # Coefficients are nearly straight in the logarithm of the penalty, but not across a leap.
    ahead = np.where(strides[:-1] > 0, np.minimum(strides[1:] / strides[:-1].clip(1e-12), 1), 0)
    return np.column_stack([padded, tolerance * padded.clip(max=1), np.pad(ahead, (2, 0))])


def _on(genes: np.ndarray, own: np.ndarray, betas: np.ndarray) -> np.ndarray:
    """Coefficients of their `own` genes, laid out on others, among which are all that are not zero."""
    laid, kept = np.zeros((len(betas), 1 + len(genes), betas.shape[2])), betas[:, 1:].any(axis=(0, 2))
    laid[:, 0], laid[:, 1 + genes.searchsorted(own[kept])] = betas[:, 0], betas[:, 1:][:, kept]
    return laid


def _missed(
    features: Features, listed: np.ndarray, ends: np.ndarray, residuals: np.ndarray, cutoffs: np.ndarray
) -> np.ndarray:
    """Genes off the list whose gradient passes the cutoff at some fit of a stretch.

    `ends` has every gene's gradient at the first and the last of the `residuals`. Each of the others is a
    mixture of those two and a small rest, which bounds its gradients, so few genes need a closer look.
    """
    flat = (residuals / np.sqrt(features.w)).reshape(len(residuals), -1)
    mixture = np.linalg.lstsq(flat[[0, -1]].T, flat[1:].T)[0].T
    rest, limits = np.linalg.norm(flat[1:] - mixture @ flat[[0, -1]], axis=1), cutoffs[[0, -1]]
    safe = ((cutoffs[1:] - rest) / (np.abs(mixture) @ limits).clip(1e-300)).min()
    suspects = np.flatnonzero(((ends[0] > safe * limits[0]) | (ends[1] > safe * limits[1])) & ~listed)
    shares = (features.gradients_of(suspects, residuals[1:]) / cutoffs[1:]).max(axis=1)
    # Where one has entered, its near misses are apt to follow.
    return suspects[shares > 0.9] if (shares > 1).any() else suspects[:0]


def _fit(
    problem: Problem,
    genes: np.ndarray,
    before: np.ndarray,
    residual: np.ndarray,
    plan: np.ndarray,
    least: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A stretch on those genes: coefficients after the two `before`, residuals after the one, and losses."""
    x, (outputs, n) = problem.features.design(genes), problem.y.shape
    data = (x, problem.y, problem.features.w, problem.logistic)
    betas, residuals = np.zeros((len(plan), len(x), outputs)), np.zeros((len(plan), outputs, n))
    betas[:2], residuals[1], losses = before, residual, np.full(len(plan), np.inf)
    q, trail = np.zeros((3, outputs, n)), np.zeros((SWEEPS + 2, len(x), outputs))
    scratch = (
        q,
        trail,
        *np.zeros((2, len(x))),
        np.zeros(n),
        np.zeros((SWEEPS, SWEEPS + 1)),
        np.arange(len(x)),
    )
    step, stalls = 2, np.zeros(len(plan), int)
    while True:
        step = descend(
            *data, problem.mix, plan, least, step, stalls[step] > 0, betas, residuals, losses, scratch
        )
        if step == len(plan) or losses[step - 1] < least:
            return betas[:step], residuals[1:step], losses[2:step]
        stalls[step] += 1
        if stalls[step] > _MOST_NEWTON_STEPS:
            raise InputError("The fit does not converge at the smaller penalties. Use larger ones.")
        _newton(data, betas[step], q, problem.mix * plan[step, 0], (1 - problem.mix) * plan[step, 0])


def _newton(data: tuple, beta: np.ndarray, q: np.ndarray, l1: float, l2: float) -> None:
    """Sweeps crawl among correlated genes and near separation, so this takes Newton's step if it is better.

    It moves the features that are not zero, among which the objective is smooth.
    """
    length = np.linalg.norm(beta, axis=1)
    length[0] = np.inf
    rows = np.flatnonzero(length)
    if beta[rows].size > _LARGEST_NEWTON_SYSTEM:
        return
    value = expand(*data, beta, rows, q, l1, l2)[0]
    x, own, (outputs, n) = data[0][rows].astype(float), beta[rows], q[0].shape
    pull, unit, each = l1 / length[rows], own / length[rows, None], np.arange(len(rows))
    shrink = (pull + l2) * (rows > 0)
    coupled = (q[2][:, None] * x).reshape(-1, n)
    hessian = -(coupled @ coupled.T)
    blocks = hessian.reshape(outputs, len(rows), outputs, len(rows))
    for k in range(outputs):
        blocks[k, :, k] += (x * q[1, k]) @ x.T + np.diag(shrink)
    blocks[:, each, :, each] -= pull[:, None, None] * unit[:, :, None] * unit[:, None]
    # The margin copes with the multinomial intercepts, whose sum is free.
    np.fill_diagonal(hessian, hessian.diagonal() * (1 + 1e-9) + 1e-15)
    target, guess = beta.copy(), np.zeros_like(beta)
    target[rows] += np.linalg.solve(hessian, (q[0] @ x.T - shrink * own.T).ravel()).reshape(outputs, -1).T
    for halving in range(12):
        advance(beta, target, 0.5**halving, rows, guess)
        if expand(*data, guess, rows, q, l1, l2)[0] <= value + 1e-14:
            beta[:] = guess
            return
