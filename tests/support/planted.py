"""Public benchmark matrices with planted biclusters."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import gingham as gh
from tests.support.simulated import Array


def read_planted(data: Path, pattern: str = "*/*") -> Iterator[tuple[str, Array, gh.Biclusters]]:
    """Each matrix whose path matches, with the name of its suite and its truth."""
    for path in sorted((data / "planted").glob(f"{pattern}.json")):
        X = np.array(gh.read(path.with_suffix(".tsv.gz")).values, float)
        planted = json.loads(path.read_text())["biclusters"]
        rows = [np.isin(np.arange(X.shape[0]), each["rows"]) for each in planted]
        columns = [np.isin(np.arange(X.shape[1]), each["cols"]) for each in planted]
        kind = re.search(r"type[IV]+|constup|plaid|shift", path.stem)
        suite = f"{path.parent.name} {kind[0]}" if kind else path.parent.name
        yield suite, X, gh.Biclusters(rows, columns)
