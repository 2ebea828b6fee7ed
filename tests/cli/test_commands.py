import re
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

import gingham as gh
from gingham._cli import main, tables
from tests.support.commands import FIT, TABLE, contents, run
from tests.support.endless import ALL_CLOSED

FILES = ["activities.tsv", "biclusters.gmt", "biclusters.tsv", "members.tsv", "report.html"]
FILES += ["result.json", "weights.tsv"]
BASKETS = "1 2\n1 2 3\n2 3\n2\n"


@pytest.mark.slow
def test_the_demo_runs_as_a_program():
    command = [sys.executable, "-m", "gingham", "demo"]
    shown = subprocess.run(command, capture_output=True, check=True).stdout
    assert shown.splitlines()[-1].endswith(b"1.00")


def test_itemsets_prints_a_table_and_writes_files(write, tmp_path):
    result = run("itemsets", write(TABLE), *FIT, "--out", tmp_path / "out")
    assert result.stdout.splitlines() == [
        "#  samples  features  up  down  evidence  leading features",
        "0        2         2   1     1         0  =SUM(1), -x",
    ]
    assert "Read 3 samples × 3 features" in result.stderr
    assert gh.load(tmp_path / "out" / "result.json")[0].column_names.tolist() == ["=SUM(1)", "-x"]
    members = pd.read_csv(tmp_path / "out" / "members.tsv", sep="\t")
    assert members["name"].tolist() == ["s1", "s2", "'=SUM(1)", "'-x"]
    assert members["sign"].tolist() == [0, 0, 1, -1]
    written = contents(tmp_path / "out")
    assert written["activities.tsv"] == b"sample\tbicluster_0\ns1\t1\ns2\t1\ns3\t0\n"
    assert written["weights.tsv"] == b"feature\tbicluster_0\n'=SUM(1)\t1\n'-x\t-1\ng3\t-1\n"


def test_a_run_without_gene_sets_removes_the_old_enrichment(write, tmp_path):
    command = ["itemsets", write(TABLE), *FIT, "--out", tmp_path / "out"]
    assert (
        "2 of 3 names matched" in run(*command, "--gene-sets", write("t\t\tg3\t-x\n", "s")).stderr
    )
    assert "enrichment.tsv" in contents(tmp_path / "out")
    run(*command)
    assert sorted(contents(tmp_path / "out")) == FILES


def test_a_forgotten_transpose_is_pointed_out(write):
    result = run("itemsets", write(TABLE), "--gene-sets", write("t\t\tg3\n", "s.gmt"))
    assert "add or drop --transpose" in result.stderr


def test_zeros_and_ones_are_mined_as_they_are(write):
    result = run("itemsets", write(BASKETS, "b.dat"), "--max-q", "none")
    assert result.stdout.splitlines()[:2] == [
        "#  samples  features  evidence  leading features",
        "0        2         2         0  1, 2",
    ]


def test_finding_nothing_names_the_flag_to_lower(write):
    result = run("itemsets", write(TABLE), *FIT, "--min-support", "3")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "lower --min-support" in result.stderr


@pytest.mark.parametrize("support", ["2", "0.5", "50%", "auto"])
def test_mine_lists_the_most_frequent_first(write, support):
    lines = run("mine", write(BASKETS, "b.dat"), "--min-support", support).stdout.splitlines()
    assert (lines[0], sorted(lines[1:])) == ("2 (4)", ["1 2 (2)", "2 3 (2)"])


def test_mine_counts_and_writes(write, tmp_path):
    assert run("mine", write(BASKETS, "b.dat"), "--count", "--min-support", 1).stdout == "4\n"
    run("mine", write("green tea,jam\n1,1\n1,1\n"), "--out", tmp_path)
    assert (tmp_path / "itemsets.txt").read_text() == '"green tea" jam (2)\n'


@pytest.mark.parametrize(
    ("options", "lines"),
    [
        (["--maximal", "--min-support", 2], ["1 2 (2)", "2 3 (2)"]),
        (["--max-size", 1], ["2 (4)"]),
        (["--top-k", 2], ["1 2 (2)", "2 (4)"]),
        (["--top-k", 2, "--count"], ["2"]),
        (["--maximal", "--min-support", 2, "--count"], ["2"]),
        (["--row-tolerance", "70%", "--column-tolerance", 0.5], ["1 2 3 (4)"]),
    ],
)
def test_mine_offers_each_kind_of_set(write, options, lines):
    assert sorted(run("mine", write(BASKETS, "b.dat"), *options).stdout.splitlines()) == lines


