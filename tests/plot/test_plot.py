import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import sparse

import gingham as gh
from gingham._results.biclusters import record_of
from gingham.plot._scaled import ScaledMatrix
from tests.support.strategies import seeds

X, TRUTH = gh.datasets.make_overlapping_blocks(random_state=0)
WITH_CELLS = [gh.plot.heatmap, gh.plot.bicluster, gh.plot.profiles]
WITHOUT_CELLS = [gh.plot.memberships, gh.plot.overlaps, gh.plot.traces]


def drawn(ax):
    """Drawing is where matplotlib parses text and lays it out."""
    ax.figure.savefig(io.BytesIO(), dpi=30)
    return ax


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_each_block_of_a_chain_is_one_outline_about_its_own_cells():
    ax = drawn(gh.plot.heatmap(TRUTH, X))
    (image,) = ax.images
    cells, (_, width, height, _) = image.get_array(), image.get_extent()
    assert cells.shape == (height, width)
    assert texts(ax.texts) == list("01234")
    assert len(ax.collections) == 5
    for outline in ax.collections:
        (path,) = outline.get_paths()
        (left, upper), (right, lower) = path.get_extents().get_points().astype(int)
        assert (lower - upper, right - left) == (20, 100)
        assert (
            cells[upper:lower, left:right].mean()
            > 0.9 * X[np.ix_(TRUTH[0].rows, TRUTH[0].columns)].mean()
        )


def test_a_small_block_stays_visible_among_twenty_thousand_genes():
    wide, truth = gh.datasets.make_overlapping_blocks(
        (60, 20_000), 1, block_shape=(10, 50), random_state=0
    )
    ax = drawn(gh.plot.heatmap(truth, wide))
    assert ax.collections[0].get_paths()[0].get_extents().width > 0.5 * ax.get_xlim()[1]
    assert ax.get_xlabel() == "50 features, then 12 of the other 19,950"


@pytest.mark.parametrize("count", [0, 1, 5])
@pytest.mark.parametrize("draw", WITH_CELLS + WITHOUT_CELLS)
def test_a_plot_draws_on_the_axes_given(draw, count):
    ax = Figure().add_subplot()
    assert drawn(draw(TRUTH[:count], *[X][: draw in WITH_CELLS], ax=ax)) is ax
    if draw is not gh.plot.traces:
        assert ("No co-cluster" in [*texts(ax.texts), ax.get_title("left")]) == (count == 0)


@pytest.mark.parametrize(
    "cells",
    [np.zeros((3, 4)), np.full((3, 4), np.nan), sparse.eye_array(3, 4), np.eye(3, 4, dtype=bool)],
    ids=["zeros", "missing", "sparse", "bits"],
)
@pytest.mark.parametrize("draw", WITH_CELLS)
def test_degenerate_cells_and_blocks_can_be_drawn(draw, cells):
    for member in (0, 1):
        result = gh.Biclusters([[member] * 3], [[1] * 4])
        assert drawn(draw(result, cells)).get_xlabel()


@pytest.mark.parametrize("draw", WITH_CELLS)
def test_a_dollar_starts_no_formula(draw):
    names = [r"$\nosuch$", "a$b", "line\nbreak"]
    result = gh.Biclusters([[1, 1, 1]], [[1, 1, 1]], row_names=names, column_names=names)
    shown = texts(drawn(draw(result, np.eye(3))).get_xticklabels())
    assert sorted(shown) == [r"\$\nosuch\$", r"a\$b", "line break"]


@given(seeds, st.booleans(), st.booleans())
def test_pooled_cells_are_means_of_the_known_ones(seed, is_sparse, standardize):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(6, 8)) * (rng.random((6, 8)) < 0.7)
    values[rng.random((6, 8)) < 0.3] = np.nan
    record = record_of((np.ones((1, 6)), np.ones((1, 8))))
    cells = ScaledMatrix(sparse.csr_array(values) if is_sparse else values, record, standardize)
    rows, columns = rng.permutation(6), rng.permutation(8)
    expected = np.ma.masked_invalid(cells.take(rows, columns)).reshape(3, 2, 4, 2).mean(axis=(1, 3))
    assert_allclose(cells.pool(rows, columns, (3, 4)), expected.filled(np.nan), atol=1e-9)


def test_columns_on_their_own_scales_are_shown_as_z_scores():
    assert gh.plot.profiles(TRUTH, X).get_ylabel() == "value"
    assert gh.plot.profiles(TRUTH, X + np.arange(1000)).get_ylabel() == "z-score"


def test_the_map_of_overlaps_has_shares_of_cells():
    result = gh.Biclusters([[1, 1, 0], [0, 1, 0]], [[1, 1], [0, 1]])
    shares = gh.plot.overlaps(result).images[0].get_array()
    assert (shares[0, 1], shares[1, 0]) == (25, 100)


def test_views_and_their_chains():
    table, _ = gh.datasets.make_views(150, [3, 2], [3, 2], separation=8, n_noise=1, random_state=0)
    model = gh.FeaturePartitionMixture(n_chains=2, random_state=0).fit(table)
    assert len(model.views_) >= 2
    for at, view in enumerate(model.views_):
        ax = drawn(gh.plot.view(model, table, at))
        sizes = np.bincount(view.labels)
        assert texts(ax.get_legend().texts) == [f"{n} ({size})" for n, size in enumerate(sizes)]
    assert len(drawn(gh.plot.traces(model)).lines) == 2
    with pytest.raises(TypeError, match="FeaturePartitionMixture"):
        gh.plot.view(TRUTH, X)


def test_terms_are_bars_of_their_significance():
    sets = {"$x^$": TRUTH[0].columns, "rest": range(1000)}
    terms = gh.enrich(TRUTH, sets, axis="columns")
    ax = drawn(gh.plot.enrichment(terms, 0))
    assert texts(ax.get_yticklabels()) == [r"\$x^\$"]
    assert ax.patches[0].get_width() == pytest.approx(-np.log10(terms.best()["q_value"][0]))
    assert texts(gh.plot.enrichment(terms, 4).texts) == ["No term is enriched"]


def test_another_matrix_is_refused():
    with pytest.raises(ValueError, match="transpose it"):
        gh.plot.heatmap(TRUTH, X.T)
    result = gh.Biclusters([[1, 0]], [[1]], row_names=["a", "b"])
    with pytest.raises(ValueError, match="names"):
        gh.plot.heatmap(result, pd.DataFrame([[1], [2]], index=["b", "a"]))


@pytest.mark.parametrize("wrap", [np.array, sparse.csr_array])
def test_huge_cells_are_drawn_at_the_limit(wrap):
    X = wrap([[1.7e308, -1.7e308], [0, 1]])
    with pytest.warns(UserWarning, match="larger than 1e"):
        ax = gh.plot.bicluster(gh.Biclusters([[1, 0]], [[1, 0]]), X, standardize=False)
    assert (ax.images[0].get_array()[0].tolist(), X.max()) == ([1e100, -1e100], 1.7e308)


@pytest.mark.parametrize("value", [0, 1e99])
def test_a_view_of_one_constant_feature_counts_every_sample(value):
    X, _ = gh.datasets.make_views(40, 1, [2], separation=9, random_state=0)
    model = gh.FeaturePartitionMixture(max_components=2, random_state=0).fit(X)
    ax = gh.plot.view(model, np.full(X.shape, value))
    assert sum(bar.get_height() for bar in ax.patches) == 40
