"""False-positive rates and interval coverage of the ROC analyses, by simulation.

Usage: python benchmarks/roc_coverage.py [RUNS [SCENARIO...]]

Scores are normal with unit variance and a correlation of 0.5, so every true value has a closed form.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr, ndtri

from pysepsis.stats.roc.inference import compare_auc

# What was checked, whether it happened, and whether the result called the interval approximate.
type Outcomes = Iterator[tuple[str, bool, bool]]
compare = partial(compare_auc, engine="native")


def shift(auc: float) -> float:
    return np.sqrt(2) * ndtri(auc)


def noise(rng: np.random.Generator, rows: int, scores: int) -> np.ndarray:
    return (rng.normal(size=(rows, 1)) + rng.normal(size=(rows, scores))) / np.sqrt(2)


def labels(cases: int, controls: int) -> np.ndarray:
    return np.arange(cases + controls) < cases


def covers(name: str, table: pd.DataFrame, value: float, low: str = "ci_low", high: str = "ci_high") -> tuple:
    row = table.iloc[0]
    return f"{name} covered", row[low] <= value <= row[high], row["approximate"]


def rejects(name: str, table: pd.DataFrame) -> tuple:
    return f"{name} rejects", table["p_value"].iloc[0] < 0.05, False


def paired(
    rng: np.random.Generator, cases: int, controls: int, auc: float, scores: int = 3, **options: str
) -> Outcomes:
    truth = labels(cases, controls)
    found = compare(truth, noise(rng, len(truth), scores) + shift(auc) * truth[:, None], **options)
    yield covers("AUC", found.aucs, auc)
    yield covers("difference", found.pairs, 0)
    yield rejects("paired test", found.pairs)
    yield rejects("global test", found.global_test)


def unequal(rng: np.random.Generator) -> Outcomes:
    truth = labels(100, 100)
    found = compare(truth, noise(rng, 200, 2) + np.outer(truth, [shift(0.7), shift(0.8)]), margin=0.1)
    yield covers("difference", found.pairs, -0.1)
    yield "non-inferiority claimed at the margin", found.pairs["non_inferior"].iloc[0], False


def unpaired(rng: np.random.Generator) -> Outcomes:
    truth = np.concatenate([labels(60, 60), labels(80, 150)])
    found = compare(truth, rng.normal(size=350) + shift(0.75) * truth, between=np.arange(350) < 120)
    yield covers("difference", found.pairs, 0)
    yield rejects("unpaired test", found.pairs)


def clustered(rng: np.random.Generator, patients: int, changing: bool = False) -> Outcomes:
    patient = np.arange(patients).repeat(rng.integers(1, 6, patients))
    truth = rng.random(len(patient)) < 0.5 if changing else patient % 2 == 0
    scores = np.sqrt(0.7) * noise(rng, patients, 3)[patient] + np.sqrt(0.3) * noise(rng, len(patient), 3)
    scores += shift(0.75) * truth[:, None]
    found = compare(truth, scores, patient=patient)
    yield covers("AUC", found.aucs, 0.75)
    yield covers("difference", found.pairs, 0)
    yield rejects("clustered test", found.pairs)
    yield rejects("global test", found.global_test)
    yield rejects("test that ignores patients", compare(truth, scores).pairs)


def adjusted(rng: np.random.Generator) -> Outcomes:
    truth = labels(100, 100)
    known = {"age": rng.normal(size=200) + truth, "sex": rng.choice(["f", "m"], 200)}
    scores = noise(rng, 200, 2) + shift(0.75) * truth[:, None] + np.outer(known["age"], [1, 0.3])
    found = compare(truth, scores, covariates=known)
    yield covers("adjusted AUC", found.aucs, 0.75)
    yield covers("difference", found.pairs, 0)


def added(rng: np.random.Generator, repeats: int) -> Outcomes:
    patient = np.arange(200).repeat(repeats)
    base, other = (noise(rng, 200, 2)[patient] + 0.2 * (repeats > 1) * rng.normal(size=(len(patient), 2))).T
    age = rng.normal(size=200)[patient]
    truth = rng.random(200)[patient] < expit(base + age / 2)
    found = compare(
        truth,
        {"base": base, "other": other},
        reference="base",
        covariates={"age": age},
        patient=patient,
        added_value=True,
    )
    yield rejects("added-value test", found.added_value)
    yield covers("odds ratio", found.added_value, 1)


def operating(rng: np.random.Generator, **rule: float) -> Outcomes:
    truth = labels(100, 150)
    points = compare(
        truth, rng.normal(size=250) + shift(0.8) * truth, prevalence=0.1, **rule
    ).operating_points
    cut = points["threshold"].iloc[0]
    sensitivity, specificity = ndtr(shift(0.8) - cut), ndtr(cut)
    positive, negative = sensitivity / (1 - specificity), (1 - sensitivity) / specificity
    truths = {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "lr_positive": positive,
        "lr_negative": negative,
    }
    truths |= {"ppv": positive / (positive + 9), "npv": 9 / (negative + 9)}
    for name, value in truths.items():
        yield covers(name, points, value, f"{name}_low", f"{name}_high")


def pooled(rng: np.random.Generator, cohorts: int, spread: float) -> Outcomes:
    sizes = rng.integers(20, 100, cohorts)
    truth, cohort = (
        np.concatenate([labels(size, size) for size in sizes]),
        np.arange(cohorts).repeat(2 * sizes),
    )
    shifts = shift(expit(logit(0.8) + spread * rng.normal(size=(cohorts, 2))))
    found = compare(truth, noise(rng, len(truth), 2) + shifts[cohort] * truth[:, None], cohort=cohort)
    yield covers("pooled AUC", found.aucs, 0.8)
    yield covers("pooled difference", found.pairs, 0)


SCENARIOS: dict[str, Callable[[np.random.Generator], Outcomes]] = {
    "paired 50/50, AUC 0.7": partial(paired, cases=50, controls=50, auc=0.7),
    "paired 100/100, AUC 0.8, 5 scores": partial(paired, cases=100, controls=100, auc=0.8, scores=5),
    "paired 80/400, AUC 0.75, 25 scores": partial(paired, cases=80, controls=400, auc=0.75, scores=25),
    "paired 200/200, AUC 0.9": partial(paired, cases=200, controls=200, auc=0.9),
    "paired 20/20, AUC 0.9": partial(paired, cases=20, controls=20, auc=0.9),
    "paired 20/20, AUC 0.9, logit": partial(paired, cases=20, controls=20, auc=0.9, interval="logit"),
    "unequal 100/100, AUC 0.7 and 0.8": unequal,
    "unpaired 60/60 and 80/150": unpaired,
    "clustered 100 patients": partial(clustered, patients=100),
    "clustered 80 patients who change class": partial(clustered, patients=80, changing=True),
    "adjusted 100/100": adjusted,
    "added 200 patients": partial(added, repeats=1),
    "added 200 patients, 3 samples each": partial(added, repeats=3),
    "operating at a fixed cut-off": partial(operating, threshold=0.6),
    "operating at specificity 0.8": partial(operating, specificity=0.8),
    "operating at Youden's cut-off": partial(operating, youden=True),
    "pooled 3 unlike cohorts": partial(pooled, cohorts=3, spread=0.5),
    "pooled 8 unlike cohorts": partial(pooled, cohorts=8, spread=0.5),
    "pooled 8 alike cohorts": partial(pooled, cohorts=8, spread=0),
}

if __name__ == "__main__":
    runs, wanted = int(sys.argv[1]) if sys.argv[1:] else 4000, tuple(sys.argv[2:]) or ""
    for name, scenario in SCENARIOS.items():
        if name.startswith(wanted):
            rng = np.random.default_rng(0)
            outcomes = pd.DataFrame([outcome for _ in range(runs) for outcome in scenario(rng)])
            rates = outcomes.astype({1: float, 2: float}).groupby(0, sort=False).mean()
            print(name, flush=True)
            for check, (rate, labelled) in rates.iterrows():
                print(f"  {check}: {rate:.1%}" + f" ({labelled:.0%} labelled approximate)" * bool(labelled))
