"""Take a max-logistic model to a labelled cohort."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from pysepsis.cohort import Cohort
from pysepsis.errors import check_range, listing
from pysepsis.io.cohorts import CohortLike, as_cohort
from pysepsis.io.models import ModelLike, as_model
from pysepsis.maxlogistic.assessment import Performance, assess
from pysepsis.maxlogistic.dataset import Dataset
from pysepsis.maxlogistic.model import Calibration, MaxLogisticModel, check_prevalence
from pysepsis.maxlogistic.placement import OffScaleError
from pysepsis.maxlogistic.recalibration import calibrate, recalibrated_model, recalibrated_scores
from pysepsis.maxlogistic.refit import PLAIN, out_of_fold, refit_anew, starting_panel
from pysepsis.maxlogistic.results import ALPHA, Validation
from pysepsis.maxlogistic.sites import Shift
from pysepsis.maxlogistic.tuning import FEWEST_PATIENTS, MOST_FOLDS, Study, fold_count
from pysepsis.outcome import Levels, as_levels, cases_and_controls, level_key
from pysepsis.result import Run
from pysepsis.signatures.derivation import derivation_cohorts, own_samples
from pysepsis.stats.auc import auc_interval
from pysepsis.stats.calibration import calibration, calibration_curve
from pysepsis.stats.roc.inference import compare_auc
from pysepsis.stats.validation import Design

# A gene whose classes were closer than this many SDs in training had no direction to reverse.
_SMALLEST_EFFECT = 0.2


def validate_model(
    model: ModelLike,
    cohort: CohortLike,
    *,
    case: Levels,
    control: Levels | None = None,
    outcome: str = "group",
    patient: str | None = None,
    reference: CohortLike | None = None,
    controls_only: bool = False,
    prevalence: float | None = None,
    allow_missing: bool = False,
    folds: int = 5,
    seed: int = 0,
) -> Validation:
    """Measure a frozen model on a labelled cohort; then recalibrate it and refit it there.

    The frozen numbers use nothing of the cohort's labels. The others are cross-validated, and describe
    new models for this cohort's site, which need a validation of their own.

    Parameters
    ----------
    model
        A max-logistic model, a result that has one, its path, or a name such as "maxlogistic/plasma".
    cohort
        The labelled samples, on any scale.
    case
        The level or levels that are cases.
    control
        The level or levels that are controls. Needed when more than one other level remains.
    outcome
        The column of the labels.
    patient
        The column of patient ids, if it has no usual name.
    reference
        Other samples from the cohort's site, best of all controls, which put its values on the model's
        scale. Without one, values within the model's range are taken as they are, and others are centred on
        the cohort itself.
    controls_only
        Say that the reference holds controls alone, where its labels do not.
    prevalence
        The share of cases where the model will be used, for predictive values and the new models'
        `probability`. By default, that of the cohort.
    allow_missing
        Go on without genes that the cohort lacks. That voids the frozen cut-off and calibration.
    folds
        Folds of the cross-validation.
    seed
        Seeds the folds.

    Returns
    -------
    Validation
        With `frozen`, `recalibrated`, `refitted`, `calibration`, `reversed_genes` and the new `model`.
    """
    old: MaxLogisticModel = as_model(model, "maxlogistic")
    check_range("folds", folds, 2, MOST_FOLDS)
    check_prevalence(prevalence)
    given, anchor = as_cohort(cohort), None if reference is None else as_cohort(reference)
    kept, truths = cases_and_controls([given], case, control, outcome)
    values, design = old._values(kept[0], allow_missing), Design.of_cohorts(kept, truths, patient)
    missing = tuple(values.columns[values.isna().all()])
    genes, start = starting_panel(old, dict.fromkeys(missing))
    logs = old._logs(values)
    # Linear values have tails that make a poor fit, so they are kept only if a zero forbids logarithms.
    table, scale = (values, "linear") if logs[genes].isna().any(axis=None) else (logs, "log2")
    data = Dataset.of(kept, [table[genes]], design, scale, outcome)
    data.require_patients(FEWEST_PATIENTS)
    shift, scaling = _frozen_shift(old, given.name, values, anchor, controls_only)
    score = old._factor_scores(values, shift).max(axis=1)

    study = Study(data.values, design, PLAIN, fold_count(design, folds))
    scores = {
        "frozen": score,
        "recalibrated": recalibrated_scores(study, score, seed),
        "refitted": out_of_fold(study, start, seed),
    }
    share = float(design.truth.mean())
    refitted = replace(
        data.model(refit_anew(study.training(), start)),
        local=True,
        calibration=calibrate(design, scores["refitted"]),
        prevalence=prevalence or share,
        derived_on=tuple(dict.fromkeys([*old.derived_on, given.name])),
        source=f"Refitted on {given.name}.",
    )
    recalibrated = recalibrated_model(old, refitted, values, shift, calibrate(design, score))
    pair = compare_auc(
        design.truth, {"new": scores["refitted"], "old": score}, engine="native", patient=design.patient
    ).pairs.iloc[0]
    refit_wins = recalibrated is None or (pair["difference"] > 0 and pair["p_value"] < ALPHA)

    frozen = assess(design, score, data.names, "frozen", prevalence)
    probabilities = {
        "frozen": old.calibration.probability(score, share) if old.calibration else expit(score),
        "recalibrated": Calibration(0, 1).probability(scores["recalibrated"], share),
        "refitted": Calibration(0, 1).probability(scores["refitted"], share),
    }
    if missing:
        frozen = _without_cut_off(frozen)
        del probabilities["frozen"]
    seen = np.any([site.seen(logs) for site in old.sites], axis=0) | own_samples(old, kept[0])
    found = Validation(
        run=Run.of(
            {"cohort": given} | ({"reference": anchor} if anchor else {}),
            seed=seed,
            case=as_levels(case),
            control=as_levels(control),
            outcome=outcome,
            patient=patient,
            controls_only=controls_only,
            prevalence=prevalence,
            allow_missing=allow_missing,
            folds=study.folds,
        ),
        cohort=given.name,
        frozen=frozen,
        recalibrated=assess(design, scores["recalibrated"], data.names, "folds", prevalence),
        refitted=assess(design, scores["refitted"], data.names, "folds", prevalence),
        calibration=_stacked(
            {k: calibration(design.truth, p, design.patient) for k, p in probabilities.items()}
        ),
        calibration_curves=_stacked(
            {k: calibration_curve(design.truth, p, design.patient) for k, p in probabilities.items()}
        ),
        directions=_directions(old, refitted, data),
        original=old,
        recalibrated_model=recalibrated,
        refitted_model=refitted,
        update="refitted" if refit_wins else "recalibrated",
        scaling=scaling,
        independent=not (seen.any() or derivation_cohorts(old.derived_on, [given])),
        missing_genes=missing,
        samples=pd.DataFrame({"case": design.truth, **scores}, values.index),
    )
    return replace(found, notes=tuple(_cautions(found, int(seen.sum()), anchor)))


def _frozen_shift(
    model: MaxLogisticModel, name: str, values: pd.DataFrame, reference: Cohort | None, controls_only: bool
) -> tuple[Shift, str]:
    """How the values reach the model without their labels, and the name of that way."""
    logs = model._logs(values).to_numpy()
    with suppress(OffScaleError):
        placed = model._place(name, values, reference, controls_only)
        if reference is not None:
            return placed.shift, "controls" if placed.calls else "reference"
        if placed.calls and placed.foreign.mean() < 0.5:
            return placed.shift, "none" if model.local else "site"
        if len(model.sites) == 1 and not model.sites[0].displaced(logs).any():
            return model.sites[0].shift, "none"
    return Shift.matching(logs, model.population), "cohort"


def _without_cut_off(found: Performance) -> Performance:
    void = dict.fromkeys(("accuracy", "sensitivity", "specificity"), np.nan)
    measures = found.measures.loc[["auc"]].reindex(found.measures.index)
    return replace(found, measures=measures, cohorts=found.cohorts.assign(**void), **void)  # type: ignore[arg-type]


def _directions(old: MaxLogisticModel, new: MaxLogisticModel, data: Dataset) -> pd.DataFrame:
    """Each gene's difference between the classes in training and here, and the signs of its coefficients."""

    def differences(model: MaxLogisticModel) -> pd.Series:
        return 2 * pd.Series(np.subtract(model.population.centre, model.controls.centre), model.genes)

    def signs(model: MaxLogisticModel) -> pd.Series:
        slopes = model.coefficients.iloc[:, 1:]
        return (slopes > 0).any().astype(int) - (slopes < 0).any().astype(int)

    areas = [auc_interval(data.design.truth, row, data.design.patient, method="logit") for row in data.values]
    table = pd.DataFrame(
        {"training_log2_change": differences(old), "log2_change": differences(new)},
        pd.Index(new.genes, name="gene"),
    )
    table[["auc", "ci_low", "ci_high"]] = [(area.auc, area.low, area.high) for area in areas]
    effect = (differences(old) / np.array(old.population.spread))[table.index]
    opposite = np.where(effect > 0, table["ci_high"] < 0.5, table["ci_low"] > 0.5)
    return table.assign(
        reversed=opposite & (effect.abs() > _SMALLEST_EFFECT),
        coefficient_flipped=signs(old)[table.index] * signs(new) < 0,
    )


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables, names=["model"]).reset_index()
    return table.drop(columns="level_1", errors="ignore")


