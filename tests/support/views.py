"""Tables with known views, the settings to fit them with, and the score of a fit."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

SYNTHETIC = ["s1", "s2", "s2x", "s3"]
JOINED = ["concat_iris_faithful_penguins", "concat_banknote_thyroid_crabs"]
FIVE_STARTS = [("singletons", 0), ("single", 0), ("random", 1), ("random", 2), ("random", 3)]
CHAIN_ALONE = {"polish": False, "refit": False}
PAPER = {"criterion": "aic", "em": "daem", "split_merge": 0, **CHAIN_ALONE}


def read_views(data: Path, name: str) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The table, each feature's view, and each row's label in each view."""
    truth = json.loads((data / "views" / f"{name}.truth.json").read_text())
    table = pd.read_csv(data / "views" / f"{name}.csv")
    return table, np.array(truth["feature_view"]), np.transpose(truth["row_labels"])


def score_views(model: Any, columns: np.ndarray, rows: np.ndarray) -> tuple[float, float]:
    """The features' ARI, and the rows' in the view that holds most of each clustered true view."""
    row_scores = []
    for view, labels in enumerate(rows.T):
        if np.ptp(labels) > 0:
            found = np.bincount(model.column_labels_[columns == view] + 1).argmax() - 1
            score = adjusted_rand_score(labels, model.row_labels_[:, found]) if found >= 0 else 0
            row_scores.append(score)
    return adjusted_rand_score(columns, model.column_labels_), float(np.mean(row_scores))
