"""FIMI files: a transaction a line, its items as whole numbers between spaces."""

import re
from array import array
from collections.abc import Iterable

import numpy as np
import pandas as pd

from gingham._data.matrix import Matrix, incidence
from gingham._util.errors import ParameterError, ReadWarning, warn
from gingham._util.wording import Parameter, counted, shown

_ITEM = re.compile(r"[0-9]{1,18}")
_COMMENT_MARKS = ("#", "%", "@")


def read_fimi(lines: Iterable[str]) -> Matrix:
    """A sparse 0/1 matrix, with a column for each item that occurs."""
    items, sizes = array("q"), array("q")
    for number, line in enumerate(lines, start=1):
        words = line.split()
        if line.lstrip().startswith(_COMMENT_MARKS):
            continue
        if not all(map(_ITEM.fullmatch, words)):
            word = next(word for word in words if not _ITEM.fullmatch(word))
            raise ParameterError(
                f"line {number} has {shown(word)}, but FIMI items are whole numbers between "
                "spaces; if the file is a table, use ",
                Parameter("format", "table"),
            )
        items.extend(map(int, words))
        sizes.append(len(words))
    if not items:
        raise ValueError("it holds no transactions")

    counts = np.trim_zeros(np.array(sizes), "b")
    if max(sizes) > 2 and max(items) <= 1:
        warn(
            ReadWarning,
            "every item is 0 or 1; if the file is a table of zeros and ones, use ",
            Parameter("format", "table"),
        )
    if n_empty := int((counts == 0).sum()):
        warn(ReadWarning, f"read {counted(n_empty, 'empty line')} as transactions without items")
    rows = np.repeat(np.arange(len(counts)), counts)
    return incidence(rows, pd.RangeIndex(len(counts)), np.array(items))
