"""A fitted risk score."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from pysepsis.errors import listing, warn
from pysepsis.model import Model
from pysepsis.outcome import find_column, level_key
from pysepsis.risk import NOTICE
from pysepsis.risk.bands import assign_bands
from pysepsis.risk.calibrator import Calibrator
from pysepsis.risk.columns import (
    NO_RESULT,
    TableLike,
    as_text,
    input_matrix,
    name_key,
    named_table,
    names_by_row,
    no_result_reasons,
)
from pysepsis.risk.forest import Forest
from pysepsis.risk.imputation import Imputer

_DRIVERS = 3
_FEWEST_FOR_A_UNIT_WARNING = 10


@dataclass(frozen=True, eq=False)
class RiskModel(Model):
    """Imputation, a random forest, its calibration and its bands. For research, not for clinical use.

    Attributes
    ----------
    outcome, case, control
        The column that it was fitted to, and the levels that were named, if any.
    features
        Its inputs, in the order in which the trees number them.
    required
        The inputs without which a patient gets no result.
    levels
        For an input given as text, the levels that stand for 0 and 1.
    ranges
        Each input's lowest and highest value in derivation.
    imputer, forest, calibrator
        The three steps from inputs to a probability.
    cutoffs
        The probabilities at which each band above the lowest begins.
    prevalence
        The share of cases in derivation, at which the probabilities hold.
    fingerprints
        A 32-bit checksum of each derivation row's inputs, by which validation knows those rows again.
    derived_on
        The name of the derivation table.
    """

    kind: ClassVar[str] = "risk"
    outcome: str
    case: tuple[str, ...]
    control: tuple[str, ...]
    features: tuple[str, ...]
    required: tuple[str, ...]
    levels: dict[str, tuple[str, str]]
    ranges: np.ndarray
    imputer: Imputer
    forest: Forest
    calibrator: Calibrator
    cutoffs: tuple[float, ...]
    prevalence: float
    fingerprints: np.ndarray
    derived_on: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        count, votes = len(self.features), self.forest.value[self.forest.feature < 0]
        checks = {
            "its inputs repeat or are absent": 0 < count == len(set(map(level_key, self.features))),
            "it names an input that it lacks": {*self.required, *self.levels} <= set(self.features),
            "its parts differ in their inputs": self.forest.fits(count)
            and len(self.imputer.forests) == count,
            "it needs a range for each input": self.ranges.shape == (count, 2),
            "a leaf is not a share": votes.min() >= 0 and votes.max() <= 1,
            "its cut-offs are not rising shares": self.cutoffs and min(np.diff([0, *self.cutoffs, 1])) >= 0,
            "its prevalence is not a share": 0 < self.prevalence < 1,
            "its fingerprints are not a list": self.fingerprints.ndim == 1,
        }
        for problem, holds in checks.items():
            if not holds:
                raise ValueError(problem)

    def __repr__(self) -> str:
        return (
            f"Risk score for {self.outcome}: {len(self.forest):,} trees on {listing(self.features)}.\n"
            f"Bands begin at probabilities of {', '.join(f'{cut:.3f}' for cut in self.cutoffs)}.\n{NOTICE}"
        )

    def predict(self, table: TableLike, drivers: bool = True) -> pd.DataFrame:
        """Each row's risk, which does not depend on the other rows.

        Parameters
        ----------
        table
            A row for each patient and a column for each input, in the units of derivation; or its path.
        drivers
            Name the inputs that moved each probability most.

        Returns
        -------
        pandas.DataFrame
            `probability`, `band`, and `score`, which is the probability on a scale of 0 to 100. `drivers`
            gives three inputs with what they added, in points of the score. `imputed` lists the inputs
            that were filled in, and `outside` those beyond the range seen in derivation. A row without a
            result has the reason in `no_result`.
        """
        index, x, reasons = self._read(table)
        scored = reasons == ""
        probability = self.probability(x, scored)
        columns = {
            "score": 100 * probability,
            "probability": probability,
            "band": assign_bands(probability, self.cutoffs),
        }
        if drivers:
            texts = np.full(len(x), "", object)
            texts[scored] = self._drivers(self._contributions(x[scored]), np.isnan(x[scored]))
            columns["drivers"] = as_text(texts)
        columns["imputed"] = as_text(names_by_row(np.isnan(x) & scored[:, None], self.features))
        columns["outside"] = as_text(names_by_row(self._outside(x), self.features))
        return pd.DataFrame(columns | {NO_RESULT: as_text(reasons)}, index)

    def explain(self, table: TableLike) -> pd.DataFrame:
        """What each input added to each row's probability, along the row's paths through the trees.

        Parameters
        ----------
        table
            As for `predict`.

        Returns
        -------
        pandas.DataFrame
            `(start)`, the probability before any input is known, and a column for each input. A row adds
            up to its probability. This describes the model, and says nothing of causes.
        """
        index, x, reasons = self._read(table)
        parts = np.full((len(x), 1 + len(self.features)), np.nan)
        parts[reasons == "", 0] = self.calibrator(np.array(self.forest.start()))
        parts[reasons == "", 1:] = self._contributions(x[reasons == ""])
        return pd.DataFrame(parts, index, ["(start)", *self.features])

    def inputs_in(self, table: pd.DataFrame, where: str) -> np.ndarray:
        """Rows by `features`, as numbers."""
        return input_matrix(table, self.features, self.levels, where)

    def unit_doubts(self, x: np.ndarray) -> list[str]:
        """A sentence, if some inputs lie mostly outside what derivation saw."""
        measured = (~np.isnan(x)).sum(axis=0)
        strange = (2 * self._outside(x).sum(axis=0) > measured) & (measured >= _FEWEST_FOR_A_UNIT_WARNING)
        return [
            f"Most values of {listing(np.compress(strange, self.features))} lie outside the range that the "
            "model was derived on. Check their units."
        ] * bool(strange.any())

    def probability(self, x: np.ndarray, scored: np.ndarray) -> np.ndarray:
        """That of each `scored` row of inputs, and NaN for the others."""
        probability = np.full(len(x), np.nan)
        probability[scored] = self.calibrator(self.forest.predict(self.imputer.fill(x[scored])))
        return probability

    def _read(self, table: TableLike) -> tuple[pd.Index, np.ndarray, np.ndarray]:
        frame, where = named_table(table)
        x = self.inputs_in(frame, where)
        for doubt in self.unit_doubts(x):
            warn(doubt)
        index = frame.index if isinstance(table, pd.DataFrame) else self._ids(frame)
        return index, x, no_result_reasons(frame, x, self.features, self.required)

    def _ids(self, frame: pd.DataFrame) -> pd.Index:
        """What names a file's rows: a column of ids, or else the first if it can be one."""
        for name in ("encounter", "id", "patient"):
            if (column := find_column(frame, name)) is not None:
                return pd.Index(column)
        first = frame.iloc[:, 0]
        if name_key(first.name) in map(name_key, (*self.features, self.outcome)):
            return pd.RangeIndex(1, len(frame) + 1, name="row")
        return pd.Index(first, name=first.name or "row")

    def _outside(self, x: np.ndarray) -> np.ndarray:
        return (x < self.ranges[:, 0]) | (x > self.ranges[:, 1])

    def _contributions(self, x: np.ndarray) -> np.ndarray:
        """The parts of each vote, stretched by the calibration's mean slope from the start to the vote."""
        parts, start = self.forest.contributions(self.imputer.fill(x)), self.forest.start()
        change = parts.sum(axis=1)
        change[np.abs(change) < 1e-9] = 1e-9
        stretch = (self.calibrator(start + change) - self.calibrator(np.array(start))) / change
        return parts * stretch[:, None]

    def _drivers(self, parts: np.ndarray, imputed: np.ndarray) -> list[str]:
        largest = np.argsort(-np.abs(parts), axis=1, kind="stable")[:, :_DRIVERS]
        points, filled = (np.take_along_axis(a, largest, axis=1).tolist() for a in (100 * parts, imputed))
        return [
            ", ".join(
                f"{self.features[i]}{' (imputed)' * gap} {part:+.1f}"
                for i, part, gap in zip(*row, strict=True)
            )
            for row in zip(largest.tolist(), points, filled, strict=True)
        ]
