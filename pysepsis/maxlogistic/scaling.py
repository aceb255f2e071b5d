"""How much each sample counts, and the units in which cohorts are compared."""

import numpy as np

from pysepsis.maxlogistic.coefficients import fast_kernel
from pysepsis.maxlogistic.sites import geometric_mean
from pysepsis.stats.validation import Design

# A gene's standardised effect differs between cohorts with about this variance, which bounds what
# one cohort can tell about the next, however large it is.
_HETEROGENEITY = 0.1
# Up to this many genes are all standardised at once. Of more, as many evenly spaced ones are.
FEW_GENES = 256


def sample_weights(design: Design, balanced: bool = True) -> np.ndarray:
    """Weights under which a patient counts once, and each cohort's cases as much as its controls."""
    cell = 2 * design.cohort + design.truth
    _, visit, visits = np.unique(
        design.patient * (cell.max() + 1) + cell, return_inverse=True, return_counts=True
    )
    weight = 1 / visits[visit]
    if not balanced:
        return weight
    patients = np.bincount(cell, weight, 2 * design.cohort.max() + 2).reshape(-1, 2).clip(1e-9)
    information = 4 / (1 / patients).sum(axis=1)
    return weight * (information[:, None] / 2 / patients).ravel()[cell]


def temper(weight: np.ndarray, cohort: np.ndarray) -> tuple[np.ndarray, float]:
    """Random-effects weights for coefficients that cohorts share, and the sample size they are worth."""
    totals = np.bincount(cohort, weight)
    if np.count_nonzero(totals) == 1:
        return weight, weight.sum()
    tempered = weight / (1 + totals * _HETEROGENEITY / 4)[cohort]
    return tempered * weight.sum() / tempered.sum(), tempered.sum()


class Scaled:
    """Z-scores of the genes × samples `values` at `rows`, found for each gene when it is first asked for.

    Row k of `z`, and column k of `centre` and `spread`, are those of ``genes[k]``. The last row is ones.

    A gene's spread differs between cohorts only by one `gain` for each platform. A gene that a platform
    barely detects then stays quiet there, where its own SD would blow its noise up. A cohort without samples
    gets the gain 1.
    """

    def __init__(self, values: np.ndarray, rows: np.ndarray, weight: np.ndarray, bounds: np.ndarray) -> None:
        self.values, self.rows, self.weight, self.bounds = values, rows, weight, bounds
        count, blocks = len(values), len(bounds) - 1
        # The rows that are never written take no memory.
        self.z, self.genes = np.empty((count + 1, len(rows)), np.float32), np.empty(count + 1, int)
        self.z[-1], self.genes[-1] = 1, count
        self.centre, self.spread = np.empty((2, blocks, count))
        self._place, self._filled = np.full(count, -1), 0
        self.present, self.gain = bounds[1:] > bounds[:-1], np.ones(blocks)
        self._add(np.arange(0, count, -(-count // FEW_GENES)))

    def places(self, genes: np.ndarray) -> np.ndarray:
        """The rows of `z` that hold these genes."""
        if len(new := genes[self._place[genes] < 0]):
            self._add(np.array(sorted(set(new.tolist()))))
        return self._place[genes]

    def _add(self, genes: np.ndarray) -> None:
        """The first genes set the gains."""
        own = slice(self._filled, self._filled + len(genes))
        z = self.z[own]
        self.centre[:, own], spread = z_scores(self.values[genes], self.rows, self.weight, self.bounds, z)
        if len(spread) > 1:
            common = geometric_mean(spread[self.present], axis=0)
            if not self._filled:
                self.gain[self.present] = geometric_mean(spread[self.present] / common, axis=1)
            common = np.outer(self.gain, common)
            z *= np.repeat((spread / common).astype(np.float32).T, np.diff(self.bounds), axis=1)
            spread = common
        self.spread[:, own], self.genes[own], self._filled = spread, genes, own.stop
        self._place[genes] = np.arange(own.start, own.stop)


def z_scores(
    values: np.ndarray, rows: np.ndarray, weight: np.ndarray, bounds: np.ndarray, z: np.ndarray | None = None
) -> np.ndarray:
    """Each block's centres and spreads of the genes × samples `values` at `rows`; the z-scores go in `z`.

    A missing value becomes 0, and a gene that is constant in a block gets the spread 1 there.
    """
    moments = np.empty((2, len(bounds) - 1, len(values)))
    z = np.empty((len(values), len(rows)), np.float32) if z is None else z
    _standardise(values.take(rows, axis=1), weight, bounds, z, moments)
    return moments


@fast_kernel
def _standardise(
    values: np.ndarray, weight: np.ndarray, bounds: np.ndarray, z: np.ndarray, moments: np.ndarray
) -> None:
    for gene in range(len(values)):
        for b in range(len(bounds) - 1):
            own, w = values[gene, bounds[b] : bounds[b + 1]], weight[bounds[b] : bounds[b + 1]]
            total, mean, variance = 0.0, 0.0, 0.0
            for i in range(len(own)):
                known = own[i] == own[i]
                total += w[i] if known else 0.0
                mean += w[i] * own[i] if known else 0.0
            mean /= total
            for i in range(len(own)):
                own[i] = own[i] - mean if own[i] == own[i] else 0.0
                variance += w[i] * own[i] * own[i]
            deviation = np.sqrt(variance / total)
            varies = deviation > 1e-12 * abs(mean)
            moments[0, b, gene], moments[1, b, gene] = mean, deviation if varies else 1.0
            scaled, inverse = z[gene, bounds[b] : bounds[b + 1]], 1 / deviation if varies else 0.0
            for i in range(len(own)):
                scaled[i] = own[i] * inverse
