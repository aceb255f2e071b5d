"""The figures of docs/endotypes.md. Run `python benchmarks/endotypes_accuracy.py PART`.

paper: three planted endotypes at the paper's size, with every default.
large: ten times as many patients.
short-cuts: what stands in for the full search among many patients, beside that search.
planted: weaker and stronger endotypes, with and without a dominant gradient.
null: correlated data without clusters.
cohort-size: how the published classifier's labels depend on the size of the cohort.
"""

import resource
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np
from harness import reference_data
from sklearn.metrics import adjusted_rand_score

from pysepsis import consensus_cluster, load_model, read_cohort, save_result
from pysepsis.endotypes.assignment import assign_endotypes
from pysepsis.endotypes.discovery import discover_endotypes
from pysepsis.endotypes.patients import Roles
from pysepsis.endotypes.pooling import pool_patients, rank_genes
from pysepsis.endotypes.result import EndotypeDiscovery
from pysepsis.genes.ontology import gene_ontology

sys.path.append(str(Path(__file__).parents[1] / "tests" / "python"))
from planted_endotypes import DRAWS, planted

# The patients of the paper's Table 1.
DISCOVERY = [12, 82, 6, 48, 15, 6, 10, 51, 21, 21, 56, 101, 188, 83]
VALIDATION = [24, 178, 34, 6, 48, 104, 70, 62, 74]
QUICK = {"resamples": 50, "simulations": 199, "gene_counts": (100, 250, 500, 1000), "max_genes": 2}


def recovery(result: EndotypeDiscovery, cohorts: list) -> str:
    truth = np.concatenate([cohort.samples["truth"].dropna() for cohort in cohorts[: len(DISCOVERY)]])
    clusters = result.samples["cluster"].to_numpy()
    core = clusters != "unclustered"
    return (
        f"{result.verdict}, K {result.k} (map {result.map_k}), {len(result.genes)} genes, core "
        f"{core.mean():.0%}, adjusted Rand {adjusted_rand_score(truth[core], clusters[core]):.3f} in the "
        f"core and {adjusted_rand_score(truth, clusters):.3f} in all"
    )


def paper(times: int = 1) -> None:
    sizes = [times * size for size in DISCOVERY] + VALIDATION
    cohorts = planted(sizes, gene_ontology().genes[:8946], bare=len(VALIDATION), effect=0.7, factor=0.1)
    start = time.perf_counter()
    result = discover_endotypes(cohorts, "healthy", labellings=["truth"])
    with tempfile.TemporaryDirectory() as folder:
        save_result(result, folder)
    usage = resource.getrusage(resource.RUSAGE_SELF)
    print(result.finding, recovery(result, cohorts))
    print(
        f"{time.perf_counter() - start:.0f} s ({usage.ru_utime:.0f} s of CPU), {usage.ru_maxrss / 1024:.0f} "
        "MB"
    )


def planted_endotypes(repeats: int = 5) -> None:
    for effect, factor in ((0.6, 0.05), (1.0, 0.1), (1.0, 0.25)):
        for seed in range(repeats):
            cohorts = planted(DISCOVERY, 1000, effect=effect, factor=factor, seed=seed)
            found = recovery(discover_endotypes(cohorts, **QUICK), cohorts)
            print(f"effect {effect}, factor {factor}: {found}", flush=True)


def short_cuts(times: int = 4) -> None:
    rands = defaultdict(list)
    for effect, factor in ((1.0, 0.1), (0.6, 0.05), (0.3, 0.05), (1.0, 0.25)):
        cohorts, roles = (
            planted([times * size for size in DISCOVERY], 1000, effect=effect, factor=factor),
            Roles(),
        )
        pool = pool_patients(cohorts, [roles.patients(one) for one in cohorts], roles, "coconut")
        values = pool.columns(rank_genes(pool).index[:500])
        truth = np.concatenate([cohort.samples["truth"].dropna() for cohort in cohorts])
        for algorithm in ("kmeans", "pam"):
            short = consensus_cluster(values, range(2, 9), algorithm, 100).labels
            with patch("pysepsis.endotypes.resampling.MOST_IN_FULL", len(values)):
                full, again = (
                    consensus_cluster(values, range(2, 9), algorithm, 100, s).labels for s in (0, 1)
                )
            print(
                f"effect {effect}, factor {factor}, {algorithm}: adjusted Rand with the truth "
                f"{adjusted_rand_score(truth, short[3]):.3f}, "
                f"in full {adjusted_rand_score(truth, full[3]):.3f}"
            )
            for name, other in (("short cut", short), ("another seed", again)):
                rands[algorithm, name] += [adjusted_rand_score(full[k], other[k]) for k in full]
    for (algorithm, name), found in rands.items():
        print(
            f"{algorithm}, full search against {name}: median {np.median(found):.2f}, least {min(found):.2f}"
        )


def null(repeats: int = 20) -> None:
    for shape in DRAWS:
        data = (planted([30, 50, 80, 140], 1000, 1, shape=shape, seed=seed) for seed in range(repeats))
        print(shape, dict(Counter(discover_endotypes(one, **QUICK).verdict for one in data)), flush=True)


def cohort_size(draws: int = 300) -> None:
    model, rng = load_model("endotypes/sweeney"), np.random.default_rng(0)
    for name in ("GSE13904", "GSE10474"):
        cohort = read_cohort(reference_data() / "genome_wide" / name)
        whole = assign_endotypes(cohort).assignments
        scores, labels = whole.filter(like="score_"), whole["endotype"]
        same = (assign_endotypes(cohort, arithmetic=True).assignments["endotype"] == labels).mean()
        print(f"{name}: arithmetic means keep {same:.0%} of {len(whole)} labels")
        for size in (5, 10, 15, 30, 100):
            peers = (scores.sample(size, replace=True, random_state=rng) for _ in range(draws))
            calls = [model.probabilities((scores - one.mean()) / one.std()).idxmax(axis=1) for one in peers]
            print(
                f"  standardised among {size}: "
                f"{(np.array(calls) == ('probability_' + labels).to_numpy()).mean():.0%}"
            )


if __name__ == "__main__":
    parts = {
        "paper": paper,
        "large": lambda: paper(10),
        "short-cuts": short_cuts,
        "planted": planted_endotypes,
        "null": null,
    }
    (parts | {"cohort-size": cohort_size})[sys.argv[1]]()
