"""From the user's columns and levels to cases, controls and patients."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError, listing

type Levels = str | int | float | bool | Sequence[str | int | float | bool]
_DITTO = ('"', "''", "”", "〃", "ditto", "same")
_PATIENT = r"subject|participant|donor|individual|pid"
_PATIENT_ID = rf"(patient|person|pat|pt|u?subj|{_PATIENT})[ _.-]?(id|identifier|no|nr|number|code|#)|mrn"


def level_key(value: Any) -> str:
    """What two spellings of one level share: " Sepsis" and "sepsis"; 1, 1.0, "1" and True."""
    text = " ".join(unicodedata.normalize("NFKC", str(value)).split()).casefold().rstrip(".")
    whole, _, decimals = text.partition(".")
    if whole.lstrip("-").isdigit() and not decimals.strip("0"):
        return whole
    return {"true": "1", "false": "0"}.get(text, text)


def as_levels(levels: Levels | None) -> tuple[Any, ...]:
    """One level, several or none, as a tuple."""
    return () if levels is None else tuple(np.atleast_1d(np.asarray(levels, dtype=object)))


def tidy_levels(labels: Any) -> pd.Series:
    """Labels as text, each level under its first spelling. Blank labels are missing."""
    labels = labels if isinstance(labels, pd.Series) else pd.Series(labels)
    codes, levels = pd.factorize(labels)
    first: dict[str, str | None] = {"": None}
    names = [first.setdefault(level_key(level), _spelling(level)) for level in levels]
    return pd.Series(pd.array([*names, None], dtype="str")[codes], labels.index, name=labels.name)


def _spelling(level: Any) -> str:
    return level_key(level) if isinstance(level, float) else str(level).strip()


def find_column(table: pd.DataFrame, name: str) -> pd.Series | None:
    """The column of that name, whatever its letter case or outer spaces."""
    found = [i for i, column in enumerate(table.columns) if column == name] or [
        i for i, column in enumerate(table.columns) if level_key(column) == level_key(name)
    ]
    if len(found) > 1:
        raise InputError(f"The table has {len(found)} columns named {name!r}. Keep one.")
    return table.iloc[:, found[0]] if found else None


def get_column(table: pd.DataFrame, name: str, *, where: str, argument: str = "outcome") -> pd.Series:
    """As `find_column`, but a column that is absent is the user's to mend through `argument`."""
    column = find_column(table, name)
    if column is None and table.columns.empty:
        raise InputError(
            f"{where} has expression values alone, and this needs a column {name!r}. Give it a table of "
            "samples: samples.csv in its folder, or `as_cohort(x, samples)` in R."
        )
    if column is None:
        raise InputError(
            f"{where} has no column {name!r}; it has {listing(table.columns, 20)}. "
            f"Name the right one with `{argument}`."
        )
    return column


def binary_outcome(
    labels: Any, case: Levels, control: Levels | None = None, *, where: str = "The outcome"
) -> tuple[np.ndarray, np.ndarray]:
    """Which samples take part, and which of those are cases: two boolean arrays.

    `control` may be left out only when one other level remains and every sample has a label.
    """
    codes, levels = pd.factorize(labels if isinstance(labels, pd.Series) else pd.Series(labels))
    keys = [level_key(level) for level in levels]
    present = {key: _spelling(level) for key, level in zip(keys, levels, strict=True) if key}
    cases, controls = ({level_key(level) for level in as_levels(side)} for side in (case, control))
    if cases & controls:
        raise InputError(f"{listing(cases & controls)} is given as both `case` and `control`.")
    for argument, wanted, given in (("case", cases, case), ("control", controls, control)):
        if (wanted or argument == "case") and not wanted & present.keys():
            raise InputError(
                f"{where} has no level {listing(map(repr, as_levels(given))) or 'for the cases'}; its levels "
                f"are {listing(present.values())}. Name one of them with `{argument}`."
            )
    if not controls:
        controls = present.keys() - cases
        if len(controls) != 1:
            others = listing(name for key, name in present.items() if key in controls)
            raise InputError(
                f"{where} has other levels than the case: {others}. Say which are controls with `control`."
                if controls
                else f"{where} has cases only; it needs controls too."
            )
        if unlabelled := int(np.array([not key for key in keys] + [True])[codes].sum()):
            raise InputError(
                f"{where} has {unlabelled} samples without a label. Label them, or leave them out "
                "by naming the `control`."
            )
    is_case, is_control = (
        np.array([key in side for key in keys] + [False])[codes] for side in (cases, controls)
    )
    keep = is_case | is_control
    return keep, is_case[keep]


