"""Files that earlier releases wrote. Never write them anew: add a file for a new format."""

import datetime
import json
from functools import reduce
from operator import getitem

import numpy as np
import pandas as pd
import pytest

import gingham as gh
from tests.support.paths import SAVED

# The method, the matrix's shape, and each bicluster's shape.
CONTENTS = {
    "format-1": ("ItemsetBiclustering", (3, 3), [(2, 2)]),
    "format-1-bregman": ("BregmanCoclustering", (12, 16), [(9, 10), (9, 6), (3, 10), (3, 6)]),
    "format-1-itemsets": ("ItemsetBiclustering", (12, 14), [(5, 6), (5, 6)]),
    "format-1-names": (None, (12, 2), [(12, 1), (0, 0)]),
    "format-1-overlap": ("OverlappingCoclustering", (12, 16), [(5, 6), (5, 6)]),
    "format-1-partition": (
        "FeaturePartitionMixture",
        (30, 4),
        [(11, 2), (14, 2), (16, 2), (19, 2)],
    ),
}
CONTENTS["format-2-partition"] = CONTENTS["format-1-partition"]
CONTENTS["format-2-overlap"] = ("OverlappingCoclustering", (12, 16), [(5, 6)])
GONE = object()


def read_document(name):
    return json.loads((SAVED / f"{name}.json").read_text())


@pytest.mark.parametrize("path", sorted(SAVED.iterdir()), ids=lambda path: path.stem)
def test_a_file_opens_whole_and_is_saved_as_it_was(path, tmp_path):
    result, document = gh.load(path), read_document(path.stem)
    shape = len(result.row_names), len(result.column_names)
    assert (result.method, shape, [found.shape for found in result]) == CONTENTS[path.stem]
    for field in ("parameters", "fitted", "seed", "version", "traces", "matrix_hash"):
        assert getattr(result, field) == document["origin"][field]
    for found, saved in zip(result, document["biclusters"], strict=True):
        assert found.score == saved["score"]
        for side in ("row", "column"):
            parts = {"indices": "s", "signs": "_signs", "strengths": "_strengths"}
            members = {key: getattr(found, side + end).tolist() for key, end in parts.items()}
            assert members == saved[f"{side}s"]

    result.save(tmp_path / "again.json")
    document["origin"].setdefault("source", {})  # The first files had no such key.
    again = json.loads((tmp_path / "again.json").read_text())
    assert {key: again[key] for key in document} == document | {"format_version": 2}
    assert (result.activities is None) == (result.weights is None) == (not document.get("weights"))


def test_saved_activities_and_weights_open_and_score_new_rows():
    result = gh.load(SAVED / "format-2-overlap.json")
    assert result.activities.round().T.tolist() == [[1] * 5 + [0] * 7]
    assert (result.weights > 3).tolist() == [[True] * 6 + [False] * 10]
    assert result.summary()["stability"].tolist() == [1]
    new = np.full((2, 16), 31.0) + np.arange(16) % 3
    new[1, :6] *= 1000  # The command took logarithms, and so must this.
    assert gh.apply(result, new).rows.tolist() == [[False, True]]


@pytest.mark.slow
def test_a_large_result_comes_back_exactly(tmp_path):
    activities = np.random.default_rng(0).normal(size=(100_000, 50))
    result = gh.Biclusters(
        activities.T > 1.5, np.eye(50), activities=activities, weights=np.eye(50)
    )
    result.save(tmp_path / "r.json")
    assert (again := gh.load(tmp_path / "r.json")) == result
    assert np.array_equal(again.activities, activities.astype(np.float32))


