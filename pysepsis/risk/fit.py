"""Deriving a risk score from a table of inputs and outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, check_choice, check_range, listing
from pysepsis.outcome import Levels, as_levels
from pysepsis.parallel import map_tasks, workers
from pysepsis.result import Result, Run
from pysepsis.risk import NOTICE
from pysepsis.risk.bands import QUANTILES, assign_bands, band_table, check_cuts
from pysepsis.risk.calibrator import FLATTEST, Calibrator
from pysepsis.risk.columns import TableLike, count_reasons
from pysepsis.risk.derivation import Derivation, derivation_of
from pysepsis.risk.forest import RULES, Binned, Forest, bootstrap, grow_forest, shortened
from pysepsis.risk.imputation import IMPUTATIONS, fit_imputer
from pysepsis.risk.model import RiskModel
from pysepsis.risk.tuning import Grid, tune
from pysepsis.stats.auc import auc, class_sizes
from pysepsis.stats.digests import row_checksums

# With fewer, some row is likely to be in every tree's bag.
FEWEST_TREES, MOST_TREES = 25, 5000
_TREES_IN_A_TASK = 25
_TUNING_SHARE = 5
_ROWS_FOR_IMPORTANCE = 2000
_FEWEST_PATIENTS = 10
_CASES_FOR_AN_INPUT = 10


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RiskFit(Result):
    """A derived risk score, and how it did within the derivation data.

    Attributes
    ----------
    model
        The `RiskModel`. Its `predict` takes a table.
    held_out
        By method: the cross-validated `auc` with an approximate interval, its `difference` from the
        forest's, and the calibration `slope` and `brier` score.
    tuning
        Each setting's cross-validated AUC, and which was `chosen`.
    out_of_bag
        Each derivation row's `truth`, with its `probability` and `band` from the trees that did not see it.
    out_of_bag_auc
        The AUC of those probabilities.
    bands
        Each band's predictive value and likelihood ratio, out of bag.
    inputs
        For each input: its `importance` (the mean size of what it adds to a probability), the share
        `missing`, its median, and whether it is `required`.
    no_results
        The rows that were left out, by reason.
    """

    report: ClassVar[str] = "risk_fit.fit_report"
    model: RiskModel
    held_out: pd.DataFrame
    tuning: pd.DataFrame
    out_of_bag: pd.DataFrame
    out_of_bag_auc: float
    bands: pd.DataFrame
    inputs: pd.DataFrame
    no_results: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        return self.held_out[["auc", "ci_low", "ci_high", "slope", "brier"]]

    @property
    def finding(self) -> str:
        forest, truth = self.held_out.iloc[0], self.out_of_bag["truth"]
        return (
            f"A calibrated forest on {len(self.model.features)} inputs predicts {self.model.outcome} with a "
            f"held-out AUC of {forest.auc:.3f} (approximate 95% CI {forest.ci_low:.3f} to "
            f"{forest.ci_high:.3f}; {truth.sum():,} cases among {len(truth):,}). It has yet to be validated "
            "on other patients."
        )


def fit_risk_score(
    table: TableLike,
    outcome: str = "sepsis",
    features: Sequence[str] | None = None,
    *,
    case: Levels | None = None,
    control: Levels | None = None,
    required: Sequence[str] | None = None,
    patient: str | None = None,
    trees: int = 500,
    rules: Sequence[str] = ("entropy", "extra", "gini"),
    imputations: Sequence[str] = IMPUTATIONS,
    folds: int = 5,
    repeats: int = 3,
    quantiles: Sequence[float] = QUANTILES,
    cutoffs: Sequence[float] | None = None,
    compare: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> RiskFit:
    """Derive a calibrated risk score with four bands, by the method of the Sepsis ImmunoScore.

    Repeated cross-validation tunes a random forest and the imputation of missing inputs. The forest
    is calibrated and cut into bands on its out-of-bag predictions. The score is for research: it is
    not that device, and not for clinical use.

    Parameters
    ----------
    table
        A row for each patient or encounter: a table, its path, or the result of `extract_risk_features`.
        Rows with a reason in a `no_result` column, or without an outcome, are left out and counted.
    outcome
        The column to predict.
    features
        The columns to predict it from: numbers, or text of two levels. By default, those named as the
        paper's 22 inputs. No other column is taken unasked, since it may give the outcome away.
    case
        The level or levels that are cases. It may be left out when the outcome is 1 or 0, yes or no, or
        true or false.
    control
        The level or levels that are controls. Needed when more than one other level remains.
    required
        Inputs without which a patient gets no result. By default, those of the paper's required inputs
        that every derivation row has.
    patient
        The column of patient ids, if it has no usual name, such as patient or subject_id. A
        patient's rows, and copies of a row, stay together in folds and in each tree's sample.
    trees
        The size of the forest. Each forest that is grown for tuning has a fifth as many, and at least 25.
    rules
        The split rules to try: "entropy", "extra" (extremely randomised trees) and "gini".
    imputations
        The ways to fill missing inputs to try: "bagged" (trees, as in the paper) and "median". A median
        lets the forest see that a test was not ordered, which can itself predict.
    folds
        The folds of the cross-validation.
    repeats
        How often the cross-validation is repeated.
    quantiles
        The shares of derivation patients below each cut between bands. The default gives bands of the
        sizes in the paper's external validation.
    cutoffs
        Probabilities at which to cut the bands instead.
    compare
        Cross-validate logistic regression and gradient boosting on the same folds.
    seed
        The same seed gives the same model, whatever `jobs` is.
    jobs
        How many threads to use. By default, every core.
    scheduler
        The address of a Dask scheduler to send the work to.

    Returns
    -------
    RiskFit
        With `model`, `held_out`, `tuning`, `bands` and `inputs`.
    """
    rules, imputations = as_levels(rules), as_levels(imputations)
    for argument, given, choices in (("rules", rules, RULES), ("imputations", imputations, IMPUTATIONS)):
        for choice in given or [None]:
            check_choice(argument, choice, choices)
    check_range("trees", trees, FEWEST_TREES, MOST_TREES)
    check_range("folds", folds, 2, 20)
    check_range("repeats", repeats, 1, 100)
    check_cuts(*(("quantiles", quantiles) if cutoffs is None else ("cutoffs", cutoffs)), shares=True)
    data = derivation_of(table, outcome, features, case, control, required, patient)
    design, needed = data.design, max(_FEWEST_PATIENTS, 2 * folds)
    if min(sizes := class_sizes(design.truth, design.patient)) < needed:
        raise InputError(
            f"{data.name} has {sizes[0]} cases and {sizes[1]} controls with a result, counting each patient "
            f"once. A fit in {folds} folds needs {needed} of each, and a useful score needs hundreds."
        )
    grid, few = Grid.of(imputations, rules, data.x), max(FEWEST_TREES, trees // _TUNING_SHARE)
    with workers(jobs, scheduler):
        tuned = tune(
            data.x, design, grid, trees=few, folds=folds, repeats=repeats, compare=compare, seed=seed
        )
        model, probability = _final_model(data, tuned.settings.query("chosen").iloc[0], trees, seed)
    cuts = np.quantile(probability, quantiles) if cutoffs is None else cutoffs
    cases, controls = (tuple(map(str, as_levels(side))) for side in (case, control))
    model = replace(model, cutoffs=tuple(map(float, cuts)), case=cases, control=controls)
    band = assign_bands(probability, model.cutoffs)
    run = Run.of(
        {data.name: data.table},
        seed=seed,
        outcome=outcome,
        case=as_levels(case),
        control=as_levels(control),
        features=data.features,
        required=data.required,
        patient=patient,
        trees=trees,
        tuning_trees=few,
        rules=grid.rules,
        imputations=grid.imputations,
        folds=folds,
        repeats=repeats,
        quantiles=tuple(quantiles) if cutoffs is None else None,
        cutoffs=None if cutoffs is None else tuple(cutoffs),
        compare=compare,
    )
    rows = {"truth": design.truth, "probability": probability, "band": band}
    return RiskFit(
        model=model,
        held_out=tuned.held_out,
        tuning=tuned.settings,
        out_of_bag=pd.DataFrame(rows, data.table.index[data.reasons == ""]),
        out_of_bag_auc=auc(design.truth, probability),
        bands=band_table(design.truth, band, design.patient),
        inputs=_inputs(model, data, seed),
        no_results=count_reasons(data.reasons),
        notes=(*data.notes, *_cautions(model, data, tuned.held_out), NOTICE),
        run=run,
    )


def _final_model(data: Derivation, setting: pd.Series, trees: int, seed: int) -> tuple[RiskModel, np.ndarray]:
    """The model, as yet without its bands and levels, and its calibrated out-of-bag predictions."""
    needed = np.full(len(data.features), setting.imputation == "bagged")
    imputer, truth = fit_imputer(data.x, seed, needed), data.design.truth
    filled = imputer.fill(data.x)
    binned = Binned.of(filled, ~np.isnan(data.x))
    rule, tries, size = str(setting.rule), int(setting.tries), int(setting.node_size)

    def grow(first: int) -> tuple[Forest, np.ndarray]:
        rng = np.random.default_rng([seed, trees, first])
        counts = bootstrap(data.design.patient, truth, min(_TREES_IN_A_TASK, trees - first), rng)
        return grow_forest(binned, truth, counts, rng, rule=rule, tries=tries, node_size=size), counts == 0

    forests, unseen = zip(*map_tasks(grow, range(0, trees, _TREES_IN_A_TASK), label="Growing"), strict=True)
    forest = Forest.join(forests)
    forest = replace(forest, value=shortened(forest.value))
    vote = forest.predict_by_size(filled, [0], np.vstack(unseen))[:, 0]
    model = RiskModel(
        outcome=data.outcome,
        case=(),
        control=(),
        features=data.features,
        required=data.required,
        levels=data.levels,
        ranges=np.column_stack([np.nanmin(data.x, axis=0), np.nanmax(data.x, axis=0)]),
        imputer=imputer,
        forest=forest,
        calibrator=Calibrator.fit(truth, vote),
        cutoffs=(0.5,),
        prevalence=float(truth.mean()),
        fingerprints=np.unique(row_checksums(data.x[data.copies >= 0])),
        derived_on=() if data.name == "The table" else (data.name,),
    )
    return model, model.calibrator(vote)


def _inputs(model: RiskModel, data: Derivation, seed: int) -> pd.DataFrame:
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(data.reasons == ""))[:_ROWS_FOR_IMPORTANCE]
    columns = {
        "importance": model.explain(data.table.iloc[rows]).iloc[:, 1:].abs().mean().to_numpy(),
        "missing": np.isnan(data.x).mean(axis=0),
        "median": model.imputer.medians,
        "required": [name in model.required for name in model.features],
    }
    inputs = pd.DataFrame(columns, pd.Index(model.features, name="input"))
    return inputs.sort_values("importance", ascending=False, kind="stable")


def _cautions(model: RiskModel, data: Derivation, held_out: pd.DataFrame) -> list[str]:
    truth, cautions = data.design.truth, []
    if model.calibrator.slope <= FLATTEST or not held_out["ci_low"].iloc[0] > 0.5:
        cautions.append("The score was not shown to do better than chance, so its bands mean little.")
    if min(truth.sum(), (~truth).sum()) < _CASES_FOR_AN_INPUT * len(model.features):
        cautions.append(
            f"The smaller class has under {_CASES_FOR_AN_INPUT} rows for each input, so expect the score and "
            "its cut-offs to change with more data."
        )
    alone = [auc(truth[~np.isnan(column)], column[~np.isnan(column)]) for column in data.x.T]
    if telling := [name for name, area in zip(model.features, alone, strict=True) if abs(area - 0.5) > 0.48]:
        cautions.append(
            f"{listing(telling)} alone all but separates the classes. Check that it was known at the index "
            "time, and is no part of the outcome."
        )
    return cautions
