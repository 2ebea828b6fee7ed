"""Numbers that come as text, and what imputing does to the cells that were given."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import gingham as gh
from gingham._data.mixed import read_texts
from gingham._data.spelling import as_numbers

GROUP = np.arange(200) % 2
VALUES = np.random.default_rng(0).normal(50 + 40 * GROUP, 5).round(1)


def fit(X):
    return gh.FeaturePartitionMixture(random_state=0).fit(X)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,019", "870"], [1019, 870]),
        (["1,019.5", "2,000"], [1019.5, 2000]),
        (["1,019,000", "2,000"], [1019000, 2000]),
        (["1,019", "0,5", "3"], [1.019, 0.5, 3]),
        (["0,019", "3"], [0.019, 3]),
        (["1.019,5", "2,25"], [1019.5, 2.25]),
        (["1.019", "2e3", "a, b"], [1.019, 2000, np.nan]),
    ],
)
def test_a_comma_marks_thousands_or_decimals_as_the_column_shows(cells, numbers):
    assert_allclose(as_numbers(pd.Series(cells)), numbers)


def test_thousands_give_the_same_fit_and_hold_for_one_new_row():
    plain = pd.DataFrame({"rent": (VALUES * 15).astype(int)})
    marked = plain.map("{:,}".format)
    model = fit(marked)
    assert_frame_equal(model.describe(), fit(plain).describe())
    assert_array_equal(model.predict(marked[1:2]), model.row_labels_[1:2])


@pytest.mark.parametrize("currency", "$£¥₹")
def test_a_currency_shows_that_every_comma_marks_thousands(currency):
    plain = pd.DataFrame({"rent": (VALUES * 50).round()})
    written = plain.map(lambda rent: f"{currency}{rent:,.0f}")
    assert written["rent"].str.contains(",").all()
    assert_frame_equal(fit(written).describe(), fit(plain).describe())


def test_a_comma_that_could_be_either_is_pointed_out():
    with pytest.warns(gh.DataWarning, match="comma in '.*' to mark decimals .* 'rent'"):
        fit(pd.DataFrame({"rent": [f"{value * 100:,.0f}" for value in VALUES]}))


def test_bounds_are_numbers_and_stray_words_are_missing_in_any_batch():
    table = pd.DataFrame({"x": np.where(VALUES > 92, ">92", VALUES.astype(str))})
    table.loc[6, "x"] = "not measured"
    with pytest.warns(gh.DataWarning) as caught:
        model = fit(table)
    assert [str(warning.message) for warning in caught] == [
        "took 'not measured' as missing among the numbers of 'x'",
        "took '>92' as just the number, among the numbers of 'x'",
    ]
    assert (model.impute(table)["x"][VALUES > 92] == 92).all()
    for rows in ([6], [np.argmax(VALUES)]):
        assert_array_equal(model.predict(table.iloc[rows]), model.row_labels_[rows])
    with pytest.raises(ValueError, match="'x' holds 'lost'"):
        model.predict(pd.DataFrame({"x": ["lost"]}))


@pytest.mark.parametrize("form", ["{} mm", "{}kg/m2", "{}%", "${}", "{} €", "{} °C", "{} USD"])
def test_a_shared_unit_gives_the_same_fit_and_another_is_refused(form):
    plain = pd.DataFrame({"x": VALUES - 60})
    written = plain.map(form.format)
    model = fit(written)
    assert_frame_equal(model.describe(), fit(plain).describe())
    assert_array_equal(model.predict(written[1:2]), model.row_labels_[1:2])
    with pytest.raises(ValueError, match="'x' holds '3 in'"):
        model.predict(pd.DataFrame({"x": ["3 in"]}))


@pytest.mark.parametrize(
    "cells",
    [
        ["24 h", "48 h", "72 h"],
        [f"{at}T" for at in range(1, 20)],
        [*(f"{at} kg" for at in range(1, 20)), "500 g"],
        [*(f"{at}k" for at in range(1, 20)), "800"],
    ],
)
def test_few_values_codes_and_unlike_units_stay_levels(cells):
    assert set(read_texts(pd.Series(cells))[1]) == set(cells)


def test_a_shared_exponent_is_no_unit():
    cells, _ = read_texts(pd.Series([f"{at}e5" for at in range(1, 20)]))
    assert_array_equal(cells, np.arange(1, 20) * 1e5)


def test_ranges_stay_levels():
    table = pd.DataFrame({"x": VALUES, "age": np.where(GROUP, "<18", ">18")})
    assert set(fit(table).describe()["level"].dropna()) == {"<18", ">18"}


def test_imputing_changes_only_the_gaps():
    whole = pd.DataFrame(
        {
            "id": np.arange(200) + 10**18,
            "name": [f"{at:05} " for at in range(200)],
            "zip": np.where(GROUP, "00501", "10001"),
            "kind": np.where(GROUP, "Vole ", "mole"),
            "is_big": pd.array(GROUP == 1, "boolean"),
            "rank": pd.array(1 + 2 * GROUP, "Int64"),
            "x": VALUES.astype(np.float32),
        },
        np.arange(200)[::-1],
    )
    holed = whole.copy()
    holed.loc[0, ["zip", "is_big", "rank"]] = None
    holed.loc[1, "kind"] = None
    model = fit(holed)
    assert_frame_equal(model.impute(holed), whole)
    numbers = pl.DataFrame({"id": whole["id"].to_numpy(), "x": VALUES})
    assert_array_equal(fit(numbers).impute(numbers)["id"], whole["id"])
