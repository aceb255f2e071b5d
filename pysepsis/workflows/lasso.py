"""The genes that tell two or more classes apart, by the lasso or the elastic net."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, check_choice, check_range
from pysepsis.io.cohorts import CohortLike, CohortsLike, as_cohort, as_cohorts
from pysepsis.io.gene_sets import load_gene_sets
from pysepsis.io.networks import NetworkLike, read_network
from pysepsis.io.tables import PathLike
from pysepsis.lasso.external import Validation, validate
from pysepsis.lasso.inputs import Training, class_levels, prepare, validation_samples
from pysepsis.lasso.model import LassoModel, class_moments
from pysepsis.lasso.nested import CHOSEN, FILTERED, Nested, logistic_predictions, run_nested, shuffled_aucs
from pysepsis.lasso.performance import measure
from pysepsis.lasso.recipe import Logistic, Recipe, Tuned, gene_counts, refit, tune
from pysepsis.outcome import Levels, as_levels, check_levels, get_column
from pysepsis.parallel import workers
from pysepsis.result import Run
from pysepsis.stats.digests import sample_digests
from pysepsis.workflows.lasso_diagnostics import cautions, diagnose, enrichments
from pysepsis.workflows.lasso_result import GeneSelection
from pysepsis.workflows.network import network_of


def select_genes(
    cohort: CohortLike,
    outcome: str = "group",
    *,
    levels: Levels | None = None,
    case: Levels | None = None,
    control: Levels | None = None,
    method: str = "lasso",
    mix: float = 0.5,
    family: str = "logistic",
    rule: str = "min",
    penalty: float | None = None,
    max_genes: int | None = None,
    pool: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    balance: str = "none",
    strata: Sequence[str] = (),
    age_cut: float = 65.0,
    folds: int = 5,
    inner_folds: int = 10,
    repeats: int = 3,
    compare: bool = True,
    permutations: int = 0,
    validation: CohortsLike | None = None,
    enrich: bool = True,
    gene_sets: PathLike | Sequence[PathLike] = (),
    network: NetworkLike | None = None,
    min_score: float = 0.4,
    patient: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> GeneSelection:
    """Choose the genes that tell two or more classes apart, and fit a logistic model on them.

    Held-out numbers come from nested cross-validation: balancing, the penalty, the genes and the model are
    all found anew in each training fold.

    Parameters
    ----------
    cohort
        The training cohort.
    outcome
        The column of the labels.
    levels
        The classes to tell apart, in order. By default, every level.
    case
        In place of `levels`: the level, or levels, of the cases in a two-class model. Add those that
        `validation` cohorts use, if they differ.
    control
        The levels of the controls, if several others remain.
    method
        What chooses the genes: "lasso" or "elastic_net".
    mix
        The lasso's share of the elastic net's penalty: glmnet's alpha.
    family
        "logistic", which is multinomial for over two classes; or "linear", least squares on the classes
        coded 0, 1, 2 in their order.
    rule
        "min" takes the penalty with the least cross-validated loss, and "1se" the largest within a
        standard error of that.
    penalty
        A fixed penalty, on glmnet's scale, in place of the rule.
    max_genes
        Consider only penalties that leave at most this many genes.
    pool
        The genes to choose from. By default, all.
    exclude
        Genes that may not be chosen.
    balance
        How to even out the classes in training: "none", "weights", "upsample" (at random) or "smote".
    strata
        Columns, such as age and sex, that `balance` also evens out within each class.
    age_cut
        Among `strata`, age is cut here, and any other number at its median.
    folds
        Outer folds, which give the held-out numbers.
    inner_folds
        Inner folds, which choose the penalty.
    repeats
        Repeats of the outer folds, and of the inner folds of the final fit.
    compare
        Also cross-validate ridge and the other method on the same folds.
    permutations
        Shuffles of the labels for a p-value. Each costs a whole nested run.
    validation
        Other cohorts with the same `outcome`, from any platform, to test the genes on.
    enrich
        Test the genes for over-represented GO terms.
    gene_sets
        GMT files of further sets to test, such as Reactome's.
    network
        An edge file, or "string", for the genes' protein network: see `analyze_network`.
    min_score
        The least confidence of an edge of that network.
    patient
        The column of patient ids, if it has no usual name.
    seed
        The same seed gives the same numbers.
    jobs
        Threads to use. By default, every core.
    scheduler
        The address of a Dask scheduler to send the folds to.

    Returns
    -------
    GeneSelection
        `genes` and their `model`; `held_out` and `apparent`, each with `auc` by class, `classes`,
        `confusion` and `accuracy`; `gene_table` with stability and flags; `comparison` of the penalties;
        `diagnostics`; and `validation`, `enrichment` and `network`.
    """
    check_choice("method", method, ("lasso", "elastic_net"))
    check_range("mix", mix, 0.05, 1)
    check_range("permutations", permutations, 0)
    mixes, strata = {"lasso": 1.0, "elastic_net": mix, "ridge": 0.0}, as_levels(strata)
    recipe = Recipe(mixes[method], family, rule, balance, inner_folds, penalty, max_genes)
    rivals = [name for name in mixes if compare and name != method]
    recipes = {method: recipe} | {
        n: replace(recipe, mix=mixes[n], penalty=None, max_genes=None) for n in rivals
    }
    if strata and balance == "none":
        raise InputError('`strata` needs a way to balance them, such as `balance="upsample"`.')

    cohort, others = as_cohort(cohort), [] if validation is None else as_cohorts(validation)
    labels, *elsewhere = (get_column(one.samples, outcome, where=one.name) for one in (cohort, *others))
    check_levels([labels], levels=levels)
    check_levels([labels, *elsewhere], case=case, control=control)
    named = class_levels(labels, levels, case, control, cohort.name)
    pool = None if pool is None else as_levels(pool)
    training = prepare(cohort, outcome, named, pool, as_levels(exclude), strata, age_cut, patient)
    samples, classes, notes = training.samples, list(named), training.notes
    # Every other input is read before the long part, so that a mistake in one costs no time.
    tests = [validation_samples(training, other, outcome, patient) for other in others]
    collections = [gene_sets] if isinstance(gene_sets, str | os.PathLike) else list(gene_sets)
    for source in collections:
        load_gene_sets(source)
    whole = None if network is None else read_network(network, min_score)

    with workers(jobs, scheduler):
        nested = run_nested(samples, recipes, folds, repeats, seed)
        data = samples.balanced(balance, seed)
        [tuned] = tune(samples, data, [recipe], seed, repeats)
        shuffled = shuffled_aucs(samples, recipe, folds, repeats, permutations, seed)
    step, stability = tuned.steps[rule], pd.Series(nested.stability(len(training.genes)), training.genes)
    chosen, penalised = _ranked(tuned, step, training, stability)
    values = pd.DataFrame(samples.values[:, chosen], training.cohort.expression.index, training.genes[chosen])
    model = _model(training, values, refit(data, chosen), str(labels.name), case is not None)
    apparent = {
        key: measure(samples.design, made.scores[None], made.calls[None], classes)
        for key, made in logistic_predictions(samples, data, chosen, samples.values).items()
    }
    diagnostics, flags = diagnose(training, values, nested.performance(FILTERED, classes), apparent[FILTERED])
    means = pd.DataFrame(model.means, flags.index, classes)
    gene_table = pd.DataFrame({"stability": stability.iloc[chosen], "highest_in": means.idxmax(axis=1)})
    gene_table, held_out = gene_table.join(flags), nested.performance(CHOSEN, classes)
    validated: dict[str, Validation] = {}
    for other, patients, remarks in tests:
        found = validate(model, data._replace(values=data.values[:, chosen]), len(values), other, patients)
        notes += remarks if found else [f"{other.name} measures no chosen gene, so it validates nothing."]
        validated |= {other.name: found} if found else {}
    enrichment, remarks = enrichments(model.genes, training.genes, [None] * enrich + collections)

    settings: dict[str, Any] = {
        "outcome": outcome,
        "method": method,
        "mix": mix,
        "family": family,
        "rule": rule,
    }
    settings |= {"penalty": penalty, "max_genes": max_genes, "exclude": exclude, "balance": balance}
    settings |= {"strata": strata, "age_cut": age_cut, "folds": folds, "inner_folds": inner_folds}
    return GeneSelection(
        run=Run.of([cohort, *others], seed=seed, **settings, repeats=repeats, candidates=len(training.genes)),
        notes=(*notes, *cautions(gene_table, diagnostics.baseline, held_out, bool(strata)), *remarks),
        cohort=cohort.name,
        model=model,
        held_out=held_out,
        apparent=apparent[CHOSEN],
        penalty=float(tuned.path.penalties[step]),
        gene_table=gene_table,
        penalised=penalised,
        stability=stability[stability > 0].sort_values(ascending=False, kind="stable").rename("stability"),
        tuning=_tuning_table(tuned),
        comparison=nested.comparison(tuned.path.family, classes),
        predictions=_predictions(nested, values.index, classes),
        shuffled=shuffled,
        diagnostics=diagnostics,
        validation=validated,
        enrichment=enrichment,
        network=network_of(model.genes, whole, training.genes.tolist(), min_score, seed=seed)
        if whole is not None and len(chosen) > 1
        else None,
    )


def _ranked(
    tuned: Tuned, step: int, training: Training, stability: pd.Series
) -> tuple[np.ndarray, pd.DataFrame]:
    """The chosen columns, the most stable first, and the penalised fit's own coefficients."""
    path, chosen = tuned.path, tuned.path.chosen(step)
    slopes = path.coefficients[step, path.genes.searchsorted(chosen)]
    size = np.linalg.norm(slopes, axis=1) * training.samples.values[:, chosen].std(axis=0)
    order = np.lexsort((-size, -stability.to_numpy()[chosen]))
    terms = pd.Index(["intercept", *training.genes[chosen[order]]], name="term")
    columns = list(training.levels) if path.family == "multinomial" else ["coefficient"]
    return chosen[order], pd.DataFrame(np.vstack([path.intercepts[step], slopes[order]]), terms, columns)


