"""DeLong's test and signature scoring, beside pROC."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
from harness import Measurement, best_time, r_cohorts, r_time

from pysepsis import read_cohort, score_signatures
from pysepsis.signatures.catalogue import catalogue
from pysepsis.stats.roc.inference import compare_auc
from pysepsis.workflows.comparison import compare_signatures

SETUP = "library(pROC); table <- read.csv(args[1]); truth <- table[[1]]; scores <- table[-1]"
CURVES = 'curves <- lapply(scores, function(s) roc(truth, s, levels = 0:1, direction = "<"))'
ALL_PAIRS = (
    f"{CURVES}; combn(curves, 2, function(pair) roc.test(pair[[1]], pair[[2]], paired = TRUE)$p.value)"
)
POOLED = """
each <- Map(function(x, y) {
  curves <- apply(score(x), 1, function(s) roc(y, s, direction = "<", quiet = TRUE))
  aucs <- vapply(curves, function(curve) c(curve$auc, var(curve) + 1e-6), numeric(2))
  tests <- vapply(curves[-1], function(curve) roc.test(curve, curves[[1]])$conf.int[1:2], numeric(2))
  cbind(aucs, rbind(colMeans(tests), (diff(tests) / 3.92)^2 + 1e-6))
}, xs, ill)
apply(simplify2array(each), 2, function(one) try(rma(one[1, ], one[2, ], test = "knha"), silent = TRUE))
"""


def delong(job: str, samples: int, count: int, decimals: int = 15) -> Measurement:
    rng = np.random.default_rng(0)
    truth = (rng.random(samples) < 0.4).astype(int)
    scores = pd.DataFrame(rng.normal(size=(samples, count)) + truth[:, None]).round(decimals)
    with tempfile.TemporaryDirectory() as folder:
        scores.set_axis(truth).to_csv(file := Path(folder, "scores.csv"))
        peer = r_time(SETUP, ALL_PAIRS, file, repeats=10 if count == 2 else 2)
    ours = best_time(lambda: compare_auc(truth, scores, case=1, engine="native"), repeats=20)
    return Measurement(job, f"{samples:,} samples × {count} scores", ours, "pROC", peer)


def whole_catalogue(samples: int, genes: int) -> Iterator[Measurement]:
    folders, size = inputs.cohorts(3, samples, genes), f"{samples} × {genes:,}"
    cohorts = list(map(read_cohort, folders))
    sets = inputs.lines("sets.txt", [" ".join(signature.genes) for signature in catalogue().values()])
    setup = f"""library(GSVA); library(pROC); library(metafor); {r_cohorts(folders)}
        sets <- strsplit(readLines(args[1]), " "); names(sets) <- seq_along(sets)
        score <- function(x) gsva(x[unique(unlist(sets)), ], sets, method = "zscore", verbose = FALSE)"""
    ours, peer = best_time(lambda: score_signatures(cohorts[0])), r_time(setup, "score(xs[[1]])", sets)
    yield Measurement(f"Score {len(catalogue())} signatures", size, ours, "GSVA's z-scores", peer)
    peer = r_time(setup, POOLED, sets)
    for engine in ("pROC", "native"):
        ours = best_time(partial(compare_signatures, cohorts, case="sepsis", engine=engine))
        job = f"Score, compare and pool them, by the {engine} engine"
        yield Measurement(job, f"3 × {size}", ours, "GSVA, pROC, metafor", peer)


def measurements() -> Iterator[Measurement]:
    yield delong("Paired DeLong test", 100_000, 2)
    yield delong("Paired DeLong test, scores with ties", 100_000, 2, decimals=3)
    yield delong("DeLong tests of all pairs", 1000, 50)
    yield from whole_catalogue(60, 20_000)
    yield from whole_catalogue(600, 60_000)
