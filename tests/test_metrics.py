from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import consensus_score

import gingham as gh
from tests.support.strategies import seeds

SCORES = [getattr(gh.metrics, name) for name in gh.metrics.__all__]


def random_blocks(rng, count):
    rows, columns = rng.random((count, 7)) < 0.5, rng.random((count, 9)) < 0.5
    rows[:, 0] = columns[:, 0] = True
    return rows, columns


@pytest.mark.slow
@given(seeds, st.integers(1, 4), st.integers(1, 4))
def test_the_scores_follow_their_definitions(seed, n_found, n_true):
    rng = np.random.default_rng(seed)
    found, truth = random_blocks(rng, n_found), random_blocks(rng, n_true)
    ours, theirs = (rows[:, :, None] & columns[:, None] for rows, columns in (found, truth))
    shared = (ours[:, None] & theirs).sum(axis=(2, 3))
    jaccard = shared / (ours[:, None] | theirs).sum(axis=(2, 3))
    square = np.pad(shared, ((0, 4 - n_found), (0, 4 - n_true)))
    matched = max(square[range(4), order].sum() for order in permutations(range(4)))
    union = np.maximum(ours.sum(axis=0), theirs.sum(axis=0)).sum()

    assert [score(found, truth) for score in SCORES] == pytest.approx(
        [
            matched / union,
            consensus_score(found, truth),
            jaccard.max(axis=0).mean(),
            jaccard.max(axis=1).mean(),
        ]
    )


@pytest.mark.parametrize("score", SCORES)
def test_empty_results(score):
    some = gh.Biclusters([[1, 0]], [[1, 1]])
    assert [score(some[:0], some), score(some, some[:0]), score(some[:0], some[:0])] == [0, 0, 1]


def test_results_of_different_matrices_are_refused():
    named = gh.Biclusters([[1, 0]], [[1]], row_names=["a", "b"])
    with pytest.raises(ValueError, match="2 rows, but truth has 3"):
        gh.metrics.ce_score(named, ([[1, 0, 0]], [[1]]))
    with pytest.raises(ValueError, match="order of their rows"):
        gh.metrics.ce_score(named, gh.Biclusters([[0, 1]], [[1]], row_names=["b", "a"]))
    with pytest.raises(TypeError, match="an unfitted ItemsetBiclustering"):
        gh.metrics.ce_score(gh.ItemsetBiclustering(), named)
