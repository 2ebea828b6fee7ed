"""xlsx, h5ad, 10x, Parquet, npy and npz."""

import datetime
import gzip
import subprocess
import sys
import warnings
import zipfile
from decimal import Decimal

import anndata
import h5py
import hdf5plugin
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import io, sparse

import gingham as gh
from tests.support.tables import assert_matrix

COUNTS = np.array([[1, 0, 2], [0, 3, 0]])
GENES, SYMBOLS, CELLS = ["E1", "E2"], ["TP53", "NA"], ["AA-1", "AC-1", "AG-1"]
SHEET = [["gene", "heat", "cold"], ["007", 1.234, None], ["NA", -2, True]]
HUGE = 1_000_000


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def edit_sheet(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert old in parts["xl/worksheets/sheet2.xml"]
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content.replace(old, new) if "sheet2" in name else content)


def save_h5ad(path, X=COUNTS, **parts):
    obs, var = pd.DataFrame(index=GENES), pd.DataFrame(index=CELLS)
    anndata.AnnData(X, obs, var, **parts).write_h5ad(path)
    return path


def save_10x_h5(path, *, is_old=False):
    counts = sparse.csc_array(COUNTS)
    parts = {"data": counts.data, "shape": counts.shape, "barcodes": np.bytes_(CELLS)}
    parts |= {"indices": counts.indices.astype("i8"), "indptr": counts.indptr.astype("i8")}
    names = ("genes", "gene_names") if is_old else ("features/id", "features/name")
    parts |= dict(zip(names, map(np.bytes_, (GENES, SYMBOLS)), strict=True))
    if not is_old:
        parts["features/feature_type"] = np.bytes_(["Gene Expression"] * 2)
    with h5py.File(path, "w") as file:
        for name, array in parts.items():
            file[f"{'hg19' if is_old else 'matrix'}/{name}"] = array
    return path


def save_10x_folder(folder, prefix="", genes="genes.tsv"):
    io.mmwrite(folder / f"{prefix}matrix.mtx", sparse.coo_array(COUNTS))
    (folder / f"{prefix}barcodes.tsv.gz").write_bytes(gzip.compress("\n".join(CELLS).encode()))
    (folder / f"{prefix}{genes}").write_text("E1\tTP53\nE2\tNA\n")
    return folder


@pytest.mark.parametrize(
    "rows",
    [
        SHEET,
        [["Stress, day 3"], [], *([None, *row] for row in SHEET)],
        [*SHEET[:2], [], ["NA", "-2,0", "TRUE"]],
    ],
)
def test_a_sheet_follows_the_rules_for_tables(tmp_path, rows):
    matrix = gh.read(save_workbook(tmp_path / "a.xlsx", data=rows))
    assert_matrix(matrix, [[1.234, np.nan], [-2, 1]], ["007", "NA"], ["heat", "cold"])


