"""The whole recipe run again in each outer fold, and what its held-out samples then score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pysepsis.lasso.balancing import Balanced
from pysepsis.lasso.diagnostics import is_misshapen
from pysepsis.lasso.performance import Performance, class_aucs, measure
from pysepsis.lasso.recipe import Recipe, Samples, Tuned, by_class, class_scores, refit, sample_losses, tune
from pysepsis.stats.validation import Design, Split, cross_validate, permute

# Nobody reads an outer fold's coefficients, so they need fewer digits than the final fit's.
_TOLERANCE = 1e-4


class Prediction(NamedTuple):
    """One model's scores, calls and losses on some samples, and the columns that it uses."""

    scores: np.ndarray
    calls: np.ndarray
    link: np.ndarray
    genes: np.ndarray


# The logistic models are under CHOSEN and FILTERED, and each penalised fit under (its name, its rule).
type Predictions = dict[tuple[str, str], Prediction]
CHOSEN, FILTERED = ("logistic", "chosen"), ("logistic", "filtered")


def logistic_predictions(
    samples: Samples, data: Balanced, genes: np.ndarray, test: np.ndarray
) -> Predictions:
    """By the model on the chosen genes, and by one without those that are misshapen in training."""
    kept = genes[~is_misshapen(samples.values[:, genes], samples.design.truth)]
    predictions = {}
    for key, columns in ((CHOSEN, genes), (FILTERED, kept)):
        model = refit(data, columns)
        link = model.link(test[:, columns])
        predictions[key] = Prediction(class_scores(link, model.prior), link.argmax(axis=1), link, columns)
    return predictions


def _penalised_prediction(tuned: Tuned, step: int, data: Balanced, test: np.ndarray) -> Prediction:
    path, prior = tuned.path, data.prior
    link = test[:, path.genes] @ path.coefficients[step] + path.intercepts[step]
    # The linear family's class is the one whose code lies nearest to the prediction.
    nearness = -((link - np.arange(len(prior))) ** 2) if path.family == "gaussian" else by_class(link)
    return Prediction(class_scores(nearness, prior), nearness.argmax(axis=1), link, path.chosen(step))


@dataclass(frozen=True, eq=False)
class Nested:
    design: Design
    folds: list[tuple[Split, Predictions]]

    def gathered(self, key: tuple[str, str], field: str) -> np.ndarray:
        """One field of the held-out predictions, as repeats × samples and any further axis."""
        parts = [(split, getattr(made[key], field)) for split, made in self.folds]
        last, example = parts[-1]
        whole = np.zeros((last.repeat + 1, len(self.design.truth), *example.shape[1:]), example.dtype)
        for split, part in parts:
            whole[split.repeat, split.test] = part
        return whole

    def performance(self, key: tuple[str, str], classes: Sequence[str]) -> Performance:
        return measure(self.design, self.gathered(key, "scores"), self.gathered(key, "calls"), classes)

    def stability(self, genes: int) -> np.ndarray:
        """The share of folds that chose each gene."""
        chosen = np.concatenate([made[CHOSEN].genes for _, made in self.folds])
        return np.bincount(chosen, minlength=genes) / len(self.folds)

    def comparison(self, family: str, classes: Sequence[str]) -> pd.DataFrame:
        """A row for each penalty and rule, judged by the penalised fit's own predictions."""
        rows, truth = [], self.design.truth
        for key in [key for key in self.folds[0][1] if key not in (CHOSEN, FILTERED)]:
            areas = class_aucs(truth, self.gathered(key, "scores"))
            loss = sample_losses(family, self.gathered(key, "link"), truth).mean()
            size = np.median([len(made[key].genes) for _, made in self.folds])
            accuracy = (self.gathered(key, "calls") == truth).mean()
            rows.append((*key, round(size), loss, accuracy, areas.mean(), *areas))
        columns = ["method", "rule", "genes", "mse" if family == "gaussian" else "deviance", "accuracy"]
        return pd.DataFrame(rows, columns=[*columns, "mean_auc", *(f"auc_{name}" for name in classes)])


def run_nested(
    samples: Samples, recipes: Mapping[str, Recipe], folds: int, repeats: int, seed: int
) -> Nested:
    """The first of the recipes chooses the genes, and the others are compared with it on the same folds."""

    def fit_predict(split: Split) -> Predictions:
        training, test, first = samples.training(split), samples.values[split.test], next(iter(recipes))
        data, made = training.balanced(recipes[first].balance, split.seed), {}
        fits = tune(training, data, list(recipes.values()), split.seed, tolerance=_TOLERANCE)
        for name, tuned in zip(recipes, fits, strict=True):
            for rule, step in tuned.steps.items():
                made[name, rule] = _penalised_prediction(tuned, step, data, test)
        return made | logistic_predictions(training, data, made[first, recipes[first].rule].genes, test)

    settings = {"repeats": repeats, "seed": seed, "label": "Cross-validating"}
    return Nested(samples.design, cross_validate(fit_predict, samples.design, folds=folds, **settings))  # type: ignore[arg-type]


def shuffled_aucs(
    samples: Samples, recipe: Recipe, folds: int, repeats: int, permutations: int, seed: int
) -> np.ndarray:
    """The mean held-out AUC of the whole procedure, for each of that many shuffles of the labels."""

    def mean_auc(design: Design, own_seed: int) -> float:
        nested = run_nested(replace(samples, design=design), {"": recipe}, folds, repeats, own_seed)
        return float(class_aucs(design.truth, nested.gathered(CHOSEN, "scores")).mean())

    return np.array(permute(mean_auc, samples.design, permutations, seed=seed, label="Shuffling"))