def test_mine_streams_a_list_that_would_pass_the_memory_limit(write, tmp_path):
    rows = (" ".join(str(item) for item in range(18) if item != row) for row in range(18))
    options = ["--min-support", 1, "--max-bytes", 1000, "--out", tmp_path]
    assert "262,142 closed" in run("mine", write("\n".join(rows), "b.dat"), *options).stderr
    lines = (tmp_path / "itemsets.txt").read_text().splitlines()
    assert len(set(lines)) == len(lines) == 2**18 - 2
    assert all(line.endswith(f" ({18 - line.count(' ')})") for line in lines)


def test_bregman_prints_the_blocks_and_repeats_itself(write, tmp_path):
    command = ["bregman", write(TABLE), "--transpose", "-k", 2, "-l", 3, "--temperature", 0]
    result = run(*command, "--gene-sets", write("t\t\tg3\n", "s.gmt"), "--out", tmp_path / "a")
    assert "Fitted 2 × 3 clusters" in result.stderr
    assert result.stdout.splitlines()[1].split() == ["0", "2", "1", "0", "1", "-x", "-", "-"]
    run(*command, "--out", tmp_path / "b")
    assert contents(tmp_path / "a")["result.json"] == contents(tmp_path / "b")["result.json"]


def test_info_describes_a_file(write):
    assert run("info", write(TABLE.replace("9", "NA")), "--transpose").stdout.splitlines() == [
        "shape     3 samples × 3 features",
        "samples   's1', 's2', 's3'",
        "features  '=SUM(1)', '-x', 'g3'",
        "values    from -7 to 6, mean -0.125",
        "missing   1 cell",
    ]


@pytest.mark.parametrize(
    ("command", "text", "options", "cause"),
    [
        ("itemsets", "", [], "it is empty"),
        ("itemsets", TABLE.replace("9", "inf"), [], "row 'g3', column 's3' is inf"),
        ("itemsets", TABLE.replace("9", "min_size"), [], "column 's3', holds 'min_size'"),
        ("itemsets", TABLE, ["--min-support", 0], "--min-support must be at least 1"),
        ("itemsets", TABLE, ["--min-support", "few"], "'few' is not a number or auto"),
        ("itemsets", TABLE, ["--jobs", 0], "--jobs cannot be 0"),
        ("itemsets", TABLE, [*FIT, "--max-bytes", 1], "more than --max-bytes 1 "),
        ("itemsets", TABLE, ["--gene-sets", "absent.gmt"], "'absent.gmt': No such file"),
        ("itemsets", "a;b\nx;1,234\n", [], "--decimal ','"),
        ("mine", TABLE, [], "is 5.0, but only 0 and 1"),
        ("mine", TABLE, [], "for lists of items, use --format fimi"),
        ("bregman", TABLE, ["--divergence", "KL"], "is -5.0, but --divergence kl needs"),
        ("bregman", TABLE, ["-k", 9], "--n-row-clusters is 9"),
        ("bregman", TABLE, ["--divergence", "itakura-saito"], "--divergence itakura-saito needs"),
        ("mine", BASKETS, ["--maximal", "-k", 3], "--maximal cannot be used with --top-k"),
        ("mine", BASKETS + "1 2\n", [], "--format fimi"),
    ],
)
def test_a_failure_is_one_line_and_spares_earlier_output(
    write, tmp_path, command, text, options, cause
):
    run("itemsets", write(TABLE), *FIT, "--out", tmp_path / "out")
    before = contents(tmp_path / "out")
    result = run(command, write(text), *options, "--out", tmp_path / "out")
    (error,) = (line for line in result.stderr.splitlines() if not line.startswith("Read "))
    assert error.startswith("Error: ")
    assert cause in error
    assert (result.exit_code > 0, result.stdout, contents(tmp_path / "out")) == (True, "", before)


