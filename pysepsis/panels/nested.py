"""A search run on every sample, and again without each fold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pysepsis.errors import InputError
from pysepsis.genes.symbols import match_genes
from pysepsis.panels import search
from pysepsis.panels.engine import Engine
from pysepsis.panels.meta import effects_by_unit
from pysepsis.panels.pool import Pool, found_pool
from pysepsis.panels.samples import Samples
from pysepsis.parallel import map_tasks
from pysepsis.signatures.signature import Signature
from pysepsis.stats.auc import auc
from pysepsis.stats.validation import Split, make_splits

FOLDS = 5
_LARGEST_BACKWARD = 500
# For each size that a search reached, the panel and its weighted mean AUC. The last is its answer.
type Path = list[tuple[Signature, float]]


@dataclass(frozen=True)
class Plan:
    """A search's settings, as in `search_panels`. `genes` are those that every cohort can score."""

    method: str
    genes: list[str]
    pool: Pool | None
    pool_size: int
    formula: str
    mean: str
    keep: tuple[str, ...]
    size: int
    min_gain: float

    def paths(self, samples: Samples, used: np.ndarray, effects: np.ndarray | None = None) -> list[Path]:
        """One search for each row of `used`, which marks the cohorts that count."""
        if self.pool is None:
            signs = found_pool(samples, self.genes, self.pool_size, fill=True, effects=effects).signs
        else:
            signs = {gene: self.pool.signs[gene] for gene in self.genes}
        if self.method == "backward" and len(signs) > _LARGEST_BACKWARD:
            raise InputError(
                f"The pool has {len(signs):,} genes, and a backward search takes at most {_LARGEST_BACKWARD}."
            )
        engine = Engine(samples, list(signs), list(signs.values()), self.formula, self.mean)
        kept = sorted({engine.genes.index(gene) for gene in match_genes(self.keep, signs).values()})
        sizes = used * np.bincount(samples.design.cohort)
        weights = sizes / sizes.sum(axis=1, keepdims=True)
        if self.method == "exhaustive":
            found = search.exhaustive(engine, weights, kept, self.size, self.min_gain)
        else:
            greedy = search.forward if self.method == "forward" else search.backward
            found = map_tasks(lambda row: greedy(engine, row, kept, self.size, self.min_gain), weights)
        return [[(engine.signature(panel, "panel"), value) for panel, value in path] for path in found]


@dataclass(frozen=True, eq=False)
class Nested:
    """The `whole` search, and that of each split."""

    samples: Samples
    by_cohort: bool
    whole: Path
    splits: list[Split]
    folds: list[Path]

    @classmethod
    def run(cls, plan: Plan, samples: Samples, seed: int) -> Nested:
        design = samples.design
        by_cohort = len(samples.units) > 1
        splits = make_splits(design, folds="cohort" if by_cohort else FOLDS, seed=seed)
        trainings = [np.arange(len(design.truth)), *(split.train for split in splits)]
        if by_cohort and plan.pool is not None:
            # With a fixed pool, leaving a cohort out is giving it no weight: one scoring serves every fold.
            used = [np.isin(np.arange(len(samples.cohorts)), design.cohort[rows]) for rows in trainings]
            whole, *folds = plan.paths(samples, np.array(used))
        else:
            # A cohort's effect sizes rest on its own labels alone, so the folds can share them.
            effects = effects_by_unit(samples, plan.genes) if by_cohort else None

            def path(rows: np.ndarray) -> Path:
                units = np.isin(np.unique(design.unit), design.unit[rows])
                own = None if effects is None else effects[..., units]
                return plan.paths(samples.subset(rows), np.ones((1, 1)), own)[0]

            whole, *folds = map_tasks(path, trainings, label="Searching")
        return cls(samples, by_cohort, whole, splits, folds)

    def held_out(self) -> np.ndarray:
        """Each sample's score by the panel that was chosen without it."""
        return self._scores([path[-1][0] for path in self.folds])

    def by_size(self) -> pd.DataFrame:
        """A fold whose search stopped short of a size counts with its nearest panel."""
        rows, truth = [], self.samples.design.truth
        for signature, value in self.whole:
            size = len(signature.genes)
            nearest = [min(path, key=lambda step: abs(len(step[0].genes) - size))[0] for path in self.folds]
            score = self._scores(nearest)
            held_out = sum(len(own) * auc(truth[own], score[own]) for own in self.samples.rows) / len(score)
            rows.append((size, value, held_out, " ".join(signature.genes)))
        return pd.DataFrame(rows, columns=["n_genes", "apparent_auc", "held_out_auc", "genes"])

    def by_fold(self) -> pd.DataFrame:
        names, cohort = np.array(self.samples.names), self.samples.design.cohort
        rows = [
            (
                " + ".join(names[np.unique(cohort[split.test])]) if self.by_cohort else f"fold {number}",
                " ".join(path[-1][0].genes),
            )
            for number, (split, path) in enumerate(zip(self.splits, self.folds, strict=True), 1)
        ]
        return pd.DataFrame(rows, columns=["left_out", "genes"])

    @cached_property
    def _log2(self) -> dict[str, np.ndarray]:
        genes = list({gene for path in self.folds for signature, _ in path for gene in signature.genes})
        return dict(zip(genes, self.samples.usable(genes, False), strict=True))

    def _scores(self, signatures: list[Signature]) -> np.ndarray:
        scores, cohort = np.empty(len(self.samples.design.truth)), self.samples.design.cohort
        for split, signature in zip(self.splits, signatures, strict=True):
            score = signature.evaluate(self._log2)
            # Folds of one cohort are ranked together, so their panels must be on one scale.
            for code in np.intersect1d(cohort[split.train], cohort[split.test]):
                known = score[split.train[cohort[split.train] == code]]
                score[cohort == code] = (score[cohort == code] - known.mean()) / (known.std() or 1)
            scores[split.test] = score[split.test]
        return scores
