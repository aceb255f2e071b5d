"""Evening out the classes, and the strata within each, in a training set."""

from typing import NamedTuple

import numpy as np

BALANCES = ("none", "weights", "upsample", "smote")
_NEIGHBOURS = 5


class Balanced(NamedTuple):
    """What a model is fitted to. An upsampled row keeps its place and weighs as much as its copies."""

    values: np.ndarray
    truth: np.ndarray
    weights: np.ndarray

    @property
    def prior(self) -> np.ndarray:
        """Each class's share of the weight."""
        return np.bincount(self.truth, self.weights) / self.weights.sum()


def even_weights(truth: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """The least weights, from 1 up, that give every class one total and share it equally among its strata."""
    sizes = np.zeros((truth.max() + 1, strata.max() + 1))
    np.add.at(sizes, (truth, strata), 1)
    filled = np.count_nonzero(sizes, axis=1)
    return (filled * sizes.max(axis=1)).max() / filled[truth] / sizes[truth, strata]


def balance(
    values: np.ndarray,
    truth: np.ndarray,
    strata: np.ndarray,
    method: str,
    seed: int,
    train: np.ndarray | slice = slice(None),
) -> Balanced:
    """`truth` and `strata` are codes from 0. Rows outside `train` play no part, and get no weight."""
    weights, train = np.zeros(len(truth)), np.arange(len(truth))[train]
    wanted = even_weights(truth[train], strata[train])
    weights[train] = wanted if method == "weights" else 1
    if method in ("none", "weights"):
        return Balanced(values, truth, weights)
    rng, cell = np.random.default_rng(seed), (truth * (strata.max() + 1) + strata)[train]
    made, labels = [values], [truth]
    for code in np.unique(cell):
        rows = train[cell == code]
        drawn = rng.integers(len(rows), size=round(wanted[cell == code].sum()) - len(rows))
        if method == "upsample" or len(rows) == 1:
            np.add.at(weights, rows[drawn], 1)
        elif len(drawn):
            made.append(_between_neighbours(values[rows], drawn, rng))
            labels.append(truth[rows[drawn]])
    truth = np.concatenate(labels)
    weights = np.pad(weights, (0, len(truth) - len(weights)), constant_values=1)
    return Balanced(np.vstack(made) if len(made) > 1 else values, truth, weights)


def _between_neighbours(values: np.ndarray, drawn: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """SMOTE (Chawla et al., 2002): a point on the line from each drawn row to one of its nearest others."""
    products = values @ values.T
    distances = products.diagonal() - 2 * products
    np.fill_diagonal(distances, np.inf)
    rank = rng.integers(min(_NEIGHBOURS, len(values) - 1), size=len(drawn))
    neighbour = distances.argsort(axis=1, kind="stable")[drawn, rank]
    return values[drawn] + rng.random((len(drawn), 1)) * (values[neighbour] - values[drawn])
