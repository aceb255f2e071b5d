"""Scores, labels, patients and covariates, lined up by sample and checked at the door."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing
from pysepsis.outcome import Levels, as_levels, binary_outcome, tidy_levels
from pysepsis.stats.validation import Design

ONE_COHORT = "all"


@dataclass(frozen=True, eq=False)
class Scored:
    """Cases and controls with their scores, a column each. NaN marks where a score does not apply.

    Paired scores apply to all of a cohort's samples or to none. `derived` is cohorts by scores.
    """

    ids: pd.Index
    names: list[str]
    values: np.ndarray
    truth: np.ndarray
    cohort_names: list[str]
    cohort: np.ndarray | None
    patient: np.ndarray | None
    covariates: pd.DataFrame | None
    paired: bool
    derived: np.ndarray
    notes: tuple[str, ...]

    def rows_of(self, code: int) -> np.ndarray | slice:
        return slice(None) if self.cohort is None else self.cohort == code

    def part(self, code: int) -> Scored:
        """One cohort. It keeps its patients only if one of them repeats."""
        rows = self.rows_of(code)
        patient = None if self.patient is None else self.patient[rows]
        return replace(
            self,
            ids=self.ids[rows],
            values=self.values[rows],
            truth=self.truth[rows],
            cohort_names=[self.cohort_names[code]],
            cohort=None,
            patient=patient if patient is not None and len(np.unique(patient)) < len(patient) else None,
            covariates=None if self.covariates is None else self.covariates.loc[rows],
            derived=self.derived[[code]],
        )

    @property
    def where(self) -> str:
        return "" if self.cohort_names == [ONE_COHORT] else f" in {listing(self.cohort_names)}"


def line_up(
    truth: Any,
    scores: Any,
    *,
    case: Levels | None,
    control: Levels | None = None,
    cohort: Any = None,
    patient: Any = None,
    covariates: Any = None,
    paired: bool = True,
    between: Any = None,
    derived_on: Mapping[str, Sequence[str]] | None = None,
    complete_cases: bool = False,
) -> Scored:
    """What has sample ids is matched by them; anything else is taken in order."""
    columns = _columns(scores, "score")
    if isinstance(truth, pd.DataFrame) and truth.shape[1] == 1:
        truth = truth.iloc[:, 0]
    if isinstance(truth, Mapping):
        if paired or any(extra is not None for extra in (cohort, patient, covariates, between)):
            raise InputError(
                "A truth for each score means separate samples, and needs `paired=False`. To add cohorts, "
                "patients or covariates, put the samples in one table and name their groups with `between`."
            )
        truth, columns, between = _stacked(truth, columns)
    labels = truth if isinstance(truth, pd.Series) else pd.Series(_vector(truth, "`truth`"), copy=False)
    labels, extras = labels.infer_objects(), _columns(covariates, "covariate")
    given = (truth, *columns.values(), cohort, patient, between, *extras.values())
    ids = next((column.index for column in given if isinstance(column, pd.Series)), labels.index)
    if len(ids) != len(labels):
        raise InputError(
            f"`truth` has {len(labels):,} values, for {len(ids):,} samples. Give each one label."
        )
    keep, is_case = _outcome(labels, case, control)
    notes = [f"Samples left out as neither case nor control: {(~keep).sum():,}."] * (not keep.all())
    rows: Any = slice(None) if keep.all() else keep

    def along(values: Any, what: str) -> pd.Series:
        return _along(ids, values, what).loc[rows]

    names = list(columns)
    values = np.array([as_numbers(column, ids, name) for name, column in columns.items()])[:, rows].T
    known = {name: along(column, name) for name, column in extras.items()}
    groups = {
        what: tidy_levels(along(group, what))
        for what, group in (("`cohort`", cohort), ("`between`", between))
        if group is not None
    }
    people = None if patient is None else Design.of(is_case, patient=tidy_levels(along(patient, "`patient`")))
    codes, cohort_names = pd.factorize(groups["`cohort`"]) if cohort is not None else (None, [ONE_COHORT])

    gaps = {name: column.isna().to_numpy() for name, column in (known | groups).items()}
    if paired:
        gaps |= dict(zip(names, _gaps(values, codes).T, strict=True))
    ids, lacking = ids[rows], np.logical_or.reduce([np.zeros(len(is_case), bool), *gaps.values()])
    whole: Any = slice(None)
    if lacking.any():
        notes.append(_left_out(gaps, ids[lacking], complete_cases))
        whole = ~lacking
    if between is not None:
        names, values = _spread(names, values, groups["`between`"])

    sources = [as_levels((derived_on or {}).get(name)) for name in columns] * (len(names) // len(columns))
    return Scored(
        ids=ids[whole],
        names=names,
        values=values[whole],
        truth=is_case[whole],
        cohort_names=list(cohort_names),
        cohort=None if codes is None else codes[whole],
        patient=None if people is None else people.patient[whole],
        covariates=pd.DataFrame(known).loc[whole] if known else None,
        paired=paired and between is None,
        derived=np.array([[name in source for source in sources] for name in cohort_names]),
        notes=tuple(notes),
    )


def _columns(table: Any, what: str) -> dict[str, Any]:
    if table is None and what != "score":
        return {}
    if isinstance(table, pd.DataFrame | Mapping):
        items = [(str(name), column) for name, column in table.items()]
    elif isinstance(table, pd.Series):
        items = [(what if table.name is None else str(table.name), table)]
    elif isinstance(table, np.ndarray) and table.ndim == 2:
        items = [(f"{what}_{number}", column) for number, column in enumerate(table.T, 1)]
    else:
        items = [(what, table)]
    if len(dict(items)) < len(items) or (what == "score" and not items):
        raise InputError(
            f"Each {what} needs a name of its own; there are: {listing(n for n, _ in items) or 'none'}."
        )
    return dict(items)


def _vector(values: Any, what: str) -> Any:
    if not isinstance(values, pd.api.extensions.ExtensionArray | np.ndarray):
        values = np.asarray(values, dtype=object)
    if values.ndim != 1:
        raise InputError(
            f"{what} must hold one value for each sample, and has the shape {values.shape}. Give the values "
            "rather than a column's name, and several scores as a table."
        )
    return values


def _along(ids: pd.Index, values: Any, what: str) -> pd.Series:
    if not isinstance(values, pd.Series):
        vector = _vector(values, what)
        if len(vector) != len(ids):
            raise InputError(f"{what} has {len(vector):,} values, and `truth` has {len(ids):,}.")
        return pd.Series(vector, ids, copy=False).infer_objects()
    if values.index.equals(ids):
        return values
    # Two sets of row numbers that differ in length were not numbered from the same table.
    if all(index.equals(pd.RangeIndex(len(index))) for index in (ids, values.index)):
        return _along(ids, values.array, what)
    if ids.has_duplicates or values.index.has_duplicates or not ids.isin(values.index).any():
        raise InputError(
            f"{what} cannot be matched to `truth` by sample id: its ids are {listing(values.index, 3)}, "
            f"against {listing(ids, 3)}. Give both the same unique ids, or pass plain vectors in one order."
        )
    return values.reindex(ids)


def _outcome(labels: pd.Series, case: Levels | None, control: Levels | None) -> tuple[np.ndarray, np.ndarray]:
    if case is None:
        if labels.dtype != bool:
            raise InputError(f"Say with `case` which level is the case: {listing(labels.dropna().unique())}.")
        case = True
    if isinstance(labels.dtype, np.dtype) and labels.dtype.kind in "biu" and len(labels):
        # Two neighbouring integers need no hashing, which would cost a sixth of a large comparison.
        values = labels.to_numpy()
        if int(high := values.max()) - int(low := values.min()) == 1:
            high_is_case = binary_outcome([low, high], case, control)[1][1]
            return np.ones(len(values), bool), values == (high if high_is_case else low)
    return binary_outcome(labels, case, control)


def as_numbers(values: Any, ids: pd.Index, name: str) -> np.ndarray:
    """A score's values in the order of `ids`. An ordered category counts by its rank."""
    column = _along(ids, values, name)
    if column.dtype == np.float64:
        return column.to_numpy()
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        column = column.cat.codes.where(column.notna()) + 1
    elif not pd.api.types.is_numeric_dtype(column):
        numbers = pd.to_numeric(column.astype(object), errors="coerce")
        if (text := column[numbers.isna() & column.notna()]).size:
            raise InputError(
                f"The score {name} has {text.iloc[0]!r} for sample {text.index[0]}, which is not a number. "
                "Replace it with a number, or leave it empty."
            )
        column = numbers
    return column.to_numpy(float, na_value=np.nan)


