"""The max-logistic search: its speed beside abess, and the simulated cohorts that the other scripts share."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Measurement, best_time, reference_data
from threadpoolctl import threadpool_limits

from pysepsis import Cohort, discover_panel, example_cohort, read_cohort
from pysepsis.maxlogistic.estimator import MaxLogisticClassifier
from pysepsis.parallel import thread_count
from pysepsis.stats.validation import Design, make_splits

SHUFFLES = 99
BLOCK = 50


def genome(rng: np.random.Generator, samples: int, genes: int) -> np.ndarray:
    """Samples × genes of unit variance, correlated by 0.6 within blocks of 50."""
    shared = np.repeat(rng.standard_normal((samples, -(-genes // BLOCK))), BLOCK, axis=1)[:, :genes]
    return np.sqrt(0.6) * shared + np.sqrt(0.4) * rng.standard_normal((samples, genes))


def two_subtypes(seed: int, kind: str, samples: int, genes: int = 20_000) -> tuple[np.ndarray, np.ndarray]:
    """Half are cases, of two subtypes with three genes each.

    In a "threshold" cohort a case is a sample in which either factor is high. In a "shift" cohort each
    subtype's genes are moved by 2.5 SDs.
    """
    rng = np.random.default_rng(seed)
    first, second = BLOCK * rng.choice(genes // BLOCK, (2, 3), replace=False)
    values, signs = genome(rng, samples, genes), np.array([1, 1, -1])
    if kind == "threshold":
        top = np.maximum(values[:, first] @ signs, values[:, second] @ signs)
        return values, top > np.median(top)
    truth, subtype = rng.random((2, samples)) < 0.5
    values[np.ix_(truth & subtype, first)] += 2.5 * signs
    values[np.ix_(truth & ~subtype, second)] += 2.5 * signs
    return values, truth


def sepsis_or_sirs(split: str = "*") -> list[Path]:
    """The eight cohorts. One that was sampled at several times is taken at its first."""
    folders = sorted((reference_data() / "sepsis_vs_sirs").glob(f"{split}/*"))
    return [folder for folder in folders if "-bin" not in folder.name or "-bin1" in folder.name]


def nested_abess(values: np.ndarray, design: Design) -> None:
    """The 16 searches of one nested run, each over 1 to 6 genes, with the scores of the samples left out."""
    from abess import LogisticRegression

    tests = [split.test for split in make_splits(design)]
    for left_out in [[], *(np.union1d(*pair) for pair in combinations_with_replacement(tests, 2))]:
        train = np.delete(np.arange(len(values)), left_out)
        model = LogisticRegression(support_size=range(1, 7)).fit(values[train], design.truth[train])
        model.predict_proba(values[left_out if len(left_out) else train])


def whole_search(cohort: Cohort) -> Measurement:
    """abess is timed on one shuffle and one thread, and granted a perfect gain from every core."""

    def ours() -> None:
        assert discover_panel(cohort, case="sepsis").chance.permutations == SHUFFLES

    values = np.ascontiguousarray(cohort.log2())
    shuffled = Design.of(cohort.samples["group"] == "sepsis").shuffled(np.random.default_rng(0))
    with threadpool_limits(1):
        peer = best_time(lambda: nested_abess(values, shuffled)) * (SHUFFLES + 1) / thread_count()
    job, size = f"Nested search with {SHUFFLES} shuffles", f"{len(cohort)} × {len(cohort.genes):,}"
    return Measurement(job, size, best_time(ours), "abess, scaled", peer)


def measurements() -> Iterator[Measurement]:
    from abess import LogisticRegression

    for samples, genes in ((57, 20_000), (400, 20_000), (570, 60_000)):
        values, truth = two_subtypes(0, "threshold", samples, genes)
        ours, peer = MaxLogisticClassifier(6, 2, selection="fixed"), LogisticRegression(support_size=[6])
        seconds = [best_time(lambda m=m, x=values, y=truth: m.fit(x, y)) for m in (ours, peer)]
        yield Measurement("Best panel of 6 genes", f"{samples} × {genes:,}", seconds[0], "abess", seconds[1])
    yield whole_search(example_cohort())
    yield whole_search(read_cohort(reference_data() / "genome_wide" / "GSE13904"))
    values, truth = two_subtypes(0, "threshold", 400)
    labels = pd.DataFrame({"group": np.where(truth, "sepsis", "healthy")})
    yield whole_search(Cohort("simulated", pd.DataFrame(8 + values).add_prefix("G"), labels))
