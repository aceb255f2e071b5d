"""Random-effects pooling across cohorts, for one quantity or for many genes or panels at once.

Cohorts lie along the last axis. A NaN, or a variance that is not positive, leaves a cohort out.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, expit, logit, stdtr, stdtrit

from pysepsis.stats.roots import bisect


class Pooled(NamedTuple):
    """A pooled estimate and the heterogeneity behind it; `weights` has one share a cohort."""

    estimate: np.ndarray
    se: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray
    tau2: np.ndarray
    i2: np.ndarray
    q: np.ndarray
    q_p_value: np.ndarray
    n_cohorts: np.ndarray
    weights: np.ndarray


def pool(
    estimates: ArrayLike,
    variances: ArrayLike,
    method: Literal["reml", "dl", "fixed"] = "reml",
    level: float = 0.95,
) -> Pooled:
    """Pool estimates that have independent errors.

    ``"reml"`` comes with the modified Hartung-Knapp interval, which is never narrower than the
    normal one. ``"dl"`` (DerSimonian-Laird) and ``"fixed"`` come with the normal interval. A single
    cohort is returned as it is, with the normal interval. `i2` is a share, from Cochran's Q.
    """
    y, v = np.broadcast_arrays(np.asarray(estimates, float), np.asarray(variances, float))
    present = np.isfinite(y) & np.isfinite(v) & (v > 0)
    y, v = np.where(present, y, 0), np.where(present, v, np.inf)
    k = present.sum(axis=-1)
    several = k > 1
    with np.errstate(divide="ignore", invalid="ignore"):
        w = 1 / v
        q = np.where(several, np.vecdot(w, _residuals(y, w) ** 2), np.nan)
        tau2 = np.zeros(k.shape)
        if method == "dl":
            moment = (q - (k - 1)) / (w.sum(axis=-1) - np.vecdot(w, w) / w.sum(axis=-1))
            tau2 = np.fmax(moment, 0)
        elif method == "reml":
            tau2[several] = _reml_tau2(y[several], v[several])

        w = 1 / (v + tau2[..., None])
        total = np.where(k > 0, w.sum(axis=-1), np.nan)
        estimate, variance = np.vecdot(w, y) / total, 1 / total
        df = np.where(several, k - 1, np.inf) if method == "reml" else np.inf
        variance = variance * np.fmax(1, np.vecdot(w, _residuals(y, w) ** 2) / df)
        se = np.sqrt(variance)
        half = stdtrit(df, (1 + level) / 2) * se
        return Pooled(
            estimate=estimate,
            se=se,
            low=estimate - half,
            high=estimate + half,
            p_value=2 * stdtr(df, -np.abs(estimate / se)),
            tau2=tau2[()],
            i2=np.maximum(1 - (k - 1) / q, 0),
            q=q[()],
            q_p_value=chdtrc(k - 1, q),
            n_cohorts=k,
            weights=w / total[..., None],
        )


def pool_aucs(
    aucs: ArrayLike,
    variances: ArrayLike,
    n_case: ArrayLike,
    n_control: ArrayLike,
    method: Literal["reml", "dl", "fixed"] = "reml",
    level: float = 0.95,
) -> Pooled:
    """Pool AUCs as logits. `se` and `tau2` stay on that scale; the p-value is against 0.5.

    A cohort that is separated perfectly counts as if its closest case and control were tied.
    """
    area, variance = np.asarray(aucs, float), np.asarray(variances, float)
    m, n = np.asarray(n_case, float), np.asarray(n_control, float)
    half_pair = 0.5 / (m * n)
    perfect = (area == 0) | (area == 1)
    variance = np.select([perfect, variance == 0], [2 * half_pair**2, (m + n + 1) / (12 * m * n)], variance)
    area = np.where(perfect, np.abs(area - half_pair), area)
    pooled = pool(logit(area), variance / (area * (1 - area)) ** 2, method, level)
    return pooled._replace(estimate=expit(pooled.estimate), low=expit(pooled.low), high=expit(pooled.high))


def _residuals(y: np.ndarray, w: np.ndarray) -> np.ndarray:
    return y - (np.vecdot(w, y) / w.sum(axis=-1))[..., None]


def _reml_tau2(y: np.ndarray, v: np.ndarray) -> np.ndarray:
    """The between-cohort variance of each row, at which the restricted likelihood stops rising."""

    def slope(tau: np.ndarray) -> np.ndarray:
        w = 1 / (v + tau[:, None] ** 2)
        scaled, total = w * _residuals(y, w), w.sum(axis=-1)
        return np.vecdot(scaled, scaled) - total + np.vecdot(w, w) / total

    def deviance(tau: np.ndarray) -> np.ndarray:
        w = 1 / (v + tau[:, None] ** 2)
        logs = np.log(np.where(w > 0, w, 1)).sum(axis=-1)
        return np.vecdot(w, _residuals(y, w) ** 2) - logs + np.log(w.sum(axis=-1))

    zero = np.zeros(len(y))
    tau = bisect(slope, zero, 2 * np.ptp(y, axis=-1), steps=36)
    return np.where(deviance(tau) < deviance(zero) - 1e-12, tau**2, 0)
