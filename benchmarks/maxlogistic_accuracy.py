"""The accuracy figures of docs/discover.md. Name the parts to run: subtypes, genome, sirs."""

import sys

import numpy as np
import pandas as pd
from harness import reference_data
from maxlogistic import BLOCK, sepsis_or_sirs, two_subtypes
from maxlogistic import genome as simulated_genome

from pysepsis import read_cohort
from pysepsis.maxlogistic.discovery import discover_panel
from pysepsis.maxlogistic.estimator import MaxLogisticClassifier
from pysepsis.stats.auc import auc


def corrected(seed: int, samples: int, genes: int = 20_000) -> tuple[np.ndarray, np.ndarray]:
    """Two genes shift in the cases. Most of their noise is that of two others, which do not."""
    rng = np.random.default_rng(seed)
    markers, partners = BLOCK * rng.choice(genes // BLOCK, (2, 2), replace=False)
    values, truth = simulated_genome(rng, samples, genes), rng.random(samples) < 0.5
    values[:, markers] = 0.4 * values[:, markers] + values[:, partners] + truth[:, None]
    return values, truth


def subtypes() -> None:
    from abess import LogisticRegression

    for kind in ("threshold", "shift", "corrected"):
        rows = []
        for seed in range(10):
            values, truth = corrected(seed, 1400) if kind == "corrected" else two_subtypes(seed, kind, 1400)
            ours = MaxLogisticClassifier(random_state=seed).fit(values[:400], truth[:400])
            peer = LogisticRegression(support_size=[len(ours.genes_)]).fit(values[:400], truth[:400])
            errors = [np.mean(model.predict(values[400:]) != truth[400:]) for model in (ours, peer)]
            rows.append([*errors, len(ours.genes_), len(ours.coef_)])
        print(kind, pd.DataFrame(rows, columns=["error", "abess error", "genes", "factors"]).mean(), sep="\n")


def genome() -> None:
    cohort = read_cohort(reference_data() / "genome_wide" / "GSE13904")
    areas = [discover_panel(cohort, case="sepsis", permutations=0, seed=s).held_out.auc for s in range(5)]
    print(f"GSE13904, five seeds: {np.round(areas, 3)}, mean {np.mean(areas):.3f}")
    print(discover_panel(cohort, case="sepsis").chance.shuffles.agg(["mean", "std"]))
    print(
        "The paper's rule:", discover_panel(cohort, case="sepsis", selection="paper", permutations=19).chance
    )


def sirs() -> None:
    discovery, validation = (list(map(read_cohort, sepsis_or_sirs(s))) for s in ("discovery", "validation"))
    found = discover_panel([*discovery, *validation], case="sepsis", permutations=0)
    areas = found.held_out.cohorts["auc"]
    print(
        areas.round(3), f"mean {areas.mean():.3f}; validation cohorts {areas.iloc[-3:].mean():.3f}", sep="\n"
    )
    shared = [gene for gene in discovery[0].genes if all(gene in cohort.genes for cohort in validation)]
    model = discover_panel(discovery, case="sepsis", pool=shared, permutations=0).model
    frozen = [auc(c.samples["group"] == "sepsis", model.score(c, reference=c)) for c in validation]
    print(f"From the five discovery cohorts alone: {np.round(frozen, 3)}, mean {np.mean(frozen):.3f}")


if __name__ == "__main__":
    parts = {"subtypes": subtypes, "genome": genome, "sirs": sirs}
    for name in sys.argv[1:] or parts:
        parts[name]()
