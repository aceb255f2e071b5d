"""From the columns of a clinical table to numbers, outcomes and reasons for no result."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.io.tables import PathLike, as_table
from pysepsis.outcome import (
    Levels,
    binary_outcome,
    check_levels,
    find_column,
    get_column,
    level_key,
    tidy_levels,
)
from pysepsis.result import Result

type TableLike = pd.DataFrame | Result | PathLike
NO_RESULT = "no_result"
YES, NO = {"1", "yes", "y"}, {"0", "no", "n"}
_LIMIT = re.compile(r"(?:[<>≤≥]=?|less than|greater than)?\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)")
# Three digits after a comma might be thousands, unless a zero comes first.
_DECIMAL_COMMA = re.compile(r"(?<![\d,.])(0|\d+(?!,\d{3}\b)),(\d+)$")
_MISSING_CODES = (-99, -999, -9999, -99999)
_TABLES_OF_A_FOLDER = ("features.csv", "labels.csv")


def named_table(table: TableLike) -> tuple[pd.DataFrame, str]:
    """The table, or the main one of a result or of its folder, and what to call it."""
    if isinstance(table, Result):
        return table.table, "The table"
    if isinstance(table, str | Path):
        table = next(filter(Path.is_file, (Path(table, name) for name in _TABLES_OF_A_FOLDER)), table)
    return as_table(table), "The table" if isinstance(table, pd.DataFrame) else Path(table).name


def name_key(name: object) -> str:
    """What the spellings of one name share: "Heart rate" and "heart_rate"."""
    return level_key(name).replace(" ", "_")


def input_column(table: pd.DataFrame, name: str) -> pd.Series | None:
    """As `find_column`, with a space for an underscore."""
    if (column := find_column(table, name)) is not None:
        return column
    spellings = (find_column(table, other) for other in table.columns if name_key(other) == name_key(name))
    return next(spellings, None)


def named_column(table: pd.DataFrame, name: str, where: str, argument: str) -> pd.Series:
    """As `input_column`, where `argument` has named it."""
    found = input_column(table, name)
    return get_column(table, name, where=where, argument=argument) if found is None else found


def numbers_in(column: pd.Series) -> np.ndarray:
    """Each cell's number, or NaN. A result beyond an assay's limit, such as "<0.05", counts as that limit."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(float, na_value=np.nan)
    codes, cells = pd.factorize(column)
    texts = (
        _DECIMAL_COMMA.sub(r"\1.\2", normalize("NFKC", str(cell)).strip().casefold().replace("−", "-"))
        for cell in cells
    )
    found = [float(match[1]) if (match := _LIMIT.fullmatch(text)) else np.nan for text in texts]
    return np.array([*found, np.nan])[codes]


def as_numbers(column: pd.Series, where: str) -> np.ndarray:
    """As `numbers_in`, where every cell must be a finite number or empty."""
    values = numbers_in(column)
    filled = column.notna() if column.dtype.kind in "biuf" else tidy_levels(column).notna()
    if (bad := np.flatnonzero(filled.to_numpy() & ~np.isfinite(values))).size:
        raise InputError(
            f"{where} has {str(column.iloc[bad[0]])!r} in row {bad[0] + 1} of column {column.name!r}, where "
            "a finite number is needed. Correct the cell, or leave it empty."
        )
    _refuse_missing_codes(values, str(column.name), where)
    return values


def coded(column: pd.Series, meanings: Mapping[str, float], where: str) -> np.ndarray:
    """Each cell's number by its level; NaN where it is empty."""
    codes, cells = pd.factorize(column)
    keys = [level_key(cell) for cell in cells]
    if unknown := [cell for cell, key in zip(cells, keys, strict=True) if key and key not in meanings]:
        raise InputError(
            f"{where} has {listing(unknown, 4)} in column {column.name!r}, which may hold only "
            f"{listing(sorted(meanings))}."
        )
    return np.array([*(meanings.get(key, np.nan) for key in keys), np.nan])[codes]


def yes_or_no(column: pd.Series, where: str) -> np.ndarray:
    """1, 0 or NaN."""
    return coded(column, dict.fromkeys(YES, 1.0) | dict.fromkeys(NO, 0.0), where)


