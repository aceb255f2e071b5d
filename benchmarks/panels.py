"""Screening, searching, meta-analysis, co-normalisation and the substitution study, beside their peers.

A peer that loops is timed on part of the job, and its time scaled up.
"""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
from harness import Measurement, best_time, process_cost, r_time, reference_data
from scipy.stats import combine_pvalues, false_discovery_control, norm, rankdata, ttest_ind

from pysepsis import Cohort, read_cohort
from pysepsis.normalize.coconut import conormalize
from pysepsis.panels.meta import meta_analyze
from pysepsis.panels.screen import screen_panels
from pysepsis.panels.selection import search_panels
from pysepsis.signatures.catalogue import get_signature

POOL, METASCORE = get_signature("stanford82"), get_signature("sepsis_metascore")
PANELS, LOOPED = 100_000, 100
SCREEN = {"directions": POOL, "case": "sepsis", "allow_missing": True}
R_COHORTS = """
    library(pROC)
    panels <- as.matrix(read.table(args[1])); up <- readLines(args[2])
    cohorts <- lapply(args[-(1:2)], function(folder) {
      samples <- read.csv(file.path(folder, "samples.csv"))
      x <- as.matrix(read.csv(file.path(folder, "expression.csv.gz"), row.names = 1, check.names = FALSE))
      list(logs = log(x[, samples[[1]]]), case = samples$group == "sepsis")
    })
    curve <- function(cohort, genes) {
      genes <- intersect(genes, rownames(cohort$logs)); high <- genes %in% up
      side <- function(g) if (length(g)) exp(colMeans(cohort$logs[g, , drop = FALSE])) else 0
      score <- side(genes[high]) - sum(!high) / max(sum(high), 1) * side(genes[!high])
      roc(cases = score[cohort$case], controls = score[!cohort$case], direction = "<")
    }
"""
TEN_MILLION = """
import itertools, sys, pysepsis
from pysepsis.signatures.catalogue import get_signature
panels = itertools.islice(itertools.combinations(get_signature("stanford82").genes, 5), 10_000_000)
options = {"directions": "stanford82", "case": "sepsis", "allow_missing": True}
aucs = pysepsis.screen_panels(sys.argv[1:], panels, **options)
assert aucs.shape == (10_000_000, 12)
"""


def folders(split: str = "*") -> list[Path]:
    return sorted(reference_data().glob(f"sepsis_vs_sirs/{split}/*"))


def numpy_aucs(cohorts: list[Cohort], panels: np.ndarray) -> np.ndarray:
    """Each side's sum of logarithms as one matrix product, and ranks from SciPy."""
    members = np.zeros((len(panels), len(POOL.genes)))
    np.put_along_axis(members, panels, 1, axis=1)
    is_up, aucs = np.isin(POOL.genes, POOL.up), []
    for cohort in cohorts:
        logs = np.log(cohort.expression.reindex(columns=POOL.genes).to_numpy().T)
        means, counts = [], []
        for side in (is_up, ~is_up):
            rows = side & ~np.isnan(logs[:, 0])
            counts.append(members[:, rows].sum(axis=1, keepdims=True))
            means.append(np.exp(members[:, rows] @ logs[rows] / counts[-1].clip(1)) * (counts[-1] > 0))
        is_case = (cohort.samples["group"] == "sepsis").to_numpy()
        ranks = rankdata(means[0] - counts[1] / counts[0].clip(1) * means[1], axis=1)
        m, n = is_case.sum(), (~is_case).sum()
        aucs.append((ranks[:, is_case].sum(axis=1) - m * (m + 1) / 2) / (m * n))
    return np.column_stack(aucs)


def screening() -> Iterator[Measurement]:
    cohorts = list(map(read_cohort, folders()))
    positions = np.random.default_rng(0).random((PANELS, len(POOL.genes))).argsort(axis=1)[:, :11]
    panels, size = np.array(POOL.genes, object)[positions].tolist(), "100,000 panels × 12 cohorts"
    expected: list[np.ndarray] = []
    baseline = best_time(lambda: expected.append(numpy_aucs(cohorts, positions)))
    np.testing.assert_allclose(screen_panels(cohorts, panels, **SCREEN), expected[0], rtol=0, atol=1e-12)
    ours = best_time(lambda: screen_panels(cohorts, panels, **SCREEN))
    yield Measurement("Screen panels", size, ours, "NumPy and SciPy", baseline)
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "panels"), panels[:LOOPED], "%s")
        np.savetxt(Path(folder, "up"), POOL.up, "%s")

        def proc(job: str) -> float:
            loop = f"for (co in cohorts) {{ first <- curve(co, panels[1, ]); for (i in 1:{LOOPED}) {job} }}"
            return (
                r_time(R_COHORTS, loop, Path(folder, "panels"), Path(folder, "up"), *folders())
                * PANELS
                / LOOPED
            )

        yield Measurement(
            "Screen panels", size, ours, "pROC loop, scaled", proc("curve(co, panels[i, ])$auc")
        )
        ours = best_time(lambda: screen_panels(cohorts, panels, reference=METASCORE.genes, **SCREEN))
        test = "suppressWarnings(roc.test(curve(co, panels[i, ]), first, paired = TRUE))"
        yield Measurement("Screen with DeLong's test", size, ours, "pROC loop, scaled", proc(test))


def simulated(count: int, samples: int, genes: int) -> list[Cohort]:
    rng, names = np.random.default_rng(0), [f"g{i}" for i in range(genes)]
    labels = pd.DataFrame({"group": np.where(np.arange(samples) % 3, "sepsis", "healthy")})
    values = (rng.normal(rng.normal(9, 0.5, genes), 1, (samples, genes)) for _ in range(count))
    return [Cohort(f"c{i}", pd.DataFrame(own, columns=names), labels) for i, own in enumerate(values)]


