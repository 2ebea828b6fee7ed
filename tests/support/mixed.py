"""Tables of mixed columns: planted ones, and real ones with known classes."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

PLANTED = (
    ("continuous", "categorical", "count", "binary", "ordinal"),
    ("skewed", "ordinal", "categorical", "count"),
    ("binary", "binary", "categorical", "ordinal"),
)
REAL = ("votes", "zoo", "heart", "penguins")


def draw_column(rng, kind, labels, count):
    """Its cells, and the log-likelihood of each in each cluster."""
    ranks = rng.permutation(count)
    if kind in ("continuous", "skewed"):
        cells = rng.normal(2.5 * ranks[labels])
        logs = stats.norm.logpdf(cells[:, None], 2.5 * ranks)
        return np.exp(cells / 2) if kind == "skewed" else cells, logs
    if kind == "count":
        rates = 1.0 + 3 * ranks**1.5
        cells = rng.poisson(rates[labels])
        return cells, stats.poisson.logpmf(cells[:, None], rates)
    if kind == "ordinal":
        cuts = np.array([-np.inf, -1.5, -0.5, 0.5, 1.5, np.inf])
        table = np.diff(stats.norm.cdf(cuts - 1.8 * (ranks - ranks.mean())[:, None]))
    elif kind == "binary":
        table = np.where(np.arange(2) == ranks[:, None] % 2, 0.88, 0.12)
    else:
        table = np.where(np.arange(4) == ranks[:, None], 0.79, 0.07)
    codes = (rng.random((len(labels), 1)) > table.cumsum(axis=1)[labels, :-1]).sum(axis=1)
    cells = np.array(list("abcd"), object)[codes] if kind == "categorical" else codes
    return cells, np.log(table.T[codes])


def make_mixed(seed, n_rows=600, views=PLANTED, counts=(3, 2, 2), missing=0.1):
    """The table, each column's view, each row's clusters, and the true model's guess at those."""
    rng, columns, owners, planted, guessed = np.random.default_rng(seed), {}, [], [], []
    for view, (kinds, count) in enumerate(zip(views, counts, strict=True)):
        labels, joint = rng.integers(count, size=n_rows), 0
        for kind in kinds:
            cells, logs = draw_column(rng, kind, labels, count)
            is_known = rng.random(n_rows) >= missing
            columns[f"{kind}_{len(columns)}"] = pd.Series(cells).where(is_known)
            joint = joint + logs * is_known[:, None]
            owners.append(view)
        planted.append(labels)
        guessed.append(joint.argmax(axis=1))
    return pd.DataFrame(columns), np.array(owners), np.transpose(planted), np.transpose(guessed)


def read_mixed(data: Path, name: str) -> tuple[pd.DataFrame, pd.Series]:
    """A real table without its classes, and those."""
    folder, answer = ("tables", "species") if name == "penguins" else ("real/mixed", "class")
    table = pd.read_csv(data / folder / f"{name}.csv")
    return table.drop(columns=answer), table[answer]
