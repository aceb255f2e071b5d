"""Whether the samples that a score is applied to helped to make it."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pysepsis.cohort import Cohort
from pysepsis.genes.symbols import match_genes
from pysepsis.io.origins import ACCESSION, is_unnamed, origins
from pysepsis.stats.digests import sample_digests
from pysepsis.stats.validation import SAMPLE_ACCESSION


def digests_of(cohort: Cohort, genes: Sequence[str]) -> tuple[str, ...]:
    """`sample_digests` on those of the genes that the cohort measures. A linear zero counts as missing."""
    measured = list(match_genes(genes, cohort.genes).values())
    if cohort.scale == "linear":
        values = cohort.linear(measured) + cohort.offset
        return sample_digests(np.log2(values.where(values > 0)))
    return sample_digests(cohort.log2(measured))


def own_samples(score: Any, cohort: Cohort) -> np.ndarray:
    """Which samples a signature or a model knows as those that it was fitted on."""
    if not (known := getattr(score, "samples", ())):
        return np.zeros(len(cohort), bool)
    ours = digests_of(cohort, score.genes)
    (ids, _, values), (known_ids, _, known_values) = (
        np.strings.partition(np.array(d), ":") for d in (ours, known)
    )
    # An archive's accession names one sample. Other ids are alike by chance, and so are coarse values.
    by_id = np.isin(ids, known_ids) & np.asarray(cohort.samples.index.str.fullmatch(SAMPLE_ACCESSION))
    by_values, by_both = np.isin(values, known_values), np.isin(ours, known)
    half, fine = min(len(ours), len(known)) / 2, len(set(known_values)) > 0.98 * len(known)
    copied = len(score.genes) > 1 and len(set(values[by_values])) > half
    return by_id | (by_values & copied) | (by_both & (fine or by_both.sum() > half))


def derivation_cohorts(derived_on: Iterable[str], cohorts: Iterable[Cohort | str]) -> list[str]:
    """The names of the cohorts that share a name or an accession with one that a score was derived on."""

    def keys(name: str) -> set[str]:
        return {re.sub(r"[\W_]", "", text).casefold() or text for text in (name, *ACCESSION.findall(name))}

    sources = {key for name in derived_on if not is_unnamed(name) for key in keys(name)}
    known = ([one] if isinstance(one, str) else [one.name, *origins(one)] for one in cohorts)
    return [names[0] for names in known if any(keys(name) & sources for name in names)]


def derivation_notes(name: str, score: Any, where: str, cohort: Cohort | None) -> list[str]:
    """A caution, if due, for a signature or a model. Its own samples show more than a name does."""
    if cohort is not None and (own := own_samples(score, cohort).sum()):
        return [f"{name} was fitted on {own:,} samples of {where}, so this is no independent test of it."]
    if derivation_cohorts(getattr(score, "derived_on", ()), [where if cohort is None else cohort]):
        return [
            f"{name} was derived on {where}. If these are its patients, this is no independent test of it."
        ]
    return []
