"""Differential expression by limma."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pysepsis import rbridge
from pysepsis.errors import check_range, listing
from pysepsis.io.cohorts import CohortLike, as_cohort
from pysepsis.outcome import Levels, as_levels, cases_and_controls, get_column, patient_ids, tidy_levels
from pysepsis.result import Result, Run
from pysepsis.workflows.differential_fit import design_of, fit_genes

_COLUMNS = {
    "logFC": "log2_fold_change",
    "CI.L": "ci_low",
    "CI.R": "ci_high",
    "AveExpr": "mean",
    "t": "t",
    "P.Value": "p_value",
    "adj.P.Val": "fdr",
}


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
        The column of patient ids, if it has no usual name. A patient's samples in one class are pooled,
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
    is_counts, versions = (
        cohort.scale == "counts",
        {"limma": rbridge.require("limma", "Differential expression")},
    )
    patients = patient_ids(cohort.samples, patient, where=cohort.name)
    linear = fit_genes(cohort, design_of(cohort, truth, names), patients)
    fit = rbridge.call("limma_moderate", linear.estimates, trend and not is_counts)
    is_case, repeats = linear.is_case, linear.repeats
    genes = fit["table"][list(_COLUMNS)].rename(columns=_COLUMNS).set_axis(cohort.genes[linear.tested])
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
