"""From a packed table of genes in rows to the terms and labels of its co-clusters."""

import numpy as np
import pandas as pd
import pytest

from tests.support.commands import run

GENES = np.array([f"gene{at}" for at in range(600)])
SAMPLES = pd.Index([f"patient{at}" for at in range(40)], name="sample")
IS_ILL = np.arange(40) % 6 == 0


@pytest.fixture
def table(tmp_path):
    """The first 30 genes are high in the ill."""
    values = np.random.default_rng(0).normal(size=(600, 40))
    values[:30, IS_ILL] += 5
    pd.DataFrame(values, GENES, SAMPLES).to_csv(path := tmp_path / "genes.tsv.gz", sep="\t")
    return path


@pytest.fixture
def gene_sets(write):
    terms = (
        [f"T{at}", f"process number {at}", *genes] for at, genes in enumerate(GENES.reshape(20, 30))
    )
    return write("\n".join(map("\t".join, terms)), "sets.gmt")


@pytest.mark.slow
@pytest.mark.parametrize("command", ["itemsets", "overlap"])
def test_the_defaults_name_the_process_and_the_patients(command, table, gene_sets, tmp_path):
    labels = pd.DataFrame({"state": np.where(IS_ILL, "sick", "healthy")}, SAMPLES)
    labels[::-1].to_csv(sheet := tmp_path / "labels.tsv.gz", sep="\t")
    options = ["--gene-sets", gene_sets, "--annotations", sheet, "--out", tmp_path]
    result = run(command, table, "--transpose", *options)
    assert "40 samples × 600 features" in result.stderr
    assert "process number 0" in result.stdout
    assert "sick" in result.stdout
    for name, term in (("enrichment.tsv", "T0"), ("annotations.tsv", "sick")):
        best = pd.read_csv(tmp_path / name, sep="\t").nsmallest(1, "q_value").iloc[0]
        assert (best["term"], best["p_value"] < 1e-4, best["q_value"] < 0.05) == (term, True, True)


def test_the_nearest_trait_is_named_when_none_is_significant(table, tmp_path):
    pd.Series(["f", "f", "m", "m"] * 10, SAMPLES, name="sex").to_csv(sheet := tmp_path / "sex.csv")
    said = run("overlap", table, "--transpose", "--annotations", sheet).stderr
    assert "No trait is significant, allowing for 1 test. The nearest is sex" in said


@pytest.mark.slow
def test_the_page_of_a_large_grid_is_small(table, gene_sets, tmp_path):
    options = ["--gene-sets", gene_sets, "--out", tmp_path, "--transpose", "--n-init", 1]
    result = run("bregman", table, "-k", 10, "-l", 30, "--temperature", 0, *options)
    assert "Fitted 10 × 30 clusters" in result.stderr
    assert 10**5 < (tmp_path / "report.html").stat().st_size < 5 * 10**6