def test_choosing_a_sheet(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", one=SHEET, two=[["id", "x"], ["a", 5]])
    assert_matrix(gh.read(path, sheet="two"), [[5]], "a", "x")
    with pytest.warns(UserWarning, match="first of 2 sheets, 'one', 'two'"):
        assert gh.read(path).shape == (2, 2)
    with pytest.raises(ValueError, match="no sheet 'three'; its sheets are"):
        gh.read(path, sheet="three")


def test_a_date_is_no_number(tmp_path):
    day = datetime.date(2024, 9, 2)
    path = save_workbook(tmp_path / "a.xlsx", data=[*SHEET, [day, 1, 2], ["g", day, 2]])
    with pytest.raises(ValueError, match="line 5, column 'heat', holds '2024-09-02'"):
        gh.read(path)


def test_a_formula_gives_its_saved_result(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", data=[*SHEET, ["g", 1, "=B4+1"]])
    with pytest.raises(ValueError, match="cell C4 has a formula but no result"):
        gh.read(path)
    edit_sheet(path, b"<f>B4+1</f>", b"<f>B4+1</f><v>2</v>")
    assert gh.read(path).values[-1].tolist() == [1, 2]


def test_a_zero_that_awaits_calculation_is_no_result(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", data=[*SHEET, ["g", 1, "=B4+1"]])
    edit_sheet(path, b"<f>B4+1</f>", b"<f>B4+1</f><v>0</v>")
    with pytest.raises(ValueError, match="cell C4 has a formula but no result"):
        gh.read(path)


def test_an_error_of_excel_is_a_missing_cell(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", data=[*SHEET, ["a,b", "#DIV/0!", 0.5]])
    assert np.array_equal(gh.read(path).values[-1], [np.nan, 0.5], equal_nan=True)


def test_the_size_that_a_sheet_declares_is_not_trusted(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", data=SHEET)
    edit_sheet(path, b'ref="A1:C3"', b'ref="A1:XFD1048576"')
    assert gh.read(path).shape == (2, 2)
    edit_sheet(path, b'<row r="3"', b'<row r="5000"')
    edit_sheet(path, b'r="C3"', b'r="XFD5000"')
    with pytest.raises(gh.LimitError, match="declares 81,920,000 values"):
        gh.read(path)


@pytest.mark.parametrize("layout", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_h5ad_files(tmp_path, layout):
    matrix = gh.read(save_h5ad(tmp_path / "a.h5ad", layout(COUNTS)))
    assert_matrix(matrix, COUNTS, GENES, CELLS)
    assert sparse.issparse(matrix.values) == (layout is not np.array)


@pytest.mark.parametrize("layout", [np.array, sparse.csr_matrix])
def test_anndata_in_zarr(tmp_path, layout):
    adata = anndata.read_h5ad(save_h5ad(tmp_path / "a.h5ad", layout(COUNTS)))
    adata.layers["twice"] = 2 * adata.X
    with warnings.catch_warnings(action="ignore"):
        adata.write_zarr(tmp_path / "cells")
    (tmp_path / "cells" / "layers" / ".DS_Store").touch()
    assert_matrix(gh.read(tmp_path / "cells"), COUNTS, GENES, CELLS)
    assert_matrix(gh.read(tmp_path / "cells", layer="twice"), 2 * COUNTS, GENES, CELLS)


@pytest.mark.slow
def test_h5ad_compressed_by_a_plugin_needs_no_import_by_the_user(tmp_path):
    with h5py.File(save_h5ad(tmp_path / "a.h5ad"), "r+") as file:
        del file["X"]
        file.create_dataset("X", data=COUNTS, **hdf5plugin.Zstd())
    script = "import gingham; print(gingham.read('a.h5ad').values.tolist())"
    shown = subprocess.check_output([sys.executable, "-W", "ignore", "-c", script], cwd=tmp_path)
    assert shown.decode().strip() == str(COUNTS.tolist())


@pytest.mark.parametrize(("group", "title"), [("observation", "BIOM"), ("row_attrs", "loom")])
def test_other_hdf5_formats_are_named(tmp_path, group, title):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_group(group)
    with pytest.raises(ValueError, match=f"{title} files are not supported"):
        gh.read(tmp_path / "a.h5")


def test_h5ad_files_from_before_anndata_0_7(tmp_path):
    counts = sparse.csr_array(COUNTS)
    with h5py.File(tmp_path / "a.h5ad", "w") as file:
        file["X"] = 2 * COUNTS
        for key, names in (("obs", GENES), ("var", CELLS), ("raw.var", "abc")):
            file[key] = np.array([(name, 0) for name in names], [("index", "S4"), ("n", "i4")])
        for part in ("data", "indices", "indptr"):
            file[f"raw.X/{part}"] = getattr(counts, part)
        file["raw.X"].attrs.update(h5sparse_format="csr", h5sparse_shape=counts.shape)
    assert_matrix(gh.read(tmp_path / "a.h5ad"), 2 * COUNTS, GENES, CELLS)
    assert_matrix(gh.read(tmp_path / "a.h5ad", layer="raw"), COUNTS, GENES, "abc")


def test_h5ad_layers(tmp_path):
    raw = {"X": COUNTS[:, :1], "var": pd.DataFrame(index=["only"])}
    path = save_h5ad(tmp_path / "a.h5ad", None, layers={"counts": 2 * COUNTS}, raw=raw)
    assert_matrix(gh.read(path, layer="counts"), 2 * COUNTS, GENES, CELLS)
    assert_matrix(gh.read(path, layer="raw"), COUNTS[:, :1], GENES, ["only"])
    for layer in (None, "spliced"):
        with pytest.raises(ValueError, match="its layers are 'raw', 'counts'"):
            gh.read(path, layer=layer)
    with pytest.raises(ValueError, match="valid AnnData, but holds no values"):
        gh.read(save_h5ad(path, None))


@pytest.mark.parametrize(
    "save",
    [
        save_10x_folder,
        lambda folder: save_10x_folder(folder, "GSM1_", "features.tsv"),
        lambda folder: (save_10x_folder(folder, "GSM1_") / "GSM1_matrix.mtx").rename(
            folder / "GSM1_count_matrix.mtx"
        ),
        lambda folder: save_10x_h5(folder / "a.h5"),
        lambda folder: save_10x_h5(folder / "a.h5", is_old=True),
    ],
)
def test_10x_data(tmp_path, save):
    path = save(tmp_path)
    assert_matrix(gh.read(path), COUNTS, GENES, CELLS)
    assert_matrix(gh.read(path, transpose=True, gene_symbols=True), COUNTS.T, CELLS, SYMBOLS)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("features.tsv", "E1\tTP53\tGene Expression\r\nE2\tNA\tGene Expression\r\n\r\n"),
        ("genes.tsv", '"E1"\t"TP53"\n"E2"\t"NA"\n'),
        ("genes.tsv", '"1" "E1" "TP53"\n"2" "E2" "NA"\n'),
        ("genes.csv", "E1,TP53\nE2,NA\n"),
        ("Genes.TSV", "E1\tTP53\tchr17\nE2\tNA\tchr1\n"),
    ],
)
def test_10x_genes_as_other_programs_save_them(tmp_path, write, name, text):
    save_10x_folder(tmp_path, genes=name)
    write(text, name)
    for hidden in ("._matrix.mtx", "._genes.tsv"):
        write(b"\0\5\x16\7", hidden)
    assert_matrix(gh.read(tmp_path, gene_symbols=True), COUNTS, SYMBOLS, CELLS)


def test_10x_names_may_have_a_header(tmp_path, write):
    save_10x_folder(tmp_path)
    write("id\tsymbol\nE1\tTP53\nE2\tNA\n", "genes.tsv")
    with pytest.warns(UserWarning, match="first line of 'genes.tsv' as a header"):
        assert_matrix(gh.read(tmp_path), COUNTS, GENES, CELLS)


def test_cell_rangers_whole_output_gives_the_filtered_cells(tmp_path):
    (folder := tmp_path / "outs" / "filtered_feature_bc_matrix").mkdir(parents=True)
    save_10x_folder(folder)
    assert_matrix(gh.read(tmp_path), COUNTS, GENES, CELLS)


def test_of_mixed_features_the_genes_are_kept(tmp_path, write):
    save_10x_folder(tmp_path)
    write("E1\tTP53\tGene Expression\nE2\tCD3\tAntibody Capture\n", "genes.tsv")
    with h5py.File(save_10x_h5(tmp_path / "a.h5"), "r+") as file:
        file["matrix/features/feature_type"][1] = b"Peaks"
    for path, other in ((tmp_path, "Antibody Capture"), (tmp_path / "a.h5", "Peaks")):
        with pytest.warns(UserWarning, match=f"set aside 1 feature of the types '{other}'"):
            assert_matrix(gh.read(path), COUNTS[:1], GENES[:1], CELLS)
        assert_matrix(gh.read(path, feature_type=other.lower()), COUNTS[1:], GENES[1:], CELLS)
        assert_matrix(gh.read(path, feature_type="all"), COUNTS, GENES, CELLS)
        with pytest.raises(ValueError, match="no features of the type 'Custom'"):
            gh.read(path, feature_type="Custom")


def test_a_10x_file_without_ids_is_named_by_its_symbols(tmp_path):
    with h5py.File(save_10x_h5(tmp_path / "a.h5"), "r+") as file:
        del file["matrix/features/id"]
    assert_matrix(gh.read(tmp_path / "a.h5"), COUNTS, SYMBOLS, CELLS)


def test_two_genomes_are_stacked(tmp_path):
    with h5py.File(save_10x_h5(tmp_path / "a.h5", is_old=True), "r+") as file:
        file.copy("hg19", "mm10")
        file["mm10/genes"][:] = [b"M1", b"M2"]
        file["mm10/barcodes"][:] = np.bytes_(CELLS[::-1])
    assert_matrix(
        gh.read(tmp_path / "a.h5"), [*COUNTS, *COUNTS[:, ::-1]], [*GENES, "M1", "M2"], CELLS
    )


def test_faulty_10x_folders(tmp_path):
    with pytest.raises(ValueError, match=r"without the matrix\.mtx"):
        gh.read(tmp_path)
    save_10x_folder(save_10x_folder(tmp_path, "a_"), "b_")
    with pytest.raises(ValueError, match="name one of them"):
        gh.read(tmp_path)
    genes, matrix = tmp_path / "a_genes.tsv", tmp_path / "a_matrix.mtx"
    assert_matrix(gh.read(matrix), COUNTS, GENES, CELLS)
    genes.write_text("E1\tTP53\n")
    with pytest.raises(ValueError, match=r"a_genes\.tsv': it has 1 name, but the matrix has 2"):
        gh.read(matrix, "10x")
    genes.unlink()
    with pytest.raises(ValueError, match=r"no a_features\.tsv beside it"):
        gh.read(matrix, "10x")


@pytest.mark.parametrize(
    ("save", "name", "dataset", "shape"),
    [
        (save_h5ad, "a.h5ad", "X", (HUGE, HUGE)),
        (save_h5ad, "a.h5ad", "obs/_index", (HUGE**2,)),
        (save_10x_h5, "a.h5", "matrix/data", (HUGE**2,)),
    ],
)
def test_an_hdf5_dataset_that_stores_nothing_is_refused(tmp_path, save, name, dataset, shape):
    with h5py.File(save(tmp_path / name), "r+") as file:
        del file[dataset]
        file.create_dataset(dataset, shape, "f4", chunks=True)
    with pytest.raises(gh.LimitError, match="declares 1,000,000,000,000 values"):
        gh.read(tmp_path / name)


def test_parquet_files(tmp_path):
    path, frame = tmp_path / "a.parquet", pd.DataFrame(COUNTS, index=["007", "NA"], columns=CELLS)
    for saved in (frame, frame.reset_index()):
        saved.to_parquet(path)
        assert_matrix(gh.read(path), COUNTS, frame.index, CELLS)
    mixed = {"id": [7, 9], "note": ["a", "b"], "x": [Decimal("1.5"), None], "y": [None, True]}
    pd.DataFrame(mixed).assign(tags=[[1, 2], []]).to_parquet(path)
    with pytest.warns(UserWarning, match="2 columns of text: 'note', 'tags'"):
        assert_matrix(gh.read(path), [[1.5, np.nan], [np.nan, 1]], [7, 9], "xy")
    with pytest.warns(UserWarning, match="'note'"):
        assert gh.read(path, row_names=False).shape == (2, 3)


def test_an_index_left_by_filtering_is_neither_names_nor_data(tmp_path):
    frame = pd.DataFrame({"gene": [*"abcd"], "x": [1.5, 2, 3, 4]})
    frame.iloc[[0, 1, 3]].to_parquet(tmp_path / "a.parquet")
    assert_matrix(gh.read(tmp_path / "a.parquet"), [[1.5], [2], [4]], "abd", "x")
    frame.set_index("gene").to_parquet(tmp_path / "a.parquet")
    assert_matrix(gh.read(tmp_path / "a.parquet", row_names=True), frame[["x"]], "abcd", "x")


def test_a_parquet_folder_is_read_in_the_order_of_its_parts(tmp_path):
    for at in range(11):
        pd.DataFrame({"x": [at / 2]}, [f"g{at}"]).to_parquet(tmp_path / f"part.{at}.parquet")
    for other in ("_SUCCESS", "._part.0.parquet"):
        (tmp_path / other).touch()
    assert_matrix(
        gh.read(tmp_path), np.arange(11)[:, None] / 2, (f"g{at}" for at in range(11)), "x"
    )
    pd.DataFrame({"y": [1]}).to_parquet(tmp_path / "other.parquet")
    with pytest.raises(ValueError, match="different columns"):
        gh.read(tmp_path)


def test_npy_files(tmp_path):
    np.save(tmp_path / "a.npy", np.asfortranarray(COUNTS, ">f4"))
    assert_matrix(gh.read(tmp_path / "a.npy"), COUNTS, range(2), range(3))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia"])
def test_npz_files(tmp_path, layout):
    sparse.save_npz(tmp_path / "a.npz", sparse.coo_array(COUNTS).asformat(layout))
    assert_matrix(gh.read(tmp_path / "a.npz"), COUNTS, range(2), range(3))


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[{}]]), "pickled objects"),
        (np.arange(3), r"shape \(3,\), not a matrix"),
        (np.array([["a"]]), "not real numbers"),
        (np.empty((0, 3)), "holds no values"),
    ],
)
def test_arrays_that_are_no_matrix(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(ValueError, match=message):
        gh.read(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"data": np.array([{}])}, ValueError, "pickled objects"),
        ({"indices": [7]}, ValueError, "sparse matrix is corrupt"),
        ({"indptr": [0, 9, 0]}, ValueError, "corrupt"),
        ({"shape": [2, HUGE**2]}, gh.LimitError, "20,000,000 rows or columns"),
    ],
)
def test_faulty_npz_files(tmp_path, change, error, message):
    parts = {"format": "csr", "shape": [2, 2], "data": [1], "indices": [0], "indptr": [0, 1, 1]}
    np.savez(tmp_path / "a.npz", **parts | change)
    with pytest.raises(error, match=message):
        gh.read(tmp_path / "a.npz")


