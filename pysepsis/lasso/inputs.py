"""From a cohort and the user's columns to the arrays that a selection works on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError, listing
from pysepsis.genes.symbols import match_genes
from pysepsis.lasso.diagnostics import is_age
from pysepsis.lasso.model import class_codes
from pysepsis.lasso.recipe import Samples
from pysepsis.outcome import (
    Levels,
    as_levels,
    binary_outcome,
    get_column,
    level_key,
    tidy_levels,
)
from pysepsis.stats.validation import Design

FEWEST_PATIENTS, MOST_CLASSES = 5, 20
# Each thread holds a training fold, at about 15 bytes for each of the cohort's values.
MOST_VALUES = 300_000_000
# A column of numbers with no more values than this holds the codes of strata.
_MOST_CODES = 5


@dataclass(frozen=True, eq=False)
class Training:
    """The labelled samples, the candidate genes, and the levels that make up each class, by its name."""

    cohort: Cohort
    samples: Samples
    genes: pd.Index
    levels: dict[str, tuple[str, ...]]
    notes: list[str]


def class_levels(
    labels: pd.Series, levels: Levels | None, case: Levels | None, control: Levels | None, where: str
) -> dict[str, tuple[str, ...]]:
    """The classes in the order of their codes: as named, or controls then cases, or else sorted."""
    where, labels = f"Column {labels.name!r} of {where}", tidy_levels(labels)
    if case is not None or control is not None:
        if levels is not None or case is None:
            raise InputError("Name the classes with `levels`, or else with `case` and any `control`.")
        keep, truth = binary_outcome(labels, case, control, where=where)
        sides = [tuple(sorted(labels[keep][rows].unique())) for rows in (~truth, truth)]
        # Levels that only a validation cohort has belong to the class too.
        given = [tuple(map(str, as_levels(side))) for side in (control, case)]
        return {
            " or ".join(own): tuple(dict.fromkeys(own + more)) for own, more in zip(sides, given, strict=True)
        }
    spelling = {level_key(level): level for level in sorted(labels.dropna().unique(), key=_in_order)}
    if levels is None and labels.hasnans:
        raise InputError(
            f"{where} has {labels.isna().sum()} samples without a label. Label them, or leave them out by "
            f"naming the `levels` ({listing(spelling.values())})."
        )
    names = dict.fromkeys(spelling[key] for key in map(level_key, as_levels(levels) or spelling))
    if not 2 <= len(names) <= MOST_CLASSES:
        raise InputError(
            f"{where} gives {len(names)} classes ({listing(names, 5)}), and 2 to {MOST_CLASSES} are needed. "
            "Check `outcome` and `levels`."
        )
    return {name: (name,) for name in names}


def _in_order(level: str) -> tuple[float, str]:
    return float(level) if level.isdecimal() else np.inf, level.casefold()


def prepare(
    cohort: Cohort,
    outcome: str,
    levels: dict[str, tuple[str, ...]],
    genes: Sequence[str] | None,
    exclude: Sequence[str],
    strata: Sequence[str],
    age_cut: float,
    patient: str | None,
) -> Training:
    codes = class_codes(get_column(cohort.samples, outcome, where=cohort.name), list(levels.values()))
    notes = [f"Left out {(codes < 0).sum():,} samples of other or no {outcome}."] if (codes < 0).any() else []
    cohort, truth = cohort.subset(codes >= 0) if notes else cohort, codes[codes >= 0]
    candidates = _candidates(cohort, genes, exclude)
    if len(cohort) * (count := len(candidates or cohort.genes)) > MOST_VALUES:
        raise InputError(
            f"{cohort.name} has {len(cohort):,} samples of {count:,} genes, and the limit is {MOST_VALUES:,} "
            "values. Give a `pool` of fewer genes."
        )
    values = _complete(cohort.log2(candidates), cohort.name, notes)
    matrix = np.ascontiguousarray(values.to_numpy())
    design = Design.of_cohorts([cohort], [truth], patient)
    sizes = pd.Series(design.patient).groupby(truth).nunique().set_axis(list(levels))
    if len(few := sizes[sizes < FEWEST_PATIENTS]):
        raise InputError(
            f"Nested cross-validation needs {FEWEST_PATIENTS} patients in each class, copies counting once. "
            f"{cohort.name} has {listing(f'{size} of {name}' for name, size in few.items())}. Merge those, "
            f"or name the others with `levels`: {listing(sizes.index.drop(few.index), 20) or 'none is left'}."
        )
    columns = [get_column(cohort.samples, name, where=cohort.name, argument="strata") for name in strata]
    cells = np.column_stack([np.zeros(len(truth)), *(_strata(column, age_cut) for column in columns)])
    stratum = np.unique(cells, axis=0, return_inverse=True)[1].ravel()
    if stratum.max() >= max(4, len(truth) // FEWEST_PATIENTS):
        raise InputError(f"`strata` divides {len(truth)} samples into {stratum.max() + 1} groups. Use fewer.")
    return Training(cohort, Samples(matrix, design, stratum), values.columns, levels, notes)


def _candidates(cohort: Cohort, genes: Sequence[str] | None, exclude: Sequence[str]) -> list[str] | None:
    if genes is None and not exclude:
        return None
    found = match_genes([*(genes or ()), *exclude], cohort.genes)
    for argument, names in (("pool", genes or ()), ("exclude", exclude)):
        if unknown := [name for name in names if name not in found]:
            raise InputError(f"{cohort.name} does not measure {listing(unknown)}. Correct `{argument}`.")
    wanted = cohort.genes if genes is None else pd.Index([found[gene] for gene in genes]).unique()
    if (left := wanted.difference([found[gene] for gene in exclude], sort=False)).empty:
        raise InputError("`pool` and `exclude` leave no gene to choose from.")
    return left.tolist()


def _complete(values: pd.DataFrame, where: str, notes: list[str]) -> pd.DataFrame:
    missing = np.isnan(values.to_numpy())
    gaps, worst = missing.any(axis=0), missing.sum(axis=1).argmax()
    if gaps.mean() > 0.5:
        raise InputError(
            f"{gaps.sum():,} of the {len(gaps):,} genes of {where} have missing values, most of all in "
            f"{values.index[worst]} ({missing[worst].sum():,}). Leave out such samples, or fill them in."
        )
    if gaps.any():
        notes.append(
            f"Left out {gaps.sum():,} genes with missing values: {listing(values.columns[gaps], 5)}."
        )
    return values.loc[:, ~gaps] if gaps.any() else values


def _strata(column: pd.Series, age_cut: float) -> np.ndarray:
    """Codes, with -1 for a blank. Age is cut at `age_cut`, and other numbers at their median."""
    if column.dtype.kind not in "iuf" or column.nunique() <= _MOST_CODES:
        return pd.factorize(tidy_levels(column))[0]
    values = column.to_numpy(float, na_value=np.nan)
    upper = values >= age_cut if is_age(str(column.name)) else values > np.nanmedian(values)
    if upper.sum() in (0, column.count()):
        raise InputError(
            f"Column {column.name!r} runs from {column.min():g} to {column.max():g}, and its cut leaves "
            "everyone on one side. Change `age_cut`, or give a column of groups."
        )
    return np.where(np.isnan(values), -1, upper)


def validation_samples(
    training: Training, cohort: Cohort, outcome: str, patient: str | None
) -> tuple[Cohort, np.ndarray, list[str]]:
    """A cohort's new patients of the training classes, the codes of those patients, and notes."""
    labels = get_column(cohort.samples, outcome, where=cohort.name)
    codes, size = class_codes(labels, list(training.levels.values())), len(training.cohort)
    both = Design.of_cohorts([training.cohort, cohort], [training.samples.design.truth, codes], patient)
    if not (found := match_genes(training.genes, cohort.genes)):
        raise InputError(f"{cohort.name} shares no gene with {training.cohort.name}. Name both by symbol.")
    # Values without a logarithm are refused now, and not after the fit.
    cohort.log2(list(found.values()))
    seen = np.isin(both.patient[size:], both.patient[:size])
    notes = [
        f"Left out {rows.sum():,} samples of {cohort.name} {reason}."
        for rows, reason in (
            (codes < 0, f"of other or no {outcome}"),
            (seen, "whose patients are in training"),
        )
        if rows.any()
    ]
    keep = (codes >= 0) & ~seen
    if len(set(codes[keep])) < 2:
        raise InputError(
            f"{cohort.name} needs new patients of two of the classes {listing(training.levels)}. Its levels "
            f"are {listing(labels.dropna().unique())}, and {seen.sum()} samples are of training patients."
        )
    return cohort.subset(keep), both.patient[size:][keep], notes
