import numpy as np
import pandas as pd
import pytest

import gingham as gh

FIRST = gh.Biclusters(
    [[1, 1, 0], [0, 0, 1]], [[1, 1, 1, 0], [0, 0, 0, 1]], row_names=[*"xyz"], column_names=[*"abcd"]
)


def test_names_are_matched_and_only_the_shared_ones_count():
    other = gh.Biclusters(
        [[0, 0, 1], [1, 0, 0]], [[1, 1, 0], [0, 1, 1]], row_names=[*"ywx"], column_names=[*"qcb"]
    )
    found = gh.compare(FIRST, other)
    assert found.iloc[0].tolist() == [0, 1, 0.5, 1]
    assert found.iloc[1].tolist() == [1, pd.NA, 0, 0]


def test_two_studies_are_matched_by_their_features():
    other = gh.Biclusters(
        [[1], [1]], [[1, 0, 0, 0], [0, 0, 1, 1]], row_names=["u"], column_names=[*"dcba"]
    )
    found = gh.compare(FIRST, other)
    assert found["match"].tolist() == [1, 0]
    assert found["column_jaccard"].tolist() == pytest.approx([2 / 3, 1])
    assert np.isnan(found["row_jaccard"]).all()


def test_empty_and_unrelated_results():
    assert gh.compare(FIRST[:0], FIRST).shape == (0, 4)
    assert gh.compare(FIRST, FIRST[:0])["match"].isna().all()
    with pytest.raises(ValueError, match="in common"):
        gh.compare(FIRST, gh.Biclusters([[1]], [[1]]))
