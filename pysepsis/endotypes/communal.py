"""COMMUNAL (Sweeney, Chen and Gevaert, 2015): the K that holds across algorithms, measures and gene sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, product

import numpy as np
import pandas as pd

from pysepsis.endotypes.consensus import ALGORITHMS, Consensus, by_size, consensus_of
from pysepsis.endotypes.distances import nested_distances
from pysepsis.endotypes.resampling import Resampling
from pysepsis.endotypes.validity import DIRECTIONS, Geometry, log_dispersion, uniform_dispersion
from pysepsis.errors import InputError
from pysepsis.parallel import map_tasks

GENE_COUNTS = (100, 250, 500, 750, 1000, 1500, 2000, 2500, 3000, 4000, 5000)
SMALLEST_CLUSTER = 3
_AS_WELL = 0.01
_KEYS = ["genes", "k", "algorithm"]


@dataclass(frozen=True, eq=False)
class OptimalityMap:
    """`scores` has a row for each gene set and a column for each K, and is NaN where a cluster is too small.

    `optima` has each gene set's `maximum`, its steepest interior `peak`, and the K that it votes for.
    `core` has the share of samples on which the algorithms agree, and `validity` every measure of every
    partition.
    """

    scores: pd.DataFrame
    optima: pd.DataFrame
    core: pd.DataFrame
    validity: pd.DataFrame


def sweep(
    values: np.ndarray, names: pd.Index, counts: Sequence[int], measures: Sequence[str], plan: Resampling
) -> tuple[OptimalityMap, dict[int, dict[str, Consensus]]]:
    """Cluster the first so many columns of `values`, for each count, K and algorithm."""
    found: dict[int, dict[str, Consensus]] = {}
    rows, ks = [], plan.ks
    for count, distances in zip(counts, nested_distances(values, counts), strict=True):
        part, place = values[:, :count], f"{count:,} genes ({len(found) + 1} of {len(counts)})"
        found[count] = {
            algorithm: consensus_of(part, distances, names, algorithm, plan, label=f"{name}, {place}")
            for algorithm, name in ALGORITHMS.items()
        }
        uniform = uniform_dispersion(part, ks, plan.seed) if "gap" in measures else None
        rows += [{"genes": count} | row for row in _validity(distances, found[count], ks, uniform)]
    validity = pd.DataFrame(rows)
    shares = [[_core_share(found[count], k) for k in ks] for count in counts]
    core = pd.DataFrame(shares, pd.Index(counts, name="genes"), ks)
    scores = optimality(validity, measures)
    optima = pd.DataFrame([_optima(curve) for _, curve in scores.iterrows()], scores.index, dtype=float)
    return OptimalityMap(scores, optima.astype("Int64"), core, validity), found


def _core_share(found: dict[str, Consensus], k: int) -> float:
    """An algorithm that is alone in having a say agrees with nobody."""
    labels = core_clusters(found, k)
    if labels is None:
        return np.nan
    return float((labels["cluster"] > 0).mean()) if set(found) <= set(labels.columns) else 0.0


def _validity(
    distances: np.ndarray, found: dict[str, Consensus], ks: Sequence[int], uniform: np.ndarray | None
) -> list[dict]:
    geometry = Geometry(distances)

    def measure(task: tuple[int, str]) -> dict:
        k, algorithm = task
        labels, stability = found[algorithm].labels[k].to_numpy() - 1, found[algorithm].stability
        row = {
            "k": k,
            "algorithm": algorithm,
            "smallest": stability["smallest"][k],
            "pac": stability["pac"][k],
        }
        gap = {} if uniform is None else {"gap": uniform[ks.index(k)] - log_dispersion(distances, labels)}
        return row | geometry.measures(labels) | gap

    return map_tasks(measure, list(product(ks, found)))


def optimality(validity: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    """Gene sets × K: the mean over measures and algorithms of each measure's z-score, with higher better."""
    table = validity.set_index(_KEYS)
    # An outlier set apart as a cluster flatters every measure of separation.
    values = table[list(measures)].astype(float).where(table["smallest"] >= SMALLEST_CLUSTER, axis=0)
    values = values.where(np.isfinite(values)) * [DIRECTIONS[name] for name in measures]
    standard = (values - values.mean()) / values.std(ddof=0).clip(lower=1e-12)
    mean = standard.mean(axis=1)
    # This changes nothing where both algorithms count. Where one does not, the other's level is no bonus.
    mean -= mean.groupby(level="algorithm").transform("mean")
    return mean.groupby(level=_KEYS[:2]).mean().unstack().rename_axis(columns=None)