def test_an_npy_header_cannot_claim_memory(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (HUGE, HUGE)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(gh.LimitError, match=r"a\.npy': it declares"):
        gh.read(tmp_path / "a.npy")


SAVERS = {
    "a.xlsx": lambda path: save_workbook(path, data=SHEET),
    "a.h5ad": save_h5ad,
    "a.h5": save_10x_h5,
    "a.parquet": pd.DataFrame(COUNTS, columns=CELLS).to_parquet,
    "a.npy": lambda path: np.save(path, COUNTS),
    "a.npz": lambda path: sparse.save_npz(path, sparse.csr_array(COUNTS)),
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_damaged_file_is_one_line_that_names_it(tmp_path, write, name):
    with pytest.raises(FileNotFoundError):
        gh.read(tmp_path / name)
    SAVERS[name](tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    for damaged in (b"", b"a,b\n1,2\n", whole[: len(whole) // 2], whole[:-9]):
        with pytest.raises(ValueError, match=rf"^cannot read '.*{name}': .*\Z"):
            gh.read(write(damaged, name))


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [
        ("a.xlsx", "openpyxl", "excel"),
        ("a.h5", "h5py", "anndata"),
        ("a.parquet", "pyarrow.parquet", "parquet"),
    ],
)
def test_a_missing_library_names_its_extra(write, monkeypatch, name, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf"gingham\[{extra}\]"):
        gh.read(write("", name))
