"""How well a partition fits its distances: COMMUNAL's validity measures, as fpc and clValid define them."""

from collections.abc import Sequence

import numpy as np

from pysepsis.endotypes.distances import euclidean_distances, inner_products
from pysepsis.endotypes.kmeans import kernel, kmeans
from pysepsis.stats.pca import principal_components

# 1 where higher is better.
DIRECTIONS = {
    "silhouette": 1,
    "dunn": 1,
    "pearson_gamma": 1,
    "g2": 1,
    "separation_index": 1,
    "connectivity": -1,
    "within_between": -1,
    "g3": -1,
    "dunn2": 1,
    "calinski_harabasz": 1,
    "average_between": 1,
    "min_separation": 1,
    "widest_gap": -1,
    "entropy": -1,
    "average_within": -1,
    "max_diameter": -1,
    "within_ss": -1,
    "gap": 1,
}
USUAL_MEASURES = tuple(DIRECTIONS)[:8]
_NEIGHBOURS = 10
_BORDER = 0.1
_GAP_DRAWS = 20


class Geometry:
    """What all partitions of one distance matrix share: its pairs in order, and each sample's neighbours."""

    def __init__(self, distances: np.ndarray) -> None:
        self.distances = distances
        # A pair is one number, its distance above its two rows, so that a plain sort orders them.
        keys = np.empty(len(distances) * (len(distances) - 1) // 2, np.int64)
        _list_pairs(distances.view(np.uint32), keys)
        keys.sort()
        self.keys = keys
        self.neighbours = np.array([self._nearest(i) for i in range(len(distances))])

    def _nearest(self, i: int) -> np.ndarray:
        row, count = self.distances[i], min(_NEIGHBOURS, len(self.distances) - 1)
        near = np.flatnonzero(row <= np.partition(row, count)[count])
        near = near[near != i]
        return near[row[near].argsort(kind="stable")[:count]]

    def measures(self, labels: np.ndarray) -> dict[str, float]:
        """Every measure but the gap statistic, for labels numbered from 0."""
        n, sizes = len(labels), np.bincount(labels)
        k, own = len(sizes), (np.arange(n), labels)
        sums, squares, nearest_other, diameter = _by_cluster(self.distances, labels)
        blocks = np.eye(k)[labels].T @ sums
        n_within, n_pairs = int(sizes @ (sizes - 1)) // 2, len(self.keys)
        within, between = blocks.trace() / 2, (blocks.sum() - blocks.trace()) / 2
        within_ss = (squares[own] / sizes[labels]).sum() / 2
        pairs = self.keys.view(np.float32)[int(np.little_endian) :: 2]
        least, greatest = pairs[:n_within].sum(dtype=float), pairs[-n_within:].sum(dtype=float)
        spread = np.sqrt(max(squares.sum() / (2 * n_pairs) - ((within + between) / n_pairs) ** 2, 0))
        concordant, discordant = _concordance(self.keys, labels.astype(np.int8))
        with np.errstate(divide="ignore", invalid="ignore"):
            to_own = sums[own] / (sizes[labels] - 1)
            to_next = np.where(np.eye(k, dtype=bool)[labels], np.inf, sums / sizes).min(axis=1)
            means = blocks / (np.outer(sizes, sizes) - np.diag(sizes))
            average_within, average_between = np.nanmean(to_own), between / (n_pairs - n_within)
            share = n_within / n_pairs
            return {
                "silhouette": np.nan_to_num((to_next - to_own) / np.maximum(to_next, to_own)).mean(),
                "dunn": nearest_other.min() / diameter,
                "pearson_gamma": (average_between - within / n_within)
                * np.sqrt(share * (1 - share))
                / spread,
                "g2": np.divide(concordant - discordant, concordant + discordant),
                "separation_index": np.sort(nearest_other)[: max(1, int(_BORDER * n))].mean(),
                "connectivity": (
                    (labels[self.neighbours] != labels[:, None]) / np.arange(1, self.neighbours.shape[1] + 1)
                ).sum(),
                "within_between": average_within / average_between,
                "g3": (within - least) / (greatest - least),
                "dunn2": means[~np.eye(k, dtype=bool)].min() / np.nanmax(means.diagonal()),
                "calinski_harabasz": (squares.sum() / (2 * n) - within_ss) * (n - k) / (within_ss * (k - 1)),
                "average_between": average_between,
                "min_separation": nearest_other.min(),
                "widest_gap": max(
                    _longest_edge(
                        self.distances, np.flatnonzero(labels == c), np.full(sizes[c], 1e30, np.float32)
                    )
                    for c in range(k)
                ),
                "entropy": -(sizes / n) @ np.log(sizes / n),
                "average_within": average_within,
                "max_diameter": diameter,
                "within_ss": within_ss,
            }


def log_dispersion(distances: np.ndarray, labels: np.ndarray) -> float:
    """The gap statistic's ln W, on unsquared distances."""
    sizes = np.bincount(labels)
    sums = _by_cluster(distances, labels)[0]
    return float(np.log((sums[np.arange(len(labels)), labels] / sizes[labels]).sum() / 4))


def uniform_dispersion(values: np.ndarray, ks: Sequence[int], seed: int) -> np.ndarray:
    """For each K, the mean ln W of k-means on uniform samples from the box of the principal components."""
    scores, rng = principal_components(values, min(values.shape)).scores, np.random.default_rng(seed)
    rows, draws = np.arange(len(values)), []
    for _ in range(_GAP_DRAWS):
        distances = euclidean_distances(rng.random(scores.shape) * np.ptp(scores, axis=0))
        products = inner_products(distances)
        partitions = (kmeans(products, rows, rng.random(k)).astype(np.intp) for k in ks)
        draws.append([log_dispersion(distances, labels) for labels in partitions])
    return np.mean(draws, axis=0)


def _by_cluster(
    distances: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Each sample's summed distances and squares to each cluster, its nearest outsider, and the diameter."""
    sums, squares = np.zeros((2, labels.max() + 1, len(labels)))
    nearest, farthest = np.full(sums.shape, 1e30, np.float32), np.zeros(sums.shape, np.float32)
    _add_rows(distances, labels.astype(np.int8), sums, squares, nearest, farthest)
    own = labels == np.arange(len(sums))[:, None]
    return (
        sums.T,
        squares.T,
        np.where(own, np.inf, nearest).min(axis=0).astype(float),
        float(farthest[own].max()),
    )


@kernel
def _add_rows(
    distances: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
    nearest: np.ndarray,
    farthest: np.ndarray,
) -> None:
    for i in range(len(labels)):
        c = labels[i]
        for j in range(len(labels)):
            distance = distances[i, j]
            sums[c, j] += distance
            squares[c, j] += np.float64(distance) * distance
            nearest[c, j], farthest[c, j] = min(nearest[c, j], distance), max(farthest[c, j], distance)


@kernel
def _list_pairs(bits: np.ndarray, keys: np.ndarray) -> None:
    for i in range(len(bits)):
        own = keys[i * (i - 1) // 2 :]
        for j in range(i):
            own[j] = np.int64(bits[i, j]) << 32 | i << 16 | j


@kernel
def _concordance(keys: np.ndarray, labels: np.ndarray) -> tuple[int, int]:
    """How often a distance within a cluster is below, and above, one between clusters."""
    concordant = discordant = within = within_below = below = previous = 0
    for p in range(len(keys)):
        key = keys[p]
        # Arithmetic in place of branches, which ties would keep mispredicting.
        new, previous = key >> 32 != previous, key >> 32
        within_below, below = max(within_below, new * within), max(below, new * p)
        same = labels[key >> 16 & 0xFFFF] == labels[key & 0xFFFF]
        concordant += (1 - same) * within_below
        discordant += same * (below - within_below)
        within += same
    return concordant, discordant


@kernel
def _longest_edge(distances: np.ndarray, members: np.ndarray, reach: np.ndarray) -> float:
    """Of the members' minimum spanning tree, by Prim's method, which uses up `members` and `reach`."""
    longest = 0.0
    for last in range(len(members) - 1, 0, -1):
        row, nearest, least = distances[members[last]], 0, reach[0]
        for j in range(last):
            reach[j] = min(reach[j], row[np.uint32(members[j])])
            least = min(least, reach[j])
        while reach[nearest] > least:
            nearest += 1
        longest = max(longest, least)
        members[nearest], members[last - 1] = members[last - 1], members[nearest]
        reach[nearest] = reach[last - 1]
    return longest
