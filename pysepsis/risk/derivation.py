"""The rows and inputs that a risk score is derived from, checked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.outcome import Levels, as_levels, get_column, level_key, patient_ids, tidy_levels
from pysepsis.risk.columns import (
    TableLike,
    first_reason,
    input_column,
    input_matrix,
    name_key,
    named_column,
    named_table,
    no_result_reasons,
    numbers_in,
    outcome_values,
)
from pysepsis.risk.mapping import load_mapping
from pysepsis.stats.baseline_table import levels_of
from pysepsis.stats.digests import copy_codes
from pysepsis.stats.validation import Design

MOST_ROWS, MOST_INPUTS = 500_000, 500


@dataclass(frozen=True, eq=False)
class Derivation:
    """`x`, `design` and the `copy_codes` in `copies` hold the rows of `table` without any of `reasons`."""

    name: str
    table: pd.DataFrame
    outcome: str
    features: tuple[str, ...]
    required: tuple[str, ...]
    levels: dict[str, tuple[str, str]]
    reasons: np.ndarray
    x: np.ndarray
    design: Design
    copies: np.ndarray
    notes: list[str]


def derivation_of(
    source: TableLike,
    outcome: str,
    features: Sequence[str] | None,
    case: Levels | None,
    control: Levels | None,
    required: Sequence[str] | None,
    patient: str | None,
) -> Derivation:
    table, name = named_table(source)
    labels = get_column(table, outcome, where=name)
    standard = load_mapping()
    wanted = as_levels(features) or [n for n in standard.features if input_column(table, n) is not None]
    if not wanted:
        raise InputError(
            f"{name} has no column named as one of the paper's inputs ({listing(standard.features, 4)}). "
            "Name its inputs with `features`."
        )
    if len(table) > MOST_ROWS or len(wanted) > MOST_INPUTS:
        raise InputError(
            f"{name} has {len(table):,} rows and {len(wanted):,} inputs; the limits are {MOST_ROWS:,} and "
            f"{MOST_INPUTS}. Give one row for each encounter, not for each hour."
        )
    columns = {str(c.name): c for c in (named_column(table, n, name, "features") for n in wanted)}
    ids = patient_ids(table, patient, where=name)
    barred = {level_key(outcome), level_key(ids.name or "patient")}
    if leaks := [column for column in columns if level_key(column) in barred]:
        raise InputError(f"{listing(leaks)} is the outcome or the patient id. Take it out of `features`.")
    needed = [str(named_column(table, n, name, "required").name) for n in as_levels(required)]
    if strays := set(needed) - set(columns):
        raise InputError(f"{listing(sorted(strays))} is in `required` and not in `features`.")

    levels = {key: two for key, column in columns.items() if (two := _two_levels(column, name))}
    x, truth = input_matrix(table, list(columns), levels, name), outcome_values(labels, case, control, name)
    reasons = first_reason(
        no_result_reasons(table, x, list(columns), needed), np.where(np.isnan(truth), "no outcome", "")
    )
    used = reasons == ""
    if not used.any():
        raise InputError(
            f"{name} has no row with both a result and an outcome. Row 1: {''.join(reasons[:1])}."
        )
    x, names = x[used], np.array(list(columns), object)
    varies = np.fmax.reduce(x) > np.fmin.reduce(x)
    if not varies.any() or set(needed) & set(names[~varies]):
        raise InputError(f"{listing(names[~varies])} never varies. Choose other `features`.")
    if required is None:
        needed = [n for n in names[varies & ~np.isnan(x).any(axis=0)] if name_key(n) in standard.required]

    notes = []
    if not varies.all():
        notes.append(f"{listing(names[~varies], 22)}: left out, being empty or the same in every row.")
    if not used.all():
        notes.append(
            f"{(~used).sum():,} of {len(used):,} rows have no result or no outcome, and were left out."
        )
    x = x[:, varies]
    copies = copy_codes(x)
    design = Design.of(truth[used] == 1, patient=_people(ids[used], copies))
    kept = tuple(names[varies])
    levels = {key: two for key, two in levels.items() if key in kept}
    return Derivation(
        name, table, str(labels.name), kept, tuple(needed), levels, reasons, x, design, copies, notes
    )


def _two_levels(column: pd.Series, where: str) -> tuple[str, str] | None:
    """The levels of a column of text; None for one of numbers."""
    if column.dtype.kind in "biuf" or np.isfinite(numbers_in(column)).any():
        return None
    levels = levels_of(tidy_levels(column))
    if len(levels) > 2:
        raise InputError(
            f"{where} has the levels {listing(levels, 5)} in column {column.name!r}. An input is a number or "
            "has two levels: give each level a column of 1 and 0."
        )
    return (levels[0], "".join(levels[1:])) if levels else None


def _people(ids: pd.Series, copies: np.ndarray) -> np.ndarray:
    """A code for each row's patient. Copies of a row, as from oversampling, count as the first one's.

    They would otherwise sit on both sides of a fold.
    """
    patient = pd.Series(Design.of(copies, patient=ids).patient)
    return np.where(copies < 0, patient, patient.groupby(copies).transform("first"))
