import threading
from concurrent.futures import CancelledError

import pandas as pd
import pytest
from click.testing import CliRunner

import gingham as gh
from gingham._cli import main
from tests.support.endless import ALL_CLOSED

BASKETS = gh.Matrix.from_transactions([["tea", "milk"], ["tea", "milk", "=jam"], ["=jam"], []])


def read_sets(folder):
    return [(share, count, [*items]) for share, count, items in pd.read_parquet(folder).to_numpy()]


def test_parts_hold_the_sets_by_name_and_in_order(tmp_path):
    assert gh.write_closed_itemsets(BASKETS, tmp_path / "sets", 1) == 3
    expected = gh.closed_itemsets(BASKETS, 1).to_frame().to_numpy()
    written = [(share, count, {*items}) for share, count, items in read_sets(tmp_path / "sets")]
    assert written == [(share, 4 * share, items) for share, items in expected]


def test_no_set_replaces_earlier_parts_with_an_empty_table(tmp_path):
    gh.write_closed_itemsets(BASKETS, tmp_path / "sets", 1)
    assert gh.write_closed_itemsets(BASKETS, tmp_path / "sets", 4) == 0
    table = pd.read_parquet(tmp_path / "sets")
    assert (len(table), [*table]) == (0, ["support", "count", "itemsets"])


def test_a_folder_of_other_files_is_left_alone(tmp_path, write):
    notes = write("mine", "notes.txt")
    with pytest.raises(ValueError, match="other files"):
        gh.write_closed_itemsets(BASKETS, tmp_path, 1)
    assert ([*tmp_path.iterdir()], notes.read_text()) == ([notes], "mine")


def test_a_cancelled_search_spares_the_earlier_parts(tmp_path):
    gh.write_closed_itemsets(BASKETS, tmp_path / "sets", 1)
    earlier, flag = read_sets(tmp_path / "sets"), threading.Event()
    flag.is_set = lambda: len([*tmp_path.iterdir()]) > 1  # Once there is a draft.
    with pytest.raises(CancelledError):
        gh.write_closed_itemsets(ALL_CLOSED, tmp_path / "sets", 1, cancel=flag)
    assert (read_sets(tmp_path / "sets"), len([*tmp_path.iterdir()])) == (earlier, 1)


def test_the_command_writes_parts(tmp_path, write):
    words = ["mine", str(write("1 2\n1 2 3\n", "a.dat")), "--min-support", "2", "--parquet"]
    assert "--parquet needs --out" in CliRunner().invoke(main, words).output
    assert CliRunner().invoke(main, [*words, "--out", str(tmp_path / "out")]).exit_code == 0
    assert read_sets(tmp_path / "out" / "itemsets.parquet") == [(1.0, 2, [1, 2])]
