import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import Lasso, LogisticRegression

from pysepsis import rbridge
from pysepsis.cohort import Cohort
from pysepsis.errors import InputError, PysepsisWarning
from pysepsis.io.cohorts import save_cohort
from pysepsis.io.models import load_model, save_model
from pysepsis.lasso.balancing import BALANCES, balance
from pysepsis.lasso.estimator import LassoClassifier
from pysepsis.lasso.nested import CHOSEN, run_nested, shuffled_aucs
from pysepsis.lasso.recipe import Recipe, Samples, refit, tune
from pysepsis.report.document import report_of
from pysepsis.stats.validation import Design, make_splits
from pysepsis.workflows.lasso import select_genes
from pysepsis.workflows.reading import read_cohort
from pysepsis.workflows.survival import analyze_survival

MARKERS = ["IFIT1", "IFI27", "GBP1", "FCGR1A", "NMRK1", "CD177"]
CLASSES = np.array(["E. coli", "healthy", "S. aureus"])
QUICK = {"repeats": 1, "folds": 3, "inner_folds": 3, "compare": False, "enrich": False, "jobs": 1}


def cohort(seed=0, name="ward", sizes=(18, 30, 24), effect=1.8, genes=80):
    rng, truth = np.random.default_rng(seed), np.repeat([0, 1, 2], sizes)
    values = rng.normal(8, 1, (len(truth), genes))
    values[:, :6] += effect * (truth[:, None] == np.arange(6) % 3)
    ids = [f"{name}{i}" for i in range(len(truth))]
    samples = {
        "group": CLASSES[truth],
        "sex": rng.choice(["F", "M"], len(ids)),
        "age": rng.integers(30, 90, len(ids)),
    }
    expression = pd.DataFrame(values, ids, [*MARKERS, *(f"ZNF{200 + i}" for i in range(genes - 6))])
    return Cohort(name, expression, pd.DataFrame(samples, ids))


def samples_of(source):
    truth = pd.factorize(source.samples["group"])[0]
    return Samples(
        source.expression.to_numpy(), Design.of(truth), (source.samples["sex"] == "M").to_numpy(int)
    )


@pytest.fixture(scope="module")
def result():
    return select_genes(cohort(), **QUICK | {"repeats": 2, "compare": True})


def test_planted_genes_are_chosen_and_measures_equal_scikit_learn(result):
    assert set(result.genes[:6]) == set(MARKERS)
    assert result.held_out.auc.index.tolist() == CLASSES.tolist()
    assert 0.85 < result.held_out.mean_auc < result.apparent.mean_auc
    rows = result.predictions
    for name in CLASSES:
        areas = [
            metrics.roc_auc_score(one["class"] == name, one[f"score_{name}"])
            for _, one in rows.groupby("repeat")
        ]
        assert result.held_out.auc[name] == pytest.approx(np.mean(areas))
    expected = metrics.precision_recall_fscore_support(
        rows["class"], rows["predicted"], labels=CLASSES, average=None
    )
    np.testing.assert_allclose(result.held_out.classes[["precision", "recall", "f1"]].T, expected[:3])
    confusion = metrics.confusion_matrix(rows["class"], rows["predicted"], labels=CLASSES)
    np.testing.assert_allclose(2 * result.held_out.confusion, confusion)
    sizes = result.comparison.set_index(["method", "rule"])["genes"]
    assert (
        sizes["lasso", "1se"]
        <= sizes["lasso", "min"]
        < sizes["elastic_net", "min"]
        < sizes["ridge", "min"]
        == 80
    )


def test_tuning_equals_cv_glmnet(rscript, tmp_path):
    if not rbridge.package_version("glmnet"):
        pytest.skip("needs glmnet")
    samples, fold = samples_of(cohort(effect=1.2)), np.zeros(72)
    [tuned] = tune(samples, samples.balanced("none", 0), [Recipe(folds=5)], 0)
    for number, split in enumerate(make_splits(samples.design), 1):
        fold[split.test] = number
    np.savetxt(tmp_path / "data", np.column_stack([samples.design.truth, fold, samples.values]))
    np.savetxt(tmp_path / "penalties", tuned.path.penalties[:60])
    rscript(
        """d <- as.matrix(read.table("data"))
        fit <- glmnet::cv.glmnet(d[, -(1:2)], d[, 1], family = "multinomial", type.multinomial = "grouped",
                                 foldid = d[, 2], lambda = scan("penalties"), thresh = 1e-10)
        writeBin(c(fit$index - 1, fit$cvm, fit$cvsd), "out")""",
        tmp_path,
    )
    least, one_se, *rest = np.fromfile(tmp_path / "out")
    np.testing.assert_allclose([*tuned.loss[:60], *tuned.se[:60]], rest, atol=0.005)
    assert tuned.steps == {"min": least, "1se": one_se}


