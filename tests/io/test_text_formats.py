"""GCT, PCL, CDT, GEO and Matrix Market."""

import gzip

import numpy as np
import pytest
from scipy import io, sparse

import gingham as gh
from tests.support.tables import sparse_contents

ROWS = "007\t{0}1.5\t\nNA\t{0}-2\t3\n"
GCT = "#1.2\n2\t2\nName\tDescription\t0\t30\n" + ROWS.format("12\t")
GCT3 = "#1.3\n2\t2\t2\t1\nid\tentrez\tsymbol\t0\t30\ndose\tna\tna\t5\t9\n" + ROWS.format("7\tp\t")
PCL = "id\tNAME\tGWEIGHT\t0\t30\nEWEIGHT\t\t\t1\t1\n" + ROWS.format("12\t1\t")
CDT = (
    "GID\tid\tNAME\tGWEIGHT\tGORDER\t0\t30\nAID\t\t\t\t\tARRY0X\tARRY1X\nEWEIGHT\t\t\t\t\t1\t1\n"
    "GENE1X\t007\ta\t1\t1\t1.5\t\nGENE0X\tNA\tb\t1\t2\t-2\t3\n"
)
GEO = (
    '!Series_title\t"A 5" disk"\n\n!series_matrix_table_begin\n"ID_REF"\t"0"\t"30"\n'
    '"007"\t1.5\tnull\n"NA"\t-2\t3\n!series_matrix_table_end\n'
)
MTX = (
    "%%MatrixMarket matrix coordinate integer general\n% a note, with commas\n2 3 2\n1 1 5\n2 3 7\n"
)
ARRAY = "%%MatrixMarket matrix array real {}\n{}\n{}\n"
SOFT = (
    "^DATASET = GDS1\n#GSM1 = Value for GSM1\n!dataset_table_begin\n"
    "ID_REF\tIDENTIFIER\tGSM1\tGSM2\tGene ID\n1_at\tTP53\t1.5\tnull\t7157\n!dataset_table_end\n"
)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.gct", GCT),
        ("a.txt", GCT),
        ("a.gct", GCT.replace("#1.2\n2\t2\n", "#1.2\t\t\t\n2\t2\t\t\n\n")),
        ("a.gct", GCT.replace("1.5", "1,5")),
        ("a.gct", GCT3),
        ("a.pcl", PCL),
        ("a.pcl", "\t0\t30\n" + ROWS.format("")),
        ("a.cdt", PCL),
        ("a.cdt", CDT),
        ("a.txt", CDT),
        ("GSE1_series_matrix.txt", GEO.partition("\n")[2]),
        ("a.txt", GEO),
        ("a.gct", GCT.replace("12\t", '"Novel" protein\t')),
        ("a.gct", GCT.replace("1.5\t", "1.5\t#DIV/0!")),
        ("a.pcl", PCL.replace("NAME\tGWEIGHT", "GWEIGHT\tNAME").replace("12\t1\t", "1\tp\t")),
    ],
    ids=range(15),
)
def test_expression_formats_leave_their_metadata_out(write, name, text):
    windows = ("\ufeff" + text.replace("\n", "\r\n")).encode()
    for path in (write(text, name), write(gzip.compress(windows), f"{name}.gz")):
        matrix = gh.read(path)
        assert matrix.row_names.tolist() == ["007", "NA"]
        assert matrix.column_names.tolist() == ["0", "30"]
        assert np.array_equal(matrix.values, [[1.5, np.nan], [-2, 3]], equal_nan=True)


@pytest.mark.parametrize("name", ["GDS1_full.soft", "a.txt"])
def test_a_geo_data_set_gives_only_its_samples(write, name):
    matrix = gh.read(write(SOFT, name))
    assert (list(matrix.row_names), list(matrix.column_names)) == (["1_at"], ["GSM1", "GSM2"])
    assert np.array_equal(matrix.values, [[1.5, np.nan]], equal_nan=True)


@pytest.mark.parametrize(("name", "text"), [("a.pcl", PCL), ("a.cdt", CDT)])
def test_a_gene_may_be_called_aid(write, name, text):
    assert gh.read(write(text.replace("007", "AID"), name)).row_names.tolist() == ["AID", "NA"]


def test_a_gct_file_with_more_rows_than_it_declares_keeps_them(write):
    with pytest.warns(UserWarning, match="kept all 2 rows, though the file declares 1"):
        assert gh.read(write(GCT.replace("2\t2\n", "1\t2\n"))).shape == (2, 2)


@pytest.mark.parametrize(
    ("name", "text", "title"),
    [
        ("a.biom", "{}", "BIOM"),
        ("a.txt", '{"id": null, "format": "Biological Observation Matrix 1.0.0"}', "BIOM"),
        ("a.loom", "", "loom"),
    ],
)
def test_biom_and_loom_are_named_in_their_refusal(write, name, text, title):
    with pytest.raises(ValueError, match=f"{title} files are not supported; "):
        gh.read(write(text, name))


def test_a_geo_series_in_another_encoding_needs_its_name(write):
    path = write(GEO.replace("disk", "µm").encode("cp1252"), "a.txt")
    with pytest.raises(ValueError, match="encoding"):
        gh.read(path)
    assert gh.read(path, encoding="cp1252").shape == (2, 2)


