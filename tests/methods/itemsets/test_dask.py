"""Mining on a cluster, beside the local miner."""

from functools import partial

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import gingham as gh
from tests.support.cluster import (
    BASKETS,
    assert_same_sets,
)
from tests.support.endless import ALL_CLOSED

pytestmark = pytest.mark.slow


def test_other_methods_gather_a_dask_array():
    X = da.from_array(BASKETS[:200, :12], 50).map_blocks(sparse.csr_array)
    assert_same_sets(gh.closed_itemsets(X, 5), gh.closed_itemsets(BASKETS[:200, :12], 5))


@pytest.mark.parametrize("mine", [gh.closed_itemsets, gh.maximal_itemsets])
@pytest.mark.parametrize(
    ("X", "support"),
    [(BASKETS, 30), (BASKETS[:30].T[:, :22], 2), (BASKETS.T[:18], 1), (np.ones((3, 3)), 1)],
    ids=["long", "short", "wide", "only the root"],
)
def test_sets_come_in_the_local_order(client, mine, X, support):
    assert_same_sets(mine(X, support, 2, client=client), mine(X, support, 2))


def test_counts_batches_and_limits_are_the_local_ones(client):
    count = gh.count_closed_itemsets
    assert count(BASKETS, 30, max_size=4, client=client) == count(BASKETS, 30, max_size=4)
    batches = partial(gh.iter_closed_itemsets, BASKETS, 40, batch_size=70_000)
    for ours, theirs in zip(batches(client=client), batches(), strict=True):
        assert_same_sets(ours, theirs)
    assert len(gh.closed_itemsets(BASKETS, 2000, client=client)) == 0
    assert len(next(gh.iter_closed_itemsets(ALL_CLOSED, 1, batch_size=5, client=client))) == 5
    with pytest.raises(gh.LimitError, match="max_bytes"):
        gh.closed_itemsets(ALL_CLOSED, 1, max_bytes=10**6, client=client)


def test_workers_write_the_local_parquet(client, tmp_path):
    n_sets = gh.write_closed_itemsets(BASKETS, tmp_path / "there", 40, client=client)
    assert n_sets == gh.write_closed_itemsets(BASKETS, tmp_path / "here", 40)
    there, here = (pd.read_parquet(tmp_path / name) for name in ("there", "here"))
    assert_array_equal(there["count"], here["count"])
    assert_array_equal(np.concatenate(there["itemsets"]), np.concatenate(here["itemsets"]))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["here", "there"]
