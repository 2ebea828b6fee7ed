"""What OverlappingCoclustering finds, with no options, in public data."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gingham as gh
from tests.support.known_groups import correlations, read_studies, read_table
from tests.support.yeast import read_yeast, score_biclusters

pytestmark = pytest.mark.slow


def fit(X, seed=0, covariates=None):
    return gh.OverlappingCoclustering(random_state=seed).fit(X, covariates=covariates)


def matches(model, is_member):
    return correlations(np.array([is_member]), model.rows_)[0]


def read_cells(data, name):
    stem = data / "real" / "cells" / name
    genes = np.loadtxt(f"{stem}.genes.txt.gz", dtype=str)
    X = gh.Matrix(sparse.load_npz(f"{stem}.npz"), column_names=genes)
    return X, pd.read_csv(f"{stem}.labels.tsv.gz", sep="\t")


def strongest(found):
    return set(np.array(found.column_names)[np.argsort(-found.column_strengths)[:20]])


@pytest.mark.parametrize(
    ("kind", "least"), [("regulons", 0.3), ("tumours", 0.62), ("cells", 0.83), ("documents", 0.65)]
)
def test_known_groups(data, kind, least):
    scores = [study.score(study.sets_of(fit(study.X))) for study in read_studies(data, kind)]
    assert np.mean(scores) >= least


@pytest.mark.parametrize(
    ("name", "share", "n_terms"), [("gasch", 0.8, 22), ("cellcycle", 0.55, 12)]
)
def test_yeast_gives_many_processes(data, name, share, n_terms):
    score = score_biclusters(fit(read_yeast(data, name)).result_, data)
    assert score.share_enriched >= share
    assert score.n_distinct_terms >= n_terms


def test_two_seeds_agree_on_the_first_modules(data):
    studies = [*read_studies(data, "regulons")]
    assert studies
    for study in studies:
        first, second = (fit(study.X, seed).columns_.astype(int) for seed in (0, 1))
        for one, other in ((first[:20], second), (second[:20], first)):
            shared = one @ other.T
            jaccard = shared / (one.sum(axis=1)[:, None] + other.sum(axis=1) - shared)
            assert np.median(jaccard.max(axis=1)) >= 0.9


def test_blood_cells_have_their_markers(data):
    X, labels = read_cells(data, "pbmc3k")
    model = fit(X)
    for kind, marker in {"B": "CD79A", "NK": "GNLY", "Platelet": "PPBP"}.items():
        at = int(matches(model, labels["cell_type"] == kind).argmax())
        assert marker in strongest(model.result_[at])


def test_the_interferon_response_crosses_the_cell_types(data):
    X, labels = read_cells(data, "kang_ifnb")
    model = fit(X)
    with_condition = matches(model, labels["condition"] == "STIM")
    assert with_condition.max() > 0.9
    assert "ISG15" in strongest(model.result_[int(with_condition.argmax())])


@pytest.mark.parametrize(
    ("name", "trait", "level", "donor", "n_first"),
    [
        ("airway", "dex", "treated", None, 5),
        ("airway", "dex", "treated", "cell_line", 1),
        ("pasilla", "condition", "treated", None, 5),
        ("chiaretti-2004-ALL", "class", "T", None, 5),
    ],
)
def test_a_studys_design_is_among_the_first(data, name, trait, level, donor, n_first):
    folder = data / "real" / "designs"
    X, labels = gh.read(folder / f"{name}.tsv.gz"), read_table(folder / f"{name}.labels.tsv.gz")
    model = fit(X, covariates=labels.get(donor))
    assert matches(model, labels[trait] == level)[:n_first].max() > 0.95


def test_shuffled_baskets_have_none(data):
    baskets = gh.read(data / "formats" / "groceries_basket.csv", format="basket").values.toarray()
    assert fit(np.random.default_rng(0).permuted(baskets, axis=0)).n_clusters_ == 0
