"""How a score does: overall and by group, against other scores, and on other outcomes by band."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pysepsis.errors import InputError
from pysepsis.outcome import level_key, tidy_levels
from pysepsis.risk.bands import band_table
from pysepsis.risk.columns import as_numbers, yes_or_no
from pysepsis.risk.scored import DERIVED, Scored
from pysepsis.stats.auc import auc_interval, class_sizes
from pysepsis.stats.auc_precision import binormal_variance
from pysepsis.stats.calibration import calibration
from pysepsis.stats.roc.inference import compare_auc
from pysepsis.stats.survival import kaplan_meier, log_rank, median_survival, survival_curves
from pysepsis.stats.trend import cochran_armitage

ALL, _MISSING = "all", "(missing)"
MOST_GROUPS = 50
_MOST_LEVELS_OF_A_NUMBER = 10


def groups_of(data: Scored, name: str, argument: str, split_numbers: bool) -> pd.Series:
    """Each row's level in a column, in order. A measurement is split into thirds."""
    column = data.column(name, argument)
    if split_numbers and column.dtype.kind in "iuf" and column.nunique() > _MOST_LEVELS_OF_A_NUMBER:
        values = as_numbers(column, data.where)
        cuts = np.unique(np.nanquantile(values, [1 / 3, 2 / 3], method="higher"))
        names = [
            f"under {cuts[0]:g}",
            *(f"{a:g} to under {b:g}" for a, b in pairwise(cuts)),
            f"{cuts[-1]:g} and over",
        ]
        codes = np.where(np.isnan(values), -1, cuts.searchsorted(values, "right"))
        labels = pd.Series(pd.Categorical.from_codes(codes, names))
    else:
        tidy = tidy_levels(column)
        order = sorted(tidy.dropna().unique(), key=float if column.dtype.kind in "iuf" else level_key)
        labels = pd.Series(pd.Categorical(tidy, order))
    if len(labels.cat.categories) > MOST_GROUPS:
        raise InputError(f"`{argument}` names {name}, which has over {MOST_GROUPS} levels. Group them first.")
    return labels.cat.set_categories([*labels.cat.categories, _MISSING]).fillna(_MISSING)


