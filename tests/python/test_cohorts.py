import numpy as np
import pandas as pd
import pytest

from pysepsis import Cohort, InputError, PysepsisWarning, example_cohort, read_cohort, save_cohort
from pysepsis.genes.symbols import align_genes, approved_symbol, match_genes, select_genes_of
from pysepsis.io.cohorts import as_cohort, as_cohorts
from pysepsis.outcome import binary_outcome, cases_and_controls

EXPRESSION = "gene,s1,s2,s3\nBATF,1,2,3\nGNA15,4.5,5,6\n"
SHEET = "sample,group\ns1,sepsis\ns2,healthy\ns3,sepsis\n"


def folder(tmp_path, expression=EXPRESSION, sheet=SHEET):
    (tmp_path / "expression.csv").write_text(expression)
    (tmp_path / "samples.csv").write_text(sheet)
    return tmp_path


def cohort_of(scale="log2", name="c", **genes):
    return Cohort(name, pd.DataFrame(genes), pd.DataFrame(), scale)


@pytest.mark.parametrize(
    ("expression", "sheet"),
    [
        (EXPRESSION, SHEET),
        ("id,BATF,GNA15\ns1,1,4.5\ns2,2,5\ns3,3,6\n", SHEET),
        ("s1,s2,s3\nBATF,1,2,3\nGNA15,4.5,5,6\n", SHEET),
        ("s1,s2,s3,gene\n1,2,3,BATF\n4.5,5,6,GNA15\n", SHEET),
        ("gene,about,S1,S2,S3\nBATF,a factor,1,2,3\nGNA15,a G protein,4.5,5,6\n", SHEET),
        ("gene,s1,s2,s3\nBATF,0,1,2\nGNA15,4.5,5,6\nBATF,2,3,4\n", SHEET),
        ("gene,s1,s2,s3\nBATF,0,1,2\nGNA15,4.5,5,6\nBATF.1,2,3,4\n,9,9,9\n", SHEET),
        (EXPRESSION, "group,array\nsepsis,s3\nhealthy,s2\nsepsis,s1\n"),
    ],
)
def test_the_ids_decide_how_a_folder_is_read(tmp_path, expression, sheet):
    cohort = read_cohort(folder(tmp_path, expression, sheet))
    assert cohort.expression.to_dict("list") == {"BATF": [1, 2, 3], "GNA15": [4.5, 5, 6]}
    assert cohort.samples["group"].to_dict() == {"s1": "sepsis", "s2": "healthy", "s3": "sepsis"}


def test_samples_on_one_side_only(tmp_path):
    with pytest.warns(PysepsisWarning, match="no expression: s4"):
        assert len(read_cohort(folder(tmp_path, sheet=SHEET + "s4,healthy\n"))) == 3
    with pytest.raises(InputError, match=r"only the expression table has s3.*only the sample sheet has s9"):
        read_cohort(folder(tmp_path, sheet=SHEET.replace("s3", "s9")))


def test_dates_become_genes_again_where_one_fits(tmp_path):
    dated = EXPRESSION.replace("BATF", "2-Sep").replace("GNA15", "2024-03-05 00:00:00")
    assert read_cohort(folder(tmp_path, dated)).genes.tolist() == ["SEPT2", "MARCH5"]
    with pytest.raises(InputError, match=r"1-Mar .* MARCH1 or of MARC1"):
        read_cohort(folder(tmp_path, EXPRESSION.replace("BATF", "1-Mar")))


def test_clinical_columns_never_become_genes(tmp_path):
    header = "sample,group,AGE,died,CRP,lactate_24h,news2,ventilated,BATF,C9orf95,HLA.DPB1,AC126474.2"
    (tmp_path / "one.csv").write_text(f"{header}\na,x,30,1,9,2,4,1,5,6,7,8\nb,y,20,0,8,3,5,0,6,7,8,9\n")
    cohort = read_cohort(tmp_path / "one.csv")
    assert cohort.genes.tolist() == ["BATF", "C9orf95", "HLA.DPB1", "AC126474.2"]
    assert "clinical: group, AGE, died, CRP" in cohort.notes[0]
    assert read_cohort(tmp_path / "one.csv", genes=["crp", "BATF"]).genes.tolist() == ["CRP", "BATF"]


def test_a_stray_word_in_a_gene_column_is_named(tmp_path):
    (tmp_path / "one.csv").write_text("sample,BATF,GNA15\na,1,2\nb,Undetermined,3\n")
    with pytest.raises(InputError, match="'Undetermined' in column BATF, row b"):
        read_cohort(tmp_path / "one.csv")


def test_a_lone_table_of_genes_in_rows_is_turned(tmp_path):
    cohort = read_cohort(folder(tmp_path) / "expression.csv")
    assert (cohort.genes.tolist(), len(cohort)) == (["BATF", "GNA15"], 3)


@pytest.mark.parametrize("genes", [3, 40_000])
def test_a_saved_cohort_comes_back_whole(tmp_path, genes):
    ids = ["=cmd|calc", "007", "Zoë"]
    values = np.random.default_rng(0).lognormal(3, 2, (3, genes))
    expression = pd.DataFrame(values, ids, [f"G{i}" for i in range(genes)])
    cohort = Cohort("c", expression, pd.DataFrame({"age": [1.5, np.nan, 3]}, ids), "linear", 1.0)
    again = read_cohort(save_cohort(cohort, tmp_path / "c"))
    pd.testing.assert_frame_equal(again.expression, cohort.expression, check_exact=True)
    pd.testing.assert_frame_equal(again.samples, cohort.samples)
    assert (again.scale, again.offset) == ("linear", 1)
    with pytest.raises(InputError, match="saved as linear"):
        read_cohort(tmp_path / "c", "log2")


