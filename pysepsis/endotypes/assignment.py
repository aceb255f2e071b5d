"""New patients' endotypes, by the published classifier or a saved one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.endotypes.clinical import Clinical, Columns, describe, pooled_sheet
from pysepsis.endotypes.model import EndotypeModel, patients_of
from pysepsis.endotypes.patients import Roles
from pysepsis.endotypes.pooling import first_samples
from pysepsis.errors import InputError, listing
from pysepsis.io.cohorts import CohortLike, as_cohort
from pysepsis.io.models import ModelLike, as_model
from pysepsis.outcome import Levels, as_levels, find_column
from pysepsis.result import Result, Run
from pysepsis.signatures.derivation import derivation_notes

PUBLISHED = "endotypes/sweeney"
# Among fewer patients than this, about one label in ten depends on who else is there.
_FEW_PATIENTS = 30
_FAR_OUT = 4


@dataclass(frozen=True, kw_only=True, eq=False)
class EndotypeAssignment(Result):
    """`assignments` has a row a patient: the endotype, its probability as `confidence`, and every
    endotype's standardised score and probability. `coverage` has each score's genes.
    """

    report: ClassVar[str] = "endotype_assignment.report"
    cohort: str
    reference: str | None
    model: EndotypeModel
    assignments: pd.DataFrame
    coverage: pd.DataFrame
    clinical: Clinical

    @property
    def counts(self) -> pd.Series:
        return self.assignments["endotype"].value_counts().reindex(self.model.names, fill_value=0)

    @property
    def finding(self) -> str:
        if len(self.assignments) == 1:
            only = self.assignments.iloc[0]
            return f"{only.name} is {only['endotype']}, with probability {only['confidence']:.2f}."
        shares = listing((f"{count:,} {name}" for name, count in self.counts.items()), 30)
        return f"The {len(self.assignments):,} patients of {self.cohort} are {shares}."

    @property
    def table(self) -> pd.DataFrame:
        return self.assignments


def assign_endotypes(
    cohort: CohortLike,
    model: ModelLike = PUBLISHED,
    *,
    reference: CohortLike | None = None,
    case: Levels | None = None,
    control: Levels | None = None,
    outcome: str = "group",
    patient: str | None = None,
    allow_missing: bool = False,
    arithmetic: bool = False,
    clinical: Sequence[str] | None = None,
    covariates: Sequence[str] | None = None,
    labellings: Sequence[str] = (),
) -> EndotypeAssignment:
    """Assign each patient to an endotype: by default Inflammopathic, Adaptive or Coagulopathic.

    Scores are standardised among the patients, as published, so a label depends on who else is in the
    cohort, and fewer than 15 patients are refused. With a `reference` it does not, and one patient will do.

    Parameters
    ----------
    cohort
        The patients, with or without controls.
    model
        The published 33-gene classifier, whose coefficients were back-solved; or what `discover_endotypes`
        returned, its model, or the path of its `model.json`.
    reference
        At least 15 patients who were measured and processed as the cohort was, to standardise by.
    case
        The level or levels of the patients. By default, every sample that is not a control.
    control
        The level or levels of the controls, who get no endotype. Levels such as "healthy" and "control"
        need not be named.
    outcome
        The column of those levels. Without one, every sample is a patient.
    patient
        The column of patient ids, if it has no usual name. Every sample gets an endotype, but the
        clinical tables take each patient's first.
    allow_missing
        Go on without genes that the cohort lacks, if each score keeps half of its own.
    arithmetic
        Take arithmetic means in place of the published geometric ones, which negative log2 values do not
        have. Counts and delta Ct values always get them.
    clinical
        The sample columns to tabulate by endotype. By default, all.
    covariates
        The columns to regress each endotype on. By default, those named age, shock and severity.
    labellings
        Columns that hold other labellings of the patients, to measure agreement with.

    Returns
    -------
    EndotypeAssignment
        `assignments`, a row for each patient; `coverage`, each score's genes; and `clinical`.

    References
    ----------
    Sweeney et al., Critical Care Medicine, 2018.
    """
    whole, fitted = as_cohort(cohort), as_model(model, EndotypeModel.kind)
    others = None if reference is None else as_cohort(reference)
    roles, columns = Roles(case, control, outcome), Columns(clinical, covariates, labellings)
    given = [whole] if others is None else [whole, others]
    # A new patient's file often has no labels, though the reference's has.
    labelled = [one for one in given if find_column(one.samples, outcome) is not None]
    roles.check(labelled or given)
    patients, *peers = (patients_of(one, roles if one in labelled else Roles()) for one in given)
    columns.check(sheet := pooled_sheet([patients]))
    notes = roles.notes([whole]) if whole in labelled else []
    if (suited := fitted._suited_to(whole, arithmetic)).mean != fitted.mean:
        notes.append("The scores take arithmetic means, where the model has geometric ones.")
    fitted = suited
    assignments, coverage = fitted._assign(patients, peers[0] if peers else None, allow_missing)
    (first,), repeats = first_samples([patients], roles if whole in labelled else Roles(), patient)
    described = describe(sheet, pd.Categorical(assignments["endotype"].where(first), fitted.names), columns)
    notes += [f"In the clinical tables: {note}" for note in repeats]
    notes += _notes(fitted, patients, peers, assignments, coverage)
    return EndotypeAssignment(
        cohort=whole.name,
        reference=None if others is None else others.name,
        model=fitted,
        assignments=assignments,
        coverage=coverage,
        clinical=described,
        notes=(*notes, *(described.notes if len(patients) > 1 else ())),
        run=Run.of(
            dict(zip((whole.name, "reference"), given, strict=False)),
            model=fitted.name,
            case=as_levels(case),
            control=as_levels(control),
            outcome=outcome,
            patient=patient,
            allow_missing=allow_missing,
            arithmetic=arithmetic,
        ),
    )


def published_endotypes(cohorts: Sequence[Cohort]) -> pd.Series:
    """The published classifier's label for each of these patients, where their cohort can be scored."""
    model, labels = as_model(PUBLISHED), []
    for cohort in cohorts:
        negative = cohort.scale == "log2" and bool((cohort.expression.to_numpy() <= 0).any())
        try:
            labels += model._suited_to(cohort, negative)._assign(cohort, None, True)[0]["endotype"].tolist()
        except InputError:
            labels += [None] * len(cohort)
    return pd.Series(labels, name="published classifier", dtype="str")


def _notes(
    model: EndotypeModel,
    patients: Cohort,
    peers: list[Cohort],
    assignments: pd.DataFrame,
    coverage: pd.DataFrame,
) -> list[str]:
    notes, among = [], (peers or [patients])[0]
    if not peers:
        notes.append(
            "Scores are standardised among these patients, so each label depends on the others, and a "
            "cohort of one endotype would still be divided. A `reference` fixes the scale."
        )
    if len(among) < _FEW_PATIENTS:
        notes.append(f"Standardising among only {len(among)} patients makes borderline labels uncertain.")
    if missing := [genes for genes in coverage["missing"] if genes]:
        lacking = dict.fromkeys(", ".join(missing).split(", "))
        notes.append(f"Scored without {listing(lacking)}, so the probabilities are approximate.")
    far = assignments.index[assignments.filter(regex="^score_").abs().max(axis=1) > _FAR_OUT]
    if len(far):
        notes.append(f"A score is over {_FAR_OUT} standard deviations from the mean in {listing(far)}.")
    return notes + derivation_notes("This classifier", model, patients.name, patients)
