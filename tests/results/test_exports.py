"""Tables, workbooks, GMT files and notebooks' HTML."""

import csv

import openpyxl
import pandas as pd
import pytest
from openpyxl.utils.escape import unescape

import gingham as gh

NAMES = [
    "SEPT2",
    "=SUM(1)",
    "007",
    "-x",
    "-1.5",
    "@a",
    'say "hi", $x$',
    "#N/A",
    "<i>",
    "_x0041_\x01",
]
RESULT = gh.Biclusters([[1, 0]], [[1] * len(NAMES)], row_names=["a", "b"], column_names=NAMES)


@pytest.mark.parametrize(("name", "sep"), [("m.csv", ","), ("m.CSV.gz", ","), ("m.tsv", "\t")])
def test_a_table_escapes_only_would_be_formulas(name, sep, tmp_path):
    RESULT.to_csv(tmp_path / name)
    names = pd.read_csv(tmp_path / name, sep=sep, dtype=str, keep_default_na=False)["name"]
    escaped = {"=SUM(1)", "-x", "@a"}
    assert names.tolist() == ["a", *(f"'{name}" if name in escaped else name for name in NAMES)]


def test_a_workbook_stores_names_as_text(tmp_path):
    RESULT.to_excel(tmp_path / "result.xlsx")
    book = openpyxl.load_workbook(tmp_path / "result.xlsx")
    cells = book["members"]["C"][2:]
    assert [unescape(cell.value) for cell in cells] == NAMES
    assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}
    assert [cell.value for cell in book["biclusters"][2]] == [0, 1, 10, 0, 0, 10]


def test_gmt_keeps_names_exactly_or_refuses(tmp_path):
    path = tmp_path / "sets.gmt"
    RESULT.to_gmt(path)
    assert path.read_text().removesuffix("\n").split("\t")[2:] == NAMES
    RESULT.to_gmt(path, axis="rows")
    with pytest.raises(ValueError, match="cannot hold"):
        gh.Biclusters([[1]], [[1]], column_names=["a\tb"]).to_gmt(path)
    assert path.read_text() == "bicluster_0\t1 rows x 10 columns\ta\n"


def test_notebooks_get_tables_of_escaped_names():
    result = gh.Biclusters([[1]], [[1] * 8 + [0] * 30], column_names=["<i>", *range(37)])
    terms = gh.enrich(result, {"<i>": ["<i>", *range(7)], "rest": range(37)})
    for shown in (result, terms, gh.closed_itemsets(gh.Matrix.from_transactions([["<i>"]]), 1)):
        html = shown._repr_html_()
        assert ("<table" in html, "&lt;i&gt;" in html, "<i>" in html) == (True, True, False)


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv", "\t")])
def test_a_carriage_return_stays_within_its_cell(tmp_path, name, separator):
    result = gh.Biclusters([[1]], [[1]], row_names=["a\r=1+1"], column_names=["b\r\n"])
    result.to_csv(tmp_path / name)
    with (tmp_path / name).open(newline="") as file:
        names = [row["name"] for row in csv.DictReader(file, delimiter=separator)]
    assert names == ["a\r=1+1", "b\r\n"]
