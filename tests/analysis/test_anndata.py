"""Exports, labels of samples, stability and AnnData."""

import anndata
import dask.array as da
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from openpyxl.utils.escape import unescape
from scipy import sparse

import gingham as gh
from tests.support.commands import FIT, TABLE, run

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


def test_the_command_line_adds_a_workbook(write, tmp_path):
    run("itemsets", write(TABLE), *FIT, "--out", tmp_path, "--xlsx")
    names = openpyxl.load_workbook(tmp_path / "result.xlsx")["members"]["C"]
    assert [cell.value for cell in names] == ["name", "s1", "s2", "=SUM(1)", "-x"]


def test_notebooks_get_tables_of_escaped_names():
    result = gh.Biclusters([[1]], [[1] * 8 + [0] * 30], column_names=["<i>", *range(37)])
    terms = gh.enrich(result, {"<i>": ["<i>", *range(7)], "rest": range(37)})
    for shown in (result, terms, gh.closed_itemsets(gh.Matrix.from_transactions([["<i>"]]), 1)):
        html = shown._repr_html_()
        assert ("<table" in html, "&lt;i&gt;" in html, "<i>" in html) == (True, True, False)


SAMPLES = [f"{number:03}" for number in range(30)]
LABELS = ["AML"] * 10 + ["ALL"] * 20
PATIENTS = gh.Biclusters([np.arange(30) < 9], [[1]], row_names=SAMPLES)
LINES = [f"{sample},{label}" for sample, label in zip(SAMPLES, LABELS, strict=True)]


