"""Differential expression by limma."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pysepsis import rbridge
from pysepsis.cohort import Cohort
from pysepsis.errors import InputError, check_range, listing
from pysepsis.io.cohorts import CohortLike, as_cohort
from pysepsis.normalize.counts import count_matrix, expressed_in_groups, tmm_factors
from pysepsis.outcome import Levels, as_levels, cases_and_controls, get_column, patient_ids, tidy_levels
from pysepsis.result import Result, Run

_COLUMNS = {
    "logFC": "log2_fold_change",
    "CI.L": "ci_low",
    "CI.R": "ci_high",
    "AveExpr": "mean",
    "t": "t",
    "P.Value": "p_value",
    "adj.P.Val": "fdr",
}
_BLOCK = 2**19


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DifferentialExpression(Result):
    """`genes` has each tested gene, by rising p-value. A positive change means more RNA in cases."""

    report = "differential.differential_report"
    genes: pd.DataFrame
    cohort: str
    case: str
    control: str
    n_case: int
    n_control: int
    covariates: tuple[str, ...]
    voom: bool
    repeats: str
    prior_df: float
    # The leading genes' values by sample, for the figure.
    _leading: pd.DataFrame
    _truth: np.ndarray

    @property
    def up(self) -> tuple[str, ...]:
        return tuple(self.genes.index[self.genes["change"] == "up"])

    @property
    def down(self) -> tuple[str, ...]:
        return tuple(self.genes.index[self.genes["change"] == "down"])

    @property
    def finding(self) -> str:
        settings = self.run.settings
        change = (
            f" and a fold change of {2 ** settings['min_log2_change']:.3g} or more"
            if settings["min_log2_change"]
            else ""
        )
        adjusted = f", adjusted for {listing(self.covariates)}" if self.covariates else ""
        return (
            f"Of {len(self.genes):,} genes in {self.cohort}, {len(self.up):,} are higher and "
            f"{len(self.down):,} lower in {self.case} (n = {self.n_case}) than in {self.control} (n = "
            f"{self.n_control}), at a false discovery rate of {100 * settings['fdr']:g}%{change}{adjusted}."
        )

    @property
    def table(self) -> pd.DataFrame:
        return self.genes


def differential_expression(
    cohort: CohortLike,
    case: Levels,
    control: Levels | None = None,
    *,
    outcome: str = "group",
    covariates: Sequence[str] = (),
    patient: str | None = None,
    fdr: float = 0.05,
    min_log2_change: float = 0.0,
    trend: bool = False,
) -> DifferentialExpression:
    """Test each gene for a difference between cases and controls, with limma's lmFit and eBayes.

    Counts are filtered, scaled by TMM and weighted by voom first.

    Parameters
    ----------
    cohort
        The cohort.
    case
        The level or levels of the cases.
    control
        The level or levels of the controls, if more than one other remains.
    outcome
        The column of the labels.
    covariates
        Columns to adjust for. One of numbers enters as a slope, and one of text as a factor.
    patient
        The column of patient ids, if it is not called patient. A patient's samples in one class are pooled,
        and patients in both classes are compared with themselves.
    fdr
        The false discovery rate at which a gene is called changed.
    min_log2_change
        The smallest log2 fold change that is called.
    trend
        Let the prior variance depend on a gene's mean, as suits log-CPM or log-TPM values.

    Returns
    -------
    DifferentialExpression
        `genes` has `log2_fold_change` with its 95% interval, `mean`, `t`, `p_value`, `fdr` and `change`; `up`
        and `down` list the changed genes.
    """
    check_range("fdr", fdr, 0, 1)
    check_range("min_log2_change", min_log2_change, 0)
    given, names = as_cohort(cohort), (covariates,) if isinstance(covariates, str) else tuple(covariates)
    (cohort,), (truth,) = cases_and_controls([given], case, control, outcome)
    is_counts = cohort.scale == "counts"
    values = cohort.expression if is_counts else cohort.log2()
    patients = patient_ids(cohort.samples, patient, where=cohort.name)
    values, design, block, repeats = _by_patient(values, _design(cohort, truth, names), patients, is_counts)
    _check_design(design, cohort.name)
    is_case = design["case"].to_numpy() == 1
    versions = {"limma": rbridge.require("limma", "Differential expression")}
    if block is not None:
        rbridge.require("statmod", "Patients with samples in both classes")
    keep, extra = _testable(values, is_case, is_counts, cohort.name)
    extra |= {} if block is None else {"block": block}
    fit = rbridge.call("limma_moderate", _estimates(values, keep, design, extra), trend and not is_counts)
    genes = fit["table"][list(_COLUMNS)].rename(columns=_COLUMNS).set_axis(cohort.genes[keep])
    genes = genes.dropna(subset="p_value").sort_values("p_value", kind="stable")
    change = genes["log2_fold_change"]
    called = (genes["fdr"] <= fdr) & (change.abs() >= min_log2_change)
    genes["change"] = np.where(called, np.where(change > 0, "up", "down"), "none")
    labels = tidy_levels(get_column(cohort.samples, outcome, where=cohort.name))
    untested = len(cohort.genes) - len(genes)
    reason = "too few reads" if is_counts else "one value throughout, or too many missing"
    return DifferentialExpression(
        genes=genes,
        cohort=cohort.name,
        case=" or ".join(labels[truth].unique()),
        control=" or ".join(labels[~truth].unique()),
        n_case=int(is_case.sum()),
        n_control=int((~is_case).sum()),
        covariates=names,
        voom=is_counts,
        repeats=repeats,
        prior_df=fit["prior_df"],
        _leading=cohort.log2(genes.index[:8]),
        _truth=truth,
        notes=tuple(
            filter(
                None, (repeats, f"{untested:,} genes were not tested, having {reason}." if untested else "")
            )
        ),
        run=Run.of(
            [given],
            versions=versions,
            case=as_levels(case),
            control=as_levels(control),
            outcome=outcome,
            covariates=names,
            patient=patient,
            fdr=fdr,
            min_log2_change=min_log2_change,
            trend=trend,
        ),
    )


def _design(cohort: Cohort, truth: np.ndarray, covariates: Sequence[str]) -> pd.DataFrame:
    parts = [pd.DataFrame({"intercept": 1.0, "case": truth.astype(float)}, cohort.samples.index)]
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


def _by_patient(
    values: pd.DataFrame, design: pd.DataFrame, patients: pd.Series, is_counts: bool
) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray | None, str]:
    """A row for each patient and class, any blocks for duplicateCorrelation, and a sentence on them."""
    codes = pd.factorize(patients)[0]
    codes = np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)
    units, notes = 2 * codes + design["case"].to_numpy(dtype=int), []
    if len(np.unique(units)) < len(units):
        pooled = values.groupby(units)
        values, design = pooled.sum(min_count=1) if is_counts else pooled.mean(), design.groupby(units).mean()
        codes = design.index.to_numpy() // 2
        notes.append(
            f"A patient's samples in one class were {'summed' if is_counts else 'averaged'}, so n counts "
            "patients."
        )
    repeated = pd.Index(codes).duplicated(keep=False)
    if repeated.all():
        pairs = pd.get_dummies(codes, drop_first=True, dtype=float).set_axis(design.index)
        pairs.columns = ["patient"] * pairs.shape[1]
        design = pd.concat([design.iloc[:, :2], pairs, design.iloc[:, 2:]], axis=1)
        notes.append("Every patient is in both classes, and was compared with themself.")
    elif repeated.any():
        notes.append(
            f"{repeated.sum() // 2} patients are in both classes, which duplicateCorrelation allowed for."
        )
    return values, design, codes if repeated.any() and not repeated.all() else None, " ".join(notes)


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


def _estimates(
    values: pd.DataFrame, keep: np.ndarray, design: pd.DataFrame, extra: dict[str, Any]
) -> np.ndarray:
    """lmFit of the kept genes. Unless voom or duplicateCorrelation needs them all, they go in blocks.

    lmFit makes several copies of what it gets, and one missing value sends all of it through a slow loop.
    """
    matrix, genes = values.to_numpy(), np.flatnonzero(keep)
    blocks, order = [genes], np.arange(len(genes))
    if not extra:
        gaps = np.isnan(matrix.min(axis=0))[genes]
        # Each block factors the design again, which for many pairs of samples is much of the work.
        order, size = gaps.argsort(kind="stable"), max(_BLOCK // len(matrix), 8 * design.shape[1])
        blocks = np.split(genes[order], sorted({*range(size, len(genes), size), int((~gaps).sum())}))
    fits = [
        rbridge.call("limma_fit", matrix[:, block].T, design.to_numpy(), **extra)
        for block in blocks
        if len(block)
    ]
    return np.vstack(fits)[order.argsort()]
