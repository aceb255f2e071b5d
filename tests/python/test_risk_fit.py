import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from pysepsis.errors import InputError, PysepsisWarning
from pysepsis.io.models import load_model, save_model
from pysepsis.model import model_from_json
from pysepsis.risk.fit import fit_risk_score
from pysepsis.risk.forest import Binned, Forest, bootstrap, grow_forest
from pysepsis.risk.imputation import fit_imputer
from pysepsis.risk.validation import validate_risk_score
from pysepsis.stats.auc import auc

INPUTS = ["lactate", "crp", "age", "sex"]
QUICK = {"trees": 25, "repeats": 1, "compare": False, "jobs": 1}
STORED = Path(__file__).parent / "stored" / "risk.json"


def patients(count, seed):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(3, count))
    risk = expit(-1.2 + 1.5 * z[0] + 0.7 * z[1])
    table = pd.DataFrame(
        {"lactate": np.exp(z[0] / 2), "crp": 50 * np.exp(z[1]), "age": 60 + 10 * z[2]}
    ).round(3)
    table["lactate"] = table["lactate"].mask(rng.random(count) < 0.1)
    return table.assign(
        sex=rng.choice(["F", "M"], count), risk=risk, sepsis=(rng.random(count) < risk).astype(int)
    )


@pytest.fixture(scope="module")
def fit():
    return fit_risk_score(patients(1500, 0), features=INPUTS, trees=100, repeats=1, jobs=1)


@pytest.mark.parametrize("rule", ["gini", "entropy"])
def test_a_tree_equals_scikit_learns(rule):
    from sklearn.tree import DecisionTreeClassifier

    rng = np.random.default_rng(1)
    x = rng.integers(40, size=(3000, 4)).astype(float)
    y, counts = rng.random(3000) < expit((x[:, 0] - x[:, 1]) / 10), np.ones((1, 3000), int)
    ours = grow_forest(Binned.of(x), y, counts, rng, rule=rule, tries=4, node_size=200)
    theirs = DecisionTreeClassifier(criterion=rule, min_samples_split=201).fit(x, y)
    np.testing.assert_allclose(ours.predict(x), theirs.predict_proba(x)[:, 1], atol=1e-12)
    stopped = theirs.set_params(min_samples_split=601).fit(x, y).predict_proba(x)[:, 1]
    np.testing.assert_allclose(ours.predict_by_size(x, [600, 200])[:, 0], stopped, atol=1e-12)


def test_a_patients_rows_are_drawn_together():
    counts = bootstrap(np.arange(40) // 2, np.arange(40) < 10, 30, np.random.default_rng(0))
    assert (counts[:, ::2] == counts[:, 1::2]).all()
    assert set(counts[:, :10].sum(axis=1)) == {10}


def test_imputation_follows_the_other_inputs():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1000, 1)) + 0.2 * rng.normal(size=(1000, 3))
    gaps = x.copy()
    gaps[:200, 0] = np.nan
    filled = fit_imputer(gaps, 0).fill(gaps)
    assert (filled[:200, 0] - x[:200, 0]).std() < 0.33
    np.testing.assert_equal(filled[200:], x[200:])


def test_the_fit_nears_the_true_risk_on_new_patients(fit):
    new = patients(5000, 1)
    found = validate_risk_score(new, fit)
    assert found.auc > auc(new["sepsis"], new["risk"]) - 0.03
    assert found.calibration.loc["slope", "estimate"] == pytest.approx(1, abs=0.15)
    assert found.bands["likelihood_ratio"].is_monotonic_increasing
    np.testing.assert_allclose(fit.bands["n"] / 1500, [0.33, 0.23, 0.39, 0.05], atol=0.002)
    np.testing.assert_allclose(fit.held_out["auc"], [found.auc] * 3, atol=0.04)
    assert list(fit.inputs.index[:2]) == ["lactate", "crp"]


@pytest.mark.parametrize("copies", ["none", "patient", "Subject ID", "without ids", "with new ids"])
def test_shuffled_labels_score_at_chance(copies):
    areas = []
    for seed in range(4):
        table = patients(250, seed).assign(sepsis=np.random.default_rng(seed + 9).permutation(250) < 80)
        if copies != "none":
            table = pd.concat([table.assign(patient=range(250))] * 3)
            if copies == "without ids":
                table = table.drop(columns="patient")
            elif copies == "with new ids":
                table["patient"] = range(750)
            else:
                table = table.assign(age=table["age"] + np.arange(750) / 1e4).rename(
                    columns={"patient": copies}
                )
        result = fit_risk_score(table, features=INPUTS, seed=seed, **QUICK | {"compare": seed == 0})
        areas += [*result.held_out["auc"], result.out_of_bag_auc]
    assert np.mean(areas) == pytest.approx(0.5, abs=0.05)


