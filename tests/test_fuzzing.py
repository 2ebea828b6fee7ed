"""Odd matrices and odd arguments must end in a result, or in an ordinary exception.

``GINGHAM_FUZZ_EFFORT=30`` runs thirty times as many examples.
"""

import inspect
import os
import shutil
from pathlib import Path
from random import Random
from tempfile import mkdtemp

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings

import gingham as gh
from gingham.datasets import make_overlapping_blocks, make_views
from tests.support.fuzzing import Caller
from tests.support.paths import SAVED
from tests.support.strategies import seeds

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

EFFORT = int(os.environ.get("GINGHAM_FUZZ_EFFORT", "1"))
RESULT = gh.Biclusters([[1]], [[1]])
EXEMPT = {
    "Bicluster": "a record that Biclusters makes",
    "BregmanSelection": "a record that select_bregman makes",
    "Enrichment": "only enrich makes it",
    "Itemsets": "only the miners make it",
    "PlantedViews": "a record that make_views makes",
    "Rules": "only association_rules makes it",
    "View": "a record that FeaturePartitionMixture makes",
    "reference": "plain NumPy that checks no input",
}


def is_exception(value):
    return inspect.isclass(value) and issubclass(value, Exception)


PUBLIC = {
    name: value
    for module in (gh, gh.datasets, gh.metrics, gh.plot)
    for name in module.__all__
    if callable(value := getattr(module, name)) and not is_exception(value)
}
CALLS = {name: call for name, call in PUBLIC.items() if name not in EXEMPT} | {
    "from_pairs": gh.Matrix.from_pairs,
    "from_transactions": gh.Matrix.from_transactions,
}

# Drawing is slow.
COUNTS = dict.fromkeys(gh.plot.__all__, 4) | {"write_report": 3}


def find_public_callables(module):
    """Found apart from CALLS: in every public module, and with each class's other constructors."""
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.ismodule(value) and name not in EXEMPT:
            yield from find_public_callables(value)
        elif (callable(value) or inspect.ismodule(value)) and not is_exception(value):
            yield name
        if inspect.isclass(value):
            yield from (
                key
                for key, member in vars(value).items()
                if isinstance(member, classmethod | staticmethod) and not key.startswith("_")
            )


def test_every_public_callable_is_called_or_exempt():
    assert sorted(find_public_callables(gh)) == sorted([*CALLS, *EXEMPT])


@pytest.mark.parametrize("name", CALLS)
def test_odd_calls_end_in_a_result_or_an_ordinary_exception(name, tmp_path, monkeypatch):
    def call(seed):
        monkeypatch.chdir(mkdtemp(dir=tmp_path))
        Path("input").write_text("1\t2\t0\n3\t1\t1\n")
        shutil.copy(SAVED / "format-1.json", "saved.json")
        rng = Random(seed)
        return Caller(rng, CALLS[name]).run(has_odd_argument=rng.random() < 0.5)

    # A seed does not shrink to anything simpler.
    @settings(max_examples=EFFORT * COUNTS.get(name, 20), phases=[Phase.generate])
    @given(seeds)
    def run(seed):
        call(seed)

    run()
    assert any(map(call, range(100))), "no call gets past the checks"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: gh.Matrix([[1]], row_names=7), TypeError, "row_names must be a list"),
        (lambda: gh.Matrix([[1]], None, pd.DataFrame([[1]])), TypeError, "column_names must be"),
        (lambda: gh.Matrix.from_pairs("ab", [1, 2]), TypeError, "ids must be a list"),
        (lambda: gh.Matrix.from_pairs([1, 2], np.eye(2)), TypeError, "items must be a list"),
        (lambda: gh.Matrix.from_transactions(np.array(2)), TypeError, "lists must hold"),
        (lambda: gh.Biclusters([[1]], [[1]], scores=[10**400]), ValueError, "scores must be"),
        (lambda: gh.Biclusters([[1]], [[1]], scores=["a"]), ValueError, "scores must be"),
        (lambda: RESULT["best"], TypeError, "by a position"),
        (lambda: RESULT.to_csv("r.csv", sep="tab"), ValueError, "sep must be"),
        (lambda: RESULT.to_csv("r.csv", sep="\n"), ValueError, "sep must be"),
        (lambda: RESULT.to_excel("r.xlsx.gz"), ValueError, "compressed already"),
        (lambda: gh.enrich(RESULT, None, "a", annotations=[1]), TypeError, "background must be"),
        (lambda: make_views(correlated=2), TypeError, "correlated must be"),
        (lambda: make_views(n_features=2**62), gh.LimitError, "n_features"),
        (lambda: make_views(separation=1e308), ValueError, "separation must be"),
        (lambda: make_views(random_state=-1), ValueError, "random_state must be"),
        (lambda: make_overlapping_blocks(shuffle="no"), TypeError, "shuffle must be"),
        (lambda: make_overlapping_blocks(n_clusters=2**62), gh.LimitError, "n_clusters"),
        (lambda: make_overlapping_blocks(block_shape=(10**400, 1)), ValueError, "blocks need"),
        (lambda: make_overlapping_blocks(noise=1e308), ValueError, "noise must be"),
    ],
)
def test_a_refusal_says_what_is_wrong(call, error, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error, match=message):
        call()
    assert not [*tmp_path.iterdir()]
