"""Partitioning around medoids, on some samples of one distance matrix that every resample and K share."""

import numpy as np

from pysepsis.endotypes.distances import vector_rows
from pysepsis.endotypes.kmeans import kernel

_FAR = np.float32(1e30)


def pam(
    distances: np.ndarray, candidates: np.ndarray, drawn: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """Every sample's label for each K up to `most`, in row K − 1, as the `drawn` ones decide.

    `distances` is from possible medoids to all samples, and `candidates` are the rows to try, the likeliest
    first. Also gives, for each final medoid of each K, the loss with each candidate in its place.
    """
    without = vector_rows(most + 2, len(drawn))
    width = without.shape[1]
    labels, swaps = np.zeros((most, width), np.int8), np.zeros((len(candidates), most, most), np.float32)
    weights = np.zeros(width, np.float32)
    weights[: len(drawn)] = drawn
    _swap(distances, candidates, weights, np.full(most, candidates[0]), without, labels, swaps)
    return labels[:, : len(drawn)], swaps


@kernel
def _swap(
    distances: np.ndarray,
    candidates: np.ndarray,
    weights: np.ndarray,
    medoids: np.ndarray,
    without: np.ndarray,
    labels: np.ndarray,
    swaps: np.ndarray,
) -> None:
    """Each K starts from the medoids of the one before.

    A swap is made as soon as it is found (FasterPAM), until every candidate has been tried in vain.
    """
    for k in range(1, len(medoids) + 1):
        place, tried, loss = 0, 0, _FAR
        while tried < len(candidates):
            if not tried:
                _assign(distances, weights, medoids[:k], without, labels[k - 1])
                loss = min(loss, _loss(distances, medoids[0], without, 0))
            best = -1
            for m in range(k):
                swapped = swaps[place, k - 1, m] = _loss(distances, candidates[place], without, m)
                if swapped < loss:
                    best, loss = m, swapped
            tried += 1
            if best >= 0:
                medoids[best], tried = candidates[place], 0
            place = place + 1 if place + 1 < len(candidates) else 0


@kernel
def _assign(
    distances: np.ndarray, weights: np.ndarray, medoids: np.ndarray, without: np.ndarray, labels: np.ndarray
) -> None:
    """Each sample's nearest medoid, and in `without[m]` its distance to the nearest other than m.

    That is zero outside the resample, so that those samples add nothing and no submatrix is copied.
    """
    first, second = without[-2], without[-1]
    for j in range(len(weights)):
        first[j] = second[j] = _FAR
    for m in range(len(medoids)):
        row = distances[medoids[m]]
        for j in range(len(row)):
            labels[j] = m if row[j] < first[j] else labels[j]
            first[j], second[j] = min(first[j], row[j]), min(second[j], max(first[j], row[j]))
    for m in range(len(medoids)):
        row = without[m]
        for j in range(len(row)):
            row[j] = weights[j] * (second[j] if labels[j] == m else first[j])


@kernel
def _loss(distances: np.ndarray, candidate: int, without: np.ndarray, m: int) -> np.float32:
    total = np.float32(0)
    for j in range(distances.shape[1]):
        total += min(distances[candidate, j], without[m, j])
    return total