def _model(
    training: Training, values: pd.DataFrame, fit: Logistic, outcome: str, has_case: bool
) -> LassoModel:
    means, spread = class_moments(values.to_numpy(), training.samples.design.truth)
    return LassoModel(
        genes=tuple(values.columns),
        classes=tuple(training.levels),
        outcome=outcome,
        levels=tuple(training.levels.values()),
        case=list(training.levels)[1] if has_case else None,
        slopes=fit.coefficients,
        intercepts=fit.intercepts,
        prior=fit.prior,
        means=means,
        spread=spread,
        derived_on=(training.cohort.name,),
        samples=sample_digests(values),
    )


def _tuning_table(tuned: Tuned) -> pd.DataFrame:
    table = pd.DataFrame({"penalty": tuned.path.penalties, "genes": gene_counts(tuned.path)})
    picked = {f"is_{rule}": table.index == step for rule, step in tuned.steps.items()}
    return table.assign(loss=tuned.loss, se=tuned.se, **picked).dropna()


def _predictions(nested: Nested, samples: pd.Index, classes: Sequence[str]) -> pd.DataFrame:
    """A row for each sample in each repeat: its fold, its class, and its held-out call and scores."""
    names, tables = np.array(classes), []
    for number, (split, made) in enumerate(nested.folds):
        table = pd.DataFrame({"sample": samples[split.test], "repeat": split.repeat + 1, "fold": number + 1})
        table["class"], table["predicted"] = names[nested.design.truth[split.test]], names[made[CHOSEN].calls]
        tables.append(table.join(pd.DataFrame(made[CHOSEN].scores, columns=[f"score_{n}" for n in classes])))
    return pd.concat(tables, ignore_index=True)