@pytest.mark.parametrize("classes", [2, 3])
def test_the_logistic_model_equals_scikit_learn(classes):
    values, truth = samples_of(cohort()).values[:, :8], np.repeat([0, 1, 2], (18, 30, 24)) % classes
    model = refit(balance(values, truth, 0 * truth, "none", 0), np.arange(8))
    theirs = LogisticRegression(tol=1e-10).fit(z := stats.zscore(values), truth).predict_log_proba(z)
    np.testing.assert_allclose(np.diff(model.link(values)), np.diff(theirs), atol=1e-3)


def test_the_linear_family_is_the_papers_lasso_on_coded_classes():
    source, order = cohort(), ["healthy", "E. coli", "S. aureus"]
    result = select_genes(source, levels=order, family="linear", penalty=0.07, **QUICK)
    values, codes = source.expression, source.samples["group"].map(order.index)
    slopes = Lasso(0.07, tol=1e-10).fit(stats.zscore(values), codes).coef_ / values.std(ddof=0)
    ours = result.penalised["coefficient"].reindex(values.columns, fill_value=0)
    np.testing.assert_allclose(ours, slopes, atol=1e-5)
    assert "mse" in result.comparison


@pytest.mark.parametrize("method", BALANCES[1:])
def test_balancing_evens_out_classes_and_strata(method):
    samples = samples_of(cohort())
    marked = np.column_stack([samples.design.truth, samples.strata, samples.values])
    values, truth, weights = balance(marked, samples.design.truth, samples.strata, method, 0)
    assert (values[:, 0] == truth).all()
    totals = pd.Series(weights).groupby([values[:, 0], values[:, 1]]).sum()
    np.testing.assert_allclose(totals, [pd.crosstab(samples.design.truth, samples.strata).max(axis=None)] * 6)
    assert len(np.unique(values, axis=0)) == len(values)
    assert (len(values) > 72) == (method == "smote")


@pytest.mark.parametrize("method", BALANCES)
def test_shuffled_labels_score_at_chance(method):
    samples = samples_of(cohort(sizes=(9, 30, 15), genes=150))
    assert shuffled_aucs(samples, Recipe(balance=method, folds=3), 3, 1, 10, 0).mean() == pytest.approx(
        0.5, abs=0.06
    )


@pytest.mark.parametrize("method", ["upsample", "smote"])
def test_a_held_out_sample_changes_no_other_score_in_its_fold(method):
    samples, recipes = samples_of(cohort()), {"": Recipe(balance=method, folds=3)}
    split, before = run_nested(samples, recipes, 3, 1, 0).folds[0]
    values = samples.values.copy()
    values[split.test[0]] += 5
    _, after = run_nested(replace(samples, values=values), recipes, 3, 1, 0).folds[0]
    for key, made in before.items():
        np.testing.assert_array_equal(made.scores[1:], after[key].scores[1:])
    assert not np.allclose(before[CHOSEN].scores[0], after[CHOSEN].scores[0])


def test_copies_and_repeated_patients_stay_in_one_fold():
    noise, rows = cohort(effect=0, sizes=(10, 10, 10)), np.arange(90) % 30
    copies = Cohort(
        "x", *(table.iloc[rows].reset_index(drop=True) for table in (noise.expression, noise.samples))
    )
    jitter = np.random.default_rng(0).normal(0, 0.01, (90, 80))
    visits = Cohort("x", copies.expression + jitter, copies.samples.assign(patient=rows))
    for source in (copies, visits):
        result = select_genes(source, **QUICK)
        assert (
            result.predictions.groupby(result.predictions["sample"].astype(int) % 30)["fold"].nunique() == 1
        ).all()
        assert result.held_out.mean_auc < 0.7


def test_numbers_do_not_depend_on_jobs():
    settings = QUICK | {"balance": "smote", "strata": ["age", "sex"], "permutations": 2, "max_genes": 4}
    one, two = (select_genes(cohort(), **settings | {"jobs": jobs}) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one.predictions, two.predictions)
    assert one.shuffled.tolist() == two.shuffled.tolist()
    assert one.p_value == 1 / 3
    assert 0 < len(one.genes) <= 4


