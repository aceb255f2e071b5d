"""Forests of decision trees as plain arrays, and how they are grown."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from pysepsis.risk import trees
from pysepsis.risk.trees import BINS, LEAF

RULES = {"gini": trees.GINI, "entropy": trees.ENTROPY, "extra": trees.EXTRA}
_EVERY_TREE = np.empty((0, 0), bool)
# Enough to place any threshold or leaf, and it keeps a saved model small.
_DIGITS = 7


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees end to end, each in preorder. No child is stored, so no file can point outside the arrays.

    Attributes
    ----------
    feature
        The input that each node splits on, or -1 for a leaf.
    value
        A split's threshold, at or below which a value goes left, or a leaf's mean.
    weight
        How many samples a leaf was grown from, or 0 for a split.
    """

    feature: np.ndarray
    value: np.ndarray
    weight: np.ndarray

    def __post_init__(self) -> None:
        arrays = (self.feature, self.value, self.weight)
        if [array.dtype.kind for array in arrays] != ["i", "f", "i"] or not self.feature.size:
            raise ValueError("a forest's arrays are empty or of the wrong type")
        if any(array.shape != (self.feature.size,) for array in arrays):
            raise ValueError("a forest's arrays differ in length")
        if self.feature.min() < LEAF or not np.isfinite(self.value).all():
            raise ValueError("a forest has a split or a leaf without a meaning")
        leaves = self.weight[self.feature == LEAF]
        if not len(self._ends) or self._ends[-1] != len(self.feature):
            raise ValueError("a forest's last tree is unfinished")
        if leaves.min() < 1 or leaves.max() >= 2**31:
            raise ValueError("a forest has a leaf of impossible size")

    def __len__(self) -> int:
        return len(self._ends)

    @cached_property
    def _ends(self) -> np.ndarray:
        """A tree ends where its leaves first outnumber its splits."""
        lowest = np.minimum.accumulate(np.append(0, np.where(self.feature == LEAF, -1, 1).cumsum()))
        return np.flatnonzero(np.diff(lowest)) + 1

    @cached_property
    def _width(self) -> int:
        return int(self.feature.max()) + 1

    @cached_property
    def _nodes(self) -> tuple[np.ndarray, ...]:
        feature, value = self.feature.astype(np.int32), self.value.astype(float)
        links = trees.link(feature, value, self.weight.astype(np.int32))
        return np.append(0, self._ends[:-1]), feature, value, *links

    def fits(self, inputs: int) -> bool:
        """Whether every split is on one of that many inputs."""
        return self._width <= inputs

    def _columns(self, x: np.ndarray) -> np.ndarray:
        if x.ndim != 2 or not self.fits(x.shape[1]):
            raise ValueError(f"The forest needs {self._width} inputs, and got an array of shape {x.shape}.")
        return np.require(x.T, float, ["C", "W"])

    def predict(self, x: np.ndarray) -> np.ndarray:
        """The trees' mean for each row of samples by inputs."""
        return self.predict_by_size(x, [0])[:, 0]

    def predict_by_size(
        self, x: np.ndarray, node_sizes: Sequence[int], votes: np.ndarray = _EVERY_TREE
    ) -> np.ndarray:
        """What the forest would say had it been grown to each of the falling `node_sizes`.

        `votes`, trees by rows, limits each row to some trees. A row without any gets the trees' start.
        """
        if votes.size and votes.shape != (len(self), len(x)):
            raise ValueError(f"Expected votes of shape {(len(self), len(x))}, and got {votes.shape}.")
        sums = trees.walk(self._columns(x), self._nodes, votes, np.array(node_sizes, int))
        voters = votes.sum(axis=0)[:, None] if votes.size else len(self)
        return np.where(voters, sums / np.maximum(voters, 1), self.start())

    def start(self) -> float:
        """The mean before any split."""
        roots, *_, mean, _ = self._nodes
        return float(mean[roots].mean())

    def contributions(self, x: np.ndarray) -> np.ndarray:
        """Each input's part of the way from `start` to each row's prediction."""
        return trees.attribute(self._columns(x), self._nodes) / len(self)

    @classmethod
    def join(cls, forests: Sequence[Forest]) -> Forest:
        parts = zip(*((forest.feature, forest.value, forest.weight) for forest in forests), strict=True)
        return cls(*map(np.concatenate, parts))


class Binned(NamedTuple):
    """Inputs by samples as the numbers of their quantile bins, and each input's upper bin edges."""

    codes: np.ndarray
    edges: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, measured: np.ndarray | None = None) -> Binned:
        """Edges come from the values that were `measured`, if that is given."""
        codes, edges = np.empty(x.T.shape, np.uint8), np.full((x.shape[1], BINS), np.inf)
        for i, column in enumerate(x.T):
            values = column if measured is None or not measured[:, i].any() else column[measured[:, i]]
            levels, counts = np.unique(values, return_counts=True)
            last = np.arange(len(levels) - 1)
            if len(levels) > BINS:
                reached = counts.cumsum().searchsorted(np.arange(1, BINS) * len(values) / BINS)
                last = np.unique(reached.clip(max=len(levels) - 2))
            edges[i, : len(last)] = levels[last] / 2 + levels[last + 1] / 2
            edges[i] = shortened(edges[i])
            codes[i] = edges[i].searchsorted(column)
        return cls(codes, edges)


def shortened(values: np.ndarray) -> np.ndarray:
    """The numbers with few enough digits to be written briefly."""
    distinct, where = np.unique(values, return_inverse=True)
    return np.array([float(f"{value:.{_DIGITS}g}") for value in distinct.tolist()])[where]


def bootstrap(groups: np.ndarray, strata: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """How often each row is drawn for each of `count` trees. A group's rows are drawn together.

    Groups are drawn within strata, by their highest. Otherwise a tree that lacks a case has seen fewer
    cases, and out-of-bag predictions lean away from the truth.
    """
    _, group = np.unique(groups, return_inverse=True)
    stratum = np.zeros(group.max() + 1, int)
    np.maximum.at(stratum, group, strata)
    drawn = np.empty((count, len(stratum)), np.uint8)
    for level in np.unique(stratum):
        members = np.flatnonzero(stratum == level)
        for tree in drawn:
            tree[members] = np.bincount(rng.integers(len(members), size=len(members)), minlength=len(members))
    return drawn.take(group, axis=1)


def grow_forest(
    binned: Binned,
    target: np.ndarray,
    counts: np.ndarray,
    rng: np.random.Generator,
    *,
    rule: str,
    tries: int,
    node_size: int,
    inputs: np.ndarray | None = None,
) -> Forest:
    """A tree for each row of `counts`, on whole-numbered targets: 0 or 1 for the entropy rule."""
    inputs = np.arange(len(binned.codes)) if inputs is None else inputs
    counts = np.require(counts, np.uint8, ["C", "W"])
    sizes = np.arange(int(counts.sum(axis=1).max()) + 1 if rule == "entropy" else 0, dtype=float)
    settings = (inputs, RULES[rule], tries, node_size, xlogy(sizes, sizes), rng)
    target = target.astype(np.int64)
    grown = [trees.grow_tree(*binned, target, drawn, *settings) for drawn in counts]
    return Forest(*map(np.concatenate, zip(*grown, strict=True)))
