"""A fitted max-logistic model, and its predictions at its own site or another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError, listing, warn
from pysepsis.genes.symbols import select_genes_of
from pysepsis.io.cohorts import CohortLike, as_cohort
from pysepsis.maxlogistic.placement import Placement, by_reference, by_site
from pysepsis.maxlogistic.sites import Moments, Shift, Site
from pysepsis.model import Model
from pysepsis.outcome import find_column, level_key

FEWEST_REFERENCE_SAMPLES = 5


@dataclass(frozen=True)
class Factor:
    """One competing factor: an intercept, and a coefficient for each of its genes."""

    intercept: float
    coefficients: dict[str, float]

    def __str__(self) -> str:
        terms = "".join(
            f" {'−' if b < 0 else '+'} {abs(b):.6g} {gene}" for gene, b in self.coefficients.items()
        )
        return f"{self.intercept:.6g}".replace("-", "−") + terms


@dataclass(frozen=True)
class Calibration:
    """`intercept + slope * score` is the log of the likelihood ratio, as found out of fold."""

    intercept: float
    slope: float

    def probability(self, score: np.ndarray, prevalence: float) -> np.ndarray:
        return expit(self.intercept + self.slope * score + logit(prevalence))


@dataclass(frozen=True, kw_only=True)
class MaxLogisticModel(Model):
    """Risk is the logistic function of the largest factor, and a sample is a case if any is positive.

    Attributes
    ----------
    genes, factors, scale
        The factors take these genes' "log2" or "linear" values.
    outcome, case, control
        The column and the levels that the model tells apart.
    population, controls
        Log2 moments of the training samples, with the classes balanced, and of the controls alone.
    sites
        The cohorts that the coefficients were fitted on.
    local
        The model is for its one site, as a published or a recalibrated one is, so any cohort within
        that site's range is taken to come from there.
    calibration, prevalence
        What turns a score into a probability, and the prevalence to use if `predict` is given none.
    derived_on
        Every cohort that helped to choose the genes or the coefficients.
    source
        Where the model came from.
    """

    kind: ClassVar[str] = "maxlogistic"
    genes: tuple[str, ...]
    factors: tuple[Factor, ...]
    scale: Literal["log2", "linear"]
    outcome: str
    case: tuple[str, ...]
    control: tuple[str, ...]
    population: Moments
    controls: Moments
    sites: tuple[Site, ...]
    local: bool = False
    calibration: Calibration | None = None
    prevalence: float | None = None
    derived_on: tuple[str, ...] = ()
    source: str = ""

    def __post_init__(self) -> None:
        used = {gene for factor in self.factors for gene in factor.coefficients}
        if not used or sorted(used) != sorted(self.genes):
            raise ValueError("the factors must use each of the genes, and no others")
        spreads = [self.population.spread, self.controls.spread]
        by_gene = [self.population.centre, self.controls.centre, *spreads]
        by_gene += [values for site in self.sites for values in (site.low, site.high, site.shift.offset)]
        if not self.sites or any(len(values) != len(self.genes) for values in by_gene):
            raise ValueError("every site and every set of moments needs one value for each gene")
        if min(*map(min, spreads), *(site.shift.gain for site in self.sites)) <= 0:
            raise ValueError("spreads and gains must be positive")
        check_prevalence(self.prevalence)

    @property
    def samples(self) -> tuple[str, ...]:
        """Digests of the samples that it was fitted on."""
        return tuple(digest for site in self.sites for digest in site.samples)

    @property
    def coefficients(self) -> pd.DataFrame:
        """A row for each factor: its intercept, and each gene's coefficient or 0."""
        rows = [[f.intercept, *(f.coefficients.get(gene, 0.0) for gene in self.genes)] for f in self.factors]
        names = pd.Index([f"CF{k + 1}" for k in range(len(rows))], name="factor")
        return pd.DataFrame(rows, names, ["intercept", *self.genes])

    def predict(
        self,
        cohort: CohortLike,
        reference: CohortLike | None = None,
        *,
        controls_only: bool = False,
        site: str | None = None,
        prevalence: float | None = None,
        allow_missing: bool = False,
    ) -> pd.DataFrame:
        """Score each sample by itself, and call it where the cut-off holds.

        The cut-off holds for the training samples, for others from a `site` that you name, given a reference
        of controls, and in a model made for one site. Elsewhere only `score` is returned, with a warning.

        Parameters
        ----------
        cohort
            The samples to score.
        reference
            Samples from the cohort's site, which put its values on the model's scale. They are controls
            if every one is labelled with one of the model's control levels.
        controls_only
            Say that the reference holds controls alone, where its labels do not.
        site
            The training cohort whose laboratory and assay these samples share.
        prevalence
            The share of cases among such patients, for `probability`.
        allow_missing
            Score without genes that the cohort lacks. That voids the cut-off.

        Returns
        -------
        DataFrame
            By sample: `score`, the largest factor; and, where they hold, `risk` (its logistic function),
            `call` (true for a case), `subtype` (the positive factors), and `probability` with its
            `prevalence`.
        """
        cohort = as_cohort(cohort)
        check_prevalence(prevalence)
        if prevalence is not None and self.calibration is None:
            raise InputError("This model has no calibration for `prevalence`. Get one from `validate_model`.")
        values = self._values(cohort, allow_missing)
        anchor = None if reference is None else as_cohort(reference)
        placed = self._place(cohort.name, values, anchor, controls_only, site)
        factors = self._placed_scores(values, placed)
        score = factors.max(axis=1)
        table = pd.DataFrame({"score": score}, values.index)
        table.attrs["missing_genes"] = missing = values.columns[values.isna().all()].tolist()
        if missing or not placed.calls:
            warn(
                f"{cohort.name} gets scores only, since {self._why_no_calls(missing, reference is not None)}"
            )
            return table
        table = table.assign(risk=expit(score), call=score > 0, subtype=subtypes(factors))
        if self.calibration and (stated := prevalence or self.prevalence):
            table = table.assign(probability=self.calibration.probability(score, stated), prevalence=stated)
        if placed.foreign.any():
            warn(
                f"Samples {listing(table.index[placed.foreign])} get scores only, since "
                f"{self._why_no_calls()}"
            )
        elif placed.strays.any():
            warn(f"No call for {listing(table.index[placed.strays])}: values far outside the model's range.")
        if (uncalled := placed.strays | placed.foreign).any():
            table = table.astype({"call": "boolean"})
            table.loc[uncalled, table.columns[1:]] = np.nan
        return table

    def __repr__(self) -> str:
        head = (
            f"Max-logistic model of {listing(self.case)} against {listing(self.control)}, on {self.scale} "
            "values"
        )
        factors = [f"CF{k} = {factor}" for k, factor in enumerate(self.factors, 1)]
        return "\n".join(filter(None, [head, *factors, self.source]))

    def score(
        self, cohort: Cohort, reference: Cohort | None = None, allow_missing: bool = False
    ) -> pd.Series:
        """The `score` of `predict`, for an analysis that wants no calls and so no word on their absence."""
        values = self._values(cohort, allow_missing)
        placed = self._place(cohort.name, values, reference)
        return pd.Series(self._placed_scores(values, placed).max(axis=1), values.index, name="score")

    def _why_no_calls(self, missing: Sequence[str] = (), referenced: bool = False) -> str:
        if missing:
            return f"it lacks {listing(missing)}, which voids the cut-off. Get a new one from `refit_model`."
        if referenced:
            return (
                f"not all of the `reference` is labelled {listing(self.control)}. For calls, give controls "
                "alone, with `controls_only` if they have no labels."
            )
        return (
            "the cut-off may not hold for samples that the model was not fitted on. For calls, give a "
            "`reference` of controls from their site or, if they share a training cohort's laboratory and "
            f"assay, name it as `site`: {listing(site.name for site in self.sites)}."
        )

    def _values(self, cohort: Cohort, allow_missing: bool = False) -> pd.DataFrame:
        """Samples × genes on the model's scale; a gene that is allowed to be missing is NaN."""
        remedy = "Score without them with `allow_missing`, or find a stand-in with `substitute_genes`."
        found = select_genes_of(
            cohort,
            self.genes,
            owner="the model",
            scale=self.scale,
            allow_missing=allow_missing,
            remedy=remedy,
        )
        if self.scale == "linear" and (found < 0).any(axis=None):
            raise InputError(f"{cohort.name} has negative values, so it is not linear. Correct its `scale`.")
        return found.reindex(columns=list(self.genes))

    def _logs(self, values: pd.DataFrame) -> pd.DataFrame:
        return as_logs(values, self.scale)

    def _placed_scores(self, values: pd.DataFrame, placed: Placement) -> np.ndarray:
        """A foreign sample scores as it would alone: by the site that owns it, or else as it stands."""
        factors = self._factor_scores(values, placed.shift)
        if placed.foreign.any():
            factors[placed.foreign] = self._factor_scores(values[placed.foreign], Shift.none(len(self.genes)))
            for site in self.sites:
                own = placed.foreign & site.owns(self._logs(values))
                factors[own] = self._factor_scores(values[own], site.shift)
        return factors

    def _factor_scores(self, values: pd.DataFrame, shift: Shift) -> np.ndarray:
        """Samples × factors. A missing value stands at the training centre."""
        if self.scale == "linear":
            moved = np.exp2(shift.offset) * values.to_numpy() ** shift.gain
        else:
            moved = shift.apply(values.to_numpy())
        moved, matrix = np.where(np.isnan(moved), self._typical_values(), moved), self.coefficients.to_numpy()
        return (moved[:, None] * matrix[:, 1:]).sum(axis=2) + matrix[:, 0]

    def _typical_values(self) -> np.ndarray:
        centre = np.array(self.population.centre)
        return np.exp2(centre) if self.scale == "linear" else centre

    def _place(
        self,
        name: str,
        values: pd.DataFrame,
        reference: Cohort | None,
        controls_only: bool = False,
        site: str | None = None,
    ) -> Placement:
        if reference is None:
            if controls_only:
                raise InputError("`controls_only` describes a `reference`, and none was given.")
            return by_site(name, self._logs(values), self.sites, self.scale, self.local, site)
        if site is not None:
            raise InputError("Give `reference` or `site`, and not both.")
        if len(reference) < FEWEST_REFERENCE_SAMPLES:
            raise InputError(
                f"The `reference` has {len(reference)} samples. Give at least {FEWEST_REFERENCE_SAMPLES}, "
                "and 20 or more if you can."
            )
        labels = find_column(reference.samples, self.outcome)
        levels = set() if labels is None else set(map(level_key, labels))
        if controls_only and levels & set(map(level_key, self.case)):
            raise InputError(
                f"{reference.name} has samples labelled as cases. Leave out `controls_only`, or them."
            )
        calls = controls_only or (bool(levels) and levels <= set(map(level_key, self.control)))
        anchor = self._logs(self._values(reference, allow_missing=values.isna().any(axis=None)))
        if lacking := anchor.columns[anchor.isna().all() & values.notna().any()].tolist():
            raise InputError(f"The `reference` has no values of {listing(lacking)}. Give one that does.")
        shift = Shift.matching(anchor.to_numpy(), self.controls if calls else self.population)
        return by_reference(name, self._logs(values), self.sites, shift, calls)


def as_logs(values: pd.DataFrame, scale: str) -> pd.DataFrame:
    """Log2 of values on a model's scale. A linear zero has none, and is NaN."""
    return np.log2(values.where(values > 0)) if scale == "linear" else values


def subtypes(factors: np.ndarray) -> list[str]:
    """Each sample's positive factors, as in "CF1+CF3", or "none"."""
    return ["+".join(f"CF{k + 1}" for k in np.flatnonzero(row)) or "none" for row in factors > 0]


def check_prevalence(prevalence: float | None) -> None:
    if prevalence is not None and not 0 < prevalence < 1:
        raise InputError(f"`prevalence` is {prevalence:g}; it must be a share above 0 and below 1.")