def test_diagnostics_flag_shapes_sex_and_age():
    source = cohort(effect=2.5)
    values, sheet = source.expression.rename(columns={"CD177": "EIF1AY"}), source.samples
    values["IFIT1"] += (sheet["age"] - 60) / 20
    values["IFI27"] += 1.8 * (sheet["sex"] == "M")
    values.iloc[20, 2] -= 9
    result = select_genes(
        replace(source, expression=values), penalty=0.02, pool=values.columns[:6].tolist(), **QUICK
    )
    table, found = result.gene_table, result.diagnostics
    flagged = {flag: set(table.index[table[flag]]) for flag in ("misshapen", "tracks_sex", "tracks_age")}
    assert flagged == {"misshapen": {"GBP1"}, "tracks_sex": {"IFI27", "EIF1AY"}, "tracks_age": {"IFIT1"}}
    own = values.loc[sheet["group"] == "healthy", "GBP1"]
    shape = found.shapes.set_index(["gene", "class"]).loc["GBP1", "healthy"]
    assert shape.tolist() == pytest.approx([stats.skew(own), stats.kurtosis(own)])
    test = found.tests.set_index(["gene", "first", "second"]).loc["GBP1", "E. coli", "healthy"]
    assert test.u == (values["GBP1"].to_numpy()[:18, None] > own.to_numpy()).sum()
    assert found.filtered_apparent.auc["S. aureus"] < result.apparent.auc["S. aureus"]


def test_validation_refits_on_shared_genes_and_ignores_the_platform():
    other = cohort(1, "clinic")
    values = other.expression.drop(columns="IFIT1").rename(columns={"NMRK1": "C9orf95"})
    same, moved = (
        replace(other, expression=values),
        Cohort("moved", 2 ** (values / 2 + np.arange(79) % 5), other.samples, "linear"),
    )
    two = replace(same.subset(same.samples["group"] != "healthy"), name="two")
    shuffled = Cohort("shuffled", values + 1, other.samples.assign(group=np.resize(CLASSES, 72)))
    found = select_genes(cohort(), validation=[same, moved, two, shuffled], **QUICK).validation
    assert found["clinic"].missing == ("IFIT1",)
    assert "NMRK1" in found["clinic"].shared
    assert found["clinic"].auc.min() > 0.8
    for name in ("moved", "shuffled"):
        np.testing.assert_allclose(
            found[name].scores.iloc[:, 1:], found["clinic"].scores.iloc[:, 1:], atol=1e-6
        )
    assert found["shuffled"].auc.mean() == pytest.approx(0.5, abs=0.1)
    assert found["two"].auc.index.tolist() == ["E. coli", "S. aureus"]


def test_a_model_calls_only_where_its_cut_offs_hold(result, tmp_path):
    model, new = load_model(save_model(result, tmp_path / "model.json")), cohort(2, "clinic")
    assert (
        model.predict(cohort())["predicted"] == cohort().samples["group"]
    ).mean() == result.apparent.accuracy
    home = model.predict(new, site="ward")
    pd.testing.assert_frame_equal(model.predict(new.subset(["clinic3"]), site="ward"), home.iloc[[3]])
    away = replace(new, expression=new.expression / 2 + 11)
    with pytest.warns(PysepsisWarning, match="scores only"):
        assert model.predict(away).columns.str.startswith("score_").all()
    with pytest.warns(PysepsisWarning, match="far outside"):
        assert model.predict(away, site="ward")["predicted"].isna().all()
    controls = away.subset(away.samples["group"] == "healthy")
    assert (model.predict(away, controls)["predicted"] == home["predicted"]).mean() > 0.9
    with pytest.raises(InputError, match="lacks IFIT1"):
        model.predict(replace(new, expression=new.expression.drop(columns="IFIT1")))
    damaged = json.loads(model.to_json())
    damaged["model"]["genes"].pop()
    (tmp_path / "model.json").write_text(json.dumps(damaged))
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path)


def test_calls_follow_the_training_samples_and_not_the_cohorts_name(result):
    own, namesake = cohort(), cohort(2)
    assert result.model.predict(replace(own, name="renamed"))["predicted"].notna().all()
    with pytest.warns(PysepsisWarning, match="ward gets scores only") as caught:
        pd.testing.assert_frame_equal(result.model.predict(namesake), result.model.scores(namesake))
    assert len(caught) == 1
    mixed = replace(own, expression=pd.concat([own.expression[:70], namesake.expression[70:]]))
    with pytest.warns(PysepsisWarning, match="ward70.*ward71 get scores only"):
        assert result.model.predict(mixed)["predicted"].isna().tolist() == [False] * 70 + [True] * 2
    with pytest.raises(InputError, match="not both"):
        result.model.predict(namesake, own, site="ward")


def test_survival_takes_each_classs_score_and_knows_the_training_samples(result):
    follow_up = pd.DataFrame({"time": np.arange(72) % 17 + 1, "event": np.arange(72) % 2})
    for source, seen in ((replace(cohort(), name="renamed"), True), (cohort(2, "clinic"), False)):
        found = analyze_survival(source, models=result.model, join=follow_up.set_axis(source.samples.index))
        assert found.log_rank.index.tolist() == [f"model: {name}" for name in CLASSES]
        assert ("fitted on 72 samples" in " ".join(found.notes)) == seen


