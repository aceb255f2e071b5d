from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from planted_endotypes import planted
from scipy.stats import hypergeom
from sklearn.metrics import adjusted_rand_score

from pysepsis import InputError, load_model, save_cohort, save_result
from pysepsis.endotypes.assignment import assign_endotypes
from pysepsis.endotypes.classifier import train
from pysepsis.endotypes.communal import OptimalityMap, choose, optimality
from pysepsis.endotypes.discovery import discover_endotypes
from pysepsis.endotypes.evidence import _Cloud, null_test, weigh
from pysepsis.endotypes.pooling import Pool, rank_genes
from pysepsis.genes.enrichment import hypergeometric_tails
from pysepsis.genes.ontology import gene_ontology
from pysepsis.stats.validation import Design

QUICK = {"resamples": 20, "simulations": 99, "gene_counts": (60, 200), "max_k": 5, "max_genes": 3, "jobs": 1}


def truth_of(cohorts):
    return np.concatenate([cohort.samples["truth"].dropna() for cohort in cohorts])


@pytest.fixture(scope="module")
def cohorts():
    return planted([50, 30, 60, 8, 45, 6], gene_ontology().genes[:400], effect=2, factor=0.1, bare=2)


@pytest.fixture(scope="module")
def found(cohorts):
    return discover_endotypes(cohorts, labellings=["truth"], **QUICK)


def test_planted_endotypes_are_recovered_through_batch_effects(cohorts, found):
    assert (found.verdict, found.k) == ("endotypes", 3)
    assert adjusted_rand_score(truth_of(cohorts[:4]), found.samples["cluster"]) > 0.95
    assert found.accuracy.held_out > 0.9
    assert f"{found.accuracy.new_cohort:.0%} in a cohort left out" in found.finding
    assert found.accuracy.confusion.to_numpy().trace() == round(found.accuracy.held_out * 148)
    assert found.model.derived_on == ("C1", "C2", "C3", "C4")


def test_cohorts_without_controls_validate(cohorts, found):
    assert found.cohorts["role"].tolist() == ["discovery"] * 4 + ["validation"] * 2
    assert "fewer than 15 patients: C6" in " ".join(found.notes)
    assert found.clinical["validation"].agreement["adjusted_rand"][0] > 0.7
    centroids = found.replication.centroids.query("role == 'validation'")
    assert centroids["endotype"].tolist() == ["E1", "E2", "E3"]
    assert (centroids["correlation"] > np.maximum(0.7, centroids["random_genes"])).all()
    assert (centroids["genes"] == len(found.genes) - len(found.model.genes)).all()
    recurrence = found.replication.recurrence.query("role == 'validation'")
    assert recurrence["recurring"].mean() > recurrence["by_chance"].mean()


def test_saved_model_assigns_as_the_validation_did(cohorts, found, tmp_path):
    save_result(found, tmp_path)
    figures = {"optimality_map", "evidence", "consensus", "pca", "expression", "centroids", "enrichment"}
    assert {file.stem for file in (tmp_path / "figures").iterdir()} == figures
    again = assign_endotypes(cohorts[4], load_model(tmp_path)).assignments
    assert again["confidence"].tolist() == found.validation["confidence"].tolist()


def test_numbers_depend_on_neither_jobs_nor_scale_nor_the_validation_cohorts(cohorts, found):
    linear = replace(cohorts[1], expression=2 ** cohorts[1].expression, scale="linear")
    again = discover_endotypes([cohorts[0], linear, *cohorts[2:4]], "healthy", **QUICK | {"jobs": 2})
    assert again.samples["cluster"].equals(found.samples["cluster"])
    assert again.model.genes == found.model.genes


def test_correlated_noise_has_no_endotypes_unless_k_is_forced(cli, tmp_path):
    noise = planted([40, 50], 200, k=1, factor=0.4)
    result = discover_endotypes(noise, **QUICK)
    assert (result.verdict, result.k, result.model) == ("none", 1, None)
    assert result.finding.startswith("No endotypes")
    folders = [save_cohort(cohort, tmp_path / cohort.name) for cohort in noise]
    quick = [
        "--resamples",
        20,
        "--simulations",
        99,
        "--gene-counts",
        "50",
        "--max-k",
        3,
        "--measures",
        "gap,dunn",
    ]
    shown = cli(
        "endotypes", "discover", *folders, *quick, "--k", 2, "--n-genes", 80, "--out", tmp_path / "out"
    )
    assert shown.output.startswith("No endotypes")
    assert load_model(tmp_path / "out").names == ("E1", "E2")
    assert pd.read_csv(tmp_path / "out" / "validity.csv")["gap"].notna().all()


