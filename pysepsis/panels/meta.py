"""The genes that differ between cases and controls across cohorts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import ndtr

from pysepsis.errors import InputError, check_choice, check_range, listing
from pysepsis.genes.symbols import match_genes
from pysepsis.io.cohorts import CohortsLike
from pysepsis.outcome import Levels, as_levels
from pysepsis.panels.samples import Samples
from pysepsis.parallel import map_tasks, workers
from pysepsis.result import Result, Run
from pysepsis.stats.meta import fisher, hedges_g, one_sided
from pysepsis.stats.multiplicity import benjamini_hochberg
from pysepsis.stats.pooling import pool


@dataclass(frozen=True)
class Criteria:
    """What a gene must meet to enter the pool. See `meta_analyze`."""

    method: Any = "dl"
    fdr: float = 0.05
    min_effect: float = 0.0
    min_cohorts: int | None = None
    heterogeneity: float = 0.0
    leave_one_out: bool = True

    def __post_init__(self) -> None:
        check_choice("method", self.method, ("dl", "reml", "fixed"))
        check_range("fdr", self.fdr, 0, 1)
        check_range("min_effect", self.min_effect, 0)
        check_range("heterogeneity", self.heterogeneity, 0, 1)


@dataclass(frozen=True, kw_only=True, eq=False)
class MetaAnalysis(Result):
    """Pooled effects. Cohorts that share patients are one column of the tables by cohort.

    Attributes
    ----------
    genes
        By gene, the selected first and then by size of effect: `direction`, `effect` (Hedges' g) with
        its interval, `p_value`, `fdr`, Fisher's `fisher_p_value` and `fisher_fdr` in that direction,
        `tau2`, `i2`, `p_heterogeneity`, `n_cohorts`, `significant` with every cohort, and `selected`.
    effects, variances
        Genes × cohorts.
    left_out
        Genes × cohorts: the pooled effect without that cohort.
    """

    report: ClassVar[str] = "meta.report"
    genes: pd.DataFrame
    effects: pd.DataFrame
    variances: pd.DataFrame
    left_out: pd.DataFrame
    cohorts: tuple[str, ...]

    @property
    def pool(self) -> pd.DataFrame:
        """The selected genes and their directions, strongest first, with the cohorts that chose them."""
        table = self.genes.loc[self.genes["selected"], ["direction"]].reset_index()
        return table.assign(derived_on="; ".join(self.cohorts))

    @property
    def table(self) -> pd.DataFrame:
        return self.genes[["direction", "effect", "ci_low", "ci_high", "fdr", "i2", "n_cohorts", "selected"]]

    @property
    def finding(self) -> str:
        directions, count = self.pool["direction"], self.effects.shape[1]
        return (
            f"Across {count} independent cohort{'s' * (count > 1)}, {len(directions):,} of "
            f"{len(self.genes):,} genes ({(directions == 'up').sum():,} up, {(directions == 'down').sum():,} "
            f"down) differ at a false discovery rate of {self.run.settings['fdr']:g}"
            f"{', whichever cohort is left out' if self.left_out.size else ''}."
        )


def meta_analyze(
    cohorts: CohortsLike,
    *,
    case: Levels,
    control: Levels | None = None,
    outcome: str = "group",
    patient: str | None = None,
    genes: Sequence[str] | None = None,
    method: str = "dl",
    fdr: float = 0.05,
    min_effect: float = 0.0,
    min_cohorts: int | None = None,
    heterogeneity: float = 0.0,
    leave_one_out: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> MetaAnalysis:
    """Find the genes that differ between cases and controls across cohorts.

    Each cohort gives Hedges' g on the log2 scale. A gene is selected if both the pooled effect and
    Fisher's combination of one-sided t-tests pass the false discovery rate.

    Parameters
    ----------
    cohorts
        The cohorts, on any scales and platforms.
    case
        The level or levels of the cases.
    control
        The level or levels of the controls, if more than one other remains.
    outcome
        The column of the labels.
    patient
        The column of patient ids, if it has no usual name. A patient's samples are averaged.
    genes
        The genes to analyse; by default, all.
    method
        "dl" (DerSimonian-Laird), "reml" (with the wider Hartung-Knapp interval) or "fixed".
    fdr
        The false discovery rate.
    min_effect
        The smallest size of g to select.
    min_cohorts
        How many independent cohorts must measure a gene; by default, more than half.
    heterogeneity
        Leave out genes whose p-value for heterogeneity is below this.
    leave_one_out
        With three or more independent cohorts, a gene must also pass with each one left out.
    jobs
        Threads to use; by default, every core.
    scheduler
        The address of a Dask scheduler to send the work to.

    Returns
    -------
    MetaAnalysis
        With the table `genes`, and the `pool` that `substitute_genes` and `search_panels` take.
    """
    criteria = Criteria(method, fdr, min_effect, min_cohorts, heterogeneity, leave_one_out)
    samples = Samples.of(cohorts, case, control, outcome, patient)
    if genes is not None:
        found = match_genes(genes := as_levels(genes), samples.genes)
        if missing := [gene for gene in genes if gene not in found]:
            raise InputError(f"No cohort measures {listing(missing)}. Correct `genes`.")
        genes = list({label: gene for gene, label in found.items()}.values())
    run = Run.of(samples.cohorts, case=as_levels(case), control=as_levels(control), **vars(criteria))
    with workers(jobs, scheduler):
        return analyse(samples, genes or samples.genes, criteria, run)


def analyse(
    samples: Samples, genes: Sequence[str], criteria: Criteria, run: Run, by_unit: np.ndarray | None = None
) -> MetaAnalysis:
    """`meta_analyze` on samples that have been checked, and their `effects_by_unit` if those are at hand."""
    units = samples.units
    names = [" + ".join(samples.names[code] for code in unit) for unit in units]
    least = len(units) // 2 + 1 if criteria.min_cohorts is None else criteria.min_cohorts
    check_range("min_cohorts", least, 1, len(units))
    by_unit = effects_by_unit(samples, genes) if by_unit is None else by_unit
    if len(empty := np.flatnonzero(np.isnan(by_unit[0]).all(axis=0))):
        raise InputError(
            f"{names[empty[0]]} gives no effect size: it needs two patients in each class, "
            "and one of the genes."
        )
    measured = ~np.isnan(by_unit[0]).all(axis=1)
    by_unit, index = by_unit[:, measured], pd.Index(genes, name="gene")[measured]

    table = pd.DataFrame(_pooled(by_unit, criteria, least), index)
    selected, left_out = table["significant"].to_numpy(), {}
    if criteria.leave_one_out and len(units) > 2:
        runs = map_tasks(lambda i: _pooled(np.delete(by_unit, i, -1), criteria, least - 1), range(len(units)))
        for name, rest in zip(names, runs, strict=True):
            selected = selected & rest["significant"] & (rest["direction"] == table["direction"].to_numpy())
            left_out[name] = rest["effect"]
    table["selected"] = selected
    order = np.lexsort((-table["effect"].abs(), table["n_cohorts"] < least, ~selected))
    return MetaAnalysis(
        genes=table.iloc[order],
        effects=pd.DataFrame(by_unit[0], index, names).iloc[order],
        variances=pd.DataFrame(by_unit[1], index, names).iloc[order],
        left_out=pd.DataFrame(left_out, index).iloc[order],
        cohorts=tuple(samples.names),
        notes=tuple(samples.design.shared_patient_notes(samples.names)),
        run=run,
    )


def effects_by_unit(samples: Samples, genes: Sequence[str]) -> np.ndarray:
    """The four results of `hedges_g` × genes × independent cohorts."""
    names = pd.Index(genes, dtype="str")
    effects = map_tasks(lambda unit: _unit_effects(samples, unit, names), samples.units)
    # With each cohort's values together in memory, a sum over cohorts is several times faster.
    return np.moveaxis(np.stack(effects, axis=1), 1, -1)


def _unit_effects(samples: Samples, codes: np.ndarray, genes: Sequence[str]) -> np.ndarray:
    """`hedges_g` of one cohort, or the weighted mean over cohorts that share patients.

    Their errors are taken to be as correlated as if a patient's samples in one class were copies.
    """
    effects, contrasts = [], []
    for code in codes:
        rows, blocks = samples.rows[code], samples.log2_blocks(code, genes)
        keys = 2 * samples.design.patient[rows] + samples.design.truth[rows]
        if len(np.unique(keys)) < len(keys):
            blocks, keys = map(partial(_means_by, keys), blocks), np.unique(keys)
        effects.append(hedges_g(blocks, keys % 2 == 1))
        contrasts.append(pd.Series(1 / np.bincount(keys % 2)[keys % 2], keys))
    if len(codes) == 1:
        return effects[0]
    shares = pd.concat(contrasts, axis=1).fillna(0).to_numpy()
    shares = shares / np.linalg.norm(shares, axis=0)
    g, variance = np.stack(effects, axis=-1)[:2]
    mean = pool(g, variance, "fixed")
    errors = np.nan_to_num(mean.weights * np.sqrt(variance))
    variance = np.where(mean.n_cohorts > 0, np.vecdot(errors @ (shares.T @ shares), errors), np.nan)
    tail = ndtr(-np.abs(mean.estimate) / np.sqrt(variance))
    return np.array([mean.estimate, variance, *one_sided(tail, mean.estimate > 0)])


def _means_by(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    return pd.DataFrame(values.T).groupby(keys).mean().to_numpy().T


def _pooled(by_unit: np.ndarray, criteria: Criteria, least: int) -> dict[str, np.ndarray]:
    pooled, combined = pool(by_unit[0], by_unit[1], criteria.method), fisher(by_unit[2:])
    up, fdr = pooled.estimate > 0, benjamini_hochberg(pooled.p_value)
    fisher_fdr = np.where(up, *map(benjamini_hochberg, combined))
    return {
        "direction": np.where(up, "up", "down"),
        "effect": pooled.estimate,
        "se": pooled.se,
        "ci_low": pooled.low,
        "ci_high": pooled.high,
        "p_value": pooled.p_value,
        "fdr": fdr,
        "fisher_p_value": np.where(up, *combined),
        "fisher_fdr": fisher_fdr,
        "tau2": pooled.tau2,
        "i2": pooled.i2,
        "p_heterogeneity": pooled.q_p_value,
        "n_cohorts": pooled.n_cohorts,
        "significant": (np.maximum(fdr, fisher_fdr) <= criteria.fdr)
        & (np.abs(pooled.estimate) >= criteria.min_effect)
        & (pooled.n_cohorts >= least)
        & ~(pooled.q_p_value < criteria.heterogeneity),
    }
