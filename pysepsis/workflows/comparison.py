"""Signatures, saved models and ready-made scores, compared on cohorts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.io.cohorts import CohortsLike
from pysepsis.io.models import ModelLike
from pysepsis.io.origins import is_unnamed
from pysepsis.outcome import Levels, as_levels, level_key, tidy_levels
from pysepsis.result import checksum
from pysepsis.signatures.catalogue import METASCORE, SignatureLike, as_signatures, list_signatures
from pysepsis.signatures.derivation import derivation_cohorts, own_samples
from pysepsis.signatures.scoring import coverage_notes, require_some, score_table
from pysepsis.stats.roc.analysis import analyse
from pysepsis.stats.roc.options import RocOptions
from pysepsis.stats.roc.result import AucComparison
from pysepsis.stats.roc.scored import as_numbers, line_up
from pysepsis.workflows.comparison_inputs import (
    Study,
    cases_and_controls_of,
    named_models,
    needs_genes,
    patients_of,
    read_studies,
)


def compare_signatures(
    cohorts: CohortsLike,
    signatures: SignatureLike | Sequence[SignatureLike] | None = None,
    *,
    case: Levels,
    control: Levels | None = None,
    outcome: str = "group",
    columns: Sequence[str] = (),
    models: ModelLike | Sequence[ModelLike] | Mapping[str, ModelLike] = (),
    negate: Sequence[str] = (),
    reference: str | None = None,
    allow_missing: bool = False,
    arithmetic: bool = False,
    engine: str | None = None,
    adjust: str = "holm",
    margin: float | None = None,
    patient: str | None = None,
    cohort_column: str | None = None,
    between: str | None = None,
    covariates: Sequence[str] = (),
    added_value: bool = False,
    method: str | None = None,
    interval: str = "delong",
    level: float = 0.95,
    partial: Sequence[float] | None = None,
    focus: str = "specificity",
    smooth: str | None = None,
    power: float | None = None,
    youden: bool = True,
    sensitivity: float | None = None,
    specificity: float | None = None,
    threshold: float | None = None,
    prevalence: float | None = None,
    complete_cases: bool = False,
    resamples: int = 2000,
    seed: int = 0,
) -> AucComparison:
    """Score signatures and saved models on cohorts, and compare their AUCs by DeLong's test.

    AUCs and differences are found within each cohort and then pooled by random effects. A cohort that
    a score was derived on is flagged, and left out of that score's pooling.

    Parameters
    ----------
    cohorts
        One cohort or several, or their paths. When only `columns` are compared, any table with a row for
        each sample will do.
    signatures
        Names from `list_signatures`, signatures, saved panels, tables or files. When no signature, column
        or model is named, every signature of the catalogue that a cohort measures is benchmarked.
    case
        The level or levels that are cases.
    control
        The level or levels that are controls. Needed when more than one other level remains.
    outcome
        The column of the labels.
    columns
        Columns of ready-made scores, such as SOFA or procalcitonin, or single genes.
    models
        Saved models, their paths, or results that have one. A mapping gives them names.
    negate
        The scores in which lower means case. They are compared, and reported, with their sign changed.
    reference
        The score that each of the others is compared with. By default all pairs are compared, except in a
        benchmark of the catalogue, where it is the MetaScore.
    allow_missing
        Score without the genes that a cohort lacks. A signature that was not named needs 80% of them.
    arithmetic
        Use the variants with arithmetic means, which ΔCt and centred values need.
    engine
        "pROC" or "native"; they agree to 1e-10. By default pROC, unless R is absent or there are over 2,000
        tests.
    adjust
        The adjustment of p-values: "holm", "bh", "bonferroni" or "none".
    margin
        Also test that the first of each pair is no worse than the second by this much AUC.
    patient
        The column of patient ids, if it has no usual name. Where patients repeat, variances are
        clustered.
    cohort_column
        A column that divides one table into cohorts.
    between
        A column of groups, or "cohort": compare one score between them, unpaired.
    covariates
        Columns such as age and sex. The AUCs become covariate-adjusted: each case is ranked against what
        controls with its covariates would score.
    added_value
        Test each score on top of `reference` and `covariates`, by a likelihood ratio.
    method
        "delong", or pROC's "bootstrap" or "venkatraman" (a test of the curves' shapes). By default DeLong,
        or the bootstrap for a partial or smoothed AUC.
    interval
        For an AUC: "delong", pROC's symmetric interval, or "logit", which covers better in small samples
        and near 1.
    level
        The confidence level.
    partial
        Two bounds, such as (0.8, 1): measure only the area between them.
    focus
        Whether `partial` bounds the "specificity" or the "sensitivity".
    smooth
        Smooth each curve: "binormal" or "density".
    power
        Give the cases and controls that a new study needs to find each effect with this power.
    youden
        Give the operating point with the greatest sum of sensitivity and specificity.
    sensitivity
        Give the most specific operating point that reaches this sensitivity.
    specificity
        Give the most sensitive operating point that reaches this specificity.
    threshold
        Give the operating point at this cut-off, fixed in advance. Scores above it are called cases.
    prevalence
        The share of cases at which predictive values are given. By default, that of the samples.
    complete_cases
        Leave out samples with a missing value, which is otherwise an error.
    resamples
        How many bootstrap resamples or permutations to draw.
    seed
        Seeds those draws.

    Returns
    -------
    AucComparison
        With `aucs` and `pairs` (pooled, if there are several cohorts), `cohort_aucs`, `cohort_pairs`,
        `operating_points` and `coverage`.
    """
    options = RocOptions.among(locals())
    fitted = named_models(models)
    benchmark = signatures is None and not fitted and not as_levels(columns)
    chosen = as_signatures(signatures) if benchmark or signatures is not None else []
    chosen = [one.arithmetic() if arithmetic else one for one in chosen]
    everyone = read_studies(cohorts, with_genes=bool(chosen) or any(map(needs_genes, fitted.values())))
    studies, truths = cases_and_controls_of(everyone, case, control, outcome)
    others = sum(map(len, everyone)) - sum(map(len, studies))
    notes = [f"Samples left out as neither case nor control: {others:,}."] * bool(others)

    rules = {"allow_missing": allow_missing, "skip": benchmark, "gaps": complete_cases}
    scored = [
        score_table(study.cohort, chosen, **rules) for study in studies if chosen and study.cohort is not None
    ]
    coverage = pd.concat([covered for _, covered in scored], ignore_index=True) if chosen else pd.DataFrame()
    tables = [table for table, _ in scored] or [study.samples[[]] for study in studies]
    if benchmark:
        require_some(coverage, " To compare ready-made scores, name them with `columns`.")
        used = [not table.empty for table in tables]
        notes += [f"{s.name} has no score and is left out." for s in compress(studies, np.invert(used))]
        studies, truths, tables = (
            [*compress(studies, used)],
            [*compress(truths, used)],
            [*compress(tables, used)],
        )
        chosen = [one for one in chosen if any(one.name in table for table in tables)]
        baseline = METASCORE + "_arithmetic" * arithmetic
        if reference is None and between is None and any(one.name == baseline for one in chosen):
            options = replace(options, reference=baseline)
        if len(chosen) > 2:
            notes.append("The highest of many AUCs is optimistic, since it was picked on these same samples.")
    names = [one.name for one in chosen]
    scores = _all_scores(
        studies, tables, names, fitted, as_levels(columns), as_levels(negate), case, allow_missing
    )
    if as_levels(negate):
        notes.append(f"Lower means case in {listing(as_levels(negate))}, so its sign is changed throughout.")

    def gathered(name: str, argument: str) -> Any:
        return pd.concat([study.column(name, argument) for study in studies]).array

    study_of = np.array([study.name for study in studies], object).repeat(list(map(len, studies)))
    cohort = study_of if cohort_column is None else gathered(cohort_column, "cohort_column")
    sources = {one.name: one for one in chosen} | fitted
    levels = tidy_levels(cohort)
    cohort_names = levels.dropna().unique().tolist()

    def derived(score: Any) -> list[str]:
        whole = derivation_cohorts(score.derived_on, [study.cohort or study.name for study in studies])
        own = np.concatenate(
            [own_samples(score, s.cohort) if s.cohort else [False] * len(s) for s in studies]
        )
        return [
            *levels[np.isin(study_of, whole) | own].dropna().unique(),
            *derivation_cohorts(score.derived_on, cohort_names),
        ]

    derived_on = {name: derived(score) for name, score in sources.items()}
    unknown = {name: score for name, score in sources.items() if not derived_on[name]}
    if unnamed := [name for name, score in unknown.items() if any(map(is_unnamed, score.derived_on))]:
        notes.append(
            f"{listing(unnamed)} came from a table without a name. If these are the same samples, the AUC "
            "is optimistic."
        )
    by_study = between is not None and level_key(between) == "cohort" and len(cohort_names) > 1
    if by_study and (optimistic := sorted(set().union(*derived_on.values()))):
        notes.append(f"The score was derived on {listing(optimistic)}, where its AUC is optimistic.")
    data = line_up(
        np.concatenate(truths),
        scores,
        case=True,
        cohort=None if by_study else cohort,
        patient=patients_of(studies, truths, patient),
        covariates={name: gathered(name, "covariates") for name in as_levels(covariates)},
        between=cohort if by_study else None if between is None else gathered(between, "between"),
        derived_on=derived_on,
        complete_cases=complete_cases,
    )
    contrast = {"outcome": outcome, "case": as_levels(case), "control": as_levels(control)}
    found = analyse(data, options, allow_missing=allow_missing, arithmetic=arithmetic, **contrast)
    return replace(
        found,
        run=replace(found.run, inputs={s.name: checksum(s.cohort or s.samples) for s in everyone}),
        notes=(*(coverage_notes(coverage) if chosen else ()), *notes, *found.notes),
        coverage=coverage,
        signatures=list_signatures(chosen),
    )


def _all_scores(
    studies: Sequence[Study],
    signature_scores: Sequence[pd.DataFrame],
    signatures: Sequence[str],
    models: Mapping[str, Any],
    columns: Sequence[str],
    negate: Sequence[str],
    case: Levels,
    allow_missing: bool,
) -> pd.DataFrame:
    """The studies' samples end to end, with the models' and the ready-made scores after the signatures'."""
    names = pd.Index([*signatures, *models, *columns])
    if names.has_duplicates or names.empty:
        raise InputError(f"Each score needs a name of its own; there are: {listing(names) or 'none'}.")
    if unknown := set(negate).difference(names):
        raise InputError(
            f"`negate` names {listing(unknown)}, which is not among the scores: {listing(names)}."
        )
    tables = []
    for study, table in zip(studies, signature_scores, strict=True):
        given = {name: study.predict(name, model, case, allow_missing) for name, model in models.items()}
        given |= {name: study.column(name, "columns") for name in columns}
        numbers = {name: as_numbers(values, table.index, name) for name, values in given.items()}
        tables.append(pd.concat([table, pd.DataFrame(numbers, table.index)], axis=1))
    return pd.concat(tables).reindex(columns=names).rename_axis("sample") * np.where(
        names.isin(negate), -1, 1
    )
