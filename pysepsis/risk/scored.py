"""The rows of a validation: each one's score, band and outcome, from a model or from a column."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, check_choice
from pysepsis.io.models import ModelLike, as_model
from pysepsis.outcome import Levels, get_column, patient_ids
from pysepsis.risk.bands import QUANTILES, assign_bands, check_cuts
from pysepsis.risk.columns import (
    as_numbers,
    first_reason,
    named_column,
    no_result_reasons,
    outcome_values,
    stated_reasons,
)
from pysepsis.stats.auc import class_sizes
from pysepsis.stats.digests import copy_codes, row_checksums
from pysepsis.stats.validation import Design

if TYPE_CHECKING:
    # A column of scores needs no forest, and so no numba.
    from pysepsis.risk.model import RiskModel

SCORE_TYPES = {"probability": 1, "percent": 100, "points": None}
DERIVED = "was used to derive the model"
_ALL_BUT_STRAYS = 0.98
_MOST_LEVELS_AS_BANDS = 5


@dataclass(frozen=True, eq=False)
class Scored:
    """`table` and `reasons` have every row. The rest have the rows whose reason is ""."""

    where: str
    name: str
    outcome: str
    table: pd.DataFrame
    reasons: np.ndarray
    truth: np.ndarray
    patient: np.ndarray
    score: np.ndarray
    probability: np.ndarray | None
    band: pd.Categorical
    cutoffs: tuple[float, ...]
    inputs: tuple[str, ...]
    notes: list[str]

    def column(self, name: str, argument: str) -> pd.Series:
        return named_column(self.table, name, self.where, argument)

    def repeated_patients(self, rows: np.ndarray) -> np.ndarray | None:
        """The patients of those rows, or None if each row is another's."""
        return self.patient[rows] if pd.Index(self.patient[rows]).has_duplicates else None

    @cached_property
    def used(self) -> np.ndarray:
        return self.reasons == ""


def scored_rows(
    table: pd.DataFrame,
    where: str,
    *,
    model: ModelLike | None,
    score: str | None,
    score_type: str | None,
    cutoffs: Sequence[float] | None,
    outcome: str | None,
    case: Levels | None,
    control: Levels | None,
    patient: str | None,
) -> Scored:
    if (model is None) == (score is None):
        raise InputError("Give either `model` or `score`, the name of a column of scores.")
    notes: list[str] = []
    inputs: tuple[str, ...] = ()
    if score is None:
        fitted = as_model(model, "risk")  # type: ignore[arg-type]
        name, score_type = "the risk score", "probability"
        outcome, inputs = outcome or fitted.outcome, fitted.features
        if case is None and outcome == fitted.outcome and fitted.case:
            case, control = fitted.case, control or fitted.control or None
        cutoffs = fitted.cutoffs if cutoffs is None else _checked(cutoffs, True)
        values, reasons = _predicted(fitted, table, where, notes)
    else:
        name, values = score, as_numbers(get_column(table, score, where=where, argument="score"), where)
        reasons = first_reason(stated_reasons(table), np.where(np.isnan(values), f"lacks {score}", ""))
        score_type = _type_of(values[reasons == ""], score_type, score, notes)
        cutoffs = None if cutoffs is None else _checked(cutoffs, score_type == "probability")
    labels = get_column(table, outcome or "sepsis", where=where)
    truth = outcome_values(labels, case, control, where)
    reasons = first_reason(reasons, np.where(np.isnan(truth), "no outcome", ""))
    used = reasons == ""
    design = Design.of(truth[used] == 1, patient=patient_ids(table, patient, where=where)[used])
    values = values[used]
    if min(sizes := class_sizes(design.truth, design.patient)) < 2:
        raise InputError(
            f"{where} has {sizes[0]} cases and {sizes[1]} controls with a result, among {len(table):,} rows. "
            "A validation needs at least 2 of each."
        )
    cuts = tuple(map(float, _own_cutoffs(values, notes) if cutoffs is None else cutoffs))
    full = SCORE_TYPES[score_type]
    return Scored(
        where=where,
        name=name,
        outcome=str(labels.name),
        table=table,
        reasons=reasons,
        truth=design.truth,
        patient=design.patient,
        score=values,
        probability=None if full is None else values / full,
        band=assign_bands(values, cuts),
        cutoffs=cuts,
        inputs=inputs,
        notes=notes,
    )


def _predicted(
    model: RiskModel, table: pd.DataFrame, where: str, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's probability, or why it has none. A row that the model was derived on has none."""
    x = model.inputs_in(table, where)
    notes += model.unit_doubts(x)
    reasons = no_result_reasons(table, x, model.features, model.required)
    if (seen := np.isin(row_checksums(x), model.fingerprints) & (reasons == "")).any():
        # A row with few or coarse inputs cannot be known again, so the others speak for it.
        if seen[seen | ((copy_codes(x) >= 0) & (reasons == ""))].mean() > _ALL_BUT_STRAYS:
            raise InputError(
                f"{where} is what the model was derived on, and a forest all but knows those rows by heart. "
                "Validate on other patients; the fit's own report has the held-out figures for these."
            )
        reasons = np.where(seen, DERIVED, reasons)
        notes.append(f"{seen.sum():,} rows were used to derive the model, and were left out.")
    return model.probability(x, reasons == ""), reasons


def _checked(cutoffs: Sequence[float], shares: bool) -> Sequence[float]:
    check_cuts("cutoffs", cutoffs, shares)
    return cutoffs


def _type_of(values: np.ndarray, stated: str | None, name: str, notes: list[str]) -> str:
    if stated is None:
        if ((values >= 0) & (values <= 1)).all() and not np.isin(values, (0, 1)).all():
            return "probability"
        notes.append(
            f"{name} is not a probability, so it has no calibration or decision curve. If it is one in per "
            'cent, say so with `score_type="percent"`.'
        )
        return "points"
    check_choice("score_type", stated, SCORE_TYPES)
    if (full := SCORE_TYPES[stated]) and ((values < 0) | (values > full)).any():
        raise InputError(f"{name} has values outside 0 to {full}, so its `score_type` is not {stated}.")
    return stated


def _own_cutoffs(values: np.ndarray, notes: list[str]) -> np.ndarray:
    """A band for each of a few levels, or else cuts at quantiles. Neither looks at the outcome."""
    levels = np.unique(values)
    if len(levels) <= _MOST_LEVELS_AS_BANDS:
        return levels[1:] if len(levels) > 1 else levels
    notes.append(
        "The bands were cut at quantiles of these very scores. Give `cutoffs` fixed in advance to validate "
        "them."
    )
    ranks = levels.searchsorted(np.quantile(values, QUANTILES))
    return levels[np.unique(ranks.clip(1, len(levels) - 1))]
