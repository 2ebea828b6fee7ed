import bz2
import gzip
import io
import lzma
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import sparse

import gingham as gh
from gingham._io.tables.body import read_body
from gingham._io.tables.layout import Layout
from gingham._io.text.cells import parse_number
from tests.support.strategies import seeds
from tests.support.tables import assert_matrix

TABLE = "gene,heat,cold,salt\nYAL1,0.5,-1.25,3\nYAL2,NA,2,1500\nYBR3,7,0.125,-4\n"
VALUES = [[0.5, -1.25, 3], [np.nan, 2, 1500], [7, 0.125, -4]]
TABS, SPACES = TABLE.replace(",", "\t"), TABLE.replace(",", " ")
BODY = TABLE.partition("\n")[2]


def check(matrix, values=VALUES, rows=("YAL1", "YAL2", "YBR3"), columns=("heat", "cold", "salt")):
    assert not sparse.issparse(matrix.values)
    assert_matrix(matrix, values, rows, columns)


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABS,
        SPACES,
        TABLE.replace(",", "|"),
        TABLE.replace(",", " , "),
        TABLE.replace(",", "    "),
        TABLE.replace(",", ";").replace(".", ","),
        TABS.replace(".", ",").replace("1500", "1.500,0"),
        TABLE.replace("1500", '"1,500"'),
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        TABLE.rstrip(),
        "\n" + TABLE.replace("\n", "\n\n,,,\n"),
        TABLE.replace("\n", ",,\n"),
        "gene,heat,cold,salt\n" + BODY.replace("\n", ",\n"),
        "".join(f",{line}" for line in TABLE.splitlines(keepends=True)),
        "Stress response\n" + TABLE,
        "Stress response,,,\nExported,2024,,\n,,,\n" + TABLE,
        "Stress, day 3\n\n" + TABLE,
        "Stress response of 3 yeast genes\n" + SPACES,
        "sep=;\n" + TABLE.replace(",", ";"),
        "# made by a script\n" + TABS + "# the end\n",
        "#" + TABS,
        TABLE.replace("\nYAL1", "\n,-,-,-\nYAL1"),
        TABLE.replace("gene", '""'),
        TABS.replace("gene\t", ""),
        SPACES.replace("gene heat cold salt", '"heat" "cold" "salt"'),
        TABLE.replace("-", "\N{MINUS SIGN}"),
        *(TABLE.replace("NA", word) for word in ("", "nan", "N/A", "#N/A", "NULL", "?")),
        *(TABLE.replace("NA", word) for word in ("#DIV/0!", "#VALUE!", "#NUM!", "#REF!")),
        "Stress response, day 3\n" + TABLE,
        "Stress, heat, cold\n" + TABLE,
    ],
)
def test_a_table_as_people_save_it(write, text):
    check(gh.read(write(text)))


@pytest.mark.parametrize(("suffix", "packer"), [("gz", gzip), ("BZ2", bz2), ("xz", lzma)])
def test_compressed_files(write, suffix, packer):
    check(gh.read(write(packer.compress(TABLE.encode()), f"table.csv.{suffix}")))
    assert gh.read(write(packer.compress(b"3 10 7\n7 7\n10\n"), f"b.dat.{suffix}")).values.nnz == 5
    for damaged in (packer.compress(TABLE.encode())[:-9], TABLE):
        with pytest.raises(ValueError, match="cannot read"):
            gh.read(write(damaged, f"table.csv.{suffix}"))


@given(seeds, st.integers(2, 30), st.integers(1, 6), st.sampled_from(",;\t "), st.booleans())
def test_what_pandas_writes_comes_back(tmp_path_factory, seed, height, width, separator, named):
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(height, width)))
    if named:
        frame = frame.add_prefix("gene ", axis=0).add_prefix("day ", axis=1)
    path = tmp_path_factory.mktemp("table") / "table.txt"
    frame.to_csv(path, sep=separator, index_label="id" if separator == " " else None)
    check(gh.read(path), frame, map(str, frame.index), map(str, frame.columns))


@pytest.mark.slow
@given(
    st.text("0123456789-+.,eNAinf _\N{MINUS SIGN}", max_size=6)
    | st.floats().map(repr)
    | st.floats().map(lambda value: repr(value).replace(".", ",")),
    st.sampled_from(".,"),
    st.sampled_from(["{}", '"{}"', " {} "]),
)
@example("1e-5.5", ".", "{}")
@example("-1e+999", ".", "{}")
@example("5e-324", ".", "{}")
@example("9007199254740993", ".", "{}")
@example("1.e5", ".", "{}")
@example("1,e5", ",", "{}")
@example("#DIV/0!", ",", "{}")
@settings(max_examples=400)
def test_the_engine_reads_a_cell_as_python_does(cell, decimal, form):
    layout = Layout(";", decimal, 1, 3, ["id", "x", "y"], 0, 0, [1, 2])
    lines = [f"a;{form.format(cell)};1\n"]
    if (expected := parse_number(cell, decimal)) is None:
        with pytest.raises(ValueError, match="line 1, column 'x'"):
            read_body(lines, layout)
    else:
        assert repr(read_body(lines, layout).values.item(0)) == repr(expected)


