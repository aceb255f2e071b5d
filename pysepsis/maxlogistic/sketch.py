"""A genome at one byte a value, in which to find the genes that follow a row of residuals.

Looking for them reads every gene in every round, fold and shuffle. A sketch is an eighth of the matrix and
knows no labels, so they all share one. It only makes shortlists: the genes on those are ranked and fitted on
their exact values.
"""

from typing import NamedTuple

import numpy as np

from pysepsis.maxlogistic.coefficients import fast_kernel, inner_kernel, kernel_part
from pysepsis.maxlogistic.moves import Problem
from pysepsis.maxlogistic.ranking import Ranking, rank
from pysepsis.maxlogistic.scaling import FEW_GENES, Scaled, read_only
from pysepsis.maxlogistic.sites import geometric_mean

# The sums for a tile of genes and four rows of residuals stay in the processor's nearest cache.
# A little over a power of two, its rows do not compete for the same few places there.
_TILE = 2048 + 64
_ROWS_A_PASS = 32
_LEVELS = 127


class Sketch(NamedTuple):
    """`codes` is tiles × samples × a tile's genes. `step`, cohorts × genes, is what one code is worth."""

    codes: np.ndarray
    step: np.ndarray


def sketch_of(values: np.ndarray, cohort: np.ndarray) -> Sketch | None:
    """The sketch of genes × samples, unless the genes are too few to need one."""
    if len(values) <= FEW_GENES:
        return None
    bounds, tiles = cohort.searchsorted(np.arange(cohort.max() + 2)), -(-len(values) // _TILE)
    codes = np.zeros((tiles, len(cohort), _TILE), np.int8)
    step = np.zeros((len(bounds) - 1, tiles * _TILE))
    _encode(read_only(values), bounds, codes, step)
    return Sketch(codes, step)


class Screen:
    """The sketch of one set of training samples, standardised as their exact values are."""

    def __init__(self, sketch: Sketch, scaled: Scaled) -> None:
        self._codes, self._scaled = sketch.codes, scaled
        variance, sums = np.empty_like(sketch.step), _aligned(2 * _TILE).reshape(2, -1)
        _variances(sketch.codes, scaled.rows, scaled.weight, scaled.bounds, variance, sums)
        varies = variance > 0
        spread = np.where(varies, np.sqrt(np.abs(variance)) * sketch.step, 1)
        if len(spread) > 1:
            spread = np.outer(scaled.gain, geometric_mean(spread[np.diff(scaled.bounds) > 0], axis=0))
        self._scale = (varies * sketch.step / spread).astype(np.float32)
        self._room = (
            np.zeros((len(spread), _ROWS_A_PASS, len(scaled.rows) + 3), np.float32),
            _aligned(4 * _TILE),
            np.empty((_ROWS_A_PASS, spread.shape[1]), np.float32),
        )

    def shortlist(self, problem: Problem, pull: np.ndarray, count: int) -> np.ndarray:
        """For each row of residuals, the places in `Scaled.z` of the genes that follow it most closely."""
        ranking = Ranking.of(len(pull), count)
        _shortlist(self._codes, self._scale, self._scaled, pull, len(problem.bounds) > 2, self._room, ranking)
        return self._scaled.places(ranking.top)


def _aligned(size: int) -> np.ndarray:
    """Room that starts on a cache line, which makes the products a fifth quicker."""
    room = np.empty(size + 16, np.float32)
    return room[-room.ctypes.data % 64 // 4 :][:size]


@fast_kernel
def _shortlist(
    codes: np.ndarray,
    scale: np.ndarray,
    scaled: Scaled,
    pull: np.ndarray,
    separate: bool,
    room: tuple[np.ndarray, ...],
    ranking: Ranking,
) -> None:
    centred, sums, gradient = room
    for start in range(0, len(pull), _ROWS_A_PASS):
        count = min(len(pull) - start, _ROWS_A_PASS)
        _centre(pull[start : start + count], scaled.weight, scaled.bounds, centred)
        _multiply(codes, scaled.rows, scaled.bounds, scale, centred, separate, gradient[:count], sums)
        rank(gradient[:count], len(scaled.values), ranking, start)


@fast_kernel
def _encode(values: np.ndarray, bounds: np.ndarray, codes: np.ndarray, step: np.ndarray) -> None:
    """Within each cohort, code 0 is the gene's mean or a missing value, and ±127 is the farthest from it."""
    for gene in range(len(values)):
        for b in range(len(step)):
            own, count, mean, reach = values[gene, bounds[b] : bounds[b + 1]], 0.0, 0.0, 0.0
            for i in range(len(own)):
                count += own[i] == own[i]
                mean += own[i] if own[i] == own[i] else 0.0
            mean /= count
            for i in range(len(own)):
                reach = abs(own[i] - mean) if abs(own[i] - mean) > reach else reach
            step[b, gene] = reach / _LEVELS
            for i in range(len(own) if reach > 1e-12 * abs(mean) else 0):
                code = np.rint((own[i] - mean) * _LEVELS / reach) if own[i] == own[i] else 0.0
                codes[gene // _TILE, bounds[b] + i, gene % _TILE] = code


@fast_kernel
def _variances(
    codes: np.ndarray,
    rows: np.ndarray,
    weight: np.ndarray,
    bounds: np.ndarray,
    variance: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Codes are taken from the first sample's, so that a gene that is constant in `rows` gets exactly 0."""
    for b in range(len(variance)):
        total = 0.0
        for i in range(bounds[b], bounds[b + 1]):
            total += weight[i]
        for tile in range(len(codes)):
            for k in range(_TILE):
                sums[0, k] = sums[1, k] = 0
            for i in range(bounds[b], bounds[b + 1]):
                first, own, share = codes[tile, rows[bounds[b]]], codes[tile, rows[i]], weight[i] / total
                for k in range(_TILE):
                    code = np.float32(own[k]) - np.float32(first[k])
                    sums[0, k] += np.float32(share) * code
                    sums[1, k] += np.float32(share) * code * code
            for k in range(_TILE):
                variance[b, tile * _TILE + k] = sums[1, k] - sums[0, k] * sums[0, k]


@kernel_part
def _centre(pull: np.ndarray, weight: np.ndarray, bounds: np.ndarray, centred: np.ndarray) -> None:
    """Residuals by cohort. Centring them there does the work of centring every gene."""
    for b in range(len(centred)):
        for r in range(len(pull)):
            excess, total = 0.0, 0.0
            for i in range(bounds[b], bounds[b + 1]):
                excess, total = excess + pull[r, i], total + weight[i]
            for i in range(bounds[b], bounds[b + 1]):
                centred[b, r, i - bounds[b]] = pull[r, i] - weight[i] * excess / total


@kernel_part
def _multiply(
    codes: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    scale: np.ndarray,
    centred: np.ndarray,
    separate: bool,
    gradient: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Residuals × genes: the sum over cohorts of their products or, if `separate`, of those squared."""
    for tile in range(len(codes)):
        for b in range(len(scale)):
            own, factor = rows[bounds[b] : bounds[b + 1]], scale[b, tile * _TILE :]
            for first in range(0, len(gradient), 4):
                _products(codes[tile], own, centred[b, first:], sums)
                for r in range(min(4, len(gradient) - first)):
                    out, row = gradient[first + r, tile * _TILE :], sums[r * _TILE :]
                    for k in range(_TILE):
                        product, earlier = row[k] * factor[k], out[k] if b else np.float32(0)
                        out[k] = earlier + (product * product if separate else product)


@kernel_part
def _products(tile: np.ndarray, rows: np.ndarray, pull: np.ndarray, sums: np.ndarray) -> None:
    """``pull[:4, :len(rows)] @ tile[rows]``, flat. Columns of zeros follow in `pull`.

    Four samples meet four rows at a time, so that each code and each sum is loaded once for four products.
    """
    last = len(rows) - 1
    for k in range(4 * _TILE):
        sums[k] = 0
    for i in range(0, len(rows), 4):
        a, b, c, d = rows[i], rows[min(i + 1, last)], rows[min(i + 2, last)], rows[min(i + 3, last)]
        first, second = _four(pull[0], i), _four(pull[1], i)
        third, fourth = _four(pull[2], i), _four(pull[3], i)
        for k in range(_TILE):
            x = np.float32(tile[a, k]), np.float32(tile[b, k]), np.float32(tile[c, k]), np.float32(tile[d, k])
            sums[k] += _dot(x, first)
            sums[k + _TILE] += _dot(x, second)
            sums[k + 2 * _TILE] += _dot(x, third)
            sums[k + 3 * _TILE] += _dot(x, fourth)


@inner_kernel
def _four(values: np.ndarray, i: int) -> tuple[float, ...]:
    return values[i], values[i + 1], values[i + 2], values[i + 3]


@inner_kernel
def _dot(x: tuple[float, ...], y: tuple[float, ...]) -> float:
    return x[0] * y[0] + x[1] * y[1] + x[2] * y[2] + x[3] * y[3]
