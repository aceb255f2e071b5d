import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pysepsis import InputError
from pysepsis.io import delimited, text
from pysepsis.io.delimited import parse_table
from pysepsis.io.output import to_csv
from pysepsis.io.tables import read_table

CLEAN = "sample,site,score\n007,Zürich,1.25\n008,Köln,-0.5\n009,Graz,1234.5\n"
EXPECTED = pd.DataFrame(
    {"sample": ["007", "008", "009"], "site": ["Zürich", "Köln", "Graz"], "score": [1.25, -0.5, 1234.5]}
)
SPELLINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "space after comma": CLEAN.replace(",", ", "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas with tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "German thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "English thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "typographic minus": CLEAN.replace("-", "−"),
    "Windows lines": CLEAN.replace("\n", "\r\n"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "title": "Scores of 2026, all sites\n\n" + CLEAN,
    "padded title": "Scores,,\n,,\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": "# made by hand, twice, in May, at night\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "footer": CLEAN + "\nExported on Monday\n",
    "totals": CLEAN + "Total,,1235.25\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_table_reads_the_same_however_it_was_saved(spelling):
    pd.testing.assert_frame_equal(parse_table(SPELLINGS[spelling], "file"), EXPECTED)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    (tmp_path / "t.csv").write_bytes(CLEAN.encode(encoding))
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.csv"), EXPECTED)


@given(st.text(st.characters(exclude_categories=["Cs", "Cc", "Cf"]), min_size=1))
def test_utf8_is_never_taken_for_another_encoding(cell):
    assert text.decode(f"a,{cell}".encode(), "file") == f"a,{cell}"


@pytest.mark.parametrize("name", ["t.csv.gz", "t.xlsx", "t.parquet"])
def test_containers(tmp_path, name):
    write = {"gz": EXPECTED.to_csv, "xlsx": EXPECTED.to_excel, "parquet": EXPECTED.to_parquet}
    write[name.split(".")[-1]](tmp_path / name, index=False)
    pd.testing.assert_frame_equal(read_table(tmp_path / name), EXPECTED)


def test_a_workbook_of_two_tables_needs_a_sheet_name(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        EXPECTED.iloc[:2].to_excel(book, sheet_name="pilot", index=False)
        EXPECTED.to_excel(book, sheet_name="main", index=False, startrow=2)
    with pytest.raises(InputError, match="pilot, main"):
        read_table(tmp_path / "book.xlsx")
    pd.testing.assert_frame_equal(read_table(tmp_path / "book.xlsx#main"), EXPECTED)


@pytest.mark.parametrize("separator", ["\t", " "])
@pytest.mark.parametrize("samples", [1, 2, 3])
def test_the_header_of_write_table_has_one_cell_fewer(separator, samples):
    names = [f"s{i}" for i in range(samples)]
    rows = [[f'"{name}"' for name in names], ['"BATF"', *["1.5"] * samples], ['"GNA15"', *["2"] * samples]]
    table = parse_table("\n".join(map(separator.join, rows)), "file")
    assert table.columns.tolist() == ["", *names]
    assert table["s0"].tolist() == [1.5, 2]


def test_separators_inside_cells_do_not_split_them():
    table = parse_table("gene,terms\nBATF,a;b c\nGNA15,d;e f\nMTCH1,g;h i\n", "file")
    assert table["terms"].tolist() == ["a;b c", "d;e f", "g;h i"]


def test_a_dash_is_missing_among_numbers_and_a_level_among_text():
    table = parse_table("culture,crp\n+,-\n-,3\n", "file")
    assert table["culture"].tolist() == ["+", "-"]
    np.testing.assert_array_equal(table["crp"], [np.nan, 3])


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Line 3 of file has 2 cells"),
        ("gene\ta\nBATF\t1,234\nGNA15\t5,678\n", "1,234 could have a decimal mark or a thousands separator"),
        ("gene;a\nBATF;1.234\nGNA15;56\n", "1.234 could have"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(contents, message):
    with pytest.raises(InputError, match=message):
        parse_table(contents, "file")


def test_damaged_and_oversized_files_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "t.csv.gz"
    path.write_bytes(gzip.compress(CLEAN.encode())[:-9])
    with pytest.raises(InputError, match="cut off"):
        read_table(path)
    path.write_bytes(gzip.compress(b"0," * 2**19) * 100)
    with pytest.raises(InputError, match="expands to more than 64 MiB"):
        read_table(path)
    monkeypatch.setattr(delimited, "MAX_CELLS", 8)
    with pytest.raises(InputError, match="the limit is 8 cells"):
        parse_table(CLEAN, "file")
    monkeypatch.setattr(text, "MAX_BYTES", 8)
    with pytest.raises(InputError, match="the limit is"):
        read_table(path)


@given(
    st.lists(
        st.from_regex(r"['=+@\-]{0,3}[xyz][a-c,;\"(1 ]{0,5}[)é]", fullmatch=True), min_size=2, max_size=6
    )
)
def test_text_is_no_formula_in_our_csv_and_comes_back_whole(names):
    written = to_csv(pd.DataFrame({"=name": names, "value": np.arange(len(names)) - 1.5}))
    assert not any(line.lstrip('"').startswith(tuple("=+-@")) for line in written.splitlines())
    assert parse_table(written, "file")["=name"].tolist() == names


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=6))
def test_numbers_come_back_exactly(values):
    written = to_csv(pd.DataFrame({"sample": "s", "value": values}))
    assert parse_table(written, "file")["value"].tolist() == values


@given(st.text(alphabet='a1,;\t "\n.#-\r\0', max_size=40))
def test_any_text_gives_a_table_or_our_own_error(contents):
    try:
        assert len(parse_table(contents, "file")) > 0
    except InputError as error:
        assert "file" in str(error)


@pytest.mark.parametrize(("late", "expected"), [("<0.1", "<0.1"), ("1,234.5", 1234.5), ("−2.5", -2.5)])
def test_a_column_may_change_its_ways_far_below_the_header(tmp_path, late, expected):
    path = tmp_path / "table.csv"
    path.write_text("µ,a,b\n" + "x,1.5,2.5\n" * 500 + f'é,"{late}",3.5\n\nA note: ±\n', encoding="utf-8")
    table = read_table(path)
    assert table.iloc[-1].tolist() == ["é", expected, 3.5]
    assert len(table) == 501
