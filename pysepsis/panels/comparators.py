"""Other ways to shrink a panel: SVM-RFE, the logistic lasso and top-scoring pairs.

Each takes samples × genes, pooled over the discovery cohorts.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pysepsis.lasso.solver import fit_path
from pysepsis.stats.auc import auc
from pysepsis.stats.centring import centre
from pysepsis.stats.validation import Design, Split, cross_validate

_COSTS = 10.0 ** np.arange(-3, 4)
# Above this many genes, elimination takes a tenth of them at a time.
_ONE_AT_A_TIME = 20
_FEWEST_PAIRS, _MOST_PAIRS = 3, 15
# As shares of the penalty that keeps no gene.
_PENALTIES = np.geomspace(1, 1e-3, 75)


def svm_rfe(values: np.ndarray, design: Design, repeats: int, seed: int) -> np.ndarray:
    """The columns that most often survive elimination, as many as give the best cross-validated AUC."""
    from sklearn.svm import LinearSVC

    x = centre(values, standardize=True)

    def fit(split: Split, cost: float, genes: np.ndarray) -> tuple[np.ndarray, float]:
        svm = LinearSVC(C=cost, dual=False).fit(x[np.ix_(split.train, genes)], split.design.truth)
        return svm.coef_[0], auc(design.truth[split.test], x[np.ix_(split.test, genes)] @ svm.coef_[0])

    def eliminate(cost: float, split: Split) -> list[tuple[np.ndarray, float]]:
        genes, steps = np.arange(x.shape[1]), []
        while len(genes):
            weights, area = fit(split, cost, genes)
            steps.append((genes, area))
            genes = genes[np.argsort(weights**2)[len(genes) // 10 if len(genes) > _ONE_AT_A_TIME else 1 :]]
        return steps[::-1]

    def try_costs(split: Split) -> list[float]:
        return [fit(split, cost, np.arange(x.shape[1]))[1] for cost in _COSTS]

    cost = _COSTS[
        np.nanmean([areas for _, areas in cross_validate(try_costs, design, seed=seed)], 0).argmax()
    ]
    runs = cross_validate(partial(eliminate, cost), design, repeats=repeats, seed=seed, label="SVM-RFE")
    best = np.nanmean([[area for _, area in steps] for _, steps in runs], axis=0).argmax()
    survivors = np.array([steps[best][0] for _, steps in runs])
    return np.sort(np.argsort(-np.bincount(survivors.ravel()), kind="stable")[: survivors.shape[1]])


def stable_lasso(values: np.ndarray, design: Design, repeats: int, seed: int) -> np.ndarray:
    """The columns that the penalty of least cross-validated error keeps in every repeat."""
    penalties = fit_path(values, design.truth, steps=1).penalties * _PENALTIES
    fit = partial(fit_path, penalties=penalties, tolerance=1e-3)
    whole = fit(values, design.truth)

    def errors(split: Split) -> np.ndarray:
        path = fit(values[split.train], split.design.truth)
        return ((path.link(values[split.test])[..., 0] > 0) != design.truth[split.test]).sum(axis=1)

    wrong = np.zeros((repeats, len(penalties)))
    for split, count in cross_validate(errors, design, repeats=repeats, seed=seed, label="Lasso"):
        wrong[split.repeat] += count
    times = np.bincount(np.concatenate([whole.chosen(step) for step in wrong.argmin(axis=1)]))
    return np.flatnonzero(times == repeats)


@dataclass(frozen=True)
class TopPairs:
    """A score that counts the pairs whose first gene exceeds the second."""

    pairs: tuple[tuple[str, str], ...]

    @property
    def genes(self) -> tuple[str, ...]:
        return tuple(gene for pair in self.pairs for gene in pair)

    def without(self, genes: Collection[str]) -> TopPairs:
        return TopPairs(tuple(pair for pair in self.pairs if not set(pair) & set(genes)))

    def evaluate(self, log2: Mapping[str, np.ndarray]) -> np.ndarray:
        return np.sum([np.heaviside(log2[high] - log2[low], 0) for high, low in self.pairs], axis=0)


def top_pairs(values: np.ndarray, truth: np.ndarray, genes: Sequence[str]) -> TopPairs:
    """Disjoint pairs whose order differs most between the classes (kTSP), as many as separate them best."""
    contrast = np.where(truth, 1 / truth.sum(), -1 / (~truth).sum())
    gains = np.array([contrast @ np.sign(column[:, None] - values) / 2 for column in values.T])
    rank_shift = contrast @ values.argsort(axis=1).argsort(axis=1)
    order = np.lexsort((-np.subtract.outer(rank_shift, rank_shift).ravel(), -gains.round(12).ravel()))
    pairs: list[tuple[int, int]] = []
    for high, low in zip(*np.unravel_index(order, gains.shape), strict=True):
        if len(pairs) == min(_MOST_PAIRS, len(genes) // 2):
            break
        if high != low and not {high, low} & {gene for pair in pairs for gene in pair}:
            pairs.append((high, low))
    votes = np.cumsum([values[:, high] > values[:, low] for high, low in pairs], axis=0)
    spread = votes[:, truth].var(axis=1, ddof=1) + votes[:, ~truth].var(axis=1, ddof=1)
    fewest = min(_FEWEST_PAIRS, len(pairs))
    count = fewest + np.argmax((np.abs(votes @ contrast) / np.sqrt(spread + 1e-9))[fewest - 1 :])
    return TopPairs(tuple((genes[high], genes[low]) for high, low in pairs[:count]))
