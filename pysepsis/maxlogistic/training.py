"""From one set of training samples to the best panel of each size."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pysepsis.maxlogistic.guide import Guide, build_guide
from pysepsis.maxlogistic.moves import Problem, fit_terms
from pysepsis.maxlogistic.recipe import Recipe
from pysepsis.maxlogistic.scaling import Scaled, sample_weights, temper
from pysepsis.maxlogistic.search import Candidate, search
from pysepsis.maxlogistic.sites import geometric_mean
from pysepsis.maxlogistic.sketch import Screen, Sketch
from pysepsis.stats.auc import roc_points
from pysepsis.stats.validation import Design

# A direct search fits the labels from all genes, and a screened one from those with a clear effect of
# their own. A guided one follows a ridge score of the latter.
SEARCHES = ("direct", "screened", "guided")
# The fit is carried to the true maximum in steps, since Newton's method stalls at its corners.
_SHARPNESS = (1.0, 4.0, 16.0)
_TOLERANCE = 1e-4
_CONTENDERS = 5


class Cell(NamedTuple):
    """A budget of genes and factors, and the kind of search that spends it."""

    genes: int
    factors: int
    search: str


class Panel(NamedTuple):
    """Fitted factors on z-scores, and each training cohort's centres and spreads of the genes.

    A term is (factor, place in `genes`), with the place after the last for an intercept. `beta`
    has one row, or one for each cohort.
    """

    genes: np.ndarray
    terms: np.ndarray
    beta: np.ndarray
    centre: np.ndarray
    spread: np.ndarray

    @property
    def size(self) -> tuple[int, int]:
        return len(self.genes), int(self.terms[:, 0].max()) + 1

    @property
    def matrix(self) -> np.ndarray:
        """Coefficients by row of `beta`, factor and gene; the intercepts come last."""
        genes, factors = self.size
        matrix = np.zeros((len(self.beta), factors, genes + 1))
        matrix[:, self.terms[:, 0], self.terms[:, 1]] = self.beta
        return matrix

    def moved(self, centre: np.ndarray, spread: np.ndarray) -> Panel:
        """The panel for cohorts with these centres and SDs of its genes. The SDs set one gain for each."""
        common = geometric_mean(self.spread, axis=0)
        return self._replace(centre=centre, spread=np.outer(geometric_mean(spread / common, axis=1), common))

    def score(self, values: np.ndarray, cohort: np.ndarray) -> np.ndarray:
        """The largest factor of each sample, from the panel's genes × samples and their cohorts."""
        return self.factor_scores(values, cohort).max(axis=1)

    def factor_scores(self, values: np.ndarray, cohort: np.ndarray) -> np.ndarray:
        z = (values.T - self.centre[cohort]) / self.spread[cohort]
        matrix = self.matrix[cohort if len(self.beta) > 1 else np.zeros_like(cohort)]
        return np.vecdot(matrix[..., :-1], np.where(np.isnan(z), 0, z)[:, None]) + matrix[..., -1]