def test_scales_convert_by_their_definitions():
    assert cohort_of("linear", A=[8.0]).log2().iat[0, 0] == 3
    assert cohort_of("delta_ct", A=[3.0]).linear().iat[0, 0] == 1 / 8
    assert cohort_of("counts", A=[9.5], B=[989.5]).log2(["A"]).iat[0, 0] == pytest.approx(np.log2(1e4))


def test_values_that_contradict_the_scale_are_refused():
    with pytest.raises(InputError, match='`scale="linear"`'):
        cohort_of(A=[500.0])
    with pytest.raises(InputError, match="cannot be a count"):
        cohort_of("counts", A=[-1.0, 50])
    with pytest.raises(InputError, match="logarithms and not linear"):
        cohort_of("linear", **{f"G{i}": [7.0] for i in range(1000)})
    with pytest.raises(InputError, match=r"0 for A in sample 1.*`offset`"):
        cohort_of("linear", A=[2.0, 0]).log2()


def test_symbols_match_through_aliases_on_both_sides():
    wanted = ["C9orf95", "FAM214A", "HLA-DPB1", "batf", "SEPTIN2", "MTCH1"]
    measured = ["NMRK1", "KIAA1370", "HLA.DPB1", "BATF", "SEPT2"]
    assert match_genes(wanted, measured) == dict(zip(wanted, measured, strict=False))


def test_an_approved_symbol_beats_an_alias():
    assert approved_symbol("DEFA1") == "DEFA1"
    assert match_genes(["DEFA1B"], ["DEFA1"]) == {}
    assert match_genes(["KIAA1370"], ["FAM214A", "ATOSA"]) == {"KIAA1370": "ATOSA"}


def test_missing_genes_and_values_are_named():
    cohort = cohort_of(BATF=[1.0], GNA15=[np.nan])
    with pytest.raises(
        InputError, match=r"lacks KIAA1370 \(also tried ATOSA, FAM214A\), 1 of the 2 genes of x"
    ):
        select_genes_of(cohort, ["BATF", "KIAA1370"], owner="x")
    assert list(select_genes_of(cohort, ["BATF", "KIAA1370"], owner="x", allow_missing=True)) == ["BATF"]
    with pytest.raises(InputError, match="no value for GNA15 in sample 0"):
        select_genes_of(cohort, ["GNA15"], owner="x")


def test_cohorts_align_on_shared_genes_in_log2():
    first, second = align_genes(
        [cohort_of(IL8=[1.0], BATF=[2.0]), cohort_of("linear", MTCH1=[1.0], CXCL8=[8.0])]
    )
    assert (first.expression.to_dict("list"), second.expression.to_dict("list")) == (
        {"IL8": [1]},
        {"IL8": [3]},
    )


def test_a_cohort_given_twice_is_refused_and_namesakes_are_numbered():
    with pytest.raises(InputError, match="given twice"):
        as_cohorts([example_cohort(), example_cohort()])
    assert [c.name for c in as_cohorts([cohort_of(A=[1.0]), cohort_of(A=[2.0])])] == ["c (1)", "c (2)"]


def test_a_data_frame_is_a_cohort():
    cohort = as_cohort(pd.DataFrame({"group": ["a", "b"], "g1": [1.5, 2], "g2": [3.0, 4], "age": [5, 6]}))
    assert (cohort.genes.tolist(), cohort.samples.columns.tolist()) == (["g1", "g2"], ["group", "age"])


def test_levels_match_however_they_are_typed():
    keep, truth = binary_outcome([" Sepsis", "SEPSIS", "healthy", "Healthy."], "sepsis")
    assert keep.all() and truth.tolist() == [True, True, False, False]
    assert (
        binary_outcome([1.0, 0.0], "1")[1].tolist() == binary_outcome([True, False], 1)[1].tolist() == [1, 0]
    )


def test_controls_must_be_named_unless_they_are_plain():
    labels = ["sepsis", "sirs", "healthy", None]
    assert binary_outcome(labels, "sepsis", "sirs")[0].tolist() == [True, True, False, False]
    with pytest.raises(InputError, match=r"sirs, healthy.*`control`"):
        binary_outcome(labels, "sepsis")
    with pytest.raises(InputError, match="1 samples without a label"):
        binary_outcome(labels, ["sepsis", "sirs"])
    with pytest.raises(InputError, match="No sample has the level 'shok'"):
        cases_and_controls([example_cohort()], ["sepsis", "shok"], "healthy", "severity")


def test_the_example_is_the_papers_table():
    cohort = example_cohort()
    assert cohort.samples["severity"].value_counts().to_dict() == {"sepsis": 21, "healthy": 18, "shock": 11}
    assert cohort.expression.loc["P01", "NONO"] == 19.22617679


def test_a_gene_whose_symbol_looks_like_a_repeat_stays_apart():
    values = {"CAND1": [5.0, 6], "CAND1.11": [1.0, 2], "APP": [7.0, 9], "CD14": [3.0, 4], "APP.1": [9.0, 11]}
    cohort = as_cohort(pd.DataFrame(values, ["a", "b"]))
    assert cohort.expression.to_dict("list") == {
        "CAND1": [5, 6],
        "CAND1.11": [1, 2],
        "APP": [8, 10],
        "CD14": [3, 4],
    }