def test_a_full_disk_spares_every_earlier_file(write, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    run("itemsets", write(TABLE), *FIT, "--out", tmp_path / "out")
    before = contents(tmp_path / "out")
    monkeypatch.setattr(tables, "write_table", fail)
    result = run("itemsets", write(TABLE), "--out", tmp_path / "out")
    assert (result.exit_code, contents(tmp_path / "out")) == (1, before)


@pytest.mark.slow
def test_yeast_from_file_to_go_terms(data, tmp_path):
    folder = data / "expression"
    options = ["--transpose", "--gene-sets", folder / "yeast_go_bp.gmt.gz", "--out", tmp_path]
    result = run("itemsets", folder / "yeast_gasch.tsv.gz", *options)
    assert "173 samples × 2993 features" in result.stderr
    assert "cytoplasmic translation" in result.stdout
    terms = pd.read_csv(tmp_path / "enrichment.tsv", sep="\t")
    assert terms["q_value"].min() < 1e-50
    assert len(gh.load(tmp_path / "result.json")) == 100


@pytest.mark.slow
@pytest.mark.parametrize(("most", "kind"), [("3+", "ordinal"), ("many", "categorical")])
def test_partition_takes_a_rare_word_among_numbered_levels(tmp_path, most, kind):
    rng, group = np.random.default_rng(0), np.arange(200) % 2
    kids = np.where(np.arange(200) < 4, most, rng.integers(3, size=200).astype(str))
    table = {"size": rng.normal(9 * group + 30), "home": np.where(group, "a", "b"), "kids": kids}
    pd.DataFrame(table).to_csv(tmp_path / "table.csv", index=False)
    result = run("partition", tmp_path / "table.csv", "--out", tmp_path / "out")
    assert re.search(f"as {kind}: .*'kids'", result.stderr)
    # A category without an order is neither higher nor lower.
    page = (tmp_path / "out" / "report.html").read_text()
    assert "features are different in" in page
    assert "on average" not in page


def test_partition_sets_aside_a_total_and_joins_the_spellings_of_a_level(tmp_path):
    sizes = np.random.default_rng(0).normal(30, size=60).round(1)
    table = pd.DataFrame({"home": ["Orl\u00e9ans", "Nice"] * 30, "size": sizes})
    table.to_csv(tmp_path / "clean.csv", index=False)
    table.loc[0, "home"] = "Orle\u0301ans"
    table.loc[60] = "Total", sizes.sum()
    table.to_csv(tmp_path / "saved.csv", index=False)
    clean, saved = (run("partition", tmp_path / name) for name in ("clean.csv", "saved.csv"))
    assert "set aside 1 summary row: 'Total'" in saved.stderr
    assert "BIC" in clean.stderr
    assert clean.stderr in saved.stderr


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_partition_reads_numbers_that_have_a_unit(tmp_path, kind):
    rents = np.random.default_rng(0).normal(800 + 600 * (np.arange(100) % 2), 60).round()
    table = pd.DataFrame({"rent": rents, "size": (rents[::-1] / 9).round(1)})
    written = table.assign(rent=table["rent"].map("${:,.0f}".format))
    written["size"] = table["size"].map("{} m²".format)
    for name, own in (("clean", table), ("saved", written)):
        getattr(own, f"to_{kind}")(tmp_path / f"{name}.{kind}", index=False)
    clean, saved = (run("partition", tmp_path / f"{name}.{kind}") for name in ("clean", "saved"))
    assert "rent" in clean.stdout
    assert saved.stdout == clean.stdout


def test_partition_writes_its_views_and_another_method_removes_them(tmp_path):
    X, truth = gh.datasets.make_views(200, [2, 2], [3, 2], separation=8, n_noise=1, random_state=0)
    pd.DataFrame(X, columns=list("abcde")).to_csv(tmp_path / "table.csv", index=False)
    result = run("partition", tmp_path / "table.csv", "--out", tmp_path / "out")
    assert "Found 2 clustered views, and 1 feature without clusters" in result.stderr
    features = pd.read_csv(tmp_path / "out" / "feature_views.tsv", sep="\t")
    assert features["n_clusters"].tolist() == [[3, 2, 1][view] for view in truth.column_labels]
    samples = pd.read_csv(tmp_path / "out" / "sample_clusters.tsv", sep="\t")
    view = features["view"][truth.column_labels == 0].iloc[0]
    assert len(set(zip(samples[f"view_{view}"], truth.row_labels[:, 0], strict=True))) == 3
    run("itemsets", tmp_path / "table.csv", "--out", tmp_path / "out")
    assert sorted(contents(tmp_path / "out")) == FILES


def test_the_command_line_adds_a_workbook(write, tmp_path):
    run("itemsets", write(TABLE), *FIT, "--out", tmp_path, "--xlsx")
    names = openpyxl.load_workbook(tmp_path / "result.xlsx")["members"]["C"]
    assert [cell.value for cell in names] == ["name", "s1", "s2", "=SUM(1)", "-x"]


def test_no_command_has_two_parameters_of_one_name():
    for command in main.commands.values():
        assert len({option.name for option in command.params}) == len(command.params)


def test_the_command_line_names_its_own_flag_when_time_is_up(tmp_path):
    np.save(tmp_path / "X.npy", ALL_CLOSED)
    words = ["mine", str(tmp_path / "X.npy"), "--min-support", "1", "--count", "--max-time", "0.1"]
    ended = CliRunner().invoke(main, words)
    assert (ended.exit_code, int(ended.stdout) < 2**60 - 2) == (0, True)
    assert "cut short by --max-time" in ended.stderr