def test_clusters_that_are_the_cohorts_are_called_so():
    result = discover_endotypes(planted([30, 30, 30], 200, k=1), correction="none", **QUICK)
    assert (result.verdict, result.k) == ("cohorts", 1)


def test_slices_of_an_endotype_along_a_gradient_are_joined():
    cohorts = planted([90, 110], 200, k=2, effect=3, factor=0.7, shape="flat", bare=2)
    result = discover_endotypes(cohorts, correction="center", **QUICK | {"max_k": 7})
    assert result.map_k > result.k == 2
    assert adjusted_rand_score(truth_of(cohorts), result.samples["cluster"]) > 0.95


def test_a_flat_gradient_is_a_continuum():
    x = np.random.default_rng(0).uniform(-1, 1, (300, 2)) * [10, 0.5]
    slices, one = pd.Categorical(np.digitize(x[:, 0], [-3.3, 3.3])), pd.Categorical(np.zeros(300))
    assert weigh(x, slices, one, [2, 3], 99, 0).verdict == "continuum"


def test_the_null_keeps_mean_and_covariance_and_its_test_holds_its_level():
    rng = np.random.default_rng(0)
    for n in (4, 30):
        x = rng.normal(size=(n, 6))
        turned = _Cloud(x).rotated(rng)
        assert turned.mean(axis=0) == pytest.approx(x.mean(axis=0))
        assert np.cov(turned.T) == pytest.approx(np.cov(x.T))
        assert not np.allclose(turned, x)
    cohort = np.repeat([0, 1], 15)
    clouds = (rng.normal(size=(30, 3)) * [4, 2, 1] + 3 * cohort[:, None] for _ in range(40))
    p_values = np.array([null_test(x, cohort, [2], 19, seed)["p_value"][2] for seed, x in enumerate(clouds)])
    assert 0.4 < p_values.mean() < 0.65
    assert (p_values <= 0.05).sum() <= 5


def test_hypergeometric_tails_equal_scipys():
    sizes = np.array([0, 1, 12, 45, 50])
    expected = hypergeom.sf(np.arange(52) - 1, 50, sizes[:, None], 20)
    np.testing.assert_allclose(hypergeometric_tails(50, sizes, 20, 50), expected, atol=1e-12)


