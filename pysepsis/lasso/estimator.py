"""The selection and its logistic model as a scikit-learn classifier."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pysepsis.errors import InputError
from pysepsis.lasso.recipe import Recipe, Samples, refit, tune
from pysepsis.stats.validation import Design


class LassoClassifier(ClassifierMixin, BaseEstimator):
    """Genes chosen by a cross-validated lasso or elastic net, and a logistic model on them.

    The parameters are those of `select_genes`. After `fit`, `genes_` holds the chosen columns and
    `penalty_` the penalty.
    """

    def __init__(
        self,
        mix: float = 1.0,
        rule: str = "min",
        balance: str = "none",
        inner_folds: int = 10,
        max_genes: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.mix = mix
        self.rule = rule
        self.balance = balance
        self.inner_folds = inner_folds
        self.max_genes = max_genes
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> LassoClassifier:
        values, labels = validate_data(self, X, y, dtype=float)
        check_classification_targets(labels)
        self.classes_, truth = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The labels hold one class; a classifier needs two or more.")
        recipe = Recipe(self.mix, "logistic", self.rule, self.balance, self.inner_folds, None, self.max_genes)
        seed = int(check_random_state(self.random_state).randint(2**31))
        samples = Samples(values, Design.of(truth), np.zeros_like(truth))
        data = samples.balanced(self.balance, seed)
        [tuned] = tune(samples, data, [recipe], seed)
        step = tuned.steps[self.rule]
        self.genes_, self.penalty_ = tuned.path.chosen(step), float(tuned.path.penalties[step])
        self.logistic_ = refit(data, self.genes_)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=float, reset=False)
        return softmax(self.logistic_.link(values[:, self.genes_]), axis=1)

    def predict(self, X: ArrayLike) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
