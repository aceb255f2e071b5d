"""Nested gene selection beside nested cv.glmnet, each on one thread."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Measurement, best_time, r_time
from lasso_accuracy import infection, infection_cohort

from pysepsis.lasso.estimator import LassoClassifier
from pysepsis.parallel import map_tasks
from pysepsis.workflows.lasso import select_genes

_SETUP = """library(glmnet); set.seed(1); y <- scan(args[2], quiet = TRUE)
x <- matrix(readBin(args[1], "double", 1e8), length(y))
fit <- function(f, rows, ...) f(x[rows, ], y[rows], family = "multinomial",
  type.multinomial = "grouped", ...)"""
_NESTED = """fold <- order(order(y, runif(length(y)))) %% 5
for (k in 0:4) predict(fit(cv.glmnet, fold != k), x[fold == k, ], s = "lambda.min")
fit(cv.glmnet, TRUE)"""


def _glmnet(values: np.ndarray, truth: np.ndarray, job: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        values.T.tofile(Path(folder, "x"))
        np.savetxt(Path(folder, "y"), truth)
        return r_time(_SETUP, job, Path(folder, "x"), Path(folder, "y"))


def _tuned(count: int, genes: int, folds: int) -> Measurement:
    values, truth = _simulated(count, genes)
    # As a task, the fit keeps to one thread.
    ours = best_time(lambda: map_tasks(lambda x: LassoClassifier(inner_folds=folds).fit(x, truth), [values]))
    theirs = _glmnet(values, truth, f"fit(cv.glmnet, TRUE, nfolds = {folds})")
    return Measurement(f"Lasso tuned in {folds} folds", f"{count:,} × {genes:,}", ours, "cv.glmnet", theirs)


def measurements() -> Iterator[Measurement]:
    cohort, samples = infection_cohort(), infection()
    ours = best_time(
        lambda: select_genes(cohort, "infection", repeats=1, compare=False, enrich=False, jobs=1)
    )
    theirs = _glmnet(samples.values, samples.design.truth, _NESTED)
    yield Measurement("Nested lasso, 5 × 10 folds and the final fit", "67 × 9,059", ours, "cv.glmnet", theirs)
    yield _tuned(94, 60_000, 10)
    yield _tuned(940, 22_277, 5)


def _simulated(count: int, genes: int) -> tuple[np.ndarray, np.ndarray]:
    rng, truth = np.random.default_rng(0), np.arange(count) % 3
    values = rng.normal(size=(count, genes)) + rng.normal(size=(count, 10)) @ rng.normal(0, 0.3, (10, genes))
    values[:, :30] += 0.6 * (truth[:, None] == np.arange(30) % 3)
    return values, truth
