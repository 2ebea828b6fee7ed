"""Tells which of a trait's values are missing and which are numbers, as people write them."""

from typing import Any

import numpy as np
import pandas as pd

from gingham._data.spelling import as_numbers

_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null"}
# A column of more distinct numbers than this is a measurement, and not a label.
MAX_NUMBERED_LABELS = 30


def is_blank(text: "pd.Series[str]") -> "pd.Series[bool]":
    """Whether each cell is a usual way to write a missing value."""
    return text.str.lower().isin(_MISSING)


def is_missing(column: "pd.Series[Any]") -> "pd.Series[bool]":
    text = column.astype(str).str.strip()
    return column.isna() | is_blank(text) | text.isin(find_placeholders(column))


def find_placeholders(column: "pd.Series[Any]") -> list[str]:
    """The few words, such as "unknown", that stand among measurements."""
    if isinstance(column.dtype, pd.CategoricalDtype) or pd.api.types.is_numeric_dtype(column):
        return []
    counts = column.dropna().astype(str).str.strip().value_counts()
    counts = counts[~counts.index.str.lower().isin(_MISSING)]
    numbers = as_numbers(counts.index.to_series())
    is_word = np.isnan(numbers)
    words, repeats = counts.index[is_word].tolist(), counts[~is_word]
    if len(repeats) <= 4 * len(words) or not words:
        return []
    # Batches and chromosomes are numbered, apart from a few.
    are_labels = len(repeats) <= MAX_NUMBERED_LABELS and repeats.min() > 1
    return [] if are_labels and (np.trunc(numbers) == numbers)[~is_word].all() else words
