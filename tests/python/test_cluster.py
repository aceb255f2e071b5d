"""A real Dask scheduler on the loopback address, with two worker processes."""

import os
import signal
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from planted_endotypes import planted

import pysepsis
from pysepsis import parallel

distributed = pytest.importorskip("distributed")
# Dask leaves the sockets of a killed worker to the garbage collector.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": "CRITICAL"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


def discovery(**where):
    found = pysepsis.discover_panel(
        pysepsis.example_cohort(), case="sepsis", max_genes=2, permutations=39, **where
    )
    return pd.concat([found.table, found.model.coefficients])


def screening(**where):
    genes = pysepsis.example_cohort().genes.tolist()
    panels = [list(np.random.default_rng(seed).choice(genes, 3, replace=False)) for seed in range(50)]
    directions = dict.fromkeys(genes, "up") | {"NONO": "down"}
    return pysepsis.screen_panels(
        pysepsis.example_cohort(), panels, directions=directions, case="sepsis", arithmetic=True, **where
    )


def clustering(**where):
    return pysepsis.consensus_cluster(pysepsis.example_cohort(), k=[2, 3], resamples=60, **where).labels


def endotypes(**where):
    cohorts = planted([30, 30, 20], 100, k=2, effect=3, bare=1)
    quick = {"resamples": 20, "simulations": 99, "gene_counts": [50], "max_k": 3, "max_genes": 2}
    found = pysepsis.discover_endotypes(cohorts, k=2, **quick, **where)
    parts = [found.samples, found.evidence.null_test, found.validation, found.replication.centroids]
    return pd.concat([*parts, found.accuracy.confusion])


def lasso(**where):
    return pysepsis.select_genes(pysepsis.example_cohort(), "severity", repeats=1, **where).table


def risk(**where):
    plasma = pysepsis.example_cohort()
    table, settings = plasma.samples.join(plasma.log2()), {"case": "sepsis", "trees": 50, "repeats": 1}
    return pysepsis.fit_risk_score(table, "group", list(plasma.genes), **settings, **where).out_of_bag


@pytest.mark.parametrize("job", [risk, discovery, screening, clustering, endotypes, lasso])
def test_a_cluster_gives_the_numbers_of_one_machine(cluster, job):
    before = cluster.scheduler.n_tasks
    pd.testing.assert_frame_equal(job(scheduler=cluster.scheduler_address), job(jobs=1), check_exact=True)
    assert cluster.scheduler.n_tasks > before


def test_the_numbers_are_the_same_when_a_worker_is_killed_midway(cluster):
    victims = [worker.pid for worker in cluster.workers.values()][:1]

    def kill_one(label, total):
        done = iter(range(total))
        return nullcontext(lambda: next(done) == 3 and victims and os.kill(victims.pop(), signal.SIGKILL))

    token = parallel.progress.set(kill_one)
    try:
        survived = discovery(scheduler=cluster.scheduler_address)
    finally:
        parallel.progress.reset(token)
    assert not victims
    pd.testing.assert_frame_equal(survived, discovery(jobs=1), check_exact=True)


def test_the_shell_reaches_the_cluster(cluster, cli, tmp_path):
    plasma = pysepsis.save_cohort(pysepsis.example_cohort(), tmp_path / "plasma")
    words = ["discover", plasma, "--case", "sepsis", "--max-genes", 2, "--permutations", 9]
    before = cluster.scheduler.n_tasks
    assert cli(*words, "--scheduler", cluster.scheduler_address).output == cli(*words).output
    assert cluster.scheduler.n_tasks > before


def test_r_reaches_the_cluster(cluster, rscript, tmp_path):
    before = cluster.scheduler.n_tasks
    code = f"""
        library(pysepsis)
        labels <- function(...) consensus_cluster(example_cohort(), k = 2:3, resamples = 60, ...)$labels
        cat(identical(labels(scheduler = "{cluster.scheduler_address}"), labels()))
    """
    assert rscript(code, tmp_path).stdout == "TRUE"
    assert cluster.scheduler.n_tasks > before


def test_an_address_that_is_none_is_refused():
    with pytest.raises(pysepsis.InputError, match="No Dask scheduler"):
        discovery(scheduler="nonsense://")
