"""A classifier of endotypes: a standardised gene score for each, then multinomial regression."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.special import softmax

from pysepsis.cohort import Cohort
from pysepsis.endotypes.patients import Roles
from pysepsis.errors import InputError, listing
from pysepsis.genes.symbols import match_genes, select_genes_of
from pysepsis.io.cohorts import CohortLike, as_cohort
from pysepsis.model import Model
from pysepsis.signatures.scoring import score_signature
from pysepsis.signatures.signature import Signature

# Standardising among fewer changes too many labels (benchmarks/endotypes_accuracy.py).
FEWEST_PATIENTS = 15
# In the reference's standard deviations: a sample whose typical gene is this far out was measured otherwise.
_FOREIGN = 3.0


@dataclass(frozen=True, eq=False)
class Endotype:
    """Its score is mean(up) − mean(down), and its log-odds `intercept` + `weights` · all the z-scores."""

    name: str
    up: tuple[str, ...]
    down: tuple[str, ...]
    intercept: float
    weights: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class EndotypeModel(Model):
    """`mean` is "geometric" or "arithmetic", of log2 values. `origin` says where the model came from, and
    `samples` holds digests of the patients that it was fitted on.
    """

    kind: ClassVar[str] = "endotypes"
    name: str
    endotypes: tuple[Endotype, ...]
    mean: str
    derived_on: tuple[str, ...] = ()
    origin: str = ""
    samples: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        count = len({signature.name for signature in self._signatures()})
        if (
            count < 2
            or any(len(one.weights) != count for one in self.endotypes)
            or count != len(self.endotypes)
        ):
            raise ValueError(
                "it needs two or more endotypes, each with its own name and a weight for each score"
            )

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(one.name for one in self.endotypes)

    @property
    def genes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(gene for one in self.endotypes for gene in one.up + one.down))

    @property
    def coefficients(self) -> pd.DataFrame:
        """Each endotype's log-odds against the first."""
        rows = [(one.intercept, *one.weights) for one in self.endotypes]
        return pd.DataFrame(
            rows, pd.Index(self.names, name="endotype"), ["intercept", *self._columns("score")]
        )

    def probabilities(self, scores: pd.DataFrame | np.ndarray) -> pd.DataFrame:
        """The multinomial step alone.

        Parameters
        ----------
        scores
            Standardised scores: a row for each sample, and a column for each endotype in the model's order.

        Returns
        -------
        pandas.DataFrame
            Each endotype's probability.
        """
        scores, terms = pd.DataFrame(scores), self.coefficients.to_numpy()
        if scores.shape[1] != len(self.names):
            raise InputError(
                f"`scores` has {scores.shape[1]} columns; it needs those of {listing(self.names)}."
            )
        if set(scores.columns) == set(self._columns("score")):
            scores = scores[self._columns("score")]
        odds = terms[:, 0] + scores.to_numpy(float) @ terms[:, 1:].T
        return pd.DataFrame(softmax(odds, axis=1), scores.index, self._columns("probability"))

    def predict(
        self, cohort: CohortLike, reference: CohortLike | None = None, allow_missing: bool = False
    ) -> pd.DataFrame:
        """Each sample's endotype, scores and probabilities. Samples whose `group` is healthy get none.

        Parameters
        ----------
        cohort
            The samples. Scores are standardised among its patients, unless there is a `reference`.
        reference
            Patients measured and processed as the cohort was. With them, no sample affects another.
        allow_missing
            Go on without genes that the cohort lacks.

        Returns
        -------
        pandas.DataFrame
            A row for each sample.
        """
        cohort = as_cohort(cohort)
        patients = patients_of(cohort, Roles())
        peers = None if reference is None else patients_of(as_cohort(reference), Roles())
        calls, _ = self._suited_to(cohort)._assign(patients, peers, allow_missing)
        return calls.reindex(cohort.expression.index)

    def _suited_to(self, cohort: Cohort, arithmetic: bool = False) -> EndotypeModel:
        """ΔCt values and the log-CPM of low counts are negative, and have no geometric mean."""
        return (
            replace(self, mean="arithmetic") if arithmetic or cohort.scale in ("counts", "delta_ct") else self
        )

    def _assign(
        self, patients: Cohort, reference: Cohort | None, allow_missing: bool
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The predictions, and each score's gene coverage."""
        peers = patients if reference is None else reference
        if len(peers) < FEWEST_PATIENTS:
            remedy = "Give a" if reference is None else "Give a larger"
            raise InputError(
                f"{peers.name} has {len(peers)} patient{'s' * (len(peers) > 1)}, and scores are standardised "
                f"among at least {FEWEST_PATIENTS}. {remedy} `reference` of patients who were measured in "
                "the same way."
            )
        signatures, coverage = self._measured([patients, peers], allow_missing)
        scores = _scores(patients, signatures)
        usual = scores if reference is None else _scores(reference, signatures)
        if reference is not None:
            _check_alike(patients, reference, [gene for one in signatures for gene in one.genes])
        if len(flat := usual.columns[usual.std() < 1e-9]):
            raise InputError(f"The score of {listing(flat)} is the same for every patient of {peers.name}.")
        standard = ((scores - usual.mean()) / usual.std()).set_axis(self._columns("score"), axis=1)
        chances = self.probabilities(standard)
        calls = pd.DataFrame(
            {
                "endotype": np.array(self.names)[chances.to_numpy().argmax(axis=1)],
                "confidence": chances.max(axis=1),
            }
        )
        return pd.concat([calls, standard, chances], axis=1), coverage

    def _measured(self, cohorts: list[Cohort], allow_missing: bool) -> tuple[list[Signature], pd.DataFrame]:
        """The scores on the genes that all the cohorts have, and what that leaves of each."""
        missing, remedy = set[str](), "Go on without them with `allow_missing`."
        for cohort in cohorts:
            found = select_genes_of(
                cohort, self.genes, owner=self.name, allow_missing=allow_missing, remedy=remedy
            )
            missing |= set(self.genes).difference(found.columns)
        rows = []
        for one in self._signatures():
            lacking = [gene for gene in one.genes if gene in missing]
            if 2 * len(lacking) > len(one.genes):
                raise InputError(
                    f"The {one.name} score needs half of its {len(one.genes)} genes, and "
                    f"{' or '.join(dict.fromkeys(cohort.name for cohort in cohorts))} lacks "
                    f"{listing(lacking)}."
                )
            rows.append((one.name, len(one.genes), len(one.genes) - len(lacking), ", ".join(lacking)))
        coverage = pd.DataFrame(rows, columns=["endotype", "genes", "measured", "missing"])
        return [one.without(missing) for one in self._signatures()], coverage.set_index("endotype")

    def _signatures(self) -> list[Signature]:
        return [Signature(one.name, one.up, one.down, "unweighted", self.mean) for one in self.endotypes]

    def _columns(self, what: str) -> list[str]:
        return [f"{what}_{name}" for name in self.names]

    def __repr__(self) -> str:
        return f"Endotype classifier {self.name}: {listing(self.names)}, from {len(self.genes)} genes"


def patients_of(cohort: Cohort, roles: Roles) -> Cohort:
    if not (kept := roles.patients(cohort)).any():
        raise InputError(
            f"{cohort.name} has no patients, only {listing(roles.labels(cohort).dropna().unique())}. "
            "Endotypes are assigned, and their scores standardised, among patients."
        )
    return cohort if kept.all() else cohort.subset(kept)


def _scores(cohort: Cohort, signatures: list[Signature]) -> pd.DataFrame:
    return pd.DataFrame({one.name: score_signature(cohort, one) for one in signatures})


def _check_alike(cohort: Cohort, reference: Cohort, genes: list[str]) -> None:
    """Against another platform's reference, every sample would fall in the same endotype."""
    ours, theirs = (
        one.log2(list(match_genes(dict.fromkeys(genes), one.genes).values())).to_numpy()
        for one in (cohort, reference)
    )
    spread = theirs.std(axis=0, ddof=1).clip(1e-9)
    distance = np.median(np.abs(ours - theirs.mean(axis=0)) / spread)
    if distance > _FOREIGN:
        raise InputError(
            f"The genes of {cohort.name} lie {min(distance, 999):.1f} standard deviations from those of "
            f"{reference.name}, so the two were not measured alike. Give a `reference` from the same "
            "platform and processing."
        )
