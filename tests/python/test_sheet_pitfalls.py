"""Sample sheets as people keep them, where a misreading would flatter the result."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import pysepsis
from pysepsis import InputError
from pysepsis.io.cohorts import as_cohort, cohort_from_table
from pysepsis.io.gene_lists import read_gene_lists
from pysepsis.io.tables import read_table
from pysepsis.outcome import patient_ids
from pysepsis.panels.pool import as_pool
from pysepsis.risk.columns import input_matrix
from pysepsis.workflows.survival_inputs import events

GENES = ["CEACAM1", "PLAC8", "BATF"]


@pytest.fixture
def table():
    values = np.random.default_rng(0).normal(9, 1, (24, 3))
    return pd.DataFrame(values, [f"s{i}" for i in range(24)], GENES).assign(group=["sepsis", "SIRS"] * 12)


@pytest.mark.parametrize("name", ["Patient #", "USUBJID", "SUBJID", "pt_id", "PID"])
def test_usual_names_of_patient_ids(name):
    assert patient_ids(pd.DataFrame({name: ["a1", "a1", "b2", "c3"]}), where="x").nunique() == 3


def test_ids_on_first_rows_alone_are_refused_but_controls_need_none():
    sheet = pd.DataFrame({"patient": ["a", None, "b", "c", None, None, "d"], "group": list("xxyxxxy")})
    with pytest.raises(InputError, match="blank in 3 of 7 rows"):
        patient_ids(sheet, where="x")
    assert patient_ids(sheet.assign(group=list("xhxxhhx")), where="x").count() == 4
    assert patient_ids(sheet.replace("b", "a"), where="x").count() == 4
    paired = pd.DataFrame({"patient": ["a", None, "b", None], "group": ["before", "after"] * 2})
    with pytest.raises(InputError, match="no id repeats"):
        patient_ids(paired, where="x")


def test_ditto_marks_and_records_with_ids_written_once_are_refused():
    with pytest.raises(InputError, match="Write the id itself"):
        patient_ids(pd.DataFrame({"patient": ["a", '"', "b", '"']}), where="x")
    records = pd.DataFrame(
        {"patient": ["a", None, "b", None], "time": [0, 2] * 2, "creatinine": [1.0, 4.0] * 2}
    )
    with pytest.raises(InputError, match="no id repeats"):
        pysepsis.label_sepsis(records.assign(blood_culture=1, antibiotic=1))
    with pytest.raises(InputError, match="Write the id itself"):
        pysepsis.label_sepsis(records.fillna("Ditto").assign(blood_culture=1, antibiotic=1))


def test_a_merged_cell_counts_in_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    rows = [["patient", "day"], [None, None], ["A", 0], [None, 1], [None, 2], ["B", 0], [None, 1]]
    for i, row in enumerate(rows):
        for j, cell in enumerate(row):
            book.active.cell(i + 3, j + 2, cell)
    for cells in ("B3:B4", "C3:C4", "B5:B7", "B8:B9"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "book.xlsx")
    expected = {"patient": list("AAABB"), "day": [0, 1, 2, 0, 1]}
    assert read_table(tmp_path / "book.xlsx").to_dict("list") == expected


def test_flags_scores_and_laboratory_values_are_no_genes(table):
    table = table.assign(
        CAD=[1, 0] * 12, PIM2=np.arange(40, 64), ESR=np.arange(24) / 3, eGFR=np.arange(24) / 7
    )
    cohort = as_cohort(table.assign(FCAR=0.0))
    assert cohort.genes.tolist() == [*GENES, "FCAR"]
    counts = (2 ** table[GENES]).round().assign(DIC=[1, 0] * 12, PELOD2=7, HCO3=24)
    assert cohort_from_table(counts, name="x", scale="counts").genes.tolist() == GENES
    assert as_cohort(table[GENES].round()).genes.tolist() == GENES


def test_a_table_of_genes_lists_its_selected_rows():
    assert read_gene_lists(pd.DataFrame({"gene": GENES, "selected": [True, False, True]})) == {
        "genes": ["CEACAM1", "BATF"]
    }
    assert read_gene_lists(pd.DataFrame({"gene": GENES, "selected": [0.5, 0, 1]})) == {"genes": GENES}


@pytest.mark.parametrize(("column", "level"), [("source", "Healthy control"), ("Diagnosis", "Normal")])
def test_healthy_samples_under_another_column_get_no_endotype(table, column, level):
    with pytest.raises(InputError, match=f"'{column}' has 12 controls"):
        pysepsis.assign_endotypes(table[GENES].assign(**{column: ["sepsis", level] * 12}))


def test_a_pool_is_the_selected_genes():
    genes = pd.DataFrame({"gene": GENES, "direction": "up", "selected": [True, False, True]})
    assert list(as_pool(genes).signs) == ["CEACAM1", "BATF"]


def test_a_column_of_survivors_is_not_taken_for_the_event():
    with pytest.raises(InputError, match="Say which"):
        events(pd.Series([1, 0], name="surv28"), None, None, "x")
    assert events(pd.Series([1, 0], name="surv_event"), None, None, "x").tolist() == [1, 0]


def test_a_code_for_missing_is_no_measurement():
    with pytest.raises(InputError, match="-999 in row 2"):
        input_matrix(pd.DataFrame({"wbc": [7.0, -999, np.nan]}), ["wbc"], {}, "x")
    assert input_matrix(pd.DataFrame({"fluid": [500, -999, -720]}), ["fluid"], {}, "x").min() == -999
