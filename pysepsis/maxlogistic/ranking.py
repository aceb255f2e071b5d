"""The genes that follow each row of residuals most closely."""

from typing import NamedTuple

import numpy as np

from pysepsis.maxlogistic.coefficients import fast_kernel, inner_kernel
from pysepsis.maxlogistic.moves import Problem


class Ranking(NamedTuple):
    """`top` has a row of genes, strongest first, for each row of residuals. The rest is working space."""

    top: np.ndarray
    lanes: np.ndarray
    size: np.ndarray
    peaks: np.ndarray

    @classmethod
    def of(cls, rows: int, count: int) -> Ranking:
        size, peaks = np.empty(count, np.float32), np.empty(max(128, 2 * count), np.float32)
        return cls(np.full((rows, count), 0), np.empty(count, np.int64), size, peaks)


def shortlist(problem: Problem, pull: np.ndarray, count: int) -> np.ndarray:
    """For each row of `pull`, up to `count` rows of the problem's `z`."""
    genes, bounds = problem.z[:-1], problem.bounds
    if len(genes) <= count:
        return np.arange(len(genes))[None].repeat(len(pull), axis=0)
    if len(bounds) == 2:
        gradient = pull @ genes.T
    else:
        gradient = sum(
            (pull[:, block] @ genes[:, block].T) ** 2
            for block in map(slice, bounds, bounds[1:], strict=False)
        )
    ranking = Ranking.of(len(pull), count)
    rank(gradient, len(genes), ranking, 0)
    return ranking.top


@fast_kernel
def rank(gradient: np.ndarray, genes: int, ranking: Ranking, first: int) -> None:
    """List, from row `first` of `top` on, the largest magnitudes in each row's first `genes` columns.

    The columns are dealt into lanes. Peaks are quick to find, and only the highest lanes need ranking.
    """
    top, lanes, size, peaks = ranking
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
        floor, found, own = size[-1], 0, top[first + r]
        for lane in lanes:
            for gene in range(lane, genes, len(peaks)):
                value = abs(gradient[r, gene])
                if value >= floor and (found < count or value > size[-1]):
                    _insert(size, own, min(found, count - 1), value, gene)
                    found += 1


@inner_kernel
def _insert(values: np.ndarray, names: np.ndarray, place: int, value: float, name: int) -> None:
    """Write over `place`, and move up until the values descend and, among equals, the names rise."""
    while place and (values[place - 1] < value or (values[place - 1] == value and names[place - 1] > name)):
        values[place], names[place] = values[place - 1], names[place - 1]
        place -= 1
    values[place], names[place] = value, name
