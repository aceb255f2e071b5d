import numpy as np
import pytest
from scipy.special import expit, softmax

from pysepsis import rbridge
from pysepsis.errors import InputError
from pysepsis.lasso import walk
from pysepsis.lasso.features import Matrix
from pysepsis.lasso.solver import FAMILIES, fit_path, held_out_links

MIXES = (1, 0.4, 0)


def problem(seed=0, samples=45, genes=120):
    rng = np.random.default_rng(seed)
    classes = np.arange(samples) % 3
    values = rng.normal(size=(samples, genes)) + rng.normal(size=(samples, 1))
    values[:, :6] += classes[:, None] == np.arange(6) % 3
    truths = {"binomial": (classes == 0).astype(int), "multinomial": classes, "gaussian": 3.0 * classes}
    return 7 + values * rng.uniform(0.5, 2, genes), truths, rng.uniform(0.5, 3, samples)


def dense(path, genes):
    full = np.zeros((len(path.penalties), genes + 1, path.intercepts.shape[1]))
    full[:, 0], full[:, 1 + path.genes] = path.intercepts, path.coefficients
    return full


def fitted_means(path, values):
    return expit(path.link(values)) if path.family == "binomial" else softmax(path.link(values), axis=2)


def test_paths_equal_converged_glmnet(rscript, tmp_path):
    if not rbridge.package_version("glmnet"):
        pytest.skip("needs glmnet")
    values, truths, weights = problem()
    np.savetxt(tmp_path / "data.txt", np.column_stack([*truths.values(), weights, values]))
    rscript(
        """d <- as.matrix(read.table("data.txt")); families <- c("binomial", "multinomial", "gaussian")
        for (i in 1:3) for (mix in c(1, 0.4, 0)) {
          fit <- glmnet::glmnet(d[, -(1:4)], d[, i], families[i], weights = d[, 4], alpha = mix, nlambda = 20,
                                thresh = 1e-13, maxit = 1e7, type.multinomial = "grouped")
          writeBin(c(length(fit$lambda), fit$lambda, unlist(lapply(c(coef(fit)), as.vector))),
                   paste0(families[i], mix))
        }""",
        tmp_path,
    )
    for family in FAMILIES:
        for mix in MIXES:
            steps, *rest = np.fromfile(tmp_path / f"{family}{mix}")
            penalties, expected = np.split(rest, [int(steps)])
            expected = expected.reshape(-1, int(steps), 121).transpose(1, 2, 0)
            path = fit_path(values, truths[family], family, mix=mix, weights=weights, steps=20)
            np.testing.assert_allclose(path.penalties, penalties, rtol=1e-6)
            # glmnet takes its first fit at an infinite penalty.
            np.testing.assert_allclose(dense(path, 120)[1:], expected[1:], atol=2e-3)
            assert path.chosen(10).tolist() == np.flatnonzero(expected[10, 1:].any(axis=1)).tolist()


@pytest.mark.parametrize("family", ["binomial", "multinomial"])
@pytest.mark.parametrize("mix", MIXES)
@pytest.mark.parametrize(("samples", "genes"), [(30, 400), (90, 8)])
@pytest.mark.parametrize("penalties", [None, [1, 0.1, 0.03, 0.001]])
def test_every_gene_meets_the_conditions_of_an_optimum(family, mix, samples, genes, penalties, monkeypatch):
    # So short a list is sure to miss genes, which the pass over all of them must find.
    monkeypatch.setattr(walk, "_SHORTLIST", 2)
    monkeypatch.setattr(walk, "_FOR_EACH_CHOSEN", 1)
    values, truths, weights = problem(1, samples, genes)
    path = fit_path(values, truths[family], family, mix=mix, weights=weights, penalties=penalties)
    w = weights / weights.sum()
    sd = np.sqrt(w @ (values - w @ values) ** 2)
    y = truths[family][:, None] == (1 if family == "binomial" else np.arange(3))
    for penalty, beta, fitted in zip(
        path.penalties, dense(path, genes), fitted_means(path, values), strict=True
    ):
        beta = beta[1:] * sd[:, None]
        gradient = (w[:, None] * (values - w @ values) / sd).T @ (y - fitted) / penalty - (1 - mix) * beta
        size = np.linalg.norm(beta, axis=1, keepdims=True)
        active = size[:, 0] > 0
        # Values are held to seven digits, which shows at the very smallest penalties.
        slack = max(1e-4, 1e-7 / penalty)
        np.testing.assert_allclose(gradient[active], mix * beta[active] / size[active], atol=slack)
        assert (np.linalg.norm(gradient[~active], axis=1) <= mix + slack).all()


def test_weights_count_as_copies_and_constant_genes_stay_out():
    values, truths, _ = problem()
    values[:, 9] = 0.1
    copies = np.arange(45) % 4
    weighted = fit_path(values, truths["binomial"], weights=copies)
    repeated = fit_path(
        values.repeat(copies, 0), truths["binomial"].repeat(copies), penalties=weighted.penalties
    )
    np.testing.assert_allclose(weighted.link(values), repeated.link(values), atol=2e-3)
    assert 9 not in weighted.genes
    assert not len(weighted.chosen(0))
    for genes, mix in ((3, 1), (3, 0), (500, 1), (500, 0)):
        assert not fit_path(np.ones((45, genes)), truths["binomial"], mix=mix).coefficients.any()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("mix", MIXES)
def test_a_fold_made_by_weights_equals_a_fit_without_its_test_samples(family, mix):
    values, truths, weights = problem(genes=600)
    train, test = np.arange(9, 45), np.arange(9)
    values[train, 20], weights[test] = 5.1, 0
    path = fit_path(values[train], truths[family][train], family, mix=mix, weights=weights[train])
    links = held_out_links(Matrix.of(values), truths[family], family, mix, weights, path.penalties, test)
    assert np.abs(links - path.link(values[test])).mean() < 0.01 * links.std()


def test_paths_converge_where_correlated_genes_separate_the_classes():
    rng, truth = np.random.default_rng(0), np.arange(80) % 4
    for genes in (4, 8, 30):
        values = 0.1 * rng.normal(size=(80, genes)) + rng.normal(size=(80, 1))
        values[:, 0] += truth == 0
        path = fit_path(values, truth, "multinomial")
        assert (np.diff(path.explained) > -1e-9).all()
        assert fitted_means(path, values)[-1, truth == 0, 0].min() > 0.99


def test_refusals():
    values, truths, _ = problem()
    for arguments, message in [
        ({"truth": truths["multinomial"]}, "3 distinct"),
        ({"penalties": [0.1, 0.2]}, "largest to the smallest"),
        ({"weights": -np.ones(45)}, "weights"),
        ({"values": np.where(values > 12, np.nan, values)}, "finite"),
    ]:
        with pytest.raises(InputError, match=message):
            fit_path(**{"values": values, "truth": truths["binomial"]} | arguments)
