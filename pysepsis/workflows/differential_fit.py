"""The linear model of a differential expression: its design, its repeated patients, and limma's fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pysepsis import rbridge
from pysepsis.cohort import Cohort
from pysepsis.errors import InputError, listing
from pysepsis.normalize.counts import count_matrix, expressed_in_groups, tmm_factors
from pysepsis.outcome import get_column, tidy_levels

_BLOCK = 2**19
# duplicateCorrelation's time for a gene grows as the cube of the samples. This much takes about a minute.
_CORRELATION_WORK, _FEWEST_FOR_CORRELATION, _MOST_SAMPLES_FOR_CORRELATION = 3 * 10**10, 200, 1500


@dataclass(frozen=True, eq=False)
class Fit:
    """limma's estimates for the `tested` genes, the rows' classes, and sentences on repeated samples."""

    estimates: np.ndarray
    tested: np.ndarray
    is_case: np.ndarray
    repeats: str


def fit_genes(cohort: Cohort, design: pd.DataFrame, patients: pd.Series) -> Fit:
    is_counts, notes = cohort.scale == "counts", []
    values = cohort.expression if is_counts else cohort.log2()
    codes = pd.factorize(patients)[0]
    codes = np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)
    units = 2 * codes + design["case"].to_numpy(dtype=int)
    if len(np.unique(units)) < len(units):
        pooled = values.groupby(units)
        values, design = pooled.sum(min_count=1) if is_counts else pooled.mean(), design.groupby(units).mean()
        codes = design.index.to_numpy() // 2
        how = "summed" if is_counts else "averaged"
        notes.append(f"A patient's samples in one class were {how}, so n counts patients.")
    is_case, repeated = design["case"].to_numpy() == 1, pd.Index(codes).duplicated(keep=False)
    pairs = None
    if repeated.all():
        notes.append("Every patient is in both classes, and was compared with themself.")
        # A pair's difference gives the test of a coefficient for each patient, without those coefficients.
        pairs = np.lexsort((is_case, codes)).reshape(-1, 2).T
        first, second = (design.drop(columns="intercept").iloc[rows] for rows in pairs)
        within = (second - first.to_numpy()).mask(np.isclose(first, second, 1e-12, 0), 0)
        _check_design(within, cohort.name)
        if is_counts:
            own = pd.get_dummies(codes, drop_first=True, dtype=float).set_axis(design.index)
            design, pairs = pd.concat([design, own], axis=1), None
        else:
            design = within
    else:
        _check_design(design, cohort.name)
    tested, extra = _testable(values, is_case, is_counts, cohort.name)
    if repeated.any() and not repeated.all():
        extra |= {"block": codes, "sampled": _for_correlation(len(codes), tested.sum(), cohort.name)}
        some = len(extra["sampled"])
        source = f", from {some:,} evenly spaced genes" if some < tested.sum() else ""
        notes.append(
            f"{repeated.sum() // 2} patients are in both classes, which duplicateCorrelation allowed "
            f"for{source}."
        )
    estimates = _estimates(values.to_numpy(), np.flatnonzero(tested), design.to_numpy(), pairs, extra)
    return Fit(estimates, tested, is_case, " ".join(notes))


def design_of(cohort: Cohort, truth: np.ndarray, covariates: Sequence[str]) -> pd.DataFrame:
    parts = [pd.DataFrame({"case": truth.astype(float), "intercept": 1.0}, cohort.samples.index)]
    for name in covariates:
        column = get_column(cohort.samples, name, where=cohort.name, argument="covariates")
        is_number = column.dtype.kind in "iuf"
        column = column.astype(float) if is_number else tidy_levels(column)
        if (missing := ~np.isfinite(column) if is_number else column.isna()).any():
            raise InputError(
                f"{cohort.name} has no {name} for {listing(column.index[missing], 4)}. Fill it in, leave "
                "out those samples, or drop it from `covariates`."
            )
        if not is_number and 0.5 < (numbers := pd.to_numeric(column, errors="coerce").notna()).mean() < 1:
            raise InputError(
                f"Column {name!r} of {cohort.name} has {column[~numbers].iloc[0]!r} among numbers. Correct "
                "it."
            )
        if column.nunique() < 2:
            raise InputError(
                f"{name} is the same in every sample of {cohort.name}. Drop it from `covariates`."
            )
        terms = column.to_frame() if is_number else pd.get_dummies(column, drop_first=True, dtype=float)
        parts.append(terms.set_axis([f"the covariate {name}"] * terms.shape[1], axis=1))
    return pd.concat(parts, axis=1)


def _check_design(design: pd.DataFrame, where: str) -> None:
    matrix = design.to_numpy()
    if len(matrix) <= matrix.shape[1]:
        raise InputError(
            f"{where} has {len(matrix)} samples or patients for {matrix.shape[1]} coefficients, which "
            "leaves nothing to estimate the variance from. It needs more samples or fewer `covariates`."
        )
    # A column that the earlier ones explain leaves nothing on the diagonal.
    left = np.abs(np.diag(np.linalg.qr(matrix, mode="r"))) / np.linalg.norm(matrix, axis=0).clip(1e-300)
    if (aliased := left < 1e-7).any():
        raise InputError(
            f"In {where}, {design.columns[aliased.argmax()]} follows from the outcome, the patients or the "
            "covariates before it, so their effects cannot be told apart. Drop it from `covariates`."
        )


def _testable(
    values: pd.DataFrame, is_case: np.ndarray, is_counts: bool, where: str
) -> tuple[np.ndarray, dict[str, Any]]:
    """Which genes to test, and for counts their library sizes."""
    if is_counts:
        counts = count_matrix(values)
        keep = expressed_in_groups(counts, min(is_case.sum(), (~is_case).sum()))
        return keep, {"library_sizes": counts[keep].sum(axis=0) * tmm_factors(counts[keep])}
    matrix = values.to_numpy()
    low = matrix.min(axis=0)
    keep, gaps = matrix.max(axis=0) > low, np.isnan(low)
    partial = matrix[:, gaps]
    present = ~np.isnan(partial)
    enough = present[is_case].any(axis=0) & present[~is_case].any(axis=0) & (present.sum(axis=0) > 2)
    keep[gaps] = enough & (np.fmax.reduce(partial) > np.fmin.reduce(partial))
    if not keep.any():
        raise InputError(f"No gene of {where} varies and is measured in both classes.")
    return keep, {}


def _for_correlation(samples: int, genes: int, where: str) -> np.ndarray:
    """The genes, numbered from 1, whose mean correlation within patients stands for that of all."""
    rbridge.require("statmod", "Patients with samples in both classes")
    if samples > _MOST_SAMPLES_FOR_CORRELATION:
        raise InputError(
            f"Some of the patients of {where} are in both classes, which can be allowed for in at most "
            f"{_MOST_SAMPLES_FOR_CORRELATION:,} samples, and it has {samples:,}. Keep one class of each "
            "patient, or only the patients who are in both."
        )
    count = min(genes, max(_FEWEST_FOR_CORRELATION, _CORRELATION_WORK // samples**3))
    return 1 + np.arange(count) * genes // count


def _estimates(
    values: np.ndarray, genes: np.ndarray, design: np.ndarray, pairs: np.ndarray | None, extra: dict[str, Any]
) -> np.ndarray:
    """lmFit of the genes. Unless voom or duplicateCorrelation needs them all, they go in blocks.

    lmFit makes several copies of what it gets, and one missing value sends all of it through a slow loop.
    """
    blocks, order = [genes], np.arange(len(genes))
    if not extra:
        gaps = np.isnan(values.min(axis=0))[genes]
        order, size = gaps.argsort(kind="stable"), 1 + _BLOCK // len(values)
        blocks = np.split(genes[order], sorted({*range(size, len(genes), size), int((~gaps).sum())}))

    def fit(block: np.ndarray) -> np.ndarray:
        if pairs is None:
            return rbridge.call("limma_fit", block.T, design, **extra)
        rows = rbridge.call("limma_fit", (block[pairs[1]] - block[pairs[0]]).T, design)
        return np.column_stack([rows[:, :-1], np.nanmean(block, axis=0)])

    return np.vstack([fit(values[:, block]) for block in blocks if len(block)])[order.argsort()]
