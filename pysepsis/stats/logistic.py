"""Logistic regression on a few columns, for calibration and likelihood-ratio tests."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

_MAX_STEPS = 100
_MAX_HALVINGS = 30


class LogisticFit(NamedTuple):
    """Coefficients, the intercept first. `separated` means that no finite maximum exists."""

    coefficients: np.ndarray
    covariance: np.ndarray
    log_likelihood: float
    separated: bool


def fit_logistic(
    truth: ArrayLike,
    predictors: ArrayLike | None = None,
    offset: ArrayLike = 0.0,
    patient: ArrayLike | None = None,
    firth: bool = False,
) -> LogisticFit:
    """Fit an intercept and one coefficient for each column of `predictors`, by Newton's method.

    Given patients, the covariance is the cluster sandwich. Firth's penalty keeps the coefficients
    finite when the classes are separated. A constant column gets the coefficient 0.
    """
    y = np.asarray(truth, float)
    columns = np.empty((len(y), 0)) if predictors is None else np.column_stack([predictors])
    centre = columns.mean(axis=0)
    spread = np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), np.inf)
    x = np.column_stack([np.ones(len(y)), (columns - centre) / spread])
    shift, rank = np.asarray(offset, float), np.linalg.matrix_rank(x.T @ x)

    def information(eta: np.ndarray) -> np.ndarray:
        return x.T * (expit(eta) * expit(-eta)) @ x

    def log_likelihood(eta: np.ndarray) -> float:
        return float(np.sum(y * eta - np.maximum(eta, 0) - np.log1p(np.exp(-np.abs(eta)))))

    def objective(eta: np.ndarray) -> float:
        if not firth:
            return log_likelihood(eta)
        eigenvalues = np.linalg.eigvalsh(information(eta))[-rank:]
        return log_likelihood(eta) + np.log(eigenvalues.clip(1e-300)).sum() / 2

    beta = np.zeros(x.shape[1])
    reached = objective(x @ beta + shift)
    for _ in range(_MAX_STEPS):
        eta = x @ beta + shift
        p, inverse = expit(eta), np.linalg.pinv(information(eta), hermitian=True)
        residual = y - p
        if firth:
            residual += np.vecdot(x @ inverse, x) * p * (1 - p) * (0.5 - p)
        gradient = x.T @ residual
        step = inverse @ gradient
        if step @ gradient < 1e-18:
            break
        for _ in range(_MAX_HALVINGS):
            if (value := objective(eta + x @ step)) >= reached - 1e-10:
                break
            step /= 2
        beta, reached = beta + step, value

    if patient is not None:
        ids, codes = np.unique(np.asarray(patient), return_inverse=True)
        totals = np.zeros((len(ids), x.shape[1]))
        np.add.at(totals, codes, x * residual[:, None])
        inverse = inverse @ totals.T @ totals @ inverse * len(ids) / max(len(ids) - 1, 1)
    unscale = np.diag(np.append(1, 1 / spread))
    unscale[0, 1:] = -centre / spread
    # Under separation the information vanishes in the direction in which the fit runs away.
    separated = not firth and np.linalg.eigvalsh(information(eta))[-rank] < 1e-9
    return LogisticFit(unscale @ beta, unscale @ inverse @ unscale.T, log_likelihood(eta), bool(separated))
