"""How a saved model knows its training samples again, without holding their ids or values."""

import hashlib
import zlib

import numpy as np
import pandas as pd

_CHANCE_MATCH = 0.01


def sample_digests(logs: pd.DataFrame) -> tuple[str, ...]:
    """For each row, a digest of its id and, after a colon, one of its log2 values."""

    def short(data: bytes, size: int) -> str:
        return hashlib.blake2b(data, digest_size=size).hexdigest()

    # Rounding lets values survive a trip through a text file.
    rounded = np.rint(logs.fillna(0).to_numpy() * 1e4).astype("<i8")
    return tuple(
        f"{short(str(sample).encode(), 4)}:{short(row.tobytes(), 6)}"
        for sample, row in zip(logs.index, rounded, strict=True)
    )


def row_checksums(x: np.ndarray) -> np.ndarray:
    """CRC-32 of each row as little-endian single floats, which a trip through CSV leaves alone."""
    with np.errstate(over="ignore"):
        rows = np.ascontiguousarray(np.where(np.isnan(x), np.inf, x + 0.0), "<f4")
    return np.array([zlib.crc32(row) for row in rows], np.uint32)


def copy_codes(x: np.ndarray, chance: float = _CHANCE_MATCH) -> np.ndarray:
    """A code that equal rows share; -1 where someone else could have that row, with more than that `chance`.

    Columns count as independent. Gaps come in blocks, and so count for nothing.
    """
    codes = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(x + 0.0), index=False))[0]
    distinct = x[np.unique(codes, return_index=True)[1]]
    matches = np.full(len(distinct), float(len(x)))
    for column in distinct.T:
        if (measured := ~np.isnan(column)).any():
            _, level, counts = np.unique(column[measured], return_inverse=True, return_counts=True)
            # A value that was seen once comes again about as often as values in its column have done.
            matches[measured] *= (counts[level] - (len(counts) - 1) / len(level)) / len(level)
    return np.where(matches[codes] < chance, codes, -1)
