import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_series_equal
from scipy.stats import gmean

from pysepsis.cohort import Cohort
from pysepsis.errors import InputError
from pysepsis.genes.symbols import approved_symbol, candidates
from pysepsis.io.cohorts import as_cohort
from pysepsis.signatures.catalogue import catalogue, get_signature, list_signatures
from pysepsis.signatures.derivation import derivation_cohorts
from pysepsis.signatures.files import read_signatures
from pysepsis.signatures.scoring import score_signature, score_signatures
from pysepsis.signatures.signature import Signature
from pysepsis.stats.auc import auc

UP = ["CEACAM1", "ZDHHC19", "C9orf95", "GNA15", "BATF", "C3AR1"]
DOWN = ["KIAA1370", "TGFBI", "MTCH1", "RPGRIP1", "HLA-DPB1"]
GENES = sorted({approved_symbol(gene) for signature in catalogue().values() for gene in signature.genes})


def values(genes=(*UP, *DOWN), seed=0):
    numbers = np.random.default_rng(seed).uniform(3, 12, (12, len(genes)))
    return pd.DataFrame(numbers, [f"S{i}" for i in range(12)], list(genes))


def cohort_of(expression, scale="log2"):
    return Cohort("study", expression, pd.DataFrame(), scale)


def sepsis_auc(cohort, signature):
    return auc(
        cohort.samples["group"].str.lower() == "sepsis",
        score_signature(cohort, signature, allow_missing=True),
    )


@pytest.mark.parametrize(
    ("folder", "full", "reduced"),
    [
        ("discovery/GSE40012", 0.7091, 0.7740),
        ("discovery/GSE36809-bin1", 0.9145, 0.8650),
        ("validation/GSE74224", 0.8814, 0.8544),
    ],
)
def test_metascore_aucs_are_the_papers(reference, folder, full, reduced):
    cohort, metascore = as_cohort(reference / "sepsis_vs_sirs" / folder), get_signature("sepsis_metascore")
    eight = metascore.without(["ZDHHC19", "KIAA1370", "RPGRIP1"])
    assert (sepsis_auc(cohort, metascore), sepsis_auc(cohort, eight)) == pytest.approx(
        (full, reduced), abs=5e-5
    )


def test_the_22_panels_give_the_papers_table_2_on_gse74224(reference):
    printed = [8854, 9058, 8967, 8893, 8827, 9128, 9220, 9333, 9067, 8915, 8963]
    printed += [8836, 9241, 9098, 9185, 8867, 8963, 8945, 9098, 9150, 8806, 9133]
    cohort = as_cohort(reference / "sepsis_vs_sirs/validation/GSE74224")
    found = [sepsis_auc(cohort, f"lee_panel_{number:02}") for number in range(1, 23)]
    assert_allclose(found, np.divide(printed, 10_000), atol=5e-4)


def test_each_kind_of_formula():
    x = values(GENES)
    scores = score_signatures(cohort_of(x)).scores
    up, down = (gmean(x[list(map(approved_symbol, side))], axis=1) for side in (UP, DOWN))
    modules = [
        gmean(x[list(map(approved_symbol, genes))], axis=1)
        for genes in get_signature("zheng_som42").modules.values()
    ]
    expected = {
        "sepsis_metascore": up - 5 / 6 * down,
        "sepsis_metascore_unweighted": up - down,
        "septicyte_lab": x.PLAC8 + x.LAMP1 - x.PLA2G7 - x.CEACAM4,
        "faim3_plac8": -x.FCMR / x.PLAC8,
        "snip": -(x.NLRP1 - x.IDNK) / x.PLAC8,
        "zheng_som42": (modules[0] + modules[1]) / (modules[2] + modules[3]),
        "hidef_lymphoid": -gmean(x[list(map(approved_symbol, get_signature("hidef_lymphoid").down))], axis=1),
    }
    assert_allclose(scores[list(expected)], pd.DataFrame(expected))
    assert list(scores) == list(catalogue())


def test_every_entry_is_documented_and_names_real_genes():
    table = list_signatures()
    assert (table[["formula", "contrast", "citation"]] != "").all(axis=None)
    assert table["evidence"].str.match("reproduced: |primary: |second-hand: |unconfirmed: ").all()
    assert table.loc["sepsis_metascore", "formula"] == "GM(6 up) − 5/6·GM(5 down)"
    assert [gene for gene in GENES if len(candidates(gene)) != 1] == []


@given(st.integers(0, 999), st.integers(0, 11), st.sampled_from(["log2", "linear", "counts"]))
def test_a_sample_scores_the_same_alone_and_under_new_symbols(seed, row, scale):
    old = values(seed=seed) if scale == "log2" else np.exp2(values(seed=seed)).round()
    new = old.rename(columns={"C9orf95": "NMRK1", "KIAA1370": "ATOSA"}).iloc[[row], ::-1]
    assert score_signature(cohort_of(new, scale)).item() == score_signature(cohort_of(old, scale)).iloc[row]


def test_scales_are_converted():
    assert_allclose(score_signature(cohort_of(np.exp2(values()), "linear")), score_signature(values()))
    counts = cohort_of(np.exp2(values(GENES)).round(), "counts")
    assert_series_equal(
        score_signatures(counts, "sepsis_metascore").scores.squeeze(), score_signature(counts.log2())
    )


