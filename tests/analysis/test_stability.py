import numpy as np
import pandas as pd
import pytest

import gingham as gh
from tests.support.estimators import ESTIMATORS, X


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
