import contextlib
import shutil
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

import gingham as gh
from gingham._cli import main
from gingham._cli.ownership import MANIFEST

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")

# The command, with a signal sent to itself just after the first call of one function. Each run is
# a fork, because the imports take far longer than the runs.
SCRIPT = """
import os, pathlib, signal, sys
import gingham._methods.itemsets.estimator
from gingham._cli import main, tables
from gingham._report import page

page.render = lambda *_: "page"  # Drawing is slow, and no part of this.
STEPS = {"write": (tables, "write_table"), "rename": (pathlib.Path, "replace")}

def run(case):
    moment, signal_name = case.split()
    holder, name = STEPS[moment]
    step = getattr(holder, name)

    def step_and_signal(*arguments):
        setattr(holder, name, step)
        step(*arguments)
        os.kill(os.getpid(), signal.Signals[signal_name])

    setattr(holder, name, step_and_signal)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    main(["itemsets", "baskets.dat", "--max-q", "none", "--out", case])

for case in sys.argv[1:]:
    if not (child := os.fork()):
        run(case)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    pathlib.Path(f"{case}.status").write_text(str(status))
"""
CASES = ["write SIGKILL", "write SIGTERM", "write SIGHUP", "rename SIGTERM"]
NAMES = [MANIFEST, "activities.tsv", "biclusters.gmt", "biclusters.tsv", "members.tsv"]
NAMES += ["report.html", "result.json", "weights.tsv"]


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def run_earlier(folder):
    (folder / "earlier.dat").write_text("7 8\n7 8 9\n8 9\n")
    (folder / "sets.gmt").write_text("term\t\t7\t8\n")
    words = [
        "itemsets",
        "earlier.dat",
        "--max-q",
        "none",
        "--gene-sets",
        "sets.gmt",
        "--out",
        "earlier",
    ]
    with contextlib.chdir(folder):
        CliRunner().invoke(main, words)
    return contents(folder / "earlier")


def run_cases(folder):
    """For each case, the status of the run and what its folder then holds."""
    (folder / "baskets.dat").write_text("1 2\n1 2 3\n2 3\n2\n")
    for case in CASES:
        shutil.copytree(folder / "earlier", folder / case)
    subprocess.run([sys.executable, "-c", SCRIPT, *CASES], cwd=folder, check=True, timeout=120)
    return {
        case: (int((folder / f"{case}.status").read_text()), contents(folder / case))
        for case in CASES
    }


@pytest.mark.slow
def test_a_signal_leaves_all_the_earlier_files_or_all_the_new(tmp_path):
    earlier = run_earlier(tmp_path)
    assert earlier.keys() == {*NAMES, "enrichment.tsv"}
    ended = run_cases(tmp_path)

    status, files = ended["write SIGKILL"]
    assert (status, {name: files[name] for name in earlier}) == (-signal.SIGKILL, earlier)
    assert {name[0] for name in files.keys() - earlier.keys()} == {"."}
    assert ended["write SIGTERM"] == (128 + signal.SIGTERM, earlier)

    # The hangup is ignored, as under nohup, and the other waits until every file is replaced.
    for case, expected in (("write SIGHUP", 0), ("rename SIGTERM", -signal.SIGTERM)):
        status, files = ended[case]
        assert (status, sorted(files)) == (expected, NAMES)
        assert not {*earlier.values()} & {files[name] for name in NAMES if name != "biclusters.tsv"}
        assert len(gh.load(tmp_path / case / "result.json"))
