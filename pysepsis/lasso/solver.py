"""Lasso, elastic-net and ridge paths, on glmnet's penalty scale.

The fit minimises the weighted mean of half the deviance, plus penalty · Σ (mix · ‖β‖ + (1 − mix) · ‖β‖² / 2)
over the standardised genes. In the multinomial family a gene's β is its vector over the classes, so
it enters for all of them or for none.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from pysepsis.errors import InputError, check_choice, check_range
from pysepsis.lasso.features import Features, Matrix
from pysepsis.lasso.walk import Problem, walk

FAMILIES = ("binomial", "multinomial", "gaussian")
# Ridge has no penalty that empties the model, so its path starts where this mix's would.
_LEAST_MIX = 1e-3
_SATURATED = 0.999
# Held-out losses are compared to two or three digits, so their fits need no more.
_ROUGH = 2e-3


@dataclass(frozen=True, eq=False)
class LassoPath:
    """A fit for each penalty, on the scale of the values given.

    `genes` are the columns that enter anywhere on the path. `coefficients` is penalties × those genes ×
    outputs, and `intercepts` is penalties × outputs. Only the multinomial family has several outputs,
    one for each class in sorted order. `explained` is the share of the null deviance.
    """

    family: str
    penalties: np.ndarray
    genes: np.ndarray
    coefficients: np.ndarray
    intercepts: np.ndarray
    explained: np.ndarray

    def chosen(self, step: int) -> np.ndarray:
        """The columns with a coefficient at that step of the path."""
        return self.genes[self.coefficients[step].any(axis=1)]

    def link(self, values: np.ndarray) -> np.ndarray:
        """The linear predictors, penalties × samples × outputs."""
        return values[:, self.genes] @ self.coefficients + self.intercepts[:, None]


def fit_path(
    values: np.ndarray | Matrix,
    truth: ArrayLike,
    family: str = "binomial",
    *,
    mix: float = 1.0,
    weights: ArrayLike | None = None,
    penalties: ArrayLike | None = None,
    steps: int = 100,
    tolerance: float = 1e-6,
) -> LassoPath:
    """Fit samples × genes to labels, or to numbers, for each of the decreasing `penalties`.

    `mix` is glmnet's alpha. Without `penalties` the path is glmnet's own of that many `steps`, ending
    early once the fit is saturated. `tolerance` bounds the last gradient step, as a share of the penalty.
    """
    check_choice("family", family, FAMILIES)
    check_range("mix", mix, 0, 1)
    matrix = values if isinstance(values, Matrix) else Matrix.of(values)
    w = np.ones(matrix.centred.shape[1]) if weights is None else np.asarray(weights, float)
    if not (w >= 0).all() or not 0 < w.sum() < np.inf:
        raise InputError("`weights` must be finite, not negative, and not all zero.")
    features = Features.standardised(matrix.centred, w)
    y, start, unit = _response(np.asarray(truth)[features.used], family, features.w)
    problem = Problem(features, y, family != "gaussian", float(mix))
    if penalties is None:
        grid = unit * _largest_penalty(problem) * np.geomspace(1, 0.01 if features.wide else 1e-4, steps)
    else:
        grid = np.array(penalties, float, ndmin=1)
        if not (grid > 0).all() or (np.diff(grid) > 0).any():
            raise InputError("`penalties` must be positive, from the largest to the smallest.")
    if rotate := mix == 0 and features.wide:
        axes, shares = features.rotated(np.float64)
        problem = replace(problem, features=axes)
    genes, betas, losses = walk(
        problem, start, grid / unit, tolerance, _SATURATED if penalties is None else 1
    )
    slopes = unit * betas[:, 1:]
    if rotate:
        slopes = features.unrotated(np.tensordot(shares[:, genes], slopes, (1, 1))).swapaxes(0, 1)
        genes = np.arange(len(matrix.centred))
    slopes *= features.scale[genes, None]
    intercepts = unit * betas[:, 0] - (matrix.offset + features.mean)[genes] @ slopes
    return LassoPath(family, grid[: len(losses)], genes, slopes, intercepts, 1 - losses)


def held_out_links(
    matrix: Matrix,
    truth: np.ndarray,
    family: str,
    mix: float,
    weights: np.ndarray,
    penalties: np.ndarray,
    test: np.ndarray,
) -> np.ndarray:
    """As `fit_path` and then `link` of the `test` samples, which have no weight, but rougher and quicker."""
    features = Features.standardised(matrix.centred, weights)
    if mix == 0 and features.wide:
        features, _ = features.rotated(np.float32)
    y, start, unit = _response(truth[features.used], family, features.w)
    problem = Problem(features, y, family != "gaussian", float(mix))
    genes, betas, _ = walk(problem, start, penalties / unit, _ROUGH, 1)
    return unit * replace(features, used=test).design(genes).T @ betas


def _largest_penalty(problem: Problem) -> float:
    residuals = problem.null_residuals()
    first = problem.features.design(problem.features.gradients(residuals).argmax(axis=0, keepdims=True))[1]
    # The margin keeps rounding from letting a gene in at the first step.
    return float(np.linalg.norm(residuals @ first) or 1) / max(problem.mix, _LEAST_MIX) * (1 + 2e-7)


def _response(truth: np.ndarray, family: str, w: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Outputs × samples, the null model's intercepts, and the unit that the outputs are in."""
    classes = np.unique(truth)
    if len(classes) < 2 or (family == "binomial" and len(classes) > 2):
        raise InputError(f"A {family} fit cannot use an outcome with {len(classes)} distinct values.")
    if family == "gaussian":
        # glmnet standardises the response too, which changes the ridge part of its penalty.
        unit = float(np.sqrt(w @ (truth - w @ truth) ** 2))
        return truth[None] / unit, np.array([w @ truth / unit]), unit
    y = (truth == classes[:, None]).astype(float)
    logs = np.log(y @ w)
    return (y[1:], logs[1:] - logs[0], 1.0) if family == "binomial" else (y, logs - logs.mean(), 1.0)
