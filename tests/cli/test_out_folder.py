"""No run costs the user a file."""

import errno
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest

import gingham as gh
from gingham._cli import job, tables
from gingham._cli.folder import Folder
from gingham._cli.ownership import MANIFEST, RESULT_FILES
from gingham._report import page
from tests.support.commands import run

TABLE = "sample,a,b,c\ns1,1,1,0\ns2,1,1,1\ns3,0,1,1\ns4,0,1,0\n"
LABELS = "sample\tkind\ns1\till\ns2\till\ns3\twell\ns4\twell\n"
FIT = ["itemsets", "data.csv", "--max-q", "none", "--out", "."]
OF_RULES = ("rules.tsv", "items.tsv")
EVERYTHING = [*FIT, "--annotations", "labels.tsv", "--gene-sets", "sets.gmt", "--xlsx"]


@pytest.fixture(autouse=True)
def inputs(tmp_path, write, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(TABLE, "data.csv"), write(LABELS, "labels.tsv"), write("t\t\ta\tb\n", "sets.gmt")


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(page, "render", lambda *_: "page")


@pytest.fixture
def no_fit(monkeypatch):
    monkeypatch.setattr(gh.ItemsetBiclustering, "fit", lambda *_, **__: pytest.fail("it fitted"))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_refused(folder, words, cause):
    before, result = contents(folder), run(*words)
    assert (result.exit_code, contents(folder)) == (1, before)
    assert cause in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    "name", [name for name in RESULT_FILES if "_" not in name and name not in OF_RULES]
)
def test_a_users_file_is_never_replaced(tmp_path, write, no_fit, name):
    write("mine\n", name)
    assert_refused(tmp_path, EVERYTHING, f"would replace '{name}', which gingham did not write")


def test_an_input_is_never_replaced(tmp_path, write, no_fit):
    write(LABELS, "annotations.tsv")
    assert_refused(tmp_path, [*FIT, "--annotations", "annotations.tsv"], "'annotations.tsv' is an")


def test_an_earlier_output_is_safe_as_an_input(tmp_path, quick):
    run(*FIT)
    words = ["bregman", "biclusters.tsv", "-k", "1", "-l", "1", "--out", "."]
    assert_refused(tmp_path, words, "'biclusters.tsv' is an input")


def test_a_link_is_not_followed_to_a_users_file(tmp_path, no_fit):
    (tmp_path / "members.tsv").symlink_to("labels.tsv")
    assert_refused(tmp_path, FIT, "would replace 'members.tsv'")


def test_a_users_file_is_never_removed(write, quick):
    mine = [write("mine", name) for name in ("enrichment.tsv", "result.xlsx", "feature_views.tsv")]
    assert run(*FIT).exit_code == run(*FIT).exit_code == 0
    assert [path.read_text() for path in mine] == ["mine"] * 3


def test_an_edited_output_is_the_users(tmp_path, quick):
    run(*EVERYTHING)
    edited = tmp_path / "enrichment.tsv"
    edited.write_text(text := edited.read_text() + "my note\n")
    assert_refused(tmp_path, EVERYTHING, "'enrichment.tsv', which gingham did not write or which")
    assert (run(*FIT).exit_code, edited.read_text()) == (0, text)
    assert not (tmp_path / "annotations.tsv").exists()


@pytest.mark.slow
def test_a_folder_without_a_manifest_is_known_by_its_content(tmp_path, write):
    run(*EVERYTHING), run("mine", "data.csv", "--out", ".")
    (tmp_path / MANIFEST).unlink()
    mine = write("sample\tcluster\n", "sample_clusters.tsv")
    assert run(*FIT).exit_code == run("mine", "data.csv", "--out", ".").exit_code == 0
    left = {name for name in RESULT_FILES if (tmp_path / name).exists()}
    assert left == {*job._USUAL_FILES, mine.name}


def test_mine_spares_a_users_files(tmp_path, write):
    for text in ("1 2 (40)\nmy note\n", "1 2 (4)\n1 (9)\n"):
        write(text, "itemsets.txt")
        assert_refused(tmp_path, ["mine", "data.csv", "--out", "."], "replace 'itemsets.txt'")
    (tmp_path / "itemsets.parquet").mkdir()
    pd.DataFrame({"x": [1]}).to_parquet(tmp_path / "itemsets.parquet" / "part-00000000.parquet")
    assert_refused(tmp_path, ["mine", "data.csv", "--out", ".", "--parquet"], "part-00000000")


def test_a_report_ignores_the_users_own_annotations(tmp_path, write, quick):
    run(*FIT)
    write(LABELS, "annotations.tsv")
    for more in ([], ["--annotations", "annotations.tsv"]):
        assert run("report", ".", "data.csv", *more).exit_code == 0
    assert (tmp_path / "annotations.tsv").read_text() == LABELS


@pytest.mark.parametrize("out", ["data.csv/out", "x" * 300])
def test_an_unusable_folder_fails_before_the_fit(tmp_path, no_fit, out):
    assert_refused(tmp_path, [*FIT[:-1], out], "cannot write to --out")


def test_a_failed_run_leaves_no_new_folder(tmp_path):
    assert run("itemsets", "absent.csv", "--out", "a/b").exit_code == 1
    assert not (tmp_path / "a").exists()


def test_runs_at_once_leave_the_files_of_one(tmp_path):
    names, gate = ["result.json", "members.tsv", "biclusters.tsv"], threading.Barrier(4)

    def write_as(number):
        def last(file):
            file.write(str(number))
            gate.wait(60)

        writers = dict.fromkeys(names, lambda file: file.write(str(number)))
        Folder(tmp_path, RESULT_FILES, []).write(writers | {RESULT_FILES[-1 - number]: last})

    threads = [threading.Thread(target=write_as, args=[number]) for number in range(4)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    texts = [path.read_text() for path in contents(tmp_path) if path.name in RESULT_FILES]
    assert (len(texts), len(set(texts))) == (4, 1)


def test_parts_come_and_go_under_the_lock(tmp_path, monkeypatch):
    pytest.importorskip("pyarrow")
    seen = []

    def watch(owner, name):
        change = getattr(owner, name)

        def watched(*paths, **options):
            if any(Path(path).name == "itemsets.parquet" for path in paths):
                seen.append((name, (tmp_path / ".gingham.lock").exists()))
            return change(*paths, **options)

        monkeypatch.setattr(owner, name, watched)

    watch(Path, "rename")
    watch(shutil, "rmtree")
    for more in (["--parquet"], []):
        assert run("mine", "data.csv", "--out", ".", *more).exit_code == 0
    assert seen == [("rename", True), ("rmtree", True)]


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a POSIX shell")
@pytest.mark.parametrize("redirection", ["2>&-", ">&- 2>&-", ""])
def test_a_closed_stderr_loses_no_result(tmp_path, redirection):
    unread, pipe = os.pipe()
    os.close(unread)
    command = f'"{sys.executable}" -m gingham mine data.csv --out . {redirection}'
    status = subprocess.run(command, shell=True, stderr=pipe).returncode
    os.close(pipe)
    assert (status, (tmp_path / "itemsets.txt").read_text()[:6]) == (0, "b (4)\n")


def test_an_error_of_the_disk_names_the_users_file(quick, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(FileNotFoundError, match=r"'absent/a\.json'"):
        gh.Biclusters([[1]], [[1]]).save("absent/a.json")
    monkeypatch.setattr(tables, "write_table", fail)
    assert "'biclusters.tsv': No space left" in run(*FIT).stderr
