"""Survival by a gene, a score or an endotype."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, check_range, listing
from pysepsis.genes.symbols import match_genes
from pysepsis.io.cohorts import CohortLike
from pysepsis.io.models import ModelLike
from pysepsis.io.tables import PathLike
from pysepsis.outcome import Levels, as_levels, find_column, level_key, tidy_levels
from pysepsis.result import Result, Run
from pysepsis.signatures.catalogue import SignatureLike, as_signatures
from pysepsis.signatures.derivation import derivation_notes
from pysepsis.signatures.scoring import coverage_notes, score_table
from pysepsis.stats.multiplicity import holm
from pysepsis.stats.survival_marker import EVENTS_PER_TERM, FollowUp, compare_groups, high_and_low, regress
from pysepsis.workflows import survival_inputs as inputs
from pysepsis.workflows.comparison_inputs import Study, named_models, needs_genes, read_studies

_MOST_MARKERS = 200


@dataclass(frozen=True, kw_only=True, eq=False)
class SurvivalAnalysis(Result):
    """What `analyze_survival` returns."""

    report: ClassVar[str] = "survival.survival_report"
    cohort: str
    n: int
    events: int
    log_rank: pd.DataFrame
    groups: pd.DataFrame
    curves: pd.DataFrame
    cox: pd.DataFrame
    fits: pd.DataFrame
    patients: pd.DataFrame

    @property
    def finding(self) -> str:
        marker = self.log_rank["p_value"].fillna(1).idxmin()
        test, several = self.log_rank.loc[marker], len(self.log_rank) > 1
        terms = self.cox.query("marker == @marker and form == 'groups' and is_marker")
        text = f"In {self.cohort} ({self.n:,} patients, {self.events:,} events), survival by {marker}"
        text += f", the strongest of {len(self.log_rank)} markers," if several else ""
        text += f" has a log-rank p of {test.p_value:.2g}"
        text += f" ({test.p_adjusted:.2g} after Holm's adjustment)." if several else "."
        last = terms.iloc[-1]
        if (self.groups["marker"] == marker).sum() == 2 and np.isfinite(last.se):
            contrast = last.term.removeprefix(f"{marker}: ")
            text += (
                f" The {'adjusted ' if last.adjusted else ''}hazard ratio of {contrast} is "
                f"{last.hazard_ratio:.2f} ({self.run.settings['level']:.0%} CI {last.ci_low:.2f} to "
                f"{last.ci_high:.2f})."
            )
        return text

    @property
    def table(self) -> pd.DataFrame:
        columns = ["term", "adjusted", "hazard_ratio", "ci_low", "ci_high", "p_value"]
        return self.cox.loc[self.cox["is_marker"], columns].reset_index(drop=True)


def analyze_survival(
    cohort: CohortLike,
    by: Sequence[str] = (),
    *,
    time: str = "time",
    event: str = "event",
    case: Levels | None = None,
    control: Levels | None = None,
    signatures: SignatureLike | Sequence[SignatureLike] | None = None,
    models: ModelLike | Sequence[ModelLike] | Mapping[str, ModelLike] = (),
    join: pd.DataFrame | pd.Series | PathLike | Sequence[pd.DataFrame | PathLike] | None = None,
    percentiles: Sequence[float] = (30.0, 70.0),
    reference_group: str | None = None,
    covariates: Sequence[str] = (),
    strata: str | None = None,
    horizon: float | None = None,
    level: float = 0.95,
    patient: str | None = None,
    complete_cases: bool = False,
    allow_missing: bool = False,
) -> SurvivalAnalysis:
    """Compare survival by genes, scores or groups: Kaplan-Meier curves, log-rank tests and Cox models.

    A marker that is a number is cut into high and low, and is also modelled per standard deviation on all
    patients. Text, or a column of at most five whole numbers, gives the groups as they are.

    Parameters
    ----------
    cohort
        A cohort, or any table with a row for each patient.
    by
        The markers: genes, or columns such as a score or an endotype. Each is analysed by itself.
    time
        The column of follow-up times. Differences of dates count in days.
    event
        The column that says how follow-up ended.
    case
        The level of `event` that is the event. It may be left out for 0/1, false/true and no/yes.
    control
        The levels of `event` that are censored, if several others remain.
    signatures
        Signatures whose scores are further markers.
    models
        Saved models whose scores or endotypes are further markers: one score a class, if there are several.
    join
        One or more tables of further columns by sample id, such as follow-up or predictions.
    percentiles
        Low is below the first and high is above the second. Give 50 for a split at the median.
    reference_group
        The group that the others are compared with. By default the first, or low.
    covariates
        Columns or genes that a second Cox model adjusts for.
    strata
        A column, such as the site, within whose levels the tests and models compare.
    horizon
        Censor everyone at this time, as for 28-day survival.
    level
        The confidence level.
    patient
        The column of patient ids, if it has no usual name. A patient may have only one row.
    complete_cases
        Leave out patients with a missing value, where otherwise that is an error.
    allow_missing
        Score a signature or a model without the genes that the cohort lacks.

    Returns
    -------
    SurvivalAnalysis
        `log_rank` has each marker's test and cut-offs; `groups` each group's median, survival and
        restricted mean; `curves` the Kaplan-Meier estimates; `cox` the hazard ratios; `fits` each model's
        likelihood-ratio test of the marker and its concordance; `patients` everyone's values and groups.
    """
    by, covariates, cuts = as_levels(by), as_levels(covariates), _percentiles(percentiles)
    check_range("level", level, 0.5, 0.9999)
    if horizon is not None and not 0 < horizon < np.inf:
        raise InputError(f"`horizon` is {horizon:g}; it must be a time above zero.")
    scored, fitted = [] if signatures is None else as_signatures(signatures), named_models(models)
    study = _read(cohort, join, [*by, *covariates], bool(scored) or any(map(needs_genes, fitted.values())))
    where, source = study.name, study.cohort or study.samples
    study, notes = _with_an_outcome(study, event, case, control)
    markers = [_variable(study, name, "by") for name in dict.fromkeys(by)]
    if scored and study.cohort is not None:
        scores, coverage = score_table(study.cohort, scored, allow_missing=allow_missing, skip=False)
        markers, notes = markers + [scores[name] for name in scores], notes + list(coverage_notes(coverage))
    for name, model in fitted.items():
        columns, remarks = inputs.model_markers(study, name, model, allow_missing)
        markers, notes = markers + [inputs.as_variable(one, where) for one in columns], notes + remarks
    adjusters = [_variable(study, name, "covariates") for name in dict.fromkeys(covariates)]
    _check_markers(markers, [time, event, *covariates, *filter(None, [strata])])
    for name, origin in [*((one.name, one) for one in scored), *fitted.items()]:
        notes += derivation_notes(name, origin, where, study.cohort)

    times = inputs.follow_up(study.column(time, "time"), where)
    ended = inputs.events(study.column(event, "event"), case, control, where)
    blocks = [tidy_levels(study.column(strata, "strata"))] if strata else []
    rows = inputs.complete_rows([times, ended, *markers, *adjusters, *blocks], complete_cases, where)
    if not rows.all():
        notes.append(f"Left out {(~rows).sum():,} of {len(rows):,} patients for a missing value.")
    inputs.refuse_repeats(study.samples[rows], patient, where)
    outcome = FollowUp(
        np.minimum(times.to_numpy(), horizon or np.inf),
        ((ended == 1) & (times <= (horizon or np.inf))).to_numpy(),
        adjusters,
        blocks[0].fillna("").to_numpy() if blocks else None,
    ).subset(rows)
    if not outcome.event.any():
        raise InputError(f"{where} has no events{f' up to the `horizon` of {horizon:g}' if horizon else ''}.")
    tables = _tables(outcome, [marker[rows] for marker in markers], cuts, reference_group, horizon, level)
    settings: dict[str, Any] = {
        "time": time,
        "event": event,
        "case": case,
        "control": control,
        "percentiles": cuts,
    }
    settings |= {"covariates": covariates, "strata": strata, "horizon": horizon, "level": level}
    return SurvivalAnalysis(
        run=Run.of({where: source}, **settings),
        notes=(*notes, *_cautions(tables["cox"], tables["fits"])),
        cohort=where,
        n=len(outcome.time),
        events=int(outcome.event.sum()),
        **tables,
    )


def _percentiles(given: Any) -> tuple[float, float]:
    cuts = as_levels(given)
    if len(cuts) not in (1, 2) or not 0 < cuts[0] <= cuts[-1] < 100 or cuts[-1] < 1:
        raise InputError(f"`percentiles` is {listing(cuts)}; give two between 0 and 100, such as 30 and 70.")
    return float(cuts[0]), float(cuts[-1])


def _read(source: CohortLike, join: Any, names: Sequence[str], with_genes: bool) -> Study:
    """A table is read as a cohort only if it must be, so that it need not hold any gene."""
    (study,) = read_studies(source, with_genes)
    for table in join if isinstance(join, list | tuple) else [] if join is None else [join]:
        study = inputs.joined(study, table)
    if study.cohort is None and any(find_column(study.samples, name) is None for name in names):
        try:
            return _read(source, join, names, True)
        except InputError:
            return study
    return study


def _with_an_outcome(
    study: Study, event: str, case: Levels | None, control: Levels | None
) -> tuple[Study, list[str]]:
    """Without those whose level of `event` is named neither as the event nor as censoring."""
    if control is None:
        return study, []
    labels = study.column(event, "event")
    other = (inputs.events(labels, case, control, study.name).isna() & tidy_levels(labels).notna()).to_numpy()
    note = f"Left out {other.sum():,} patients whose {event} is {listing(labels[other].unique())}."
    return (study.subset(~other), [note]) if other.any() else (study, [])


def _variable(study: Study, name: str, argument: str) -> pd.Series:
    is_column = find_column(study.samples, name) is not None
    if not (is_column or study.cohort is None or match_genes([name], study.genes)):
        raise InputError(
            f"{study.name} has no gene or column {name!r}; its columns are "
            f"{listing(study.samples.columns, 20) or 'none'}. Correct `{argument}`."
        )
    return inputs.as_variable(study.column(name, argument), study.name, is_column and argument == "by")


def _check_markers(markers: Sequence[pd.Series], other_roles: Sequence[str]) -> None:
    if not 0 < len(markers) <= _MOST_MARKERS:
        raise InputError(f"Name 1 to {_MOST_MARKERS} markers with `by`, `signatures` or `models`.")
    names = pd.Index([*(marker.name for marker in markers), *other_roles])
    if len(twice := names[names.map(level_key).duplicated()]):
        raise InputError(f"{listing(twice)} is named twice. A marker, covariate or outcome has one role.")


def _tables(
    outcome: FollowUp,
    markers: Sequence[pd.Series],
    percentiles: tuple[float, float],
    reference_group: str | None,
    horizon: float | None,
    level: float,
) -> dict[str, Any]:
    curves, groups, tests, terms, fits, levels = [], [], {}, [], [], set[str]()
    patients = {"time": outcome.time, "event": outcome.event}
    for marker in markers:
        name, numeric = str(marker.name), marker.dtype.kind == "f"
        if marker.nunique() < 2:
            raise InputError(f"{name} is the same for every patient, so there is nothing to compare.")
        group, cuts = high_and_low(marker, *percentiles) if numeric else (marker, (np.nan, np.nan))
        order = sorted(
            group.cat.remove_unused_categories().cat.categories,
            key=lambda one: reference_group is None or level_key(one) != level_key(reference_group),
        )
        levels.update(order)
        group, rows = group.cat.set_categories(order), group.notna().to_numpy()
        forms = {"groups": (outcome.subset(rows), group[rows])}
        curve, summary, test = compare_groups(*forms["groups"], horizon, level)
        curves.append(curve.assign(marker=name))
        groups.append(summary.assign(marker=name))
        tests[name] = test | {"low_below": cuts[0], "high_above": cuts[1]}
        patients[f"{name} group"] = group.astype("str").array
        if numeric:
            patients[f"{name} value"] = marker.to_numpy()
            forms["continuous"] = (outcome, (marker / marker.std()).rename(f"{name}: per SD"))
        for form, (part, variable) in forms.items():
            for adjusted in (False, True)[: 1 + bool(outcome.covariates)]:
                table, numbers = regress(part, variable, adjusted, level)
                terms.append(table.assign(marker=name, form=form, adjusted=adjusted))
                fits.append({"marker": name, "form": form, "adjusted": adjusted} | numbers)
    if reference_group is not None and level_key(reference_group) not in map(level_key, levels):
        raise InputError(
            f"`reference_group` is {reference_group!r}, but the groups are {listing(sorted(levels))}."
        )
    log_rank = pd.DataFrame(list(tests.values()), pd.Index(list(tests), name="marker"))
    log_rank.insert(5, "p_adjusted", holm(log_rank["p_value"]))
    return {
        "log_rank": log_rank,
        "groups": _stacked(groups, "marker"),
        "curves": _stacked(curves, "marker"),
        "cox": _stacked(terms, "marker", "form", "adjusted"),
        "fits": pd.DataFrame(fits),
        "patients": pd.DataFrame(patients, markers[0].index.rename("sample")),
    }


def _stacked(tables: Sequence[pd.DataFrame], *first: str) -> pd.DataFrame:
    table = pd.concat(tables, ignore_index=True)
    return table[[*first, *table.columns.drop(list(first))]]


def _cautions(cox: pd.DataFrame, fits: pd.DataFrame) -> list[str]:
    drifting = cox["is_marker"] & (cox["p_proportional"] < 0.05)
    cautions = {
        "The hazard ratio of {} is zero or infinite, as when a group has no events, so it has no interval. "
        "The log-rank and likelihood-ratio tests stand.": cox["term"][np.isinf(cox["coefficient"])],
        "No hazard ratio can be estimated for {}: it is constant, or other terms determine it.": cox["term"][
            cox["coefficient"].isna()
        ],
        "The effect of {} changes with time (p < 0.05), so its hazard ratio is an average. Compare the "
        "restricted means.": cox["marker"][drifting],
        f"Models of {{}} have fewer than {EVENTS_PER_TERM} events for each term, so their intervals are "
        "approximate.": fits["marker"][fits["events"] < EVENTS_PER_TERM * fits["terms"]],
    }
    return [text.format(listing(names.unique())) for text, names in cautions.items() if len(names)]
