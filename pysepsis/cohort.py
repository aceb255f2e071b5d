"""A cohort: expression values, their scale, and what is known about each sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, check_choice, check_range, listing

SCALES = ("log2", "linear", "counts", "delta_ct")
# No assay spans more doublings than a qPCR run has cycles.
_LARGEST_LOG = {"log2": 35.0, "delta_ct": 50.0}
# A linear matrix of this many genes always holds values above the largest logarithm.
_GENOME = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """Samples from one study on one platform. No function modifies a cohort.

    Parameters
    ----------
    name
        What reports and messages call the cohort.
    expression
        Samples × genes, indexed by sample id. Missing values are NaN.
    samples
        What is known about each sample, with the same index.
    scale
        "log2", "linear", "counts" or "delta_ct" (higher means less RNA).
    offset
        Added to linear values before their logarithm is taken.
    notes
        What was done to the values on reading them.
    """

    name: str
    expression: pd.DataFrame
    samples: pd.DataFrame
    scale: str = "log2"
    offset: float = 0.0
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_choice("scale", self.scale, SCALES)
        check_range("offset", self.offset, 0)
        if self.offset and self.scale != "linear":
            raise InputError(f"`offset` applies to linear values, and {self.name} is {self.scale}.")
        object.__setattr__(self, "expression", self._checked_expression())
        object.__setattr__(self, "samples", self._aligned_samples())
        object.__setattr__(self, "notes", (self.notes,) if isinstance(self.notes, str) else tuple(self.notes))
        self._check_scale()

    @property
    def genes(self) -> pd.Index:
        return self.expression.columns

    def log2(self, genes: Sequence[str] | None = None) -> pd.DataFrame:
        """Values on which one unit is a doubling. Counts become log-CPM, as voom defines it."""
        values = self._columns(genes)
        match self.scale:
            case "log2":
                return values
            case "delta_ct":
                return -values
            case "counts":
                return np.log2(self.linear(genes))
        shifted = values + self.offset
        if (bad := shifted.to_numpy() <= 0).any():
            raise InputError(
                f"{self._cell(values, bad)}, which has no logarithm. Read or import the cohort with an "
                "`offset` to add to every value (1 is usual for TPM)."
            )
        return np.log2(shifted)

    def linear(self, genes: Sequence[str] | None = None) -> pd.DataFrame:
        """Values in proportion to the amount of RNA. Counts become counts per million."""
        match self.scale:
            case "linear":
                return self._columns(genes)
            case "counts":
                library = np.nansum(self.expression.to_numpy(), axis=1, keepdims=True)
                return (self._columns(genes) + 0.5) / (library + 1) * 1e6
        return np.exp2(self.log2(genes))

    def could_be_logarithms(self) -> bool:
        return bool(np.nanmax(self.expression.to_numpy()) < _LARGEST_LOG["log2"])

    def subset(self, rows: Any) -> Cohort:
        """The samples that a boolean mask or a list of sample ids picks."""
        try:
            return replace(self, expression=self.expression.loc[rows], samples=self.samples.loc[rows])
        except (KeyError, IndexError) as error:
            raise InputError(
                f"`rows` must be sample ids of {self.name}, such as {listing(self.samples.index, 3)}, or a "
                f"true or false for each of its {len(self):,} samples."
            ) from error

    def require_complete(self, values: pd.DataFrame) -> pd.DataFrame:
        """`values`, taken from this cohort, unless one of them is missing."""
        if (missing := np.isnan(values.to_numpy())).any():
            raise InputError(f"{self._cell(values, missing)}. Leave out that sample or gene, or fill it in.")
        return values

    def __len__(self) -> int:
        return len(self.expression)

    def __repr__(self) -> str:
        lines = [f"Cohort {self.name}: {len(self):,} samples × {len(self.genes):,} genes, {self.scale}"]
        if len(self.samples.columns):
            lines.append(f"Sample columns: {listing(self.samples.columns, 12)}")
        return "\n".join([*lines, *self.notes])

    def _columns(self, genes: Sequence[str] | None) -> pd.DataFrame:
        if genes is None or self.genes.equals(genes):
            return self.expression
        return self.expression[genes if isinstance(genes, pd.Index) else list(genes)]

    def _cell(self, values: pd.DataFrame, mask: np.ndarray) -> str:
        row, column = np.unravel_index(mask.argmax(), mask.shape)
        value = values.iat[row, column]
        shown = "no value" if np.isnan(value) else f"{value:g}"
        return f"{self.name} has {shown} for {values.columns[column]} in sample {values.index[row]}"

    def _checked_expression(self) -> pd.DataFrame:
        frame = self.expression
        if frame.empty:
            raise InputError(f"{self.name} has {len(frame)} samples and {frame.shape[1]} genes.")
        samples, genes = frame.index.astype(str), frame.columns.astype(str)
        for what, labels in (("sample ids", samples), ("genes", genes)):
            if labels.has_duplicates:
                repeated = labels[labels.duplicated()].unique()
                raise InputError(f"{self.name} repeats the {what} {listing(repeated)}. Make each unique.")
        try:
            values = frame.to_numpy(dtype=float)
        except (TypeError, ValueError) as error:
            text = listing(frame.select_dtypes(exclude="number").columns)
            raise InputError(f"{self.name} has expression columns that are not numbers: {text}.") from error
        return pd.DataFrame(values, samples.rename("sample"), genes.rename("gene"), copy=False)

    def _aligned_samples(self) -> pd.DataFrame:
        ids = self.expression.index
        if self.samples.shape == (0, 0):
            return pd.DataFrame(index=ids)
        samples = self.samples.set_axis(self.samples.index.astype(str))
        if len(samples) != len(ids) or not ids.isin(samples.index).all():
            odd = listing(ids.symmetric_difference(samples.index)) or "repeated ids"
            raise InputError(f"The samples and the expression of {self.name} differ in their ids: {odd}.")
        return samples.reindex(ids)

    def _is_never_so_low(self) -> bool:
        """Whether a matrix without one large value cannot be linear. A small panel of ratios can."""
        fractions = self.scale == "counts" and (self.expression.to_numpy() % 1 > 0).any()
        return bool(fractions) or len(self.genes) >= _GENOME

    def _check_scale(self) -> None:
        values = self.expression.to_numpy()
        low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        extreme = high if high >= -low else low
        if np.isnan(extreme):
            raise InputError(f"{self.name} has no expression values.")
        if np.isinf(extreme):
            problem, remedy = "is not a measurement", "Leave it empty, or take logarithms with an offset"
        elif abs(extreme) > _LARGEST_LOG.get(self.scale, np.inf):
            problem = f"cannot be a {self.scale} value"
            remedy = 'Declare the scale: `scale="linear"` or `scale="counts"`'
        elif self.scale == "counts" and low < 0:
            extreme, problem, remedy = low, "cannot be a count", "Correct the `scale`"
        elif self.scale in ("linear", "counts") and high < _LARGEST_LOG["log2"] and self._is_never_so_low():
            extreme, problem = high, f"is its largest value, so these are logarithms and not {self.scale}"
            remedy = 'Use `scale="log2"`'
        else:
            return
        raise InputError(f"{self._cell(self.expression, values == extreme)}, which {problem}. {remedy}.")
