"""Choose a panel's size by cross-validation, and cross-validate that choice.

The inner folds of an outer fold are the other outer folds. The search that leaves out folds i and
j then serves the tuning of both, and the outer searches serve the tuning of the final panel: five
folds take 16 searches, and not 36.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit, stdtrit

from pysepsis.maxlogistic.recipe import Recipe
from pysepsis.maxlogistic.scaling import moments, sample_weights, temper
from pysepsis.maxlogistic.sketch import Sketch, sketch_of
from pysepsis.maxlogistic.training import Cell, Panel, Training
from pysepsis.parallel import map_tasks
from pysepsis.stats.auc import class_sizes
from pysepsis.stats.validation import Design, make_splits

# In each class: one to test, one to tune on and one to train on.
FEWEST_PATIENTS = 3
MOST_FOLDS = 20
# What a gene or a factor must take off the Brier score to be worth having.
_PRICE = 0.001
_CONFIDENCE = 0.95


class Fit(NamedTuple):
    """The best panel within each budget, and their scores (budgets × samples) of those left out, `test`."""

    path: dict[Cell, Panel]
    test: np.ndarray
    scores: np.ndarray


class Fold(NamedTuple):
    """The samples left out, and what the rest chose."""

    test: np.ndarray
    cell: Cell
    path: dict[Cell, Panel]

    @property
    def panel(self) -> Panel:
        return self.path[self.cell]


class Nested(NamedTuple):
    """The choice on all samples, the outer folds, and each sample's score from the fold that left it out."""

    cell: Cell
    path: dict[Cell, Panel]
    folds: list[Fold]
    score: np.ndarray

    @property
    def panel(self) -> Panel:
        return self.path[self.cell]


@dataclass(frozen=True, eq=False)
class Study:
    """Genes × samples, their design, and how to search and split them."""

    values: np.ndarray
    design: Design
    recipe: Recipe
    folds: int | Literal["cohort"]
    sketch: Sketch | None = None

    def __post_init__(self) -> None:
        # As a field, the sketch passes to each shuffle's copy of the study.
        object.__setattr__(self, "sketch", self.sketch or sketch_of(self.values, self.design.cohort))

    def training(self, rows: np.ndarray | None = None) -> Training:
        rows = np.arange(len(self.design.truth)) if rows is None else rows
        cohorts = int(self.design.cohort.max()) + 1
        return Training(self.values, rows, self.design.subset(rows), self.recipe, cohorts, self.sketch)

    def tune(self, seed: int) -> Panel:
        """The panel on all samples, of the size that cross-validation prefers."""
        if self.recipe.selection != "cv":
            training = self.training()
            return training.finish(training.candidates("direct", each=1)[0], "direct")
        tests = self._tests(seed)
        whole, *fits = map_tasks(self._fit, [np.empty(0, int), *tests])
        return whole.path[self._choose(list(whole.path), tests, fits)]

    def nest(self, seed: int, label: str = "") -> Nested:
        """As `tune`, which is also repeated without each fold."""
        tests = self._tests(seed)
        tuned = self.recipe.selection == "cv"
        pairs = list(combinations(range(len(tests)), 2)) if tuned else []
        left_out = [np.empty(0, int), *tests, *(np.union1d(tests[i], tests[j]) for i, j in pairs)]
        whole, *fits = map_tasks(self._fit, left_out, label=label)
        cells, outer = list(whole.path), fits[: len(tests)]
        inner = dict(zip(map(frozenset, pairs), fits[len(tests) :], strict=True))
        folds, score = [], np.empty(len(self.design.truth))
        for i, test in enumerate(tests):
            others = [j for j in range(len(tests)) if j != i and tuned]
            cell = self._choose(cells, [tests[j] for j in others], [inner[frozenset((i, j))] for j in others])
            folds.append(Fold(test, cell, outer[i].path))
            score[test] = self.score([folds[-1].panel], test)[0]
        return Nested(self._choose(cells, tests, outer), whole.path, folds, score)

    def score(self, panels: list[Panel], test: np.ndarray, labelled: bool = False) -> np.ndarray:
        """Panels × samples left out. A cohort left out is centred on itself, by class if `labelled`."""
        cohort, order = self.design.cohort[test], list(map(id, panels))
        # Many budgets share one panel.
        distinct = dict(zip(order, panels, strict=True))
        panels = list(distinct.values())
        if self.folds == "cohort":
            genes = np.unique(np.concatenate([panel.genes for panel in panels]))
            bounds = cohort.searchsorted(np.arange(len(panels[0].centre) + 1))
            weight = np.ones(len(test))
            if labelled:
                weight = sample_weights(self.design.subset(test), self.recipe.balanced)
            centre, spread = moments(self.values[genes], test, weight, bounds)
            places = [genes.searchsorted(panel.genes) for panel in panels]
            panels = [p.moved(centre[:, k], spread[:, k]) for p, k in zip(panels, places, strict=True)]
        scores = {
            key: panel.score(self.values[panel.genes[:, None], test], cohort)
            for key, panel in zip(distinct, panels, strict=True)
        }
        return np.array([scores[key] for key in order])

    def apparent(self, panel: Panel) -> np.ndarray:
        """Every sample's score from a panel that was fitted on them all."""
        return panel.score(self.values[panel.genes], self.design.cohort)

    def _tests(self, seed: int) -> list[np.ndarray]:
        return [split.test for split in make_splits(self.design, folds=self.folds, seed=seed)]

    def _fit(self, test: np.ndarray) -> Fit:
        """Search without `test`, and score it for tuning.

        A cohort that tunes is a training cohort, so its labels may balance its standardisation.
        """
        path = self.training(np.delete(np.arange(len(self.design.truth)), test)).path()
        return Fit(path, test, self.score(list(path.values()), test, labelled=True) if len(test) else test)

    def _choose(self, cells: list[Cell], tests: list[np.ndarray], fits: list[Fit]) -> Cell:
        """The budget that the scores of the samples left out prefer; without tuning, the largest."""
        if self.recipe.selection != "cv":
            return max(cells)
        design = self.design.subset(np.concatenate(tests))
        scores = np.hstack(
            [fit.scores[:, fit.test.searchsorted(test)] for fit, test in zip(fits, tests, strict=True)]
        )
        weight = temper(sample_weights(design, self.recipe.balanced), design.cohort)[0]
        units = [design.patient, design.cohort] if self.folds == "cohort" else [design.patient]
        codes = [np.unique(unit, return_inverse=True)[1] for unit in units]
        return choose_cell(cells, expit(scores), design.truth, weight / weight.sum(), codes)


