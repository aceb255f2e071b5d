import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import average, cut_tree
from scipy.spatial.distance import cdist, squareform
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score, silhouette_score

from pysepsis import rbridge
from pysepsis.endotypes import resampling
from pysepsis.endotypes.components import leading_components
from pysepsis.endotypes.consensus import consensus_cluster
from pysepsis.endotypes.distances import euclidean_distances, inner_products, nested_distances
from pysepsis.endotypes.kmeans import kmeans, kmeans_on_axes, on_axes
from pysepsis.endotypes.medoids import pam
from pysepsis.endotypes.tree import average_linkage, disagreement
from pysepsis.endotypes.validity import Geometry, log_dispersion, uniform_dispersion
from pysepsis.errors import InputError
from pysepsis.stats.pca import principal_components

FPC = {
    "silhouette": "avg.silwidth",
    "dunn": "dunn",
    "dunn2": "dunn2",
    "pearson_gamma": "pearsongamma",
    "g2": "g2",
    "g3": "g3",
    "separation_index": "sindex",
    "within_between": "wb.ratio",
    "calinski_harabasz": "ch",
    "average_between": "average.between",
    "average_within": "average.within",
    "min_separation": "min.separation",
    "widest_gap": "widestgap",
    "entropy": "entropy",
    "max_diameter": "max.diameter",
    "within_ss": "within.cluster.ss",
}


def blobs(seed=0, n=90, spread=1.5):
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    return rng.normal(size=(n, 20)) + spread * rng.normal(size=(3, 20))[truth], truth


def test_leading_components_of_many_samples_equal_the_exact_ones():
    x = np.hstack([blobs(n=2100)[0], np.random.default_rng(1).normal(8, 1, (2100, 60))])
    found, exact = leading_components(x, 2), principal_components(x, 2)
    np.testing.assert_allclose(found.scores, exact.scores, atol=1e-3)
    np.testing.assert_allclose(found.explained, exact.explained, rtol=1e-4)


def test_nested_distances_equal_scipys():
    x, counts = np.random.default_rng(0).normal(8, 1, (530, 30)), (2, 7, 30)
    for count, distances in zip(counts, nested_distances(x, counts), strict=True):
        np.testing.assert_allclose(distances, cdist(x[:, :count], x[:, :count]), atol=1e-5)
        assert (distances == distances.T).all()


@given(st.integers(0, 10_000), st.integers(2, 5))
def test_no_single_move_improves_kmeans(seed, k):
    rng = np.random.default_rng(seed)
    x, rows, draws = rng.normal(size=(25, 3)), np.sort(rng.permutation(25)[:20]), rng.random(k)
    by_axes, between = kmeans_on_axes(on_axes(x[rows]), draws)

    def squares(labels):
        return sum(x[rows][labels == c].var(axis=0).sum() * (labels == c).sum() for c in set(labels))

    assert between == pytest.approx(squares(0 * by_axes) - squares(by_axes), rel=1e-4)
    for labels in (by_axes, kmeans(inner_products(euclidean_distances(x)), rows, draws)):
        moved = (np.where(np.arange(20) == i, c, labels) for i in range(20) for c in range(k))
        assert min(map(squares, moved)) > squares(labels) - 1e-4


@given(st.integers(0, 10_000))
def test_pam_is_as_good_as_the_best_medoids_where_clusters_exist(seed):
    x, truth = blobs(seed, 40, spread=3)
    distances, rows = cdist(x, x), np.arange(4, 40)
    labels = pam(euclidean_distances(x), rows, np.arange(40) >= 4, 3)[0][2]

    def loss(labels):
        return sum(
            distances[np.ix_(rows[labels == c], rows[labels == c])].sum(axis=0).min() for c in set(labels)
        )

    assert loss(labels[rows]) <= loss(truth[rows]) + 1e-4


