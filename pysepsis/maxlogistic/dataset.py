"""Labelled cohorts as the search sees them, and the search's panels as models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError
from pysepsis.maxlogistic.model import Factor, MaxLogisticModel, as_logs
from pysepsis.maxlogistic.scaling import moments, sample_weights
from pysepsis.maxlogistic.sites import Moments, Shift, Site, geometric_mean
from pysepsis.maxlogistic.training import Panel
from pysepsis.outcome import get_column, tidy_levels
from pysepsis.stats.auc import class_sizes
from pysepsis.stats.validation import Design


@dataclass(frozen=True, eq=False)
class Dataset:
    """Genes × samples on a model's `scale`, with the cohorts end to end. `names` are by cohort code."""

    values: np.ndarray
    genes: np.ndarray
    samples: np.ndarray
    design: Design
    names: tuple[str, ...]
    scale: str
    outcome: str
    case: tuple[str, ...]
    control: tuple[str, ...]

    @classmethod
    def of(
        cls,
        cohorts: Sequence[Cohort],
        tables: Sequence[pd.DataFrame],
        design: Design,
        scale: str,
        outcome: str,
    ) -> Dataset:
        """From each cohort's table of the same genes."""
        labels = tidy_levels(pd.concat([get_column(c.samples, outcome, where=c.name) for c in cohorts]))
        case, control = (tuple(labels[rows].unique()) for rows in (design.truth, ~design.truth))
        parts = [table.to_numpy(float).T for table in tables]
        if len(parts) == 1:
            values = np.ascontiguousarray(parts[0])
        else:
            values = np.concatenate(parts, axis=1, out=np.empty((len(parts[0]), len(labels))))
        genes, names = tables[0].columns.to_numpy(object), tuple(cohort.name for cohort in cohorts)
        return cls(values, genes, labels.index.to_numpy(object), design, names, scale, outcome, case, control)

    def only(self, genes: np.ndarray) -> Dataset:
        return replace(self, values=self.values[genes], genes=self.genes[genes])

    def rows(self, code: int) -> np.ndarray:
        return np.flatnonzero(self.design.cohort == code)

    def table(self, genes: np.ndarray, rows: np.ndarray) -> pd.DataFrame:
        """Samples × genes."""
        index = pd.Index(self.samples[rows], name="sample")
        return pd.DataFrame(self.values[np.ix_(genes, rows)].T, index, self.genes[genes])

    def require_patients(self, fewest: int) -> None:
        for code, name in enumerate(self.names):
            design = self.design.subset(self.rows(code))
            cases, controls = class_sizes(design.truth, design.patient)
            if min(cases, controls) < fewest:
                raise InputError(
                    f"{name} has {cases} cases and {controls} controls, counting each patient once. "
                    f"Cross-validation needs at least {fewest} of each."
                )

    def model(self, panel: Panel, codes: Sequence[int] | None = None) -> MaxLogisticModel:
        """The panel as a model fitted on the cohorts `codes`, or all of them.

        The factors take the values of an average of those cohorts, so with one cohort they take its own.
        """
        codes = list(range(len(self.names)) if codes is None else codes)
        centre, spread = panel.centre[codes].mean(axis=0), geometric_mean(panel.spread[codes], axis=0)
        matrix, genes = panel.matrix[codes[0] if len(panel.beta) > 1 else 0], self.genes[panel.genes]
        factors = []
        for factor, row in enumerate(matrix):
            slopes = row[:-1] / spread
            members = [k for own, k in panel.terms.tolist() if own == factor and k < len(genes)]
            factors.append(
                Factor(float(row[-1] - slopes @ centre), {genes[k]: float(slopes[k]) for k in members})
            )
        sites, moved = [], []
        for code in codes:
            logs = as_logs(self.table(panel.genes, self.rows(code)), self.scale)
            gain = float(spread[0] / panel.spread[code, 0]) if len(codes) > 1 else 1.0
            shift = Shift(tuple((centre - gain * panel.centre[code]).tolist()), gain)
            sites.append(Site.of(self.names[code], logs, shift))
            moved.append(_anchors(shift.apply(logs.to_numpy()), self.design.subset(self.rows(code))))
        population, controls = (
            Moments(tuple(group[:, 0].mean(axis=0).tolist()), tuple(geometric_mean(group[:, 1], 0).tolist()))
            for group in np.swapaxes(moved, 0, 1)
        )
        return MaxLogisticModel(
            genes=tuple(genes),
            factors=tuple(factors),
            scale="linear" if self.scale == "linear" else "log2",
            outcome=self.outcome,
            case=self.case,
            control=self.control,
            population=population,
            controls=controls,
            sites=tuple(sites),
            derived_on=self.names,
        )


def _anchors(logs: np.ndarray, design: Design) -> np.ndarray:
    """Centres and spreads of one cohort: with its classes balanced, and of its controls."""
    weight, values = sample_weights(design), logs.T
    groups = np.arange(len(weight)), np.flatnonzero(~design.truth)
    both, controls = (
        np.vstack(moments(values, rows, weight[rows], np.array([0, len(rows)]))) for rows in groups
    )
    # A linear gene can be zero in every control, or in every sample, and then has no logarithm.
    return np.nan_to_num([both, np.where(np.isnan(controls[0]), both, controls)])