def test_a_quoted_line_break_survives_the_end_of_a_block(write):
    names = [f"gene\n{'x' * 500}{at}" for at in range(2500)]
    matrix = gh.read(write("id,a\n" + "".join(f'"{name}",1.5\n' for name in names)))
    assert matrix.row_names.tolist() == names


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be", "mac-roman"])
def test_a_named_encoding_is_used(write, encoding):
    text = TABS.replace("heat", "été").encode(encoding)
    for path in (write(text), write(gzip.compress(text), "table.tsv.gz")):
        check(gh.read(path, encoding=encoding), columns=["été", "cold", "salt"])


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_an_unknown_encoding_is_refused(write, encoding):
    with pytest.raises(ValueError, match=f"encoding is '{encoding}', which is unknown"):
        gh.read(write(TABLE), encoding=encoding)


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TABLE.encode("utf-16"))))
    check(gh.read("-", encoding="utf-16"))
    assert not sys.stdin.closed
    with pytest.raises(ValueError, match="cannot read standard input: it is empty"):
        gh.read("-")
    with pytest.raises(ValueError, match="Parquet needs a file"):
        gh.read("-", "parquet")


def test_quoted_titles_with_spaces_are_a_header(write):
    text = '"day 1" "day 2" "day 3"\n' + BODY.replace(",", " ")
    check(gh.read(write(text)), columns=["day 1", "day 2", "day 3"])


def test_a_line_too_long_to_be_one_cell_is_still_parted_by_its_tabs(write):
    names = [f"{'transcript' * 10}{at}" for at in range(1500)]
    frame = pd.DataFrame(np.eye(2, 1500), pd.Index(["a", "b"], name="id"), names)
    check(gh.read(write(frame.to_csv(sep="\t"))), frame, "ab", names)


def test_transposing(write):
    check(gh.read(write(TABLE), transpose=True).transpose())


def test_names_stay_as_typed(write):
    matrix = gh.read(write("id,01,NA\n007,1,2\nNA,3,4\n1e5,5,6\n#4,7,8\nabc,9,0\n"))
    assert matrix.row_names.tolist() == ["007", "NA", "1e5", "#4", "abc"]
    assert matrix.column_names.tolist() == ["01", "NA"]


def test_tables_without_names(write):
    check(gh.read(write("1,0\n0,1\n1,1\n")), [[1, 0], [0, 1], [1, 1]], range(3), range(2))
    check(gh.read(write("a,b\n1,TRUE\n2,false\n")), [[1, 1], [2, 0]], range(2), "ab")
    check(gh.read(write("x\n1.5\n2\n")), [[1.5], [2]], range(2), "x")


def test_a_first_line_of_numbers_gets_a_warning(write):
    with pytest.warns(UserWarning, match="as data; if they are names, use header=True"):
        check(gh.read(write(BODY)), columns=range(3))
    check(gh.read(write(BODY), header=False), columns=range(3))
    years = write("crop,2001,2002,2003\nrye,5,1,2\noat,3,3,1\n")
    with pytest.warns(UserWarning, match="as names; if they are data, use header=False"):
        assert gh.read(years).column_names.tolist() == ["2001", "2002", "2003"]
    assert gh.read(years, header=False).shape == (3, 3)


@pytest.mark.parametrize("titles", [range(4), [0, 10, 20, 30], [7157, 672, 1956, 348]])
def test_whole_numbers_above_fractions_are_names(write, titles):
    frame = pd.DataFrame(np.random.default_rng(0).random((100, 4)), columns=titles)
    with pytest.warns(UserWarning, match="as names"):
        check(gh.read(write(frame.to_csv(index=False))), frame, range(100), map(str, titles))
    check(
        gh.read(write(frame.to_csv(index_label=False))),
        frame,
        map(str, range(100)),
        map(str, titles),
    )


@pytest.mark.parametrize("title", ["PatientID", "customerId", "entrezgene", "TID", "subject"])
def test_numbers_under_an_id_title_are_names(write, title):
    check(gh.read(write(f"{title},a\n7157,0.1\n672,0.3\n")), [[0.1], [0.3]], ["7157", "672"], "a")


