"""Cox regression with Efron's rule for ties, its test of proportional hazards, and Harrell's C."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from pysepsis.kernel import kernel
from pysepsis.stats.survival import ChiSquare, kaplan_meier, stratum_rows

_MAX_STEPS = 40
_TOLERANCE = 1e-9


class CoxFit(NamedTuple):
    """Log hazard ratios. `infinite` marks those that run away, as for a group without events."""

    coefficients: np.ndarray
    covariance: np.ndarray
    log_likelihood: float
    likelihood_ratio: ChiSquare
    infinite: np.ndarray

    def table(self, terms: Sequence[str], level: float = 0.95) -> pd.DataFrame:
        """By term: hazard_ratio, ci_low, ci_high, coefficient, se, z and Wald's p_value."""
        beta = np.where(self.infinite, np.copysign(np.inf, self.coefficients), self.coefficients)
        se = np.sqrt(np.where(self.infinite, np.nan, self.covariance.diagonal()))
        half = ndtri((1 + level) / 2) * se
        with np.errstate(over="ignore"):
            ratio, low, high = np.exp([beta, beta - half, beta + half])
        columns = {"hazard_ratio": ratio, "ci_low": low, "ci_high": high, "coefficient": beta, "se": se}
        columns |= {"z": beta / se, "p_value": 2 * ndtr(-np.abs(beta / se))}
        return pd.DataFrame(columns, pd.Index(terms, name="term"))