def test_shuffled_clusters_are_classified_at_chance():
    rng = np.random.default_rng(0)
    expression = pd.DataFrame(rng.normal(size=(90, 400))).add_prefix("G")
    design = Design.of(rng.permutation(np.arange(90) % 3), np.arange(90) // 30)
    _, accuracy = train(expression, design, ("a", "b", "c"), 5, 0)
    assert accuracy.apparent > 0.75
    assert max(accuracy.held_out, accuracy.new_cohort) < 0.48


def test_ranking_discounts_cohort_differences_and_leaves_out_sex():
    swing, cohort = np.tile([-1.0, 1], 10), np.repeat([0, 1], 10)
    values = np.column_stack([2 * swing + 9 * cohort, swing, 2 * swing, 9 * swing, 0 * swing])
    pool = Pool(values, pd.Index(["batch", "small", "large", "XIST", "flat"]), cohort, {}, ())
    assert rank_genes(pool).index.tolist() == ["large", "small", "batch"]
    assert rank_genes(pool, keep_sex_genes=True).index[0] == "XIST"


def test_map_turns_measures_the_same_way_and_ignores_outlier_clusters():
    validity = pd.DataFrame(
        {
            "genes": 9,
            "k": [2, 3, 4],
            "algorithm": "pam",
            "smallest": [5, 5, 1],
            "dunn": [1, 3, 99],
            "g3": [4, 2, 0],
        }
    )
    assert optimality(validity, ["dunn", "g3"]).loc[9].tolist() == pytest.approx([-1, 1, np.nan], nan_ok=True)


def test_choice_is_the_smallest_well_agreed_gene_set_of_the_longest_run():
    sets = pd.Index([10, 20, 30, 40, 50])
    core = pd.DataFrame({2: 1.0, 3: [1, 1, 0.6, 0.9, 0.905]}, sets)
    found = OptimalityMap(core, pd.DataFrame({"vote": [3, 2, 3, 3, 3]}, sets), core, pd.DataFrame())
    assert [choose(found, *fixed) for fixed in ((None, None), (2, None), (None, 10))] == [
        (3, 40),
        (2, 20),
        (3, 10),
    ]


def test_only_a_patients_first_sample_is_clustered():
    (cohort,) = planted([60], 100, k=1)
    cohort = replace(cohort, samples=cohort.samples.assign(patient=np.arange(75) // 2))
    result = discover_endotypes(cohort, **QUICK)
    assert result.samples["sample"].tolist() == [f"S{i}" for i in range(0, 60, 2)]
    assert "30 repeated samples" in " ".join(result.notes)


def with_ids(cohort, start):
    return replace(cohort, samples=cohort.samples.assign(patient=start + np.arange(len(cohort))))


def test_a_patient_of_discovery_neither_validates_nor_is_clustered_twice():
    first, second, third = planted([40, 30, 40], 100, k=2, effect=3, bare=1)
    copied = pd.concat([first.expression[:5], third.expression[5:]])
    third = with_ids(replace(third, expression=copied), 1000)
    third = replace(third, samples=third.samples.replace({"patient": {1039: 7}}))
    result = discover_endotypes([with_ids(first, 0), with_ids(second, 37), third], k=2, **QUICK)
    assert result.cohorts["patients"].tolist() == [40, 27, 34]
    assert result.validation["sample"].tolist() == [f"S{i}" for i in range(5, 39)]
    assert "6 samples of C3 whose patients are in C1" in " ".join(result.notes)
    with pytest.raises(InputError, match="Every patient of C3 is also in C1"):
        discover_endotypes(with_ids(first, 0), validation=with_ids(third, 0), **QUICK)


def test_a_classifier_knows_its_own_patients_under_another_name(cohorts, found):
    def notes(cohort):
        return " ".join(assign_endotypes(replace(cohort, name="ward"), found.model).notes)

    assert "fitted on 50 samples" in notes(cohorts[0])
    assert "independent test" not in notes(cohorts[4])


def test_every_path_after_validation_is_kept_out_of_discovery(cli, tmp_path):
    first, *held = (save_cohort(one, tmp_path / one.name) for one in planted([30, 20, 20], 60, k=1))
    quick = ["--resamples", 20, "--simulations", 99, "--max-k", 2]
    assert cli("endotypes", "discover", first, "--validation", *held, *quick).output.count("validation") == 2


@pytest.mark.parametrize(
    ("which", "settings", "message"),
    [
        ([4, 5], {}, "No cohort has two controls"),
        ([3], {}, "8 patients, and clustering needs 20"),
        ([0, 1], {"control": "helthy"}, "No sample has the level"),
        ([0, 1], {"outcome": "arm"}, "no column 'arm'"),
        ([0, 1], {"covariates": ["sofa"]}, "No cohort has the column sofa"),
        ([0, 1], {"labellings": ["age"]}, "takes at most 12"),
        ([0, 1], {"measures": ["beauty"]}, "choose one of silhouette"),
        ([0, 1], {"n_genes": 401}, "between 2 and"),
        ([0, 0], {}, "given twice"),
    ],
)
def test_refusals(cohorts, which, settings, message):
    with pytest.raises(InputError, match=message):
        discover_endotypes([cohorts[i] for i in which], **settings)


def test_too_much_is_refused_at_once(cohorts, monkeypatch):
    with pytest.raises(InputError, match=r"would take 8\.\d GB"):
        discover_endotypes(planted([2000], 20), max_k=30, resamples=10_000)
    monkeypatch.setattr("pysepsis.endotypes.pooling._MOST_VALUES", 30_000)
    with pytest.raises(InputError, match="80 patients with up to 400 shared genes"):
        discover_endotypes(cohorts[:2])