@pytest.mark.parametrize("algorithm", ["kmeans", "pam"])
def test_finds_clusters_largest_first_whatever_the_jobs(algorithm):
    x, truth = blobs()
    table = pd.DataFrame(x, [f"s{i}" for i in range(len(x))])
    one, two = (consensus_cluster(table, (2, 3, 4), algorithm, 60, seed=3, jobs=jobs) for jobs in (1, 2))
    assert one.labels.equals(two.labels)
    assert one.labels.index.equals(table.index)
    assert one.labels.nunique().tolist() == [2, 3, 4]
    assert adjusted_rand_score(truth, one.labels[3]) == 1
    assert one.labels[3].value_counts().index.tolist() == [1, 2, 3]
    assert one.stability["pac"][3] < one.stability["pac"][4]
    assert one.labels[3].equals(consensus_cluster(table, 3, algorithm, 60, seed=3).labels[3])


@pytest.mark.parametrize("algorithm", ["kmeans", "pam"])
def test_the_short_cuts_for_many_samples_find_the_same_clusters(algorithm, monkeypatch):
    x, _ = blobs(n=400, spread=0.9)
    x = np.hstack([x, np.random.default_rng(1).normal(0, 0.7, (400, 80))])
    full = consensus_cluster(x, 3, algorithm, 40)
    monkeypatch.setattr(resampling, "MOST_IN_FULL", 300)
    one, two = (consensus_cluster(x, 3, algorithm, 40, jobs=jobs) for jobs in (1, 2))
    assert one.labels.equals(two.labels)
    assert adjusted_rand_score(full.labels[3], one.labels[3]) > 0.98
    assert not full.notes
    assert "leading" in one.notes[0] or "medoids" in one.notes[0]


@pytest.mark.parametrize("k", [2, 3, 8, 9, 30])
def test_the_tree_equals_scipys_on_the_consensus_counted_directly(k):
    rng = np.random.default_rng(k)
    drawn = rng.random((40, 3000)) < 0.8
    labels = np.where(rng.random((40, 3000)) < rng.random((40, 1)), rng.integers(k, size=(40, 1)), 0)
    labels = np.where(rng.random((40, 3000)) < 0.2, rng.integers(k, size=(40, 3000)), labels)
    both = drawn[:, None] & drawn
    apart = 1 - (both & (labels[:, None] == labels)).sum(axis=2) / both.sum(axis=2)
    bits = [drawn, *(labels >> bit & 1 for bit in range((k - 1).bit_length()))]
    votes, pairs = np.packbits(np.array(bits, np.uint8), axis=2), squareform(apart)
    tree = average_linkage(votes)
    np.testing.assert_allclose(disagreement(votes), apart, atol=1e-7)
    assert tree.area == pytest.approx(pairs.mean())
    assert tree.ambiguous == pytest.approx(((pairs > 0.1) & (pairs < 0.9)).mean())
    for size, expected in enumerate(cut_tree(average(pairs), range(2, 20)).T, 2):
        assert adjusted_rand_score(expected, tree.cut(size)) == 1
        assert np.count_nonzero(np.diff(tree.cut(size)[tree.leaves])) == size - 1


def test_each_resample_draws_its_share_and_the_matrix_follows_the_tree():
    result = consensus_cluster(blobs()[0], 3, resamples=20)
    drawn, matrix = np.unpackbits(result._votes[0][0], axis=1).sum(axis=0), result.matrix(3)
    assert drawn[drawn > 0].tolist() == [72] * 20
    labels = result.labels[3][matrix.index].to_numpy()
    assert ((matrix > 0.5) == (labels == labels[:, None])).all(axis=None)
    assert result.matrix(3, most=10).shape == (10, 10)


@pytest.mark.parametrize("algorithm", ["kmeans", "pam"])
def test_fewer_distinct_samples_than_clusters(algorithm):
    labels = consensus_cluster(np.repeat([[0.0], [1.0]], 10, axis=0), (2, 4), algorithm, 20).labels
    assert labels[2].tolist() == [1] * 10 + [2] * 10
    assert labels[4].nunique() == 4


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (np.eye(6), {}, "too few for 6 clusters"),
        (np.eye(20), {"k": 1}, "from 2 to 30"),
        (np.eye(20), {"k": 2.5}, "whole numbers"),
        (np.eye(20), {"algorithm": "ward"}, "kmeans, pam"),
        (np.ones((20, 3)), {}, "no two samples that differ"),
        (np.where(np.eye(20), np.nan, 1), {}, "row 0, column 0"),
        (np.arange(15_001.0)[:, None], {}, "the limit is 15,000"),
    ],
)
def test_refusals(data, settings, message):
    with pytest.raises(InputError, match=message):
        consensus_cluster(data, **settings)