def outcome_values(column: pd.Series, case: Levels | None, control: Levels | None, where: str) -> np.ndarray:
    """1 for a case, 0 for a control, and NaN for a row with no label or another one."""
    labels = tidy_levels(column)
    if case is None:
        if not {level_key(level) for level in labels.dropna().unique()} <= YES | NO:
            raise InputError(
                f"{where} has the levels {listing(labels.dropna().unique())} in column {column.name!r}. "
                "Say which are cases with `case`."
            )
        return yes_or_no(column, where)
    check_levels([labels], case=case, control=control)
    rows = np.flatnonzero(labels.notna())
    keep, truth = binary_outcome(labels.iloc[rows], case, control, where=f"Column {column.name!r}")
    values = np.full(len(labels), np.nan)
    values[rows[keep]] = truth
    return values


def input_matrix(
    table: pd.DataFrame,
    features: Sequence[str],
    levels: Mapping[str, Sequence[str]],
    where: str,
) -> np.ndarray:
    """Rows by inputs. An input of two `levels` is 0 for the first and 1 for the second."""
    columns = {name: input_column(table, name) for name in features}
    if absent := [name for name, column in columns.items() if column is None]:
        raise InputError(
            f"{where} has no column for {listing(absent)}, which the model takes. Rename the columns, or add "
            "empty ones to have them imputed."
        )
    x = np.full((len(table), len(features)), np.nan)
    for i, (name, column) in enumerate(columns.items()):
        if name in levels:
            x[:, i] = coded(column, {level_key(level): j for j, level in enumerate(levels[name])}, where)
        else:
            x[:, i] = as_numbers(column, where)
    return x


def _refuse_missing_codes(values: np.ndarray, name: str, where: str) -> None:
    """-999 and its like, far below every other value, as SPSS users write a gap."""
    lowest = np.fmin.reduce(values, initial=0)
    if lowest in _MISSING_CODES and not ((lowest < values) & (values < lowest / 2)).any():
        raise InputError(
            f"{where} has {lowest:g} in row {np.nanargmin(values) + 1} of column {name!r}, which looks like "
            "a code for a missing value. Leave such cells empty."
        )


def names_by_row(marks: np.ndarray, names: Sequence[Any], before: str = "") -> np.ndarray:
    """For each row of marks, the names of the marked columns as one text; "" if there are none."""
    packed = np.ascontiguousarray(np.packbits(np.column_stack([marks, np.zeros(len(marks), bool)]), axis=1))
    _, first, which = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
    texts = [", ".join(name for name, mark in zip(names, row, strict=True) if mark) for row in marks[first]]
    return np.array([text and before + text for text in texts], object)[which]


def first_reason(*reasons: np.ndarray) -> np.ndarray:
    """Each row's first text that is not ""."""
    return np.select([reason != "" for reason in reasons], [np.asarray(r, object) for r in reasons], "")


def stated_reasons(table: pd.DataFrame, name: str = NO_RESULT) -> np.ndarray:
    """What the table's own column of reasons says of each row, or ""."""
    column = find_column(table, name)
    return (
        np.full(len(table), "", object) if column is None else tidy_levels(column).fillna("").to_numpy(object)
    )


def no_result_reasons(
    table: pd.DataFrame, x: np.ndarray, features: Sequence[str], required: Sequence[str]
) -> np.ndarray:
    """Why each row gets no result, or "" if it gets one."""
    missing = np.isnan(x)
    lacking = names_by_row(missing & np.isin(features, list(required)), features, "lacks ")
    return first_reason(
        stated_reasons(table), lacking, np.where(missing.all(axis=1), "lacks every input", "")
    )


def count_reasons(reasons: np.ndarray) -> pd.DataFrame:
    """How many rows have each reason, the commonest first."""
    counts = pd.Series(reasons[reasons != ""], dtype="str").value_counts()
    return counts.rename_axis("reason").rename("n").reset_index()


def as_text(texts: np.ndarray) -> Any:
    """A text column in which "" is missing."""
    return pd.Series(texts, dtype="str").replace("", None).array
