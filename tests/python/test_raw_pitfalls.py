"""Raw files that a plain reading would misread without a word."""

import pandas as pd
import pytest

from pysepsis import InputError, PysepsisWarning, read_cohort
from pysepsis.io.qpcr import read_qpcr
from pysepsis.normalize.qpcr import delta_ct

PLATE = "Well,Sample Name,Target Name,Task,CT\nA1,{0},PLAC8,UNKNOWN,21\nA{1},{0},GAPDH,UNKNOWN,18\n"


@pytest.fixture
def write(tmp_path):
    def to_file(text, name="table.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return to_file


@pytest.mark.parametrize(
    "text",
    [
        "sample,gene,Ct,Ct,Ct\nP1,PLAC8,20,21,25\nP1,GAPDH,18,20,\n",
        "sample,gene,Cq 1,Cq 2,Cq 3,Cq mean\nP1,PLAC8,20,21,25,22\nP1,GAPDH,18,20,,19\n",
        "sample,PLAC8,PLAC8.1,GAPDH,GAPDH.1\nP1,21,23,18,20\n",
        "sample,gene,ct,group\nP1,PLAC8,22,Ill\nP1,GAPDH,19,ill\n",
        "sample,gene,ct,Amp Status\nP1,PLAC8,22,Amp\nP1,PLAC8,9.3,No Amp\nP1,GAPDH,19,Amp\n",
    ],
)
def test_every_true_replicate_counts(write, text):
    assert read_cohort(write(text), reference_genes="GAPDH").expression.to_dict() == {"PLAC8": {"P1": 3}}


def test_a_patients_days_are_not_replicates(write):
    wells = read_qpcr(write("sample,Day,gene,ct\nP1,0,PLAC8,20\nP1,3,PLAC8,25\nP1,0,GAPDH,18\n"))
    with pytest.raises(InputError, match="P1 several days"):
        delta_ct(wells, ["GAPDH"])


def test_plates_that_the_instrument_numbered_are_not_merged(write):
    with pytest.raises(InputError, match="numbers any plate"):
        read_qpcr([write(PLATE.format("Sample 1", 2), f"{name}.csv") for name in "ab"])


def test_a_plate_map_neither_merges_the_genes_of_a_well_nor_drops_wells_unsaid(write):
    layout = pd.DataFrame({"well": ["A1"], "sample": "P1", "gene": "PLAC8"})
    with pytest.raises(InputError, match="several genes in the wells A1"):
        read_qpcr(write(PLATE.format("x", 1)), layout)
    with pytest.warns(PysepsisWarning, match="Left out A2"):
        read_qpcr(write(PLATE.format("x", 2)), layout)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A1BG,5,0\nPLAC8,6,7\nGAPDH,70,90\n__no_feature,4,5\n", "values of A1BG"),
        ("Name,Length,EffectiveLength,TPM,NumReads\nENST00000161559,900,700,1.5,12\n", "Salmon"),
        ("A.AVG_Signal,B.AVG_Signal\n195,220\n160,187\n", "no column of probe ids"),
    ],
)
def test_values_are_not_taken_for_names(write, text, message):
    with pytest.raises(InputError, match=message):
        read_cohort(write(text), "counts")


def test_agilent_names_linc_genes_and_not_places(write):
    genes = ["LINC00152", "chr14:47978277-47985238_F", "AK123456", "PLAC8"]
    lines = ["FEPARAMS\tx", "FEATURES\tProbeName\tControlType\tGeneName\tgMedianSignal\tgBGMedianSignal"]
    lines += [f"DATA\tA_23_P{i}\t0\t{gene}\t900\t30" for i, gene in enumerate(genes)]
    assert list(read_cohort(write("\n".join(lines), "a.txt"), normalize="none").genes) == genes[::3]


def test_a_sample_without_a_diagnosis_is_no_control(write):
    sheet = pd.DataFrame({"sample": [*"abc"], "diagnosis": ["sepsis", "healthy", None]})
    rules = ["case:diagnosis=sepsis", "control:diagnosis!=sepsis"]
    cohort = read_cohort(write("gene,a,b,c\nPLAC8,9,7,8\nCD4,5,6,7\n"), samples=sheet, group=rules)
    assert cohort.samples["group"].fillna("").tolist() == ["case", "control", ""]
