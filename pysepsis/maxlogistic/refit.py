"""New coefficients for factors whose genes are already chosen."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from pysepsis.errors import InputError, listing
from pysepsis.genes.symbols import match_genes, select_genes_of
from pysepsis.io.cohorts import CohortsLike, as_cohorts
from pysepsis.io.models import ModelLike, as_model
from pysepsis.maxlogistic.dataset import Dataset
from pysepsis.maxlogistic.model import MaxLogisticModel
from pysepsis.maxlogistic.recalibration import calibrate
from pysepsis.maxlogistic.recipe import Recipe
from pysepsis.maxlogistic.search import Limits
from pysepsis.maxlogistic.training import Panel, Training
from pysepsis.maxlogistic.tuning import FEWEST_PATIENTS, Study, fold_count
from pysepsis.outcome import Levels, cases_and_controls
from pysepsis.stats.validation import Design, Split, cross_validate

PLAIN = Recipe(Limits(1, 1, 1), "fixed")


def refit_model(
    model: ModelLike,
    cohorts: CohortsLike,
    replacements: Mapping[str, str | None] | None = None,
    *,
    case: Levels | None = None,
    control: Levels | None = None,
    outcome: str | None = None,
    patient: str | None = None,
    seed: int = 0,
) -> MaxLogisticModel:
    """Fit a model's factors again, with some of their genes replaced or dropped.

    The coefficients, the cut-off and the calibration are all new, since none survives a change of gene.
    Fit on discovery cohorts, and then measure the result with `validate_model` on another.

    Parameters
    ----------
    model
        A max-logistic model, a result that has one, or its path.
    cohorts
        Labelled cohorts that measure the new set of genes.
    replacements
        For each gene that leaves, the gene that takes its place in the factors, or None.
    case, control, outcome
        The levels and their column. By default, those of the model.
    patient
        The column of patient ids, if it has no usual name.
    seed
        Seeds the folds of the calibration.

    Returns
    -------
    MaxLogisticModel
        On log2 values, with coefficients that the cohorts share.
    """
    old: MaxLogisticModel = as_model(model, "maxlogistic")
    found = match_genes(replacements or {}, old.genes)
    if unknown := [gene for gene in replacements or {} if gene not in found]:
        raise InputError(
            f"The model has no {listing(unknown)} to replace; its genes are {listing(old.genes)}."
        )
    changes = {found[gene]: new for gene, new in (replacements or {}).items()}
    genes, start = starting_panel(old, changes)
    outcome = outcome or old.outcome
    if case is None:
        case, control = old.case, old.control if control is None else control
    kept, truths = cases_and_controls(as_cohorts(cohorts), case, control, outcome)
    tables = [select_genes_of(cohort, genes, owner="the model to refit") for cohort in kept]
    data = Dataset.of(kept, tables, Design.of_cohorts(kept, truths, patient), "log2", outcome)
    data.require_patients(FEWEST_PATIENTS)
    study = Study(data.values, data.design, PLAIN, fold_count(data.design, 5))
    swaps = [f"{new} for {gene}" if new else f"without {gene}" for gene, new in changes.items()]
    return replace(
        data.model(refit_anew(study.training(), start)),
        calibration=calibrate(data.design, out_of_fold(study, start, seed)),
        prevalence=old.prevalence,
        derived_on=tuple(dict.fromkeys([*old.derived_on, *data.names])),
        source=f"Refitted on {listing(data.names)}{': ' * bool(swaps)}{', '.join(swaps)}.",
    )


def starting_panel(model: MaxLogisticModel, changes: Mapping[str, str | None]) -> tuple[list[str], Panel]:
    """The genes after `changes`, and the model's factors over them on z-scores, for a fit to start from."""
    genes = [new for new in dict.fromkeys(changes.get(gene, gene) for gene in model.genes) if new]
    if not genes:
        raise InputError("No gene of the model would be left.")
    centre = model._typical_values()
    spread = np.array(model.population.spread) * (centre if model.scale == "linear" else 1)
    factors = []
    for factor, row in zip(model.factors, model.coefficients.to_numpy(), strict=True):
        standard = dict(zip(model.genes, row[1:] * spread, strict=True))
        slopes = {genes.index(new): standard[g] for g in factor.coefficients if (new := changes.get(g, g))}
        if slopes:
            # Coefficients fitted to separated classes can be so large that no sample has any pull.
            size = max(np.linalg.norm(list(slopes.values())) / 3, 1)
            factors.append(
                {k: b / size for k, b in (slopes | {len(genes): row[0] + row[1:] @ centre}).items()}
            )
    terms = np.array([(j, k) for j, factor in enumerate(factors) for k in factor])
    beta = np.array([[b for factor in factors for b in factor.values()]])
    return genes, Panel(np.arange(len(genes)), terms, beta, np.empty(0), np.empty(0))


def refit_anew(training: Training, start: Panel, shared: bool = True) -> Panel:
    """The best fit from two starts, since a factor whose genes have reversed cannot find its way back.

    One start is the given coefficients. In the other, each factor is first fitted by itself.
    """
    first = training.refit(start, shared)
    if start.size[1] == 1:
        return first
    beta = np.zeros_like(first.beta)
    for factor in range(start.size[1]):
        own = start.terms[:, 0] == factor
        beta[:, own] = training.refit(
            start._replace(terms=start.terms[own] * [0, 1], beta=beta[:, own]), shared
        ).beta
    second = training.refit(start._replace(beta=beta), shared)
    block = np.zeros_like(training.design.cohort) if shared else training.design.cohort
    sign = np.where(training.design.truth, -1, 1)
    old, new = (
        np.bincount(block, training.separate.weight * np.logaddexp(0, sign * training.score(fit)), len(beta))
        for fit in (first, second)
    )
    return first._replace(beta=np.where((new < old)[:, None], second.beta, first.beta))


def narrowed(study: Study, panel: Panel, rows: np.ndarray | None = None) -> tuple[Study, Panel]:
    """The study of the panel's genes alone, and the panel within it; with `rows`, of that one cohort."""
    values, design = study.values[panel.genes], study.design
    folds: int | Literal["cohort"] = study.folds
    if rows is not None:
        values, design = values[:, rows], Design.of(design.truth[rows], None, design.patient[rows])
        folds = fold_count(design, 5)
    return Study(values, design, study.recipe, folds), panel._replace(genes=np.arange(len(panel.genes)))


def refitted(study: Study, panel: Panel, shared: bool, rows: np.ndarray | None = None) -> Panel:
    """The panel with coefficients that all cohorts share, or of each one's own, as the paper fits them."""
    if len(panel.beta) == (1 if shared else len(panel.centre)):
        return panel
    narrow, start = narrowed(study, panel)
    return refit_anew(narrow.training(rows), start, shared)._replace(genes=panel.genes)


def out_of_fold(study: Study, start: Panel, seed: int) -> np.ndarray:
    """Each sample's score from shared coefficients that were fitted without its fold."""

    def fit_predict(split: Split) -> np.ndarray:
        panel = refit_anew(study.training(split.train), start)
        return study.score([panel], split.test, labelled=True)[0]

    score = np.empty(len(study.design.truth))
    for split, held_out in cross_validate(fit_predict, study.design, folds=study.folds, seed=seed):
        score[split.test] = held_out
    return score
