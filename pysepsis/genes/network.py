"""A protein network, and whether a list of genes has more edges in it than chance would give."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array
from scipy.special import pdtrc

from pysepsis.genes.symbols import approved_symbol, symbol_key
from pysepsis.kernel import kernel
from pysepsis.stats.validation import permutation_p_value

# Genes are matched on degree within this ratio, in classes wide enough to draw from.
_DEGREE_RATIO, _FEWEST_IN_CLASS = 1.2, 30
_DRAWS_AT_ONCE = 1000


@dataclass(frozen=True, eq=False)
class Network:
    """Genes by today's symbols, and a symmetric matrix of their edges' confidences."""

    source: str
    genes: pd.Index
    confidence: csr_array

    @classmethod
    def of(cls, source: str, names: Sequence[str], ends: np.ndarray, confidence: np.ndarray) -> Network:
        """From edges × 2 positions in `names`. A loop is dropped, and a repeated edge keeps its best."""
        symbols = np.array([approved_symbol(name) for name in names], object)
        _, first, code = np.unique(list(map(symbol_key, symbols)), return_index=True, return_inverse=True)
        a, b = np.sort(code[ends], axis=1).T
        best = pd.Series(confidence[a != b]).groupby((a * len(first) + b)[a != b]).max()
        # A stored zero would not count as an edge.
        values = best.to_numpy().clip(np.finfo(float).tiny)
        upper = coo_array((values, np.divmod(best.index.to_numpy(), len(first))), (len(first),) * 2)
        both = csr_array(upper + upper.T)
        linked = np.flatnonzero(np.diff(both.indptr))
        return cls(source, pd.Index(symbols[first[linked]]), both[linked][:, linked])

    @property
    def degree(self) -> np.ndarray:
        return np.diff(self.confidence.indptr)

    def positions(self, genes: Sequence[str]) -> np.ndarray:
        """Where each gene stands, under any of its names; -1 for one that is absent."""
        keys = pd.Index(list(map(symbol_key, self.genes.tolist())))
        return keys.get_indexer([symbol_key(approved_symbol(gene)) for gene in genes])


class EdgeTest(NamedTuple):
    observed: int
    expected: float
    p_value: float


def edge_test(network: Network, members: np.ndarray, pool: np.ndarray, draws: int, seed: int) -> EdgeTest:
    """The members' edges against those of random sets of like degrees from the `pool`, which holds them.

    Both are positions in the network. Edges come in complexes, so their count is far from Poisson.
    """
    from scipy.sparse import triu

    pool = pool[np.argsort(network.degree[pool], kind="stable")]
    upper = csr_array(triu(network.confidence[pool][:, pool]))
    bounds, listed = _degree_classes(network.degree[pool]), np.isin(pool, members)
    # Draw i of a set takes one of the genes from firsts[i] up to stops[i] that it does not yet hold.
    classes = bounds.searchsorted(np.flatnonzero(listed), "right")
    firsts = bounds[classes - 1] + np.arange(len(classes)) - classes.searchsorted(classes)
    stops, rng = bounds[classes], np.random.default_rng(seed)
    starts, partners, counts = upper.indptr.astype(np.int64), upper.indices.astype(np.int32), []
    for done in range(0, draws, _DRAWS_AT_ONCE):
        uniform = rng.random((min(_DRAWS_AT_ONCE, draws - done), len(firsts)))
        counts.append(
            _count_edges(starts, partners, firsts, firsts + (uniform * (stops - firsts)).astype(int))
        )
    null, observed = np.concatenate(counts), network.confidence[members][:, members].nnz // 2
    return EdgeTest(observed, float(null.mean()), permutation_p_value(observed, null))


def _degree_classes(degrees: np.ndarray) -> np.ndarray:
    """The bounds of runs of like degree, in rising degrees."""
    bounds = [len(degrees)]
    while bounds[-1]:
        least = min(degrees[bounds[-1] - 1] / _DEGREE_RATIO, degrees[max(bounds[-1] - _FEWEST_IN_CLASS, 0)])
        bounds.append(int(degrees.searchsorted(least)))
    return np.array(bounds[::-1])


@kernel
def _count_edges(
    starts: np.ndarray, partners: np.ndarray, firsts: np.ndarray, picks: np.ndarray
) -> np.ndarray:
    """The edges within each set that a row of `picks` draws, by a partial Fisher-Yates shuffle."""
    order, held, counts = np.arange(len(starts) - 1), np.zeros(len(starts), np.uint8), np.zeros(len(picks))
    for draw in range(len(picks)):
        for i, first in enumerate(firsts):
            order[first], order[picks[draw, i]] = order[picks[draw, i]], order[first]
            held[order[first]] = 1
        total = 0
        for first in firsts:
            for partner in partners[starts[order[first]] : starts[order[first] + 1]]:
                total += int(held[partner])
        for first in firsts:
            held[order[first]] = 0
        counts[draw] = total
    return counts


def poisson_edge_test(network: Network, members: np.ndarray) -> EdgeTest:
    """STRINGdb's test of 2013: a Poisson count, with the mean that the members' degrees give."""
    degree, observed = network.degree[members].astype(float), network.confidence[members][:, members].nnz // 2
    expected = float(np.triu(-np.expm1(-np.outer(degree, degree) / network.confidence.nnz)).sum())
    beyond = pdtrc(len(members) * (len(members) - 1) // 2, expected)
    tail = pdtrc(observed - 1, expected) if observed else 1.0
    return EdgeTest(observed, expected, float((tail - beyond) / (1 - beyond)))
