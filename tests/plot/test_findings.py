import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import rc_context

import gingham as gh

X = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 120))).add_prefix("g")
X.iloc[:4, :50] += 3
TRAITS = pd.DataFrame({"state": ["$ill$"] * 4 + ["well"] * 8, "age": np.arange(12) * 1.5})
RESULT = gh.Biclusters(
    [np.arange(12) < 3],
    [np.arange(120) < 50],
    column_names=X.columns,
    activities=np.where(np.arange(12) < 4, 1.5, 0)[:, None],
    weights=[np.arange(120)],
)


def texts(labels):
    return [label.get_text() for label in labels]


def test_a_heatmap_has_bars_a_legend_and_names_in_the_order_that_it_gives():
    ax = gh.plot.heatmap(
        RESULT, X, annotations=TRAITS, labels=["stress"], n_names=2, standardize=False
    )
    rows, columns = gh.plot.order(RESULT, annotations=TRAITS)
    assert np.allclose(ax.images[0].get_array(), X.iloc[rows, columns])
    state, age = (bar.images[0].get_array().ravel() for bar in ax.child_axes[:2])
    assert (state.tolist(), age.tolist()) == ((rows >= 4).tolist(), (rows * 1.5).tolist())
    assert texts(ax.get_xticklabels()) == ["g49", "g48"]
    assert texts(ax.get_legend().get_texts())[:3] == ["state", r"\$ill\$", "well"]
    with rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(drawn := io.StringIO(), format="svg")
    assert ">stress</text>" in drawn.getvalue()


def test_dots_show_the_mean_activity_and_the_share_of_members():
    ax = gh.plot.activities(RESULT, TRAITS["state"])
    dots = ax.collections[0]
    assert dots.get_array().tolist() == [1.5, 0]
    assert np.diff(dots.get_sizes()) == pytest.approx(-0.75 * 190)
    assert texts(ax.get_yticklabels()) == ["0: g49, g48, g47"]
    assert len(gh.plot.activities(RESULT, TRAITS).get_xticklabels()) == 12


def test_one_activity_is_drawn_for_the_conditions_that_stand_out():
    ax = gh.plot.activity(RESULT, 0, [f"c{at // 2}" for at in range(12)], top=2)
    assert texts(ax.get_yticklabels()) == ["c0", "c1", "4 others"]
    assert [bar.get_width() for bar in ax.patches] == [1.5, 1.5, 0]


def test_a_description_that_terms_share_does_not_name_them(write, tmp_path):
    result = gh.Biclusters(
        [[1] * 12] * 2, np.arange(120) // 30 == np.c_[[0, 1]], column_names=X.columns
    )
    lines = (
        "\t".join([name, "regulon", *X.columns[at : at + 30]])
        for name, at in (("fur", 0), ("crp", 30))
    )
    sets = write("\n".join(lines), "sets.gmt")
    assert texts(gh.plot.enrichment(gh.enrich(result, sets)).get_yticklabels()) == [
        "0: fur",
        "1: crp",
    ]
    gh.write_report(result, X, tmp_path / "r.html", gene_sets=sets)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert (">fur</td>" in page, "regulon" in page) == (True, False)
