"""From a training set to its genes and their logistic model. Nothing here sees any other sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, logsumexp

from pysepsis.errors import InputError, check_choice, check_range
from pysepsis.lasso.balancing import BALANCES, Balanced, balance, even_weights
from pysepsis.lasso.features import Matrix
from pysepsis.lasso.solver import LassoPath, fit_path, held_out_links
from pysepsis.stats.validation import Design, Split, cross_validate

RULES = ("min", "1se")
# As in glmnet, one confident mistake cannot decide the penalty.
_LEAST_LOG_PROBABILITY = np.log(1e-5)


@dataclass(frozen=True)
class Recipe:
    """Every choice that shapes a fit. `mix` is glmnet's alpha, and a fixed `penalty` needs no tuning."""

    mix: float = 1.0
    family: str = "logistic"
    rule: str = "min"
    balance: str = "none"
    folds: int = 10
    penalty: float | None = None
    max_genes: int | None = None

    def __post_init__(self) -> None:
        check_choice("family", self.family, ("logistic", "linear"))
        check_choice("rule", self.rule, RULES)
        check_choice("balance", self.balance, BALANCES)
        check_range("mix", self.mix, 0, 1)
        check_range("inner_folds", self.folds, 2)
        if self.penalty is not None:
            check_range("penalty", self.penalty, 1e-5, 1e5)
        if self.max_genes is not None:
            check_range("max_genes", self.max_genes, 1)
            if self.penalty is not None:
                raise InputError("`penalty` fixes the number of genes. Give it or `max_genes`, not both.")


@dataclass(frozen=True, eq=False)
class Samples:
    """Samples × genes, with classes and strata as codes from 0."""

    values: np.ndarray
    design: Design
    strata: np.ndarray

    def training(self, split: Split) -> Samples:
        return Samples(self.values[split.train], split.design, self.strata[split.train])

    def balanced(self, method: str, seed: int, train: np.ndarray | slice = slice(None)) -> Balanced:
        return balance(self.values, self.design.truth, self.strata, method, seed, train)


class Tuned(NamedTuple):
    """A path, its cross-validated loss with a standard error, and the step that each rule picks."""

    path: LassoPath
    loss: np.ndarray
    se: np.ndarray
    steps: dict[str, int]


class Logistic(NamedTuple):
    """Genes × classes, each class's intercept, and each class's share of the training weight."""

    coefficients: np.ndarray
    intercepts: np.ndarray
    prior: np.ndarray

    def link(self, values: np.ndarray) -> np.ndarray:
        return values @ self.coefficients + self.intercepts


def tune(
    samples: Samples,
    data: Balanced,
    recipes: Sequence[Recipe],
    seed: int,
    repeats: int = 1,
    tolerance: float = 1e-6,
) -> list[Tuned]:
    """Each recipe's path on the balanced `data`, with its penalty chosen as cv.glmnet does.

    The recipes share the first one's family, balance and folds. Each inner fold is split from the real
    samples and balanced afresh, so no copy tests its original.
    """
    truth, first, matrix = samples.design.truth, recipes[0], Matrix.of(data.values)
    family = "gaussian" if first.family == "linear" else logistic_family(truth)
    fit = partial(fit_path, matrix, data.truth, family, weights=data.weights, tolerance=tolerance)
    paths = {
        one: fit(mix=one.mix, penalties=one.penalty and one.penalty * np.geomspace(10, 1, 20))
        for one in recipes
    }
    grids = {recipe: path.penalties for recipe, path in paths.items() if recipe.penalty is None}
    weight = np.ones(len(truth)) if first.balance == "none" else even_weights(truth, np.zeros_like(truth))

    def fold_losses(split: Split) -> dict[Recipe, np.ndarray]:
        values, labels, weights = samples.balanced(first.balance, split.seed, split.train)
        # Only SMOTE makes new rows. Otherwise the folds differ in nothing but their weights.
        own, losses = matrix if values is data.values else Matrix.of(values), {}
        for recipe, grid in grids.items():
            link = held_out_links(own, labels, family, recipe.mix, weights, grid, split.test)
            losses[recipe] = np.average(sample_losses(family, link, truth[split.test]), 1, weight[split.test])
        return losses

    def tuned(recipe: Recipe, path: LassoPath) -> Tuned:
        if recipe not in grids:
            unknown = np.full(len(path.penalties), np.nan)
            return Tuned(path, unknown, unknown, dict.fromkeys(RULES, len(unknown) - 1))
        losses = np.array([by_recipe[recipe] for _, by_recipe in done])
        sizes = [weight[split.test].sum() for split, _ in done]
        loss = np.average(losses, axis=0, weights=sizes)
        se = np.sqrt(np.average((losses - loss) ** 2, axis=0, weights=sizes) / (len(done) / repeats - 1))
        allowed = np.where(gene_counts(path) <= recipe.max_genes, loss, np.inf) if recipe.max_genes else loss
        best = int(allowed.argmin())
        return Tuned(path, loss, se, {"min": best, "1se": int(np.argmax(allowed <= loss[best] + se[best]))})

    done = (
        cross_validate(fold_losses, samples.design, folds=first.folds, repeats=repeats, seed=seed)
        if grids
        else []
    )
    return [tuned(recipe, paths[recipe]) for recipe in recipes]


def logistic_family(truth: np.ndarray) -> str:
    return "binomial" if truth.max() == 1 else "multinomial"


def gene_counts(path: LassoPath) -> np.ndarray:
    return path.coefficients.any(axis=2).sum(axis=1)


def by_class(link: np.ndarray) -> np.ndarray:
    """With a last axis of classes: two classes share one log odds between them."""
    return link if link.shape[-1] > 1 else link * np.array([-0.5, 0.5])


def sample_losses(family: str, link: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Each sample's deviance or, in the linear family, squared error. Samples are the last axis but one."""
    if family == "gaussian":
        return (link[..., 0] - truth) ** 2
    logs = log_softmax(by_class(link), axis=-1)[..., np.arange(len(truth)), truth]
    return -2 * logs.clip(_LEAST_LOG_PROBABILITY)


def refit(data: Balanced, genes: np.ndarray) -> Logistic:
    """A logistic model on those columns, standardised.

    Chosen genes nearly always separate their own samples, so each coefficient gets a standard normal prior.
    """
    prior = data.prior
    coefficients = np.zeros((len(genes), len(prior)))
    if not len(genes):
        return Logistic(coefficients, np.log(prior), prior)
    family, penalty = logistic_family(data.truth), 1 / len(data.truth)
    path = fit_path(data.values[:, genes], data.truth, family, mix=0, weights=data.weights, penalties=penalty)
    coefficients[path.genes] = by_class(path.coefficients[0])
    return Logistic(coefficients, by_class(path.intercepts[0]), prior)


def class_scores(link: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Each class's log odds against the rest, less its log odds in training.

    A model without genes thus scores zero, whatever the mix of classes in its fold.
    """

    def log_odds(logs: np.ndarray) -> np.ndarray:
        others = np.where(np.eye(len(prior), dtype=bool), -np.inf, logs[..., None, :])
        return logs - logsumexp(others, axis=-1)

    return (log_odds(link) - log_odds(np.log(prior))).round(9) + 0.0
