"""Validating a risk model, or any column of scores, on patients that it has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pysepsis.io.models import ModelLike
from pysepsis.outcome import Levels, as_levels, tidy_levels
from pysepsis.result import Result, Run
from pysepsis.risk import NOTICE
from pysepsis.risk import performance as measure
from pysepsis.risk.columns import TableLike, count_reasons, named_table
from pysepsis.risk.scored import Scored, scored_rows
from pysepsis.stats.baseline_table import baseline_table, is_continuous
from pysepsis.stats.calibration import calibration_curve
from pysepsis.stats.decision import decision_curve
from pysepsis.stats.roc.options import check_share

_THRESHOLDS = np.arange(1, 200) / 200


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RiskValidation(Result):
    """A score's performance. Tables that were not asked for, or that need a probability, may be empty.

    Attributes
    ----------
    auc, ci_low, ci_high
        The AUROC of all patients, with DeLong's interval.
    performance
        For all patients and for each site and subgroup: `n`, `cases`, `no_result`, the AUROC with its DeLong
        and binormal intervals, the one-sided test for trend over bands, and calibration.
    pooled
        The sites' AUROCs, pooled by random effects.
    cutoffs
        The scores at which each band above the lowest begins.
    bands, group_bands
        Each band's predictive value and likelihood ratio: for all patients, and by site and subgroup.
    calibration, calibration_curve, decision_curve
        Intercepts, slope and Brier score; observed against predicted risk; and net benefit by threshold.
    comparators
        Other scores' AUROCs, and this one's `difference` from each.
    secondary, length_of_stay, time_to_event, time_to_event_tests
        Other outcomes by band.
    baseline
        The characteristics of cases and controls.
    no_results
        The rows that were left out, by reason.
    scores
        Each row that was used: its `truth`, `score` and `band`.
    """

    report: ClassVar[str] = "risk_validation.validation_report"
    auc: float
    ci_low: float
    ci_high: float
    performance: pd.DataFrame
    pooled: pd.DataFrame
    cutoffs: tuple[float, ...]
    bands: pd.DataFrame
    group_bands: pd.DataFrame
    calibration: pd.DataFrame
    calibration_curve: pd.DataFrame
    decision_curve: pd.DataFrame
    comparators: pd.DataFrame
    secondary: pd.DataFrame
    length_of_stay: pd.DataFrame
    time_to_event: pd.DataFrame
    time_to_event_tests: pd.DataFrame
    baseline: pd.DataFrame
    no_results: pd.DataFrame
    scores: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        return self.bands

    @property
    def finding(self) -> str:
        settings, row = self.run.settings, self.performance.iloc[0]
        slope = row.get("slope", np.nan)
        return (
            f"For {settings['outcome']}, {settings['score']} has an AUROC of {self.auc:.3f} "
            f"({settings['level'] * 100:g}% CI {self.ci_low:.3f} to {self.ci_high:.3f}; {row.cases:,} cases "
            f"among {row.n:,})"
            + ("" if np.isnan(slope) else f" and a calibration slope of {slope:.2f}")
            + f". {row.no_result:,} {'row has' if row.no_result == 1 else 'rows have'} no result."
        )


def validate_risk_score(
    table: TableLike,
    model: ModelLike | None = None,
    *,
    score: str | None = None,
    outcome: str | None = None,
    case: Levels | None = None,
    control: Levels | None = None,
    score_type: str | None = None,
    cutoffs: Sequence[float] | None = None,
    site: str | None = None,
    subgroups: Sequence[str] = (),
    comparators: Sequence[str] = (),
    secondary: Sequence[str] = (),
    length_of_stay: str | None = None,
    died: str | None = None,
    time_to_event: Mapping[str, str] | None = None,
    baseline: Sequence[str] | None = None,
    patient: str | None = None,
    level: float = 0.95,
) -> RiskValidation:
    """Validate a risk model, or any column of scores, overall and by site and subgroup.

    It gives the AUROC, each band's predictive value and likelihood ratio, calibration, decision curves,
    other outcomes by band and a baseline table, and counts the rows without a result. Higher means case.

    Parameters
    ----------
    table
        A row for each patient or encounter: a table, its path, or the result of `extract_risk_features`.
    model
        A risk model, the result that holds it, or its path. Rows that it was derived on are left out.
    score
        In place of a model, the column of scores.
    outcome
        The column of outcomes. By default the model's, or "sepsis".
    case
        The level or levels that are cases. By default the model's; not needed for 1 or 0, or yes or no.
    control
        The level or levels that are controls. Needed when more than one other level remains.
    score_type
        What a column of scores is: "probability", "percent" or "points". By default a probability if it
        lies between 0 and 1, and otherwise points, which have no calibration.
    cutoffs
        The scores at which each band above the lowest begins. By default the model's. A column of up to
        five levels has a band for each, and any other is cut at its own quantiles.
    site
        The column of sites. Each is measured by itself, and their AUROCs are pooled.
    subgroups
        Columns whose levels are each measured by themselves. A measurement such as age is split in thirds.
    comparators
        Columns of other scores, such as qsofa and sirs, to compare with by DeLong's test.
    secondary
        Columns of other outcomes, 1 or 0, to give by band.
    length_of_stay
        The column of lengths of stay, whose median is given by band.
    died
        The column, 1 or 0, of deaths in hospital. They then count as stays that never ended.
    time_to_event
        For Kaplan-Meier curves by band: each event's column (1 or 0), mapped to the column of the time to
        that event or to the end of follow-up.
    baseline
        Columns for the baseline table, such as comorbidities. By default the site, the subgroups and the
        model's inputs.
    patient
        The column of patient ids, if it has no usual name, such as patient or subject_id. Intervals
        for the AUROC, the bands and calibration allow for repeated patients.
    level
        The confidence level.

    Returns
    -------
    RiskValidation
        With `auc`, `performance`, `bands`, `calibration` and the other tables.
    """
    settings: dict[str, Any] = {
        name: value for name, value in locals().items() if name not in ("table", "model")
    }
    check_share("level", level)
    frame, where = named_table(table)
    shared = ("score", "score_type", "cutoffs", "outcome", "case", "control", "patient")
    data = scored_rows(frame, where, model=model, **{name: settings[name] for name in shared})
    groups = {name: measure.groups_of(data, name, "site", False) for name in as_levels(site)}
    groups |= {
        name: measure.groups_of(data, name, "subgroups", True)
        for name in as_levels(subgroups)
        if name != site
    }
    performance, bands, calibration = measure.by_group(data, groups, level)
    curves, tests = measure.event_curves(data, time_to_event or {}, level)
    overall, empty, truth, risk = performance.iloc[0], pd.DataFrame(), data.truth, data.probability
    settings |= {"score": data.name, "outcome": data.outcome}
    count = len(data.band.categories)
    return RiskValidation(
        auc=float(overall.auc),
        ci_low=float(overall.ci_low),
        ci_high=float(overall.ci_high),
        performance=performance,
        pooled=empty if site is None else measure.pooled_over_sites(data, groups[site], level),
        cutoffs=data.cutoffs,
        bands=bands.iloc[:count, 2:].set_index("band"),
        group_bands=bands.iloc[count:].reset_index(drop=True),
        calibration=calibration,
        calibration_curve=empty
        if risk is None
        else calibration_curve(truth, risk, data.patient, level=level),
        decision_curve=empty if risk is None else decision_curve(truth, risk, _THRESHOLDS),
        comparators=measure.against(data, as_levels(comparators), level),
        secondary=measure.secondary_outcomes(
            data, list(dict.fromkeys((*as_levels(secondary), *as_levels(died)))), level
        ),
        length_of_stay=measure.stay_by_band(data, length_of_stay, died, level) if length_of_stay else empty,
        time_to_event=curves,
        time_to_event_tests=tests,
        baseline=_baseline(data, [*groups, *data.inputs] if baseline is None else as_levels(baseline), site),
        no_results=count_reasons(data.reasons),
        scores=pd.DataFrame({"truth": truth, "score": data.score, "band": data.band}, frame.index[data.used]),
        notes=(*data.notes, *_cautions(data, overall), *[NOTICE] * (model is not None)),
        run=Run.of({where: frame}, **settings),
    )


def _baseline(data: Scored, names: Sequence[str], site: str | None) -> pd.DataFrame:
    columns = {name: data.column(name, "baseline")[data.used].reset_index(drop=True) for name in names}
    if not columns:
        return pd.DataFrame()
    if site in columns:
        columns[site] = tidy_levels(columns[site])
    groups = pd.Categorical.from_codes(data.truth.astype(int), ["controls", "cases"])
    skewed = [name for name, column in columns.items() if is_continuous(column)]
    return baseline_table(pd.DataFrame(columns), groups, skewed=skewed, overall=True)


def _cautions(data: Scored, overall: pd.Series) -> list[str]:
    cautions = []
    if overall.approximate:
        cautions.append(
            "There are too few cases or controls, or too few misranked, for the intervals to be trusted."
        )
    if overall.get("intercept_low", 0) > 0 or overall.get("intercept_high", 0) < 0:
        assert data.probability is not None
        cautions.append(
            f"The probabilities average {data.probability.mean():.1%} where {data.truth.mean():.1%} are "
            "cases, so they do not hold for these patients as they are."
        )
    if unknown := int((data.reasons == "no outcome").sum()):
        cautions.append(f"{unknown:,} rows have no outcome, and were left out.")
    return cautions
