"""What `discover_panel` and `validate_model` return."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from pysepsis.errors import listing
from pysepsis.maxlogistic.assessment import Performance, comparison_table
from pysepsis.maxlogistic.chance import Chance
from pysepsis.maxlogistic.model import MaxLogisticModel
from pysepsis.result import Result
from pysepsis.stats.roc.result import AucComparison

ALPHA = 0.05


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Discovery(Result):
    """A gene panel, and how it does on its own samples, on others, and by chance.

    Attributes
    ----------
    model
        The one model to carry to a new site.
    cohort_models
        For each cohort, the same factors with its own coefficients.
    apparent
        Of `cohort_models` on the samples that they were fitted to: the paper's numbers.
    held_out
        With the whole search repeated without each fold or, if `by_cohort`, without each cohort.
    chance
        The same analysis on shuffled labels, and the `p_value` of the held-out AUC.
    refitted
        If `by_cohort`, the paper's variant: the other cohorts' genes, with coefficients that are fitted
        and cross-validated in the cohort left out.
    anchored
        If `by_cohort`, the held-out calls given a reference of the left-out cohort's controls.
    portable
        Where `held_out` is of each cohort's own coefficients, the same for the shared ones of `model`.
    metascore
        The held-out scores against the Sepsis MetaScore, where its genes are measured.
    samples, expression
        Each sample's factors, risk, subtype and held-out score; and its values of the panel's genes.
    classifiers
        The form of the paper's Table 4.
    stability, folds
        How often each gene was chosen across folds, and what each fold chose.
    sizes, alternatives
        The AUC within each budget of genes and factors, and the next-best panels.
    signs, sign_agreement
        Each coefficient by cohort, and for each gene whether the cohorts agree on its sign.
    rules
        If asked for, the critical-gene rules.
    """

    report: ClassVar[str] = "discovery.discovery_report"
    model: MaxLogisticModel
    cohort_models: dict[str, MaxLogisticModel]
    by_cohort: bool
    genes_searched: int
    apparent: Performance
    held_out: Performance
    chance: Chance
    refitted: Performance | None
    anchored: Performance | None
    portable: Performance | None
    metascore: AucComparison | None
    samples: pd.DataFrame
    expression: pd.DataFrame
    classifiers: pd.DataFrame
    stability: pd.DataFrame
    folds: pd.DataFrame
    sizes: pd.DataFrame
    alternatives: pd.DataFrame
    signs: pd.DataFrame
    sign_agreement: pd.DataFrame
    rules: pd.DataFrame | None

    @property
    def genes(self) -> tuple[str, ...]:
        return self.model.genes

    @property
    def tested(self) -> bool:
        """Whether there were enough permutations for a p-value of 0.05."""
        return 1 / (self.chance.permutations + 1) <= ALPHA

    @property
    def signal(self) -> bool:
        """Whether the held-out AUC beats chance: by the permutations, or without them by its interval."""
        if self.tested:
            return self.chance.p_value <= ALPHA
        return bool(self.held_out.ci_low > 0.5 or (self.held_out.cohorts["ci_low"] > 0.5).all())

    @property
    def table(self) -> pd.DataFrame:
        table = comparison_table(
            {
                "held out": self.held_out,
                "held out, shared coefficients": self.portable,
                "held out, reference of controls": self.anchored,
                "genes held out, coefficients refitted": self.refitted,
                "apparent": self.apparent,
            }
        )
        if self.chance.permutations:
            table.loc["chance, held out", "auc"] = self.chance.auc
            table.loc["chance, apparent", "accuracy"] = self.chance.accuracy
        return table

    @property
    def finding(self) -> str:
        count, names = len(self.genes), listing(self.genes, 12)
        where = "on cohorts left out" if self.by_cohort else "on held-out samples"
        area = f"AUC of {auc_phrase(self.held_out)} {where}"
        chance = f"; p = {self.chance.p_value:.2g} against shuffled labels" if self.tested else ""
        if len(each := self.held_out.cohorts["auc"]) == 2:
            area += f" ({' and '.join(f'{own:.3f} in {name}' for name, own in each.items())})"
        if not self.signal and not self.tested:
            return f"It is not shown that the panel ({names}) beats chance. The search has an {area}."
        if not self.signal:
            return (
                f"No signal was found. The search has an {area}{chance}. The apparent accuracy of "
                f"{self.apparent.accuracy:.0%} for {names} is no evidence, and the panel should not be used."
            )
        return (
            f"A panel of {count} gene{'s' * (count > 1)} ({names}) separates {listing(self.model.case)} from "
            f"{listing(self.model.control)}. The search that found it has an {area}{chance}. Its accuracy is "
            f"{self.held_out.accuracy:.0%} held out and {self.apparent.accuracy:.0%} apparent."
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Validation(Result):
    """A model on a labelled cohort: as it stands, and then adapted to that cohort.

    Attributes
    ----------
    frozen
        Of the model as it stands. Only this is validation; nothing in it was learned from these labels.
    recalibrated, refitted
        Cross-validated, with a new cut-off and calibration, and with new coefficients.
    calibration, calibration_curves
        Intercepts, slope and Brier score of each of those three, and their observed against predicted risks.
    directions
        For each gene, its difference between the classes in training and here, and whether it is `reversed`.
    original, recalibrated_model, refitted_model
        The model given, and the two new ones for this cohort's site. A score that points the wrong way
        has no recalibrated model.
    update
        Which of them is `model`: "recalibrated", unless "refitted" has a significantly higher AUC.
    scaling
        How the cohort's values reached the frozen model: "none", "site", "cohort", "reference" or "controls".
    independent
        False if the model was derived on this cohort or on some of its samples.
    samples
        Each sample's class and its three scores.
    """

    report: ClassVar[str] = "validation.validation_report"
    cohort: str
    frozen: Performance
    recalibrated: Performance
    refitted: Performance
    calibration: pd.DataFrame
    calibration_curves: pd.DataFrame
    directions: pd.DataFrame
    original: MaxLogisticModel
    recalibrated_model: MaxLogisticModel | None
    refitted_model: MaxLogisticModel
    update: str
    scaling: str
    independent: bool
    missing_genes: tuple[str, ...]
    samples: pd.DataFrame

    @property
    def model(self) -> MaxLogisticModel:
        """The new model for this site."""
        recalibrated = self.recalibrated_model if self.update == "recalibrated" else None
        return recalibrated or self.refitted_model

    @property
    def reversed_genes(self) -> tuple[str, ...]:
        return tuple(self.directions.index[self.directions["reversed"]])

    @property
    def table(self) -> pd.DataFrame:
        return comparison_table(
            {
                "frozen": self.frozen,
                "recalibrated, cross-validated": self.recalibrated if self.recalibrated_model else None,
                "refitted, cross-validated": self.refitted,
            }
        )

    @property
    def finding(self) -> str:
        frozen = self.frozen
        sentences = [f"Frozen, the model has an AUC of {auc_phrase(frozen)} in {self.cohort}."]
        if not self.independent:
            sentences.append("It was derived on these samples, so this is not a validation.")
        if np.isnan(frozen.sensitivity):
            sentences.append(f"Without {listing(self.missing_genes)} its cut-off is void.")
        else:
            sentences.append(
                f"At its cut-off, sensitivity is {frozen.sensitivity:.0%} and specificity "
                f"{frozen.specificity:.0%}."
            )
        if self.reversed_genes:
            sentences.append(f"The direction of {listing(self.reversed_genes)} has reversed.")
        new = self.recalibrated if self.update == "recalibrated" else self.refitted
        sentences.append(
            f"{self.update.capitalize()} here, its cross-validated sensitivity is {new.sensitivity:.0%} and "
            f"specificity {new.specificity:.0%}."
        )
        return " ".join(sentences)


def auc_phrase(found: Performance) -> str:
    kind = "approximate " * found.approximate
    return f"{found.auc:.3f} ({kind}95% CI {found.ci_low:.3f} to {found.ci_high:.3f})"
