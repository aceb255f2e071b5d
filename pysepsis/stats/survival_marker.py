"""Survival by one marker: its groups, their curves, and Cox models with and without covariates."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.errors import InputError
from pysepsis.stats.survival import (
    ChiSquare,
    log_rank,
    median_survival,
    restricted_mean,
    survival_at,
    survival_curves,
)
from pysepsis.stats.survival_cox import concordance, fit_cox, proportional_hazards

EVENTS_PER_TERM = 10


@dataclass(frozen=True, eq=False)
class FollowUp:
    """The patients' outcomes. Each covariate is a float or a category whose first level is the reference."""

    time: np.ndarray
    event: np.ndarray
    covariates: Sequence[pd.Series] = field(default_factory=list)
    strata: np.ndarray | None = None

    def subset(self, rows: np.ndarray) -> FollowUp:
        strata = None if self.strata is None else self.strata[rows]
        return FollowUp(self.time[rows], self.event[rows], [one[rows] for one in self.covariates], strata)


def high_and_low(values: pd.Series, low: float, high: float) -> tuple[pd.Series, tuple[float, float]]:
    """ "low" below one percentile, "high" above another, missing between, and the two cut-offs.

    Where the percentiles are the same, those who lie on it are low, so that nobody is left out.
    """
    lower, upper = np.percentile(values, [low, high])
    codes = np.select([values > upper, values <= lower if low == high else values < lower], [1, 0], -1)
    if not ((codes == 0).any() and (codes == 1).any()):
        raise InputError(
            f"{values.name} has too many equal values: nobody lies "
            f"{f'above {upper:g}' if (codes == 0).any() else f'below {lower:g}'}. Choose other "
            "`percentiles`, or give a column of groups."
        )
    groups = pd.Series(pd.Categorical.from_codes(codes, ["low", "high"]), values.index, name=values.name)
    return groups, (float(lower), float(upper))


def compare_groups(
    outcome: FollowUp, groups: pd.Series, horizon: float | None, level: float
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    """The curves, a row for each group, and the log-rank test.

    Survival and its restricted mean are taken at the `horizon`, or else at the last time to which every
    group is followed.
    """
    names, codes = groups.cat.categories.tolist(), groups.cat.codes.to_numpy()
    curves = survival_curves(outcome.time, outcome.event, np.array(names, object)[codes], names, level)
    each = [curve for _, curve in curves.groupby("group", sort=False)]
    ends = [curve["time"].iloc[-1] for curve in each if curve["survival"].iloc[-1] > 0]
    at = horizon or float(min(ends, default=outcome.time.max()))
    test = log_rank(outcome.time, outcome.event, codes, outcome.strata)
    rows = []
    for name, curve, observed, expected in zip(names, each, test.observed, test.expected, strict=True):
        alive = survival_at(curve, at)
        mean = (np.nan, np.nan) if np.isnan(alive[0]) else restricted_mean(curve, at)
        rows.append(
            (name, curve["at_risk"].iloc[0], observed, expected, *median_survival(curve), at, *alive, *mean)
        )
    columns = ["group", "n", "events", "expected", "median", "median_low", "median_high", "at"]
    columns += ["survival", "survival_low", "survival_high", "restricted_mean", "restricted_mean_se"]
    summary = {"n": len(codes), "events": int(outcome.event.sum()), "chi_square": test.statistic}
    return curves, pd.DataFrame(rows, columns=columns), summary | {"df": test.df, "p_value": test.p_value}


def regress(
    outcome: FollowUp, marker: pd.Series, adjusted: bool, level: float
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """One Cox model: a row for each term, and the model's own numbers.

    `p_value` among the latter is the likelihood-ratio test of the marker on top of the covariates.
    """
    time, event, strata = outcome.time, outcome.event, outcome.strata
    covariates = [_columns(one) for one in outcome.covariates if adjusted]
    # The marker comes last, so that it is the term dropped if the covariates determine it.
    blocks = [*covariates, _columns(marker)]
    x = np.column_stack(
        [np.empty((len(time), 0)), *(values for block in blocks for values in block.values())]
    )
    owner = np.repeat(np.arange(len(blocks)), list(map(len, blocks)))
    own, fit = owner == len(covariates), fit_cox(time, event, x, strata)
    added, used = fit.likelihood_ratio, ~np.isnan(fit.coefficients)
    if not own.all():
        base = fit_cox(time, event, x[:, ~own], strata).likelihood_ratio
        added = ChiSquare.of(added.statistic - base.statistic, added.df - base.df)
    table = fit.table([name for block in blocks for name in block], level).assign(is_marker=own)
    table["p_proportional"] = np.nan
    if used.any() and not fit.infinite.any():
        terms = [np.flatnonzero(owner[used] == i).tolist() for i in owner[used]]
        kept = fit._replace(coefficients=fit.coefficients[used])
        tests = proportional_hazards(time, event, x[:, used], kept, terms, strata)
        table.loc[used, "p_proportional"] = [test.p_value for test in tests]
    c, se = concordance(time, event, (x[:, used] * fit.coefficients[used]).sum(axis=1), strata)
    numbers = {"n": len(time), "events": int(event.sum()), "terms": int(used.sum())}
    numbers |= {"chi_square": added.statistic, "df": added.df, "p_value": added.p_value}  # type: ignore[dict-item]
    table = table.iloc[np.argsort(~own, kind="stable")].reset_index()
    return table, numbers | {"concordance": c, "concordance_se": se}


def _columns(variable: pd.Series) -> dict[str, np.ndarray]:
    """A variable's columns in a model, by the names of their terms."""
    if not isinstance(variable.dtype, pd.CategoricalDtype):
        return {str(variable.name): variable.to_numpy()}
    present = variable.cat.remove_unused_categories()
    (first, *others), codes = present.cat.categories, present.cat.codes.to_numpy()
    return {f"{variable.name}: {name} vs {first}": codes == i for i, name in enumerate(others, 1)}
