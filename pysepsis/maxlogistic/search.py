"""Search a genome for the best factors of each size.

A floating beam search keeps the few best models for each number of genes and of factors. Every
model that enters a beam is expanded once: one product with all genes finds those that follow its
residuals, score tests rank them, and the best additions, removals and transfers are fitted. A
removal can improve a smaller size, which is then grown again, so that early choices are undone.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pysepsis.maxlogistic.beams import Bounds, Models, Round, advance
from pysepsis.maxlogistic.moves import Problem
from pysepsis.maxlogistic.ranking import shortlist
from pysepsis.maxlogistic.sketch import Screen

_SHORTLIST = 24


@dataclass(frozen=True)
class Limits:
    """How large a model may grow, which genes it must hold, and how widely to look."""

    max_genes: int
    max_factors: int
    max_factor_genes: int
    forced: tuple[int, ...] = ()
    beam: int = 2

    @property
    def fewest_factors(self) -> int:
        """How many factors it takes to hold the forced genes."""
        return max(-(-len(self.forced) // self.max_factor_genes), 1)


class Candidate(NamedTuple):
    """A fitted model: its numbers of genes and factors, its terms, and their coefficients in each block."""

    size: tuple[int, int]
    terms: np.ndarray
    beta: np.ndarray


def search(
    problem: Problem, limits: Limits, each: int | None = None, screen: Screen | None = None
) -> list[Candidate]:
    """Return the models fitted within the limits, lowest loss first: all, or the best `each` of a size.

    A `screen` fills in the problem's genes as the search comes to them.
    """
    listed = screen.shortlist if screen else shortlist
    models = Models.empty(512, (limits.max_genes + 2) * limits.max_factors, len(problem.bounds) - 1)
    beams = np.full((limits.max_genes + 2, limits.max_factors + 1, limits.beam), -1)
    bounds = Bounds(limits.max_factor_genes, np.array(limits.forced, np.int64), limits.beam)
    factors = limits.fewest_factors
    start = [(k % factors, gene) for k, gene in enumerate([len(problem.z) - 1] * factors + [*limits.forced])]
    models.terms[0, : len(start)], models.shape[0] = start, (len(limits.forced), factors, len(start))
    models.beta[0] = 0
    work = Round.first(problem, beams, models.terms.shape[1], _SHORTLIST)
    count, parents, rows = advance(problem, bounds, models, beams, work, 0, 0, np.empty((0, 0), np.int64))
    for _ in range(3 * limits.max_genes):
        if not parents:
            break
        models = models.with_room(count, parents * (limits.max_factors + 1) * (limits.beam + 2))
        offered = listed(problem, work.pull[:rows], _SHORTLIST)
        count, parents, rows = advance(problem, bounds, models, beams, work, count, parents, offered)
    found, taken, shapes = [], Counter[tuple[int, int]](), models.shape[:count].tolist()
    for model in models.loss[:count].argsort(kind="stable").tolist():
        genes, factors, size = shapes[model]
        if 0 < genes <= limits.max_genes and taken[genes, factors] != each:
            taken[genes, factors] += 1
            found.append(
                Candidate((genes, factors), models.terms[model, :size], models.beta[model, :, :size])
            )
    return found
