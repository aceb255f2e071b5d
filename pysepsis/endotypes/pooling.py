"""From cohorts to one matrix of patients, with its genes in the order in which they enter the clustering."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.endotypes.patients import Roles
from pysepsis.errors import InputError, check_choice, listing
from pysepsis.genes.sex import is_sex_gene
from pysepsis.genes.symbols import align_genes
from pysepsis.normalize.coconut import conormalize
from pysepsis.stats.validation import Design

CORRECTIONS = ("coconut", "center", "none")
# The corrected values are held twice, beside the cohorts themselves.
_MOST_VALUES = 500_000_000


@dataclass(frozen=True, eq=False)
class Pool:
    """The discovery patients: corrected log2 values, each row's cohort, and each cohort's sample ids."""

    values: np.ndarray
    genes: pd.Index
    cohort: np.ndarray
    samples: dict[str, pd.Index]
    notes: tuple[str, ...]

    def columns(self, genes: Sequence[str]) -> np.ndarray:
        return self.values.take(self.genes.get_indexer(genes), axis=1)

    def parts(self) -> list[np.ndarray]:
        """Each cohort's rows of `values`."""
        return np.split(self.values, np.bincount(self.cohort).cumsum()[:-1])


def divide(cohorts: Sequence[Cohort], roles: Roles, correction: str) -> tuple[list[Cohort], list[Cohort]]:
    """Discovery and validation cohorts. COCONUT can pool only those that have two controls or more."""
    check_choice("correction", correction, CORRECTIONS)
    if correction != "coconut" or len(cohorts) == 1:
        return list(cohorts), []
    discovery = [cohort for cohort in cohorts if roles.controls(cohort).sum() >= 2]
    if not discovery:
        raise InputError(
            "No cohort has two controls, through which COCONUT could pool them. Name their level with "
            "`control`, "
            'or centre each cohort with `correction="center"`, or if they share a scale use '
            '`correction="none"`.'
        )
    return discovery, [cohort for cohort in cohorts if cohort not in discovery]


def first_samples(
    cohorts: Sequence[Cohort], roles: Roles, patient: str | None
) -> tuple[list[np.ndarray], list[str]]:
    """Each cohort's rows that are a patient's first sample in any of the cohorts, and notes on the others.

    One person's samples are alike: they would pass for a cluster, or validate one that they helped to find.
    """
    is_patient = [roles.patients(cohort) for cohort in cohorts]
    design = Design.of_cohorts(cohorts, is_patient, patient)
    rows = np.flatnonzero(design.truth)
    _, first, person = np.unique(design.patient[rows], return_index=True, return_inverse=True)
    kept, home, notes = np.zeros(len(design.truth), bool), design.cohort[rows[first]][person], []
    kept[rows[first]] = True
    if repeats := (~kept[rows] & (home == design.cohort[rows])).sum():
        notes.append(f"Left out {repeats:,} repeated samples: each patient's first in the file was used.")
    for code, cohort in enumerate(cohorts):
        if not len(homes := home[design.cohort[rows] == code]):
            raise InputError(f"{cohort.name} has no patients. Leave it out, or add its level to `case`.")
        others = listing(cohorts[other].name for other in np.unique(homes[homes != code]))
        remedy = "If those are different people, give them different ids."
        if (homes != code).all():
            raise InputError(f"Every patient of {cohort.name} is also in {others}. Leave it out. {remedy}")
        if shared := (homes != code).sum():
            notes.append(
                f"Left out {shared:,} samples of {cohort.name} whose patients are in {others}. {remedy}"
            )
    return [kept[design.cohort == code] for code in range(len(cohorts))], notes


def pool_patients(
    cohorts: Sequence[Cohort], kept: Sequence[np.ndarray], roles: Roles, correction: str
) -> Pool:
    """The `kept` samples of each cohort, on the genes that are complete in all."""
    count, width = sum(map(np.count_nonzero, kept)), min(len(cohort.genes) for cohort in cohorts)
    if count * width > _MOST_VALUES:
        raise InputError(
            f"There are {count:,} patients with up to {width:,} shared genes, and the limit is "
            f"{_MOST_VALUES:,} values. Leave out genes that are barely expressed."
        )
    notes: tuple[str, ...] = ()
    samples = {cohort.name: cohort.samples.index[rows] for cohort, rows in zip(cohorts, kept, strict=True)}
    if correction == "coconut" and len(cohorts) > 1:
        marked = [_marked(cohort, rows, roles) for cohort, rows in zip(cohorts, kept, strict=True)]
        joined = conormalize(marked, True, outcome="control")
        aligned, notes = list(joined.cohorts), joined.notes
    else:
        aligned = list(align_genes([one.subset(samples[one.name]) for one in cohorts]))
    cohort, genes = np.repeat(np.arange(len(cohorts)), list(map(len, samples.values()))), aligned[0].genes
    values = np.empty((len(cohort), len(genes)))
    for code, one in enumerate(aligned):
        values[cohort == code] = one.expression.loc[samples[one.name]]
    if (gaps := np.isnan(level := values.mean(axis=0))).any():
        notes += (f"Set aside for missing values: {listing(genes[gaps])}.",)
        values, genes, level = values[:, ~gaps], genes[~gaps], level[~gaps]
    pool = Pool(values, genes, cohort, samples, notes)
    for part in pool.parts() if correction == "center" else ():
        part += level - part.mean(axis=0)
    return pool


def _marked(cohort: Cohort, kept: np.ndarray, roles: Roles) -> Cohort:
    """The kept patients and the controls, with a column that says which."""
    used = kept | roles.controls(cohort)
    sheet = pd.DataFrame({"control": ~kept[used]}, cohort.samples.index[used])
    values = cohort.expression if used.all() else cohort.expression.loc[used]
    return Cohort(cohort.name, values, sheet, cohort.scale, cohort.offset)


def rank_genes(pool: Pool, keep_sex_genes: bool = False) -> pd.DataFrame:
    """Genes by their variance within cohorts, times the share of all their variance that is within cohorts.

    What varies between cohorts after correction is mostly what the correction missed, so it counts against a
    gene. Standard deviations are averaged, not variances, so that one noisy cohort weighs less.
    """
    sizes = np.bincount(pool.cohort)
    if sizes.max() < 2:
        raise InputError("No discovery cohort has two patients.")
    parts = pool.parts()
    means = np.array([part.mean(axis=0) for part in parts])
    within = np.average([part.std(axis=0, ddof=int(len(part) > 1)) for part in parts], 0, sizes - 1) ** 2
    between = np.average((means - np.average(means, 0, sizes)) ** 2, 0, sizes)
    table = pd.DataFrame({"within": within, "between": between}, pool.genes)[within > 1e-20]
    table["score"] = table["within"] ** 2 / (table["within"] + table["between"])
    if not keep_sex_genes:
        table = table.loc[[not is_sex_gene(gene) for gene in table.index.tolist()]]
    if len(table) < 2:
        raise InputError(f"The discovery cohorts share {len(table)} genes that are complete and that vary.")
    return table.sort_values("score", ascending=False, kind="stable")
