import datetime

import numpy as np
import pandas as pd
import pytest

import gingham as gh


@pytest.fixture
def result():
    rows, columns = [[1, 1, 0], [0, 1, 1], [1, 0, 0]], [[1, 0], [1, 1], [0, 1]]
    return gh.Biclusters(rows, columns, row_names=["x", "y", "z"], column_names=[7, "b"])


def test_a_result_reads_like_a_list(result):
    assert [block.shape for block in result] == [(2, 1), (2, 2), (1, 1)]
    assert (result[-2].row_names.tolist(), result[1].score) == (["y", "z"], 4)
    assert result[::-2] == result[[2, 0]] != result[[0, 2]]
    assert result[result.scores > 1].rows.tolist() == result.rows[:2].tolist()
    with pytest.raises(IndexError, match="no bicluster 3"):
        result[3]


def test_the_frame_has_a_row_for_each_member(result):
    members = result[2:].to_frame()[["bicluster", "axis", "name"]]
    assert members.to_numpy().tolist() == [[0, "row", "x"], [0, "column", "b"]]


def test_an_empty_result_goes_everywhere(result, tmp_path):
    empty = result[:0]
    empty.save(tmp_path / "empty.json")
    assert gh.load(tmp_path / "empty.json") == empty
    assert (empty.rows.shape, len(empty.to_frame()), len(empty.summary())) == ((0, 3), 0, 0)
    assert repr(empty) == "0 biclusters of a 3 × 2 matrix"


@pytest.mark.parametrize("name", ["result.json", "result.json.gz"])
def test_a_fit_is_saved_whole(tmp_path, name):
    result = (
        gh.ItemsetBiclustering(max_q=None)
        .fit(np.random.default_rng(0).normal(size=(20, 50)))
        .result_
    )
    result.save(tmp_path / name)
    loaded = gh.load(tmp_path / name)
    assert loaded == result
    for field in ("method", "parameters", "fitted", "seed", "version", "traces", "matrix_hash"):
        assert getattr(loaded, field) == getattr(result, field)


@pytest.mark.parametrize(
    "names",
    [
        pd.Index(["007", '=SUM(1)\t\n"é\ud800'], name="gene", dtype=object),
        pd.Index([1, "1"]),
        pd.Index([np.inf, np.nan]),
        pd.Index([None, True]),
        pd.Index([2**70, ("a", (1, 2))], dtype=object),
        pd.RangeIndex(5, 9, 2),
        pd.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=["strain", "hour"]),
        pd.MultiIndex([[(("a", 1), 2), "b"], [1, 2]], [[0, 1], [0, 1]]),
        pd.MultiIndex.from_tuples([(1, "a"), ("b", np.nan)]),
        pd.DatetimeIndex(["2020-01-01", "2020-07-01"], tz="Europe/Paris"),
        pd.Index([datetime.date(2020, 1, 1), datetime.date(2020, 1, 2)]),
    ],
)
def test_names_survive_saving(tmp_path, names):
    gh.Biclusters([[1, 1]], [[1]], row_names=names).save(tmp_path / "r.json")
    loaded = gh.load(tmp_path / "r.json").row_names
    assert (repr(loaded.tolist()), loaded.names) == (repr(names.tolist()), names.names)


@pytest.mark.parametrize(
    "names",
    [
        pd.Index([(("a", 1), 2), ("b",)], tupleize_cols=False),
        pd.MultiIndex.from_tuples([("b", 1), ("a", 2)]),
        pd.CategoricalIndex(["b", "a"], ordered=True),
    ],
)
def test_names_of_items_survive_saving(tmp_path, names):
    items = gh.binarize(gh.Matrix([[2.0, -2.0]], None, names), normalize=None, threshold=1)
    gh.Biclusters([[1] * 4], [[1]], row_names=items.column_names).save(tmp_path / "r.json")
    expected = [(name, state) for name in names for state in ("up", "down")]
    assert gh.load(tmp_path / "r.json").row_names.tolist() == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (pd.Period("2020-01"), "2020-01"),
        (pd.Timestamp(np.datetime64("10000-01-01")), "10000-01-01 00:00:00"),
    ],
    ids=["period", "year 10000"],
)
def test_names_without_a_json_form_are_saved_as_text(tmp_path, name, text):
    result = gh.Biclusters([[1]], [[1]], row_names=[name])
    with pytest.warns(UserWarning, match="saved as text"):
        result.save(tmp_path / "r.json")
    assert gh.load(tmp_path / "r.json").row_names.tolist() == [text]


def test_a_failed_save_leaves_the_earlier_file(result, tmp_path):
    result.save(tmp_path / "r.json")
    broken = result[:1]
    broken.scores[0] = np.nan
    with pytest.raises(ValueError, match="JSON"):
        broken.save(tmp_path / "r.json")
    assert gh.load(tmp_path / "r.json") == result
    assert [path.name for path in tmp_path.iterdir()] == ["r.json"]


def test_indices_are_not_taken_for_masks():
    with pytest.raises(ValueError, match="rows must be boolean"):
        gh.Biclusters([[0, 2]], [[1, 1]])
