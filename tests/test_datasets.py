import numpy as np
import pytest

from gingham.datasets import make_overlapping_blocks, make_views


def test_each_block_overlaps_the_next_by_the_given_share():
    X, truth = make_overlapping_blocks((30, 60), 3, block_shape=(8, 20), noise=0, random_state=0)
    rows, columns = truth.rows.astype(int), truth.columns.astype(int)
    assert (rows @ rows.T).tolist() == [[8, 2, 0], [2, 8, 2], [0, 2, 8]]
    assert (columns @ columns.T).tolist() == [[20, 5, 0], [5, 20, 5], [0, 5, 20]]
    assert np.array_equal(X, 10 * (rows.T @ columns > 0))


def test_a_seed_repeats_the_matrix():
    first, again, other = (make_overlapping_blocks(random_state=seed)[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_without_blocks_it_is_noise():
    X, truth = make_overlapping_blocks(n_clusters=0, noise=2, random_state=0)
    assert (len(truth), X.std()) == (0, pytest.approx(2, rel=0.01))


def test_blocks_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="need 20 rows, but shape gives 10"):
        make_overlapping_blocks((10, 100), 3, block_shape=(8, 8))


@pytest.mark.parametrize("correlated", [True, False])
def test_views_are_drawn_from_the_parameters_that_they_report(correlated):
    X, truth = make_views(40_000, [3, 2], [2, 3], n_noise=2, correlated=correlated, random_state=0)
    assert np.bincount(truth.column_labels + 1).tolist() == [2, 3, 2]
    for view, labels in enumerate(truth.row_labels.T):
        assert np.bincount(labels) / len(X) == pytest.approx(truth.weights[view], abs=0.01)
        for at, covariance in enumerate(truth.covariances[view]):
            part = X[labels == at][:, truth.column_labels == view]
            assert part.mean(axis=0) == pytest.approx(truth.means[view][at], abs=0.05)
            expected = covariance if correlated else np.diag(covariance)
            assert np.cov(part.T) == pytest.approx(expected, abs=0.06)


def test_widths_must_match_the_views():
    with pytest.raises(ValueError, match="n_features is for 2 views, but n_components 3"):
        make_views(10, [2, 2], [1, 2, 3])
