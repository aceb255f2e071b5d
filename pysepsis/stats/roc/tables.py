"""The tables of a comparison, cohort by cohort. Each is built as a dict of columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr, stdtrit

from pysepsis.errors import InputError
from pysepsis.stats.auc import choose_threshold, roc_points
from pysepsis.stats.intervals import MEASURES, call_counts, performance_of_counts
from pysepsis.stats.multiplicity import adjust_p
from pysepsis.stats.roc.covariates import added_value, covariate_matrix
from pysepsis.stats.roc.measure import Measured, global_test
from pysepsis.stats.roc.options import RocOptions
from pysepsis.stats.roc.scored import Scored

type Columns = dict[str, Any]
# With fewer patients in a class, Wilson's and Koopman's intervals stray from their stated coverage.
_FEWEST_FOR_A_RATE = 50
_FEWEST_IN_A_CELL = 5


def stack(cohort_names: Sequence[str], tables: Sequence[Columns]) -> pd.DataFrame:
    """One table from each cohort's columns, with the cohort's name in front."""
    filled = {name: table for name, table in zip(cohort_names, tables, strict=True) if table}
    if not filled:
        return pd.DataFrame()
    lengths = [len(next(iter(table.values()))) for table in filled.values()]
    columns = {
        key: np.concatenate([table[key] for table in filled.values()]) for key in next(iter(filled.values()))
    }
    return pd.DataFrame({"cohort": np.array(list(filled), object).repeat(lengths)} | columns, copy=False)


def auc_columns(part: Scored, measured: Measured) -> Columns:
    table = {
        "score": _names(part, measured),
        "auc": measured.auc,
        "ci_low": measured.limits[0],
        "ci_high": measured.limits[1],
        "se": np.sqrt(measured.variance),
        "n_case": measured.samples[0],
        "n_control": measured.samples[1],
        "approximate": measured.approximate,
        "derived": part.derived[0, measured.columns],
    }
    if measured.unadjusted is not None:
        table["unadjusted_auc"] = measured.unadjusted
    if measured.needed is not None:
        table |= _sample_sizes(np.where(measured.auc > 0.5, measured.needed, np.nan))
    return table


def pair_errors(measured: Measured, level: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The limits of each difference, and the standard error that further inference may use.

    Where a perfect marker leaves a difference no variance, the limits come from the AUCs' own.
    """
    first, second, (low, high) = measured.first, measured.second, measured.limits
    half = stdtrit(measured.df, (1 + level) / 2) * measured.se
    perfect = np.isin(measured.auc, (0, 1))
    bounded = (measured.se == 0) & (perfect[first] | perfect[second])
    ci_low = np.where(bounded, low[first] - high[second], measured.difference - half).clip(-1, 1)
    ci_high = np.where(bounded, high[first] - low[second], measured.difference + half).clip(-1, 1)
    return (
        ci_low,
        ci_high,
        np.where(
            bounded,
            (measured.difference - ci_low).clip((ci_high - ci_low) / 2) / ndtri((1 + level) / 2),
            measured.se,
        ),
    )


def pair_columns(part: Scored, measured: Measured, options: RocOptions) -> Columns:
    names, derived = _names(part, measured), part.derived[0, measured.columns]
    first, second = measured.first, measured.second
    ci_low, ci_high, se = pair_errors(measured, options.level)
    table = {
        "first": names[first],
        "second": names[second],
        "difference": measured.difference,
        "ci_low": ci_low,
        "ci_high": ci_high,
        "statistic" if options.method == "venkatraman" else "z": measured.z,
        "p_value": measured.p,
        "p_adjusted": adjust_p(measured.p, options.adjust),
        "se": measured.se,
        "approximate": measured.approximate[first] | measured.approximate[second],
        "derived": derived[first] | derived[second],
    }
    if measured.pairs_needed is not None:
        table |= _sample_sizes(np.where(measured.se > 0, measured.pairs_needed.reshape(2, -1), np.nan))
    return table | non_inferiority(measured.difference, se, measured.df, options)


def non_inferiority(difference: np.ndarray, se: np.ndarray, df: np.ndarray, options: RocOptions) -> Columns:
    """The one-sided test that `first` falls short of `second` by less than the margin."""
    if options.margin is None:
        return {}
    with np.errstate(divide="ignore", invalid="ignore"):
        p_value = stdtr(df, -(difference + options.margin) / se)
    adjusted = adjust_p(p_value, options.adjust)
    return {
        "p_non_inferior": p_value,
        "p_non_inferior_adjusted": adjusted,
        "non_inferior": adjusted < (1 - options.level) / 2,
    }


