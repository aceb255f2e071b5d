"""A line that turns a score into a likelihood ratio, and a model with that line folded in."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logit

from pysepsis.maxlogistic.model import Calibration, Factor, MaxLogisticModel
from pysepsis.maxlogistic.sites import Shift
from pysepsis.maxlogistic.tuning import Study
from pysepsis.stats.logistic import fit_logistic
from pysepsis.stats.validation import Design, cross_validate


def calibrate(design: Design, score: np.ndarray) -> Calibration:
    """Platt's scaling, net of each cohort's share of cases. A score that points the wrong way is flat."""
    # Far on the right side a sample adds no likelihood, but its leverage would rule Firth's penalty.
    (low, lower), (upper, high) = (
        np.quantile(score[rows], [0.25, 0.75]) for rows in (~design.truth, design.truth)
    )
    score = np.where(design.truth, score.clip(max=2 * high - upper), score.clip(min=2 * low - lower))
    share = (np.bincount(design.cohort, design.truth) / np.bincount(design.cohort).clip(1))[design.cohort]
    intercept, slope = fit_logistic(design.truth, score, offset=logit(share), firth=True).coefficients
    return Calibration(float(intercept), float(slope)) if slope > 0 else Calibration(0.0, 0.0)


def recalibrated_scores(study: Study, score: np.ndarray, seed: int) -> np.ndarray:
    """Each sample's log likelihood ratio, from a line fitted without its fold."""
    ratio = np.empty(len(score))
    for split, line in cross_validate(
        lambda split: calibrate(split.design, score[split.train]), study.design, folds=study.folds, seed=seed
    ):
        ratio[split.test] = line.intercept + line.slope * score[split.test]
    return ratio


def recalibrated_model(
    old: MaxLogisticModel, here: MaxLogisticModel, values: pd.DataFrame, shift: Shift, line: Calibration
) -> MaxLogisticModel | None:
    """The old factors under the line, for the site and the genes of the model `here`."""
    if line.slope <= 0 or any(not factor.coefficients.keys() & here.genes for factor in old.factors):
        return None
    kept = [old.genes.index(gene) for gene in here.genes]
    # A shift of logarithms goes into the coefficients, so that the formula takes the site's own values.
    # Linear values are raised to the gain, which no coefficient can do, so there the site keeps the shift.
    site = Shift(tuple(shift.offset[k] for k in kept), shift.gain)
    gain, offset = 1.0, np.zeros(len(old.genes))
    if old.scale == "log2":
        site, gain, offset = Shift.none(len(kept)), shift.gain, np.array(shift.offset)
    constant = dict(
        zip(old.genes, np.where(values.isna().all(), old._typical_values(), offset).tolist(), strict=True)
    )
    factors = tuple(
        Factor(
            line.intercept
            + line.slope * (f.intercept + sum(b * constant[g] for g, b in f.coefficients.items())),
            {gene: line.slope * gain * b for gene, b in f.coefficients.items() if gene in here.genes},
        )
        for f in old.factors
    )
    return replace(
        here,
        factors=factors,
        scale=old.scale,
        population=site.move(here.population),
        controls=site.move(here.controls),
        sites=(replace(here.sites[0], shift=site),),
        calibration=Calibration(0.0, 1.0),
        source=f"Recalibrated on {here.sites[0].name}.",
    )
