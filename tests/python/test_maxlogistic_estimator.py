from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from maxlogistic_cohorts import subtyped
from scipy.optimize import minimize
from scipy.special import expit, logsumexp
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

from pysepsis import InputError, example_cohort
from pysepsis.maxlogistic.estimator import MaxLogisticClassifier
from pysepsis.maxlogistic.moves import Problem, fit_terms
from pysepsis.maxlogistic.scaling import sample_weights
from pysepsis.maxlogistic.search import Limits, search
from pysepsis.stats.validation import Design


def exact_loss(beta, x, factor, truth, sharpness):
    factors = np.array([beta[factor == j] @ x[factor == j] for j in range(factor.max() + 1)])
    score = logsumexp(sharpness * factors, axis=0) / sharpness
    return np.sum(np.logaddexp(0, score) - truth * score) + 0.25 * beta @ beta


def compiled_fit(beta, x, factor, truth, sharpness, tolerance):
    z = np.vstack([x, np.ones(len(truth))]).astype(np.float32, order="C")
    problem = Problem(z, truth * 1.0, np.ones(len(truth)), np.array([0, len(truth)]), 0.5)
    terms = np.column_stack([factor, range(len(x))])
    return fit_terms(problem, terms, beta[None], sharpness, tolerance, problem.room(len(x)))


def test_passes_scikit_learns_checks():
    check_estimator(MaxLogisticClassifier(n_jobs=1), on_skip=None)


@given(st.integers(0, 10_000), st.integers(1, 6), st.floats(0.01, 50), st.sampled_from([1.0, 16.0]))
def test_the_compiled_loss_is_the_formula(seed, factors, size, sharpness):
    rng = np.random.default_rng(seed)
    x, factor = rng.standard_normal((12, 30), np.float32), np.arange(12) % factors
    beta, truth = size * rng.standard_normal(12), rng.integers(2, size=30)
    loss = compiled_fit(beta, x, factor, truth, sharpness, np.inf)
    assert loss == pytest.approx(exact_loss(beta, x, factor, truth, sharpness), rel=1e-8, abs=1e-6)


def test_newton_reaches_the_minimum_that_scipy_finds():
    values, truth = subtyped(0, 200, 6)
    x, factor = np.vstack([values.T, np.ones((2, 200))]), np.array([0, 0, 0, 1, 1, 1, 0, 1])
    beta = np.array([1, 1, -1, 1, 1, -1, 0, 0.0])
    expected = minimize(exact_loss, beta, (x, factor, truth, 4.0)).x
    compiled_fit(beta, x, factor, truth, 4.0, 1e-10)
    np.testing.assert_allclose(beta, expected, atol=1e-3)


def test_one_factor_is_the_best_subset_of_a_ridge_logistic_regression():
    rng = np.random.default_rng(1)
    values = rng.standard_normal((150, 9)) + rng.standard_normal((150, 1))
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    truth = rng.random(150) < expit(values[:, :4] @ [1.5, -1.5, 1, 0.3])

    def fit(genes):
        peer = LogisticRegression(alpha=0.3, tol=1e-8).fit(values[:, genes], truth)
        score = peer.decision_function(values[:, genes])
        return np.sum(np.logaddexp(0, score) - truth * score) + 0.15 * np.sum(peer.coef_**2), genes, peer

    _, genes, peer = min(map(fit, combinations(range(9), 3)))
    ours = MaxLogisticClassifier(3, 1, selection="fixed").fit(values, truth)
    assert tuple(ours.genes_) == genes
    np.testing.assert_allclose(ours.coef_, peer.coef_, atol=0.01)


def test_finds_two_subtypes_among_correlated_genes():
    values, truth = subtyped(2, 1400, 2000)
    model = MaxLogisticClassifier(random_state=0).fit(values[:400], truth[:400])
    assert sorted(tuple(model.genes_[row != 0]) for row in model.coef_) == [(0, 1, 2), (3, 4, 5)]
    assert model.score(values[400:], truth[400:]) > 0.96


