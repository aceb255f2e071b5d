"""Consensus clustering (Monti, Tamayo, Mesirov and Golub, 2003)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.endotypes.distances import euclidean_distances
from pysepsis.endotypes.resampling import Resampling, short_cuts
from pysepsis.endotypes.tree import average_linkage, disagreement
from pysepsis.errors import InputError, check_choice
from pysepsis.io.cohorts import CohortLike, as_cohort
from pysepsis.parallel import map_tasks, workers
from pysepsis.result import Result, Run

ALGORITHMS = {"kmeans": "k-means", "pam": "PAM"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Consensus(Result):
    """`labels` is samples × K, with cluster 1 the largest, and `stability` has a row for each K.

    `pac` is the share of pairs whose consensus lies between 0.1 and 0.9, and `area` that under the
    cumulative distribution of the consensus.
    """

    report: ClassVar[str] = "consensus.report"
    algorithm: str
    labels: pd.DataFrame
    stability: pd.DataFrame
    _order: tuple[np.ndarray, ...]
    _votes: tuple[np.ndarray, ...]

    @property
    def finding(self) -> str:
        best = self.stability["pac"].idxmin()
        return (
            f"Consensus {ALGORITHMS[self.algorithm]} of {len(self.labels):,} samples is most stable at K = "
            f"{best}, where {self.stability['pac'][best]:.1%} of pairs are ambiguous. Stability alone does "
            "not show that clusters exist."
        )

    @property
    def table(self) -> pd.DataFrame:
        return self.stability

    def matrix(self, k: int, most: int | None = None) -> pd.DataFrame:
        """How often each pair fell in one cluster when both were drawn, in the order of the tree.

        Parameters
        ----------
        k
            The number of clusters.
        most
            Take no more than this many samples, evenly along the tree.

        Returns
        -------
        pandas.DataFrame
            Samples × samples.
        """
        check_choice("k", k, self.stability.index.tolist())
        rows, votes = self._leaves(k, most), self._votes[self.stability.index.get_loc(k)]
        names = self.labels.index[rows]
        return pd.DataFrame(1 - disagreement(votes[:, rows]), names, names)

    def _leaves(self, k: int, most: int | None) -> np.ndarray:
        order = self._order[self.stability.index.get_loc(k)]
        return order[np.linspace(0, len(order) - 1, min(len(order), most or len(order))).round().astype(int)]


def consensus_cluster(
    data: CohortLike | np.ndarray,
    k: int | Sequence[int] = (2, 3, 4, 5, 6),
    algorithm: str = "kmeans",
    resamples: int = 500,
    seed: int = 0,
    *,
    fraction: float = 0.8,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Consensus:
    """Cluster many resamples, then cut the average-linkage tree of how often samples fell together.

    It divides any data, clustered or not; `discover_endotypes` also tests whether the clusters are real.

    Parameters
    ----------
    data
        A cohort, or a table of numbers with a row for each sample. Distances are Euclidean, on every
        column and with no scaling.
    k
        The number of clusters, or several numbers.
    algorithm
        "kmeans" or "pam".
    resamples
        How many times a part of the samples is drawn and clustered.
    seed
        The same seed gives the same numbers.
    fraction
        The share of the samples in each resample.
    jobs
        Threads to use; by default, every core.
    scheduler
        The address of a Dask scheduler to send the work to.

    Returns
    -------
    Consensus
        `labels`, samples by K; `stability`, a row for each K; and `matrix(k)`, the consensus matrix.
    """
    table, ks = _numbers(data), sorted(set(np.atleast_1d(k).tolist()))
    check_choice("algorithm", algorithm, ALGORITHMS)
    plan = Resampling(ks, resamples, seed, fraction)
    plan.check(len(table))
    run = Run.of({"data": table}, seed=seed, k=ks, resamples=resamples, fraction=fraction)
    with workers(jobs, scheduler):
        values = table.to_numpy(float)
        return consensus_of(values, euclidean_distances(values), table.index, algorithm, plan, run=run)


def consensus_of(
    values: np.ndarray,
    distances: np.ndarray,
    names: pd.Index,
    algorithm: str,
    plan: Resampling,
    *,
    run: Run | None = None,
    label: str = "Clustering",
) -> Consensus:
    """As `consensus_cluster`, from checked arguments and the samples' distances."""
    ks, votes = plan.ks, tuple(plan.votes(values, distances, algorithm, label))
    labels, order, rows = zip(*map_tasks(lambda task: _cut(*task), zip(votes, ks, strict=True)), strict=True)
    return Consensus(
        algorithm=algorithm,
        labels=pd.DataFrame(np.transpose(labels), names, list(ks)),
        stability=pd.DataFrame(rows, pd.Index(ks, name="k")),
        _order=order,
        _votes=votes,
        notes=short_cuts(len(names), algorithm),
        run=run or Run({"resamples": plan.resamples, "fraction": plan.fraction}, plan.seed),
    )


def by_size(labels: np.ndarray) -> np.ndarray:
    """The same clusters numbered from 1, the largest first; of equals, the one that appears first."""
    codes = pd.factorize(labels)[0]
    return (-np.bincount(codes)).argsort(kind="stable").argsort()[codes] + 1


def _cut(votes: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray, dict[str, float]]:
    """Labels, the order of the tree's leaves, and the stability."""
    tree = average_linkage(votes)
    labels = by_size(tree.cut(k))
    sizes = np.bincount(labels)
    row = {"pac": tree.ambiguous, "area": tree.area, "largest": sizes[1], "smallest": sizes[-1]}
    return labels, tree.leaves, row


def _numbers(data: CohortLike | np.ndarray) -> pd.DataFrame:
    if isinstance(data, np.ndarray):
        if data.ndim != 2 or data.dtype.kind not in "biuf":
            raise InputError("`data` must be a matrix of numbers.")
        data = pd.DataFrame(data)
    if isinstance(data, Cohort) or not (
        isinstance(data, pd.DataFrame) and all(dtype.kind in "biuf" for dtype in data.dtypes)
    ):
        cohort = as_cohort(data)
        return cohort.require_complete(cohort.log2())
    values = data.to_numpy(float, na_value=np.nan)
    if not (finite := np.isfinite(values)).all():
        row, column = np.argwhere(~finite)[0]
        raise InputError(
            f"`data` has no finite value in row {data.index[row]}, column {data.columns[column]}. Leave out "
            "that sample or gene, or fill it in."
        )
    if data.empty or not np.ptp(values, axis=0).any():
        raise InputError("`data` has no two samples that differ.")
    return data
