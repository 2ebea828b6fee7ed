import json

import click
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse

import gingham as gh
from gingham._cli import main
from gingham._cli.reading import read_file, reading_options

GCT = "#1.2\n3\t2\nName\tDescription\ts1\ts2\na\t\t1\t0\nb\t\t3\t8\nc\t\t4\t8\n"


@pytest.fixture
def counts():
    rng = np.random.default_rng(0)
    cells = rng.poisson(rng.gamma(1, 2, 12), (20, 12)).astype(float)
    cells[rng.random(cells.shape) < 0.1] = np.nan
    return pd.DataFrame(cells).add_prefix("cell", axis=0).add_prefix("gene", axis=1)


def run(*words):
    result = CliRunner().invoke(main, [*map(str, words)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize("size", [1e4, "median"])
def test_the_steps_agree_with_pandas(counts, layout, size):
    totals = counts.sum(axis=1)
    logs = np.log2(1 + counts.div(totals, axis=0) * (totals.median() if size == "median" else size))
    expected = logs.loc[:, logs.var(ddof=0).rank(ascending=False) <= 5]

    given = gh.Matrix(layout(counts), counts.index, counts.columns)
    matrix = gh.preprocess(given, library_size=size, log=True, most_variable=5)
    assert sparse.issparse(matrix.values) == (layout is not np.array)
    assert matrix.row_names.equals(counts.index)
    assert matrix.column_names.equals(expected.columns)
    np.testing.assert_allclose(sparse.csr_array(matrix.values).toarray(), expected)
    np.testing.assert_array_equal(sparse.csr_array(given.values).toarray(), counts)


def test_standardising(counts):
    counts = counts.loc[:, counts.std() > 0]
    expected = ((counts - counts.mean()) / counts.std(ddof=0)).assign(flat=0.0, unknown=np.nan)
    counts = counts.assign(flat=0.1, unknown=np.nan)
    pd.testing.assert_frame_equal(gh.preprocess(counts, standardize=True).to_frame(), expected)
    with pytest.warns(UserWarning, match="made the sparse matrix dense"):
        values = gh.preprocess(sparse.csr_array(counts), standardize=True).values
    np.testing.assert_allclose(values, expected, atol=1e-12)
    with pytest.raises(gh.LimitError, match="most_variable"):
        gh.preprocess(sparse.eye_array(20_000), standardize=True)


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_ties_go_to_the_earlier_feature_and_unknown_ones_come_last(layout):
    X = layout(np.column_stack([np.full(7, np.nan), np.ones(7), 0.3 * np.eye(7)]))
    kept = [gh.preprocess(X, most_variable=n).column_names.tolist() for n in (2, 8, 99)]
    assert kept == [[2, 3], [*range(1, 9)], [*range(9)]]


def test_a_sample_without_counts_stays_zero():
    with pytest.warns(UserWarning, match="left 1 sample without counts unscaled: 1"):
        matrix = gh.preprocess([[1, 1], [0, 0], [6, 0]], library_size="median")
    assert matrix.values.tolist() == [[2, 2], [0, 0], [4, 0]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"log": True}, "row 0, column 1 is -0.5, but log=True is for counts"),
        ({"library_size": 10}, "row 0, column 1 is -0.5, but library_size"),
        ({"library_size": 0}, "library_size must be"),
        ({"library_size": True}, "library_size must be a number"),
        ({"library_size": "mean"}, "library_size must be one of 'median'"),
        ({"most_variable": 0}, "most_variable must be at least 1"),
        ({"log": 2}, "log must be True or False"),
    ],
)
def test_bad_input_names_the_cause(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        gh.preprocess([[1, -0.5]], **options)


@pytest.mark.parametrize(
    ("flags", "given"),
    [
        ("--no-transpose", {"transpose": False}),
        (
            "--transpose --library-size 1e4 --log --most-variable 2 --standardize",
            {"transpose": True, "library_size": 1e4, "log": True, "most_variable": 2}
            | {"standardize": True},
        ),
    ],
)
def test_a_record_of_the_flags_reads_the_same_matrix(write, flags, given):
    path, command = write(GCT, "a.gct"), click.command()(reading_options(lambda **options: options))
    options = command.main([str(path), *flags.split()], standalone_mode=False)
    source = read_file(options)
    assert (options, source.record) == ({}, {"file": "a.gct", **given})

    steps = {name: value for name, value in given.items() if name != "transpose"}
    expected = gh.preprocess(gh.read(path, transpose=given["transpose"]), **steps).to_frame()
    again = read_file(json.loads(json.dumps(source.record)) | {"file": path})
    assert source.matrix.to_frame().equals(expected)
    assert again.matrix.to_frame().equals(expected)


def test_no_command_has_two_parameters_of_one_name():
    for command in main.commands.values():
        assert len({option.name for option in command.params}) == len(command.params)


def test_genes_in_rows_become_the_features(write):
    path = write(GCT, "a.gct")
    assert gh.read(path).shape == (3, 2)
    said = run("bregman", path, "-k", 1, "-l", 1).stderr
    assert "Transposed the file, since GCT files keep genes in rows" in said
    assert "Read 2 samples × 3 features" in said
    assert run("info", path, "--transpose").stderr == "Read 2 samples × 3 features\n"
    assert run("info", path, "--no-transpose").stderr == "Read 3 samples × 2 features\n"


def test_info_counts_the_zeros_of_a_sparse_matrix(tmp_path):
    sparse.save_npz(tmp_path / "a.npz", sparse.csr_array([[2, 0, np.nan], [0, 8, 0]]))
    assert run("info", tmp_path / "a.npz").stdout.splitlines()[-2:] == [
        "values    from 0 to 8, mean 2; sparse, with 3 zeros (50.00% of the cells)",
        "missing   1 cell",
    ]
