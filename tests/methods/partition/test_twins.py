import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gingham as gh
from tests.support.mixed import make_mixed
from tests.support.strategies import seeds
from tests.support.views import CHAIN_ALONE

TYPES = {"continuous": "gaussian", "binary": "categorical"}
ONE_VIEW = {"init": "single", "n_steps": 0, "n_chains": 1, "random_state": 0, **CHAIN_ALONE}


@pytest.mark.parametrize("kind", ["categorical", "binary", "ordinal", "count"])
@settings(max_examples=8)
@given(seeds, st.integers(2, 3), st.sampled_from([0, 0.15]), st.booleans())
def test_a_view_is_a_fixed_point_of_the_twin(kind, seed, count, missing, has_gaussian):
    kinds = [kind] * 3 + ["continuous" if has_gaussian else "categorical"]
    table = make_mixed(seed, 300, [kinds], [count], missing)[0]
    types = [TYPES.get(own, own) for own in kinds]
    table = table.map(lambda cell: ord(cell) if isinstance(cell, str) else cell).astype(float)
    if has_gaussian:
        table.iloc[:, -1] = (table.iloc[:, -1] - table.iloc[:, -1].mean()) / table.iloc[:, -1].std(
            ddof=0
        )
    model = gh.FeaturePartitionMixture(
        column_types=dict(enumerate(types)), covariance_type="diag", guards=False, **ONE_VIEW
    )
    # A count of many values, or of parted modes, is modelled as a measurement.
    assume(kind != "count" or count == 2 or table.iloc[:, :3].nunique().max() <= 8)
    [view] = model.set_params(max_components=count).fit(table).views_
    twin = gh.reference.mixed_mixture(table, types, view.probabilities)
    assert view.n_components > 1
    assert_allclose(view.probabilities, twin.probabilities, atol=0.01)
    criterion = np.log(300) * twin.n_parameters - 2 * twin.log_likelihood
    assert view.criterion == pytest.approx(criterion, abs=0.05)


@settings(max_examples=15)
@given(seeds, st.lists(st.integers(2, 4), min_size=1, max_size=3), st.sampled_from([0, 0.1]))
def test_the_pooled_criterion_matches_the_twin(seed, counts, missing):
    X = gh.datasets.make_views(70, 40, counts, n_noise=20, correlated=False, random_state=seed)[0]
    X[np.random.default_rng(seed).random(X.shape) < missing] = np.nan
    model = gh.FeaturePartitionMixture(column_types="gaussian", random_state=0).fit(X)
    twin = gh.reference.pooled_criterion(X, model.column_labels_, model.row_labels_)
    assert model.views_
    assert model.criterion_ == pytest.approx(twin, abs=0.01)