@pytest.mark.parametrize("title", ["S", "acid", "fluid"])
def test_other_titles_head_data(write, title):
    assert gh.read(write(f"{title},I\n990,10\n980,15\n")).shape == (2, 2)


@pytest.mark.slow
def test_a_first_column_that_starts_empty_is_kept(write):
    assert gh.read(write("a,b\n" + ",2\n" * 30_000 + "1,2\n")).values[-1].tolist() == [1, 2]
    with pytest.raises(ValueError, match="line 30001 has a value in a first column"):
        gh.read(write(",2\n" * 30_000 + "1,2\n"))


@pytest.mark.parametrize("separator", " ,")
@pytest.mark.parametrize("names", [None, "abcd"])
def test_what_numpy_writes_comes_back(tmp_path, separator, names):
    X, header = np.tri(5, 4), separator.join(names) if names else "from my script"
    np.savetxt(tmp_path / "x.txt", X, "%d", separator, header=header)
    check(gh.read(tmp_path / "x.txt"), X, range(5), names or range(4))


def test_a_table_saved_as_dat_is_pointed_out(write):
    with pytest.warns(UserWarning, match='format="table"'):
        gh.read(write("1 0 1\n0 1 1\n", "b.dat"))


def test_options_settle_what_a_file_leaves_open(write):
    path = write("hour;a\n1;1,234\n2;5\n")
    with pytest.raises(ValueError, match="'1,234' may mark decimals or thousands"):
        gh.read(path)
    check(gh.read(path, decimal=",", row_names=True), [[1.234], [5]], "12", "a")
    check(gh.read(path, decimal="."), [[1, 1234], [2, 5]], range(2), ["hour", "a"])


@pytest.mark.parametrize(
    ("text", "warning", "shape"),
    [
        ("g,note,x\na,part 1 of 2,1\nb,tall,2\n", "set aside 1 column of text: 'note'", (2, 1)),
        (TABLE.replace("YAL2", "YAL1"), "repeats the row names 'YAL1'", (3, 3)),
        ("a,b\n1,2\n,\n3,4\n,\n", "skipped rows of empty cells from line 3", (2, 2)),
        ("lot,b\n17,0.5\n4,0.1\n", "if they are ids, use row_names=True", (2, 2)),
        (TABLE + "Total,7.5,1,1499\n", "kept the last row, 'Total'", (4, 3)),
        (
            TABLE.replace("\nYAL1", "\nclass,ill,well,ill\nYAL1"),
            "line 2 as a second header",
            (3, 3),
        ),
    ],
)
def test_oddities_get_a_warning(write, text, warning, shape):
    with pytest.warns(UserWarning, match=warning):
        assert gh.read(write(text)).shape == shape


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("gene,heat\n", "no column of numbers"),
        (TABLE.replace("0.125", "high"), "line 4, column 'cold', holds 'high'"),
        (TABLE.replace("0.5", "high"), "line 2, column 'heat', holds 'high'"),
        (TABLE.replace("1500", "1_500"), "holds '1_500'"),
        (TABLE + "YBR4,1,2,3\n" * 9000 + "YBR5,1,x,3\n", "line 9005, column 'cold'"),
        ("a;b\n" + "1;2\n" * 20_000 + "1;2,500\n", "line 20002.*decimal="),
        ("g;a;b\nx;3.100;52\ny;8;41.007\n", "may mark decimals or thousands"),
        ("x\n1\n2\n3\nfoo\n4\n5\n", "line 5, column 'x', holds 'foo'"),
        ("1.5,high,0.3\n1,2,0.1\n5,2,0.1\n", "line 1, column 2, holds 'high'"),
        (TABLE[:-4], "line 4 has 3 cells, but the table has 4"),
        (TABLE.replace("1500", "1500,1"), "line 3 has 5 cells"),
        (TABLE.replace("salt", "salt,acid"), "line 1 has 5 cells"),
        (TABLE.replace("YAL2", '"YAL2'), "quote"),
        (TABLE.encode("utf-16"), "not UTF-8 text; name its encoding"),
        (TABLE.encode("utf-16-le"), "not UTF-8 text; name its encoding"),
        (TABLE.replace("heat", "été").encode("cp1252"), 'encoding="cp1252"'),
        ("1 2 3\n4 5 6\n7 8\n", 'format="fimi"'),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_faulty_table_names_the_cause(write, text, message):
    with pytest.raises(ValueError, match=rf"cannot read '.*table\.csv': .*{message}"):
        gh.read(write(text))


def test_other_formats_are_refused_by_name(write):
    with pytest.raises(ValueError, match=r"counts\.xls': \.xls files are not supported"):
        gh.read(write(TABLE, "counts.xls"))
