import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import clone

import gingham as gh
from tests.support.estimators import ESTIMATORS, X


def with_activities(activities):
    count = activities.shape[1]
    return gh.Biclusters(activities.T > 0, np.ones((count, 1)), activities=activities)


def test_the_p_values_are_scipys():
    rng = np.random.default_rng(0)
    traits = pd.DataFrame({"age": rng.integers(20, 90, 90) * 1.0, "kind": rng.choice([*"abc"], 90)})
    levels = rng.normal(size=(90, 3)) + np.c_[-traits["age"] / 40, traits["kind"] == "b", [0] * 90]
    traits.loc[:4, "age"], traits.loc[7:9, "kind"] = np.nan, None
    result = with_activities(levels.round(1))
    found = gh.associate(result, traits)
    assert found.columns.tolist()[:5] == ["bicluster", "trait", "effect", "p_value", "q_value"]
    for test in found.itertuples():
        trait = traits[test.trait].dropna()
        own = result.activities[trait.index, test.bicluster]
        if test.trait == "age":
            expected = stats.spearmanr(own, trait)
            assert test.effect == pytest.approx(expected.statistic)
        else:
            expected = stats.kruskal(*(own[trait == kind] for kind in "abc"))
        assert test.p_value == pytest.approx(expected.pvalue, rel=1e-9, abs=0)
    assert np.allclose(found["q_value"], stats.false_discovery_control(found["p_value"]))
    best = found.drop_duplicates("bicluster").head(2)
    assert best[["trait", "level"]].to_numpy().tolist() == [["age", None], ["kind", "b"]]


def test_few_samples_get_exact_p_values():
    traits = pd.DataFrame({"dose": [1, 2, 4, 8, 16, 32], "arm": [*"aaabbb"]})
    found = gh.associate(with_activities(np.arange(6.0)[:, None]), traits).set_index("trait")
    assert found["p_value"].to_dict() == pytest.approx({"dose": 2 / 720, "arm": 2 / 20})


def test_a_tiny_co_cluster_in_a_tiny_category_is_no_sensation():
    found = gh.associate(
        gh.Biclusters([np.arange(100) < 2], [[1]]), [f"c{at // 2}" for at in range(100)]
    )
    assert found["p_value"][0] == pytest.approx(1 / 99)  # That the second shares the first's


@pytest.mark.slow
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: type(each).__name__)
def test_shuffled_traits_are_seldom_significant(estimator):
    result, rng = clone(estimator).fit(X).result_, np.random.default_rng(0)
    kinds = np.array(["rare"] * 2 + ["small"] * 6 + ["a", "b", "c"] * 24)
    n_alarms = np.zeros(2)
    for _ in range(100):
        traits = pd.DataFrame({"kind": rng.permutation(kinds), "age": rng.normal(size=80)})
        enriched = gh.enrich(result, annotations=traits["kind"]).to_frame()
        n_alarms += [gh.associate(result, traits)["q_value"].min() < 0.05, len(enriched) > 0]
    assert n_alarms.max() <= 9  # At one in twenty, more has a chance of 3%.


def test_labels_are_corrected_over_all_the_co_clusters():
    result = gh.Biclusters(np.arange(40) // 4 == np.arange(10)[:, None], np.ones((10, 1)))
    labels = ["a"] * 4 + ["b"] * 36
    best = gh.enrich(result, annotations=labels).best().loc[0]
    assert best["q_value"] == pytest.approx(best["p_value"] * 10 * 2)


def test_numberings_are_categories_and_names_are_set_aside():
    traits = pd.DataFrame({"cluster": [0, 1, 2] * 10, "id": [f"s{at}" for at in range(30)]})
    with pytest.warns(gh.DataWarning, match="set aside the traits 'id'"):
        found = gh.associate(with_activities((traits[["cluster"]] == 1).to_numpy(float)), traits)
    assert (found["level"].tolist(), found["effect"][0]) == (["1"], pytest.approx(1))
    with pytest.raises(ValueError, match="no trait to test"):
        gh.associate(with_activities(np.ones((30, 1))), traits["id"])


def test_no_q_value_is_zero_and_nothing_found_gives_no_row():
    is_in = np.arange(9000) % 2 == 0
    result = gh.Biclusters([is_in], [[1]])
    assert 0 < gh.associate(result, is_in)["q_value"][0] < 1e-300
    assert 0 < gh.enrich(result, annotations=is_in).best()["q_value"][0] < 1e-300
    assert gh.associate(result[:0], is_in).shape == (0, 7)
