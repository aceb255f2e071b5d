"""K-means by Hartigan's moves from k-means++ seeds, each of which takes one of the uniform `draws`.

With many genes it works on the samples' inner products, and with up to `AXES` on their coordinates.
"""

import numpy as np

from pysepsis.endotypes.distances import vector_rows
from pysepsis.kernel import kernel as compiled

kernel = compiled(fastmath=True, error_model="numpy")
AXES = 32
# Hartigan's moves always end. These bound what rounding could do to that.
_MOST_SWEEPS, _LEAST_GAIN = 200, 1e-6


def kmeans(products: np.ndarray, rows: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """The labels of those rows, from 0."""
    labels, k = np.zeros(len(rows), np.int8), len(draws)
    sums, tallies = vector_rows(k, products.shape[1]), np.zeros((2, k))
    # Unsigned, an index needs no check for counting from the end.
    rows, norms = rows.astype(np.uint32), products[rows, rows]
    _by_products(products, rows, norms, draws, labels, np.ones(len(rows)), sums, tallies)
    return labels


def on_axes(values: np.ndarray) -> np.ndarray:
    """Coordinates as `kmeans_on_axes` takes them."""
    return np.pad(values - values.mean(axis=0), ((0, 0), (0, -values.shape[1] % 16))).astype(np.float32)


def kmeans_on_axes(points: np.ndarray, draws: np.ndarray) -> tuple[np.ndarray, float]:
    """Labels from 0, and the sum of squares between the clusters, about the origin."""
    labels, size = np.zeros(len(points), np.int8), np.zeros(len(draws))
    sums, centres = (
        np.zeros((len(draws), points.shape[1])),
        np.zeros((2, len(draws), points.shape[1]), np.float32),
    )
    _by_coordinates(points, draws, labels, np.ones(len(points)), sums, size, centres)
    return labels, float(np.vecdot(sums, sums) @ (1 / size.clip(1)))


@kernel
def _drawn(weights: np.ndarray, draw: float) -> int:
    """A position, in proportion to its weight."""
    total, place = 0.0, 0
    for j in range(len(weights)):
        total += weights[j]
    total *= draw
    while place < len(weights) - 1 and total >= weights[place]:
        total, place = total - weights[place], place + 1
    return place


@kernel
def _by_products(
    products: np.ndarray,
    rows: np.ndarray,
    norms: np.ndarray,
    draws: np.ndarray,
    labels: np.ndarray,
    nearest: np.ndarray,
    sums: np.ndarray,
    tallies: np.ndarray,
) -> None:
    """No centroid is formed. `sums[c, i]` is sample i's product with the sum of cluster c, and `square[c]`
    that sum's with itself.
    """
    size, square = tallies[0], tallies[1]
    for c in range(len(draws)):
        seed = _drawn(nearest, draws[c])
        row = products[rows[seed]]
        for j in range(len(rows)):
            apart = max(norms[seed] + norms[j] - 2.0 * row[rows[j]], 0.0)
            closer = c == 0 or apart < nearest[j]
            labels[j], nearest[j] = c if closer else labels[j], apart if closer else nearest[j]
    least_gain = 0.0
    for j in range(len(rows)):
        row, into = products[rows[j]], sums[labels[j]]
        for i in range(len(row)):
            into[i] += row[i]
    for j in range(len(rows)):
        size[labels[j]] += 1
        square[labels[j]] += sums[labels[j], rows[j]]
        least_gain += _LEAST_GAIN * norms[j] / len(rows)
    for _ in range(_MOST_SWEEPS):
        moved = False
        for j in range(len(rows)):
            i, own = rows[j], int(labels[j])
            best, n = own, size[own]
            if n == 1:
                continue
            least = (n * norms[j] - 2 * sums[own, i] + square[own] / n) / (n - 1) - least_gain
            for c in range(len(draws)):
                n = size[c]
                added = n * (n * norms[j] - 2 * sums[c, i]) + square[c]
                if c != own and (added < least * n * (n + 1) or (not n and least > 0)):
                    best, least = c, added / max(n * (n + 1), 1)
            if best != own:
                square[own] += norms[j] - 2 * sums[own, i]
                square[best] += norms[j] + 2 * sums[best, i]
                size[own], size[best], labels[j], moved = size[own] - 1, size[best] + 1, best, True
                row, left, into = products[i], sums[own], sums[best]
                for other in range(len(row)):
                    left[other] -= row[other]
                    into[other] += row[other]
        if not moved:
            break


@kernel
def _squared_distance(first: np.ndarray, i: int, second: np.ndarray, j: int) -> np.float32:
    total = np.float32(0)
    for axis in range(first.shape[1]):
        step = first[i, axis] - second[j, axis]
        total += step * step
    return total


@kernel
def _by_coordinates(
    points: np.ndarray,
    draws: np.ndarray,
    labels: np.ndarray,
    wake: np.ndarray,
    sums: np.ndarray,
    size: np.ndarray,
    centres: np.ndarray,
) -> None:
    """A point far from a border sleeps until the centres have drifted. Only a sweep of all can end it."""
    now, before, (k, axes) = centres[0], centres[1], sums.shape
    for c in range(k):
        seed = _drawn(wake, draws[c])
        for i in range(len(points)):
            apart = _squared_distance(points, i, points, seed)
            closer = c == 0 or apart < wake[i]
            labels[i], wake[i] = c if closer else labels[i], apart if closer else wake[i]
    for i in range(len(points)):
        size[labels[i]] += 1
        for axis in range(axes):
            sums[labels[i], axis] += points[i, axis]
    drift, everyone = 0.0, True
    for _ in range(_MOST_SWEEPS):
        moved, farthest = False, 0.0
        for c in range(k):
            for axis in range(axes):
                now[c, axis] = sums[c, axis] / max(size[c], 1)
            farthest = max(farthest, _squared_distance(now, c, before, c))
            for axis in range(axes):
                before[c, axis] = now[c, axis]
        drift += np.sqrt(farthest) / 2
        for i in range(len(points)):
            if wake[i] > drift and not everyone:
                continue
            own = best = int(labels[i])
            stay, least = _squared_distance(points, i, now, own) * size[own] / max(size[own] - 1, 1), 1e300
            for c in range(k):
                cost = _squared_distance(points, i, now, c) * size[c] / (size[c] + 1) if c != own else 1e300
                best, least = c if cost < least else best, min(cost, least)
            wake[i] = drift + np.sqrt(least) - np.sqrt(stay)
            if least < stay * (1 - _LEAST_GAIN) and size[own] > 1:
                size[own], size[best], labels[i], moved = size[own] - 1, size[best] + 1, best, True
                left, joined = 1 / size[own], 1 / size[best]
                for axis in range(axes):
                    sums[own, axis] -= points[i, axis]
                    now[own, axis] = sums[own, axis] * left
                for axis in range(axes):
                    sums[best, axis] += points[i, axis]
                    now[best, axis] = sums[best, axis] * joined
        if everyone and not moved:
            break
        everyone = not moved