def test_a_sample_may_be_called_name(write):
    assert gh.read(write("id\ta\tname\tb\ng\t1\t2\t3\n", "a.pcl")).shape == (1, 3)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.gct", "", "it is empty"),
        ("a.gct", PCL, "starts with #1.2 or #1.3"),
        ("a.gct", GCT.replace("\t", ","), "line 2 has '2,2' where the shape belongs"),
        ("a.gct", GCT.replace("2\t2\n", "3\t2\n"), "declares 3 rows but holds 2"),
        ("a.gct", GCT.replace("2\t2\n", "2\t3\n"), "declares 3 samples"),
        ("a.gct", GCT3.replace("2\t1\n", "2\t9999999999\n"), "ends before its values"),
        ("a.gct", GCT3.replace("-2", "low"), "line 6, column '0', holds 'low'"),
        ("a.cdt", CDT.replace("-2", "low"), "line 5, column '0', holds 'low'"),
        ("a.pcl", PCL.replace("\t", ","), "separated by tabs"),
        ("a.txt", GEO.replace("-2", "low"), "line 6, column '0', holds 'low'"),
        ("a.txt", GEO[:-25], "cut short"),
        ("a.txt", GEO[:30], "no line !series_matrix_table_begin"),
        ("a.txt", GEO.replace('"007"\t1.5\tnull\n"NA"\t-2\t3\n', ""), "valid .* holds no values"),
        ("a.mtx", GCT, "does not start with %%MatrixMarket"),
        ("a.mtx", MTX[:-6], "1 of the 2 values"),
        ("a.mtx", MTX.replace("2 3 2", f"2 3 {10**12}"), "2 of the 1,000,000,000,000 values"),
        ("a.mtx", ARRAY.format("general", "1000000 1000000", "1"), "1 of the 1,000,000,000,000"),
        ("a.mtx", ARRAY.format("symmetric", "2 2", "1\n2"), "2 of the 3 values"),
        ("a.mtx", ARRAY.format("skew-symmetric", "2 2", "1\n" * 999), "more values than the 1"),
        ("a.mtx", MTX.replace("7", "1.2.3"), "line 5 holds '1.2.3'"),
        ("a.mtx", MTX.replace("7", "7\0"), "line 5 holds '7"),
        ("a.mtx", MTX.replace("2 3 7", "1.5 3 7"), "entry at 1.5"),
        ("a.soft", SOFT[:-19], "cut short"),
        ("a.soft", "^SERIES = GSE1\n", "take its series matrix"),
        ("a.mtx", MTX.replace("2 3 7", "3 3 7"), "out of bounds"),
        ("a.mtx", MTX.replace("7", "7,5"), "line 5 holds '7,5'"),
        ("a.mtx", MTX.replace("general", "symmetric"), "not square"),
        ("a.mtx", MTX.replace("integer", "complex"), "complex"),
        ("a.csv", "tea,whole milk,tea\njam\nwhole milk,x,jam\n", 'format="basket"'),
    ],
    ids=lambda value: value[:12],
)
def test_a_faulty_file_names_the_cause(write, name, text, message):
    with pytest.raises(ValueError, match=f"^cannot read '.*{name}': .*{message}.*$"):
        gh.read(write(text, name))


@pytest.mark.parametrize(
    "text",
    [
        GCT.replace("2\t2\n", f"{10**12}\t2\n"),
        MTX.replace("2 3 2", f"{10**10} 3 2"),
    ],
    ids=range(2),
)
def test_an_enormous_declared_shape_is_refused(write, text):
    with pytest.raises(gh.LimitError, match=r"table\.csv': it declares .* the limit"):
        gh.read(write(text))


@pytest.mark.parametrize("layout", [np.array, sparse.coo_array])
@pytest.mark.parametrize(
    "cells",
    [
        [[1.5, 0, 2], [0, np.nan, 3]],
        [[1, 2, 3], [2, 0, 4], [3, 4, 5]],
        [[0, 2, 3], [-2, 0, 4], [-3, -4, 0]],
    ],
)
def test_what_scipy_writes_as_matrix_market_comes_back(tmp_path, layout, cells):
    io.mmwrite(tmp_path / "a.mtx", layout(np.array(cells)))
    values = gh.read(tmp_path / "a.mtx").values
    assert sparse.issparse(values) == (layout is not np.array)
    assert np.array_equal(sparse.csr_array(values).toarray(), cells, equal_nan=True)


def test_a_matrix_market_value_may_have_a_plus_sign(write):
    path = write(MTX.replace("7\n", "+7\n"), "a.mtx")
    assert sparse_contents(gh.read(path))[1] == [[5, 0, 0], [0, 0, 7]]


def test_a_whole_number_with_an_exponent_keeps_its_size(write):
    path = write(MTX.replace("7\n", "1e+05 "), "a.mtx")
    assert sparse_contents(gh.read(path))[1] == [[5, 0, 0], [0, 0, 100_000]]


def test_an_option_of_another_format_is_refused(write):
    with pytest.raises(ValueError, match='sheet="a" does not apply to its format, GCT'):
        gh.read(write(GCT), sheet="a")