def test_a_validation_cohort_may_name_its_levels_otherwise():
    other = cohort(1, "clinic")
    other = replace(other, samples=other.samples.replace("healthy", "control"))
    result = select_genes(cohort(), case="E. coli", control=["healthy", "control"], validation=other, **QUICK)
    assert result.validation["clinic"].classes["n"].to_dict() == {"healthy": 30, "E. coli": 18}


def test_cases_against_controls_give_one_score():
    result = select_genes(
        cohort(), case=["s. aureus", "E. coli"], control="healthy", exclude=["IFI27"], **QUICK
    )
    score = result.model.predict(cohort())["score"]
    assert (
        metrics.roc_auc_score(cohort().samples["group"] != "healthy", score)
        == result.apparent.auc.iloc[1]
        > 0.9
    )
    assert "IFI27" not in result.stability


@pytest.mark.parametrize("settings", [{"penalty": 5.0}, {"pool": ["IFIT1"]}])
def test_no_gene_and_one_gene_still_give_a_report(settings):
    result = select_genes(cohort(), **QUICK | settings, validation=cohort(1, "clinic"))
    assert len(result.genes) == len(result.validation) == ("pool" in settings)
    assert result.genes or result.held_out.auc.tolist() == [0.5] * 3
    assert len(result.model.predict(cohort())) == 72
    assert "Genes were chosen from" in report_of(result).methods


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"levels": ["healthy", "fungal"]}, "fungal"),
        ({"levels": "healthy"}, "2 to 20"),
        ({"outcome": "age"}, "2 to 20"),
        ({"cohort": cohort(sizes=(4, 20, 20))}, "4 of E. coli"),
        ({"strata": ["sex"]}, "needs a way to balance"),
        ({"strata": ["age"], "balance": "weights", "age_cut": 100}, "one side"),
        ({"method": "ridge"}, "elastic_net"),
        ({"exclude": ["XIST"]}, "does not measure XIST"),
        ({"validation": cohort(name="copy")}, "new patients"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(InputError, match=message):
        select_genes(**{"cohort": cohort()} | QUICK | settings)


def test_too_many_values_are_refused_unless_a_pool_narrows_them(monkeypatch):
    monkeypatch.setattr("pysepsis.lasso.inputs.MOST_VALUES", 1000)
    with pytest.raises(InputError, match="72 samples of 80 genes"):
        select_genes(cohort(), **QUICK)
    assert select_genes(cohort(), pool=MARKERS, **QUICK).genes


def test_command_and_report(cli, tmp_path):
    for one in (cohort(), cohort(1, "clinic")):
        save_cohort(replace(one, samples=one.samples.replace("healthy", "<i>$well$")), tmp_path / one.name)
    (tmp_path / "sets.gmt").write_text(
        "\t".join(["planted", "", *MARKERS, *cohort().genes[-5:]])
        + "\n"
        + "\t".join(["rest", "", *cohort().genes[6:]])
    )
    (tmp_path / "edges.csv").write_text("a,b\nIFIT1,IFI27\nIFI27,GBP1\nGBP1,IFIT1\nTP53,MYC\n")
    extras = [
        "--validation",
        tmp_path / "clinic",
        "--network",
        tmp_path / "edges.csv",
        "--gene-sets",
        tmp_path / "sets.gmt",
    ]
    quick = ["--repeats", 1, "--inner-folds", 3, "--no-compare", "--no-enrich", "--max-genes", 8]
    cli("lasso", tmp_path / "ward", *quick, *extras, "--out", out := tmp_path / "out")
    assert set(MARKERS) <= set(pd.read_csv(out / "genes.csv")["gene"])
    assert pd.read_csv(out / "enrichment_1.csv")["term"][0] == "planted"
    assert (out / "network.graphml").exists()
    assert "<i>$well$" not in (out / "report.html").read_text()
    assert "predicted" in cli("predict", out, tmp_path / "ward").stdout


def test_the_estimator_passes_scikit_learns_checks():
    from sklearn.utils.estimator_checks import check_estimator

    check_estimator(LassoClassifier(inner_folds=2), on_skip=None)
    source = cohort()
    assert set(range(6)) <= set(
        LassoClassifier(inner_folds=3).fit(source.expression, source.samples["group"]).genes_
    )


def test_melioidosis_is_told_from_other_sepsis(reference):
    source = read_cohort(reference / "genome_wide" / "GSE13015-GPL6106", "linear")
    result = select_genes(source, "infection", repeats=1, compare=False, enrich=False)
    # Nested cv.glmnet gives 0.89, 0.85 and 0.99.
    np.testing.assert_allclose(result.held_out.auc, [0.89, 0.85, 0.99], atol=0.05)
