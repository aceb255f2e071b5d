import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pysepsis import Cohort, InputError
from pysepsis.parallel import map_tasks, stream_tasks, workers
from pysepsis.stats.validation import Design, cross_validate, make_splits, permutation_p_value, permute


def repeated_design(seed):
    """Two cohorts of 20 patients, each sampled one to three times."""
    patient = np.repeat(np.arange(40), np.random.default_rng(seed).integers(1, 4, 40))
    return Design.of(patient % 4 == 0, patient // 20, patient)


@given(st.integers(0, 1000), st.integers(2, 10))
def test_folds_keep_patients_whole_and_classes_even(seed, folds):
    design = repeated_design(seed)
    splits = make_splits(design, folds=folds, seed=seed)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(design.truth)))
    for split in splits:
        assert not set(design.patient[split.train]) & set(design.patient[split.test])
        assert abs(len(set(design.patient[split.test][design.truth[split.test]])) - 10 / folds) < 1
        assert len(split.design.truth) == len(split.train)


@given(st.integers(0, 1000))
def test_shuffles_move_whole_patients_within_their_cohort(seed):
    design = repeated_design(seed)
    shuffled = pd.Series(design.shuffled(np.random.default_rng(seed)).truth)
    assert (shuffled.groupby(design.patient).nunique() == 1).all()
    assert shuffled.groupby(design.patient).first().groupby(np.arange(40) // 20).sum().tolist() == [5, 5]
    assert (shuffled != design.truth).any()


def test_paired_labels_shuffle_within_the_patient():
    design = Design.of(np.tile([True, False], 30), patient=np.repeat(np.arange(30), 2))
    pairs = design.shuffled(np.random.default_rng(0)).truth.reshape(30, 2)
    assert (pairs.sum(axis=1) == 1).all()
    assert 5 < pairs[:, 0].sum() < 25


def test_cohorts_that_share_a_patient_or_an_accession_are_left_out_together():
    def cohort(ids, patients):
        return Cohort("c", pd.DataFrame({"A": [1.0, 2.0]}, ids), pd.DataFrame({"Patient": patients}, ids))

    cohorts = [
        cohort(["S1", "S2"], ["a", "b"]),
        cohort(["S1", "S2"], ["c", "d"]),
        cohort(["GSM1", "GSM2"], ["B", "e"]),
        cohort(["GSM2", "GSM3"], [None, None]),
    ]
    design = Design.of_cohorts(cohorts, [np.array([True, False])] * 4)
    assert [split.test.tolist() for split in make_splits(design, folds="cohort")] == [
        [0, 1, 4, 5, 6, 7],
        [2, 3],
    ]
    assert design.shared_patient_notes(list("wxyz"))[0].startswith("w, y, z share")


def test_copies_of_a_sample_stay_in_one_fold():
    values = np.tile(np.random.default_rng(0).normal(size=(10, 8)), (3, 1))
    cohort = Cohort("c", pd.DataFrame(values), pd.DataFrame())
    design = Design.of_cohorts([cohort], [np.arange(30) % 2 == 0])
    assert pd.factorize(design.patient)[0].tolist() == list(range(10)) * 3


def test_samples_that_are_alike_by_chance_are_not_copies():
    values = np.random.default_rng(0).integers(1, 8, (2000, 6))
    assert pd.DataFrame(values).duplicated().any()
    design = Design.of_cohorts(
        [Cohort("c", pd.DataFrame(values), pd.DataFrame())], [np.arange(2000) % 2 == 0]
    )
    assert len(set(design.patient)) == 2000


def test_a_class_of_one_patient_is_refused():
    with pytest.raises(InputError, match="at least two patients"):
        make_splits(Design.of([1, 1, 0, 0], patient=[1, 1, 2, 3]))


def test_numbers_do_not_depend_on_the_threads():
    def run(jobs):
        with workers(jobs):
            seeds = [
                seed for _, seed in cross_validate(lambda split: split.seed, repeated_design(0), repeats=2)
            ]
            return seeds, permute(
                lambda design, seed: (design.truth.tolist(), seed), repeated_design(0), 9, seed=1
            )

    assert run(1) == run(3)


def test_a_permutation_p_value_counts_the_observed_value():
    assert permutation_p_value(0.9, [0.5, 0.9, 0.6]) == 0.5


def test_tasks_nest_stream_and_pass_on_their_errors():
    assert map_tasks(lambda n: sum(map_tasks(abs, range(-n, 0))), [1, 2, 3]) == [1, 3, 6]
    items = iter(range(10_000))
    with workers(2):
        stream = stream_tasks(abs, items)
        assert next(stream) == 0
        stream.close()
    assert next(items) < 20
    with pytest.raises(ZeroDivisionError):
        map_tasks(lambda n: 1 / n, [1, 0])


@pytest.mark.parametrize(
    ("column", "ids", "patients"),
    [
        ("Patient ID", [1, 1, 2, 2, 3, 3], 6),
        ("subject_id", [10001, 10001, 10002, 10002, 10003, 10003], 3),
        ("Individual", ["P1", "p1", "P2", "P2", "P3", None], 8),
        ("subject", ["control", "control", "survivor", "survivor", "died", "died"], 12),
        ("donor", [0, 0, 0, 1, 1, 1], 12),
    ],
)
def test_patient_ids_count_under_their_usual_names(column, ids, patients):
    values = np.random.default_rng(0).normal(size=(2, 6, 3))
    cohorts = [Cohort("c", pd.DataFrame(own), pd.DataFrame({column: ids})) for own in values]
    assert len(set(Design.of_cohorts(cohorts, [np.arange(6) % 2] * 2).patient)) == patients
