"""How much each sample counts, and the units in which cohorts are compared."""

from typing import NamedTuple

import numpy as np

from pysepsis.maxlogistic.coefficients import fast_kernel
from pysepsis.maxlogistic.sites import geometric_mean
from pysepsis.stats.validation import Design

# A gene's standardised effect differs between cohorts with about this variance, which bounds what
# one cohort can tell about the next, however large it is.
_HETEROGENEITY = 0.1
# Up to this many genes are all standardised at once. Of more, as many evenly spaced ones set the gains.
FEW_GENES = 512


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


class Scaled(NamedTuple):
    """Z-scores of the genes × samples `values` at `rows`, found for each gene when it is first asked for.

    Row k of `z`, and column k of `centre` and `spread`, are those of ``genes[k]``; `place` is the way back.
    The last row is ones, and the last place counts the rows that are filled. The others take no memory.

    A gene's spread differs between cohorts only by one `gain` for each platform. A gene that a platform
    barely detects then stays quiet there, where its own SD would blow its noise up. A cohort without samples
    gets the gain 1. With no gains, each cohort keeps its own SDs.
    """

    values: np.ndarray
    rows: np.ndarray
    weight: np.ndarray
    bounds: np.ndarray
    gain: np.ndarray
    z: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    genes: np.ndarray
    place: np.ndarray

    @classmethod
    def of(
        cls, values: np.ndarray, rows: np.ndarray, weight: np.ndarray, bounds: np.ndarray, gains: bool = True
    ) -> Scaled:
        count, blocks, gain = len(values), len(bounds) - 1, np.empty(0)
        if gains and blocks > 1:
            present, gain = bounds[1:] > bounds[:-1], np.ones(blocks)
            spread = moments(values[:: -(-count // FEW_GENES)], rows, weight, bounds)[1][present]
            gain[present] = geometric_mean(spread / geometric_mean(spread, axis=0), axis=1)
        z, genes = np.empty((count + 1, len(rows)), np.float32), np.empty(count + 1, np.int64)
        (centre, spread), place = np.empty((2, blocks, count)), np.full(count + 1, -1)
        z[-1], genes[-1], place[-1] = 1, count, 0
        scaled = cls(read_only(values), rows, weight, bounds, gain, z, centre, spread, genes, place)
        if count <= FEW_GENES or not gains:
            scaled.places(np.arange(count))
        return scaled

    def places(self, genes: np.ndarray) -> np.ndarray:
        """The rows of `z` that hold these genes."""
        places = genes.copy()
        _admit(self, places.ravel())
        return places


def moments(
    values: np.ndarray, rows: np.ndarray, weight: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each block's centres and SDs of the genes × samples `values` at `rows`."""
    scaled = Scaled.of(values, rows, weight, bounds, gains=False)
    return scaled.centre, scaled.spread


def read_only(values: np.ndarray) -> np.ndarray:
    """A cohort's own values are, and a kernel would be compiled again for an array of another kind."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view


@fast_kernel
def _admit(scaled: Scaled, wanted: np.ndarray) -> None:
    """Turn genes into their places. A missing value becomes 0, and a constant gene gets the SD 1."""
    values, rows, weight, bounds, gain, z, centre, spread, genes, place = scaled
    for w in range(len(wanted)):
        gene, k = wanted[w], place[-1]
        if place[gene] < 0:
            own, logs, present = values[gene], 0.0, 0
            place[gene], genes[k], place[-1] = k, gene, k + 1
            for b in range(len(centre)):
                total, mean, variance = 0.0, 0.0, 0.0
                for i in range(bounds[b], bounds[b + 1]):
                    value = own[rows[i]]
                    total += weight[i] if value == value else 0.0
                    mean += weight[i] * value if value == value else 0.0
                mean /= total
                for i in range(bounds[b], bounds[b + 1]):
                    value = own[rows[i]] - mean
                    variance += weight[i] * value * value if value == value else 0.0
                deviation = np.sqrt(variance / total)
                centre[b, k], spread[b, k] = mean, deviation if deviation > 1e-12 * abs(mean) else 1.0
                logs, present = logs + np.log(spread[b, k]), present + (bounds[b] < bounds[b + 1])
            for b in range(len(centre)):
                spread[b, k] = gain[b] * np.exp(logs / present) if len(gain) else spread[b, k]
                for i in range(bounds[b], bounds[b + 1]):
                    value = own[rows[i]] - centre[b, k]
                    z[k, i] = value / spread[b, k] if abs(value) > 1e-12 * abs(centre[b, k]) else 0.0
        wanted[w] = place[gene]