class Training:
    """The samples `rows` of genes × samples `values`, standardised. `design` covers those rows alone.

    The samples of a cohort stand together, in the order of the cohorts' codes.
    """

    def __init__(
        self,
        values: np.ndarray,
        rows: np.ndarray,
        design: Design,
        recipe: Recipe,
        cohorts: int,
        sketch: Sketch | None,
    ) -> None:
        self.values, self.rows, self.design, self.recipe = values, rows, design, recipe
        weight = sample_weights(design, recipe.balanced)
        bounds = design.cohort.searchsorted(np.arange(cohorts + 1))
        self._scaled = Scaled.of(values, rows, weight, bounds)
        self._screen = sketch and Screen(sketch, self._scaled)
        self._forced = self._scaled.places(np.array(recipe.limits.forced, int))
        tempered, self.worth = temper(weight, design.cohort)
        self.separate = Problem(self._scaled.z, design.truth.astype(float), weight, bounds, recipe.penalty)
        self.pooled = self.separate._replace(weight=tempered, bounds=bounds[[0, -1]])

    def path(self) -> dict[Cell, Panel]:
        """The best panel within each budget."""
        limits, path = self.recipe.limits, {}
        for kind in SEARCHES if self.recipe.selection == "cv" else SEARCHES[:1]:
            ranked, panels = self.candidates(kind, each=1), {}
            for genes in range(max(len(limits.forced), 1), limits.max_genes + 1):
                most = limits.fewest_factors if kind == "guided" else min(genes, limits.max_factors)
                for factors in range(limits.fewest_factors, most + 1):
                    best = next(c for c in ranked if c.size[0] <= genes and c.size[1] <= factors)
                    if id(best) not in panels:
                        panels[id(best)] = self.finish(best, kind)
                    path[Cell(genes, factors, kind)] = panels[id(best)]
        return path

    def candidates(self, kind: str, each: int | None = None) -> list[Candidate]:
        """What that kind of search fitted, best first: all, or at least the best `each` of a size."""
        limits, problem = self.recipe.limits, self.pooled if self.recipe.pooled else self.separate
        forced, screen = (
            (self._forced, self._screen) if kind == "direct" else (range(len(self._forced)), None)
        )
        limits = replace(limits, forced=tuple(forced))
        if kind == "screened":
            problem = problem._replace(z=problem.z[self._guide.rows])
        if kind == "guided":
            limits, problem = replace(limits, max_factors=limits.fewest_factors), self._guide.problem
        if self.recipe.selection != "paper":
            return search(problem, limits, each, screen)
        contenders = search(problem, limits, _CONTENDERS, screen)
        return sorted(contenders, key=lambda c: (self.errors(self.finish(c, kind, shared=False)), c.size))

    @cached_property
    def _guide(self) -> Guide:
        return build_guide(
            self.pooled, self._scaled, self._screen, self._forced, self.worth, self.recipe.log2
        )

    def finish(self, candidate: Candidate, kind: str, shared: bool | None = None) -> Panel:
        """The candidate with its final coefficients."""
        shared = self.recipe.shared if shared is None else shared
        terms, beta, places = candidate.terms.copy(), candidate.beta, candidate.terms[:, 1]
        if kind == "guided":
            beta = beta * self._guide.gain[places]
        used = self._scaled.genes[places if kind == "direct" else self._guide.rows[places]]
        genes = np.array(sorted(set(used.tolist())))
        terms[:, 1] = genes.searchsorted(used)
        stretch = kind == "guided" and shared and candidate.size[1] == 1
        return self._fit(genes[:-1], terms, beta, shared, stretch)

    def refit(self, start: Panel, shared: bool) -> Panel:
        """The same terms, fitted to these samples from the coefficients of `start`."""
        return self._fit(start.genes, start.terms, start.beta, shared)

    def score(self, panel: Panel) -> np.ndarray:
        """The training samples' own scores."""
        return panel.score(self.values[np.ix_(panel.genes, self.rows)], self.design.cohort)

    def errors(self, panel: Panel) -> int:
        return int(np.count_nonzero((self.score(panel) > 0) != self.design.truth))

    def _fit(
        self, genes: np.ndarray, terms: np.ndarray, start: np.ndarray, shared: bool, stretch: bool = False
    ) -> Panel:
        scaled, problem = self._scaled, self.pooled if shared else self.separate
        places, blocks = scaled.places(genes), len(problem.bounds) - 1
        problem = problem._replace(z=scaled.z[[*places.tolist(), -1]])
        start = start if len(start) == blocks else np.tile(start.mean(axis=0), (blocks, 1))
        beta = (_stretch if stretch else _polish)(problem, terms, start)
        panel = Panel(genes, terms, beta, scaled.centre[:, places], scaled.spread[:, places])
        return self._fewest_errors(panel, problem.bounds) if self.recipe.selection == "paper" else panel

    def _fewest_errors(self, panel: Panel, bounds: np.ndarray) -> Panel:
        """Move each block's intercepts to the nearest cut-off that misclassifies fewest samples."""
        score, beta = self.score(panel), panel.beta.copy()
        for own, start, stop in zip(beta, bounds[:-1], bounds[1:], strict=True):
            truth = self.design.truth[start:stop]
            if truth.all() or not truth.any():
                continue
            curve = roc_points(truth, score[start:stop])
            right = (curve.sensitivity * truth.sum() + curve.specificity * (~truth).sum()).round()
            right[~np.isfinite(curve.threshold)] = 0
            if right.max() > np.count_nonzero((score[start:stop] > 0) == truth):
                own[panel.terms[:, 1] == len(panel.genes)] -= min(
                    curve.threshold[right == right.max()], key=abs
                )
        return panel._replace(beta=beta)


def _stretch(problem: Problem, terms: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Keep a single factor's direction, and fit its length and intercept to the labels."""
    slopes = np.zeros(len(problem.z))
    slopes[terms[:, 1]] = start[0]
    slopes = slopes[:-1] / max(float(np.linalg.norm(slopes[:-1])), 1e-12)
    z = np.ones((2, len(problem.target)), np.float32)
    z[0] = slopes @ problem.z[:-1]
    ((length, intercept),) = _polish(problem._replace(z=z), np.array([[0, 0], [0, 1]]), np.zeros((1, 2)))
    return np.append(length * slopes, intercept)[None, terms[:, 1]]


def _polish(problem: Problem, terms: np.ndarray, start: np.ndarray) -> np.ndarray:
    beta, factors = start.copy(), terms[:, 0].max() + 1
    for sharpness in _SHARPNESS if factors > 1 else _SHARPNESS[:1]:
        fit_terms(problem, terms, beta, sharpness, _TOLERANCE, problem.room(len(terms)))
    return beta
