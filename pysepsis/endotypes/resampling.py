"""Each resample's clusters, at every K.

In full, one resample costs the square of the number of samples. So beyond `MOST_IN_FULL` samples k-means
runs on the leading principal components, and PAM tries as medoids those that came nearest to being one in a
few full searches. Every resample still has all its samples.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pysepsis.endotypes.components import leading_components
from pysepsis.endotypes.distances import inner_products, padded
from pysepsis.endotypes.kmeans import AXES, kmeans, kmeans_on_axes, on_axes
from pysepsis.endotypes.medoids import pam
from pysepsis.errors import InputError, check_range
from pysepsis.parallel import map_tasks

MOST_IN_FULL = 2000
MOST_CLUSTERS = 30
MOST_RESAMPLES = 10_000
# A few matrices of samples × samples are held at once.
_MOST_SAMPLES = 15_000
_MOST_GIGABYTES = 4
_FULL_SEARCHES = 6
_MEDOIDS_FOR_EACH_CLUSTER = 32
# Whole bytes of votes.
_RESAMPLES_A_TASK = 32

# From who is drawn, and a source of chance, to K × drawn samples of labels.
_Clusterer = Callable[[np.ndarray, np.random.Generator], Sequence[np.ndarray] | np.ndarray]


def short_cuts(samples: int, algorithm: str) -> tuple[str, ...]:
    """A sentence on what stands in for the full search, if anything does."""
    way = {
        "kmeans": f"k-means ran on the {AXES} leading principal components",
        "pam": f"PAM tried as medoids those that came nearest to being one in {_FULL_SEARCHES} full searches",
    }
    return (f"With over {MOST_IN_FULL:,} samples, {way[algorithm]}.",) * (samples > MOST_IN_FULL)


def _bits(k: int) -> int:
    return 1 + (k - 1).bit_length()


@dataclass(frozen=True)
class Resampling:
    ks: Sequence[int]
    resamples: int
    seed: int
    fraction: float = 0.8

    def check(self, samples: int, runs: int = 1) -> None:
        """Refuse what cannot be clustered so many times, before any memory is taken for it."""
        if not self.ks or any(not isinstance(k, int) or not 2 <= k <= MOST_CLUSTERS for k in self.ks):
            raise InputError(f"`k` must be whole numbers from 2 to {MOST_CLUSTERS}.")
        check_range("resamples", self.resamples, 10, MOST_RESAMPLES)
        check_range("seed", self.seed, 0)
        check_range("fraction", self.fraction, 0.1, 1)
        if samples > _MOST_SAMPLES:
            raise InputError(f"There are {samples:,} samples to cluster; the limit is {_MOST_SAMPLES:,}.")
        if int(self.fraction * samples) <= max(self.ks):
            raise InputError(f"{samples} samples are too few for {max(self.ks)} clusters. Lower `k`.")
        if (size := runs * samples * self.resamples * sum(map(_bits, self.ks)) / 8e9) > _MOST_GIGABYTES:
            raise InputError(
                f"The resamples' labels would take {size:.1f} GB; the limit is {_MOST_GIGABYTES}. Lower "
                "`resamples`, or try fewer numbers of clusters."
            )

    def votes(
        self, values: np.ndarray, distances: np.ndarray, algorithm: str, label: str
    ) -> list[np.ndarray]:
        """For each K, bits × samples × resamples packed into bytes: whether drawn, then the label's bits."""
        cluster = self._pam(distances) if algorithm == "pam" else self._kmeans(values, distances)

        def task(first: int) -> list[np.ndarray]:
            codes = np.zeros((_RESAMPLES_A_TASK, len(self.ks), len(values)), np.uint8)
            for row, number in zip(codes, range(first, self.resamples), strict=False):
                drawn, rng = self._draw(number, len(values))
                row[:, drawn] = 2 * np.array(cluster(drawn, rng)) + 1
            return [
                np.array([np.packbits(own >> bit & 1, axis=1) for bit in range(_bits(k))])
                for k, own in zip(self.ks, np.ascontiguousarray(codes.transpose(1, 2, 0)), strict=True)
            ]

        parts = map_tasks(task, range(0, self.resamples, _RESAMPLES_A_TASK), label=label)
        return [np.concatenate(own, axis=2) for own in zip(*parts, strict=True)]

    def _draw(self, number: int, samples: int) -> tuple[np.ndarray, np.random.Generator]:
        rng = np.random.default_rng([self.seed, number])
        return rng.permutation(samples) < int(self.fraction * samples), rng

    def _kmeans(self, values: np.ndarray, distances: np.ndarray) -> _Clusterer:
        full = len(values) <= MOST_IN_FULL
        space = inner_products(distances) if full else on_axes(leading_components(values, AXES).scores)

        def cluster(drawn: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
            rows, draws = np.flatnonzero(drawn), rng.random((MOST_CLUSTERS + 1, MOST_CLUSTERS))
            if full:
                return [kmeans(space, rows, draws[k, :k]) for k in self.ks]
            points = space[rows]
            return [kmeans_on_axes(points, draws[k, :k])[0] for k in self.ks]

        return cluster

    def _pam(self, distances: np.ndarray) -> _Clusterer:
        most, tried = max(self.ks), distances.sum(axis=1).argsort(kind="stable")
        if len(tried) > MOST_IN_FULL:
            tried = self._likely_medoids(distances, tried)
        rows, kept = padded(distances[tried]), np.array(self.ks) - 1
        return lambda drawn, _: pam(rows, np.flatnonzero(drawn[tried]), drawn, most)[0][kept][:, drawn]

    def _likely_medoids(self, distances: np.ndarray, central: np.ndarray) -> np.ndarray:
        """By each sample's best rank as a stand-in for any medoid of the first few resamples."""
        most = max(self.ks)

        def ranks(number: int) -> np.ndarray:
            drawn, best = self._draw(number, len(central))[0], np.full(len(central), len(central))
            swaps = pam(distances, central[drawn[central]], drawn, most)[1][:, np.tri(most, dtype=bool)]
            best[drawn[central]] = swaps.argsort(axis=0, kind="stable").argsort(axis=0).min(axis=1)
            return best

        best = np.min(map_tasks(ranks, range(_FULL_SEARCHES)), axis=0)
        count = round(_MEDOIDS_FOR_EACH_CLUSTER * max(most, 4) * 0.8 / self.fraction)
        return central[np.sort(best.argsort(kind="stable")[:count])]