class _Sample(NamedTuple):
    """Rows by stratum and then by falling time, with the columns standardised."""

    time: np.ndarray
    event: np.ndarray
    x: np.ndarray
    stratum: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, time: ArrayLike, event: ArrayLike, x: ArrayLike, strata: ArrayLike | None) -> _Sample:
        times = np.asarray(time, float)
        parts = [rows[np.argsort(-times[rows])] for rows in stratum_rows(strata, len(times))]
        order, stratum = np.concatenate(parts), np.repeat(np.arange(len(parts)), list(map(len, parts)))
        columns = np.asarray(x, float).reshape(len(times), -1).take(order, axis=0)
        columns -= columns.mean(axis=0)
        spread = np.sqrt(np.einsum("ij,ij->j", columns, columns) / len(times))
        columns /= np.where(spread > 0, spread, 1)
        return cls(times[order], np.asarray(event, bool)[order], columns, stratum, spread)

    def derivatives(
        self, beta: np.ndarray, weight: np.ndarray | None = None
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The log partial likelihood, and its score and information with each event's share weighted."""
        weight = np.ones(len(self.time)) if weight is None else weight
        eta = self.x @ beta
        eta -= eta.max()
        totals, means, expected = _risk_sets(self.time, self.event, self.stratum, self.x, np.exp(eta), weight)
        score = (self.event * weight - expected) @ self.x
        information = self.x.T * expected @ self.x - means.T * weight[self.event] @ means
        return float(eta @ self.event - np.log(totals).sum()), score, information


@kernel
def _risk_sets(
    time: np.ndarray,
    event: np.ndarray,
    stratum: np.ndarray,
    x: np.ndarray,
    risk: np.ndarray,
    weight: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each event's total risk and mean of x among those at risk, and each row's expected events."""
    n, p = x.shape
    totals, means = np.empty(event.sum()), np.empty((event.sum(), p))
    hazard, expected = np.zeros(n), np.zeros(n)
    at_risk, tied = np.zeros(p + 1), np.zeros(p + 1)
    start = deaths = done = 0
    for i in range(n):
        for j in range(p + 1):
            share = risk[i] * (x[i, j] if j < p else 1.0)
            at_risk[j] += share
            tied[j] += share * event[i]
        deaths += event[i]
        ends_stratum = i == n - 1 or stratum[i + 1] != stratum[i]
        if ends_stratum or time[i + 1] != time[i]:
            spared = 0.0
            for k in range(deaths):
                gone = k / deaths
                totals[done] = max(at_risk[p] - gone * tied[p], 1e-300)
                for j in range(p):
                    means[done, j] = (at_risk[j] - gone * tied[j]) / totals[done]
                hazard[i] += weight[i] / totals[done]
                spared += weight[i] * gone / totals[done]
                done += 1
            for k in range(start, i + 1):
                expected[k] = -spared * event[k]
            start, deaths = i + 1, 0
            tied[:] = 0
            if ends_stratum:
                at_risk[:] = 0
    for i in range(n - 2, -1, -1):
        hazard[i] += hazard[i + 1] * (stratum[i + 1] == stratum[i])
    return totals, means, risk * (expected + hazard)


def fit_cox(
    time: ArrayLike, event: ArrayLike, predictors: ArrayLike, strata: ArrayLike | None = None
) -> CoxFit:
    """One coefficient for each column of `predictors`, by Newton's method.

    A column that the events say nothing about, or that earlier columns determine, gets NaN.
    """
    sample = _Sample.of(time, event, predictors, strata)
    count = len(sample.spread)
    null, score, information = sample.derivatives(np.zeros(count))
    free = _independent(information)
    block, beta, step, reached = np.ix_(free, free), np.zeros(count), np.zeros(count), null
    for _ in range(_MAX_STEPS):
        step[free] = np.linalg.pinv(information[block], hermitian=True) @ score[free]
        gain = step @ score
        while not (trial := sample.derivatives(beta + step))[0] >= reached - _TOLERANCE * (1 + abs(null)):
            step /= 2
        beta += step
        reached, score, information = trial
        if gain < _TOLERANCE:
            break
    covariance = np.full((count, count), np.nan)
    covariance[block] = np.linalg.pinv(information[block], hermitian=True)
    spread = np.where(free, sample.spread, np.nan)
    # Along a ridge that rises for ever, the steps stay long while the likelihood stands still.
    infinite = (np.abs(step) > 1e-3) | (np.abs(beta) > 100)
    test = ChiSquare.of(2 * (reached - null), int(free.sum()))
    return CoxFit(beta / spread, covariance / np.outer(spread, spread), reached, test, infinite)


def _independent(information: np.ndarray) -> np.ndarray:
    """Which columns carry information that those before them do not."""
    rest, free = information.copy(), np.zeros(len(information), bool)
    for j in range(len(rest)):
        if rest[j, j] > 1e-9 * max(information[j, j], 1):
            free[j] = True
            rest -= np.outer(rest[j], rest[j]) / rest[j, j]
    return free


def proportional_hazards(
    time: ArrayLike,
    event: ArrayLike,
    predictors: ArrayLike,
    fit: CoxFit,
    terms: Sequence[Sequence[int]],
    strata: ArrayLike | None = None,
) -> list[ChiSquare]:
    """For each set of columns, Grambsch and Therneau's score test that its effect drifts with time.

    Time is on the Kaplan-Meier scale, as in R's cox.zph. The fit must be finite.
    """
    sample, curve = _Sample.of(time, event, predictors, strata), kaplan_meier(time, event)
    clock = 1 - np.append(1, curve["survival"])[curve["time"].searchsorted(sample.time)]
    clock -= clock[sample.event].mean()
    beta = fit.coefficients * sample.spread
    (_, _, plain), (_, score, mixed), (_, _, timed) = (sample.derivatives(beta, clock**k) for k in range(3))
    variance = timed - mixed @ np.linalg.solve(plain, mixed)
    return [ChiSquare.of_score(score[list(term)], variance[np.ix_(term, term)]) for term in terms]


def concordance(
    time: ArrayLike, event: ArrayLike, risk: ArrayLike, strata: ArrayLike | None = None
) -> tuple[float, float]:
    """Harrell's C, the chance that the earlier of two events has the higher risk, and its standard error."""
    events, ranks = np.asarray(event, bool), np.unique(np.asarray(risk, float), return_inverse=True)[1]
    # Whoever is censored at the time of an event outlives it.
    moment = 2 * np.unique(np.asarray(time, float), return_inverse=True)[1] + ~events
    counts = np.zeros((len(events), 2))
    for rows in stratum_rows(strata, len(events)):
        rows = rows[moment[rows].argsort()]
        back = rows[::-1]
        counts[rows] += _pairs(moment[rows], ranks[rows], events[rows])
        counts[back] += (
            _pairs(moment[back], ranks.max() - ranks[back], np.ones(len(rows), bool)) * events[back, None]
        )
    agreeing, pairs = counts.T
    if not pairs.any():
        return np.nan, np.nan
    share = agreeing.sum() / pairs.sum()
    return float(share), float(2 * np.linalg.norm(agreeing - share * pairs) / pairs.sum())


@kernel
def _pairs(moment: np.ndarray, rank: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each row, how many counted rows of an earlier moment outrank it, and how many there are."""
    # A Fenwick tree counts the ranks seen so far.
    tree, tied = np.zeros(rank.max() + 2), np.zeros(rank.max() + 1)
    pairs, added, total = np.empty((len(rank), 2)), 0, 0
    for i in range(len(rank)):
        while moment[added] != moment[i]:
            node = rank[added] + 1
            while node < len(tree):
                tree[node] += counted[added]
                node += node & -node
            tied[rank[added]] += counted[added]
            total += counted[added]
            added += 1
        below, node = tied[rank[i]] / 2, rank[i]
        while node:
            below += tree[node]
            node -= node & -node
        pairs[i, 0], pairs[i, 1] = total - below, total
    return pairs
