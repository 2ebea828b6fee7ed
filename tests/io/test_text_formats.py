"""GCT, PCL, CDT, GEO, Matrix Market, baskets, long tables and GMT."""

import csv
import gzip
import json
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

import gingham as gh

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
BASKETS = "tea,whole milk,tea\njam\nwhole milk,007,jam\n"
LONG = "b7,tea\nb7,whole milk\nb7,tea\nb2,jam\nb9,whole milk\nb9,007\nb9,jam\n"
ITEMS = ["tea", "whole milk", "jam", "007"]
BOUGHT = [[1, 1, 0, 0], [0, 0, 1, 0], [0, 1, 1, 1]]


def contents(matrix):
    assert matrix.values.indices.dtype == matrix.values.indptr.dtype == np.int32
    return matrix.column_names.tolist(), matrix.values.toarray().tolist()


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
    ],
    ids=range(12),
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
        ("a.csv", BASKETS.replace("007", "x"), 'format="basket"'),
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


def test_a_whole_number_with_an_exponent_keeps_its_size(write):
    path = write(MTX.replace("7\n", "1e+05 "), "a.mtx")
    assert contents(gh.read(path))[1] == [[5, 0, 0], [0, 0, 100_000]]


@pytest.mark.parametrize(
    "text",
    [
        BASKETS,
        BASKETS.replace(",", "\t"),
        BASKETS.replace(",", " ; "),
        "sep=;\n" + BASKETS.replace(",", ";"),
        "\ufeff# till 3\n\n" + BASKETS.replace("\n", ",,\r\n") + ",,\n",
        BASKETS.replace("whole milk", '"whole milk"'),
    ],
)
def test_baskets_as_people_save_them(write, text):
    assert contents(gh.read(write(text), "basket")) == (ITEMS, BOUGHT)


@pytest.mark.parametrize(
    ("text", "warning", "shape"),
    [
        ("Sales\n\n" + BASKETS * 4, "above line 3 as a title", (12, 4)),
        ("item 1,item 2\n" + BASKETS * 4, "use header=True", (13, 6)),
        ("".join(f"{at},tea\n" for at in range(10)), "use row_names=True", (10, 11)),
        (BASKETS.replace("\njam", "\n\njam"), "empty rows, first above line 3", (3, 4)),
        (BASKETS.replace("\njam", "\njam,NA,NA"), "'NA' at the ends of rows as padding", (3, 4)),
        (BASKETS + "NA,tea\n", "took 'NA' as an item", (4, 5)),
        (BASKETS + "Tea.\n", "kept 'tea' and 'Tea.' as two items", (4, 5)),
        ("tea jam\njam\n", "took spaces to part", (2, 2)),
        ("tea, green;jam\njam;tea, green\n", "took ';' to part the names", (2, 2)),
    ],
    ids=range(9),
)
def test_doubtful_baskets_get_a_warning(write, text, warning, shape):
    with pytest.warns(UserWarning, match=warning):
        assert gh.read(write(text), "basket").shape == shape


def test_baskets_with_a_header_and_ids(write):
    text = "id,items\n" + "".join(f"b{at},{row}\n" for at, row in enumerate(BASKETS.splitlines()))
    matrix = gh.read(write(text), "basket", header=True, row_names=True)
    assert (matrix.row_names.tolist(), contents(matrix)) == (["b0", "b1", "b2"], (ITEMS, BOUGHT))


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        LONG.replace(",", ";").replace("\n", "\r\n\r\n"),
        "order_id,product\n" + LONG,
        "Sales,\n,\nTransaction,Item\n" + LONG,
        '"","id","item"\n' + "".join(f"{at},{row}\n" for at, row in enumerate(LONG.splitlines())),
        '"id","item"\n' + "".join(f"{at},{row}\n" for at, row in enumerate(LONG.splitlines())),
    ],
)
def test_long_tables_as_people_save_them(write, text):
    matrix = gh.read(write(text), "long")
    assert (matrix.row_names.tolist(), contents(matrix)) == (["b7", "b2", "b9"], (ITEMS, BOUGHT))


def test_an_unusual_header_of_a_long_table_is_pointed_out(write):
    path = write("who,what\n" + LONG)
    with pytest.warns(UserWarning, match="'who', 'what' are titles, use header=True"):
        assert gh.read(path, "long").shape == (4, 5)
    assert contents(gh.read(path, "long", header=True)) == (ITEMS, BOUGHT)


def test_a_third_column_holds_values(write):
    with pytest.warns(UserWarning, match="added up the values of 1 repeated pair"):
        matrix = gh.read(write("who;what;kg\na;x;1,5\nb;y;2\na;x;3\nc;;\n"), "long")
    assert contents(matrix) == (["x", "y"], [[4.5, 0], [0, 2], [0, 0]])