def global_columns(measured: Measured, options: RocOptions) -> Columns:
    if len(measured.auc) < 2 or options.reshaped:
        return {}
    values = (len(measured.auc), *global_test(measured))
    return {
        name: [value]
        for name, value in zip(("scores", "test", "statistic", "df", "p_value"), values, strict=True)
    }


def operating_columns(part: Scored, measured: Measured, options: RocOptions) -> Columns:
    """Each score at each cut-off that was asked for. A sample above the threshold is called a case."""
    rules: dict[str, dict[str, float]] = {"youden": {}} if options.youden else {}
    for name in ("sensitivity", "specificity", "threshold"):
        if (value := getattr(options, name)) is not None:
            rules[f"{name} {value:g}"] = {name: value}
    if not rules and options.prevalence is None:
        return {}
    rows = []
    for column in measured.columns:
        kept = ~np.isnan(part.values[:, column])
        truth, score = part.truth[kept], part.values[kept, column]
        patient = None if part.patient is None else part.patient[kept]
        for rule, target in (rules or {"youden": {}}).items():
            cut = target["threshold"] if "threshold" in target else choose_threshold(truth, score, **target)
            rows.append((part.names[column], rule, cut, call_counts(truth, score > cut, patient)))
    names, rule_names, thresholds, counts = (np.array(values) for values in zip(*rows, strict=True))
    estimates = performance_of_counts(counts, options.prevalence, options.level)
    right, trials = counts[:, :2, 0], counts[:, :2, 1]
    sparse = (trials < _FEWEST_FOR_A_RATE) | (np.minimum(right, trials - right) < _FEWEST_IN_A_CELL)
    table = {"score": names, "rule": rule_names, "threshold": thresholds}
    for position, measure in enumerate(MEASURES):
        keys = (measure, f"{measure}_low", f"{measure}_high")
        table |= dict(zip(keys, estimates[:, position].T, strict=True))
    return table | {"approximate": (rule_names == "youden") | sparse.any(axis=1)}


def added_value_columns(
    part: Scored, measured: Measured, reference: int | None, options: RocOptions
) -> Columns:
    if not options.added_value or (reference is not None and reference not in measured.columns):
        return {}
    if not part.paired or (reference is None and part.covariates is None):
        raise InputError(
            "`added_value` needs something to add to, on the same samples: a `reference` or `covariates`."
        )
    base = covariate_matrix(part.covariates, len(part.truth))
    on_top_of = [] if part.covariates is None else list(part.covariates)
    if reference is not None:
        base, on_top_of = (
            np.column_stack([base, part.values[:, reference]]),
            [part.names[reference], *on_top_of],
        )
    base = base[:, np.ptp(base, axis=0) > 0]
    columns = measured.columns[measured.columns != reference]
    rows = [added_value(part.truth, part.values[:, i], base, part.patient, options.level) for i in columns]
    if not rows:
        return {}
    table = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    approximate = table.pop("approximate")
    labels = {"score": [part.names[i] for i in columns], "on_top_of": [" + ".join(on_top_of)] * len(rows)}
    flags = {"approximate": approximate, "derived": part.derived[0, columns]}
    return labels | table | {"p_adjusted": adjust_p(table["p_value"], options.adjust)} | flags


def curve_columns(part: Scored, measured: Measured) -> Columns:
    """The smoothed or adjusted curves, which the scores alone would not give back."""
    if measured.sensitivity is not None and measured.specificity is not None:
        curves = list(zip(measured.sensitivity.T, measured.specificity.T, strict=True))
    elif measured.residuals is not None:
        kept = ~np.isnan(measured.residuals.T)
        curves = [
            roc_points(part.truth[k], r[k])[1:] for k, r in zip(kept, measured.residuals.T, strict=True)
        ]
    else:
        return {}
    sensitivity, specificity = np.hstack(curves)
    names = _names(part, measured).repeat([len(curve[0]) for curve in curves])
    return {"score": names, "sensitivity": sensitivity, "specificity": specificity}


def _names(part: Scored, measured: Measured) -> np.ndarray:
    return np.array(part.names, object)[measured.columns]


def _sample_sizes(needed: np.ndarray) -> Columns:
    return {"cases_needed": np.ceil(needed[0]), "controls_needed": np.ceil(needed[1])}
