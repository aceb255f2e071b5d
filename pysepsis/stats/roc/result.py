"""What a ROC analysis returns."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import pandas as pd

from pysepsis.errors import listing
from pysepsis.result import Result

ADJUSTMENTS = {
    "holm": "Holm's adjustment",
    "bh": "the Benjamini-Hochberg adjustment",
    "bonferroni": "Bonferroni's adjustment",
    "none": "no adjustment",
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class AucComparison(Result):
    """AUCs and their differences. Tables that were not asked for are empty.

    Attributes
    ----------
    aucs
        By score: `auc`, `ci_low`, `ci_high`, `n_case`, `n_control`, `approximate`. With several
        cohorts these are pooled, and `n_cohorts`, `i2` and `tau2` say from what.
    pairs
        `first`, `second`, `difference` (first minus second), `ci_low`, `ci_high`, `z`, `p_value` and
        `p_adjusted`, pooled in the same way.
    cohort_aucs, cohort_pairs
        The same within each cohort. `derived` marks a cohort that helped to choose the genes.
    global_test
        For each cohort, the test that all the AUCs are equal.
    operating_points
        Sensitivity, specificity, predictive values and likelihood ratios at each cut-off.
    added_value
        Likelihood-ratio tests of each score on top of the reference and the covariates.
    curves
        The points of smoothed or covariate-adjusted curves.
    coverage, signatures
        For signatures: the genes that each cohort measures, and each one's formula and source.
    truth, scores, cohort
        The samples that were used: whether each is a case, its scores, and its cohort.
    engine, engine_version
        "pROC" or "native", and the version of pROC or of pysepsis.
    """

    report: ClassVar[str] = "comparison.comparison_report"
    aucs: pd.DataFrame
    pairs: pd.DataFrame
    cohort_aucs: pd.DataFrame
    cohort_pairs: pd.DataFrame
    global_test: pd.DataFrame
    operating_points: pd.DataFrame
    added_value: pd.DataFrame
    curves: pd.DataFrame
    truth: pd.Series
    scores: pd.DataFrame
    cohort: pd.Series | None
    engine: str
    engine_version: str
    coverage: pd.DataFrame = field(default_factory=pd.DataFrame)
    signatures: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def pooled(self) -> bool:
        return "n_cohorts" in self.aucs

    @property
    def measure(self) -> str:
        """What the `auc` columns hold."""
        settings = self.run.settings
        kinds = {"covariates": "covariate-adjusted", "smooth": "smoothed", "partial": "partial"}
        return " ".join([*(word for key, word in kinds.items() if settings.get(key)), "AUC"])

    @property
    def table(self) -> pd.DataFrame:
        table = self.aucs[["auc", "ci_low", "ci_high", "n_cohorts" if self.pooled else "n_case"]]
        table = table if self.pooled else table.assign(n_control=self.aucs["n_control"])
        if self.run.settings["reference"] is None and len(self.pairs) != 1:
            return table
        return table.join(self.pairs.set_index("first")[["difference", "p_adjusted"]])

    @property
    def finding(self) -> str:
        own = () if self.pooled else self.cohort_aucs.loc[self.cohort_aucs["derived"], "score"].unique()
        caveat = f" The AUC of {listing(own, 4)} is optimistic: it was derived on these samples."
        return self._comparison() + caveat * bool(len(own))

    def _comparison(self) -> str:
        aucs = self.aucs.dropna(subset="auc")
        if aucs.empty:
            return (
                "Every cohort helped to derive these scores, so nothing is pooled. See each cohort's own AUC."
            )
        # Cohorts differ in difficulty, so a score that only an easy one measures must not lead.
        rivals = aucs[aucs["n_cohorts"] == aucs["n_cohorts"].max()] if self.pooled else aucs
        name = rivals["auc"].idxmax()
        best = aucs.loc[name]
        size = f"{best.n_case:,.0f} cases and {best.n_control:,.0f} controls"
        if self.pooled:
            size += f" from {_cohorts(best.n_cohorts)}"
        measure = f"pooled {self.measure}" if self.pooled else self.measure
        estimate = f"{best.auc:.3f} ({self._interval(best)}; {size})"
        if len(self.aucs) == 1:
            return f"The {measure} of {name} is {estimate}."
        rank = "higher" if len(rivals) == 2 else "highest"
        among = f"{len(rivals)} curves" + " with the most cohorts" * (len(rivals) < len(aucs))
        lead = f"Of {among}, {name} has the {rank} {measure}: {estimate}."
        if len(rivals) == 1:
            lead = f"The {measure} of {name} is {estimate}."
        return " ".join([lead, *self._verdicts()])

    def _verdicts(self) -> list[str]:
        settings, pairs = self.run.settings, self.pairs.dropna(subset="p_value")
        if pairs.empty:
            return ["No independent cohort allows a pooled comparison."]
        if len(pairs) == 1:
            pair = pairs.iloc[0]
            source = f"; {_cohorts(pair.n_cohorts)}" if self.pooled else ""
            verdicts = [
                f"The difference, {pair['first']} minus {pair['second']}, is {pair.difference:.3f} "
                f"({self._interval(pair)}; {p_phrase(pair.p_value)}{source})."
            ]
        else:
            against = "between pairs" if settings["reference"] is None else f"from {settings['reference']}"
            differ = int((pairs["p_adjusted"] < 1 - settings["level"]).sum())
            verdicts = [
                f"With {ADJUSTMENTS[settings['adjust']]}, {differ:,} of {len(pairs):,} differences {against} "
                f"{'is' if differ == 1 else 'are'} significant."
            ]
        if settings["margin"] is not None:
            shown = pairs[pairs["non_inferior"]]
            names = listing(shown["first"] + " to " + shown["second"], 4)
            verdicts.append(
                f"At a margin of {settings['margin']:g}, non-inferiority is "
                f"{f'shown of {names}' if names else 'not shown'}."
            )
        return verdicts

    def _interval(self, row: Any) -> str:
        kind = "approximate " if row.approximate else ""
        return f"{kind}{self.run.settings['level'] * 100:g}% CI {row.ci_low:.3f} to {row.ci_high:.3f}"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class AucEstimate(AucComparison):
    """One score's AUC, as `auc`, `ci_low` and `ci_high`, with the tables of `AucComparison`."""

    auc: float
    ci_low: float
    ci_high: float
    se: float
    n_case: int
    n_control: int
    approximate: bool


def _cohorts(count: int) -> str:
    return f"{count} independent cohort{'s' * int(count > 1)}"


def p_phrase(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
