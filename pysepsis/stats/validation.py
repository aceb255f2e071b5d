"""Folds and permutations that respect patients and cohorts, for every method."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, Literal

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError, check_range
from pysepsis.outcome import level_key, patient_ids
from pysepsis.parallel import map_tasks, stream_tasks

# An archive's sample id names one sample wherever it occurs; "S1" in two cohorts does not.
SAMPLE_ACCESSION = r"(?:GSM|[SED]R[RSX]|SAM[NED]A?)\d+"
_CHANCE_COPIES = 1e-5
MOST_PERMUTATIONS = 100_000


@dataclass(frozen=True, eq=False)
class Design:
    """Each sample's class, and the integer codes of its cohort and its patient."""

    truth: np.ndarray
    cohort: np.ndarray
    patient: np.ndarray

    @classmethod
    def of(cls, truth: Any, cohort: Any = None, patient: Any = None) -> Design:
        """From labels of any type. A sample without a patient id is a patient of its own."""
        count = len(truth)
        cohorts = np.zeros(count, int) if cohort is None else pd.factorize(pd.Series(cohort))[0]
        patients = np.full(count, -1) if patient is None else pd.factorize(pd.Series(patient))[0]
        return cls(np.asarray(truth), cohorts, np.where(patients < 0, count + np.arange(count), patients))

    @classmethod
    def of_cohorts(
        cls, cohorts: Sequence[Cohort], truths: Sequence[np.ndarray], patient: str | None = None
    ) -> Design:
        """The cohorts' samples end to end.

        Samples are one patient's if they share a patient id, an archive accession or their very values.
        """
        ids = pd.concat([_patients(cohort, code, patient) for code, cohort in enumerate(cohorts)])
        names = pd.Series(ids.index, ids.index)
        accessions = names.where(names.str.fullmatch(SAMPLE_ACCESSION))
        codes = np.repeat(np.arange(len(cohorts)), [len(cohort) for cohort in cohorts])
        keys = (ids, accessions, _fingerprints(cohorts))
        patients = reduce(_linked, (cls.of(codes, patient=key).patient for key in keys))
        return cls(np.concatenate(truths), codes, patients)

    @cached_property
    def unit(self) -> np.ndarray:
        """For each sample, the lowest code among the cohorts that shared patients tie its cohort to."""
        return _linked(self.cohort, self.patient)

    def shared_patient_notes(self, names: Sequence[str]) -> list[str]:
        """A sentence for each set of cohorts that counts as one; `names` are by cohort code."""
        units = [np.unique(self.cohort[self.unit == unit]) for unit in np.unique(self.unit)]
        return [
            f"{', '.join(names[code] for code in unit)} share patient ids or samples, so they count as one "
            "cohort in folds and pooling. If those are different people, give them different ids."
            for unit in units
            if len(unit) > 1
        ]

    def subset(self, rows: np.ndarray) -> Design:
        return Design(self.truth[rows], self.cohort[rows], self.patient[rows])

    def shuffled(self, rng: np.random.Generator) -> Design:
        """The labels permuted within each cohort, a patient at a time."""
        truth = self.truth.copy()
        for (steady, _), patients in self._exchangeable.items():
            for rows, donor in zip(patients, rng.permutation(len(patients)), strict=True):
                labels = self.truth[patients[donor]]
                if steady:
                    truth[rows] = labels[0]
                else:
                    truth[rows] = labels[np.lexsort((rng.random(len(rows)), self.cohort[rows]))]
        return replace(self, truth=truth)

    @cached_property
    def _exchangeable(self) -> dict[tuple[bool, tuple[int, ...]], list[np.ndarray]]:
        """Patients' rows, grouped so that those in a group can swap labels.

        A patient with one label in one cohort swaps with any other such patient there. One whose
        label or cohort varies swaps with those who have as many samples in the same cohorts.
        """
        order = np.lexsort((self.cohort, self.patient))
        groups = defaultdict(list)
        for rows in np.split(order, np.flatnonzero(np.diff(self.patient[order])) + 1):
            cohorts = tuple(self.cohort[rows].tolist())
            steady = len(set(cohorts)) == 1 and len(set(self.truth[rows].tolist())) == 1
            groups[steady, cohorts[:1] if steady else cohorts].append(rows)
        return groups

    def folds(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Each sample's fold: patients are dealt in turn, by class and then by cohort."""
        _, first, patient = np.unique(self.patient, return_index=True, return_inverse=True)
        _, classes, sizes = np.unique(self.truth, return_inverse=True, return_counts=True)
        # A patient with several labels counts towards the rarest, which is the one that folds can run out of.
        rarity = np.full(len(first), len(sizes))
        np.minimum.at(rarity, patient, sizes.argsort(kind="stable").argsort()[classes])
        order = np.lexsort((rng.random(len(first)), self.cohort[first], rarity))
        return (order.argsort() % count)[patient]


@dataclass(frozen=True, eq=False)
class Split:
    """One fold's task. `design` covers the training rows alone, so the test labels are out of reach."""

    train: np.ndarray
    test: np.ndarray
    design: Design
    repeat: int
    seed: int


def cross_validate[Output](
    fit_predict: Callable[[Split], Output],
    design: Design,
    *,
    folds: int | Literal["cohort"] = 5,
    repeats: int = 1,
    seed: int = 0,
    label: str = "",
) -> list[tuple[Split, Output]]:
    """Each split with what `fit_predict` made of it.

    `folds="cohort"` leaves out one cohort at a time, along with any that share its patients.
    """
    splits = make_splits(design, folds=folds, repeats=repeats, seed=seed)
    return list(zip(splits, map_tasks(fit_predict, splits, label=label), strict=True))


def make_splits(
    design: Design, *, folds: int | Literal["cohort"] = 5, repeats: int = 1, seed: int = 0
) -> list[Split]:
    """The splits that `cross_validate` runs."""
    check_range("repeats", repeats, 1, 1000)
    check_range("seed", seed, 0)
    if folds != "cohort":
        check_range("folds", folds, 2, 10_000)
    rng, classes, splits = np.random.default_rng(seed), len(np.unique(design.truth)), []
    for repeat in range(repeats):
        fold_of = design.unit if folds == "cohort" else design.folds(folds, rng)
        for fold in np.unique(fold_of):
            train, test = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
            if len(np.unique(design.truth[train])) < classes:
                what = "cohorts without shared patients" if folds == "cohort" else "patients"
                raise InputError(f"Cross-validation needs each class in at least two {what}.")
            splits.append(Split(train, test, design.subset(train), repeat, int(rng.integers(2**31))))
    return splits


def permute[Output](
    statistic: Callable[[Design, int], Output],
    design: Design,
    permutations: int,
    *,
    seed: int,
    label: str = "",
) -> list[Output]:
    """`statistic(shuffled design, seed)` for each of that many shuffles."""
    return list(stream_permutations(statistic, design, permutations, seed=seed, label=label))


def stream_permutations[Output](
    statistic: Callable[[Design, int], Output],
    design: Design,
    permutations: int,
    *,
    seed: int,
    label: str = "",
) -> Iterator[Output]:
    """As `permute`, for a test that may stop early."""
    check_range("permutations", permutations, 0, MOST_PERMUTATIONS)

    def shuffle(stream: np.random.SeedSequence) -> Output:
        rng = np.random.default_rng(stream)
        return statistic(design.shuffled(rng), int(rng.integers(2**31)))

    return stream_tasks(shuffle, np.random.SeedSequence(seed).spawn(permutations), label=label)


def permutation_p_value(observed: float, shuffled: Any) -> float:
    """The share of shuffles that do as well as `observed`, which counts as one of them."""
    null = np.asarray(shuffled, dtype=float)
    return float((1 + np.sum(null >= observed - 1e-12)) / (1 + len(null)))


def _patients(cohort: Cohort, code: int, patient: str | None) -> pd.Series:
    """Ids as they compare across cohorts. Each study has its subject 1, unless the user says otherwise."""
    ids = patient_ids(cohort.samples, patient, where=cohort.name)
    if patient is not None or level_key(ids.name) == "patient":
        return ids
    return ids.mask(ids.str.fullmatch(r"\D*\d{0,3}"), f"{code}: " + ids)


def _fingerprints(cohorts: Sequence[Cohort]) -> list[bytes | None]:
    """A key that copies of one sample share; None where two samples could be alike by chance."""
    shared = reduce(pd.Index.intersection, (cohort.genes for cohort in cohorts))
    if shared.empty and len(cohorts) > 1:
        return [key for cohort in cohorts for key in _fingerprints([cohort])]
    if shared.empty:
        return [None] * len(cohorts[0])
    genes = shared[:: 1 + len(shared) // 50]
    values = np.vstack([cohort.expression[genes].to_numpy() for cohort in cohorts])
    distinct = pd.DataFrame(values).drop_duplicates().to_numpy()
    pairs = len(distinct) * (len(distinct) - 1) / 2
    counts = (np.unique(column, return_counts=True)[1] for column in distinct.T)
    expected = pairs * np.prod([(1 + np.sum(n * (n - 1) / 2)) / (1 + pairs) for n in counts])
    # Samples in which nothing was detected are alike, whoever gave them.
    varied = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
    telling = varied & (pairs > 0 and expected < _CHANCE_COPIES)
    return [row.tobytes() if tells else None for row, tells in zip(values, telling, strict=True)]


def _linked(codes: np.ndarray, links: np.ndarray) -> np.ndarray:
    """The lowest of `codes` that each row reaches through rows with the same code or the same link."""
    lowest = pd.Series(codes)
    while True:
        spread = lowest.groupby(links).transform("min").groupby(codes).transform("min")
        if spread.equals(lowest):
            return lowest.to_numpy()
        lowest = spread