ORDERS = pd.DataFrame(
    {
        "InvoiceNo": [501, 501, 502, 502],
        "StockCode": [85123, 71053, 85123, 22752],
        "Description": ["jam", "tea", "jam", "rye"],
        "Quantity": [6, 2, 1, -1],
        "InvoiceDate": ["1/12/2010"] * 4,
        "UnitPrice": [2.55, 3.39, 2.55, 7.65],
    }
)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet"])
def test_an_order_export_is_read_by_its_titles(tmp_path, name, step):
    path, frame = tmp_path / name, ORDERS.iloc[:, ::step]
    save = {".csv": frame.to_csv, ".xlsx": frame.to_excel, ".parquet": frame.to_parquet}
    save[path.suffix](path, index=False)
    with pytest.raises(ValueError, match='use format="long"'):
        gh.read(path)
    with pytest.warns(UserWarning, match="'Description' as the items, with 'Quantity' as the"):
        matrix = gh.read(path, "long")
    assert contents(matrix) == (["jam", "tea", "rye"], [[6, 2, 0], [1, 0, -1]])
    matrix = gh.read(path, "long", columns=["invoiceno", "StockCode"])
    assert contents(matrix) == (["85123", "71053", "22752"], [[1, 1, 0], [1, 0, 1]])


@pytest.mark.parametrize("line", ["Total,,3", ",Grand total,3", ",,3", ",,kg"])
def test_a_line_of_totals_is_no_order(write, line):
    with pytest.warns(UserWarning, match="1 line of totals or units, first line 4"):
        matrix = gh.read(write(f"order,item,qty\n7,tea,1\n7,jam,2\n{line}\n"), "long")
    assert contents(matrix) == (["tea", "jam"], [[1, 2]])


@pytest.mark.parametrize("title", ["reordered", "customer", "UNITPRICE", "line"])
def test_a_third_column_of_another_kind_is_no_quantity(write, title):
    with pytest.warns(UserWarning, match=f"set aside '{title}'"):
        matrix = gh.read(write(f"order,item,{title}\n7,tea,0\n7,jam,70\n"), "long")
    assert contents(matrix) == (["tea", "jam"], [[1, 1]])


def test_quantities_are_mined_as_they_are(write):
    text = "qty,item,order\n6,jam,1\n0.5,tea,1\n1,jam,2\n2,tea,2\n-1,rye,2\n3,rye,1\n0,oat,1\n"
    sets = gh.closed_itemsets(gh.read(write(text), "long"), 1).to_frame()
    assert {*map(frozenset, sets["itemsets"])} == {
        frozenset(["jam", "tea"]),
        frozenset(["jam", "tea", "rye"]),
    }


def test_a_long_table_costs_only_its_pairs(write):
    text = "".join(f"{10**15 + at},{10**12 + at}\n" for at in range(20_000))
    values = gh.read(write(text), "long", header=False).values
    assert (values.shape, values.nnz) == ((20_000, 20_000), 20_000)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "it is empty"),
        ("id,item\n", "a header but no rows"),
        ("a,b,1,2\na,c,1,2\n", "it has 4 columns"),
        (LONG + "b1,tea,jam\n", 'line 8 has 3 cells.*format="basket"'),
        (LONG + ",tea\n", "line 8 has no id"),
        ("a\nb,,1\nc,,2\n", "second column, which should hold the items, is empty"),
        ("a,x,1\na,y,many\n", "line 2, column 3, holds 'many'"),
    ],
)
def test_a_faulty_long_table_names_the_cause(write, text, message):
    with pytest.raises(ValueError, match=message):
        gh.read(write(text), "long")


def test_gene_sets_as_a_matrix(write):
    matrix = gh.read(write("heat\turl\tB\tA\tB\ncold\t\tA\t\n", "sets.gmt"))
    assert matrix.row_names.tolist() == ["heat", "cold"]
    assert contents(matrix) == (["B", "A"], [[1, 1], [0, 1]])


def test_an_option_of_another_format_is_refused(write):
    with pytest.raises(ValueError, match='sheet="a" does not apply to its format, GCT'):
        gh.read(write(GCT), sheet="a")


def test_files_that_other_programs_wrote(data):
    formats = {"groceries_basket.csv": "basket", "epub_long.csv": "long"}
    with (data / "formats" / "expected.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert rows
    for row in rows:
        name, path = row["file"], data / "formats" / row["file"]
        if row["rows"] == "0" or not row["sum"]:
            with pytest.raises(ValueError, match=r"it is a valid .*, but holds no values"):
                gh.read(path)
            continue
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            matrix = gh.read(path, formats.get(name))
        cells = matrix.values.data if sparse.issparse(matrix.values) else matrix.values
        assert matrix.shape == (int(row["rows"]), int(row["columns"])), name
        assert str(matrix.row_names[0]) == (row["first_row_name"] or "0"), name
        assert str(matrix.column_names[0]) == (row["first_column_name"] or "0"), name
        assert np.isnan(cells).sum() == int(row["missing_cells"]), name
        assert np.nansum(cells, dtype=float) == pytest.approx(float(row["sum"]), rel=1e-9), name


def test_files_that_are_easy_to_misread(data):
    with (data / "cases" / "expected.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert rows
    for row in rows:
        name, options = row["file"], json.loads(row["options"])
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            if cause := row["refusal_names"]:
                with pytest.raises(ValueError, match=f"(?i)': .*{cause}"):
                    gh.read(data / "cases" / name, **options)
                continue
            matrix = gh.read(data / "cases" / name, **options)
        cells = matrix.values.data if sparse.issparse(matrix.values) else matrix.values
        facts = (*matrix.shape, matrix.row_names[0], matrix.column_names[0], np.isnan(cells).sum())
        assert [*map(str, facts)] == [*row.values()][2:7], name
        assert np.nansum(cells, dtype=float) == pytest.approx(float(row["sum"])), name