@pytest.mark.parametrize("beam", [1, 2, 12])
def test_the_search_fits_each_model_once_and_within_its_limits(beam):
    values, truth = subtyped(9, 120, 15)
    z = np.vstack([values.T, np.ones(120)]).astype(np.float32, order="C")
    problem = Problem(z, truth * 1.0, np.ones(120), np.array([0, 50, 120]), 0.3)
    found = search(problem, Limits(5, 3, 3, (14,), beam))
    models = [[frozenset(c.terms[c.terms[:, 0] == j, 1]) for j in range(c.size[1])] for c in found]
    assert len(set(map(frozenset, models))) == len(found) > 5 * beam
    for candidate, factors in zip(found, models, strict=True):
        genes = frozenset.union(*factors) - {15}
        assert 14 in genes
        assert len(genes) == candidate.size[0] <= 5
        assert sum(map(len, factors)) == len(candidate.terms)
        assert all(15 in factor and 2 <= len(factor) <= 4 for factor in factors)


def test_factors_may_share_a_gene():
    values = np.random.default_rng(3).standard_normal((400, 50))
    truth = np.maximum(values[:, 0] + values[:, 1], values[:, 2] - values[:, 0]) > 1
    model = MaxLogisticClassifier(random_state=0).fit(values, truth)
    assert sorted(tuple(model.genes_[row != 0]) for row in model.coef_) == [(0, 1), (0, 2)]


@pytest.mark.parametrize("selection", ["cv", "paper"])
def test_separated_classes_take_one_gene_with_a_finite_coefficient(selection):
    values, truth = np.random.default_rng(4).standard_normal((60, 200)), np.arange(60) < 30
    values[:, 7] += 20 * truth
    model = MaxLogisticClassifier(selection=selection, random_state=0).fit(values, truth)
    assert model.genes_.tolist() == [7]
    assert 0 < model.coef_.item() < 10
    assert model.score(values, truth) == 1


def test_the_papers_rule_finds_the_papers_genes_in_its_cohort():
    cohort = example_cohort()
    model = MaxLogisticClassifier(selection="paper").fit(cohort.expression, cohort.samples["group"])
    assert set(model.genes_) == {"NONO", "PLEKHO1", "RNF4"}
    assert model.score(cohort.expression, cohort.samples["group"]) == 1


def test_genes_can_be_included_excluded_and_pooled():
    values, truth = subtyped(5, 200, 20)
    frame = pd.DataFrame(values).add_prefix("G")
    settings = {"include": ["G19"], "exclude": ["G0"], "pool": ["G0", "G1", 2, "G3"], "random_state": 0}
    genes = set(MaxLogisticClassifier(**settings).fit(frame, truth).genes_)
    assert {"G19", "G1"} <= genes <= {"G19", "G1", "G2", "G3"}


def test_no_factor_exceeds_its_limit_even_with_included_genes():
    values, truth = subtyped(6, 200, 20)
    model = MaxLogisticClassifier(max_factor_genes=2, include=[0, 1, 2], random_state=0).fit(values, truth)
    assert {0, 1, 2} <= set(model.genes_)
    assert np.count_nonzero(model.coef_, axis=1).max() == 2


@pytest.mark.parametrize("genes", [40, 600])
def test_predictions_ignore_the_units_of_the_genes_and_constant_ones(genes):
    values, truth = subtyped(7, 150, genes)
    stretched = np.column_stack([(1e8 + values) * np.geomspace(1e-60, 1e60, genes), np.full(150, 0.1)])
    first, second = (
        MaxLogisticClassifier(random_state=0).fit(x, truth).decision_function(x) for x in (values, stretched)
    )
    np.testing.assert_allclose(first, second, atol=1e-3)


def test_a_patient_counts_once_and_the_classes_equally():
    weight = sample_weights(Design.of([True] * 4 + [False] * 6, patient=[0, 0, 0, 1, 2, 3, 4, 5, 6, 7]))
    np.testing.assert_allclose(weight, [0.5, 0.5, 0.5, 1.5, *[0.5] * 6])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_genes": 0}, "`max_genes` is 0"),
        ({"max_factors": 99}, "`max_factors` is 99"),
        ({"max_genes": 8, "max_factors": 6, "beam_width": 50}, "is 2,400, and the limit is 2,000"),
        ({"selection": "best"}, "choose one of"),
        ({"include": ["PLAC8"]}, "not a column"),
        ({"include": [1], "exclude": [1]}, "in both"),
        ({"include": [0, 1, 2], "max_genes": 2}, "Raise `max_genes`"),
        ({"pool": []}, "No gene is left"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        MaxLogisticClassifier(**settings).fit(*subtyped(8, 40, 8))
