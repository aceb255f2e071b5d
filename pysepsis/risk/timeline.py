"""One input's time-stamped values for every patient, and what a window of time holds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pysepsis.io.times import HOUR


@dataclass(frozen=True, eq=False)
class Timeline:
    """Values in order of patient and then of time, which is in milliseconds.

    A key is the patient's number plus i times the time. NumPy orders complex numbers by their real part
    first, so one binary search finds a moment in a patient's record.
    """

    keys: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, patient: ArrayLike = (), time: ArrayLike = (), values: ArrayLike = ()) -> Timeline:
        return cls._sorted(_keys(patient, time), np.asarray(values, float))

    @classmethod
    def merge(cls, *timelines: Timeline) -> Timeline:
        if len(timelines) == 1:
            return timelines[0]
        keys, values = zip(*((timeline.keys, timeline.values) for timeline in timelines), strict=True)
        return cls._sorted(np.concatenate(keys), np.concatenate(values))

    @classmethod
    def _sorted(cls, keys: np.ndarray, values: np.ndarray) -> Timeline:
        order = keys.argsort(kind="stable") if (keys[1:] < keys[:-1]).any() else slice(None)
        return cls(keys[order], values[order])

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def patient(self) -> np.ndarray:
        return self.keys.real

    @property
    def time(self) -> np.ndarray:
        return self.keys.imag

    def with_values(self, values: ArrayLike) -> Timeline:
        """The same moments with other values, less those whose value is NaN."""
        numbers = np.asarray(values, float)
        return Timeline(self.keys, numbers).where(~np.isnan(numbers))

    def where(self, kept: np.ndarray) -> Timeline:
        return Timeline(self.keys[kept], self.values[kept])

    def delayed(self) -> Timeline:
        """Each record moved on by its own value: an event at the last moment that it may have happened."""
        return Timeline.of(self.patient, self.time + self.values, self.values)

    def span(
        self, patient: np.ndarray, time: np.ndarray, window: tuple[ArrayLike, ArrayLike]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The slice of values within `window`, in hours from each time. Both ends belong to it."""
        start, end = (_keys(patient, time + np.rint(np.multiply(hours, HOUR))) for hours in window)
        first = self.keys.searchsorted(start, "left")
        return first, np.maximum(first, self.keys.searchsorted(end, "right"))

    def has(self, patient: np.ndarray, time: np.ndarray, window: tuple[ArrayLike, ArrayLike]) -> np.ndarray:
        first, stop = self.span(patient, time, window)
        return stop > first

    def reduce(
        self, function: np.ufunc, patient: np.ndarray, time: np.ndarray, window: tuple[ArrayLike, ArrayLike]
    ) -> np.ndarray:
        """The sum, the maximum or the like of each window's values; NaN for an empty one."""
        first, stop = self.span(patient, time, window)
        # reduceat also works through the gaps between slices, which stay short only in this order.
        order, reduced = first.argsort(kind="stable"), np.full(len(first), np.nan)
        if len(first):
            bounds = np.column_stack([first, stop])[order].ravel()
            reduced[order] = function.reduceat(np.append(self.values, 0), bounds)[::2]
        return np.where(stop > first, reduced, np.nan)

    def closest(
        self, patient: np.ndarray, time: np.ndarray, window: tuple[float, float]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The value nearest each time within its window, and its offset in hours; NaN if there is none.

        Of two that are equally near, the earlier counts. Values of the very same time are averaged.
        """
        values, offsets = np.full((2, len(time)), np.nan)
        if not len(self):
            return values, offsets
        # The record on each side of the window's moment that is nearest the time.
        after = self.keys.searchsorted(_keys(patient, time + np.rint(np.clip(0, *window) * HOUR)))
        sides = self.keys[np.clip([after - 1, after], 0, len(self) - 1)]
        gaps, (start, stop) = sides.imag - time, np.rint(np.multiply(window, HOUR))
        distances = np.where((sides.real == patient) & (gaps >= start) & (gaps <= stop), np.abs(gaps), np.inf)
        found = np.flatnonzero(np.isfinite(distances.min(axis=0)))
        nearest = np.where(distances[0] <= distances[1], *sides)[found]
        begin, end = (self.keys.searchsorted(nearest, side) for side in ("left", "right"))
        owner, position = expand(begin, end)
        values[found] = np.bincount(owner, self.values[position], len(found)) / (end - begin)
        offsets[found] = (nearest.imag - time[found]) / HOUR
        return values, offsets

    def at(self, other: Timeline, window: tuple[float, float] = (0, 0)) -> np.ndarray:
        """The value closest to each moment of another timeline."""
        return self.closest(other.patient, other.time, window)[0]

    def first(self, patients: int) -> tuple[np.ndarray, np.ndarray]:
        """Each patient's earliest time and its value; NaN for one with none, as for the number -1."""
        times, values = np.full((2, patients + 1), np.nan)
        rows = np.flatnonzero(np.diff(self.patient, prepend=-1))
        present = self.patient[rows].astype(int)
        times[present], values[present] = self.time[rows], self.values[rows]
        return times, values


def expand(first: np.ndarray, stop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every position in each slice, beside the number of its slice."""
    sizes = stop - first
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(sizes.sum()) - (sizes.cumsum() - sizes - first)[owner]


def _keys(patient: ArrayLike, time: ArrayLike) -> np.ndarray:
    """A missing time stands before every record, so that its windows are empty."""
    keys = np.array(patient, complex)
    np.fmax(time, -np.inf, out=keys.imag)
    return keys