def _cautions(found: Validation, seen: int, reference: Cohort | None) -> list[str]:
    notes = []
    if 0 < seen < len(found.samples):
        notes.append(f"{seen} of the samples were in the model's training data. Leave them out.")
    old, new = found.original, found.refitted_model
    if any(
        set(map(level_key, a)) != set(map(level_key, b))
        for a, b in ((old.case, new.case), (old.control, new.control))
    ):
        notes.append(
            f"The model was fitted to tell {listing(old.case)} from {listing(old.control)}; here it is "
            f"judged on {listing(new.case)} against {listing(new.control)}."
        )
    if found.scaling == "cohort" and not found.missing_genes:
        notes.append(
            "The cohort is not on the scale of a site that the model knows, so it was centred on its own "
            "samples, without their labels. The frozen sensitivity and specificity then depend on its share "
            "of cases; a `reference` of controls removes that."
        )
    if found.scaling == "reference":
        notes.append(
            "The reference is not of controls alone, so the frozen cut-off depends on its share of cases."
        )
    if (
        reference is not None
        and found.scaling == "controls"
        and found.samples.index.isin(reference.samples.index).any()
    ):
        notes.append(
            "The reference shares sample ids with the cohort. If they are its controls, specificity is "
            "flattered."
        )
    if len(found.reversed_genes) == len(found.directions):
        notes.append(
            'Every gene has reversed. If these are Ct values, declare `scale="delta_ct"`; or check `case`.'
        )
    if found.missing_genes:
        notes.append(f"{found.cohort} lacks {listing(found.missing_genes)}; the new models do without.")
    return notes