@pytest.mark.parametrize(
    "estimator",
    [
        gh.OverlappingCoclustering(random_state=0),
        gh.ItemsetBiclustering(normalize=None, max_q=None),
        gh.BregmanCoclustering(2, 2, random_state=0),
        gh.FeaturePartitionMixture(max_components=2, n_steps=10, random_state=0),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_file_of_format_1_gets_those_of_its_method(estimator, write, tmp_path):
    X = np.random.default_rng(0).normal(size=(60, 8))
    X[:20, :4] += 9
    estimator.fit(X).result_.save(tmp_path / "with.json")
    document = json.loads((tmp_path / "with.json").read_text())
    without = {key: document[key] for key in read_document("format-1")} | {"format_version": 1}
    assert document["biclusters"]
    gh.load(write(json.dumps(without), "without.json")).save(tmp_path / "again.json")
    details = json.loads((tmp_path / "again.json").read_text())["details"]
    document["details"]["table"].pop("evidence", None)
    for view in document["details"]["views"] or ():
        view |= {"profile": [], "certainty": None}
    assert details == document["details"] | {"explanations": {}}


def test_the_details_of_an_unknown_method_are_shown(write, tmp_path):
    document = read_document("format-2-partition")
    document["origin"]["method"] = "NewMethod"
    document["details"] |= {"score_title": "merit", "trace_titles": ["sweep", "loss"]}
    document["details"]["table"]["tissue"] = ["root", "leaf", "stem", "seed"]
    result = gh.load(write(json.dumps(document), "r.json"))[[3, 1]]
    X = np.random.default_rng(0).normal(size=(30, 4))
    with pytest.warns(gh.DataWarning, match="values that were fitted"):
        gh.write_report(result, X, tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert ">merit<" in page
    assert '["tissue",["seed","leaf"]]' in page
    assert gh.plot.traces(result).get_xlabel() == "sweep"
    assert gh.plot.view(result, X, 1).get_title("left") == "View 1: 2 clusters on 2 features"


def test_members_keep_their_names():
    result = gh.load(SAVED / "format-1.json")
    assert result.to_frame().to_numpy().tolist() == [
        [0, "row", "x", 0, 3.0],
        [0, "row", "y", 0, 5.0],
        [0, "column", "a", 1, 3.0],
        [0, "column", 7, -1, 5.0],
    ]
    assert (result.row_names.tolist(), result.scores.tolist()) == (["x", "y", "z"], [4])
    assert (result.method, result.fitted["threshold"]) == ("ItemsetBiclustering", 1)


def test_every_kind_of_name_opens_as_itself():
    result = gh.load(SAVED / "format-1-names.json")
    expected = [
        *("é\t", 7, 2**70, 1.5, np.nan, -np.inf, True, None, ("a", (1, 2))),
        datetime.date(2020, 1, 2),
        pd.Timestamp("2020-01-02 03:04"),
        pd.Timestamp("2020-07-01", tz="Europe/Paris"),
    ]
    assert (repr(result.row_names.tolist()), result.row_names.name) == (repr(expected), "sample")
    columns = result.column_names
    assert (columns.tolist(), columns.names) == ([("a", 1), ("b", 2)], ["strain", "hour"])


@pytest.mark.parametrize(
    ("name", "place", "value", "message"),
    [
        ("", "format_version", 3, "upgrade gingham"),
        ("", "format", GONE, "not a saved gingham result"),
        ("", "row_names", GONE, "lacks 'row_names'"),
        ("", "row_names.values", "xyz", "not a list"),
        ("", "row_names.values.0", {"a": 1}, "not a name"),
        ("", "row_names.levels", [], "damaged"),
        ("", "biclusters", {}, "not a list"),
        ("", "biclusters.0", None, "damaged"),
        ("", "biclusters.0.score", "4", "not a finite number"),
        ("", "biclusters.0.score", np.nan, "not a finite number"),
        ("", "biclusters.0.score", 10**400, "damaged"),
        ("", "biclusters.0.rows.indices", [0, 3], "rows of bicluster 0"),
        ("", "biclusters.0.rows.indices", [-1, 0], "rows of bicluster 0"),
        ("", "biclusters.0.rows.indices", [1, 1], "rows of bicluster 0"),
        ("", "biclusters.0.rows.indices", [0, 1.0], "rows of bicluster 0"),
        ("", "biclusters.0.rows.signs", [0], "damaged"),
        ("", "biclusters.0.columns.signs.0", 2, "columns of bicluster 0"),
        ("", "biclusters.0.columns.strengths.0", np.inf, "columns of bicluster 0"),
        ("", "origin", [], "damaged"),
        ("", "origin.method", 7, "method cannot be"),
        ("", "origin.parameters", [], "parameters cannot be"),
        ("", "origin.parameters.threshold", np.nan, "holds the number nan"),
        ("", "origin.parameters.threshold", json.loads("[" * 40 + "]" * 40), "nested"),
        ("", "origin.fitted", None, "fitted cannot be"),
        ("", "origin.seed", "0", "seed cannot be"),
        ("", "origin.version", None, "version cannot be"),
        ("", "origin.traces", {"objective": ["1"]}, "traces cannot be"),
        ("", "origin.matrix_hash", 7, "matrix_hash cannot be"),
        ("", "origin.source", "a.csv", "source cannot be"),
        ("-names", "column_names.values.0", ["a"], "a part for each level"),
        ("-names", "row_names.values.9.date", "soon", "damaged"),
        ("-names", "row_names.values.11.zone", "Nowhere/Town", "damaged"),
        ("-names", "row_names.values.11.datetime", "9999-12-31T23:59+00:00", "out of range"),
        ("-overlap", "row_names.count", -1, "not a count"),
        ("-overlap", "row_names.count", 2**64, "not a count"),
        ("-overlap", "origin.fitted.patterns", ["constant"], "patterns cannot be"),
        ("-overlap", "origin.fitted.effects.0", None, "effects cannot be"),
        ("-bregman", "origin.fitted.blocks.0", [0], "blocks cannot be"),
        ("format-2-partition", "details", None, "damaged"),
        ("format-2-partition", "details.score_title", 7, "score_title cannot be"),
        ("format-2-partition", "details.trace_titles", ["step"], "trace_titles cannot be"),
        ("format-2-partition", "details.table.view", [0], "view cannot be"),
        ("format-2-partition", "details.table.view.0", np.nan, "view cannot be"),
        ("format-2-partition", "details.table.cluster", GONE, "lacks 'cluster'"),
        ("format-2-partition", "details.sliced", ["criterion"], "criterion cannot be"),
        ("format-2-partition", "details.views.0.columns", [4], "columns cannot be"),
        ("format-2-partition", "details.views.0.columns", [], "columns cannot be"),
        ("format-2-partition", "details.views.0.n_clusters", -1, "n_clusters cannot be"),
        ("format-2-overlap", "activities.used", [1], "used cannot be"),
        ("format-2-overlap", "activities.table.shape", [2, 6], "not rows of 12"),
        ("format-2-overlap", "activities.table.shape", [1, 2**40], "damaged"),
        ("format-2-overlap", "weights.table.dtype", "object", "dtype cannot be"),
        ("format-2-overlap", "weights.table.base64", "not base64", "damaged"),
        ("format-2-overlap", "stability.shape", [1, 1], "not a share"),
        ("format-2-overlap", "scoring.used", [], "used cannot be"),
        ("-partition", "origin.fitted.blocks", GONE, "lacks 'blocks'"),
        ("-partition", "origin.fitted.n_components", 2, "n_components cannot be"),
        ("-partition", "origin.fitted.column_labels", [0, 1], "column_labels cannot be"),
        ("-partition", "origin.fitted.column_labels.0", 2, "do not match its views"),
    ],
    ids=lambda value: "gone" if value is GONE else str(value)[:40],
)
def test_a_damaged_file_is_refused(write, name, place, value, message):
    document = read_document(name if name.startswith("format") else f"format-1{name}")
    *parents, key = (int(part) if part.isdigit() else part for part in place.split("."))
    holder = reduce(getitem, parents, document)
    if value is GONE:
        del holder[key]
    else:
        holder[key] = value
    with pytest.raises(ValueError, match=f"cannot read .*{message}"):
        gh.load(write(json.dumps(document), "r.json"))


@pytest.mark.parametrize("text", ['{"format": "gingham.bic', "", "[" * 100_000], ids=len)
def test_what_is_not_json_is_refused(write, text):
    with pytest.raises(ValueError, match="not a whole saved result"):
        gh.load(write(text, "r.json"))
