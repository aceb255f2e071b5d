"""Read counts: the low-count filter, library sizes and log-CPM."""

import numpy as np
import pandas as pd

from pysepsis import rbridge
from pysepsis.errors import InputError, check_range
from pysepsis.normalize.limma import features_by_samples

# Of Chen, Lun and Smyth's filter: the reads of a gene in all samples, and how large groups are relaxed.
_LEAST_TOTAL, _LARGE_GROUP, _SHARE_OF_THE_REST = 15, 10, 0.7
# TMM's trims of the log ratios and of the mean logs, at each end.
_BLOCK = 2**19
_TRIMS = (0.3, 0.05)


def normalize_counts(
    counts: pd.DataFrame, *, min_count: float = 10.0, min_samples: int | None = None, tmm: bool = False
) -> pd.DataFrame:
    """Leave out genes with few reads, and take log2 counts per million with limma's voom.

    Parameters
    ----------
    counts
        Samples × genes.
    min_count
        The reads that a gene needs, in a library of the median size.
    min_samples
        In how many samples it needs them; by default a tenth of them, and at least two. No label is used.
    tmm
        Scale the libraries by the trimmed mean of M-values. Each sample's values then depend on the others.

    Returns
    -------
    DataFrame
        Samples × the genes that were kept.
    """
    check_range("min_count", min_count, 0)
    if min_samples is None:
        min_samples = min(len(counts), max(2, len(counts) // 10))
    check_range("min_samples", min_samples, 1, max(1, len(counts)))
    values = count_matrix(counts)
    keep = expressed(values, min_count, min_samples)
    libraries = values.sum(axis=0) * (tmm_factors(values[keep]) if tmm else 1)
    rbridge.require("limma", "voom")
    # voom also fits weights, for which it copies what it gets several times.
    genes, log_cpm = np.flatnonzero(keep), np.empty((len(counts), keep.sum()))
    for block in np.array_split(np.arange(len(genes)), 1 + len(genes) // max(100, _BLOCK // len(counts))):
        log_cpm[:, block] = rbridge.call("limma_log_cpm", values[genes[block]], libraries).T
    return pd.DataFrame(log_cpm, counts.index, counts.columns[keep], copy=False)


def count_matrix(counts: pd.DataFrame) -> np.ndarray:
    """Genes × samples, once they are seen to be counts."""
    values = features_by_samples(counts, "The counts")
    if values.min() < 0:
        raise InputError(f"The counts include {values.min():g}. Give the reads of each gene, untransformed.")
    if (empty := values.sum(axis=0) == 0).any():
        raise InputError(f"Sample {counts.index[empty.argmax()]} has no reads. Leave it out.")
    return values


def expressed(counts: np.ndarray, min_count: float, min_samples: float) -> np.ndarray:
    """Which genes reach, in enough samples, the CPM that `min_count` reads are in the median library."""
    libraries = counts.sum(axis=0)
    enough = counts >= min_count * libraries / np.median(libraries)
    keep = (enough.sum(axis=1) >= min_samples - 1e-9) & (
        counts.sum(axis=1) >= min(_LEAST_TOTAL, 1.5 * min_count)
    )
    if keep.sum() < 2:
        raise InputError(
            f"Fewer than two genes have {min_count:g} reads in {min_samples:g} samples. Are these counts?"
        )
    return keep


def expressed_in_groups(counts: np.ndarray, smallest_group: int) -> np.ndarray:
    """The genes that edgeR's filterByExpr keeps."""
    beyond = max(0, smallest_group - _LARGE_GROUP)
    return expressed(counts, 10, smallest_group - beyond * (1 - _SHARE_OF_THE_REST))


def tmm_factors(counts: np.ndarray) -> np.ndarray:
    """Robinson and Oshlack's factors for the library sizes of genes × samples, with a geometric mean of 1."""
    counts = np.asfortranarray(counts[counts.any(axis=1)])
    libraries = counts.sum(axis=0)
    quartiles = np.quantile(counts, 0.75, axis=0) / libraries
    typical = (
        np.abs(quartiles - quartiles.mean()).argmin()
        if np.median(quartiles)
        else np.sqrt(counts).sum(0).argmax()
    )
    logs = np.array([_trimmed_log_ratio(sample, counts[:, typical]) for sample in counts.T])
    return np.exp2(logs - logs.mean())


def _trimmed_log_ratio(sample: np.ndarray, reference: np.ndarray) -> float:
    both = (sample > 0) & (reference > 0)
    ours, theirs = sample[both] / sample.sum(), reference[both] / reference.sum()
    ratios, keep = np.log2(ours / theirs), np.ones(len(ours), dtype=bool)
    if not both.any() or np.abs(ratios).max() < 1e-6:
        return 0.0
    for values, trim in zip((ratios, np.log2(ours) + np.log2(theirs)), _TRIMS, strict=True):
        ranks, cut = pd.Series(values).rank().to_numpy(), np.floor(len(values) * trim)
        keep &= (ranks >= cut + 1) & (ranks <= len(values) - cut)
    variances = (1 - ours) / sample[both] + (1 - theirs) / reference[both]
    return float(np.average(ratios[keep], weights=1 / variances[keep])) if keep.any() else 0.0
