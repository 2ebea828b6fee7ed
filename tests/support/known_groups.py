"""Real matrices with known groups, and the score of a method's sets against those."""

import gzip
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import linear_sum_assignment

Sets = NDArray[np.bool_]
# How many of a method's first sets count, unless there are over half as many groups of rows.
N_SCORED = {"regulons": 100, "tumours": 10, "cells": 30, "documents": 30}


class Study(NamedTuple):
    kind: str
    X: Any
    # Of the columns for regulons, and otherwise of the rows.
    groups: Sets

    def score(self, found: Sets) -> float:
        """The groups' mean absolute Matthews correlation with their partners, one to one."""
        limit = max(N_SCORED[self.kind], 0 if self.kind == "regulons" else 2 * len(self.groups))
        matches = correlations(self.groups, found[:limit])
        return float(matches[linear_sum_assignment(matches, maximize=True)].sum() / len(matches))

    def sets_of(self, model: Any) -> Sets:
        return model.columns_ if self.kind == "regulons" else model.rows_


def correlations(some: Sets, others: Sets) -> NDArray[np.float64]:
    def unit(sets: Sets) -> NDArray[np.float64]:
        centred = sets - sets.mean(axis=1, keepdims=True)
        return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12)

    return np.abs(unit(some) @ unit(others).T)


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", index_col=0, low_memory=False)


def read_studies(data: Path, kind: str, *, is_raw: bool = False) -> Iterator[Study]:
    """Positive tumour data are logged, unless they should be raw."""
    folder = data / "real" / kind
    for path in sorted(folder.glob("*.npz")):
        labels = pd.read_csv(path.with_suffix(".labels.tsv.gz"), sep="\t")
        yield Study(kind, sparse.csr_array(sparse.load_npz(path)), _classes(labels, 10))
    for path in sorted(set(folder.glob("*.tsv.gz")) - set(folder.glob("*.labels.*"))):
        table, stem = read_table(path), path.name.removesuffix(".tsv.gz")
        X = table.to_numpy(float)
        if kind == "regulons":
            yield Study(kind, X, _regulons(folder / f"{stem}.regulons.gmt.gz", table.columns))
        else:
            X = X if is_raw or X.min() < 0 else np.log2(X.clip(X[X > 0].min()))
            yield Study(
                kind, X, _classes(read_table(folder / f"{stem}.labels.tsv.gz")[["class"]], 3)
            )


def _regulons(path: Path, genes: pd.Index) -> Sets:
    with gzip.open(path, "rt") as file:
        distinct = {
            frozenset(genes.intersection(line.strip("\n").split("\t")[2:])) for line in file
        }
    return np.array([genes.isin(members) for members in distinct if 5 <= len(members) <= 300])


def _classes(labels: pd.DataFrame, least: int) -> Sets:
    groups = []
    for title in labels:
        members = pd.get_dummies(labels[title]).to_numpy().T
        # To find one of two classes is to find both.
        groups += [min(members, key=sum)] if len(members) == 2 else [*members]
    return np.array([group for group in groups if group.sum() >= least])
