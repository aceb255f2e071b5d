"""A few genes that tell the clusters apart, and how well they do so in patients that did not choose them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pysepsis.cohort import Cohort
from pysepsis.endotypes.effects import cluster_effects
from pysepsis.endotypes.model import FEWEST_PATIENTS, Endotype, EndotypeModel
from pysepsis.panels.engine import Engine
from pysepsis.panels.samples import Samples
from pysepsis.panels.search import forward
from pysepsis.signatures.signature import Signature
from pysepsis.stats.intervals import wilson
from pysepsis.stats.validation import Design, Split, cross_validate

_POOL = 100
_LEAST_GAIN = 0.001
# Weak enough to leave an ordinary fit alone; it keeps the coefficients finite when the clusters separate.
_PENALTY = 0.1
_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Accuracy:
    """How often the classifier gives a core patient's cluster.

    `held_out` is by cross-validation, with the genes chosen anew in each fold. `new_cohort` leaves out a
    whole cohort and standardises it by itself, as in use. `chance` is the share of the largest cluster.
    `confusion` has the clusters in rows and the held-out calls in columns.
    """

    held_out: float
    ci_low: float
    ci_high: float
    new_cohort: float | None
    apparent: float
    chance: float
    confusion: pd.DataFrame


def train(
    expression: pd.DataFrame,
    design: Design,
    names: tuple[str, ...],
    max_genes: int,
    seed: int,
    derived_on: tuple[str, ...] = (),
) -> tuple[EndotypeModel, Accuracy]:
    """`design.truth` is each row's position in `names`, or −1 for a patient who is in no core cluster."""
    core, everyone = np.flatnonzero(design.truth >= 0), np.arange(len(expression))
    clustered = design.subset(core)

    def fit(rows: np.ndarray, truth: np.ndarray, peers: np.ndarray) -> EndotypeModel:
        effects = cluster_effects(expression.to_numpy(), rows, truth, len(names))
        signatures = [
            _search(expression, rows, truth == c, effects[c], name, max_genes) for c, name in enumerate(names)
        ]
        terms = _multinomial(_standard(expression, signatures, rows, peers), truth)
        endotypes = tuple(
            Endotype(one.name, one.up, one.down, row[0], tuple(row[1:]))
            for one, row in zip(signatures, terms.tolist(), strict=True)
        )
        return EndotypeModel("the discovered classifier", endotypes, "arithmetic", derived_on)

    def call(model: EndotypeModel, rows: np.ndarray, peers: np.ndarray) -> np.ndarray:
        return (
            model.probabilities(_standard(expression, model._signatures(), rows, peers))
            .to_numpy()
            .argmax(axis=1)
        )

    def in_fold(split: Split) -> np.ndarray:
        peers = np.setdiff1d(everyone, core[split.test])
        return call(fit(core[split.train], split.design.truth, peers), core[split.test], peers)

    def in_new_cohort(split: Split) -> np.ndarray:
        test, calls = core[split.test], np.full(len(split.test), -1)
        peers = everyone[~np.isin(design.cohort, design.cohort[test])]
        model = fit(core[split.train], split.design.truth, peers)
        for code in np.unique(design.cohort[test]):
            if len(own := np.flatnonzero(design.cohort == code)) >= FEWEST_PATIENTS:
                calls[design.cohort[test] == code] = call(model, test[design.cohort[test] == code], own)
        return calls

    def gathered(folds: list[tuple[Split, np.ndarray]]) -> np.ndarray:
        calls = np.full(len(core), -1)
        for split, called in folds:
            calls[split.test] = called
        return calls

    model, truth = fit(core, clustered.truth, everyone), clustered.truth
    held = gathered(cross_validate(in_fold, clustered, folds=_FOLDS, seed=seed, label="Cross-validating"))
    spread = all(len(np.unique(clustered.unit[truth == c])) > 1 for c in range(len(names)))
    new = gathered(
        cross_validate(in_new_cohort, clustered, folds="cohort", label="Leaving out cohorts")
        if spread
        else []
    )
    low, high = wilson((held == truth).sum(), len(truth))
    confusion = np.bincount(truth * len(names) + held, minlength=len(names) ** 2).reshape(len(names), -1)
    return model, Accuracy(
        held_out=float(np.mean(held == truth)),
        ci_low=float(low),
        ci_high=float(high),
        new_cohort=float(np.mean((new == truth)[new >= 0])) if (new >= 0).any() else None,
        apparent=float(np.mean(call(model, core, everyone) == truth)),
        chance=float(np.bincount(truth).max() / len(truth)),
        confusion=pd.DataFrame(confusion, pd.Index(names, name="cluster"), list(names)),
    )


def _search(
    expression: pd.DataFrame,
    rows: np.ndarray,
    truth: np.ndarray,
    effects: np.ndarray,
    name: str,
    max_genes: int,
) -> Signature:
    """Greedy forward search for one cluster against the rest, among the genes of the largest effects."""
    pool = (-np.abs(effects)).argsort(kind="stable")[:_POOL]
    cohort = Cohort(name, expression.iloc[:, pool].iloc[rows], pd.DataFrame())
    signs = np.where(effects[pool] < 0, -1, 1).tolist()
    engine = Engine(
        Samples((cohort,), Design.of(truth)), cohort.genes.tolist(), signs, "unweighted", "arithmetic"
    )
    return engine.signature(forward(engine, np.ones(1), (), max_genes, _LEAST_GAIN)[-1][0], name)


def _standard(
    expression: pd.DataFrame, signatures: list[Signature], rows: np.ndarray, peers: np.ndarray
) -> np.ndarray:
    scores = np.column_stack(
        [one.evaluate({g: expression[g].to_numpy() for g in one.genes}) for one in signatures]
    )
    return (scores[rows] - scores[peers].mean(axis=0)) / scores[peers].std(axis=0, ddof=1).clip(1e-9)


def _multinomial(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """A row a class, the intercept first, as log-odds against the first class."""
    from sklearn.linear_model import LogisticRegression

    fit = LogisticRegression(alpha=_PENALTY, max_iter=1000).fit(scores, truth)
    terms = np.column_stack([fit.intercept_, fit.coef_])
    return np.vstack([np.zeros_like(terms), terms]) if len(terms) == 1 else terms - terms[0]
