from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from maxlogistic_cohorts import subtyped

from pysepsis.maxlogistic.moves import Problem
from pysepsis.maxlogistic.ranking import Ranking, rank
from pysepsis.maxlogistic.recipe import Recipe
from pysepsis.maxlogistic.scaling import Scaled
from pysepsis.maxlogistic.search import Limits
from pysepsis.maxlogistic.sketch import Screen, sketch_of
from pysepsis.maxlogistic.tuning import Study
from pysepsis.stats.validation import Design


def shortlists(values, cohort, rows, weight, pull, separate=False):
    """The sketch's 24 genes for each row of `pull`, and every gene's exact strength."""
    bounds = cohort[rows].searchsorted(np.arange(cohort.max() + 2))
    scaled = Scaled.of(values, rows, weight, bounds)
    problem = Problem(scaled.z, None, weight, bounds if separate else bounds[[0, -1]], 0.0)
    places = Screen(sketch_of(values, cohort), scaled).shortlist(problem, pull.astype(np.float32), 24)
    z = scaled.z[scaled.places(np.arange(len(values)))]
    blocks = map(slice, problem.bounds, problem.bounds[1:], strict=False)
    return scaled.genes[places], np.sqrt(sum((pull[:, b] @ z[:, b].T) ** 2 for b in blocks))


@given(st.integers(0, 10_000), st.integers(1, 130), st.integers(0, 600), st.sampled_from([3, 10**6]))
def test_the_strongest_columns_are_those_of_a_sort(seed, count, more, levels):
    gradient = np.random.default_rng(seed).integers(-levels, levels, (3, count + more + 5)).astype(np.float32)
    ranking = Ranking.of(3, count)
    rank(gradient, count + more, ranking, 0)
    top, sizes = ranking.top, np.abs(gradient[:, : count + more])
    assert (np.take_along_axis(sizes, top, axis=1) == -np.sort(-sizes)[:, :count]).all()
    assert all(len(set(row)) == count for row in top)


@settings(max_examples=30)
@given(st.integers(0, 10_000), st.lists(st.integers(21, 60), min_size=1, max_size=3), st.booleans())
def test_a_sketch_lists_the_genes_that_exact_values_would(seed, sizes, separate):
    rng, cohort = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    units = rng.lognormal(0, 1, (2500, len(sizes)))[:, cohort]
    values = 1e4 * cohort + units * rng.standard_t(4, (2500, len(cohort)))
    rows = np.flatnonzero((rng.random(len(cohort)) < 0.8) & ((cohort != 1) | (seed % 2 == 0)))
    pull = rng.normal(1, 1, (1 + seed % 40, len(rows))) * rng.lognormal(0, 5)
    genes, exact = shortlists(values, cohort, rows, rng.uniform(0.3, 3, len(rows)), pull, separate)
    assert (np.take_along_axis(exact, genes, axis=1).min(axis=1) > 0.95 * np.sort(exact)[:, -24]).all()
    assert all(best in row for best, row in zip(exact.argmax(axis=1), genes, strict=True))


def test_gaps_hide_no_gene_and_one_that_is_constant_in_training_is_not_listed():
    rng = np.random.default_rng(0)
    values, pull = rng.standard_normal((600, 60)), rng.standard_normal((1, 50))
    values[5, :50], values[5, ::7], values[:5, :50], values[6] = 9 + pull, np.nan, 7.3, np.nan
    genes, _ = shortlists(values, np.zeros(60, int), np.arange(50), rng.uniform(0.3, 3, 50), pull)
    assert genes[0, 0] == 5
    assert not {0, 1, 2, 3, 4, 6} & set(genes[0])


@pytest.mark.parametrize("seed", range(3))
def test_a_gene_that_matters_only_beside_another_is_found_in_a_genome(seed):
    rng = np.random.default_rng(seed)
    values, truth = rng.standard_normal((5000, 200)), np.arange(200) < 100
    values[11] = values[4321] + truth + 0.2 * values[11]
    design = Design.of(truth)
    study = Study(values, design, Recipe(Limits(6, 3, 6)), 5)
    assert study.tune(seed).genes.tolist() == [11, 4321]


def test_every_fold_takes_the_same_one_of_two_genes_that_share_a_probe():
    values, truth = np.random.default_rng(0).standard_normal((1000, 60)), np.arange(60) < 30
    values[3] = values[700] = values[3] + 2 * truth
    nested = Study(values, Design.of(truth), Recipe(Limits(1, 1, 1), "fixed"), 10).nest(0)
    assert len({fold.panel.genes.item() for fold in nested.folds}) == 1


def test_the_labels_of_a_fold_do_not_reach_its_scores_through_the_sketch():
    values, truth = subtyped(0, 90, 1000)
    design = Design.of(truth, np.repeat(range(3), 30))
    values = np.ascontiguousarray(values.T)
    study = Study(values, design, Recipe(Limits(3, 2, 3)), "cohort")
    flipped = replace(study, design=replace(design, truth=truth ^ (design.cohort == 0)))
    assert study.nest(0).score[:30].tolist() == flipped.nest(0).score[:30].tolist()
