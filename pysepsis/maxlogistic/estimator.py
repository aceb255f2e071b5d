"""The max-logistic classifier as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pysepsis.errors import InputError, check_range
from pysepsis.maxlogistic.recipe import Recipe, plan_search
from pysepsis.maxlogistic.tuning import FEWEST_PATIENTS, Study, fold_count
from pysepsis.parallel import workers
from pysepsis.stats.auc import class_sizes
from pysepsis.stats.validation import Design


class MaxLogisticClassifier(ClassifierMixin, BaseEstimator):
    """Risk is the logistic function of the largest of a few sparse linear factors.

    A sample belongs to the second of `classes_` when any factor is positive. The two classes are
    therefore not interchangeable: the cases, which may have subtypes, must sort last.

    Parameters
    ----------
    max_genes
        The most genes in all factors together.
    max_factors
        The most factors.
    max_factor_genes
        The most genes in one factor; None for no limit but `max_genes`.
    selection
        How the size is chosen. "cv" cross-validates the whole search, and prefers fewer genes and
        then fewer factors. "paper" takes the fewest training errors, then genes, then factors.
        "fixed" takes the best fit within the limits, from a single search.
    include, exclude, pool
        Genes that must be in the panel, that must not be, and that alone may be. Each is a list of
        column numbers, or of column names when `X` is a DataFrame.
    folds
        Folds for `selection="cv"`. With fewer than three patients in a class, one gene is taken.
    beam_width
        How many models of each size the search keeps.
    balanced
        Give the two classes the same total weight, as `discover_panel` does.
    random_state
        Seeds the folds. The search itself is deterministic.
    n_jobs
        Threads; None or -1 for every core.

    Attributes
    ----------
    genes_
        The panel: column names if `X` had them, and otherwise column numbers.
    support_
        The panel's column numbers.
    coef_, intercept_
        Factors × `genes_`, and one intercept a factor, on the scale of `X`.
    classes_
        The control label and the case label.

    Notes
    -----
    `predict_proba` gives the paper's risk, which is not a calibrated probability.
    """

    def __init__(
        self,
        max_genes: int = 6,
        max_factors: int = 3,
        *,
        max_factor_genes: int | None = None,
        selection: str = "cv",
        include: Sequence[int | str] = (),
        exclude: Sequence[int | str] = (),
        pool: Sequence[int | str] | None = None,
        folds: int = 5,
        beam_width: int = 2,
        balanced: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.max_genes = max_genes
        self.max_factors = max_factors
        self.max_factor_genes = max_factor_genes
        self.selection = selection
        self.include = include
        self.exclude = exclude
        self.pool = pool
        self.folds = folds
        self.beam_width = beam_width
        self.balanced = balanced
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> MaxLogisticClassifier:
        """Search `X` (samples × genes) for a panel. `groups` marks the samples of one patient."""
        values, labels = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_consistent_length(labels, groups)
        check_classification_targets(labels)
        check_range("folds", self.folds, 2)
        self.classes_, truth = np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2:
            count = "one class" if len(self.classes_) == 1 else f"{len(self.classes_)} classes"
            raise InputError(f"Only binary classification is supported, and y has {count}.")
        design = Design.of(truth == 1, patient=groups)
        patients = min(class_sizes(design.truth, design.patient))
        untunable = self.selection == "cv" and patients < FEWEST_PATIENTS
        names = getattr(self, "feature_names_in_", np.arange(self.n_features_in_))
        include = self._columns("include")
        columns, limits = plan_search(
            names,
            include,
            self._columns("exclude"),
            None if self.pool is None else self._columns("pool"),
            max_genes=min(self.max_genes, max(len(include), 1)) if untunable else self.max_genes,
            max_factors=self.max_factors,
            max_factor_genes=self.max_factor_genes,
            beam_width=self.beam_width,
            selection=self.selection,
        )
        recipe = Recipe(limits, "fixed" if untunable else self.selection, self.balanced)
        genes = values.T[columns].astype(float, order="C", copy=False)
        study = Study(genes, design, recipe, fold_count(design, self.folds))
        with workers(None if self.n_jobs == -1 else self.n_jobs):
            panel = study.tune(int(check_random_state(self.random_state).randint(2**31 - 1)))
        self.support_ = columns[panel.genes]
        self.genes_ = names[self.support_]
        self.coef_ = panel.matrix[0, :, :-1] / panel.spread[0]
        self.intercept_ = panel.matrix[0, :, -1] - self.coef_ @ panel.centre[0]
        return self

    def factor_scores(self, X: ArrayLike) -> np.ndarray:
        """Samples × factors. The factors that are positive make up a case's subtype."""
        check_is_fitted(self)
        values = validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
        return values[:, self.support_] @ self.coef_.T + self.intercept_

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Each sample's largest factor."""
        return self.factor_scores(X).max(axis=1)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """One minus the risk, and the risk."""
        return expit(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The case label where any factor is positive, and the control label elsewhere."""
        called = self.decision_function(X) > 0
        return self.classes_[called.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _columns(self, argument: str) -> list[int]:
        given = getattr(self, argument)
        places: dict[object, int] = {k: k for k in range(self.n_features_in_)}
        places |= {name: k for k, name in enumerate(getattr(self, "feature_names_in_", ()))}
        try:
            return [places[gene] for gene in ([given] if isinstance(given, str) else given)]
        except KeyError as error:
            raise InputError(f"`{argument}` names {error}, which is not a column of X.") from None
