"""A locked panel: a signature, and a cut-off that is measured from a site's own controls."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, listing, warn
from pysepsis.io.cohorts import CohortLike, as_cohort
from pysepsis.model import Model
from pysepsis.normalize.coconut import control_mask
from pysepsis.outcome import find_column, tidy_levels
from pysepsis.panels.samples import Samples
from pysepsis.signatures.derivation import digests_of
from pysepsis.signatures.scoring import score_signature
from pysepsis.signatures.signature import Signature
from pysepsis.stats.auc import choose_threshold

FEWEST_CONTROLS = 5


@dataclass(frozen=True, eq=False)
class PanelModel(Model):
    """A sample is called a case when it scores more than `threshold` SDs above the controls of its site.

    `threshold` is None if no cohort had the controls to set it. `control` holds their levels in the
    column `outcome`.
    """

    kind: ClassVar[str] = "signature"
    signature: Signature
    threshold: float | None
    outcome: str
    control: tuple[str, ...]
    derived_on: tuple[str, ...]

    @classmethod
    def fit(
        cls, signature: Signature, samples: Samples, outcome: str, sensitivity: float | None = None
    ) -> PanelModel:
        labels = pd.concat([find_column(cohort.samples, outcome) for cohort in samples.cohorts])
        control = tuple(tidy_levels(labels[~samples.design.truth]).unique())
        threshold = cut_off(samples, samples.score(signature), sensitivity)
        digests = tuple(
            digest for cohort in samples.cohorts for digest in digests_of(cohort, signature.genes)
        )
        return cls(replace(signature, samples=digests), threshold, outcome, control, signature.derived_on)

    @property
    def genes(self) -> tuple[str, ...]:
        return self.signature.genes

    @property
    def samples(self) -> tuple[str, ...]:
        return self.signature.samples

    @property
    def coefficients(self) -> pd.DataFrame:
        sides = [
            (gene, side) for side in ("up", "down", "denominator") for gene in getattr(self.signature, side)
        ]
        table = pd.DataFrame(sides, columns=["gene", "direction"])
        weights = self.signature.weights
        return table.assign(weight=[weights.get(gene, 1.0) for gene in table["gene"]]) if weights else table

    def score(self, cohort: CohortLike, allow_missing: bool = False) -> pd.Series:
        """Each sample's score, for uses that need no call."""
        return score_signature(cohort, self.signature, allow_missing).rename("score")

    def predict(
        self,
        cohort: CohortLike,
        reference: CohortLike | None = None,
        *,
        controls_only: bool = False,
        allow_missing: bool = False,
    ) -> pd.DataFrame:
        """Score each sample and, given controls from the same site, call it.

        Parameters
        ----------
        cohort
            The samples.
        reference
            At least five controls, of the kind that the panel was locked on, measured as the cohort was.
            Its controls are found by the model's outcome column.
        controls_only
            Say that the reference holds controls alone, where its labels do not.
        allow_missing
            Score without genes that the cohort lacks. That voids the cut-off.

        Returns
        -------
        pandas.DataFrame
            `score` and, with a reference, `z` (SDs above its mean) and `call`.
        """
        cohort = as_cohort(cohort)
        score = self.score(cohort, allow_missing)
        missing = score.attrs["missing_genes"]
        if controls_only and reference is None:
            raise InputError("`controls_only` describes a `reference`, and none was given.")
        if missing or reference is None:
            lack = listing(missing) or "a `reference` of controls from its site"
            warn(f"{cohort.name} gets scores only, since the cut-off needs {lack}.")
            return score.to_frame()
        controls = as_cohort(reference)
        baseline = score_signature(controls, self.signature)
        if not controls_only:
            if find_column(controls.samples, self.outcome) is None:
                raise InputError(
                    f"The `reference` has no column {self.outcome!r} to find its controls by. Add one or, if "
                    "it holds no cases, say so with `controls_only`."
                )
            baseline = baseline[control_mask(controls, self.control, self.outcome)]
        if baseline.nunique() < FEWEST_CONTROLS:
            raise InputError(
                f"The `reference` has {baseline.nunique()} distinct controls ({listing(self.control)}), and "
                f"a cut-off needs at least {FEWEST_CONTROLS}."
            )
        table = score.to_frame().assign(z=(score - baseline.mean()) / baseline.std())
        return table if self.threshold is None else table.assign(call=table["z"] > self.threshold)

    def __repr__(self) -> str:
        cut = (
            "no cut-off" if self.threshold is None else f"case above {self.threshold:.3g} SD of the controls"
        )
        return f"Panel of {listing(self.genes, 20)}: {self.signature.equation}; {cut}"


def standardised(samples: Samples, score: np.ndarray) -> np.ndarray:
    """Each score in SDs above its cohort's controls, less the sample's own patient. NaN with too few."""
    z, design = np.full(len(score), np.nan), samples.design
    for rows in samples.rows:
        is_control, patient = ~design.truth[rows], np.unique(design.patient[rows], return_inverse=True)[1]
        if len(np.unique(patient[is_control])) >= FEWEST_CONTROLS:
            centred = score[rows] - score[rows][is_control].mean()
            own = (np.bincount(patient, is_control * centred**power) for power in range(3))
            n, total, squares = (sums.sum() - sums[patient] for sums in own)
            variance = (squares - total**2 / n) / (n - 1)
            z[rows] = (centred - total / n) / np.sqrt(np.where(variance > 0, variance, np.nan))
    return z


def cut_off(samples: Samples, score: np.ndarray, sensitivity: float | None) -> float | None:
    """Youden's cut-off on the standardised scores, or the most specific that reaches a sensitivity."""
    z = standardised(samples, score)
    truth, z = samples.design.truth[~np.isnan(z)], z[~np.isnan(z)]
    if len(np.unique(truth)) < 2:
        return None
    return float(np.clip(choose_threshold(truth, z, sensitivity), z.min() - 1, z.max() + 1))
