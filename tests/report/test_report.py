import re

import numpy as np
import pandas as pd
import pytest

import gingham as gh
from tests.support.browser import find, opening
from tests.support.commands import FIT, TABLE, contents, run

INJECTION = '</script><script>document.title="run"</script><img src=x onerror="alert(1)">{{ 7*7 }}'
GENES = [INJECTION, *(f"g{number}" for number in range(1, 40))]
SAMPLES = [f"s{number}" for number in range(12)]
X = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 40)), SAMPLES, GENES)
RESULT = gh.Biclusters(
    [np.isin(range(12), rows) for rows in (range(9), [1, 2], range(2, 12))],
    [np.isin(range(40), columns) for columns in (range(10), range(8, 20), range(30, 33))],
    row_names=SAMPLES,
    column_names=GENES,
)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    traits = pd.DataFrame({"<i>age</i>": [70] * 5 + [60] * 4 + [20] * 3})
    gh.write_report(
        RESULT, X, path, gene_sets={"<b>stress</b>": GENES[8:20], "all": GENES}, annotations=traits
    )
    with opening(path) as browser:
        yield browser


@pytest.mark.slow
def test_a_reader_sorts_searches_and_copies(page):
    def listed():
        return [
            cell.text for cell in find(page, "#biclusters td:first-child") if cell.is_displayed()
        ]

    def sort(title):
        next(button for button in find(page, "th button") if button.text == title).click()
        return listed()

    def search(text):
        (box,) = find(page, "#search")
        box.clear()
        box.send_keys(text)
        return listed()

    def members():
        return [sorted(box.get_property("value").split("\n")) for box in find(page, "textarea")]

    assert listed() == ["0", "1", "2"]
    assert members() == [SAMPLES[:9], sorted(GENES[:10])]
    assert find(page, "#summary")[0].text.startswith(
        "10 genes are found together in 9 samples, led"
    )
    assert find(page, "#leading .chart span")[3].text == "g1"
    assert sort("samples") == ["1", "0", "2"]
    assert sort("samples") == ["2", "0", "1"]
    assert sort("best term") == sort("best term") == ["1", "0", "2"]

    assert search("G9 ") == ["1", "0"]
    assert search("s1") == ["1", "0"], "a whole name must not match s10"
    assert search("STRESS") == ["1"]
    assert find(page, "#enriched td")[0].text == "<b>stress</b>"
    assert search("nothing") == []
    assert search("g31") == ["2"]
    assert members()[1] == ["g30", "g31", "g32"]
    find(page, "#members button")[1].click()
    assert find(page, "#members button")[1].text == "Copied"

    assert min(image.get_property("naturalWidth") for image in find(page, "img")) > 0
    assert (page.title, page.get_log("browser")) == ("3 co-clusters", [])


def test_the_page_refers_to_nothing_outside_itself(tmp_path):
    gh.write_report(RESULT, X, tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text("utf-8")
    assert set(re.findall(r'(?:src|href)="(data:|#|.*?")', text)) == {"data:", "#"}
    assert text.count("<script") == 2


def test_finding_nothing_gives_a_page_that_says_so(tmp_path):
    model = gh.OverlappingCoclustering(random_state=7).fit(X)
    gh.write_report(model, X, tmp_path / "report.html", annotations=["a", "b"] * 6)
    text = (tmp_path / "report.html").read_text("utf-8")
    assert "found no co-cluster" in text
    assert "<dt>seed</dt><dd>7</dd>" in text
    with pytest.warns(UserWarning, match="values that were fitted"):
        gh.write_report(model, X + 1, tmp_path / "report.html")


@pytest.mark.slow
@pytest.mark.parametrize("command", ["overlap", "itemsets", "bregman", "partition"])
def test_every_method_writes_a_page_that_can_be_rebuilt(command, tmp_path):
    table, _ = gh.datasets.make_views(80, [3, 2], [2, 2], separation=8, random_state=0)
    pd.DataFrame(table).add_prefix("f").rename(index="s{}".format).T.to_csv(tmp_path / "t.csv")
    assert run(command, tmp_path / "t.csv", "--transpose", "--out", tmp_path / "a").exit_code == 0
    assert run("report", tmp_path / "a", tmp_path / "t.csv", "--out", tmp_path / "b").exit_code == 0
    assert contents(tmp_path / "b") == {"report.html": contents(tmp_path / "a")["report.html"]}
    assert b"<dt>file</dt><dd>t.csv</dd>" in contents(tmp_path / "b")["report.html"]


@pytest.mark.slow
@pytest.mark.parametrize("term", ["=hot", "None", "007"])
def test_a_rebuilt_page_keeps_its_terms(write, tmp_path, term):
    X.assign(**dict.fromkeys(GENES[1:9], [9] * 6 + [0] * 6)).to_csv(tmp_path / "t.csv")
    sets = write(
        "\n".join("\t".join(s) for s in ([term, "", *GENES[1:9]], ["all", "", *GENES])), "s.gmt"
    )
    run("overlap", tmp_path / "t.csv", "--gene-sets", sets, "--out", tmp_path)
    (tmp_path / "report.html").unlink()
    run("report", tmp_path, tmp_path / "t.csv")
    assert f">{term}</td>" in (tmp_path / "report.html").read_text("utf-8")


def test_a_page_is_not_rebuilt_from_other_data(write, tmp_path):
    run("itemsets", write(TABLE), *FIT, "--out", tmp_path / "out")
    before = contents(tmp_path / "out")
    result = run("report", tmp_path / "out" / "result.json", write(TABLE.replace("9", "8")))
    assert "does not give the 3 × 3 matrix that was fitted" in result.stderr
    assert (result.exit_code, contents(tmp_path / "out")) == (1, before)


@pytest.mark.slow
def test_the_page_of_a_large_grid_on_gasch_is_small(data, tmp_path):
    folder = data / "expression"
    options = ["--gene-sets", folder / "yeast_go_bp.gmt.gz", "--out", tmp_path, "--transpose"]
    run("bregman", folder / "yeast_gasch.tsv.gz", "-k", 10, "-l", 30, "--n-init", 1, *options)
    assert 10**5 < (tmp_path / "report.html").stat().st_size < 5 * 10**6
