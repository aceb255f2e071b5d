"""A new score set against the Sepsis MetaScore."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from pysepsis.cohort import Cohort
from pysepsis.signatures.catalogue import METASCORE, catalogue
from pysepsis.signatures.derivation import derivation_cohorts
from pysepsis.signatures.scoring import score_table
from pysepsis.stats.auc import class_sizes
from pysepsis.stats.roc.inference import compare_auc
from pysepsis.stats.roc.result import AucComparison
from pysepsis.stats.validation import Design


def compare_with_metascore(
    cohorts: Sequence[Cohort], design: Design, held_out: np.ndarray, name: str = "panel", level: float = 0.95
) -> AucComparison | None:
    """DeLong's comparison of cross-validated scores with the MetaScore, or None if no cohort allows one.

    `design` and `held_out` cover the cohorts' samples end to end. A cohort takes part if it measures
    all 11 genes on a scale that has a geometric mean. Every interval is labelled approximate, since
    cross-validated scores are not independent. Within a cohort, their intervals are found at `level`
    in order to cover 95%, and the test of the difference is widened to match.
    """
    metascore = catalogue()[METASCORE]
    baseline, coverages = np.full(len(held_out), np.nan), []
    for code, cohort in enumerate(cohorts):
        rows = design.cohort == code
        scores, covered = score_table(cohort, [metascore], allow_missing=False, skip=True)
        coverages.append(covered)
        if METASCORE in scores and min(class_sizes(design.truth[rows], design.patient[rows])) > 1:
            baseline[rows] = scores[METASCORE]
    kept = ~np.isnan(baseline)
    if not kept.any():
        return None
    names = np.array([cohort.name for cohort in cohorts], object)
    compare = partial(
        compare_auc,
        design.truth[kept].astype(bool),
        {name: held_out[kept], METASCORE: baseline[kept]},
        engine="native",
        interval="logit",
        reference=METASCORE,
        cohort=names[design.cohort[kept]],
        patient=design.patient[kept],
        derived_on={METASCORE: derivation_cohorts(metascore.derived_on, cohorts)},
    )
    found, wide, widening = compare(), compare(level=level), ndtri((1 + level) / 2) / ndtri(0.975)
    tables = {}
    for field in ("aucs", "pairs", "cohort_aucs", "cohort_pairs"):
        table = tables[field] = getattr(found, field).assign(approximate=True)
        # Pooled intervals rest on the spread between cohorts, and the MetaScore is frozen.
        rows = np.full(len(table), True) & np.asarray(table.get("n_cohorts", 1) == 1)
        rows &= np.asarray(table.reset_index().get("score", name) == name)
        table.loc[rows, ["ci_low", "ci_high"]] = getattr(wide, field).loc[rows, ["ci_low", "ci_high"]]
        if "se" in table:
            table.loc[rows, "se"] *= widening
        if "z" in table:
            table.loc[rows, "z"] /= widening
            table.loc[rows, "p_value"] = table.loc[rows, "p_adjusted"] = 2 * ndtr(-table["z"][rows].abs())
    caveat = f"The scores of {name} are cross-validated, so DeLong's intervals and p-values are approximate."
    if level != 0.95:
        caveat += f" Within a cohort, the standard errors that involve them are widened {widening:.2g} times."
    coverage = pd.concat(coverages, ignore_index=True)
    return replace(found, notes=(caveat, *found.notes), coverage=coverage, **tables)
