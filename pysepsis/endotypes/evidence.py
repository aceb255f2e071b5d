"""Whether clusters are more than what any cloud of samples can be cut into."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import bdtr

from pysepsis.endotypes.kmeans import kmeans_on_axes, on_axes
from pysepsis.parallel import map_tasks
from pysepsis.stats.validation import permutation_p_value

# The p-value allows for the choice of K but not for that of the gene set, hence less than 0.05.
ALPHA = 0.01
GAP_ALPHA = 0.05
# Clusters are the cohorts above this mutual information, or if one of them and a cohort correlate this well.
_SHARED_INFORMATION, _SAME_SAMPLES = 0.5, 0.8
# More samples than this add time and no needed power.
_MOST_TESTED = 1000
_STARTS = 3
_WINDOW = 0.2
# With this many samples midway for each at a centre, two clusters are halves of one.
_NO_DIP = 0.9


@dataclass(frozen=True, eq=False)
class Evidence:
    """The three checks of a clustering, and their `verdict`: "endotypes", "continuum", "cohorts" or "none".

    `null_test` has, for each K, the share of variance that k-means explains in the data and under the null;
    `p_value` is that of the chosen K. `gaps` compares the samples midway between two clusters with those at
    the centre of the thinner. `cohort_information` is the adjusted mutual information of clusters and
    cohorts: 0 if they are unrelated, 1 if one determines the other.
    """

    verdict: str
    p_value: float
    null_test: pd.DataFrame
    gaps: pd.DataFrame
    cohort_information: float


def weigh(
    components: np.ndarray,
    labels: pd.Categorical,
    cohorts: pd.Categorical,
    ks: Sequence[int],
    simulations: int,
    seed: int,
) -> Evidence:
    """From the principal components of the chosen genes, and a partition of all the samples."""
    from sklearn.metrics import adjusted_mutual_info_score

    k, several = len(labels.categories), len(cohorts.categories) > 1
    null, gaps = null_test(components, cohorts.codes, ks, simulations, seed), gap_tests(components, labels)
    counts = pd.crosstab(cohorts, labels, dropna=False).to_numpy()
    information = (
        adjusted_mutual_info_score(cohorts.codes, labels.codes, average_method="min") if several else 0.0
    )
    if several and (information > _SHARED_INFORMATION or _largest_phi(counts) > _SAME_SAMPLES):
        verdict = "cohorts"
    elif null["p_value"][k] > ALPHA:
        verdict = "none"
    else:
        verdict = "endotypes" if _linked(gaps["p_value"] > GAP_ALPHA, k).any() else "continuum"
    return Evidence(verdict, float(null["p_value"][k]), null, gaps, float(information))


def null_test(
    components: np.ndarray, cohort: np.ndarray, ks: Sequence[int], simulations: int, seed: int
) -> pd.DataFrame:
    """How much k-means explains, against the same samples rotated at random within each cohort.

    A rotation keeps each cohort's mean and its genes' covariance exactly, and makes it one normal cloud. The
    test is exact for such clouds, however many genes there are, and ranking genes by variance does not bias
    it. Each p-value is against the largest z-score over all K.
    """
    streams = np.random.SeedSequence(seed).spawn(simulations + 2)
    rows = np.sort(np.random.default_rng(streams.pop()).permutation(len(cohort))[:_MOST_TESTED])
    parts = [components[rows[cohort[rows] == code]] for code in np.unique(cohort[rows])]
    clouds, total = [_Cloud(part) for part in parts], len(rows) * components[rows].var(axis=0).sum()

    def explained(draw: int) -> list[float]:
        rng = np.random.default_rng(streams[draw])
        points = on_axes(np.vstack([cloud.rotated(rng) for cloud in clouds] if draw else parts))
        return [max(kmeans_on_axes(points, rng.random(k))[1] for _ in range(_STARTS)) / total for k in ks]

    shares = np.array(map_tasks(explained, range(simulations + 1), label="Simulating the null"))
    z = (shares - shares.mean(axis=0)) / shares.std(axis=0).clip(1e-9)
    low, middle, high = np.quantile(shares[1:], [0.025, 0.5, 0.975], axis=0)
    p_values = [permutation_p_value(observed, z[1:].max(axis=1)) for observed in z[0]]
    columns = {
        "explained": shares[0],
        "null": middle,
        "null_low": low,
        "null_high": high,
        "p_value": p_values,
    }
    return pd.DataFrame(columns, pd.Index(ks, name="k"))


class _Cloud:
    """Samples as their number, their mean and the axes of their covariance."""

    def __init__(self, values: np.ndarray) -> None:
        self.count, self.mean = len(values), values.mean(axis=0)
        _, sizes, axes = np.linalg.svd(values - self.mean, full_matrices=False)
        self.axes = (sizes[:, None] * axes)[: len(values) - 1]

    def rotated(self, rng: np.random.Generator) -> np.ndarray:
        noise = rng.normal(size=(self.count, len(self.axes)))
        frame, triangle = np.linalg.qr(noise - noise.mean(axis=0))
        return self.mean + frame * np.sign(triangle.diagonal()) @ self.axes


def gap_tests(components: np.ndarray, labels: pd.Categorical) -> pd.DataFrame:
    """For each two clusters, whether samples thin out between them, on the line through their centres.

    A skewed or flat gradient is no normal cloud either, but like anything with one mode it has at least as
    many samples midway as at the thinner centre. The p-values are binomial. They need no adjustment,
    since a group of clusters stands apart only if every test across its border says so.
    """
    rows = []
    for first, second in combinations(labels.categories, 2):
        ours, theirs = components[labels == first], components[labels == second]
        line = theirs.mean(axis=0) - ours.mean(axis=0)
        place = (np.vstack([ours, theirs]) - ours.mean(axis=0)) @ line / max(line @ line, 1e-300)
        start, midway, end = (int((np.abs(place - at) <= _WINDOW).sum()) for at in (0, 0.5, 1))
        rows.append((first, second, min(start, end), midway, bdtr(midway, midway + min(start, end), 0.5)))
    return pd.DataFrame(rows, columns=["first", "second", "at_centre", "midway", "p_value"])


def joined(gaps: pd.DataFrame, k: int) -> np.ndarray:
    """For each cluster, a group from 0 that it shares with those from which not even a dip divides it."""
    return _linked(gaps["midway"] >= _NO_DIP * gaps["at_centre"], k)


def _linked(pairs: pd.Series, k: int) -> np.ndarray:
    from scipy.sparse.csgraph import connected_components

    links = np.zeros((k, k), bool)
    links[np.triu_indices(k, 1)] = pairs
    return connected_components(links, directed=False)[1]


def _largest_phi(counts: np.ndarray) -> float:
    """The largest correlation between being in one cohort and being in one cluster."""
    shares = counts / counts.sum()
    down, across = shares.sum(axis=1, keepdims=True), shares.sum(axis=0)
    return float(((shares - down * across) / np.sqrt(down * (1 - down) * across * (1 - across))).max())
