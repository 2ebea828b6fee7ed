import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score

import gingham as gh
from tests.support.mixed import make_mixed, read_mixed
from tests.support.views import score_views

TABLE, OWNERS, PLANTED, _ = make_mixed(0)
WHOLE = make_mixed(0, missing=0)[0]


def fit(X, **options):
    return gh.FeaturePartitionMixture(**{"random_state": 0} | options).fit(X)


@pytest.fixture(scope="module")
def model():
    return fit(TABLE)


@pytest.mark.parametrize("seed", range(3))
def test_planted_views_are_found_as_well_as_the_true_model_could(seed):
    table, owners, planted, guessed = make_mixed(seed)
    model = fit(table)
    assert adjusted_rand_score(owners, model.column_labels_) == 1
    for view, (truth, guess) in enumerate(zip(planted.T, guessed.T, strict=True)):
        found = model.row_labels_[:, model.column_labels_[owners == view][0]]
        assert adjusted_rand_score(truth, found) >= adjusted_rand_score(truth, guess) - 0.05


@pytest.mark.parametrize(
    ("name", "least"), [("votes", 0.35), ("zoo", 0.73), ("heart", 0.24), ("penguins", 0.9)]
)
def test_the_classes_of_real_tables_are_found(data, name, least):
    table, classes = read_mixed(data, name)
    assert max(adjusted_rand_score(classes, own) for own in fit(table).row_labels_.T) >= least


def test_types_come_from_dtypes_and_values():
    rng = np.random.default_rng(0)
    columns = {
        "continuous": {"height": rng.normal(size=90), "age": rng.integers(20, 70, 90)},
        "count": {"visits": rng.poisson(4, 90)},
        "ordinal": {
            "stars": rng.integers(1, 6, 90),
            "size": pd.Categorical(rng.choice(list("SML"), 90), list("SML"), ordered=True),
        },
        "categorical": {
            "colour": rng.choice(["red", "blue", "green"], 90),
            "smokes": rng.random(90) < 0.4,
            "code": rng.choice([3, 6, 7], 90),
        },
        "identifier": {"name": [f"n{at}" for at in range(90)], "id": np.arange(90)},
    }
    model = fit(pd.DataFrame({name: own[name] for own in columns.values() for name in own}))
    assert model.column_types_ == {name: kind for kind, own in columns.items() for name in own}
    assert model.column_labels_[-2:].tolist() == [-1, -1]


@pytest.mark.parametrize(
    ("types", "named"),
    [
        ({"categorical_1": "continuous"}, "categorical_1"),
        ({"categorical_1": "ordinal"}, "categorical_1"),
        ({"continuous_0": "count"}, "continuous_0"),
        ({"count_2": "number"}, "count_2"),
        ({"absent": "count"}, "absent"),
        ("continuous", "categorical_1"),
        (["count"], "column_types"),
    ],
    ids=str,
)
def test_a_wrong_type_is_an_error_that_names_the_column(types, named):
    with pytest.raises((ValueError, TypeError), match=named):
        fit(TABLE, column_types=types)


def test_a_column_of_dates_is_named():
    with pytest.raises(TypeError, match="'day' holds dates"):
        fit(TABLE.assign(day=pd.Timestamp("2020-01-01")))


@pytest.mark.parametrize("name", TABLE.columns[1:5])
def test_one_column_of_levels_has_no_clusters(name):
    assert len(fit(TABLE[[name]]).result_) == 0


def test_a_table_of_unique_texts_has_no_views():
    model = fit(pd.DataFrame({"name": [f"n{at}" for at in range(30)]}))
    assert (model.views_, model.column_types_) == ([], {"name": "identifier"})
    assert model.describe().empty


def test_other_spellings_and_polars_give_the_same_fit(model):
    table = TABLE.copy()
    table.loc[::2, "categorical_1"] = " " + table["categorical_1"][::2].str.upper()
    cells = TABLE.astype(object).where(TABLE.notna(), None)
    for other in (table, pl.DataFrame(cells.to_dict("list"))):
        assert_array_equal(fit(other).row_labels_, model.row_labels_)