def test_validity_agrees_with_scikit_learn_and_with_connectivity_by_hand():
    x, truth = blobs(spread=0.4)
    found = Geometry(euclidean_distances(x)).measures(truth)
    assert found["silhouette"] == pytest.approx(silhouette_score(x, truth), rel=1e-5)
    assert found["calinski_harabasz"] == pytest.approx(calinski_harabasz_score(x, truth), rel=1e-5)
    line = Geometry(euclidean_distances(np.array([[0.0], [1], [3], [7]])))
    by_hand = 2 * (1 / 2 + 1 / 3) + (1 + 1 / 2) + (1 / 2 + 1 / 3)
    assert line.measures(np.array([0, 0, 1, 1]))["connectivity"] == pytest.approx(by_hand)


def test_validity_agrees_with_fpc_with_ties_and_a_singleton(tmp_path):
    if not rbridge.package_version("fpc"):
        pytest.skip("needs R's fpc")
    x, labels = blobs(n=50, spread=0.8)
    x, labels[0] = x[:, :4].round(), 3
    np.savetxt(tmp_path / "x.txt", np.column_stack([labels + 1, x]))
    script = (
        "x <- as.matrix(read.table('x.txt')); s <- fpc::cluster.stats(dist(x[, -1]), x[, 1], G2 = TRUE, G3 "
        "= TRUE);cat(format(unlist(s[commandArgs(TRUE)]), digits = 12))"
    )
    done = subprocess.run(
        ["Rscript", "-e", script, *FPC.values()], cwd=tmp_path, capture_output=True, check=True
    )
    found = Geometry(euclidean_distances(x)).measures(labels)
    expected = dict(zip(FPC, map(float, done.stdout.split()), strict=True))
    assert {name: found[name] for name in FPC} == pytest.approx(expected, rel=1e-5, abs=1e-6)


def test_the_gap_statistic_agrees_with_clusgap(tmp_path):
    if not rbridge.package_version("cluster"):
        pytest.skip("needs R's cluster")
    x, labels = blobs()
    np.savetxt(tmp_path / "x.txt", np.column_stack([labels + 1, x]))
    script = (
        "x <- as.matrix(read.table('x.txt')); set.seed(1); "
        "fit <- function(y, k) if (identical(y, x[, -1])) list(cluster = x[, 1]) else kmeans(y, k, 50); "
        "cat(format(cluster::clusGap(x[, -1], fit, 3, B = 100)$Tab[3, 1:2], digits = 12))"
    )
    done = subprocess.run(["Rscript", "-e", script], cwd=tmp_path, capture_output=True, check=True)
    observed, uniform = map(float, done.stdout.split())
    assert log_dispersion(euclidean_distances(x), labels) == pytest.approx(observed)
    # Both are means of random draws, with a standard error of about 0.004.
    assert uniform_dispersion(x, [3], 0)[0] == pytest.approx(uniform, abs=0.015)


def test_command(cli, tmp_path):
    x, truth = blobs()
    pd.DataFrame(x, columns=[f"G{i}" for i in range(20)]).to_csv(tmp_path / "x.csv", index_label="sample")
    cli(
        "endotypes", "cluster", tmp_path / "x.csv", "--k", "2,3", "--resamples", 20, "--out", tmp_path / "out"
    )
    assert adjusted_rand_score(truth, pd.read_csv(tmp_path / "out" / "labels.csv")["k3"]) == 1
    assert (
        "not a valid integer"
        in cli("endotypes", "cluster", tmp_path / "x.csv", "--k", "two", status=2).output
    )
