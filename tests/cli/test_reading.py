"""The options with which every command reads its file."""

import json

import click
import numpy as np
import pytest
from scipy import sparse

import gingham as gh
from gingham._cli.reading import read_file, reading_options
from tests.support.commands import run

GCT = "#1.2\n3\t2\nName\tDescription\ts1\ts2\na\t\t1\t0\nb\t\t3\t8\nc\t\t4\t8\n"


def run_well(*words):
    result = run(*words)
    assert result.exit_code == 0, result.output
    return result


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


def test_genes_in_rows_become_the_features(write):
    path = write(GCT, "a.gct")
    assert gh.read(path).shape == (3, 2)
    said = run_well("bregman", path, "-k", 1, "-l", 1).stderr
    assert "Transposed the file, since GCT files keep genes in rows" in said
    assert "Read 2 samples × 3 features" in said
    assert run_well("info", path, "--transpose").stderr == "Read 2 samples × 3 features\n"
    assert run_well("info", path, "--no-transpose").stderr == "Read 3 samples × 2 features\n"


def test_info_counts_the_zeros_of_a_sparse_matrix(tmp_path):
    sparse.save_npz(tmp_path / "a.npz", sparse.csr_array([[2, 0, np.nan], [0, 8, 0]]))
    assert run_well("info", tmp_path / "a.npz").stdout.splitlines()[-2:] == [
        "values    from 0 to 8, mean 2; sparse, with 3 zeros (50.00% of the cells)",
        "missing   1 cell",
    ]
