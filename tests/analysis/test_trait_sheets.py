"""A sample sheet gives the tests that a clean one gives, or an error that names the cause."""

import numpy as np
import pandas as pd
import pytest

import gingham as gh

RNG = np.random.default_rng(0)
SHEET = pd.DataFrame(
    {"id": range(1, 31), "age": RNG.permutation(60)[:30] + 20, "sex": [*"fm"] * 15}
)
SHUFFLED = SHEET.sample(frac=1, random_state=0).reset_index(drop=True)


def named(pattern):
    levels = SHEET[["age"]].to_numpy() / 50
    names = [pattern.format(number) for number in SHEET["id"]]
    return gh.Biclusters(levels.T > 1, [[1]], activities=levels, row_names=names)


def age_test(result, sheet):
    test = gh.associate(result, sheet).set_index("trait").loc["age"]
    return round(test["effect"], 6), test["n_samples"]


def test_numbers_match_without_their_leading_zeros():
    assert age_test(named("{:03}"), SHUFFLED) == (1, 30)


def test_a_frame_with_other_names_is_not_taken_in_its_order():
    sheet = SHUFFLED.assign(id=[f"X{number}" for number in SHUFFLED["id"]])
    with pytest.raises(ValueError, match=r"'id' has names like 'X\d+'.* like 's1'"):
        gh.associate(named("s{}"), sheet)
    with pytest.raises(ValueError, match=r"like 's1'.* rows 'X\d+'"):
        gh.associate(named("s{}"), sheet.set_index("id"))


@pytest.mark.parametrize("first", [0, 1])
def test_row_numbers_do_not_pass_for_numbered_samples(first, tmp_path):
    path = tmp_path / "sheet.csv"
    SHUFFLED.set_axis(range(first, 30 + first)).to_csv(path)
    for sheet in (path, pd.read_csv(path)):
        if first:
            with pytest.raises(ValueError, match="columns 1 and 2 could each hold"):
                gh.associate(named("{}"), sheet)
        else:
            assert age_test(named("{}"), sheet) == (1, 30)
    SHEET.set_axis(range(first, 30 + first)).to_csv(path)
    assert age_test(named("{}"), path) == (1, 30)


@pytest.mark.parametrize("word", ["unknown", "[Not Available]", "-", "?", ">89"])
def test_a_stray_word_leaves_a_measurement_one(word):
    sheet = SHUFFLED.astype({"age": object})
    sheet.loc[:1, "age"] = word
    with pytest.warns(gh.DataWarning, match="as missing among the numbers of 'age'"):
        assert age_test(named("{}"), sheet) == (1, 28)
    with pytest.raises(ValueError, match="'age' is missing for the rows"):
        gh.OverlappingCoclustering().fit(RNG.normal(size=(30, 9)), covariates=sheet[["age"]])


def test_numbered_labels_may_include_a_word():
    batches = ["pilot"] * 2 + [*"1234567"] * 4
    assert gh.associate(named("{}"), batches).loc[0, "n_samples"] == 30


def test_repeated_rows_must_agree():
    assert age_test(named("{}"), pd.concat([SHUFFLED, SHEET[:3]], ignore_index=True)) == (1, 30)
    with pytest.raises(ValueError, match="rows that disagree for '1'"):
        gh.associate(named("{}"), pd.concat([SHUFFLED, SHEET[:1].assign(age=9)], ignore_index=True))


def test_a_workbook_is_read(tmp_path):
    SHUFFLED.to_excel(tmp_path / "sheet.xlsx", index=False)
    assert age_test(named("{}"), tmp_path / "sheet.xlsx") == (1, 30)
