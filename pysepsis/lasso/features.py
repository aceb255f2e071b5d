"""One matrix that all the fits of a training set share, and each fit's standardised view of it."""

from dataclasses import dataclass

import numpy as np

from pysepsis.errors import InputError
from pysepsis.lasso.descent import kernel

# So many values stay in the processor's cache.
_BLOCK = 2**20


@dataclass(frozen=True, eq=False)
class Matrix:
    """Genes × samples, less each gene's `offset`.

    Single precision halves the memory that a fit streams through, and still holds seven digits of a gene's
    variation. A fit's own sums are in double.
    """

    centred: np.ndarray
    offset: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Matrix:
        """From samples × genes."""
        if not np.isfinite(offset := values.mean(axis=0, dtype=float)).all():
            raise InputError("A penalised fit needs finite values, with none missing.")
        centred = np.empty(values.shape[::-1], np.float32)
        for block in _blocks(len(centred), len(values)):
            centred[block] = (values[:, block] - offset[block]).T
        return cls(centred, offset)


@dataclass(frozen=True, eq=False)
class Features:
    """The rows of `matrix`, less `mean` and times `scale`, in the `used` samples, whose weights are `w`."""

    matrix: np.ndarray
    used: np.ndarray
    w: np.ndarray
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def standardised(cls, matrix: np.ndarray, weights: np.ndarray) -> Features:
        """A sample without weight plays no part, and a gene that is constant in the others has no scale."""
        used, share = np.flatnonzero(weights), weights / weights.sum()
        mean, scale = np.empty((2, len(matrix)))
        _moments(matrix, share, used[0], mean, scale)
        return cls(matrix, used, share[used], mean, scale)

    @property
    def wide(self) -> bool:
        return len(self.used) < len(self.matrix)

    def design(self, genes: np.ndarray) -> np.ndarray:
        """The intercept's ones and those genes, in the used samples."""
        x = np.ones((1 + len(genes), len(self.used)), np.float32)
        _gather(self.matrix, genes, self.used, self.mean, self.scale, x[1:])
        return x

    def gradients(self, residual: np.ndarray) -> np.ndarray:
        """The size of every gene's gradient, from outputs × used samples."""
        spread = self._spread(residual)[:, :, None]
        parts = np.hstack([self.matrix[block] @ spread for block in _blocks(*self.matrix.shape)])
        return np.sqrt(np.einsum("kjo,kjo->j", parts, parts)) * self.scale

    def gradients_of(self, genes: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """As `gradients`, for several fits at once: those genes × fits."""
        spread = self._spread(residuals).reshape(-1, self.matrix.shape[1]).T
        parts = np.vstack([self.matrix[genes[block]] @ spread for block in _blocks(len(genes), len(spread))])
        return np.linalg.norm(parts.reshape(-1, *residuals.shape[:2]), axis=2) * self.scale[genes, None]

    def _spread(self, residuals: np.ndarray) -> np.ndarray:
        """Over all samples, and summing to zero, so that no gene's mean counts."""
        spread = np.zeros((*residuals.shape[:-1], self.matrix.shape[1]), np.float32)
        spread[..., self.used] = residuals - residuals.sum(axis=-1, keepdims=True) * self.w
        return spread

    def rotated(self, precision: type) -> tuple[Features, np.ndarray]:
        """All samples on the axes that the used ones span, and the used samples' share in each axis.

        Ridge is the same in any orthonormal basis, and this one is small.
        """
        gram: np.ndarray = np.zeros((self.matrix.shape[1],) * 2, precision)
        for block in _blocks(len(self.matrix), min(len(gram), 512)):
            part = self.matrix[block] - self.mean[block, None].astype(precision)
            part *= self.scale[block, None].astype(precision)
            gram += part.T @ part
        squares, vectors = np.linalg.eigh(gram[np.ix_(self.used, self.used)])
        kept = squares > 10 * np.finfo(precision).eps * squares[-1]
        shares = vectors[:, kept] / np.sqrt(squares[kept])
        axes = (shares.T @ gram[self.used]).astype(np.float32)
        return Features(axes, self.used, self.w, np.zeros(len(axes)), np.ones(len(axes))), shares

    def unrotated(self, by_sample: np.ndarray) -> np.ndarray:
        """Each gene's sum over the used samples, which are the first axis, of its value times theirs."""
        genes, sums = np.arange(len(self.matrix)), np.empty((len(self.matrix), *by_sample.shape[1:]))
        for block in _blocks(len(genes), max(len(by_sample), by_sample[0].size)):
            sums[block] = np.tensordot(self.design(genes[block])[1:], by_sample, 1)
        return sums


def _blocks(rows: int, columns: int) -> list[slice]:
    size = 1 + _BLOCK // columns
    return [slice(first, first + size) for first in range(0, max(rows, 1), size)]


@kernel
def _moments(matrix: np.ndarray, w: np.ndarray, origin: int, mean: np.ndarray, scale: np.ndarray) -> None:
    for j in range(len(matrix)):
        first, shift, square = np.float64(matrix[j, origin]), 0.0, 0.0
        for i in range(len(w)):
            step = matrix[j, i] - first
            shift, square = shift + w[i] * step, square + w[i] * step * step
        variance = square - shift * shift
        mean[j], scale[j] = first + shift, 1 / np.sqrt(variance) if variance > 0 else 0.0


@kernel
def _gather(
    matrix: np.ndarray,
    genes: np.ndarray,
    used: np.ndarray,
    mean: np.ndarray,
    scale: np.ndarray,
    x: np.ndarray,
) -> None:
    for m in range(len(genes)):
        j = genes[m]
        for i in range(len(used)):
            x[m, i] = (matrix[j, np.uint32(used[i])] - mean[j]) * scale[j]
