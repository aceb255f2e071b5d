"""The genes that follow each row of residuals most closely."""

import numpy as np

from pysepsis.maxlogistic.coefficients import fast_kernel, inner_kernel
from pysepsis.maxlogistic.moves import Problem

_LANES = 80


def shortlist(problem: Problem, pull: np.ndarray, count: int) -> np.ndarray:
    """For each row of `pull`, up to `count` rows of the problem's `z`."""
    genes, bounds = problem.z[:-1], problem.bounds
    if len(genes) <= count:
        return np.arange(len(genes))[None].repeat(len(pull), axis=0)
    if len(bounds) == 2:
        gradient = pull @ genes.T
    else:
        gradient = sum((pull[:, block] @ genes[:, block].T) ** 2 for block in map(slice, bounds, bounds[1:]))
    return strongest(gradient, len(genes), count)


def strongest(gradient: np.ndarray, genes: int, count: int) -> np.ndarray:
    """The `count` columns, among the first `genes`, with the largest magnitudes in each row."""
    top, peaks = np.empty((len(gradient) + 1, count), np.int64), np.empty(_LANES + 3 * count, np.float32)
    _rank(gradient, genes, top, top[-1], peaks[:count], peaks[count:])
    return top[:-1]


@fast_kernel
def _rank(
    gradient: np.ndarray, genes: int, top: np.ndarray, lanes: np.ndarray, size: np.ndarray, peaks: np.ndarray
) -> None:
    """Deal the columns into lanes. Peaks are quick to find, and only the highest lanes need ranking."""
    count = len(size)
    for r in range(len(gradient)):
        for k in range(len(peaks)):
            peaks[k] = -1
        for start in range(0, genes, len(peaks)):
            row = gradient[r, start:genes]
            for k in range(min(len(peaks), len(row))):
                peaks[k] = abs(row[k]) if abs(row[k]) > peaks[k] else peaks[k]
        for k in range(len(peaks)):
            if k < count or peaks[k] > size[-1]:
                _insert(size, lanes, min(k, count - 1), peaks[k], k)
        floor, found, own = size[-1], 0, top[r]
        for lane in lanes:
            for gene in range(lane, genes, len(peaks)):
                value = abs(gradient[r, gene])
                if value >= floor and (found < count or value > size[-1]):
                    _insert(size, own, min(found, count - 1), value, gene)
                    found += 1


@inner_kernel
def _insert(values: np.ndarray, names: np.ndarray, place: int, value: float, name: int) -> None:
    """Write over `place`, and move up until the values descend."""
    while place and values[place - 1] < value:
        values[place], names[place] = values[place - 1], names[place - 1]
        place -= 1
    values[place], names[place] = value, name