def test_a_saved_model_predicts_the_same_for_one_patient_as_for_many(fit, tmp_path):
    new = patients(40, 2)
    many, model = fit.model.predict(new), load_model(save_model(fit, tmp_path / "model.json"))
    pd.testing.assert_frame_equal(model.predict(new), many, check_exact=True)
    alone = pd.concat([model.predict(new.iloc[[row], ::-1]) for row in range(40)])
    pd.testing.assert_frame_equal(alone, many, check_exact=True)


def test_contributions_add_up_and_name_the_driver(fit):
    new = patients(50, 3)
    np.testing.assert_allclose(fit.model.explain(new).sum(axis=1), fit.model.predict(new)["probability"])
    shocked = pd.DataFrame({"lactate": [3.5], "crp": [50], "age": [60], "sex": ["f"]})
    assert fit.model.predict(shocked)["drivers"][0].startswith("lactate +")


def test_required_inputs_are_never_imputed_and_wrong_units_are_noticed(fit):
    new = patients(12, 4).assign(lactate=np.nan)
    new.loc[0, "crp"] = np.nan
    found = fit.model.predict(new)
    assert (found["no_result"][0], found["imputed"][1]) == ("lacks crp", "lactate")
    assert found[["probability", "band"]].isna().sum().tolist() == [1, 1]
    with pytest.warns(PysepsisWarning, match="Most values of age"):
        fit.model.predict(new.assign(age=new["age"] * 12))
    with pytest.raises(InputError, match="no column for crp"):
        fit.model.predict(new.drop(columns="crp"))


def test_derivation_rows_are_kept_out_of_a_validation(fit):
    with pytest.raises(InputError, match="derived on"):
        validate_risk_score(patients(1500, 0), fit)
    mixed = validate_risk_score(pd.concat([patients(1500, 0).head(100), patients(200, 5)]), fit)
    assert len(mixed.scores) == 200


def test_a_few_derivation_rows_among_many_new_ones_are_left_out(fit):
    mixed = validate_risk_score(pd.concat([patients(1500, 0).head(3), patients(300, 5)]), fit)
    assert len(mixed.scores) == 300


@pytest.mark.parametrize("kind", ["sparse", "oversampled"])
def test_a_model_knows_its_own_table_again(kind):
    table = patients(300, 3)
    if kind == "sparse":
        table.loc[100:, ["lactate", "sex"]] = np.nan
    else:
        table = pd.concat([table, table[table["sepsis"] == 1]])
    own = fit_risk_score(table, features=INPUTS, **QUICK)
    with pytest.raises(InputError, match="derived on"):
        validate_risk_score(table, own)


def test_patients_who_only_share_coarse_inputs_are_not_taken_for_one():
    first, second = (patients(400, seed).round({"lactate": 0, "age": -1}) for seed in (0, 1))
    coarse = fit_risk_score(first, features=["lactate", "age", "sex"], **QUICK)
    assert len(validate_risk_score(second, coarse).scores) == 400


def test_inputs_may_have_spaces_for_underscores_and_a_report_doubts_units():
    table = patients(200, 0).rename(columns={"crp": "Heart rate"})
    spaced = fit_risk_score(table, **QUICK)
    assert spaced.model.required == ("Heart rate",)
    other = patients(200, 1).assign(heart_rate=lambda t: 1000 * t["crp"])
    assert "Most values of Heart rate" in validate_risk_score(other, spaced).notes[0]