def _gaps(values: np.ndarray, cohort: np.ndarray | None) -> np.ndarray:
    """Missing scores, other than those that a whole cohort lacks and another has."""
    missing = np.isnan(values)
    if cohort is None or not missing.any():
        return missing
    absent = pd.DataFrame(missing).groupby(cohort).transform("all").to_numpy()
    return missing & ~(absent & ~missing.all(axis=0))


def _left_out(gaps: dict[str, np.ndarray], ids: pd.Index, complete_cases: bool) -> str:
    counts = listing(f"{name} ({gap.sum():,})" for name, gap in gaps.items() if gap.any())
    if not complete_cases:
        raise InputError(
            f"Values are missing from {counts}, in samples {listing(ids, 3)}. Fill them in, or use only the "
            "samples that have every value with `complete_cases`."
        )
    return f"Samples left out for values missing from {counts}: {len(ids):,}."


def _stacked(truths: Mapping[Any, Any], columns: dict[str, Any]) -> tuple[pd.Series, dict[str, Any], Any]:
    """Separate samples as one score on one long table, with the group that each came from."""
    by_name = {str(name): truth for name, truth in truths.items()}
    if by_name.keys() != columns.keys():
        raise InputError(
            f"`truth` is for {listing(by_name)}, and `scores` for {listing(columns)}. Match them."
        )
    labels = [t if isinstance(t := by_name[name], pd.Series) else pd.Series(t) for name in columns]
    values = [
        as_numbers(column, label.index, name)
        for label, (name, column) in zip(labels, columns.items(), strict=True)
    ]
    groups = np.repeat(list(columns), [len(label) for label in labels])
    return pd.concat(labels, ignore_index=True), {"scores": np.concatenate(values)}, groups


def _spread(names: list[str], values: np.ndarray, groups: pd.Series) -> tuple[list[str], np.ndarray]:
    codes, levels = pd.factorize(groups)
    if len(names) > 1 or not 2 <= len(levels) <= 100:
        raise InputError(
            f"`between` compares one score across 2 to 100 groups of samples; there are {len(names)} scores "
            f"and {len(levels):,} groups."
        )
    return list(levels), np.where(codes[:, None] == np.arange(len(levels)), values, np.nan)