def test_missing_genes_stop_a_score_unless_allowed():
    x = values().drop(columns="KIAA1370")
    with pytest.raises(InputError, match=r"lacks KIAA1370 \(also tried ATOSA.*1 of the 11.*allow_missing"):
        score_signature(x)
    score = score_signature(x, "sepsis_metascore", allow_missing=True)
    assert_allclose(score, gmean(x[UP], axis=1) - 4 / 6 * gmean(x[DOWN[1:]], axis=1))
    assert score.attrs["missing_genes"] == ("KIAA1370",)
    with pytest.raises(InputError, match="lacks PLAC8"):
        score_signature(x, "septicyte_lab", allow_missing=True)
    with pytest.raises(InputError, match="one whole side"):
        score_signature(values(["FAIM3", "BATF"]), "faim3_plac8", allow_missing=True)


def test_geometric_means_refuse_what_is_not_positive_and_name_the_variant():
    x = values()
    x.loc["S3", "BATF"] = 0
    with pytest.raises(InputError, match=r"value 0 for BATF in sample S3.*`arithmetic`"):
        score_signature(x)
    # These ΔCt values negate to positive numbers, but their zero is arbitrary all the same.
    delta_ct = cohort_of(-values(), "delta_ct")
    with pytest.raises(InputError, match="holds ΔCt"):
        score_signature(delta_ct)
    variant = score_signature(delta_ct, arithmetic=True)
    assert_allclose(variant, values()[UP].mean(axis=1) - 5 / 6 * values()[DOWN].mean(axis=1))
    assert_series_equal(variant, score_signature(delta_ct, "sepsis_metascore_arithmetic"))
    assert variant.name == "sepsis_metascore_arithmetic"


def test_the_whole_catalogue_reports_what_it_passed_over():
    x = values([*UP, *DOWN[1:], "PLAC8", "PLA2G7"])
    found = score_signatures(x)
    assert "septicyte_rapid" in found.scores
    assert "sepsis_metascore" not in found.scores
    assert found.coverage.iloc[0][["n_measured", "missing", "scored"]].tolist() == [10, "KIAA1370", False]
    lenient = score_signatures(x, allow_missing=True)
    assert "sepsis_metascore" in lenient.scores
    assert "stanford82" not in lenient.scores
    with pytest.raises(InputError, match=r"No signature can be scored.*`arithmetic`"):
        score_signatures(values() - 8)


def test_signatures_from_tables_and_gmt(tmp_path):
    (tmp_path / "mine.csv").write_text(
        "Signature;Gene;Direction\nmine;BATF;Up\nMine;GNA15;+1\nmine;TGFBI; down\n"
    )
    (tmp_path / "sets.gmt").write_text("mine_UP\t\tBATF\tGNA15\nmine_DN\tna\tTGFBI\nother\t\tMTCH1\n")
    mine = Signature("mine", ("BATF", "GNA15"), ("TGFBI",))
    assert read_signatures(tmp_path / "mine.csv") == [mine]
    assert read_signatures(tmp_path / "sets.gmt") == [mine, Signature("other", "MTCH1")]
    x, weights = values(), pd.DataFrame({"gene": ["BATF", "TGFBI", "GNA15"], "weight": [0.5, -2, 0]})
    assert_allclose(score_signature(x, weights), 0.5 * x.BATF - 2 * x.TGFBI)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"gene": ["BATF"]}, "direction or weight"),
        ({"gene": ["BATF", "TGFBI"], "direction": ["up", None]}, "TGFBI the direction ''"),
        ({"gene": ["BATF", "BATF"], "direction": ["up", "down"]}, "BATF twice"),
        ({"gene": ["NMRK1", "C9orf95"], "direction": ["up", "up"]}, "one gene twice"),
        ({"gene": ["BATF", "TGFBI"], "weight": [1, None]}, "Give every gene"),
        ({"gene": ["BATF"], "direction": ["up"], "weight": [-1]}, "negative weight"),
        ({"gene": ["BATF", "TGFBI"], "direction": ["up"] * 2, "signature": ["a", "b"]}, "got 2"),
    ],
)
def test_an_ambiguous_signature_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        score_signature(values(), pd.DataFrame(table))


def test_a_misspelt_name_gets_a_hint():
    with pytest.raises(InputError, match="Did you mean sepsis_metascore"):
        score_signature(values(), "metascore")


def test_derivation_cohorts_are_known_by_accession():
    names = ["GSE36809-bin2", "gse40012_day1", "GSE400120", "EMEXP3567", "Ward A", "Ward B"]
    found = derivation_cohorts(["GSE36809", "GSE40012", "E-MEXP-3567", "ward a"], names)
    assert found == ["GSE36809-bin2", "gse40012_day1", "EMEXP3567", "Ward A"]


def test_commands(cli, tmp_path):
    values().rename_axis("sample").to_csv(path := tmp_path / "cohort.csv")
    assert cli("score", path, "--signature", "sepsis_metascore").stdout.startswith(
        "sample,sepsis_metascore\nS0,"
    )
    cli("score", path, "--out", tmp_path / "out")
    saved = pd.read_csv(tmp_path / "out/scores.csv", index_col=0)
    assert_allclose(saved["sepsis_metascore"], score_signature(values()))
    assert "--arithmetic" in cli("score", path, "--scale", "delta_ct", status=2).stderr
    assert all(name in cli("signatures").stdout for name in ("lee_panel_22", "research use only"))
    assert "Sweeney" in cli("signatures", "sepsis_metascore").stdout
