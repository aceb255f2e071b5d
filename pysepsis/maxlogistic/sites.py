"""What a model remembers of the places where it was fitted, to tell whether new values belong there.

Everything here is in log2, with one number for each of the model's genes.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pysepsis.stats.digests import sample_digests

# A value this many doublings beyond all of a site's samples was not measured the same way.
_FAR = 4.0
# Nor was a batch of this size, if it puts at least this share of one gene's values to one side of them.
_BATCH, _DISPLACED = 8, 0.4


def geometric_mean(values: np.ndarray, axis: int | None = None) -> np.ndarray:
    return np.exp(np.log(values).mean(axis=axis))


@dataclass(frozen=True)
class Moments:
    """The centre and the SD of each gene in some group of samples."""

    centre: tuple[float, ...]
    spread: tuple[float, ...]


@dataclass(frozen=True)
class Shift:
    """`offset + gain * values` takes a site's values to the model's own."""

    offset: tuple[float, ...]
    gain: float = 1.0

    @classmethod
    def none(cls, genes: int) -> Shift:
        return cls((0.0,) * genes)

    @classmethod
    def matching(cls, logs: np.ndarray, target: Moments) -> Shift:
        """The shift that gives these samples the target's centres and, over all genes, its spread.

        Each gene's own SD would add noise from a small reference, and inflate a gene that is barely detected.
        """
        known = ~np.isnan(logs).all(axis=0)
        centre, spread = np.array(target.centre), np.zeros(len(known))
        centre[known], spread[known] = np.nanmean(logs[:, known], axis=0), np.nanstd(logs[:, known], axis=0)
        varies = spread > 1e-9
        gain = (
            float(geometric_mean(np.array(target.spread)[varies] / spread[varies])) if varies.any() else 1.0
        )
        return cls(tuple((target.centre - gain * centre).tolist()), gain)

    def apply(self, logs: np.ndarray) -> np.ndarray:
        return self.offset + self.gain * logs

    def move(self, moments: Moments) -> Moments:
        centre = self.apply(np.array(moments.centre))
        return Moments(tuple(centre.tolist()), tuple(self.gain * spread for spread in moments.spread))


@dataclass(frozen=True)
class Site:
    """A cohort that the model was fitted on: its range, and digests of its sample ids and values."""

    name: str
    shift: Shift
    low: tuple[float, ...]
    high: tuple[float, ...]
    samples: tuple[str, ...] = ()

    @classmethod
    def of(cls, name: str, logs: pd.DataFrame, shift: Shift) -> Site:
        return cls(
            name,
            shift,
            tuple(logs.min().fillna(0).tolist()),
            tuple(logs.max().fillna(0).tolist()),
            sample_digests(logs),
        )

    def seen(self, logs: pd.DataFrame) -> np.ndarray:
        """Which samples have the very values of one of the site's."""
        known = {digest.partition(":")[2] for digest in self.samples}
        return np.array([digest.partition(":")[2] in known for digest in sample_digests(logs)])

    def owns(self, logs: pd.DataFrame) -> np.ndarray:
        """Which samples are the site's own, by id and by values. Either alone can match by chance."""
        return np.isin(sample_digests(logs), self.samples)

    def far(self, logs: np.ndarray) -> np.ndarray:
        """Samples × genes: which values lie far outside the site's range."""
        return (logs < np.subtract(self.low, _FAR)) | (logs > np.add(self.high, _FAR))

    def displaced(self, logs: np.ndarray) -> np.ndarray:
        """Which genes lie, as a batch, to one side of the site's range."""
        beyond = np.maximum((logs < self.low).sum(axis=0), (logs > self.high).sum(axis=0))
        # The range of a class of m samples misses more than this share of it once in a thousand times.
        # A batch may be all of one class, and that class a quarter of the site's samples.
        by_chance = 1 - 0.001 ** (4 / max(len(self.samples), 1))
        return (beyond - 1 >= max(_DISPLACED, by_chance) * len(logs)) & (len(logs) >= _BATCH)
