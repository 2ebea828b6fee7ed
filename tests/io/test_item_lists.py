"""FIMI files, baskets, long tables and GMT."""

import pandas as pd
import pytest

import gingham as gh
from tests.support.tables import sparse_contents

FIMI = "3 10 7\n7 7\n10\n"
BASKETS = "tea,whole milk,tea\njam\nwhole milk,007,jam\n"
LONG = "b7,tea\nb7,whole milk\nb7,tea\nb2,jam\nb9,whole milk\nb9,007\nb9,jam\n"
ITEMS = ["tea", "whole milk", "jam", "007"]
BOUGHT = [[1, 1, 0, 0], [0, 0, 1, 0], [0, 1, 1, 1]]


@pytest.mark.parametrize(
    "text",
    [FIMI, FIMI.replace("\n", " \r\n"), f"# shop\n{FIMI}\n\n", FIMI.replace(" ", "\t")],
)
def test_fimi_files(write, text):
    matrix = gh.read(write(text, "baskets.txt"), format="fimi")
    assert matrix.column_names.tolist() == [3, 7, 10]
    assert matrix.values.toarray().tolist() == [[1, 1, 1], [0, 1, 0], [0, 0, 1]]


def test_an_empty_fimi_line_is_a_transaction(write):
    with pytest.warns(UserWarning, match="1 empty line"):
        assert gh.read(write("1\n\n2\n", "b.dat")).shape == (3, 2)


@pytest.mark.parametrize("word", ["tea", "1.5", "-1", "9" * 30])
def test_a_faulty_fimi_file_names_the_line(write, word):
    with pytest.raises(ValueError, match=f"line 2 has '{word}'"):
        gh.read(write(f"1 2\n3 {word}\n", "b.dat"))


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
    assert sparse_contents(gh.read(write(text), "basket")) == (ITEMS, BOUGHT)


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
    assert (matrix.row_names.tolist(), sparse_contents(matrix)) == (
        ["b0", "b1", "b2"],
        (ITEMS, BOUGHT),
    )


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
    assert (matrix.row_names.tolist(), sparse_contents(matrix)) == (
        ["b7", "b2", "b9"],
        (ITEMS, BOUGHT),
    )


def test_an_unusual_header_of_a_long_table_is_pointed_out(write):
    path = write("who,what\n" + LONG)
    with pytest.warns(UserWarning, match="'who', 'what' are titles, use header=True"):
        assert gh.read(path, "long").shape == (4, 5)
    assert sparse_contents(gh.read(path, "long", header=True)) == (ITEMS, BOUGHT)


def test_a_third_column_holds_values(write):
    with pytest.warns(UserWarning, match="added up the values of 1 repeated pair"):
        matrix = gh.read(write("who;what;kg\na;x;1,5\nb;y;2\na;x;3\nc;;\n"), "long")
    assert sparse_contents(matrix) == (["x", "y"], [[4.5, 0], [0, 2], [0, 0]])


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
    assert sparse_contents(matrix) == (["jam", "tea", "rye"], [[6, 2, 0], [1, 0, -1]])
    matrix = gh.read(path, "long", columns=["invoiceno", "StockCode"])
    assert sparse_contents(matrix) == (["85123", "71053", "22752"], [[1, 1, 0], [1, 0, 1]])


@pytest.mark.parametrize("line", ["Total,,3", ",Grand total,3", ",,3", ",,kg"])
def test_a_line_of_totals_is_no_order(write, line):
    with pytest.warns(UserWarning, match="1 line of totals or units, first line 4"):
        matrix = gh.read(write(f"order,item,qty\n7,tea,1\n7,jam,2\n{line}\n"), "long")
    assert sparse_contents(matrix) == (["tea", "jam"], [[1, 2]])


@pytest.mark.parametrize("title", ["reordered", "customer", "UNITPRICE", "line"])
def test_a_third_column_of_another_kind_is_no_quantity(write, title):
    with pytest.warns(UserWarning, match=f"set aside '{title}'"):
        matrix = gh.read(write(f"order,item,{title}\n7,tea,0\n7,jam,70\n"), "long")
    assert sparse_contents(matrix) == (["tea", "jam"], [[1, 1]])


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
    assert sparse_contents(matrix) == (["B", "A"], [[1, 1], [0, 1]])


def test_weights_after_the_genes_of_a_set_are_left_out(write):
    matrix = gh.read(write("heat\t\tB,0.5\tA,1e-3\t\ncold\t\tA,1\n", "sets.gmt"))
    assert sparse_contents(matrix) == (["B", "A"], [[1, 1], [0, 1]])