def by_group(
    data: Scored, groups: Mapping[str, pd.Series], level: float
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The performance and bands of all rows and then of each group, and the calibration of all rows."""
    members = [(ALL, ALL, np.ones(len(data.table), bool))]
    members += [
        (by, name, (labels == name).to_numpy())
        for by, labels in groups.items()
        for name in labels.cat.categories
    ]
    rows, bands, fits = [], [], []
    for by, name, every in members:
        if not every.any():
            continue
        head, kept = {"by": by, "group": name}, every[data.used]
        lacking = int((every & ~np.isin(data.reasons, ["", "no outcome", DERIVED])).sum())
        measures, fit = _measures(data, kept, level)
        rows.append(head | {"n": int(kept.sum()), "no_result": lacking} | measures)
        fits.append(fit)
        table = band_table(
            data.truth[kept], data.band[kept], data.repeated_patients(kept), level
        ).reset_index()
        bands.append(pd.DataFrame(head | dict(table.items())))
    return pd.DataFrame(rows), pd.concat(bands, ignore_index=True), fits[0]


def _measures(data: Scored, rows: np.ndarray, level: float) -> tuple[dict[str, Any], pd.DataFrame]:
    truth, patient, fit = data.truth[rows], data.patient[rows], pd.DataFrame()
    found: dict[str, Any] = {"cases": int(truth.sum()), "approximate": True}
    if min(sizes := class_sizes(truth, patient)) < 2:
        return found, fit
    area = auc_interval(truth, data.score[rows], patient, level)
    # A perfect marker has no binormal curve, and so no such interval.
    half = (
        ndtri((1 + level) / 2) * np.sqrt(binormal_variance(area.auc, *sizes)) if 0 < area.auc < 1 else np.nan
    )
    found |= {"auc": area.auc, "ci_low": area.low, "ci_high": area.high, "approximate": area.approximate}
    found |= dict(
        zip(("binormal_low", "binormal_high"), np.clip([area.auc - half, area.auc + half], 0, 1), strict=True)
    )
    found["trend_z"], found["trend_p"] = cochran_armitage(truth, data.band.codes[rows], patient)
    if data.probability is not None:
        fit = calibration(truth, data.probability[rows], patient, level)
        for name in ("slope", "intercept", "brier"):
            found |= dict(zip((name, f"{name}_low", f"{name}_high"), fit.loc[name], strict=True))
    return found, fit


def pooled_over_sites(data: Scored, sites: pd.Series, level: float) -> pd.DataFrame:
    """The random-effects mean of the sites' own AUCs, which differences between sites cannot inflate."""
    site = sites[data.used].to_numpy(object)
    sizes = {s: class_sizes(data.truth[site == s], data.patient[site == s]) for s in set(site) - {_MISSING}}
    enough = [s for s, classes in sizes.items() if min(classes) >= 2]
    if len(enough) < 2:
        return pd.DataFrame()
    rows = np.isin(site, enough)
    settings: dict[str, Any] = {"cohort": site[rows], "patient": data.repeated_patients(rows), "level": level}
    pooled = compare_auc(data.truth[rows], {"sites": data.score[rows]}, engine="native", **settings).aucs
    if (units := pooled["n_cohorts"].iloc[0]) < len(enough):
        data.notes.append(
            f"Some sites share patient ids, so {len(enough)} sites count as {units} in pooling. If those are "
            "different people, give them different ids."
        )
    return pooled[["auc", "ci_low", "ci_high", "n_cohorts", "i2"]].reset_index(drop=True)


def against(data: Scored, names: Sequence[str], level: float) -> pd.DataFrame:
    """Each comparator's AUC and the score's lead over it, on the rows that have both."""
    rows = []
    for name in names:
        other = as_numbers(data.column(name, "comparators"), data.where)[data.used]
        both = ~np.isnan(other)
        if min(class_sizes(data.truth[both], data.patient[both])) < 2:
            raise InputError(f"Too few rows have {name} for it to be among the `comparators`.")
        scores = {"score": data.score[both], "other": other[both]}
        found = compare_auc(
            data.truth[both], scores, engine="native", patient=data.repeated_patients(both), level=level
        )
        pair, areas = found.pairs.iloc[0], found.aucs["auc"]
        head = {"comparator": name, "n": int(both.sum()), "auc": areas["other"], "score_auc": areas["score"]}
        rows.append(head | {key: pair[key] for key in ("difference", "ci_low", "ci_high", "p_value")})
    return pd.DataFrame(rows)


def secondary_outcomes(data: Scored, names: Sequence[str], level: float) -> pd.DataFrame:
    """A band table for each yes-or-no outcome, with its one-sided test for trend."""
    tables = []
    for name in names:
        values = yes_or_no(data.column(name, "secondary"), data.where)[data.used]
        known = ~np.isnan(values)
        event, band, patient = values[known] == 1, data.band[known], data.patient[known]
        table = band_table(event, band, patient, level).reset_index()
        _, p_value = cochran_armitage(event, band.codes, patient)
        tables.append(pd.DataFrame({"outcome": name, **dict(table.items()), "trend_p": p_value}))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def stay_by_band(data: Scored, name: str, died: str | None, level: float) -> pd.DataFrame:
    """Median length of stay. One who died was never discharged, and so does not pass for a short stay."""
    stay = _durations(data, name, "length_of_stay")
    dead = (
        np.zeros(len(stay)) if died is None else yes_or_no(data.column(died, "died"), data.where)[data.used]
    )
    known, rows = ~np.isnan(stay + dead), []
    stay = np.where(dead == 1, np.nanmax(stay), stay)
    for code, band in enumerate(data.band.categories):
        kept = known & (data.band.codes == code)
        median = (
            median_survival(kaplan_meier(stay[kept], dead[kept] == 0, level)) if kept.any() else [np.nan] * 3
        )
        rows.append((band, int(kept.sum()), *median))
    return pd.DataFrame(rows, columns=["band", "n", "median", "ci_low", "ci_high"]).set_index("band")


def event_curves(data: Scored, events: Mapping[str, str], level: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Kaplan-Meier curves by band for each event and its column of times, and log-rank tests for trend."""
    curves, tests = [], []
    for name, times in events.items():
        time = _durations(data, times, "time_to_event")
        event = yes_or_no(data.column(name, "time_to_event"), data.where)[data.used]
        known = ~np.isnan(time + event)
        if (event[~known] == 0).any() and not (event[known] == 0).any():
            raise InputError(
                f"{times} is empty wherever {name} did not happen. Give those rows their follow-up time."
            )
        time, event, band = time[known], event[known] == 1, data.band[known]
        curve = survival_curves(time, event, np.asarray(band), list(band.categories), level)
        curves.append(pd.DataFrame({"outcome": name, **dict(curve.items())}))
        tests.append(
            (name, times, len(time), int(event.sum()), log_rank(time, event, band.codes, trend=True).p_value)
        )
    stacked = pd.concat(curves, ignore_index=True) if curves else pd.DataFrame()
    return stacked, pd.DataFrame(tests, columns=["outcome", "time", "n", "events", "trend_p"])


def _durations(data: Scored, name: str, argument: str) -> np.ndarray:
    values = as_numbers(data.column(name, argument), data.where)[data.used]
    if (values < 0).any() or np.isnan(values).all():
        raise InputError(
            f"`{argument}` names {name}, which is empty or has negative times. Count from the index time."
        )
    return values
