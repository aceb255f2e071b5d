"""The cases and controls of several cohorts, end to end."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError
from pysepsis.genes.symbols import gene_positions, identities, match_genes
from pysepsis.io.cohorts import CohortsLike, as_cohorts
from pysepsis.outcome import Levels, cases_and_controls
from pysepsis.signatures.scoring import score_signature
from pysepsis.signatures.signature import Signature
from pysepsis.stats.roc.inference import compare_auc
from pysepsis.stats.roc.result import AucComparison
from pysepsis.stats.validation import Design

# So many values stay in the processor's cache.
_BLOCK = 2**16


@dataclass(frozen=True, eq=False)
class Samples:
    """`design` covers the samples of `cohorts`, in their order."""

    cohorts: tuple[Cohort, ...]
    design: Design

    @classmethod
    def of(
        cls, cohorts: CohortsLike, case: Levels, control: Levels | None, outcome: str, patient: str | None
    ) -> Samples:
        kept, truths = cases_and_controls(as_cohorts(cohorts), case, control, outcome)
        return cls(tuple(kept), Design.of_cohorts(kept, truths, patient))

    @property
    def names(self) -> list[str]:
        return [cohort.name for cohort in self.cohorts]

    @cached_property
    def rows(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.design.cohort == code) for code in range(len(self.cohorts))]

    @cached_property
    def units(self) -> list[np.ndarray]:
        """The codes of the cohorts, grouped where they share patients."""
        design = self.design
        return [np.unique(design.cohort[design.unit == unit]) for unit in np.unique(design.unit)]

    @cached_property
    def genes(self) -> list[str]:
        """Every gene that some cohort measures, under the first name met."""
        genes: dict[str, str] = {}
        for i, cohort in enumerate(self.cohorts):
            if not any(cohort.genes.equals(other.genes) for other in self.cohorts[:i]):
                found = identities(cohort.genes.tolist())
                genes |= {key: name for key, name in found.items() if key not in genes}
        return list(genes.values())

    def subset(self, rows: np.ndarray) -> Samples:
        """Those rows, in increasing order. A cohort without any is gone."""
        design, chosen = self.design.subset(rows), np.isin(np.arange(len(self.design.truth)), rows)
        codes, cohort = np.unique(design.cohort, return_inverse=True)
        parts = [(self.cohorts[code], chosen[self.rows[code]]) for code in codes]
        cohorts = tuple(whole if kept.all() else whole.subset(kept) for whole, kept in parts)
        return Samples(cohorts, replace(design, cohort=cohort))

    def log2_blocks(self, code: int, genes: Sequence[str]) -> Iterator[np.ndarray]:
        """Genes × one cohort's samples, a few genes at a time, with NaN for a gene that it lacks."""
        cohort = self.cohorts[code]
        positions, logs = gene_positions(pd.Index(genes, dtype="str"), cohort.genes), cohort.expression
        if cohort.scale != "log2":
            measured, positions[positions >= 0] = np.unique(positions[positions >= 0], return_inverse=True)
            logs = cohort.log2(cohort.genes[measured])
        values = logs.to_numpy().T if logs.size else np.empty((1, len(cohort)))
        for some in np.array_split(positions, 1 + len(genes) * len(cohort) // _BLOCK):
            block = values[some]
            block[some < 0] = np.nan
            yield block

    def usable(self, genes: Sequence[str], positive: bool) -> np.ndarray:
        """Genes × all samples. A gene is NaN throughout a cohort that cannot score one of its values."""
        parts = [np.vstack(list(self.log2_blocks(code, genes))) for code in range(len(self.cohorts))]
        for values in parts:
            values[~_can_score(values, positive)] = np.nan
        return np.hstack(parts)

    def scorable(self, genes: Sequence[str], positive: bool) -> np.ndarray:
        """Cohorts × genes: whether the cohort can score every value of the gene."""
        return np.array(
            [
                np.concatenate([_can_score(block, positive) for block in self.log2_blocks(code, genes)])
                for code in range(len(self.cohorts))
            ]
        )

    def flawed(self, genes: Sequence[str], positive: bool) -> list[str]:
        """The genes that some cohort measures but cannot score."""
        measured = [np.isin(genes, list(match_genes(genes, cohort.genes))) for cohort in self.cohorts]
        return list(compress(genes, (measured & ~self.scorable(genes, positive)).any(axis=0)))

    def score(self, signature: Signature) -> np.ndarray:
        """Every sample's score, without the genes that its cohort lacks."""
        return np.concatenate([score_signature(cohort, signature, True) for cohort in self.cohorts])

    def compare(
        self,
        scores: Mapping[str, np.ndarray],
        *,
        reference: str | None = None,
        margin: float | None = None,
        derived_on: Mapping[str, Sequence[str]] | None = None,
    ) -> AucComparison:
        """AUCs and DeLong's tests within each cohort, and pooled."""
        return compare_auc(
            self.design.truth,
            pd.DataFrame(np.column_stack(list(scores.values())), columns=list(scores), copy=False),
            engine="native",
            reference=reference,
            margin=margin,
            cohort=np.array(self.names, object)[self.design.cohort],
            patient=self.design.patient,
            derived_on=derived_on,
        )


def usable_genes(sets: Sequence[Samples], genes: Sequence[str], positive: bool) -> list[str]:
    """Those of the genes that every cohort can score."""
    scorable = np.vstack([each.scorable(genes, positive) for each in sets])
    return list(compress(genes, np.logical_and.reduce(scorable)))


def _can_score(values: np.ndarray, positive: bool) -> np.ndarray:
    return values.min(axis=1) > (0 if positive else -np.inf)


def discovery_and_validation(
    cohorts: CohortsLike,
    validation: CohortsLike | None,
    case: Levels,
    control: Levels | None,
    outcome: str,
    patient: str | None,
) -> tuple[Samples, Samples | None]:
    """The two sets of samples, which must have no patient in common."""
    first, second = as_cohorts(cohorts), [] if validation is None else as_cohorts(validation)
    both = Samples.of([*first, *second], case, control, outcome, patient)
    if not second:
        return both, None
    held = both.design.cohort >= len(first)
    if (shared := held & np.isin(both.design.patient, both.design.patient[~held])).any():
        raise InputError(
            f"{both.names[both.design.cohort[shared][0]]} shares patient or sample ids with a discovery "
            "cohort, so it cannot serve as `validation`. If those are different people, "
            "give them different ids."
        )
    return both.subset(np.flatnonzero(~held)), both.subset(np.flatnonzero(held))