def _optima(curve: pd.Series) -> dict[str, int | None]:
    """A gene set votes for its steepest peak, if in the upper half of its range, or else its maximum."""
    curve = curve.dropna()
    if curve.empty:
        return dict.fromkeys(("maximum", "peak", "vote"))
    rise, fall = curve.diff(), curve.diff(-1)
    steepness = (rise + fall)[(rise > 0) & (fall > 0)]
    peak = None if steepness.empty else steepness.idxmax()
    stands_out = peak is not None and curve[peak] >= (curve.min() + curve.max()) / 2
    return {"maximum": curve.idxmax(), "peak": peak, "vote": peak if stands_out else curve.idxmax()}


def choose(found: OptimalityMap, k: int | None, count: int | None) -> tuple[int, int]:
    """K and the number of genes, unless the user fixed them.

    K has the most votes. Of the gene sets in its longest run of votes, the smallest is taken on which the
    algorithms agree about as well as on any.
    """
    scores, votes = found.scores, found.optima["vote"].dropna()
    usable = scores.loc[[count] if count else scores.index, [k] if k else scores.columns]
    usable = usable.dropna(how="all").dropna(how="all", axis=1)
    if usable.empty:
        raise InputError(
            f"Every clustering{f' into {k}' if k else ''} has a cluster of fewer than {SMALLEST_CLUSTER} "
            "patients. Look for outliers with `pysepsis qc`, or lower `k`."
        )
    k = int(votes.value_counts().reindex(usable.columns, fill_value=0).idxmax())
    runs = [list(run) for vote, run in groupby(votes.index, votes.get) if vote == k]
    if count or not runs:
        return k, int(count or (scores[k] - scores.max(axis=1)).idxmax())
    core = found.core.loc[max(runs, key=len), k]
    return k, int((core >= core.max() - _AS_WELL).idxmax())


def core_clusters(
    found: dict[str, Consensus], k: int, groups: np.ndarray | None = None
) -> pd.DataFrame | None:
    """Each algorithm's labels in one numbering, and `cluster`: the label that they agree on, or else 0.

    An algorithm with a cluster that is too small has no say, and without either there is None. If they
    agree on too few samples of some cluster, k-means decides alone.
    `groups` joins clusters, as they are numbered without it.
    """
    from scipy.optimize import linear_sum_assignment

    voters = {
        algorithm: one.labels[k].to_numpy() - 1
        for algorithm, one in found.items()
        if one.stability["smallest"][k] >= SMALLEST_CLUSTER
    }
    if not voters:
        return None
    first = next(iter(voters.values()))
    for algorithm, labels in voters.items():
        shared = np.bincount(labels * k + first, minlength=k * k).reshape(k, k)
        voters[algorithm] = linear_sum_assignment(shared, maximize=True)[1][labels]
    table = _agreed(pd.DataFrame(voters), k)
    if groups is None:
        return table
    return _agreed(table.drop(columns="cluster").apply(lambda labels: groups[labels - 1]), groups.max() + 1)


def _agreed(voters: pd.DataFrame, k: int) -> pd.DataFrame:
    first = voters.iloc[:, 0].to_numpy()
    core = (first == voters.to_numpy().T).all(axis=0)
    if np.bincount(first[core], minlength=k).min() < SMALLEST_CLUSTER:
        return _agreed(voters.iloc[:, :1], k)
    number = np.zeros(k, int)
    number[first[core]] = by_size(first[core])
    return pd.DataFrame(number[voters], columns=voters.columns).assign(cluster=number[first] * core)