def fold_count(design: Design, wanted: int) -> int:
    """No more folds than leave a case and a control in each."""
    return min(wanted, *class_sizes(design.truth, design.patient))


def choose_cell(
    cells: list[Cell], risks: np.ndarray, truth: np.ndarray, weight: np.ndarray, units: list[np.ndarray]
) -> Cell:
    """Choose by the Brier score of out-of-fold `risks` (cells × samples), with a price on size.

    The guided search varies less between samples, so it stands unless another is significantly
    better over each of `units`: patients, and cohorts if those were left out. That search then
    takes its fewest genes, and next its fewest factors, that are within a standard error of its best.
    """
    kinds = np.array([cell.search for cell in cells])
    guided, others = np.flatnonzero(kinds == "guided"), np.flatnonzero(kinds != "guided")
    losses = (risks - truth) ** 2
    # Guided panels all aim at one score, so what a smaller one loses is its distance from the
    # largest. That is free of the labels' noise.
    losses[guided] = losses[guided[-1]] + (risks[guided] - risks[guided[-1]]) ** 2
    brier = losses @ weight
    priced = brier + _PRICE * np.array([cell.genes + cell.factors for cell in cells])

    def error(first: int, second: int, unit: np.ndarray) -> float:
        deviation = (losses[first] - losses[second] - brier[first] + brier[second]) * weight
        totals = np.bincount(unit, deviation)
        return float(np.sqrt(totals @ totals * len(totals) / (len(totals) - 1)))

    steady, sharp = guided[priced[guided].argmin()], others[priced[others].argmin()]
    margin = max(stdtrit(unit.max(), _CONFIDENCE) * error(steady, sharp, unit) for unit in units)
    if priced[steady] - priced[sharp] <= margin:
        return cells[steady]
    family = np.flatnonzero(kinds == kinds[sharp])
    best = family[brier[family].argmin()]
    return next(
        cells[k] for k in family.tolist() if brier[k] - brier[best] <= error(k, best, units[0]) + _PRICE
    )
