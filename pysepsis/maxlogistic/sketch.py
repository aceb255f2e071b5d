"""A genome at one byte a value, in which to find the genes that follow a row of residuals.

Looking for them reads every gene in every round, fold and shuffle. A sketch is an eighth of the matrix and
knows no labels, so they all share one. It only makes shortlists: the genes on those are ranked and fitted on
their exact values.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from pysepsis.maxlogistic.coefficients import fast_kernel, kernel_part
from pysepsis.maxlogistic.moves import Problem
from pysepsis.maxlogistic.ranking import Ranking, rank
from pysepsis.maxlogistic.scaling import FEW_GENES, Scaled, read_only
from pysepsis.maxlogistic.sites import geometric_mean

# The sums for this many genes and rows of residuals fit in the processor's registers.
_TILE, _ROWS = 64, 4
_ROWS_A_PASS = 8 * _ROWS
_LEVELS = 127
# A residual must fit in 16 bits, and its products with a gene's codes must add up within 32.
_LARGEST, _LARGEST_SUM = 2**15 - 1, 2**30 // _LEVELS
_READ_DATA_SOON = 0, 2, 1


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
        variance, sums = np.empty_like(sketch.step), np.empty((2, _TILE), np.float32)
        _variances(sketch.codes, scaled.rows, scaled.weight, scaled.bounds, variance, sums)
        varies = variance > 0
        spread = np.where(varies, np.sqrt(np.abs(variance)) * sketch.step, 1)
        if len(spread) > 1:
            spread = np.outer(scaled.gain, geometric_mean(spread[np.diff(scaled.bounds) > 0], axis=0))
        self._scale = (varies * sketch.step / spread).astype(np.float32)
        self._room = (
            np.empty(len(scaled.rows)),
            np.zeros((len(spread), _ROWS_A_PASS, len(scaled.rows) + 1), np.int16),
            np.empty((_ROWS, _TILE), np.int32),
            np.empty((_ROWS_A_PASS, spread.shape[1]), np.float32),
        )

    def shortlist(self, problem: Problem, pull: np.ndarray, count: int) -> np.ndarray:
        """For each row of residuals, the places in `Scaled.z` of the genes that follow it most closely."""
        ranking = Ranking.of(len(pull), count)
        _shortlist(self._codes, self._scale, self._scaled, pull, len(problem.bounds) > 2, self._room, ranking)
        return self._scaled.places(ranking.top)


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
    centred, coarse, sums, gradient = room
    for start in range(0, len(pull), _ROWS_A_PASS):
        count = min(len(pull) - start, _ROWS_A_PASS)
        for r in range(count):
            _coarsen(pull[start + r], scaled.weight, scaled.bounds, centred, coarse[:, r])
        _multiply(codes, scaled.rows, scaled.bounds, scale, coarse, separate, gradient[:count], sums)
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
def _coarsen(
    pull: np.ndarray, weight: np.ndarray, bounds: np.ndarray, centred: np.ndarray, coarse: np.ndarray
) -> None:
    """Residuals as integers, by cohort. Centring them there does the work of centring every gene."""
    unit, sizes = 1e-300, 0.0
    for b in range(len(coarse)):
        excess, total = 0.0, 0.0
        for i in range(bounds[b], bounds[b + 1]):
            excess, total = excess + pull[i], total + weight[i]
        for i in range(bounds[b], bounds[b + 1]):
            centred[i] = pull[i] - weight[i] * excess / total
            sizes += abs(centred[i])
            unit = max(unit, abs(centred[i]) / _LARGEST, sizes / _LARGEST_SUM)
    for b in range(len(coarse)):
        for i in range(bounds[b], bounds[b + 1]):
            coarse[b, i - bounds[b]] = np.rint(centred[i] / unit)


@kernel_part
def _multiply(
    codes: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    scale: np.ndarray,
    coarse: np.ndarray,
    separate: bool,
    gradient: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Residuals × genes: the sum over cohorts of their products or, if `separate`, of those squared."""
    for tile in range(len(codes)):
        for b in range(len(scale)):
            own, factor = rows[bounds[b] : bounds[b + 1]], scale[b, tile * _TILE :]
            for first in range(0, len(gradient), _ROWS):
                _products(codes[tile], own, coarse[b, first:], sums)  # type: ignore[call-arg]
                for r in range(min(_ROWS, len(gradient) - first)):
                    out = gradient[first + r, tile * _TILE :]
                    for k in range(_TILE):
                        product = np.float32(sums[r, k]) * factor[k]
                        out[k] = (product * product if separate else product) + (
                            out[k] if b else np.float32(0)
                        )


@intrinsic
def _products(_: Any, tile: Any, rows: Any, coarse: Any, sums: Any) -> tuple[Any, Any]:
    """``sums[:] = coarse[:_ROWS, :len(rows)] @ tile[rows]``, where a column of zeros follows in `coarse`.

    It takes two samples at a time, in the form for which processors have one instruction. numba's own loops
    never reach that instruction, and take twice as long.
    """

    def build(context: Any, code: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        def vector(length: int, bits: int) -> ir.VectorType:
            return ir.VectorType(ir.IntType(bits), length)

        def place(array: Any, offset: Any, kind: ir.Type) -> Any:
            return code.bitcast(code.gep(array.data, [offset]), kind.as_pointer())

        def pick(first: Any, second: Any, lanes: Any) -> Any:
            return code.shuffle_vector(first, second, vector(len(lanes), 32)(list(lanes)))

        tile, rows, coarse, sums = (
            context.make_array(kind)(context, code, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        count, width, number = rows.nitems, code.extract_value(coarse.shape, 1), rows.nitems.type
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [tile.data.type, word, word, word])
        prefetch = cgutils.get_or_insert_function(code.module, kind, "llvm.prefetch")
        totals = [cgutils.alloca_once_value(code, vector(_TILE, 32)(None)) for _ in range(_ROWS)]
        with cgutils.for_range_slice(code, number(0), count, number(2)) as (i, _):
            after = code.add(i, number(1))
            pair = []
            for sample in (i, code.select(code.icmp_signed("<", after, count), after, i)):
                row = code.mul(code.load(place(rows, sample, number)), number(_TILE))
                pair.append(code.load(place(tile, row, vector(_TILE, 8)), align=1))
                # The next tile is on its way from memory while this one is multiplied.
                ahead = code.gep(tile.data, [code.add(row, tile.nitems)])
                code.call(prefetch, [ahead, *map(word, _READ_DATA_SOON)])
            genes = pick(pair[0], pair[1], [k // 2 + k % 2 * _TILE for k in range(2 * _TILE)])
            for r, total in enumerate(totals):
                offset = code.add(code.mul(width, number(r)), i)
                two = code.load(place(coarse, offset, vector(1, 32)), align=1)
                pull = code.bitcast(pick(two, two, [0] * _TILE), vector(2 * _TILE, 16))
                terms = code.mul(*(code.sext(side, vector(2 * _TILE, 32)) for side in (genes, pull)))
                both = code.add(*(pick(terms, terms, range(k, 2 * _TILE, 2)) for k in (0, 1)))
                code.store(code.add(code.load(total), both), total)
        for r, total in enumerate(totals):
            code.store(code.load(total), place(sums, number(r * _TILE), vector(_TILE, 32)), align=1)

    return types.void(tile, rows, coarse, sums), build
