"""Enrichment of co-clusters' samples for labels."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gingham as gh
from tests.support.commands import run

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


@pytest.mark.slow
def test_a_co_cluster_of_golub_is_its_aml_patients(data, tmp_path):
    folder = data / "expression"
    options = ["--transpose", "--annotations", folder / "golub.labels.tsv.gz", "--out", tmp_path]
    assert "AML" in run("bregman", folder / "golub.tsv.gz", "-k", 3, "-l", 4, *options).stdout
    table = pd.read_csv(tmp_path / "annotations.tsv", sep="\t")
    assert table["q_value"][table["term"] == "AML"].min() < 1e-4