@pytest.mark.parametrize(
    "annotations",
    [
        LABELS,
        np.array(LABELS),
        dict(zip(SAMPLES, LABELS, strict=True)),
        pd.Series(LABELS, SAMPLES, dtype="category")[::-1],
        pd.DataFrame({"kind": LABELS}),
        pd.DataFrame({"kind": LABELS, "sample": SAMPLES})[::-1].reset_index(drop=True),
        pl.DataFrame({"sample": SAMPLES, "kind": LABELS}).reverse(),
        pl.Series(LABELS),
        pd.DataFrame({"sample": SAMPLES, "kind": LABELS}).to_csv(),
        "\n".join(["999,AML", *LINES]),
        "\n".join(["sample,kind", *LINES, "999,AML"]).replace(",", "\t"),
        "\r\n".join(["\ufeffMy patients,", "", "sample,kind", ",", *LINES]).replace(",", "; "),
        "\n".join(['"kind"', *('"{}" "{}"'.format(*line.split(",")) for line in LINES)]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_labels_of_samples_in_every_form(annotations, write):
    source = write(annotations) if isinstance(annotations, str) else annotations
    table = gh.enrich(PATIENTS, annotations=source).to_frame()
    assert table[["term", "overlap", "term_size"]].to_numpy().tolist() == [["AML", 9, 10]]


def test_several_annotations_are_named_and_measurements_set_aside():
    result = gh.Biclusters([np.arange(40) < 9], [[1]])
    table = pd.DataFrame({"kind": [*LABELS, *[None] * 10], "age": np.arange(40) / 3})
    with pytest.warns(UserWarning, match="'age', which are measurements"):
        found = gh.enrich(result, table)
    assert (found.best()["term"].tolist(), found.n_matched) == (["kind=AML"], 30)


def test_samples_that_share_a_name_count_one_by_one():
    result = gh.Biclusters(PATIENTS.rows, [[1]], row_names=["tumour"] * 10 + ["normal"] * 20)
    for annotations in (LABELS, {"Tumour": "AML", "normal": "ALL"}):
        assert gh.enrich(result, annotations=annotations).best()["members"][0] == ("tumour",) * 9


def test_bad_annotations_name_their_cause(write):
    for annotations, message in [
        (LABELS[1:], "29 annotations without names"),
        ({"x": "AML"}, "no name matches"),
        (write("sample,kind\nx,AML\n"), "no name matches"),
    ]:
        with pytest.raises(ValueError, match=message):
            gh.enrich(PATIENTS, annotations=annotations)


def test_a_co_cluster_of_golub_is_its_aml_patients(data, tmp_path):
    folder = data / "expression"
    options = ["--transpose", "--annotations", folder / "golub.labels.tsv.gz", "--out", tmp_path]
    assert "AML" in run("bregman", folder / "golub.tsv.gz", "-k", 3, "-l", 4, *options).stdout
    table = pd.read_csv(tmp_path / "annotations.tsv", sep="\t")
    assert table["q_value"][table["term"] == "AML"].min() < 1e-4


X, TRUTH = gh.datasets.make_overlapping_blocks((80, 60), 2, block_shape=(20, 15), random_state=0)
ESTIMATORS = [
    gh.OverlappingCoclustering(random_state=0),
    gh.ItemsetBiclustering(normalize=None, threshold=4, min_support=18, n_clusters=2),
    gh.BregmanCoclustering(3, 3, random_state=0),
    gh.FeaturePartitionMixture(covariance_type="pooled", random_state=0),
]


@pytest.mark.parametrize("estimator", ESTIMATORS[:2], ids=lambda each: type(each).__name__)
def test_planted_blocks_are_stable(estimator):
    table = gh.stability(estimator, X, n_refits=5, random_state=0)
    assert (len(table), hasattr(estimator, "result_")) == (2, False)
    assert (table["mean"] > 0.75).all()
    pd.testing.assert_frame_equal(table, gh.stability(estimator, X, n_refits=5, random_state=0))


def test_a_grid_on_noise_is_not_stable():
    noise = np.random.default_rng(0).normal(size=(80, 60))
    model = gh.BregmanCoclustering(3, 3, temperature=0, random_state=0).fit(noise)
    assert (gh.stability(model, noise, random_state=0)["mean"] < 0.5).all()
    assert gh.stability(gh.OverlappingCoclustering(random_state=0), noise).shape == (0, 3)
    with pytest.raises(ValueError, match="another matrix"):
        gh.stability(model, noise[::-1])
    model.set_params(init=(model.row_labels_, model.column_labels_))
    assert len(gh.stability(model, noise, n_refits=1)) == 9


def cells_and_genes(values):
    adata = anndata.AnnData(values)
    adata.var["wanted"] = np.arange(adata.n_vars) % 7 > 0
    return adata


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: type(each).__name__)
def test_annotations_of_every_method_survive_h5ad(estimator, tmp_path):
    adata = cells_and_genes(np.zeros_like(X))
    adata.layers["signal"], wanted = X, adata.var["wanted"].to_numpy()
    assert gh.annotate(adata, estimator, layer="signal", mask_var="wanted", key_added="bc") is None
    adata.write_h5ad(tmp_path / "a.h5ad")
    saved = anndata.read_h5ad(tmp_path / "a.h5ad")
    expected = type(estimator)(**estimator.get_params()).fit(X[:, wanted])
    assert len(expected.rows_) > 0
    assert np.array_equal(saved.obsm["bc"].T, expected.rows_)
    assert np.array_equal(saved.varm["bc"][wanted].T, expected.columns_)
    assert not saved.varm["bc"][~wanted].any()
    assert saved.uns["bc"]["method"] == type(estimator).__name__
    assert saved.uns["bc"]["params"]["layer"] == "signal"


def test_a_copy_leaves_lazy_arrays_lazy_and_a_backed_file_open(tmp_path):
    X = np.random.default_rng(0).poisson(2, (30, 12)).astype(float)
    model = gh.BregmanCoclustering(2, 2, init="random", random_state=0)
    lazy = anndata.AnnData(da.from_array(X, (10, 12)), layers={"counts": da.from_array(X)})
    copied = gh.annotate(lazy, model, copy=True)
    assert (type(copied.X), type(copied.layers["counts"])) == (da.Array, da.Array)

    adata = anndata.AnnData(X, layers={"twice": 2 * X}, uns={"notes": {"by": "lab"}})
    adata.raw = adata.copy()
    adata.write_h5ad(tmp_path / "a.h5ad")
    backed = anndata.read_h5ad(tmp_path / "a.h5ad", backed="r")
    copied = gh.annotate(backed, model, copy=True)
    assert (backed.file.is_open, "gingham" in backed.obsm) == (True, False)
    backed.file.close()
    assert (copied.obsm["gingham"].shape, copied.uns["notes"]) == ((30, 4), {"by": "lab"})
    assert np.array_equal([copied.X, copied.raw.X, copied.layers["twice"] / 2], [X] * 3)


def test_a_copy_is_annotated_even_if_nothing_is_found(tmp_path):
    adata = cells_and_genes(sparse.csr_matrix(np.random.default_rng(0).poisson(1.0, (30, 20))))
    copy = gh.annotate(
        adata, gh.OverlappingCoclustering(divergence="kl", random_state=0), copy=True
    )
    copy.write_h5ad(tmp_path / "a.h5ad")
    assert (copy.obsm["gingham"].shape, list(adata.obsm), dict(adata.uns)) == ((30, 0), [], {})


@pytest.mark.parametrize(
    "options",
    [{"layer": "raw"}, {"mask_var": "absent"}, {"mask_var": [0, 1]}, {"key_added": "a/b"}],
)
def test_annotate_names_a_bad_argument(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        gh.annotate(cells_and_genes(X), **options)
