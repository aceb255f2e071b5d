"""COCONUT: ComBat fitted on each cohort's controls, and applied to all of its samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError, listing
from pysepsis.genes.symbols import align_genes, match_genes
from pysepsis.io.cohorts import CohortLike, CohortsLike, as_cohort, as_cohorts
from pysepsis.io.models import ModelLike, as_model
from pysepsis.io.origins import CORRECTED
from pysepsis.model import Model
from pysepsis.normalize.combat import shrink_nonparametric, shrink_parametric
from pysepsis.outcome import Levels, as_levels, check_levels, get_column, level_key
from pysepsis.parallel import map_tasks, workers
from pysepsis.result import Result, Run

# Below this many controls, a cohort's correction carries much of their sampling error.
_FEW_CONTROLS = 5


@dataclass(frozen=True, eq=False)
class Batch:
    """One cohort's correction: (log2 value − shift) / stretch, by gene. NaN marks a gene that it lacks."""

    controls: int
    scale: str
    shift: np.ndarray
    stretch: np.ndarray


@dataclass(frozen=True, eq=False)
class CoconutModel(Model):
    """The controls' common mean and standard deviation for each gene, and each cohort's correction."""

    kind: ClassVar[str] = "conormalization"
    genes: tuple[str, ...]
    mean: np.ndarray
    sd: np.ndarray
    parametric: bool
    batches: dict[str, Batch]

    def __post_init__(self) -> None:
        fitted = [values for batch in self.batches.values() for values in (batch.shift, batch.stretch)]
        if any(values.shape != (len(self.genes),) for values in (self.mean, self.sd, *fitted)):
            raise ValueError("its genes and its estimates differ in number")
        spreads = [self.sd, *(batch.stretch for batch in self.batches.values())]
        if not np.isfinite([self.mean, self.sd]).all() or any((values <= 0).any() for values in spreads):
            raise ValueError("a mean or a standard deviation is impossible")

    def transform(self, cohort: CohortLike, batch: str) -> Cohort:
        """More samples of a cohort that was fitted, corrected as it was. They need no controls.

        Parameters
        ----------
        cohort
            The samples, measured and processed as the fitted cohort was.
        batch
            The name of the fitted cohort.

        Returns
        -------
        Cohort
            Log2 values on the common scale.
        """
        cohort = as_cohort(cohort)
        if batch not in self.batches:
            raise InputError(f"The model has no cohort {batch!r}; `batch` is one of {listing(self.batches)}.")
        fit = self.batches[batch]
        if cohort.scale != fit.scale:
            raise InputError(f"{cohort.name} is {cohort.scale}, but {batch} was {fit.scale}. Check `scale`.")
        return _corrected(cohort, self._values_of(cohort), fit)

    def _values_of(self, cohort: Cohort) -> pd.DataFrame:
        found = match_genes(self.genes, cohort.genes)
        if not found:
            raise InputError(
                f"{cohort.name} has none of the model's genes, such as {listing(self.genes, 3)}."
            )
        return cohort.log2(list(found.values())).set_axis(list(found), axis=1).reindex(columns=self.genes)


@dataclass(frozen=True, kw_only=True, eq=False)
class Conormalization(Result):
    """Cohorts on one scale, in the order given, and the fit that put them there.

    `summary` has a row a cohort; `set_aside` names each gene that was dropped, with the cohort and the
    reason; `controls` marks, by cohort, the samples that the fit used.
    """

    report: ClassVar[str] = "conormalize.report"
    cohorts: tuple[Cohort, ...]
    model: CoconutModel
    summary: pd.DataFrame
    set_aside: pd.DataFrame
    controls: dict[str, np.ndarray]

    @property
    def finding(self) -> str:
        samples, controls = self.summary[["samples", "controls"]].sum()
        fit = f"through their {controls:,} controls" if controls else "by a stored correction"
        count = f"{len(self.cohorts)} cohort{'s' * (len(self.cohorts) > 1)}"
        genes = self.summary["genes"].min()
        return f"{samples:,} samples of {count} are on one scale for {genes:,} genes, {fit}."

    @property
    def table(self) -> pd.DataFrame:
        return self.summary


