"""Further held-out estimates with several cohorts, from the genes that each fold chose."""

from dataclasses import replace

import numpy as np

from pysepsis.maxlogistic.dataset import Dataset
from pysepsis.maxlogistic.model import FEWEST_REFERENCE_SAMPLES
from pysepsis.maxlogistic.refit import narrowed, out_of_fold, refitted
from pysepsis.maxlogistic.sites import Shift
from pysepsis.maxlogistic.tuning import Nested, Study
from pysepsis.stats.validation import make_splits


def portable_scores(study: Study, nested: Nested) -> np.ndarray:
    """Out-of-fold scores from shared coefficients, centred as at a site that the model knows."""
    score, everyone = np.empty(len(nested.score)), np.arange(len(nested.score))
    for fold in nested.folds:
        panel = refitted(study, fold.panel, shared=True, rows=np.setdiff1d(everyone, fold.test))
        score[fold.test] = study.score([panel], fold.test, labelled=True)[0]
    return score


def refitted_scores(study: Study, nested: Nested, seed: int) -> np.ndarray:
    """The paper's variant: the other cohorts' genes, with coefficients cross-validated in this one."""
    score = np.empty(len(nested.score))
    for fold in nested.folds:
        for code in np.unique(study.design.cohort[fold.test]):
            rows = np.flatnonzero(study.design.cohort == code)
            score[rows] = out_of_fold(*narrowed(study, fold.panel, rows), seed)
    return score


def anchored_scores(data: Dataset, nested: Nested, seed: int) -> np.ndarray:
    """Scores of each cohort left out, given a reference of its controls that omits the patient scored.

    They are NaN in a cohort with too few controls.
    """
    score = np.full(len(nested.score), np.nan)
    for fold in nested.folds:
        left_out = np.unique(data.design.cohort[fold.test])
        model = data.model(fold.panel, np.setdiff1d(np.arange(len(data.names)), left_out).tolist())
        for rows in map(data.rows, left_out):
            design, values = data.design.subset(rows), data.table(fold.panel.genes, rows)
            splits = make_splits(replace(design, cohort=np.zeros_like(rows)), folds=10, seed=seed)
            references = [split.train[~split.design.truth] for split in splits]
            if min(map(len, references)) < FEWEST_REFERENCE_SAMPLES:
                continue
            for split, reference in zip(splits, references, strict=True):
                shift = Shift.matching(values.to_numpy()[reference], model.controls)
                score[rows[split.test]] = model._factor_scores(values.iloc[split.test], shift).max(axis=1)
    return score