def check_levels(labels: Sequence[pd.Series], **wanted: Levels | None) -> None:
    """Refuse a level that none of the label columns has: it is a typing error."""
    present = {level_key(level): level for column in labels for level in column.dropna().unique()}
    for argument, levels in wanted.items():
        if unknown := [level for level in as_levels(levels) if level_key(level) not in present]:
            raise InputError(
                f"No sample has the level {listing(map(repr, unknown))}; the levels are "
                f"{listing(present.values())}. Correct `{argument}`."
            )


def cases_and_controls(
    cohorts: Sequence[Cohort], case: Levels, control: Levels | None = None, outcome: str = "group"
) -> tuple[list[Cohort], list[np.ndarray]]:
    """Each cohort cut down to its cases and controls, and for each a boolean array of its cases."""
    labels = [get_column(cohort.samples, outcome, where=cohort.name) for cohort in cohorts]
    check_levels(labels, case=case, control=control)
    kept, truths = [], []
    for cohort, column in zip(cohorts, labels, strict=True):
        keep, truth = binary_outcome(column, case, control, where=f"Column {column.name!r} of {cohort.name}")
        kept.append(cohort if keep.all() else cohort.subset(keep))
        truths.append(truth)
    return kept, truths


def _patient_column(samples: pd.DataFrame, patient: str | None, where: str) -> pd.Series | None:
    """The named column, or else one under a usual name for patient ids: to miss it would be a leak."""
    if patient is not None:
        return get_column(samples, patient, where=where, argument="patient")
    if (column := find_column(samples, "patient")) is not None:
        return column
    for pattern, could_be_labels in ((_PATIENT_ID, False), (_PATIENT, True)):
        for i in (i for i, name in enumerate(samples) if re.fullmatch(pattern, level_key(name))):
            # GEO's "subject" is as often "healthy control" as an id.
            levels = samples.iloc[:, i].dropna().astype("str").drop_duplicates()
            numbered = len(levels) > 2 and levels.str.contains(r"\d").mean() > 0.5
            if not could_be_labels or numbered or len(levels) > 10:
                return samples.iloc[:, i]
    return None


def patient_ids(samples: pd.DataFrame, patient: str | None = None, *, where: str) -> pd.Series:
    """`written_ids`, checked for what would split a patient across folds."""
    ids = written_ids(samples, patient, where=where)
    refuse_ids_written_once(ids, where, find_column(samples, "group"))
    return ids


def refuse_ids_written_once(ids: pd.Series, where: str, groups: pd.Series | None = None) -> None:
    """Ditto marks, and blanks where no id repeats, unless those are a group's that has none, as donors."""
    if marks := [cell for cell in ids.unique() if isinstance(cell, str) and level_key(cell) in _DITTO]:
        raise InputError(f"Column {ids.name!r} of {where} has {marks[0]} for an id. Write the id itself.")
    blank = ids.isna().to_numpy()
    gaps = np.count_nonzero(blank[1:] & ~blank[:-1])
    if gaps < 2 or blank.mean() < 0.05 or not ids.dropna().is_unique:
        return
    if groups is None or groups[blank].isin(groups[~blank]).any() or gaps == ids.count():
        raise InputError(
            f"Column {ids.name!r} of {where} is blank in {blank.sum():,} of {len(ids):,} rows, and no id "
            "repeats. Write each patient's id on all their rows or, if every row is another patient's, "
            "give the blank ones ids of their own."
        )


def written_ids(samples: pd.DataFrame, patient: str | None = None, *, where: str) -> pd.Series:
    """Each sample's patient id, under its column's name; NaN where unknown."""
    column = _patient_column(samples, patient, where)
    if column is None:
        return pd.Series(None, samples.index, dtype="str")
    return column.astype("str") if column.dtype.kind in "iu" else tidy_levels(column).str.casefold()