def conormalize(
    cohorts: CohortsLike,
    control: Levels | None = None,
    *,
    outcome: str = "group",
    parametric: bool = True,
    model: ModelLike | None = None,
    batch: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Conormalization:
    """Put cohorts on one scale by making their controls alike (COCONUT).

    The correction never sees the other samples, so differences among the cases are not fitted away.
    It assumes that the controls of every cohort come from one population.

    Parameters
    ----------
    cohorts
        Two or more cohorts, on any scales, each with at least two controls.
    control
        The level or levels of the controls.
    outcome
        The column of the labels.
    parametric
        Whether ComBat's priors are normal and inverse gamma, or the genes' own estimates.
    model
        An earlier fit, which the cohorts join through their own controls. No earlier value changes,
        and its choice of priors holds.
    batch
        With `model`: the cohorts are more samples of the fitted cohort of this name, and need no controls.
    jobs
        Threads to use; by default, every core.
    scheduler
        The address of a Dask scheduler to send the work to.

    Returns
    -------
    Conormalization
        `cohorts` in log2, the `model`, and the genes `set_aside` for a missing or a constant value.

    References
    ----------
    Sweeney, Wong and Khatri, Science Translational Medicine, 2016.
    """
    given = as_cohorts(cohorts)
    fitted: CoconutModel | None = None if model is None else as_model(model, CoconutModel.kind)
    if fitted is None and (batch is not None or len(given) < 2):
        raise InputError("Give at least two cohorts and no `batch`, or an earlier `model` to join.")
    if fitted is not None and batch is not None:
        masks, reasons = [np.zeros(len(cohort), bool) for cohort in given], list[tuple[str, str, str]]()
        corrected = [fitted.transform(cohort, batch) for cohort in given]
    else:
        masks = _controls(given, control, outcome)
        with workers(jobs, scheduler):
            frames = _shared_values(given) if fitted is None else list(map(fitted._values_of, given))
            fitted, corrected, reasons = _fit(given, frames, masks, fitted, parametric)
    set_aside = pd.DataFrame(reasons, columns=["gene", "cohort", "reason"])
    summary = pd.DataFrame(
        [
            _describe(before, after, mask, fitted.batches[batch or before.name], fitted)
            for before, after, mask in zip(given, corrected, masks, strict=True)
        ]
    ).set_index("cohort")
    return Conormalization(
        cohorts=tuple(corrected),
        model=fitted,
        summary=summary,
        set_aside=set_aside,
        controls={cohort.name: mask for cohort, mask in zip(given, masks, strict=True)},
        notes=_notes(summary, set_aside),
        run=Run.of(
            given, control=as_levels(control), outcome=outcome, parametric=fitted.parametric, batch=batch
        ),
    )


def control_mask(cohort: Cohort, control: Levels | None, outcome: str = "group") -> np.ndarray:
    """Which of a cohort's samples are controls."""
    labels, levels = (
        get_column(cohort.samples, outcome, where=cohort.name),
        map(level_key, as_levels(control)),
    )
    codes, spellings = pd.factorize(labels.to_numpy(), use_na_sentinel=False)
    return np.isin(list(map(level_key, spellings)), list(levels))[codes]


def _controls(cohorts: Sequence[Cohort], control: Levels | None, outcome: str) -> list[np.ndarray]:
    if not as_levels(control):
        raise InputError("Name the level of the controls with `control`.")
    check_levels(
        [get_column(cohort.samples, outcome, where=cohort.name) for cohort in cohorts], control=control
    )
    masks = [control_mask(cohort, control, outcome) for cohort in cohorts]
    for cohort, mask in zip(cohorts, masks, strict=True):
        if mask.sum() < 2:
            raise InputError(
                f"{cohort.name} has {'one control' if mask.any() else 'no controls'}, and COCONUT needs "
                "at least two in each cohort. Leave it out, or add its name for them to `control`."
            )
    return masks


def _shared_values(cohorts: Sequence[Cohort]) -> list[pd.DataFrame]:
    alike = all(cohort.genes.equals(cohorts[0].genes) for cohort in cohorts)
    return [cohort.log2() for cohort in (cohorts if alike else align_genes(cohorts))]


def _fit(
    cohorts: Sequence[Cohort],
    frames: Sequence[pd.DataFrame],
    masks: Sequence[np.ndarray],
    model: CoconutModel | None,
    parametric: bool,
) -> tuple[CoconutModel, list[Cohort], list[tuple[str, str, str]]]:
    """The model with these cohorts in it, their corrected values, and the genes set aside."""
    genes, counts = frames[0].columns, np.array([mask.sum() for mask in masks])
    moments = map_tasks(lambda i: _moments(frames[i].to_numpy(), masks[i]), range(len(frames)))
    means, variances = np.array(moments).swapaxes(0, 1)
    reasons = [
        (gene, cohort.name, reason)
        for cohort, variance in zip(cohorts, variances, strict=True)
        for reason, bad in (("missing", np.isnan(variance)), ("constant in the controls", variance == 0))
        for gene in (genes[bad] if bad.any() else ())
    ]
    usable = variances > 0 if model else np.broadcast_to((variances > 0).all(axis=0), variances.shape)
    if usable.sum(axis=1).min() < 2:
        raise InputError(
            "COCONUT needs two or more genes that are complete, and vary among the controls, in each cohort."
        )
    if model is None:
        shared = usable[0]
        means, variances, usable = means[:, shared], variances[:, shared], usable[:, shared]
        frames = frames if shared.all() else [frame.loc[:, shared] for frame in frames]
        mean, sd = counts @ means / counts.sum(), np.sqrt((counts - 1) @ variances / counts.sum())
        model = CoconutModel(tuple(genes[shared].tolist()), mean, sd, parametric, {})
    centre, sd, shrink = model.mean, model.sd, shrink_parametric if model.parametric else shrink_nonparametric

    earlier = model.batches

    def correct(i: int) -> tuple[Batch, Cohort]:
        (gamma, delta), known, name = np.full((2, len(sd)), np.nan), usable[i], cohorts[i].name
        standard = ((means[i] - centre) / sd)[known], (variances[i] / sd**2)[known]
        gamma[known], delta[known] = shrink(*standard, counts[i])
        stretch = np.sqrt(delta)
        batch = Batch(int(counts[i]), cohorts[i].scale, centre * (1 - stretch) + sd * gamma, stretch)
        if name in earlier and not np.allclose(earlier[name].shift, batch.shift, equal_nan=True):
            raise InputError(
                f"The model already has a cohort named {name}, with other controls. Rename this one or, if "
                f'these are more samples of it, say so with `batch="{name}"`.'
            )
        batch = earlier.get(name, batch)
        return batch, _corrected(cohorts[i], frames[i], batch)

    done = map_tasks(correct, range(len(cohorts)), label="Co-normalising")
    batches = earlier | {cohort.name: batch for batch, cohort in done}
    return replace(model, batches=batches), [cohort for _, cohort in done], reasons


def _moments(values: np.ndarray, is_control: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The controls' mean and variance. The variance is NaN where any sample lacks a value."""
    # Measured from one control, a constant gene has a variance of exactly zero.
    controls, first = values[is_control], values[is_control.argmax()]
    controls -= first
    mean, n = controls.mean(axis=0), len(controls)
    variance = (np.einsum("ij,ij->j", controls, controls) - n * mean**2) / (n - 1)
    return first + mean, np.where(np.isnan(values.min(axis=0)), np.nan, variance)


def _corrected(cohort: Cohort, log2: pd.DataFrame, batch: Batch) -> Cohort:
    values = log2.to_numpy() - batch.shift
    values /= batch.stretch
    frame, known = (
        pd.DataFrame(values, log2.index, log2.columns, copy=False),
        ~np.isnan(np.fmax.reduce(values)),
    )
    notes = (*cohort.notes, f"{CORRECTED}, through {batch.controls} controls.")
    return Cohort(cohort.name, frame if known.all() else frame.loc[:, known], cohort.samples, notes=notes)


def _describe(before: Cohort, after: Cohort, mask: np.ndarray, batch: Batch, model: CoconutModel) -> dict:
    return {
        "cohort": before.name,
        "scale": before.scale,
        "samples": len(before),
        "controls": mask.sum(),
        "genes_measured": len(before.genes),
        "genes": len(after.genes),
        "median_shift": np.nanmedian(batch.shift + model.mean * (batch.stretch - 1)),
        "median_stretch": np.nanmedian(batch.stretch),
    }


def _notes(summary: pd.DataFrame, set_aside: pd.DataFrame) -> tuple[str, ...]:
    notes = [
        f"Set aside as {reason}: {listing(genes.unique())}."
        for reason, genes in set_aside.groupby("reason")["gene"]
    ]
    if len(few := summary.index[summary["controls"].between(1, _FEW_CONTROLS - 1)]):
        notes.append(f"Fewer than {_FEW_CONTROLS} controls make the correction noisy in {listing(few)}.")
    return tuple(notes)
