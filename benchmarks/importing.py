"""Reading GEO files beside GEOquery, and limma and affy through the bridge beside R alone."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from harness import Measurement, best_time, process_cost, r_cohorts, r_time, reference_data

from pysepsis.cohort import Cohort
from pysepsis.io.descriptions import read_annotation
from pysepsis.normalize.affy import normalize_cel
from pysepsis.normalize.counts import normalize_counts
from pysepsis.normalize.limma import normalize_intensities, normalize_quantiles
from pysepsis.workflows.differential import differential_expression
from pysepsis.workflows.quality import check_quality
from pysepsis.workflows.reading import read_cohort

PROBES, SAMPLES = 50_000, 800
GET_GEO = "suppressMessages(getGEO(filename = args[1], getGPL = FALSE))"
QUALITY = """top <- x[order(-matrixStats::rowVars(x))[1:5000], ]
matrixStats::colQuantiles(x); colMeans((x - matrixStats::rowMedians(x))^2)
prcomp(t(top), rank. = 2); cor(t(scale(t(top))))"""
READ = "import sys, pysepsis; pysepsis.read_cohort(sys.argv[1])"


def geo() -> Iterator[Measurement]:
    formats = reference_data() / "formats"
    for name, scale in (("GSE285754", "linear"), ("GSE42872", "log2"), ("GSE14520-GPL571", "log2")):
        path = formats / "geo_series_matrix" / f"{name}_series_matrix.txt.gz"
        read = partial(read_cohort, path, scale)
        size = "{} × {:,}".format(*read().expression.shape)
        peer = r_time("library(GEOquery)", GET_GEO, path, repeats=5)
        yield Measurement(f"Read the series matrix {name}", size, best_time(read, 5), "GEOquery", peer)
    for job, path, read in (
        (
            "Read the SOFT family GSE17183",
            "geo_soft/GSE17183_family.soft.gz",
            partial(read_cohort, scale="linear"),
        ),
        ("Read the platform GPL96", "geo_gpl/GPL96.txt.gz", read_annotation),
    ):
        peer = r_time("library(GEOquery)", GET_GEO, formats / path)
        size = f"{(formats / path).stat().st_size / 1e6:.1f} MB, gzipped"
        yield Measurement(job, size, best_time(partial(read, formats / path)), "GEOquery", peer)


def large_files() -> Iterator[Measurement]:
    path = inputs.series_matrix(SAMPLES, PROBES)
    size, ours = f"{SAMPLES} × {PROBES:,}", best_time(partial(read_cohort, path))
    peak = process_cost(sys.executable, "-c", READ, path)[1]
    peer = r_time("library(GEOquery)", GET_GEO, path)
    yield Measurement("Read a large series matrix", size, ours, "GEOquery", peer, peak)
    table = pa.Table.from_pandas(
        read_cohort(inputs.cohort(0, 600, 60_000)).expression.T.round(5).reset_index()
    )
    pyarrow.csv.write_csv(table, path := str(inputs.FOLDER / "expression.csv"))
    ours, peak = best_time(partial(read_cohort, path)), process_cost(sys.executable, "-c", READ, path)[1]
    peer = r_time("library(data.table); setDTthreads(0)", "as.matrix(fread(args[1]), rownames = 1)", path)
    yield Measurement("Read a CSV file", "600 × 60,000", ours, "data.table", peer, peak)


def rma() -> Iterator[Measurement]:
    folder = reference_data() / "formats/affymetrix/GSE9601_hgu95av2"
    files, cdf = sorted(folder.glob("*.CEL.gz")), next(folder.glob("*.rda"))
    job = 'cdf <- get(load(args[1])); rma(ReadAffy(filenames = args[-1], cdfname = "cdf"), verbose = FALSE)'
    ours = partial(normalize_cel, files, cdf)
    ours()
    yield Measurement(
        "RMA, through affy",
        "4 arrays",
        best_time(ours),
        "affy in R",
        r_time("library(affy)", job, cdf, *files),
    )


def limma() -> Iterator[Measurement]:
    rng, samples, probes = np.random.default_rng(0), 60, 30_000
    raw = pd.DataFrame(rng.normal(100, 15, (samples, probes)) + rng.exponential(400, (samples, probes)))
    groups = pd.DataFrame({"group": ["a", "b"] * (samples // 2)})
    cohort = Cohort("cohort", np.log2(raw), groups)
    jobs = {
        "Quantile normalisation": (
            partial(normalize_quantiles, raw),
            "normalizeBetweenArrays(x, 'quantile')",
        ),
        "normexp, quantiles and log2": (
            partial(normalize_intensities, raw),
            "log2(normalizeBetweenArrays(backgroundCorrect.matrix(x, method = 'normexp', verbose = FALSE), "
            "'quantile'))",
        ),
        "Log-CPM by voom": (partial(normalize_counts, raw), "voom(x)"),
        "Differential expression": (
            partial(differential_expression, cohort, "b"),
            "topTable(eBayes(lmFit(logs, cbind(1, rep(0:1, 30)))), 2, Inf, confint = TRUE)",
        ),
    }
    setup = f"""library(limma); x <- matrix(readBin(args[1], 'double', {raw.size}), {probes})
        dimnames(x) <- list(paste0('g', 1:{probes}), paste0('s', 1:{samples})); logs <- log2(x)"""
    with tempfile.TemporaryDirectory() as folder:
        raw.to_numpy().tofile(path := Path(folder, "values"))
        normalize_quantiles(raw.iloc[:, :10])
        for job, (ours, theirs) in jobs.items():
            peer = r_time(setup, theirs, path, repeats=5)
            size = f"{samples} × {probes:,}"
            yield Measurement(f"{job}, through limma", size, best_time(ours, 5), "limma in R", peer)


def large_cohorts() -> Iterator[Measurement]:
    for samples, genes in ((60, 20_000), (600, 60_000)):
        folder, size = inputs.cohort(0, samples, genes), f"{samples} × {genes:,}"
        cohort, setup = read_cohort(folder), f"library(limma); {r_cohorts([folder])}; x <- xs[[1]]"
        ours = best_time(partial(check_quality, cohort))
        yield Measurement(
            "Quality control", size, ours, "matrixStats, `prcomp`, `cor`", r_time(setup, QUALITY)
        )
    ours = best_time(partial(differential_expression, cohort, "sepsis"))
    peer = r_time(setup, "topTable(eBayes(lmFit(x, cbind(1, ill[[1]]))), 2, Inf, confint = TRUE)")
    yield Measurement("Differential expression, through limma", size, ours, "limma in R", peer)


def measurements() -> Iterator[Measurement]:
    for jobs in (geo, large_files, rma, limma, large_cohorts):
        yield from jobs()
