"""Kaplan-Meier curves, what is read off them, and the log-rank test.

``time`` is each patient's follow-up, and ``event`` is true where it ended in the event and false where it
was censored. Neither has missing values. Conventions are those of R's survival package.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc, ndtri

_ROUNDING = np.sqrt(np.finfo(float).eps)


class ChiSquare(NamedTuple):
    statistic: float
    df: int
    p_value: float

    @classmethod
    def of_score(cls, score: np.ndarray, variance: np.ndarray) -> ChiSquare:
        """The test that a score's mean is zero. Without any variance there is no test."""
        sizes, directions = np.linalg.eigh(variance)
        kept = sizes > 1e-10 * max(sizes.max(), 1)
        return cls.of(((score @ directions)[kept] ** 2 / sizes[kept]).sum(), int(kept.sum()))

    @classmethod
    def of(cls, statistic: float, df: int) -> ChiSquare:
        return cls(float(statistic), df, float(chdtrc(df, max(statistic, 0))) if df else np.nan)


class LogRank(NamedTuple):
    """The test, and each group's observed and expected events, in the sorted order of the groups."""

    statistic: float
    df: int
    p_value: float
    observed: np.ndarray
    expected: np.ndarray


def kaplan_meier(time: ArrayLike, event: ArrayLike, level: float = 0.95) -> pd.DataFrame:
    """A row for each distinct time: at_risk, events, censored, survival, se, ci_low and ci_high.

    The variance is Greenwood's, and the limits are symmetric in log survival.
    """
    times, position, leaving = np.unique(np.asarray(time, float), return_inverse=True, return_counts=True)
    events = np.bincount(position[np.asarray(event, bool)], minlength=len(times))
    at_risk = leaving[::-1].cumsum()[::-1]
    survival = np.cumprod(1 - events / at_risk)
    log_se = np.sqrt(np.cumsum(events / at_risk / np.where(at_risk > events, at_risk - events, np.nan)))
    spread = np.exp(ndtri((1 + level) / 2) * log_se)
    return pd.DataFrame(
        {
            "time": times,
            "at_risk": at_risk,
            "events": events,
            "censored": leaving - events,
            "survival": survival,
            "se": survival * log_se,
            "ci_low": survival / spread,
            "ci_high": np.minimum(survival * spread, 1),
        },
        copy=False,
    )


def survival_curves(
    time: ArrayLike, event: ArrayLike, group: ArrayLike, order: Sequence[Any] = (), level: float = 0.95
) -> pd.DataFrame:
    """Each group's `kaplan_meier`, one below the other under a `group` column, sorted or in `order`."""
    times, events, groups = map(np.asarray, (time, event, group))
    curves = {
        name: kaplan_meier(times[rows], events[rows], level)
        for name in (order if len(order) else np.unique(groups).tolist())
        if (rows := groups == name).any()
    }
    return pd.concat(curves, names=["group"]).reset_index("group").reset_index(drop=True)


def number_at_risk(curve: pd.DataFrame, times: ArrayLike) -> np.ndarray:
    """How many patients are still followed just before each time."""
    return np.append(curve["at_risk"], 0)[curve["time"].searchsorted(times)]


def survival_at(curve: pd.DataFrame, time: float) -> tuple[float, float, float]:
    """Survival at a time, with its limits. Past the last follow-up it is unknown, unless nobody is left."""
    if time > curve["time"].iloc[-1] and curve["survival"].iloc[-1] > 0:
        return np.nan, np.nan, np.nan
    row = curve["time"].searchsorted(time, "right") - 1
    return (1.0, 1.0, 1.0) if row < 0 else tuple(curve[["survival", "ci_low", "ci_high"]].iloc[row])


def median_survival(curve: pd.DataFrame) -> tuple[float, float, float]:
    """When the curve and its two limits reach one half; NaN for one that never does."""
    times = curve["time"].to_numpy()

    def halfway(values: np.ndarray) -> float:
        reached, passed = times[values < 0.5 + _ROUNDING], times[values < 0.5 - _ROUNDING]
        # A step that lies at one half counts from its middle.
        return float(np.mean([reached[0], *passed[:1]])) if len(reached) else np.nan

    median, low, high = (halfway(curve[name].to_numpy()) for name in ("survival", "ci_low", "ci_high"))
    return median, low, high


def restricted_mean(curve: pd.DataFrame, horizon: float) -> tuple[float, float]:
    """The area under the curve up to a time, and its standard error."""
    times, at_risk, events, survival = curve[["time", "at_risk", "events", "survival"]].to_numpy().T
    areas = np.diff(np.minimum([0, *times, horizon], horizon)) * np.append(1, survival)
    remaining = areas[::-1].cumsum()[::-1]
    variance = remaining[1:] ** 2 @ (events / at_risk / np.maximum(at_risk - events, 1))
    return float(remaining[0]), float(np.sqrt(variance))


def stratum_rows(strata: ArrayLike | None, count: int) -> list[np.ndarray]:
    """The rows of each stratum; without strata, all rows as one."""
    if strata is None:
        return [np.arange(count)]
    return list(pd.Series(range(count)).groupby(np.asarray(strata)).indices.values())


def log_rank(
    time: ArrayLike, event: ArrayLike, group: ArrayLike, strata: ArrayLike | None = None, trend: bool = False
) -> LogRank:
    """Whether the groups share one hazard, within any strata.

    With `trend`, the groups are numbers, and the test has one degree of freedom along them.
    """
    times, events = np.asarray(time, float), np.asarray(event, bool)
    levels, codes = np.unique(np.asarray(group), return_inverse=True)
    count = len(levels)
    expected, variance = np.zeros(count), np.zeros((count, count))
    for rows in stratum_rows(strata, len(times)):
        steps, deaths = np.unique(times[rows][events[rows]], return_counts=True)
        last_step = steps.searchsorted(times[rows], "right")
        leaving = np.bincount(last_step * count + codes[rows], minlength=(len(steps) + 1) * count)
        at_risk = leaving.reshape(-1, count)[:0:-1].cumsum(axis=0)[::-1]
        total = at_risk.sum(axis=1)
        share, weight = at_risk / total[:, None], deaths * (total - deaths) / np.maximum(total - 1, 1)
        expected += deaths @ share
        variance += np.diag(weight @ share) - share.T * weight @ share
    observed = np.bincount(codes[events], minlength=count)
    contrasts = levels[None].astype(float) if trend else np.eye(count)
    test = ChiSquare.of_score(contrasts @ (observed - expected), contrasts @ variance @ contrasts.T)
    return LogRank(*test, observed, expected)
