"""Euclidean distances between samples, in single precision, which halves what the kernels stream through."""

from collections.abc import Iterator, Sequence

import numpy as np

_ROWS_AT_ONCE = 512
_LANES = 64


def euclidean_distances(values: np.ndarray) -> np.ndarray:
    return next(nested_distances(values, [values.shape[1]]))


def nested_distances(values: np.ndarray, counts: Sequence[int]) -> Iterator[np.ndarray]:
    """On the first so many columns, for each of the rising counts. Each overwrites the one before."""
    squares, distances = np.zeros((2, len(values), len(values)), np.float32)
    for first, last in zip([0, *counts], counts, strict=False):
        centred = values[:, first:last] - values[:, first:last].mean(axis=0)
        norms = np.vecdot(centred, centred)
        for top in range(0, len(values), _ROWS_AT_ONCE):
            rows = slice(top, top + _ROWS_AT_ONCE)
            added = (-2 * centred[rows]) @ centred[top:].T
            added += norms[rows, None]
            added += norms[top:]
            # Rounding must not part identical samples.
            np.putmask(added, added < 1e-13 * norms[rows, None], 0)
            squares[rows, top:] += added
            distances[rows, top:] = np.sqrt(squares[rows, top:])
            distances[top:, rows] = distances[rows, top:].T
        yield distances


def inner_products(distances: np.ndarray) -> np.ndarray:
    """Of the samples about their mean, `padded`."""
    products = padded(distances)
    own = np.square(products, out=products)[:, : len(distances)]
    means = own.mean(axis=0, dtype=float)
    for row, mean in zip(own, means - means.mean(), strict=True):
        row[:] = (mean + means - row) / 2
    return products


def padded(rows: np.ndarray) -> np.ndarray:
    """As `vector_rows`, with zeros on the right."""
    copy = vector_rows(*rows.shape)
    copy[:, : rows.shape[1]] = rows
    return copy


def vector_rows(count: int, width: int) -> np.ndarray:
    """Zeros in rows of at least that width, which vector instructions take whole and aligned."""
    width += -width % _LANES
    memory = np.zeros(count * width + _LANES, np.float32)
    return memory[-memory.ctypes.data // 4 % _LANES :][: count * width].reshape(count, width)
