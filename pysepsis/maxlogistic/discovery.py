"""From labelled cohorts to a minimal gene panel and numbers that hold."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError, check_choice, check_range, listing
from pysepsis.genes.symbols import align_genes, match_genes
from pysepsis.io.cohorts import CohortsLike, as_cohorts
from pysepsis.io.origins import correction_cautions
from pysepsis.maxlogistic import summaries, transfer
from pysepsis.maxlogistic.assessment import WIDE_LEVEL, assess
from pysepsis.maxlogistic.chance import chance_of
from pysepsis.maxlogistic.dataset import Dataset
from pysepsis.maxlogistic.model import check_prevalence
from pysepsis.maxlogistic.published import expand_panels
from pysepsis.maxlogistic.recalibration import calibrate
from pysepsis.maxlogistic.recipe import Recipe, plan_search
from pysepsis.maxlogistic.refit import refitted
from pysepsis.maxlogistic.results import Discovery
from pysepsis.maxlogistic.rules import critical_rules, rule_thresholds
from pysepsis.maxlogistic.search import Limits
from pysepsis.maxlogistic.tuning import FEWEST_PATIENTS, MOST_FOLDS, Nested, Study, fold_count
from pysepsis.outcome import Levels, as_levels, cases_and_controls
from pysepsis.parallel import workers
from pysepsis.result import Run
from pysepsis.signatures.baseline import compare_with_metascore
from pysepsis.stats.validation import Design

_MOST_PERMUTATIONS = 100_000
_MOST_MISSING = 0.2
# A search this small is mostly Python, for which threads would only queue.
_BRIEF_SEARCH = 10_000


def discover_panel(
    cohorts: CohortsLike,
    *,
    case: Levels,
    control: Levels | None = None,
    outcome: str = "group",
    patient: str | None = None,
    max_genes: int = 6,
    max_factors: int = 3,
    max_factor_genes: int | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    pool: Sequence[str] | None = None,
    selection: str = "cv",
    search: str | None = None,
    beam_width: int = 2,
    model_scale: str = "log2",
    folds: int = 5,
    permutations: int = 99,
    prevalence: float | None = None,
    rules: bool = False,
    thresholds: Mapping[str, float] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Discovery:
    """Find the smallest max-logistic gene panel that separates the cases, and measure how it will hold.

    Held-out numbers repeat the whole search, with its choice of size, without each fold. With three or
    more independent cohorts, each fold is a cohort.

    Parameters
    ----------
    cohorts
        One labelled cohort or several. The genes that all of them measure are searched.
    case
        The level or levels that are cases.
    control
        The level or levels that are controls. Needed when more than one other level remains.
    outcome
        The column of the labels.
    patient
        The column of patient ids, if it has no usual name.
    max_genes
        The most genes in the panel, up to 30.
    max_factors
        The most competing factors, up to 6.
    max_factor_genes
        The most genes in one factor.
    include
        Genes that must be in the panel. Here and below, a name such as "maxlogistic/GSE65682" stands for
        the genes of that row of `published_classifiers`.
    exclude
        Genes that must not be in the panel.
    pool
        The only genes to search. Those that are not measured are noted and passed over.
    selection
        How the size is chosen: "cv", by inner cross-validation; "paper", by the fewest training errors, then
        genes, then factors; or "fixed", the best fit within the limits.
    search
        With several cohorts, look for genes under "pooled" coefficients or "separate" ones, which lets a gene
        go opposite ways. By default "pooled" where cohorts are left out, unless `selection` is "paper".
    beam_width
        How many models of each size the search keeps.
    model_scale
        The values that the factors take: "log2" or, for one cohort, "linear".
    folds
        Folds of the cross-validation, where they are not cohorts; from 3 to 20.
    permutations
        How many times to repeat the whole analysis on shuffled labels. A p-value of 0.05 takes 19. Fewer
        are run once the p-value is sure to exceed 0.1.
    prevalence
        The share of cases where the panel will be used, for predictive values and the model's `probability`.
    rules
        Check the seven critical-gene rules.
    thresholds
        Changes to those rules' thresholds, by name, such as `subjects`.
    seed
        Seeds the folds and the shuffles.
    jobs
        Threads to use; by default, every core. The numbers do not depend on it.
    scheduler
        The address of a Dask scheduler to send the work to.

    Returns
    -------
    Discovery
        With `genes`, `model`, `apparent`, `held_out` and `chance`, and the tables of the report.
    """
    settings = {k: v for k, v in locals().items() if k not in ("cohorts", "seed", "jobs", "scheduler")}
    check_range("folds", folds, FEWEST_PATIENTS, MOST_FOLDS)
    check_range("permutations", permutations, 0, _MOST_PERMUTATIONS)
    check_choice("search", search, (None, "pooled", "separate"))
    check_choice("model_scale", model_scale, ("log2", "linear"))
    check_prevalence(prevalence)
    limit = rule_thresholds(thresholds)
    given = as_cohorts(cohorts)
    kept, truths = cases_and_controls(given, case, control, outcome)
    design = Design.of_cohorts(kept, truths, patient)
    data, notes = _usable(kept, design, model_scale, outcome)
    data.require_patients(FEWEST_PATIENTS)
    settings |= {"case": as_levels(case), "control": as_levels(control)}
    settings |= {name: expand_panels(settings[name]) for name in ("include", "exclude", "pool")}
    data, limits = _searchable(data, settings, notes)

    by_cohort = len(np.unique(design.unit)) >= 3
    single = len(kept) == 1
    pooled = single or (search == "pooled" if search else by_cohort and selection != "paper")
    settings["search"] = "pooled" if pooled else "separate"
    recipe = Recipe(
        limits, selection, selection != "paper", pooled, single or by_cohort, model_scale == "log2"
    )
    study = Study(data.values, design, recipe, "cohort" if by_cohort else fold_count(design, folds))
    brief = data.values.size * limits.max_genes * limits.beam < _BRIEF_SEARCH
    with workers(1 if brief and jobs is None else jobs, scheduler):
        nested = study.nest(seed, label="Searching for genes")
        parts = _describe(data, study, nested, prevalence, seed)
        chance = chance_of(study, nested.score, permutations, seed)
    found = Discovery(
        run=Run.of(given, seed=seed, **settings),
        by_cohort=by_cohort,
        genes_searched=len(data.genes),
        chance=chance,
        metascore=compare_with_metascore(kept, design, nested.score, level=0.95 if by_cohort else WIDE_LEVEL),
        rules=None,
        **parts,
    )
    if rules or thresholds:
        subjects = pd.Series([len(set(design.patient[data.rows(k)])) for k in range(len(kept))], data.names)
        performances = found.apparent, found.held_out
        table = critical_rules(
            found.model, performances, subjects, found.sign_agreement, found.samples, limit
        )
        found = replace(found, rules=table)
    notes += design.shared_patient_notes(data.names) + correction_cautions(kept)
    return replace(found, notes=(*notes, *_cautions(found)))


def _usable(cohorts: list[Cohort], design: Design, scale: str, outcome: str) -> tuple[Dataset, list[str]]:
    """The genes that every cohort measures in most samples and that vary, and notes on the rest."""
    if scale == "linear" and len(cohorts) > 1:
        raise InputError('`model_scale="linear"` takes one cohort, since platforms compare only in log2.')
    tables = [cohorts[0].linear()] if scale == "linear" else [c.expression for c in align_genes(cohorts)]
    data, notes = Dataset.of(cohorts, tables, design, scale, outcome), []
    if scale == "linear" and (data.values < 0).any():
        raise InputError(f"{data.names[0]} has negative values, so it is not linear. Correct its `scale`.")
    if len(data.genes) < (most := max(len(cohort.genes) for cohort in cohorts)):
        notes.append(f"The cohorts share {len(data.genes):,} genes, of up to {most:,} in one of them.")
    sparse = np.any([table.isna().mean() > _MOST_MISSING for table in tables], axis=0)
    flat = np.all([~(np.fmax.reduce(t.to_numpy()) > np.fmin.reduce(t.to_numpy())) for t in tables], axis=0)
    for rows, why in (
        (sparse, f"lack over {_MOST_MISSING:.0%} of a cohort's values"),
        (flat & ~sparse, "do not vary"),
    ):
        if rows.any():
            notes.append(f"Left out {rows.sum():,} genes that {why}: {listing(data.genes[rows])}.")
    if (sparse | flat).all():
        raise InputError(f"No gene is left to search. {' '.join(notes)}")
    data = data.only(np.flatnonzero(~sparse & ~flat)) if (sparse | flat).any() else data
    if gaps := int(np.isnan(data.values).sum()):
        notes.append(f"{gaps:,} missing values stand at their gene's training mean, found within each fold.")
    return data, notes


def _searchable(data: Dataset, settings: dict[str, Any], notes: list[str]) -> tuple[Dataset, Limits]:
    """The genes that `include`, `exclude` and `pool` leave. Adds to `notes` those that are not measured."""
    measured, places = pd.Index(data.genes), {}
    for argument in ("include", "exclude", "pool"):
        wanted = settings[argument] or ()
        found = match_genes(wanted, measured)
        places[argument] = measured.get_indexer(list(found.values())).tolist()
        if absent := [gene for gene in wanted if gene not in found]:
            message = (
                f"`{argument}` names {listing(absent)}, not among the usable genes of {listing(data.names)}."
            )
            if argument == "include" or (argument == "pool" and not found):
                raise InputError(f"{message} Check the spelling, or leave it out.")
            notes.append(message)
    sizes = ("max_genes", "max_factors", "max_factor_genes", "beam_width", "selection")
    columns, limits = plan_search(
        data.genes,
        places["include"],
        places["exclude"],
        None if settings["pool"] is None else places["pool"],
        **{name: settings[name] for name in sizes},
    )
    return (data if len(columns) == len(data.genes) else data.only(columns)), limits


def _describe(
    data: Dataset, study: Study, nested: Nested, prevalence: float | None, seed: int
) -> dict[str, Any]:
    """The fields of the result that follow from the search."""
    design, names, by_cohort = data.design, data.names, study.folds == "cohort"
    own, portable = refitted(study, nested.panel, shared=False), transfer.portable_scores(study, nested)
    model = replace(
        data.model(refitted(study, nested.panel, shared=True)),
        calibration=calibrate(design, portable),
        prevalence=prevalence,
        source=f"Discovered on {listing(names)}.",
    )
    cohort_models = {name: data.model(own, [code]) for code, name in enumerate(names)}
    samples, signs = summaries.sample_table(data, own, nested), summaries.sign_table(data, own)
    there = anchored = None
    if by_cohort:
        there = assess(design, transfer.refitted_scores(study, nested, seed), names, "cohorts", prevalence)
        score = transfer.anchored_scores(data, nested, seed)
        if len(rows := np.flatnonzero(~np.isnan(score))):
            anchored = assess(design.subset(rows), score[rows], names, "cohorts", prevalence)
    return {
        "model": model,
        "cohort_models": cohort_models,
        "apparent": assess(design, samples["score"].to_numpy(), names, "apparent", prevalence),
        "held_out": assess(design, nested.score, names, "cohorts" if by_cohort else "folds", prevalence),
        "refitted": there,
        "anchored": anchored,
        "portable": None if study.recipe.shared else assess(design, portable, names, "folds", prevalence),
        "samples": samples,
        "expression": data.table(own.genes, np.arange(len(samples))).reset_index(drop=True),
        "classifiers": summaries.classifier_table(cohort_models, samples),
        "stability": summaries.stability_table(data, nested),
        "folds": summaries.fold_table(data, nested, by_cohort),
        "sizes": summaries.size_table(study, nested),
        "alternatives": summaries.alternative_table(data, study, nested),
        "signs": signs,
        "sign_agreement": summaries.agreement_table(signs),
    }


def _cautions(found: Discovery) -> list[str]:
    notes = []
    if not found.tested:
        few = f"The shuffles give p = {found.chance.p_value:.2g}, but are too few to reach 0.05."
        state = few if found.chance.permutations else "Chance was not tested."
        notes.append(f"{state} A test takes at least 19 `permutations`.")
    if len(found.cohort_models) == 2:
        each = found.held_out.cohorts
        areas = [f"{r.auc:.3f} ({r.ci_low:.3f} to {r.ci_high:.3f}) in {name}" for name, r in each.iterrows()]
        notes.append(
            "Two cohorts say little about a third, so the pooled interval is wide. The held-out AUC is "
            f"{' and '.join(areas)}."
        )
    if found.run.settings["pool"] or found.run.settings["include"]:
        notes.append("The held-out numbers hold only if the genes given were chosen without these samples.")
    if found.portable and found.portable.mean_auc < found.held_out.mean_auc - 0.05:
        notes.append(
            f"The cohorts need their own coefficients. With shared ones, as in the model to carry to a new "
            f"site, the mean held-out AUC falls from {found.held_out.mean_auc:.3f} to "
            f"{found.portable.mean_auc:.3f}."
        )
    return notes