def test_new_rows_are_matched_by_name_and_level(model):
    some = TABLE[TABLE["categorical_1"] == "c"]
    assert_array_equal(model.predict(some.iloc[:, ::-1]), model.row_labels_[some.index])
    copied = pickle.loads(pickle.dumps(model))
    assert_array_equal(copied.predict(TABLE), model.row_labels_)


def test_a_level_never_seen_counts_as_missing(model):
    new, missing = (TABLE.assign(categorical_1=cell) for cell in ("z", None))
    assert_allclose(model.predict_proba(new), model.predict_proba(missing))
    assert (model.impute(new)["categorical_1"] == "z").all()
    assert np.isfinite(model.score(TABLE.assign(count_2=500, ordinal_4=9)))


def test_profiles_are_in_the_columns_own_units(model):
    profiles = model.describe().set_index(["view", "cluster", "feature"]).sort_index()
    at = model.column_labels_[5]
    weights = model.views_[at].probabilities[:, 0]
    numbers, texts = TABLE["skewed_5"].dropna(), TABLE["categorical_7"].dropna()
    [row] = profiles.loc[[(at, 0, "skewed_5")]].itertuples()
    assert row.value == pytest.approx(np.average(numbers, weights=weights[numbers.index]))
    assert row.overall == pytest.approx(numbers.mean())
    shares = profiles.loc[(at, 0, "categorical_7")].set_index("level")["value"]
    assert shares["a"] == pytest.approx(np.average(texts == "a", weights=weights[texts.index]))


def test_gaps_are_filled_better_than_by_the_usual_value_and_with_honest_doubts(model):
    filled, doubts = model.impute(TABLE, return_uncertainty=True)
    assert filled.notna().all(axis=None)
    assert_frame_equal(filled.mask(TABLE.isna()), TABLE, check_dtype=False)
    assert (doubts.to_numpy()[TABLE.notna()] == 0).all()
    gaps = TABLE["continuous_0"].isna()
    errors = (filled["continuous_0"] - WHOLE["continuous_0"])[gaps]
    assert errors.std() < 0.7 * WHOLE["continuous_0"].std()
    assert (errors / doubts["continuous_0"][gaps]).std() == pytest.approx(1, abs=0.25)
    texts = TABLE.filter(like="categorical").columns
    is_wrong = (filled[texts] != WHOLE[texts]).to_numpy()[TABLE[texts].isna()]
    assert is_wrong.mean() < 0.4
    expected = doubts[texts].to_numpy()[TABLE[texts].isna()].mean()
    assert is_wrong.mean() == pytest.approx(expected, abs=0.08)


def test_certainty_is_about_the_share_of_right_labels(model):
    for view in model.views_:
        table = pd.crosstab(view.labels, PLANTED[:, OWNERS[view.columns[0]]])
        assert view.certainty == pytest.approx(table.max(axis=1).sum() / len(TABLE), abs=0.03)
        assert view.evidence > 10


def test_a_category_that_shifts_every_cluster_does_not_double_them():
    rng = np.random.default_rng(0)
    labels, sexes = rng.integers(2, size=400), rng.integers(2, size=400)
    sizes = rng.normal(size=(400, 3)) + np.outer(labels, [6, -6, 0]) + 1.5 * sexes[:, None]
    [view] = fit(pd.DataFrame(sizes).assign(sex=np.array(["f", "m"])[sexes])).views_
    assert adjusted_rand_score(labels, view.labels) == 1


def test_a_wide_table_may_hold_text():
    X, truth = gh.datasets.make_views(80, 40, [2, 3], correlated=False, random_state=0)
    table = pd.DataFrame(X).assign(kind=np.array(list("abc"))[truth.row_labels[:, 1]])
    model = fit(table)
    owners = np.append(truth.column_labels, 1)
    assert min(score_views(model, owners, truth.row_labels)) > 0.95
    assert (model.impute(table.assign(kind=None))["kind"] == table["kind"]).all()


def test_a_saved_result_keeps_the_profiles(model, tmp_path):
    model.result_.save(tmp_path / "views.json")
    loaded = gh.load(tmp_path / "views.json")
    assert loaded == model.result_
    gh.write_report(loaded, TABLE, tmp_path / "report.html")
    assert "categorical_7" in (tmp_path / "report.html").read_text()