def test_jobs_do_not_change_the_model_and_unasked_columns_stay_out():
    one, two = (fit_risk_score(patients(200, 6), **QUICK | {"jobs": n, "trees": 60}).model for n in (1, 2))
    assert one.to_json() == two.to_json()
    assert one.features == ("age", "lactate", "crp")


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ({}, {"features": ["crp", "sepsis"]}, "is the outcome"),
        ({}, {"features": ["cpr"]}, "no column 'cpr'"),
        ({}, {"outcome": "sex"}, "`case`"),
        ({}, {"rules": ["best"]}, "`rules`"),
        ({}, {"cutoffs": [10, 30, 80]}, "not percentages"),
        ({"sepsis": [1] * 3 + [0] * 57}, {}, "3 cases"),
        ({"crp": ["1"] * 59 + ["haemolysed"]}, {}, "'haemolysed' in row 60"),
        ({"crp": np.inf}, {}, "finite"),
        ({"sex": [*"abc"] * 20}, {"features": ["sex"]}, "two levels"),
    ],
)
def test_refusals(change, settings, message):
    with pytest.raises(InputError, match=message):
        fit_risk_score(patients(60, 7).assign(**change), **QUICK | settings)


def test_the_stored_model_predicts_as_when_it_was_saved():
    new = pd.DataFrame({"lactate": [0.5, None], "crp": [20, 300], "age": [50, 70], "sex": ["F", "M"]})
    np.testing.assert_allclose(
        load_model(STORED).predict(new)["probability"], [0.122875602, 0.436082327], rtol=1e-6
    )


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("forest", "feature", "values", 0), 4),
        (("forest", "feature", "values", 0), -2),
        (("forest", "feature", "values", -1), 0),
        (("forest", "feature", "dtype"), "float64"),
        (("forest", "weight", "values", -1), 0),
        (("forest", "value", "values", -1), 1.5),
        (("forest", "value", "values", 0), "nan"),
        (("forest", "value", "shape"), [1, -1]),
        (("imputer", "forests", 0, "feature", "values", 0), 99),
        (("imputer", "forests"), []),
        (("features",), ["lactate"]),
        (("cutoffs",), [0.5, 0.1]),
        (("calibrator", "slope"), -1),
    ],
)
def test_a_damaged_model_is_refused_on_loading(path, value):
    part = (saved := json.loads(STORED.read_text()))["model"]
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    with pytest.raises(InputError, match="damaged"):
        model_from_json(json.dumps(saved), "model.json")


@given(st.lists(st.sampled_from([-1, -1, 0, 1]), min_size=1, max_size=12))
def test_only_whole_trees_make_a_forest(nodes):
    open_branches = 0
    for node in nodes:
        open_branches = max(open_branches, 1) + (1 if node >= 0 else -1)
    arrays = np.array(nodes), np.full(len(nodes), 0.25), np.ones(len(nodes), int)
    if open_branches:
        with pytest.raises(ValueError, match="unfinished"):
            Forest(*arrays)
    else:
        assert Forest(*arrays).predict(np.eye(2)).tolist() == [0.25, 0.25]


def test_the_commands_fit_predict_and_validate(cli, tmp_path):
    for name, seed in (("old", 8), ("new", 9)):
        table = patients(200, seed).replace({"sepsis": {0: "well", 1: "ill"}})
        table.rename(index="p{}".format).to_csv(tmp_path / f"{name}.csv", index_label="id")
    cli(
        "risk",
        "fit",
        tmp_path / "old.csv",
        "--case",
        "ill",
        "--trees",
        25,
        "--repeats",
        1,
        "--cutoffs",
        "0.1,0.3,0.6",
        "--out",
        tmp_path / "fit",
    )
    assert "not for clinical use" in (tmp_path / "fit" / "report.html").read_text()
    printed = cli("predict", tmp_path / "fit", tmp_path / "new.csv").stdout.splitlines()
    assert printed[0].startswith("id,score,probability,band,drivers")
    assert (len(printed), printed[1][:3]) == (201, "p0,")
    assert "very high" in cli("risk", "validate", tmp_path / "new.csv", "--model", tmp_path / "fit").stdout


def test_tuning_takes_the_median_where_an_absent_test_is_the_signal():
    rng = np.random.default_rng(0)
    truth, crp = rng.random(800) < 0.4, rng.normal(size=800)
    lactate = np.where(rng.random(800) < np.where(truth, 0.9, 0.2), crp + rng.normal(0, 0.05, 800), np.nan)
    table = pd.DataFrame({"sepsis": truth, "crp": crp, "lactate": lactate})
    found = fit_risk_score(table, trees=25, rules="entropy", repeats=1, compare=False)
    assert found.tuning.query("chosen")["imputation"].item() == "median"
    filled = found.model.imputer.fill(
        np.where([name == "lactate" for name in found.model.features], np.nan, [[2.0]])
    )
    assert np.nanmedian(lactate) in filled
