"""Over-representation of gene sets in a list of genes."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import gammaln

from pysepsis.errors import InputError, listing
from pysepsis.genes.ontology import GeneSets
from pysepsis.genes.symbols import match_genes
from pysepsis.stats.multiplicity import benjamini_hochberg


def over_representation(
    genes: Sequence[str], measured: Sequence[str], sets: GeneSets, min_size: int = 10, max_size: int = 500
) -> pd.DataFrame:
    """The hypergeometric test of each set, by increasing p-value.

    The universe is the `measured` genes that are in any set. A set is tested, and counts towards the
    false discovery rate, if it has `min_size` to `max_size` of them, whether or not it has a hit.
    """
    universe = pd.Index(measured).unique()
    found = match_genes(genes, universe)
    if unmeasured := [gene for gene in genes if gene not in found]:
        raise InputError(f"The list has genes that are not among the measured ones: {listing(unmeasured)}.")
    members = sets.incidence(universe.tolist())
    annotated = members.sum(axis=0) > 0
    if not annotated.any():
        raise InputError(f"No gene of {sets.source} is among those measured ({listing(universe, 3)}).")
    chosen = universe.isin(list(found.values())) & annotated
    sizes = members.sum(axis=1)
    tested = np.flatnonzero((sizes >= max(min_size, 1)) & (sizes <= max_size))
    overlap, sizes = members[tested][:, np.flatnonzero(chosen)], sizes[tested]
    hits, names = overlap.sum(axis=1), universe[chosen].to_numpy()[overlap.indices]
    # Thousands of sets share a few hundred sizes.
    distinct, which = np.unique(sizes, return_inverse=True)
    most = min(sizes.max(initial=0), chosen.sum())
    p_values = hypergeometric_tails(annotated.sum(), distinct, chosen.sum(), most)[which, hits]
    expected = sizes * chosen.sum() / annotated.sum()
    table = pd.DataFrame(
        {
            "name": sets.names.iloc[tested],
            "size": sizes,
            "hits": hits,
            "expected": expected,
            "fold": hits / np.where(expected > 0, expected, np.nan),
            "p_value": p_values,
            "fdr": benjamini_hochberg(p_values),
            "genes": [", ".join(sorted(names[start:end])) for start, end in pairwise(overlap.indptr)],
        }
    )
    return table.sort_values("p_value", kind="stable")


def hypergeometric_tails(total: int, sizes: np.ndarray, drawn: int, most: int) -> np.ndarray:
    """For terms of those sizes, up to `most`: the hypergeometric chance of at least 0, 1, … `most` + 1 hits.

    SciPy's works one term at a time, and takes longer to import than this to run.
    """
    logs, hits = gammaln(np.arange(total + 1) + 1), np.arange(most + 2)

    def ways(n: np.ndarray | int, k: np.ndarray | int) -> np.ndarray:
        fits = np.clip(k, 0, n)
        return np.where(fits == k, logs[n] - logs[fits] - logs[n - fits], -np.inf)

    chances = np.exp(
        ways(sizes[:, None], hits) + ways(total - sizes[:, None], drawn - hits) - ways(total, drawn)
    )
    tails = chances[:, ::-1].cumsum(axis=1)[:, ::-1]
    # Dividing by the whole makes a certainty exactly 1.
    return tails / tails[:, :1]