def conormalization() -> Iterator[Measurement]:
    from inmoose.pycombat import pycombat_norm

    for count, samples, genes in ((14, 50, 10_000), (3, 600, 60_000)):
        cohorts, batch = simulated(count, samples, genes), np.arange(count * samples) // samples
        pooled = np.hstack([cohort.expression.to_numpy().T for cohort in cohorts])
        ours = best_time(partial(conormalize, cohorts, "healthy"))
        peer = best_time(partial(pycombat_norm, pooled, batch))
        yield Measurement("COCONUT", f"{count} × {samples} × {genes:,}", ours, "inmoose ComBat", peer)
    few = simulated(3, 50, 1000)
    pooled = np.hstack([cohort.expression.to_numpy().T for cohort in few])
    ours = best_time(lambda: conormalize(few, "healthy", parametric=False))
    peer = best_time(lambda: pycombat_norm(pooled, np.arange(150) // 50, par_prior=False))
    yield Measurement("COCONUT, non-parametric", "3 × 50 × 1,000", ours, "inmoose ComBat", peer)


def pymare_effects(cohorts: list[Cohort]) -> list[np.ndarray]:
    """Hedges' g, t-tests and Fisher's method by SciPy, pooled by PyMARE with each cohort left out."""
    from pymare.estimators import DerSimonianLaird

    rows = []
    for cohort in cohorts:
        is_case, values = (cohort.samples["group"] == "sepsis").to_numpy(), cohort.expression.to_numpy()
        test, m, n = (
            ttest_ind(values[is_case], values[~is_case], alternative="less"),
            is_case.sum(),
            len(values),
        )
        g = test.statistic * np.sqrt(1 / m + 1 / (n - m)) * (1 - 3 / (4 * n - 9))
        rows.append([g, 1 / m + 1 / (n - m) + g**2 / (2 * n), test.pvalue])
    effects = []
    for kept in (rows, *(rows[:i] + rows[i + 1 :] for i in range(len(rows)))):
        g, variance, p = np.swapaxes(kept, 0, 1)
        fit = DerSimonianLaird().fit(y=g, v=variance, X=np.ones((len(g), 1))).params_
        pooled = 2 * norm.sf(np.abs(fit["fe_params"][0]) / np.sqrt(fit["inv_cov"][0, 0]))
        for p_values in (pooled, combine_pvalues(p).pvalue, combine_pvalues(1 - p).pvalue):
            false_discovery_control(p_values)
        effects.append(fit["fe_params"][0])
    return effects


def meta_analysis() -> Iterator[Measurement]:
    for count, samples, genes in ((8, 100, 20_000), (3, 600, 60_000)):
        cohorts = simulated(count, samples, genes)
        ours = partial(meta_analyze, cohorts, case="sepsis")
        effects = ours().genes["effect"][cohorts[0].genes]
        np.testing.assert_allclose(effects, pymare_effects(cohorts)[0], atol=1e-4)
        size, peer = f"{count} × {samples} × {genes:,}", best_time(partial(pymare_effects, cohorts))
        yield Measurement("Meta-analysis", size, best_time(ours), "SciPy and PyMARE", peer)


def numpy_forward(cohorts: list[Cohort]) -> list[int]:
    panel, best, sizes = np.zeros(0, int), 0.0, list(map(len, cohorts))
    while True:
        others = np.setdiff1d(np.arange(len(POOL.genes)), panel)
        larger = np.column_stack([np.tile(panel, (len(others), 1)), others])
        means = np.average(numpy_aucs(cohorts, larger), axis=1, weights=sizes)
        if means.max() <= best + 1e-12:
            return panel.tolist()
        panel, best = larger[means.argmax()], means.max()


def searching() -> Iterator[Measurement]:
    for samples in (80, 800):
        cohorts = list(map(read_cohort, inputs.cohorts(12, samples, 2000)))
        folds = [cohorts, *(cohorts[:i] + cohorts[i + 1 :] for i in range(12))]
        ours = best_time(partial(search_panels, cohorts, POOL, case="sepsis"))
        peer = best_time(lambda folds=folds: list(map(numpy_forward, folds)))
        size = f"12 × {samples} × {len(POOL.genes)}"
        yield Measurement("Forward search, with each cohort left out", size, ours, "NumPy and SciPy", peer)


def without_peers() -> Iterator[Measurement]:
    seconds, peak = process_cost(sys.executable, "-c", TEN_MILLION, *folders())
    yield Measurement("Screen panels", "10,000,000 panels × 12 cohorts", seconds, peak_mb=peak)
    cohorts = list(map(read_cohort, folders("discovery")))
    seconds = best_time(
        partial(search_panels, cohorts, POOL, case="sepsis", method="exhaustive", max_genes=4)
    )
    yield Measurement("Exhaustive search, with each cohort left out", "4 of 80 genes", seconds)
    validation = [part for folder in folders("validation") for part in ("--validation", folder)]
    with tempfile.TemporaryDirectory() as out:
        command = (
            "substitute",
            *folders("discovery"),
            *validation,
            "--case",
            "sepsis",
            "--categories",
            "lee",
        )
        seconds, peak = process_cost(
            sys.executable, "-m", "pysepsis", *command, "--allow-missing", "--out", out
        )
    yield Measurement(
        "The substitution paper's study, with its report",
        "12 cohorts",
        None,
        shell_seconds=seconds,
        peak_mb=peak,
    )


def measurements() -> Iterator[Measurement]:
    for part in (meta_analysis, conormalization, searching, screening, without_peers):
        yield from part()
