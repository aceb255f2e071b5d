"""What a survival analysis reads: follow-up, markers and covariates, checked and in one order."""

import inspect
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.genes.symbols import match_genes
from pysepsis.io.tables import PathLike, as_table
from pysepsis.outcome import Levels, binary_outcome, find_column, level_key, patient_ids, tidy_levels
from pysepsis.workflows.comparison_inputs import Study, needs_genes

MOST_LEVELS = 20
# A column of whole numbers with no more values than this holds the codes of groups.
_MOST_CODES = 5
_PLAIN_CODINGS = ({"0", "1"}, {"no", "yes"})
_NAMES_THE_SURVIVORS = re.compile(r"cens|cnsr|alive|living|surviv|surv[\W_]*(\d|$)", re.IGNORECASE)


def joined(study: Study, source: pd.DataFrame | pd.Series | PathLike) -> Study:
    """The study with further columns, matched by sample id."""
    table = source.to_frame(source.name or "score") if isinstance(source, pd.Series) else as_table(source)
    if isinstance(table.index, pd.RangeIndex) and len(table.columns):
        ids = find_column(table, "sample")
        table = table.set_index(table.columns[0] if ids is None else ids.name)
    table = table.set_axis(table.index.astype(str)).rename(columns=str)
    if table.index.has_duplicates or not study.samples.index.isin(table.index).any():
        raise InputError(
            f"`join` needs one row for each sample, named as in {study.name} "
            f"({listing(study.samples.index, 3)}); its rows are named {listing(table.index, 3)}."
        )
    if shared := [name for name in table if find_column(study.samples, name) is not None]:
        raise InputError(
            f"Both {study.name} and `join` have the columns {listing(shared)}. Keep one of each."
        )
    return replace(study, samples=study.samples.join(table))


def model_markers(
    study: Study, name: str, model: Any, allow_missing: bool
) -> tuple[list[pd.Series], list[str]]:
    """A model's endotypes, its score, or else its score for each class; and a note of any genes it lacks."""
    samples = study.cohort if needs_genes(model) else study.samples
    # `predict` would warn that there are no calls, which a survival analysis does not use.
    method = next(getattr(model, one) for one in ("score", "scores", "predict") if hasattr(model, one))
    lenient = allow_missing and "allow_missing" in inspect.signature(method).parameters
    table = pd.DataFrame(method(samples, **{"allow_missing": True} if lenient else {}))
    table = table.set_axis(study.samples.index)
    if column := next((one for one in ("endotype", "score", "probability") if one in table), None):
        markers = [table[column].rename(name)]
    else:
        markers = [table[one].rename(f"{name}: {one.removeprefix('score_')}") for one in table]
    genes = model.genes if lenient and needs_genes(model) else ()
    found = match_genes(genes, study.genes)
    missing = [gene for gene in genes if gene not in found]
    return markers, [f"{name} was scored without {listing(missing)}."] if missing else []


def as_variable(column: pd.Series, where: str, codes: bool = False) -> pd.Series:
    """Numbers as floats, anything else as a category. With `codes`, so are a few whole numbers."""
    if column.dtype.kind in "iuf":
        values = column.astype(float)
        if np.isinf(values).any():
            raise InputError(f"Column {column.name!r} of {where} has an infinite value. Correct it.")
        distinct = np.sort(values.dropna().unique())
        if not (codes and len(distinct) <= _MOST_CODES and (distinct % 1 == 0).all()):
            return values
        return values.astype("category").cat.rename_categories(lambda code: f"{code:.0f}")
    labels = tidy_levels(column)
    ordered = isinstance(column.dtype, pd.CategoricalDtype)
    levels = list(labels.iloc[column.argsort()].dropna().unique()) if ordered else None
    levels = levels or sorted(labels.dropna().unique(), key=str.casefold)
    numbers = pd.to_numeric(pd.Series(levels, dtype=object), errors="coerce").notna().to_numpy()
    if len(levels) > MOST_LEVELS or (numbers.sum() > _MOST_CODES and not numbers.all()):
        raise InputError(
            f"Column {column.name!r} of {where} is text with {len(levels):,} levels, such as "
            f"{listing(map(repr, np.array(levels, object)[numbers.argsort(kind='stable')]), 3)}. Make every "
            f"value a number, or merge them into at most {MOST_LEVELS} groups."
        )
    return labels.astype(pd.CategoricalDtype(levels))


def follow_up(column: pd.Series, where: str) -> pd.Series:
    """Times as numbers. Differences of dates count in days."""
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    if column.dtype.kind not in "iuf":
        text = column[pd.to_numeric(column.astype("str"), errors="coerce").isna()].dropna()
        shown = f", such as {text.iloc[0]!r} for {text.index[0]}" if len(text) else ""
        raise InputError(
            f"Column {column.name!r} of {where} holds values that are not numbers{shown}. `time` names the "
            "length of follow-up, as in days."
        )
    times = column.astype(float)
    if len(bad := times[(times < 0) | np.isinf(times)]):
        raise InputError(f"{where} has the follow-up time {bad.iloc[0]:g} for {bad.index[0]}. Correct it.")
    # Differences of dates that ought to tie can differ in their last bits.
    return times.round(9)


def events(column: pd.Series, case: Levels | None, control: Levels | None, where: str) -> pd.Series:
    """1 for the event, 0 for censoring, and NaN for a blank or for a level that is neither."""
    labels = tidy_levels(column)
    known, where = labels.notna().to_numpy(), f"Column {column.name!r} of {where}"
    keys = set(map(level_key, labels[known].unique()))
    if case is None:
        coding = next((coding for coding in _PLAIN_CODINGS if keys <= coding), None)
        if coding is None or _NAMES_THE_SURVIVORS.search(str(column.name)):
            raise InputError(
                f"{where} has the levels {listing(labels[known].unique())}. Say which of them is the event "
                "with `case`."
            )
        case = max(coding)
        if case not in keys:
            raise InputError(f"{where} has no events, so there is no survival to compare.")
    happened = np.where(known, 1.0, np.nan)
    if keys != {level_key(level) for level in np.atleast_1d(np.asarray(case, object))}:
        keep, truth = binary_outcome(labels[known], case, control, where=where)
        happened[known] = np.nan
        happened[np.flatnonzero(known)[keep]] = truth
    return pd.Series(happened, column.index, name=column.name)


def complete_rows(columns: Sequence[pd.Series], allowed: bool, where: str) -> np.ndarray:
    """The rows that have a value in every column. Unless `allowed`, any other row is an error."""
    for column in columns:
        if not allowed and len(blank := column.index[column.isna()]):
            raise InputError(
                f"{where} has no value of {column.name!r} for {len(blank):,} of its {len(column):,} rows "
                f"({listing(blank, 4)}). Fill them in, or leave them out with `complete_cases`."
            )
    return np.logical_and.reduce([column.notna().to_numpy() for column in columns])


def refuse_repeats(samples: pd.DataFrame, patient: str | None, where: str) -> None:
    ids = patient_ids(samples, patient, where=where).dropna()
    for repeats in (ids[ids.duplicated()], samples.index[samples.index.duplicated()]):
        if len(repeats):
            raise InputError(
                f"{where} has several rows for {listing(repeats.unique(), 4)}, so one death would count "
                "several times. Keep each patient's first sample."
            )
